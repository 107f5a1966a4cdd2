"""A PDF has only lines in places. This finds its running heads, its columns and its paragraphs."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

_FEWEST_ROWS = 3  # of a column
_MOST_ROWS = 3  # of a running head
_MARGIN = 0.2  # of a page's height
_SENTENCE_BREAK = re.compile(r"[.,;](?: |$)|[。，、]")
_SENTENCE_END = re.compile(r"[.:!?。！？।][\"'”’)」]*$")
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_FOLIO = re.compile(r"\W*(?:\0|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))\W*")


class Segment(NamedTuple):
    """A stretch of a line without a wide gap. Lengths are in points, and `foot` grows upwards."""

    left: float
    right: float
    foot: float
    height: float
    text: str


Line = list[Segment]


class Sheet(NamedTuple):
    """A page's lines as they are drawn, and its edges."""

    lines: list[Line]
    top: float
    bottom: float


class _Row(NamedTuple):
    """What stands at one height near a page's edge."""

    page: int
    place: int  # points from the top edge; or from the bottom one, and negative
    segments: list[Segment]
    gap: float  # to the next row inwards


def page_texts(sheets: list[Sheet]) -> list[str]:
    """Each ends with a line end, and a paragraph with two. A paragraph may run over pages."""
    drawn = [[line[0] for line in sheet.lines] for sheet in sheets]
    steps = [a.foot - b.foot for page in drawn for a, b in pairwise(page) if a.foot > b.foot + 1]
    height = median([first.height for page in drawn for first in page] or [0])
    wide = min(1.25 * median(steps or [height]), 2.4 * height)  # a longer step leaves a gap
    running = _running_heads(sheets, height, wide)
    pages = []
    for number, sheet in enumerate(sheets):
        kept = ([each for each in line if (number, each) not in running] for line in sheet.lines)
        pages.append(_left_to_right(list(_column_by_column(list(filter(None, kept))))))
    pages = list(filter(None, pages))
    following = [*(page[0] for page in pages[1:]), None]
    return [_paragraphs(page, after, wide) for page, after in zip(pages, following, strict=False)]


def _running_heads(sheets: list[Sheet], height: float, wide: float) -> set[tuple[int, Segment]]:
    """With running feet and page numbers: rows at an edge, set apart, at a height where most pages
    repeat themselves. So a short chapter's head goes too, while a table's header stays."""
    edges = [_edge(n, sheet, is_top) for n, sheet in enumerate(sheets) for is_top in (True, False)]
    places: defaultdict[int, list[_Row]] = defaultdict(list)
    for row in (row for edge in edges for row in edge):
        for place in range(row.place - 1, row.place + 2):
            places[place].append(row)
    folios = _folios([row for edge in edges for row in edge])
    repeating = {
        place
        for place, rows in places.items()
        if len(rows) >= 0.3 * len(sheets) and _repeats([_masked(row, folios) for row in rows])
    }
    running = set()
    for edge in edges:
        for depth, row in enumerate(edge, 1):
            is_folio = _FOLIO.fullmatch(" ".join(_masked(row, folios)))
            is_small = min(each.height for each in row.segments) <= 1.25 * height
            is_sure = is_folio and row.gap > wide and depth == 1 and folios
            if not (is_sure or (row.place in repeating and is_small)):
                break
            if is_folio or row.gap > wide:
                running |= {(row.page, each) for outer in edge[:depth] for each in outer.segments}
    is_all = len(running) == sum(len(line) for sheet in sheets for line in sheet.lines)
    return set() if is_all else running


def _edge(page: int, sheet: Sheet, is_top: bool) -> list[_Row]:
    """The outermost rows, from the edge inwards."""
    edge = sheet.top if is_top else sheet.bottom
    rows: list[tuple[float, list[Segment]]] = []
    for away, each in sorted((abs(edge - s.foot), s) for line in sheet.lines for s in line):
        if not rows or away - rows[-1][0] > each.height / 2:
            rows.append((away, []))
        rows[-1][1].append(each)
    size = sheet.top - sheet.bottom
    return [
        _Row(page, round(away if is_top else -away), sorted(segments), inner - away)
        for (away, segments), (inner, _) in pairwise([*rows, (size, [])][: _MOST_ROWS + 1])
        if away < _MARGIN * size
    ]


def _folios(rows: list[_Row]) -> set[int]:
    """By how much printed page numbers may differ from the count: numbers that keep step."""
    seen = {
        (row.page, int(number) - row.page)
        for row in rows
        for each in row.segments
        for number in _NUMBER.findall(each.text)
    }
    return {offset for page, offset in seen if {(page + 1, offset), (page + 2, offset)} & seen}


def _masked(row: _Row, folios: set[int]) -> list[str]:
    """Its texts, with a null for the first number in each that may be the page's."""
    texts = []
    for text in (each.text for each in row.segments):
        found = next((n for n in _NUMBER.finditer(text) if int(n[0]) - row.page in folios), None)
        texts.append(f"{text[: found.start()]}\0{text[found.end() :]}" if found else text)
    return texts


def _repeats(rows: list[list[str]]) -> bool:
    """Whether most of them are another's twin, or have the page's number at one end."""
    counts = Counter(map(tuple, rows))
    repeated = sum(n for row, n in counts.items() if n > 1 or "\0" in (row[0], row[-1]))
    return repeated > max(1, len(rows) / 2)


def _column_by_column(lines: list[Line]) -> Iterator[Segment]:
    """Whole lines. Columns that are drawn row by row come one after the other."""
    start = 0
    while start < len(lines):
        columns, end = _columns(lines, start)
        if end - start >= _FEWEST_ROWS and all(map(_is_prose, columns)):
            yield from (segment for column in columns for segment in column)
        else:
            for line in lines[start:end]:
                text = " ".join(segment.text for segment in line)
                yield line[-1]._replace(left=line[0].left, text=text)
        start = end


def _columns(lines: list[Line], start: int) -> tuple[list[list[Segment]], int]:
    """What lies between the first line's gaps, as far down as these stay clear; and that end."""
    gaps = [(a.right, b.left) for a, b in pairwise(lines[start])]
    columns: list[list[Segment]] = [[] for _ in lines[start]]
    end = start
    while end < len(lines) and (gaps or end == start):
        narrowed, places = gaps.copy(), []
        for left, right, *_ in lines[end]:
            places.append(place := sum(left > (a + b) / 2 and right > b for a, b in gaps))
            for n, (a, b) in enumerate(narrowed):
                narrowed[n] = (max(a, right), b) if place <= n else (a, min(b, left))
        if any(right - left < 4 for left, right in narrowed) and end > start:
            break
        for place, segment in zip(places, lines[end], strict=True):
            columns[place].append(segment)
        gaps, end = narrowed, end + 1
    return columns, end


def _left_to_right(lines: list[Segment]) -> list[Segment]:
    """A column that is drawn after its neighbours to the right goes before them."""
    placed: list[Segment] = []
    while (start := len(placed)) < len(lines):
        end = start + 1
        if placed and lines[start].right < placed[-1].left and lines[start].foot > placed[-1].foot:
            while end < len(lines) and lines[end].right < placed[-1].left:
                if lines[end].foot > lines[end - 1].foot + lines[end].height:
                    break
                end += 1
        column = lines[start:end]
        if len(column) >= _FEWEST_ROWS and _is_prose(column) and not _reads_leftwards(column):
            reach = max(line.right for line in column)
            beside = list(takewhile(lambda line: line.left > reach, reversed(placed)))  # noqa: B023
            start -= len(beside) if _is_prose(beside) else 0
        placed[start:start] = column
    return placed


def _reads_leftwards(column: list[Segment]) -> bool:
    letters = "".join(line.text for line in column)
    return 2 * sum(unicodedata.bidirectional(c) in ("R", "AL") for c in letters) > len(letters)


def _is_prose(column: list[Segment]) -> bool:
    """Its lines are long, and its sentences run on from one to the next. A table's cells do not."""
    texts = [segment.text for segment in column]
    if len(texts) < 2 or median(len(text.encode()) for text in texts) < 18:
        return False
    running = sum(map(_starts_small, texts))
    ended = sum(text.endswith((".", "。")) for text in texts)
    has_sentences = any(_SENTENCE_BREAK.search(text) for text in texts)
    return has_sentences and 2 * ended <= len(texts) and 5 * running >= len(texts) - 1


def _starts_small(text: str) -> bool:
    return text[0].isalpha() and not text[0].isupper()


def _paragraphs(lines: list[Segment], after: Segment | None, wide: float) -> str:
    """A line ends one if it stops well short of the usual width, or ends a sentence before a gap,
    a new column or a new page. `after` is the next page's first line."""
    usual = sorted(len(line.text) for line in lines)[len(lines) * 2 // 3]
    texts = []
    for line, following in zip(lines, [*lines[1:], after], strict=True):
        is_end = following is None or len(line.text) < 0.7 * usual
        if following and (following is after or not -wide < line.foot - following.foot <= wide):
            is_open = _starts_small(following.text) or line.text.count(" ") > 5
            is_end |= bool(_SENTENCE_END.search(line.text)) or not is_open
        texts.append(line.text + ("\n\n" if is_end else "\n"))
    return "".join(texts)
