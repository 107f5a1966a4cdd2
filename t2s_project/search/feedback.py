"""Pseudo-relevance feedback (Rocchio): the terms that the best pages so far have in common."""

import math
from collections import defaultdict
from collections.abc import Mapping

from t2s_project.search.matching import QueryMatcher
from t2s_project.store.store import Store

PAGES = 25
TERMS = 30
TERMS_PER_PAGE = 120
CANDIDATES = 400
COMMONEST = 0.15  # a term in more of the pages tells little, and is slow to match


def feedback_terms(
    store: Store, matcher: QueryMatcher, pages: Mapping[int, float]
) -> dict[str, float]:
    """The centroid of the weighted pages. BM25 adds each term's IDF, so the weights lack it."""
    centroid: defaultdict[str, float] = defaultdict(float)
    for page, weight in pages.items():
        counts = store.terms(page).counts
        vector = [(term, 1 + math.log(counts[term])) for term in _top(counts, TERMS_PER_PAGE)]
        scale = weight / (math.hypot(*(value for _, value in vector)) or 1)
        for term, value in vector:
            centroid[term] += value * scale
    telling = {
        term: centroid[term] * matcher.idf(term)
        for term in _top(centroid, CANDIDATES)
        if 2 <= matcher.frequency(term) <= COMMONEST * matcher.pages
    }
    return {term: centroid[term] for term in _top(telling, TERMS)}


def _top(weights: Mapping[str, float], count: int) -> list[str]:
    return sorted(weights, key=weights.__getitem__, reverse=True)[:count]
