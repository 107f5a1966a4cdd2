"""What the harvest curve and the cluster tree show. templates/charts.html draws them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from itertools import accumulate
from typing import NamedTuple

from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED

_POINTS = 120
_LEAST_WINDOW = 10


class Point(NamedTuple):
    """The harvest after some number of pages."""

    pages: int
    on_topic: int
    recent: float  # the share on topic among the latest tenth of the crawl

    @property
    def share(self) -> float:
        return self.on_topic / self.pages


class Branch(NamedTuple):
    """A cluster with those below it, largest first."""

    path: ClassPath
    name: str  # several levels, where they hold the same pages
    pages: int  # with those below it
    children: tuple["Branch", ...]
    hidden: int  # how many smaller children are not listed


def harvest_curve(verdicts: Sequence[bool], points: int = _POINTS) -> list[Point]:
    """At most `points` evenly spaced points. The last is the whole crawl.

    >>> [point.share for point in harvest_curve([True, True, False, True], 2)]
    [1.0, 0.75]
    """
    found = [0, *accumulate(map(int, verdicts))]
    window = max(len(verdicts) // 10, _LEAST_WINDOW)
    ends = sorted({len(verdicts) * step // points for step in range(1, points + 1)} - {0})
    return [
        Point(end, found[end], (found[end] - found[max(end - window, 0)]) / min(end, window))
        for end in ends
    ]


def branches(counts: Mapping[ClassPath, int], root: ClassPath = (), limit: int = 400) -> Branch:
    """The `limit` largest clusters under `root`, from the pages filed at each path itself.

    >>> tree = branches({("A", "B", "C"): 3, ("A", "B", "D"): 1, ("E",): 2})
    >>> [(child.name, child.pages, len(child.children)) for child in tree.children]
    [('A / B', 4, 2), ('E', 2, 0)]
    """
    totals = Counter[ClassPath]()
    for path, count in counts.items():
        for depth in range(len(root), len(path) + 1) if path[: len(root)] == root else ():
            totals[path[:depth]] += count
    below: dict[ClassPath, list[ClassPath]] = defaultdict(list)
    for path in sorted(totals.keys() - {root}, key=lambda p: (p == (UNSORTED,), -totals[p], p)):
        below[path[:-1]].append(path)
    shown = set(nsmallest(limit + 1, totals, key=lambda p: (-totals[p], len(p), p)))

    def grow(path: ClassPath, start: int) -> Branch:
        while path != root and below[path] and totals[below[path][0]] == totals[path]:
            path = below[path][0]
        children = tuple(grow(child, len(path)) for child in below[path] if child in shown)
        name = " / ".join(path[start:])
        return Branch(path, name, totals[path], children, len(below[path]) - len(children))

    return grow(root, 0)
