"""Template detection: what a site puts around each page's own text, learned from a sample.

A template has lines, which are the same at the same place on several pages; and blocks, such as a
playlist of other stories, which keep their place while their lines come and go. The fewer pages
have a line, the further from a page's own prose it must stand to be cut.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from heapq import heappush, heappushpop
from itertools import chain, compress, pairwise
from operator import xor
from typing import Final

from msgspec import Struct, msgpack

from t2s_project.page.outline import (
    FIXED,
    HEADING,
    HEADINGS,
    LABEL,
    LINK,
    PROSE,
    SHARED_TITLE,
    TEASER,
    TITLE,
    Outline,
)

FEWEST_PAGES = 4
SAMPLE = 160  # pages of one site
_OWN_PROSE = 100  # characters
_SOME, _MOST, _NEARLY_ALL, _ALL_BUT = 0.25, 0.6, 0.8, 0.95  # shares
_LINKED_ITEM, _PLAIN_ITEM, _LONGEST_ITEM = 20, 35, 500  # characters; shorter ones are values
_LONG_LIST = 4
_BARE_LINES = 2  # a headline and a date
_FEWEST_HEADLINES = 3
_MOST_LINES = 1000  # a longer page is not learned from
_MOST_SITES = 200  # that a worker is learning at once

# Where a line is cut.
_OUTSIDE: Final = 1  # of the element that holds the page's headline and prose
_AT_ENDS: Final = 2  # before or after its prose
_ANYWHERE: Final = 3

_Line = tuple[int, int, int]  # text, place and role


class Template(Struct, frozen=True, array_like=True):
    lines: dict[int, int] = {}  # each a text at a place, with where it is cut
    blocks: frozenset[int] = frozenset()  # by place
    titles: frozenset[int] = frozenset()  # that pages with different headlines share
    notes: frozenset[int] = frozenset()  # by their wording

    def __or__(self, other: "Template") -> "Template":
        lines = {line: max(reach, self.lines.get(line, 0)) for line, reach in other.lines.items()}
        sets = self.blocks | other.blocks, self.titles | other.titles, self.notes | other.notes
        return Template(self.lines | lines, *sets)

    def cut(self, page: Outline) -> list[int]:
        """The page's lines that are this template."""
        roles, cut = page.roles, {line for line, wording in page.notes if wording in self.notes}
        if page.titles and page.titles[0] in self.titles:
            cut.add(SHARED_TITLE)
        for place, start, end in page.blocks if self.blocks else ():
            if place in self.blocks and _may_be_list(page, start, end):
                cut.update(range(start, end))
        reaches = list(map(self.lines.get, map(xor, page.texts, page.places)))
        if not any(reaches):
            return sorted(cut)
        own = [line for line, reach in enumerate(reaches) if not (reach or line in cut)]
        headline, prose, article = _extent(page, own)
        following = None  # the next line that stays
        for line in reversed(range(len(roles))):
            if (reach := reaches[line]) and roles[line] != FIXED:
                needed = _ANYWHERE if line in prose else _AT_ENDS if line in article else _OUTSIDE
                if reach >= needed and not _leads_to(page, line, following, headline, reach):
                    cut.add(line)
            following = following if line in cut else line
        cut.difference_update(_sections(page, article, cut, reaches))
        return sorted(cut)


def _sections(page: Outline, article: range, cut: set[int], reaches: list[int | None]) -> set[int]:
    """Repeated text under a heading that stays, or in a section that is set like the page's own."""
    kept, headed, is_open = set[int](), set[int](), False
    for line in range(article.start + 1, len(page.roles)) if cut and article else ():
        role, place = page.roles[line], page.places[line]
        if role == HEADING:
            is_open = line not in cut or (place in headed and reaches[line] == _AT_ENDS)
            if is_open:
                headed.add(place)
        elif role != PROSE or page.roles[line - 1] != HEADING or page.places[line - 1] != place:
            is_open = False
        elif is_open and reaches[line] == _AT_ENDS:
            kept.update((line - 1, line))
    return kept


def _may_be_list(page: Outline, start: int, end: int) -> bool:
    is_short = max(page.sizes[start:end]) < _LONGEST_ITEM
    return is_short and {TITLE, FIXED}.isdisjoint(page.roles[start:end])


def _extent(page: Outline, own: list[int]) -> tuple[int, range, range]:
    """Its own headline, the span of its own prose, and that of the element around both."""
    roles = page.roles
    prose = [line for line in own if roles[line] >= PROSE]
    above = [line for line in own if LINK < roles[line] < PROSE and not (prose and prose[0] < line)]
    headline = next(chain((line for line in above if roles[line] == TITLE), above, prose), 0)
    if not prose and len(own) <= _BARE_LINES:
        return headline, range(0), range(0)
    last = (prose or own)[-1]  # a profile or a product has facts in the place of prose
    ends = (end for _, start, end in page.blocks if start <= headline and last < end)
    article = range(headline, min(ends, default=len(roles)))
    return headline, range(prose[0], last) if prose else range(0), article


def _leads_to(page: Outline, line: int, own: int | None, headline: int, reach: int) -> bool:
    """Whether a repeated line is the heading of the page's own text, or the name of its value."""
    if own is None or page.roles[line] not in (LABEL, *HEADINGS):
        return False
    if page.roles[own] in HEADINGS:
        return page.roles[line] != LABEL and own == line + 1 and line > headline
    if page.roles[line] == LABEL:
        is_motto = line == 0 and page.sizes[line] > _PLAIN_ITEM
        return own == line + 1 and not is_motto and (page.roles[own] != PROSE or reach < _ANYWHERE)
    return own == line + 1 or page.places[line] == page.places[own]


def learn(sample: Iterable[Outline]) -> Template:
    """The template of one site's pages."""
    pages = [page for page in sample if len(page.texts) <= _MOST_LINES]
    headlines = Counter(title for title, _ in {page.titles for page in pages if page.titles})
    titles = frozenset(title for title, count in headlines.items() if count >= _FEWEST_HEADLINES)
    full, bare = _distinct(pages)
    if len(full) + len(bare) < FEWEST_PAGES:
        return Template(titles=titles)
    counts = Counter(chain.from_iterable(set(page.texts) for page in full + bare))
    common = {text for text, count in counts.items() if count >= FEWEST_PAGES}
    common.update(text for page in full for text in page.asides if counts[text] > 1)
    wordings = Counter(chain.from_iterable({text for _, text in page.notes} for page in full))
    notes = frozenset(text for text, count in wordings.items() if count > FEWEST_PAGES)
    return Template(_Lines(full, bare, common).reaches(), _blocks(full), titles, notes)


def _distinct(sample: Iterable[Outline]) -> tuple[list[Outline], list[Outline]]:
    """The pages with prose of their own, and those with next to none.

    Copies and versions of an earlier page are neither, since they are mostly the same in its place.
    """
    full, bare, seen = [], [], set[int]()
    for page in sample:
        new, old = defaultdict[int, int](int), defaultdict[int, int](int)
        lines = zip(page.texts, page.places, page.sizes, strict=True)
        for text, place, size in compress(lines, map(PROSE.__le__, page.roles)):
            (old if text in seen else new)[place] += size
        own = sum(new.values())
        if own >= _OWN_PROSE and own >= old[max(new, key=new.__getitem__)]:
            full.append(page)
        elif own + sum(old.values()) < 2 * _OWN_PROSE and not seen.issuperset(page.texts):
            bare.append(page)
        else:
            continue
        seen.update(page.texts)
    return full, bare


class _Lines:
    """How the common lines of a site's pages are spread over the pages and their places."""

    def __init__(self, full: list[Outline], bare: list[Outline], common: set[int]) -> None:
        self._pages = max(len(full), FEWEST_PAGES)
        self._on_all, self._on_full, self._amid = (Counter[_Line]() for _ in range(3))  # pages
        self._having, self._uses, self._filled = (Counter[int]() for _ in range(3))  # by place
        self._of_prose = set[int]()  # places
        for number, page in enumerate(full + bare):
            self._of_prose.update(compress(page.places, map(PROSE.__eq__, page.roles)))
            flags = list(map(common.__contains__, page.texts))
            lines = list(zip(page.texts, page.places, page.roles, strict=True))
            self._on_all.update(found := set(compress(lines, flags)))
            self._having.update(set(page.places))
            self._uses.update(page.places)
            self._filled.update(compress(page.places, flags))
            if found and number < len(full):
                self._on_full.update(found)
                own = [n for n, role in enumerate(page.roles) if role >= PROSE and not flags[n]]
                self._amid.update(found.intersection(lines[own[0] : own[-1]] if own else ()))
        self._aside = Counter(chain.from_iterable(set(page.asides) for page in full))
        self._texts = Counter(place for _, place, _ in self._on_all)

    def reaches(self) -> dict[int, int]:
        return {line[0] ^ line[1]: reach for line in self._on_all if (reach := self._reach(line))}

    def _reach(self, line: _Line) -> int:
        (text, place, role), count, on_full = line, self._on_all[line], self._on_full[line]
        # What stands beside the prose of many pages passes for content on those with little.
        is_aside = self._aside[text] >= max(FEWEST_PAGES, _SOME * self._pages, on_full)
        if is_aside and role not in (TITLE, FIXED):
            return _AT_ENDS if count >= FEWEST_PAGES else _OUTSIDE
        # Without prose beside it, a repeated line may be all that a page has to say.
        if count < FEWEST_PAGES or role == FIXED or (role != LINK and on_full < 2):
            return 0
        share = on_full / self._pages
        is_apart = self._filled[place] >= _NEARLY_ALL * self._uses[place]
        is_value = count < _NEARLY_ALL * self._having[place]  # the place says other things too
        is_row = role == LABEL and not is_apart and place not in self._of_prose
        is_item = role != LINK and place & 1 and self._filled[place] < _ALL_BUT * self._uses[place]
        if (role == LABEL and is_value) or is_row or is_item:  # among the page's own
            return 0
        if is_apart and share >= _NEARLY_ALL and (role != LABEL or self._texts[place] == 1):
            return _ANYWHERE
        if self._amid[line] > _SOME * count:  # a phrase of the site's prose
            return 0
        if share >= _MOST or (role == LINK and (not is_value if is_apart else share >= _SOME)):
            return _AT_ENDS
        return _OUTSIDE if is_apart and not (role == LINK and is_value) else 0


def _blocks(pages: list[Outline]) -> frozenset[int]:
    """The innermost lists on many pages whose lines are mostly at that place on others too."""
    marks = [list(map(xor, page.texts, page.places)) for page in pages]
    counts = Counter(chain.from_iterable(map(set, marks)))
    having = Counter(chain.from_iterable({block[0] for block in page.blocks} for page in pages))
    least = max(FEWEST_PAGES, _SOME * len(pages))
    tallies = defaultdict[int, list[tuple[int, ...]]](list)
    for page, lines in zip(pages, marks, strict=True):
        new = [size * (counts[line] == 1) for line, size in zip(lines, page.sizes, strict=True)]
        own = sum(new)
        for place, start, end in page.blocks:
            if having[place] >= least:
                roles, inside = page.roles[start:end], sum(new[start:end])
                links, size = roles.count(LINK) + roles.count(TEASER), sum(page.sizes[start:end])
                tallies[place].append((1, end - start, links, size, inside, own))
    totals = {place: map(sum, zip(*rows, strict=True)) for place, rows in tallies.items()}
    found = {place for place in totals if _is_list(having[place] / len(pages), *totals[place])}
    return frozenset(found - _outer(pages, found) if found else ())


def _outer(pages: list[Outline], found: set[int]) -> set[int]:
    """Those of these places that hold another of them."""
    outer = set()
    for page in pages:
        blocks = [block for block in page.blocks if block[0] in found]
        for (place, start, end), (inner, first, last) in pairwise(blocks):
            if place != inner and start <= first and last <= end:
                outer.add(place)
    return outer


def _is_list(
    share: float, blocks: int, lines: int, links: int, size: int, new: int, own: int
) -> bool:
    """Of their `size`, `new` characters are on no other page. Their pages have `own` such."""
    if size - new < _MOST * size or new > own / 4:
        return False
    if 4 * links >= lines:
        return size >= _LINKED_ITEM * lines
    return share >= _NEARLY_ALL and lines >= _LONG_LIST * blocks and size >= _PLAIN_ITEM * lines


class _Site(Struct):
    template: Template
    pages: int = 0
    due: int = FEWEST_PAGES + 1  # at so many pages it is learned again
    sample: list[tuple[int, bytes]] = []  # a heap of lots, each with a packed outline


class Templates:
    """What one process knows of all sites. It learns a site again as its pages double.

    Once that has brought nothing new, it waits until they have doubled twice.
    """

    def __init__(self, stored: Mapping[int, Template]) -> None:
        self.stored = stored  # by site
        self._sites: dict[int, _Site] = {}

    def cut(self, page: Outline) -> list[int]:
        """By the stored templates alone."""
        return self.stored.get(page.site, Template()).cut(page)

    def learn_and_cut(self, page: Outline) -> list[int]:
        stored = self.stored.get(page.site, Template())
        site = self._sites[page.site] = self._sites.pop(page.site, _Site(stored))
        if len(self._sites) > _MOST_SITES:
            del self._sites[next(iter(self._sites))]
        if len(page.texts) <= _MOST_LINES:
            add = heappush if len(site.sample) < SAMPLE else heappushpop
            add(site.sample, (sum(page.texts) % 2**32, msgpack.encode(page)))
        site.pages += 1
        if site.pages == site.due:
            sample = (msgpack.decode(packed, type=Outline) for _, packed in site.sample)
            old, site.template = site.template, stored | learn(sample)
            site.due *= 4 if site.template == old and site.pages > 2 * FEWEST_PAGES else 2
        return site.template.cut(page)
