"""Fetching the pages of one site, nearest first, for its map."""

import re
from collections import Counter, deque
from collections.abc import Callable

from t2s_project.errors import T2SError
from t2s_project.fetch.client import Client, Fetched
from t2s_project.fetch.downloads import THROTTLES, DownloadError
from t2s_project.fetch.scope import Scope
from t2s_project.page.actions import acting_links
from t2s_project.page.document import Challenge, PageError
from t2s_project.page.parse import checked_kind, parse_page
from t2s_project.page.traps import NEW_PHRASES, is_trap, phrase_sample, shape_of
from t2s_project.page.urls import host_of
from t2s_project.sitemap.addresses import Extent
from t2s_project.sitemap.model import Method
from t2s_project.sitemap.site import MAX_URLS, Site

_NOT_HTML = re.compile(r"\.(?:pdf|txt|xml|gz|json|rss|atom|csv)$", re.I)
_PASSING = tuple(f"HTTP {status}" for status in (*THROTTLES, 500, 502, 504))
_KNOWN = "fetched already"
_LEAVES = "a redirect out of the site"
_ATTEMPTS = 3
_MOST_SILENCES = 10  # URLs in a row that get no usable answer
_MOST_STALE = 13  # pages in a row with nothing new, of one calendar or faceted listing
_URLS_PER_PAGE = 3  # dead links and copies must not make a crawl endless


class _Fence(Scope):
    """Keeps every request on the site, and a redirect from fetching a page twice."""

    def __init__(self, start: str, allow_private: bool) -> None:
        super().__init__([host_of(start)], allow_private)
        self.extent = Extent(start)
        self.settled: set[str] = set()
        self.hops: list[str] = []  # of the page being fetched, with any that was refused
        self.elsewhere: str | None = None  # where that page, or robots.txt, led off the host

    def objection(self, url: str, depth: int = 0) -> str | None:
        if not self._on_host(url):
            return _LEAVES
        self.hops.append(url)
        # The start may redirect anywhere on its host.
        if self.settled and not self.extent.holds(url):
            return _LEAVES
        return _KNOWN if url in self.settled else super().objection(url)

    def is_barred_address(self, url: str) -> bool:
        """The client asks this before every request, those for robots.txt included."""
        return not self._on_host(url) or super().is_barred_address(url)

    def _on_host(self, url: str) -> bool:
        if not (inside := self.extent.shares_host(url)):
            self.elsewhere = url
        return inside


class SiteCrawl:
    """One breadth-first crawl. What it has collected stays usable if it is interrupted."""

    def __init__(
        self,
        start: str,
        *,
        method: Method = "t2s",
        max_pages: int = 1000,
        allow_private: bool = False,
        on_page: Callable[[int, int], None] = lambda pages, queued: None,
    ) -> None:
        self.root = start
        self.site = Site(Extent(start), method)
        self.failures: Counter[str] = Counter()  # URLs left out, by reason
        self.gave_up = False
        self._fence = _Fence(start, allow_private)
        self._max_pages = max_pages
        self._on_page = on_page
        self._seen = {start}
        self._queues: tuple[deque[str], deque[str]] = deque(), deque()  # ordinary, then endless
        self._stale: Counter[str] = Counter()  # by shape
        self._phrases: set[int] = set()
        self._silences = 0

    @property
    def queued(self) -> int:
        """How many URLs were found and not fetched."""
        return sum(map(len, self._queues))

    async def run(self, client: Client) -> None:
        """Crawl until the site or the budget ends. Raises T2SError if the start is unusable."""
        client.policy = client.policy._replace(scope=self._fence)
        await self._start(client)
        allowance = _URLS_PER_PAGE * self._max_pages + 20
        while self.queued and len(self.site.pages) < self._max_pages and allowance:
            url = (self._queues[0] or self._queues[1]).popleft()
            if self._stale[shape_of(url) or ""] >= _MOST_STALE:
                self.failures["one of an endless run of like pages"] += 1
            elif url not in self._fence.settled:
                allowance -= 1
                await self._visit(client, url)
                self._on_page(len(self.site.pages), self.queued)
            if self._silences >= _MOST_SILENCES:
                self.gave_up = True
                break

    async def _start(self, client: Client) -> None:
        try:
            page = await self._fetch(client, self.root)
            # /docs turns out to be a folder; or a folder has moved.
            if page.url == f"{self.root}/" or not self.site.extent.holds(page.url):
                self.site.extent = self._fence.extent = Extent(page.url)
            self._take(client, page)
        except (DownloadError, PageError) as error:
            why = str(error)
            if elsewhere := self._fence.elsewhere:
                why = f"the site redirects to {elsewhere}, which is outside it"
            raise T2SError(f"Cannot map {self.root}: {why}.") from None
        self.root = page.url

    async def _visit(self, client: Client, url: str) -> None:
        try:
            self._take(client, await self._fetch(client, url))
        except (DownloadError, PageError) as error:
            self._silences = self._silences + 1 if _may_pass(error) else 0
            if str(error) != _KNOWN:
                self.failures[str(error)] += 1
        else:
            self._silences = 0

    async def _fetch(self, client: Client, url: str) -> Fetched:
        """The page, asked for again after a passing failure. The client makes it wait its turn."""
        fence, attempts = self._fence, 0
        try:
            while True:
                attempts += 1
                fence.hops, fence.elsewhere = [], None
                try:
                    return await client.page(url)
                except DownloadError as error:
                    if attempts == _ATTEMPTS or not _may_pass(error):
                        raise
        finally:
            fence.settled.update(fence.hops)
            for hop in fence.hops[:-1]:
                self.site.redirect(hop, fence.hops[-1])

    def _take(self, client: Client, page: Fetched) -> None:
        if checked_kind(page.url, page.body, page.headers) != "html":
            raise PageError("not HTML")
        document = parse_page(page.url, page.body, page.headers)  # it refuses a challenge
        if client.credentials.has_login:  # by the project's settings
            actions = acting_links(document, page.body, page.headers)
            self.failures.update(why for url, why in actions.items() if url not in self._seen)
            self._seen.update(actions)
            self._fence.settled.update(actions)
        if shape := shape_of(page.url):
            new = set(phrase_sample(document.text)) - self._phrases
            self._phrases |= new
            self._stale[shape] = 0 if len(new) >= NEW_PHRASES else self._stale[shape] + 1
        for url in self.site.add(page.url, page.body, page.headers):
            if url not in self._seen and len(self._seen) < MAX_URLS:
                self._offer(url)

    def _offer(self, url: str) -> None:
        if not self.site.extent.holds(url) or _NOT_HTML.search(url.partition("?")[0]):
            return
        self._seen.add(url)
        if not is_trap(url):
            self._queues[shape_of(url) is not None].append(url)


def _may_pass(error: Exception) -> bool:
    """Whether a failure is the host's trouble, and not this URL's."""
    if not isinstance(error, DownloadError):
        return isinstance(error, Challenge)
    return error.fault in ("no_response", "server_error") or error.reason in _PASSING
