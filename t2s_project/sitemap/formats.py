"""A site map as an indented tree, JSON records, DOT, sitemaps.org XML and a collapsible page."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from html import escape
from pathlib import Path
from urllib.parse import quote, urljoin
from xml.sax import saxutils

from t2s_project.sitemap.model import SiteMap
from t2s_project.terminal import plain, some

_SEPARATOR = re.compile(r" [-–—|·:»]{1,2} | \(")

XML_URLS = 50_000
XML_BYTES = 52_428_800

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


def labels(nodes: SiteMap) -> dict[str, str]:
    """By URL, each title on one line and less the ending that most share; failing that, the URL."""
    titles = {node.url: plain(" ".join(node.title.split())) for node in nodes}
    endings = Counter(t[cut.start() :] for t in titles.values() for cut in _SEPARATOR.finditer(t))
    shared = [ending for ending, count in endings.items() if count > max(len(nodes) / 2, 2)]
    ending = max(shared, key=len, default="")
    return {url: title.removesuffix(ending) or url for url, title in titles.items()}


def tree_lines(nodes: SiteMap) -> Iterator[str]:
    """One line a page: its title and its URL, under its parent's."""
    last = {node.parent: node.url for node in nodes}
    names = labels(nodes)
    rails: list[str] = []
    for node in nodes:
        del rails[max(node.depth - 1, 0) :]
        is_last = last[node.parent] == node.url
        branch = "".join(rails) + ("└── " if is_last else "├── ") if node.depth else ""
        name = names[node.url]
        yield branch + (name if name == node.url else f"{name}  {node.url}")
        if node.depth:
            rails.append("    " if is_last else "│   ")


def records(nodes: SiteMap) -> Iterator[dict[str, object]]:
    """What each JSON line holds."""
    for url, title, parent, depth, evidence, _ in nodes:
        yield {"url": url, "title": title, "parent": parent, "depth": depth, "evidence": evidence}


def dot_lines(nodes: SiteMap) -> Iterator[str]:
    """A Graphviz digraph with an edge from each parent to each child."""
    numbers = {node.url: number for number, node in enumerate(nodes)}
    names = labels(nodes)
    yield "digraph sitemap {"
    yield "  rankdir=LR;"
    yield "  node [shape=box, style=rounded];"
    for number, node in enumerate(nodes):
        yield f"  n{number} [label={_quoted(names[node.url])}, URL={_quoted(node.url)}];"
        if node.parent is not None:
            yield f"  n{numbers[node.parent]} -> n{number};"
    yield "}"


def _quoted(text: str) -> str:
    """Graphviz expands both backslash escapes and HTML entities in a string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def xml_parts(nodes: SiteMap, max_urls: int = XML_URLS, max_bytes: int = XML_BYTES) -> list[str]:
    """One or more whole urlset documents. Pages that ask not to be indexed are left out."""
    batches: list[list[str]] = [[]]
    size = empty = len(_document("urlset", ()))  # canonical URLs are ASCII: a character is a byte
    for entry in (_entry("url", node.url) for node in nodes if node.indexable):
        if batches[-1] and (len(batches[-1]) == max_urls or size + len(entry) > max_bytes):
            batches.append([])
            size = empty
        batches[-1].append(entry)
        size += len(entry)
    return [_document("urlset", batch) for batch in batches]


def write_xml(parts: list[str], out: Path, root_url: str) -> list[Path]:
    """Write one part to `out`; or several beside it, with their index in `out`.

    The index expects the parts to be published in the folder of the root page.
    """
    files = {out: parts[0]}
    if len(parts) > 1:
        named = {out.with_stem(f"{out.stem}-{n}"): part for n, part in enumerate(parts, 1)}
        entries = (_entry("sitemap", urljoin(root_url, quote(path.name))) for path in named)
        files = named | {out: _document("sitemapindex", entries)}
    for path, text in files.items():
        path.write_bytes(text.encode())
    return list(files)


def _entry(tag: str, url: str) -> str:
    location = saxutils.escape(url, {"'": "&apos;", '"': "&quot;"})
    return f"<{tag}><loc>{location}</loc></{tag}>\n"


def _document(tag: str, entries: Iterable[str]) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{tag} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{"".join(entries)}</{tag}>\n'
    )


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
