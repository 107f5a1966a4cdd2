"""Query expansion, by WordNet's hyponyms and by pseudo-relevance feedback (Rocchio).

A page on the albatross answers the query "birds", and so do those like the best pages so far.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tantivy import Query

from t2s_project.query.expansion import choose_senses, noun_spans, widen
from t2s_project.search.matching import QueryMatcher, any_of
from t2s_project.search.question import SearchQuery
from t2s_project.store.store import Store
from t2s_project.text.lexicon import load_lexicon

KIND_IN_TITLE = 0.4
KIND_IN_LEAD = 0.3
CUE = 0.3  # a word of the subject's field, against one that names a kind
# Weights are rounded to a half or a whole, since a set of terms is far quicker than each alone.
WEAK, STRONG = 0.2, 0.6
SUBJECT_WORDS = 8  # a longer query describes something, rather than naming a subject

FEEDBACK_PAGES = 25
FEEDBACK_TERMS = 30
TERMS_PER_PAGE = 120
FEEDBACK_CANDIDATES = 400
COMMONEST = 0.15  # a term in more of the pages tells little, and is slow to match


class Hyponyms(NamedTuple):
    """What falls under one word or phrase of the query, with weights from 0 to 1."""

    names: dict[str, float]
    mentions: dict[str, float]  # the names, and words of the same field
    share: float  # of its alternative


def kinds_of(question: SearchQuery) -> list[Hyponyms]:
    if question.language != "en" or len(set().union(*question.alternatives)) > SUBJECT_WORDS:
        return []
    return [
        Hyponyms(*_widened(part, tuple(other for other in parts if other != part)), 1 / len(parts))
        for parts in map(_parts, question.alternatives)
        for part in parts
    ]


def kind_query(matcher: QueryMatcher, kinds: Sequence[Hyponyms]) -> Query:
    """Only the title and the opening count: there a page says what it is about."""
    return any_of(
        _surest(matcher, field, weights, weight * kind.share)
        for kind in kinds
        for field, weights, weight in (
            ("title", kind.names, KIND_IN_TITLE),
            ("lead", kind.mentions, KIND_IN_LEAD),
        )
        if weights
    )


def _surest(matcher: QueryMatcher, field: str, weights: dict[str, float], score: float) -> Query:
    strong = (term for term, weight in weights.items() if weight >= STRONG)
    weak = (term for term, weight in weights.items() if WEAK <= weight < STRONG)
    return Query.disjunction_max_query(
        [matcher.one_of(field, strong, score), matcher.one_of(field, weak, score / 2)]
    )


def _parts(words: Sequence[str]) -> list[str]:
    return [" ".join(words[start:stop]) for start, stop in noun_spans(load_lexicon(), words)]


def _widened(part: str, others: tuple[str, ...]) -> tuple[dict[str, float], dict[str, float]]:
    names: dict[str, float] = {}
    mentions: dict[str, float] = {}
    for sense, weight in choose_senses(load_lexicon(), part, others, set()).items():
        under, cues = _under(sense)
        for found, terms, scale in ((names, under, 1), (mentions, under, 1), (mentions, cues, CUE)):
            for term, chance in terms.items():
                found[term] = found.get(term, 0.0) + chance * weight * scale
    return names, mentions


@lru_cache(256)
def _under(sense: int) -> tuple[dict[str, float], dict[str, float]]:
    return widen(load_lexicon(), [sense])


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
        for term in _top(centroid, FEEDBACK_CANDIDATES)
        if 2 <= matcher.frequency(term) <= COMMONEST * matcher.pages
    }
    return {term: centroid[term] for term in _top(telling, FEEDBACK_TERMS)}


def _top(weights: Mapping[str, float], count: int) -> list[str]:
    return sorted(weights, key=weights.__getitem__, reverse=True)[:count]
