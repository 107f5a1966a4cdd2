"""Recursive chunking: passages of a limited length, cut at headings and then at paragraphs."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, takewhile
from typing import NamedTuple

import regex

from t2s_project.page.content import CONTENT
from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import Layout, TextRun
from t2s_project.page.limits import MAX_TITLE_LENGTH
from t2s_project.page.teasers import leading_on, unquoted
from t2s_project.page.tree import Element, text_of

_FENCED = re.compile(r"(`{3,}+)(\S*+\n)(.*)\n\1", re.S)
_NESTED_CODE = re.compile(r"(?m)^([ >]++)(`{3,}+)\S*+\n(?s:.*?)\n\1\2$")  # in a list or a quote
_EDIT_LINK = re.compile(r"\[ ?edit\b[^\]]*\]$")
_ICON_OR_ADDRESS = re.compile(r"!\[[^\]]{0,60}\](?=\()|\([^\s()]*://[^\s()]*\)")
_LETTER = re.compile(r"[^\W_]")
_NOT_LETTERS = re.compile(r"!\[[^\[\]]*+(?=\]\()|\]\([^\s()]*+\)|[\W_]")
_ANNOUNCEMENT = re.compile(r".{1,60}[:：]\**")
_BLOCK_MARK = re.compile(r"- |1\. |```|[|>]")
_DIGIT = re.compile(r"\d")
_LABEL = 80  # characters
_LIST = 5  # so many headings with nothing under them are a list

_CLOSING = r"""[\p{Pe}\p{Pf}"'*]"""
_STOP = rf"\p{{Sentence_Terminal}}{_CLOSING}{{0,3}}(?:\\?\[\w{{1,3}}\\?\]){{0,3}}"
# From the best place for a cut to the worst. Each has no width, so the parts add up to the text.
_CUTS = [
    r"(?<=\n)(?=- |\d+\. )",  # list items
    r"(?<=\n)",
    rf"(?<={_STOP} )(?<!\b(?:\p{{Lu}}\p{{Ll}}{{0,2}}|\w\.\w)\. )(?!\p{{Ll}})"  # not "Dr." or "e.g."
    rf"|(?<=[。！？｡]{_CLOSING}{{0,3}})(?!{_CLOSING}|[。！？ ])",
    rf"(?<={_STOP} )",
    r"(?<=\p{Terminal_Punctuation} |[，、；：])",  # clauses
    r"(?<= )",
    r"(?![\p{M}\u200d])(?<!\u200d)",  # letters, with their marks
    r"",
]


class TextUnit(NamedTuple):
    """A heading, a paragraph, a list, a code block or a table."""

    text: str
    level: int = 0  # of a heading, from 1
    title: str = ""
    anchor: str = ""  # the fragment of a link to it
    header: int = 0  # how many of a table's lines name its columns
    is_menu: bool = False
    is_unquoted: bool = False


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
    for piece in with_menus(_structures(page), page) if page else ():
        is_there = piece.text.partition("\n")[0] in lines  # a pipeline may have edited the text
        if is_there and (start := text.find(f"\n{piece.text}\n", done)) >= 0:
            yield from map(TextUnit, filter(str.strip, text[done:start].split("\n")))
            yield from () if piece.is_unquoted else [piece]
            done = start + 1 + len(piece.text)
    yield from map(TextUnit, filter(str.strip, text[done:].split("\n")))


def passages(pieces: Iterable[TextUnit], size: int, separator: str) -> Iterator[Passage]:
    """Of at most `size` characters. None runs past a heading, or is only headings and icons.

    Nor is one only a menu, unless the page has nothing else.
    """
    sections = _sections(pieces)
    texts = (
        p.text for _, body in sections for p in body if not (p.level or p.is_menu or _is_icon(p))
    )
    has_text = not all(map(_ANNOUNCEMENT.fullmatch, texts))
    for path, section in sections:
        anchor = next((heading.anchor for heading in reversed(path) if heading.anchor), "")
        above = "\n".join(each.text for each in path if len(each.text) <= MAX_TITLE_LENGTH)
        silent = _lines(p for p in section if _is_icon(p) or (p.is_menu and has_text))
        headings = _lines(piece for piece in section if piece.level)
        for text in _packed(_parts(section, size, separator), size):
            lines = _lines([TextUnit(text)])
            said = {line for line in lines - silent if line not in above}
            if lines & silent:  # what announces them says no more
                said = {line for line in said if not _ANNOUNCEMENT.fullmatch(line)}
            if said - headings or len(said) >= _LIST or sum(map(len, said)) > MAX_TITLE_LENGTH:
                yield Passage(text, tuple(heading.title for heading in path), anchor)


def with_menus(pieces: Iterable[TextUnit], page: HtmlPage) -> Iterator[TextUnit]:
    """Marks those whose lines are nearly all short links to other pages of the site."""
    layout, leading = leading_on(page)
    links = (layout.runs[number] for number in leading)
    menu = {letters(run.text) for run in links if _is_entry(run)}
    for piece in pieces:
        lines = [letters(line) in menu for line in piece.text.split("\n") if line] if menu else []
        yield piece._replace(is_menu=True) if sum(lines) > 0.9 * len(lines) else piece


def _is_entry(run: TextRun) -> bool:
    """Of a menu. A paragraph may have a few words beside its link: "Ready? Follow these steps"."""
    is_call = run.tag == "p" and len(run.text) <= min(2 * run.linked, _LABEL / 2)
    return is_call or len(run.text) - 3 <= run.linked <= _LABEL


def letters(text: str) -> str:
    """What a text and its Markdown have in common."""
    return _NOT_LETTERS.sub("", text)


def header_rows(rows: list[Element]) -> int:
    """How many of a table's first rows name its columns: by their tags, or else by their looks."""
    if marked := len(list(takewhile(_is_header, rows))):
        return marked % len(rows)
    if len(rows) < 2 or rows[0].find("th") is not None:  # it names its own row
        return 0
    first, second = text_of(rows[0]), text_of(rows[1])
    bold = "".join(map(text_of, rows[0].iter("b", "strong")))
    is_bold = len("".join(bold.split())) >= len("".join(first.split()))
    return int(is_bold or bool(_DIGIT.search(second) and not _DIGIT.search(first)))


def _is_header(row: Element) -> bool:
    in_head = getattr(row.getparent(), "tag", "") == "thead"
    return in_head or not any(text_of(cell).strip() for cell in row.iterchildren("td"))


def _sections(pieces: Iterable[TextUnit]) -> list[tuple[list[TextUnit], list[TextUnit]]]:
    """Each with the headings above it. Headings without text join the next, or else the last."""
    sections: list[tuple[list[TextUnit], list[TextUnit]]] = []
    path: list[TextUnit] = []
    waiting: list[TextUnit] = []
    for piece in pieces:
        if piece.level:
            path = [*(heading for heading in path if heading.level < piece.level), piece]
        if sections and not waiting and not piece.level:
            sections[-1][1].append(piece)
        elif piece.level or _is_icon(piece):
            waiting.append(piece)
        else:
            sections.append((path, [*waiting, piece]))
            waiting = []
    if not sections:
        return [(waiting[:1] if path else [], waiting)]
    sections[-1][1].extend(waiting)
    if sections[1:] and _only_opens(*sections[0], sections[1][0]):
        _, opening = sections.pop(0)
        sections[0][1][:0] = opening
    return sections


def _only_opens(path: list[TextUnit], section: list[TextUnit], following: list[TextUnit]) -> bool:
    """Whether it is a few words above the headline, or a label such as a date under it."""
    said = [piece for piece in section if not piece.level]
    is_above = not path or (following[: len(path)] == path and all(map(_is_label, said)))
    return is_above and sum(len(piece.text) for piece in said) <= _LABEL


def _is_icon(piece: TextUnit) -> bool:
    """It has only signs, or pictures with a short label."""
    is_picture = piece.text.lstrip("[*->| ").startswith("![")
    return not _LETTER.search(_ICON_OR_ADDRESS.sub("", piece.text) if is_picture else piece.text)


def _lines(pieces: Iterable[TextUnit]) -> set[str]:
    return {line.strip() for piece in pieces for line in piece.text.split("\n")} - {""}


def _structures(page: HtmlPage) -> Iterator[TextUnit]:
    runs, left_out = page.layout.runs, unquoted(page)
    numbers = (n for n, part in enumerate(page.parts) if part == CONTENT and runs[n].text)
    for (whole, is_out), group in groupby(numbers, lambda n: (_whole_of(runs[n]), n in left_out)):
        lines = [runs[number] for number in group]
        text = "\n".join(run.text for run in lines)
        if whole is None or is_out:
            yield from (TextUnit(run.text, is_unquoted=is_out) for run in lines)
        elif whole.tag in HEADINGS:
            yield heading_piece(whole, text)
        else:
            yield TextUnit(text, header=header_rows([run.element for run in lines]))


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


def _parts(section: list[TextUnit], size: int, separator: str) -> list[str]:
    """None is longer than `size`, apart from the white space that parts it from the next.

    A label is one part with what it announces, and a short end with what comes before it.
    """
    parts: list[str] = []
    is_open = False
    for piece in section:
        lead = len(parts[-1]) if is_open and len(parts[-1]) < size / 4 else 0
        for block in _blocks(piece, size, lead):
            for part in _cut(block + separator, size):
                if is_open and len(parts[-1]) + len(part.rstrip()) <= size:
                    part = parts.pop() + part
                parts.append(part)
                is_open = False
        is_open = bool(parts) and _is_label(piece)
    if parts[1:] and len(parts[-1]) < size / 8 and len("".join(parts[-2:]).rstrip()) <= size:
        parts[-2:] = ["".join(parts[-2:])]
    return parts


def _is_label(piece: TextUnit) -> bool:
    """A heading, a caption, a signature, a question, or words that end in a colon."""
    text = piece.text.rstrip("* ")
    if piece.level or (len(text) <= MAX_TITLE_LENGTH and text.endswith((":", "：", "?", "？"))):
        return True
    is_line = len(text) <= _LABEL and not _BLOCK_MARK.match(text)
    return is_line and (text[-1:].isalnum() or text.endswith((")", "`")))


def _blocks(piece: TextUnit, size: int, lead: int) -> Iterator[str]:
    """Parts of a code block keep its fence, and parts of a table its header, if there is room."""
    text = piece.text
    if len(text) <= size:
        yield text
        return
    if not text.startswith("```") and (nested := list(_NESTED_CODE.finditer(text))):
        done = 0
        for code in nested:
            yield from filter(None, [text[done : code.start()].strip("\n")])
            yield from _blocks(TextUnit(re.sub(rf"(?m)^{code[1]}|^>+$", "", code[0])), size, 0)
            done = code.end()
        yield from filter(None, [text[done:].strip("\n")])
        return
    *header, inner = text.split("\n", piece.header)
    before, after = "".join(f"{line}\n" for line in header), ""
    if fenced := _FENCED.fullmatch(text):
        before, inner, after = fenced[1] + fenced[2], fenced[3], f"\n{fenced[1]}"
    if not before or (room := size - len(before) - len(after)) < size / 3:
        yield text
    else:
        yield from (before + part + after for part in _packed(_cut(inner, room, 1), room, lead))


def _cut(text: str, size: int, level: int = 0) -> Iterator[str]:
    if len(text.rstrip()) <= size:
        yield text
    else:
        for part in regex.split(_CUTS[level], text):
            yield from _cut(part, size, level + 1)


def _packed(parts: Iterable[str], size: int, lead: int = 0) -> Iterator[str]:
    """The first leaves room for `lead` characters."""
    packed: list[str] = []
    length = lead
    for part in parts:
        if part.strip() and length + len(part.rstrip()) > size:
            yield from filter(None, ["".join(packed).rstrip().lstrip("\n")])
            packed, length = [], 0
        packed.append(part)
        length += len(part)
    yield from filter(None, ["".join(packed).rstrip().lstrip("\n")])
