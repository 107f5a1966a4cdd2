"""Taxonomies in CSV and TSV: tier columns, id and parent columns, paths, or levels and codes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.readers import rows as tabular
from t2s_project.knowledge.readers.outlines import is_levels, outline_paths
from t2s_project.knowledge.readers.paths import make_class, path_separator, read_lines, split_path
from t2s_project.knowledge.readers.rows import TableRow
from t2s_project.knowledge.readers.source import MAX_DEPTH, SourceFile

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


@dataclass
class _Layout:
    """Which column holds what."""

    roles: dict[str, int] = field(default_factory=dict)
    tiers: list[int] = field(default_factory=list)

    def cell(self, row: TableRow, role: str) -> str:
        return row.get(self.roles.get(role))

    def fields(self, row: TableRow) -> dict[str, str]:
        cells = {role: self.cell(row, role) for role in ("terms", "senses", "domain")}
        return {role: cell for role, cell in cells.items() if cell not in _EMPTY}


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
        _check_widths(source, header, rows)
        if layout.tiers[1:] == [layout.roles.get("name")] and is_levels(
            [row.get(layout.tiers[0]) for row in rows]
        ):
            layout = _Layout(layout.roles | {"level": layout.tiers[0]})
    elif _is_one_column(rows):
        return _one_column(source, 0)
    else:
        layout = _from_content(rows)
        if layout.tiers and _is_doubtful(rows, layout.tiers):
            raise source.error(f"no header was recognised, and {_NO_PATHS}", rows[0].line)
    if layout.tiers:
        return _by_tiers(source, rows, layout)
    if "parent" in layout.roles:
        return _by_parents(source, rows, layout)
    if "level" in layout.roles or "name" in layout.roles:
        ids, names = ([layout.cell(row, role) for row in rows] for role in ("id", "name"))
        levels = [layout.cell(row, "level") for row in rows] if "level" in layout.roles else None
        is_plain = not any(" > " in name for name in names) and (
            levels or sum("/" in name or ">" in name for name in names) <= len(names) / 2
        )
        if is_plain and (paths := outline_paths(source, rows, ids, names, levels)):
            pairs = zip(rows, paths, strict=True)
            return (make_class(source, r.line, path, layout.fields(r)) for r, path in pairs if path)
        _check_unused(source, rows, layout)
    return _by_paths(source, rows, layout)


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
    if numbered and (len(numbered) > 1 or len(names) == 1):
        return _Layout(roles, [column for _, column in numbered])
    if "parent" in roles and (levels or roles.keys() & {"name", "id"}):
        return _Layout({"name": levels[0] if levels else roles.get("id", 0)} | roles)
    if "path" in roles:
        return _Layout({k: v for k, v in roles.items() if k not in ("parent", "name", "level")})
    if "level" in roles and len(levels) + ("name" in roles) == 1:
        column = levels[0] if levels else roles["name"]
        return _Layout({"name": column, "path": column} | roles)
    unused = [n for n, name in enumerate(names) if name and n not in roles.values()]
    is_coded = "id" in roles and ("level" in roles or "description" in names)
    if (
        not (levels or "name" in roles)
        and unused
        and (is_coded or (len(names) == 2 and "level" in roles))
    ):
        column = names.index("description") if "description" in names else unused[0]
        return _Layout({"name": column, "path": column} | roles)
    if len(levels) == 1 and levels[0] < roles.get("name", 0):
        return _Layout(roles, [levels[0], roles["name"]])
    if len(levels) > 1:
        return _Layout(roles, levels)
    if (levels or "name" in roles) and (len(names) == 1 or roles.keys() - {"name"}):
        column = levels[0] if levels else roles["name"]
        return _Layout(roles | {"path": column, "name": column})
    return None


def _from_content(rows: list[TableRow]) -> _Layout:
    """Without a header: id, parent and name if one column refers to the first; else tiers."""
    keys = [row.get(0) for row in rows]
    width = max(len(row.cells) for row in rows)
    if len(set(keys)) == len(keys) and width > 1:
        for parent in range(1, min(width, 3)):
            values = {row.get(parent) for row in rows}
            referred = {value for value in values if value.lower() not in _NO_PARENT}
            if referred and len(referred & set(keys)) > len(referred) / 2:
                return _Layout({"id": 0, "parent": parent, "name": 3 - parent if width > 2 else 0})
    if width in (2, 3):
        columns = [[row.get(column) for row in rows] for column in range(width)]
        if (
            level := next((n for n in range(width - 1) if is_levels(columns[n])), None)
        ) is not None:
            code = {"id": 1 - level} if width == 3 else {}
            return _Layout({"level": level, "name": width - 1, "path": width - 1} | code)
    first = int(width > 1 and all(re.fullmatch(r"\d[\d.]*", key) for key in keys))
    if width == first + 1:
        return _Layout({"path": first} | ({"id": 0, "name": 1} if first else {}))
    return _Layout(tiers=list(range(first, width)))


def _is_one_column(rows: list[TableRow]) -> bool:
    """Also true of a list of paths in which some names hold commas."""
    if all(not any(row.cells[1:]) for row in rows):
        return True
    return sum(" > " in row.cells[0] or "/" in row.cells[0] for row in rows) > len(rows) / 2


def _one_column(source: SourceFile, header_line: int) -> Iterator[TaxonomyClass]:
    lines = [line.rstrip(",;\t ") for line in source.text.split("\n")[header_line:]]
    bare = (line[1:-1].replace('""', '"') if re.fullmatch('".*"', line) else line for line in lines)
    return read_lines(SourceFile(source.name, ("\n" * header_line + "\n".join(bare)).encode()))


def _is_doubtful(rows: list[TableRow], tiers: list[int]) -> bool:
    """Whether the first row looks like a header or a title, or the tiers do not fan out."""
    roots, leaves = ([row.get(column) for row in rows] for column in (tiers[0], tiers[-1]))
    stands_apart = roots.count(roots[0]) == 1 and len(set(roots)) < len(roots) and "" not in roots
    return stands_apart or (all(leaves) and len(set(roots)) > len(set(leaves)))


def _check_unused(source: SourceFile, rows: list[TableRow], layout: _Layout) -> None:
    """A list without a hierarchy must not have one in a column that we did not recognise."""
    known = {layout.cell(row, role) for row in rows for role in ("id", "name")} - {""}
    for column in set(range(max((len(row.cells) for row in rows), default=0))) - set(
        layout.roles.values()
    ):
        cells = [(row, cell) for row in rows if (cell := row.get(column))]
        others = [cell in known and row.cells.count(cell) == 1 for row, cell in cells]
        is_parents = len(cells) < len(rows) and sum(others) > len(cells) / 2
        if is_parents or is_levels([row.get(column) for row in rows]):
            raise source.error(
                f"column {column + 1} seems to hold the hierarchy; head it Parent or Level, or "
                "delete it",
                rows[0].line,
            )


def _check_widths(source: SourceFile, header: TableRow, rows: list[TableRow]) -> None:
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            problem = "more cells than the header has; put quotes round a name with a separator"
            raise source.error(problem, row.line)


def _by_tiers(source: SourceFile, rows: list[TableRow], layout: _Layout) -> Iterator[TaxonomyClass]:
    above: list[str] = []
    for row in rows:
        names = ["" if (cell := row.get(column)) in _EMPTY else cell for column in layout.tiers]
        filled = [level for level, name in enumerate(names) if name]
        if not filled:
            continue
        # Empty cells on the left repeat the row above, as merged cells and outlines do.
        above = (above + [""] * filled[0])[: filled[0]] + names[filled[0] : filled[-1] + 1]
        if "" in above:
            raise source.error(f"level {above.index('') + 1} is empty above a deeper one", row.line)
        yield make_class(source, row.line, above, layout.fields(row))


def _by_paths(source: SourceFile, rows: list[TableRow], layout: _Layout) -> Iterator[TaxonomyClass]:
    separator = path_separator([layout.cell(row, "path") for row in rows])
    for row in rows:
        if path := layout.cell(row, "path"):
            yield make_class(source, row.line, split_path(path, separator), layout.fields(row))


def _by_parents(
    source: SourceFile, rows: list[TableRow], layout: _Layout
) -> Iterator[TaxonomyClass]:
    by_key: dict[str, TableRow] = {}
    for row in rows:
        key = _key(layout.cell(row, "id"))
        first = by_key.setdefault(key, row)
        if key and layout.cell(first, "name") != layout.cell(row, "name"):
            raise source.error(f"the id {key} is already used on line {first.line}", row.line)
    by_key = {layout.cell(row, "name"): row for row in reversed(rows)} | by_key
    by_key.pop("", None)
    for row in rows:
        names = _ancestry(source, row, layout, by_key)
        yield make_class(source, row.line, reversed(names), layout.fields(row))


def _ancestry(
    source: SourceFile, row: TableRow, layout: _Layout, by_key: dict[str, TableRow]
) -> list[str]:
    """The names from a row's class up to its root."""
    chain = [row]
    while len(chain) <= MAX_DEPTH:
        key = _key(layout.cell(chain[-1], "parent"))
        parent = by_key.get(key)
        if parent is chain[-1] or (parent is None and key.lower() in _NO_PARENT):
            break
        if parent is None and "id" not in layout.roles:  # a root that has no row of its own
            return [*(layout.cell(step, "name") for step in chain), key]
        if parent is None:
            raise source.error(f"no row has the parent's id, {key}", chain[-1].line)
        if parent in chain:
            raise source.error(f"{layout.cell(parent, 'name')} is its own ancestor", parent.line)
        chain.append(parent)
    return [layout.cell(step, "name") for step in chain]


def _key(cell: str) -> str:
    """A whole number as a spreadsheet may rewrite it: 12.0 or 1.2E+01 is 12."""
    if re.fullmatch(r"\d(\.\d+)?[eE]\+\d\d", cell):
        cell = f"{Decimal(cell):f}"
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
