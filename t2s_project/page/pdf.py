"""A PDF as a Document, read in a confined process."""

import re

import msgspec

from t2s_project.page.confined import read_confined
from t2s_project.page.dates import iso_date
from t2s_project.page.document import Block, Document, PageError
from t2s_project.page.elements import squeeze
from t2s_project.page.links import LinkList, Resolver
from t2s_project.page.plain import parse_text

_SOFT_HYPHEN = re.compile("[\x02\xad\ufffe]\n*")  # PDFium's marks for a word split in two
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_FILE_NAME = re.compile(r"^(?:untitled|microsoft word - )|\.(?:docx?|dvi|pdf|tex|indd)$", re.I)


class _Page(msgspec.Struct):
    text: str
    links: list[str]


class _Reading(msgspec.Struct):
    pages: list[_Page] = []
    truncated: str = ""
    title: str = ""
    created: str = ""


def parse_pdf(url: str, body: bytes, declared_language: str = "") -> Document:
    """Blocks until the reader ends, without holding the interpreter: call it from a thread."""
    reading = msgspec.convert(read_confined("PDF", body), _Reading)
    text = "\n\n".join(_paragraphs(page.text) for page in reading.pages)
    if not text.strip():
        raise PageError("skipped: the PDF has no text; it may be a scan")
    document = parse_text(url, text, declared_language)
    title = squeeze(reading.title)
    if not title or _FILE_NAME.search(title):
        title = document.title
    links, resolver = LinkList(url), Resolver(url)
    for link in document.links:
        links.add(*link)
    for href in (href for page in reading.pages for href in page.links):
        links.add(resolver.page(href), "", len(document.blocks))
    return msgspec.structs.replace(
        document,
        title=title,
        date=iso_date(reading.created.removeprefix("D:")[:8]),
        media_type="application/pdf",
        blocks=(*document.blocks, Block("")),
        links=links.links(),
        truncated=reading.truncated or document.truncated or links.truncated,
    )


def _paragraphs(page: str) -> str:
    """A PDF has only lines. One that stops well short of the usual width ends a paragraph."""
    lines = page.translate(_LIGATURES).splitlines()
    if not lines:
        return ""
    usual = sorted(map(len, lines))[len(lines) * 2 // 3]
    ended = (line + ("\n\n" if len(line) < 0.7 * usual else "\n") for line in lines)
    return re.sub(r"(?<!\n)\n(?!\n)", " ", _SOFT_HYPHEN.sub("", "".join(ended)))
