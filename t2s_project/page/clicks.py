"""Links that only a script follows, where their address is written out."""

import re
from collections.abc import Iterable, Iterator

from t2s_project.page.tree import Element, text_of

_LONGEST_SCRIPT = 5000
_GOING = re.compile(
    r"""(?:\blocation(?:\.href)?\s*=|(?:\blocation\.(?:replace|assign)|\bwindow\.open)\s*\()\s*"""
    r"""(["'])([^"'\s<>{}]+)\1(?!\s*[+.])"""
)
_ADDRESS = re.compile(
    r"(?:https?://|\.{0,2}/)\S*|[\w./-]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:\?\S*)?"
)


def redirects(scripts: Iterable[Element]) -> Iterator[str]:
    """Where short scripts send the browser."""
    for script in scripts:
        if (code := script.text) and len(code) < _LONGEST_SCRIPT and "location" in code:
            yield from _addresses(code)


def clicked(root: Element, markup: str) -> Iterator[tuple[str, Element]]:
    """The address of each menu option and `onclick`, with the element."""
    for option in root.iter("option"):
        if _ADDRESS.fullmatch(value := option.get("value", "").strip()):
            yield value, option
    if "location" in markup or "window.open" in markup:
        for element in root.iterfind(".//*[@onclick]"):
            yield from ((address, element) for address in _addresses(element.get("onclick", "")))
        for link in root.iter("a") if "javascript:" in markup else ():
            if (href := link.get("href", "")).startswith("javascript:"):
                yield from ((address, link) for address in _addresses(href))


def label_of(element: Element) -> str:
    cells = [*element.iterchildren("td", "th")] or [element]
    return " ".join(" ".join(map(text_of, cells)).split()) or element.get("value", "")


def _addresses(code: str) -> list[str]:
    return [found[2].replace("\\/", "/") for found in _GOING.finditer(code[:_LONGEST_SCRIPT])]
