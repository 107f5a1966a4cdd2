"""A PDF as a Document, read in a confined process."""

import os
import re
import subprocess
import sys

import msgspec

from t2s_project.page import limits
from t2s_project.page.dates import iso_date
from t2s_project.page.document import Block, Document, PageError
from t2s_project.page.layout import squeeze
from t2s_project.page.links import LinkList, Resolver
from t2s_project.page.plain import parse_text

_SOFT_HYPHEN = re.compile("[\x02\xad\ufffe](?:\r?\n)?")  # PDFium's marks for a word split in two
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_FILE_NAME = re.compile(r"^(?:untitled|microsoft word - )|\.(?:docx?|dvi|pdf|tex|indd)$", re.I)


class _Page(msgspec.Struct):
    text: str
    links: list[str]


class _Reading(msgspec.Struct):
    pages: list[_Page] = []
    page_count: int = 0
    title: str = ""
    created: str = ""
    error: str = ""


def parse_pdf(url: str, body: bytes, declared_language: str = "") -> Document:
    """Blocks until the reader ends, without holding the interpreter: call it from a thread."""
    reading = _read(body)
    text = "\n\n".join(_paragraphs(page.text) for page in reading.pages)
    document = parse_text(url, text, declared_language)
    title = squeeze(reading.title)
    if not title or _FILE_NAME.search(title):
        title = document.title
    links, resolver = LinkList(url), Resolver(url)
    for link in document.links:
        links.add(*link)
    for href in (href for page in reading.pages for href in page.links):
        links.add(resolver.page(href), "", len(document.blocks))
    cut = document.truncated or links.truncated
    unread = len(reading.pages) < reading.page_count
    return msgspec.structs.replace(
        document,
        title=title,
        date=iso_date(reading.created.removeprefix("D:")[:8]),
        media_type="application/pdf",
        blocks=(*document.blocks, Block(title)),
        links=links.links(),
        truncated=f"only the first {len(reading.pages)} pages" if unread else cut,
    )


def _read(body: bytes) -> _Reading:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "t2s_project.page.pdf_reader"],
            input=body,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=limits.PDF_WALL_SECONDS,
            # The package may be in an egg that only this process has on its path.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C lets the pages in hand finish
        )
    except subprocess.TimeoutExpired:
        raise PageError(f"the PDF took more than {limits.PDF_WALL_SECONDS} s to read") from None
    except OSError as error:
        raise PageError(f"the PDF reader did not start: {error}") from None
    if done.returncode:
        raise PageError(
            f"the PDF could not be read within {limits.PDF_CPU_SECONDS} s of CPU time "
            f"and {limits.PDF_MEMORY >> 20} MB"
        )
    reading = msgspec.json.decode(done.stdout, type=_Reading)
    if reading.error:
        raise PageError(reading.error)
    return reading


def _paragraphs(page: str) -> str:
    """A PDF has only lines. One that stops well short of the usual width ends a paragraph."""
    lines = page.translate(_LIGATURES).splitlines()
    if not lines:
        return ""
    usual = sorted(map(len, lines))[len(lines) * 2 // 3]
    ended = (line + ("\n\n" if len(line) < 0.7 * usual else "\n") for line in lines)
    return _SOFT_HYPHEN.sub("", "".join(ended))
