"""What one page says of its place in the site: link relations, breadcrumbs and lists of links."""

import re
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.html import HtmlPage
from t2s_project.page.labels import declared_crumbs
from t2s_project.page.layout import Anchor, TextRun
from t2s_project.page.limits import MAX_LINKS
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


def main_heading(page: HtmlPage) -> TextRun | None:
    headings = [run for run in page.layout.runs if run.tag in HEADINGS and run.text]
    # A heading that is all link is a logo or an entry of a listing.
    return min(headings, key=lambda run: (run.linked == len(run.text), run.tag), default=None)


def link_relations(page: HtmlPage) -> dict[str, str]:
    """The URLs of up, next, prev, category, canonical and refresh.

    Link types come before access keys, and those before what a link is called.
    """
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
    stated += [("canonical", page.head.canonical or ""), ("refresh", page.refresh)]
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


def followed_links(page: HtmlPage, relations: dict[str, str]) -> tuple[str, ...]:
    """Those that a crawler may take."""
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


def opening_ids(root: Element, heading: Element) -> frozenset[str]:
    """The fragments that lead to a page's top: around, just before and inside its main heading."""
    before: list[Element] = []
    for element in islice(root.iter(), _MOST_OPENING_TAGS):
        if element is heading:
            break
        before.append(element)
    near = (*before[-4:], *heading.iterancestors(), *islice(heading.iter(), 10))
    return frozenset(name for e in near for name in (e.get("id"), e.get("name")) if name)


def declared_trail(page: HtmlPage) -> Iterator[str]:
    """The URLs of the breadcrumbs in JSON-LD, from the top down."""
    hrefs = (href for _, href in declared_crumbs(page.head)[:_MOST_CRUMBS])
    return filter(None, map(page.resolver.page, hrefs))


# A link that stands in a listing, not in a sentence: its URL, its fragment and the page above it.
LinkEntry = tuple[str, str, str]


class LinkGroup(NamedTuple):
    """Entries that belong together."""

    slot: int  # the same for groups in the same markup on other pages
    entries: bytes  # as the site packs them
    share: float  # of the page's text
    arrows: bool  # its links are joined as breadcrumbs often are
    named_trail: bool  # ARIA or schema.org calls it breadcrumbs


class _ListPlace(NamedTuple):
    """Where an element stands among lists."""

    outermost: Element | None = None
    item: Element | None = None


class GroupReader:
    """Finds the groups of a parsed page whose main heading is given."""

    def __init__(self, page: HtmlPage, heading: str) -> None:
        self._page = page
        self._heading = heading.casefold()
        self._runs = page.layout.runs
        self._teasers: set[Element] = set()  # items with a linked heading; the rest is their byline
        self._places: dict[Element, _ListPlace] = {}
        self._heads: dict[Element, str] = {}  # the page that an item, or a list's caption, names

    def groups(self, pack: Callable[[list[LinkEntry]], bytes]) -> Iterator[LinkGroup]:
        by_run: dict[int, list[tuple[Anchor, str]]] = {}
        for anchor in self._page.layout.anchors[:_MOST_ANCHORS]:
            # Menus use "#" both for the current page and for labels that only open a submenu.
            if anchor.href.startswith("#") and anchor.text.casefold() != self._heading:
                continue
            if anchor.run < len(self._runs) and (url := self._page.resolver.page(anchor.href)):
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
                key = _slot(holder) if alone else holder
                _, entries, texts = found.setdefault(key, (holder, [], []))
                entries += [self._entry(anchor, url, place) for anchor, url in links]
                texts.append(run.text)
        size = sum(len(run.text) for run in self._runs) or 1
        for holder, entries, texts in found.values():
            arrows = len(entries) < 10 and bool(_ARROW.search(" ".join(texts)[:500]))
            share = sum(map(len, texts)) / size
            yield LinkGroup(_slot(holder), pack(entries), share, arrows, _is_named_trail(holder))

    def _place(self, element: Element) -> _ListPlace:
        place = self._places.get(element)
        if place is None:
            parent = element.getparent()
            place = _ListPlace() if parent is None else self._place(parent)
            if element.tag in _ITEMS:
                place = _ListPlace(place.outermost, element)
            elif element.tag in _LISTS and place.outermost is None:
                place = _ListPlace(element)
            self._places[element] = place
        return place

    def _note_heads(
        self, run: TextRun, place: _ListPlace, links: list[tuple[Anchor, str]], caption: str | None
    ) -> None:
        if caption and place.outermost is not None:
            self._heads.setdefault(place.outermost, caption)
        if place.item is not None and place.item.tag != "dd":
            own = self._page.url if run.text.casefold() == self._heading else ""
            self._heads.setdefault(place.item, links[0][1] if links else own)
            if links and run.tag in HEADINGS:
                self._teasers.add(place.item)

    def _entry(self, anchor: Anchor, url: str, place: _ListPlace) -> LinkEntry:
        under, item = None, place.item
        while item is not None and not under:
            item = self._item_above(item)
            under = self._heads.get(item) if item is not None else None
        # The caption of a page's list of its own sections does not name its parent.
        if not under and place.outermost is not None and not anchor.href.startswith("#"):
            under = self._heads.get(place.outermost)
        return url, anchor.href.partition("#")[2], under or ""

    def _item_above(self, item: Element) -> Element | None:
        holder = item.getparent()
        if holder is None:
            return None
        if item.tag == "dd":
            earlier = islice(item.itersiblings(preceding=True), 5)
            return next((element for element in earlier if element.tag == "dt"), None)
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


def _is_named_trail(holder: Element) -> bool:
    around = (holder, *islice(holder.iterancestors(), 2))
    roles = (e.get(name, "") for e in around for name in ("aria-label", "itemtype", "typeof"))
    return "breadcrumb" in " ".join(roles).lower()


def _slot(element: Element) -> int:
    """A digest of the markup around an element. Class names are compared, never understood."""
    names = [
        f"{e.tag!s}.{'' if e.tag == 'body' else e.get('class', '').strip().partition(' ')[0]}"
        for e in (element, *islice(element.iterancestors(), 2))
    ]
    return crc32(_DIGITS.sub("", " ".join(names)).encode())
