"""Bytes to text, and text to an element tree, within the limits."""

from lxml import etree
from w3lib.encoding import html_to_unicode

from t2s_project.page.document import PageError
from t2s_project.page.limits import MAX_NESTING, MAX_TAGS

Element = etree._Element


def decode(url: str, body: bytes, content_type: str) -> tuple[str, str]:
    """The encoding that a browser would choose, and the text."""
    return html_to_unicode(content_type, body, url=url)


def html_tree(markup: str) -> Element:
    """The root element of a page; an empty one if the page has no markup at all."""
    data = markup.encode()
    if len(data) > MAX_TAGS and data.count(b"<") > MAX_TAGS:
        raise PageError(f"more than {MAX_TAGS:,} tags")
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False
    )
    root: Element | None = etree.fromstring(data, parser) if data else None
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise PageError(f"elements nested more than {MAX_NESTING} deep")
    return etree.Element("html") if root is None else root
