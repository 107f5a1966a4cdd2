"""Semantic annotation: a page's own metadata, validated against the ontology and in its terms."""

import hashlib
import html
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Literal as OneOf

from msgspec import Struct

from t2s_project.knowledge.model import Concept, Knowledge
from t2s_project.knowledge.rdf.extract import skim
from t2s_project.knowledge.rdf.triples import (
    RDFS,
    SCHEMA,
    TYPE,
    XSD,
    Literal,
    Node,
    Triple,
    one_spelling,
)
from t2s_project.knowledge.readers.concepts import closure
from t2s_project.knowledge.readers.labels import LABEL_RANKS, TITLE, local_name, split_name
from t2s_project.knowledge.readers.source import tidy
from t2s_project.text.terms import Label

Validity = OneOf["valid", "unknown class", "unknown property", "wrong domain", "wrong range"]

# These describe the page as a page, so sharing a name with a class of some field means nothing.
FURNITURE = frozenset(
    SCHEMA + name
    for name in """Thing CreativeWork WebPage WebSite Article NewsArticle BlogPosting Blog Comment
    Question Answer Review Rating Offer Table ImageObject VideoObject ItemList ListItem
    BreadcrumbList SiteNavigationElement PropertyValue Language CommentAction""".split()
)
_DATE = r"-?\d{4,}-\d\d-\d\d"
_FORMS = {
    **dict.fromkeys(("integer", "int", "long", "short"), r"[+-]?\d+"),
    **dict.fromkeys(("nonNegativeInteger", "positiveInteger"), r"\+?\d+"),
    **dict.fromkeys(("decimal", "float", "double"), r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?"),
    "boolean": "true|false|0|1",
    "date": _DATE + r"(Z|[+-]\d\d:\d\d)?",
    "dateTime": _DATE + r"T\d\d:\d\d.*",
}

MAX_PAGE_LABELS = 60  # of one page, so that stuffed markup cannot outweigh its text
MAX_INSTANCES = 30
MAX_NAME_WORDS = 8

# Who made a page, and how to get around its site, is not what it is about.
_CREDITS = frozenset(
    SCHEMA + name for name in "author creator publisher editor copyrightHolder reviewedBy".split()
)


class Checker:
    """An ontology, arranged for checking."""

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self._concepts = {one_spelling(concept.iri): concept for concept in concepts}
        self.ancestors = cache(self._ancestors)

    @cached_property
    def _by_name(self) -> dict[str, Concept]:
        own = [c for iri, c in self._concepts.items() if c.kind == "class" and SCHEMA not in iri]
        by_label = {concept.labels[0].text.casefold(): concept for concept in own}
        return by_label | {_spoken(concept.iri): concept for concept in own}

    @cached_property
    def _local_names(self) -> set[str]:
        return {local_name(c.iri) for c in self._concepts.values() if c.kind == "class"}

    def find(self, iri: str) -> Concept | None:
        """The concept with this IRI."""
        return self._concepts.get(one_spelling(iri))

    def find_class(self, iri: str) -> Concept | None:
        """The class with this IRI; failing that, the namesake of a schema.org type."""
        iri = one_spelling(iri)
        if (concept := self._concepts.get(iri)) is not None:
            return concept if concept.kind == "class" else None
        is_telling = iri.startswith(SCHEMA) and iri not in FURNITURE
        return self._by_name.get(_spoken(iri)) if is_telling else None

    def may_be_class(self, name: str) -> bool:
        """Whether a type as markup writes it, perhaps abbreviated, can be a known class."""
        local = local_name(name)
        if name.startswith("http"):
            return bool(self.find_class(name))
        may_be_schema = name in (local, f"schema:{local}")
        return local in self._local_names or bool(may_be_schema and self.find_class(SCHEMA + local))

    def _ancestors(self, iri: str) -> set[str]:
        """The concept and all above it."""
        return closure([iri], lambda each: found.parents if (found := self.find(each)) else ())

    def fits(self, classes: Iterable[str], allowed: Sequence[str]) -> bool:
        """Whether something of these classes is one of those allowed, or either is unstated."""
        above = [self.ancestors(iri) for iri in classes]
        return not above or not allowed or any(not a.isdisjoint(allowed) for a in above)

    def limits(self, relation: Concept) -> tuple[list[str], list[str]]:
        """A property's domains and ranges: its own, else those that it inherits."""
        above = [c for iri in self.ancestors(relation.iri) if (c := self.find(iri))]
        return (
            list(relation.domains) or [iri for concept in above for iri in concept.domains],
            list(relation.ranges) or [iri for concept in above for iri in concept.ranges],
        )


class PageDescription:
    """A page's triples, with the known classes and the names of each node."""

    def __init__(self, triples: Sequence[Triple], checker: Checker) -> None:
        self._triples, self.checker = triples, checker
        self.classes: dict[str, set[str]] = defaultdict(set)
        self.names: dict[str, list[Literal]] = defaultdict(list)
        for subject, predicate, value in triples:
            if isinstance(value, Literal):
                if LABEL_RANKS.get(predicate, TITLE + 1) <= TITLE:
                    self.names[subject].append(value)
            elif predicate == TYPE and (known := checker.find_class(value)):
                self.classes[subject].add(known.iri)

    def verdicts(self) -> list[tuple[Triple, Validity]]:
        """Each triple with its verdict. What a page leaves unsaid is never held against it."""
        return [(triple, self._verdict(*triple)) for triple in self._triples]

    def _verdict(self, subject: str, predicate: str, value: Node) -> Validity:
        if predicate == TYPE:
            is_known = isinstance(value, str) and self.checker.find_class(value)
            return "valid" if is_known else "unknown class"
        relation = self.checker.find(predicate)
        if relation is None or relation.kind != "property":
            is_name = predicate in LABEL_RANKS and self._classes_of(subject)
            return "valid" if is_name else "unknown property"
        domains, ranges = self.checker.limits(relation)
        if not self.checker.fits(self._classes_of(subject), domains):
            return "wrong domain"
        return "valid" if not ranges or self._in_range(value, ranges) else "wrong range"

    def _in_range(self, value: Node, ranges: list[str]) -> bool:
        datatypes = [iri for iri in ranges if iri.startswith(XSD) or iri == RDFS + "Literal"]
        if isinstance(value, str):
            is_allowed = len(datatypes) < len(ranges) or XSD + "anyURI" in datatypes
            return is_allowed and self.checker.fits(self._classes_of(value), ranges)
        if any(one_spelling(iri).startswith(SCHEMA) for iri in ranges):
            return True  # schema.org lets text stand for any value
        forms = (_FORMS.get(local_name(iri), "(?s).*") for iri in datatypes)
        return any(re.fullmatch(form, value.text.strip()) for form in forms)

    def _classes_of(self, node: str) -> set[str]:
        known = self.checker.find(node)
        declared = known.parents if known and known.kind == "instance" else ()
        return {*self.classes.get(node, ()), *declared}


def _spoken(iri: str) -> str:
    return split_name(local_name(iri)).casefold()


class PageAnnotations(Struct, frozen=True):
    """Each label and instance appears once."""

    labels: tuple[str, ...] = ()  # of the classes and properties used validly; instances' names
    instances: tuple[tuple[str, str], ...] = ()  # name and class IRI


class Annotations:
    """Reads the JSON-LD, microdata and RDFa of pages, and RDF documents."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._checker = Checker(knowledge.concepts)

    def read(self, url: str, body: bytes, headers: Mapping[str, str]) -> PageAnnotations:
        """The annotations of a response. Malformed metadata gives none; nothing is raised."""
        checker = self._checker
        page = describe_subject(skim(url, body, headers, checker.may_be_class), checker)
        instances = found_instances(page)
        used = (
            checker.find_class(str(value)) if predicate == TYPE else checker.find(predicate)
            for (_, predicate, value), verdict in page.verdicts()
            if verdict == "valid" and predicate not in LABEL_RANKS
        )
        labels = [concept.labels[0].text for concept in used if concept]
        labels += [name for name, _ in instances]
        return PageAnnotations(tuple(dict.fromkeys(labels))[:MAX_PAGE_LABELS], instances)


def describe_subject(triples: Sequence[Triple], checker: Checker) -> PageDescription:
    """The description of what a page is about: without its authors and its publisher."""
    credited = {value for _, predicate, value in triples if one_spelling(predicate) in _CREDITS}
    return PageDescription([triple for triple in triples if triple[0] not in credited], checker)


def found_instances(description: PageDescription) -> tuple[tuple[str, str], ...]:
    """The (name, class IRI) pairs of the named nodes of known classes."""
    pairs = (
        (name, iri)
        for node, classes in description.classes.items()
        for literal in description.names.get(node, ())
        if (name := usable_name(literal.text))
        for iri in sorted(classes)
        if one_spelling(iri) not in FURNITURE
    )
    return tuple(dict.fromkeys(pairs))[:MAX_INSTANCES]


def usable_name(text: str) -> str:
    """The text as a label; "" if it is a headline, a URL or no word at all.

    >>> usable_name("Fish &amp; Chips"), usable_name("https://example.org/"), usable_name("42")
    ('Fish & Chips', '', '')
    """
    name = tidy(html.unescape(text[:200]))
    is_short = 3 <= len(name) <= 80 and len(name.split()) <= MAX_NAME_WORDS
    is_words = name.isprintable() and "://" not in name and any(map(str.isalpha, name))
    return name if is_short and is_words else ""


def with_instances(knowledge: Knowledge, pairs: Iterable[tuple[str, str]]) -> Knowledge:
    """The knowledge with these (name, class IRI) pairs as instances, whatever their order.

    A name that the ontology already uses keeps its meaning.
    """
    classes = {concept.iri for concept in knowledge.concepts if concept.kind == "class"}
    taken = {label.text.casefold() for concept in knowledge.concepts for label in concept.labels}
    found: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for name, iri in pairs:
        if iri in classes and name.casefold() not in taken:
            found[name.casefold()].add((name, iri))
    instances = (
        Concept(
            "urn:t2s:found:" + hashlib.sha256(key.encode()).hexdigest()[:16],
            "instance",
            (Label(min(claims)[0]),),
            tuple(sorted({iri for _, iri in claims})),
        )
        for key, claims in sorted(found.items())
    )
    return Knowledge(knowledge.classes, (*knowledge.concepts, *instances))
