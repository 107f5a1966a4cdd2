"""Reading a class's name: its parts, their WordNet senses, and the kind of thing it collects."""

import re
from functools import cache

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.lexicon import BROADER, load_lexicon

LONGEST_NAME = 300  # characters that are read
LONGEST_PHRASE = 4
MOST_SENSES = 3
LEAST_SHARE = 0.15  # of the commonest sense's

_ALTERNATIVES = re.compile(r"[,;:&/()+—、，]|\s(?:and|or|y|et|ou|und|oder|и|или)\s", re.IGNORECASE)
_FILLERS = frozenset("general other others misc miscellaneous various including".split())

Senses = dict[int, float]


def is_catch_all(name: str) -> bool:
    """Whether a name is like "Other Sports": for what its siblings do not take."""
    return name.lower().partition(" ")[0] in _FILLERS


class NameReader:
    """Reads names as pages in one language would use them. WordNet applies to English only."""

    def __init__(self, analyzer: Analyzer, language: str) -> None:
        self._analyzer, self._language = analyzer, language
        self._lexicon = load_lexicon()
        self.english = language == "en"
        self._fillers = {self.term(word) for word in _FILLERS}
        self.alternatives = cache(self._alternatives)
        self.senses = cache(self._senses)

    def term(self, text: str) -> str:
        return self._analyzer.term(text, self._language)

    def keys(self, name: str) -> list[frozenset[str]]:
        """The words of each alternative. Equal keys mean the same name."""
        words = (self._analyzer.words(part, self._language) for part in _ALTERNATIVES.split(name))
        return [key for part in words if (key := frozenset(part) - self._fillers)]

    def kinds(self, name: str) -> Senses:
        """A plural names a set of things: "Chemists" takes chemists, not pages on chemistry."""
        found: Senses = {}
        for units in self.alternatives(name):
            for unit in filter(self._is_plural, units):
                found |= self._kind(unit)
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
            if unit.lower() not in _FILLERS and self._analyzer.terms(unit, self._language):
                units.append(unit)
        return units

    def _senses(self, unit: str) -> Senses:
        """The common senses, with the nouns that they pertain to and the members of a group."""
        readings = self._lexicon.senses(unit, "na") if self.english else []
        readings = sorted(readings, key=lambda reading: -reading.share)[:MOST_SENSES]
        senses: Senses = {}
        for reading in readings:
            if (share := reading.share / readings[0].share) >= LEAST_SHARE:
                meant = [reading.sense, *self._lexicon.related(reading.sense, "pertainym")]
                if self._lexicon.category(reading.sense) == "noun.group":
                    meant += self._lexicon.related(reading.sense, "meronym")
                senses = dict.fromkeys(meant, share**0.5) | senses
        return senses

    def _is_plural(self, unit: str) -> bool:
        word = unit.lower()
        if word.endswith("people"):
            return self.english
        inflected = (word not in self._lexicon.lemmas(sense) for sense in self.senses(unit))
        return word.endswith("s") and not word.endswith("ics") and any(inflected)

    def _kind(self, unit: str) -> Senses:
        """A page calls Kenya a country, not an African country, so the head word counts too."""
        head = unit.lower().split()[-1]
        senses = self.senses("person" if head == "people" else unit)
        above = self._lexicon.closure(senses, BROADER)
        return {sense: w for sense, w in self.senses(head).items() if sense in above} | senses
