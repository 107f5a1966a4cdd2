"""Weighted votes for each page's parent, from breadcrumbs, nested lists, listings and menus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import pairwise
from math import log2
from statistics import median_high
from typing import NamedTuple

from t2s_project.sitemap.outline import LinkGroup
from t2s_project.sitemap.site import NOWHERE, SiteGraph, folders, unpack

# In order of how directly the site states its hierarchy by them. Different kinds add up.
WEIGHTS = {
    "up link": 100.0,
    "declared breadcrumbs": 16.0,
    "nested list": 6.0,
    "breadcrumbs": 6.0,
    "numbering": 5.0,
    "category": 4.0,
    "pagination": 4.0,
    "listing": 4.0,
    "reading order": 4.0,
    "contents": 3.0,
    "menu": 3.0,
    "URL path": 2.5,
    "link back": 1.0,
    "link": 0.5,
}
_MOST_CANDIDATES = 48

Trail = tuple[int, ...]
_LONGEST_TRAIL = 16 * 12  # bytes: sixteen entries

_REPEATS = 3  # a group on this many pages is a menu
_SLIGHT = 0.35  # the strength left to a group that says little about the hierarchy


class Vote(NamedTuple):
    """One piece of evidence that a page is another's child."""

    child: int
    parent: int
    kind: str
    strength: float = 1.0  # 0 to 1


class Tally:
    """Of each kind of evidence for an edge, the strongest counts: a template repeats itself."""

    def __init__(self) -> None:
        self._votes: dict[int, dict[int, dict[str, float]]] = {}

    def add(self, votes: Iterable[Vote]) -> None:
        for child, parent, kind, strength in votes:
            if child == parent or NOWHERE in (child, parent):
                continue
            candidates = self._votes.setdefault(child, {})
            kinds = candidates.setdefault(parent, {})
            kinds[kind] = max(kinds.get(kind, 0.0), strength * WEIGHTS[kind])
            if len(candidates) > 2 * _MOST_CANDIDATES:
                best = list(self.scores(child))[:_MOST_CANDIDATES]
                self._votes[child] = {page: candidates[page] for page in best}

    def scores(self, child: int) -> dict[int, float]:
        """The total for each possible parent, best first."""
        totals = {page: sum(kinds.values()) for page, kinds in self._votes.get(child, {}).items()}
        return dict(sorted(totals.items(), key=lambda pair: -pair[1]))

    def has(self, child: int, parent: int, kind: str) -> bool:
        """Whether an edge has evidence of a kind."""
        return kind in self._votes.get(child, {}).get(parent, ())

    def resting_on(self, child: int, kinds: Set[str]) -> list[int]:
        """The possible parents that have no other kinds of evidence."""
        return [page for page, own in self._votes.get(child, {}).items() if own.keys() <= kinds]

    def drop(self, child: int, parent: int) -> None:
        del self._votes[child][parent]

    def reason(self, child: int, parent: int) -> str:
        """The kind of evidence that gave an edge the most."""
        kinds = self._votes[child][parent]
        return max(kinds, key=kinds.__getitem__)


def trail_votes(graph: SiteGraph) -> Iterator[Vote]:
    """Each step of a trail is the parent of the next, and the last is the page's."""
    slots: dict[int, dict[int, Trail]] = defaultdict(dict)
    arrows = set()
    for page in graph.members:
        declared = _pages(graph, graph.pages[page].trail, page)
        for group in graph.pages[page].groups:
            if len(group.entries) > _LONGEST_TRAIL:
                continue
            steps = _pages(graph, (number for number, _, _ in unpack(group.entries)), page)
            if group.named_trail:
                declared = max(declared, steps, key=len)
            elif graph.root in steps:
                # Other links may share the bar, before the way down from the home page.
                trail = steps[steps.index(graph.root) :]
                slots[group.slot][page] = max(slots[group.slot].get(page, ()), trail, key=len)
                if group.arrows:
                    arrows.add(group.slot)
        yield from _step_votes(declared, page, "declared breadcrumbs")
    for slot, trails in slots.items():
        if _are_trails(trails, slot in arrows):
            for page, trail in trails.items():
                if len(trail) > 1:
                    yield from _step_votes(trail, page, "breadcrumbs")
                else:  # a lone link home may be no trail at all
                    yield Vote(page, graph.root, "breadcrumbs", 0.3)


def _pages(graph: SiteGraph, numbers: Iterable[int], page: int) -> Trail:
    steps = dict.fromkeys(graph.page_of[number] for number in numbers)
    return tuple(step for step in steps if step not in (NOWHERE, page))


def _are_trails(trails: dict[int, Trail], arrows: bool) -> bool:
    """Whether a page's links here mostly extend those of the last page linked. A menu's do not."""
    longer = [trail for trail in trails.values() if len(trail) > 1]
    fitting = [trail for trail in longer if trails.get(trail[-1]) == trail[:-1]]
    ends = {trail[-1] for trail in fitting}
    return len(ends) >= (1 if arrows else 2) and 2 * len(fitting) > len(longer)


def _step_votes(trail: Trail, page: int, kind: str) -> Iterator[Vote]:
    for parent, child in pairwise((*trail, page)):
        yield Vote(child, parent, kind, 1.0 if child == page else 0.8)


class PageListing(NamedTuple):
    """A group on a page, and the pages that are its top-level entries."""

    page: int
    group: LinkGroup
    tops: tuple[int, ...]
    size: int  # how many pages it names, nested ones included
    wholeness: float  # the share of its pages that it links to as wholes; an index has few


def listing_votes(graph: SiteGraph) -> Iterator[Vote]:
    """The votes of every group of every page."""
    read: dict[bytes, tuple[tuple[int, ...], int, float]] = {}
    listings = []
    for page in graph.members:
        for group in graph.pages[page].groups:
            if group.entries not in read:
                tops, nested, wholeness = _read_group(graph, group.entries)
                read[group.entries] = tops, len(tops) + len(nested), wholeness
                yield from (Vote(*edge, "nested list", wholeness) for edge in nested)
            tops, size, wholeness = read[group.entries]
            if tops and tops != (page,):
                listings.append(PageListing(page, group, tops, size, wholeness))
    menus, own = _split_menus(listings)
    for menu in menus:
        yield from _menu_votes(graph, menu)
    yield from _own_votes(graph, own)


def _read_group(
    graph: SiteGraph, entries: bytes
) -> tuple[tuple[int, ...], list[tuple[int, int]], float]:
    """A group's top-level pages, its (child, parent) pairs, and its wholeness."""
    above: dict[int, int] = {}
    targets = set()
    for number, fragment, under in unpack(entries):
        if (page := graph.page_of[number]) != NOWHERE:
            targets.add(page)
            if not fragment or fragment in graph.pages[page].opening or page >= graph.first_absent:
                above.setdefault(page, graph.page_of[under])
    tops = tuple(page for page, parent in above.items() if parent == NOWHERE)
    nested = [edge for edge in above.items() if edge[1] != NOWHERE]
    return tops, nested, len(above) / max(len(targets), 1)


def _split_menus(listings: list[PageListing]) -> tuple[list[list[PageListing]], list[PageListing]]:
    """The groups that recur, each with its occurrences; and the rest.

    A menu often leaves the current page unlinked, so a group also counts with its page added.
    """
    holders: dict[int, set[int]] = defaultdict(set)
    keys = [(hash(frozenset(x.tops)), hash(frozenset((*x.tops, x.page)))) for x in listings]
    for listing, pair in zip(listings, keys, strict=True):
        for key in pair:
            holders[key].add(listing.page)
    menus, own = defaultdict(list), []
    for listing, pair in zip(listings, keys, strict=True):
        key = max(pair, key=lambda key: len(holders[key]))
        if len(holders[key]) >= _REPEATS:
            menus[key].append(listing)
        else:
            own.append(listing)
    return list(menus.values()), own


def _menu_votes(graph: SiteGraph, menu: list[PageListing]) -> Iterator[Vote]:
    """A menu's entries belong to the highest page that shows it, unless that is their equal."""

    def height(page: int) -> tuple[int, int]:
        return graph.clicks[page], len(folders(graph.addresses[page]))

    owner = min(menu, key=lambda listing: height(listing.page))
    entries = {page for listing in menu[:_REPEATS] for page in listing.tops}
    if owner.page != graph.root and entries.isdisjoint(listing.page for listing in menu):
        return  # not a menu, which its own entries would show, but something like a row of tags
    if owner.page not in entries or height(owner.page) < median_high(map(height, owner.tops)):
        slight = len(entries) == 1 or _lists_everything(graph, owner)
        strength = owner.wholeness * (_SLIGHT if slight else 1)
        yield from (Vote(page, owner.page, "menu", strength) for page in owner.tops)


def _lists_everything(graph: SiteGraph, listing: PageListing) -> bool:
    """Whether it is a flat list of most pages, or a second table of the whole site's contents."""
    most = max(len(graph.members) / 2, 10)
    if listing.size <= most or len(listing.tops) > most:
        return listing.size > most
    near = sum(graph.clicks[page] == 1 for page in listing.tops)
    return listing.page != graph.root and 2 * near > len(listing.tops)


def _own_votes(graph: SiteGraph, listings: list[PageListing]) -> Iterator[Vote]:
    """A page is the parent of what it lists; the more so, the more it exists to list just that."""
    trust = _slot_trust(graph, [each for each in listings if not _lists_everything(graph, each)])
    for listing in listings:
        page, group, tops, _, wholeness = listing
        belief = _SLIGHT if _lists_everything(graph, listing) else trust[group.slot]
        narrowness = 1 / (1 + log2(1 + len(tops)) / 8)
        devotion = 0.7 + 0.3 * min(1.0, 4 * group.share)
        strength = belief * wholeness * narrowness * devotion
        owner = graph.first_of(page)
        # A home page also shows off pages that belong further down.
        showcase = 0.7 if owner == graph.root else 1.0
        yield from (Vote(child, owner, "listing", strength * showcase) for child in tops)
        if belief > _SLIGHT and _is_read_in_order(graph, page, group):
            yield from (Vote(child, owner, "contents", strength) for child in tops)


def _is_read_in_order(graph: SiteGraph, page: int, group: LinkGroup) -> bool:
    """Whether reading on leads into the list, as from a chapter into its sections, or along it."""
    numbers = list(dict.fromkeys(number for number, _, _ in unpack(group.entries)))
    own = graph.pages[page].relations
    if own.get("prev") in numbers:
        return False
    if own.get("next") == numbers[0] or graph.previous.get(graph.page_of[numbers[0]]) == page:
        return True

    def says(number: int, relation: str) -> int | None:
        found = graph.page_of[number]
        return None if found == NOWHERE else graph.pages[found].relations.get(relation)

    steps = [(says(a, "next"), b) for a, b in pairwise(numbers)]
    steps += [(says(b, "prev"), a) for a, b in pairwise(numbers)]
    known = [said == listed for said, listed in steps if said is not None]
    return 2 * sum(known) > len(known)


def _slot_trust(graph: SiteGraph, listings: list[PageListing]) -> dict[int, float]:
    """How far the groups in each slot of the site's templates behave like lists of children.

    In a tree a page has one parent and most pages have no children. Lists of related pages
    break both rules, and links to the neighbours in reading order break the second.
    """
    named: dict[int, Counter[int]] = defaultdict(Counter)
    slots = ({group.slot for group in graph.pages[page].groups} for page in graph.members)
    holders = Counter(slot for own in slots for slot in own)
    turning: dict[int, list[bool]] = defaultdict(list)
    for page, group, tops, *_ in listings:
        named[group.slot].update(tops)
        beside = {graph.related(page, "next"), graph.related(page, "prev"), graph.root}
        turning[group.slot].append(beside.issuperset(tops))
    trust = {}
    for slot, counts in named.items():
        exclusive = (len(counts) / counts.total()) ** 0.5
        common = holders[slot] > max(graph.first_absent / 2, 5)
        turns = sum(turning[slot]) / (len(turning[slot]) + 1)
        trust[slot] = exclusive * (0.2 if common else 1) * (1 - turns)
    return trust
