"""Reading robots.txt and tdmrep.json for a focused spider, through its own downloader."""

from contextlib import suppress

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from t2s_project.crawl.fetch.downloads import ROBOT_NAME, THROTTLES, DownloadError
from t2s_project.crawl.fetch.robots import MAX_BYTES, Rules
from t2s_project.crawl.local_store import LocalStore
from t2s_project.page.rights import TDMREP, tdmrep_rules

POLICY = "t2s_policy"  # a meta key: wherever its redirects end, the answer is no page


class LocalPolicies:
    """A robots.txt that Scrapy has fetched is not asked for again."""

    def __init__(self, crawler: Crawler) -> None:
        self.asked: set[str] = set()  # origins
        self._crawler, self._seen = crawler, dict[str, Response]()
        name = crawler.settings["ROBOTSTXT_USER_AGENT"] or crawler.settings["USER_AGENT"]
        self._robot = f"{name} {ROBOT_NAME}"
        crawler.signals.connect(self._note, signals.response_received)

    async def ask(self, origin: str, store: LocalStore) -> None:
        """After any failure of the user's downloader, the last reading stands."""
        with suppress(Exception):
            rules = Rules.from_body(await self._body(f"{origin}/robots.txt"), self._robot)
            await store.amend_policy(origin, robots=rules.policy.robots)
            body = await self._body(origin + TDMREP) if rules.allow(origin + TDMREP) else b""
            await store.amend_policy(origin, tdmrep=tdmrep_rules(body))

    def _note(self, request: Request, response: Response) -> None:
        if (url := request.meta.get("redirect_urls", [request.url])[0]).endswith("/robots.txt"):
            self._seen[url] = response

    async def _body(self, url: str) -> bytes:
        request = Request(url, meta={POLICY: True, "download_maxsize": 8 * MAX_BYTES})
        response = self._seen.get(url) or await self._crawler.engine.download_async(request)
        self._seen.pop(url, None)
        if response.status >= 500 or response.status in THROTTLES:
            raise DownloadError(f"HTTP {response.status}")
        return response.body if response.status < 300 else b""
