"""A site map, and the edges that it is chosen from."""

from typing import Literal, NamedTuple

Method = Literal["t2s", "smg"]
METHODS: tuple[Method, ...] = ("t2s", "smg")
DEEPEST_LEVEL = 32


class Edge(NamedTuple):
    """A parent for a page, and why."""

    child: int
    parent: int
    evidence: str


class Node(NamedTuple):
    """One page in its place."""

    url: str
    title: str
    parent: str | None  # None for the root
    depth: int
    evidence: str  # what spoke most for this parent
    indexable: bool = True  # False if it asks not to be indexed, or only stands in as the root


# Each page once, the root first, and every page directly before those below it.
SiteMap = list[Node]
