"""Template detection: what a site puts around each page's own text, learned from a sample.

A template has lines, which are the same on many pages and stand before or after their prose; and
blocks, such as a playlist of other stories, which keep their place while their lines come and go.
Only pages with prose of their own are counted, so copies and versions of a page teach nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from heapq import nsmallest
from itertools import chain, compress
from operator import xor

from msgspec import Struct

from t2s_project.page.outline import FIXED, HEADING, LABEL, LINK, PROSE, Outline

FEWEST_PAGES = 4
SAMPLE = 48  # pages of one site
_OWN_PROSE = 120  # characters, for a page to be counted
_MOST, _SOME = 0.5, 0.1  # shares of the pages
_REPEATED = 0.6  # of a block's characters
_ITEM = 20  # characters; shorter lines that come again are values, such as sizes or ingredients
_LONG_LIST = 5
_MOST_LINES = 1000  # a longer page is not learned from
_MOST_SITES = 300  # that a worker is learning at once


class Template(Struct, frozen=True, array_like=True):
    lines: frozenset[int] = frozenset()  # each a text at a place
    blocks: frozenset[int] = frozenset()  # by place

    def __or__(self, other: "Template") -> "Template":
        return Template(self.lines | other.lines, self.blocks | other.blocks)

    def cut(self, page: Outline) -> list[int]:
        """The page's lines that are this template."""
        if not (self.lines or self.blocks):
            return []
        roles, cut = page.roles, set[int]()
        for place, start, end in page.blocks:
            if place in self.blocks and start > 0 and FIXED not in roles[start:end]:
                cut.update(range(start, end))
        marks = list(map(xor, page.texts, page.places))
        edges = set[int]()
        for order in (range(len(marks)), reversed(range(len(marks)))):
            for line in (line for line in order if line not in cut):
                if marks[line] in self.lines:
                    edges.add(line)
                elif roles[line] >= PROSE:
                    break
        following = None  # the next line that stays
        for line in reversed(range(min(edges, default=len(marks)), len(marks))):
            if line in edges and not (following is not None and _leads_to(page, line, following)):
                cut.add(line)
            elif line not in cut:
                following = line
        return sorted(cut)


def _leads_to(page: Outline, line: int, own: int) -> bool:
    """Whether a repeated line is the heading of the page's own text, or a part of its flow."""
    if page.roles[line] == HEADING:
        return own == line + 1 and (line > 0 or page.roles[own] != HEADING)
    return page.roles[line] != LINK and page.places[line] == page.places[own]


def learn(sample: Iterable[Outline]) -> Template:
    """The template of one site's pages."""
    pages = _with_own_prose(page for page in sample if len(page.texts) <= _MOST_LINES)
    if len(pages) < FEWEST_PAGES:
        return Template()
    counts = Counter(chain.from_iterable(set(page.texts) for page in pages))
    repeated = {text for text, count in counts.items() if count > 1}
    shared = [list(map(repeated.__contains__, page.texts)) for page in pages]
    return Template(_lines(pages, shared), _blocks(pages, shared))


def _with_own_prose(sample: Iterable[Outline]) -> list[Outline]:
    """Not a copy of an earlier page, nor its next version: that is mostly the same in its place."""
    pages, seen = [], set[int]()
    for page in sample:
        new, old = Counter[int](), Counter[int]()
        prose = map(PROSE.__le__, page.roles)
        for text, place, size in compress(zip(page.texts, page.places, page.sizes), prose):
            (old if text in seen else new)[place] += size
        if new.total() >= _OWN_PROSE and new.total() >= old[max(new, key=new.__getitem__)]:
            pages.append(page)
            seen.update(page.texts)
    return pages


def _lines(pages: list[Outline], shared: list[list[bool]]) -> frozenset[int]:
    """Those on most pages; and links and labels that are on some, with a place to themselves."""
    lines = Counter[tuple[int, int, int, int]]()
    for page, flags in zip(pages, shared, strict=True):
        lines.update(set(compress(zip(page.texts, page.places, page.roles, page.sizes), flags)))
    uses = Counter(chain.from_iterable(page.places for page in pages))
    common = {line: n for line, n in lines.items() if n >= max(FEWEST_PAGES, _SOME * len(pages))}
    filled = Counter[int]()
    for (_, place, _, _), count in common.items():
        filled[place] += count
    found = set()
    for (text, place, role, _), count in common.items():
        has_place = {LINK: filled[place], LABEL: count}.get(role, 0) >= 0.8 * uses[place]
        if role != FIXED and (count >= _MOST * len(pages) or has_place):
            found.add(text ^ place)
    return frozenset(found)


def _blocks(pages: list[Outline], shared: list[list[bool]]) -> frozenset[int]:
    """The innermost lists on many pages whose lines are mostly on other pages too."""
    having = Counter(chain.from_iterable({place for place, _, _ in p.blocks} for p in pages))
    least = max(FEWEST_PAGES, _MOST * len(pages))
    tallies, own = defaultdict[int, Counter[str]](Counter), 0
    for page, flags in zip(pages, shared, strict=True):
        own += sum(page.sizes) - sum(compress(page.sizes, flags))
        for place, start, end in page.blocks:
            if having[place] >= least:
                tally, sizes, roles = tallies[place], page.sizes[start:end], page.roles[start:end]
                tally["size"] += sum(sizes)
                tally["repeated"] += sum(compress(sizes, flags[start:end]))
                tally["lines"] += end - start
                tally["links"] += roles.count(LINK)
                tally["prose"] += roles.count(PROSE)
    found = {place for place, tally in tallies.items() if _is_list(tally, having[place], own)}
    outer = set()
    for page in pages:
        blocks = [block for block in page.blocks if block[0] in found]
        for (place, start, end), (inner, first, last) in zip(blocks, blocks[1:]):
            if place != inner and start <= first and last <= end:
                outer.add(place)
    return frozenset(found - outer)


def _is_list(tally: Counter[str], pages: int, own: int) -> bool:
    size, lines = tally["size"], tally["lines"]
    if tally["repeated"] < _REPEATED * size or size - tally["repeated"] > own / 4:
        return False
    is_long = lines >= _LONG_LIST * pages and size >= _ITEM * lines
    return 4 * tally["links"] >= lines or (is_long and tally["prose"] < 0.8 * lines)


def drawn(pages: Iterable[Outline]) -> list[Outline]:
    """A sample that does not depend on the pages' order."""
    return nsmallest(SAMPLE, pages, key=lambda page: sum(page.texts) % 2**32)


class Templates:
    """What one process knows of all sites. It learns a site again as its pages double."""

    def __init__(self, stored: Mapping[int, Template]) -> None:
        self.stored = stored  # by site
        self._sites: dict[int, tuple[int, list[Outline], Template]] = {}

    def cut(self, page: Outline) -> list[int]:
        """By the stored templates alone."""
        return self.stored.get(page.site, Template()).cut(page)

    def learn_and_cut(self, page: Outline) -> list[int]:
        stored = self.stored.get(page.site, Template())
        count, sample, template = self._sites.pop(page.site, (0, [], stored))
        if len(page.texts) <= _MOST_LINES:
            sample.append(page)
        doublings, rest = divmod(count := count + 1, FEWEST_PAGES + 1)
        if is_due := not rest and doublings.bit_count() == 1:
            template = stored | learn(drawn(sample))
        if is_due or len(sample) >= 2 * SAMPLE:
            sample = drawn(sample)
        self._sites[page.site] = count, sample, template
        if len(self._sites) > _MOST_SITES:
            del self._sites[next(iter(self._sites))]
        return template.cut(page)
