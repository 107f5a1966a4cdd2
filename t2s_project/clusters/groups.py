"""Coherent groups within one cluster, found on the subspace of terms that tell its pages apart."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from t2s_project.clusters.space import main_axes, unit, unit_rows
from t2s_project.scoring.filing.arrays import Floats, Ints

GROUP_COUNTS = (2, 3, 5, 8, 12)
LEAST_GROUP = 6
LEAST_SHARE = 0.04  # of the cluster's pages
AXES = 16
LEAST_COVERAGE = 0.7  # of a group's pages have each of its marks
LEAST_CONTRAST = 0.5  # that share, less the share of the other pages that have the mark
LEAST_COHESION = 0.12  # the mean cosine of two pages of a group
CLOSER = 2.0  # how many times that must exceed their mean cosine with the other pages
STRAY = 0.5  # a page joins a group only from this share of its members' mean cosine with it
MOST_MARKS = 12


class Group(NamedTuple):
    """Its centroid on the subspace, the cosine that a page needs, and what marks its pages."""

    centroid: Floats
    bar: float
    marks: dict[int, float]  # columns of the whole space, each with its strength; strongest first
    worth: float


class Subspace:
    """The terms that several of a cluster's pages have, weighted by their rarity within it.

    `others` are the pages that a group must differ from besides the cluster's own.
    """

    def __init__(self, vectors: csr_array, others: csr_array | None = None) -> None:
        everything = [vectors] if others is None else [vectors, others]
        self._size = sum(part.shape[0] for part in everything)
        counts = [np.bincount(part.indices, minlength=vectors.shape[1]) for part in everything]
        self._columns = np.flatnonzero(counts[0] >= 3)
        self._pages = np.sum(counts, axis=0)[self._columns]
        self._weights = np.log((self._size + 1) / self._pages).astype(np.float32)
        self._whole = others is not None
        self._points = self.project(vectors)
        self._total = self._points.sum(axis=0)
        if others is not None:
            self._total += self.project(others).sum(axis=0)

    def project(self, vectors: csr_array) -> csr_array:
        points = vectors[:, self._columns]
        points.data *= self._weights[points.indices]
        return unit_rows(points)

    def groups(self) -> list[Group]:
        """Those of the partition that puts the most pages into clearly marked groups."""
        size = self._points.shape[0]
        places = unit(self._points @ main_axes(self._points, min(AXES, size // 2)))
        counts = [
            k for k in (1, *GROUP_COUNTS) if k * LEAST_GROUP <= size and (k > 1 or self._whole)
        ]
        if not counts or not places.size:
            return []
        seeds = _spread_seeds(places, max(counts))
        partitions = [self._marked(_k_means(places, seeds[:k])) for k in counts]
        return max(partitions, key=lambda groups: sum(group.worth for group in groups))

    def assign(self, vectors: csr_array, groups: list[Group]) -> Ints:
        """The group of each page; -1 for one that is like none, or has none of its marks."""
        cosines = self.project(vectors) @ np.array([group.centroid for group in groups]).T
        marked = np.array([vectors[:, list(group.marks)].sum(axis=1) > 0 for group in groups]).T
        cosines *= marked & (cosines >= [group.bar for group in groups])
        return np.where(cosines.any(axis=1), cosines.argmax(axis=1), -1)

    def _marked(self, labels: Ints) -> list[Group]:
        members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        sums, counts = (self._points.T @ members).T, (self._points.sign().T @ members).T
        least = max(LEAST_GROUP, LEAST_SHARE * len(labels))
        parts = zip(members.sum(axis=0).tolist(), sums, counts, strict=True)
        groups = (self._group(*part) for part in parts if part[0] >= least)
        return sorted(filter(None, groups), key=lambda group: -group.worth)

    def _group(self, size: float, total: Floats, counts: Floats) -> Group | None:
        others, length = max(self._size - size, 1), float(total @ total) ** 0.5
        cohesion = (length**2 - size) / (size * (size - 1))
        nearness = float(total @ (self._total - total)) / (size * others)
        contrast = counts / size - (self._pages - counts) / others
        marks = np.flatnonzero((counts >= LEAST_COVERAGE * size) & (contrast >= LEAST_CONTRAST))
        if not len(marks) or cohesion < max(LEAST_COHESION, CLOSER * nearness):
            return None
        strengths = contrast[marks] * total[marks] / size
        best = np.argsort(-strengths, kind="stable")[:MOST_MARKS]
        named = dict(
            zip(self._columns[marks[best]].tolist(), strengths[best].tolist(), strict=True)
        )
        return Group(
            total / length, STRAY * length / size, named, size * float(contrast[marks].max())
        )


def _spread_seeds(places: Floats, count: int) -> Floats:
    """Starts for k-means: pages in dense regions, each far from those before it. No chance."""
    pool = places[:: max(1, len(places) // 300)]
    cosines = np.maximum(pool @ pool.T, 0) ** 2
    covered, chosen = np.zeros(len(pool)), []
    for _ in range(count):
        chosen.append(np.maximum(cosines - covered, 0).sum(axis=1).argmax())
        covered = np.maximum(covered, cosines[chosen[-1]])
    return pool[chosen]


def _k_means(places: Floats, centres: Floats) -> Ints:
    labels = (places @ centres.T).argmax(axis=1)
    for _ in range(10):
        centres = unit(np.eye(len(centres), dtype=np.float32)[labels].T @ places)
        previous, labels = labels, (places @ centres.T).argmax(axis=1)
        if (labels == previous).all():
            break
    return np.asarray(labels)
