"""Semantic annotation: a page's own metadata in the ontology's terms, cheaply for every page."""

import hashlib
import html
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from t2s_project.knowledge.conformance import FURNITURE, Checker, PageDescription
from t2s_project.knowledge.model import Concept, Knowledge
from t2s_project.knowledge.rdf.extract import skim
from t2s_project.knowledge.rdf.triples import SCHEMA, TYPE, Triple, one_spelling
from t2s_project.knowledge.readers.labels import LABEL_RANKS
from t2s_project.knowledge.readers.source import tidy
from t2s_project.text.terms import Label

MAX_PAGE_LABELS = 60  # of one page, so that stuffed markup cannot outweigh its text
MAX_INSTANCES = 30
MAX_NAME_WORDS = 8

# Who made a page, and how to get around its site, is not what it is about.
_CREDITS = frozenset(
    SCHEMA + name for name in "author creator publisher editor copyrightHolder reviewedBy".split()
)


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
