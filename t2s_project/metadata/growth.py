"""Accepted suggestions as Turtle: by themselves, or within the whole ontology."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Sequence

from msgspec.structs import replace

from t2s_project.knowledge.model import Concept, ConceptKind, Knowledge, Relation
from t2s_project.knowledge.rdf.triples import (
    OWL,
    RDF,
    RDFS,
    SKOS,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    Literal,
    Triple,
    turtle,
    turtle_prefixes,
)
from t2s_project.metadata.proposals import Claim, Suggestion
from t2s_project.text.terms import Label

_KINDS = {  # each one's type, and the way to its parents
    "class": (OWL + "Class", SUBCLASS),
    "instance": (OWL + "NamedIndividual", TYPE),
    "property": (RDF + "Property", SUBPROPERTY),
}
_SOURCE = "http://purl.org/dc/terms/source"


def additions(knowledge: Knowledge, accepted: Sequence[Suggestion]) -> str:
    """Turtle for the suggestions. It loads beside the ontology, and also without it."""
    concepts = {concept.iri: concept for concept in knowledge.concepts}
    terms = (t for s in accepted for t in (s.claim.subject, s.claim.target, s.claim.property) if t)
    cited = [concepts[term.iri] for term in terms if term.iri in concepts]
    bare = (Concept(concept.iri, concept.kind, concept.labels[:1]) for concept in cited)
    return _document(bare, accepted, concepts)


def grown_ontology(knowledge: Knowledge, accepted: Sequence[Suggestion]) -> str:
    """Turtle for all that T2S compiled from the ontology, with the suggestions added."""
    concepts = grown_concepts(knowledge, (suggestion.claim for suggestion in accepted))
    return _document(knowledge.concepts, accepted, concepts)


def grown_concepts(knowledge: Knowledge, accepted: Iterable[Claim]) -> dict[str, Concept]:
    """By IRI, the ontology's concepts, and the accepted classes that fit it or one another."""
    concepts = {concept.iri: concept for concept in knowledge.concepts}
    waiting = [claim for claim in accepted if claim.kind == "concept"]
    while fitting := [claim for claim in waiting if fits(claim, concepts)]:
        waiting = [claim for claim in waiting if not fits(claim, concepts)]
        for claim in fitting:
            label, iri = Label(claim.subject.label, claim.language), claim.subject.iri
            old = concepts.get(iri, Concept(iri, "class", (label,)))
            parents = (*old.parents, claim.target.iri) if claim.target else old.parents
            concepts[iri] = replace(old, parents=parents)
    return concepts


def fits(claim: Claim, concepts: Container[str]) -> bool:
    """Whether the ontology with these IRIs has all that the claim builds on."""
    used = (claim.subject, claim.target, claim.property) if claim.property else (claim.target,)
    return all(term.iri in concepts for term in used if term)


def _document(
    old: Iterable[Concept], accepted: Sequence[Suggestion], concepts: dict[str, Concept]
) -> str:
    triples = [triple for concept in old for triple in _concept(concept, concepts)]
    triples += [triple for suggestion in accepted for triple in _suggestion(suggestion, concepts)]
    return "\n".join([*turtle_prefixes(), *turtle(dict.fromkeys(triples))]) + "\n"


def _suggestion(suggestion: Suggestion, concepts: dict[str, Concept]) -> Iterator[Triple]:
    claim = suggestion.claim
    subject, target = claim.subject.iri, claim.target.iri if claim.target else ""
    label = Label(claim.subject.label, claim.language)
    if claim.kind == "synonym":
        subject = target
        yield subject, SKOS + "altLabel", Literal(label.text, label.language)
    elif claim.property:
        yield from _relation(concepts[subject], Relation(claim.property.iri, target), concepts)
    else:
        kind: ConceptKind = "class" if claim.kind == "concept" else "instance"
        yield from _concept(Concept(subject, kind, (label,), (target,) if target else ()), concepts)
    yield from ((subject, _SOURCE, evidence.url) for evidence in suggestion.evidence)


def _concept(concept: Concept, concepts: dict[str, Concept]) -> Iterator[Triple]:
    iri, (declared, is_a) = concept.iri, _KINDS[concept.kind]
    yield iri, TYPE, declared
    for rank, label in enumerate(concept.labels):
        yield iri, SKOS + ("altLabel" if rank else "prefLabel"), Literal(label.text, label.language)
    yield from ((iri, is_a, parent) for parent in concept.parents)
    for relation in concept.relations:
        yield from _relation(concept, relation, concepts)
    yield from _one_of(iri, RDFS + "domain", concept.domains)
    yield from _one_of(iri, RDFS + "range", concept.ranges)


def _relation(concept: Concept, edge: Relation, concepts: dict[str, Concept]) -> Iterator[Triple]:
    """A class has its relations as restrictions, as OWL requires."""
    if concept.kind != "class" or edge.property.startswith(SKOS):
        yield concept.iri, edge.property, edge.target
        return
    restriction = _blank(concept.iri, edge.property, edge.target)
    filler = "someValuesFrom" if concepts[edge.target].kind == "class" else "hasValue"
    yield concept.iri, SUBCLASS, restriction
    yield restriction, TYPE, OWL + "Restriction"
    yield restriction, OWL + "onProperty", edge.property
    yield restriction, OWL + filler, edge.target


def _one_of(iri: str, predicate: str, classes: Sequence[str]) -> Iterator[Triple]:
    """Several domains or ranges are alternatives, which OWL writes as a union."""
    if len(classes) < 2:
        yield from ((iri, predicate, only) for only in classes)
        return
    union = _blank(iri, predicate)
    cells = [f"{union}n{number}" for number in range(len(classes))]
    yield from ((iri, predicate, union), (union, OWL + "unionOf", cells[0]))
    for cell, member, rest in zip(cells, classes, [*cells[1:], RDF + "nil"], strict=True):
        yield from ((cell, RDF + "first", member), (cell, RDF + "rest", rest))


def _blank(*parts: str) -> str:
    return "_:b" + hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
