"""Addresses that a page has outside its links: in scripts, data attributes and menus."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import quote_plus

from lxml import etree

from t2s_project.page.elements import squeeze
from t2s_project.page.layout import Layout
from t2s_project.page.tree import Element, text_of

Target = tuple[str, str, Element]  # a reference, its label, and where it stands

_LONGEST_SCRIPT = 5000
_GOING = re.compile(
    r"""(?:(?<!var )(?<!let )(?<!const )\blocation(?:\.href|\.pathname)?\s*="""
    r"""|(?:\blocation\.(?:replace|assign)|\bwindow\.open)\s*\()\s*"""
    r"""(?:(?:window\.)?location\.origin\s*\+\s*)?"""
    r"""(?:(\\?["'`])([^"'`\s<>{}]+)\1|([\w$]++))(?!\s*[+.(\[])"""
)
_CONSTANT = re.compile(r"""(?<![\w$.])([\w$]++)\s*=\s*(["'`])([^"'`\s<>{}]+)\2(?!\s*[+.])""")
_ADDRESS = re.compile(
    r"(?:https?://|\.{0,2}/)\S*|[\w./-]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:[?#]\S*)?"
)
_TO_VALUE = re.compile(r"location(?:\.href)?\s*=\s*this\.[\w.\[\]]*value")
_COMMENT = re.compile(r"(?:^|(?<=[\s;]))//.*|/\*(?s:.*?)\*/")

# What follows "data-", or nothing for "hx-get". A rare sign opens it, which makes it fast.
_DATA_NAME = re.compile(
    r"-(?:(?<=data-)(href|url|link|permalink|hx-get"
    r"|(?:next|more|load-?more)(?:[-_]?page)?(?:[-_]?(?:url|href|link))?)|(?<= hx-)get)="
)
_QUERY_OR_PATH = re.compile(r"\?\w+=\S*|\w[\w-]*/[\w./?=&%-]*")
_NO_PAGE = re.compile(r"[{}]|\.js(?:on)?(?:$|\?)|/(?:api|wp-json|graphql)\b|admin-ajax")
_NOT_CLICKED = frozenset("html body form input script style link video audio iframe".split())
# These change how a page is shown, or what is bought.
_SETTING = re.compile(
    r"sort|order|limit|per.?page|size|rows|count$|qty|quantity|amount|currenc|theme|style|skin"
    r"|lang|locale|^(?:dir|view|display|mode|action|do|rating|vote)$",
    re.I,
)
_PROMPT = re.compile(r"\s*(?:0|-1|-.*-|)\s*")  # the value of "Choose one"
_UNFILLED = ("hidden", "submit", "image", "button", "reset")
_MOST_OPTIONS = 100  # of a form


def script_redirects(root: Element, layout: Layout) -> Iterator[str]:
    """Where short scripts send the browser."""
    scripts = [element.text or "" for element in layout.noted if element.tag == "script"]
    for code in (*scripts, *(element.get("onload", "") for element in _having("onload")(root))):
        if len(code) < _LONGEST_SCRIPT and "location" in code:
            yield from _addresses(code)


def clicked(root: Element, layout: Layout, markup: str) -> Iterator[Target]:
    """Where a menu of addresses, an `onclick`, a `javascript:` link or a data attribute leads."""
    for menu in _menus(layout):
        yield from _jumps(menu)
    scripted = [(a.href, a.element) for a in layout.anchors if a.href[:11].lower() == "javascript:"]
    scripted += [(element.get("onclick", ""), element) for element in _having("onclick")(root)]
    for code, element in scripted:
        yield from ((address, _label(element), element) for address in _addresses(code))
    for name in sorted({f"data-{end}" if end else "hx-get" for end in _DATA_NAME.findall(markup)}):
        for element in _having(name)(root):
            if _leads_to_page(element, name):
                yield element.get(name, "").strip(), _label(element), element


def submitted(layout: Layout) -> Iterator[Target]:
    """What a GET form asks for with each option of its menu, if it has no other field to fill."""
    for menu in _menus(layout):
        form, name = next(menu.iterancestors("form"), None), menu.get("name")
        if form is None or not name or _SETTING.search(name) or any(_jumps(menu)):
            continue
        if (fields := _fields(form, menu)) is None:
            continue
        action = re.split("[?#]", form.get("action", "").strip())[0]
        for option in islice(menu.iter("option"), _MOST_OPTIONS):
            value = option.get("value", label := _label(option))
            if not _PROMPT.fullmatch(value) and option.get("disabled") is None:
                pairs = ((key, value if given is None else given) for key, given in fields)
                query = "&".join(f"{_escaped(key)}={_escaped(text)}" for key, text in pairs)
                yield f"{action}?{query}", label, option


def _fields(form: Element, menu: Element) -> list[tuple[str, str | None]] | None:
    """Names and values in their order, with None for the menu's. None if it is another form."""
    if form.get("method", "").strip().lower() not in ("", "get"):
        return None
    fields: list[tuple[str, str | None]] = []
    has_button = False
    for field in form.iter("input", "select", "textarea", "button"):
        kind = field.get("type", "submit" if field.tag == "button" else "").lower()
        if field is menu:
            fields.append((field.get("name", ""), None))
        elif kind not in _UNFILLED or field.get("formmethod", "get").lower() != "get":
            return None
        elif field.get("name") and (kind == "hidden" or (kind == "submit" and not has_button)):
            fields.append((field.get("name", ""), field.get("value", "")))
        has_button |= kind in ("submit", "image")
    is_sent = has_button or form.get("action") or "submit" in menu.get("onchange", "")
    return fields if is_sent else None  # or else the menu only works a script


def _escaped(text: str) -> str:
    """Other characters than ASCII are left to the resolver, which knows the page's encoding."""
    return re.sub(r"[\0-\x7f]+", lambda found: quote_plus(found[0]), text)


def _menus(layout: Layout) -> Iterator[Element]:
    return (element for element in layout.noted if element.tag == "select")


def _jumps(menu: Element) -> Iterator[Target]:
    goes_to_value = _TO_VALUE.search(menu.get("onchange", ""))
    for option in menu.iter("option"):
        value = option.get("value", "").strip()
        if _ADDRESS.fullmatch(value) or (goes_to_value and value.strip("#0-")):
            yield value, _label(option), option


def _leads_to_page(element: Element, name: str) -> bool:
    value = element.get(name, "").strip()
    if not (_ADDRESS.fullmatch(value) or _QUERY_OR_PATH.fullmatch(value)) or _NO_PAGE.search(value):
        return False
    if element.tag in _NOT_CLICKED or element.get("data-method", "get").lower() != "get":
        return False
    if name.startswith(("data-next", "data-more", "data-load")):  # of a list, or its empty end
        return True
    # On a part that has links of its own, or no words, it is there for a widget's script.
    hrefs = (link.get("href", "#") for link in element.iter("a"))
    is_linked = any(not href.startswith(("#", "javascript:")) for href in hrefs)
    return not is_linked and (name.endswith("hx-get") or bool(_label(element)))


@lru_cache(maxsize=100)
def _having(attribute: str) -> etree.XPath:
    return etree.XPath(f"/descendant::*/@{attribute}/..")


def _label(element: Element) -> str:
    cells = [*element.iterchildren("td", "th")] or [element]
    return squeeze(" ".join(map(text_of, cells))) or element.get("value", "")


def _addresses(code: str) -> list[str]:
    """
    >>> _addresses("var to = '/new'; location.replace(to); location.href = to + id")
    ['/new']
    """
    live = _COMMENT.sub("", code[:_LONGEST_SCRIPT])
    found = _GOING.findall(live)
    named = {name: value for name, _, value in _CONSTANT.findall(live)} if found else {}
    addresses = (address or named.get(name, "") for _, address, name in found)
    return [address.replace("\\/", "/") for address in addresses if address]
