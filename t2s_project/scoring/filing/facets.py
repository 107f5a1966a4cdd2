"""What a class stands for, from its name, its terms, its senses and its ontology domain."""

import re
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.scoring.filing.ontology import Ontology

LISTED = 1.0  # a term that the taxonomy lists
ENOUGH_TERMS = 8
LENT_STEP = 0.6
CONCEPT_STEP = 0.85  # per level under the class's domain
LONGEST_PHRASE = 4
MOST_SENSES = 3
LEAST_SHARE = 0.15

_ALTERNATIVES = re.compile(r"[,;&/()+、，]|\s(?:and|or|y|e|et|ou|und|oder|и|или)\s", re.IGNORECASE)
_FILLERS = frozenset(
    {"general", "other", "others", "misc", "miscellaneous", "various", "including"}
)


class Facet(NamedTuple):
    """One idea, as the terms and WordNet senses that show it, each weighted from 0 to 1."""

    terms: tuple[tuple[str, float], ...]
    senses: tuple[tuple[int, float], ...] = ()


class Describer:
    """Describes the classes of a taxonomy for pages in one language."""

    def __init__(self, ontology: Ontology, analyzer: Analyzer, language: str) -> None:
        self._ontology, self._analyzer, self._language = ontology, analyzer, language
        self._english = language == "en"
        self._lexicon = load_lexicon()
        self._claimed = {domain for domain in ontology.own_domains if domain is not None}
        self._facet_of = cache(self._name_facet)

    def describe(self, entry: TaxonomyClass, domain: int | None) -> list[Facet]:
        """One facet for a class that lists its senses or terms; else one per part of its name."""
        terms, senses = self._listed(entry)
        if domain is not None:
            terms = self._concept_terms(domain) | terms
        names = [self._units(part) for part in _ALTERNATIVES.split(entry.path[-1])]
        if entry.senses or len(entry.terms) >= ENOUGH_TERMS:
            for units in filter(None, names):
                terms |= {
                    self._term(unit): 1 / len(units) ** 2
                    for unit in units
                    if self._term(unit) not in terms
                }
                terms[self._term(" ".join(units))] = 1.0
            return [Facet(tuple(terms.items()), tuple(senses.items()))]
        facets = [self._facet_of(unit) for units in names for unit in units]
        lent = (self._lent(" ".join(units)) for units in names if len(units) > 1)
        facets += [*lent, Facet(tuple(terms.items()))]
        return [facet for facet in dict.fromkeys(facets) if facet.terms]

    def _term(self, text: str) -> str:
        return self._analyzer.term(text, self._language)

    def _key(self, name: str) -> frozenset[str]:
        return frozenset(self._analyzer.words(name, self._language))

    @cached_property
    def _lenders(self) -> dict[frozenset[str], list[tuple[TaxonomyClass, float]]]:
        """By name, the shipped classes with all below them."""
        lenders = defaultdict(list)
        keys: dict[tuple[str, ...], list[frozenset[str]]] = {}
        for entry in shipped_classes():
            names = _ALTERNATIVES.split(entry.path[-1])
            keys[entry.path] = [key for name in names if (key := self._key(name))]
            for depth in range(1, len(entry.path) + 1):
                for key in keys[entry.path[:depth]]:
                    lenders[key].append((entry, LENT_STEP ** (len(entry.path) - depth)))
        return lenders

    def _lent(self, name: str) -> Facet:
        """What the shipped taxonomy knows of a class with this name."""
        terms: list[tuple[str, float]] = []
        senses: list[tuple[int, float]] = []
        for entry, weight in self._lenders.get(self._key(name), ()):
            own_terms, own_senses = self._listed(entry)
            terms += [(term, weight) for term in own_terms]
            senses += [(sense, weight) for sense in own_senses]
        return Facet(tuple(terms), tuple(senses))

    def _listed(self, entry: TaxonomyClass) -> tuple[dict[str, float], dict[int, float]]:
        texts = [label.text for label in entry.terms if label.language in ("", self._language)]
        terms = {self._analyzer.term(text, self._language): LISTED for text in texts}
        terms.pop("", None)
        senses = map(self._lexicon.sense, entry.senses if self._english else ())
        return terms, {sense: 1.0 for sense in senses if sense is not None}

    def _concept_terms(self, domain: int) -> dict[str, float]:
        depths = self._ontology.descend(domain, self._claimed)
        return {
            term: CONCEPT_STEP**depth
            for concept, depth in reversed(depths.items())
            for term in self._ontology.terms(concept, self._language)
        }

    def _units(self, text: str) -> list[str]:
        """A name cut into its words, with the phrases that WordNet knows kept whole."""
        words, units = text.replace("_", " ").split(), []
        while words:
            sizes = range(min(len(words), LONGEST_PHRASE), 1, -1) if self._english else ()
            size = next((n for n in sizes if self._lexicon.senses(" ".join(words[:n]), "na")), 1)
            unit, words = " ".join(words[:size]), words[size:]
            if unit.lower() not in _FILLERS and self._analyzer.terms(unit, self._language):
                units.append(unit.lower())
        return units

    def _name_facet(self, unit: str) -> Facet:
        lent = self._lent(unit)
        senses = self._senses(unit) if self._english else {}
        return Facet(((self._term(unit), 1.0), *lent.terms), (*senses.items(), *lent.senses))

    def _senses(self, unit: str) -> dict[int, float]:
        readings = self._lexicon.senses(unit, "na")
        top = max((reading.share for reading in readings), default=0)
        senses: dict[int, float] = {}
        for reading in sorted(readings, key=lambda reading: -reading.share)[:MOST_SENSES]:
            if reading.share >= LEAST_SHARE * top:
                weight = (reading.share / top) ** 0.5
                nouns = self._lexicon.related(reading.sense, "pertainym")
                if reading.part == "n" and self._lexicon.category(reading.sense) == "noun.group":
                    nouns += self._lexicon.related(reading.sense, "meronym")
                for sense in [reading.sense, *nouns]:
                    senses.setdefault(sense, weight)
        return senses


@cache
def shipped_classes() -> tuple[TaxonomyClass, ...]:
    return load_knowledge().classes
