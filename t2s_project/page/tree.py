"""Bytes to text, and text to an element tree, within the limits."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sized
from html import escape
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from t2s_project.page.document import PageError
from t2s_project.page.limits import MAX_ATTRIBUTES, MAX_NESTING, MAX_TAGS

Element = etree._Element

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # lxml reads them, but sets none
_HEADING = re.compile(rb"<(/?)[hH]([1-6])[\s>]")
_LARGE = 2**18
_STRETCH = 2**14
_DEEP = 100  # libxml2 builds trees of up to 256 levels


def decode(url: str, body: bytes, content_type: str) -> tuple[str, str]:
    """The encoding that a browser would choose, and the text."""
    if body[-5:].lower() == b"<meta":  # frostwork 0.2.2, under w3lib, panics on this ending
        body += b" "
    return html_to_unicode(content_type, body, url=url)


def check_tags(markup: bytes, allowance: int = 1) -> None:
    """Refuse markup whose tree would take too much time and memory, before it is built."""
    most = MAX_TAGS * allowance
    if len(markup) > most and markup.count(b"<") > most:
        raise PageError(f"more than {most:,} tags")


class _AttributeLimit:
    """A dry run with no tree: building one takes time quadratic in a tag's attributes."""

    def start(self, tag: str, attributes: Sized) -> None:
        if len(attributes) > MAX_ATTRIBUTES:
            raise PageError(f"a tag with more than {MAX_ATTRIBUTES:,} attributes")

    def close(self) -> None:
        pass


def _has_long_tag(markup: bytes) -> bool:
    """Whether some tag is long enough to be a heap of attributes."""
    starts = range(0, len(markup) - _STRETCH, _STRETCH)
    return any(
        markup.rfind(b">", 0, at + _STRETCH) < min(at, markup.rfind(b"<", 0, at + 1))
        for at in starts
    )


def html_tree(markup: str, utf8: bytes | None = None) -> Element:
    """The root element of a page; an empty one if the page has no markup at all.

    `utf8` is what the markup was decoded from, which spares encoding it again.
    """
    is_exact = utf8 and not utf8.startswith(BOM_UTF8) and "\ufffd" not in markup
    data = utf8 if utf8 and is_exact else markup.encode()
    check_tags(data)
    data = _with_headings_closed(data)
    if len(data) > _LARGE or _has_long_tag(data):
        _streamed(data, _AttributeLimit())
    root, fault = _parsed(data)
    if "depth" in fault:
        root, fault = _parsed(_streamed(data, _Flattener()))
    if fault:
        raise PageError(f"the markup cannot be parsed: {fault.strip()}")
    if root is None:
        return etree.Element("html")
    root.extend(list(root.itersiblings()))  # browsers show what follows </html>
    return root


def _with_headings_closed(markup: bytes) -> bytes:
    """In a browser the end tag of any heading closes the open one. libxml2 ignores it."""
    pieces: list[bytes] = []
    done, level = 0, b""
    for tag in _HEADING.finditer(markup):
        if tag[1] and level and level != tag[2]:
            pieces += markup[done : tag.start()], b"</h%s>" % level
            done = tag.start()
        level = b"" if tag[1] else tag[2]
    return b"".join([*pieces, markup[done:]])


def text_of(element: Element) -> str:
    """All the text inside an element, as it is written."""
    if not len(element):
        return element.text or ""
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def _parsed(data: bytes) -> tuple[Element | None, str]:
    """The tree, and why libxml2 has stopped before the end, if it has."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = etree.fromstring(data, parser) if data else None
    return root, next((error.message for error in parser.error_log.filter_from_fatals()), "")


def _streamed(data: bytes, target: Any) -> Any:
    """Parse into a target. lxml calls only the methods that it has."""
    return etree.fromstring(data, etree.HTMLParser(encoding="utf-8", target=target))


class _Flattener:
    """Writes the markup again, without the nesting that comes of unclosed tags.

    Deep down, an element ends the open one of its own name. At the very bottom only text is kept.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._open: list[str] = []  # as written
        self._depths: list[int] = []  # for each element of the source, where it was written

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._depths) >= MAX_NESTING:
            raise PageError(f"elements nested more than {MAX_NESTING:,} deep")
        if len(self._open) > _DEEP and tag in self._open[_DEEP:]:
            self._end_from(self._open.index(tag, _DEEP))
        self._depths.append(len(self._open))
        if len(self._open) < 2 * _DEEP:
            self._open.append(tag)
            written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
            self._pieces.append(f"<{tag}{written}>")

    def end(self, tag: str) -> None:
        depth = self._depths.pop()
        if self._open[depth : depth + 1] == [tag]:
            self._end_from(depth)

    def data(self, text: str) -> None:
        self._pieces.append(text if self._open[-1:] in (["script"], ["style"]) else escape(text))

    def close(self) -> bytes:
        return "".join(self._pieces).encode()

    def _end_from(self, depth: int) -> None:
        self._pieces += (f"</{tag}>" for tag in reversed(self._open[depth:]) if tag != "br")
        del self._open[depth:]
