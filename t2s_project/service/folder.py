"""The data folder as the server holds it: what stays loaded between requests."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from t2s_project.collector.home import has_store
from t2s_project.config.settings import load_settings
from t2s_project.errors import InputError, T2SError
from t2s_project.metadata.proposals import Suggestion
from t2s_project.reports.report_figures import Figures, crawl_figures
from t2s_project.reports.sitemap import stored_map
from t2s_project.scoring.topic.summary import describe
from t2s_project.search.model import Filters, Results
from t2s_project.search.searcher import Searcher
from t2s_project.service.cache import Cache, Cached
from t2s_project.service.jobs import Jobs
from t2s_project.service.runs import CrawlProcesses
from t2s_project.service.sittings import Reviews
from t2s_project.service.suggesting import suggest_in_time
from t2s_project.service.watch import Watch
from t2s_project.sitemap.model import SiteMap
from t2s_project.store.privacy import has_login
from t2s_project.store.store import Store
from t2s_project.worker.analysis import PageAnalyzer

T = TypeVar("T")

MAPPED_PAGES = 1000
PATIENT = 5.0  # seconds that a program waits for Redis, or for a result that is up to date
_CLOSING_SECONDS = 20
_KEPT_ANALYZERS = 4


class NotFound(InputError):
    """The address names nothing."""


class Outdated(InputError):
    """The request was made for a state that has since changed."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def crawl_id(store: Store, crawl: str) -> str:
    """A crawl that takes a deleted one's name has another."""
    return store.note(crawl, "id").decode() or store.id


class Folder:
    """For all threads. It may have no store yet, and looking at it makes none."""

    def __init__(self, data: Path) -> None:
        if data.exists() and not data.is_dir():
            raise InputError(f"The data folder {data} is a file. Give --data a folder.")
        self.data, self.settings, self.runs = data, load_settings(), CrawlProcesses(data)
        self._watches: dict[str, Watch] = {}
        self._jobs: dict[str, Jobs] = {}
        self.reviews = Reviews(data)
        self._figures = Cache[Figures](1000)
        self._suggestions = Cache[list[Suggestion]](8)
        self._maps = Cache[SiteMap](16)
        self._page_analyzers: dict[tuple[str, int], PageAnalyzer] = {}
        self._analysing = threading.Lock()
        self._searching = ThreadPoolExecutor(1, "t2s-search")  # a searcher serves one thread

    def crawl_names(self) -> list[str]:
        if not has_store(self.data):
            return []
        with Store.open(self.data) as store:
            return store.crawl_names()

    def is_private(self) -> bool:
        """Whether it holds pages from behind a login."""
        if not has_store(self.data):
            return False
        with Store.open(self.data) as store:
            return any(has_login(store, crawl) for crawl in store.crawl_names())

    @contextmanager
    def store(self, crawl: str | None = None) -> Iterator[Store]:
        """A handle for the calling thread. Raises NotFound unless it has the crawl."""
        if not has_store(self.data):
            raise NotFound("This data folder has no crawl yet.")
        with Store.open(self.data) as store:
            if crawl is not None and crawl not in store.crawl_names():
                raise NotFound(f"There is no crawl named {crawl!r}.")
            yield store

    def version(self, crawl: str) -> str:
        """Differs after any change to the crawl, its pages or its corrections."""
        with self.store(crawl) as store:
            return digest(crawl_id(store, crawl), store.version(crawl), *store.corrections(crawl))

    def watch(self, crawl: str) -> Watch:
        return self._watches.setdefault(crawl, Watch(self.settings, self.data, crawl))

    def jobs(self, crawl: str) -> Jobs:
        return self._jobs.setdefault(crawl, Jobs())

    def forget(self, crawl: str) -> None:
        """Let go of a crawl that has been deleted."""
        self.watch(crawl).close()
        self._watches.pop(crawl, None)
        self._jobs.pop(crawl, None)
        self.runs.forget(crawl)

    def figures(self, crawl: str) -> tuple[Figures, bool]:
        """The counts, and whether they are current; a large crawl's can be seconds behind."""
        figures, current = self.cached(self._figures, crawl_figures, crawl)
        assert figures is not None
        return figures, current

    def suggestions(self, crawl: str, timeout: float | None) -> Cached[list[Suggestion]]:
        return self.cached(self._suggestions, suggest_in_time, crawl, timeout=timeout)

    def site_map(self, crawl: str, host: str, timeout: float) -> Cached[SiteMap]:
        def make(store: Store, crawl: str) -> SiteMap:
            return stored_map(store, crawl, host or None, max_pages=MAPPED_PAGES)

        return self.cached(self._maps, make, crawl, host, timeout)

    def cached(
        self,
        cache: Cache[T],
        make: Callable[[Store, str], T],
        crawl: str,
        part: Hashable = "",
        timeout: float | None = None,
    ) -> Cached[T]:
        """What `make` gives for the crawl as it is; or an earlier result, if that takes long."""

        def work() -> T:
            with self.store(crawl) as store:
                return make(store, crawl)

        with self.store(crawl) as store:
            key = crawl, part, crawl_id(store, crawl)
        return cache.get(key, self.version(crawl), work, timeout, insist=(timeout or 0) >= PATIENT)

    @contextmanager
    def page_analyzer(self, store: Store, crawl: str) -> Iterator[PageAnalyzer]:
        """The crawl's topic and filer, for one thread at a time."""
        info = store.crawl(crawl)
        key = crawl, hash((info.topic, info.knowledge))
        with self._analysing:
            page_analyzer = self._page_analyzers.pop(key, None) or PageAnalyzer.for_crawl(info)
            self._page_analyzers[key] = page_analyzer
            if len(self._page_analyzers) > _KEPT_ANALYZERS:
                del self._page_analyzers[next(iter(self._page_analyzers))]
            yield page_analyzer

    def search(self, text: str, filters: Filters, limit: int, offset: int = 0) -> Results:
        if not (text.strip() and has_store(self.data)):
            return Results([], 0, False, {})
        return self._searching.submit(
            lambda: self._searcher.search(text, filters, limit=limit, offset=offset)
        ).result()

    def warm_up(self) -> threading.Thread:
        """Start to load what the first views will need."""
        thread = threading.Thread(target=self._warm_up, args=(self.crawl_names(),), daemon=True)
        thread.start()
        return thread

    def close(self) -> None:
        self.runs.close()
        for watch in list(self._watches.values()):
            watch.close()
        for jobs in list(self._jobs.values()):
            jobs.wait(_CLOSING_SECONDS)

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(Store.open(self.data))

    def _warm_up(self, crawls: list[str]) -> None:
        with suppress(T2SError):  # the view that meets the fault again will show it
            queries = [self.figures(crawl)[0].query for crawl in crawls]
            for crawl, query in zip(crawls[:_KEPT_ANALYZERS], queries, strict=False):
                # A class's own name would be looked up, and leave the filer's tables unbuilt.
                self.search(f"{query} today", Filters(), 1)
                with self.store() as store, self.page_analyzer(store, crawl) as page_analyzer:
                    page_analyzer.filer.place_query(query)
                    describe(page_analyzer.definition.topic, page_analyzer.analyzer)
