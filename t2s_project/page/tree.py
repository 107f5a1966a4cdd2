"""Bytes to text, and text to an element tree, within the limits."""

from lxml import etree
from w3lib.encoding import html_to_unicode

from t2s_project.page.document import PageError
from t2s_project.page.limits import MAX_NESTING, MAX_TAGS

Element = etree._Element


def decode(url: str, body: bytes, content_type: str) -> tuple[str, str]:
    """The encoding that a browser would choose, and the text."""
    return html_to_unicode(content_type, body, url=url)


def check_tags(markup: bytes, allowance: int = 1) -> None:
    """Refuse markup whose tree would take too much time and memory, before it is built."""
    most = MAX_TAGS * allowance
    if len(markup) > most and markup.count(b"<") > most:
        raise PageError(f"more than {most:,} tags")


def html_tree(markup: str) -> Element:
    """The root element of a page; an empty one if the page has no markup at all."""
    data = markup.encode()
    check_tags(data)
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False
    )
    root: Element | None = etree.fromstring(data, parser) if data else None
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise PageError(f"elements nested more than {MAX_NESTING} deep")
    if root is None:
        return etree.Element("html")
    root.extend(list(root.itersiblings()))  # browsers show what follows </html>
    return root
