"""Metasearch: one agent for each engine, and reciprocal rank fusion of their results."""

import asyncio
import logging
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from t2s_project.engines.base import Caller, Engine, OutOfCalls, SearchRequest, Session, Sleep
from t2s_project.engines.protocol import EngineReport, Fetch, Seed, SeedSearch
from t2s_project.engines.query import engine_query, in_turn, wider_queries
from t2s_project.engines.regions import NO_CUSTOM, Country, CustomRegions, countries_of, region_of
from t2s_project.engines.replies import EngineFailure, SearchFailure

logger = logging.getLogger(__name__)

# Seconds for the first round, for every 50 seeds. Further rounds share half as much again.
TIME_LIMIT = 20.0
MAX_TIME_LIMIT = 120.0
GRACE = 0.4  # the share of the time limit that slow engines still get once there are enough seeds
RANK_OFFSET = 60  # the constant of reciprocal rank fusion

Lacking = Sequence[str | None]  # the regions that are short of seeds; None if none is asked for
Round = Callable[[Engine, Lacking], list[SearchRequest]]  # it gives an engine its searches


async def find_seeds(
    engines: Sequence[Engine],
    query: str,
    *,
    count: int,
    language: str,
    regions: Sequence[str] = (),
    custom_regions: CustomRegions = NO_CUSTOM,
    fetch: Fetch,
    sleep: Sleep = asyncio.sleep,
    widen: bool = True,
    patient: bool = False,
    time_limit: float | None = None,
) -> SeedSearch:
    """Up to `count` seeds, best first. An engine's failure is reported, never raised.

    Once there are enough seeds, slow engines get their whole time only if `patient`.
    """
    code = re.match(r"[a-z]{2,3}\b", language.lower().replace("_", "-"))
    ask = SearchRequest(engine_query(query), count, code[0] if code else "en")
    if not ask.query.parts or count < 1:
        return SeedSearch([], [EngineReport(e.name, "empty", 0, "nothing to ask") for e in engines])
    goal = SeedQuota(ask, regions, custom_regions)
    agents = [Agent(engine, fetch, sleep, goal) for engine in engines]
    limit = time_limit or min(TIME_LIMIT * max(1, count / 50), MAX_TIME_LIMIT)

    def found() -> list[Seed]:
        return fuse((ranking for agent in agents for ranking in agent.rankings()), goal.region_of)

    def filled() -> bool:
        return not goal.lacking(found())

    searches = {agent: goal.searches(goal.each, agent.engine, goal.lacking([])) for agent in agents}
    await _run_round(searches, limit, lambda: not patient and filled())
    end = time.monotonic() + limit / 2
    rounds = goal.further_rounds(widen)
    while (lacking := goal.lacking(found())) and time.monotonic() < end:
        if not any(agent.working for agent in agents) or (plan := next(rounds, None)) is None:
            break
        searches = {agent: plan(agent.engine, lacking) for agent in agents}
        await _run_round(searches, end - time.monotonic(), filled)
    seeds, notes = goal.choose(found())
    return SeedSearch(seeds, [agent.report() for agent in agents], notes)


class SeedQuota:
    """The seeds that are wanted, shared evenly among the regions, and the searches for them."""

    def __init__(self, ask: SearchRequest, regions: Sequence[str], custom: CustomRegions) -> None:
        self._count, self._regions, self._custom = ask.count, regions, custom
        self.each = replace(ask, count=math.ceil(ask.count / max(len(regions), 1)))  # of a region

    def region_of(self, url: str) -> str:
        """A result's region. Engines only lean towards a country, so each is judged by itself."""
        return region_of(url, self._custom, self._regions)

    def lacking(self, seeds: Sequence[Seed]) -> Lacking:
        if not self._regions:
            return [None] if len(seeds) < self._count else []
        counts = Counter(seed.region for seed in seeds)
        return [region for region in self._regions if counts[region] < self.each.count]

    def searches(self, ask: SearchRequest, engine: Engine, regions: Lacking) -> list[SearchRequest]:
        """Every region's first country comes first, since an engine may allow few calls."""
        lanes, unplaced = [], []
        for region in regions:
            countries = countries_of(region, self._custom) if region else []
            if countries and engine.regional != "no":
                part = replace(ask, count=math.ceil(ask.count / len(countries)), region=region)
                lanes.append([_local(part, c, named=not engine.offers(c)) for c in countries])
            else:
                unplaced.append(replace(ask, region=region))
        # One plain search serves every region that cannot be asked for.
        return unplaced[:1] + in_turn(lanes)

    def further_rounds(self, widen: bool) -> Iterator[Round]:
        """To try, in order, while seeds are short."""
        if self._regions:
            yield self._by_name
        for query, weight in wider_queries(self.each.query, self.each.language) if widen else ():
            yield partial(self.searches, replace(self.each, query=query, weight=weight))

    def _by_name(self, engine: Engine, regions: Lacking) -> list[SearchRequest]:
        """A country's code only tilts a ranking. Where that was too little, its name is added."""
        lanes = []
        for region in filter(None, regions):
            ask, countries = replace(self.each, region=region), countries_of(region, self._custom)
            lanes.append([_local(ask, c, named=True) for c in countries if engine.offers(c)])
        return in_turn(lanes)

    def choose(self, found: list[Seed]) -> tuple[list[Seed], list[str]]:
        """The seeds, and what the user should know about their regions.

        The regions take turns, so that any first part of the list is as even as it can be.
        """
        regions, count = self._regions, self._count
        if not regions or not found:
            return found[:count], []
        seeds = in_turn([seed for seed in found if seed.region == r] for r in regions)[:count]
        if not seeds:
            note = f"No result lies in {', '.join(regions)}; the seeds come from elsewhere."
            return found[:count], [note]
        counts = Counter(seed.region for seed in seeds)
        return seeds, ["Seeds by region: " + ", ".join(f"{r} {counts[r]}" for r in regions)]


def _local(ask: SearchRequest, country: Country, *, named: bool) -> SearchRequest:
    query = replace(ask.query, parts=(*ask.query.parts, country.name)) if named else ask.query
    return replace(ask, query=query, country=country)


class EngineRanking(NamedTuple):
    """One engine's answer to one query: each URL's rank, from 0, and title."""

    engine: str
    weight: float
    hits: dict[str, tuple[int, str]]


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


class Agent(Caller):
    """Puts searches to one engine, and keeps whatever came before a failure."""

    def __init__(self, engine: Engine, fetch: Fetch, sleep: Sleep, goal: SeedQuota) -> None:
        super().__init__(engine, fetch, sleep)
        self._goal = goal
        self._sessions: list[Session] = []
        self._out_of_time = False
        self._setback: EngineFailure | None = None

    @property
    def working(self) -> bool:
        """Whether the engine is worth another search."""
        return self.failure is None and not self._out_of_time

    async def run(self, searches: Sequence[SearchRequest]) -> None:
        """Run the searches, a page of each in turn."""
        try:
            await asyncio.gather(*map(self._search, searches))
        except asyncio.CancelledError:
            self._out_of_time = True
            raise

    def rankings(self) -> list[EngineRanking]:
        return [EngineRanking(self.engine.name, s.ask.weight, s.hits) for s in self._sessions]

    def report(self) -> EngineReport:
        """The engine's outcome. Results count as such even if a later page failed."""
        hits = len({url for session in self._sessions for url in session.hits})
        failure, name = self.failure or (None if hits else self._setback), self.engine.name
        if failure is None and self._out_of_time and not any(s.pages for s in self._sessions):
            failure = EngineFailure("error", "no answer in time")
        if failure is None:
            detail = "no time was left for more" if self._out_of_time else ""
            return EngineReport(name, "results" if hits else "empty", hits, detail)
        detail = self.engine.clean(failure.detail)
        if failure.wait:
            detail += f"; it asks for a pause of {math.ceil(failure.wait)} s"
        if hits:
            return EngineReport(name, "results", hits, f"then {failure.outcome}: {detail}")
        return EngineReport(name, failure.outcome, 0, detail)

    async def _search(self, ask: SearchRequest) -> None:
        self._sessions.append(session := Session(ask, self, self._goal.region_of))
        try:
            await self.engine.search(ask, session)
        except OutOfCalls:
            pass
        except SearchFailure as failure:
            self._setback = failure
        except EngineFailure as failure:
            self.fail(failure)
        except Exception as error:
            # A reply can be the wrong shape at any depth, and none may end the crawl.
            logger.debug("%s: %s", self.engine.name, self.engine.clean(repr(error)))
            detail = f"the reply is not in the expected form ({type(error).__name__})"
            self.fail(EngineFailure("error", detail))


async def _run_round(
    searches: dict[Agent, list[SearchRequest]], limit: float, filled: Callable[[], bool]
) -> None:
    end = time.monotonic() + limit
    tasks = {asyncio.ensure_future(a.run(s)) for a, s in searches.items() if s and a.working}
    try:
        while tasks and (left := end - time.monotonic()) > 0:
            done, tasks = await asyncio.wait(tasks, timeout=left, return_when="FIRST_COMPLETED")
            if any(task.cancelled() for task in done):  # the run is ending; the next asks again
                raise asyncio.CancelledError
            if filled():
                end = min(end, time.monotonic() + GRACE * limit)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
