"""Compile triples into concepts, by what they state: no reasoner runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from t2s_project.knowledge.model import Concept, Relation
from t2s_project.knowledge.readers.graph import SAME, Graph, closure
from t2s_project.knowledge.readers.kinds import (
    DOMAINS,
    FILLERS,
    RANGES,
    Kind,
    has_name,
    is_obsolete,
    kinds_of,
)
from t2s_project.knowledge.readers.labels import LABEL_RANKS, lexical_layer
from t2s_project.knowledge.readers.namespaces import (
    SKOSXL,
    SUBCLASS,
    SUBPROPERTY,
    is_named,
)
from t2s_project.rdf.triples import OWL, RDFS, SKOS, TYPE, XSD, Literal, Triple
from t2s_project.text.terms import Label

_AT_MOST = tuple(
    OWL + name
    for name in (
        "maxCardinality",
        "cardinality",
        "maxQualifiedCardinality",
        "qualifiedCardinality",
    )
)
_MADE_OF = (OWL + "unionOf", OWL + "disjointUnionOf", OWL + "oneOf")
_XL_RANKS = {SKOSXL + n: LABEL_RANKS[SKOS + n] for n in ("prefLabel", "altLabel", "hiddenLabel")}


def compile_concepts(triples: Iterable[Triple]) -> tuple[Concept, ...]:
    """The classes, properties and instances of an ontology, in the order of their IRIs."""
    graph = Graph(triples)
    kinds = kinds_of(graph)
    obsolete = {iri for iri in kinds if is_obsolete(graph, iri)}
    compiler = _Compiler(graph, kinds, obsolete)
    return tuple(compiler.concept(iri) for iri in sorted(kinds.keys() - obsolete))


class _Compiler:
    """Builds each concept, with references to live concepts only."""

    def __init__(self, graph: Graph, kinds: dict[str, Kind], obsolete: set[str]) -> None:
        self._graph = graph
        self._kinds = kinds
        self._obsolete = obsolete
        self._live = kinds.keys() - obsolete
        self._unions: dict[str, set[str]] = defaultdict(set)  # member -> the classes it makes up
        for iri in kinds:
            for definition in (iri, *graph.resources(iri, OWL + "equivalentClass")):
                for member in graph.members(definition, *_MADE_OF):
                    self._unions[member].add(iri)

    def concept(self, iri: str) -> Concept:
        ranges = self._graph.mentioned(iri, *RANGES)
        datatypes = {r for r in ranges if r.startswith(XSD) or r == RDFS + "Literal"}
        return Concept(
            iri,
            self._kinds[iri],
            self._labels(iri),
            self._parents(iri),
            tuple(Relation(*pair) for pair in sorted(set(self._relations(iri)))),
            tuple(sorted(self._graph.mentioned(iri, *DOMAINS) & self._live)),
            tuple(sorted(ranges & self._live | datatypes)),
        )

    def _labels(self, iri: str) -> tuple[Label, ...]:
        """Its own names, then those of its equivalents."""
        twins = sorted(set(filter(is_named, self._graph.resources(iri, *SAME))) - self._obsolete)
        names = [iri, *(twin for twin in twins if has_name(self._graph, twin))]
        layers = (lexical_layer(name, self._stated_labels(name)) for name in names)
        return tuple(dict.fromkeys(label for layer in layers for label in layer))

    def _stated_labels(self, iri: str) -> Iterator[tuple[int, Literal]]:
        for predicate in self._graph.about.get(iri, ()):
            if predicate in LABEL_RANKS:
                for label in self._graph.literals(iri, predicate):
                    yield LABEL_RANKS[predicate], label
            elif predicate in _XL_RANKS:
                for node in self._graph.resources(iri, predicate):
                    for label in self._graph.literals(node, SKOSXL + "literalForm"):
                        yield _XL_RANKS[predicate], label

    def _conditions(self, iri: str) -> set[str]:
        """The classes and class expressions that hold for it."""
        graph = self._graph
        if self._kinds[iri] == "property":
            return set(graph.resources(iri, SUBPROPERTY, OWL + "equivalentProperty"))
        if self._kinds[iri] == "instance":
            stated = graph.resources(iri, TYPE)
        else:
            stated = graph.resources(iri, SUBCLASS, SKOS + "broader", OWL + "equivalentClass")
            stated += graph.members(iri, OWL + "intersectionOf")
        return graph.operands(stated, OWL + "intersectionOf") | self._unions.get(iri, set())

    def _parents(self, iri: str) -> tuple[str, ...]:
        # A live term under an obsolete one moves up to that one's parents.
        above = closure(
            self._conditions(iri), lambda p: self._conditions(p) if p in self._obsolete else ()
        )
        kind = "property" if self._kinds[iri] == "property" else "class"
        return tuple(sorted(p for p in (above - {iri}) & self._live if self._kinds[p] == kind))

    def _relations(self, iri: str) -> Iterator[tuple[str, str]]:
        graph = self._graph
        for predicate in graph.about.get(iri, ()):
            if predicate == SKOS + "related" or predicate in self._live:
                yield from (
                    (predicate, t) for t in self._live & set(graph.resources(iri, predicate))
                )
        for restriction in self._conditions(iri):
            if any(n.text == "0" for n in graph.literals(restriction, *_AT_MOST)):
                continue  # "has no X" is the opposite of a relation
            targets = graph.mentioned(restriction, *FILLERS, OWL + "hasValue")
            targets.update([item for t in targets for item in self._listed(t)])
            for predicate in self._live & set(graph.resources(restriction, OWL + "onProperty")):
                yield from ((predicate, target) for target in targets & self._live)

    def _listed(self, expression: str) -> list[str]:
        return self._graph.members(expression, OWL + "oneOf") if expression.startswith("_:") else []
