"""Changes to a page's tree that its scripts and style sheets would make, or that make it plain.

After them a formula is a `math` with only text, a code block is a `pre` without line numbers, and
struck text is a `del`.
"""

import re
from collections import defaultdict
from itertools import islice

from lxml import etree

from t2s_project.page.formulas import delimited, latex_of
from t2s_project.page.tree import Element, text_of

_STREAMED = re.compile(r"(.*)[BP]:(\w+)")
_FORMULA_TAGS = ("math", "m:math", "mml:math", "script", "img")
_PLACEHOLDER = re.compile(r"\W*(?:loading\b.{0,40})?", re.I | re.S)
_FORMULA_PICTURE = re.compile(r"\b(?:(?:la)?tex|math|mwe-math[\w-]*|equation|formula)\b")
_RENDERED = re.compile(r"katex-html|MathJax(?:_\w+)?|mwe-math-fallback[\w-]*")
_GUTTER = re.compile(
    r"(?i)(?:^|[\s_-])(?:line[-_]?(?:nos?|nums?|numbers?|nodiv)|gutter|ln[tr]?|blob-num)(?:$|[\s_-])"
)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_WHITE_SPACE = re.compile(r"white-space\s*:\s*(pre(?:-wrap|-line)?)", re.I)
_CODE_LINE = re.compile(r"blob-code|hljs-ln-code|code-?line")

_STYLED = etree.XPath(
    "/descendant::*/@style[contains(., 'white-space') or contains(., 'line-through')]/.."
)


def prepare(root: Element) -> None:
    found: defaultdict[object, list[Element]] = defaultdict(list)
    for element in root.iter("template", "code", "table", *_FORMULA_TAGS):
        found[element.tag].append(element)
    _place_late_parts(root, found["template"])
    _rewrite_formulas([element for tag in _FORMULA_TAGS for element in found[tag]])
    _apply_styles(root)
    for element in (*filter(_is_code_block, found["code"]), *filter(_is_code, found["table"])):
        element.tag = "pre"
    for pre in list(root.iter("pre")):
        _drop_gutters(pre)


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
        del part.attrib["hidden"]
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
        elif element.tag != "img":
            found.append((element, latex_of(element), element.get("display") == "block"))
        elif (alt := element.get("alt")) and _FORMULA_PICTURE.search(element.get("class", "")):
            found.append((element, alt, False))
    for element, latex, is_display in found:
        if element.tag in _FORMULA_TAGS:  # or else it was a rendering of the one before
            _empty(element)
            element.tag, element.text = "math", delimited(latex, is_display)
            _drop_renderings(element)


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
    for element in _STYLED(root):
        style = element.get("style", "")
        if "line-through" in style and element.tag == "span":
            element.tag = "del"
        elif (kept := _WHITE_SPACE.search(style)) and element.tag in ("div", "p", "span", "code"):
            if "\n" not in text_of(element).strip():
                continue
            if kept[1].lower() == "pre" or element.tag == "code" or "monospace" in style:
                element.tag = "pre"
            else:
                _break_lines(element)


def _break_lines(element: Element) -> None:
    if not len(element):
        element.text, *lines = (element.text or "").strip().split("\n")[:10_000]
        for line in lines:
            etree.SubElement(element, "br").tail = line


def _is_code(table: Element) -> bool:
    """Whether it has a row for each line of code."""
    return any(_CODE_LINE.search(cell.get("class", "")) for cell in islice(table.iter("td"), 2))


def _is_code_block(code: Element) -> bool:
    """Several lines of code that are all of their block."""
    if (parent := code.getparent()) is None or parent.tag not in ("div", "p", "td", "figure"):
        return False
    if len(parent) > 1 or (parent.text or "").strip() or (code.tail or "").strip():
        return False
    return "\n" in text_of(code).strip() or code.find("br") is not None


def _drop_gutters(pre: Element) -> None:
    """Line numbers stand in each line, or together in a cell or block before the code."""
    if text_of(pre).lstrip()[:1].isdigit():
        for element in list(pre.iterdescendants("span", "div", "td", "a")):
            if _GUTTER.search(element.get("class", "")) and _NUMBERS.fullmatch(text_of(element)):
                _empty(element)
    for holder in (pre, *list(pre.iterancestors())[:3]):
        if (before := holder.getprevious()) is not None and _is_gutter(before):
            _empty(before)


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
