"""Claims from a page's own metadata."""

from collections.abc import Iterator

from t2s_project.knowledge.annotations import describe_subject, found_instances, usable_name
from t2s_project.knowledge.conformance import FURNITURE, Checker, PageDescription
from t2s_project.knowledge.model import Concept
from t2s_project.knowledge.rdf.triples import TYPE, Literal, Triple, is_named, one_spelling
from t2s_project.knowledge.readers.labels import (
    LABEL_RANKS,
    SYNONYM,
    as_label,
    is_opaque,
    local_name,
    split_name,
)
from t2s_project.metadata.mentions import LabelIndex, name_key
from t2s_project.metadata.proposals import Claim, Sighting, Term, coined, known


def stated_claims(triples: list[Triple], checker: Checker, index: LabelIndex) -> Iterator[Sighting]:
    """Named things of known classes, their other names and relations, and unknown types."""
    page = _Page(describe_subject(triples, checker), checker, index)
    yield from page.instances()
    for triple, verdict in checker.check(page.description):
        if verdict == "unknown class":
            yield from page.new_class(triple)
        elif verdict == "valid" and triple[1] != TYPE:
            yield from page.synonym(triple) if triple[1] in LABEL_RANKS else page.relation(triple)


class _Page:
    def __init__(self, description: PageDescription, checker: Checker, index: LabelIndex) -> None:
        self.description = description
        self._checker = checker
        self._index = index

    def instances(self) -> Iterator[Sighting]:
        for name, iri in found_instances(self.description):
            if name_key(name) not in self._index.concepts and (parent := self._checker.find(iri)):
                claim = Claim("instance", coined(name), known(parent))
                yield Sighting(claim, "metadata", f"{name}, of type {local_name(iri)}")

    def new_class(self, triple: Triple) -> Iterator[Sighting]:
        """An unknown type of a node that has a known one as well is likely a subclass of that."""
        subject, _, value = triple
        iri = one_spelling(value) if isinstance(value, str) else "_:"
        label = split_name(local_name(iri))
        if not is_named(iri) or iri in FURNITURE or is_opaque(iri) or self._checker.find(iri):
            return
        if name_key(label) not in self._index.concepts:
            parents = [
                self._checker.find(p) for p in sorted(self.description.classes.get(subject, ()))
            ]
            parent = next((known(concept) for concept in parents if concept), None)
            if parent or self.description.names.get(subject):  # not mere structure, like an address
                yield Sighting(
                    Claim("concept", Term(label, iri), parent), "metadata", f"type {iri}"
                )

    def synonym(self, triple: Triple) -> Iterator[Sighting]:
        subject, predicate, value = triple
        concept = self._identify(subject)
        is_alias = LABEL_RANKS[predicate] >= SYNONYM or self._checker.find(subject)
        if concept and is_alias and isinstance(value, Literal):
            name = usable_name(value.text)
            if name and name_key(name) not in self._index.concepts:
                language = as_label(value).language
                claim = Claim("synonym", Term(name), known(concept), language=language)
                yield Sighting(claim, "metadata", f"{local_name(predicate)}: {name}")

    def relation(self, triple: Triple) -> Iterator[Sighting]:
        """Between the concepts that the nodes are, or else between their classes."""
        subject, predicate, value = triple
        relation = self._checker.find(predicate)
        if relation is None or not isinstance(value, str):
            return
        first, second = (self._identify(node) or self._class(node) for node in (subject, value))
        if not first or not second or one_spelling(first.iri) in FURNITURE:
            return
        if first.iri not in relation.domains or second.iri not in relation.ranges:
            claim = Claim("relation", known(first), known(second), known(relation))
            names = [self._name(subject), local_name(predicate), self._name(value)]
            yield Sighting(claim, "metadata", " ".join(names))

    def _identify(self, node: str) -> Concept | None:
        """The concept that has the node's IRI, or its name and a class that agrees."""
        if concept := self._checker.find(node):
            return concept
        classes = sorted(self.description.classes.get(node, ()))
        for name in self.description.names.get(node, ()):
            concept = self._index.concepts.get(name_key(name.text[:200]))
            if concept and classes and self._checker.fits([concept.iri], classes):
                return concept
        return None

    def _class(self, node: str) -> Concept | None:
        return self._checker.find(min(self.description.classes.get(node) or [""]))

    def _name(self, node: str) -> str:
        names = self.description.names.get(node)
        return names[0].text[:80] if names else "(unnamed)" if node.startswith("_:") else node
