"""A page's main text as Markdown (CommonMark, with GitHub's tables)."""

import re
from collections.abc import Mapping
from itertools import accumulate, islice

from t2s_project.page.content import CONTENT
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import (
    BLOCK_TAGS,
    HEADINGS,
    NOTED_TAGS,
    PERMALINK_SIGNS,
    UNSEEN_TAGS,
    squeeze,
)
from t2s_project.page.media import media_type
from t2s_project.page.parse import checked_kind, parse_page
from t2s_project.page.tree import Element, decode

_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|~(?=~)")
_LINE_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|-]))")
_TICKS = re.compile(r"`+")
_CODE_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(?!default|none)([\w+#]+)")
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
_CODE_TAGS = frozenset(["code", "kbd", "samp", "tt"])
_SKIPPED_TAGS = UNSEEN_TAGS | NOTED_TAGS
_LAYOUT_SIGNS = ("table", "pre", "h1", "h2", "h3")
_MOST_COLUMNS = 30  # that spanning cells may fill
_MOST_LEVELS = 20  # of lists and quotes; deeper ones are flattened


def to_markdown(url: str, body: bytes, headers: Mapping[str, str]) -> str:
    """Headings, lists, tables, code, quotes and links are kept. Raises PageError."""
    kind, content_type = checked_kind(body, headers), headers.get("content-type", "")
    if kind == "html":
        page = HtmlPage(url, body, headers)
        blocks = _Writer(page).blocks(page.root)
    elif kind == "text" and media_type(content_type).endswith("markdown"):
        # Its own formatting stays, but it may not carry HTML.
        return decode(url, body, content_type)[1].replace("<", "&lt;")
    else:
        lines = parse_page(url, body, headers).text.splitlines()
        blocks = [_paragraph(_escape(line)) for line in lines]
    return "\n\n".join(blocks) + "\n" if blocks else ""


class _Writer:
    def __init__(self, page: HtmlPage) -> None:
        kept = [part == CONTENT for part in page.parts]
        before = [0, *accumulate(kept)]
        regions, runs = page.layout.regions, page.layout.runs
        self._resolver = page.resolver
        self._dropped = {r.element for r in regions if before[r.end] == before[r.start]}
        self._speaking = {run.element for run, keep in zip(runs, kept, strict=True) if keep}
        self._level = 0
        self._holders: set[Element] = set()  # elements with a block somewhere inside
        for region in regions:
            for ancestor in region.element.iterancestors():
                if ancestor in self._holders:
                    break
                self._holders.add(ancestor)

    def blocks(self, parent: Element, owner: Element | None = None) -> list[str]:
        """The Markdown blocks inside an element. `owner` is the nearest block around it."""
        owner = parent if owner is None or parent.tag in BLOCK_TAGS else owner
        blocks: list[str] = []
        line = [_escape(parent.text)]
        for child in parent:
            if child.tag in BLOCK_TAGS or child in self._holders:
                blocks += self._loose(line, owner)
                line = []
                if child not in self._dropped:
                    special = self._structure(child)
                    blocks += self.blocks(child, owner) if special is None else special
            else:
                line.append(self._inline(child))
            line.append(_escape(child.tail))
        return [block for block in blocks + self._loose(line, owner) if block]

    def _loose(self, line: list[str], owner: Element) -> list[str]:
        return [_paragraph("".join(line))] if owner in self._speaking else []

    def _structure(self, element: Element) -> list[str] | None:
        """The Markdown of an element that has a form of its own there; None for any other."""
        tag = str(element.tag)
        if tag in HEADINGS:
            text = squeeze(self._inline(element))
            return [f"{'#' * int(tag[1])} {text}"] if text else []
        if tag == "pre":
            return [_fenced(element)]
        if tag == "table":
            return self._table(element)
        if tag not in ("ul", "ol", "blockquote") or self._level >= _MOST_LEVELS:
            return None
        self._level += 1
        if tag == "blockquote":
            quoted = "\n\n".join(self.blocks(element)).splitlines()
            text = "\n".join(f"> {line}".rstrip() for line in quoted)
        else:
            text = self._list(element)
        self._level -= 1
        return [text]

    def _list(self, element: Element) -> str:
        if element.find("li") is None:
            return "\n\n".join(self.blocks(element))
        items: list[str] = []
        number, indent = _number(element.get("start"), 10**8), ""
        for child in element:
            if child in self._dropped or child.tag in _SKIPPED_TAGS:
                continue
            special = self._structure(child)
            blocks = self.blocks(child) if special is None else special
            text = "".join(("\n" if b.startswith(("- ", "1. ")) else "\n\n") + b for b in blocks)
            if not text.strip():
                continue
            marker = indent  # a list directly inside a list belongs to the item before it
            if child.tag == "li" or not items:
                marker, number = f"{number}. " if element.tag == "ol" else "- ", number + 1
            indent = " " * len(marker)
            items.append(marker + re.sub(r"\n(?=.)", "\n" + indent, text.lstrip("\n")))
        return "\n".join(items)

    def _table(self, table: Element) -> list[str] | None:
        """None for a table that only lays the page out."""
        if next(table.iterdescendants(*_LAYOUT_SIGNS), None) is not None:
            return None
        rows = self._cells([row for row in table.iter("tr") if row not in self._dropped])
        width = max(map(len, rows), default=0)
        if width < 2 or len(rows) < 2:
            return None
        rows[0] += [""] * (width - len(rows[0]))
        rows.insert(1, ["---"] * width)
        captions = [_paragraph(self._inline(caption)) for caption in table.iterchildren("caption")]
        return [*captions, "\n".join(f"| {' | '.join(row)} |" for row in rows)]

    def _cells(self, rows: list[Element]) -> list[list[str]]:
        """A cell that spans columns or rows leaves empty ones, so that the others line up."""
        grid = []
        covered: dict[int, int] = {}  # column: the first row in which it is free again
        for index, row in enumerate(rows):
            cells: list[str] = []
            for cell in row.iterchildren("td", "th"):
                while covered.get(len(cells), 0) > index:
                    cells.append("")
                text = squeeze(self._inline(cell)).replace("|", r"\|")
                for _ in range(_number(cell.get("colspan"), _MOST_COLUMNS - len(cells))):
                    covered[len(cells)] = index + _number(cell.get("rowspan"), len(rows))
                    cells.append(text)
                    text = ""
            if any(cells):
                grid.append(cells)
        return grid

    def _inline(self, element: Element, marks: str = "") -> str:
        """An element's content on one line. `marks` are the tags' marks already open."""
        tag = str(element.tag)
        if tag in _SKIPPED_TAGS or element in self._dropped:
            return ""
        if tag in _CODE_TAGS:
            return _code(_verbatim(element))
        mark = "[" if tag == "a" else _EMPHASIS.get(tag, "")
        mark = "" if f" {mark} " in marks else mark
        text = _escape(element.text)
        for child in element:
            text += self._inline(child, f"{marks} {mark} " if mark else marks) + _escape(child.tail)
        if mark == "[":
            return self._link(text, element.get("href", ""))
        if mark:
            return _wrap(text, mark, mark)
        return f" {text} " if tag in BLOCK_TAGS or tag in ("br", "td", "th") else text

    def _link(self, text: str, href: str) -> str:
        if href.startswith("#"):
            return "" if text.strip() in PERMALINK_SIGNS else text
        if not href or not (url := self._resolver.url(href)):
            return text
        return _wrap(text, "[", f"]({url.replace('(', '%28').replace(')', '%29')})")


def _escape(text: str | None) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text) if text else ""


def _paragraph(text: str) -> str:
    return _LINE_START.sub(r"\g<0>\\", squeeze(text))


def _wrap(text: str, opening: str, closing: str) -> str:
    """Spaces must stay outside the marks."""
    if not (core := text.strip()):
        return text
    return f"{' ' * text[0].isspace()}{opening}{core}{closing}{' ' * text[-1].isspace()}"


def _verbatim(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        if child.tag not in _SKIPPED_TAGS:
            text = _verbatim(child)
            ends_line = child.tag in ("br", "div") and not text.endswith("\n")
            pieces.append(text + "\n" * ends_line)
        pieces.append(child.tail or "")
    return "".join(pieces)


def _ticks(code: str, least: int) -> str:
    return "`" * max(least, max(map(len, _TICKS.findall(code)), default=0) + 1)


def _code(text: str) -> str:
    ticks = _ticks(text, 1)
    pad = " " * (len(ticks) > 1)
    return _wrap(text, ticks + pad, pad + ticks)


def _fenced(pre: Element) -> str:
    code = _verbatim(pre).replace("\r", "\n").strip("\n").rstrip()
    around = [pre, *pre[:1], *islice(pre.iterancestors(), 2)]
    language = _CODE_LANGUAGE.search(" ".join(element.get("class", "") for element in around))
    fence = _ticks(code, 3)
    return f"{fence}{language[1] if language else ''}\n{code}\n{fence}" if code else ""


def _number(value: str | None, most: int) -> int:
    """An attribute's count, from 1 to `most`."""
    return max(1, min(int(value), most)) if value and value.isdecimal() and len(value) < 9 else 1
