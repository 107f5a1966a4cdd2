"""Turtle, N-Triples, RDF/XML and JSON-LD, through rdflib. Importing this module is slow."""

import json
import logging
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from xml.sax.xmlreader import AttributesNSImpl, Locator

import rdflib
from lxml import etree
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser

from t2s_project.knowledge.rdf.contexts import FindContext, inline_contexts, known_context
from t2s_project.knowledge.rdf.triples import Literal, Node, RdfError, Triple, language_tag

# Characters of IRIs. A long prefix, used often, could otherwise fill the memory from a small file.
_PER_TRIPLE = 1000
_IN_ALL = 10_000_000
_XML_LANG = "http://www.w3.org/XML/1998/namespace", "lang"
_STRING = r"|".join(
    rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}(?!{q})))*+{q * 3}|{q}(?:[^{q}\\\n]++|\\.)*+{q}"
    for q in "\"'"
)
# IRIs, comments and escapes are matched only so that nothing inside them is.
_TURTLE_SLIPS = re.compile(
    r"<[^<>\s]*+>|#[^\n]*+|\\."
    rf"|(?P<string>{_STRING})(?:@(?P<tag>[^\s,;\])]*?)(?=\.?(?:[\s,;\])]|$)))?"
    r"|(?P<stop>\.)(?=(?:\s|#[^\n]*+)*+\])",
    re.DOTALL,
)


def parse_turtle(
    text: str, base: str, blank: str = "b", repaired: Callable[[int], None] = lambda line: None
) -> list[Triple]:
    """The triples of Turtle or N-Triples. Blank nodes' ids start with `blank`.

    `repaired` is told of each line with a full stop before a `]`, which is passed over.
    """
    text, sink = _without_slips(text, repaired), _Sink(blank)
    parser = SinkParser(RDFSink(sink), baseURI=base, turtle=True)  # `Graph.parse` hides its place
    with guarded(lambda: text.count("\n", 0, parser.startOfLine) + 1):
        try:
            parser.loadBuf(text + "\n")
        except BadSyntax as error:
            # rdflib's own count of lines drifts, as it counts again whenever it backtracks.
            *_, at, why = error.args
            at = at if at >= 0 else min(parser.startOfLine, len(text.rstrip()))
            raise RdfError(f"bad Turtle: {why}", text.count("\n", 0, at) + 1) from None
    return sink.found


def _without_slips(turtle: str, repaired: Callable[[int], None]) -> str:
    """Published files hold `. ]`, which older parsers allowed, and language tags that are none."""
    line, counted = 1, 0

    def mended(found: re.Match[str]) -> str:
        nonlocal line, counted
        if found["stop"]:
            line, counted = line + turtle.count("\n", counted, found.start()), found.start()
            repaired(line)
            return " "
        if found["tag"] is None:
            return found[0]
        tag = language_tag(found["tag"])
        return found["string"] + (tag and f"@{tag}")

    return _TURTLE_SLIPS.sub(mended, turtle)


@contextmanager
def reading_json() -> Iterator[None]:
    """Turn the JSON decoder's errors into ours."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise RdfError(f"bad JSON: {error.msg}", error.lineno) from None
    except (RecursionError, ValueError):
        raise RdfError("nested too deeply, or holds too long a number") from None


def parse_json_ld(
    data: Any,
    base: str,
    blank: str = "b",
    find: FindContext = known_context,
    most: float = math.inf,
) -> list[Triple]:
    """The first triples of parsed JSON, its named graphs merged. `find` supplies the contexts."""
    from rdflib.plugins.parsers.jsonld import to_rdf

    sink = _Sink(blank, most)
    if isinstance(data, dict | list):
        try:
            inlined = inline_contexts(data, find)
        except RecursionError:
            raise RdfError("nested too deeply") from None
        with guarded(), suppress(_Full):
            to_rdf(inlined, sink, base, version=1.1)
    return sink.found


def parse_xml(content: bytes) -> etree._Element:
    """The root element. Entities may abbreviate, but cannot read files or multiply the text."""
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        problem = error.msg.split(", line ")[0].split(", see xml")[0].split(", use XML_")[0]
        if "not defined" in problem and "Entity" in problem:
            problem += " (external entities are never read)"
        raise RdfError(f"bad XML: {problem}", error.lineno) from None


def parse_rdf_xml(root: etree._Element, base: str, blank: str = "b") -> list[Triple]:
    """The triples of RDF/XML. rdflib gets the checked tree's events, and never sees a DTD."""
    from rdflib.plugins.parsers.rdfxml import RDFXMLHandler

    sink = _Sink(blank)
    place = _Place(base)
    handler: Any = RDFXMLHandler(sink)
    handler.setDocumentLocator(place)
    events: Any = etree.iterwalk(root, events=("start", "end", "start-ns", "end-ns"))
    handler.startPrefixMapping("xml", "http://www.w3.org/XML/1998/namespace")
    with guarded(place.getLineNumber, noise=lambda: f"{base}:{place.line}:-1: "):
        for event, item in events:
            if event == "start":
                place.line = item.sourceline
                attributes = {_split_tag(name): value for name, value in item.items()}
                if _XML_LANG in attributes:
                    attributes[_XML_LANG] = language_tag(attributes[_XML_LANG])
                handler.startElementNS(_split_tag(item.tag), None, AttributesNSImpl(attributes, {}))
                handler.characters(item.text or "")
            elif event == "end":
                handler.endElementNS(_split_tag(item.tag), None)
                if item is not root:
                    handler.characters(item.tail or "")
            elif event == "start-ns":
                handler.startPrefixMapping(item[0] or None, item[1])
            else:
                handler.endPrefixMapping(None)
    return sink.found


def _split_tag(tag: str) -> Any:
    namespace, _, name = tag.rpartition("}")
    return namespace[1:] or None, name


class _Place(Locator):
    def __init__(self, base: str) -> None:
        self._base = base
        self.line = 1

    def getSystemId(self) -> str:
        return self._base

    def getLineNumber(self) -> int:
        return self.line


class _Full(Exception):
    """The sink has all the triples that are wanted."""


class _Sink(rdflib.Graph):
    """Takes a parser's triples as a list, at half the cost of an indexed graph."""

    def __init__(self, blank: str, most: float = math.inf) -> None:
        super().__init__(store=rdflib.store.Store(), bind_namespaces="none")
        self.found: list[Triple] = []
        self._most, self._allowance = most, _IN_ALL
        self._blank = blank
        self._blanks: dict[str, str] = {}

    def add(self, triple: Any) -> Any:
        subject, predicate, value = map(self._node, triple)
        if isinstance(subject, str) and isinstance(predicate, str):
            self.found.append((subject, predicate, value))
            tail = value if isinstance(value, str) else value.datatype + value.language
            self._allowance += _PER_TRIPLE - len(subject) - len(predicate) - len(tail)
            if self._allowance < 0:
                raise RdfError("its prefixes expand to IRIs far too long")
            if len(self.found) >= self._most:
                raise _Full

    def bind(self, *args: Any, **kwargs: Any) -> None:
        """Prefixes are of no use here."""

    def _node(self, term: Any) -> Node:
        if type(term) is rdflib.BNode:
            return self._blanks.setdefault(str(term), f"_:{self._blank}{len(self._blanks)}")
        return plain_node(term)


def plain_node(term: Any) -> Node:
    """One of rdflib's terms as ours."""
    if isinstance(term, rdflib.Literal):
        return Literal(str(term), term.language or "", str(term.datatype or ""))
    return f"_:{term}" if type(term) is rdflib.BNode else str(term)


@contextmanager
def quiet_rdflib() -> Iterator[None]:
    """Leave literals as written (a decimal such as 1e999999999 stays short), and log nothing."""
    logger = logging.getLogger("rdflib")
    level, normalize = logger.level, rdflib.NORMALIZE_LITERALS
    logger.setLevel(logging.CRITICAL)
    rdflib.NORMALIZE_LITERALS = False
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        rdflib.NORMALIZE_LITERALS = normalize


@contextmanager
def guarded(
    line: Callable[[], int | None] = lambda: None, noise: Callable[[], str] = str
) -> Iterator[None]:
    """Run a parser quietly. What it raises becomes an RdfError, less the `noise` before it."""
    try:
        with quiet_rdflib():
            yield
    except RdfError:
        raise
    except RecursionError:
        raise RdfError("nested too deeply", line()) from None
    except Exception as error:  # rdflib's parsers fail with whatever their input provokes
        detail = str(error).removeprefix(noise()).partition("\n")[0][:200]
        raise RdfError(f"malformed RDF: {detail}", line()) from None
