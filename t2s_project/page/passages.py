"""Recursive chunking: passages of a limited length, cut at headings and then at paragraphs."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

import regex

from t2s_project.page.limits import MAX_TITLE_LENGTH
from t2s_project.page.units import TextUnit

_FENCED = re.compile(r"(`{3,}+)(\S*+\n)(.*)\n\1", re.S)
_NESTED_CODE = re.compile(r"(?m)^([ >]++)(`{3,}+)\S*+\n(?s:.*?)\n\1\2$")  # in a list or a quote
_ICON_OR_ADDRESS = re.compile(r"!\[[^\]]{0,60}\](?=\()|\([^\s()]*://[^\s()]*\)")
_LETTER = re.compile(r"[^\W_]")
_ANNOUNCEMENT = re.compile(r".{1,60}[:：]\**")
_BOLD = re.compile(r"\*\*[^*]{1,160}\*\*")
_BLOCK_MARK = re.compile(r"- |1\. |```|[|>]")
_LABEL, _SLIGHT = 80, 200  # characters
_LIST = 5  # so many headings with nothing under them are a list

_CLOSING = r"""[\p{Pe}\p{Pf}"'*]"""
_STOP = rf"\p{{Sentence_Terminal}}{_CLOSING}{{0,3}}(?:\\?\[\w{{1,3}}\\?\]){{0,3}}"
_SENTENCE = regex.compile(rf"{_STOP} *$", regex.M)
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


class Passage(NamedTuple):
    text: str
    headings: tuple[str, ...] = ()  # from the top down
    anchor: str = ""  # of the nearest of them that has one


class _Section(NamedTuple):
    path: list[TextUnit]  # the headings above it
    pieces: list[TextUnit]


def passages(pieces: Iterable[TextUnit], size: int, separator: str) -> Iterator[Passage]:
    """Of at most `size` characters. None is only headings and icons.

    Nor is one only a menu, unless the page has nothing else. One runs past a heading only to take
    in a section that says too little by itself.
    """
    sections = _with_openings(_sections(pieces), size)
    said = (p for _, body in sections for p in body if not (p.level or p.is_menu or _is_icon(p)))
    has_text = not all(_ANNOUNCEMENT.fullmatch(piece.text) for piece in said)
    found: list[tuple[Passage, bool]] = []
    for are_slight, group in groupby(sections, lambda section: _is_slight(section.pieces, size)):
        cut = [p for section in group for p in _passages(section, size, separator, has_text)]
        for passage in _side_by_side(cut, size, separator) if are_slight else cut:
            found.append((passage, are_slight and len(passage.text) <= size / 4))
    return _with_neighbours(found, size, separator)


def _passages(section: _Section, size: int, separator: str, has_text: bool) -> Iterator[Passage]:
    path, pieces = section
    anchor = next((heading.anchor for heading in reversed(path) if heading.anchor), "")
    above = "\n".join(each.text for each in path if len(each.text) <= MAX_TITLE_LENGTH)
    silent = _lines(p for p in pieces if _is_icon(p) or (p.is_menu and has_text))
    headings = _lines(piece for piece in pieces if piece.level)
    for text in _packed(_parts(pieces, size, separator), size):
        lines = _lines([TextUnit(text)])
        said = {line for line in lines - silent if line not in above}
        if lines & silent:  # what announces them says no more
            said = {line for line in said if not _ANNOUNCEMENT.fullmatch(line)}
        if said - headings or len(said) >= _LIST or sum(map(len, said)) > MAX_TITLE_LENGTH:
            yield Passage(text, tuple(heading.title for heading in path), anchor)


def _sections(pieces: Iterable[TextUnit]) -> list[_Section]:
    """Headings without text join the next, or else the last."""
    sections: list[_Section] = []
    path: list[TextUnit] = []
    waiting: list[TextUnit] = []
    for piece in pieces:
        if piece.level:
            path = [*(heading for heading in path if heading.level < piece.level), piece]
        if sections and not waiting and not piece.level:
            sections[-1].pieces.append(piece)
        elif piece.level or _is_icon(piece):
            waiting.append(piece)
        else:
            sections.append(_Section(path, [*waiting, piece]))
            waiting = []
    if not sections:
        return [_Section(waiting[:1] if path else [], waiting)]
    sections[-1].pieces.extend(waiting)
    return sections


def _with_openings(sections: list[_Section], size: int) -> list[_Section]:
    """A few words that only open a section join its first part."""
    joined = sections[:1]
    for section in sections[1:]:
        if _only_opens(*joined[-1], section.path, size):
            section.pieces[:0] = joined.pop().pieces
        joined.append(section)
    return joined


def _only_opens(
    path: list[TextUnit], pieces: list[TextUnit], following: list[TextUnit], size: int
) -> bool:
    """Words above the headline, a label such as a date under it, or a line under a subheading."""
    if following[: len(path)] != path or len(following) == len(path):
        return False
    said = [piece for piece in pieces if not piece.level]
    if len(path) > 1 and not any(map(_is_data, said)):
        return _length(said) <= max(_LABEL, min(_SLIGHT, size / 8))
    return _length(said) <= _LABEL and (not path or all(map(_is_label, said)))


def _is_slight(pieces: list[TextUnit], size: int) -> bool:
    """Whether it is a few lines that are mostly no sentences, or only point elsewhere."""
    said = [piece for piece in pieces if not piece.level]
    if (length := _length(said)) > min(_SLIGHT, size / 4) or any(map(_is_data, said)):
        return False
    return 2 * _length(p for p in said if _SENTENCE.search(p.text) and not p.is_pointer) <= length


def _side_by_side(found: list[Passage], size: int, separator: str) -> list[Passage]:
    """Packed together, under the headings that they share. The anchor is that of the first."""
    packed = found[:1]
    for passage in found[1:]:
        if len(text := packed[-1].text + separator + passage.text) <= size:
            pairs = zip(packed[-1].headings, passage.headings, strict=False)
            shared = tuple(one for one, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            packed[-1] = Passage(text, shared, packed[-1].anchor)
        else:
            packed.append(passage)
    return packed


def _with_neighbours(
    found: list[tuple[Passage, bool]], size: int, separator: str
) -> Iterator[Passage]:
    """A slight one joins the passage before it, or else the next, and takes that one's headings."""
    last, is_waiting = None, False
    for passage, is_slight in found:
        if last and (is_slight or is_waiting):
            text = last.text + separator + passage.text
            if len(text) <= size:
                last = (passage if is_waiting else last)._replace(text=text)
                is_waiting = is_waiting and is_slight
                continue
        yield from [last] if last else ()
        last, is_waiting = passage, is_slight
    yield from [last] if last else ()


def _length(pieces: Iterable[TextUnit]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _is_data(piece: TextUnit) -> bool:
    return piece.is_data or bool(_BLOCK_MARK.match(piece.text))


def _is_icon(piece: TextUnit) -> bool:
    """It has only signs, or pictures with a short label."""
    is_picture = piece.text.lstrip("[*->| ").startswith("![")
    return not _LETTER.search(_ICON_OR_ADDRESS.sub("", piece.text) if is_picture else piece.text)


def _lines(pieces: Iterable[TextUnit]) -> set[str]:
    return {line.strip() for piece in pieces for line in piece.text.split("\n")} - {""}


def _parts(section: list[TextUnit], size: int, separator: str) -> list[str]:
    """None is longer than `size`, apart from the white space that parts it from the next.

    A label or a short start is one part with what follows, or with that list's first item.
    """
    parts: list[str] = []
    is_open = False
    for piece in section:
        lead = len(parts[-1]) if is_open and len(parts[-1]) < size / 4 else 0
        for block in _blocks(piece, size, lead):
            is_parted = lead and len(block) + lead > size and block.startswith(("- ", "1. "))
            items = regex.split(_CUTS[0], block + separator) if is_parted else [block + separator]
            for part in (part for item in items for part in _cut(item, size)):
                if is_open and len(parts[-1]) + len(part.rstrip()) <= size:
                    part = parts.pop() + part
                parts.append(part)
                is_open = False
        is_start = len(parts) == 1 and len(parts[0]) < size / 6
        is_open = is_start or (bool(parts) and _is_label(piece))
    return parts


def _is_label(piece: TextUnit) -> bool:
    """A heading, a caption, a signature, a question, a bold line, or words that end in a colon."""
    if _BOLD.fullmatch(piece.text):
        return True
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
    for part in _with_long_end(list(parts), size):
        if part.strip() and length + len(part.rstrip()) > size:
            yield from filter(None, ["".join(packed).rstrip().lstrip("\n")])
            packed, length = [], 0
        packed.append(part)
        length += len(part)
    yield from filter(None, ["".join(packed).rstrip().lstrip("\n")])


def _with_long_end(parts: list[str], size: int) -> list[str]:
    """A short end is one part with what comes before it, so that it is no passage by itself."""
    while len(parts) > 1 and (length := len(parts[-1])) < size / 3:
        end = parts[-2] + parts[-1]
        if len(end.rstrip()) > (size if length < size / 6 else 2 * size / 3):
            break
        parts[-2:] = [end]
    return parts
