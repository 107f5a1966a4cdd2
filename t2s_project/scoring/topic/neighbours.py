"""Collective classification: what the pages in a page's folder, and its in-links, say of it."""

from collections.abc import Iterable, Sequence

import numpy as np

from t2s_project.page.urls import folders_of
from t2s_project.scoring.arrays import Floats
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


class Neighbourhoods:
    """Sums the relevance of a crawl's pages by folder and by link target, for the given URLs."""

    def __init__(self, urls: Sequence[str], model: RelevanceModel) -> None:
        self._urls, self._model = urls, model
        self._rows = {url: row for row, url in enumerate(urls)}
        self._odds, self._limits, self.alone, self._linked, self._links = np.zeros((5, len(urls)))
        self._folders: dict[str, tuple[float, int]] = {}
        self._total, self._count = 0.0, 0

    def __contains__(self, url: str) -> bool:
        return url in self._rows

    def add(self, url: str, page: Sketch | None, links: Iterable[str]) -> None:
        """One of those pages. An error page has no sketch."""
        odds, limit = self._model.score(page, url) if page else (0.0, 0.0)
        row, relevance = self._rows[url], sigmoid(odds) * limit
        self._odds[row], self._limits[row], self.alone[row] = odds, limit, relevance
        self.add_other(url, relevance, links)

    def add_other(self, url: str, relevance: float, links: Iterable[str]) -> None:
        """A page that is only a neighbour, with its relevance alone."""
        self._total, self._count = self._total + relevance, self._count + 1
        if targets := [self._rows[link] for link in self._rows.keys() & links]:
            self._linked[targets] += relevance
            self._links[targets] += 1
        for folder in folders_of(url):
            total, count = self._folders.get(folder, (0.0, 0))
            self._folders[folder] = total + relevance, count + 1

    def features(self) -> dict[str, Floats]:
        """All but the first are 0 where a page's neighbours are as relevant as pages at large."""
        usual = self._usual
        yields = np.fromiter((self._folder(row, usual) for row in range(len(self._urls))), float)
        return {
            "adapted": self._odds,
            "folder": np.log((yields + FLOOR) / (usual + FLOOR)),
            "sources": (self._linked - usual * self._links) / (self._links + ORDINARY_PAGES),
        }

    def relevances(self) -> Floats:
        """The final ones, in the order of the URLs."""
        if self._model.topic.spec.adapt == "off":
            return sigmoids(self._odds) * self._limits
        prior = min(BETTER_CRAWL * max(self._usual - USUAL_CRAWL, 0), MOST_PRIOR)
        return sigmoids(log_odds(self._model.weights.final, self.features()) + prior) * self._limits

    @property
    def _usual(self) -> float:
        return self._total / max(self._count, 1)

    def _folder(self, row: int, usual: float) -> float:
        """The other pages' relevance. Each folder is drawn toward the one above it."""
        for total, count in map(self._folders.__getitem__, folders_of(self._urls[row])):
            usual = (total - self.alone[row] + ORDINARY_PAGES * usual) / (
                count - 1 + ORDINARY_PAGES
            )
        return usual
