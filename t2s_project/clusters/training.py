"""Self-training: each class learns from its surest pages what its other pages look like."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from t2s_project.clusters.batch import Batch, PageFeatures
from t2s_project.clusters.space import main_axes, unit
from t2s_project.scoring.filing.arrays import Floats, leading
from t2s_project.scoring.filing.hierarchy import ClassPath, Hierarchy
from t2s_project.scoring.filing.levels import LEAST_FIT
from t2s_project.scoring.placement import UNSORTED

ROUNDS = 2
SUREST = 60  # pages that a class learns from
MOST_CLASSES = 600  # that learn: those that the most pages come near
LEAST_AXES, MOST_AXES, PAGES_PER_AXIS = 40, 128, 6
MODEL_SHARE = 0.5  # of the likeness of two pages, with a model

# What each kind of evidence adds to the log-odds of a class.
OWN = 2.0  # times the logarithm of the page's own fit
LIKENESS = 12.0  # times its cosine with the class's surest pages
LINKS = 0.4  # times the logarithm of the class's share among the linked pages
TAUGHT = 15.0  # times its nearness to a page that the user put there, 0 to 1

FEW_PAGES = 3.0  # a pattern of this many pages is half believed
FEW_LINKS = 3
BENEFIT = 0.75  # of the doubt: a class with no pages gets this share of the usual likeness
ADOPTION = 0.6  # the likeness by which a page joins a class that its own terms do not fit


class Choice(NamedTuple):
    """A page's class, its own fit to it and its likeness to the class's surest pages."""

    path: ClassPath = (UNSORTED,)
    fit: float = 0.0
    likeness: float = 0.0


class Patterns:
    """The centroid of each class's surest pages. `seeds` weights each page for each class."""

    def __init__(self, points: Floats, seeds: Floats) -> None:
        self._centroids, self._masses = points.T @ seeds, seeds.sum(axis=0)
        alike, trusted = 1.0, 2.0
        for rows in _blocks(len(points)):
            likeness, trust = self.compare(points[rows], seeds[rows])
            alike += float((likeness * seeds[rows]).sum())
            trusted += float((trust * seeds[rows]).sum())
        self.usual = alike / trusted

    def compare(self, points: Floats, seeds: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Each page's cosine with each pattern times the trust in the pattern; and that trust.

        A seed is compared with the other seeds only, or a first mistake would confirm itself.
        """
        dots, own = points @ self._centroids, seeds * np.square(points).sum(axis=1, keepdims=True)
        squares = np.square(self._centroids).sum(axis=0) - 2 * seeds * dots + seeds * own
        others = np.maximum(self._masses - seeds, 0)
        trust = others / (others + FEW_PAGES)
        return trust * (dots - own) / np.sqrt(np.maximum(squares, 1e-4)), trust


class Classifier:
    """Learns from a sample; `choices` are the sample's own classes."""

    def __init__(self, tree: Hierarchy, sample: Batch, vectors: csr_array) -> None:
        self._tree, size = tree, len(sample.pages)
        self._paths = _classes(tree, sample.pages)
        self._columns = {path: column for column, path in enumerate(self._paths)}
        self._numbers = np.array([tree.nearest(path) for path in self._paths], int)
        self._axes = main_axes(vectors, min(max(size // PAGES_PER_AXIS, LEAST_AXES), MOST_AXES))
        # The mean of a few pages is their subject, so it is drawn toward 0.
        self._centre = 0 if sample.embeddings is None else sample.embeddings.sum(0) / (size + 20)
        points = self._points(sample, vectors)
        said = [
            (row, self._columns[page.said]) for row, page in enumerate(sample.pages) if page.said
        ]
        self._said_rows, self._said_columns = np.array(said, int).reshape(-1, 2).T
        self._examples = points[self._said_rows]
        links = sample.links(size)
        links = (links + links.T).tocsr()
        self._modesty = diags_array(
            1 / (links.sum(axis=0) + 1), dtype=np.float32
        )  # a hub says little of a page
        self.choices = self._train(sample.pages, points, links)

    def choose(self, batch: Batch, vectors: csr_array) -> list[Choice]:
        """The classes of pages outside the sample."""
        points, fits = self._points(batch, vectors), self._fits(batch.pages)
        odds, likeness = self._odds(points, fits, *self._patterns.compare(points))
        odds += self._link_odds(batch.links(len(self._beliefs)))
        return self._decide(batch.pages, odds, fits, likeness)

    def _train(self, pages: list[PageFeatures], points: Floats, links: csr_array) -> list[Choice]:
        fits = self._fits(pages)
        teaches = np.array([page.verdict.home is None for page in pages])
        odds: Floats = 2 * OWN * np.log1p(fits)
        likeness, self._beliefs = np.empty_like(fits), np.empty_like(fits)
        for _ in range(ROUNDS):
            self._believe(odds)
            seeds = self._seeds(self._beliefs, fits, teaches)
            self._patterns = Patterns(points, seeds)
            for rows in _blocks(len(pages)):
                compared = self._patterns.compare(points[rows], seeds[rows])
                odds[rows], likeness[rows] = self._odds(points[rows], fits[rows], *compared)
            del seeds
            self._believe(odds)
            for rows in _blocks(len(pages)):
                odds[rows] += self._link_odds(links[rows])
        return self._decide(pages, odds, fits, likeness)

    def _points(self, batch: Batch, vectors: csr_array) -> Floats:
        points = unit(vectors @ self._axes)
        if batch.embeddings is None:
            return points
        meanings = unit(batch.embeddings - self._centre)
        return np.hstack([points * (1 - MODEL_SHARE) ** 0.5, meanings * MODEL_SHARE**0.5])

    def _fits(self, pages: list[PageFeatures]) -> Floats:
        """A cluster that the user made fits as well as the class that it is under."""
        fits = np.zeros((len(pages), len(self._paths)), np.float32)
        every = np.zeros(len(self._tree) + 1, np.float32)  # the last, always 0, is TOP's
        for row, page in zip(fits, pages, strict=True):
            every[page.classes] = page.fits
            row[:] = every[self._numbers]
            every[page.classes] = 0
        return fits

    def _believe(self, odds: Floats) -> None:
        beliefs = np.subtract(odds, odds.max(axis=1, keepdims=True), out=self._beliefs)
        np.exp(beliefs, out=beliefs)
        beliefs[self._said_rows] = 0
        beliefs[self._said_rows, self._said_columns] = 1
        beliefs /= beliefs.sum(axis=1, keepdims=True)

    def _seeds(self, beliefs: Floats, fits: Floats, teaches: NDArray[np.bool_]) -> Floats:
        """Each class's surest pages, weighted up to 1. Only a page that fits by itself teaches."""
        rows, best = np.arange(len(beliefs)), beliefs.argmax(axis=1)
        own = fits[rows, best] * teaches
        sureness = beliefs[rows, best] * own * (own >= LEAST_FIT)
        surest = leading(best, sureness, SUREST)
        seeds = np.zeros_like(beliefs)
        seeds[surest, best[surest]] = sureness[surest]
        seeds /= np.maximum(seeds.max(axis=0), 1e-9)
        seeds[self._said_rows, self._said_columns] = 1
        return seeds

    def _odds(
        self, points: Floats, fits: Floats, likeness: Floats, trust: Floats
    ) -> tuple[Floats, Floats]:
        """Each class's log-odds for each page, and the page's likeness to the class."""
        usual = self._patterns.usual
        odds = OWN * np.log1p(fits) + LIKENESS * (likeness + (1 - trust) * BENEFIT * usual)
        for column in np.unique(self._said_columns):
            nearest = (points @ self._examples[self._said_columns == column].T).max(axis=1)
            nearness = np.maximum(nearest - usual, 0) / (1 - usual)
            odds[:, column] += TAUGHT * nearness
            likeness[:, column] = np.maximum(likeness[:, column], ADOPTION * (nearness > 0))
        return odds, likeness

    def _link_odds(self, links: csr_array) -> Floats:
        weights, counts = links @ self._modesty, np.diff(links.indptr)[:, None]
        shares = weights @ self._beliefs / (weights.sum(axis=1)[:, None] + 1e-9)
        say = (LINKS * counts / (counts + FEW_LINKS)).astype(np.float32)
        return np.asarray(say * np.log(shares + 0.02))

    def _decide(
        self, pages: list[PageFeatures], odds: Floats, fits: Floats, likeness: Floats
    ) -> list[Choice]:
        choices = []
        for row, (page, best) in enumerate(zip(pages, odds.argmax(axis=1), strict=True)):
            column = self._columns.get(page.said or (), best)
            found = float(fits[row, column]), max(float(likeness[row, column]), 0)
            choices.append(self._settle(page, Choice(self._paths[column], *found)))
        return choices

    def _settle(self, page: PageFeatures, learned: Choice) -> Choice:
        """The user's word; else the query's own class; else what was learned, if it is sound."""
        if fixed := page.said or page.verdict.home:
            return learned if learned.path == fixed else Choice(fixed)
        alone = Choice()
        if len(page.fits) and page.fits[0] >= LEAST_FIT:
            alone = Choice(self._tree.paths[page.classes[0]], float(page.fits[0]))
        sound = learned.fit >= LEAST_FIT or learned.likeness >= ADOPTION - 1e-6
        return learned if sound and alone.path in self._columns else alone


def _blocks(size: int) -> list[slice]:
    """Pages are worked on a few at a time, as each step makes several pages-by-classes arrays."""
    return [slice(start, start + 250) for start in range(0, size, 250)]


def _classes(tree: Hierarchy, pages: list[PageFeatures]) -> list[ClassPath]:
    """The classes that pages come near, then those that the user named, then none at all."""
    votes = Counter[int]()
    for page in pages:
        votes.update(dict(zip(page.classes.tolist(), (4, 1, 1), strict=False)))
    near = sorted(sorted(votes, key=lambda number: (-votes[number], number))[:MOST_CLASSES])
    said = sorted({page.said for page in pages if page.said})
    return list(dict.fromkeys([*(tree.paths[number] for number in near), *said, (UNSORTED,)]))
