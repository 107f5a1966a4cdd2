"""The default measure: how far a page's use of a class's terms exceeds that of general language."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.terms import PageTerms
from t2s_project.scoring.filing.arrays import Floats, Ints, Rows, spans
from t2s_project.scoring.filing.facets import Facet
from t2s_project.scoring.filing.wordnet import Weighted, joined, load_graph

TITLE = 3.0
LEAD = 2.0
LEAD_DECAY = 30.0
RARITY_POWER = 1.5
WEIGHT_POWER = 1.5
LEAST_VARIANCE = 10.0
PHRASE_RARITY = 11.0
MIXING = 0.4


class Profiles:
    """Weighted terms for every class, for the pages of one language."""

    def __init__(
        self, classes: Sequence[Sequence[Facet]], analyzer: Analyzer, language: str
    ) -> None:
        self._analyzer, self._language = analyzer, language
        facets = {facet: n for n, facet in enumerate(dict.fromkeys(f for c in classes for f in c))}
        self.terms, found = _expand(list(facets))
        self._numbers = {term: number for number, term in enumerate(self.terms)}
        rarity = np.array(
            [PHRASE_RARITY if "_" in t else analyzer.rarity(t, language) for t in self.terms]
        )
        values = found.weights**WEIGHT_POWER * rarity[found.items] ** RARITY_POWER
        chance = np.exp(-rarity)[found.items]
        spread = np.sqrt(
            np.bincount(found.owners, chance * values**2, len(facets)) + LEAST_VARIANCE
        )
        values /= spread[found.owners]
        self._expected = np.bincount(found.owners, chance * values, len(facets))
        self._postings = Rows.of(found.items, found.owners, values, (len(self.terms), len(facets)))
        self._facets = np.array([facets[facet] for c in classes for facet in c], int)
        sizes = np.array([len(c) for c in classes], int)
        self._owners = np.arange(len(classes)).repeat(sizes)
        self._shares = sizes[self._owners] ** -MIXING
        self._size = len(classes)

    def evidence(self, page: PageTerms) -> Floats:
        """For each class by itself, in standard deviations of general language; 0 or more."""
        excess = (self._postings.total(*self._weigh(page)) - self._expected).clip(min=0)
        return np.bincount(self._owners, excess[self._facets] * self._shares, self._size)

    def contributions(self, page: PageTerms, number: int) -> dict[str, float]:
        """What each of the page's terms adds to one class's evidence, most first."""
        terms, weights = self._weigh(page)
        mine = self._owners == number
        shares = np.bincount(self._facets[mine], self._shares[mine], self._postings.width)
        places, rows = spans(self._postings.starts, terms)
        amounts = (
            self._postings.values[places] * weights[rows] * shares[self._postings.columns[places]]
        )
        totals = np.bincount(terms[rows], amounts)
        return {
            self.terms[t]: float(totals[t])
            for t in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        }

    def _weigh(self, page: PageTerms) -> tuple[Ints, Floats]:
        lead = list(dict.fromkeys(page.lead))
        title = list(dict.fromkeys(page.title))
        counts = np.fromiter(page.counts.values(), float, len(page.counts))
        weights = np.concatenate(
            [
                counts * (20 / (np.sqrt(counts @ counts) + 5)),
                np.full(len(title), TITLE),
                LEAD * np.exp(-np.arange(len(lead)) / LEAD_DECAY),
            ]
        )
        terms = np.fromiter(
            map(self._numbers.get, [*page.counts, *title, *lead], repeat(-1)), np.intp, len(weights)
        )
        known = terms >= 0
        return terms[known], weights[known]


def _expand(facets: Sequence[Facet]) -> tuple[list[str], Weighted]:
    """The terms that any facet has, and each facet's weights for them."""
    graph = load_graph()
    found = graph.terms_under(_table([facet.senses for facet in facets]))
    used, items = np.unique(found.items, return_inverse=True)
    numbers = {graph.terms[row]: number for number, row in enumerate(used.tolist())}
    listed = [[(numbers.setdefault(t, len(numbers)), w) for t, w in f.terms if t] for f in facets]
    return list(numbers), joined(found._replace(items=items), _table(listed)).distinct()


def _table(rows: Sequence[Sequence[tuple[int, float]]]) -> Weighted:
    pairs = np.array([pair for row in rows for pair in row], float).reshape(-1, 2)
    owners = np.arange(len(rows)).repeat([len(row) for row in rows])
    return Weighted(owners, pairs[:, 0].astype(np.intp), pairs[:, 1])
