"""Sentences as words, with the ontology's labels and the noun phrases among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept
from t2s_project.text.lexicon import load_lexicon

MAX_PHRASE = 4  # words of a new name
MAX_SENTENCE = 600  # characters; longer runs are lists or tables

Key = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+(?:[-'’][^\W_]+)*|\S")
_BREAK = re.compile(r"\n|(?<=[^\W_][^\W_A-Z][.!?])\s+(?=[^\sa-z])|(?<=[)\"”][.!?])\s+")


class Mention(NamedTuple):
    """Words `start` to `end` of a sentence are a label of the concept."""

    start: int
    end: int
    concept: Concept


def sentences(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each sentence with its words and punctuation marks."""
    for sentence in _BREAK.split(re.sub(r"\[\d{1,3}\]", "", text)):
        if 0 < len(sentence) <= MAX_SENTENCE:
            yield sentence, _WORD.findall(sentence)


@lru_cache(2**17)
def singular(word: str) -> str:
    """The word without an English plural ending.

    >>> [singular(word) for word in ("Birds", "finches", "galaxies", "genus", "Andes")]
    ['Bird', 'finch', 'galaxy', 'genus', 'Andes']
    """
    lexicon = load_lexicon()
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics")) or "'" in word:
        return word
    lemmas = {m.lower() for r in lexicon.senses(word.lower(), "n") for m in lexicon.lemmas(r.sense)}
    for form in (word[:-1], word[:-2], word[:-3] + "y", word[:-3] + "f"):
        if form.lower() in lemmas and word.lower() not in ("species", "series", "news"):
            return form
    return word if lemmas or word[0].isupper() else word[:-1]


def key_of(words: Iterable[str]) -> Key:
    """What the forms of one name have in common. Capitals only count in abbreviations."""
    return tuple(map(_key, words))


@lru_cache(2**17)
def _key(word: str) -> str:
    return word if word.removesuffix("s").isupper() and len(word) < 6 else singular(word.lower())


def name_key(name: str) -> Key:
    """The key of a whole name."""
    return key_of(_WORD.findall(name))


class Index:
    """The ontology's labels, for finding in sentences."""

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self._analyzer = Analyzer()
        self._lexicon = load_lexicon()
        self.is_noun = lru_cache(2**17)(self._is_noun)
        self.is_modifier = lru_cache(2**17)(self._is_modifier)
        self.properties: dict[Key, Concept] = {}
        owners: dict[Key, list[tuple[int, str, Concept]]] = defaultdict(list)
        for concept in concepts:
            for rank, label in enumerate(concept.labels):
                if concept.kind == "property":
                    self.properties.setdefault(name_key(label.text), concept)
                elif key := name_key(label.text):
                    owners[key].append((min(rank, 1), concept.iri, concept))
        self.concepts = {key: min(found, key=lambda f: f[:2])[2] for key, found in owners.items()}
        self._longest: dict[str, int] = defaultdict(int)
        for key in self.concepts:
            self._longest[key[0]] = max(self._longest[key[0]], len(key))

    def mentions(self, words: list[str]) -> list[Mention]:
        """The longest labels from left to right, without overlap."""
        keys = key_of(words)
        found: list[Mention] = []
        for start, first in enumerate(keys):
            if first in self._longest and not (found and start < found[-1].end):
                for end in range(min(start + self._longest[first], len(keys)), start, -1):
                    if concept := self.concepts.get(keys[start:end]):
                        found.append(Mention(start, end, concept))
                        break
        return found

    def phrase_end(self, words: list[str], start: int) -> int:
        """Where the noun phrase that begins at `start` ends; `start` if none begins there."""
        end = start
        while end < len(words) and self.is_modifier(words[end]):
            end += 1
            if words[end - 1].islower() and singular(words[end - 1]) != words[end - 1]:
                return end  # a plural is the head; what follows is likely a verb
        if end < len(words) and words[end].endswith(("'s", "’s")):
            return start
        while end > start and not self.is_noun(words[end - 1]):
            end -= 1
        return end

    def phrase_start(self, words: list[str], end: int) -> int:
        """Where the noun phrase that ends before `end` begins; `end` if none ends there."""
        start = end
        if end and self.is_noun(words[end - 1]):
            while start and self.is_modifier(words[start - 1]):
                start -= 1
        return start

    def kinds_of(self, name: str, strict: bool = False) -> list[Concept] | None:
        """The classes that WordNet puts above a noun, nearest first; None if it lacks the noun.

        `strict` needs the noun to have one usual sense, and takes labels in their commonest.
        """
        lexicon = self._lexicon
        if not (readings := lexicon.senses(name.lower(), "n")):
            return None
        if strict:
            readings = [r for r in readings if r.share > 0.75 * sum(r.share for r in readings)]
        above = lexicon.closure([r.sense for r in readings], ("hypernym", "instance_of"))
        lemmas = (
            lemma.replace("_", " ")
            for sense in sorted(above, key=above.__getitem__)
            for lemma in lexicon.lemmas(sense)
            if not strict or sense in [r.sense for r in lexicon.senses(lemma, "n")[:1]]
        )
        found = (self.concepts.get(name_key(lemma)) for lemma in lemmas)
        return [concept for concept in found if concept and concept.kind == "class"]

    def rarity(self, word: str, language: str) -> float:
        """How rare the word is in the language at large; 0 for a stop word."""
        terms = self._analyzer.words(word, language or None)
        return max((self._analyzer.rarity(term, language or None) for term in terms), default=0)

    def _is_noun(self, word: str) -> bool:
        return self._is_mostly(word, "n")

    def _is_modifier(self, word: str) -> bool:
        return self._is_mostly(word, "na")

    def _is_mostly(self, word: str, parts: str) -> bool:
        """Whether a third of the word's uses are as these parts of speech. Names and jargon are."""
        if not word[0].isalpha() or re.search("['’]s$", word) or not self._analyzer.words(word):
            return False
        readings = self._lexicon.senses(word.lower())
        if not readings:
            return parts != "n" or not word.endswith(("ed", "ing", "ic", "al", "like"))
        share = sum(reading.share for reading in readings if reading.part in parts)
        return share >= 1 / 3 or (word[0].isupper() and any(r.part == "n" for r in readings))
