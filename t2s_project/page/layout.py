"""Page segmentation: one depth-first walk cuts a page into runs of text, and notes the rest.

A row is one run in a table of data, as opposed to one that lays the page out.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from t2s_project.page.elements import (
    BLOCK_TAGS,
    NOTED_TAGS,
    PERMALINK_SIGNS,
    STRUCK_TAGS,
    UNSEEN_TAGS,
    holds_blocks,
    is_note_mark,
    is_shown,
    is_source_link,
    script_text,
    squeeze,
    verbatim,
)
from t2s_project.page.limits import MAX_ANCHOR_LENGTH
from t2s_project.page.tree import Element, text_of

_OPENED_TAGS = {"embed", "object", "td", "th", "label"}  # libxml2 puts what follows an embed in it
_SPECIAL_TAGS = BLOCK_TAGS | UNSEEN_TAGS | NOTED_TAGS | STRUCK_TAGS | _OPENED_TAGS
_SPECIAL_TAGS |= {"a", "area", "br", "sup", "sub"}
_BREAK, _CELL = "\x01", "\x02"  # they outlast the squeezing of white space

_MOST_SPANNED = 30  # that spanning cells may fill
ROW_GROUPS = ("thead", "tbody", "tfoot")
_NOT_IN_A_LINE = tuple(BLOCK_TAGS - {"p", "div", "ul", "ol", "li"})
_BLOCKS_A_CELL = 4


class TextRun(Struct, gc=False):
    """The text between two block boundaries. Code and `br` give it more than one line."""

    text: str
    linked: int  # how many of its characters are inside links
    tag: str
    element: Element  # the nearest block around it


class Region(Struct, gc=False):
    """A block element and the runs inside it, `runs[start:end]`."""

    element: Element
    tag: str
    start: int
    end: int


class Anchor(Struct, gc=False):
    """An element that links somewhere, its text, and the run that it starts in."""

    element: Element
    href: str
    text: str
    run: int


class Layout:
    """A page's runs in reading order, its regions (inner before outer), links and notes.

    This is the crawler's hottest loop, so calls are avoided where a test can stand in for one.
    """

    def __init__(self, root: Element) -> None:
        self.runs: list[TextRun] = []
        self.regions: list[Region] = []
        self.anchors: list[Anchor] = []
        self.placeholders: list[tuple[int, Element]] = []  # links without an address, by run
        self.noted: list[Element] = []
        self._pieces: list[str] = []  # of the open run
        self._linked = 0
        self._link_end = -1  # the piece after the open run's last link; -1 if it has no link
        self._in_link = False
        self._open = ("body", root)
        self._rows: dict[Element, list[Element | None]] = {}  # of data, with their cells
        self._in_cell = False
        self._block(root, "body")

    def _inside(self, parent: Element) -> None:
        """Walk an element's children; its own leading text has been taken."""
        pieces = self._pieces
        for element in parent:
            tag: str = element.tag  # type: ignore[assignment]  # comments were removed
            if tag not in _SPECIAL_TAGS:
                if text := element.text:
                    pieces.append(text)
                if len(element):
                    self._inside(element)
            elif tag == "a" or tag == "area":
                self._link(element)
            elif tag in BLOCK_TAGS and not self._in_cell:
                self._block(element, tag)
            else:
                self._inline(element, tag)
            if text := element.tail:
                if not text.isspace():
                    pieces.append(text)
                elif pieces:
                    pieces.append(" ")  # between elements, a line end parts words in any script

    def _inline(self, element: Element, tag: str) -> None:
        pieces = self._pieces
        if tag == "br":
            pieces.append(" " if self._in_cell else _BREAK)
        elif tag == "select" or (tag in NOTED_TAGS and tag != "embed"):
            self.noted.append(element)
        elif tag in ("sup", "sub"):
            pieces.append(script_text(element))
            self._note_links(element)
        elif tag in STRUCK_TAGS and not holds_blocks(element):
            first = len(pieces)
            self._within(element, "")
            if struck := "".join(pieces[first:]).strip():
                pieces[first:] = [f" ~~{struck}~~ "]
        elif tag not in UNSEEN_TAGS or is_shown(element):
            if tag in ("embed", "object"):
                self.noted.append(element)
            self._within(element, " ")

    def _within(self, element: Element, space: str) -> None:
        self._pieces.append(f"{space}{element.text or ''}")
        self._inside(element)
        self._pieces.append(space)

    def _note_links(self, element: Element) -> None:
        """Those inside an element whose text is taken as a whole."""
        for link in element.iter("a") if len(element) else ():
            if (href := link.get("href")) is not None:
                text = squeeze(text_of(link)[: 5 * MAX_ANCHOR_LENGTH])
                self.anchors.append(Anchor(link, href, text, len(self.runs)))
                self._linked += len(text)
                self._link_end = 0

    def _row(self, row: Element, cells: list[Element | None]) -> None:
        outer, self._open, self._in_cell = self._open, ("tr", row), True
        for cell in cells:
            if cell is not None:
                self._within(cell, "")
            self._pieces.append(_CELL)
        self._pieces.pop()
        self._end_run()
        self._open, self._in_cell = outer, False

    def _code(self, pre: Element) -> None:
        self._note_links(pre)
        text = verbatim(pre)
        if text or self._link_end >= 0:
            self.runs.append(TextRun(text, min(self._linked, len(text)), "pre", pre))
        self._linked, self._link_end = 0, -1

    def _block(self, element: Element, tag: str) -> None:
        pieces, runs = self._pieces, self.runs
        if pieces:
            self._end_run()
        start, text = len(runs), element.text
        if tag == "table":
            self._rows.update(data_rows(element))
        if tag == "pre":
            self._code(element)
        elif tag == "tr" and (cells := self._rows.pop(element, None)):
            self._row(element, cells)
        elif len(element):
            outer, self._open = self._open, (tag, element)
            if text and not text.isspace():
                pieces.append(text)
            self._inside(element)
            if pieces:
                self._end_run()
            self._open = outer
        elif text and (text := squeeze(text)):
            runs.append(TextRun(text, len(text) if self._in_link else 0, tag, element))
        if len(runs) > start:
            self.regions.append(Region(element, tag, start, len(runs)))

    def _link(self, element: Element) -> None:
        pieces, href = self._pieces, element.get("href")
        if href is not None and self._link_end == len(pieces):
            pieces.append(" ")  # only a style sheet keeps these two links apart
        first, run, nested = len(pieces), len(self.runs), self._in_link
        pieces.append(element.text or "")
        if len(element):
            self._in_link = nested or href is not None
            self._inside(element)
            self._in_link = nested
        if href is None:
            self.placeholders.append((run, element))
            return
        if run < len(self.runs):  # a card: a link around whole blocks
            run = min(run + (first > 0), len(self.runs) - 1)
            text = " ".join(r.text[:MAX_ANCHOR_LENGTH] for r in self.runs[run : run + 5] if r.text)
        else:
            text = "".join(pieces[first : first + 100])[: 5 * MAX_ANCHOR_LENGTH]
            text = squeeze(text.replace(_BREAK, " "))
            if text in PERMALINK_SIGNS and href.startswith("#"):
                del pieces[first:]
                return
            if len(text) < 4 and is_note_mark(element, text):
                pieces[first:] = [f"[{text}]"]
            if text[:1] == "[" and is_source_link(element):
                del pieces[first:]
            else:
                self._linked += len(text)
            pieces.append("")
            self._link_end = len(pieces)
        self.anchors.append(Anchor(element, href, text, run))

    def _end_run(self) -> None:
        text = squeeze("".join(self._pieces))
        self._pieces.clear()
        if _BREAK in text:
            text = "\n".join(filter(None, map(str.strip, text.split(_BREAK))))
        if _CELL in text:
            cells = [cell.strip() for cell in text.split(_CELL)]
            text = " | ".join(cells).strip() if any(cells) else ""
        # A linked picture makes a run with no text, so that it stays in its region.
        if text or self._link_end >= 0:
            linked = len(text) if self._in_link or self._linked > len(text) else self._linked
            self.runs.append(TextRun(text, linked, *self._open))
            self._linked, self._link_end = 0, -1


def data_rows(table: Element) -> list[tuple[Element, list[Element | None]]]:
    """The rows that are a line each, with their cells. A table that lays a page out has none."""
    rows = own_rows(table)
    grid = zip(rows, lined_up(rows), strict=True)
    found = [(row, cells) for row, cells in grid if len(cells) > 1 and _is_line(row, len(cells))]
    has_data = any(
        sum(cell is not None and bool(text_of(cell).strip()) for cell in cells) > 1
        for _, cells in found[:5]
    )
    return found if has_data else []


def _is_line(row: Element, cells: int) -> bool:
    if next(row.iterdescendants(*_NOT_IN_A_LINE), None) is not None:
        return False
    blocks = sum(1 for _ in islice(row.iterdescendants("p", "div", "li"), 200))
    return blocks <= _BLOCKS_A_CELL * cells and not has_strays(row, "td", "th")


def has_strays(parent: Element, *tags: str) -> bool:
    """Whether it has text outside its children of these tags. A browser shows that too."""
    if (text := parent.text) and not text.isspace():
        return True
    for child in parent:
        is_stray = child.tag not in tags and (len(child) or child.text)
        if is_stray or ((text := child.tail) and not text.isspace()):
            return True
    return False


def lined_up(rows: Iterable[Element]) -> Iterator[list[Element | None]]:
    """Each row's cells. One that spans columns or rows leaves gaps, so that the others line up."""
    covered: dict[int, int] = {}  # column: the first row in which it is free again
    for index, row in enumerate(rows):
        cells: list[Element | None] = []
        for cell in row.iterchildren("td", "th"):
            while covered and covered.get(len(cells), 0) > index:
                cells.append(None)
            width, height = cell.get("colspan"), cell.get("rowspan")
            if not (width or height):
                cells.append(cell)
                continue
            for step in range(count_in(width, _MOST_SPANNED - len(cells))):
                if height and len(cells) < _MOST_SPANNED:
                    covered[len(cells)] = index + count_in(height, 10**6)
                cells.append(None if step else cell)
        yield cells


def own_rows(table: Element) -> list[Element]:
    """Without those of the tables inside it."""
    parts = table.iterchildren("tr", *ROW_GROUPS)
    return [row for part in parts for row in ([part] if part.tag == "tr" else part.findall("tr"))]


def count_in(value: str | None, most: int) -> int:
    """An attribute's count, from 1 to `most`."""
    return max(1, min(int(value), most)) if value and value.isdecimal() and len(value) < 9 else 1
