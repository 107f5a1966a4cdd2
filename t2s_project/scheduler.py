"""The scheduler: the worker's leased requests, and those of the user's own code."""

import logging
from collections import deque
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy_redis.scheduler import Scheduler

from t2s_project.crawl.fetch.downloads import UNAIDED, is_ours
from t2s_project.crawl.jobs import Job, JobState
from t2s_project.crawl.worker import LEASE
from t2s_project.dupefilter import FrontierDupeFilter
from t2s_project.extension import CrawlExtension, crawl_joined
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.server import OutageError
from t2s_project.page.urls import canonical_url, site_of

logger = logging.getLogger(__name__)
# What T2S and the downloader leave in a request's meta. A copy of it must not pass these on.
_TRACES = (
    *UNAIDED,
    "dont_merge_cookies",
    "_download_slot_stamp",
    *(f"download_{x}" for x in ("latency", "maxsize", "slot", "timeout")),
)
_SENT_BEFORE = "The start request for %s was sent before. If it logs in, give it dont_filter=True."


class _Waiting(NamedTuple):
    rank: tuple[int, int]
    request: Request
    is_filtered: bool  # by the shared dupefilter, when its turn comes


class FrontierScheduler(Scheduler):  # type: ignore[misc]
    """scrapy-redis's scheduler, with the frontier in the place of its queue of pickles."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(server=None, persist=True)  # the server is known once the crawl is joined
        self._crawler, self._crawl = crawler, CrawlExtension.of(crawler)
        self._leased: deque[Job] = deque()
        self._downloading = crawler.engine.downloader.active
        self._own: dict[str, list[_Waiting]] = {}  # a heap for each site
        self._last_own: dict[str, Request] = {}
        self._serial = count()
        crawler.signals.connect(self._share, crawl_joined)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Any:
        self.spider = spider
        self.df = FrontierDupeFilter(self._crawler, spider)
        return self.df.open()

    def close(self, reason: str) -> Any:
        if unsent := sum(map(len, self._own.values())):
            logger.warning("The run has ended with %d of your own requests unsent.", unsent)
        return self.df.close(reason)

    def __len__(self) -> int:
        return len(self._leased) + len(self._own)

    def enqueue_request(self, request: Request) -> bool:
        is_repeated = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if job := self._job_for(request):
            job.request, job.state = request, JobState.SCHEDULED
            self._leased.append(job) if job.turn else self._push(request)
            return True
        request = _without_traces(request)
        is_page = self.df.page_url(request) is not None
        if not is_repeated and (is_page or not self.df.is_shared) and self.df.request_seen(request):
            self.df.log(request, self.spider)
            return False
        if is_page:
            request.dont_filter = is_repeated
            self._crawl.submit(request)
        else:
            # Each worker logs in for itself.
            is_login = request.meta.get("is_start_request") and request.method == "POST"
            self._push(request, self.df.is_shared and not (is_repeated or is_login))
        return True

    def next_request(self) -> Request | None:
        if not self._crawl.joined.is_set():
            return None
        worker = self._crawl.worker
        request = self._leased.popleft().request if self._leased else None
        if not (request or worker.is_halted):
            request = self._pop()
        if job := worker.job_of(request):
            job.state = JobState.DOWNLOADING
        return request

    def _share(self, frontier: Frontier) -> None:
        self.server = frontier.server.client

    def _push(self, request: Request, is_filtered: bool = False) -> None:
        heap = self._own.setdefault(site_of(canonical_url(request.url) or ""), [])
        heappush(heap, _Waiting((-request.priority, next(self._serial)), request, is_filtered))

    def _pop(self) -> Request | None:
        """One for a site that has none in the downloader, where it would only wait for its turn.

        It counts as seen only now, so that another run can send what this one leaves waiting.
        """
        self._last_own = {s: r for s, r in self._last_own.items() if r in self._downloading}
        while (site := next((s for s in self._own if s not in self._last_own), None)) is not None:
            _, request, is_filtered = self._own[site][0]
            try:
                is_seen = is_filtered and self.df.request_seen(request)
            except OutageError:
                break
            heappop(self._own[site])
            if not self._own[site]:
                del self._own[site]
            if is_seen:
                self.df.log(request, self.spider)
                if request.meta.get("is_start_request"):
                    logger.info(_SENT_BEFORE, canonical_url(request.url))
            elif LEASE not in request.meta or self._crawl.worker.job_of(request):
                self._last_own[site] = request
                return request
        return None

    def _job_for(self, request: Request) -> Job | None:
        """A leased request's job, or that of one which a downloader middleware has replaced."""
        if LEASE not in request.meta or not self._crawl.joined.is_set():
            return None
        worker = self._crawl.worker
        job = worker.jobs.get(request.meta[LEASE])
        if job is None or job.state is JobState.SCRAPING:
            return None
        redirected_from = request.meta.get("redirect_urls", [""])[-1]
        if redirected_from == job.request.url and request is not job.request:
            job.note("done")  # Scrapy follows the redirects of the user's own requests
            worker.end(job)
            return None
        return job


def _without_traces(request: Request) -> Request:
    """The user's request, less what it has copied from one of T2S's."""
    traces = _TRACES if "t2s_page" in request.meta else ()
    meta = {k: v for k, v in request.meta.items() if not (k.startswith("t2s_") or k in traces)}
    if len(meta) == len(request.meta):
        return request
    return request.replace(meta=meta, cls=Request if is_ours(request) else type(request))
