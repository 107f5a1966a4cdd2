"""The text of a page that shows none: what its scripts' data hold, or else its description."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape, unescape
from itertools import chain, islice
from typing import Any

from lxml import etree

from t2s_project.page import flight
from t2s_project.page.document import is_stub
from t2s_project.page.head import Head
from t2s_project.page.limits import MAX_MARKDOWN_LENGTH
from t2s_project.page.tree import Element

_SOURCES = etree.XPath("""//script/text() | //@*[starts-with(., '{"')]""")
_DATA = re.compile(
    r'(?:^|[=(])\s*(?=\{\s*"|\[\s*[\[{])|JSON\.parse\((?=")'
    r'|[{,]\s*(articleBody|body|content):\s*(?=")'  # in an object that is no JSON, as Nuxt 2's
)
_MOST_VALUES = 50  # in one script
_MOST_DATA, _DEEPEST = 2_000_000, 20  # characters in a page; levels
_BODY = re.compile(
    r"(?i)(?:article|post|story|review|rich|full)?_?(?:body|content|text|html|markdown)"
    r"_?(?:html|text|raw|elements|blocks)?|blocks|paragraphs|sections|\w*instructions"
)
_PART = re.compile(rf"{_BODY.pattern}|children|value|rendered|json|data|items")
# Of the site or of other pages.
_ELSEWHERE = re.compile(
    r"(?i)relat|recomm|popular|trending|latest|comment|author|publisher|i18n|translation|locale"
    r"|messages|cookie|consent|privacy|terms|legal|footer|nav|menu|banner|newsletter|config"
    r"|settings|modal|popup|dialog|promo|policy|^(?:next|prev(?:ious)?)_?(?:post|article|story|page)?$"
)
_ADDRESSES = frozenset(["slug", "url", "href"])
_SITE_TYPES = ("WebSite", "Organization", "NewsMediaOrganization")
_MARKUP = re.compile(r"</[a-z]\w*>|<br\b")
_MARKDOWN = re.compile(r"^(?:#{1,6} |```)|\]\(", re.M)
_CODE = re.compile(r"<(?:pre|code|script|style)\b[^<>]*>[^<]*")
_TAG = re.compile(r"<[^<>]*>")
_CODE_SIGNS = re.compile(r"[{}=;_\\|/]")
_LEAST_BODY, _LEAST_UNNAMED = 80, 400  # characters


def body(root: Element, title: str, *, named_only: bool) -> tuple[int, str]:
    """The length and markup of the longest prose in the JSON of scripts and attributes.

    With `named_only` it must be under a name such as `articleBody` or `content`.
    """
    sources, left = [], _MOST_DATA
    for source in _SOURCES(root):
        if len(source) <= left:
            left -= len(source)
            sources.append(source)
    values = chain(*map(_values, sources), flight.values(sources))
    found = (each for value in values for each in _bodies(value, "", title, _DEEPEST))
    return max((each[:2] for each in found if each[2] or not named_only), default=(0, ""))


def description(head: Head, shown: str) -> str:
    """As markup. Beside a text that is `shown`, it must say something."""
    said = (head.meta.get(f"{prefix}description", "") for prefix in ("", "og:", "twitter:"))
    stated = (
        thing.get("description")
        for script in head.json_ld
        for value in _values(script)
        for thing in _things(value)
        if isinstance(thing, dict) and thing.get("@type") not in _SITE_TYPES
    )
    text = max((text for text in (*said, *stated) if isinstance(text, str)), key=len)
    return "" if shown and is_stub(head.title, text) else _markup(text)


def _things(value: Any) -> list[Any]:
    things = value.get("@graph", value) if isinstance(value, dict) else value
    return things if isinstance(things, list) else [things]


def _values(script: str) -> Iterator[Any]:
    """The JSON that a script is, assigns or parses."""
    script, decoder = script.replace('":undefined', '":null'), json.JSONDecoder(strict=False)
    end = 0
    for start in islice(_DATA.finditer(script), _MOST_VALUES):
        if start.end() >= end:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(script, start.end())
                if start[1]:
                    value = {start[1]: value}
                yield decoder.decode(value) if isinstance(value, str) else value


def _bodies(value: Any, name: str, title: str, levels: int) -> Iterator[tuple[int, str, bool]]:
    """The length and markup of each prose, and whether it is named as a body."""
    is_named = bool(_BODY.fullmatch(name))
    if is_named or (isinstance(value, str) and len(value) >= _LEAST_UNNAMED):
        markup = _markup(_joined(value, title, levels))
        if _is_prose(unescape(_TAG.sub("", _CODE.sub("", markup)))):
            yield len(_TAG.sub("", markup)), markup, is_named
            if not isinstance(value, dict):
                return
    if isinstance(value, dict) and levels and value.get("@type") not in _SITE_TYPES:
        has_own = any(_is_titled(inner, title) for inner in value.values())
        for key, inner in value.items():
            if key == "description" and _is_titled(value, title):
                yield from ((*b[:2], False) for b in _bodies(inner, "body", title, levels - 1))
            elif not (_ELSEWHERE.search(key) or (has_own and _is_other(inner, title))):
                yield from _bodies(inner, key, title, levels - 1)
    elif isinstance(value, list) and levels:
        for inner in _own(value, title):
            yield from _bodies(inner, "", title, levels - 1)


def _own(items: list[Any], title: str) -> list[Any]:
    """Without the other pages in a list of pages."""
    if sum(bool(_title(item)) for item in items) < 2:
        return items
    return [item for item in items if not _is_other(item, title)]


def _title(thing: Any) -> str:
    return str(thing.get("title") or thing.get("headline") or "") if isinstance(thing, dict) else ""


def _is_titled(thing: Any, title: str) -> bool:
    """As the page is, apart from the site's name after it."""
    return bool(own := _title(thing)) and title.startswith(own)


def _is_other(thing: Any, title: str) -> bool:
    """It has an address, and another title."""
    return _title(thing) not in title and not _ADDRESSES.isdisjoint(thing)


def _joined(value: Any, title: str, levels: int, is_inner: bool = False) -> str:
    """The strings of a tree of rich text. Spans with spaces at their ends make one paragraph."""
    if isinstance(value, dict) and levels:
        forms = (inner for key, inner in value.items() if _PART.fullmatch(key))
        return max((_joined(f, title, levels - 1, is_inner) for f in forms), key=len, default="")
    if isinstance(value, list) and levels:
        parts = [_joined(inner, title, levels - 1, True) for inner in _own(value, title)]
        is_line = is_inner and any(part.strip(" ") != part for part in parts)
        return "".join(parts if is_line else map(_markup, parts))
    return value if isinstance(value, str) else ""


def _markup(text: str) -> str:
    """HTML for HTML, Markdown or plain lines."""
    if _MARKUP.search(text):
        return f"<div>{text}</div>"
    if _MARKDOWN.search(text):
        from t2s_project.page.markdown_files import to_html

        return to_html(text[:MAX_MARKDOWN_LENGTH])
    return "".join(f"<p>{escape(unescape(line))}</p>" for line in text.splitlines() if line)


def _is_prose(text: str) -> bool:
    """As opposed to code, styles, addresses and encoded data."""
    size = len(text.encode(errors="replace"))
    has_words = text.count(" ") > size / 20 or size > 2 * len(text)  # Chinese has no spaces
    return size >= _LEAST_BODY and has_words and len(_CODE_SIGNS.findall(text)) < size / 25
