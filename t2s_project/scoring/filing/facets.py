"""What a class stands for, from its name, its terms, its senses and its ontology domain."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from t2s_project.knowledge.load import shipped_classes
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.filing.names import NameReader, is_catch_all
from t2s_project.scoring.filing.ontology import Ontology
from t2s_project.text.lexicon import load_lexicon

ENOUGH_TERMS = 8  # a class that lists this many needs no guesses from its name
CONCEPT_STEP = 0.85  # what a label keeps of its weight, per level under the class's domain
ALIGNED_STEP = 0.75  # and a shipped class, per level under the one of the same name

Aligned = tuple[int, float]  # a shipped class's number, and its weight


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
    return not entry.senses and len(entry.terms) < ENOUGH_TERMS


class Alignment:
    """Matches a bare name to the shipped classes with the same name, and to those under them."""

    def __init__(self, names: NameReader) -> None:
        self._names = names

    def of(self, name: str, above: ClassPath = ()) -> tuple[Aligned, ...]:
        """Without a class that means the name in a sense which the classes `above` rule out."""
        meant = self._names.senses(name, above)
        return tuple(
            aligned
            for key in self._names.keys(name)
            for namesake, subtree in self._namesakes.get(key, {}).items()
            if not (above and meant) or meant.keys() & self._names.senses(name, namesake)
            for aligned in subtree
        )

    @cached_property
    def _namesakes(self) -> dict[frozenset[str], dict[ClassPath, list[Aligned]]]:
        keys = {entry.path: self._names.keys(entry.path[-1]) for entry in shipped_classes()}
        found: dict[frozenset[str], dict[ClassPath, list[Aligned]]] = defaultdict(dict)
        for number, entry in enumerate(shipped_classes()):
            for steps in range(len(entry.path)):
                for key in keys[path := entry.path[: len(entry.path) - steps]]:
                    found[key].setdefault(path, []).append((number, ALIGNED_STEP**steps))
        return found


class Describer:
    """Describes the classes of a taxonomy for the pages of one language."""

    def __init__(
        self, classes: Sequence[TaxonomyClass], ontology: Ontology, names: NameReader, language: str
    ) -> None:
        self._classes, self._ontology = classes, ontology
        self._names, self._language = names, language
        self._domains = {domain for domain in ontology.own_domains if domain is not None}
        self._shipped = cache(self._shipped_facet)
        self._alignment = Alignment(names)

    def descriptions(self) -> list[Description]:
        """One facet for a class that lists its terms; for a bare name, one per part of it."""
        return list(map(self._describe, self._classes, self._ontology.own_domains))

    def _describe(self, entry: TaxonomyClass, domain: int | None) -> Description:
        known = merged(self._listed(entry), self._concepts(domain))
        alternatives = self._names.alternatives(entry.path[-1])
        if not is_bare(entry):
            facet = merged(known, *map(self._name_facet, alternatives))
            return [[facet._replace(names=()) if is_catch_all(entry.path[-1]) else facet]]
        words = [[self._word_facet(u, entry.path[:-1]) for u in units] for units in alternatives]
        if known.terms and sum(map(len, words)) == 1:
            return [[merged(known, words[0][0])]]
        phrases = [
            self._shipped(self._alignment.of(" ".join(units)))
            for units in alternatives
            if len(units) > 1
        ]
        return words + [[facet] for facet in (*phrases, known) if facet.terms]

    def _name_facet(self, units: list[str]) -> Facet:
        name = self._names.term(" ".join(units))
        words = ((self._names.term(unit), 1 / len(units) ** 2) for unit in units)
        return Facet(((name, 1.0), *words), names=(name,))

    def _word_facet(self, unit: str, above: ClassPath) -> Facet:
        senses = Facet(senses=tuple(self._names.senses(unit, above).items()))
        return merged(
            self._name_facet([unit]), senses, self._shipped(self._alignment.of(unit, above))
        )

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

    def _shipped_facet(self, classes: tuple[Aligned, ...]) -> Facet:
        return merged(*(self._listed(shipped_classes()[n], weight) for n, weight in classes))
