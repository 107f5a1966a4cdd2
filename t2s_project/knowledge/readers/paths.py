"""Taxonomies given by their classes' paths: lists, outlines, and the Open Directory's dump."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.rdf.documents import parse_xml
from t2s_project.knowledge.readers.source import MAX_LABEL, MAX_LEVELS, SourceFile, Warn, tidy
from t2s_project.text.terms import Label

CLASS_FIELDS = ("terms", "senses", "domain")

_SENSE = re.compile(r"\S+\.[nvasr]\.\d\d")
_TAGGED = re.compile(r"(.+)@([a-z]{2,3})(?:-\w+)*")

_SLASH = re.compile(r"(?<!\\)/")
_ARROW = re.compile(r"(?<!\\)(?:-?>+|[›»→])")
_ESCAPE = re.compile(r"\\([/>|#\\])")
_ID = re.compile(r"\d+\s+[-–]\s+(?![\d\s]+$)")  # but not a span of years
_NUMBER = re.compile(r"(\d+(?:\.\d+)*)[.)]?\s+")
_MARGIN = re.compile(r"\A((?:[\s│]|[├└]─+|[-*+•◦▪–]\s)*)")

_DMOZ_CHILDREN = ("{*}narrow", "{*}narrow1", "{*}narrow2", "{*}letterbar")


def make_class(
    source: SourceFile, line: int | None, names: Iterable[str], fields: Mapping[str, str]
) -> TaxonomyClass:
    """One class from its path's names and the text of its fields."""
    path = tuple(tidy(name) for name in names)
    if not path or not all(path):
        raise source.error("a class has an empty name", line)
    if len(path) > MAX_LEVELS:
        raise source.error(f"deeper than the limit of {MAX_LEVELS} levels", line)
    if any(len(name) > MAX_LABEL for name in path):
        raise source.error(f"a name is longer than the limit of {MAX_LABEL} characters", line)
    senses = _items(fields.get("senses", ""))
    for sense in senses:
        if not _SENSE.fullmatch(sense):
            raise source.error(f"{sense!r} is not a WordNet sense such as bird.n.01", line)
    terms = tuple(map(_label, _items(fields.get("terms", ""))))
    return TaxonomyClass(path, terms, senses, fields.get("domain", "").strip(" <>") or None)


def join_spellings(
    source: SourceFile, classes: Iterable[TaxonomyClass], warn: Warn
) -> Iterator[TaxonomyClass]:
    """Join siblings whose names differ only in case, width or a final full stop."""
    classes = list(classes)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    keys = [tuple(map(_folded, entry.path)) for entry in classes]
    for key, entry in zip(keys, classes, strict=True):
        for depth, name in enumerate(entry.path, 1):
            spellings[key[:depth]][name] += 1
    chosen = {key: max(names, key=names.__getitem__) for key, names in spellings.items()}
    for key, names in spellings.items():
        for name in sorted(names.keys() - {chosen[key]}):
            warn(f"{source.name}: took {name!r} and {chosen[key]!r} for one class")
    for key, entry in zip(keys, classes, strict=True):
        yield replace(entry, path=tuple(chosen[key[: i + 1]] for i in range(len(key))))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def complete_tree(classes: Iterable[TaxonomyClass]) -> tuple[TaxonomyClass, ...]:
    """Each class once and after its parent, with the ancestors that were only implied."""
    tree: dict[tuple[str, ...], TaxonomyClass] = {}
    for new in classes:
        for depth in range(1, len(new.path) + 1):
            tree.setdefault(new.path[:depth], TaxonomyClass(new.path[:depth]))
        old = tree[new.path]
        tree[new.path] = TaxonomyClass(
            new.path,
            tuple(dict.fromkeys(old.terms + new.terms)),
            tuple(dict.fromkeys(old.senses + new.senses)),
            old.iri or new.iri,
        )
    return tuple(tree.values())


def _items(text: str) -> tuple[str, ...]:
    return tuple(item for part in re.split("[,;|\n]", text) if (item := tidy(part)))


def _label(term: str) -> Label:
    tagged = _TAGGED.fullmatch(term)
    return Label(tagged[1].strip(), tagged[2]) if tagged else Label(term)


class _ClassLine(NamedTuple):
    number: int
    indent: int
    name: str
    fields: dict[str, str]


def read_lines(source: SourceFile) -> Iterator[TaxonomyClass]:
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


def _markdown_lines(source: SourceFile) -> Iterator[tuple[int, str]]:
    """In Markdown `#` starts a heading. Indent by its level, and all else deeper than any."""
    for number, text in enumerate(source.text.split("\n"), 1):
        if heading := re.match(r"(#{1,6})\s+(.*)", text):
            yield number, " " * len(heading[1]) + heading[2]
        elif text.strip():
            yield number, " " * 8 + text


def _parse(source: SourceFile, number: int, text: str) -> _ClassLine:
    _, margin, rest = _MARGIN.split(text)
    name, *parts = re.split(r"(?<!\\)\|", re.split(r"\s#\s", rest)[0])
    fields: dict[str, str] = {}
    for part in filter(str.strip, parts):
        key, colon, value = part.partition(":")
        key = key.strip().lower()
        if not colon or key not in CLASS_FIELDS:
            problem = f"expected terms:, senses: or domain: after '|', not {part.strip()[:40]!r}"
            raise source.error(problem + r" (write \| for a bar in a name)", number)
        fields[key] = f"{fields[key]},{value}" if key in fields else value
    return _ClassLine(number, len(margin.expandtabs(4)), name.strip(), fields)


def _indent_by_number(lines: list[_ClassLine]) -> list[_ClassLine]:
    """Where every line has a number such as 2.1, drop it, and let it give the level."""
    marks = [mark for line in lines if (mark := _NUMBER.match(line.name))]
    if len(marks) < len(lines) or all(mark[0].strip().isdigit() for mark in marks):
        return lines
    return [
        line._replace(indent=line.indent + mark[1].count("."), name=line.name[mark.end() :])
        for line, mark in zip(lines, marks, strict=True)
    ]


def _outline(source: SourceFile, lines: Sequence[_ClassLine]) -> Iterator[TaxonomyClass]:
    branch: list[_ClassLine] = []
    for line in lines:
        closed = None
        while branch and branch[-1].indent >= line.indent:
            closed = branch.pop()
        if branch and closed and closed.indent != line.indent and source.suffix != ".md":
            raise source.error("the indentation matches no level above this line", line.number)
        branch.append(line)
        names = (_ESCAPE.sub(r"\1", step.name) for step in branch)
        yield make_class(source, line.number, names, line.fields)


def is_dmoz(source: SourceFile) -> bool:
    """Whether this XML declares the directory's namespace as its own."""
    head = source.content[:2000].replace(b"'", b'"')
    return any(b'xmlns="http://' + host in head for host in (b"dmoz.org/rdf", b"curlie.org/rdf"))


def read_dmoz(source: SourceFile) -> Iterator[TaxonomyClass]:
    """The topics and their children. Aliases and "see also" links are not part of the tree."""
    with source.located():
        root = parse_xml(source.content)
    for element in root.iter("{*}Topic", *_DMOZ_CHILDREN):
        values = [v for name, v in element.items() if name.endswith(("}id", "}resource"))]
        names = "".join(values[:1]).replace("_", " ").split("/")
        if names := names[names[0] in ("Top", "") :]:
            yield make_class(source, element.sourceline, names, {})
