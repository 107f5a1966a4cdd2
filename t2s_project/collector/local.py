"""A store for the pages of a spider that has no frontier."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.collector.collector import file_finally
from t2s_project.config.options import DEFAULT_DATA, Options, slug
from t2s_project.config.topic import Definition, check_agreement, sources, unpacked
from t2s_project.export.feeds import check_target, export
from t2s_project.export.since import note_run_end, note_run_start
from t2s_project.reports.counts import some
from t2s_project.store.model import CrawlInfo
from t2s_project.store.records import Record
from t2s_project.store.store import Store
from t2s_project.worker.analysis import PageAnalyzer, ScoredPage


class LocalStore:
    """It has a thread of its own. `definition` is the stored one, if the crawl is stored."""

    def __init__(self, options: Options, definition: Definition) -> None:
        self._options, self._data = options, Path(options.data or DEFAULT_DATA)
        self._crawl = crawl = options.crawl or slug(options.subject)
        self._waiting: deque[Record] = deque()
        if options.out:
            check_target(Path(options.out), options.format, crawl)
        with Store.open(self._data, create=True) as store, store.transaction():
            info = CrawlInfo(
                crawl, definition.topic.spec.query or options.subject, *definition.packed()
            )
            info = store.crawl(crawl) if crawl in store.crawl_names() else info
            self.definition = unpacked(info.topic, info.knowledge)
            check_agreement(options, crawl, self.definition, sources(options), definition.knowledge)
            store.save_crawl(replace(info, options=info.options | {"run_started": time.time()}))
            note_run_start(store, crawl)
            self._duplicates = store.originals(crawl)
        self._thread = ThreadPoolExecutor(1, "t2s-store")
        self._store = self._thread.submit(Store.open, self._data).result()

    async def add(self, page: ScoredPage, found_via: str, depth: int) -> None:
        """The page is on disk on return. Those that come during one write share the next."""
        page.duplicate_of = self._duplicates.find_original(page.document.url, page.fingerprint)
        self._waiting.append(page.to_record(found_via, depth))
        await asyncio.wrap_future(self._thread.submit(self._write))

    async def finish(self, analyzer: PageAnalyzer) -> str:
        """File the pages and write the feeds. Returns a line for the log."""
        return await asyncio.wrap_future(self._thread.submit(self._finish, analyzer))

    def _finish(self, analyzer: PageAnalyzer) -> str:
        with self._store as store:
            topic = msgpack.encode(analyzer.definition.topic)  # its language may have been settled
            store.save_crawl(replace(store.crawl(self._crawl), topic=topic))
            store.settle(self._crawl)
            file_finally(store, self._crawl, analyzer)
            note_run_end(store, self._crawl)
            counts = store.counts(self._crawl)
            if out := self._options.out:
                export(store, self._crawl, Path(out), self._options.format)
        feeds = f" The feeds are in {out}." if out else ""
        return f"{some(counts.pages, 'page')} in {self._data}, {counts.on_topic:,} on topic.{feeds}"

    def _write(self) -> None:
        if batch := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            self._store.add(self._crawl, batch)
