"""Which IRIs of an ontology are its classes, its properties and its instances."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from t2s_project.knowledge.readers.graph import SAME, Graph
from t2s_project.knowledge.readers.labels import is_opaque
from t2s_project.knowledge.readers.namespaces import (
    OBO_IN_OWL,
    SKOSXL,
    SUBCLASS,
    SUBPROPERTY,
    is_named,
)
from t2s_project.rdf.triples import OLD_SCHEMA, OWL, RDF, RDFS, SCHEMA, SKOS, TYPE, XSD

Kind = Literal["class", "property", "instance"]

_CLASS_TYPES = {OWL + "Class", RDFS + "Class", SKOS + "Concept"}
_PROPERTY_TYPES = {RDF + "Property"} | {
    f"{OWL}{kind}Property"
    for kind in (
        *("Object", "Datatype", "Functional", "InverseFunctional", "Transitive"),
        *("Symmetric", "Asymmetric", "Reflexive", "Irreflexive"),
    )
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
_IMPLIED: dict[str, tuple[Kind | None, Kind | None]] = {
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


def kinds_of(graph: Graph) -> dict[str, Kind]:
    """What each IRI is, by its declaration or else by its use. Class beats instance."""
    declared: dict[str, Kind] = {}
    used: dict[Kind | None, set[str]] = defaultdict(set)
    apparatus = set()
    for subject in graph.about:
        types = set(graph.resources(subject, TYPE))
        if types & _CLASS_TYPES:
            declared[subject] = "class"
        elif types & _PROPERTY_TYPES:
            declared[subject] = "property"
        elif types & _APPARATUS_TYPES or _is_datatype(graph, subject):
            apparatus.add(subject)
            continue
        for kind, iris in _uses(graph, subject):
            used[kind].update(iris)
    order: tuple[Kind, ...] = ("instance", "property", "class")
    kinds = {iri: kind for kind in order for iri in used[kind] - apparatus} | declared
    return {iri: kind for iri, kind in kinds.items() if is_named(iri) and has_name(graph, iri)}


def _is_datatype(graph: Graph, subject: str) -> bool:
    twins = graph.resources(subject, OWL + "equivalentClass")
    return any(
        twin.startswith(XSD) or RDFS + "Datatype" in graph.resources(twin, TYPE) for twin in twins
    )


def has_name(graph: Graph, iri: str) -> bool:
    """A serial number that is only referred to belongs to some other file."""
    is_described = not graph.about.get(iri, {}).keys() <= {TYPE, *SAME}
    return is_described or not is_opaque(iri) or any(map(is_named, graph.resources(iri, TYPE)))


def _uses(graph: Graph, subject: str) -> Iterator[tuple[Kind | None, list[str]]]:
    for predicate in graph.about[subject].keys() & _IMPLIED.keys():
        of_subject, of_value = _IMPLIED[predicate]
        values = graph.members if predicate in _LISTS else graph.resources
        yield of_subject, [subject]
        yield of_value, values(subject, predicate)
    types = graph.resources(subject, TYPE)
    if any(not t.startswith(OWL) or t.endswith(("Individual", "Thing")) for t in types):
        yield "instance", [subject]
    if OWL + "AllDisjointClasses" in types:
        yield "class", graph.members(subject, OWL + "members")


def is_obsolete(graph: Graph, iri: str) -> bool:
    """Whether its authors have withdrawn it."""
    flags = graph.literals(iri, OWL + "deprecated")
    return (
        any(flag.text.strip().lower() in ("true", "1") for flag in flags)
        or bool(graph.literals(iri, _RETIRED))
        or not _OBSOLETE_TYPES.isdisjoint(graph.resources(iri, TYPE))
        or OBO_IN_OWL + "ObsoleteClass" in graph.resources(iri, SUBCLASS)
    )
