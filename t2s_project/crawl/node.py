"""One process's part in a crawl, from reading its options to its summary."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from scrapy.crawler import Crawler

from t2s_project.crawl import connect, seeding
from t2s_project.crawl.client import Client
from t2s_project.crawl.helpers import helpers
from t2s_project.crawl.home import Home, is_or_becomes_home
from t2s_project.crawl.joining import Joining
from t2s_project.crawl.options import Options, seconds, slug
from t2s_project.crawl.plan import given_seeds, read_plan
from t2s_project.crawl.refresh import begin_refresh
from t2s_project.crawl.render import chromium
from t2s_project.crawl.settings import number
from t2s_project.crawl.summary import INTERRUPTED, Summary, why_no_page
from t2s_project.crawl.worker import Worker
from t2s_project.errors import InputError, T2SError
from t2s_project.export.feeds import check_target, export
from t2s_project.frontier import crawls
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import redacted, risks
from t2s_project.frontier.scripts import OutageError
from t2s_project.store.model import Correction
from t2s_project.store.store import Store

logger = logging.getLogger(__name__)
_TEACHING_SECONDS = 3


class AlreadyRunning(Exception):
    """A scheduled run found the last one still at work."""


class Node:
    """Call `open`, then `work`, and `close` whatever became of them."""

    worker: Worker

    def __init__(
        self, crawler: Crawler, options: Options, report: Callable[[Summary], None], helper: bool
    ) -> None:
        self._crawler, self._settings = crawler, crawler.settings
        self._options, self._report, self._helper = options, report, helper
        self._data = Path(options.data or connect.DEFAULT_DATA)
        self._home: Home | None = None
        self._stack = ExitStack()
        self._running = ExitStack()  # what lasts for one run
        self._unfinished = False
        self._refreshed_at: float | None = None

    async def open(self) -> None:
        """Connect, and create or join the crawl."""
        options, settings = self._options, self._settings
        seeds = given_seeds(options)
        name = self._name()
        if options.render == "auto":
            chromium()
        self._check_outputs(name)
        shared = connect.shared_url(settings) or connect.remembered_url(self._data, name)
        may_be_home = bool(options.data or not connect.shared_url(settings))
        self._keys = self._stack.enter_context(connect.keyspace(settings, shared, self._data)).of(
            name
        )
        for risk in risks(self._keys.server) if shared and not self._helper else ():
            logger.warning("%s", risk)
        claims = self._stack.enter_context(closing(Claims(self._keys.of(""))))
        client = Client(self._crawler, self._keys, claims)
        self._stack.enter_context(client.guarding())
        joining = Joining(self._keys, options, seeds, settings, self._data if may_be_home else None)
        analyst = await joining.enter(client)
        self._move_in(may_be_home, shared)
        joining.amend(analyst.definition.topic.spec.strategy)
        seeding.plant(self._keys, read_plan(self._keys), seeds)
        if options.subject or self._home:
            self._keys.run("restart")
        capacity = settings.getint("CONCURRENT_REQUESTS") or 100
        patience = number(settings, "T2S_REDIS_WAIT")
        self.worker = Worker(self._keys, claims, client, analyst, capacity, patience)
        self._stack.callback(self.worker.close)
        if self.worker.plan.render == "auto":  # another node may have asked for it
            chromium()
        claims.announce(self._keys)

    async def work(self) -> None:
        """Run the crawl to its end; with --every, again and again until it is stopped."""
        refresh = self._options.refresh
        while True:
            started = time.monotonic()
            self._begin(refresh)
            ending = await self.worker.run()
            while ending == "target" and self._falls_short():
                ending = await self.worker.run()
            self._end(ending)
            if not (
                self._options.every and await self._rest(started + seconds(self._options.every))
            ):
                return
            refresh = True

    def close(self, *, tidy: bool) -> None:
        """Let go of everything. With `tidy`, a run that was cut short still gets its feeds."""
        with self._stack, self._running:
            if self._unfinished and tidy:
                self.worker.close()
                self._end(INTERRUPTED)

    def _name(self) -> str:
        options = self._options
        if options.crawl or options.subject:
            return options.crawl or slug(options.subject)
        if not (connect.has_store(self._data) or connect.shared_url(self._settings)):
            raise InputError("Give a query to start a crawl, or the name of a crawl to join.")
        return connect.only_crawl(self._settings, self._data)

    def _check_outputs(self, name: str) -> None:
        options = self._options
        if self._data.exists() and not self._data.is_dir():
            raise InputError(f"The data folder {self._data} is a file. Give --data a folder.")
        if options.out:
            check_target(Path(options.out), options.format, name)
        if options.workers > 1 and self._settings.getdict("FEEDS"):
            raise InputError(
                "A Scrapy feed gets one process's pages only. With workers, use out=DIR."
            )

    def _move_in(self, may_be_home: bool, shared: str) -> None:
        options = self._options
        if not (may_be_home and is_or_becomes_home(self._keys, self._data)):
            if options.out or options.warc is not None or options.refresh:
                raise InputError(
                    "--out, --warc and --refresh work at the crawl's home: the data folder that "
                    "stores its pages. Name it with --data DIR (or -a data=DIR)."
                )
            return
        default_warc = self._data / "warc" / f"{self._keys.crawl}.warc.gz"
        warc = None if options.warc is None else Path(options.warc or default_warc)
        self._home = Home(self._keys, self._data, warc)
        alone = self._stack.enter_context(self._home.lock("run", wait=False))
        if not alone and (options.refresh or options.every):
            raise AlreadyRunning
        self._home.enrol(redis=redacted(shared))

    def _begin(self, refresh: bool) -> None:
        keys, home, loop = self._keys, self._home, asyncio.get_running_loop()
        if home:
            resumed = crawls.fact(keys, "refreshing") == "1"
            with Store.open(self._data) as store:
                while refresh and home.collect(store):
                    pass
                refresh = resumed or (refresh and store.counts(keys.crawl).pages > 0)
                if not resumed:
                    home.enrol(run_started=time.time())
                if refresh and not resumed:
                    begin_refresh(keys, read_plan(keys), store)
                started = store.crawl(keys.crawl).options.get("run_started")
            self._refreshed_at = started if refresh else None
            self._running.enter_context(
                home.collecting(lambda error: loop.call_soon_threadsafe(self.worker.fail, error))
            )
            self._running.callback(loop.create_task(self._pass_on_corrections()).cancel)
        if self._options.workers > 1:
            spider, count = self._crawler.spidercls, self._options.workers - 1
            self._running.enter_context(
                helpers(count, spider, self._settings, keys.url, keys.crawl)
            )
        self._unfinished = True

    async def _pass_on_corrections(self) -> None:
        """Teach all workers the user's verdicts, also those given while the crawl runs."""
        taught: list[Correction] = []
        while True:
            with suppress(T2SError), Store.open(self._data) as store:
                verdicts = [
                    c for c in store.corrections(self._keys.crawl) if c.on_topic is not None
                ]
                if verdicts != taught:
                    pages = [(store.find(self._keys.crawl, c.url), c.on_topic) for c in verdicts]
                    lessons = [
                        (store.terms(page.id), bool(verdict)) for page, verdict in pages if page
                    ]
                    taught = verdicts if self.worker.learning.teach(lessons) else taught
            await asyncio.sleep(_TEACHING_SECONDS)

    def _falls_short(self) -> bool:
        """Whether the final verdicts leave the target unmet, so that the crawl must go on."""
        if self._home is None or self._refreshed_at:
            return False
        self._home.finish()
        with Store.open(self._data) as store:
            wanted = store.counts(self._keys.crawl).wanted
        if wanted >= self.worker.plan.target:
            return False
        crawls.set_facts(self._keys, on_topic=wanted)
        return True

    def _end(self, ending: str) -> None:
        keys, options = self._keys, self._options
        self._unfinished = False
        self._running.close()
        if self._helper:
            return
        if self._home:
            self._home.finish()
        summary = Summary(crawl=keys.crawl, ending=ending, status=crawls.status(keys))
        if summary.status.pages == 0 and ending not in (INTERRUPTED, "stopped"):
            raise T2SError(why_no_page(keys, summary.status))
        if self._home:
            with Store.open(self._data) as store:
                summary.read_store(store, self._refreshed_at)
                if options.out:
                    summary.out = options.out
                    summary.export = export(store, keys.crawl, Path(options.out), options.format)
            if ending not in (INTERRUPTED, "stopped"):
                crawls.set_facts(keys, refreshing=0)
        self._report(summary)

    async def _rest(self, until: float) -> bool:
        """Wait for the next run; False if the crawl is stopped. Away from home, home starts it."""
        if self._home:
            logger.info("The next refresh starts in %.0f s.", max(until - time.monotonic(), 0))
        while True:
            with suppress(OutageError):
                condition = crawls.status(self._keys).condition
                if condition == "stopped":
                    return False
                if time.monotonic() >= until if self._home else condition in ("turns", "seeding"):
                    return True
            await asyncio.sleep(0.5)
