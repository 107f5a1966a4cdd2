"""A PDF's text and links, by PDFium. It runs in the process of `confined`.

PDFium gives characters in the order in which they are drawn. So accents that are glyphs of their
own are put on their letters here, and `pdf_layout` puts the lines in the order of reading.
"""

import ctypes
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import pypdfium2
from pypdfium2 import raw

from t2s_project.page import limits
from t2s_project.page.document import PageError
from t2s_project.page.pdf_layout import Line, Segment, Sheet, page_texts

_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_DOTLESS = {"ı": "i", "ȷ": "j"}
_GUTTER = 0.9  # of a line's height; a narrower gap is a space

Box = Callable[[int], tuple[float, float, float, float]]  # a character's left, right, foot, height


def read(data: bytes) -> tuple[list[str], list[str], str, str, str]:
    """The pages' texts, their links, what these lack, the title and the date."""
    pages: list[Sheet] = []
    links: list[str] = []
    room = limits.MAX_TEXT_LENGTH
    try:
        pdf = pypdfium2.PdfDocument(data)
        while len(pages) < min(len(pdf), limits.MAX_PDF_PAGES) and room > 0:
            page = pdf[len(pages)]
            characters = page.get_textpage()
            _, bottom, _, top = page.get_bbox()
            pages.append(Sheet(list(_lines(characters, room)), top, bottom))
            links += _links(pdf, page)
            room -= characters.count_chars()
            page.close()
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise PageError("the PDF needs a password" if is_locked else "the PDF is damaged") from None
    unread = f"only the first {len(pages)} pages" if len(pages) < len(pdf) else ""
    cut = unread or (limits.TEXT_CUT if room < 0 else "")
    return page_texts(pages), links, cut, _stated(pdf, "Title"), _stated(pdf, "CreationDate")


def _lines(page: Any, most: int) -> Iterator[Line]:
    handle, rectangle = page.raw, raw.FS_RECTF()

    def box(index: int) -> tuple[float, float, float, float]:
        raw.FPDFText_GetLooseCharBox(handle, index, rectangle)
        return (
            rectangle.left,
            rectangle.right,
            rectangle.bottom,
            abs(rectangle.top - rectangle.bottom),
        )

    codes = (raw.FPDFText_GetUnicode(handle, n) for n in range(min(page.count_chars(), most)))
    characters = [chr(code) if 0 < code < 0x110000 else "" for code in codes]
    _place_accents(characters, box)
    start = 0
    for end, character in enumerate([*characters, "\n"]):
        if character in ("\n", "\x02"):  # the latter is a hyphen at a line's end
            if segments := _segments(characters, start, min(end + 1, len(characters)), box):
                yield segments
            start = end + 1


def _place_accents(characters: list[str], box: Box) -> None:
    for index in [n for n, character in enumerate(characters) if character in _ACCENTS]:
        left, right, _, height = box(index)
        near = (n for n in (index + 1, index - 1, index + 2, index - 2) if 0 <= n < len(characters))
        letters = (n for n in near if characters[n].isalpha() and characters[n] not in _ACCENTS)
        under = next((n for n in letters if box(n)[0] < (left + right) / 2 < box(n)[1]), None)
        if under is None:
            continue
        letter = _DOTLESS.get(characters[under], characters[under]) + _ACCENTS[characters[index]]
        characters[under], characters[index] = unicodedata.normalize("NFC", letter), ""
        around = range(max(index - 3, 0), min(index + 4, len(characters)))
        for a, b in pairwise(n for n in around if characters[n].strip()):
            if a <= index <= b and abs(box(b)[0] - box(a)[1]) < 0.1 * height:
                characters[a + 1 : b] = [""] * (b - a - 1)  # the step to the accent made a space


def _segments(characters: list[str], start: int, end: int, box: Box) -> list[Segment]:
    drawn = [n for n in range(start, end) if characters[n].strip()]
    if not drawn:
        return []
    firsts, lasts = [drawn[0]], []
    for a, b in pairwise(drawn):
        if b > a + 1 and (after := box(b))[0] - box(a)[1] > _GUTTER * after[3]:
            lasts.append(a)
            firsts.append(b)
    spans = zip(firsts, [*lasts, drawn[-1]], strict=True)
    return [Segment(box(a)[0], *box(b)[1:], "".join(characters[a : b + 1])) for a, b in spans]


def _stated(pdf: Any, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key))[: limits.MAX_TITLE_LENGTH]
    except UnicodeError:
        return ""


def _links(pdf: Any, page: Any) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    buffer = ctypes.create_string_buffer(limits.MAX_URL_LENGTH)
    for _ in range(limits.MAX_LINKS + 1):
        if not raw.FPDFLink_Enumerate(page, position, link):
            return
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) < len(buffer):
            yield buffer.value.decode(errors="replace")
