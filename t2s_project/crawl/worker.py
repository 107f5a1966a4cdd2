"""One process's share of a crawl: it turns leases into jobs, and acts on the crawl's news."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from t2s_project.crawl import outcomes, seeding
from t2s_project.crawl.analysis import Analysis, Analyst
from t2s_project.crawl.bounds import OUTSIDE, PRIVATE
from t2s_project.crawl.client import Client
from t2s_project.crawl.downloads import Unfetched
from t2s_project.crawl.exchange import Exchange
from t2s_project.crawl.learning import Learning
from t2s_project.crawl.plan import Plan, read_plan
from t2s_project.crawl.robots import BARRED
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.leases import ENDINGS, WAITS, Commit, Grant, Lease, Outcome
from t2s_project.frontier.queue import Frontier
from t2s_project.frontier.scripts import Keyspace, OutageError
from t2s_project.page.urls import origin_of, site_of

logger = logging.getLogger(__name__)
_REMEMBERED_URLS = 50_000


@dataclass
class Job:
    """A leased URL that may be requested."""

    lease: Lease
    sitemaps: list[str]  # from its origin's robots.txt
    page: Analysis | None = None


class Worker:
    """Keeps `jobs` filled, and calls `wake` when it has added to them."""

    def __init__(
        self,
        keys: Keyspace,
        claims: Claims,
        client: Client,
        analyst: Analyst,
        capacity: int,
        outage_patience: float,
    ) -> None:
        self.keys, self.client, self.analyst = keys, client, analyst
        self.plan: Plan = read_plan(keys)
        self.learning = Learning(keys, claims, analyst)
        self.jobs: deque[Job] = deque()
        self.fetched: set[str] = set()  # links to these need no scoring
        self.wake: Callable[[], None] = lambda: None
        self._claims = claims
        self._frontier = Frontier(keys, claims)
        self._exchange = Exchange(self._frontier, 0, outage_patience, self._heed, self.fail)
        self._capacity = capacity
        self._tasks: set[asyncio.Task[None]] = set()
        self._revision = -1
        self._condition = ""
        self._ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def run(self) -> str:
        """Work until the crawl ends, and return a key of ENDINGS. Raises if the worker gives up."""
        self._ended = asyncio.get_running_loop().create_future()
        self._exchange.capacity = self._capacity
        self._exchange.poll()
        try:
            return await self._ended
        finally:
            self._exchange.capacity = 0
            self._hand_back()

    def fail(self, error: Exception) -> None:
        """Make `run` raise."""
        if not self._ended.done():
            self._ended.set_exception(error)

    def settle(self, commit: Commit) -> None:
        """End a lease, unless that has been done."""
        if commit.outcome.token in self._exchange.held:
            self._exchange.send(commit)

    def finish(self, job: Job, reason: str = "dropped by a middleware") -> None:
        """End a job with its page, if it has come to one, or else as failed for the reason."""
        if job.lease.token not in self._exchange.held:
            return
        if job.page is None:
            self.settle(Commit(Outcome(job.lease.token, "failed", reason)))
            return
        if len(self.fetched) >= _REMEMBERED_URLS:
            self.fetched.clear()
        self.fetched.add(job.lease.url)
        try:
            commit = outcomes.of_page(job.lease, job.page, self.plan, job.sitemaps)
        except Exception as error:  # the lease must end, whatever is wrong with the page
            logger.exception("Cannot commit %s", job.lease.url)
            commit = Commit(
                Outcome(
                    job.lease.token, "failed", f"could not be committed ({type(error).__name__})"
                )
            )
        self.settle(commit)

    def pass_turn(self, job: Job) -> None:
        """Keep the lease but end its host's turn, for a page that has more to ask of the host."""
        gap = math.ceil(1000 * self.plan.delay)
        with suppress(OutageError):
            self.keys.run("end_turn", site=site_of(job.lease.url), token=job.lease.token, gap=gap)

    def close(self) -> None:
        """Give back what is still held."""
        self._exchange.capacity = 0
        self._ended.cancel()
        self._hand_back()
        self._exchange.close()

    def _hand_back(self) -> None:
        for task in self._tasks:
            task.cancel()
        unstarted = [job.lease for job in self.jobs] + list(self._exchange.fresh)
        self.jobs.clear()
        self._exchange.fresh.clear()
        for lease in unstarted:
            self.settle(Commit(Outcome(lease.token, "returned")))

    def _heed(self, grant: Grant) -> None:
        if self._ended.done():
            return
        if grant.revision != self._revision:
            self.plan, self._revision = read_plan(self.keys), grant.revision
            self.client.configure(self.plan.bounds, self.plan.contact, self.plan.delay)
        self.learning.catch_up(grant.learned)
        self._start_jobs()
        if grant.lesson_due:
            self.learning.learn(grant.lesson_due)
        if grant.pushed:
            seeding.take_pushed(self.keys, self.analyst.definition.topic.spec.strategy)
        if grant.ask and (token := self._claims.take(f"ask:{self.keys.crawl_id}")):
            self._spawn(self._ask(token, more=grant.ask == "more"))
        if grant.condition != self._condition and grant.condition in ("paused", "backlog"):
            logger.warning("The crawl is %s.", WAITS[grant.condition])
        self._condition = grant.condition
        if grant.condition in ENDINGS and self._exchange.idle:
            self._ended.set_result(grant.condition)

    def _start_jobs(self) -> None:
        fresh = self._exchange.fresh
        while fresh:
            lease = fresh[0]  # it stays there if Redis goes away meanwhile
            if lease.kind == "robots":
                self._spawn(self._fetch_robots(lease))
            else:
                self._admit(lease)
            fresh.popleft()
        if self.jobs:
            self.wake()

    def _admit(self, lease: Lease) -> None:
        rules = self.client.robots.rules(origin_of(lease.url), lease.robots)
        if rules is None:  # they have just expired
            self.settle(Commit(Outcome(lease.token, "returned")))
        elif why := self._objection(lease.url) or (not rules.allow(lease.url) and BARRED):
            self.settle(Commit(Outcome(lease.token, "barred", why)))
        else:
            self.jobs.append(Job(lease, rules.sitemaps))

    def _objection(self, url: str) -> str | None:
        return PRIVATE if self.client.is_barred_address(url) else self.plan.bounds.objection(url)

    async def _fetch_robots(self, lease: Lease) -> None:
        failure = Unfetched("")
        try:
            if not self.plan.bounds.reaches(lease.url):  # the scope has been narrowed
                raise Unfetched(OUTSIDE, "hopeless")
            if not self.client.robots.rules(lease.url):
                await self.client.fetch_robots(lease.url)
        except Unfetched as error:
            failure = error
        finally:
            del self._exchange.held[lease.token]
            with suppress(OutageError):
                self._frontier.robots_done(lease, failure.trouble, failure.reason)

    async def _ask(self, token: str, *, more: bool) -> None:
        try:
            # Another worker may have finished asking since the grant was made.
            if self.keys.command("HGET", f"{self.keys.own}meta", "ask"):
                await seeding.ask_engines(
                    self.keys, self.plan, self.analyst.scorer, self.client, more=more
                )
        finally:
            self._claims.release(token)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Exception) and not isinstance(error, OutageError):
            self.fail(error)
        self._exchange.poll()
