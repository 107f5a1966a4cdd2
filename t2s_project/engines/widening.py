"""Other ways to put a query, for when its own words bring too few seeds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest

from t2s_project.engines.query import Query
from t2s_project.query.expansion import forms_of, noun_spans, synonyms_of
from t2s_project.text.lexicon import Lexicon, load_lexicon
from t2s_project.text.stopwords import ENGLISH_STOP_WORDS

ALTERNATIVE, SYNONYM, WORD_FORM = 0.9, 0.6, 0.5
"""Weights in the fusion, against 1 for the user's own query."""
MAX_ALTERNATIVES = 4
MAX_REWORDINGS = 4


def wider_queries(query: Query, language: str) -> Iterator[tuple[Query, float]]:
    """Each alternative alone, then synonyms and word forms, with their weights.

    >>> [wider.text() for wider, _ in wider_queries(Query(("hereditary", "diseases")), "en")][:1]
    ['genetic disease']
    """
    options = query.alternatives()[:MAX_ALTERNATIVES]
    if len(options) > 1:
        yield from ((option, ALTERNATIVE) for option in options)
    if language == "en":  # the lexicon is English
        lexicon = load_lexicon()
        lists = [_rewordings(option, lexicon) for option in options]
        yield from islice(filter(None, chain.from_iterable(zip_longest(*lists))), MAX_REWORDINGS)


def _rewordings(query: Query, lexicon: Lexicon) -> list[tuple[Query, float]]:
    """The query with one word or compound swapped: a synonym and a word form by turns."""
    synonyms, forms = [], []
    for start, stop in _units(query, lexicon):
        text = " ".join(query.parts[start:stop]).lower()
        before, after = query.parts[:start], query.parts[stop:]
        synonyms.append([(before, word, after, SYNONYM) for word in synonyms_of(lexicon, text)])
        forms.append([(before, word, after, WORD_FORM) for word in forms_of(lexicon, text)])
    kinds = [filter(None, chain.from_iterable(zip_longest(*lists))) for lists in (synonyms, forms)]
    found: dict[Query, float] = {}
    for before, word, after, weight in filter(None, chain.from_iterable(zip_longest(*kinds))):
        if not query.rules_out(word):
            found.setdefault(replace(query, parts=(*before, word, *after)), weight)
    return list(found.items())


def _units(query: Query, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    """The spans that have a meaning of their own. A quoted phrase is meant as it stands."""
    for start, stop in noun_spans(lexicon, query.parts):
        span = query.parts[start:stop]
        text = " ".join(span).lower()
        if len(text) > 2 and text not in ENGLISH_STOP_WORDS and not any(" " in p for p in span):
            yield start, stop
