"""One process's share of a crawl. It turns leases into Scrapy requests, and ends each in `end`.

A lease ends when the spider's output is used up and its item has left the pipelines; when the
download fails or is barred; when Scrapy follows a redirect of the user's own request; when Scrapy
is idle, so that a component must have dropped the request; or when the crawl stops before the
request was sent. `Job.to_commit` says what each case means.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.python.failure import Failure

from t2s_project.component import is_closing
from t2s_project.crawl import seeding
from t2s_project.crawl.archive.reader import ArchiveReader, response_of
from t2s_project.crawl.archive.sources import Sources
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.fetch.downloads import MOST_RETRIES, DownloadError, build_request, is_ours
from t2s_project.crawl.fetch.scope import OUTSIDE
from t2s_project.crawl.fetch.turns import Turn
from t2s_project.crawl.jobs import Job, JobState
from t2s_project.crawl.learning import Learner
from t2s_project.crawl.plan import EngineChoice, Plan, change_plan, read_plan
from t2s_project.errors import T2SError
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import ENDINGS, WAITS, Commit, Grant, Lease, Outcome, Progress
from t2s_project.frontier.server import GaveUpError
from t2s_project.page.listings import is_sitemap_name
from t2s_project.page.urls import canonical_url, site_of
from t2s_project.text.fingerprints import Fingerprint

logger = logging.getLogger(__name__)
LEASE = "t2s_lease"  # the meta key by which a middleware's replacement of a request is known
INTERRUPTED = "interrupted"
_ENGINES, _ARCHIVES = "engines", "archives"
_REMEMBERED_URLS = 50_000
_GATHERING_SECONDS = 0.05
_SPARE_SECONDS = 15  # for the pages of a failed run, beyond a download's time limit


class WorkerState(Enum):
    STARTING = auto()  # the spider's own start requests go first
    LEASING = auto()
    CLOSING = auto()  # it commits what is left


class Worker:
    """`run` is the loop of one run: commit, lease, act on the news, wait."""

    def __init__(
        self,
        crawler: Crawler,
        frontier: Frontier,
        claims: Claims,
        client: Client,
        learner: Learner,
        plan: Plan,
        engines: EngineChoice,  # as this process was given them, with their secrets
    ) -> None:
        self._engines = engines
        self.frontier, self.client, self.learner = frontier, client, learner
        self.state, self.progress, self.plan = WorkerState.STARTING, Progress(revision=-1), plan
        self.jobs: dict[str, Job] = {}  # by the lease's token
        self.fetched: set[str] = set()  # links to these need no scoring
        self._outages = 0
        settings = self.settings = crawler.settings
        self.stats = crawler.stats
        times = min(settings.getint("RETRY_TIMES"), MOST_RETRIES)
        self.retry_times = times if settings.getbool("RETRY_ENABLED") else 0
        self._capacity = settings.getint("CONCURRENT_REQUESTS") or 100
        self._crawler, self._claims, self._call = crawler, claims, frontier.server.call
        frontier.server.is_hurried = partial(is_closing, crawler)
        self._commits: list[Commit] = []
        self._submitted: deque[Request] = deque()
        self._tasks: dict[str, asyncio.Task[None]] = {}  # robots.txt leases, engines and archives
        self._reader: ArchiveReader | None = None
        self._failure: BaseException | None = None
        self._news, self._planning = asyncio.Event(), asyncio.Lock()
        self._marks: dict[str, Fingerprint] = {}  # by URL, for the look-up that is about to begin
        self._look_up: asyncio.Future[dict[str, str]] | None = None

    @property
    def is_halted(self) -> bool:
        return self.progress.state in ("paused", "stopped")

    @property
    def has_requests(self) -> bool:
        """Of the user's code, which wait for the next run."""
        return bool(self._submitted)

    @property
    def _is_leasing(self) -> bool:
        return self.state is WorkerState.LEASING and not is_closing(self._crawler)

    async def run(self) -> str:
        """Work until the crawl ends, and return a key of ENDINGS or INTERRUPTED."""
        self._failure = None  # what failed as the last run ended must not fail this one
        try:
            try:
                return await self._work()
            finally:
                self._cancel_tasks()
        except Exception:
            await self._wind_down()
            raise

    def end(self, job: Job) -> None:
        """The one place where a lease ends. What the job has recorded is committed, once.

        A capture is committed with its slice.
        """
        if self.jobs.pop(job.lease.token, None) is None or job.lease.kind == "capture":
            return
        try:
            commit = job.to_commit(self.plan)
        except Exception as error:  # the lease must end, whatever is wrong with the page
            logger.exception("Cannot commit %s", job.lease.url)
            reason = f"could not be committed ({type(error).__name__})"
            commit = Commit(Outcome(job.lease.token, "failed", reason))
        if job.turn and self.client.turns.leased.get(job.turn.site) is job.turn:
            del self.client.turns.leased[job.turn.site]
        if job.page:
            if len(self.fetched) >= _REMEMBERED_URLS:
                self.fetched.clear()
            self.fetched.add(job.lease.url)
        self._commits.append(commit)
        self._news.set()

    def job_of(self, request: Request | None) -> Job | None:
        """The job of this very request. One with a copy of its meta has none."""
        job = self.jobs.get(request.meta.get(LEASE, "")) if request else None
        return job if job and job.request is request else None

    async def find_original(self, url: str, mark: Fingerprint) -> str | None:
        """The URL of an earlier copy. Pages that have arrived together share one call of Redis."""
        self._marks[url] = mark
        self._look_up = self._look_up or asyncio.ensure_future(self._find_originals())
        return (await asyncio.shield(self._look_up)).get(url)

    def submit(self, request: Request) -> None:
        """Take a request of the user's code for a page of the crawl."""
        self._submitted.append(request)
        self._news.set()

    async def note_start(self, host: str) -> None:
        """A start request counts as a seed: its host may be private, and it ends the defaults."""
        if host not in self.plan.named or self.plan.has_default_engines:
            await self._follow(change_plan, self.frontier, lambda plan: plan.seeded_on(host))

    def on_idle(self) -> None:
        """Scrapy has nothing under way: the start is over, and any job left was dropped."""
        if self.state is WorkerState.STARTING:
            self.state = WorkerState.LEASING
            self._news.set()
        for job in list(self.jobs.values()):
            job.state = JobState.DOWNLOADING  # or else it would be leased again, and again
            self.end(job)

    def close(self) -> None:
        """Scrapy has closed the spider: take no more leases."""
        self.state = WorkerState.CLOSING
        for job in self.jobs.values():
            if job.outcome is None and job.lease.kind != "capture":
                job.state = JobState.SCHEDULED  # a fast stop has cancelled its download
        if self._reader:
            self._reader.sources.stop.set()
        self._news.set()

    async def flush(self) -> None:
        """End every lease."""
        with suppress(T2SError):
            while self._submitted:
                await self._admit(self._submitted.pop(), may_wait=False)
        for job in list(self.jobs.values()):
            self.end(job)
        await self._commit_once()

    def watch(self, task: asyncio.Future[None]) -> None:
        """Make `run` raise what the task does."""
        task.add_done_callback(self._reap)

    async def _work(self) -> str:
        while self.state is not WorkerState.CLOSING:
            if self._failure:
                raise self._failure
            self._news.clear()
            grant = await self._exchange()
            await self._act_on(grant)
            if self.progress.condition in ENDINGS and self._is_idle():
                return self.progress.condition
            timer = asyncio.get_running_loop().call_later(grant.wait_ms / 1000, self._news.set)
            await self._news.wait()
            timer.cancel()
            await self._gather()
        if reading := self._tasks.get(_ARCHIVES):  # it commits as much as it has judged
            await asyncio.wait([reading])
        await self.flush()
        return INTERRUPTED

    def _cancel_tasks(self) -> None:
        if reader := self._reader:
            self._reader = None
            reader.sources.stop.set()
            if _ARCHIVES not in self._tasks:
                reader.close()
        for task in self._tasks.values():
            task.cancel()

    async def _wind_down(self) -> None:
        """After a failure, commit each page under way as it ends. A request may need its turn."""
        longest = self.settings.getfloat("DOWNLOAD_TIMEOUT") + _SPARE_SECONDS
        while self.state is not WorkerState.CLOSING:
            self._news.clear()
            if self.is_halted or self.frontier.server.is_away:
                self._end_unsent()
            if self._commits:
                await self._commit_once()
            elif all(job.lease.kind == "capture" for job in self.jobs.values()):
                return
            else:
                try:
                    await asyncio.wait_for(self._news.wait(), longest)
                except TimeoutError:  # they are stuck, and go back as if they had not been sent
                    for job in list(self.jobs.values()):
                        job.state, job.page, job.record = JobState.SCHEDULED, None, None
                        self.end(job)

    def _end_unsent(self) -> None:
        """The user's own requests, which the scheduler may be holding back."""
        for job in list(self.jobs.values()):
            if job.state is JobState.SCHEDULED and not job.turn:
                self.end(job)

    async def _commit_once(self) -> None:
        """What Redis cannot take now is repeated by whoever gets the URLs once the leases lapse."""
        commits, self._commits = self._commits, []
        with suppress(T2SError):
            await asyncio.to_thread(self.frontier.exchange, self._claims, commits)
        for commit in commits:
            self._claims.drop(commit.outcome.token)

    async def _gather(self) -> None:
        """Wait a moment for the pages that are being analysed, so that one exchange ends all."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_GATHERING_SECONDS):
                while self._commits and any(job.response for job in self.jobs.values()):
                    self._news.clear()
                    await self._news.wait()

    async def _find_originals(self) -> dict[str, str]:
        marks, self._marks, self._look_up = self._marks, {}, None
        with suppress(T2SError):  # better a copy in the feeds than a wait with hosts' turns held
            return await self.frontier.server.briefly(self.frontier.find_originals, marks)
        return {}

    async def _exchange(self) -> Grant:
        commits = self._commits[: self._capacity]
        # Before the commits, which would queue the same URLs as links for any worker to take.
        for _ in range(len(self._submitted)):
            await self._admit(self._submitted[0])
            self._submitted.popleft()
        held = len(self.jobs) + len(self._tasks.keys() - {_ENGINES, _ARCHIVES})
        is_alone = any(job.lease.alone for job in self.jobs.values())
        is_open = self._is_leasing and not is_alone
        wanted = max(self._capacity - held, 0) if is_open else 0
        order = self._claims, commits, wanted, held
        grant = await self._call(self.frontier.exchange, *order, is_brief=True)
        del self._commits[: len(commits)]
        if self._commits:
            self._news.set()
        return grant

    async def _act_on(self, grant: Grant) -> None:
        former, self.progress = self.progress, grant.progress
        progress, frontier = grant.progress, self.frontier
        if progress.pages < former.pages or frontier.server.outages > self._outages:
            # Redis may have lost its latest writes, and then needs the links to those pages again.
            self.fetched.clear()
            self._outages = frontier.server.outages
        try:
            if progress.revision != former.revision:
                await self._follow(read_plan, frontier)
            await self.learner.keep_up(progress)
        except Exception:  # no job will end these leases, so they must lapse
            self.progress = former
            for lease in grant.leases:
                self._claims.drop(lease.token)
            raise
        self.client.language = self.learner.language
        for lease in grant.leases:
            self._begin(lease)
        if progress.state == "stopped":
            self._end_unsent()
        if self._reader and self.is_halted:
            self._reader.sources.stop.set()
        has_slices = progress.condition == "reading" and progress.has_urls
        if has_slices and self._is_leasing and _ARCHIVES not in self._tasks:
            self._spawn(_ARCHIVES, self._read_archives())
        if progress.inbox:
            await self._call(seeding.take_pushed, frontier, progress.inbox)
        # Until it leases, start requests may yet replace the engines.
        if progress.engine_query and self._is_leasing and _ENGINES not in self._tasks:
            scorer = self.learner.analyzer.scorer
            asking = seeding.ask_engines(frontier, self._claims, self.client, scorer, self._engines)
            self._spawn(_ENGINES, asking)
        if progress.state != former.state and progress.state in WAITS:
            logger.warning("The crawl is %s.", WAITS[progress.state])

    async def _follow(self, get_plan: Callable[..., Plan], *arguments: object) -> None:
        async with self._planning:  # or an older plan could arrive after a newer one
            self.plan = await self._call(get_plan, *arguments)
            self.client.policy = self.plan.policy

    def _is_idle(self) -> bool:
        if self.jobs or self._commits or self._submitted or self._news.is_set():
            return False
        if _ARCHIVES in self._tasks:
            return False
        return self.progress.state == "stopped" or self._crawler.engine.spider_is_idle()

    def _begin(self, lease: Lease, request: Request | None = None) -> None:
        if lease.kind == "robots":
            task = self._spawn(lease.token, self._fetch_robots(lease))
            # Not in the task, which may be cancelled before it starts.
            return task.add_done_callback(lambda _: self._claims.drop(lease.token))
        meta = {"t2s_page": lease.kind != "rdf", "depth": lease.depth, "t2s_via": lease.via}
        if lease.kind == "listing" or (lease.kind == "guess" and is_sitemap_name(lease.url)):
            meta["t2s_sitemap"] = True
        if lease.kind == "guess":
            meta["t2s_guess"] = True
        request = request or build_request(lease.url, meta, headers=lease.conditions)
        arrival = () if lease.kind == "seed" else lease.features
        job = Job(lease, request, arrival, self.fetched, self.plan.keep_going)
        self.jobs[lease.token] = job
        request.meta[LEASE] = lease.token
        request.errback = partial(self._download_failed, lease.token, request.errback)
        if lease.robots:
            job.turn = Turn(site_of(lease.url), lease.token, request, robots=lease.robots)
            self.client.turns.leased[job.turn.site] = job.turn
        self.stats.inc_value("t2s/leased")
        if not is_closing(self._crawler):
            self._crawler.engine.crawl(request)
        return None

    def _download_failed(self, token: str, errback: Any, failure: Failure) -> Any:
        job = self.jobs.get(token)
        if job and job.request is getattr(failure, "request", job.request):
            if isinstance(failure.value, GaveUpError):  # it was never sent
                job.state = JobState.SCHEDULED
            else:
                error = self.client.explain(failure.value or Exception(), job.request)
                job.note_error(error, self.retry_times if is_ours(job.request) else 0)
            self.stats.inc_value("t2s/download_failures")
            self.end(job)
        return errback(failure) if errback else None

    async def _admit(self, request: Request, may_wait: bool = True) -> None:
        lease = await self._call(seeding.admit, self.frontier, self._claims, self.plan, request)
        if isinstance(lease, Lease):
            self._begin(lease, request)
        elif lease == "being fetched" and request.dont_filter and may_wait:
            self._submitted.append(request)  # as when a callback tries its page again
        elif lease:
            self.stats.inc_value(key := f"t2s/requests_refused/{lease}")
            if self.stats.get_value(key) == 1:
                logger.info("%s is not requested: %s.", canonical_url(request.url), lease)

    async def _fetch_robots(self, lease: Lease) -> None:
        error = DownloadError("")
        try:
            if not self.client.policy.scope.reaches(lease.url):  # the scope has been narrowed
                raise DownloadError(OUTSIDE, "permanent")
            await self.client.rules(lease.url)
        except DownloadError as failure:
            error = failure
        await self._call(self.frontier.robots_done, lease, error.fault, error.reason)

    async def _read_archives(self) -> None:
        reader = self._reader = self._reader or ArchiveReader(
            self.frontier,
            self._claims,
            self.learner,
            Sources(self.plan, self.settings),
            self._scrape,
        )
        reader.sources.stop.clear()
        while self._is_leasing and not reader.sources.stop.is_set():
            reader.sources.plan = self.plan
            if not await reader.read_slice():
                break
            self._news.set()

    def _scrape(self, jobs: list[Job]) -> Awaitable[object] | None:
        """Give the spider pages that need no download. None if it takes no more."""
        if not self._is_leasing:
            return None
        scraping = []
        for job in jobs:
            self.jobs[job.lease.token], job.request.meta[LEASE] = job, job.lease.token
            scraped = self._crawler.engine.scraper.enqueue_scrape(response_of(job), job.request)
            scraping.append(maybe_deferred_to_future(scraped))
        return asyncio.gather(*scraping)

    def _spawn(self, name: str, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self._tasks[name] = asyncio.ensure_future(work)
        task.add_done_callback(lambda _: self._tasks.pop(name))
        self.watch(task)
        return task

    def _reap(self, task: asyncio.Future[None]) -> None:
        self._failure = self._failure or (None if task.cancelled() else task.exception())
        self._news.set()
