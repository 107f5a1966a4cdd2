"""Reranking by word vectors: pages against the query, the best pages, and each other.

The last is score regularisation (Diaz, 2005): pages that are alike should score alike.
"""

from collections.abc import Sequence

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.topic.sketch import UNIT, Sketch, Sketcher, kept_sketch, unpack_vector
from t2s_project.search.catalog import Numbers, Scores
from t2s_project.search.question import SearchQuery
from t2s_project.store.packing import unpack_sketch
from t2s_project.store.store import Store
from t2s_project.text.vectors import Vectors, unit, vectors_in

PAGES = 100  # the best so far are reordered; comparing all pages measures no better
BEST, BEST_FOCUS = 10, 2  # so many stand for the answer, by this power of their score
COMMON = 0.85  # the share of their mean vector that is taken from the pages
BY_TERMS = 0.7  # in two pages' likeness, beside that of their vectors
PRIOR = 0.27  # the weight of a neighbour with no score, so that a far one counts little


class Meanings:
    """Of some pages."""

    def __init__(self, store: Store, analyzer: Analyzer, pages: Sequence[int]) -> None:
        sketcher = Sketcher(analyzer, {})

        def sketch(page: int) -> Sketch:
            stored = store.analysis(page)
            kept = unpack_sketch(stored.packed_terms)
            return kept_sketch(kept) if kept else sketcher.sketch(stored.terms())

        self._sketches = list(map(sketch, pages))
        self._vectors = np.array([unpack_vector(page.meaning) for page in self._sketches])
        self._centred = unit(self._vectors - COMMON * self._vectors.mean(axis=0))

    def to_query(self, question: SearchQuery) -> Vectors:
        """Each page's cosine with it."""
        own = question.wordings[0]
        terms = dict.fromkeys((*own.words, *own.phrases), 1.0)
        return self._vectors @ vectors_in(own.language).of_text(terms)

    def to_best(self, scores: Scores) -> Scores:
        """`scores` are the pages', which are in their order."""
        return np.asarray(self._centred @ (scores[:BEST] ** BEST_FOCUS @ self._centred[:BEST]))

    def of_neighbours(self, scores: Scores) -> Scores:
        """For each page, the mean score of the pages like it."""
        by_vectors = _products(self._centred).clip(0)
        weights = ((1 - BY_TERMS) * by_vectors + BY_TERMS * self._term_cosines()) ** 2
        np.fill_diagonal(weights, 0)
        mean: Scores = weights @ scores / (weights.sum(axis=1) + PRIOR)
        return mean

    def _term_cosines(self) -> Scores:
        numbers = Numbers()
        columns = [[numbers[term] for term in page.vector] for page in self._sketches]
        matrix = np.zeros((len(columns), len(numbers)), np.float32)
        for row, filled, page in zip(matrix, columns, self._sketches, strict=True):
            row[filled] = list(page.vector.values())
        shared = matrix[:, np.count_nonzero(matrix, axis=0) > 1]
        return _products(np.ascontiguousarray(shared)) / UNIT**2


def _products(rows: Vectors) -> Scores:
    """Of each row with each. For so few, waking the threads of `@` takes longer than the work."""
    return np.asarray(np.einsum("ik,jk->ij", rows, rows), np.float64)


def spread(values: Scores | Vectors) -> Scores:
    """From 0 for the least to 1 for the greatest; all 0 if they are equal."""
    above = np.asarray(values - values.min(), np.float64)
    return above / max(float(above.max()), 1e-6)
