"""Bytes to text, and text to an element tree, within the limits."""

from collections.abc import Sized
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from t2s_project.page.document import PageError
from t2s_project.page.limits import MAX_ATTRIBUTES, MAX_NESTING, MAX_TAGS

Element = etree._Element

_LARGE = 2**18
_STRETCH = 2**14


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


def _has_long_stretch(markup: bytes) -> bool:
    """Whether some tag, script or text is long enough to be a heap of attributes."""
    starts = range(0, len(markup) - _STRETCH, _STRETCH)
    return any(markup.find(b">", start, start + _STRETCH) < 0 for start in starts)


def html_tree(markup: str) -> Element:
    """The root element of a page; an empty one if the page has no markup at all."""
    data = markup.encode()
    check_tags(data)
    if len(data) > _LARGE or _has_long_stretch(data):
        target: Any = _AttributeLimit()  # lxml calls only the methods that a target has
        etree.fromstring(data, etree.HTMLParser(encoding="utf-8", target=target))
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False
    )
    root: Element | None = etree.fromstring(data, parser) if data else None
    for error in parser.error_log.filter_from_fatals():  # libxml2 stopped before the end
        if "depth" in error.message:
            raise PageError(f"elements nested more than {MAX_NESTING} deep")
        raise PageError(f"the markup cannot be parsed: {error.message.strip()}")
    if root is None:
        return etree.Element("html")
    root.extend(list(root.itersiblings()))  # browsers show what follows </html>
    return root
