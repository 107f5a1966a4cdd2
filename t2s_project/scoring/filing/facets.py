"""Word-sense disambiguation of a class's name; with its terms and domain, what it stands for."""

import math
import re
from collections import Counter, defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import shipped_classes
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.ontology import Ontology, listed_terms, senses_of
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.vectors import Vectors, sense_vector, vectors_in

READ_NAME = 300  # characters that are read
LONGEST_UNIT = 4
READ_SENSES, MOST_SENSES = 8, 3
LEAST_SENSE_WEIGHT = 0.4  # of the best sense's
PATH_WEIGHT = 8.0  # a sense whose cosine with the path is 0.1 higher weighs exp(0.8) times as much

_ALTERNATIVES = re.compile(r"[,;:&/()+—、，]|\s(?:and|or|y|et|ou|und|oder|и|или)\s", re.IGNORECASE)
_FILLERS = frozenset("general other others misc miscellaneous various including".split())

Senses = dict[int, float]
Aligned = tuple[int, float]  # a shipped class's number, and its weight

ENOUGH_LISTED = 8  # a class that lists this many needs no guesses from its name
CONCEPT_STEP = 0.85  # what a label keeps of its weight, per level under the class's domain
ALIGNED_STEP = 0.75  # and a shipped class, per level under the one of the same name


class NameReader:
    """Reads names as pages in one language would use them. WordNet applies to English only."""

    def __init__(self, analyzer: Analyzer, language: str) -> None:
        self._analyzer, self.language = analyzer, language
        self._lexicon = load_lexicon()
        self.english = language == "en"
        self._fillers = {self.term(word) for word in _FILLERS}
        self.alternatives = cache(self._alternatives)
        self.senses = cache(self._senses)
        self._path_vector = cache(lambda path: self.vector(*path[-LONGEST_UNIT:]))

    def term(self, text: str) -> str:
        return self._analyzer.term(text, self.language)

    def vector(self, *texts: str) -> Vectors:
        terms = (t for x in texts for t in self._analyzer.terms(x[:READ_NAME], self.language))
        return vectors_in(self.language).of_text(Counter(terms))

    def leaning(self, path: ClassPath) -> Vectors:
        """Where the path rules out a usual sense of a word: from that toward its likeliest."""
        found = self.vector()
        for unit in (unit for units in self.alternatives(path[-1]) for unit in units):
            meant = self.senses(unit, path[:-1])
            if ruled_out := [sense for sense in self.senses(unit) if sense not in meant]:
                found += sense_vector(max(meant, key=meant.__getitem__), self.term(unit))
                usual = max(ruled_out, key=self.senses(unit).__getitem__)
                found -= sense_vector(usual, self.term(unit))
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

    def aligned(self, name: str, above: ClassPath = ()) -> tuple[Aligned, ...]:
        """The shipped classes with the same name, and those under them.

        A class is left out if it means the name in a sense which the classes `above` rule out.
        """
        meant = self.senses(name, above)
        return tuple(
            aligned
            for key in self.keys(name)
            for namesake, subtree in self._namesakes.get(key, {}).items()
            if not (above and meant) or meant.keys() & self.senses(name, namesake)
            for aligned in subtree
        )

    @cached_property
    def _namesakes(self) -> dict[frozenset[str], dict[ClassPath, list[Aligned]]]:
        keys = {entry.path: self.keys(entry.path[-1]) for entry in shipped_classes()}
        found: dict[frozenset[str], dict[ClassPath, list[Aligned]]] = defaultdict(dict)
        for number, entry in enumerate(shipped_classes()):
            for steps in range(len(entry.path)):
                for key in keys[path := entry.path[: len(entry.path) - steps]]:
                    found[key].setdefault(path, []).append((number, ALIGNED_STEP**steps))
        return found

    def _alternatives(self, name: str) -> list[list[str]]:
        """What "and" and commas list, each cut into words and the phrases that WordNet knows."""
        parts = _ALTERNATIVES.split(name[:READ_NAME].replace("_", " "))
        return [units for part in parts if (units := self._units(part.split()))]

    def _units(self, words: list[str]) -> list[str]:
        units = []
        while words:
            sizes = range(min(len(words), LONGEST_UNIT), 1, -1) if self.english else ()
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
            if (weight := round(weights[sense] / max(weights.values()), 1)) >= LEAST_SENSE_WEIGHT:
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


class Facet(NamedTuple):
    """One idea, as the terms and WordNet senses that show it, each weighted from 0 to 1."""

    terms: tuple[tuple[str, float], ...] = ()
    senses: tuple[tuple[int, float], ...] = ()
    names: tuple[str, ...] = ()  # those of the terms that are its very name


Description = list[list[Facet]]  # alternatives; within one, every facet should hold


def merged(*facets: Facet) -> Facet:
    return Facet(
        tuple(pair for facet in facets for pair in facet.terms),
        tuple(pair for facet in facets for pair in facet.senses),
        tuple(name for facet in facets for name in facet.names),
    )


def is_bare(entry: TaxonomyClass) -> bool:
    """Whether the class's meaning has to be guessed from its name."""
    return not entry.senses and len(entry.terms) < ENOUGH_LISTED


class Describer:
    """Describes the classes of a taxonomy for the pages of one language."""

    def __init__(self, ontology: Ontology, names: NameReader) -> None:
        self._ontology, self._names, self._language = ontology, names, names.language
        self._domains = {domain for domain in ontology.own_domains if domain is not None}
        self._shipped = cache(self._shipped_facet)

    def describe(self, entry: TaxonomyClass, domain: int | None) -> Description:
        """One facet for a class that lists its terms; for a bare name, one per part of it."""
        known = merged(self._listed(entry), self._concepts(domain))
        alternatives = self._names.alternatives(entry.path[-1])
        if not is_bare(entry):
            facet = merged(known, *map(self._name_facet, alternatives))
            # "Other Sports" is for what its siblings do not take.
            is_catch_all = entry.path[-1].lower().partition(" ")[0] in _FILLERS
            return [[facet._replace(names=()) if is_catch_all else facet]]
        words = [[self._word_facet(u, entry.path[:-1]) for u in units] for units in alternatives]
        if known.terms and sum(map(len, words)) == 1:
            return [[merged(known, words[0][0])]]
        phrases = (" ".join(units) for units in alternatives if len(units) > 1)
        shipped = map(self._shipped, map(self._names.aligned, phrases))
        return words + [[facet] for facet in (*shipped, known) if facet.terms]

    def _name_facet(self, units: list[str]) -> Facet:
        name = self._names.term(" ".join(units))
        words = ((self._names.term(unit), 1 / len(units) ** 2) for unit in units)
        return Facet(((name, 1.0), *words), names=(name,))

    def _word_facet(self, unit: str, above: ClassPath) -> Facet:
        senses = Facet(senses=tuple(self._names.senses(unit, above).items()))
        shipped = self._shipped(self._names.aligned(unit, above))
        return merged(self._name_facet([unit]), senses, shipped)

    def _listed(self, entry: TaxonomyClass, weight: float = 1.0) -> Facet:
        terms = map(self._names.term, listed_terms(entry, self._language))
        senses = senses_of([entry]) if self._names.english else ()
        return Facet(tuple((t, weight) for t in terms), tuple((s, weight) for s in senses))

    def _concepts(self, domain: int | None) -> Facet:
        """The labels in a domain, less the parts of it that other classes have for theirs."""
        depths = {} if domain is None else self._ontology.descend(domain, self._domains)
        labels = ((c, term) for c in depths for term in self._ontology.terms(c, self._language))
        return Facet(tuple((term, CONCEPT_STEP ** depths[concept]) for concept, term in labels))

    def _shipped_facet(self, classes: tuple[Aligned, ...]) -> Facet:
        return merged(*(self._listed(shipped_classes()[n], weight) for n, weight in classes))
