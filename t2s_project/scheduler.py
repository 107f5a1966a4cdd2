"""The scheduler: the worker's leased requests, and those of the user's own code."""

from collections import deque
from heapq import heappop, heappush
from itertools import count
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy_redis.dupefilter import RFPDupeFilter as RedisDupeFilter
from scrapy_redis.scheduler import Scheduler

from t2s_project.extension import Crawl
from t2s_project.fetch.downloads import UNAIDED
from t2s_project.page.urls import canonical_url
from t2s_project.worker.jobs import Job, JobState
from t2s_project.worker.worker import LEASE

# What T2S and the downloader leave in a request's meta. A copy of it must not pass these on.
_TRACES = (*UNAIDED, "dont_merge_cookies", "download_latency", "download_slot", "download_timeout")


class FrontierScheduler(Scheduler):  # type: ignore[misc]
    """scrapy-redis's scheduler, with the frontier in the place of its queue of pickles."""

    def __init__(self, crawler: Crawler) -> None:
        chosen = load_object(crawler.settings["DUPEFILTER_CLASS"])
        # The frontier tells pages apart for all workers. This one is for the user's other requests.
        local = RFPDupeFilter if issubclass(chosen, RedisDupeFilter) else chosen
        super().__init__(server=None, persist=True, dupefilter=build_from_crawler(local, crawler))
        self._crawl = Crawl.of(crawler)
        self._leased: deque[Job] = deque()
        self._own: list[tuple[int, int, Request]] = []
        self._serial = count()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Any:
        self.spider = spider
        return self.df.open()

    def close(self, reason: str) -> Any:
        return self.df.close(reason)

    def __len__(self) -> int:
        return len(self._leased) + len(self._own)

    def enqueue_request(self, request: Request) -> bool:
        if job := self._job_for(request):
            job.request, job.state = request, JobState.SCHEDULED
            self._leased.append(job)
            return True
        if request.meta.pop(LEASE, None):
            is_ours = "t2s_page" in request.meta
            for key in [key for key in request.meta if key.startswith("t2s_")]:
                del request.meta[key]
            for key in (*_TRACES, "download_maxsize") if is_ours else ():
                request.meta.pop(key, None)
        request.meta.pop("t2s_turn", None)
        if self._is_for_a_page(request):
            self._crawl.submit(request)
        elif not request.dont_filter and self.df.request_seen(request):
            self.df.log(request, self.spider)
            return False
        else:
            heappush(self._own, (-request.priority, next(self._serial), request))
        return True

    def next_request(self) -> Request | None:
        while self._leased:
            if (job := self._leased.popleft()).state is JobState.SCHEDULED:
                job.state = JobState.DOWNLOADING
                return job.request
        if self._own and self._crawl.joined.is_set() and not self._crawl.worker.is_halted:
            return heappop(self._own)[2]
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

    def _is_for_a_page(self, request: Request) -> bool:
        is_parsed = request.callback in (None, self.spider.parse)
        return is_parsed and request.method == "GET" and canonical_url(request.url) is not None
