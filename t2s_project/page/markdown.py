"""A page's main text as Markdown (CommonMark, with GitHub's tables, struck text and formulas).

Text is escaped so that it shows just that text. Only its formulas are left as they are.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate, islice
from urllib.parse import quote

from t2s_project.page.content import ASIDE, CONTENT
from t2s_project.page.elements import (
    BLOCK_TAGS,
    HEADINGS,
    NOTED_TAGS,
    PERMALINK_SIGNS,
    STRUCK_TAGS,
    UNSEEN_TAGS,
    holds_blocks,
    is_note_mark,
    is_shown,
    is_source_link,
    script_text,
    squeeze,
    verbatim,
)
from t2s_project.page.formulas import FORMULA, is_formula
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import ROW_GROUPS, count_in, data_rows, has_strays, lined_up, own_rows
from t2s_project.page.limits import MAX_BYTES
from t2s_project.page.outline import Cutter
from t2s_project.page.parse import html_page, parse_page
from t2s_project.page.teasers import leads_of, unquoted
from t2s_project.page.tree import Element, text_of
from t2s_project.page.units import TextUnit, header_rows, heading_piece, letters, with_menus

_CODE_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(?!default|none)([\w+#]+)")
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", **dict.fromkeys(STRUCK_TAGS, "~~")}
_CODE_TAGS = frozenset(["code", "kbd", "samp", "tt"])
_MOST_LEVELS = 20  # of lists and quotes; deeper ones are flattened

BREAK = "\x01"  # a line break, until its paragraph is put together
_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|~(?=~)")
_MAY_BE_SPECIAL = re.compile(r"[\\`*\[\]<_&~]")  # several times quicker
_LINE_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|-]))")
_PUNCTUATION = ".,:;?\"'“”：，。！？、「」（）"
_FILE_NAME = re.compile(r"(?i)\.(?:jpe?g|png|gif|svg|webp)$")
_TICKS = re.compile(r"`+")
_MARKUP_IN_FORMULA = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(\[])|`")
_DESCRIPTION = 150  # characters of alt text; a shorter one only names its picture
_MOST_FORMULAS = 200  # in one stretch of text; looking for the ends of more would be slow


def to_markdown(url: str, body: bytes, headers: Mapping[str, str]) -> str:
    """Headings, lists, tables, code, quotes, pictures and links are kept. Raises PageError."""
    return "\n".join(f"{piece.text}\n" for piece in markdown_pieces(url, body, headers))


def markdown_pieces(
    url: str,
    body: bytes,
    headers: Mapping[str, str],
    cutter: Cutter | None = None,
    *,
    link_targets: bool = True,
) -> list[TextUnit]:
    """Without `link_targets` they are for passages: a link is only its text, and teasers go."""
    if not (page := html_page(url, body, headers, cutter)):
        return from_text(text for text, noise in parse_page(url, body, headers).blocks if not noise)
    if link_targets:
        return _Writer(page, link_targets).blocks(page.root)
    leads = leads_of(page)
    for line in unquoted(page, leads):
        page.parts[line] = max(page.parts[line], ASIDE)
    return list(with_menus(_Writer(page, link_targets).blocks(page.root), leads))


def from_text(paragraphs: Iterable[str]) -> list[TextUnit]:
    """Lines that are indented are taken for code."""
    return [
        TextUnit(fenced(text) if "\n " in text else paragraph(escape(text).replace("\n", BREAK)))
        for text in filter(None, paragraphs)
    ]


class _Writer:
    def __init__(self, page: HtmlPage, link_targets: bool) -> None:
        kept = [part == CONTENT for part in page.parts]
        before = [0, *accumulate(kept)]
        regions, runs = page.layout.regions, page.layout.runs
        self._resolver, self._link_targets = page.resolver, link_targets
        self._dropped = {r.element for r in regions if before[r.end] == before[r.start]}
        self._speaking = {run.element for run, keep in zip(runs, kept, strict=True) if keep}
        self._silent = {  # the runs that are left out of a block with others that are kept
            (run.element, letters(run.text))
            for run, keep in zip(runs, kept, strict=True)
            if not keep and run.element in self._speaking
        }
        self._around_speaking = {element.getparent() for element in self._speaking}
        self._room = MAX_BYTES // 2 if link_targets else 0  # for addresses, which may be long
        self._texts = {region.element for region in regions}
        self._level = 0
        self._rows: dict[Element, list[Element | None]] = {}
        self._holders: set[Element] = set()  # elements with a block somewhere inside
        for region in regions:
            for ancestor in region.element.iterancestors():
                if ancestor in self._holders:
                    break
                self._holders.add(ancestor)

    def blocks(self, parent: Element, owner: Element | None = None) -> list[TextUnit]:
        """The Markdown blocks inside an element. `owner` is the nearest block around it."""
        owner = parent if owner is None or parent.tag in BLOCK_TAGS else owner
        blocks: list[TextUnit] = []
        line = _Spans(parent.text)
        for child in parent:
            if child.tag in BLOCK_TAGS or child in self._holders:
                blocks += self._loose(line, owner)
                line = _Spans(None)
                if child not in self._dropped:
                    blocks += self._block(child, owner)
            else:
                line.add(*self._inline(child))
            line.add(escape(child.tail))
        return [block for block in blocks + self._loose(line, owner) if block.text]

    def _loose(self, line: "_Spans", owner: Element) -> list[TextUnit]:
        text = "" if line.is_blank else paragraph(str(line))
        if not text or (self._silent and (owner, letters(text)) in self._silent):
            return []
        is_picture = text.startswith("![") and self._is_in_content(owner)
        return [TextUnit(text)] if owner in self._speaking or is_picture else []

    def _is_in_content(self, element: Element) -> bool:
        """For a block that may have no text of its own: whether the nearest text is content."""
        around = next((e for e in (element, *element.iterancestors()) if e in self._texts), None)
        if around is None or around in self._dropped or around.tag in ("html", "body"):
            return around is not None and around in self._around_speaking
        return around in self._speaking or around in self._around_speaking

    def _block(self, element: Element, owner: Element) -> list[TextUnit]:
        """An element in its own form, if Markdown has one; else the blocks inside it."""
        tag = str(element.tag)
        if tag in HEADINGS:
            text = one_line(self._content(element))
            return [heading_piece(element, f"{'#' * int(tag[1])} {text}")] if text else []
        if tag == "pre":
            around = [element, *element[:1], *islice(element.iterancestors(), 4)]
            language = _CODE_LANGUAGE.search(" ".join(each.get("class", "") for each in around))
            return [TextUnit(fenced(verbatim(element), language[1] if language else ""))]
        if cells := self._rows.get(element):  # a row of a table that is none in Markdown
            return [TextUnit(paragraph(" | ".join(self._cell(cell) for cell in cells)))]
        if tag == "table" and (table := self._table(element)) is not None:
            return table
        if tag not in ("ul", "ol", "blockquote") or self._level >= _MOST_LEVELS:
            return self.blocks(element, owner)
        self._level += 1
        pieces = self._quote(element) if tag == "blockquote" else self._list(element)
        self._level -= 1
        return pieces

    def _quote(self, element: Element) -> list[TextUnit]:
        text = "\n\n".join(block.text for block in self.blocks(element))
        lines = (f"> {line}" if line else ">" for line in text.split("\n"))
        return [TextUnit("\n".join(lines))] if text else []

    def _list(self, element: Element) -> list[TextUnit]:
        if element.find("li") is None:
            return self.blocks(element)
        items: list[str] = []
        number, indent = count_in(element.get("start"), 10**8), ""
        for child in element:
            blocks = []
            if not (child in self._dropped or child.tag in UNSEEN_TAGS or child.tag in NOTED_TAGS):
                blocks = [piece.text for piece in self._block(child, element)]
            blocks += (loose.text for loose in self._loose(_Spans(child.tail), element))
            text = "".join(("\n" if b.startswith(("- ", "1. ")) else "\n\n") + b for b in blocks)
            if not text.strip():
                continue
            marker = indent  # a list directly inside a list belongs to the item before it
            if child.tag == "li" or not items:
                marker, number = f"{number}. " if element.tag == "ol" else "- ", number + 1
            indent = " " * len(marker)
            items.append(marker + re.sub(r"\n(?=.)", "\n" + indent, text.lstrip("\n")))
        return [*self._loose(_Spans(element.text), element), TextUnit("\n".join(items))]

    def _table(self, table: Element) -> list[TextUnit] | None:
        """None for a table that only lays the page out, or has more than a line in a cell."""
        rows, lines = own_rows(table), dict(data_rows(table))
        self._rows |= lines
        if (
            not lines
            or any(row not in lines and holds_blocks(row) and len(row) > 1 for row in rows)
            or next(table.iterdescendants("table", "pre"), None) is not None
            or has_strays(table, "tr", "caption", "colgroup", *ROW_GROUPS)
            or any(has_strays(group, "tr") for group in table.iterchildren(*ROW_GROUPS))
            or any(has_strays(row, "td", "th") for row in rows)
        ):
            return None
        written = {
            row: texts
            for row, cells in zip(rows, lined_up(rows), strict=True)
            if row not in self._dropped and any(texts := [self._cell(cell) for cell in cells])
        }
        if not (grid := [[cell.replace("|", r"\|") for cell in row] for row in written.values()]):
            return []
        width = max(map(len, grid))
        grid[0] += [""] * (width - len(grid[0]))
        grid.insert(1, ["---"] * width)
        captions = [paragraph(self._content(each)) for each in table.iterchildren("caption")]
        text = "\n".join(f"| {' | '.join(row)} |" for row in grid)
        return [*map(TextUnit, captions), TextUnit(text, header=1 + (header_rows([*written]) or 1))]

    def _cell(self, cell: Element | None) -> str:
        return "" if cell is None else one_line(self._content(cell))

    def _content(self, element: Element, marks: tuple[str, ...] = ()) -> str:
        """What is inside an element, in one paragraph. `marks` are those that are open already."""
        line = _Spans(element.text)
        for child in element:
            line.add(*self._inline(child, marks))
            line.add(escape(child.tail))
        return str(line)

    def _inline(self, element: Element, marks: tuple[str, ...] = ()) -> tuple[str, str]:
        """An element's Markdown, and the mark that is to go round it."""
        tag = str(element.tag)
        is_unseen = tag in UNSEEN_TAGS and not is_shown(element)
        if is_unseen or (tag in NOTED_TAGS and tag != "embed") or element in self._dropped:
            return "", ""
        if tag in _CODE_TAGS or tag == "pre":
            return code_span(verbatim(element) if len(element) else element.text or ""), ""
        if tag in ("sup", "sub"):
            return escape(script_text(element)), ""
        if tag == "math":
            return formula(element.text or ""), ""
        if tag in ("br", "img"):
            return BREAK if tag == "br" else self._picture(element), ""
        mark = "[" if tag == "a" else _MARKS.get(tag, "")
        mark = "" if mark in marks else mark
        text = self._content(element, (*marks, mark) if mark else marks)
        if mark == "[":
            return self._link(text, element), ""
        is_apart = tag in BLOCK_TAGS or tag in ("td", "th", "button", "label")
        return f" {text} " if is_apart else text, mark

    def _picture(self, image: Element) -> str:
        if not (alt := escape(squeeze(image.get("alt", "")))):
            return ""
        if not (self._link_targets or _is_text(image, alt)):
            return ""
        address = self._address(image.get("data-src") or image.get("src"))
        return f"![{alt}]({destination(address)})" if address or not _FILE_NAME.search(alt) else ""

    def _address(self, href: str | None) -> str:
        url = self._resolver.url(href) or "" if href and self._room > 0 else ""
        self._room -= len(url)
        return url

    def _link(self, text: str, link: Element) -> str:
        href, label = link.get("href", ""), text.strip()
        if href.startswith("#") and label.lstrip("\\") in PERMALINK_SIGNS:
            return ""
        if is_source_link(link):
            return ""
        if len(label) < 4 and is_note_mark(link, label):
            return escape(f"[{label}]")
        if not (url := self._address(href)):
            return text
        if fragment := href.partition("#")[2].strip():
            url += "#" + quote(fragment, safe="%/:@!$&'+,;=?")
        return wrap(text.replace(BREAK, " "), "[", f"]({destination(url)})")


def _is_text(image: Element, alt: str) -> bool:
    """Whether a picture says something without its address: in a row, a sentence, or at length."""
    if next(image.iterancestors("a", "figure"), None) is not None:  # a button, or it has a caption
        return False
    if (parent := image.getparent()) is None or parent.tag in ("td", "th"):
        return True
    opening = parent.text if (before := image.getprevious()) is None else before.tail
    if (opening or "").strip() and (image.tail or "").strip():
        return True
    return len(alt) >= _DESCRIPTION and not (len(parent) < 5 and text_of(parent).strip())


class _Spans:
    """Neighbours with the same emphasis share one pair of marks, or these would not be read."""

    def __init__(self, text: str | None) -> None:
        self._spans: list[tuple[list[str], str]] = [([escape(text)], "")]
        self.is_blank = not text or text.isspace()

    def add(self, text: str, mark: str = "") -> None:
        if text:
            if mark != self._spans[-1][1]:
                self._spans.append(([], mark))
            self._spans[-1][0].append(text)
            self.is_blank = self.is_blank and text == " "

    def __str__(self) -> str:
        if len(self._spans) == 1 and not (text := joined(self._spans[0][0])).startswith("~~"):
            return text
        texts = ["", *(joined(texts) for texts, _ in self._spans), ""]
        spans = (
            marked(texts[n], mark, texts[n - 1][-1:], texts[n + 1][:1]) if mark else texts[n]
            for n, (_, mark) in enumerate(self._spans, 1)
        )
        return joined(f" {span} " if span.startswith("~~") else span for span in spans)


def escape(text: str | None) -> str:
    r"""
    >>> print(escape(r"*Lift* is \(L_w = \frac{1}{2}\), at $5 or $6"))
    \*Lift\* is $L_w = \frac{1}{2}$, at $5 or $6
    """
    if not text or text.isspace():
        return " " if text else ""
    if not 0 < text.count("$") + text.count("\\") < 20 * _MOST_FORMULAS:
        return _plain(text)
    pieces: list[str] = []
    done = 0
    for found in FORMULA.finditer(text):
        latex = next(filter(None, found.groups()))
        if is_formula(found):
            sign = "$" if found["inline"] or found["single"] else "$$"
            pieces += _plain(text[done : found.start()]), formula(f"{sign}{latex.strip()}{sign}")
            done = found.end()
    return "".join([*pieces, _plain(text[done:])])


def joined(parts: Iterable[str]) -> str:
    """Marks of neighbours must not run together, or turn a link into a picture."""
    kept: list[str] = []
    for part in filter(None, parts):
        if kept and kept[-1][-1] == part[0] == "`":
            kept.append(" ")
        elif kept and kept[-1][-1] == "!" and part[0] == "[":
            kept[-1] = f"{kept[-1][:-1]}\\!"
        kept.append(part)
    return "".join(kept)


def marked(text: str, mark: str, before: str, after: str) -> str:
    """A mark between a letter and punctuation would not be read, so that punctuation stays out."""
    core = text.lstrip(_PUNCTUATION) if before.isalnum() else text
    opening = text[: len(text) - len(core)]
    inner = core.rstrip(_PUNCTUATION) if after.isalnum() else core
    return opening + wrap(inner, mark, mark) + core[len(inner) :]


def formula(latex: str) -> str:
    """Where it is not rendered, it must not turn into a tag or a link. LaTeX skips spaces."""
    return _MARKUP_IN_FORMULA.sub(lambda found: f"{found[0]} ".replace("` ", "'"), latex)


def paragraph(text: str) -> str:
    lines = filter(None, map(squeeze, text.split(BREAK)))
    return "  \n".join(
        line if line[0].isalpha() else _LINE_START.sub(r"\g<0>\\", line) for line in lines
    )


def one_line(text: str) -> str:
    return squeeze(text.replace(BREAK, " "))


def wrap(text: str, opening: str, closing: str) -> str:
    """Spaces and line breaks must stay outside the marks."""
    if not (core := text.strip(f" \t\r\n\xa0{BREAK}")):
        return text
    before, _, after = text.partition(core)
    return f"{before}{opening}{core}{closing}{after}"


def code_span(text: str) -> str:
    ticks = _ticks(text, 1)
    pad = " " * (len(ticks) > 1)
    return wrap(text.replace(BREAK, " "), ticks + pad, pad + ticks)


def fenced(code: str, language: str = "") -> str:
    fence = _ticks(code, 3)
    return f"{fence}{language}\n{code}\n{fence}" if code else ""


def destination(url: str) -> str:
    return url.replace("(", "%28").replace(")", "%29")


def _plain(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text) if _MAY_BE_SPECIAL.search(text) else text


def _ticks(code: str, least: int) -> str:
    return "`" * max(least, max(map(len, _TICKS.findall(code)), default=0) + 1)
