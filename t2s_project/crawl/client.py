"""Single requests outside the frontier: engine calls, robots.txt and example pages."""

import asyncio
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler

from t2s_project.crawl import downloads
from t2s_project.crawl.bounds import PRIVATE, Bounds
from t2s_project.crawl.downloads import THROTTLES, Unfetched
from t2s_project.crawl.resolver import GuardedResolver, guarded_resolver, proxy_hosts
from t2s_project.crawl.robots import BARRED, RobotsCache, Rules
from t2s_project.crawl.settings import number
from t2s_project.engines.protocol import Call, Reply
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.scripts import Keyspace, OutageError, patiently
from t2s_project.page.urls import canonical_url, host_of, origin_of, site_of

_MAX_HOPS = 10
_LONGEST_WAIT_MS = 120_000


@dataclass(frozen=True)
class Fetched:
    """A page, at the URL where its redirects ended."""

    url: str
    headers: dict[str, str]
    body: bytes


class Client:
    """Makes Scrapy requests, each in its host's shared turn and behind the address guard."""

    def __init__(self, crawler: Crawler, keys: Keyspace, claims: Claims) -> None:
        self.robots = RobotsCache(keys, number(crawler.settings, "T2S_ROBOTS_EXPIRY"))
        self._robots_timeout = number(crawler.settings, "T2S_ROBOTS_TIMEOUT")
        self.confine: Callable[[str], bool] | None = None  # where robots.txt may redirect to
        self._patiently = partial(patiently, seconds=number(crawler.settings, "T2S_REDIS_WAIT"))
        self._crawler = crawler
        self._keys = keys
        self._claims = claims
        self._proxies = proxy_hosts()
        self._resolver: GuardedResolver | None = None
        self._fetching_robots: dict[str, asyncio.Lock] = {}
        self.configure(Bounds(), None, 1.0)

    def configure(self, bounds: Bounds, contact: str | None, delay: float) -> None:
        """Set where requests may go, who makes them, and the seconds between two to a host."""
        self.bounds = bounds
        self.agent = downloads.user_agent(contact)
        self._delay_ms = math.ceil(1000 * delay)

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Apply the size limits and the address guard to all of the crawler's requests."""
        self._crawler.signals.connect(downloads.limit_by_type, signals.headers_received)
        with guarded_resolver(lambda host: self.bounds.trusts(host)) as self._resolver:
            yield

    def is_barred_address(self, url: str) -> bool:
        """Whether the URL is private, or names the proxy, whose address the resolver lets pass."""
        host = host_of(url)
        is_proxy = host in self._proxies and not self.bounds.trusts(host)
        return is_proxy or self.bounds.is_barred_address(url)

    def explain(self, error: BaseException, request: Request) -> Unfetched:
        """Why a download failed."""
        private = self._resolver is not None and host_of(request.url) in self._resolver.refused
        return downloads.explain(error, request, private)

    async def call(self, call: Call) -> Reply:
        """One request, whatever its status. Raises FetchError."""
        gap = math.ceil(1000 * call.interval)
        if not call.api:
            gap = max(gap, await self._permission(call.url))
        meta = {"t2s_shown": call.shown}
        return await self._send(
            call.url, gap, meta, call.headers, method=call.method, body=call.body
        )

    async def hop(self, url: str, *, any_type: bool = False) -> Reply:
        """One request for a canonical URL that robots.txt allows, whatever its status."""
        return await self._send(url, await self._permission(url), {"t2s_page": not any_type})

    async def page(self, url: str, *, any_type: bool = False) -> Fetched:
        """A page that robots.txt allows, after its redirects. Raises FetchError."""
        target = canonical_url(url)
        for _ in range(_MAX_HOPS):
            if target is None:
                raise Unfetched("not an http or https address")
            if why := self.bounds.objection(target):
                raise Unfetched(why)
            reply = await self.hop(target, any_type=any_type)
            if reply.status == 200:
                return Fetched(target, dict(reply.headers), reply.body)
            if reply.status not in downloads.REDIRECTS:
                raise Unfetched(f"HTTP {reply.status}")
            target = downloads.redirect_target(target, reply.status, reply.headers)
        raise Unfetched("redirects without end")

    async def fetch_robots(self, origin: str) -> Rules:
        """Fetch and share an origin's rules. Raises Unfetched while they cannot be known."""
        try:
            rules = Rules.from_body(await self._robots_body(origin))
        except Unfetched as error:
            reason = error.reason if error.trouble == "hopeless" else f"{error.reason} (robots.txt)"
            raise Unfetched(reason, error.trouble or "unwell") from None
        await self._patiently(lambda: self.robots.save(origin, rules))
        return rules

    async def _robots_body(self, origin: str) -> bytes:
        url = f"{origin}/robots.txt"
        for _ in range(_MAX_HOPS):
            reply = await self._send(url, 0, {"download_timeout": self._robots_timeout})
            if reply.status >= 500 or reply.status in THROTTLES:
                raise Unfetched(f"HTTP {reply.status}", "unwell")
            target = downloads.redirect_target(url, reply.status, reply.headers)
            if target is None:
                return reply.body if 200 <= reply.status < 300 else b""
            if site_of(target) != site_of(origin) and (why := self.bounds.objection(target)):
                raise Unfetched(f"its robots.txt redirects to {target}: {why}", "hopeless")
            if self.confine and not self.confine(target):
                raise Unfetched(f"its robots.txt redirects to {target}: off the site", "hopeless")
            url = target
        return b""

    async def _permission(self, url: str) -> int:
        """The Crawl-delay in milliseconds, if robots.txt allows the URL."""
        origin = origin_of(url)
        async with self._fetching_robots.setdefault(origin, asyncio.Lock()):
            known = await self._patiently(lambda: self.robots.rules(origin))
            rules: Rules = known or await self.fetch_robots(origin)
        if not rules.allow(url):
            raise Unfetched(BARRED)
        return rules.delay_ms

    async def _send(
        self,
        url: str,
        gap: int,
        meta: dict[str, Any],
        headers: Mapping[str, str] | None = None,
        **arguments: Any,
    ) -> Reply:
        checked = canonical_url(url)
        if checked is None or self.is_barred_address(checked):
            raise Unfetched(PRIVATE if checked else "not an http or https address", "hopeless")
        request = downloads.build_request(url, self.agent, headers or {}, meta, **arguments)
        turn = await self._take_turn(site_of(checked), max(gap, self._delay_ms))
        # A caller that is cancelled must not end the turn of a request that is still in flight.
        download = asyncio.ensure_future(self._download(request, turn))
        download.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(download)

    async def _take_turn(self, site: str, gap: int) -> dict[str, Any]:
        turn: dict[str, Any] = {"site": site, "gap": gap, "token": self._claims.token()}
        while wait := await self._patiently(lambda: self._keys.run("take_turn", **turn)):
            if wait > max(_LONGEST_WAIT_MS, gap):
                raise Unfetched(f"the host asked us to wait {wait // 60_000} minutes", "unwell")
            await asyncio.sleep(wait / 1000)
        self._claims.keep(turn["token"], f"turn:{site}")
        return turn

    async def _download(self, request: Request, turn: dict[str, Any]) -> Reply:
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            raise self.explain(error, request) from None
        else:
            headers = downloads.plain_headers(response)
            if response.status in THROTTLES:
                turn |= {"throttled": True, "retry_after": downloads.retry_after(headers)}
            return Reply(response.status, headers, response.body)
        finally:
            self._claims.drop(turn["token"])
            with suppress(OutageError):  # the turn then lapses by itself
                self._keys.run("end_turn", **turn)
