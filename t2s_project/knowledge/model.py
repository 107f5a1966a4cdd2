"""Taxonomies and ontologies as plain data, whatever file they came from."""

from typing import Literal

from msgspec import Struct

from t2s_project.text.terms import Label

ConceptKind = Literal["class", "property", "instance"]


class TaxonomyClass(Struct, frozen=True, array_like=True):
    """One class of the subject tree."""

    path: tuple[str, ...]  # the names from the root down; a name may hold a slash
    terms: tuple[Label, ...] = ()  # other names, and words typical of the class
    senses: tuple[str, ...] = ()  # WordNet 3.0 senses, such as "bird.n.01"
    iri: str | None = None  # the ontology class that is its domain


class Relation(Struct, frozen=True, array_like=True):
    """An edge from a concept to another, through a property."""

    property: str
    target: str


class Concept(Struct, frozen=True, array_like=True):
    """A class, property or instance. All references are IRIs."""

    iri: str
    kind: ConceptKind
    labels: tuple[Label, ...]  # the preferred one first
    parents: tuple[str, ...] = ()  # superclasses, superproperties or types; cycles can occur
    relations: tuple[Relation, ...] = ()
    domains: tuple[str, ...] = ()  # of a property
    ranges: tuple[str, ...] = ()


class Knowledge(Struct, frozen=True, omit_defaults=True):
    """The taxonomy and the merged ontologies of one crawl."""

    classes: tuple[TaxonomyClass, ...]  # every parent comes before its children
    concepts: tuple[Concept, ...]
    from_taxonomy: tuple[str, ...] = ()  # the concepts that only the taxonomy's file has
