"""HTML microdata as RDF, after the W3C note "Microdata to RDF"."""

from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from t2s_project.rdf.collector import Collector
from t2s_project.rdf.triples import TYPE, Literal, Node

_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_TEXT_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}


def read_microdata(root: etree._Element, out: Collector) -> None:
    """Add the triples of every item."""
    items = _Items(root, out)
    for element in root.iter():
        if element.get("itemscope") is not None:
            items.subject(element, "")


class _Items:
    def __init__(self, root: etree._Element, out: Collector) -> None:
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
