"""Where seeds lead, and how far crawls overlap (Pirkola and Talvensaari, 2009)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from t2s_project.engines.regions import STANDARD, region_of
from t2s_project.store.store import Store

ALL_SEEDS = "(all)"


class Reached(NamedTuple):
    """A crawled page, its own region and those of the seeds that led to it."""

    url: str
    relevance: float
    region: str
    seed_regions: Sequence[str]


@dataclass(frozen=True)
class SeedToTarget:
    """A crawl's pages of at least `threshold` relevance, by seed region and then by region.

    A page that seeds of two regions led to counts in both rows, and once in the last.
    """

    crawl: str
    threshold: float
    targets: list[str]
    rows: dict[str, Counter[str]]

    def rate(self, seeds: str, target: str) -> float:
        """Of the pages reached from one region's seeds, the share in the target region."""
        return _share(self.rows[seeds][target], self.rows[seeds].total())


@dataclass(frozen=True)
class Overlap:
    """The URLs that two crawls share, among pages of at least `threshold` relevance."""

    crawls: tuple[str, str]
    threshold: float
    pages: int
    """The two crawls' page counts, added up."""
    shared: int

    @property
    def rate(self) -> float:
        """The paper's rate: shared URLs over the pages of both. Equal crawls give 0.5."""
        return _share(self.shared, self.pages)

    @property
    def jaccard(self) -> float:
        """Shared URLs over distinct URLs. Equal crawls give 1."""
        return _share(self.shared, self.pages - self.shared)


@dataclass(frozen=True)
class RegionReport:
    """A table for each crawl and an overlap for each pair, at each threshold."""

    tables: list[SeedToTarget]
    overlaps: list[Overlap]


def region_report(store: Store, crawls: Sequence[str], thresholds: Sequence[float]) -> RegionReport:
    """Read the crawls, each with the region definitions that it was run with."""
    pages = {crawl: _read(store, crawl) for crawl in crawls}
    tables = [seed_to_target(crawl, pages[crawl], t) for crawl in pages for t in thresholds]
    overlaps = []
    for threshold in thresholds:
        urls = {c: {p.url for p in pages[c] if p.relevance >= threshold} for c in pages}
        overlaps += [
            Overlap((a, b), threshold, len(urls[a]) + len(urls[b]), len(urls[a] & urls[b]))
            for a, b in combinations(pages, 2)
        ]
    return RegionReport(tables, overlaps)


def seed_to_target(crawl: str, pages: Iterable[Reached], threshold: float) -> SeedToTarget:
    """Count pages by the regions of their seeds and their own.

    >>> pages = [Reached("a", 0.9, "au", ["au"]), Reached("b", 0.8, "major", ["au", "major"])]
    >>> seed_to_target("genes", pages, 0.5).rate("au", "major")
    0.5
    """
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    everything: Counter[str] = Counter()
    for page in pages:
        if page.relevance >= threshold:
            everything[page.region] += 1
            for seeds in set(page.seed_regions):
                rows[seeds][page.region] += 1
    ordered = {seeds: rows[seeds] for seeds in in_order(rows)} | {ALL_SEEDS: everything}
    return SeedToTarget(crawl, threshold, in_order({*everything, *rows}), ordered)


def in_order(regions: Iterable[str]) -> list[str]:
    """The standard regions in the paper's order, with the user's own before "other"."""
    places = {region: place for place, region in enumerate(STANDARD)} | {STANDARD[-1]: 99}
    return sorted(regions, key=lambda region: (places.get(region, 98), region))


def _read(store: Store, crawl: str) -> list[Reached]:
    options = store.crawl(crawl).options
    custom, requested = options.get("custom_regions") or {}, options.get("regions") or ()
    return [
        Reached(url, relevance, region_of(url, custom, requested), seed_regions)
        for url, relevance, seed_regions in store.origins(crawl)
    ]


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
