"""Lexical similarity of a query's words, by WordNet, the word vectors and the shipped taxonomy."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import shipped_classes
from t2s_project.query.syntax import Word, is_grammar, text_of
from t2s_project.text.lexicon import BROADER, Reading, load_lexicon
from t2s_project.text.nouns import is_plural
from t2s_project.text.vectors import vectors_in

ALIKE, RELATED = 0.3, 0.15  # the likeness of words that can, and that might, change places
SAME_CLASS, KIN = 0.3, 0.2  # what each adds to a cosine
GENERAL = 0.85  # the longest vector of a word that says little by itself
LIKELY = 0.05  # a sense's share of its word
SPECIFIC = 6  # senses from a class up to "entity", at the least
_THINGS = "animal artifact body food location object person plant substance".split()

Words = Sequence[Word]


class WordSimilarity:
    """Other languages than English have only their vectors, and their capitals."""

    def __init__(self, analyzer: Analyzer, query: Words) -> None:
        self._analyzer, self._vectors = analyzer, vectors_in(analyzer.language)
        self.is_english = analyzer.language == "en"
        content = (word for word in query if not is_grammar(word, analyzer.language))
        self._has_case = analyzer.language != "de" and any(w.text.islower() for w in content)

    def likeness(self, one: Words, other: Words) -> float:
        """How well they stand in each other's place, from about 0 to 1."""
        if self.is_name(one) and self.is_name(other):
            return 1.0
        first, second = (
            self._vectors.of_text(dict.fromkeys(self._analyzer.words(text_of(words)), 1))
            for words in (one, other)
        )
        theirs = self._classes(other)
        overlap = sum(min(share, theirs[name]) for name, share in self._classes(one).items())
        return float(first @ second) + SAME_CLASS * overlap + KIN * self.are_kin(one, other)

    def are_kin(self, one: Words, other: Words) -> bool:
        """Whether they are near kinds of one thing."""
        shared = self._above(one, 2) & self._above(other, 2)
        return any(len(load_lexicon().closure([sense], BROADER)) >= SPECIFIC for sense in shared)

    def is_kind(self, one: Words, other: Words, steps: int = 99) -> bool:
        """Whether the one is the other, or under it."""
        return bool(self._above(one, steps) & self._above(other, 0))

    def is_common(self, words: Words) -> bool:
        """Whether they say little about a text."""
        lengths = [*map(self._vectors.length, self._analyzer.words(text_of(words)))]
        return sum(lengths) < GENERAL * len(lengths)

    def is_general(self, words: Words) -> bool:
        """Like "treatment" or "history", which may be that of anything."""
        return self.is_common(words) and not self.is_thing(words)

    def is_aspect(self, words: Words) -> bool:
        """General, and unlike "history" no subject by itself."""
        return self.is_general(words) and not (self.is_subject(words) or self.is_name(words))

    def is_subject(self, words: Words) -> bool:
        return self.is_english and text_of(words).lower() in _class_names()

    def is_listed(self, words: Words) -> bool:
        """As a class of the shipped taxonomy, or among the terms of one."""
        return self.is_english and text_of(words).lower() in _class_terms()

    def is_term(self, words: Words) -> bool:
        """Whether these several words are known to belong together."""
        return len(words) > 1 and (bool(self._senses(words, "na")) or self.is_subject(words))

    def is_name(self, words: Words) -> bool:
        """A capital shows one, except in a query that gives every word a capital."""
        readings = self._senses(words, "nvar")
        if not any(word.text == word.text.lower() for word in words):
            is_unknown = self.is_english and not readings and len(words) == 1
            if self._has_case or is_unknown or text_of(words).isupper():
                return True
        return sum(r.share for r in readings if load_lexicon().is_proper(r.sense)) > 0.6

    def is_thing(self, words: Words) -> bool:
        classes = self._classes(words)
        return sum(classes[f"noun.{name}"] for name in _THINGS) > 0.5

    def is_action(self, words: Words) -> bool:
        classes = self._classes(words)
        return classes["noun.act"] + classes["noun.process"] > 0.25 or self.is_verb(words)

    def is_verb(self, words: Words) -> bool:
        return sum(reading.share for reading in self._senses(words, "v")) > 0.4

    def is_gerund(self, words: Words) -> bool:
        return words[-1].text.endswith("ing") and bool(self._senses(words, "v"))

    def is_adjective(self, words: Words) -> bool:
        """Or another word that cannot stand alone: "women's", "short-"."""
        share = sum(reading.share for reading in self._senses(words, "a"))
        return share > 0.5 or words[-1].text.endswith(("'s", "-"))

    def is_plural(self, words: Words) -> bool:
        return self.is_english and is_plural(words[-1].text)

    def _above(self, words: Words, steps: int) -> set[int]:
        senses = (r.sense for r in self._senses(words, "n") if r.share >= LIKELY)
        return set(load_lexicon().closure(senses, BROADER, steps))

    def _classes(self, words: Words) -> dict[str, float]:
        """The shares of WordNet's coarse classes. An unknown phrase has those of its last word."""
        readings = self._senses(words, "n") or self._senses(words[-1:], "n")
        shares: dict[str, float] = defaultdict(float)
        whole = sum(reading.share for reading in readings)
        for reading in readings:
            shares[load_lexicon().category(reading.sense)] += reading.share / whole
        return shares

    def _senses(self, words: Words, parts: str) -> list[Reading]:
        return load_lexicon().senses(text_of(words), parts) if self.is_english else []


@cache
def _class_names() -> set[str]:
    return {name for item in shipped_classes() for name in item.path[-1].lower().split(" and ")}


@cache
def _class_terms() -> set[str]:
    return _class_names() | {t.text.lower() for item in shipped_classes() for t in item.terms}
