"""Check a page's triples against the ontology: classes, properties, domains and ranges."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal as OneOf

from t2s_project.knowledge.model import Concept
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

Verdict = OneOf["valid", "unknown class", "unknown property", "wrong domain", "wrong range"]

# These describe the page as a page, so sharing a name with a class of some field means nothing.
FURNITURE = frozenset(
    SCHEMA + name
    for name in (
        *("Thing", "CreativeWork", "WebPage", "WebSite", "Article", "NewsArticle", "BlogPosting"),
        *("Blog", "Comment", "Question", "Answer", "Review", "Rating", "Offer", "Table"),
        *("ImageObject", "VideoObject", "ItemList", "ListItem", "BreadcrumbList"),
        *("SiteNavigationElement", "PropertyValue", "Language", "CommentAction"),
    )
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


class PageDescription:
    """A page's triples, with the known classes and the names of each node."""

    def __init__(self, triples: Sequence[Triple], checker: "Checker") -> None:
        self.triples = triples
        self.classes: dict[str, set[str]] = defaultdict(set)
        self.names: dict[str, list[Literal]] = defaultdict(list)
        for subject, predicate, value in triples:
            if isinstance(value, Literal):
                if LABEL_RANKS.get(predicate, TITLE + 1) <= TITLE:
                    self.names[subject].append(value)
            elif predicate == TYPE and (known := checker.find_class(value)):
                self.classes[subject].add(known.iri)


class Checker:
    """An ontology, arranged for checking. What a page leaves unsaid is never held against it."""

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self._concepts = {one_spelling(concept.iri): concept for concept in concepts}
        self._ancestors: dict[str, set[str]] = {}

    @cached_property
    def _by_name(self) -> dict[str, Concept]:
        classes = [
            c for iri, c in self._concepts.items() if c.kind == "class" and SCHEMA not in iri
        ]
        by_label = {concept.labels[0].text.casefold(): concept for concept in classes}
        return by_label | {_spoken(concept.iri): concept for concept in classes}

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
        if iri.startswith(SCHEMA) and iri not in FURNITURE:
            return self._by_name.get(_spoken(iri))
        return None

    def may_be_class(self, name: str) -> bool:
        """Whether a type as markup writes it, perhaps abbreviated, can be a known class."""
        local = local_name(name)
        if name.startswith("http"):
            return bool(self.find_class(name))
        may_be_schema = name in (local, f"schema:{local}")
        return local in self._local_names or bool(may_be_schema and self.find_class(SCHEMA + local))

    def ancestors(self, iri: str) -> set[str]:
        """The concept and all above it."""
        if iri not in self._ancestors:
            self._ancestors[iri] = closure(
                [iri], lambda i: c.parents if (c := self.find(i)) else ()
            )
        return self._ancestors[iri]

    def check(self, description: PageDescription) -> Iterator[tuple[Triple, Verdict]]:
        """Each triple with its verdict."""
        for triple in description.triples:
            yield triple, self._verdict(description, *triple)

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

    def _verdict(self, page: PageDescription, subject: str, predicate: str, value: Node) -> Verdict:
        if predicate == TYPE:
            return "valid" if isinstance(value, str) and self.find_class(value) else "unknown class"
        relation = self.find(predicate)
        if relation is None or relation.kind != "property":
            is_name = predicate in LABEL_RANKS and self._classes(page, subject)
            return "valid" if is_name else "unknown property"
        domains, ranges = self.limits(relation)
        if not self.fits(self._classes(page, subject), domains):
            return "wrong domain"
        return "valid" if not ranges or self._in_range(page, value, ranges) else "wrong range"

    def _in_range(self, page: PageDescription, value: Node, ranges: list[str]) -> bool:
        datatypes = [iri for iri in ranges if iri.startswith(XSD) or iri == RDFS + "Literal"]
        if isinstance(value, str):
            is_allowed = len(datatypes) < len(ranges) or XSD + "anyURI" in datatypes
            return is_allowed and self.fits(self._classes(page, value), ranges)
        if any(one_spelling(iri).startswith(SCHEMA) for iri in ranges):
            return True  # schema.org lets text stand for any value
        forms = (_FORMS.get(local_name(iri), "(?s).*") for iri in datatypes)
        return any(re.fullmatch(form, value.text.strip()) for form in forms)

    def _classes(self, page: PageDescription, node: str) -> set[str]:
        known = self.find(node)
        declared = known.parents if known and known.kind == "instance" else ()
        return {*page.classes.get(node, ()), *declared}


def _spoken(iri: str) -> str:
    return split_name(local_name(iri)).casefold()
