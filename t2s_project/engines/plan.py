"""Which searches to make: the plain query, its regional forms and, if seeds lack, wider ones."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest

from t2s_project.engines.base import Ask, Engine
from t2s_project.engines.countries import Country
from t2s_project.engines.protocol import Seed
from t2s_project.engines.query import Query
from t2s_project.engines.regions import CustomRegions, countries_of, region_of

Lacking = Sequence[str | None]
"""The regions that are short of seeds; None stands for a search without regions."""


@dataclass(frozen=True)
class Search:
    """A query to page through until it has given `ask.count` hits in `region`."""

    ask: Ask
    region: str | None = None
    weight: float = 1.0

    @property
    def pages(self) -> float:
        """A region may be absent from a whole list, so its search gives up early."""
        return math.inf if self.region is None else 2 + self.ask.count // 5


@dataclass(frozen=True)
class Goal:
    """The seeds that are wanted: `ask.count` of them, shared evenly among the regions."""

    ask: Ask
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


def first_searches(engine: Engine, goal: Goal) -> list[Search]:
    """The user's own query, for each region in the engine's terms."""
    return _searches(goal, goal.ask.query, 1.0, engine, goal.regions or [None])


def further_searches(
    goal: Goal, widen: bool
) -> Iterator[Callable[[Engine, Lacking], list[Search]]]:
    """Rounds to try, in order, while seeds are short. Each gives an engine its searches."""
    if goal.regions:
        yield partial(_by_name, goal)
    if widen:
        from t2s_project.engines.widening import wider_queries  # it brings the lexicon along

        for query, weight in wider_queries(goal.ask.query, goal.ask.language):
            yield partial(_searches, goal, query, weight)


def _searches(
    goal: Goal, query: Query, weight: float, engine: Engine, regions: Lacking
) -> list[Search]:
    ask = replace(goal.ask, query=query, count=goal.share)
    lanes, unplaced = [], []
    for region in regions:
        countries = countries_of(region, goal.custom) if region and engine.regional != "no" else []
        if not countries:
            unplaced.append(region)
        each = replace(ask, count=math.ceil(goal.share / max(len(countries), 1)))
        asks = [_local(each, country, named=not engine.offers(country)) for country in countries]
        lanes.append([Search(local, region, weight) for local in asks])
    if unplaced:  # one plain search serves every region that cannot be asked for
        lanes.insert(0, [Search(ask, unplaced[0], weight)])
    return _in_turn(lanes)


def _by_name(goal: Goal, engine: Engine, regions: Lacking) -> list[Search]:
    """A country's code only tilts a ranking. Where that was too little, its name is added."""
    ask = replace(goal.ask, count=goal.share)
    return _in_turn(
        [
            [
                Search(_local(ask, country, named=True), region)
                for country in countries_of(region, goal.custom)
                if engine.offers(country)
            ]
            for region in filter(None, regions)
        ]
    )


def _local(ask: Ask, country: Country, *, named: bool) -> Ask:
    query = replace(ask.query, parts=(*ask.query.parts, country.name)) if named else ask.query
    return replace(ask, query=query, country=country)


def _in_turn(lanes: list[list[Search]]) -> list[Search]:
    """Every region's first country comes first, since an engine may allow few calls."""
    return [search for search in chain.from_iterable(zip_longest(*lanes)) if search]
