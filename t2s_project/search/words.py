"""The text match: BM25 of the query's own words."""

import re

import numpy as np
from tantivy import Query

from t2s_project.search.catalog import Scores
from t2s_project.search.matching import QueryMatcher, all_of, any_of
from t2s_project.search.question import Question, Wording
from t2s_project.store.index import title_words
from t2s_project.store.store import Store

FIELD_WEIGHTS = {"text": 1.0, "title": 0.4, "lead": 0.25}
PHRASE = 0.6  # of a term of several words, whose words count as well
IDENTIFIER = 2.0
TITLES_READ = 20

_SITE_NAME = re.compile(r" [-|–—·] ")


def word_scores(matcher: QueryMatcher, question: Question) -> Scores:
    """Zero for a page with none of the words."""
    scores = matcher.scores(word_query(matcher, question))
    # Stop words are not terms, but "The Who" can still be found as a title.
    return scores if scores.any() else matcher.scores(_in_title(matcher, question))


def word_query(matcher: QueryMatcher, question: Question) -> Query:
    own, *others = question.wordings
    clauses = _clauses(matcher, own)
    for wording in others:
        # A stem of one language may be another word in the next.
        if foreign := _clauses(matcher, _less(wording, own)):
            in_language = matcher.one_of("language", [wording.language], 0.0)
            clauses.append(all_of([any_of(foreign), in_language]))
    clauses += [matcher.term("numbers", number) for number in question.numbers]
    clauses += [matcher.term("numbers", name, IDENTIFIER) for name in question.identifiers]
    return any_of(clauses)


def title_scores(matcher: QueryMatcher, question: Question, store: Store) -> Scores:
    """1 for a page whose title, with or without the site's name, is the query."""
    near = matcher.scores(_in_title(matcher, question))
    scores, wanted = np.zeros_like(near), title_words(question.text)
    for page in best(near, TITLES_READ):
        title = store.page(page).title
        scores[page] = wanted in (title_words(title), title_words(_SITE_NAME.split(title)[0]))
    return scores


def holding(matcher: QueryMatcher, question: Question) -> Query | None:
    """Pages with all the words and numbers, in some language; None if there are only stop words."""
    numbers = [matcher.term("numbers", n) for n in (*question.numbers, *question.identifiers)]
    if not numbers and not question.wordings[0].words:
        return None
    return any_of(
        all_of([*(matcher.term("text", term) for term in wording.words), *numbers])
        for wording in question.wordings
    )


def best(scores: Scores, count: int) -> list[int]:
    """The ids of the best pages that score at all."""
    pages = np.flatnonzero(scores > 0)
    return list(map(int, pages[np.argsort(-scores[pages], kind="stable")[:count]]))


def _clauses(matcher: QueryMatcher, wording: Wording) -> list[Query]:
    # Every word is rare in titles. As in BM25F, a word has one IDF, which is that of the text.
    return [
        matcher.term(field, term, weight * share * matcher.idf(term) / matcher.idf(term, field))
        for terms, share in ((wording.words, 1.0), (wording.phrases, PHRASE))
        for term in terms
        for field, weight in FIELD_WEIGHTS.items()
    ]


def _less(wording: Wording, counted: Wording) -> Wording:
    return Wording(
        wording.language,
        tuple(term for term in wording.words if term not in counted.words),
        tuple(term for term in wording.phrases if term not in counted.phrases),
    )


def _in_title(matcher: QueryMatcher, question: Question) -> Query:
    return all_of(matcher.term("name", word) for word in set(title_words(question.text)))
