"""One run in one process: what comes before the worker's work, beside it and after it."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from signal import SIGTERM
from subprocess import DEVNULL
from typing import Any, cast

from scrapy.crawler import Crawler

from t2s_project.clusters.corrections import relevance_examples
from t2s_project.collector.collector import Collector
from t2s_project.collector.home import home_place
from t2s_project.collector.refresh import revisit
from t2s_project.config.options import Options
from t2s_project.config.stock import changed_settings, import_path
from t2s_project.errors import InputError, T2SError
from t2s_project.export.feeds import export
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import ENDINGS
from t2s_project.runner.processes import start_child
from t2s_project.runner.summary import NoPageError, Summary, why_no_page
from t2s_project.store.model import Correction
from t2s_project.store.store import Store
from t2s_project.worker.worker import INTERRUPTED, Worker

logger = logging.getLogger(__name__)
_TEACHING_SECONDS = 3


@asynccontextmanager
async def worker_processes(
    crawler: Crawler, options: Options, frontier: Frontier
) -> AsyncIterator[None]:
    """For --workers: more processes of the spider, with the same arguments and settings."""
    children, spider = [], cast(Any, crawler.spider)
    if (options.workers or 1) > 1:
        own = {"REDIS_URL": frontier.server.url, "LOG_FILE": None, "T2S_CHILD": frontier.name}
        order = _portable([type(spider), spider.given, changed_settings(crawler.settings) | own])
        children = [start_child(*order, stdout=DEVNULL) for _ in range((options.workers or 1) - 1)]
    try:
        yield
    finally:
        for child in children:
            with suppress(OSError):  # this closes its input, which tells it to finish
                await asyncio.to_thread(child.communicate)
            if child.returncode not in (0, -SIGTERM):
                logger.warning("A worker process has ended with status %s.", child.returncode)


def _portable(value: Any) -> Any:
    """As JSON can carry it to another process, with a class as its import path."""
    if isinstance(value, Mapping):
        return {_portable(key): _portable(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_portable(each) for each in value]
    if isinstance(value, str | int | float | Path | None):
        return os.fspath(value) if isinstance(value, Path) else value
    if isinstance(value, type) and value.__module__ != "__main__" and "." not in value.__qualname__:
        return import_path(value)
    raise InputError(
        f"--workers cannot pass {getattr(value, '__name__', type(value).__name__)} to another "
        "process. Put classes into a module of their own, and other objects into settings.py."
    )


class Run:
    """Away from home there is little to do. The blocking steps may be repeated after an outage."""

    def __init__(self, worker: Worker, collector: Collector | None, options: Options) -> None:
        self._worker, self._collector, self._options = worker, collector, options
        self._frontier, self._call = worker.frontier, worker.frontier.server.call
        self._refreshed_at: float | None = None

    async def begin(self, refresh: bool) -> None:
        """Begin or resume a refresh, if there is one."""
        if self._collector:
            await self._call(self._prepare, self._collector, refresh)

    async def work(self) -> str:
        """A key of ENDINGS, or INTERRUPTED."""
        if (collector := self._collector) is None:
            return await self._worker.run()
        while True:
            async with self._collecting(collector):
                ending = await self._worker.run()
            if ending != "target" or not await self._call(self._falls_short, collector):
                return ending

    def end(self, ending: str) -> Summary:
        """Store, file and export. Raises NoPageError if the run got no page."""
        frontier, collector, out = self._frontier, self._collector, self._options.out
        if collector:
            collector.finish(self._worker.learner.analyzer)
        status, home = frontier.status(), "" if collector else str(home_place(frontier) or "")
        summary = Summary(crawl=frontier.name, ending=ending, status=status, home=home)
        if ending not in (INTERRUPTED, "stopped"):
            if collector:
                frontier.end_refresh()
            if status.pages == 0 and (self._refreshed_at or not status.refreshed):
                raise NoPageError(why_no_page(frontier, status))
        if collector:
            with Store.open(collector.data) as store:
                summary.read_store(store, self._refreshed_at)
                if out and status.unstored and not (summary.counts and summary.counts.pages):
                    raise NoPageError(f"No page was stored: {'; '.join(status.unstored)}.")
                if out:
                    summary.out = out
                    summary.export = export(store, frontier.name, Path(out), self._options.format)
        return summary

    def _prepare(self, collector: Collector, refresh: bool) -> None:
        frontier, plan = self._frontier, self._worker.plan
        is_over = refresh and frontier.status().condition in ENDINGS
        resumed = frontier.state().refreshing and not is_over
        with Store.open(collector.data) as store:
            collector.collect(store)
            refresh = bool(resumed) or (refresh and any(store.counts(frontier.name)))
            if not resumed:
                collector.register(run_started=time.time())
                if refresh:
                    pages = store.revisits(frontier.name)
                    frontier.begin_refresh(plan.limits, map(partial(revisit, plan), pages))
            started = store.options(frontier.name).get("run_started")
            self._refreshed_at = started if refresh else None

    @asynccontextmanager
    async def _collecting(self, collector: Collector) -> AsyncIterator[None]:
        done, thread = threading.Event(), ThreadPoolExecutor(1, "t2s-collector")
        following = asyncio.wrap_future(thread.submit(collector.follow, done))
        teaching = asyncio.ensure_future(self._pass_on_corrections(collector))
        for task in (following, teaching):
            self._worker.watch(task)
        try:
            yield
        finally:
            teaching.cancel()
            done.set()
            await asyncio.wait([following])
            thread.shutdown()

    def _falls_short(self, collector: Collector) -> bool:
        """Whether the final verdicts leave the target unmet, so that the crawl must go on."""
        if self._refreshed_at:
            return False
        collector.finish(self._worker.learner.analyzer)
        with Store.open(collector.data) as store:
            wanted = store.counts(collector.crawl).wanted
        if wanted < self._worker.plan.target:
            self._frontier.recount_on_topic(wanted)
        return wanted < self._worker.plan.target

    async def _pass_on_corrections(self, collector: Collector) -> None:
        """Teach all workers the user's verdicts, also those given while the crawl runs."""
        learner, crawl = self._worker.learner, collector.crawl
        taught: list[Correction] = []
        while True:
            with suppress(T2SError), Store.open(collector.data) as store:
                said = [c for c in store.corrections(crawl) if c.on_topic is not None]
                model = learner.analyzer.scorer.model
                if said != taught and await learner.teach(relevance_examples(store, crawl, model)):
                    taught = said
            await asyncio.sleep(_TEACHING_SECONDS)
