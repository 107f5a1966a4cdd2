"""What a query requires of a page, and what it rules out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tantivy import Query

from t2s_project.query.syntax import Word
from t2s_project.search.catalog import Mask
from t2s_project.search.matching import QueryMatcher, all_of, any_of
from t2s_project.search.phrases import Phrase
from t2s_project.search.question import Question
from t2s_project.search.words import holding, word_query
from t2s_project.store.store import Store


class _Row(NamedTuple):
    """One way to meet the query."""

    words: Query
    phrases: list[Phrase]


class Conditions:
    """A single word matches in any inflection, by the index. Any other text is a phrase."""

    def __init__(
        self,
        store: Store,
        matcher: QueryMatcher,
        question: Question,
        read: Callable[[str], Question],
    ) -> None:
        self._store, self._matcher, self._question = store, matcher, question
        self._excluded: list[tuple[Phrase, Query | None]] = []
        self._rows = [row for words in question.required if (row := _row(matcher, read, words))]
        self.required = [phrase for row in self._rows for phrase in row.phrases]
        if self._rows:
            matcher.require(any_of(row.words for row in self._rows))
        for text in question.excluded:
            if (words := holding(matcher, read(text))) and Phrase(text).is_one_word:
                matcher.exclude(words)
            else:
                self._excluded.append((Phrase(text), words))

    def narrow(self) -> Mask | None:
        """Allow only the best pages with the required phrases, and give them; None without any."""
        if not self.required:
            return None
        rows = [(self._matcher.every(row.words), row.phrases) for row in self._rows]
        return self._matcher.narrow(
            word_query(self._matcher, self._question),
            lambda page: any(held[page] and self._has(page, phrases) for held, phrases in rows),
        )

    def passing(self, pages: Mask) -> Mask:
        """Those of the pages that have no excluded phrase."""
        left = pages.copy()
        for phrase, words in self._excluded:
            suspects = left & self._matcher.every(words) if words else left
            left[[p for p in np.flatnonzero(suspects).tolist() if self._has(p, [phrase])]] = False
        return left

    def _has(self, page: int, phrases: list[Phrase]) -> bool:
        text = f"{self._store.page(page).title}\n{self._store.text(page)}"
        return all(phrase.is_in(text) for phrase in phrases)


def _row(
    matcher: QueryMatcher, read: Callable[[str], Question], words: Sequence[Word]
) -> _Row | None:
    """None for stop words that are not quoted."""
    queries, phrases = [], []
    for text, is_quoted in words:
        if held := holding(matcher, read(text)):
            queries.append(held)
        if is_quoted and not ((phrase := Phrase(text)).is_one_word and held):
            phrases.append(phrase)
    return _Row(all_of(queries or [Query.all_query()]), phrases) if queries or phrases else None
