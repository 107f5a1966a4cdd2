"""Inverse document frequency (IDF) of a term in general language, and its usual spelling."""

import math
import re
from functools import cached_property, lru_cache

from t2s_project.text.frequencies import word_frequencies
from t2s_project.text.stemming import stemming_for

WORDS_PER_PAGE = 500
UNSEEN = 2e-7  # the frequency given to a term that is not in the table, which stops at 1e-6
_PHRASE_SHARE = 0.1  # of the uses of a phrase's rarest word
_ACRONYM = 3e-5
_FLOOR = 0.3  # even the commonest term has some weight


def _idf(frequency: float) -> float:
    return _FLOOR - math.log(-math.expm1(-WORDS_PER_PAGE * frequency))


UNSEEN_RARITY = _idf(UNSEEN)


class Usage:
    """The word-frequency table of one language, by term."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._stemming = stemming_for(language)
        self._frequencies: dict[str, float] = {}
        self._spellings: dict[str, str] = {}
        for frequency, words in word_frequencies(language):
            for word in words:
                self._add(word, frequency)

    def rarity(self, term: str) -> float:
        """IDF: minus the log of the chance that a page of general text has the term."""
        frequency = self._frequencies.get(term)
        if frequency is None and self._frequencies and term.isalpha() and term.islower():
            return UNSEEN_RARITY  # as for most new words
        if term.isupper():  # US, WHO
            frequency = _ACRONYM
        elif frequency is None and "_" in term:
            least = min(self._frequencies.get(stem, UNSEEN) for stem in term.split("_"))
            frequency = max(least * _PHRASE_SHARE, UNSEEN / 2)
        if not self._frequencies:
            # With no table, length is the only sign: short words are the common ones.
            frequency = max(10 ** (-2 - 0.4 * min(len(term), 20)), UNSEEN)
        return _idf(frequency or UNSEEN)

    def spelling(self, term: str) -> str | None:
        """The commonest word with this term. For a rare one this takes a millisecond or two."""
        if term in self._spellings or len(term) < 4 or not term.isalpha():
            return self._spellings.get(term)
        alike = re.findall(f"\n({re.escape(term[:-1])}.*)", self._all_words)
        return next((word for word in alike if list(self._stemming.stems(word)) == [term]), None)

    @cached_property
    def _all_words(self) -> str:
        bands = word_frequencies(self._language, "large")
        return "".join("\n" + "\n".join(words) for _, words in bands)

    def _add(self, word: str, frequency: float) -> None:
        stems = self._stemming.stems(word)
        term = "_".join(stems)
        self._spellings.setdefault(term, word)
        self._frequencies[term] = self._frequencies.get(term, 0.0) + frequency
        if len(stems) > 1:
            for stem in stems:
                self._frequencies[stem] = self._frequencies.get(stem, 0.0) + frequency


@lru_cache(maxsize=12)
def usage_in(language: str) -> Usage:
    return Usage(language)
