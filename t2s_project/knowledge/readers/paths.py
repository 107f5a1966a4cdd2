"""Taxonomies with a class per line: lists of paths, and indented or numbered outlines."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.readers.entries import FIELDS, make_class
from t2s_project.knowledge.readers.source import Source

_SLASH = re.compile(r"(?<!\\)/")
_ARROW = re.compile(r"(?<!\\)(?:-?>+|[›»→])")
_ESCAPE = re.compile(r"\\([/>|#\\])")
_ID = re.compile(r"\d+\s+[-–]\s+(?![\d\s]+$)")  # but not a span of years
_NUMBER = re.compile(r"(\d+(?:\.\d+)*)[.)]?\s+")
_MARGIN = re.compile(r"(?:[\s│]|[├└]─+|[-*+•◦▪–]\s)*")


class _Line(NamedTuple):
    number: int
    indent: int
    name: str
    fields: dict[str, str]


def read_lines(source: Source) -> Iterator[TaxonomyClass]:
    """The classes of a path list or an outline."""
    numbered = _markdown_lines(source) if source.suffix == ".md" else source.lines()
    lines = [_parse(source, number, text) for number, text in numbered]
    if all(_ID.match(line.name) for line in lines):
        lines = [line._replace(name=_ID.sub("", line.name, count=1)) for line in lines]
    lines = _indent_by_number(lines)
    separator = path_separator([line.name for line in lines])
    with_separator = sum(bool(separator.search(line.name)) for line in lines)
    if len({line.indent for line in lines}) > 1 and with_separator <= len(lines) / 2:
        return _outline(source, lines)
    return (
        make_class(source, line.number, split_path(line.name, separator), line.fields)
        for line in lines
    )


def path_separator(paths: Sequence[str]) -> re.Pattern[str]:
    """The mark between levels. With `>`, a slash is part of a name, and the other way round."""
    # A separator splits off beginnings that other lines share; a mark inside a name does not.
    arrows, slashes = (_shared_roots(paths, mark) for mark in (_ARROW, _SLASH))
    return _ARROW if arrows >= slashes and any(map(_ARROW.search, paths)) else _SLASH


def split_path(path: str, separator: re.Pattern[str]) -> list[str]:
    r"""The names of a path. A separator at either end means nothing.

    >>> split_path(r"/Health/HIV\/AIDS/", _SLASH)
    ['Health', 'HIV/AIDS']
    """
    names = [_ESCAPE.sub(r"\1", name).strip() for name in separator.split(path)]
    return names[not names[0] : len(names) - (not names[-1])]


def _shared_roots(paths: Sequence[str], separator: re.Pattern[str]) -> int:
    return len(paths) - len({separator.split(path, maxsplit=1)[0].strip() for path in paths})


def _markdown_lines(source: Source) -> Iterator[tuple[int, str]]:
    """In Markdown `#` starts a heading. Indent by its level, and all else deeper than any."""
    for number, text in enumerate(source.text.split("\n"), 1):
        if heading := re.match(r"(#{1,6})\s+(.*)", text):
            yield number, " " * len(heading[1]) + heading[2]
        elif text.strip():
            yield number, " " * 8 + text


def _parse(source: Source, number: int, text: str) -> _Line:
    margin = _MARGIN.match(text)
    assert margin is not None
    name, *parts = re.split(r"(?<!\\)\|", re.split(r"\s#\s", text[margin.end() :])[0])
    fields: dict[str, str] = {}
    for part in filter(str.strip, parts):
        key, colon, value = part.partition(":")
        key = key.strip().lower()
        if not colon or key not in FIELDS:
            problem = f"expected terms:, senses: or domain: after '|', not {part.strip()[:40]!r}"
            raise source.error(problem + r" (write \| for a bar in a name)", number)
        fields[key] = f"{fields[key]},{value}" if key in fields else value
    return _Line(number, len(margin[0].expandtabs(4)), name.strip(), fields)


def _indent_by_number(lines: list[_Line]) -> list[_Line]:
    """Where every line has a number such as 2.1, drop it, and let it give the level."""
    marks = [mark for line in lines if (mark := _NUMBER.match(line.name))]
    if len(marks) < len(lines) or all(mark[0].strip().isdigit() for mark in marks):
        return lines
    return [
        line._replace(indent=line.indent + mark[1].count("."), name=line.name[mark.end() :])
        for line, mark in zip(lines, marks, strict=True)
    ]


def _outline(source: Source, lines: Sequence[_Line]) -> Iterator[TaxonomyClass]:
    branch: list[_Line] = []
    for line in lines:
        closed = None
        while branch and branch[-1].indent >= line.indent:
            closed = branch.pop()
        if branch and closed and closed.indent != line.indent and source.suffix != ".md":
            raise source.error("the indentation matches no level above this line", line.number)
        branch.append(line)
        names = (_ESCAPE.sub(r"\1", step.name) for step in branch)
        yield make_class(source, line.number, names, line.fields)
