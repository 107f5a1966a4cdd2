"""Decides, for the lexicon's builder, which English words share a term.

Snowball alone joins university with universe and animation with animal. Here two words share a
term only if they share a stem and WordNet derives one from the other in a common sense of both.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from nltk.stem.snowball import EnglishStemmer

from t2s_project.knowledge.morphology import base_forms
from t2s_project.knowledge.stopwords import ENGLISH_GRAMMAR, ENGLISH_STOP_WORDS
from t2s_project.knowledge.tables import sense_weight
from t2s_project.knowledge.words import BREAK, split_words

LEAST_KINSHIP = 0.3


class Entry(NamedTuple):
    """One sense of one word."""

    sense: int
    part: str
    rank: int
    count: int  # type: ignore[assignment]
    proper: bool
    kin: frozenset[str]

    @property
    def weight(self) -> float:
        return sense_weight(self.part, self.rank, self.count)


class Families:
    def __init__(
        self, words: dict[str, list[Entry]], irregular: Iterable[tuple[str, str, str]]
    ) -> None:
        self._words = words
        self._stem = EnglishStemmer().stem
        self.irregular: dict[str, str] = {}
        self._lemmas: dict[str, str] = {}
        for form, lemma, part in irregular:
            if form.isalpha() and lemma.isalpha() and self._weight(lemma, part):
                self._add_irregular(form, lemma, part)
        plain = [word for word in words if word.isalpha() and word not in ENGLISH_STOP_WORDS]
        for word in plain:
            self._add_regular(word)
        self._terms: dict[str, str] = {}
        groups = defaultdict(list)
        for word in plain:
            if word not in self._lemmas:
                groups[self._stem(word)].append(word)
        for stem, group in groups.items():
            self._name_families(stem, self._families(group))
        self._spellings = defaultdict(list)
        for word in sorted(words, key=self._plainness):
            self._spellings[self.term(word)].append(word)

    def term(self, lemma: str) -> str:
        """What the analyzer will make of a word or phrase on a page."""
        words = [word for word in split_words(lemma) if word != BREAK]
        while len(words) > 1 and words[0] in ("the", "a", "an"):
            del words[0]
        if len(words) > 1 and not self._is_phrase(lemma, words):
            return ""
        return "_".join(map(self._word_term, words))

    def use(self, word: str, sense: int) -> tuple[int, float]:
        """The sense's rank for the word, and the chance that the word's term means it."""
        rank = next(entry.rank for entry in self._words[word] if entry.sense == sense)
        term = self.term(word)
        spellings = self._spellings[term] if term else [word]
        entries = [entry for spelling in spellings for entry in self._words[spelling]]
        meant = sum(entry.weight for entry in entries if entry.sense == sense)
        return rank, meant / sum(entry.weight for entry in entries)

    def spellings(self) -> dict[str, list[str]]:
        """The terms in order, each with its words, the plainest first."""
        return dict(sorted(self._spellings.items()))

    def _plainness(self, word: str) -> tuple[bool, float, str]:
        return word in self._lemmas, -self._weight(word, "n") - 0.2 * self._weight(word), word

    def _weight(self, word: str, parts: str = "nvar") -> float:
        return sum(entry.weight for entry in self._words.get(word, ()) if entry.part in parts)

    def _is_phrase(self, lemma: str, words: list[str]) -> bool:
        """Idioms and phrasal verbs ("in fact", "take up") say nothing of a topic."""
        if words[0] in ENGLISH_GRAMMAR or words[-1] in ENGLISH_GRAMMAR:
            noun = self._weight(lemma, "n") > 0.5 * self._weight(lemma)
            return noun and words[0] not in ENGLISH_GRAMMAR and len(words[-1]) == 1
        return self._weight(lemma, "na") > 0 and not ENGLISH_STOP_WORDS.issuperset(words)

    def _add_irregular(self, form: str, lemma: str, part: str) -> None:
        if form in (lemma, *ENGLISH_STOP_WORDS) or form in self.irregular or form in self._lemmas:
            return
        if form not in self._words:
            self.irregular[form] = lemma
        elif self._is_inflection(form, lemma, part):
            self._lemmas[form] = lemma

    def _add_regular(self, word: str) -> None:
        for lemma, parts in base_forms(word):
            if self._weight(lemma, parts) and self._is_inflection(word, lemma, parts):
                self._lemmas.setdefault(word, lemma)

    def _is_inflection(self, form: str, lemma: str, parts: str) -> bool:
        """Whether a word with an entry of its own ("wings", "rose") is mostly a form of another."""
        if lemma in ENGLISH_GRAMMAR or form in OWN_WORDS:
            return False
        nouns = self._weight(form, "n")
        if "n" in parts:
            return self._weight(lemma, parts) >= nouns and not form.endswith("ics")
        return not nouns or (form.endswith("ing") and self._akin(form, lemma))

    def _families(self, group: list[str]) -> list[list[str]]:
        families = {word: [word] for word in group}
        for one, other in combinations(group, 2):
            if families[one] is not families[other] and self._akin(one, other):
                joined = families[one] + families[other]
                families.update(dict.fromkeys(joined, joined))
        return list({min(family): family for family in families.values()}.values())

    def _akin(self, one: str, other: str) -> bool:
        if one in OWN_WORDS or other in OWN_WORDS:
            return False
        shares = self._kinship(one, other), self._kinship(other, one)
        return min(share for share in shares if share) >= LEAST_KINSHIP if any(shares) else False

    def _kinship(self, word: str, other: str) -> float:
        """The share of the word's uses in which it is tied to the other."""
        shared = {entry.sense for entry in self._words[other]}
        tied = (e for e in self._words[word] if other in e.kin or e.sense in shared)
        return sum(entry.weight for entry in tied) / self._weight(word)

    def _name_families(self, stem: str, families: list[list[str]]) -> None:
        """The plainest family takes the stem, where words that WordNet lacks will join it."""
        families.sort(key=lambda family: min((w != stem, len(w), w) for w in family))
        for family in families:
            free = family is families[0] and (stem in family or stem not in self._words)
            name = stem if free and stem not in ENGLISH_STOP_WORDS else min(family, key=len)
            self._terms.update(dict.fromkeys(family, name))

    def _word_term(self, word: str) -> str:
        if word in ENGLISH_STOP_WORDS:
            return word
        for _ in range(4):
            word = self._lemmas.get(word) or self.irregular.get(word, word)
        if word in self._words:
            return self._terms.get(word, word)
        for lemma, parts in base_forms(word):
            if self._weight(lemma, parts):
                return self._word_term(lemma)
        return self._stem(word) if word.isalpha() else word


# They look like forms of a commoner word, and name another subject.
OWN_WORDS = frozenset({"news", "aids", "wales", "mars", "data", "media", "opera", "species"})
