"""How a class was divided before, so that clusters keep their names and files from run to run."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from t2s_project.clusters.batch import PageFeatures
from t2s_project.scoring.filing.arrays import Ints, term_key
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.store.grown import Division, Member

MOST_CHANGE = 0.3  # the share of a class's pages that may come or change before a new division
MOST_LOSS = 0.7  # and the share that may go
SAME_PAGE = 8  # bits of 64 in which a page's signature may change
SAME_CLUSTER = 0.5  # the share of their pages that two clusters must have in common


def members(pages: Iterable[tuple[PageFeatures, ClassPath]]) -> dict[int, Member]:
    return {term_key(page.url): Member(path, _signature(page)) for page, path in pages}


class History:
    """An earlier division, against the rows of the pages that are in its class now."""

    def __init__(self, division: Division, pages: Sequence[PageFeatures], rows: Ints) -> None:
        self.division, self._size = division, len(rows)
        known = ((row, division.members.get(term_key(pages[row].url))) for row in rows.tolist())
        self.paths = {  # of the pages that are about what they were
            row: member.path
            for row, member in known
            if member and (member.signature ^ _signature(pages[row])).bit_count() <= SAME_PAGE
        }

    def holds(self) -> bool:
        least = (1 - MOST_CHANGE) * self._size, (1 - MOST_LOSS) * len(self.division.members)
        return len(self.paths) >= max(least)

    def name_of(self, parent: ClassPath, group: Ints) -> str:
        """That of the earlier cluster under `parent` with mostly the same pages; or none."""
        depth, grown = len(parent), self.division.paths
        names = {
            row: path[depth] if path in grown and path[:depth] == parent != path else ""
            for row, path in self.paths.items()
        }
        inside = Counter(names[row] for row in group.tolist() if row in names)
        name, shared = max(inside.items(), key=lambda pair: pair[::-1], default=("", 0))
        either = inside.total() + list(names.values()).count(name) - shared
        return name if shared > SAME_CLUSTER * either else ""


def _signature(page: PageFeatures) -> int:
    return int.from_bytes(np.packbits(page.vector[:64] > 0).tobytes())
