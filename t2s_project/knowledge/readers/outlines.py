"""Tables whose hierarchy is in a column of levels, or in codes that extend their parent's."""

import re
from itertools import pairwise

from t2s_project.knowledge.readers.rows import TableRow
from t2s_project.knowledge.readers.source import MAX_DEPTH, SourceFile

_LEVEL = re.compile(r"(?i)(tier|level|lvl|depth|[lt])?[ _-]?(\d\d?)(?:[.,]0+)?")
_RANK = re.compile(
    r"(?i)(?:(?:sub|main|top|super)[ -]?)*(?:category|class|topic|subject|domain|field|area|group"
    r"|section|division|sector|chapter|family|kingdom|phylum|order|genus|species|root|leaf)"
)
_LONGEST_CHAIN = 3  # more rows, each deeper than the last, are rather a ranking
_SEPARATORS = ".-_/: "


def is_levels(cells: list[str]) -> bool:
    """Whether a column without a known name reads as the levels of an outline."""
    if len(set(cells)) > 1 and all(map(_RANK.fullmatch, cells)):
        return True
    found = [match for cell in cells if (match := _LEVEL.fullmatch(cell))]
    numbers = [int(match[2]) for match in found]
    if len(found) < len(cells) or not 1 < len(set(numbers)) < len(numbers):
        return False
    steps = all(b <= a + 1 for a, b in pairwise(numbers))
    return all(match[1] for match in found) or (steps and numbers[0] == min(numbers) <= 1)


def outline_paths(
    source: SourceFile,
    rows: list[TableRow],
    codes: list[str],
    names: list[str],
    levels: list[str] | None,
) -> list[list[str]] | None:
    """Each row's path; None without levels and nested codes. A row without a name has none."""
    named = [n for n, name in enumerate(names) if name]
    if not named:
        return None
    depths = None if levels is None else _depths(source, rows, levels, named)
    parents = _by_codes(codes, named, depths)
    if depths is not None:
        parents = _agreed(source, rows, codes, depths, parents)
    elif not parents:
        return None
    paths: list[list[str]] = [[] for _ in rows]
    for first in named:
        at: int | None = first
        while at is not None and len(paths[first]) <= MAX_DEPTH:
            paths[first].insert(0, names[at])
            at = parents.get(at)
    return paths


def _depths(
    source: SourceFile, rows: list[TableRow], levels: list[str], named: list[int]
) -> dict[int, int]:
    """From 0. Levels that are words, such as Section and Division, go by their first appearance."""
    if empty := [n for n in named if not levels[n]]:
        raise source.error("its level is empty", rows[empty[0]].line)
    numbers = {n: int(found[0]) for n in named if (found := re.findall(r"\d{1,3}", levels[n]))}
    if len(numbers) < len(named):
        if odd := [n for n in named if n not in numbers and not _RANK.fullmatch(levels[n])]:
            problem = f"{levels[odd[0]][:40]!r} is no level; give numbers, or rename the column"
            raise source.error(problem, rows[odd[0]].line)
        words = list(dict.fromkeys(levels[n].casefold() for n in named))[: MAX_DEPTH + 1]
        ranks = {word: rank for rank, word in enumerate(words)}
        numbers = {n: ranks.get(levels[n].casefold(), MAX_DEPTH) for n in named}
    top = min(numbers.values(), default=0)
    return {n: number - top for n, number in numbers.items()}


def _by_codes(codes: list[str], named: list[int], depths: dict[int, int] | None) -> dict[int, int]:
    """A row's parent has the longest code that its own starts with."""
    by_code = {codes[n].rstrip(_SEPARATORS): n for n in named if codes[n]}
    parents = {}
    for code, n in by_code.items():
        for end in range(min(len(code), 200) - 1, 0, -1):
            if (parent := by_code.get(code[:end])) is None:
                continue
            # Without levels, only a separator tells 1.2 under 1 from 12 after it.
            if code[end] in _SEPARATORS if depths is None else depths[parent] == depths[n] - 1:
                parents[n] = parent
                break
    return parents


def _agreed(
    source: SourceFile,
    rows: list[TableRow],
    codes: list[str],
    depths: dict[int, int],
    coded: dict[int, int],
) -> dict[int, int]:
    """The parents by the codes if they give all, else by the order. The two must not disagree."""
    is_whole = all(n in coded for n, depth in depths.items() if depth)
    if is_whole and not all(codes[n].isdecimal() for n in coded):
        return coded
    order = list(depths.values())
    if is_whole and order == sorted(order):
        return coded
    ordered = _by_order(source, rows, depths)
    has_steps = any(
        codes[n][len(codes[parent]) :][:1] in _SEPARATORS for n, parent in coded.items()
    )
    for n in ordered if is_whole or has_steps else ():
        root = n
        while root in ordered:
            root = ordered[root]
        if coded.get(n, ordered[n]) != ordered[n] or not codes[n].startswith(codes[root]):
            problem = "its code and its place give it different parents; add a Parent column"
            raise source.error(problem, rows[n].line)
    return ordered


def _by_order(source: SourceFile, rows: list[TableRow], depths: dict[int, int]) -> dict[int, int]:
    """A row's parent is the last one above it with the level before its own."""
    order = list(depths.values())
    if len(set(order)) == len(order) > _LONGEST_CHAIN:
        raise source.error("no two rows have the same level; rename that column", rows[0].line)
    if order == sorted(order) and any(order.count(depth) > 1 for depth in set(order) - {order[-1]}):
        raise source.error(
            "the rows are sorted by level, so their order does not show each one's parent; "
            "put each row under its parent, or add a Parent column",
            rows[0].line,
        )
    parents: dict[int, int] = {}
    above: list[int] = []
    for n, depth in depths.items():
        if depth > len(above):
            raise source.error("no row of the level before this one's is above it", rows[n].line)
        above[depth:] = [n]
        parents |= {n: above[depth - 1]} if depth else {}
    return parents
