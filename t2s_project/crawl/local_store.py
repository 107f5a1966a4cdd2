"""A store for the pages of a spider that has no frontier. Several processes may share it."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace
from scrapy.settings import BaseSettings

from t2s_project.config.options import DEFAULT_DATA, Options, slug
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.collector import file_finally, reads_alike, settle_language
from t2s_project.crawl.home import source_of
from t2s_project.crawl.topic import Definition, check_agreement, sources, unpacked
from t2s_project.export.bucket import destination
from t2s_project.export.feeds import check_target, export
from t2s_project.export.since import note_run_end, note_run_start
from t2s_project.reports.kinds import kind_lines, shell_lines
from t2s_project.store import privacy
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import CrawlInfo, Moved
from t2s_project.store.outlines import stored_templates
from t2s_project.store.quarantine import Settled
from t2s_project.store.records import Record, Visit, VisitResult
from t2s_project.store.rights import amend_policies
from t2s_project.store.store import Store
from t2s_project.terminal import some


class LocalStore:
    """It has a thread of its own. `definition` is the stored one, if the crawl is stored.

    Processes that overlap make one run, from the start of the first to the end of the last.
    """

    def __init__(self, options: Options, definition: Definition, settings: BaseSettings) -> None:
        self._out = destination(options.out, settings) if options.out else None
        self._options, self._data = options, Path(options.data or DEFAULT_DATA)
        self._crawl = options.crawl or slug(options.subject)
        self._waiting: deque[Record | Visit] = deque()
        self._run, self._feeds = ExitStack(), ExitStack()
        if out := self._out:
            check_target(out, options.format, self._crawl)
        if isinstance(out, Path):
            self._data = self._feeds.enter_context(source_of(out, self._data, bool(options.data)))
        with Store.open(self._data, create=True) as store:
            self.definition = self._join(store, definition)
            self.has_login = privacy.has_login(store, self._crawl)
            self._is_private = False
            self.originals = store.originals(self._crawl)
            self.templates = stored_templates(store, self._crawl)
            self.parents = store.parents(self._crawl)
        self._thread = ThreadPoolExecutor(1, "t2s-store")
        self._store = self._thread.submit(Store.open, self._data).result()

    async def add(self, record: Record) -> None:
        """The page is on disk on return. Those that come during one write share the next."""
        self._waiting.append(record)
        await asyncio.wrap_future(self._thread.submit(self._write))

    def note(self, url: str, result: VisitResult, moved_to: str = "") -> None:
        """An answer that is no page. It is written with the next page, or at the end."""
        visit = Visit(url=url, fetched_at=time.time(), result=result, moved_to=moved_to)
        self._waiting.append(visit)

    async def amend_policy(self, origin: str, **fields: object) -> None:
        found = self._store, self._crawl, {origin: fields}
        await asyncio.wrap_future(self._thread.submit(amend_policies, *found))

    async def finish(self, analyzer: PageAnalyzer, is_whole: bool) -> tuple[str, Moved]:
        """File the pages and write the feeds. Returns a line for the log, and what has moved."""
        return await asyncio.wrap_future(self._thread.submit(self._finish, analyzer, is_whole))

    def _join(self, store: Store, definition: Definition) -> Definition:
        options, crawl = self._options, self._crawl
        with crawl_lock(self._data, crawl, "store"), store.transaction():
            query = definition.topic.spec.query or options.subject
            is_known = crawl in store.crawl_names()
            info = store.crawl(crawl) if is_known else CrawlInfo(crawl, query, *definition.packed())
            stored = unpacked(info.topic, info.knowledge)
            check_agreement(options, crawl, stored, sources(options), definition.knowledge)
            if self._is_alone() or not is_known:
                store.save_crawl(replace(info, options=info.options | {"run_started": time.time()}))
                store.begin_refresh(crawl)
                note_run_start(store, crawl)
            self._run.enter_context(crawl_lock(self._data, crawl, "run", wait=False, shared=True))
        return stored

    def _finish(self, analyzer: PageAnalyzer, is_whole: bool) -> tuple[str, Moved]:
        crawl, settled = self._crawl, Settled()
        with self._feeds, self._store as store:
            self._write()
            with crawl_lock(self._data, crawl, "store"):
                self._run.close()
                settle_language(store, crawl, analyzer.definition.topic)
                if is_over := is_whole and self._is_alone():
                    settled = store.settle(crawl)
                moved = file_finally(store, crawl, analyzer)
                if is_over:
                    note_run_end(store, crawl)
                counts = store.counts(crawl)
            out, format = self._out, self._options.format
            rights = export(store, crawl, out, format).rights_lines() if out else []
        line = f"{some(counts.pages, 'page')} in {self._data}, {counts.on_topic:,} on topic."
        line = " ".join([line, *kind_lines(counts), *shell_lines(counts), *rights])
        if held := sum(settled.held.values()):
            line += (
                f" {held:,} seem to have vanished at once, and stay until a later run confirms it."
            )
        return f"{line} The feeds are in {out}." if out else line, moved

    def _is_alone(self) -> bool:
        with crawl_lock(self._data, self._crawl, "run", wait=False) as is_alone:
            return is_alone

    def _write(self) -> None:
        if self.has_login and not self._is_private:
            privacy.note_login(self._store, self._crawl)
            self._is_private = True
        if batch := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            with crawl_lock(self._data, self._crawl, "store"):  # another process may be filing
                self._store.add(self._crawl, batch, reads_alike)
