"""What one page says of its place in the site: link relations, breadcrumbs and lists of links."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from t2s_project.page.directives import directives
from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.head import json_ld_with, refresh_target
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import Anchor, TextRun
from t2s_project.page.limits import MAX_LINKS, MAX_TITLE_LENGTH
from t2s_project.page.tree import Element

_RELATIONS = {"up": "up", "parent": "up", "next": "next", "prev": "prev", "previous": "prev"}
_RELATIONS |= {"category": "category"}
_ACCESS_KEYS = {"u": "up", "n": "next", "p": "prev"}
_LABEL = re.compile(r"\W*(next|prev|previous)(?: (?:page|chapter|section|topic))?\W*", re.I)
_UNFOLLOWED = frozenset(["nofollow", "sponsored", "ugc"])
_MOST_OPENING_TAGS = 5_000
_MOST_CRUMBS = 20

_LISTS = frozenset(["ul", "ol", "dl", "menu", "dir"])
_ITEMS = frozenset(["li", "dt", "dd"])
_MOST_ANCHORS = 50_000
_SEPARATOR = len(" | ")
_LONGEST_PREFIX = 24  # characters before an entry's link: a number, a bullet or a date
_ARROW = re.compile(r"\w\W{0,3}[›»>→]\W{0,3}\w")
_DIGITS = re.compile(r"\d+")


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


class LinkEntry(NamedTuple):
    """A link that stands as an entry of a listing, not in a sentence."""

    url: str
    fragment: str
    under: str | None  # the page that it is nested under


class LinkGroup(NamedTuple):
    """Entries that belong together."""

    slot: int  # the same for groups in the same markup on other pages
    entries: list[LinkEntry]
    share: float  # of the page's text
    arrows: bool  # its links are joined as breadcrumbs often are
    named_trail: bool  # ARIA or schema.org calls it breadcrumbs


class _Place(NamedTuple):
    """Where an element stands among lists."""

    outermost: Element | None = None
    item: Element | None = None


def read_groups(page: HtmlPage, heading: str) -> list[LinkGroup]:
    """The groups of a parsed page whose main heading is given."""
    return _GroupReader(page, heading).groups()


class _GroupReader:
    def __init__(self, page: HtmlPage, heading: str) -> None:
        self._page = page
        self._heading = heading.casefold()
        self._runs = page.layout.runs
        self._teasers: set[Element] = set()  # items with a linked heading; the rest is their byline
        self._places: dict[Element, _Place] = {}
        self._heads: dict[Element, str] = {}  # the page that an item, or a list's caption, names

    def groups(self) -> list[LinkGroup]:
        by_run: dict[int, list[tuple[Anchor, str]]] = {}
        for anchor in self._page.layout.anchors[:_MOST_ANCHORS]:
            if anchor.run < len(self._runs) and (url := self._target(anchor)):
                by_run.setdefault(anchor.run, []).append((anchor, url))
        found: dict[Hashable, tuple[Element, list[LinkEntry], list[str]]] = {}
        caption = None
        for number, run in enumerate(self._runs):
            place = self._place(run.element)
            links = _standing(run, by_run.get(number, []), place.item is not None)
            if place.item in self._teasers:
                links = []
            self._note_heads(run, place, links, caption)
            is_caption = run.tag in HEADINGS and len(links) == 1 and place.outermost is None
            caption = links[0][1] if is_caption else None
            if links:
                holder = run.element if place.outermost is None else place.outermost
                alone = place.outermost is None and (len(links) == 1 or run.tag == "tr")
                _, entries, texts = found.setdefault(
                    _slot(holder) if alone else holder, (holder, [], [])
                )
                entries += [self._entry(anchor, url, place) for anchor, url in links]
                texts.append(run.text)
        size = sum(len(run.text) for run in self._runs) or 1
        return [_group(*parts, size) for parts in found.values()]

    def _target(self, anchor: Anchor) -> str | None:
        # Menus use "#" both for the current page and for labels that only open a submenu.
        if anchor.href.startswith("#") and anchor.text.casefold() != self._heading:
            return None
        return self._page.resolver.page(anchor.href)

    def _place(self, element: Element) -> _Place:
        place = self._places.get(element)
        if place is None:
            parent = element.getparent()
            place = _Place() if parent is None else self._place(parent)
            if element.tag in _ITEMS:
                place = _Place(place.outermost, element)
            elif element.tag in _LISTS and place.outermost is None:
                place = _Place(element)
            self._places[element] = place
        return place

    def _note_heads(
        self, run: TextRun, place: _Place, links: list[tuple[Anchor, str]], caption: str | None
    ) -> None:
        if caption and place.outermost is not None:
            self._heads.setdefault(place.outermost, caption)
        if place.item is not None and place.item.tag != "dd":
            own = self._page.url if run.text.casefold() == self._heading else ""
            self._heads.setdefault(place.item, links[0][1] if links else own)
            if links and run.tag in HEADINGS:
                self._teasers.add(place.item)

    def _entry(self, anchor: Anchor, url: str, place: _Place) -> LinkEntry:
        under, item = None, place.item
        while item is not None and not under:
            item = self._item_above(item)
            under = self._heads.get(item) if item is not None else None
        # The caption of a page's list of its own sections does not name its parent.
        if not under and place.outermost is not None and not anchor.href.startswith("#"):
            under = self._heads.get(place.outermost)
        return LinkEntry(url, anchor.href.partition("#")[2], under or None)

    def _item_above(self, item: Element) -> Element | None:
        holder = item.getparent()
        if holder is None:
            return None
        if item.tag == "dd":
            return next(
                (e for e in islice(item.itersiblings(preceding=True), 5) if e.tag == "dt"), None
            )
        outer, before = holder.getparent(), holder.getprevious()
        if outer is not None and outer.tag in _LISTS and before is not None and before.tag == "li":
            return before  # a sublist written after its item instead of inside it
        return self._place(holder).item


def _standing(
    run: TextRun, links: list[tuple[Anchor, str]], in_list: bool
) -> list[tuple[Anchor, str]]:
    """All the links of a run that is mostly links; else the link that opens an item."""
    if not links or 2 * run.linked >= len(run.text) - _SEPARATOR * (len(links) - 1):
        return links
    if len(run.text) < 200 and _ARROW.search(run.text):
        return links
    opens = 0 <= run.text.find(links[0][0].text) <= _LONGEST_PREFIX
    return links[:1] if opens and (in_list or run.tag == "tr" or run.tag in HEADINGS) else []


def _group(holder: Element, entries: list[LinkEntry], texts: list[str], size: int) -> LinkGroup:
    around = (holder, *islice(holder.iterancestors(), 2))
    roles = " ".join(
        e.get(name, "") for e in around for name in ("aria-label", "itemtype", "typeof")
    )
    arrows = len(entries) < 10 and bool(_ARROW.search(" ".join(texts)[:500]))
    share = sum(map(len, texts)) / size
    return LinkGroup(_slot(holder), entries, share, arrows, "breadcrumb" in roles.lower())


def _slot(element: Element) -> int:
    """A digest of the markup around an element. Class names are compared, never understood."""
    names = [
        f"{e.tag!s}.{'' if e.tag == 'body' else e.get('class', '').strip().partition(' ')[0]}"
        for e in (element, *islice(element.iterancestors(), 2))
    ]
    return crc32(_DIGITS.sub("", " ".join(names)).encode())
