"""A site map as one collapsible HTML page that loads nothing else."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from html import escape

from t2s_project.reports.counts import some
from t2s_project.reports.sitemap_formats import labels
from t2s_project.sitemap.model import SiteMap

_OPEN_WHOLE = 60  # a map of up to this many pages starts unfolded
_STYLE = """
:root { color-scheme: light dark; --faint: #5c6470; --rail: #d3d8de; --link: #0b57b8 }
@media (prefers-color-scheme: dark) { :root { --faint: #a0a8b4; --rail: #3c424a; --link: #8ab8ff } }
body { font: 16px/1.6 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0 }
h1, li { overflow-wrap: anywhere }
p, small { color: var(--faint) }
input, button { font: inherit; padding: .2rem .6rem; margin: 0 .3rem .3rem 0 }
ul { list-style: none; margin: 0; padding: 0 }
li, summary { padding-left: 1.1rem }
li > details { margin-left: -1.1rem }
details > ul { margin-left: .3rem; padding-left: .8rem; border-left: 1px solid var(--rail) }
summary { cursor: pointer; list-style-position: outside; margin-left: 1.1rem; padding: 0 }
a { color: var(--link); text-decoration: none; unicode-bidi: isolate }
a:hover { text-decoration: underline }
small { margin-left: .4rem }
"""
_SCRIPT = """
const all = selector => [...document.querySelectorAll(selector)];
const unfold = open => all("details").forEach((each, i) => { each.open = open || i === 0 });
const [find, expand, collapse] = all("#tools > *");
document.getElementById("tools").hidden = false;
expand.onclick = () => unfold(true);
collapse.onclick = () => unfold(false);
find.oninput = () => {
  const wanted = find.value.trim().toLowerCase();
  for (const item of all("li").reverse()) {
    const link = item.querySelector("a");
    item.hidden = !(link.text + " " + link.pathname).toLowerCase().includes(wanted)
      && !item.querySelector(":scope > details > ul > li:not([hidden])");
  }
  unfold(wanted !== "");
};
"""


def html_lines(nodes: SiteMap) -> Iterator[str]:
    """The page. Folding needs no script; the one script adds a filter and two buttons."""
    title = escape(f"Site map of {nodes[0].url.partition('://')[2].rstrip('/')}")
    policy = f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}"
    yield '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>"
    yield f"<p>{some(len(nodes), 'page')}</p>"
    yield '<p id="tools" hidden><input type="search" placeholder="Filter" aria-label="Filter">'
    yield "<button>Expand all</button><button>Collapse all</button></p>"
    yield from _list_lines(nodes)
    yield f"<script>{_SCRIPT}</script></body></html>"


def _list_lines(nodes: SiteMap) -> Iterator[str]:
    names = labels(nodes)
    below: Counter[str | None] = Counter()
    for node in reversed(nodes):
        below[node.parent] += 1 + below[node.url]
    yield "<ul>"
    for node, next_depth in zip(nodes, [*(n.depth for n in nodes[1:]), 0], strict=True):
        link = f'<a href="{escape(node.url)}" rel="noreferrer">{escape(names[node.url])}</a>'
        if next_depth > node.depth:
            state = " open" if node.depth == 0 or len(nodes) <= _OPEN_WHOLE else ""
            summary = f"{link} <small>{some(below[node.url], 'page')}</small>"
            yield f"<li><details{state}><summary>{summary}</summary><ul>"
        else:
            yield f"<li>{link}</li>" + "</ul></details></li>" * (node.depth - next_depth)
    yield "</ul>"


def _source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
