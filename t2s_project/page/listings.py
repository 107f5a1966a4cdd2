"""XML sitemaps, and RSS and Atom feeds: documents that are read only for their links."""

import html
import re
import zlib
from itertools import islice

from lxml import etree

from t2s_project.page.document import Block, Document, PageError
from t2s_project.page.elements import squeeze
from t2s_project.page.language import page_language
from t2s_project.page.limits import MAX_BYTES, MAX_LINKS, MAX_TITLE_LENGTH
from t2s_project.page.links import LinkList, Resolver
from t2s_project.page.tree import Element, check_tags

_ENTRIES = {
    "urlset": "{*}url",
    "sitemapindex": "{*}sitemap",
    "rss": "{*}channel/{*}item",
    "RDF": "{http://purl.org/rss/1.0/}item",
    "feed": "{*}entry",
}
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_STRAY = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S
)
_TAG = re.compile(r"<[^<>]*(?:>|$)")
_COMMENT_FEED = re.compile(
    r"/comments/(?:feed|default|rss|atom)\b|/comments\.(?:rss|atom|xml)|feed=comments|withcomments="
)
_LONGEST_SUMMARY = 1000


def is_comment_feed(url: str) -> bool:
    """By the URLs that WordPress, Blogger and their like give them.

    >>> is_comment_feed("http://a.org/comments/feed/"), is_comment_feed("http://a.org/feed/")
    (True, False)
    """
    return "omments" in url and bool(_COMMENT_FEED.search(url))


def gunzip(body: bytes) -> bytes:
    """The content of a gzip file, never inflated past the limit."""
    try:
        data = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES + 1)
    except zlib.error:
        raise PageError("damaged gzip data") from None
    if len(data) > MAX_BYTES:
        raise PageError(f"larger than {MAX_BYTES >> 20} MB after decompression")
    return data


def parse_listing(url: str, body: bytes) -> Document:
    """Each entry is a link, with its title as the anchor and its summary as the block."""
    root = _xml_tree(body)
    kind = str(root.tag).rpartition("}")[2].rpartition(":")[2]
    if kind not in _ENTRIES or (kind == "RDF" and root.find("{*}channel") is None):
        raise PageError("XML that is neither a sitemap nor a feed")
    resolver = Resolver(Resolver(url).url(root.get(_XML_BASE, "")) or url)
    links, blocks = LinkList(url), [Block("")]
    for entry in islice(root.iterfind(_ENTRIES[kind]), 2 * MAX_LINKS):
        title = _text(entry, "{*}title", "{*}news/{*}title")
        summary = _text(entry, "{*}description", "{*}summary", "{*}content")
        if title or summary:
            blocks.append(Block(f"{title} {summary}".strip()))
        if href := _href(entry):
            links.add(resolver.page(href), title, len(blocks) - 1 if title or summary else 0)
        if links.truncated:
            break
    found = links.links()
    return Document(
        url=url,
        title=_text(root, "{*}title", "{*}channel/{*}title")[:MAX_TITLE_LENGTH],
        language=page_language(" ".join(block.text for block in blocks)),
        media_type="application/xml",
        blocks=tuple(blocks),
        links=found,
        listings=tuple(x.url for x in found) if kind == "sitemapindex" else (),
        is_listing=True,
        truncated=links.truncated,
    )


def _xml_tree(body: bytes) -> Element:
    check_tags(body, 3)  # a full sitemap has more tags than any page, and they cost less
    # Feeds are often not well-formed, and readers forgive that.
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True
    )
    body = body.lstrip()
    if b"\x00" not in body[:4]:  # not UTF-16
        # libxml2 would drop a bare ampersand with the name after it, and all good ones that follow.
        body = _STRAY.sub(lambda found: found[1] or b"&amp;", body)
    try:
        root: Element | None = etree.fromstring(body, parser)
    except etree.XMLSyntaxError:
        root = None
    if root is None:
        raise PageError("malformed XML")
    # lxml would expand an entity in an attribute when the attribute is read.
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise PageError("XML that declares entities")
    return root


def _href(entry: Element) -> str:
    permalink = ""
    for child in entry.iterchildren("{*}loc", "{*}link", "{*}guid"):
        text = (child.text or "").strip()
        if str(child.tag).endswith("guid"):
            if child.get("isPermaLink") != "false" and text.startswith("http"):
                permalink = text
        elif child.get("rel", "alternate") == "alternate" and (href := child.get("href", text)):
            return href
    return permalink


def _text(parent: Element, *paths: str) -> str:
    """The text at the first path that has any, less the HTML that feeds put there."""
    for path in paths:
        if (element := parent.find(path)) is not None:
            markup = "".join(islice(element.itertext(), 100))[: 4 * _LONGEST_SUMMARY]
            if text := squeeze(html.unescape(_TAG.sub(" ", markup))):
                return text[:_LONGEST_SUMMARY]
    return ""
