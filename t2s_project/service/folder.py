"""A data folder as a server holds it: what stays loaded between requests."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from t2s_project.collector.home import has_store
from t2s_project.errors import InputError, NotFound, T2SError
from t2s_project.metadata.proposals import Suggestion
from t2s_project.reports.report import Figures, crawl_figures
from t2s_project.scoring.topic.summary import describe
from t2s_project.search.model import RankedHits
from t2s_project.service.background import UNTIL_DONE, Background, Latest
from t2s_project.service.corpus import Corpus
from t2s_project.service.crawls import Crawls, Report
from t2s_project.service.orders import RejudgeOrder, Search
from t2s_project.service.runs import CrawlProcesses
from t2s_project.service.schemas import Cluster, Hit, Rejudgement, SearchResults
from t2s_project.sitemap.model import SiteMap
from t2s_project.worker.analysis import PageAnalyzer

T = TypeVar("T")

MAPPED_PAGES = 1000
READ_PAGES = 2000  # for suggestions
_KEPT_ANALYZERS = 4
_BUSY_SECONDS, _SHARED_SECONDS = 1.0, 10.0  # for which a report from Redis is current


@dataclass
class Rejudging:
    """A change of topic, or its preview, that goes on after the request for it."""

    order: RejudgeOrder
    result: Future[Rejudgement] = field(init=False)
    version: str = ""  # of the crawl, once it is done


class DataFolder:
    """For all threads. It may have no store yet, and looking at it makes none."""

    def __init__(self, data: Path) -> None:
        if data.exists() and not data.is_dir():
            raise InputError(f"The data folder {data} is a file. Give --data a folder.")
        self.data, self.crawls, self.runs = data, Crawls(data), CrawlProcesses(data)
        self.rejudgings: dict[str, Rejudging] = {}  # each crawl's latest
        self.steerings = Counter[str]()  # after each, Redis is asked again
        self._small = lru_cache(2000)(lambda *key: Background[Any]())
        self._large = lru_cache(24)(lambda *key: Background[Any]())
        self._page_analyzers: dict[tuple[str, int], PageAnalyzer] = {}
        self._analysing = threading.Lock()
        self._searching = ThreadPoolExecutor(1, "t2s-search")  # a searcher serves one thread

    def is_private(self) -> bool:
        """Whether it holds pages from behind a login."""
        with suppress(NotFound), self.corpus() as corpus:
            return corpus.is_private()
        return False

    @contextmanager
    def corpus(self, crawl: str | None = None) -> Iterator[Corpus]:
        """For the calling thread. Raises NotFound unless the store has the crawl."""
        if not has_store(self.data):
            raise NotFound("This data folder has no crawl yet.")
        with Corpus.open(self.data, crawl) as corpus:
            if crawl is not None and crawl not in corpus.crawl_names():
                raise NotFound(f"There is no crawl named {crawl!r}.")
            yield corpus

    @contextmanager
    def corpus_with(self, page: int) -> Iterator[Corpus]:
        """That of the crawl which has this page."""
        with self.corpus() as corpus:
            yield corpus.of(corpus.page(page).crawl)

    def require_redis(self, crawl: str) -> None:
        if not self.crawls.has_redis(crawl):
            raise T2SError("The data folder no longer holds this crawl's queue.")

    def report(self, corpus: Corpus, timeout: float) -> Latest[Report | str]:
        """What the crawl's Redis says, or why it says nothing."""

        def ask() -> Report | str:
            try:
                self.require_redis(crawl)
                return self.crawls.report(crawl)
            except (T2SError, OSError) as error:
                return str(error)

        crawl, written, max_age = corpus.crawl, 0, _SHARED_SECONDS
        reports: Background[Report | str] = self._small("report", crawl, corpus.id)
        # Asking a private Redis means starting it, but its append-only file shows any change.
        with suppress(OSError):
            if not self.crawls.is_shared(crawl):
                files = self.data.glob("redis/**/*.aof")
                written, max_age = max((f.stat().st_mtime_ns for f in files), default=0), math.inf
        if isinstance(reports.value, Report) and reports.value.status.workers:
            max_age = _BUSY_SECONDS
        version = written, self.steerings[crawl], self.runs.is_alive(crawl)
        return reports.get(version, ask, timeout, max_age)

    def figures(self, corpus: Corpus, timeout: float) -> tuple[Figures, bool]:
        """The charts' data, and whether they are current. The counts always are."""
        work = self._small("figures", corpus.crawl, corpus.id)
        timeout = timeout if work.value else UNTIL_DONE
        figures, current = self._latest(work, corpus, _figures, timeout)
        assert figures is not None
        return replace(figures, counts=corpus.counts()), current

    def suggestions(self, corpus: Corpus, timeout: float) -> Latest[list[Suggestion]]:
        work = self._large("suggestions", corpus.crawl, corpus.id)
        return self._latest(
            work, corpus, lambda own: own.suggestions(own.knowledge(), most=READ_PAGES), timeout
        )

    def site_map(self, corpus: Corpus, host: str, timeout: float) -> Latest[SiteMap]:
        work = self._large("site map", corpus.crawl, corpus.id, host)
        return self._latest(
            work, corpus, lambda own: own.site_map(host or None, MAPPED_PAGES), timeout
        )

    @contextmanager
    def page_analyzer(self, corpus: Corpus) -> Iterator[PageAnalyzer]:
        """The crawl's topic and filer, for one thread at a time. The corpus borrows its scorer."""
        info = corpus.store.crawl(corpus.crawl)
        key = corpus.crawl, hash((info.topic, info.knowledge))
        with self._analysing:
            page_analyzer = self._page_analyzers.pop(key, None) or PageAnalyzer.for_crawl(info)
            self._page_analyzers[key] = page_analyzer
            if len(self._page_analyzers) > _KEPT_ANALYZERS:
                del self._page_analyzers[next(iter(self._page_analyzers))]
            page_analyzer.scorer.adopt(info.learned)
            corpus.scorer = page_analyzer.scorer
            try:
                yield page_analyzer
            finally:
                del corpus.scorer

    def search(self, asked: Search) -> SearchResults:
        if not has_store(self.data):
            return SearchResults(
                query=asked.q, total=0, more=False, by_meaning=False, hits=[], clusters=[]
            )
        return self._searching.submit(self._search, asked).result()

    def warm_up(self) -> threading.Thread:
        """Start to load what the first views will need."""
        thread = threading.Thread(target=self._warm_up, args=(self.crawls.stored(),), daemon=True)
        thread.start()
        return thread

    def close(self) -> None:
        self.runs.close()

    def _latest(
        self, work: Background[T], corpus: Corpus, make: Callable[[Corpus], T], timeout: float
    ) -> Latest[T]:
        def in_thread() -> T:
            with self.corpus(corpus.crawl) as own:
                return make(own)

        return work.get(corpus.version(), in_thread, timeout)

    @cached_property
    def _searched(self) -> Corpus:
        return Corpus.open(self.data)

    def _search(self, asked: Search) -> SearchResults:
        corpus, limit = self._searched, asked.limit
        filters = corpus.filters(
            **asked.model_dump(exclude={"q", "limit", "offset"}, exclude_defaults=True)
        )
        found = RankedHits([], 0, False, {})
        if asked.q.strip():
            found = corpus.searcher.search(asked.q, filters, limit=limit, offset=asked.offset)
        return SearchResults(
            query=asked.q,
            total=found.total,
            more=found.more,
            by_meaning=found.by_meaning,
            hits=[
                Hit(**corpus.hit_record(hit, rank), id=hit.page.id, marks=list(hit.snippet.marks))
                for rank, hit in enumerate(found.hits, asked.offset + 1)
            ],
            clusters=Cluster.all_of(found.clusters),
        )

    def _warm_up(self, crawls: list[str]) -> None:
        with suppress(T2SError):  # the view that meets the fault again will show it
            for crawl in crawls[:_KEPT_ANALYZERS]:
                with self.corpus(crawl) as corpus:
                    self.figures(corpus, 0)
                    # A class's own name would be looked up, and leave the filer's tables unbuilt.
                    self.search(Search(q=f"{corpus.query[:1000]} today", limit=1))
                    with self.page_analyzer(corpus) as page_analyzer:
                        page_analyzer.filer.place_query(corpus.query)
                        describe(page_analyzer.definition.topic, page_analyzer.analyzer)


def _figures(corpus: Corpus) -> Figures:
    return crawl_figures(corpus.store, corpus.crawl)
