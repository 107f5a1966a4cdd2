"""Metasearch: which searches to make, and reciprocal rank fusion of their results."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, zip_longest

from t2s_project.engines.base import Engine, SearchRequest
from t2s_project.engines.protocol import Seed
from t2s_project.engines.query import EngineQuery, wider_queries
from t2s_project.engines.regions import Country, CustomRegions, countries_of, region_of

Lacking = Sequence[str | None]
"""The regions that are short of seeds; None stands for a search without regions."""

RANK_OFFSET = 60  # the constant of reciprocal rank fusion


@dataclass(frozen=True)
class EngineSearch:
    """A query to page through until it has given `ask.count` hits in `region`."""

    ask: SearchRequest
    region: str | None = None
    weight: float = 1.0

    @property
    def pages(self) -> float:
        """A region may be absent from a whole list, so its search gives up early."""
        return math.inf if self.region is None else 2 + self.ask.count // 5


@dataclass(frozen=True)
class SeedQuota:
    """The seeds that are wanted: `ask.count` of them, shared evenly among the regions."""

    ask: SearchRequest
    regions: tuple[str, ...]
    custom: CustomRegions

    @property
    def share(self) -> int:
        """The number of seeds due to each region."""
        return math.ceil(self.ask.count / max(len(self.regions), 1))

    def region_of(self, url: str) -> str:
        """A result's region. Engines only lean towards a country, so each is judged by itself."""
        return region_of(url, self.custom, self.regions)

    def lacking(self, seeds: Sequence[Seed]) -> Lacking:
        """Where seeds are still short."""
        if not self.regions:
            return [None] if len(seeds) < self.ask.count else []
        counts = Counter(seed.region for seed in seeds)
        return [region for region in self.regions if counts[region] < self.share]


def first_searches(engine: Engine, goal: SeedQuota) -> list[EngineSearch]:
    """The user's own query, for each region in the engine's terms."""
    return _searches(goal, goal.ask.query, 1.0, engine, goal.regions or [None])


def further_searches(
    goal: SeedQuota, widen: bool
) -> Iterator[Callable[[Engine, Lacking], list[EngineSearch]]]:
    """Rounds to try, in order, while seeds are short. Each gives an engine its searches."""
    if goal.regions:
        yield partial(_by_name, goal)
    if widen:
        for query, weight in wider_queries(goal.ask.query, goal.ask.language):
            yield partial(_searches, goal, query, weight)


def _searches(
    goal: SeedQuota, query: EngineQuery, weight: float, engine: Engine, regions: Lacking
) -> list[EngineSearch]:
    ask = replace(goal.ask, query=query, count=goal.share)
    lanes, unplaced = [], []
    for region in regions:
        countries = countries_of(region, goal.custom) if region and engine.regional != "no" else []
        if not countries:
            unplaced.append(region)
        each = replace(ask, count=math.ceil(goal.share / max(len(countries), 1)))
        asks = [_local(each, country, named=not engine.offers(country)) for country in countries]
        lanes.append([EngineSearch(local, region, weight) for local in asks])
    if unplaced:  # one plain search serves every region that cannot be asked for
        lanes.insert(0, [EngineSearch(ask, unplaced[0], weight)])
    return _in_turn(lanes)


def _by_name(goal: SeedQuota, engine: Engine, regions: Lacking) -> list[EngineSearch]:
    """A country's code only tilts a ranking. Where that was too little, its name is added."""
    ask = replace(goal.ask, count=goal.share)
    return _in_turn(
        [
            [
                EngineSearch(_local(ask, country, named=True), region)
                for country in countries_of(region, goal.custom)
                if engine.offers(country)
            ]
            for region in filter(None, regions)
        ]
    )


def _local(ask: SearchRequest, country: Country, *, named: bool) -> SearchRequest:
    query = replace(ask.query, parts=(*ask.query.parts, country.name)) if named else ask.query
    return replace(ask, query=query, country=country)


def _in_turn(lanes: list[list[EngineSearch]]) -> list[EngineSearch]:
    """Every region's first country comes first, since an engine may allow few calls."""
    return [search for search in chain.from_iterable(zip_longest(*lanes)) if search]


@dataclass
class EngineRanking:
    """One engine's answer to one query: each URL's rank, from 0, and title."""

    engine: str
    weight: float = 1.0
    hits: dict[str, tuple[int, str]] = field(default_factory=dict)


def fuse(rankings: Iterable[EngineRanking], region_of: Callable[[str], str]) -> list[Seed]:
    """Reciprocal rank fusion: a URL scores weight / (61 + rank) with each engine that lists it.

    An engine votes once for a URL, however many queries brought it up. URLs that only a
    widened query found (weight under 1) follow all those of the user's own.
    """
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    titles: dict[str, str] = {}
    plain = set()
    for ranking in rankings:
        for url, (rank, title) in ranking.hits.items():
            score = ranking.weight / (RANK_OFFSET + 1 + rank)
            votes[url][ranking.engine] = max(score, votes[url].get(ranking.engine, 0.0))
            titles[url] = titles.get(url) or title
            if ranking.weight >= 1:
                plain.add(url)
    order = sorted(votes, key=lambda url: (url not in plain, -sum(votes[url].values())))
    return [
        Seed(url, max(votes[url], key=votes[url].__getitem__), region_of(url), titles[url])
        for url in order
    ]


def balance(seeds: Sequence[Seed], regions: Sequence[str]) -> list[Seed]:
    """The regions' seeds in turn, so that any first part of the list is as even as it can be."""
    lanes = [[seed for seed in seeds if seed.region == region] for region in regions]
    return [seed for seed in chain.from_iterable(zip_longest(*lanes)) if seed]
