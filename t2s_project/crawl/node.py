"""One process's part in a crawl, from reading its options to its last summary."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from scrapy.crawler import Crawler

from t2s_project.crawl import connect, seeding
from t2s_project.crawl.client import Client
from t2s_project.crawl.helpers import helpers
from t2s_project.crawl.home import Home, is_or_becomes_home
from t2s_project.crawl.joining import Joining
from t2s_project.crawl.options import Options, seconds, slug
from t2s_project.crawl.plan import given_seeds, read_plan
from t2s_project.crawl.refresh import offer_newly_allowed
from t2s_project.crawl.render import chromium
from t2s_project.crawl.run import Run
from t2s_project.crawl.settings import number
from t2s_project.crawl.summary import INTERRUPTED, NoPageError, Summary
from t2s_project.crawl.worker import Worker
from t2s_project.errors import InputError
from t2s_project.export.feeds import check_target
from t2s_project.frontier import crawls
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import redacted, risks
from t2s_project.frontier.scripts import OutageError, patiently
from t2s_project.scoring.topic.summary import reading
from t2s_project.terminal import plain

logger = logging.getLogger(__name__)
_STARTING_PATIENCE = 4  # seconds: enough for a restart of Redis, and short for a mistyped URL


class AlreadyRunning(Exception):
    """A scheduled run found the last one still at work."""


class Node:
    """Call `open`, then `work`, and `close` whatever became of them.

    `report` gets each run's summary. It is None in a process that --workers has started.
    """

    worker: Worker

    def __init__(
        self, crawler: Crawler, options: Options, report: Callable[[Summary], None] | None
    ) -> None:
        self._crawler, self._settings = crawler, crawler.settings
        self._options, self._report = options, report
        self._patience = number(self._settings, "T2S_REDIS_WAIT")
        self._data = Path(options.data or connect.DEFAULT_DATA)
        # On a shared Redis, only a folder that the user has named can be a home.
        self._may_be_home = bool(options.data or not connect.shared_url(self._settings))
        self._home: Home | None = None
        self._run: Run | None = None  # while it is unfinished
        self._stack = ExitStack()

    async def open(self) -> None:
        """Connect, and create or join the crawl."""
        options, settings, enter = self._options, self._settings, self._stack.enter_context
        seeds, name = given_seeds(options), self._name()
        self._check(name)
        shared = connect.shared_url(settings) or connect.remembered_url(self._data, name)
        server = await patiently(
            lambda: enter(connect.keyspace(settings, shared, self._data)), _STARTING_PATIENCE
        )
        keys = self._keys = server.of(name)
        for risk in risks(keys.server) if shared and self._report else ():
            logger.warning("%s", risk)
        claims = enter(closing(Claims(keys.of(""))))
        client = Client(self._crawler, keys, claims)
        enter(client.guarding())
        joining = Joining(keys, options, seeds, settings, self._data if self._may_be_home else None)
        analyst = await joining.enter(client)
        if self._report:
            logger.info("%s", plain(reading(analyst.definition.topic)))
        self._move_in(shared)
        self._apply_options(joining, analyst.definition.topic.spec.strategy, seeds)
        capacity = settings.getint("CONCURRENT_REQUESTS") or 100
        self.worker = enter(
            closing(Worker(keys, claims, client, analyst, capacity, self._patience))
        )
        claims.announce(keys)

    async def work(self) -> None:
        """Run the crawl to its end; with --every, again and again until it is stopped."""
        every, refresh = self._options.every, self._options.refresh
        while True:
            next_run = time.monotonic() + (seconds(every) if every else 0)
            await self._work_once(refresh)
            if not (every and await self._rest(next_run)):
                return
            refresh = True

    def close(self, *, tidy: bool) -> None:
        """Let go of everything. With `tidy`, a run that was cut short still gets its feeds."""
        with self._stack:
            if self._run:
                with self._run.beside:
                    self.worker.close()
                    if tidy and self._report:
                        self._report(self._run.end(INTERRUPTED))

    async def _work_once(self, refresh: bool) -> None:
        run = self._run = Run(self.worker, self._home, self._options)
        await patiently(partial(run.begin, refresh), self._patience)
        count, spider = self._options.workers - 1, self._crawler.spidercls
        run.beside.enter_context(helpers(count, spider, self._settings, self._keys))
        ending = await self.worker.run()
        while ending == "target" and await patiently(run.falls_short, self._patience):
            ending = await self.worker.run()
        try:
            if self._report:
                self._report(await patiently(partial(run.end, ending), self._patience))
        except NoPageError as error:
            if not (self._options.every and crawls.status(self._keys).refreshed):
                raise
            logger.warning("%s", error)  # a site that is down tonight must not end the schedule
        self._run = None

    def _name(self) -> str:
        options = self._options
        if options.crawl or options.subject:
            return options.crawl or slug(options.subject)
        if not (connect.has_store(self._data) or connect.shared_url(self._settings)):
            raise InputError("Give a query to start a crawl, or the name of a crawl to join.")
        return connect.only_crawl(self._settings, self._data)

    def _check(self, name: str) -> None:
        """Refuse now what would fail after the crawl."""
        options = self._options
        if self._data.exists() and not self._data.is_dir():
            raise InputError(f"The data folder {self._data} is a file. Give --data a folder.")
        if options.out:
            check_target(Path(options.out), options.format, name)
        if options.render == "auto":
            chromium()
        if options.workers > 1 and self._settings.getdict("FEEDS"):
            raise InputError(
                "A Scrapy feed gets one process's pages only. With workers, use out=DIR."
            )

    def _move_in(self, shared: str) -> None:
        options = self._options
        if not (self._may_be_home and is_or_becomes_home(self._keys, self._data)):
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

    def _apply_options(self, joining: Joining, strategy: str, seeds: list[str]) -> None:
        old = read_plan(self._keys)
        new = joining.amend(strategy)
        if new.render == "auto":  # another node may have asked for it
            chromium()
        seeding.plant(self._keys, new, seeds)
        if self._home:
            offer_newly_allowed(self._home, old, new)
        if self._options.subject or self._home:
            self._keys.run("restart")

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
