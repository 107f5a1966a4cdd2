"""Each page's class, by label propagation among its neighbours and then by self-training.

Self-training learns a centroid for each class from the pages that fit it with most confidence.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import eq
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from t2s_project.clusters.batch import Batch, PageFeatures, bag_of, blocks
from t2s_project.clusters.neighbours import Located, NeighbourGraph, main_axes
from t2s_project.scoring.arrays import Floats, Ints, pack_points
from t2s_project.scoring.filing.features import FilingWeights
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import (
    CLEAR_FIT,
    LEAST_FIT,
    ClassPath,
    Hierarchy,
    broadened,
)
from t2s_project.scoring.placement import UNSORTED
from t2s_project.text.vectors import unit


class ClassParameters(NamedTuple):
    """Those that were set by hand. `FilingWeights` has the fitted ones."""

    rounds: int = 2
    least_axes: int = 40
    most_axes: int = 128
    pages_per_axis: int = 6
    model_share: float = 0.5  # of the likeness of two pages, with a model
    class_share: float = 0.2  # in the prior, beside 1 for the share of the class's root
    on_topic_relief: float = 0.7
    stay: float = 1.0  # log-odds for the class that a page had at the previous fit
    stay_fit: float = 0.15  # and the share by which the least fit gives way to that
    least_likeness: float = 0.6  # by which a page joins a class that it does not fit
    small_sample: int = 100  # in a larger one, neighbours put right a page that one word misled

    # Score normalisation.
    full_use: float = 0.38  # the share of the classes in use from which it applies in full
    least_spread: float = 0.2
    relief: float = 1.3  # how much less a page needs to fit a taxonomy that all the others fit

    # Shrinkage: an estimate from this many pages counts half.
    pages_for_normalisation: int = 10
    pages_for_prior: int = 10
    pages_for_centre: int = 20
    pages_for_kind: int = 15
    pages_for_centroid: int = 3
    empty_class: float = 0.6  # the share of the usual likeness that a class without pages gets


P = ClassParameters()


class Choice(NamedTuple):
    """A page's class, and its fit to it by itself or with the pages like it."""

    path: ClassPath
    fit: float
    point: bytes  # see `pack_points`


class _Rows(NamedTuple):
    """Pages by classes; `points` are the pages in a few dimensions."""

    fits: Floats
    odds: Floats  # logarithms
    points: Floats

    def some(self, rows: slice) -> "_Rows":
        return _Rows(*(part[rows] for part in self))


@dataclass(init=False)
class ScoreNormaliser:
    """Takes out of the fits what all of a crawl's pages share, if the taxonomy was made for them.

    In Python's manual, "Python" says nothing for the chapter that has it in its name. But in a
    crawl of birds under a general taxonomy, what all pages share is their class. The two are told
    apart by how much of the taxonomy the pages use.
    """

    degree: float
    least_fit: float
    _scales: Floats
    _shifts: Floats

    def __init__(self, fits: Floats, size: int, power: float) -> None:
        """From the sample's `fits` to some of the taxonomy's `size` classes."""
        fitting = fits.max(axis=1) >= LEAST_FIT
        shares = np.unique(fits[fitting].argmax(axis=1), return_counts=True)[1] / fitting.sum()
        used = (np.exp(-shares @ np.log(shares)) - 1) / max(size - 1, 1)
        weight = len(fits) / (len(fits) + P.pages_for_normalisation)
        self.degree = float(min(used / P.full_use, 1) ** 2 * weight)
        self.least_fit = LEAST_FIT - P.relief * self.degree * float(fitting.mean())
        usual = np.median(fits, axis=0)
        # Only the classes that stand out are lowered. One that nothing fits must not be raised.
        excess = self.degree * np.maximum(usual - np.quantile(usual, 0.3), 0)
        spreads = np.hypot(fits.std(axis=0), P.least_spread)
        self._scales = (np.median(spreads) / spreads) ** (power * self.degree)
        self._shifts = usual * (1 - self._scales) - excess

    def apply(self, fits: Floats) -> Floats:
        return fits * self._scales + self._shifts


@dataclass(init=False)
class Centroids:
    """That of each class's seeds. `seeds` weights each page for each class."""

    _sums: Floats
    _masses: Floats
    usual: float  # the likeness of a seed to its own class

    def __init__(self, points: Floats, seeds: Floats) -> None:
        self._sums, self._masses = points.T @ seeds, seeds.sum(axis=0)
        parts = (self.compare(points[n], seeds[n]) * seeds[n] for n in blocks(len(points)))
        likeness, trust = np.sum([np.sum(part, axis=(1, 2)) for part in parts], axis=0)
        self.usual = float((1 + likeness) / (2 + trust))

    def compare(self, points: Floats, seeds: Floats | float) -> tuple[Floats, Floats]:
        """Each page's cosine with each centroid times the trust in the centroid; and that trust.

        A seed is compared with the other seeds only, or a first mistake would confirm itself.
        """
        dots, own = points @ self._sums, seeds * np.square(points).sum(axis=1, keepdims=True)
        squares = np.square(self._sums).sum(axis=0) + seeds * (own - 2 * dots)
        others = np.maximum(self._masses - seeds, 0)
        trust = others / (others + P.pages_for_centroid)
        return trust * (dots - own) / np.sqrt(np.maximum(squares, 1e-4)), trust


@dataclass(init=False)
class SelfTrainer:
    """Learns from a sample. `choices` are the sample's own classes, and are not stored."""

    compared: Ints  # the classes that pages keep their evidence for
    paths: tuple[ClassPath, ...]  # theirs, and then Unsorted
    centroids: Centroids
    _weights: FilingWeights
    _names: csr_array
    _axes: Floats
    _centre: Floats
    _strictness: Floats
    _normaliser: ScoreNormaliser
    _subjects: Floats
    _named: Floats
    _prior: Floats
    _root_shares: Floats

    def __init__(self, filer: Filer, compared: Ints, batch: Batch, around: NeighbourGraph) -> None:
        tree, sample, pages = filer.tree, around.sample, batch.pages
        self.compared = compared
        self._weights = weights = filer.weights
        self.paths = *(tree.paths[number] for number in compared.tolist()), (UNSORTED,)
        language = Counter(page.own.language for page in pages).most_common(1)[0][0]
        names = [bag_of(filer.terms_of(path, language)) for path in self.paths]
        self._names = around.terms.vectors(names).T.tocsr()
        axes = np.clip(len(pages) // P.pages_per_axis, P.least_axes, P.most_axes)
        self._axes = main_axes(sample.terms, sample.keys, axes)
        self._centre = batch.embeddings.sum(axis=0) / (len(pages) + P.pages_for_centre)
        # Where no page says that it is a command, a page need not say so to go under "Commands".
        members = (batch.evidence.kind > 0).sum(axis=0, dtype=np.float32)
        self._strictness = weights.member * members / (members + P.pages_for_kind)
        subjects = _with_unsorted(batch.evidence.subject(weights))
        self._normaliser = ScoreNormaliser(subjects, len(tree), weights.spread)
        self._subjects = sample.spread(subjects, weights.neighbours)
        self._named = sample.spread(self._named_by(sample), weights.neighbours)
        rows = self._rows(batch, self._subjects, self._named, sample)
        odds, likeness = self._self_train(rows, [page.own_home is None for page in pages])
        self.choices = self._decide(pages, rows, odds, likeness, tree, len(pages) < P.small_sample)
        largest = self._subjects, self._named, self._axes
        self._subjects, self._named, self._axes = (array.astype(np.float16) for array in largest)

    def choose(self, batch: Batch, located: Located, tree: Hierarchy) -> list[Choice]:
        """The classes of pages outside the sample."""
        share = self._weights.neighbours
        subjects = _with_unsorted(batch.evidence.subject(self._weights))
        named = located.blend(self._named_by(located), self._named, share)
        rows = self._rows(batch, located.blend(subjects, self._subjects, share), named, located)
        return self._decide(batch.pages, rows, *self._learned(rows), tree, False)

    def _self_train(self, rows: _Rows, teaches: list[bool]) -> tuple[Floats, Floats]:
        odds, likeness = rows.odds, rows.odds
        for _ in range(P.rounds):
            best = np.arange(len(odds)), odds.argmax(axis=1)
            confidence = 1 / np.exp(self._weights.sharpness * (odds - odds[best][:, None])).sum(1)
            seeds = np.zeros_like(odds)
            seeds[best] = confidence * teaches * (rows.fits[best] >= self._normaliser.least_fit)
            self.centroids = Centroids(rows.points, seeds)
            self._fit_prior(best[1][seeds[best] > 0])
            parts = [self._learned(rows.some(n), seeds[n]) for n in blocks(len(odds))]
            odds, likeness = map(np.concatenate, zip(*parts, strict=True))
        return odds, likeness

    def _named_by(self, located: Located) -> Floats:
        return np.asarray((located.terms @ self._names).toarray())

    def _rows(self, batch: Batch, subjects: Floats, named: Floats, located: Located) -> _Rows:
        """`subjects` and `named` are blended with the neighbours'."""
        normaliser, points = self._normaliser, unit(located.terms @ self._axes)
        odds = normaliser.apply(subjects) + self._weights.names * normaliser.degree * named
        odds[:, :-1] += self._strictness * batch.evidence.kind  # that owes nothing to neighbours
        fits = np.maximum(_with_unsorted(batch.evidence.fit(self._weights)), subjects)
        if len(self._centre):
            meanings = unit(batch.embeddings - self._centre) * P.model_share**0.5
            points = np.hstack([points * (1 - P.model_share) ** 0.5, meanings])
        return _Rows(fits, odds, points)

    def _fit_prior(self, chosen: Ints) -> None:
        """Where a crawl lies under one root, a word such as "logging" has its sense there."""
        numbers = np.unique([path[0] for path in self.paths], return_inverse=True)[1]
        classes = np.bincount(chosen, minlength=len(numbers)) / (len(chosen) + P.pages_for_prior)
        roots = self._root_shares = np.bincount(numbers, classes).astype(float)[numbers]
        prior = np.log(roots + 0.01) + P.class_share * np.log(classes + 0.01)
        self._prior = (roots.max() ** 2 * prior).astype(np.float32)

    def _learned(self, rows: _Rows, seeds: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Each class's log-odds for each page, and the page's likeness to the class."""
        likeness, trust = self.centroids.compare(rows.points, seeds)
        allowance = (1 - trust) * P.empty_class * self.centroids.usual
        weights, degree = self._weights, self._normaliser.degree
        odds = rows.odds + weights.likeness * degree * (likeness + allowance)
        odds += weights.branch * (1 - degree) * self._prior
        return odds, likeness

    def _decide(
        self,
        pages: Sequence[PageFeatures],
        rows: _Rows,
        odds: Floats,
        likeness: Floats,
        tree: Hierarchy,
        is_small: bool,
    ) -> list[Choice]:
        is_alike = likeness >= P.least_likeness - 1e-6
        fits = np.maximum(rows.fits, LEAST_FIT, out=rows.fits, where=is_alike)
        columns = {path: column for column, path in enumerate(self.paths)}
        choices, points = [], pack_points(odds, rows.points)
        for page, own_fits, own_odds, point in zip(pages, fits, odds, points, strict=True):
            number, fit = next(iter(page.fits.items()), (0, 0.0))
            if fit >= LEAST_FIT and tree.paths[number] not in columns:
                choices.append(Choice(tree.paths[number], fit, point))
                continue
            if fit >= LEAST_FIT and is_small:
                penalty = (1 - self._normaliser.degree) * page.own.penalty
                own_odds[columns[tree.paths[number]]] -= penalty
            choices.append(Choice(*self._best_class(page, own_fits, own_odds), point))
        return choices

    def _best_class(
        self, page: PageFeatures, fits: Floats, odds: Floats
    ) -> tuple[ClassPath, float]:
        """If it is sound. A borderline page stays where it was."""
        best, old = int(odds.argmax()), page.verdict.was
        was = (old.class_path or (UNSORTED,)) if old else ()
        least, fit = self._normaliser.least_fit, float(fits[best])
        if page.verdict.on_topic:  # it needs less to join the root that the crawl lies under
            least *= 1 - P.on_topic_relief * self._root_shares[best] ** 2
        if was == (UNSORTED,):
            least *= 1 + P.stay_fit
        elif was:
            rivals = np.flatnonzero(odds + P.stay >= odds[best]).tolist()
            near = [n for n in rivals if all(map(eq, self.paths[n], was))]  # above it or below it
            if near and (old_fit := float(fits[near].max())) >= least * (1 - P.stay_fit):
                return was, old_fit
        if fit < least:
            return (UNSORTED,), 0.0
        # Where the taxonomy was made for these pages, they belong in its leaves.
        return broadened(self.paths, odds, best, fit + self._normaliser.degree * CLEAR_FIT), fit


def _with_unsorted(fits: Floats) -> Floats:
    return np.pad(fits, ((0, 0), (0, 1)))
