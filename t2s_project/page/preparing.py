"""Changes to a page's tree that its scripts and style sheets would make, or that make it plain.

After them a formula is a `math` with only text, a code block is a `pre` without line numbers, and
struck text is a `del`. A heading that was left open holds only its own line.
"""

import re
from collections import defaultdict
from itertools import islice, takewhile

from lxml import etree

from t2s_project.page.elements import BLOCK_TAGS, HEADINGS, holds_blocks, squeeze
from t2s_project.page.formulas import delimited, latex_of
from t2s_project.page.layout import own_rows
from t2s_project.page.limits import MAX_TITLE_LENGTH
from t2s_project.page.tree import NOT_XML, Element, text_of

_STREAMED = re.compile(r"(.*)[BP]:(\w+)")
_FORMULA_TAGS = ("math", "m:math", "mml:math", "script", "img")
_PLACEHOLDER = re.compile(r"\W*(?:loading\b.{0,40})?", re.I | re.S)
_FORMULA_PICTURE = re.compile(r"\b(?:(?:la)?tex|math|mwe-math[\w-]*|equation|formula)\b")
_RENDERED = re.compile(r"katex-html|MathJax(?:_\w+)?|mwe-math-fallback[\w-]*")
_GUTTER = re.compile(
    r"(?i)(?:^|[\s_-])(?:line[-_]?(?:nos?|nums?|numbers?|nodiv)|gutter|ln[tr]?|blob-num)(?:$|[\s_-])"
)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_BESIDE_CODE = re.compile(r"[\W\d]*")
_WHITE_SPACE = re.compile(r"white-space\s*:\s*(pre(?:-wrap|-line)?)", re.I)
_SHIFTED = re.compile(r"vertical-align\s*:\s*(sup|sub)")
_UNSHOWN = re.compile(r"display\s*:\s*none")
_KEY = 40  # characters; a shorter hidden span is a key to sort by, a longer one opens on a click
_CODE_LINE = re.compile(r"blob-code|hljs-ln-code|code-?line")

_TELLING_STYLE = re.compile("white-space|line-through|vertical-align|none")
_STYLED = etree.XPath("/descendant::*/@style")


def prepare(root: Element) -> None:
    found: defaultdict[object, list[Element]] = defaultdict(list)
    for element in root.iter("template", "code", "table", *_FORMULA_TAGS, *HEADINGS):
        found[element.tag].append(element)
    _place_late_parts(root, found["template"])
    _rewrite_formulas([element for tag in _FORMULA_TAGS for element in found[tag]])
    _apply_styles(root)
    for heading in (heading for tag in HEADINGS for heading in found[tag] if len(heading)):
        _end_heading(heading)
    for table in found["table"]:
        _rewrite_code_table(table)
    for code in filter(_is_code_block, found["code"]):
        code.tag = "pre"
    pres = list(root.iter("pre"))
    for pre in pres:
        _drop_line_numbers(pre)
    # Or they stand together, in a cell or block before the code.
    for holder in {each for pre in pres for each in (pre, *islice(pre.iterancestors(), 3))}:
        if (before := holder.getprevious()) is not None and _is_gutter(before):
            _empty(before)


def _end_heading(heading: Element) -> None:
    """At a heading inside it; or if it is too long for one, at its first line's end."""
    is_long = len(squeeze(text_of(heading))) > MAX_TITLE_LENGTH
    ends = (
        heading.iterdescendants("br", *BLOCK_TAGS) if is_long else heading.iterchildren(*HEADINGS)
    )
    if (end := next(ends, None)) is None:
        return
    line = etree.Element(heading.tag)
    line.text, heading.text, heading.tag = NOT_XML.sub("", heading.text or ""), None, "div"
    around = {end, *end.iterancestors()}
    line.extend(list(takewhile(lambda child: child not in around, heading)))
    heading.insert(0, line)


def _place_late_parts(root: Element, templates: list[Element]) -> None:
    """React sends them hidden at the end, and a script moves the one called S:1 to B:1 or P:1."""
    places = {}
    for template in templates:
        if template.get("shadowrootmode"):
            template.tag = "div"
        elif named := _STREAMED.fullmatch(template.get("id", "")):
            places[f"{named[1]}S:{named[2]}"] = template
    for part in list(root.iterfind(".//div[@hidden]")) if places else ():
        if (place := places.pop(part.get("id", ""), None)) is None:
            continue
        around = list(place.iterancestors())
        if part in around or len(around) + _height(part) > 250:
            continue
        if (stand_in := place.getnext()) is not None and _PLACEHOLDER.fullmatch(text_of(stand_in)):
            _empty(stand_in)
        part.attrib.pop("hidden", "")
        place.tag = "div"
        place.append(part)


def _height(element: Element) -> int:
    height = depth = 0
    for event, _ in etree.iterwalk(element, events=("start", "end")):
        depth += 1 if event == "start" else -1
        height = max(height, depth)
    return height


def _rewrite_formulas(candidates: list[Element]) -> None:
    found = []
    for element in candidates:
        if element.tag == "script":
            if (kind := element.get("type", "")).startswith("math/tex"):
                found.append((element, element.text or "", "display" in kind))
        elif element.tag == "img":
            if (alt := element.get("alt")) and _is_formula_picture(element):
                found.append((element, alt, False))
        elif holds_blocks(element):  # it was left open
            element.tag = "span"
        else:
            found.append((element, latex_of(element), element.get("display") == "block"))
    for element, latex, is_display in found:
        if element.tag in _FORMULA_TAGS:  # or else it was a rendering of the one before
            _empty(element)
            element.tag, element.text = "math", delimited(NOT_XML.sub("", latex), is_display)
            _drop_renderings(element)


def _is_formula_picture(image: Element) -> bool:
    around = (parent.get("class") for parent in islice(image.iterancestors(), 2))
    return bool(_FORMULA_PICTURE.search(image.get("class", ""))) or "math" in around


def _drop_renderings(math: Element) -> None:
    """KaTeX, MathJax and MediaWiki show each formula a second time, as glyphs or as a picture."""
    holder, parent = math, math.getparent()
    if parent is not None and "mathml" in parent.get("class", ""):
        holder = parent
        holder.attrib.pop("style", "")
        if (twin := holder.getnext()) is not None and not (holder.tail or "").strip():
            _empty(twin)
    while (twin := holder.getprevious()) is not None and not (twin.tail or "").strip():
        if not _RENDERED.match(twin.get("class", "")):
            break
        _empty(holder := twin)


def _apply_styles(root: Element) -> None:
    for style in filter(_TELLING_STYLE.search, _STYLED(root)):
        element = style.getparent()
        if "line-through" in style and element.tag == "span":
            element.tag = "del"
        elif element.tag == "span" and (shift := _SHIFTED.search(style)):
            element.tag = shift[1]
        elif element.tag == "span" and _UNSHOWN.search(style) and len(text_of(element)) < _KEY:
            _empty(element)
        elif (kept := _WHITE_SPACE.search(style)) and element.tag in ("div", "p", "span", "code"):
            if "\n" not in text_of(element).strip():
                continue
            if kept[1].lower() == "pre" or element.tag == "code" or "monospace" in style:
                element.tag = "pre"
            elif not len(element):
                text = NOT_XML.sub("", element.text or "").strip()
                element.text, *lines = text.split("\n", 10_000)
                for line in lines:
                    etree.SubElement(element, "br").tail = line


def _rewrite_code_table(table: Element) -> None:
    """One with a row for each line of code, or with a cell of numbers and a cell of lines."""
    cells = list(islice(table.iter("td"), 2))
    names = [cell.get("class", "") for cell in cells]
    if names == ["gutter", "code"] and cells[1].find(".//pre") is None:
        cells[1].tag = "pre"
    elif any(map(_CODE_LINE.search, names)):
        rows = [[text_of(cell) for cell in row] for row in own_rows(table) if len(row)]
        if not all(_BESIDE_CODE.fullmatch(cell) for row in rows for cell in row[:-1]):
            return
        lines = [row[-1].strip("\r\n") for row in rows]
        _empty(table)
        table.tag, table.text = "pre", NOT_XML.sub("", "\n".join(lines))


def _is_code_block(code: Element) -> bool:
    """Several lines of code that are all of their block."""
    if (parent := code.getparent()) is None or parent.tag not in ("div", "p", "td", "figure"):
        return False
    if len(parent) > 1 or (parent.text or "").strip() or (code.tail or "").strip():
        return False
    return "\n" in text_of(code).strip() or code.find("br") is not None


def _drop_line_numbers(pre: Element) -> None:
    if text_of(pre).lstrip()[:1].isdigit():
        for element in list(pre.iterdescendants("span", "div", "a")):
            names, style = element.get("class", ""), element.get("style", "")
            is_marked = _GUTTER.search(names) or "user-select" in style
            if is_marked and _NUMBERS.fullmatch(text_of(element)):
                _empty(element)


def _is_gutter(element: Element) -> bool:
    if element.tag not in ("td", "div", "pre") or len(element) > 5000:
        return False
    numbers = "\n".join(element.itertext()).split(None, 5000)
    if not numbers or not all(n.isdecimal() and len(n) < 7 for n in numbers[:5000]):
        return False
    is_named = bool(_GUTTER.search(element.get("class", "")))
    return is_named or (len(numbers) > 1 and numbers[:3] == ["1", "2", "3"][: len(numbers)])


def _empty(element: Element) -> None:
    element.clear(keep_tail=True)
    element.tag = "span"
