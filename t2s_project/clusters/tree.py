"""Draw a crawl's clusters as a tree with counts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from heapq import heappop, heappush

from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store.model import Selection
from t2s_project.store.store import Store

_STROKES = ("├── ", "│   "), ("└── ", "    ")  # beside a branch and under it; and for the last


def cluster_tree(store: Store, crawl: str, *, everything: bool = False, limit: int = 30) -> str:
    """The clusters of the pages that `export` writes, or of all pages; "" if there are none."""
    return draw_tree(store.cluster_counts(crawl, Selection(wanted=not everything)), limit)


def draw_tree(counts: Mapping[ClassPath, int], limit: int = 30) -> str:
    """The `limit` largest branches. A count takes in all below it; unbranched levels share a line.

    >>> print(draw_tree({("A", "B", "C"): 3, ("A", "B", "D"): 1, ("E",): 2}))
    A/B (4)
    ├── C (3)
    └── D (1)
    E (2)
    """
    return "\n".join(_Drawing(counts, limit).lines((), ""))


class _Drawing:
    def __init__(self, counts: Mapping[ClassPath, int], limit: int) -> None:
        self._totals = Counter[ClassPath]()
        for path, count in counts.items():
            self._totals.update({path[:depth]: count for depth in range(1, len(path) + 1)})
        self._children: dict[ClassPath, list[ClassPath]] = defaultdict(list)
        for path in sorted(self._totals, key=lambda p: (p == (UNSORTED,), -self._totals[p], p)):
            self._children[path[:-1]].append(path)
        self._shown = self._largest(limit)

    def lines(self, parent: ClassPath, margin: str) -> Iterator[str]:
        shown = [child for child in self._children[parent] if child in self._shown]
        hidden = [child for child in self._children[parent] if child not in self._shown]
        for child in shown:
            last = child == shown[-1] and not hidden
            branch, stem = _STROKES[last] if parent else ("", "")
            end = self._end(child)
            name = " ".join("/".join(end[len(parent) :]).split())
            yield f"{margin}{branch}{name} ({self._totals[child]:,})"
            yield from self.lines(end, margin + stem)
        if shown and hidden:
            pages = sum(self._totals[child] for child in hidden)
            yield f"{margin}{'└── ' if parent else ''}… {len(hidden):,} more ({pages:,})"

    def _largest(self, limit: int) -> set[ClassPath]:
        shown: set[ClassPath] = set()
        waiting = sorted((-self._totals[root], root) for root in self._children[()])
        while waiting and len(shown) < limit:
            _, path = heappop(waiting)
            shown.add(path)
            for child in self._children[self._end(path)]:
                heappush(waiting, (-self._totals[child], child))
        return shown

    def _end(self, path: ClassPath) -> ClassPath:
        """The deepest cluster that holds all of this one's pages."""
        while (below := self._children[path]) and self._totals[below[0]] == self._totals[path]:
            path = below[0]
        return path
