"""Links that only a script follows, where their address is written out."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from t2s_project.page.elements import squeeze
from t2s_project.page.layout import Layout
from t2s_project.page.tree import Element, text_of

_LONGEST_SCRIPT = 5000
_CLICKABLE = etree.XPath("/descendant::*/@onclick/..")
_GOING = re.compile(
    r"""(?:(?<!var )(?<!let )(?<!const )\blocation(?:\.href)?\s*="""
    r"""|(?:\blocation\.(?:replace|assign)|\bwindow\.open)\s*\()\s*"""
    r"""(["'])([^"'\s<>{}]+)\1(?!\s*[+.])"""
)
_ADDRESS = re.compile(
    r"(?:https?://|\.{0,2}/)\S*|[\w./-]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:[?#]\S*)?"
)
_TO_VALUE = re.compile(r"location(?:\.href)?\s*=\s*this\.[\w.\[\]]*value")
_COMMENT = re.compile(r"(?:^|(?<=[\s;]))//.*|/\*(?s:.*?)\*/")


def redirects(scripts: Iterable[Element]) -> Iterator[str]:
    """Where short scripts send the browser."""
    for script in scripts:
        if (code := script.text) and len(code) < _LONGEST_SCRIPT and "location" in code:
            yield from _addresses(code)


def clicked(root: Element, layout: Layout) -> Iterator[tuple[str, Element]]:
    """The address of each menu option, `onclick` and `javascript:` link, with the element."""
    menus = (element for element in layout.noted if element.tag == "select")
    for menu in menus:
        goes_to_value = _TO_VALUE.search(menu.get("onchange", ""))
        for option in menu.iter("option"):
            value = option.get("value", "").strip()
            if _ADDRESS.fullmatch(value) or (goes_to_value and value.strip("#0-")):
                yield value, option
    for anchor in layout.anchors:
        if anchor.href[:11].lower() == "javascript:":
            yield from ((address, anchor.element) for address in _addresses(anchor.href))
    for element in _CLICKABLE(root):
        yield from ((address, element) for address in _addresses(element.get("onclick", "")))


def label_of(element: Element) -> str:
    cells = [*element.iterchildren("td", "th")] or [element]
    return squeeze(" ".join(map(text_of, cells))) or element.get("value", "")


def _addresses(code: str) -> list[str]:
    live = _COMMENT.sub("", code[:_LONGEST_SCRIPT])
    return [found[2].replace("\\/", "/") for found in _GOING.finditer(live)]
