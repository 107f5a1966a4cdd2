"""An ontology's triples, indexed for compiling."""

from collections.abc import Callable, Iterable

from t2s_project.rdf.triples import OWL, RDF, SKOS, Literal, Node, Triple

SAME = (OWL + "equivalentClass", OWL + "equivalentProperty", OWL + "sameAs")
_SYMMETRIC = {*SAME, SKOS + "related"}


class Graph:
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
        cells = closure(self.resources(subject, *predicates), self._rest)
        return [item for cell in cells for item in self.resources(cell, RDF + "first")]

    def _rest(self, cell: str) -> list[str]:
        return self.resources(cell, RDF + "rest")

    def operands(self, expressions: Iterable[str], *operators: str) -> set[str]:
        """The expressions, and all that they are built from with these operators."""
        return closure(
            expressions, lambda e: self.members(e, *operators) if e.startswith("_:") else ()
        )

    def mentioned(self, subject: str, *predicates: str) -> set[str]:
        """The values of these predicates, with unions and intersections taken apart."""
        values = self.resources(subject, *predicates)
        return self.operands(values, OWL + "unionOf", OWL + "intersectionOf")


def closure(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    """All that repeated steps reach, the start included. Cycles and depth do no harm."""
    seen = set(start)
    waiting = list(seen)
    while waiting:
        new = set(step(waiting.pop())) - seen
        seen |= new
        waiting.extend(new)
    return seen
