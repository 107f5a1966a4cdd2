"""The Scrapy extension that owns a crawl's life in one process."""

import asyncio
import logging
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

from msgspec.structs import replace
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.utils.defer import deferred_from_coro

from t2s_project.component import Extension
from t2s_project.config.options import TYPES, Options, field_of, read_options, seconds, underlying
from t2s_project.config.settings import options_in
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.children import worker_processes
from t2s_project.crawl.cluster_feeds import ClusterFeeds
from t2s_project.crawl.collector import Collector
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.health import NO_REDIS, health_check, watchdog
from t2s_project.crawl.jobs import Job
from t2s_project.crawl.joining import AlreadyRunning, Joining
from t2s_project.crawl.refresh import interval_start
from t2s_project.crawl.run import Run
from t2s_project.crawl.stock import check_feeds, check_settings, uri_parameters
from t2s_project.crawl.worker import Worker, WorkerState
from t2s_project.errors import Shortfall, T2SError
from t2s_project.frontier.server import OutageError
from t2s_project.terminal import plain
from t2s_project.text.fingerprints import Fingerprint

logger = logging.getLogger(__name__)

_AT_WORK = ("turns", "patience", "fetching", "seeding", "reading")
_LONGEST_PAUSE = 60  # seconds, between failed runs of --stay

# Signals. What has no receiver is logged.
crawl_joined = object()  # with `frontier`
run_ended = object()  # with `summary`
run_repeated = object()  # by --every or --stay
crawl_failed = object()  # with `error`


def report_failure(crawler: Crawler, error: Exception) -> None:
    """Say why the crawl cannot go on, and make `scrapy crawl` exit 1."""

    def mark() -> None:
        crawler.stats.set_value("finish_reason_error", True)

    # The spider may be closing for another reason already, or may have closed.
    mark()
    crawler.signals.connect(mark, signals.spider_closed, weak=False)
    if crawler.signals.send_catch_log(crawl_failed, error=error):
        return
    if isinstance(error, T2SError | OSError):
        logger.error("%s", plain(str(error)))
    else:
        logger.error("The crawl failed.", exc_info=error)


def close_spider(crawler: Crawler, reason: str) -> None:
    """Soon, unless Scrapy is at it already."""
    deferred_from_coro(crawler.engine.close_spider_async(reason=reason, error=reason == "failed"))


class TopicExtension(Extension):
    """What the components need of a crawl, be it the t2s spider's or a focused spider's."""

    analyzer: PageAnalyzer  # once the first page can come

    def job_of(self, request: Request) -> Job | None:
        """Where the middlewares record what they make of its response."""
        raise NotImplementedError

    async def settle_language(self, language: str) -> None:
        """Let the first page to come decide the topic's language, if that is open."""
        raise NotImplementedError

    async def find_original(self, url: str, mark: Fingerprint) -> str | None:
        """The URL of an earlier page with the same text."""
        raise NotImplementedError

    async def keep_step(self) -> None:
        """Before a stage of a page's analysis: let the other pages finish the one before."""


class CrawlExtension(TopicExtension):
    """Joins the crawl when the spider opens, runs the worker, and closes the spider at the end."""

    worker: Worker  # once `joined` is set

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.joined = asyncio.Event()
        self.begun = asyncio.Event()  # its first run; a refresh has then emptied the dupefilter
        self._stack, self._supervision = ExitStack(), ExitStack()
        self._is_resting = False
        self._early: list[Request] = []
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._close, signals.spider_closed)

    def job_of(self, request: Request) -> Job | None:
        return self.worker.job_of(request) if self.joined.is_set() else None

    async def settle_language(self, language: str) -> None:
        await self.worker.learner.settle_language(language)

    async def find_original(self, url: str, mark: Fingerprint) -> str | None:
        return await self.worker.find_original(url, mark)

    async def keep_step(self) -> None:
        # A stage takes a tenth less CPU while its code and tables are in the processor's cache.
        if len(self.worker.jobs) > 1:
            await asyncio.sleep(0)

    def submit(self, request: Request) -> None:
        """Pass a request for a page to the worker, as soon as there is one."""
        self.worker.submit(request) if self.joined.is_set() else self._early.append(request)

    def _open(self, spider: Spider) -> None:
        try:
            self._feeds = ClusterFeeds(spider)
            check_feeds(spider)
            check_settings(self.crawler.settings)
            options = _options_of(spider)
            joining = Joining(self.crawler, options, Client.of(self.crawler), self._stack)
            self._supervision.enter_context(watchdog())
            if options.health:
                state = partial(self._state, joining)
                self._supervision.enter_context(health_check(options.health, state))
        except Exception as error:
            report_failure(self.crawler, error)
            raise CloseSpider("failed", error=True) from None
        self._task = asyncio.ensure_future(self._live(joining, options))

    def _state(self, joining: Joining) -> str:
        if not self.joined.is_set():
            return joining.state
        if self.worker.frontier.server.is_away:
            return NO_REDIS
        if self._is_resting:
            return "waiting for the next run"
        return "paused" if self.worker.progress.state == "paused" else "working"

    def _idle(self) -> None:
        if self.joined.is_set():
            self.worker.on_idle()
        raise DontCloseSpider

    async def _live(self, joining: Joining, options: Options) -> None:
        reason = "finished"
        try:
            self.worker, collector = await joining.join()
            if collector:
                await asyncio.to_thread(self._feeds.check, options)
            self.analyzer = self.worker.learner.analyzer
            self.joined.set()
            for request in self._early:
                self.worker.submit(request)
            self.crawler.signals.send_catch_log(crawl_joined, frontier=self.worker.frontier)
            await self._work(options, collector)
        except AlreadyRunning:
            logger.warning(
                "The crawl is running in this data folder already, so this run is left out."
            )
        except Exception as error:
            reason = "failed"
            report_failure(self.crawler, error)
        close_spider(self.crawler, reason)

    async def _work(self, options: Options, collector: Collector | None) -> None:
        """Run the crawl to its end; with --every or --stay, again and again until it is stopped."""
        refresh, pause = options.refresh, 0.0
        while True:
            next_run = failure = None
            if collector and options.every:
                where = collector.data, collector.crawl
                next_run = await asyncio.to_thread(interval_start, *where, refresh)
                next_run += seconds(options.every)
            try:
                with closing(Run(self.worker, collector, options)) as run:
                    await self._run_once(run, options, refresh)
            except (T2SError, OSError) as error:
                if not options.is_unattended:
                    raise
                failure = error  # one bad night must not end the schedule
                logger.warning("%s", plain(str(error)))
            pause = min(2 * pause + 1, _LONGEST_PAUSE) if failure else 0
            self._is_resting = True
            if not (
                options.is_unattended and await self._rest(collector, next_run, failure, pause)
            ):
                return
            refresh, self._is_resting = next_run is not None, False
            self.crawler.signals.send_catch_log(run_repeated)

    async def _run_once(self, run: Run, options: Options, refresh: bool) -> None:
        try:
            await run.begin(refresh)
        finally:
            self.begun.set()
        async with worker_processes(self.crawler, self.worker, (options.workers or 1) - 1):
            ending = await run.work()
        if not self.crawler.settings["T2S_CHILD"]:
            summary = await run.end(ending)
            await self._feeds.write(summary, run.feed_options)
            if not self.crawler.signals.send_catch_log(run_ended, summary=summary):
                logger.info("%s", plain("\n".join(summary.lines())))
            if summary.failure:
                raise Shortfall(summary.failure)

    async def _rest(
        self, home: Collector | None, until: float | None, failure: Exception | None, pause: float
    ) -> bool:
        """Wait until that Unix time, or else for the pause and work. False if the crawl stops."""
        earliest = until or time.time() + pause
        is_due = until or (home and failure and not isinstance(failure, Shortfall))
        if until is not None and self.worker.state is not WorkerState.CLOSING:
            due = time.localtime(max(until, time.time()))
            logger.info("The next refresh starts at %s.", time.strftime("%F %T %Z", due))
        while self.worker.state is not WorkerState.CLOSING:
            with suppress(OutageError):
                if home and failure:  # once Redis is there
                    await asyncio.to_thread(home.note_failure, plain(str(failure)))
                    failure = None
                status = await asyncio.to_thread(self.worker.frontier.status)
                if status.condition == "stopped":
                    break
                has_work = status.condition in _AT_WORK or self.worker.has_requests
                if time.time() >= earliest and (
                    is_due or has_work or (home and status.uncollected)
                ):
                    return True
            await asyncio.sleep(0.5)
        return False

    async def _close(self) -> None:
        """Scrapy has finished its requests. A run that is cut short still gets its feeds."""
        if self._task is None:
            return
        self.worker.close() if self.joined.is_set() else self._task.cancel()
        await asyncio.wait([self._task])
        if self.joined.is_set():
            await self.worker.flush()
        await asyncio.to_thread(self._stack.close)
        self._supervision.close()


def _options_of(spider: Any) -> Options:
    """From the settings, the spider's `start_urls` and its arguments; the later win."""
    own = uri_parameters(spider.settings) - TYPES.keys()
    given = {name: value for name, value in spider.arguments.items() if name not in own}
    arguments = {field_of(name): value for name, value in given.items() if value is not None}
    options = read_options(underlying(options_in(spider.settings), arguments) | arguments)
    options = replace(options, seed=(*spider.start_urls, *options.seed))
    if not (crawl := spider.settings["T2S_CHILD"]):
        return options
    # Its parent has applied the rest, and does the work of the home.
    kept = {
        name: getattr(options, name) for name in ("seed", "seeds", "header", "cookies", "engine")
    }
    return Options(crawl=crawl, **kept)
