"""A breadth-first crawl of one site for its map: the t2s spider, fenced in by a middleware."""

import re
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import Settings

from t2s_project.config.options import NETWORK, TYPES, Options, names_in
from t2s_project.config.settings import OWN, load_settings, setting_of
from t2s_project.crawl import stock
from t2s_project.crawl.connect import shared_url, site_map_name
from t2s_project.crawl.fetch.downloads import Barred, plain_headers, redirect_target
from t2s_project.crawl.summary import Summary
from t2s_project.errors import T2SError
from t2s_project.frontier.frontier import Frontier
from t2s_project.page.document import PageError
from t2s_project.page.parse import parse_page
from t2s_project.page.traps import is_trap, shape_of
from t2s_project.page.urls import canonical_url
from t2s_project.service.fetching import crawl, shared_turns
from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.model import Method, SiteMap
from t2s_project.sitemap.site import Extent, Site
from t2s_project.spiders.t2s import T2SSpider

_NOT_HTML = re.compile(r"\.(?:pdf|txt|xml|gz|json|rss|atom|csv)$", re.I)
_UNWANTED = "not for the map"
_ONLY_FORWARDS = "it only forwards to a page that is not in the site"
_REQUESTS_A_PAGE = 3  # dead links and copies must not make a crawl endless
_MAP_OUTAGE_WAIT = 10  # seconds; a map cannot be resumed, so its user is waiting for it
# What a project says of its crawls' topics and results is not meant for a map.
_NOT_FOR_MAPS = {
    *(set(map(setting_of, TYPES)) - OWN.keys()),
    *(*stock.REFUSED, *stock.REQUIRED, "SCHEDULER", "DEPTH_LIMIT"),
    *("FEEDS", "ITEM_PIPELINES", "REDIS_START_URLS_KEY"),
}


class SiteCrawl:
    """The pages so far, and the URLs that they allow.

    As a downloader middleware it bars what a map has no use for, and reads each page for the map.
    """

    def __init__(self, start: str, method: Method, max_pages: int) -> None:
        self.site, self.waiting = Site(Extent(start), method), {start}
        self.failures: dict[str, str] = {}  # the URLs left out, with the reasons
        self.unlinked: list[str] = []  # such as a <link rel="up">, which the crawl does not follow
        self._start, self._max_pages, self._allowed = start, max_pages, {start}
        self._root = ""  # the first page
        self._elsewhere = ""  # where the site has led off its host

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "SiteCrawl":
        return _MapSpider.site_crawl

    @property
    def is_full(self) -> bool:
        return len(self.site.pages) >= self._max_pages

    def run(self, options: Options) -> tuple[SiteMap, str]:
        """The map; and "interrupted", "unreachable", or why a whole crawl has ended.

        Once per process. Raises T2SError if the start is unusable, or KeyboardInterrupt.
        """
        _MapSpider.site_crawl, settings = self, _settings()
        with shared_turns(settings, options) as (claims, scratch):
            settings.set("REDIS_URL", claims.server.url, "cmdline")
            frontier = Frontier(claims.server, site_map_name())
            claim = claims.take(frontier.name) or ""  # or else another crawl would delete this one
            try:
                ending = self._crawl(settings, options, frontier, scratch)
                frontier.attach()
                failed = {url: why for url, why in frontier.failures() if why != _UNWANTED}
                for page in self.site.pages:  # the last has "failed" by closing the spider
                    failed.pop(page.url, None)
                self.failures, resting = failed | self.failures, frontier.status().resting
            finally:
                if frontier.attach():
                    frontier.delete()
                claims.release(claim)
        if not self.site.pages:
            why = next(iter([*self.failures.values(), *resting.values()]), _ONLY_FORWARDS)
            if self._elsewhere:
                why = f"the site redirects to {self._elsewhere}, which is outside it"
            raise T2SError(f"Cannot map {self._start}: {why}.")
        return infer_map(self.site, self._root), ending

    def _crawl(self, settings: Settings, options: Options, frontier: Frontier, data: str) -> str:
        urls = (f"http://{www}{self.site.extent.host}/" for www in ("", "www."))
        arguments = {name: getattr(options, name) for name in names_in(NETWORK)} | {
            "query": "site map",
            "crawl": frontier.name,
            "data": data,
            "seed": [self._start],
            "scope": list(filter(None, map(canonical_url, urls))),
            "strategy": "bfs",
            "taxonomy": "none",
            "adapt": "off",
            "max_pages": _REQUESTS_A_PAGE * self._max_pages + 20,
        }
        summaries: list[Summary] = []
        try:
            crawl(settings, _MapSpider, arguments, summaries.append)
        except KeyboardInterrupt:
            if not self.site.pages:
                raise
            return "interrupted"
        except T2SError:
            status = frontier.status() if frontier.attach() else None
            if not (status and (status.failed or status.resting or self.failures)):
                raise  # it is not the site's fault
            return "unreachable"
        return "full" if self.is_full else summaries[0].ending

    def process_request(self, request: Request) -> None:
        if not self.site.extent.shares_host(url := canonical_url(request.url) or ""):
            self._elsewhere = url
            raise Barred(_UNWANTED, "permanent")
        if (self.is_full or url not in self._allowed) and not _is_for_robots(request):
            raise Barred(_UNWANTED)

    def process_response(self, request: Request, response: Response) -> Response:
        if _is_for_robots(request):
            return response
        url, headers = canonical_url(request.url) or "", plain_headers(response)
        if response.status < 500:  # or it is asked for again
            self.waiting.discard(url)
        if target := redirect_target(url, response.status, headers):
            self._take_redirect(url, target)
        elif response.status == 200 and not request.meta.get("t2s_unread"):
            try:
                self._take_page(url, response.body, headers)
            except PageError as error:
                self.failures[url] = str(error)
        return response

    def _take_page(self, url: str, body: bytes, headers: dict[str, str]) -> None:
        document = parse_page(url, body, headers)  # it refuses a challenge
        # /docs turns out to be a folder; or a folder has moved.
        if not self._root and (url == f"{self._start}/" or not self.site.extent.holds(url)):
            self.site.extent = Extent(url)
        self._root = self._root or url
        links = filter(self.site.extent.holds, self.site.add(url, body, headers))
        new = [link for link in links if link not in self._allowed and _may_be_page(link)]
        self._allowed.update(new)
        self.waiting.update(new)
        followed = {link.url for link in document.links}
        self.unlinked += (link for link in new if link not in followed)

    def _take_redirect(self, url: str, target: str) -> None:
        """The start may redirect anywhere on its host."""
        extent = self.site.extent
        if extent.holds(target) or (extent.shares_host(target) and not self._root):
            self.site.redirect(url, target)
            self.waiting |= {target} - self._allowed
            self._allowed.add(target)
        else:
            self.failures[url], self._elsewhere = "a redirect out of the site", target


class _MapSpider(T2SSpider):
    site_crawl: SiteCrawl

    async def parse(self, response: Response) -> AsyncIterator[Any]:
        if self.site_crawl.is_full:
            raise CloseSpider("the map is full")
        while self.site_crawl.unlinked:
            yield Request(self.site_crawl.unlinked.pop())
        # A page is stored only where the frontier needs its text, to tell an endless calendar.
        if shape_of(response.url):
            async for item in super().parse(response):
                yield item


def _may_be_page(url: str) -> bool:
    return not (_NOT_HTML.search(url.partition("?")[0]) or is_trap(url))


def _is_for_robots(request: Request) -> bool:
    return "robots" in request.meta.get("t2s_exempt", ())


def _settings() -> Settings:
    given, settings = load_settings(), Settings()
    for name in given.keys() - _NOT_FOR_MAPS:
        settings.set(name, given[name], given.getpriority(name) or 0)
    if not shared_url(settings):
        settings.set("REDIS_PARAMS", {}, "cmdline")  # they are not the private server's
    stock.add_defaults(settings, {"DOWNLOADER_MIDDLEWARES": {SiteCrawl: 545}})
    settings.set("T2S_OUTAGE_WAIT", _MAP_OUTAGE_WAIT, "cmdline")
    return settings
