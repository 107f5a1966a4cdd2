"""Turtle, N-Triples, RDF/XML and JSON-LD, through rdflib. Importing this module is slow.

JSON-LD contexts are put in place before parsing, so that no parser goes to fetch one.
"""

import json
import logging
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn
from xml.sax.xmlreader import Locator

import rdflib
from lxml import etree, sax
from rdflib.plugins.parsers.jsonld import to_rdf
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler

from t2s_project.errors import T2SError
from t2s_project.knowledge.rdf.triples import (
    OLD_SCHEMA,
    Literal,
    Node,
    RdfError,
    Triple,
    language_tag,
)

# Characters of IRIs. A long prefix, used often, could otherwise fill the memory from a small file.
_PER_TRIPLE = 1000
_IN_ALL = 10_000_000
XML = "http://www.w3.org/XML/1998/namespace"
XML_BASE, XML_LANG = f"{{{XML}}}base", f"{{{XML}}}lang"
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

# A context's URL to its parsed JSON document; None leaves it out.
FindContext = Callable[[str], Any]

_SCHEMA_CONTEXT = re.compile(
    r"(https?:)?(//)?(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?#?", re.IGNORECASE
)
_KNOWN_TERMS, _TERM_LENGTH = 10, 10  # of schema.org's context; characters of a short term


def parse_turtle(
    text: str, base: str, blank: str, repaired: Callable[[int], None] = lambda line: None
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
    data: Any, base: str, blank: str, find: FindContext, most: float = math.inf
) -> list[Triple]:
    """The first triples of parsed JSON, its named graphs merged. `find` supplies the contexts."""
    sink = _Sink(blank, most)
    if isinstance(data, dict | list):
        with guarded(), suppress(_Full):
            to_rdf(_inline_contexts(data, find), sink, base, version=1.1)
    return sink.found


def known_context(url: str) -> dict[str, Any] | None:
    """The gist of schema.org's context, which nearly every page names; None for any other."""
    if not _SCHEMA_CONTEXT.fullmatch(url.strip()):
        return None
    links = ("url", "sameAs", "image", "logo", "contentUrl", "mainEntityOfPage")
    terms = {name: {"@id": OLD_SCHEMA + name, "@type": "@id"} for name in links}
    aliases = {"@vocab": OLD_SCHEMA, "schema": OLD_SCHEMA, "id": "@id", "type": "@type"}
    return {"@context": aliases | terms}


def _inline_contexts(data: Any, find: FindContext, within: tuple[str, ...] = ()) -> Any:
    """A copy of the JSON in which no context is given by URL, and no language tag is bad."""
    if isinstance(data, list):
        return [_inline_contexts(item, find, within) for item in data]
    if not isinstance(data, dict):
        return data
    copy: dict[str, Any] = {}
    for context in _resolve_contexts(data.get("@import", []), find, within):
        copy |= context or {}
    for key, value in data.items():
        if key == "@context":
            copy[key] = _resolve_contexts(value, find, within) if value is not None else None
        elif key == "@language" and isinstance(value, str):
            copy[key] = language_tag(value) or None
        elif key != "@import":
            copy[key] = _inline_contexts(value, find, within)
    return copy


def _resolve_contexts(value: Any, find: FindContext, within: tuple[str, ...]) -> list[Any]:
    """The value of "@context" as a flat list of objects; None in it resets the context."""
    if isinstance(value, list):
        return [context for item in value for context in _resolve_contexts(item, find, within)]
    if not isinstance(value, str):
        return [_inline_contexts(value, find, within) if isinstance(value, dict) else None]
    if value in within:
        raise RdfError(f"the context {value} includes itself")
    document = find(value)
    if not isinstance(document, dict):
        return [{}]
    return _resolve_contexts(document.get("@context", {}), find, (*within, value))


def context_work(data: Any) -> int:
    """About how many terms a parser may have to define: it reads an inner context at each use."""
    objects, contexts, waiting = 0, [], [data]
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            objects += 1
            contexts += [str(value["@context"])] if "@context" in value else []
            waiting += (inner for key, inner in value.items() if key != "@context")
    has_inner = len(contexts) > 1 or any("@context" in context for context in contexts)
    return objects * (_KNOWN_TERMS + max(map(len, contexts)) // _TERM_LENGTH) if has_inner else 0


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


def parse_rdf_xml(root: etree._Element, base: str, blank: str) -> list[Triple]:
    """The triples of RDF/XML. rdflib gets the checked tree's events, and never sees a DTD."""
    for element in root.iter(etree.Element):
        if written := element.get(XML_LANG):
            element.set(XML_LANG, language_tag(written))
    sink = _Sink(blank)
    handler = _RdfXmlHandler(sink, root, base)
    with guarded(lambda: handler.line):
        sax.saxify(root, handler)
    return sink.found


class _RdfXmlHandler(RDFXMLHandler, Locator):
    """Knows the line that it has come to."""

    def __init__(self, sink: rdflib.Graph, root: etree._Element, base: str) -> None:
        super().__init__(sink)
        self.setDocumentLocator(self)
        self.startPrefixMapping("xml", XML)
        self._base, self._elements, self.line = base, root.iter(), root.sourceline

    def getSystemId(self) -> str:
        return self._base

    def startElementNS(self, name: Any, qname: Any, attrs: Any) -> None:
        self.line = next(self._elements).sourceline
        super().startElementNS(name, qname, attrs)

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)  # without rdflib's account of the place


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
def guarded(line: Callable[[], int | None] = lambda: None) -> Iterator[None]:
    """Run a parser quietly. What it raises becomes an RdfError."""
    try:
        with quiet_rdflib():
            yield
    except (RdfError, T2SError):
        raise
    except RecursionError:
        raise RdfError("nested too deeply", line()) from None
    except Exception as error:  # rdflib's parsers fail with whatever their input provokes
        detail = str(error).partition("\n")[0][:200]
        raise RdfError(f"malformed RDF: {detail}", line()) from None
