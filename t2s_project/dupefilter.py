"""A dupefilter: the frontier's seen set for pages, and DUPEFILTER_CLASS for other requests."""

from contextlib import suppress
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy_redis.dupefilter import RFPDupeFilter

from t2s_project.extension import crawl_joined, run_repeated
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.server import OutageError, talking
from t2s_project.page.urls import canonical_url


class FrontierDupeFilter(BaseDupeFilter):
    """For the requests of the user's own code. The frontier itself leases no URL twice."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        self._crawler, self._spider = crawler, spider
        self._class = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self.is_shared = issubclass(self._class, RFPDupeFilter)
        self._frontier: Frontier | None = None
        crawler.signals.connect(self._share, crawl_joined)
        crawler.signals.connect(self._forget, run_repeated)

    def open(self) -> Any:
        if self.is_shared:
            self._others = self._class.from_spider(self._spider)
        else:
            self._others = build_from_crawler(self._class, self._crawler)
        return self._others.open()

    def close(self, reason: str) -> Any:
        return None if self.is_shared else self._others.close(reason)  # it would forget them all

    def page_url(self, request: Request) -> str | None:
        """Its canonical URL, if it asks for a page of the crawl."""
        is_parsed = request.callback in (None, self._spider.parse)
        return canonical_url(request.url) if is_parsed and request.method == "GET" else None

    def request_seen(self, request: Request) -> bool:
        """Raises OutageError, if the request is for no page and the filter is shared."""
        if url := self.page_url(request):
            # No slow Redis is waited for: the frontier checks again as it takes the request.
            if self._frontier and self._frontier.server.is_prompt:
                with suppress(OutageError):
                    return self._frontier.has_seen(url)
            return False
        if not (self.is_shared and self._frontier):
            return bool(self._others.request_seen(request))
        with talking(self._frontier.server.client):
            return bool(self._others.request_seen(request))

    def log(self, request: Request, spider: Spider) -> None:
        if self.page_url(request):
            self._crawler.stats.inc_value("t2s/requests_refused/fetched already")
        if self.is_shared:  # Scrapy's own counts as it logs
            self._crawler.stats.inc_value("dupefilter/filtered")
        self._others.log(request, spider)

    def _share(self, frontier: Frontier) -> None:
        self._frontier = frontier
        if self.is_shared:
            self._others.server, self._others.key = frontier.server.client, frontier.sent_requests

    def _forget(self) -> None:
        """A refresh empties the shared filter. One in memory is replaced."""
        if not self.is_shared:
            self._others.close("finished")
            self.open()
