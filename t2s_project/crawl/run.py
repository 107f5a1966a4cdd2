"""One run of a crawl on one node: what comes before the worker's work, beside it and after it."""

import asyncio
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from t2s_project.clusters.corrections import relevance_examples
from t2s_project.crawl.home import Home
from t2s_project.crawl.options import Options
from t2s_project.crawl.plan import read_plan
from t2s_project.crawl.refresh import begin_refresh
from t2s_project.crawl.summary import INTERRUPTED, NoPageError, Summary, why_no_page
from t2s_project.crawl.worker import Worker
from t2s_project.errors import T2SError
from t2s_project.export.feeds import export
from t2s_project.frontier import crawls
from t2s_project.frontier.leases import ENDINGS
from t2s_project.store.model import Correction
from t2s_project.store.store import Store

_TEACHING_SECONDS = 3


class Run:
    """Away from home there is little to do. Each step may be repeated after an outage."""

    def __init__(self, worker: Worker, home: Home | None, options: Options) -> None:
        self.beside = ExitStack()  # what lasts for as long as the worker works
        self._worker, self._keys, self._home, self._options = worker, worker.keys, home, options
        self._refreshed_at: float | None = None

    def begin(self, refresh: bool) -> None:
        """Begin or resume a refresh if there is one, and start collecting."""
        if home := self._home:
            self._prepare(home, refresh)
            loop = asyncio.get_running_loop()
            self.beside.enter_context(
                home.collecting(lambda error: loop.call_soon_threadsafe(self._worker.fail, error))
            )
            self.beside.callback(loop.create_task(self._pass_on_corrections(home)).cancel)

    def falls_short(self) -> bool:
        """Whether the final verdicts leave the target unmet, so that the crawl must go on."""
        if self._home is None or self._refreshed_at:
            return False
        self._home.finish(self._worker.analyst)
        with Store.open(self._home.data) as store:
            wanted = store.counts(self._keys.crawl).wanted
        if wanted >= self._worker.plan.target:
            return False
        crawls.set_facts(self._keys, on_topic=wanted)
        return True

    def end(self, ending: str) -> Summary:
        """Store, file and export. Raises NoPageError if the run got no page."""
        keys, home, out = self._keys, self._home, self._options.out
        self.beside.close()
        if home:
            home.finish(self._worker.analyst)
        summary = Summary(crawl=keys.crawl, ending=ending, status=crawls.status(keys))
        if ending not in (INTERRUPTED, "stopped"):
            if home:
                crawls.set_facts(keys, refreshing=0)
            if summary.status.pages == 0 and (self._refreshed_at or not summary.status.refreshed):
                raise NoPageError(why_no_page(keys, summary.status))
        if home:
            with Store.open(home.data) as store:
                summary.read_store(store, self._refreshed_at)
                if out:
                    summary.out = out
                    summary.export = export(store, keys.crawl, Path(out), self._options.format)
        return summary

    def _prepare(self, home: Home, refresh: bool) -> None:
        keys = self._keys
        begun = crawls.fact(keys, "refreshing") == "1"
        resumed = begun and not (refresh and crawls.status(keys).condition in ENDINGS)
        with Store.open(home.data) as store:
            while refresh and home.collect(store):
                pass
            refresh = resumed or (refresh and any(store.counts(keys.crawl)))
            if not resumed:
                home.enrol(run_started=time.time())
                if refresh:
                    begin_refresh(keys, read_plan(keys), store)
            self._refreshed_at = store.options(keys.crawl).get("run_started") if refresh else None

    async def _pass_on_corrections(self, home: Home) -> None:
        """Teach all workers the user's verdicts, also those given while the crawl runs."""
        taught: list[Correction] = []
        while True:
            with suppress(T2SError), Store.open(home.data) as store:
                said = [c for c in store.corrections(home.crawl) if c.on_topic is not None]
                if said != taught and self._worker.learning.teach(
                    relevance_examples(store, home.crawl, self._worker.analyst.scorer.model)
                ):
                    taught = said
            await asyncio.sleep(_TEACHING_SECONDS)
