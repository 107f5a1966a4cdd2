"""A response as a Document, whatever its type."""

from collections.abc import Mapping

from t2s_project.page.document import Document, PageError
from t2s_project.page.html import parse_html
from t2s_project.page.limits import MAX_BYTES, MAX_PDF_BYTES
from t2s_project.page.tree import decode


def readable(content_type: str) -> bool:
    """Whether a response of this type is worth downloading."""
    return not content_type or "html" in content_type.lower()


def size_limit(content_type: str) -> int:
    """The most bytes that a response of this type may have, after decompression."""
    return MAX_PDF_BYTES if "pdf" in content_type.lower() else MAX_BYTES


def parse_page(url: str, body: bytes, headers: Mapping[str, str]) -> Document:
    """Parse a response. Header names are lower-case. Raises PageError."""
    content_type = headers.get("content-type", "")
    if not readable(content_type):
        raise PageError(f"unreadable type {content_type}")
    return parse_html(url, decode(url, body, content_type)[1])
