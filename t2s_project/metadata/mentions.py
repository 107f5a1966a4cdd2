"""Sentences as words, with the ontology's labels and the noun phrases among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.nouns import is_modifier, is_noun, singular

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
        while end < len(words) and is_modifier(words[end]):
            end += 1
            if words[end - 1].islower() and singular(words[end - 1]) != words[end - 1]:
                return end  # a plural is the head; what follows is likely a verb
        if end < len(words) and words[end].endswith(("'s", "’s")):
            return start
        while end > start and not is_noun(words[end - 1]):
            end -= 1
        return end

    def phrase_start(self, words: list[str], end: int) -> int:
        """Where the noun phrase that ends before `end` begins; `end` if none ends there."""
        start = end
        if end and is_noun(words[end - 1]):
            while start and is_modifier(words[start - 1]):
                start -= 1
        return start

    def kinds_of(self, senses: Iterable[int]) -> list[Concept]:
        """The classes that WordNet puts above any of these senses."""
        lexicon = self._lexicon
        above = lexicon.closure(senses, BROADER)
        lemmas = (lemma.replace("_", " ") for sense in above for lemma in lexicon.lemmas(sense))
        found = (self.concepts.get(name_key(lemma)) for lemma in lemmas)
        return [concept for concept in found if concept and concept.kind == "class"]

    def rarity(self, word: str) -> float:
        """How rare the word is in English at large; 0 for a stop word."""
        return max(map(self._analyzer.rarity, self._analyzer.words(word)), default=0)

    def is_word(self, word: str) -> bool:
        """Whether WordNet has it, or each of its hyphenated parts."""
        return all(map(self._lexicon.parts_of_speech, word.split("-")))
