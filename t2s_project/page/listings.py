"""Sitemaps, and RSS and Atom feeds: documents that are read only for their links."""

import html
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree
from msgspec.structs import replace

from t2s_project.page.document import Block, Document, Link, PageError
from t2s_project.page.elements import squeeze
from t2s_project.page.language import page_language
from t2s_project.page.limits import (
    MAX_ANCHOR_LENGTH,
    MAX_BYTES,
    MAX_ENTRIES,
    MAX_TAGS,
    MAX_TEXT_LENGTH,
    MAX_TITLE_LENGTH,
)
from t2s_project.page.links import Resolver
from t2s_project.page.media import is_url_list, size_limit
from t2s_project.page.tree import Element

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
_SITEMAP_NAME = re.compile(r"(?i)/[^/]*sitemap[^/]*(?<!html)$|\.xml(?:\.gz)?(?:$|\?)")
_NODES = etree.XPath("count(//*) + count(//@*)")
# Feeds are often not well-formed, and readers forgive that.
_OPTIONS: dict[str, Any] = {
    "recover": True,
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
_NEITHER = "XML that is neither a sitemap nor a feed"
_LONGEST_SUMMARY = 1000
_PIECE = 2**19  # bytes that are parsed at a time


class _Entry(NamedTuple):
    href: str
    title: str = ""
    summary: str = ""
    lastmod: float = 0.0


def is_sitemap_name(url: str) -> bool:
    """
    >>> [is_sitemap_name(f"http://a.org/{path}") for path in ("sitemap_index.xml", "", "404.html")]
    [True, False, False]
    """
    return bool(_SITEMAP_NAME.search(url, 8))


def is_comment_feed(url: str) -> bool:
    """By the URLs that WordPress, Blogger and their like give them.

    >>> is_comment_feed("http://a.org/comments/feed/"), is_comment_feed("http://a.org/feed/")
    (True, False)
    """
    return "omments" in url and bool(_COMMENT_FEED.search(url))


def gunzip(body: bytes) -> bytes:
    """The content of a gzip file, never inflated past its limit."""
    limit = size_limit(body)
    try:
        data = zlib.decompressobj(wbits=31).decompress(body, limit + 1)
    except zlib.error:
        raise PageError("damaged gzip data") from None
    if len(data) > limit:
        raise PageError(f"larger than {limit >> 20} MB after decompression")
    return data


def parse_listing(url: str, body: bytes) -> Document:
    """Each entry is a link, with its title as the anchor and its summary as the block."""
    if is_url_list(body):
        lines = re.finditer(rb"http\S+", body)
        return _listing(url, url, (_Entry(line[0].decode(errors="replace")) for line in lines))
    root, entries = _read_xml(body)
    base, is_index = Resolver(url).url(root.get(_XML_BASE, "")), _kind(root) == "sitemapindex"
    title = _text(root, "{*}title", "{*}channel/{*}title")[:MAX_TITLE_LENGTH]
    return replace(_listing(url, base or url, entries, is_index), title=title)


def _listing(url: str, base: str, entries: Iterable[_Entry], is_index: bool = False) -> Document:
    resolve, rest = Resolver(base).url if is_index else Resolver(base).page, iter(entries)
    links, blocks, lastmods = dict[str, Link](), [Block("")], {}
    for href, title, summary, lastmod in islice(rest, MAX_ENTRIES):
        if not (target := href and resolve(href)) or target == url or target in links:
            continue
        if text := f"{title} {summary}".strip():
            blocks.append(Block(text))
        links[target] = Link(target, title[:MAX_ANCHOR_LENGTH], len(blocks) - 1 if text else 0)
        if lastmod and not is_index:
            lastmods[target] = lastmod
    return Document(
        url=url,
        language=page_language(" ".join(block.text for block in blocks[:1000])),
        media_type="application/xml",
        blocks=tuple(blocks),
        links=tuple(links.values()),
        listings=tuple(links) if is_index else (),
        is_listing=True,
        lastmods=lastmods,
        truncated=f"more than {MAX_ENTRIES:,} entries" if next(rest, None) else "",
    )


def _read_xml(body: bytes) -> tuple[Element, list[_Entry]]:
    """The root and its entries. Those leave the tree as they are read, so it stays small."""
    entries, room = list[_Entry](), MAX_TEXT_LENGTH  # for summaries
    for root, is_whole in _growing_tree(body):
        # lxml would expand an entity in an attribute when the attribute is read.
        declarations = root.getroottree().docinfo.internalDTD
        if declarations is not None and declarations.entities():
            raise PageError("XML that declares entities")
        for element in root.findall(_ENTRIES[_kind(root)])[: None if is_whole else -1]:
            entries.append(_entry(element, with_summary=room > 0))
            room -= len(entries[-1].summary)
            element.clear()
            next(element.iterancestors()).remove(element)
        if len(entries) > MAX_ENTRIES:
            break
        if _NODES(root) > MAX_TAGS:
            raise PageError(f"more than {MAX_TAGS:,} tags in one entry, or in none")
    if _kind(root) == "RDF" and root.find("{*}channel") is None:
        raise PageError(_NEITHER)
    return root, entries


def _growing_tree(body: bytes) -> Iterator[tuple[Element, bool]]:
    """The root after each piece, and whether that was the last."""
    root: Element | None = None
    try:
        if len(body) <= _PIECE:
            root = etree.fromstring(b"".join(_pieces(body)), etree.XMLParser(**_OPTIONS))
        else:
            parser = etree.XMLPullParser(["start"], **_OPTIONS)
            for piece in _pieces(body):
                parser.feed(piece)
                for _, element in parser.read_events():
                    root = element if root is None else root
                if root is not None:
                    yield root, False
            parser.close()
    except etree.XMLSyntaxError:
        pass
    if root is None:
        raise PageError("malformed XML")
    yield root, True


def _pieces(body: bytes) -> Iterator[bytes]:
    """Each ends after a tag, and outside any CDATA section."""
    start = len(body[:_PIECE]) - len(body[:_PIECE].lstrip())
    is_utf16 = b"\x00" in body[start : start + 4]
    while start < len(body):
        end = body.find(b">", start + _PIECE) + 1 or len(body)
        if (opened := body.rfind(b"<![CDATA[", start, end)) >= 0:
            closed = body.find(b"]]>", opened)
            end = max(end, closed + 3) if closed >= 0 else len(body)
        if end - start > MAX_BYTES or body.count(b"&", start, end) > MAX_TAGS:
            raise PageError("XML with too long a text or tag")
        piece, start = body[start:end], end
        # libxml2 would drop a bare ampersand with the name after it, and all good ones that follow.
        yield piece if is_utf16 else _STRAY.sub(lambda found: found[1] or b"&amp;", piece)


def _kind(root: Element) -> str:
    kind = str(root.tag).rpartition("}")[2].rpartition(":")[2]
    if kind not in _ENTRIES:
        raise PageError(_NEITHER)
    return kind


def _entry(element: Element, with_summary: bool) -> _Entry:
    if str(element.tag).endswith(("url", "sitemap")):
        news = next(element.iterchildren("{*}news"), None)
        title = "" if news is None else _text(news, "{*}title")
        return _Entry(_href(element), title[:MAX_TITLE_LENGTH], lastmod=_lastmod(element))
    summary = _text(element, "{*}description", "{*}summary", "{*}content") if with_summary else ""
    return _Entry(_href(element), _text(element, "{*}title")[:MAX_TITLE_LENGTH], summary)


def _lastmod(entry: Element) -> float:
    """In seconds since 1970; 0 if there is none."""
    try:
        moment = datetime.fromisoformat((next(entry.iterchildren("{*}lastmod")).text or "").strip())
    except (StopIteration, ValueError):
        return 0.0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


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
