"""scrapy-redis's dupefilter, over the frontier's own seen marks."""

from scrapy import Request
from scrapy_redis.dupefilter import RFPDupeFilter

from t2s_project.frontier.queue import url_id
from t2s_project.page.urls import canonical_url


class UrlDupeFilter(RFPDupeFilter):  # type: ignore[misc]
    """Tells whether a request's canonical URL is known to the crawl.

    It only reads. A URL is marked in the same atomic step that queues it, so that a crash
    cannot leave one marked and lost.
    """

    def request_fingerprint(self, request: Request) -> str:
        return url_id(canonical_url(request.url) or request.url)

    def request_seen(self, request: Request) -> bool:
        return bool(self.server.hexists(self.key, self.request_fingerprint(request)))

    def clear(self) -> None:
        """The marks belong to the crawl, not to this node: only `t2s forget` deletes them."""
