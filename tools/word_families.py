"""Decides, for the lexicon's builder, which English words share a term.

Snowball alone joins university with universe and animation with animal, and parts volcano from
volcanic. Here words are joined only where WordNet ties them together in common senses of both.
NLTK's stemmer proposes the families and names them. A word that WordNet lacks gets PyStemmer's
stem, as it does on a page.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from nltk.stem.snowball import EnglishStemmer
from wordfreq import zipf_frequency

from t2s_project.text.frequencies import ENGLISH_GRAMMAR, ENGLISH_STOP_WORDS
from t2s_project.text.lexicon import DETACHMENT, base_forms, sense_weight
from t2s_project.text.stemming import stemmer
from t2s_project.text.words import BREAK, split_words

# The least share of each word's uses in which it must be tied to the other.
DERIVED_SHARE, BASE_SHARE = 0.3, 0.15
# They look like forms of a commoner word, and name another subject.
OWN_WORDS = frozenset("news aids wales mars media opera species windows latest".split())
# They look like plurals of a word that they have nothing to do with.
FALSE_PLURALS = frozenset(
    """anus argos bellows billings cebus ceres cola cornus danaus dolmen dumas hypochondria isis lei
    limen pants pliers poitiers shambles stamina taos vela withers""".split()
)
LEAST_ZIPF = 1.5  # of a superlative, to show that its adjective has degrees
SPELLINGS = {
    "our": "or", "is": "iz", "ys": "yz", "ae": "e", "oe": "e", "re": "er", "ph": "f", "ll": "l",
    "mme": "m", "ce": "se", "gue": "g", "ium": "um", "oul": "ol", "ey": "ay", "sc": "sk",
}  # fmt: skip


class Entry(NamedTuple):
    """One sense of one word."""

    sense: int
    part: str
    rank: int
    uses: int
    kin: frozenset[tuple[str, int]]  # the words and senses that it comes from or gives rise to

    @property
    def weight(self) -> float:
        return sense_weight(self.part, self.rank, self.uses)


class Families:
    """`irregular` holds WordNet's exceptions: a form, its lemma and their part of speech."""

    def __init__(
        self, words: dict[str, list[Entry]], irregular: Iterable[tuple[str, str, str]]
    ) -> None:
        self._words = words
        self._stem: Callable[[str], str] = EnglishStemmer().stem
        self._stem_unknown = stemmer("en")
        self.irregular: dict[str, str] = {}
        self._lemmas: dict[str, str] = {}  # of inflected forms that have entries of their own
        plain = [word for word in words if word.isalpha() and word not in ENGLISH_STOP_WORDS]
        for form, lemma, part in irregular:
            self._add_irregular(form, lemma, part)
        for word in plain:
            self._add_regular(word)
            self._add_degrees(word)
        self._terms = self._name(self._families([w for w in plain if w not in self._lemmas]))
        self._spellings = defaultdict(list)
        for word in sorted(words, key=self._plainness):
            self._spellings[self.term(word)].append(word)

    def term(self, lemma: str) -> str:
        """What the analyzer will make of a word or phrase on a page; "" for an idiom."""
        words = [word for word in split_words(lemma) if word != BREAK]
        if len(words) > 1 and words[0] == "the":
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

    def odd_forms(self) -> dict[str, str]:
        """The terms of the inflections and stop words that Snowball would stem otherwise."""
        regular = (form for word in self._words if word.isalpha() for form in regular_forms(word))
        forms = sorted({*regular, *self.irregular} - self._words.keys() | ENGLISH_STOP_WORDS)
        terms = zip(forms, map(self._word_term, forms), strict=True)
        return {form: term for form, term in terms if term != self._stem_unknown(form)}

    def _plainness(self, word: str) -> tuple[bool, bool, float, int, str]:
        nouns = self._weight(word, "n")
        weight = round(nouns + 0.2 * self._weight(word))
        return word in self._lemmas, 2 * nouns < self._weight(word, "na"), -weight, len(word), word

    def _weight(self, word: str, parts: str = "nvar") -> float:
        return sum(entry.weight for entry in self._words.get(word, ()) if entry.part in parts)

    def _is_phrase(self, lemma: str, words: list[str]) -> bool:
        """Idioms and phrasal verbs ("in fact", "take up") say nothing of a topic."""
        if words[0] in ENGLISH_GRAMMAR or words[-1] in ENGLISH_GRAMMAR:
            lettered = words[0] not in ENGLISH_GRAMMAR and len(words[-1]) == 1  # vitamin A
            return lettered and self._weight(lemma, "n") > 0
        telling = (w for w in words if w not in ENGLISH_STOP_WORDS and not w.isdigit())
        return self._weight(lemma, "na") > 0 and any(len(word) > 1 for word in telling)

    def _word_term(self, word: str) -> str:
        if word in ENGLISH_STOP_WORDS:
            return word
        for _ in range(4):  # "paintings" to "painting" to "paint"
            word = self._lemmas.get(word) or self.irregular.get(word, word)
        if word in self._words:
            return self._terms.get(word, word)
        for lemma, parts in base_forms(word):
            if self._weight(lemma, parts):
                return self._word_term(lemma)
        return self._stem_unknown(word) if word.isalpha() else word

    def _add_irregular(self, form: str, lemma: str, part: str) -> None:
        if not (form + lemma).isalpha() or not self._weight(lemma, part) or form == lemma:
            return
        if form in ENGLISH_STOP_WORDS or form in self.irregular or form in self._lemmas:
            return
        if form not in self._words:
            self.irregular[form] = lemma
        elif self._is_inflection(form, lemma, part):
            self._lemmas[form] = lemma

    def _add_regular(self, word: str) -> None:
        for lemma, parts in base_forms(word):
            if (
                len(lemma) > 2
                and not self._weight(word, "v")  # "seed" is no form of "see"
                and self._weight(lemma, parts)
                and self._is_inflection(word, lemma, parts)
            ):
                self._lemmas.setdefault(word, lemma)
        # The rules would take "crosses" for the plural of "crosse".
        plural, rival = word + "es", self._weight(word + "e", "nv")
        sibilant = word.endswith(("s", "x", "z", "ch", "sh"))
        if sibilant and 0 < rival < self._weight(word, "nv") and plural not in self._words:
            self.irregular.setdefault(plural, word)

    def _add_degrees(self, word: str) -> None:
        """A suffix rule would take "Faber" and "forest" for degrees, so true ones are listed."""
        base, weight = word.removesuffix("e"), self._weight(word, "ar")
        if len(base) < 3 or weight < 0.2 * self._weight(word) or not self._weight(word, "a"):
            return
        forms = base + "er", base + "est"
        if zipf_frequency(forms[1], "en") < LEAST_ZIPF or not self._is_degree(forms[1], word):
            return
        for form in forms:
            if form not in ENGLISH_STOP_WORDS | OWN_WORDS and self._is_degree(form, word):
                table = self._lemmas if form in self._words else self.irregular
                # "cuter" is from "cute", not from "cut".
                if form not in table or table[form] == base:
                    table[form] = word

    def _is_degree(self, form: str, adjective: str) -> bool:
        """The noun "sharper" is too rare to count against it, but "stranger" is not."""
        is_counted = any(e.uses for e in self._words.get(form, ()) if e.part in "nv")
        is_rarer = zipf_frequency(form, "en") < zipf_frequency(adjective, "en")
        return is_rarer and not is_counted and self._weight(form) < self._weight(adjective, "ar")

    def _is_inflection(self, form: str, lemma: str, parts: str) -> bool:
        """Whether a word with an entry of its own ("wings", "rose") is mostly a form of another."""
        if lemma in ENGLISH_GRAMMAR or form in OWN_WORDS | FALSE_PLURALS or form.endswith("ics"):
            return False
        if parts == "a" and 2 * self._weight(form, "v") > self._weight(form):  # hinder, flatter
            return False
        nouns = self._weight(form, "n")
        if "n" in parts:
            return nouns <= self._weight(lemma, parts) or self._akin(form, lemma)
        if form.endswith("ing") and nouns:
            return nouns < 0.05 * self._weight(lemma, "v") or self._akin(form, lemma)
        return nouns <= 0.02 * self._weight(lemma, parts)

    def _families(self, words: list[str]) -> list[list[str]]:
        families = {word: [word] for word in words}
        for one, other in self._candidates(words):
            apart = other in families and families[one] is not families[other]
            if apart and self._akin(one, other):
                joined = families[one] + families[other]
                families.update(dict.fromkeys(joined, joined))
        return list({min(family): family for family in families.values()}.values())

    def _candidates(self, words: list[str]) -> Iterator[tuple[str, str]]:
        """Pairs that look alike: a stem, spellings, a Latin plural, an adjective and its noun."""
        for key in (self._stem, _american, _latin_stem):
            groups = defaultdict(list)
            for word in words:
                if self._weight(word, "nva"):
                    groups[key(word)].append(word)
            for group in groups.values():
                yield from combinations(group, 2)
        for word in words:
            if noun := self._noun_of(word):
                yield word, noun

    def _noun_of(self, adjective: str) -> str | None:
        """The noun that an adjective is made from: "volcano" for "volcanic"."""
        entries = [entry for entry in self._words[adjective] if entry.part == "a"]
        nouns = [
            noun
            for noun in sorted({word for entry in entries for word, _ in entry.kin})
            if self._weight(noun, "n") and noun != adjective
            if _begin_alike(noun, adjective, max(4, len(noun) - 2, len(adjective) - 4))
        ]
        return max(nouns, key=lambda noun: self._kinship(adjective, noun), default=None)

    def _akin(self, one: str, other: str) -> bool:
        base, derived = sorted((one, other), key=lambda word: (len(word), word))
        if base in OWN_WORDS or derived in OWN_WORDS:
            return False
        shares = self._kinship(derived, base), self._kinship(base, derived)
        if derived.endswith("ics") and derived == base + "s":  # genetic, genetics
            return min(shares) > 0 and self._weight(base, "a") > self._weight(base, "n")
        return shares[0] >= DERIVED_SHARE and shares[1] >= BASE_SHARE

    def _kinship(self, word: str, other: str) -> float:
        """The share of a word's uses in which it is tied to the other, or means the same."""
        tied = {entry.sense for entry in self._words[other]}
        tied |= {sense for entry in self._words[other] for kin, sense in entry.kin if kin == word}
        return sum(
            entry.weight
            for entry in self._words[word]
            if entry.sense in tied or any(kin == other for kin, _ in entry.kin)
        ) / self._weight(word)

    def _name(self, families: list[list[str]]) -> dict[str, str]:
        """A stem goes to the family with the shortest word; words that WordNet lacks join it."""
        terms: dict[str, str] = {}
        taken = set(self._words) | set(self.irregular) | ENGLISH_STOP_WORDS
        heads = {min(family, key=lambda word: (len(word), word)): family for family in families}
        for head in sorted(heads, key=lambda word: (len(word), word)):
            stem = self._stem(head)
            terms.update(dict.fromkeys(heads[head], head if stem in taken else stem))
            taken.add(stem)
        return terms


def _begin_alike(one: str, other: str, letters: int) -> bool:
    return len(one) >= letters and one[:letters] == other[:letters]


def _american(word: str) -> str:
    """A key that British and American spellings of a word share."""
    return re.sub("|".join(SPELLINGS), lambda found: SPELLINGS[found[0]], word)


def _latin_stem(word: str) -> str:
    """A key that "bacteria" shares with "bacterium", and "algae" with "alga"."""
    return re.sub("(?<=...)(ae|a|um|us|i|on)$", "", word)


def regular_forms(lemma: str) -> list[str]:
    """The words that `base_forms` leads back to the lemma, whether or not they exist."""
    return [
        lemma.removesuffix(replacement) + suffix
        for rules in DETACHMENT.values()
        for suffix, replacement, _ in rules
        if lemma.endswith(replacement)
    ]
