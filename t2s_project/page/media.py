"""Content sniffing: which responses are read and as what, and which of their headers are stored."""

import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from t2s_project.page.document import Reason
from t2s_project.page.limits import MAX_BYTES, MAX_PDF_BYTES, MAX_SITEMAP_BYTES

Kind = Literal["html", "text", "pdf", "xml", "urls", "gzip", "markdown", "docx"]
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_KINDS: dict[str, Kind] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "text",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    DOCX: "docx",
    "text/xml": "xml",
    "application/xml": "xml",
    "application/rss+xml": "xml",
    "application/x-rss+xml": "xml",
    "application/atom+xml": "xml",
    "application/rdf+xml": "xml",
}
# What servers say when they do not know.
_VAGUE = frozenset(
    """application/octet-stream binary/octet-stream application/download application/x-download
    application/force-download application/gzip application/x-gzip""".split()
)
_MARKDOWN = re.compile(r"(?:\.md|\.markdown|/llms(?:-\w+)?\.txt)(?:$|\?)", re.I)
_TEXT = re.compile(r"\.(?:txt|text|rst)(?:$|\?)", re.I)
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->|<!(?!doctype\s+html)[^>]*>)*+<([!\w:]+)",
    re.I | re.S,
)
_SITEMAP_ROOTS = (b"urlset", b"sitemapindex")
_LISTING_ROOTS = (*_SITEMAP_ROOTS, b"rss", b"feed", b"rdf:rdf")
_URL_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:https?://\S++[ \t]*+(?:[\r\n]\s*+|\Z))++")
_HTML_ROOTS = (b"html", b"!doctype")
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")

SIGNAL_HEADERS = frozenset(["content-signal", "content-usage", "tdm-reservation", "x-robots-tag"])
TRUNCATED = "t2s-truncated"  # our own header: why the body may be cut short
# Any other header may hold a secret, under whatever name.
_KEPT = SIGNAL_HEADERS.union(
    """cache-control content-disposition content-language content-type date etag expires
    last-modified refresh server tdm-policy vary""".split(),
    [TRUNCATED],
)


def media_type(content_type: str) -> str:
    """A Content-Type without its parameters."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def unread_reason(content_type: str) -> str:
    stated = media_type(content_type)[:80]
    if not stated or stated in _KINDS:
        return f"skipped: the content is not {stated or 'text'}"
    return Reason(f"type {stated} is not read", "final")


def is_confined(body: bytes) -> bool:
    """Whether it starts as a PDF or an office file does. Those are read in another process."""
    return _is_pdf(body) or _is_office(body)


def is_url_list(body: bytes) -> bool:
    """Whether it has a URL on each line and nothing else, as a sitemap in plain text does."""
    return bool(_URL_LINES.fullmatch(body))


def size_limit(body: bytes) -> int:
    """How large a body that starts so may be, after decompression."""
    if _is_sitemap(unzipped(body, 1024)[:1024]):
        return MAX_SITEMAP_BYTES
    return MAX_PDF_BYTES if is_confined(body) else MAX_BYTES


def kind_of(content_type: str, body: bytes, url: str = "") -> Kind | None:
    """How to read a body; None if it is not read. Servers mislabel, so its first KB counts."""
    stated, start = media_type(content_type), body[:1024]
    kind = _KINDS.get(stated)
    if _is_pdf(body):
        return "pdf"
    if _is_office(body):
        return "docx" if kind or not stated.startswith("application/vnd.o") else None
    if body.startswith(b"\x1f\x8b"):
        start = unzipped(body, 1024)
        is_listing = _is_sitemap(start) or _root_of(start) in _LISTING_ROOTS
        return "gzip" if is_listing or kind or not stated else None
    if stated and not kind and stated not in _VAGUE:
        return "xml" if _root_of(start) in _SITEMAP_ROOTS else None
    is_binary = len(start) - len(start.translate(None, _CONTROLS)) > len(start) / 20 + 1
    if is_binary and not (start.startswith(_UTF16_MARKS) or "utf-16" in content_type.lower()):
        return None
    root = _root_of(start)
    if root in _LISTING_ROOTS:
        return "xml"
    is_html = root in _HTML_ROOTS or (kind == "html" and root)
    if kind == "markdown" or (_MARKDOWN.search(url) and not is_html):
        return "markdown"
    if kind in ("html", "text") or (kind == "xml" and root not in _HTML_ROOTS):
        return kind
    if root and (root in _HTML_ROOTS or stated not in _VAGUE):
        return "html"
    return "text" if not stated or (not kind and _TEXT.search(url)) else None


def unzipped(body: bytes, most: int) -> bytes:
    """The start of what is in a gzip stream; any other body as it is."""
    if body.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(body, most)
    return body


def _root_of(start: bytes) -> bytes:
    return match[1].lower() if (match := _ROOT.match(start)) else b""


def _is_sitemap(start: bytes) -> bool:
    whole_lines = start.rpartition(b"\n")[0] or start
    return _root_of(start) in _SITEMAP_ROOTS or is_url_list(whole_lines)


def _is_pdf(body: bytes) -> bool:
    start = body.find(b"%PDF-", 0, 1024)
    if start < 0:
        return False
    before = body[:start].strip(b"\xef\xbb\xbf \t\r\n\x00")  # a script's warning, perhaps
    return not before or body[-20:].rstrip().endswith(b"%%EOF")


def _is_office(body: bytes) -> bool:
    """By the name of an archive's first file."""
    parts = (b"[Content_Types].xml", b"_rels/", b"word/", b"docProps/", b"customXml/")
    return body.startswith(b"PK\x03\x04") and body.startswith(parts, 30)


def signal_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Those that say what may be done with the page."""
    return {name: value for name, value in headers.items() if name in SIGNAL_HEADERS}


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """
    >>> kept_headers({"etag": "1", "x-auth-token": "secret"})
    {'etag': '1'}
    """
    return {name: value for name, value in headers.items() if name in _KEPT}
