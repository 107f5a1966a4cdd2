"""Tables of data, as opposed to those that lay a page out."""

from collections.abc import Iterable, Iterator
from itertools import islice

from t2s_project.page.elements import BLOCK_TAGS
from t2s_project.page.tree import Element, text_of

MOST_COLUMNS = 30  # that spanning cells may fill
ROW_GROUPS = ("thead", "tbody", "tfoot")
_NOT_IN_A_LINE = tuple(BLOCK_TAGS - {"p", "div", "ul", "ol", "li"})
_BLOCKS_A_CELL = 4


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
        if ((text := child.tail) and not text.isspace()) or (
            child.tag not in tags and (len(child) or child.text)
        ):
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
            for step in range(count_in(width, MOST_COLUMNS - len(cells))):
                if height and len(cells) < MOST_COLUMNS:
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
