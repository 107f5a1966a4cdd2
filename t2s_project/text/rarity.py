"""Inverse document frequency (IDF) in general language, and compound splitting by it."""

import math
import re
from functools import cached_property, lru_cache

from t2s_project.text.frequencies import word_frequencies
from t2s_project.text.stemming import stemming_for
from t2s_project.text.words import LONGEST_WORD

WORDS_PER_PAGE = 500
UNSEEN = 2e-7  # the frequency given to a term that is not in the table, which stops at 1e-6
_PHRASE_SHARE = 0.1  # of the uses of a phrase's rarest word
_ACRONYM = 3e-5
_FLOOR = 0.3  # even the commonest term has some weight

COMPOUNDING = frozenset({"de", "nl", "sv", "da", "no", "fi"})
_SHORTEST = 4  # letters, and one less at the end; shorter words turn up inside others by chance
_COST = 1.0  # rarity that a split must gain
_MOST_MEMBERS = 4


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


@lru_cache(maxsize=50_000)
def compound_members(word: str, language: str) -> tuple[str, ...]:
    """The words that a compound or its stem is made of; nothing for any other word.

    A word is split where its members are commoner than the whole (Koehn and Knight, 2003).

    >>> compound_members("Sicherheitslücken", "de"), compound_members("Sicherheit", "de")
    (('sicherheit', 'lucken'), ())
    """
    if language not in COMPOUNDING or not word.isalpha() or len(word) > LONGEST_WORD:
        return ()
    members = _best_split(stemming_for(language).fold(word), language, _MOST_MEMBERS)[1]
    return members if len(members) > 1 else ()


def member_terms(term: str, language: str) -> list[str]:
    """The terms of a compound's members."""
    return [_term(member, language) for member in compound_members(term, language)]


def _best_split(word: str, language: str, most: int) -> tuple[float, tuple[str, ...]]:
    """The least mean rarity of known members, and those members."""
    best: tuple[float, tuple[str, ...]] = _rarity(word, language), (word,)
    for cut in range(_SHORTEST, len(word) - _SHORTEST + 2 if most > 1 else 0):
        # The stemmer takes off most joints, and an s is the only other common one.
        rarity, first = min((_rarity(w, language), w) for w in (word[:cut], word[:cut].rstrip("s")))
        if rarity < UNSEEN_RARITY and len(first) >= _SHORTEST:
            rest_rarity, rest = _best_split(word[cut:], language, most - 1)
            mean = (rarity + rest_rarity * len(rest)) / (1 + len(rest)) + _COST
            if rest_rarity < UNSEEN_RARITY and mean < best[0]:
                best = mean, (first, *rest)
    return best


def _term(member: str, language: str) -> str:
    """The last member of a stem has lost its ending already."""
    return min(stemming_for(language).stems(member)[0], member, key=usage_in(language).rarity)


def _rarity(member: str, language: str) -> float:
    term = _term(member, language)
    is_grammar = term in stemming_for(language).grammar
    return UNSEEN_RARITY if is_grammar else usage_in(language).rarity(term)
