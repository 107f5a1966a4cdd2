"""The rules that every request obeys, and single requests outside the frontier."""

import asyncio
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.settings import default_settings

from t2s_project.component import Extension, is_closing
from t2s_project.crawl.fetch import downloads
from t2s_project.crawl.fetch.credentials import Credentials
from t2s_project.crawl.fetch.downloads import ROBOT_NAMES, THROTTLES, Barred, DownloadError
from t2s_project.crawl.fetch.handler import bundle_path
from t2s_project.crawl.fetch.lengths import PAGE_STATUSES, PART, page_headers
from t2s_project.crawl.fetch.resolver import guarded_resolver, proxy_hosts
from t2s_project.crawl.fetch.robots import BARRED, MAX_BYTES, RobotsCache, Rules
from t2s_project.crawl.fetch.scope import PRIVATE, Scope
from t2s_project.crawl.fetch.turns import Turns
from t2s_project.engines.protocol import Call, Reply
from t2s_project.frontier.claims import Claims
from t2s_project.page.actions import address_acts, is_login_address
from t2s_project.page.media import TRUNCATED
from t2s_project.page.signals import declares_challenge
from t2s_project.page.urls import canonical_url, host_of, origin_of, site_of

_MAX_HOPS = 10
_CALL_SECONDS = 25  # a crawl cannot end while a call that it has given up is in flight
_FILE_SECONDS = 600
_ROBOTS = "/robots.txt"
_NOT_HTTP = "not an http or https address"


class Policy(NamedTuple):
    """Where requests may go, who makes them, and how often."""

    scope: Scope = Scope()
    delay: float = 1.0  # seconds between two requests to a host
    agent: str = downloads.user_agent(None)
    robot: str = ROBOT_NAMES  # the names that robots.txt is read for
    headers: Mapping[str, str] = {}  # for any host


class Fetched(NamedTuple):
    """A page, at the URL where its redirects ended."""

    url: str
    headers: dict[str, str]
    body: bytes


class Client(Extension):
    """A Scrapy extension. The middlewares pass each of the crawler's requests to `permit`."""

    turns: Turns  # while it is open

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.policy, self.credentials = Policy(Scope()), Credentials()
        self.language = ""  # of the pages that are wanted
        self._settings = crawler.settings
        self._proxies = proxy_hosts()
        self._fetching_robots: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @contextmanager
    def opened(self, claims: Claims) -> Iterator[None]:
        """Share turns and robots.txt through this Redis, and guard the look-up of names."""
        bundle_path()
        self.turns = Turns(claims)
        self._robots = RobotsCache(claims.server, self._settings.getfloat("T2S_ROBOTS_EXPIRY"))
        names = ("TWISTED_DNS_RESOLVER", "DNS_RESOLVER")
        custom = any(self._settings[name] != getattr(default_settings, name) for name in names)
        with guarded_resolver(
            lambda host, address: self.policy.scope.may_connect(host, address),
            self._settings.getfloat("DNS_TIMEOUT"),
            custom,
        ) as self._resolver:
            yield

    async def permit(self, request: Request) -> None:
        """Raise Barred unless the address guard, the scope and robots.txt allow the request."""
        url, meta, scope = canonical_url(request.url), request.meta, self.policy.scope
        if url is None:
            raise Barred(_NOT_HTTP)
        host, exempt = host_of(url), meta.get("t2s_exempt", ())
        depth = meta.get("depth", 0) if "t2s_lease" in meta else 0  # a login is no step to a page
        if why := "scope" not in exempt and scope.objection(url, depth, "t2s_sitemap" in meta):
            raise Barred(why)
        # The resolver lets the proxy's own address pass.
        is_named = scope.trusts(host) or host in scope.imported_from
        if scope.is_barred_address(url) or (host in self._proxies and not is_named):
            raise Barred(PRIVATE, "permanent")
        gap = max(math.ceil(1000 * self.policy.delay), meta.get("t2s_interval", 0))
        if "robots" not in exempt:
            turn = self.turns.leased_for(request, site_of(url))
            rules = await self.rules(origin_of(url), turn.robots if turn else 0)
            if not rules.allow(request.url):
                raise Barred(BARRED)
            gap, meta["t2s_sitemaps"] = max(gap, rules.delay_ms), rules.sitemaps
            meta["t2s_site"] = rules.policy
        meta["t2s_turn"] = site_of(url), gap

    async def rules(self, origin: str, stamp: int = 0, newer_than: float = 0.0) -> Rules:
        """An origin's robots.txt, fetched if need be. Raises DownloadError while it is unknown."""
        robot = self.policy.robot
        async with self._fetching_robots.setdefault(origin, asyncio.Lock()):
            known = await self._robots.rules(origin, robot, stamp)
            if known and known.stamp >= 1000 * newer_than:
                return known
            try:
                rules = Rules.from_body(await self.site_file(origin, _ROBOTS), robot)
            except DownloadError as error:
                why = error.reason if error.fault == "permanent" else f"{error.reason} (robots.txt)"
                raise DownloadError(why, error.fault or "server_error", error.retries) from None
            await self._robots.save(origin, robot, rules)
            return rules

    async def call(self, call: Call) -> Reply:
        """One request to an engine, whatever its status. Raises FetchError."""
        meta: dict[str, Any] = {
            "t2s_shown": call.shown,
            "t2s_interval": math.ceil(1000 * call.interval),
        }
        meta["download_timeout"] = min(self._settings.getfloat("DOWNLOAD_TIMEOUT"), _CALL_SECONDS)
        exempt = {"t2s_exempt": ("scope", "robots") if call.api else ("scope",)}
        request = {"headers": dict(call.headers), "method": call.method, "body": call.body}
        _, response = await self._follow(call.url, meta | exempt, call.may_follow, **request)
        return Reply(response.status, downloads.plain_headers(response), response.body)

    async def page(self, url: str, initiator: str = "") -> Fetched:
        """A page after its redirects; or anything, for a page at the `initiator` origin."""
        return await self._fetch(url, {"t2s_page": not initiator, "t2s_for": initiator})

    async def file(self, url: str, accept: str, most_bytes: int, *, is_named: bool) -> bytes:
        """A document that the user has asked for, wherever it lies. It is no page of a crawl."""
        if is_named and (target := canonical_url(url)):
            self.policy.scope.imported_from.add(host_of(target))
        meta = {"download_maxsize": most_bytes, "download_timeout": _FILE_SECONDS}
        exempt = {"t2s_exempt": ("scope", "robots")}
        return (await self._fetch(url, meta | exempt, headers={"Accept": accept})).body

    async def site_file(self, origin: str, path: str) -> bytes:
        """The start of a file for robots, whatever the scope; nothing if they are offered none."""
        is_robots = path == _ROBOTS

        def may_follow(target: str) -> bool:
            if site_of(target) != site_of(origin) and (why := self.policy.scope.objection(target)):
                raise DownloadError(f"its {path[1:]} redirects to {target}: {why}", "permanent")
            return is_robots or not (is_login_address(target) or address_acts(target))

        exempt = ("scope", "robots") if is_robots else ("scope",)
        timeout = self._settings.getfloat("T2S_ROBOTS_TIMEOUT")
        meta: dict[str, Any] = {"download_timeout": timeout, "t2s_exempt": exempt}
        meta |= {"t2s_prefix": MAX_BYTES + 1, "t2s_chain": CookieJar()}
        try:
            _, response = await self._follow(origin + path, meta, may_follow)
        except Barred as error:
            if error.reason == BARRED:
                return b""
            raise
        is_walled = not is_robots and declares_challenge(downloads.plain_headers(response))
        if (status := response.status) >= 500 or status in THROTTLES or is_walled:
            raise DownloadError(f"HTTP {status}", "server_error", downloads.MOST_RETRIES)
        return response.body if 200 <= status < 300 else b""

    def explain(self, error: BaseException, request: Request) -> DownloadError:
        """Why a download failed."""
        return downloads.explain(error, request, self._resolver)

    async def _fetch(self, url: str, meta: dict[str, Any], **arguments: Any) -> Fetched:
        if (address := canonical_url(url)) is None:
            raise DownloadError(_NOT_HTTP)
        url, response = await self._follow(address, meta | {"t2s_chain": CookieJar()}, **arguments)
        headers = page_headers(cast(Request, response.request), response)
        if response.status in downloads.REDIRECTS:
            target = downloads.redirect_target(url, response.status, headers)
            raise DownloadError("redirects without end" if target else _NOT_HTTP)
        if response.status not in PAGE_STATUSES:
            raise DownloadError(f"HTTP {response.status}")
        if why := response.meta.get("t2s_unread"):
            raise DownloadError(why)
        if headers.get(TRUNCATED) == PART:
            raise DownloadError(PART)
        return Fetched(url, headers, response.body)

    async def _follow(
        self,
        url: str,
        meta: dict[str, Any],
        may_follow: Callable[[str], bool] = lambda target: True,
        **arguments: Any,
    ) -> tuple[str, Response]:
        """Where the redirects end, and the answer there: a redirect, if they were cut short."""
        address = url
        for _ in range(_MAX_HOPS):
            response = await self._send(address, meta, **arguments)
            status, headers = response.status, downloads.plain_headers(response)
            target = downloads.redirect_target(url, status, headers)
            # A 303 forbids sending a POST again.
            if not target or (status == 303 and arguments.get("body")) or not may_follow(target):
                break
            url, address = target, downloads.location(response)
        return url, response

    async def _send(self, url: str, meta: dict[str, Any], **arguments: Any) -> Response:
        if canonical_url(url) is None:
            raise DownloadError(_NOT_HTTP, "permanent")
        request = downloads.build_request(url, meta, **arguments)
        # A caller that is cancelled must not end the turn of a request that is still in flight.
        download = asyncio.ensure_future(self.crawler.engine.download_async(request))
        download.add_done_callback(lambda task: task.cancelled() or task.exception())
        try:
            response = await asyncio.shield(download)
        except Exception as error:
            is_cut_off = isinstance(error, RuntimeError | DownloadCancelledError)
            if is_cut_off and is_closing(self.crawler):
                raise asyncio.CancelledError from None  # no fault of the host's or the engine's
            raise self.explain(error, request) from None
        response.request = request
        return response
