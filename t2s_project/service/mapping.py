"""A breadth-first crawl of one site for its map: the t2s spider, fenced in by a middleware."""

import logging
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import Settings

from t2s_project.component import Component
from t2s_project.config import stock
from t2s_project.config.options import DEFAULT_DATA, NETWORK, TYPES, Options, names_in
from t2s_project.config.settings import OWN, load_settings, setting_of
from t2s_project.errors import T2SError
from t2s_project.fetch.downloads import Barred, plain_headers, redirect_target
from t2s_project.frontier.frontier import Frontier
from t2s_project.page.document import PageError
from t2s_project.page.parse import parse_page
from t2s_project.page.traps import is_trap, shape_of
from t2s_project.page.urls import canonical_url
from t2s_project.runner.connect import open_server, shared_url, site_map_name
from t2s_project.runner.summary import Summary
from t2s_project.service.fetching import crawl
from t2s_project.sitemap.addresses import Extent
from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.model import Method, SiteMap
from t2s_project.sitemap.site import Site
from t2s_project.spiders.t2s import T2SSpider

_NOT_HTML = re.compile(r"\.(?:pdf|txt|xml|gz|json|rss|atom|csv)$", re.I)
_UNWANTED = "not for the map"
_ONLY_FORWARDS = "it only forwards to a page that is not in the site"
_REQUESTS_A_PAGE = 3  # dead links and copies must not make a crawl endless
_OUTAGE_WAIT = 10  # seconds; a map cannot be resumed, so its user is waiting for it
# What a project says of its crawls' topics and results is not meant for a map.
_NOT_FOR_MAPS = {
    *(set(map(setting_of, TYPES)) - OWN.keys()),
    *(*stock.REFUSED, *stock.REQUIRED, "SCHEDULER", "DEPTH_LIMIT"),
    *("FEEDS", "ITEM_PIPELINES", "REDIS_START_URLS_KEY"),
}


class MappedSite(NamedTuple):
    nodes: SiteMap
    folder: str
    failures: Counter[str]  # URLs left out, by reason
    queued: int  # URLs found and not fetched
    ending: str  # "interrupted", "unreachable", or why a whole crawl ended


class _Survey:
    """The pages so far, and the URLs that they allow."""

    def __init__(self, start: str, method: Method, most: int, on_page: Callable[[], None]) -> None:
        self.root, self.site = start, Site(Extent(start), method)
        self.allowed, self.waiting = {start}, {start}
        self.unlinked: list[str] = []  # such as a <link rel="up">, which the crawl does not follow
        self.failures: dict[str, str] = {}
        self.elsewhere = ""  # where the site has led off its host
        self._most, self._on_page, self._has_root = most, on_page, False

    @property
    def is_full(self) -> bool:
        return len(self.site.pages) >= self._most

    def take_page(self, url: str, body: bytes, headers: dict[str, str]) -> None:
        document = parse_page(url, body, headers)  # it refuses a challenge
        if not self._has_root:
            # /docs turns out to be a folder; or a folder has moved.
            if url == f"{self.root}/" or not self.site.extent.holds(url):
                self.site.extent = Extent(url)
            self.root, self._has_root = url, True
        links = filter(self.site.extent.holds, self.site.add(url, body, headers))
        new = [link for link in links if link not in self.allowed and _may_be_page(link)]
        self.allowed.update(new)
        self.waiting.update(new)
        followed = {link.url for link in document.links}
        self.unlinked += (link for link in new if link not in followed)
        self._on_page()

    def take_redirect(self, url: str, target: str) -> None:
        """The start may redirect anywhere on its host."""
        extent = self.site.extent
        if extent.holds(target) or (extent.shares_host(target) and not self._has_root):
            self.site.redirect(url, target)
            self.waiting |= {target} - self.allowed
            self.allowed.add(target)
        else:
            self.failures[url], self.elsewhere = "a redirect out of the site", target


class _MapMiddleware(Component):
    """Bars what the crawl would fetch and a map has no use for, and reads each page for the map."""

    @property
    def _survey(self) -> _Survey:
        assert isinstance(self.crawler.spider, _MapSpider)
        return self.crawler.spider.survey

    def process_request(self, request: Request) -> None:
        url, survey = canonical_url(request.url) or "", self._survey
        if not survey.site.extent.shares_host(url):
            survey.elsewhere = url
            raise Barred(_UNWANTED, "permanent")
        if (survey.is_full or url not in survey.allowed) and not _is_for_robots(request):
            raise Barred(_UNWANTED)

    def process_response(self, request: Request, response: Response) -> Response:
        url, survey = canonical_url(request.url) or "", self._survey
        if _is_for_robots(request):
            return response
        if response.status < 500:  # or it is asked for again
            survey.waiting.discard(url)
        headers = plain_headers(response)
        if target := redirect_target(url, response.status, headers):
            survey.take_redirect(url, target)
        elif response.status == 200 and not request.meta.get("t2s_unread"):
            try:
                survey.take_page(url, response.body, headers)
            except PageError as error:
                survey.failures[url] = str(error)
        return response


def _may_be_page(url: str) -> bool:
    return not (_NOT_HTML.search(url.partition("?")[0]) or is_trap(url))


def _is_for_robots(request: Request) -> bool:
    return "robots" in request.meta.get("t2s_exempt", ())


class _MapSpider(T2SSpider):
    survey: _Survey

    async def parse(self, response: Response) -> AsyncIterator[Any]:
        if self.survey.is_full:
            raise CloseSpider("the map is full")
        while self.survey.unlinked:
            yield Request(self.survey.unlinked.pop())
        # A page is stored only where the frontier needs its text, to tell an endless calendar.
        if shape_of(response.url):
            async for item in super().parse(response):
                yield item


def map_site(
    url: str, options: Options, method: Method, max_pages: int, on_page: Callable[[int, int], None]
) -> MappedSite:
    """Once per process. Raises T2SError if the start is unusable, or KeyboardInterrupt.

    The crawl lives in a temporary folder, and shares the hosts' turns with the data folder's.
    `on_page` is told how many pages there are, and how many URLs wait.
    """
    survey = _MapSpider.survey = _Survey(
        url, method, max_pages, lambda: on_page(len(survey.site.pages), len(survey.waiting))
    )
    logging.getLogger().addHandler(logging.NullHandler())
    settings, summaries = _settings(), list[Summary]()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="t2s-")))
        data = Path(options.data or DEFAULT_DATA)
        home = data if (data / "redis").is_dir() else folder
        server = stack.enter_context(open_server(settings, shared_url(settings), home))
        settings.set("REDIS_URL", server.url, "cmdline")
        frontier = Frontier(server, site_map_name())
        stack.callback(lambda: frontier.delete() if frontier.attach() else None)
        arguments = {name: getattr(options, name) for name in names_in(NETWORK)} | {
            "query": "site map",
            "crawl": frontier.name,
            "data": str(folder),
            "seed": [url],
            "scope": _both_hosts(url),
            "strategy": "bfs",
            "taxonomy": "none",
            "adapt": "off",
            "max_pages": _REQUESTS_A_PAGE * max_pages + 20,
        }
        try:
            crawl(settings, _MapSpider, arguments, summaries.append)
            ending = "full" if survey.is_full else summaries[0].ending
        except KeyboardInterrupt:
            if not survey.site.pages:
                raise
            ending = "interrupted"
        except T2SError:
            status = frontier.status() if frontier.attach() else None
            if not (status and (status.failed or status.resting or survey.failures)):
                raise  # it is not the site's fault
            ending = "unreachable"
        frontier.attach()
        failures = {url: why for url, why in frontier.failures() if why != _UNWANTED}
        failures |= survey.failures
        resting = frontier.status().resting
    if not survey.site.pages:
        why = next(iter([*failures.values(), *resting.values()]), _ONLY_FORWARDS)
        if survey.elsewhere:
            why = f"the site redirects to {survey.elsewhere}, which is outside it"
        raise T2SError(f"Cannot map {url}: {why}.")
    nodes = infer_map(survey.site, survey.root)
    queued = 0 if ending == "empty" else len(survey.waiting - failures.keys())
    return MappedSite(nodes, survey.site.extent.folder, Counter(failures.values()), queued, ending)


def _both_hosts(url: str) -> list[str]:
    """The URL's host and port, with and without "www."."""
    host = Extent(url).host
    return list(filter(None, (canonical_url(f"http://{www}{host}/") for www in ("", "www."))))


def _settings() -> Settings:
    given, settings = load_settings(), Settings()
    for name in given.keys() - _NOT_FOR_MAPS:
        settings.set(name, given[name], given.getpriority(name) or 0)
    if not shared_url(settings):
        settings.set("REDIS_PARAMS", {}, "cmdline")  # they are not the private server's
    stock.add_defaults(settings, {"DOWNLOADER_MIDDLEWARES": {_MapMiddleware: 545}})
    settings.set("T2S_OUTAGE_WAIT", _OUTAGE_WAIT, "cmdline")
    return settings
