"""A page's links, in the groups that its markup makes: lists, rows of links and cards."""

import re
from collections.abc import Hashable
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from t2s_project.page.elements import HEADINGS
from t2s_project.page.html import HtmlPage
from t2s_project.page.layout import Anchor, TextRun
from t2s_project.page.tree import Element

_LISTS = frozenset(["ul", "ol", "dl", "menu", "dir"])
_ITEMS = frozenset(["li", "dt", "dd"])
_MOST_ANCHORS = 50_000
_SEPARATOR = len(" | ")
_LONGEST_PREFIX = 24  # characters before an entry's link: a number, a bullet or a date
_ARROW = re.compile(r"\w\W{0,3}[›»>→]\W{0,3}\w")
_DIGITS = re.compile(r"\d+")


class Entry(NamedTuple):
    """A link that stands as an entry of a listing, not in a sentence."""

    url: str
    fragment: str
    under: str | None  # the page that it is nested under


class Group(NamedTuple):
    """Entries that belong together."""

    slot: int  # the same for groups in the same markup on other pages
    entries: list[Entry]
    share: float  # of the page's text
    arrows: bool  # its links are joined as breadcrumbs often are
    named_trail: bool  # ARIA or schema.org calls it breadcrumbs


class _Place(NamedTuple):
    """Where an element stands among lists."""

    outermost: Element | None = None
    item: Element | None = None


def read_groups(page: HtmlPage, heading: str) -> list[Group]:
    """The groups of a parsed page whose main heading is given."""
    return _Reader(page, heading).groups()


class _Reader:
    def __init__(self, page: HtmlPage, heading: str) -> None:
        self._page = page
        self._heading = heading.casefold()
        self._runs = page.layout.runs
        self._teasers: set[Element] = set()  # items with a linked heading; the rest is their byline
        self._places: dict[Element, _Place] = {}
        self._heads: dict[Element, str] = {}  # the page that an item, or a list's caption, names

    def groups(self) -> list[Group]:
        by_run: dict[int, list[tuple[Anchor, str]]] = {}
        for anchor in self._page.layout.anchors[:_MOST_ANCHORS]:
            if anchor.run < len(self._runs) and (url := self._target(anchor)):
                by_run.setdefault(anchor.run, []).append((anchor, url))
        found: dict[Hashable, tuple[Element, list[Entry], list[str]]] = {}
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

    def _entry(self, anchor: Anchor, url: str, place: _Place) -> Entry:
        under, item = None, place.item
        while item is not None and not under:
            item = self._item_above(item)
            under = self._heads.get(item) if item is not None else None
        # The caption of a page's list of its own sections does not name its parent.
        if not under and place.outermost is not None and not anchor.href.startswith("#"):
            under = self._heads.get(place.outermost)
        return Entry(url, anchor.href.partition("#")[2], under or None)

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


def _group(holder: Element, entries: list[Entry], texts: list[str], size: int) -> Group:
    around = (holder, *islice(holder.iterancestors(), 2))
    roles = " ".join(
        e.get(name, "") for e in around for name in ("aria-label", "itemtype", "typeof")
    )
    arrows = len(entries) < 10 and bool(_ARROW.search(" ".join(texts)[:500]))
    share = sum(map(len, texts)) / size
    return Group(_slot(holder), entries, share, arrows, "breadcrumb" in roles.lower())


def _slot(element: Element) -> int:
    """A digest of the markup around an element. Class names are compared, never understood."""
    names = [
        f"{e.tag!s}.{'' if e.tag == 'body' else e.get('class', '').strip().partition(' ')[0]}"
        for e in (element, *islice(element.iterancestors(), 2))
    ]
    return crc32(_DIGITS.sub("", " ".join(names)).encode())
