"""A response or a local file as a Document, whatever its type."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from t2s_project.page.confined import read_confined
from t2s_project.page.content import ASIDE, CONTENT
from t2s_project.page.document import Challenge, Document, PageError
from t2s_project.page.head import directives
from t2s_project.page.html import HtmlPage
from t2s_project.page.limits import (
    MARKDOWN_CUT,
    MAX_BYTES,
    MAX_MARKDOWN_LENGTH,
    MAX_PDF_BYTES,
    MAX_TEXT_LENGTH,
    TEXT_CUT,
)
from t2s_project.page.listings import gunzip, parse_listing
from t2s_project.page.media import (
    DOCX,
    TRUNCATED,
    Kind,
    is_url_list,
    kind_of,
    size_limit,
    unread_reason,
)
from t2s_project.page.outline import SHARED_TITLE, Cutter, Outline, line_hash, outline_of
from t2s_project.page.plain import parse_pdf, parse_text, with_written_urls
from t2s_project.page.signals import declares_challenge
from t2s_project.page.tree import decode

READER_VERSION = 3  # it goes up whenever the same body may give another text
_MEDIA_TYPES = {"markdown": "text/markdown", "docx": DOCX}

# The kinds of file to look for in a folder. A file with another suffix is judged by its content.
MEDIA_TYPES = {
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "application/xhtml+xml",
    ".pdf": "application/pdf",
    ".docx": DOCX,
    ".txt": "text/plain",
    ".text": "text/plain",
    ".rst": "text/plain",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
}


def parse_page(
    url: str, body: bytes, headers: Mapping[str, str], cutter: Cutter | None = None
) -> Document:
    """Parse a response. Header names are lower-case. Raises PageError.

    Without a `cutter` the page is read alone, so its site's template stays in its text.
    """
    if declares_challenge(headers):
        raise Challenge
    document = _parse(url, body, headers, cutter)
    if len(document.text) > MAX_TEXT_LENGTH:
        document = replace(document, text=document.text[:MAX_TEXT_LENGTH], truncated=TEXT_CUT)
    if cut := headers.get(TRUNCATED):
        document = replace(document, truncated=cut)
    asked = directives(headers.get("x-robots-tag", ""))
    if "noindex" in asked:
        document = replace(document, noindex=True)
    if "nofollow" in asked:
        document = replace(document, links=(), listings=(), rdf_links=())
    return document


def checked_kind(url: str, body: bytes, headers: Mapping[str, str]) -> Kind:
    """How to read a response. Raises PageError for one that is not read or is too large."""
    content_type = headers.get("content-type", "")
    if not body or body.isspace():
        raise PageError("skipped: the body is empty")
    if (kind := kind_of(content_type, body, url)) is None:
        raise PageError(unread_reason(content_type))
    if kind == "text" and is_url_list(body):
        kind = "urls"
    limit = MAX_BYTES if kind in ("html", "text", "markdown") else size_limit(body)
    if len(body) > limit:
        raise PageError(f"larger than {limit >> 20} MB")
    return kind


def html_page(
    url: str, body: bytes, headers: Mapping[str, str], cutter: Cutter | None = None
) -> HtmlPage | None:
    """HTML, or Markdown or a Word file turned into it; None for other kinds. Raises PageError."""
    page = _html_page(checked_kind(url, body, headers), url, body, headers)
    if page and cutter:
        _cut_template(page, cutter)
    return page


def _cut_template(page: HtmlPage, cutter: Cutter) -> Outline:
    """The template is set aside, and is no noise: its links keep their priorities."""
    runs = page.layout.runs
    lines = [n for n, part in enumerate(page.parts) if part == CONTENT and runs[n].text]
    outline = outline_of(page.url, page.layout, lines)
    headline, titles = page.other_headline(lines), None
    if page.head.title and headline:
        outline.titles = titles = line_hash(page.head.title), line_hash(headline)
    for line in (cut := cutter(outline)):
        if line == SHARED_TITLE:
            page.head.title = headline
        else:
            page.parts[lines[line]] = ASIDE
    if cut:
        page.fill_if_empty()
        if added := [n for n, run in enumerate(page.layout.runs) if n >= len(runs) and run.text]:
            outline = outline_of(page.url, page.layout, lines + added)
    return replace(outline, cut=cut, titles=titles)


def _html_page(kind: Kind, url: str, body: bytes, headers: Mapping[str, str]) -> HtmlPage | None:
    if kind == "docx":
        markup, cut = read_confined("Word file", body)
    elif kind == "markdown":
        from t2s_project.page.markdown_files import to_html

        source = decode(url, body, headers.get("content-type", ""))[1]
        markup = to_html(source[:MAX_MARKDOWN_LENGTH])
        cut = MARKDOWN_CUT if len(source) > MAX_MARKDOWN_LENGTH else ""
    else:
        return HtmlPage(url, body, headers) if kind == "html" else None
    headers = {**headers, "content-type": "text/html; charset=utf-8"}
    return HtmlPage(url, markup.encode(), headers, is_file=True, truncated=cut)


def _parse(url: str, body: bytes, headers: Mapping[str, str], cutter: Cutter | None) -> Document:
    language, kind = headers.get("content-language", ""), checked_kind(url, body, headers)
    if page := _html_page(kind, url, body, headers):
        outline = _cut_template(page, cutter) if cutter and kind == "html" else None
        document = page.document()
        if kind == "html":
            return replace(document, outline=outline)
        if not (document.text or document.links):
            raise PageError("skipped: the file has no text")
        title = document.title or document.text.partition("\n")[0][:200]
        links = with_written_urls(url, document.links, [block.text for block in document.blocks])
        document = replace(document, truncated=document.truncated or links.truncated)
        return replace(document, media_type=_MEDIA_TYPES[kind], title=title, links=links.links())
    if kind == "text":
        return parse_text(url, decode(url, body, headers.get("content-type", ""))[1], language)
    if kind == "pdf":
        return parse_pdf(url, body, language)
    return parse_listing(url, gunzip(body) if kind == "gzip" else body)


def read_file(path: Path) -> Document:
    """Parse a file. Its relative links lead to other files, so are left out. Raises PageError."""
    try:
        with path.open("rb") as file:
            body = file.read(MAX_PDF_BYTES + 1)
    except OSError as error:
        raise PageError(error.strerror or "the file cannot be read") from None
    headers = {"content-type": MEDIA_TYPES.get(path.suffix.lower(), "")}
    return parse_page(path.resolve().as_uri(), body, headers)
