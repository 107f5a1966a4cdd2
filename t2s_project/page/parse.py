"""A response as a Document, whatever its type."""

from collections.abc import Mapping

from msgspec.structs import replace

from t2s_project.page.directives import directives
from t2s_project.page.document import Challenge, Document, PageError
from t2s_project.page.html import HtmlPage
from t2s_project.page.limits import MAX_BYTES, MAX_PDF_BYTES, MAX_TEXT_LENGTH, TEXT_CUT
from t2s_project.page.listings import gunzip, parse_listing
from t2s_project.page.media import Kind, is_pdf, kind_of, media_type, readable, size_limit
from t2s_project.page.pdf import parse_pdf
from t2s_project.page.plain import parse_text
from t2s_project.page.signals import declares_challenge
from t2s_project.page.tree import decode

__all__ = ["checked_kind", "is_pdf", "parse_page", "readable", "size_limit"]


def parse_page(url: str, body: bytes, headers: Mapping[str, str]) -> Document:
    """Parse a response. Header names are lower-case. Raises PageError."""
    if declares_challenge(headers):
        raise Challenge
    document = _parse(url, body, headers)
    if len(document.text) > MAX_TEXT_LENGTH:
        document = replace(document, text=document.text[:MAX_TEXT_LENGTH], truncated=TEXT_CUT)
    asked = directives(headers.get("x-robots-tag", ""))
    if "noindex" in asked:
        document = replace(document, noindex=True)
    if "nofollow" in asked:
        document = replace(document, links=(), listings=(), rdf_links=())
    return document


def checked_kind(body: bytes, headers: Mapping[str, str]) -> Kind:
    """How to read a response. Raises PageError for one that is not read or is too large."""
    content_type = headers.get("content-type", "")
    kind = kind_of(content_type, body)
    if kind is None:
        stated = media_type(content_type)[:80]
        if readable(content_type):
            raise PageError(f"the content is not {stated or 'text'}")
        raise PageError(f"type {stated} is not read")
    limit = MAX_PDF_BYTES if kind == "pdf" else MAX_BYTES
    if len(body) > limit:
        raise PageError(f"larger than {limit >> 20} MB")
    return kind


def _parse(url: str, body: bytes, headers: Mapping[str, str]) -> Document:
    language = headers.get("content-language", "")
    match checked_kind(body, headers):
        case "html":
            return HtmlPage(url, body, headers).document()
        case "text":
            return parse_text(url, decode(url, body, headers.get("content-type", ""))[1], language)
        case "pdf":
            return parse_pdf(url, body, language)
        case "xml":
            return parse_listing(url, body)
        case "gzip":
            return parse_listing(url, gunzip(body))
