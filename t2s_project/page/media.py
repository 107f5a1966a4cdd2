"""Which responses are read, and as what."""

import re
from typing import Literal

from t2s_project.page.limits import MAX_BYTES, MAX_PDF_BYTES

Kind = Literal["html", "text", "pdf", "xml", "gzip"]

_KINDS: dict[str, Kind] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "text",
    "text/markdown": "text",
    "text/x-markdown": "text",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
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
_READ_ANYWAY = re.compile(r"\.(?:pdf|xml|xml\.gz|rss|atom|md)(?:$|[?&])", re.I)
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->|<!(?!doctype\s+html)[^>]*>)*+<([!\w:]+)",
    re.I | re.S,
)
_LISTING_ROOTS = (b"urlset", b"sitemapindex", b"rss", b"feed", b"rdf:rdf")
_HTML_ROOTS = (b"html", b"!doctype")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def media_type(content_type: str) -> str:
    """A Content-Type without its parameters."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def readable(content_type: str, url: str = "") -> bool:
    """Whether a response is worth downloading. The URL decides for a vague type."""
    stated = media_type(content_type)
    return not stated or stated in _KINDS or (stated in _VAGUE and bool(_READ_ANYWAY.search(url)))


def size_limit(content_type: str) -> int:
    """The most bytes that a response of this type may have, after decompression."""
    stated = media_type(content_type)
    return MAX_PDF_BYTES if _KINDS.get(stated) == "pdf" or stated in _VAGUE else MAX_BYTES


def is_pdf(body: bytes) -> bool:
    """Whether parsing will wait for the PDF reader, and so belongs in a thread."""
    start = body.find(b"%PDF-", 0, 1024)
    return start >= 0 and not body[:start].strip(b"\xef\xbb\xbf \t\r\n\x00")


def kind_of(content_type: str, body: bytes) -> Kind | None:
    """How to read a body; None if it is not read. Servers mislabel, so the first bytes count."""
    stated = media_type(content_type)
    kind = _KINDS.get(stated)
    if stated and not kind and stated not in _VAGUE:
        return None
    if is_pdf(body):
        return "pdf"
    if body.startswith(b"\x1f\x8b"):
        return "gzip"
    start = body[:1024]
    if len(_BINARY.findall(start)) > len(start) / 20 + 1 and not _is_utf16(content_type, start):
        return None
    root = match[1].lower() if (match := _ROOT.match(start)) else b""
    if root in _LISTING_ROOTS:
        return "xml"
    if kind in ("html", "text") or (kind == "xml" and root not in _HTML_ROOTS):
        return kind
    return "html" if root else None if kind == "pdf" else "text"


def _is_utf16(content_type: str, start: bytes) -> bool:
    return start.startswith(_UTF16_MARKS) or "utf-16" in content_type.lower()
