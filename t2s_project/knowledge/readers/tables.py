"""Taxonomies in CSV and TSV: tier columns, id and parent columns, paths, or levels and codes."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from t2s_project.errors import InputError
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.readers import rows as tabular
from t2s_project.knowledge.readers.paths import (
    CLASS_FIELDS,
    make_class,
    path_separator,
    read_lines,
    split_path,
)
from t2s_project.knowledge.readers.rows import TableRow
from t2s_project.knowledge.readers.source import MAX_LEVELS, SourceFile

_THING = r"(?:category|class|topic|subject|concept|term|node|taxon)"
_NUMBERED = re.compile(
    rf"(?:{_THING} )?(?:tier|level|lvl|lv|l|cat|rank|nivel|niveau|ebene|{_THING}) (\d+)(?: name)?"
)
_LEVEL = re.compile(
    rf"(?:(?:sub|main|top|super) ?)*(?:{_THING}|domain|field|area|discipline|group|section|division"
    r"|department|theme|type|kingdom|phylum|order|family|genus|species|sector|industry|root|leaf)"
)
_ROLES = {
    "id": rf"(?:(?:unique|{_THING}) )?(?:id|code|key|identifier|notation)",
    "parent": rf"(?:parent|broader)(?: {_THING})?(?: (?:id|code|key|name))?|pid",
    "name": rf"(?:{_THING} |pref |preferred )?(?:name|label|title)|child|narrower",
    "path": rf"(?:full |{_THING} )?(?:path|hierarchy|breadcrumbs?)",
    "level": rf"(?:{_THING} |hierarchy |tree )?"
    r"(?:tier|level|lvl|depth|rank|nivel|niveau|ebene)(?: no)?",
    "terms": r"terms|synonyms?|keywords?|aliases|alt(?:ernative)? (?:labels?|names?)",
    "senses": r"senses|synsets?",
    "domain": r"iri|uri|domain iri",
}
_NO_PATHS = (
    "the rows do not look like paths from left to right; head the columns Tier 1, Tier 2, ..., "
    "or Id, Parent and Name, or Level and Name"
)
_NO_PARENT = {"", "0", "-1", "-", "null", "none", "nan", "na", "n/a", "\\n", "root"}
_EMPTY = {"-", "NULL", "null", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "\\N"}

_LEVEL_NUMBER = re.compile(r"(?i)(tier|level|lvl|depth|[lt])?[ _-]?(\d\d?)(?:[.,]0+)?")
_LEVEL_WORD = re.compile(
    r"(?i)(?:(?:sub|main|top|super)[ -]?)*(?:category|class|topic|subject|domain|field|area|group"
    r"|section|division|sector|chapter|family|kingdom|phylum|order|genus|species|root|leaf)"
)
_LONGEST_CHAIN = 3  # more rows, each deeper than the last, are rather a ranking
_SEPARATORS = ".-_/: "

Paths = Iterator[tuple[int, list[str]]]  # a row's index, and its names from the root down


class _Layout(NamedTuple):
    """Which column holds what."""

    roles: dict[str, int]
    tiers: Sequence[int] = ()


def is_table(source: SourceFile) -> bool:
    """Whether the text has columns, by its extension, its header or its tabs."""
    if source.suffix in (".csv", ".tsv") or tabular.header_delimiter(source, _from_header):
        return True
    lines = [line.strip() for _, line in source.lines()[:200]]
    return (
        sum(bool(re.match(r"[^|]*[^\s|•*.-]\t+[^\s|#]", line)) for line in lines) > len(lines) / 2
    )


def read_table(source: SourceFile) -> Iterator[TaxonomyClass]:
    """The classes of a table."""
    delimiter = tabular.header_delimiter(source, _from_header)
    rows = tabular.read_rows(source, delimiter or tabular.likely_delimiter(source))
    at = tabular.find_header(rows, _from_header)
    if at is not None and (layout := _from_header(tabular.names(rows[at]))):
        header = rows[at]
        rows = [row for row in rows[at + 1 :] if row.cells != header.cells]
        if len(header.cells) == 1:
            return _one_column(source, header.line)
        if wide := [row for row in rows if any(row.cells[len(header.cells) :])]:
            problem = "more cells than the header has; put quotes round a name with a separator"
            raise source.error(problem, wide[0].line)
        roles, tiers = layout
        if tiers[1:] == [roles.get("name")] and _is_levels(_column(rows, tiers[0])):
            layout = _Layout(roles | {"level": tiers[0]})
    elif _is_one_column(rows):
        return _one_column(source, 0)
    else:
        layout = _from_content(rows)
        if layout.tiers and _is_doubtful(rows, layout.tiers):
            raise source.error(f"no header was recognised, and {_NO_PATHS}", rows[0].line)
    return _Table(source, rows, layout).classes()


def _from_header(names: list[str]) -> _Layout | None:
    """The layout that a header describes; None if the row is no header."""
    roles = {
        role: column
        for role, pattern in _ROLES.items()
        for column, name in reversed(list(enumerate(names)))
        if re.fullmatch(pattern, name)
    }
    numbered = sorted((int(m[1]), i) for i, n in enumerate(names) if (m := _NUMBERED.fullmatch(n)))
    levels = [column for column, name in enumerate(names) if _LEVEL.fullmatch(name)]
    column = levels[0] if levels else roles.get("name")  # of the names
    if numbered and (len(numbered) > 1 or len(names) == 1):
        return _Layout(roles, [column for _, column in numbered])
    if "parent" in roles and (levels or roles.keys() & {"name", "id"}):
        return _Layout({"name": levels[0] if levels else roles.get("id", 0)} | roles)
    if "path" in roles:
        return _Layout({k: v for k, v in roles.items() if k not in ("parent", "name", "level")})
    if "level" in roles and column is not None and len(levels) + ("name" in roles) == 1:
        return _Layout({"name": column, "path": column} | roles)
    unused = [n for n, name in enumerate(names) if name and n not in roles.values()]
    is_coded = "id" in roles and ("level" in roles or "description" in names)
    if column is None and unused and (is_coded or (len(names) == 2 and "level" in roles)):
        column = names.index("description") if "description" in names else unused[0]
        return _Layout({"name": column, "path": column} | roles)
    if len(levels) == 1 and levels[0] < roles.get("name", 0):
        return _Layout(roles, [levels[0], roles["name"]])
    if len(levels) > 1:
        return _Layout(roles, levels)
    if column is not None and (len(names) == 1 or roles.keys() - {"name"}):
        return _Layout(roles | {"path": column, "name": column})
    return None


def _from_content(rows: list[TableRow]) -> _Layout:
    """Without a header: id, parent and name if one column refers to the first; else tiers."""
    keys, width = _column(rows, 0), max(len(row.cells) for row in rows)
    if len(set(keys)) == len(keys):
        for parent in range(1, min(width, 3)):
            referred = {cell for cell in _column(rows, parent) if cell.lower() not in _NO_PARENT}
            if len(referred & set(keys)) > len(referred) / 2:
                return _Layout({"id": 0, "parent": parent, "name": 3 - parent if width > 2 else 0})
    for level in range(width - 1) if width <= 3 else ():
        if _is_levels(_column(rows, level)):
            code = {"id": 1 - level} if width == 3 else {}
            return _Layout({"level": level, "name": width - 1, "path": width - 1} | code)
    first = int(width > 1 and all(re.fullmatch(r"\d[\d.]*", key) for key in keys))
    if width == first + 1:
        return _Layout({"path": first} | ({"id": 0, "name": 1} if first else {}))
    return _Layout({}, range(first, width))


def _column(rows: list[TableRow], column: int | None) -> list[str]:
    return [row.get(column) for row in rows]


def _is_levels(cells: list[str]) -> bool:
    """Whether a column without a known name reads as the levels of an outline."""
    if len(set(cells)) > 1 and all(map(_LEVEL_WORD.fullmatch, cells)):
        return True
    found = [match for cell in cells if (match := _LEVEL_NUMBER.fullmatch(cell))]
    numbers = [int(match[2]) for match in found]
    if len(found) < len(cells) or not 1 < len(set(numbers)) < len(numbers):
        return False
    steps = all(b <= a + 1 for a, b in pairwise(numbers))
    return all(match[1] for match in found) or (steps and numbers[0] == min(numbers) <= 1)


def _is_one_column(rows: list[TableRow]) -> bool:
    """Also true of a list of paths in which some names hold commas."""
    if all(not any(row.cells[1:]) for row in rows):
        return True
    return sum(" > " in row.cells[0] or "/" in row.cells[0] for row in rows) > len(rows) / 2


def _one_column(source: SourceFile, header_line: int) -> Iterator[TaxonomyClass]:
    lines = [line.rstrip(",;\t ") for line in source.text.split("\n")[header_line:]]
    bare = (line[1:-1].replace('""', '"') if re.fullmatch('".*"', line) else line for line in lines)
    return read_lines(SourceFile(source.name, ("\n" * header_line + "\n".join(bare)).encode()))


def _is_doubtful(rows: list[TableRow], tiers: Sequence[int]) -> bool:
    """Whether the first row looks like a header or a title, or the tiers do not fan out."""
    roots, leaves = _column(rows, tiers[0]), _column(rows, tiers[-1])
    stands_apart = roots.count(roots[0]) == 1 and len(set(roots)) < len(roots) and "" not in roots
    return stands_apart or (all(leaves) and len(set(roots)) > len(set(leaves)))


class _Table:
    """Finds each row's path. A row is known by its index."""

    def __init__(self, source: SourceFile, rows: list[TableRow], layout: _Layout) -> None:
        self._source, self._rows = source, rows
        self._roles, self._tiers = layout
        self._codes, self._names = self._cells("id"), self._cells("name")
        self._named = [n for n, name in enumerate(self._names) if name]

    def classes(self) -> Iterator[TaxonomyClass]:
        columns = {role: self._cells(role) for role in CLASS_FIELDS}
        for n, path in self._paths():
            fields = {role: cells[n] for role, cells in columns.items() if cells[n] not in _EMPTY}
            yield make_class(self._source, self._rows[n].line, path, fields)

    def _cells(self, role: str) -> list[str]:
        return _column(self._rows, self._roles.get(role))

    def _error(self, problem: str, n: int = 0) -> InputError:
        return self._source.error(problem, self._rows[n].line)

    def _paths(self) -> Paths:
        if self._tiers:
            return self._by_tiers()
        if "parent" in self._roles:
            return self._by_parents()
        if "name" in self._roles:
            if (parents := self._outline()) is not None:
                return ((n, self._path(n, parents)) for n in self._named)
            self._check_unused()
        separator = path_separator(cells := self._cells("path"))
        return ((n, split_path(path, separator)) for n, path in enumerate(cells) if path)

    def _by_tiers(self) -> Paths:
        above: list[str] = []
        for n, row in enumerate(self._rows):
            names = ["" if (cell := row.get(column)) in _EMPTY else cell for column in self._tiers]
            if filled := [level for level, name in enumerate(names) if name]:
                # Empty cells on the left repeat the row above, as merged cells and outlines do.
                above = (above + [""] * filled[0])[: filled[0]] + names[filled[0] : filled[-1] + 1]
                if "" in above:
                    raise self._error(f"level {above.index('') + 1} is empty above a deeper one", n)
                yield n, above

    def _by_parents(self) -> Paths:
        by_key: dict[str, int] = {}
        for n, key in enumerate(map(_key, self._codes)):
            first = by_key.setdefault(key, n)
            if key and self._names[first] != self._names[n]:
                line = self._rows[first].line
                raise self._error(f"the id {key} is already used on line {line}", n)
        by_key = {self._names[n]: n for n in reversed(self._named)} | by_key
        by_key.pop("", None)
        return ((n, self._ancestry(n, by_key)[::-1]) for n in range(len(self._rows)))

    def _ancestry(self, n: int, by_key: dict[str, int]) -> list[str]:
        """The names from a row's class up to its root."""
        chain = [n]
        while len(chain) <= MAX_LEVELS:
            key = _key(self._rows[chain[-1]].get(self._roles["parent"]))
            parent = by_key.get(key)
            if parent == chain[-1] or (parent is None and key.lower() in _NO_PARENT):
                break
            if parent is None and "id" not in self._roles:  # a root that has no row of its own
                return [*(self._names[step] for step in chain), key]
            if parent is None:
                raise self._error(f"no row has the parent's id, {key}", chain[-1])
            if parent in chain:
                raise self._error(f"{self._names[parent]} is its own ancestor", parent)
            chain.append(parent)
        return [self._names[step] for step in chain]

    def _path(self, n: int, parents: dict[int, int]) -> list[str]:
        chain = [n]
        while chain[-1] in parents and len(chain) <= MAX_LEVELS:
            chain.append(parents[chain[-1]])
        return [self._names[step] for step in reversed(chain)]

    def _outline(self) -> dict[int, int] | None:
        """The rows' parents, by levels or by codes that extend their parent's; else None."""
        names = self._names
        if not self._named or any(" > " in name for name in names):
            return None
        if "level" in self._roles:
            return self._agreed(self._depths())
        are_paths = sum("/" in name or ">" in name for name in names) > len(names) / 2
        return None if are_paths else self._by_codes(None) or None

    def _depths(self) -> dict[int, int]:
        """From 0. Levels that are words, such as Section, go by their first appearance."""
        levels, named = self._cells("level"), self._named
        if empty := [n for n in named if not levels[n]]:
            raise self._error("its level is empty", empty[0])
        numbers = {n: int(found[0]) for n in named if (found := re.search(r"\d{1,3}", levels[n]))}
        if len(numbers) < len(named):
            if odd := [n for n in named if not (n in numbers or _LEVEL_WORD.fullmatch(levels[n]))]:
                problem = f"{levels[odd[0]][:40]!r} is no level; give numbers, or rename the column"
                raise self._error(problem, odd[0])
            words = list(dict.fromkeys(levels[n].casefold() for n in named))[: MAX_LEVELS + 1]
            ranks = {word: rank for rank, word in enumerate(words)}
            numbers = {n: ranks.get(levels[n].casefold(), MAX_LEVELS) for n in named}
        top = min(numbers.values())
        return {n: number - top for n, number in numbers.items()}

    def _by_codes(self, depths: dict[int, int] | None) -> dict[int, int]:
        """A row's parent has the longest code that its own starts with."""
        by_code = {self._codes[n].rstrip(_SEPARATORS): n for n in self._named if self._codes[n]}
        parents = {}
        for code, n in by_code.items():
            for end in range(min(len(code), 200) - 1, 0, -1):
                if (parent := by_code.get(code[:end])) is None:
                    continue
                # Without levels, only a separator tells 1.2 under 1 from 12 after it.
                if depths[parent] == depths[n] - 1 if depths else code[end] in _SEPARATORS:
                    parents[n] = parent
                    break
        return parents

    def _agreed(self, depths: dict[int, int]) -> dict[int, int]:
        """The parents by the codes if they give all, else by the order. They must not disagree."""
        codes, coded, order = self._codes, self._by_codes(depths), list(depths.values())
        is_whole = all(n in coded for n, depth in depths.items() if depth)
        if is_whole and (order == sorted(order) or not all(codes[n].isdecimal() for n in coded)):
            return coded
        ordered = self._by_order(depths)
        has_steps = any(codes[n][len(codes[up]) :][:1] in _SEPARATORS for n, up in coded.items())
        for n in ordered if is_whole or has_steps else ():
            root = n
            while root in ordered:
                root = ordered[root]
            if coded.get(n, ordered[n]) != ordered[n] or not codes[n].startswith(codes[root]):
                problem = "its code and its place give it different parents; add a Parent column"
                raise self._error(problem, n)
        return ordered

    def _by_order(self, depths: dict[int, int]) -> dict[int, int]:
        """A row's parent is the last one above it with the level before its own."""
        order = list(depths.values())
        if len(set(order)) == len(order) > _LONGEST_CHAIN:
            raise self._error("no two rows have the same level; rename that column")
        if order == sorted(order) and any(order.count(d) > 1 for d in set(order) - {order[-1]}):
            raise self._error(
                "the rows are sorted by level, so their order does not show each one's parent; "
                "put each row under its parent, or add a Parent column"
            )
        parents: dict[int, int] = {}
        above: list[int] = []
        for n, depth in depths.items():
            if depth > len(above):
                raise self._error("no row of the level before this one's is above it", n)
            above[depth:] = [n]
            parents |= {n: above[depth - 1]} if depth else {}
        return parents

    def _check_unused(self) -> None:
        """A list without a hierarchy must not have one in a column that we did not recognise."""
        rows, known = self._rows, {*self._codes, *self._names}
        width = max((len(row.cells) for row in rows), default=0)
        for column in set(range(width)) - set(self._roles.values()):
            cells = [(row, cell) for row in rows if (cell := row.get(column))]
            others = [cell in known and row.cells.count(cell) == 1 for row, cell in cells]
            is_parents = len(cells) < len(rows) and sum(others) > len(cells) / 2
            if is_parents or _is_levels(_column(rows, column)):
                advice = "head it Parent or Level, or delete it"
                raise self._error(f"column {column + 1} seems to hold the hierarchy; {advice}")


def _key(cell: str) -> str:
    """A whole number as a spreadsheet may rewrite it: 12.0 or 1.2E+01 is 12."""
    if re.fullmatch(r"\d(\.\d+)?[eE]\+\d\d", cell):
        cell = f"{Decimal(cell):f}"
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
