"""Draw a crawl's clusters as a tree with counts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from heapq import heappop, heappush

from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED, with_ancestors
from t2s_project.store.model import Selection
from t2s_project.store.store import Store

_STROKES = ("├── ", "│   "), ("└── ", "    ")  # beside a branch and under it; and for the last


def cluster_tree(store: Store, crawl: str, *, everything: bool = False, limit: int = 30) -> str:
    """The clusters of the pages that `export` writes, or of all pages; "" if there are none."""
    return draw_tree(store.cluster_counts(crawl, Selection(wanted=not everything)), limit)


def draw_tree(counts: Mapping[ClassPath, int], limit: int = 30) -> str:
    """The `limit` largest branches. A count takes in all below it; unbranched levels share a line.

    >>> print(draw_tree({("A", "B", "C"): 3, ("A", "B", "D"): 1, ("A", "B"): 2, ("E",): 2}))
    A/B (6)
    ├── C (3)
    ├── D (1)
    └── B in general (2)
    E (2)
    """
    totals, children = Counter[ClassPath](), defaultdict[ClassPath, list[ClassPath]](list)
    for path, count in counts.items():
        totals.update(dict.fromkeys(with_ancestors([path]), count))
    for path in sorted(totals, key=lambda p: (p == (UNSORTED,), -totals[p], p)):
        children[path[:-1]].append(path)

    def end_of(path: ClassPath) -> ClassPath:
        """The deepest cluster that holds all of this one's pages."""
        while (below := children[path]) and totals[below[0]] == totals[path]:
            path = below[0]
        return path

    largest, waiting = set[ClassPath](), sorted((-totals[root], root) for root in children[()])
    while waiting and len(largest) < limit:
        largest.add(path := heappop(waiting)[1])
        for child in children[end_of(path)]:
            heappush(waiting, (-totals[child], child))

    def lines(parent: ClassPath, margin: str) -> Iterator[str]:
        shown = [child for child in children[parent] if child in largest]
        hidden = [child for child in children[parent] if child not in largest]
        rest = []
        if shown and hidden:
            rest.append(f"… {len(hidden):,} more ({sum(totals[child] for child in hidden):,})")
        if shown and parent and (own := counts.get(parent)):
            rest.append(f"{' '.join(parent[-1].split())} in general ({own:,})")
        for child in shown:
            branch, stem = _STROKES[child == shown[-1] and not rest] if parent else ("", "")
            name = " ".join("/".join(end_of(child)[len(parent) :]).split())
            yield f"{margin}{branch}{name} ({totals[child]:,})"
            yield from lines(end_of(child), margin + stem)
        for row in rest:
            yield f"{margin}{_STROKES[row == rest[-1]][0] if parent else ''}{row}"

    return "\n".join(lines((), ""))
