"""Where seeds lead, and how far crawls overlap (Pirkola and Talvensaari, 2009)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from t2s_project.engines.regions import STANDARD, region_of
from t2s_project.store.store import Store

ALL_SEEDS = "(all)"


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
    pages: int  # the two crawls' page counts, added up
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
    crawls, tables, urls = list(dict.fromkeys(crawls)), [], {}
    for crawl in crawls:
        options, pages = store.crawl(crawl).options, list(store.origins(crawl))
        custom, requested = options.get("custom_regions") or {}, options.get("regions") or ()
        regions = {url: region_of(url, custom, requested) for url, _, _ in pages}
        for threshold in thresholds:
            reached = {url: seeds for url, relevance, seeds in pages if relevance >= threshold}
            pairs = ((seeds, regions[url]) for url, seeds in reached.items())
            tables.append(seed_to_target(crawl, pairs, threshold))
            urls[crawl, threshold] = reached.keys()
    overlaps = [
        Overlap((a, b), t, len(urls[a, t]) + len(urls[b, t]), len(urls[a, t] & urls[b, t]))
        for t in thresholds
        for a, b in combinations(crawls, 2)
    ]
    return RegionReport(tables, overlaps)


def seed_to_target(
    crawl: str, pages: Iterable[tuple[Sequence[str], str]], threshold: float
) -> SeedToTarget:
    """Count pages, each given by the regions of its seeds and its own.

    >>> seed_to_target("genes", [(["au"], "au"), (["au", "major"], "major")], 0).rate("au", "major")
    0.5
    """
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    everything: Counter[str] = Counter()
    for seed_regions, region in pages:
        everything[region] += 1
        for seeds in set(seed_regions):
            rows[seeds][region] += 1
    ordered = {seeds: rows[seeds] for seeds in in_order(rows)} | {ALL_SEEDS: everything}
    return SeedToTarget(crawl, threshold, in_order({*everything, *rows}), ordered)


def in_order(regions: Iterable[str]) -> list[str]:
    """The standard regions in the paper's order, with the user's own before "other"."""
    places = {region: place for place, region in enumerate(STANDARD)} | {STANDARD[-1]: 99}
    return sorted(regions, key=lambda region: (places.get(region, 98), region))


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
