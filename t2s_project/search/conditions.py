"""What a query requires of a page, and what it rules out."""

from collections.abc import Callable

import numpy as np
from tantivy import Query

from t2s_project.search.catalog import Mask
from t2s_project.search.matching import QueryMatcher
from t2s_project.search.phrases import Phrase
from t2s_project.search.question import Question
from t2s_project.search.words import holding, word_query
from t2s_project.store.store import Store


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
        self.required: list[Phrase] = []
        self._excluded: list[tuple[Phrase, Query | None]] = []
        for text in question.required:
            if words := holding(matcher, read(text)):
                matcher.require(words)
            if not ((phrase := Phrase(text)).is_one_word and words):
                self.required.append(phrase)
        for text in question.excluded:
            if (words := holding(matcher, read(text))) and Phrase(text).is_one_word:
                matcher.exclude(words)
            else:
                self._excluded.append((Phrase(text), words))

    def narrow(self) -> Mask | None:
        """Allow only the best pages with the required phrases, and give them; None without any."""
        if not self.required:
            return None
        words = word_query(self._matcher, self._question)
        return self._matcher.narrow(words, lambda page: self._has(page, self.required))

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
