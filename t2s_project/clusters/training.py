"""Each page's class, from its own fits, its neighbours', and what each class's pages are like."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.batch import PageFeatures, evidence_of
from t2s_project.clusters.evening import Evening
from t2s_project.clusters.neighbours import FEW_PAGES, Located, Neighbourhood
from t2s_project.clusters.patterns import Patterns
from t2s_project.clusters.space import bag_of, blocks, main_axes, unit
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.levels import CLEAR_FIT, LEAST_FIT, broadened
from t2s_project.scoring.filing.weights import FilingWeights
from t2s_project.scoring.placement import UNSORTED

ROUNDS = 2
LEAST_AXES, MOST_AXES, PAGES_PER_AXIS = 40, 128, 6
MODEL_SHARE = 0.5  # of the likeness of two pages, with a model
FEW_MEMBERS = 15  # a class with so many pages of its kind is half as strict as it can be
CLASS_SHARE = 0.2  # what the share of a class counts, beside 1 for that of its root
ON_TOPIC_RELIEF = 0.7
TAUGHT = 6.0  # what a class gains from a page's nearness, 0 to 1, to one that the user put there
ADOPTION = 0.6  # the likeness by which a page joins a class that it does not fit


class Choice(NamedTuple):
    """A page's class, and its fit to it by itself or with the pages like it."""

    path: ClassPath = (UNSORTED,)
    fit: float = 0.0


class _Rows(NamedTuple):
    """Pages by classes; `points` are the pages in a few dimensions."""

    fits: Floats
    odds: Floats  # logarithms
    points: Floats


class Classifier:
    """Learns from a sample; `choices` are the sample's own classes."""

    def __init__(
        self,
        filer: Filer,
        compared: Ints,
        pages: Sequence[PageFeatures],
        around: Neighbourhood,
        weights: FilingWeights,
    ) -> None:
        self._tree, self._weights, sample = filer.tree, weights, around.sample
        said = sorted({page.said for page in pages if page.said})
        paths = [self._tree.paths[number] for number in compared.tolist()]
        self._paths = list(dict.fromkeys([*paths, *said, (UNSORTED,)]))
        self._columns = {path: column for column, path in enumerate(self._paths)}
        # A cluster that the user made fits as well as the class that it is under.
        places = {number: place for place, number in enumerate(compared.tolist())}
        self._places = [places.get(self._tree.nearest(path), -1) for path in self._paths]
        self._roots = np.unique([path[0] for path in self._paths], return_inverse=True)[1]
        language = Counter(page.language for page in pages).most_common(1)[0][0]
        names = [bag_of(filer.terms_of(path, language)) for path in self._paths]
        self._names = around.terms.vectors(names).T.tocsr()
        axes = np.clip(len(pages) // PAGES_PER_AXIS, LEAST_AXES, MOST_AXES)
        self._axes = main_axes(sample.terms, axes)
        embeddings = [page.embedding for page in pages if page.embedding is not None]
        self._centre = sum(embeddings) / (len(pages) + FEW_PAGES)

        subjects = np.concatenate([self._own(pages[rows])[0] for rows in blocks(len(pages))])
        # Where no page says that it is a command, a page need not say so to go under "Commands".
        members = np.sum([(self._own(pages[r])[2] > 0).sum(0) for r in blocks(len(pages))], axis=0)
        self._strictness = (weights.member * members / (members + FEW_MEMBERS)).astype(np.float32)
        self._evening = Evening(subjects, len(self._tree), weights.spread)
        self._subjects = sample.spread(subjects, weights.neighbours)
        self._named = sample.spread(self._named_by(sample), weights.neighbours)
        del subjects
        self.choices = self._train(pages, sample)

    def choose(self, pages: Sequence[PageFeatures], located: Located) -> list[Choice]:
        """The classes of pages outside the sample."""
        subjects, share = self._own(pages)[0], self._weights.neighbours
        named = located.blend(self._named_by(located), self._named, share)
        rows = self._rows(pages, located.blend(subjects, self._subjects, share), named, located)
        return self._decide(pages, rows.fits, *self._learned(rows))

    def _train(self, pages: Sequence[PageFeatures], sample: Located) -> list[Choice]:
        rows = self._rows(pages, self._subjects, self._named, sample)
        said = [(row, self._columns[page.said]) for row, page in enumerate(pages) if page.said]
        said_rows, self._said_columns = np.array(said, int).reshape(-1, 2).T
        self._examples = rows.points[said_rows]
        teaches = np.array([page.verdict.home is None for page in pages])
        odds, likeness, seeds = rows.odds.copy(), np.empty_like(rows.odds), np.empty_like(rows.odds)
        for _ in range(ROUNDS):
            best, beliefs = self._believe(odds)
            sureness = beliefs * teaches * (rows.fits[range(len(best)), best] >= self._least_fit)
            seeds[:] = 0
            seeds[range(len(best)), best] = sureness
            seeds[said_rows] = 0
            seeds[said_rows, self._said_columns] = 1
            self._patterns = Patterns(rows.points, seeds)
            self._prior = self._find_prior(best[sureness > 0])
            for some in blocks(len(pages)):
                block = _Rows(*(part[some] for part in rows))
                odds[some], likeness[some] = self._learned(block, seeds[some])
        return self._decide(pages, rows.fits, odds, likeness)

    @property
    def _least_fit(self) -> float:
        return self._evening.least_fit

    def _own(self, pages: Sequence[PageFeatures]) -> list[Floats]:
        """Each page's fits by its subject alone, its fits in all, and the evidence of its kind."""
        evidence, nothing = evidence_of(pages), np.zeros((len(pages), 1), np.float32)
        parts = evidence.subject(self._weights), evidence.fit(self._weights), evidence.kind
        return [np.hstack([part, nothing])[:, self._places] for part in parts]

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
        classes = np.bincount(chosen, minlength=len(self._paths)) / (len(chosen) + FEW_PAGES / 2)
        roots = self._root_shares = np.bincount(self._roots, classes)[self._roots]
        return np.asarray(
            roots.max() ** 2 * (np.log(roots + 0.01) + CLASS_SHARE * np.log(classes + 0.01))
        )

    def _learned(self, rows: _Rows, seeds: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Each class's log-odds for each page, and the page's likeness to the class."""
        likeness, allowance = self._patterns.compare(rows.points, seeds)
        weights, degree, usual = self._weights, self._evening.degree, self._patterns.usual
        odds = rows.odds + weights.likeness * degree * (likeness + allowance)
        odds += weights.branch * (1 - degree) * self._prior
        for column in np.unique(self._said_columns):
            nearest = (rows.points @ self._examples[self._said_columns == column].T).max(axis=1)
            nearness = np.maximum(nearest - usual, 0) / (1 - usual)
            odds[:, column] += TAUGHT * nearness
            likeness[:, column] = np.maximum(likeness[:, column], ADOPTION * (nearness > 0))
        return odds, likeness

    def _decide(
        self, pages: Sequence[PageFeatures], fits: Floats, odds: Floats, likeness: Floats
    ) -> list[Choice]:
        np.maximum(fits, LEAST_FIT, out=fits, where=likeness >= ADOPTION - 1e-6)
        return list(map(self._settle, pages, fits, odds))

    def _settle(self, page: PageFeatures, fits: Floats, odds: Floats) -> Choice:
        """The user's word; else the query's own class; else the best class, if it is sound."""
        if fixed := page.said or page.verdict.home:
            return Choice(fixed, float(fits[self._columns.get(fixed, -1)]))
        if len(page.fits) and page.fits[0] >= LEAST_FIT:
            if (first := self._tree.paths[page.classes[0]]) not in self._columns:
                return Choice(first, float(page.fits[0]))
            odds[self._columns[first]] -= (1 - self._evening.degree) * page.doubt
        best = int(odds.argmax())
        # A page on the crawl's topic needs less to join the root that the crawl lies under.
        relief = ON_TOPIC_RELIEF * self._root_shares[best] ** 2 * page.verdict.on_topic
        if fits[best] < self._least_fit * (1 - relief):
            return Choice()
        # Where the taxonomy was made for these pages, they belong in its leaves.
        sureness = fits[best] + self._evening.degree * CLEAR_FIT
        return Choice(broadened(self._paths, odds, best, sureness), float(fits[best]))
