"""From ranked edges to a tree that holds every page once."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from t2s_project.sitemap.graph import Graph
from t2s_project.sitemap.model import MAX_DEPTH, Node, SiteMap


class Edge(NamedTuple):
    """A parent for a page, and why."""

    child: int
    parent: int
    evidence: str


def build_tree(graph: Graph, edges: Iterable[Edge]) -> SiteMap:
    """Take each edge, best first, unless its child has a parent or it would close a cycle.

    Pages left over go under the root. Those past the depth limit go beside their parent.
    """
    below = defaultdict(list)
    for edge in _choose(graph, edges):
        below[edge.parent].append(edge)
    turn = {page: index for index, page in enumerate(graph.reading_order)}
    nodes: SiteMap = []
    waiting: list[tuple[int, str, Node | None]] = [(graph.root, "root", None)]
    while waiting:
        page, evidence, above = waiting.pop()
        about = graph.pages[page]
        parent, depth = (above.url, above.depth + 1) if above else (None, 0)
        node = Node(about.url, about.title, parent, depth, evidence, not about.noindex)
        nodes.append(node)
        holder = node if depth < MAX_DEPTH else above
        children = _in_order(graph, page, below[page], turn)
        waiting += [(edge.child, edge.evidence, holder) for edge in reversed(children)]
    return nodes


def _choose(graph: Graph, edges: Iterable[Edge]) -> Iterable[Edge]:
    tops = {page: page for page in graph.members}  # union-find: towards the top of each subtree
    chosen: dict[int, Edge] = {}
    for edge in edges:
        if edge.child in chosen or edge.child == graph.root:
            continue
        top = edge.parent
        while tops[top] != top:
            tops[top] = tops[tops[top]]
            top = tops[top]
        if top != edge.child:
            tops[edge.child] = top
            chosen[edge.child] = edge
    others = (page for page in graph.members if page != graph.root)
    return (chosen.get(page, Edge(page, graph.root, "none")) for page in others)


def _in_order(graph: Graph, page: int, edges: list[Edge], turn: dict[int, int]) -> list[Edge]:
    """In the order of their parent's links, but those on one chain together, in reading order."""
    if len(edges) < 2:
        return edges
    place = {target: index for index, target in enumerate(graph.links(page))}
    chains: dict[int, list[Edge]] = defaultdict(list)
    for edge in sorted(edges, key=lambda edge: place.get(edge.child, len(place))):
        chains[graph.reading_order[edge.child]].append(edge)
    return [
        edge for chain in chains.values() for edge in sorted(chain, key=lambda e: turn[e.child])
    ]
