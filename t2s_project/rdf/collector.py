"""Gathers one page's triples, within limits that keep a hostile page cheap."""

from urllib.parse import urljoin

from lxml import etree

from t2s_project.rdf.triples import Node, RdfError, Triple

MAX_TRIPLES = 50_000  # of one page
MAX_STEPS = 1_000_000  # elements visited; nesting and itemref can visit one many times
MAX_NAMESPACE = 500  # characters of a prefix's or a vocabulary's IRI
MAX_CHARACTERS = 30_000_000  # of all triples, since a long IRI can be used again and again
_STEP_CHARACTERS = 30  # of an element's text, that count as a step


class Collector:
    """The triples so far. Passing a limit raises RdfError and keeps them."""

    def __init__(
        self, base: str, blank: str = "b", limit: int = MAX_TRIPLES, longest: int = MAX_CHARACTERS
    ) -> None:
        self.base = base
        self.limit, self._longest = limit, longest
        self.triples: list[Triple] = []
        self._blank = blank
        self._blanks = 0
        self._steps = 0
        self._characters = 0

    def add(self, subject: str, predicate: str, value: Node) -> None:
        size = len(value) if isinstance(value, str) else sum(map(len, value))
        self._characters += len(subject) + len(predicate) + size
        if len(self.triples) >= self.limit or self._characters > MAX_CHARACTERS:
            raise RdfError("more metadata than the limit for one page")
        self.triples.append((subject, predicate, value))

    def blank(self) -> str:
        """A new blank node."""
        self._blanks += 1
        return f"_:{self._blank}x{self._blanks}"

    def resolve(self, reference: str) -> str:
        """An absolute IRI; a blank node if the reference is malformed."""
        reference = reference.strip()
        if reference.startswith(("http://", "https://")):
            return reference
        try:
            return urljoin(self.base, reference)
        except ValueError:
            return self.blank()

    def step(self, cost: int = 1) -> None:
        self._steps += cost
        if self._steps > MAX_STEPS:
            raise RdfError("markup too tangled to read its metadata")

    def text(self, element: etree._Element) -> str:
        """An element's text, with single spaces."""
        pieces, size = [], 0
        for event, inner in etree.iterwalk(element, events=("start", "end")):
            if event == "start":
                is_text = inner is element or inner.tag not in ("script", "style")
                piece = inner.text if is_text else None
            else:
                piece = None if inner is element else inner.tail
            pieces.append(piece or "")
            self.step(1 + len(pieces[-1]) // _STEP_CHARACTERS)
            if (size := size + len(pieces[-1])) > self._longest:
                break
        return " ".join("".join(pieces)[: self._longest].split())
