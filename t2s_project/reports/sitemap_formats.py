"""A site map as an indented tree, JSON records and DOT."""

import re
from collections import Counter
from collections.abc import Iterator

from t2s_project.sitemap.model import SiteMap
from t2s_project.terminal import plain

_SEPARATOR = re.compile(r" [-–—|·:»]{1,2} | \(")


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
