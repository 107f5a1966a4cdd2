"""Collective classification: what the pages in a page's folder, and its in-links, say of it."""

from array import array
from collections.abc import Iterable
from sys import intern

import numpy as np

from t2s_project.page.urls import folders_of
from t2s_project.scoring.arrays import Floats, find
from t2s_project.scoring.logistic import sigmoid, sigmoids
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.scoring.weights import log_odds

ORDINARY_PAGES = 2  # a folder, or a page's sources, are taken to be ordinary for this many pages
FLOOR = 0.05
# The features are relative to the crawl, and their weights are fitted on crawls of up to this mean
# relevance. In a better one, ordinary neighbours speak for a page, by these log-odds a unit.
USUAL_CRAWL, BETTER_CRAWL = 0.7, 8.0
MOST_PRIOR = 0.8  # more would let in a stray page on another subject
_LINKS_AT_ONCE = 100_000


class Neighbourhoods:
    """Sums the relevance of a crawl's pages by folder and by link target, for the given URLs.

    Only their hashes are kept, since there may be millions.
    """

    def __init__(self, urls: Iterable[str], model: RelevanceModel) -> None:
        hashes, self._model = np.fromiter(map(hash, urls), np.int64), model
        self._rows = hashes.argsort()
        self._hashes = hashes[self._rows]
        self._odds, self._limits, self.alone, self._linked, self._links = np.zeros((5, len(hashes)))
        self._own_folders: list[str] = []
        self._folders: dict[str, tuple[float, int]] = {}
        self._targets, self._sources = array("q"), array("d")  # links that are not yet counted
        self._total, self._count = 0.0, 0

    def add(self, url: str, page: Sketch | None, links: Iterable[str]) -> None:
        """The next of those pages. An error page has no sketch."""
        odds, limit = self._model.score(page, url) if page else (0.0, 0.0)
        row, relevance = len(self._own_folders), sigmoid(odds) * limit
        self._odds[row], self._limits[row], self.alone[row] = odds, limit, relevance
        self._own_folders.append(intern(max(folders_of(url), default="")))
        self.add_other(url, relevance, links)

    def add_other(self, url: str, relevance: float, links: Iterable[str]) -> None:
        """A page that is only a neighbour, with its relevance alone."""
        self._total, self._count = self._total + relevance, self._count + 1
        self._targets.extend(targets := set(map(hash, links)))
        self._sources.extend([relevance] * len(targets))
        if len(self._targets) > _LINKS_AT_ONCE:
            self._count_links()
        for folder in folders_of(url):
            total, count = self._folders.get(folder, (0.0, 0))
            self._folders[folder] = total + relevance, count + 1

    def features(self) -> dict[str, Floats]:
        """All but the first are 0 where a page's neighbours are as relevant as pages at large.

        A poor folder only takes back what a good crawl says for a page, since a site's news may be
        on any subject.
        """
        self._count_links()
        usual = self._usual
        yields = np.fromiter((self._folder(row, usual) for row in range(len(self._rows))), float)
        folder = np.log((yields + FLOOR) / (usual + FLOOR))
        return {
            "adapted": self._odds,
            "folder": np.maximum(folder, 0),
            "poor_folder": np.minimum(folder, 0),
            "sources": (self._linked - usual * self._links) / (self._links + ORDINARY_PAGES),
        }

    def relevances(self) -> Floats:
        """The final ones, in the order of the URLs."""
        if self._model.topic.spec.adapt == "off":
            return sigmoids(self._odds) * self._limits
        features = self.features()
        better = min(BETTER_CRAWL * (self._usual - USUAL_CRAWL), MOST_PRIOR)
        prior = np.maximum(better + features["poor_folder"], 0)
        return sigmoids(log_odds(self._model.weights.final, features) + prior) * self._limits

    @property
    def _usual(self) -> float:
        return self._total / max(self._count, 1)

    def _count_links(self) -> None:
        places = find(self._hashes, np.array(self._targets, np.int64))
        rows = self._rows[places[is_known := places < len(self._rows)]]
        np.add.at(self._linked, rows, np.array(self._sources)[is_known])
        np.add.at(self._links, rows, 1.0)
        del self._targets[:], self._sources[:]

    def _folder(self, row: int, usual: float) -> float:
        """The other pages' relevance. Each folder is drawn toward the one above it."""
        for total, count in map(self._folders.__getitem__, folders_of(self._own_folders[row])):
            usual = (total - self.alone[row] + ORDINARY_PAGES * usual) / (
                count - 1 + ORDINARY_PAGES
            )
        return usual
