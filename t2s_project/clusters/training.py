"""Each page's class, from its own fits, its neighbours', and what each class's pages are like."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import eq
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from t2s_project.clusters.batch import PageFeatures, evidence_of
from t2s_project.clusters.evening import Evening
from t2s_project.clusters.moves import pack_points
from t2s_project.clusters.neighbours import FEW_PAGES, Located, Neighbourhood
from t2s_project.clusters.patterns import Patterns
from t2s_project.clusters.space import bag_of, blocks, main_axes
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath, Hierarchy
from t2s_project.scoring.filing.levels import CLEAR_FIT, LEAST_FIT, broadened
from t2s_project.scoring.filing.weights import FilingWeights
from t2s_project.scoring.placement import UNSORTED
from t2s_project.text.vectors import unit

ROUNDS = 2
LEAST_AXES, MOST_AXES, PAGES_PER_AXIS = 40, 128, 6
MODEL_SHARE = 0.5  # of the likeness of two pages, with a model
FEW_MEMBERS = 15  # a class with so many pages of its kind is half as strict as it can be
CLASS_SHARE = 0.2  # what the share of a class counts, beside 1 for that of its root
ON_TOPIC_RELIEF = 0.7
STAY = 1.0  # log-odds for the class that a page had at the previous fit
STAY_FIT = 0.15  # and the share by which the least fit gives way to that
ADOPTION = 0.6  # the likeness by which a page joins a class that it does not fit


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


@dataclass(init=False)
class Classifier:
    """Learns from a sample. `choices` are the sample's own classes, and are not stored."""

    paths: tuple[ClassPath, ...]  # the compared classes, and then Unsorted
    _weights: FilingWeights
    _names: csr_array
    _axes: Floats
    _centre: Floats
    _strictness: Floats
    _evening: Evening
    _subjects: Floats
    _named: Floats
    _patterns: Patterns
    _prior: Floats
    _root_shares: Floats

    def __init__(
        self,
        filer: Filer,
        compared: Ints,
        pages: Sequence[PageFeatures],
        around: Neighbourhood,
        weights: FilingWeights,
    ) -> None:
        tree, self._weights, sample = filer.tree, weights, around.sample
        self.paths = *(tree.paths[number] for number in compared.tolist()), (UNSORTED,)
        self._roots = np.unique([path[0] for path in self.paths], return_inverse=True)[1]
        language = Counter(page.language for page in pages).most_common(1)[0][0]
        names = [bag_of(filer.terms_of(path, language)) for path in self.paths]
        self._names = around.terms.vectors(names).T.tocsr()
        axes = np.clip(len(pages) // PAGES_PER_AXIS, LEAST_AXES, MOST_AXES)
        self._axes = main_axes(sample.terms, axes)
        embeddings = [page.embedding for page in pages if page.embedding is not None]
        self._centre = np.atleast_1d(sum(embeddings)) / (len(pages) + FEW_PAGES)

        subjects = np.concatenate([self._own(pages[rows])[0] for rows in blocks(len(pages))])
        # Where no page says that it is a command, a page need not say so to go under "Commands".
        members = np.sum([(self._own(pages[r])[2] > 0).sum(0) for r in blocks(len(pages))], axis=0)
        self._strictness = (weights.member * members / (members + FEW_MEMBERS)).astype(np.float32)
        self._evening = Evening(subjects, len(tree), weights.spread)
        self._subjects = sample.spread(subjects, weights.neighbours)
        self._named = sample.spread(self._named_by(sample), weights.neighbours)
        del subjects
        self.choices = self._train(pages, sample, tree)
        largest = self._subjects, self._named, self._axes
        self._subjects, self._named, self._axes = (array.astype(np.float16) for array in largest)

    @property
    def usual(self) -> float:
        return self._patterns.usual

    def choose(
        self, pages: Sequence[PageFeatures], located: Located, tree: Hierarchy
    ) -> list[Choice]:
        """The classes of pages outside the sample."""
        subjects, share = self._own(pages)[0], self._weights.neighbours
        named = located.blend(self._named_by(located), self._named, share)
        rows = self._rows(pages, located.blend(subjects, self._subjects, share), named, located)
        return self._decide(pages, rows, *self._learned(rows), tree)

    def _train(
        self, pages: Sequence[PageFeatures], sample: Located, tree: Hierarchy
    ) -> list[Choice]:
        rows = self._rows(pages, self._subjects, self._named, sample)
        teaches = np.array([page.own_home is None for page in pages])
        odds, likeness, seeds = rows.odds.copy(), np.empty_like(rows.odds), np.empty_like(rows.odds)
        for _ in range(ROUNDS):
            best, beliefs = self._believe(odds)
            sureness = beliefs * teaches * (rows.fits[range(len(best)), best] >= self._least_fit)
            seeds[:] = 0
            seeds[range(len(best)), best] = sureness
            self._patterns = Patterns(rows.points, seeds)
            self._prior = self._find_prior(best[sureness > 0])
            for some in blocks(len(pages)):
                block = _Rows(*(part[some] for part in rows))
                odds[some], likeness[some] = self._learned(block, seeds[some])
        return self._decide(pages, rows, odds, likeness, tree)

    @property
    def _least_fit(self) -> float:
        return self._evening.least_fit

    def _own(self, pages: Sequence[PageFeatures]) -> list[Floats]:
        """Each page's fits by its subject alone, its fits in all, and the evidence of its kind."""
        evidence, nothing = evidence_of(pages), np.zeros((len(pages), 1), np.float32)
        parts = evidence.subject(self._weights), evidence.fit(self._weights), evidence.kind
        return [np.hstack([part, nothing]) for part in parts]

    def _named_by(self, located: Located) -> Floats:
        return np.asarray((located.terms @ self._names).toarray())

    def _rows(
        self, pages: Sequence[PageFeatures], subjects: Floats, named: Floats, located: Located
    ) -> _Rows:
        """`subjects` and `named` are blended with the neighbours'."""
        odds = self._evening.apply(subjects) + self._weights.names * self._evening.degree * named
        fits = np.empty_like(odds)
        for rows in blocks(len(pages)):
            _, own_fits, kinds = self._own(pages[rows])
            odds[rows] += self._strictness * kinds  # what a page is owes nothing to its neighbours
            fits[rows] = np.maximum(own_fits, subjects[rows])
        points = unit(located.terms @ self._axes)
        if pages[0].embedding is not None:
            meanings = unit(np.array([page.embedding for page in pages]) - self._centre)
            points = np.hstack([points * (1 - MODEL_SHARE) ** 0.5, meanings * MODEL_SHARE**0.5])
        return _Rows(fits, odds, points)

    def _believe(self, odds: Floats) -> tuple[Ints, Floats]:
        """Each page's best class, and its chance."""
        behind = (odds[rows] - odds[rows].max(1, keepdims=True) for rows in blocks(len(odds)))
        totals = [np.exp(self._weights.sharpness * block).sum(axis=1) for block in behind]
        return odds.argmax(axis=1), 1 / np.concatenate(totals)

    def _find_prior(self, chosen: Ints) -> Floats:
        """Where a crawl lies under one root, a word such as "logging" has its sense there."""
        classes = np.bincount(chosen, minlength=len(self.paths)) / (len(chosen) + FEW_PAGES / 2)
        roots = self._root_shares = np.bincount(self._roots, classes).astype(float)[self._roots]
        return np.asarray(
            roots.max() ** 2 * (np.log(roots + 0.01) + CLASS_SHARE * np.log(classes + 0.01))
        )

    def _learned(self, rows: _Rows, seeds: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Each class's log-odds for each page, and the page's likeness to the class."""
        likeness, allowance = self._patterns.compare(rows.points, seeds)
        weights, degree = self._weights, self._evening.degree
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
    ) -> list[Choice]:
        fits = np.maximum(rows.fits, LEAST_FIT, out=rows.fits, where=likeness >= ADOPTION - 1e-6)
        columns = {path: column for column, path in enumerate(self.paths)}
        points = pack_points(odds, rows.points)
        return [
            Choice(*self._settle(page, fits[row], odds[row], tree, columns), points[row])
            for row, page in enumerate(pages)
        ]

    def _settle(
        self,
        page: PageFeatures,
        fits: Floats,
        odds: Floats,
        tree: Hierarchy,
        columns: dict[ClassPath, int],
    ) -> tuple[ClassPath, float]:
        """The best class, if it is sound. A borderline page stays where it was."""
        if len(page.fits) and page.fits[0] >= LEAST_FIT:
            if (first := tree.paths[page.classes[0]]) not in columns:
                return first, float(page.fits[0])
            odds[columns[first]] -= (1 - self._evening.degree) * page.doubt
        best, old = int(odds.argmax()), page.verdict.was
        was = (old.path[: len(old.path) - old.grown] or (UNSORTED,)) if old else ()
        # A page on the crawl's topic needs less to join the root that the crawl lies under.
        relief = ON_TOPIC_RELIEF * self._root_shares[best] ** 2 * page.verdict.on_topic
        least = self._least_fit * (1 - relief)
        if was == (UNSORTED,):
            least *= 1 + STAY_FIT
        elif was:
            rivals = np.flatnonzero(odds + STAY >= odds[best]).tolist()
            near = [n for n in rivals if all(map(eq, self.paths[n], was))]  # above it or below it
            if near and (fit := float(fits[near].max())) >= least * (1 - STAY_FIT):
                return was, fit
        if fits[best] < least:
            return (UNSORTED,), 0.0
        # Where the taxonomy was made for these pages, they belong in its leaves.
        sureness = fits[best] + self._evening.degree * CLEAR_FIT
        return broadened(self.paths, odds, best, sureness), float(fits[best])
