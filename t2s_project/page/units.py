"""The units of a page's text that passages are made of, with what its markup says of each."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, takewhile
from typing import NamedTuple

from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import Layout, TextRun
from t2s_project.page.limits import MAX_TITLE_LENGTH
from t2s_project.page.teasers import Leads, leads_of, unquoted
from t2s_project.page.tree import Element, text_of

_EDIT_LINK = re.compile(r"\[ ?edit\b[^\]]*\]$")
_NOT_LETTERS = re.compile(r"!\[[^\[\]]*+(?=\]\()|\]\([^\s()]*+\)|[\W_]")
_DIGIT = re.compile(r"\d")
_LABEL, _POINTER = 80, 120  # characters
_LONGEST = 200  # of either, with the marks of Markdown


class TextUnit(NamedTuple):
    """A heading, a paragraph, a list, a code block or a table."""

    text: str
    level: int = 0  # of a heading, from 1
    title: str = ""
    anchor: str = ""  # the fragment of a link to it
    header: int = 0  # how many of a table's lines name its columns
    is_menu: bool = False
    is_pointer: bool = False  # a short paragraph with a link
    is_data: bool = False  # of a list, a table or code, in a text that has no marks for them
    is_unquoted: bool = False


def heading_piece(heading: Element, text: str) -> TextUnit:
    title = " ".join(run.text for run in Layout(heading).runs)
    title = squeeze(_EDIT_LINK.sub("", title[:MAX_TITLE_LENGTH]))  # each passage repeats it
    level, anchor = int(str(heading.tag)[1]), _anchor(heading)
    return TextUnit(text, level, title, anchor if len(anchor) <= MAX_TITLE_LENGTH else "")


def text_pieces(text: str, page: HtmlPage | None) -> Iterator[TextUnit]:
    """A stored text's lines, joined and marked where the page has code, a table or a heading."""
    lines, done = set(text.split("\n")), 0
    text = f"\n{text}\n"
    leads = leads_of(page) if page else None
    for piece in with_menus(_structures(page, leads), leads) if page and leads else ():
        is_there = piece.text.partition("\n")[0] in lines  # a pipeline may have edited the text
        if is_there and (start := text.find(f"\n{piece.text}\n", done)) >= 0:
            yield from map(TextUnit, filter(str.strip, text[done:start].split("\n")))
            yield from () if piece.is_unquoted else [piece]
            done = start + 1 + len(piece.text)
    yield from map(TextUnit, filter(str.strip, text[done:].split("\n")))


def with_menus(pieces: Iterable[TextUnit], leads: Leads) -> Iterator[TextUnit]:
    """Marks those whose lines are nearly all short links to the site's pages; and pointers."""
    linked = [(n, run) for n in leads.lines if (run := leads.layout.runs[n]).linked]
    menu = {letters(run.text) for n, run in linked if n in leads.leading and _is_entry(run)}
    short = (run for _, run in linked if len(run.text) <= _POINTER and run.tag in ("p", "div"))
    pointers = {letters(run.text) for run in short}
    for piece in pieces:
        lines = [line for line in piece.text.split("\n") if line] if menu else []
        entries = sum(len(line) < _LONGEST and letters(line) in menu for line in lines)
        if entries > 0.9 * len(lines):
            yield piece._replace(is_menu=True)
        elif pointers and len(piece.text) < _LONGEST and letters(piece.text) in pointers:
            yield piece._replace(is_pointer=True)
        else:
            yield piece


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


def _structures(page: HtmlPage, leads: Leads) -> Iterator[TextUnit]:
    runs, numbers, left_out = page.layout.runs, leads.lines, unquoted(page, leads)
    for (whole, is_out), group in groupby(numbers, lambda n: (_whole_of(runs[n]), n in left_out)):
        lines = [runs[number] for number in group]
        text = "\n".join(run.text for run in lines)
        if whole is None or is_out:
            for run in lines:
                yield TextUnit(run.text, is_data=run.tag in ("li", "pre"), is_unquoted=is_out)
        elif whole.tag in HEADINGS:
            yield heading_piece(whole, text)
        else:
            yield TextUnit(text, header=header_rows([run.element for run in lines]), is_data=True)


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
