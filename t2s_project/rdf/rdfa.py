"""RDFa 1.1 in HTML, by the processing rules of RDFa Core, section 7.5.

Left out: `inlist` (members become plain values), property copying and XML literals (their text).
"""

import re
from dataclasses import dataclass, replace

from lxml import etree

from t2s_project.rdf.collector import MAX_NAMESPACE, Collector
from t2s_project.rdf.triples import TYPE, USUAL_PREFIXES, Literal, Node

_NAMING = ("typeof", "property", "rel", "rev", "datatype")
_ATTRIBUTES = {"about", "typeof", "property", "rel", "rev", "resource", "href", "src"}
_SCOPING = {"vocab", "prefix", "lang", "xml:lang"}
# Pages use Open Graph's prefixes without declaring them.
_OPEN_GRAPH = ("article", "book", "fb", "music", "product", "profile", "video")
_PREFIXES = USUAL_PREFIXES | {name: f"http://ogp.me/ns/{name}#" for name in _OPEN_GRAPH}
_TERMS = {"license": "http://www.w3.org/1999/xhtml/vocab#license"}
_DECLARATION = re.compile(r"(?<!\S)([\w.-]+):\s+(\S+)")


@dataclass(frozen=True)
class _Scope:
    """What an element inherits."""

    prefixes: dict[str, str]
    subject: str
    object: str
    vocabulary: str = ""
    language: str = ""
    pending: tuple[tuple[str, bool], ...] = ()  # predicates that await a node; True if reversed


def read_rdfa(root: etree._Element, out: Collector) -> None:
    """Add the triples of the whole tree."""
    waiting = [(root, _Scope(_PREFIXES, out.base, out.base))]
    while waiting:
        element, scope = waiting.pop()
        attributes = dict(element.items())
        if not _SCOPING.isdisjoint(attributes) or element is root or "typeof" in attributes:
            scope = _declared(scope, attributes, out)
        if not _ATTRIBUTES.isdisjoint(attributes):
            scope = _Element(element, attributes, scope, out).process()
        waiting.extend((child, scope) for child in reversed(element))


def _declared(scope: _Scope, attributes: dict[str, str], out: Collector) -> _Scope:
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


class _Element:
    """One element that has RDFa attributes."""

    def __init__(
        self, element: etree._Element, attributes: dict[str, str], scope: _Scope, out: Collector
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
