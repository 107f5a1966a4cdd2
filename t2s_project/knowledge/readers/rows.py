"""Delimited text as spreadsheets and people write it."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from io import StringIO
from typing import NamedTuple

from t2s_project.knowledge.readers.source import SourceFile

DELIMITERS = "\t,;|"
HEADER_WITHIN = 12  # rows; titles and notes may come before it


class TableRow(NamedTuple):
    """A row that is neither empty nor a comment."""

    line: int
    cells: list[str]  # stripped

    def get(self, column: int | None) -> str:
        """A cell, or "" if the row is shorter or there is no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def read_rows(source: SourceFile, delimiter: str) -> list[TableRow]:
    """The rows, with the line on which each starts."""
    lines = StringIO(_body(source.text)).readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    line = 1
    try:
        for cells in reader:
            if not _closes_quotes(cells, lines[line - 1 : reader.line_num]):
                raise source.error("a quote opens here and does not close in its cell", line)
            if any(map(str.strip, cells)):
                rows.append(TableRow(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"malformed table: {error}", line) from None
    return rows


def likely_delimiter(source: SourceFile) -> str:
    """The delimiter that Excel's `sep=` line names, else the one that splits rows most evenly."""
    if named := re.match(r'"?sep=(.)"?\n', source.text):
        return named[1]

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in _sample(source, delimiter) if len(cells) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max(DELIMITERS, key=evenness)
    # A comma in a few names does not make a table of a .tsv file's only column.
    is_rare = evenness(best)[0] < len(_sample(source, best)) / 2
    return "\t" if source.suffix == ".tsv" and is_rare else best


def find_header(rows: list[TableRow], is_header: Callable[[list[str]], object]) -> int | None:
    """The index of the first row near the top whose column names pass the test."""
    return next((i for i, row in enumerate(rows[:HEADER_WITHIN]) if is_header(names(row))), None)


def names(row: TableRow) -> list[str]:
    """A header's cells in one spelling.

    >>> names(TableRow(1, ["Parent_ID", "parentId", "Tier-1 *"]))
    ['parent id', 'parent id', 'tier 1']
    """
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", cell) for cell in row.cells)
    return [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in spaced]


def header_delimiter(source: SourceFile, is_header: Callable[[list[str]], object]) -> str | None:
    """The delimiter that makes a row near the top such a header, of two columns or more."""
    for delimiter in DELIMITERS:
        sample = _sample(source, delimiter)[:HEADER_WITHIN]
        if any(len(cells) > 1 and is_header(names(TableRow(0, cells))) for cells in sample):
            return delimiter
    return None


def _body(text: str) -> str:
    """The text with comments emptied, so that lines keep their numbers. `#,Name` is a header."""
    return re.sub(r'(?m)^ *#(?![\t,;|]).*$|\A"?sep=."?$', "", text)


def _sample(source: SourceFile, delimiter: str) -> list[list[str]]:
    lines = list(filter(None, _body(source.text[:100_000]).split("\n")))
    rows = (next(csv.reader([line], delimiter=delimiter), []) for line in lines[:200])
    return [cells for cells in rows if any(map(str.strip, cells))]


def _closes_quotes(cells: list[str], lines: list[str]) -> bool:
    """Whether a row of several lines is well formed, and has not swallowed its neighbours."""
    written = "".join(lines)
    return all(cell.replace('"', '""') + '"' in written for cell in cells if "\n" in cell)
