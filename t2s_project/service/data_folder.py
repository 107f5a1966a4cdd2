"""A data folder as a server holds it: what stays loaded, and what is cached in the background."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from t2s_project.config.settings import number
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.home import has_store
from t2s_project.crawl.summary import kept_next_to_nothing
from t2s_project.crawl.topic import unpacked
from t2s_project.errors import InputError, NotFound, T2SError
from t2s_project.frontier.server import OutageError
from t2s_project.metadata.proposals import Suggestion
from t2s_project.reports.report import Figures, crawl_figures
from t2s_project.reports.verdicts import why_so_few
from t2s_project.scoring.topic.summary import describe, reading, spelling_hint
from t2s_project.search.model import RankedHits
from t2s_project.search.searcher import Searcher
from t2s_project.search.semantic import Models
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.crawls import Crawls, Outage, Report
from t2s_project.service.indexer import Indexer
from t2s_project.service.requests import RejudgeOrder, Search
from t2s_project.service.runs import CrawlProcesses
from t2s_project.service.schemas import Cluster, Hit, Rejudgement, SearchResults
from t2s_project.sitemap.model import SiteMap
from t2s_project.store.model import Counts

T = TypeVar("T")

API_TIMEOUT = 5.0  # seconds that a program waits for Redis, or for a result that is up to date
UNTIL_DONE = 86400.0
_REST_FACTOR = 3  # times its cost in CPU, before a view that reloads itself has work done again
MAPPED_PAGES = 1000
READ_PAGES = 2000  # for suggestions
_KEPT_ANALYZERS = 4
_NO_HITS = RankedHits([], 0, False, {})
_BUSY_SECONDS, _SHARED_SECONDS = 1.0, 10.0  # for which a report from Redis is current


def in_background(work: Callable[[], T]) -> Future[T]:
    """In a daemon, which unlike an executor's thread does not keep the server from ending."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="t2s-background", daemon=True).start()
    return future


class Latest(NamedTuple, Generic[T]):
    value: T | None  # None while the first is being worked out
    current: bool


class BackgroundCache(Generic[T]):
    """One result, which a thread works out again when another version is asked for."""

    def __init__(self) -> None:
        self.value: T | None = None
        self._version: Hashable = None
        self._made_at, self._cost = -math.inf, 0.0
        self._work: Future[None] | None = None
        self._lock = threading.Lock()

    def get(
        self, version: Hashable, make: Callable[[], T], timeout: float, max_age: float = math.inf
    ) -> Latest[T]:
        """This version if it comes in time, or else the last. Raises what `make` raised."""
        asked = time.monotonic()

        def is_current() -> bool:
            return self._version == version and asked - self._made_at <= max_age

        for _ in ("work that was under way", "our own"):
            with self._lock:
                is_resting = (
                    timeout < self._cost and asked < self._made_at + _REST_FACTOR * self._cost
                )
                if is_current() or (is_resting and timeout < API_TIMEOUT and not self._work):
                    break
                work = self._work = self._work or in_background(lambda: self._make(version, make))
            if not wait([work], max(asked + timeout - time.monotonic(), 0)).done:
                break
            with self._lock:
                self._work = None if self._work is work else self._work
            work.result()
        with self._lock:
            return Latest(self.value, is_current())

    def _make(self, version: Hashable, make: Callable[[], T]) -> None:
        value = make()
        with self._lock:
            self.value, self._version = value, version
            self._made_at, self._cost = time.monotonic(), time.thread_time()


@dataclass
class Rejudging:
    """A change of topic, or its preview, that goes on after the request for it."""

    order: RejudgeOrder
    result: Future[Rejudgement] = field(init=False)
    version: str = ""  # of the crawl, once it is done


class DataFolder:
    """For all threads. It may have no store yet, and looking at it makes none."""

    def __init__(self, data: Path, model: str | None = None) -> None:
        if data.exists() and not data.is_dir():
            raise InputError(f"The data folder {data} is a file. Give --data a folder.")
        self.data, self.crawls, self.runs = data, Crawls(data), CrawlProcesses(data)
        self.rejudgings: dict[str, Rejudging] = {}  # each crawl's latest
        self.steerings = Counter[str]()  # after each, Redis is asked again
        self._at_work: dict[str, float] = {}  # when each crawl was last seen with workers
        self._counts: dict[str, tuple[str, Counts]] = {}  # each with its version
        self._small = lru_cache(2000)(lambda *key: BackgroundCache[Any]())
        self._large = lru_cache(24)(lambda *key: BackgroundCache[Any]())
        self._analyzers = lru_cache(_KEPT_ANALYZERS)(lambda _, *of: PageAnalyzer(unpacked(*of)))
        self._analysing = threading.Lock()
        self._searching = ThreadPoolExecutor(1, "t2s-search")  # a searcher serves one thread
        self._model, self._indexer = model, Indexer(data, model)
        Models(model).check()

    def is_private(self) -> bool:
        """Whether it holds pages from behind a login."""
        with suppress(NotFound), self.corpus() as corpus:
            return corpus.is_private()
        return False

    @contextmanager
    def corpus(self, crawl: str | None = None) -> Iterator[StoredCorpus]:
        """For the calling thread. Raises NotFound unless the store has the crawl."""
        if not has_store(self.data):
            raise NotFound("This data folder has no crawl yet.")
        with StoredCorpus.open(self.data, crawl) as corpus:
            if crawl is not None and crawl not in corpus.crawl_names():
                raise NotFound(f"There is no crawl named {crawl!r}.")
            yield corpus

    @contextmanager
    def corpus_with(self, page: int) -> Iterator[StoredCorpus]:
        """That of the crawl which has this page."""
        with self.corpus() as corpus:
            yield corpus.of(corpus.page(page).crawl)

    def require_redis(self, crawl: str) -> None:
        if not self.crawls.has_redis(crawl):
            raise T2SError("The data folder no longer holds this crawl's queue.")

    def report(self, crawl: str, crawl_id: str, timeout: float) -> Latest[Report | Outage | str]:
        """What the crawl's Redis says, or why it says nothing."""
        written, max_age, is_ours = 0, _SHARED_SECONDS, self.runs.is_alive(crawl)
        reports: BackgroundCache[Report | Outage | str] = self._small("report", crawl, crawl_id)
        # Asking a private Redis means starting it, but its append-only file shows any change.
        with suppress(OSError):
            if not self.crawls.is_shared(crawl):
                files = self.data.glob("redis/**/*.aof")
                written, max_age = max((f.stat().st_mtime_ns for f in files), default=0), math.inf
        if is_ours or crawl in self._at_work:
            max_age = _BUSY_SECONDS
        version = written, self.steerings[crawl], is_ours
        return reports.get(version, partial(self._ask, crawl), timeout, max_age)

    def notes(self, corpus: StoredCorpus, has_ended: bool, timeout: float) -> Latest[list[str]]:
        """How its subject is read, and at its end why next to nothing was kept, if so."""

        def make(own: StoredCorpus) -> list[str]:
            subject = reading(own.topic)
            if not is_futile:
                return [subject]
            why = why_so_few(own.store, own.crawl)  # it has the hint
            return [subject.removesuffix(spelling_hint(own.topic)), *why]

        is_futile = has_ended and kept_next_to_nothing(self.counts(corpus))
        work = self._small("notes", corpus.crawl, corpus.id, is_futile)
        version = corpus.version() if has_ended else hash(corpus.store.crawl(corpus.crawl).topic)
        return work.get(version, partial(self._from, corpus.crawl, make), timeout)

    def counts(self, corpus: StoredCorpus) -> Counts:
        """Counting passes over all pages, so it is done only after a change."""
        version, last = corpus.version(), self._counts.get(corpus.crawl)
        if not last or last[0] != version:
            last = self._counts[corpus.crawl] = version, corpus.counts()
        return last[1]

    def figures(self, corpus: StoredCorpus, timeout: float) -> tuple[Figures, bool]:
        """The charts' data, and whether they are current. The counts always are."""
        work = self._small("figures", corpus.crawl, corpus.id)
        make = partial(self._from, corpus.crawl, lambda own: crawl_figures(own.store, own.crawl))
        figures, current = work.get(corpus.version(), make, timeout if work.value else UNTIL_DONE)
        assert figures is not None
        return replace(figures, counts=self.counts(corpus)), current

    def suggestions(self, corpus: StoredCorpus, timeout: float) -> Latest[list[Suggestion]]:
        make = partial(self._from, corpus.crawl, lambda own: own.suggestions(most=READ_PAGES))
        work = self._large("suggestions", corpus.crawl, corpus.id)
        return work.get(corpus.version(), make, timeout)

    def site_map(self, corpus: StoredCorpus, host: str, timeout: float) -> Latest[SiteMap]:
        make = partial(self._from, corpus.crawl, lambda c: c.site_map(host or None, MAPPED_PAGES))
        work = self._large("site map", corpus.crawl, corpus.id, host)
        return work.get(corpus.version(), make, timeout)

    @contextmanager
    def page_analyzer(self, corpus: StoredCorpus) -> Iterator[PageAnalyzer]:
        """The crawl's topic and filer, for one thread at a time. The corpus borrows its scorer."""
        info = corpus.store.crawl(corpus.crawl)
        with self._analysing:
            page_analyzer = self._analyzers(info.name, info.topic, info.knowledge)
            page_analyzer.scorer.adopt(info.learned)
            corpus.scorer = page_analyzer.scorer
            try:
                yield page_analyzer
            finally:
                del corpus.scorer

    def search(self, asked: Search, *, is_warm_up: bool = False) -> SearchResults:
        found, hits, notes = _NO_HITS, list[Hit](), list[str]()
        if has_store(self.data):
            found, hits = self._searching.submit(
                self._search, asked, is_warm_up, time.monotonic()
            ).result()
            if asked.cluster:
                with self.corpus() as corpus:
                    notes += corpus.cluster_faults(asked.cluster, asked.crawl)
        return SearchResults(
            query=asked.q,
            total=found.total,
            more=found.more,
            by_meaning=found.by_meaning,
            model=found.model,
            waiting=found.waiting,
            hits=hits,
            clusters=Cluster.all_of(found.clusters),
            notes=notes,
        )

    def warm_up(self) -> threading.Thread:
        """Start to load what the first views will need."""
        thread = threading.Thread(target=self._warm_up, args=(self.crawls.stored(),), daemon=True)
        thread.start()
        return thread

    def close(self) -> None:
        self._indexer.close()
        self.runs.close()

    def _ask(self, crawl: str) -> Report | Outage | str:
        seen, now = self._at_work.get(crawl, -math.inf), time.monotonic()
        answer: Report | Outage | str
        try:
            self.require_redis(crawl)
            answer = self.crawls.report(crawl)
        except OutageError as error:
            wait = number(self.crawls.settings, "T2S_REDIS_WAIT")
            if now < seen + wait:
                return Outage(str(error), wait, had_workers=True)
            answer = Outage(str(error), wait, had_workers=False)
        except (T2SError, OSError) as error:
            answer = str(error)
        if isinstance(answer, Report) and answer.status.workers:
            self._at_work[crawl] = now
        else:
            self._at_work.pop(crawl, None)
        return answer

    def _from(self, crawl: str, make: Callable[[StoredCorpus], T]) -> T:
        """A background thread needs a corpus of its own."""
        with self.corpus(crawl) as own:
            return make(own)

    @cached_property
    def _searched(self) -> StoredCorpus:
        return StoredCorpus.open(self.data)

    @cached_property
    def _searcher(self) -> Searcher:
        return self._searched.searcher(self._model, is_served=True)

    def _search(self, asked: Search, is_warm_up: bool, at: float) -> tuple[RankedHits, list[Hit]]:
        given = asked.model_dump(exclude={"q", "limit", "offset"}, exclude_defaults=True)
        corpus, filters = self._searched, self._searched.filters(**given)
        if not asked.q.strip():
            return _NO_HITS, []
        found = self._searcher.search(
            asked.q,
            filters,
            limit=asked.limit,
            offset=asked.offset,
            is_warm_up=is_warm_up,
            queued=time.monotonic() - at,
        )
        if not is_warm_up:
            self._indexer.keep_up(corpus, found)
        return found, [
            Hit(**corpus.hit_record(hit, rank), id=hit.page.id, marks=list(hit.snippet.marks))
            for rank, hit in enumerate(found.hits, asked.offset + 1)
        ]

    def _warm_up(self, crawls: list[str]) -> None:
        with suppress(T2SError):  # the view that meets the fault again will show it
            for crawl in crawls[:_KEPT_ANALYZERS]:
                with self.corpus(crawl) as corpus:
                    self.figures(corpus, 0)
                    # A class's own name would be looked up, and leave the filer's tables unbuilt.
                    self.search(Search(q=f"{corpus.query[:1000]} today", limit=1), is_warm_up=True)
                    with self.page_analyzer(corpus) as page_analyzer:
                        page_analyzer.filer.place_query(corpus.query)
                        describe(page_analyzer.definition.topic, page_analyzer.analyzer)
