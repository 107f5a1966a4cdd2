"""The date that a page gives as its own, as ISO 8601."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any

from t2s_project.page.head import json_ld_with
from t2s_project.page.notes import written_date
from t2s_project.page.tree import Element, text_of

_PUBLISHED = (
    "article:published_time datepublished citation_publication_date citation_date dc.date.issued "
    "dcterms.issued dc.date dcterms.date dcterms.created date pubdate publishdate publish_date"
).split()
_MODIFIED = "article:modified_time datemodified og:updated_time dcterms.modified".split()
_DAY = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d)(\d\d)(?!\d\d$))", re.ASCII)
_ONLY_UPDATED = re.compile(r"(?!.*publish).*(?:updated|modified)")
_BYLINE = re.compile(
    r"(?i)\W*(?:$|(?:first |last )?(?:by|published|posted|written|updated|date)\b)"
)
_OTHERS_TAGS = ("aside", "nav", "blockquote", "dialog")
_OTHERS_NAMES = re.compile(
    r"(?i)(?<!has.)(?:sidebar|comment(?!s?.(?:open|closed))|related|recent|latest|popular|repl(?:y|ies)"
    r"|review|teaser|secondary|complementary|widget(?!.*(?:wrap|container|info)))"
)
_SUBJECTS = re.compile(r"\b(?:category|tag|type)-\S+")
_OTHERS_TYPES = ("Comment", "Answer", "WebSite", "ImageObject", "Organization")


def page_date(
    root: Element, noted: Iterable[Element], headline: Element | None, beside: list[str], lang: str
) -> str | None:
    """When the page was published, failing that changed. `beside` are the lines by its headline."""
    around = set() if headline is None else set(headline.iterancestors())
    is_american = lang.lower().replace("_", "-") in ("", "en", "en-us")
    stated = _stated(root, list(noted), around, beside)
    return next(filter(None, (iso_date(text, day_first=not is_american) for text in stated)), None)


def iso_date(stated: str, *, day_first: bool = False) -> str | None:
    """A day, with its time and zone where those are in a standard form; None if it is no date.

    >>> iso_date("2024/3/9"), iso_date("Sat, 09 Mar 2024 10:30:00 GMT"), iso_date("soon")
    ('2024-03-09', '2024-03-09T10:30:00+00:00', None)
    >>> iso_date("Tue, 07/25/2023 - 17:57"), iso_date("9.3.2024"), iso_date("March 9th, 2024")
    ('2023-07-25', '2024-03-09', '2024-03-09')
    """
    stated = stated.strip()[:120]
    for read in (_moment, _numeric_day, parsedate_to_datetime, lambda t: _written(t, day_first)):
        with suppress(ValueError, OverflowError):
            if (found := read(stated)) and 1000 <= found.year < 2200:  # others are placeholders
                return found.isoformat()
    return None


def _stated(
    root: Element, noted: list[Element], around: set[Element], beside: list[str]
) -> Iterator[str]:
    metas: dict[str, str] = {}
    for meta in (element for element in noted if element.tag == "meta"):
        name = (meta.get("name") or meta.get("property") or meta.get("itemprop") or "").lower()
        if (name in _PUBLISHED or name in _MODIFIED) and _is_own(meta, around):
            metas.setdefault(name, meta.get("content", ""))
    yield from (metas[name] for name in _PUBLISHED if name in metas)
    scripts = (element.text or "" for element in noted if "ld+json" in element.get("type", ""))
    with suppress(RecursionError):
        yield from _published(list(json_ld_with("datePublished", scripts)))
    times = [time for time in islice(root.iter("time"), 50) if _is_own(time, around)]
    times.sort(key=lambda time: bool(_ONLY_UPDATED.match(str(time.attrib).lower())))
    yield from (time.get("datetime") or text_of(time) for time in times[:3])
    for line in beside:
        if len(line) < 120 and (found := written_date(line)):
            yield from [found[0]] if _BYLINE.match(line[: found.start()]) else ()
    yield from (metas[name] for name in _MODIFIED if name in metas)


def _published(node: Any) -> Iterator[str]:
    """Of JSON-LD's main things, and not of those that they only mention."""
    if isinstance(node, list):
        for each in node:
            yield from _published(each)
    elif isinstance(node, dict) and node.get("@type") not in _OTHERS_TYPES:
        if isinstance(stated := node.get("datePublished"), str):
            yield stated
        yield from _published([node.get("@graph"), node.get("mainEntity")])


def _is_own(element: Element, around: set[Element]) -> bool:
    """Whether it stands with the headline, and in no comment, sidebar or card of another page."""
    is_in_margin = False  # in a header or footer, which is the site's unless an article has it
    for parent in element.iterancestors():
        if parent in around or parent.tag in ("head", "body"):
            return not (is_in_margin and around and parent.tag == "body")
        names = " ".join(parent.get(name, "") for name in ("class", "id", "itemprop", "role"))
        if parent.tag in _OTHERS_TAGS or _OTHERS_NAMES.search(_SUBJECTS.sub("", names[:300])):
            return False
        if parent.tag == "a" and len(text_of(parent)) > len(text_of(element)) + 20:
            return False
        if parent.tag in ("li", "article") and _is_card(parent, around):
            return False
        is_in_margin = parent.tag in ("header", "footer") or (
            is_in_margin and parent.tag not in ("article", "main")
        )
    return True


def _is_card(item: Element, around: set[Element]) -> bool:
    if any(other.tag == "article" for other in around):
        return item.tag == "article" or item.find(".//h3") is not None
    has_linked_title = any(h.find(".//a") is not None for h in islice(item.iter("h2", "h3"), 1))
    neighbours = (item.getprevious(), item.getnext())
    return has_linked_title and any(n is not None and n.tag == item.tag for n in neighbours)


def _moment(stated: str) -> date | None:
    if stated.isdecimal() and len(stated) in (10, 13):
        return datetime.fromtimestamp(int(stated[:10]), UTC)
    return datetime.fromisoformat(stated).replace(microsecond=0) if ":" in stated else None


def _numeric_day(stated: str) -> date | None:
    match = _DAY.match(stated)
    return date(*(int(part) for part in match.groups() if part)) if match else None


def _written(stated: str, day_first: bool) -> date | None:
    if not (found := written_date(stated)):
        return None
    from dateutil.parser import parse

    is_day_first = not found[0][:4].isdecimal() and (day_first or "." in found[0][:3])
    return parse(found[0], dayfirst=is_day_first).date()
