"""A PDF's text and links, by PDFium. It runs in the process of `confined`.

PDFium gives characters in the order in which they are drawn. So accents that are glyphs of their
own are put on their letters, and columns that are drawn row by row are put one after the other.
"""

import ctypes
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from t2s_project.page import limits
from t2s_project.page.document import PageError

_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_DOTLESS = {"ı": "i", "ȷ": "j"}
_GUTTER = 0.9  # of a line's height; a narrower gap is a space
_FEWEST_ROWS = 3
_SENTENCE_BREAK = re.compile(r"[.,;](?: |$)|[。，、]")

Box = Callable[[int], tuple[float, float, float]]  # a character's left, right and height


class Segment(NamedTuple):
    """A stretch of a line without a wide gap."""

    left: float
    right: float
    text: str


def read(data: bytes) -> tuple[list[str], list[str], str, str, str]:
    """The pages' texts, their links, what these lack, the title and the date."""
    pages: list[str] = []
    links: list[str] = []
    room = limits.MAX_TEXT_LENGTH
    try:
        pdf = pypdfium2.PdfDocument(data)
        while len(pages) < min(len(pdf), limits.MAX_PDF_PAGES) and room > 0:
            page = pdf[len(pages)]
            characters = page.get_textpage()
            pages.append("\n".join(_in_reading_order(list(_lines(characters, room)))))
            links += _links(pdf, page)
            room -= characters.count_chars()
            page.close()
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise PageError("the PDF needs a password" if is_locked else "the PDF is damaged") from None
    unread = f"only the first {len(pages)} pages" if len(pages) < len(pdf) else ""
    cut = unread or (limits.TEXT_CUT if room < 0 else "")
    return pages, links, cut, _stated(pdf, "Title"), _stated(pdf, "CreationDate")


def _lines(page: Any, most: int) -> Iterator[list[Segment]]:
    handle, rectangle = page.raw, raw.FS_RECTF()

    def box(index: int) -> tuple[float, float, float]:
        raw.FPDFText_GetLooseCharBox(handle, index, rectangle)
        return rectangle.left, rectangle.right, abs(rectangle.top - rectangle.bottom)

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
        left, right, height = box(index)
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
        if b > a + 1 and (after := box(b))[0] - box(a)[1] > _GUTTER * after[2]:
            lasts.append(a)
            firsts.append(b)
    spans = zip(firsts, [*lasts, drawn[-1]], strict=True)
    return [Segment(box(a)[0], box(b)[1], "".join(characters[a : b + 1])) for a, b in spans]


def _in_reading_order(lines: list[list[Segment]]) -> Iterator[str]:
    start = 0
    while start < len(lines):
        columns, end = _columns(lines, start)
        if end - start >= _FEWEST_ROWS and all(map(_is_prose, columns)):
            yield from (text for column in columns for text in column)
        else:
            yield from (" ".join(segment.text for segment in line) for line in lines[start:end])
        start = end


def _columns(lines: list[list[Segment]], start: int) -> tuple[list[list[str]], int]:
    """The texts between the first line's gaps, as far down as these stay clear; and that end."""
    gaps = [(a.right, b.left) for a, b in pairwise(lines[start])]
    columns: list[list[str]] = [[] for _ in lines[start]]
    end = start
    while end < len(lines) and (gaps or end == start):
        narrowed, places = gaps.copy(), []
        for left, right, _ in lines[end]:
            places.append(place := sum(left > (a + b) / 2 and right > b for a, b in gaps))
            for n, (a, b) in enumerate(narrowed):
                narrowed[n] = (max(a, right), b) if place <= n else (a, min(b, left))
        if any(right - left < 4 for left, right in narrowed) and end > start:
            break
        for place, segment in zip(places, lines[end], strict=True):
            columns[place].append(segment.text)
        gaps, end = narrowed, end + 1
    return columns, end


def _is_prose(column: list[str]) -> bool:
    """Its lines are long, and its sentences run on from one to the next. A table's cells do not."""
    if len(column) < 2 or median(len(text.encode()) for text in column) < 18:
        return False
    running = sum(text[0].isalpha() and not text[0].isupper() for text in column)
    ended = sum(text.endswith((".", "。")) for text in column)
    has_sentences = any(_SENTENCE_BREAK.search(text) for text in column)
    return has_sentences and 2 * ended <= len(column) and 5 * running >= len(column) - 1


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
