"""Recursive chunking: passages of a limited length, cut at headings and then at paragraphs."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from t2s_project.page.content import CONTENT
from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import Layout, TextRun
from t2s_project.page.limits import MAX_TITLE_LENGTH
from t2s_project.page.tree import Element, text_of

_FENCED = re.compile(r"(`{3,}+)(\S*+\n)(.*)\n\1", re.S)
_NESTED_CODE = re.compile(r"(?m)^([ >]++)(`{3,}+)\S*+\n(?s:.*?)\n\1\2$")  # in a list or a quote
_EDIT_LINK = re.compile(r"\[ ?edit\b[^\]]*\]$")
_TABLE = re.compile(r"(\|.*\n\|(?: --- \|)+\n)((?s:.+))")
# From the best place for a cut to the worst: list items, lines, sentences, words.
_CUTS = [re.compile(p) for p in (r"\n(?=- |\d+\. )", r"\n", r"(?<=[.!?;]) |(?<=[。！？])", r" ")]


class TextUnit(NamedTuple):
    """A heading, a paragraph, a list, a code block or a table."""

    text: str
    level: int = 0  # of a heading, from 1
    title: str = ""
    anchor: str = ""  # the fragment of a link to it


class Passage(NamedTuple):
    text: str
    headings: tuple[str, ...] = ()  # from the top down
    anchor: str = ""  # of the nearest of them that has one


def heading_piece(heading: Element, text: str) -> TextUnit:
    title = " ".join(run.text for run in Layout(heading).runs)
    title = squeeze(_EDIT_LINK.sub("", title[:MAX_TITLE_LENGTH]))  # each passage repeats it
    level, anchor = int(str(heading.tag)[1]), _anchor(heading)
    return TextUnit(text, level, title, anchor if len(anchor) <= MAX_TITLE_LENGTH else "")


def text_pieces(text: str, page: HtmlPage | None) -> Iterator[TextUnit]:
    """A stored text's lines, joined and marked where the page has code, a table or a heading."""
    lines, done = set(text.split("\n")), 0
    text = f"\n{text}\n"
    for piece in _structures(page) if page else ():
        is_there = piece.text.partition("\n")[0] in lines  # a pipeline may have edited the text
        if is_there and (start := text.find(f"\n{piece.text}\n", done)) >= 0:
            yield from map(TextUnit, filter(str.strip, text[done:start].split("\n")))
            yield piece
            done = start + 1 + len(piece.text)
    yield from map(TextUnit, filter(str.strip, text[done:].split("\n")))


def passages(pieces: Iterable[TextUnit], size: int, separator: str) -> Iterator[Passage]:
    """Of at most `size` characters. None runs past a heading; one without text joins the next."""
    path: list[TextUnit] = []
    texts: list[str] = []
    has_body = False

    def section() -> Iterator[Passage]:
        anchor = next((heading.anchor for heading in reversed(path) if heading.anchor), "")
        parts = (part for text in texts for part in _within(text, size) if part)
        for text in _packed(parts, size, separator):
            yield Passage(text, tuple(heading.title for heading in path), anchor)
        texts.clear()

    for piece in pieces:
        if piece.level:
            if has_body or (path and path[-1].level >= piece.level):
                yield from section()
            path = [*(heading for heading in path if heading.level < piece.level), piece]
        texts.append(piece.text)
        has_body = not piece.level
    yield from section()


def _structures(page: HtmlPage) -> Iterator[TextUnit]:
    pairs = zip(page.layout.runs, page.parts, strict=True)
    runs = (run for run, part in pairs if part == CONTENT and run.text)
    for whole, group in groupby(runs, _whole_of):
        texts = [run.text for run in group]
        if whole is None:
            yield from map(TextUnit, texts)
        else:
            text = "\n".join(texts)
            yield heading_piece(whole, text) if whole.tag in HEADINGS else TextUnit(text)


def _whole_of(run: TextRun) -> Element | None:
    """The heading or table that it is a line of."""
    if run.tag == "tr":
        return next(run.element.iterancestors("table"), None)
    around = (run.element, *islice(run.element.iterancestors(), 2))
    return next((element for element in around if element.tag in HEADINGS), None)


def _anchor(heading: Element) -> str:
    """Its own id, that of a mark in or before it, or that of a section that it opens."""
    nearby = [*islice(heading.iter(), 6)]
    after = heading.getnext()
    if after is not None and after.get("href", "")[:1] == "#" and not text_of(after).strip():
        return after.get("href", "")[1:]  # its permalink
    for element in (heading, *islice(heading.iterancestors(), 5)):
        before = element.getprevious()
        if before is not None and not text_of(before).strip():
            nearby.append(before)
        if any(text_of(other).strip() for other in islice(element.itersiblings(preceding=True), 5)):
            break
        if (parent := element.getparent()) is not None and parent.tag not in ("body", "html"):
            nearby.insert(len(nearby) - (nearby[-1] is before), parent)
    names = (e.get("id") or (e.get("name") if e.tag == "a" else None) for e in nearby)
    return next(filter(None, names), "")


def _within(text: str, size: int) -> Iterator[str]:
    """Parts of a code block keep its fence, and parts of a table its header, if there is room."""
    if len(text) <= size:
        yield text
        return
    if not text.startswith("```") and (nested := list(_NESTED_CODE.finditer(text))):
        done = 0
        for code in nested:
            yield from _cut(text[done : code.start()].strip("\n"), size)
            yield from _within(re.sub(rf"(?m)^{code[1]}|^>+$", "", code[0]), size)
            done = code.end()
        yield from _cut(text[done:].strip("\n"), size)
        return
    before = after = ""
    if fenced := _FENCED.fullmatch(text):
        before, inner, after = fenced[1] + fenced[2], fenced[3], f"\n{fenced[1]}"
    elif table := _TABLE.fullmatch(text):
        before, inner = table[1], table[2]
    if not before or (room := size - len(before) - len(after)) < size / 2:
        yield from _cut(text, size)
    else:
        yield from (before + part + after for part in _cut(inner, room, 1))


def _cut(text: str, size: int, level: int = 0) -> Iterator[str]:
    if len(text) <= size:
        yield text
    elif level == len(_CUTS):
        yield from (text[start : start + size] for start in range(0, len(text), size))
    else:
        parts = (part for each in _CUTS[level].split(text) for part in _cut(each, size, level + 1))
        yield from _packed(parts, size, "\n" if level < 2 else " " * (" " in text))


def _packed(parts: Iterable[str], size: int, separator: str) -> Iterator[str]:
    packed: list[str] = []
    length = 0
    for part in parts:
        if packed and length + len(part) > size:
            yield from filter(str.strip, [separator.join(packed)])
            packed, length = [], 0
        packed.append(part)
        length += len(part) + len(separator)
    yield from filter(str.strip, [separator.join(packed)])
