"""Microdata (the W3C note "Microdata to RDF") and RDFa 1.1 (RDFa Core, section 7.5) as triples.

Left out of RDFa: `inlist` (members become plain values), property copying and XML literals (their
text). Limits keep a hostile page cheap.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urljoin

from lxml import etree

from t2s_project.knowledge.rdf.triples import TYPE, USUAL_PREFIXES, Literal, Node, RdfError, Triple

MAX_TRIPLES = 50_000  # of one page
MAX_VISITS = 1_000_000  # elements visited; nesting and itemref can visit one many times
MAX_NAMESPACE = 500  # characters of a prefix's or a vocabulary's IRI
MAX_TRIPLE_TEXT = 30_000_000  # of all triples, since a long IRI can be used again and again
_STEP_CHARACTERS = 30  # of an element's text, that count as a step

_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_TEXT_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}

_NAMING = ("typeof", "property", "rel", "rev", "datatype")
_RDFA_ATTRIBUTES = {"about", "typeof", "property", "rel", "rev", "resource", "href", "src"}
_SCOPING = {"vocab", "prefix", "lang", "xml:lang"}
# Pages use Open Graph's prefixes without declaring them.
_OPEN_GRAPH = ("article", "book", "fb", "music", "product", "profile", "video")
_PREFIXES = USUAL_PREFIXES | {name: f"http://ogp.me/ns/{name}#" for name in _OPEN_GRAPH}
_TERMS = {"license": "http://www.w3.org/1999/xhtml/vocab#license"}
_DECLARATION = re.compile(r"(?<!\S)([\w.-]+):\s+(\S+)")


class PageTriples:
    """The triples so far. Passing a limit raises RdfError and keeps them."""

    def __init__(
        self, base: str, blank: str = "b", limit: int = MAX_TRIPLES, longest: int = MAX_TRIPLE_TEXT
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
        if len(self.triples) >= self.limit or self._characters > MAX_TRIPLE_TEXT:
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
        if self._steps > MAX_VISITS:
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


def read_microdata(root: etree._Element, out: PageTriples) -> None:
    """Add the triples of every item."""
    items = _MicrodataItems(root, out)
    for element in root.iter():
        if element.get("itemscope") is not None:
            items.subject(element, "")


class _MicrodataItems:
    def __init__(self, root: etree._Element, out: PageTriples) -> None:
        self._root = root
        self._out = out
        self._subjects: dict[etree._Element, str] = {}

    @cached_property
    def _by_id(self) -> dict[str | None, etree._Element]:
        return {element.get("id"): element for element in self._root.findall(".//*[@id]")[::-1]}

    def subject(self, item: etree._Element, vocabulary: str) -> str:
        """The item's node. Its triples are added the first time."""
        if item in self._subjects:
            return self._subjects[item]
        out, given = self._out, item.get("itemid")
        subject = self._subjects[item] = out.resolve(given) if given else out.blank()
        types = [name for name in item.get("itemtype", "").split() if ":" in name]
        for name in types:
            out.add(subject, TYPE, name)
        if types:
            vocabulary = types[0][: max(map(types[0].rfind, "/#:")) + 1]
        for element in self._properties(item):
            value = self._value(element, vocabulary)
            for name in element.get("itemprop", "").split():
                out.step()
                if vocabulary or ":" in name:
                    out.add(subject, name if ":" in name else vocabulary + name, value)
        return subject

    def _properties(self, item: etree._Element) -> Iterator[etree._Element]:
        references = item.get("itemref", "").split()
        waiting = [*item, *(self._by_id[key] for key in references if key in self._by_id)][::-1]
        seen = {item}
        while waiting:
            self._out.step()
            element = waiting.pop()
            if element not in seen:
                seen.add(element)
                if element.get("itemprop"):
                    yield element
                if element.get("itemscope") is None:
                    waiting.extend(reversed(element))

    def _value(self, element: etree._Element, vocabulary: str) -> Node:
        tag = str(element.tag)
        if element.get("itemscope") is not None:
            return self.subject(element, vocabulary)
        # The standard has `content` on <meta> alone, but schema.org's examples put it anywhere.
        if (content := element.get("content")) is not None:
            return Literal(content)
        if tag in _URL_ATTRIBUTES and (link := element.get(_URL_ATTRIBUTES[tag])) is not None:
            return self._out.resolve(link)
        stated = element.get(_TEXT_ATTRIBUTES[tag]) if tag in _TEXT_ATTRIBUTES else None
        return Literal(self._out.text(element) if stated is None else stated)


@dataclass(frozen=True)
class _Scope:
    """What an element inherits."""

    prefixes: dict[str, str]
    subject: str
    object: str
    vocabulary: str = ""
    language: str = ""
    pending: tuple[tuple[str, bool], ...] = ()  # predicates that await a node; True if reversed


def read_rdfa(root: etree._Element, out: PageTriples) -> None:
    """Add the triples of the whole tree."""
    waiting = [(root, _Scope(_PREFIXES, out.base, out.base))]
    while waiting:
        element, scope = waiting.pop()
        attributes = dict(element.items())
        if not _SCOPING.isdisjoint(attributes) or element is root or "typeof" in attributes:
            scope = _declared(scope, attributes, out)
        if not _RDFA_ATTRIBUTES.isdisjoint(attributes):
            scope = _RdfaElement(element, attributes, scope, out).process()
        waiting.extend((child, scope) for child in reversed(element))


def _declared(scope: _Scope, attributes: dict[str, str], out: PageTriples) -> _Scope:
    new = {name[6:]: iri for name, iri in attributes.items() if name.startswith("xmlns:")}
    new |= {name.lower(): iri for name, iri in _DECLARATION.findall(attributes.get("prefix", ""))}
    new = {name: iri[:MAX_NAMESPACE] for name, iri in new.items()}
    out.step(len(scope.prefixes) if new else 1)
    return replace(
        scope,
        prefixes=scope.prefixes | new if new else scope.prefixes,
        vocabulary=attributes.get("vocab", scope.vocabulary).strip()[:MAX_NAMESPACE],
        language=attributes.get("xml:lang", attributes.get("lang", scope.language)),
    )


class _RdfaElement:
    """One element that has RDFa attributes."""

    def __init__(
        self, element: etree._Element, attributes: dict[str, str], scope: _Scope, out: PageTriples
    ) -> None:
        out.step(sum(len(attributes.get(key, "")) for key in _NAMING) // 4)
        self._element = element
        self._attributes = attributes
        self._scope = scope
        self._out = out
        self._is_typed = "typeof" in attributes
        self._has_property = "property" in attributes
        self._is_literal = "content" in attributes or "datatype" in attributes
        # Beside `property`, HTML's own link types such as "nofollow" do not count.
        links = [
            (n, key == "rev") for key in ("rel", "rev") for n in attributes.get(key, "").split()
        ]
        links = [(name, back) for name, back in links if ":" in name or not self._has_property]
        self._has_links = bool(links)
        self._links = tuple((iri, back) for name, back in links if (iri := self._term(name)))

    def process(self) -> _Scope:
        """Add its triples, and give the scope of its children."""
        scope, about, target = self._scope, self._resource("about"), self._target()
        if about is None and self._element.getparent() is None:
            about = self._out.base
        if self._has_links or (self._has_property and not self._is_literal):
            subject = about or scope.object
            typed = (about or target or self._out.blank()) if self._is_typed else None
            below = (target or (None if about else typed)) if self._has_links else typed
        else:
            if not (about or target or self._is_typed or self._has_property):
                return scope
            is_new = self._is_typed and self._element.tag not in ("head", "body")
            subject = about or target or (self._out.blank() if is_new else scope.object)
            typed, below = subject, None
        for name in self._terms("typeof"):
            self._out.add(typed or subject, TYPE, name)
        self._link(scope.subject, scope.pending, subject)
        if below:
            self._link(subject, self._links, below)
        if predicates := self._terms("property"):
            value = self._value(target, None if about else typed)
            for predicate in predicates:
                self._out.add(subject, predicate, value)
        pending = () if below else self._links
        below = below or (self._out.blank() if pending else subject)
        return replace(scope, subject=subject, object=below, pending=pending)

    def _link(self, subject: str, links: tuple[tuple[str, bool], ...], other: str) -> None:
        for predicate, back in links:
            self._out.add(other if back else subject, predicate, subject if back else other)

    def _value(self, target: str | None, typed: str | None) -> Node:
        stated = self._attributes.get("content", self._attributes.get("datetime"))
        if not self._is_literal and stated is None:
            if target and not self._has_links:
                return target
            if typed:
                return typed
        text = self._out.text(self._element) if stated is None else stated
        datatype = "".join(self._terms("datatype")[:1])
        if datatype.endswith(("#XMLLiteral", "#HTML")):
            datatype = ""
        return Literal(text, "" if datatype else self._scope.language, datatype)

    def _target(self) -> str | None:
        link = self._attributes.get("href", self._attributes.get("src"))
        return self._resource("resource") or (None if link is None else self._out.resolve(link))

    def _resource(self, attribute: str) -> str | None:
        if attribute not in self._attributes:
            return None
        name = self._attributes[attribute].strip().removeprefix("[").removesuffix("]")
        return name if name.startswith("_:") else self._curie(name) or self._out.resolve(name)

    def _terms(self, attribute: str) -> list[str]:
        names = self._attributes.get(attribute, "").split()
        return [iri for name in names if (iri := self._term(name))]

    def _term(self, name: str) -> str | None:
        """A name with an undeclared prefix, such as twitter:card, is dropped."""
        if ":" not in name:
            return self._scope.vocabulary + name if self._scope.vocabulary else _TERMS.get(name)
        return name if name.startswith(("http://", "https://", "urn:")) else self._curie(name)

    def _curie(self, name: str) -> str | None:
        prefix, colon, local = name.partition(":")
        namespace = self._scope.prefixes.get(prefix.lower())
        return namespace + local if colon and namespace and not local.startswith("//") else None
