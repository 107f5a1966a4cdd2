"""scrapy-redis's scheduler, with the frontier as its queue."""

from collections import deque
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy_redis.scheduler import Scheduler

from t2s_project.crawl import seeding
from t2s_project.crawl.downloads import build_request
from t2s_project.crawl.worker import Job, Worker
from t2s_project.page.urls import canonical_url

JOB = "t2s_job"  # the meta key of a request that holds a lease


class FrontierScheduler(Scheduler):  # type: ignore[misc]
    """Builds a request only when its URL is leased. The spider says when the crawl is over."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(
            server=None, persist=True, dupefilter_cls=crawler.settings["DUPEFILTER_CLASS"]
        )
        self.stats = crawler.stats
        self.queue: deque[Job] = deque()
        self._crawler = crawler
        self._worker: Worker | None = None
        self._replaced: deque[Request] = deque()
        self._under_way: dict[str, Request] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self.spider = spider

    def attach(self, worker: Worker) -> None:
        """Serve the worker's jobs from now on."""
        self._worker, self.server, self.queue = worker, worker.keys.server, worker.jobs
        self.df = load_object(self.dupefilter_cls)(self.server, f"{worker.keys.own}urls")
        # Scrapy has no public way to say "ask again now": it would wait up to 5 s.
        worker.wake = self._slot.nextcall.schedule

    def has_pending_requests(self) -> bool:
        return bool(self.queue or self._replaced)

    def enqueue_request(self, request: Request) -> bool:
        """A middleware's replacement keeps its lease. Any other request's URL becomes a seed."""
        if JOB in request.meta:
            self._under_way.pop(request.meta[JOB].lease.token, None)
            self._replaced.append(request)
            return True
        url = canonical_url(request.url)
        if self._worker is None or url is None or self.df.request_seen(request):
            return False
        seeding.plant(self._worker.keys, self._worker.plan, [url])
        return True

    def next_request(self) -> Request | None:
        if self._worker is None:
            return None
        self._finish_abandoned(self._worker)
        if not self.has_pending_requests():
            return None
        request = self._replaced.popleft() if self._replaced else self._build(self._worker)
        self._under_way[request.meta[JOB].lease.token] = request
        self.stats.inc_value("t2s/leased")
        return request

    @property
    def _slot(self) -> Any:
        return self._crawler.engine._slot

    def _build(self, worker: Worker) -> Request:
        job = self.queue.popleft()
        return build_request(
            job.lease.url,
            worker.client.agent,
            job.lease.conditions,
            {JOB: job, "t2s_page": job.lease.kind != "rdf"},
            errback=self.spider.download_failed,  # type: ignore[attr-defined]
        )

    def _finish_abandoned(self, worker: Worker) -> None:
        """End the lease of any request that Scrapy is done with, whoever swallowed its item."""
        busy = self._slot.inprogress
        for token in [token for token, request in self._under_way.items() if request not in busy]:
            worker.finish(self._under_way.pop(token).meta[JOB])
