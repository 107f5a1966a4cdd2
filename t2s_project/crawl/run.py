"""One run in one process: what comes before the worker's work, beside it and after it."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial

from t2s_project.clusters.corrections import answers_of, relevance_examples
from t2s_project.config.options import Options
from t2s_project.crawl.collector import Collector
from t2s_project.crawl.connect import SITE_MAP
from t2s_project.crawl.fetch.policies import PolicyReader, note_archived_rules
from t2s_project.crawl.home import home_place
from t2s_project.crawl.judge import Judging, check_judge
from t2s_project.crawl.naming import ModelNamer
from t2s_project.crawl.rebuild import dead_seeds
from t2s_project.crawl.refresh import revisit, revisits
from t2s_project.crawl.summary import Summary, why_given_up, why_no_page, why_unread
from t2s_project.crawl.worker import INTERRUPTED, Worker
from t2s_project.errors import Shortfall, T2SError
from t2s_project.export.bucket import destination
from t2s_project.export.feeds import export
from t2s_project.export.folder import FeedOptions
from t2s_project.export.since import note_run_end, note_run_start
from t2s_project.frontier.messages import ENDINGS
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.quarantine import Settled
from t2s_project.store.store import Store

logger = logging.getLogger(__name__)
_TEACHING_SECONDS = 3
_USUAL_PAGES = 1000  # over which a judge spreads its questions, in a crawl without a budget
_RESUMABLE_SECONDS = 3600  # after that, what a refresh has seen before it was cut short is old


class Run:
    """Away from home there is little to do. The blocking steps may be repeated after an outage."""

    def __init__(self, worker: Worker, collector: Collector | None, options: Options) -> None:
        self._worker, self._collector, self._options = worker, collector, options
        self._frontier, self._call = worker.frontier, worker.frontier.server.call
        self._refreshed_at: float | None = None
        self._woken: set[str] = set()
        self._stalled = 0  # archives that earlier runs could not read, and this one was not given
        self._answered = asyncio.Event()
        self._namer: ModelNamer | None = None
        self._policies: PolicyReader | None = None

    @property
    def feed_options(self) -> FeedOptions:
        return FeedOptions(languages=self._worker.plan.page_languages)

    async def begin(self, refresh: bool) -> None:
        """Begin or resume a refresh, if there is one."""
        if collector := self._collector:
            await self._call(self._prepare, collector, refresh)
            if not (SITE_MAP.fullmatch(collector.crawl) or self._worker.plan.archives):
                where = self._frontier, collector.data
                self._policies = PolicyReader(self._worker.client, *where, self._refreshed_at)

    async def work(self) -> str:
        """A key of ENDINGS, or INTERRUPTED."""
        if (collector := self._collector) is None:
            return await self._worker.run()
        while True:
            async with self._collecting(collector):
                judging, ending = self._start_judge(collector), INTERRUPTED
                try:
                    ending = await self._worker.run()
                finally:
                    if judging:
                        is_hurried = ending in (INTERRUPTED, "stopped")
                        await asyncio.to_thread(judging.finish, is_hurried=is_hurried)
                        self._namer = None if is_hurried else judging.namer()
            more = self._wake_gone if self._refreshed_at else self._falls_short
            if not await self._call(more, collector, ending):
                return ending

    async def end(self, ending: str) -> Summary:
        """Store, file and export. Raises T2SError if the crawl has no page at all."""
        is_whole, settled = ending not in (INTERRUPTED, "stopped"), None
        if collector := self._collector:
            analyzer = self._worker.learner.analyzer
            finish = partial(collector.finish, analyzer, is_whole=is_whole, namer=self._namer)
            settled = await self._call(finish)
        if self._policies:
            await self._policies.finish(may_ask=is_whole)
        return await self._call(self._conclude, ending, is_whole, settled)

    def close(self) -> None:
        if self._policies:
            self._policies.cancel()

    def _conclude(self, ending: str, is_whole: bool, settled: Settled | None) -> Summary:
        frontier, collector = self._frontier, self._collector
        status, home = frontier.status(), "" if collector else str(home_place(frontier) or "")
        summary = Summary(
            crawl=frontier.name, ending=ending, status=status, home=home, settled=settled
        )
        summary.renders = self._worker.plan.render == "auto"
        summary.moved = collector.moved if collector else None
        if self._worker.plan.has_login:
            summary.skipped = frontier.count_skipped()
        if is_whole and collector:
            frontier.end_refresh()
        if is_whole and status.pages == 0 and not status.refreshed:
            raise Shortfall(why_no_page(frontier, status))
        if collector and collector.lockout and self._refreshed_at:
            causes = "" if status.pages else why_no_page(frontier, status)
            summary.failure = f"{collector.lockout} {causes}".strip()
        elif is_whole and status.pages == 0 and self._refreshed_at:
            summary.failure = why_no_page(frontier, status)
        elif ending == "unreachable":
            summary.failure = why_given_up(frontier, status)
        elif is_whole and status.reading and status.reading.stalled > self._stalled:
            summary.failure = why_unread(frontier)
        if collector:
            with Store.open(collector.data) as store:
                if status.reading:
                    note_archived_rules(store, frontier)
                summary.read_store(store, self._refreshed_at)
                self._export(store, summary)
                summary.dead_seeds = dead_seeds(frontier, store)
                if is_whole and not summary.failure:
                    note_run_end(store, frontier.name)
        return summary

    def _export(self, store: Store, summary: Summary) -> None:
        options, unstored = self._options, summary.status.unstored
        if not options.out:
            return
        if unstored and not (summary.counts and summary.counts.pages):
            raise Shortfall(f"No page was stored: {'; '.join(unstored)}.")
        summary.out, out = options.out, destination(options.out, self._worker.settings)
        chosen, is_unattended = self.feed_options, options.is_unattended
        summary.export = export(
            store, summary.crawl, out, options.format, chosen, set_aside=is_unattended
        )

    def _prepare(self, collector: Collector, refresh: bool) -> None:
        frontier, plan, crawl = self._frontier, self._worker.plan, collector.crawl
        collector.note_failure("")
        state, reading = frontier.state(), frontier.status().reading if plan.archives else None
        self._stalled = reading.stalled if reading else 0
        is_stale = time.time() - state.tended / 1000 > _RESUMABLE_SECONDS
        is_over = refresh and (is_stale or frontier.status().condition in ENDINGS)
        resumed = bool(state.refreshing) and not is_over
        with Store.open(collector.data) as store:
            collector.collect(store)
            note_run_start(store, crawl)
            is_refresh = resumed or (refresh and any(store.counts(crawl)))
            if not resumed:
                collector.register(run_started=time.time(), workers=self._options.workers or 1)
            if is_refresh and not resumed:
                store.begin_refresh(crawl)
                frontier.begin_refresh(plan.limits, partial(revisits, plan, store.revisits(crawl)))
            elif refresh and not is_refresh:  # its first run has failed
                frontier.requeue_failures("retry")
                frontier.restart()
            elif not is_refresh:  # final verdicts and answers have changed what counts for a target
                frontier.recount_on_topic(store.counts(crawl).wanted)
            self._refreshed_at = store.options(crawl).get("run_started") if is_refresh else None

    def _wake_gone(self, collector: Collector, ending: str) -> bool:
        """Whether pages of this refresh have gained links to gone ones, which are then queued."""
        if ending not in ("empty", "unreachable", "dry"):
            return False
        with Store.open(collector.data) as store:
            collector.collect(store)
            due = store.gone(collector.crawl, due_before=self._refreshed_at)
            pages = [page for page in due if page.url not in self._woken]
        self._frontier.revisit(revisit(self._worker.plan, page) for page in pages)
        self._woken.update(page.url for page in pages)
        return bool(pages)

    @asynccontextmanager
    async def _collecting(self, collector: Collector) -> AsyncIterator[None]:
        worker, done = self._worker, threading.Event()
        thread = ThreadPoolExecutor(1, "t2s-collector")
        following = asyncio.wrap_future(
            thread.submit(
                collector.follow, done, asyncio.get_running_loop(), bool(self._options.judge)
            )
        )
        beside = [asyncio.ensure_future(self._pass_on_answers(collector))]
        if self._policies:
            beside.append(asyncio.ensure_future(self._policies.follow(lambda: worker.is_halted)))
        for task in (following, *beside):
            worker.watch(task)
        try:
            yield
        finally:
            for task in beside:
                task.cancel()
            done.set()
            await asyncio.wait([following])
            thread.shutdown()

    def _falls_short(self, collector: Collector, ending: str) -> bool:
        """Whether the final verdicts leave the target unmet, so that the crawl must go on."""
        if ending != "target":
            return False
        collector.finish(self._worker.learner.analyzer, is_whole=False, namer=self._namer)
        with Store.open(collector.data) as store:
            wanted = store.counts(collector.crawl).wanted
        if wanted < self._worker.plan.target:
            self._frontier.recount_on_topic(wanted)
        return wanted < self._worker.plan.target

    async def _pass_on_answers(self, collector: Collector) -> None:
        """Teach all workers the answers, also those given while the crawl runs."""
        learner, crawl = self._worker.learner, collector.crawl
        taught: object = {}, ""
        while True:
            self._answered.clear()
            with suppress(T2SError), Store.open(collector.data) as store:
                said = answers_of(store, crawl), ModelAnswers(store, crawl).description()
                model = learner.analyzer.scorer.model
                if said != taught or (said == ({}, "") and model.state.corrections):
                    if await learner.teach(relevance_examples(store, crawl, model)):
                        taught = said
                    else:  # another training came first
                        self._answered.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._answered.wait(), _TEACHING_SECONDS)

    def _start_judge(self, collector: Collector) -> Judging | None:
        options, worker, loop = self._options, self._worker, asyncio.get_running_loop()
        if not (endpoint := check_judge(options.judge, options.judge_model, options.judge_budget)):
            return None

        def answered() -> None:
            with suppress(RuntimeError):  # the process is ending
                loop.call_soon_threadsafe(self._answered.set)

        budgets = options.judge_budget, worker.plan.budget or _USUAL_PAGES
        judging = Judging(
            endpoint,
            (collector.data, collector.crawl),
            budgets,
            lambda: worker.learner.analyzer.scorer.fork(),
            answered,
        )
        judging.start()
        return judging
