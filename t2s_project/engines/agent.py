"""One agent for each engine. They search side by side, and their results become seeds."""

import asyncio
import html
import logging
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from t2s_project.engines.base import Caller, Engine, OutOfCalls, SearchRequest, Sleep
from t2s_project.engines.plan import (
    EngineRanking,
    EngineSearch,
    SeedQuota,
    balance,
    first_searches,
    further_searches,
    fuse,
)
from t2s_project.engines.protocol import Call, EngineReport, Fetch, Reply, Seed, SeedSearch, redact
from t2s_project.engines.query import engine_query
from t2s_project.engines.regions import NO_CUSTOM, CustomRegions
from t2s_project.engines.replies import EngineFailure, EngineHit, SearchFailure
from t2s_project.page.urls import canonical_url
from t2s_project.terminal import plain

logger = logging.getLogger(__name__)

TIME_LIMIT = 20.0
"""Seconds for the first round, for every 50 seeds. Further rounds share half as much again."""
MAX_TIME_LIMIT = 120.0
GRACE = 0.4
"""The share of the time limit that slow engines still get once there are enough seeds."""

_HIGHLIGHT = re.compile(r"</?(b|em|i|mark|span|strong|sub|sup)\b[^<>]*>")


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
    goal = SeedQuota(ask, tuple(regions), custom_regions)
    agents = [Agent(engine, goal, Caller(engine, fetch, sleep)) for engine in engines]
    limit = time_limit or min(TIME_LIMIT * max(1, count / 50), MAX_TIME_LIMIT)

    def found() -> list[Seed]:
        return fuse((ranking for agent in agents for ranking in agent.rankings), goal.region_of)

    def filled() -> bool:
        return not goal.lacking(found())

    searches = {agent: first_searches(agent.engine, goal) for agent in agents}
    await _run_round(searches, limit, lambda: not patient and filled())
    end = time.monotonic() + limit / 2
    rounds = further_searches(goal, widen)
    while not filled() and any(agent.working for agent in agents) and time.monotonic() < end:
        if (plan := next(rounds, None)) is None:
            break
        lacking = goal.lacking(found())
        searches = {agent: plan(agent.engine, lacking) for agent in agents}
        await _run_round(searches, end - time.monotonic(), filled)
    seeds, notes = _choose(found(), goal)
    return SeedSearch(seeds, [agent.report() for agent in agents], notes)


class Agent:
    """Puts searches to one engine, and keeps whatever came before a failure."""

    def __init__(self, engine: Engine, goal: SeedQuota, caller: Caller) -> None:
        self.engine, self.goal, self.caller = engine, goal, caller
        self.rankings: list[EngineRanking] = []
        self.answered = False
        self._out_of_time = False
        self._setback: EngineFailure | None = None

    @property
    def working(self) -> bool:
        """Whether the engine is worth another search."""
        return self.caller.failure is None and not self._out_of_time

    async def run(self, searches: Sequence[EngineSearch]) -> None:
        """Run the searches, a page of each in turn."""
        try:
            await asyncio.gather(*map(self._search, searches))
        except asyncio.CancelledError:
            self._out_of_time = True
            raise

    def report(self) -> EngineReport:
        """The engine's outcome. Results count as such even if a later page failed."""
        hits = len({url for ranking in self.rankings for url in ranking.hits})
        failure, name = self.caller.failure or (None if hits else self._setback), self.engine.name
        if failure is None and self._out_of_time and not self.answered:
            failure = EngineFailure("error", "no answer in time")
        if failure is None:
            detail = "no time was left for more" if self._out_of_time else ""
            return EngineReport(name, "results" if hits else "empty", hits, detail)
        detail = self.clean(failure.detail)
        if failure.wait:
            detail += f"; it asks for a pause of {math.ceil(failure.wait)} s"
        if hits:
            return EngineReport(name, "results", hits, f"then {failure.outcome}: {detail}")
        return EngineReport(name, failure.outcome, 0, detail)

    def clean(self, text: str) -> str:
        """An engine's words as one short line, with no key in it."""
        return " ".join(plain(redact(text, self.engine.secrets), " ").split())[:300]

    async def _search(self, search: EngineSearch) -> None:
        ranking = EngineRanking(self.engine.name, search.weight)
        self.rankings.append(ranking)
        try:
            await self.engine.search(search.ask, _Session(self, search, ranking))
        except OutOfCalls:
            pass
        except SearchFailure as failure:
            self._setback = failure
        except EngineFailure as failure:
            self.caller.fail(failure)
        except Exception as error:
            # A reply can be the wrong shape at any depth, and none may end the crawl.
            logger.debug("%s: %s", self.engine.name, self.clean(repr(error)))
            detail = f"the reply is not in the expected form ({type(error).__name__})"
            self.caller.fail(EngineFailure("error", detail))


@dataclass
class _Session:
    """One search's view of its agent."""

    agent: Agent
    search: EngineSearch
    ranking: EngineRanking

    def __post_init__(self) -> None:
        self._seen: set[str] = set()
        self._useful = self._pages = 0

    async def get(self, call: Call) -> Reply:
        return await self.agent.caller.get(call)

    def add(self, hits: Sequence[EngineHit]) -> bool:
        self.agent.answered = True
        self._pages += 1
        before = len(self._seen)
        for url, hit in self._usable(hits):
            rank = len(self._seen) if hit.rank is None else hit.rank
            self._seen.add(url)
            title = self.agent.clean(_HIGHLIGHT.sub("", html.unescape(hit.title[:2000])))
            if not self.search.ask.query.rules_out(title):
                self.ranking.hits[url] = (rank, title)
                self._useful += self.search.region in (None, self.agent.goal.region_of(url))
        wanted = self._useful < self.search.ask.count and self._pages < self.search.pages
        return wanted and len(self._seen) > before

    def _usable(self, hits: Sequence[EngineHit]) -> Iterator[tuple[str, EngineHit]]:
        # A short password such as "admin" is in many an innocent URL.
        keys = tuple(secret for secret in self.agent.engine.secrets if len(secret) >= 8)
        for hit in hits[:1000]:
            url = canonical_url(hit.url)
            if url and url not in self._seen and redact(url, keys) == url:
                yield url, hit


async def _run_round(
    searches: dict[Agent, list[EngineSearch]], limit: float, filled: Callable[[], bool]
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


def _choose(found: list[Seed], goal: SeedQuota) -> tuple[list[Seed], list[str]]:
    """The seeds, and what the user should know about their regions."""
    if not goal.regions or not found:
        return found[: goal.ask.count], []
    seeds = balance(found, goal.regions)[: goal.ask.count]
    if not seeds:
        note = f"No result lies in {', '.join(goal.regions)}; the seeds come from elsewhere."
        return found[: goal.ask.count], [note]
    counts = Counter(seed.region for seed in seeds)
    return seeds, ["Seeds by region: " + ", ".join(f"{r} {counts[r]}" for r in goal.regions)]
