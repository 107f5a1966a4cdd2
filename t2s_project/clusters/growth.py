"""New clusters: subclusters of a crowded one, and classes for coherent groups in Unsorted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from t2s_project.clusters.batch import PageFeatures
from t2s_project.clusters.groups import LEAST_GROUP, Group, Subspace
from t2s_project.clusters.labels import Labeller
from t2s_project.scoring.filing.arrays import Ints
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED

CROWDED = 30  # pages from which a cluster may split
MOST_SPLITS = 3  # levels that may grow under one class
MOST_ROUNDS = 4  # of looking for groups in what is left of Unsorted
READ_PAGES = 4  # whose text gives a label its spelling
READ_CHARACTERS = 10_000


class Split(NamedTuple):
    """Moves pages from one cluster to the new ones that their groups became."""

    source: ClassPath
    subspace: Subspace
    groups: list[Group]
    paths: list[ClassPath]

    def apply(self, paths: list[ClassPath], vectors: csr_array, rows: Ints) -> None:
        for row, group in zip(rows, self.subspace.assign(vectors[rows], self.groups), strict=True):
            if group >= 0:
                paths[row] = self.paths[group]


class Growth:
    """Finds the splits in a sample; `paths` are then the sample's own clusters."""

    def __init__(
        self,
        filer: Filer,
        terms: Sequence[str],
        text_of: Callable[[int], str],
        sample: Sequence[PageFeatures],
        vectors: csr_array,
        paths: Sequence[ClassPath],
    ) -> None:
        self._filer, self._terms, self._text_of = filer, terms, text_of
        self._sample, self._vectors = sample, vectors
        self._splits: list[Split] = []
        self._taken = {_folded(path) for path in (*filer.tree.paths, (UNSORTED,))}
        self.paths = list(paths)
        for _ in range(MOST_ROUNDS):
            if not self._split((UNSORTED,), _members(sample, self.paths).get((UNSORTED,), [])):
                break
        tried: set[ClassPath] = {(UNSORTED,)}
        for _ in range(MOST_SPLITS):
            for path, rows in sorted(_members(sample, self.paths).items()):
                if len(rows) >= CROWDED and path not in tried:
                    tried.add(path)
                    self._split(path, rows)

    def refine(
        self, pages: Sequence[PageFeatures], vectors: csr_array, paths: Sequence[ClassPath]
    ) -> list[ClassPath]:
        """The clusters of pages outside the sample."""
        paths = list(paths)
        for split in self._splits:
            rows = [n for n, path in enumerate(paths) if path == split.source and not pages[n].said]
            if rows:
                split.apply(paths, vectors, np.array(rows))
        return paths

    def _split(self, source: ClassPath, members: list[int]) -> bool:
        if len(members) < LEAST_GROUP:
            return False
        rows, is_new = np.array(members), source == (UNSORTED,)
        others = self._vectors[np.setdiff1d(np.arange(len(self.paths)), rows)] if is_new else None
        subspace = Subspace(vectors := self._vectors[rows], others)
        if not (groups := subspace.groups()):
            return False
        assigned, split = subspace.assign(vectors, groups), Split(source, subspace, [], [])
        for number, group in enumerate(groups):
            own = rows[assigned == number]
            is_part = is_new or len(own) <= 0.9 * len(rows)
            if len(own) >= LEAST_GROUP and is_part and (path := self._name(source, group, own)):
                split.groups.append(group)
                split.paths.append(path)
        if split.groups:
            split.apply(self.paths, self._vectors, rows)
            self._splits.append(split)
        return bool(split.groups)

    def _name(self, source: ClassPath, group: Group, rows: Ints) -> ClassPath | None:
        pages = [self._sample[row] for row in rows]
        language = Counter(page.language for page in pages).most_common(1)[0][0]
        text = "\n".join(self._text_of(page.id)[:READ_CHARACTERS] for page in pages[:READ_PAGES])
        parent = () if source == (UNSORTED,) else source
        marks = {self._terms[column]: strength for column, strength in group.marks.items()}
        label = Labeller(self._filer.analyzer, language).label(marks, parent, text)
        if not label or _folded(path := (*parent, label)) in self._taken:
            return None
        self._taken.add(_folded(path))
        return path


def _members(
    pages: Sequence[PageFeatures], paths: Sequence[ClassPath]
) -> dict[ClassPath, list[int]]:
    """The rows of each cluster, without the pages that the user has placed."""
    members = defaultdict(list)
    for row, (page, path) in enumerate(zip(pages, paths, strict=True)):
        if not page.said:
            members[path].append(row)
    return members


def _folded(path: ClassPath) -> ClassPath:
    return tuple(name.casefold() for name in path)
