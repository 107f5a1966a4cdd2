"""What a class stands for, from its name, its terms, its senses and its ontology domain."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.knowledge.load import shipped_classes
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.ontology import Ontology

ENOUGH_TERMS = 8  # a class that lists this many needs no guesses from its name
CONCEPT_STEP = 0.85  # what a label keeps of its weight, per level under the class's domain
LENT_STEP = 0.75  # and a borrowed term, per level under the shipped class of the same name


class Facet(NamedTuple):
    """One idea, as the terms and WordNet senses that show it, each weighted from 0 to 1."""

    terms: tuple[tuple[str, float], ...] = ()
    senses: tuple[tuple[int, float], ...] = ()


Description = list[list[Facet]]  # alternatives; within one, every facet should hold


def merged(*facets: Facet) -> Facet:
    return Facet(
        tuple(pair for facet in facets for pair in facet.terms),
        tuple(pair for facet in facets for pair in facet.senses),
    )


def is_bare(entry: TaxonomyClass) -> bool:
    """Whether the class's meaning has to be guessed from its name."""
    return not entry.senses and len(entry.terms) < ENOUGH_TERMS


class Describer:
    """Describes the classes of a taxonomy for the pages of one language."""

    def __init__(
        self, classes: Sequence[TaxonomyClass], ontology: Ontology, names: NameReader, language: str
    ) -> None:
        self._classes, self._ontology = classes, ontology
        self._names, self._language = names, language
        self._domains = set(ontology.own_domains) - {None}
        self._word_facet = cache(self._find_word_facet)

    def descriptions(self) -> list[Description]:
        """One facet for a class that lists its terms; for a bare name, one per part of it."""
        return list(map(self._describe, self._classes, self._ontology.own_domains))

    def _describe(self, entry: TaxonomyClass, domain: int | None) -> Description:
        known = merged(self._listed(entry), self._concepts(domain))
        alternatives = self._names.alternatives(entry.path[-1])
        if not is_bare(entry):
            return [[merged(known, Facet(tuple(self._name_terms(alternatives))))]]
        words = [list(map(self._word_facet, units)) for units in alternatives]
        if known.terms and sum(map(len, words)) == 1:
            return [[merged(known, words[0][0])]]
        phrases = [self._borrowed(" ".join(units)) for units in alternatives if len(units) > 1]
        return words + [[facet] for facet in (*phrases, known) if facet.terms]

    def _name_terms(self, alternatives: list[list[str]]) -> Iterator[tuple[str, float]]:
        for units in alternatives:
            yield self._names.term(" ".join(units)), 1.0
            yield from ((self._names.term(unit), 1 / len(units) ** 2) for unit in units)

    def _find_word_facet(self, unit: str) -> Facet:
        own = Facet(((self._names.term(unit), 1.0),), tuple(self._names.senses(unit).items()))
        return merged(own, self._borrowed(unit))

    def _listed(self, entry: TaxonomyClass, weight: float = 1.0) -> Facet:
        texts = [label.text for label in entry.terms if label.language in ("", self._language)]
        senses = map(load_lexicon().sense, entry.senses if self._names.english else ())
        return Facet(
            tuple((self._names.term(text), weight) for text in texts),
            tuple((sense, weight) for sense in senses if sense is not None),
        )

    def _concepts(self, domain: int | None) -> Facet:
        """The labels in a domain, less the parts of it that other classes have for theirs."""
        depths = {} if domain is None else self._ontology.descend(domain, self._domains)
        labels = ((c, term) for c in depths for term in self._ontology.terms(c, self._language))
        return Facet(tuple((term, CONCEPT_STEP ** depths[concept]) for concept, term in labels))

    def _borrowed(self, name: str) -> Facet:
        """What the shipped taxonomy knows of a class with this name, and of those under it."""
        lent = (loan for key in self._names.keys(name) for loan in self._loans.get(key, ()))
        return merged(*(self._listed(entry, weight) for entry, weight in lent))

    @cached_property
    def _loans(self) -> dict[frozenset[str], list[tuple[TaxonomyClass, float]]]:
        keys = {entry.path: self._names.keys(entry.path[-1]) for entry in shipped_classes()}
        loans = defaultdict(list)
        for entry in shipped_classes():
            for steps in range(len(entry.path)):
                for key in keys[entry.path[: len(entry.path) - steps]]:
                    loans[key].append((entry, LENT_STEP**steps))
        return loans
