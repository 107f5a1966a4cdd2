"""Widening through WordNet: a page on the albatross answers the query "birds"."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tantivy import Query

from t2s_project.query.expansion import choose_senses, noun_spans, widen
from t2s_project.search.matching import QueryMatcher, any_of
from t2s_project.search.question import Question
from t2s_project.text.lexicon import load_lexicon

TITLE = 0.4
LEAD = 0.3
CUE = 0.3  # a word of the subject's field, against one that names a kind
# Weights are rounded to a half or a whole, since a set of terms is far quicker than each alone.
WEAK, STRONG = 0.2, 0.6
MAX_WORDS = 8  # a longer query describes something, rather than naming a subject


class Kinds(NamedTuple):
    """What falls under one word or phrase of the query, with weights from 0 to 1."""

    names: dict[str, float]
    mentions: dict[str, float]  # the names, and words of the same field
    share: float  # of its alternative


def kinds_of(question: Question) -> list[Kinds]:
    if question.language != "en" or len(set().union(*question.alternatives)) > MAX_WORDS:
        return []
    return [
        Kinds(*_widened(part, tuple(other for other in parts if other != part)), 1 / len(parts))
        for parts in map(_parts, question.alternatives)
        for part in parts
    ]


def kind_query(matcher: QueryMatcher, kinds: Sequence[Kinds]) -> Query:
    """Only the title and the opening count: there a page says what it is about."""
    return any_of(
        _surest(matcher, field, weights, weight * kind.share)
        for kind in kinds
        for field, weights, weight in (("title", kind.names, TITLE), ("lead", kind.mentions, LEAD))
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
