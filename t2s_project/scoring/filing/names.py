"""Reading a class's name: its parts, their WordNet senses, and the kind of thing it collects."""

import math
import re
from collections import Counter
from functools import cache

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.senses import sense_vector
from t2s_project.text.vectors import Vectors, vectors_in

LONGEST_NAME = 300  # characters that are read
LONGEST_PHRASE = 4
READ_SENSES, MOST_SENSES = 8, 3
LEAST_WEIGHT = 0.4  # of the best sense's
PATH_WEIGHT = 8.0  # a sense whose cosine with the path is 0.1 higher weighs exp(0.8) times as much

_ALTERNATIVES = re.compile(r"[,;:&/()+—、，]|\s(?:and|or|y|et|ou|und|oder|и|или)\s", re.IGNORECASE)
_FILLERS = frozenset("general other others misc miscellaneous various including".split())

Senses = dict[int, float]


def is_catch_all(name: str) -> bool:
    """Whether a name is like "Other Sports": for what its siblings do not take."""
    return name.lower().partition(" ")[0] in _FILLERS


class NameReader:
    """Reads names as pages in one language would use them. WordNet applies to English only."""

    def __init__(self, analyzer: Analyzer, language: str) -> None:
        self._analyzer, self.language = analyzer, language
        self._lexicon = load_lexicon()
        self.english = language == "en"
        self._fillers = {self.term(word) for word in _FILLERS}
        self.alternatives = cache(self._alternatives)
        self.senses = cache(self._senses)
        self._path_vector = cache(lambda path: self.vector(*path[-LONGEST_PHRASE:]))

    def term(self, text: str) -> str:
        return self._analyzer.term(text, self.language)

    def vector(self, *texts: str) -> Vectors:
        terms = (t for x in texts for t in self._analyzer.terms(x[:LONGEST_NAME], self.language))
        return vectors_in(self.language).of_text(Counter(terms))

    def leaning(self, path: ClassPath) -> Vectors:
        """Where the path rules out a usual sense of a word: from that toward its likeliest."""
        found = self.vector()
        for unit in (unit for units in self.alternatives(path[-1]) for unit in units):
            meant = self.senses(unit, path[:-1])
            if ruled_out := [sense for sense in self.senses(unit) if sense not in meant]:
                found += sense_vector(max(meant, key=meant.__getitem__), self.term(unit))
                found -= sense_vector(
                    max(ruled_out, key=self.senses(unit).__getitem__), self.term(unit)
                )
        return found

    def keys(self, name: str) -> list[frozenset[str]]:
        """The words of each alternative. Equal keys mean the same name."""
        words = (self._analyzer.words(part, self.language) for part in _ALTERNATIVES.split(name))
        return [key for part in words if (key := frozenset(part) - self._fillers)]

    def kinds(self, path: ClassPath) -> Senses:
        """A plural names a set of things: "Chemists" takes chemists, not pages on chemistry."""
        found: Senses = {}
        for units in self.alternatives(path[-1]):
            for unit in filter(self._is_plural, units):
                found |= self._kind(unit, path[:-1])
        return found

    def _alternatives(self, name: str) -> list[list[str]]:
        """What "and" and commas list, each cut into words and the phrases that WordNet knows."""
        parts = _ALTERNATIVES.split(name[:LONGEST_NAME].replace("_", " "))
        return [units for part in parts if (units := self._units(part.split()))]

    def _units(self, words: list[str]) -> list[str]:
        units = []
        while words:
            sizes = range(min(len(words), LONGEST_PHRASE), 1, -1) if self.english else ()
            size = next((n for n in sizes if self._lexicon.senses(" ".join(words[:n]), "na")), 1)
            unit, words = " ".join(words[:size]), words[size:]
            if unit.lower() not in _FILLERS and self._analyzer.terms(unit, self.language):
                units.append(unit)
        return units

    def _senses(self, unit: str, above: ClassPath = ()) -> Senses:
        """The likely senses, with the nouns that they pertain to and the members of a group.

        Under Copyright, "Royalties" are payments: the classes `above` weigh the senses.
        """
        readings = self._lexicon.senses(unit, "na") if self.english else []
        # "Cranes" are not Stephen Crane.
        readings = [r for r in readings if not self._is_misread_name(r.sense, unit)]
        readings = sorted(readings, key=lambda reading: -reading.share)[:READ_SENSES]
        weights = {reading.sense: max(reading.share, 0.02) ** 0.5 for reading in readings}
        for sense in weights if above and len(weights) > 1 else ():
            cosine = sense_vector(sense, self.term(unit)) @ self._path_vector(above)
            weights[sense] *= math.exp(PATH_WEIGHT * cosine)
        senses: Senses = {}
        for sense in sorted(weights, key=lambda sense: -weights[sense])[:MOST_SENSES]:
            if (weight := round(weights[sense] / max(weights.values()), 1)) >= LEAST_WEIGHT:
                meant = [sense, *self._lexicon.related(sense, "pertainym")]
                if self._lexicon.category(sense) == "noun.group":
                    meant += self._lexicon.related(sense, "meronym")
                senses = dict.fromkeys(meant, weight) | senses
        return senses

    def _is_misread_name(self, sense: int, unit: str) -> bool:
        return self._lexicon.is_instance(sense) and unit.lower()[:-1] in self._lexicon.lemmas(sense)

    def _is_plural(self, unit: str) -> bool:
        word = unit.lower()
        if word.endswith("people"):
            return self.english
        inflected = (word not in self._lexicon.lemmas(sense) for sense in self.senses(unit))
        return word.endswith("s") and not word.endswith("ics") and any(inflected)

    def _kind(self, unit: str, above: ClassPath) -> Senses:
        """A page calls Kenya a country, not an African country, so the head word counts too."""
        head = unit.lower().split()[-1]
        senses = self.senses("person") if head == "people" else self.senses(unit, above)
        broader = self._lexicon.closure(senses, BROADER)
        return {sense: w for sense, w in self.senses(head).items() if sense in broader} | senses
