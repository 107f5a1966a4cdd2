"""A site map as an indented tree, JSON records and DOT."""

from collections.abc import Iterator

from t2s_project.sitemap.model import Node, SiteMap
from t2s_project.terminal import plain


def label(node: Node) -> str:
    """A page's title on one line, or failing that its URL."""
    return plain(" ".join(node.title.split())) or node.url


def tree_lines(nodes: SiteMap) -> Iterator[str]:
    """One line a page: its title and its URL, under its parent's."""
    last = {node.parent: node.url for node in nodes}
    rails: list[str] = []
    for node in nodes:
        del rails[max(node.depth - 1, 0) :]
        is_last = last[node.parent] == node.url
        branch = "".join(rails) + ("└── " if is_last else "├── ") if node.depth else ""
        name = label(node)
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
    yield "digraph sitemap {"
    yield "  rankdir=LR;"
    yield "  node [shape=box, style=rounded];"
    for number, node in enumerate(nodes):
        yield f"  n{number} [label={_quoted(label(node))}, URL={_quoted(node.url)}];"
        if node.parent is not None:
            yield f"  n{numbers[node.parent]} -> n{number};"
    yield "}"


def _quoted(text: str) -> str:
    """Graphviz expands both backslash escapes and HTML entities in a string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
