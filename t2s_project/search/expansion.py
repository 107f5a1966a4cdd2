"""Query expansion: by WordNet's hyponyms, and by pseudo-relevance feedback (Rocchio)."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tantivy import Query

from t2s_project.query.expansion import choose_senses, noun_spans, widen
from t2s_project.search.matching import QueryMatcher, any_of
from t2s_project.search.question import SearchQuery
from t2s_project.search.weights import P
from t2s_project.store.store import Store
from t2s_project.text.lexicon import load_lexicon


class Hyponyms(NamedTuple):
    """What falls under one word or phrase of the query, with weights from 0 to 1."""

    names: dict[str, float]
    mentions: dict[str, float]  # the names, and words of the same field
    share: float  # of its alternative


def kinds_of(question: SearchQuery) -> list[Hyponyms]:
    if question.language != "en" or len(set().union(*question.alternatives)) > P.subject_words:
        return []
    return [
        Hyponyms(*_widened(part, tuple(other for other in parts if other != part)), 1 / len(parts))
        for parts in map(_parts, question.alternatives)
        for part in parts
    ]


def kind_query(matcher: QueryMatcher, kinds: Sequence[Hyponyms]) -> Query:
    """Only the title and the opening count: there a page says what it is about."""
    title, lead = P.kind_in_title, P.kind_in_lead
    return any_of(
        _surest(matcher, field, terms, weight * kind.share)
        for kind in kinds
        for field, terms, weight in (("title", kind.names, title), ("lead", kind.mentions, lead))
        if terms
    )


def _surest(matcher: QueryMatcher, field: str, weights: dict[str, float], score: float) -> Query:
    strong = (term for term, weight in weights.items() if weight >= P.strong)
    weak = (term for term, weight in weights.items() if P.weak <= weight < P.strong)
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
        additions = (names, under, 1), (mentions, under, 1), (mentions, cues, P.cue)
        for found, terms, scale in additions:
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
        top = counts.select(
            np.argsort(-counts.frequencies.astype(np.intp), kind="stable")[: P.terms_per_page]
        )
        vector = list(zip(top.terms, (1 + np.log(top.frequencies)).tolist(), strict=True))
        scale = weight / (math.hypot(*(value for _, value in vector)) or 1)
        for term, value in vector:
            centroid[term] += value * scale
    telling = {
        term: centroid[term] * matcher.idf(term)
        for term in _top(centroid, P.feedback_candidates)
        if 2 <= matcher.frequency(term) <= P.commonest * matcher.pages
    }
    return {term: centroid[term] for term in _top(telling, P.feedback_terms)}


def _top(weights: Mapping[str, float], count: int) -> list[str]:
    return sorted(weights, key=weights.__getitem__, reverse=True)[:count]
