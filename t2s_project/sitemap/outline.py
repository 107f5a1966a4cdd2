"""What one page says about its place in the site."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from t2s_project.page.directives import directives
from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.head import json_ld_with, refresh_target
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import Anchor
from t2s_project.page.limits import MAX_LINKS, MAX_TITLE_LENGTH
from t2s_project.page.tree import Element

_RELATIONS = {"up": "up", "parent": "up", "next": "next", "prev": "prev", "previous": "prev"}
_RELATIONS |= {"category": "category"}
_ACCESS_KEYS = {"u": "up", "n": "next", "p": "prev"}
_LABEL = re.compile(r"\W*(next|prev|previous)(?: (?:page|chapter|section|topic))?\W*", re.I)
_UNFOLLOWED = frozenset(["nofollow", "sponsored", "ugc"])
_MOST_OPENING_TAGS = 5_000
_MOST_CRUMBS = 20


class Outline(NamedTuple):
    """A page's own statements. URLs are canonical."""

    title: str
    heading: str = ""
    relations: dict[str, str] = {}  # up, next, prev, category, canonical and refresh
    trail: tuple[str, ...] = ()  # breadcrumbs in JSON-LD, from the top down
    opening: frozenset[str] = frozenset()  # fragments that lead to the top of the page
    follow: tuple[str, ...] = ()  # the links that a crawler may take
    noindex: bool = False


def read_outline(page: HtmlPage) -> Outline:
    """The statements of a parsed page."""
    headings = [run for run in page.layout.runs if run.tag in HEADINGS and run.text]
    # A heading that is all link is a logo or an entry of a listing.
    heading = min(headings, key=lambda run: (run.linked == len(run.text), run.tag), default=None)
    name = heading.text[:MAX_TITLE_LENGTH] if heading else ""
    robots = page.head.robots | directives(page.headers.get("x-robots-tag", ""))
    relations = _relations(page)
    return Outline(
        title=page.head.title[:MAX_TITLE_LENGTH] or name,
        heading=name,
        relations=relations,
        trail=_declared_trail(page),
        opening=_opening(page.root, heading.element) if heading else frozenset(),
        follow=() if "nofollow" in robots else _followed(page, relations),
        noindex="noindex" in robots,
    )


def _relations(page: HtmlPage) -> dict[str, str]:
    """Link types come before access keys, and those before what a link is called."""
    anchors = page.layout.anchors[:MAX_LINKS]
    links = [element for element in page.layout.noted if element.tag == "link"]
    stated = [
        (_RELATIONS.get(word), element.get("href", ""))
        for element in (*links, *(anchor.element for anchor in anchors))
        for word in element.get("rel", "").lower().split()
    ]
    stated += [
        (_ACCESS_KEYS.get(key.lower()), anchor.href)
        for anchor in anchors
        if (key := anchor.element.get("accesskey"))
    ]
    stated += [
        (_RELATIONS.get(label[1].lower()), anchor.href)
        for anchor in anchors
        if "#" not in anchor.href and (label := _LABEL.fullmatch(_label(anchor)))
    ]
    refresh = page.head.meta.get("refresh") or page.headers.get("refresh", "")
    stated += [("canonical", page.head.canonical or ""), ("refresh", refresh_target(refresh) or "")]
    found: dict[str, str] = {}
    for name, href in stated:
        if name and href and name not in found and (url := page.resolver.page(href)):
            found[name] = url
    return found


def _label(anchor: Anchor) -> str:
    if anchor.text:
        return anchor.text[:40]
    picture = next(anchor.element.iter("img"), anchor.element)
    return squeeze(picture.get("alt") or anchor.element.get("aria-label") or "")[:40]


def _followed(page: HtmlPage, relations: dict[str, str]) -> tuple[str, ...]:
    urls: dict[str | None, None] = {}
    barred = set()
    for anchor in page.layout.anchors:
        url, relation = page.resolver.page(anchor.href), anchor.element.get("rel")
        if relation and not _UNFOLLOWED.isdisjoint(relation.lower().split()):
            barred.add(url)
        else:
            urls[url] = None
    frames = [frame.get("src", "") for frame in page.layout.noted if frame.tag == "frame"]
    urls |= dict.fromkeys(map(page.resolver.page, frames))
    urls |= dict.fromkeys(url for url in relations.values() if url not in barred)
    return tuple(islice(filter(None, urls), MAX_LINKS))


def _opening(root: Element, heading: Element) -> frozenset[str]:
    """The ids around, just before and inside the main heading."""
    before: list[Element] = []
    for element in islice(root.iter(), _MOST_OPENING_TAGS):
        if element is heading:
            break
        before.append(element)
    near = (*before[-4:], *heading.iterancestors(), *islice(heading.iter(), 10))
    return frozenset(name for e in near for name in (e.get("id"), e.get("name")) if name)


def _declared_trail(page: HtmlPage) -> tuple[str, ...]:
    hrefs = _crumbs(list(json_ld_with("BreadcrumbList", page.head.json_ld)))
    return tuple(filter(None, map(page.resolver.page, islice(hrefs, _MOST_CRUMBS))))


def _crumbs(data: object) -> Iterator[str]:
    """The addresses in the first schema.org BreadcrumbList, by position."""
    waiting = [data]
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict) and "BreadcrumbList" not in str(value.get("@type")):
            waiting += value.values()
        elif isinstance(value, dict) and isinstance(steps := value.get("itemListElement"), list):
            steps = [step for step in steps if isinstance(step, dict)]
            for step in sorted(steps, key=lambda step: str(step.get("position")).zfill(4)):
                item = step.get("item")
                href = item.get("@id") or item.get("url") if isinstance(item, dict) else item
                if isinstance(href, str):
                    yield href
            return
