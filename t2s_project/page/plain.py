"""Plain text as a Document, and likewise the text of a PDF, which a confined process reads."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from t2s_project.page.confined import read_confined
from t2s_project.page.dates import iso_date
from t2s_project.page.document import Block, Document, Link, PageError
from t2s_project.page.elements import squeeze
from t2s_project.page.language import page_language
from t2s_project.page.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, TEXT_CUT
from t2s_project.page.links import LinkList, Resolver
from t2s_project.page.signals import is_soft_error

_BLANK_LINE = re.compile(r"\n[ \t\r\f]*\n")
_WRAPPED = 45  # characters; a shorter line was ended on purpose
_URL = re.compile(r"""https?://(?:[^\s<>"()\[\]]|\([^\s<>"()]{0,100}\))++""")

_SOFT_HYPHEN = re.compile("[\x02\xad\ufffe]\n*")  # PDFium's marks for a word split in two
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_FILE_NAME = re.compile(r"^(?:untitled|microsoft word - )|\.(?:docx?|dvi|pdf|tex|indd)$", re.I)


def parse_text(url: str, text: str, declared_language: str = "") -> Document:
    """Paragraphs end at blank lines, the first line is the title, and written URLs are links."""
    cut = TEXT_CUT if len(text) > MAX_TEXT_LENGTH else ""
    text = text[:MAX_TEXT_LENGTH]
    paragraphs = list(filter(None, map(_paragraph, _BLANK_LINE.split(text))))
    title = squeeze(text.lstrip("#= \t\r\n\f").partition("\n")[0])[:MAX_TITLE_LENGTH]
    main = "\n".join(paragraphs)
    links = with_written_urls(url, (), paragraphs)
    return Document(
        url=url,
        title=title,
        text=main,
        language=page_language(main, declared_language),
        media_type="text/plain",
        blocks=tuple(map(Block, paragraphs)),
        links=links.links(),
        soft_error=is_soft_error(title, "", main),
        truncated=cut or links.truncated,
    )


def with_written_urls(url: str, known: Iterable[Link], blocks: list[str]) -> LinkList:
    """A page's links, and the addresses that stand in its blocks' texts."""
    links, resolver = LinkList(url, known), Resolver(url)
    for index, text in enumerate(blocks):
        for found in _URL.findall(text):
            links.add(resolver.page(found.rstrip(".,;:!?'*`")), "", index)
    return links


def _paragraph(text: str) -> str:
    """Prose that was wrapped becomes one line. Code, lists and verse keep theirs."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    indents = {len(line) - len(line.lstrip()) for line in lines[1:]}
    if len(indents) < 2 and all(len(line) >= _WRAPPED for line in lines[:-1]):
        return squeeze(text)
    return "\n".join(lines)


def parse_pdf(url: str, body: bytes, declared_language: str = "") -> Document:
    """Blocks until the reader ends, without holding the interpreter: call it from a thread."""
    pages, hrefs, cut, title, created = read_confined("PDF", body)
    paragraphs = _SOFT_HYPHEN.sub("", "".join(pages).translate(_LIGATURES)).split("\n\n")
    text, title = "\n\n".join(map(squeeze, paragraphs)), squeeze(title)
    if not text.strip():
        raise PageError("skipped: the PDF has no text; it may be a scan")
    document = parse_text(url, text, declared_language)
    links = LinkList(url, document.links)
    for target in map(Resolver(url).page, hrefs):
        links.add(target, "", len(document.blocks))
    return replace(
        document,
        title=title if title and not _FILE_NAME.search(title) else document.title,
        date=iso_date(created.removeprefix("D:")[:8]),
        media_type="application/pdf",
        blocks=(*document.blocks, Block("")),
        links=links.links(),
        truncated=cut or document.truncated or links.truncated,
    )
