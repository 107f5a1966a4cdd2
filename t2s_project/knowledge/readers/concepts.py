"""An ontology's classes, properties and instances, by what its triples state: no reasoner runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product

from t2s_project.knowledge.model import Concept, ConceptKind, Relation
from t2s_project.knowledge.rdf.triples import (
    OBO_IN_OWL,
    OLD_SCHEMA,
    OWL,
    RDF,
    RDFS,
    SCHEMA,
    SKOS,
    SKOSXL,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    XSD,
    Literal,
    Node,
    Triple,
    is_named,
)
from t2s_project.knowledge.readers.labels import LABEL_RANKS, is_opaque, lexical_layer
from t2s_project.text.terms import Label

SAME = (OWL + "equivalentClass", OWL + "equivalentProperty", OWL + "sameAs")
_SYMMETRIC = {*SAME, SKOS + "related"}

_CLASS_TYPES = {OWL + "Class", RDFS + "Class", SKOS + "Concept"}
_PROPERTY_TYPES = {RDF + "Property"} | {
    f"{OWL}{kind}Property"
    for kind in """Object Datatype Functional InverseFunctional Transitive Symmetric Asymmetric
    Reflexive Irreflexive""".split()
}
# These describe the file, not its field.
_APPARATUS_TYPES = {
    *(OWL + "Ontology", OWL + "AnnotationProperty", RDFS + "Datatype", SKOSXL + "Label"),
    *(SKOS + "ConceptScheme", SKOS + "Collection", SKOS + "OrderedCollection"),
}
_OBSOLETE_TYPES = {OWL + "DeprecatedClass", OWL + "DeprecatedProperty"}
_RETIRED = "http://cv.iptc.org/newscodes/ikos/retired"
DOMAINS = (RDFS + "domain", SCHEMA + "domainIncludes", OLD_SCHEMA + "domainIncludes")
RANGES = (RDFS + "range", SCHEMA + "rangeIncludes", OLD_SCHEMA + "rangeIncludes")
FILLERS = (OWL + "someValuesFrom", OWL + "allValuesFrom", OWL + "onClass")

_COMBINED = (OWL + "unionOf", OWL + "intersectionOf", OWL + "disjointUnionOf")
_LISTS = {*_COMBINED, OWL + "oneOf", OWL + "propertyChainAxiom"}
# What a predicate implies about its subject and its value.
_IMPLIED: dict[str, tuple[ConceptKind | None, ConceptKind | None]] = {
    **dict.fromkeys((SUBCLASS, SKOS + "broader", *_COMBINED), ("class", "class")),
    **dict.fromkeys((OWL + "equivalentClass", OWL + "disjointWith"), ("class", "class")),
    **dict.fromkeys((TYPE, OWL + "complementOf", *FILLERS), (None, "class")),
    **dict.fromkeys((*DOMAINS, *RANGES), ("property", "class")),
    **dict.fromkeys((SUBPROPERTY, OWL + "equivalentProperty"), ("property", "property")),
    **dict.fromkeys((OWL + "inverseOf", OWL + "propertyChainAxiom"), ("property", "property")),
    **dict.fromkeys((OWL + "hasValue", OWL + "oneOf"), (None, "instance")),
    OWL + "onProperty": (None, "property"),
    OWL + "differentFrom": ("instance", "instance"),
}

_AT_MOST = [
    OWL + name
    for name in "maxCardinality cardinality maxQualifiedCardinality qualifiedCardinality".split()
]
_MADE_OF = (OWL + "unionOf", OWL + "disjointUnionOf", OWL + "oneOf")
_XL_RANKS = {SKOSXL + n: LABEL_RANKS[SKOS + n] for n in ("prefLabel", "altLabel", "hiddenLabel")}


def compile_concepts(triples: Iterable[Triple]) -> tuple[Concept, ...]:
    """The classes, properties and instances of an ontology, in the order of their IRIs."""
    ontology = _Ontology(triples)
    return tuple(map(ontology.concept, sorted(ontology.live)))


def closure(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    """All that repeated steps reach, the start included. Cycles and depth do no harm."""
    seen = set(start)
    waiting = list(seen)
    while waiting:
        new = set(step(waiting.pop())) - seen
        seen |= new
        waiting.extend(new)
    return seen


class TripleIndex:
    """Triples by subject, and the walks through OWL's class expressions."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.about: dict[str, dict[str, list[Node]]] = {}
        for subject, predicate, value in triples:
            self._add(subject, predicate, value)
            if isinstance(value, str) and predicate == SKOS + "narrower":
                self._add(value, SKOS + "broader", subject)
            elif isinstance(value, str) and predicate in _SYMMETRIC:
                self._add(value, predicate, subject)

    def _add(self, subject: str, predicate: str, value: Node) -> None:
        self.about.setdefault(subject, {}).setdefault(predicate, []).append(value)

    def resources(self, subject: str, *predicates: str) -> list[str]:
        about = self.about.get(subject, {})
        return [v for p in predicates for v in about.get(p, ()) if isinstance(v, str)]

    def literals(self, subject: str, *predicates: str) -> list[Literal]:
        about = self.about.get(subject, {})
        return [v for p in predicates for v in about.get(p, ()) if isinstance(v, Literal)]

    def members(self, subject: str, *predicates: str) -> list[str]:
        """The items of the RDF lists that are the values of these predicates."""
        lists = self.resources(subject, *predicates)
        cells = closure(lists, lambda cell: self.resources(cell, RDF + "rest"))
        return [item for cell in cells for item in self.resources(cell, RDF + "first")]

    def operands(self, expressions: Iterable[str], *operators: str) -> set[str]:
        """The expressions, and all that they are built from with these operators."""
        return closure(
            expressions, lambda e: self.members(e, *operators) if e.startswith("_:") else ()
        )

    def mentioned(self, subject: str, *predicates: str) -> set[str]:
        """The values of these predicates, with unions and intersections taken apart."""
        values = self.resources(subject, *predicates)
        return self.operands(values, OWL + "unionOf", OWL + "intersectionOf")


class _Ontology(TripleIndex):
    """Builds each concept, with references to live concepts only."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        super().__init__(triples)
        self._kinds = self._find_kinds()
        self._obsolete = set(filter(self._is_obsolete, self._kinds))
        self.live = self._kinds.keys() - self._obsolete
        self._unions: dict[str, set[str]] = defaultdict(set)  # member -> the classes it makes up
        for iri in self._kinds:
            for definition in (iri, *self.resources(iri, OWL + "equivalentClass")):
                for member in self.members(definition, *_MADE_OF):
                    self._unions[member].add(iri)

    def concept(self, iri: str) -> Concept:
        ranges = self.mentioned(iri, *RANGES)
        datatypes = {r for r in ranges if r.startswith(XSD) or r == RDFS + "Literal"}
        return Concept(
            iri,
            self._kinds[iri],
            self._labels(iri),
            self._parents(iri),
            tuple(Relation(*pair) for pair in sorted(set(self._relations(iri)))),
            tuple(sorted(self.mentioned(iri, *DOMAINS) & self.live)),
            tuple(sorted(ranges & self.live | datatypes)),
        )

    def _find_kinds(self) -> dict[str, ConceptKind]:
        """What each IRI is, by its declaration or else by its use. Class beats instance."""
        declared: dict[str, ConceptKind] = {}
        used: dict[ConceptKind | None, set[str]] = defaultdict(set)
        apparatus = set()
        for subject, predicates in self.about.items():
            types = set(self.resources(subject, TYPE))
            if types & _CLASS_TYPES:
                declared[subject] = "class"
            elif types & _PROPERTY_TYPES:
                declared[subject] = "property"
            elif types & _APPARATUS_TYPES or self._is_datatype(subject):
                apparatus.add(subject)
                continue
            for predicate in predicates.keys() & _IMPLIED.keys():
                of_subject, of_value = _IMPLIED[predicate]
                values = self.members if predicate in _LISTS else self.resources
                used[of_subject].add(subject)
                used[of_value].update(values(subject, predicate))
            if any(not t.startswith(OWL) or t.endswith(("Individual", "Thing")) for t in types):
                used["instance"].add(subject)
            if OWL + "AllDisjointClasses" in types:
                used["class"].update(self.members(subject, OWL + "members"))
        order: tuple[ConceptKind, ...] = ("instance", "property", "class")
        kinds = {iri: kind for kind in order for iri in used[kind] - apparatus} | declared
        return {iri: kind for iri, kind in kinds.items() if self._has_name(iri)}

    def _is_datatype(self, subject: str) -> bool:
        twins = self.resources(subject, OWL + "equivalentClass")
        return any(t.startswith(XSD) or RDFS + "Datatype" in self.resources(t, TYPE) for t in twins)

    def _has_name(self, iri: str) -> bool:
        """A serial number that is only referred to belongs to some other file."""
        is_described = not self.about.get(iri, {}).keys() <= {TYPE, *SAME}
        is_typed = any(map(is_named, self.resources(iri, TYPE)))
        return is_named(iri) and (is_described or is_typed or not is_opaque(iri))

    def _is_obsolete(self, iri: str) -> bool:
        """Whether its authors have withdrawn it."""
        flags = self.literals(iri, OWL + "deprecated")
        return (
            any(flag.text.strip().lower() in ("true", "1") for flag in flags)
            or bool(self.literals(iri, _RETIRED))
            or not _OBSOLETE_TYPES.isdisjoint(self.resources(iri, TYPE))
            or OBO_IN_OWL + "ObsoleteClass" in self.resources(iri, SUBCLASS)
        )

    def _labels(self, iri: str) -> tuple[Label, ...]:
        """Its own names, then those of its equivalents."""
        twins = set(filter(self._has_name, self.resources(iri, *SAME))) - self._obsolete
        layers = (lexical_layer(name, self._stated_labels(name)) for name in (iri, *sorted(twins)))
        return tuple(dict.fromkeys(label for layer in layers for label in layer))

    def _stated_labels(self, iri: str) -> Iterator[tuple[int, Literal]]:
        for predicate in self.about.get(iri, ()):
            if predicate in LABEL_RANKS:
                for label in self.literals(iri, predicate):
                    yield LABEL_RANKS[predicate], label
            elif predicate in _XL_RANKS:
                for node in self.resources(iri, predicate):
                    for label in self.literals(node, SKOSXL + "literalForm"):
                        yield _XL_RANKS[predicate], label

    def _conditions(self, iri: str) -> set[str]:
        """The classes and class expressions that hold for it."""
        if self._kinds[iri] == "property":
            return set(self.resources(iri, SUBPROPERTY, OWL + "equivalentProperty"))
        if self._kinds[iri] == "instance":
            stated = self.resources(iri, TYPE)
        else:
            stated = self.resources(iri, SUBCLASS, SKOS + "broader", OWL + "equivalentClass")
            stated += self.members(iri, OWL + "intersectionOf")
        return self.operands(stated, OWL + "intersectionOf") | self._unions.get(iri, set())

    def _parents(self, iri: str) -> tuple[str, ...]:
        # A live term under an obsolete one moves up to that one's parents.
        above = closure(
            self._conditions(iri), lambda p: self._conditions(p) if p in self._obsolete else ()
        )
        kind = "property" if self._kinds[iri] == "property" else "class"
        return tuple(sorted(p for p in (above - {iri}) & self.live if self._kinds[p] == kind))

    def _relations(self, iri: str) -> Iterator[tuple[str, str]]:
        for predicate in self.about.get(iri, ()):
            if predicate == SKOS + "related" or predicate in self.live:
                yield from product([predicate], self.live & set(self.resources(iri, predicate)))
        for restriction in self._conditions(iri):
            if any(n.text == "0" for n in self.literals(restriction, *_AT_MOST)):
                continue  # "has no X" is the opposite of a relation
            targets = self.mentioned(restriction, *FILLERS, OWL + "hasValue")
            for expression in [target for target in targets if target.startswith("_:")]:
                targets.update(self.members(expression, OWL + "oneOf"))
            predicates = set(self.resources(restriction, OWL + "onProperty"))
            yield from product(predicates & self.live, targets & self.live)
