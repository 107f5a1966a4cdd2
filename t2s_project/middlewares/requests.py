"""Downloader middlewares that every request passes, whoever has made it."""

import logging
from collections.abc import Iterable
from http.cookiejar import Cookie
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.spidermiddlewares.referer import RefererMiddleware

from t2s_project.component import Component, is_set
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.fetch.credentials import PUBLIC_HEADERS
from t2s_project.crawl.fetch.downloads import REDIRECTS, Barred, is_ours
from t2s_project.page.actions import BY_ADDRESS, address_acts
from t2s_project.page.urls import canonical_url, origin_of, site_of

logger = logging.getLogger(__name__)

_HARMLESS = frozenset(
    name.encode()
    for name in (
        *PUBLIC_HEADERS,
        *("Accept-Encoding", "Connection", "If-Modified-Since", "If-None-Match", "Pragma"),
        *("Proxy-Authorization", "Referer", "Upgrade-Insecure-Requests"),
    )
)
_SEEDED = ("seed", "refresh", "")  # how the frontier says that a user's seed was found


class _SeedJar(NamedTuple):
    """The key of the jar that has the user's cookies for one origin."""

    origin: str


class ClientMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.client = Client.of(crawler)


class PermissionMiddleware(ClientMiddleware):
    """The address guard, the scope and robots.txt."""

    async def process_request(self, request: Request) -> None:
        try:
            await self.client.permit(request)
        except Barred as error:
            if not is_ours(request):
                self.crawler.stats.inc_value(f"t2s/requests_refused/{error.reason}")
                logger.warning("%s is not requested: %s.", canonical_url(request.url), error.reason)
            raise


class TurnMiddleware(ClientMiddleware):
    """Holds a request until its host's turn. It is the last on the way out, so none can pass it."""

    async def process_request(self, request: Request) -> None:
        await self.client.turns.begin(request, *request.meta["t2s_turn"])

    async def process_response(self, request: Request, response: Response) -> Response:
        await self.client.turns.end(request, response)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        await self.client.turns.end(request, None)


class IdentityMiddleware(ClientMiddleware):
    """The User-Agent and the user's headers; for the seeds' own servers, the credentials too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._keeps_all_cookies = is_set(crawler.settings, "COOKIES_ENABLED")
        self._sends_referrers = crawler.settings["REFERRER_POLICY"] != "no-referrer"
        own = is_set(crawler.settings, name := "DEFAULT_REQUEST_HEADERS")
        self._has_own_language = own and "accept-language" in map(
            str.lower, crawler.settings.getdict(name)
        )
        self._sessions: set[str] = set()  # the sites that the user's own code has asked
        self._sent_cookies: set[str] = set()  # origins; from then on the jar has them

    def process_request(self, request: Request) -> None:
        policy, url = self.client.policy, canonical_url(request.url) or ""
        for name, value in {"User-Agent": policy.agent, **policy.headers}.items():
            request.headers.setdefault(name, value)
        if (language := self.client.language) not in ("", "en") and not self._has_own_language:
            request.headers.setdefault("Accept-Language", f"{language}, *;q=0.5")
        self._add_referrer(request)
        # Another site's script must not read what credentials or a login unlock.
        is_foreign = request.meta.get("t2s_for", "") not in ("", origin_of(url))
        has_cookies = not is_foreign and self._add_credentials(request, origin_of(url))
        if not is_ours(request):
            self._sessions.add(site_of(url))
        is_in_session = has_cookies or self._keeps_all_cookies or site_of(url) in self._sessions
        if is_foreign or not is_in_session:
            request.meta["dont_merge_cookies"] = True
        if site_of(url) in self._sessions or "Cookie" in request.headers:
            request.meta["t2s_session"] = True

    def _add_credentials(self, request: Request, origin: str) -> bool:
        """Whether the origin has cookies."""
        credentials = self.client.credentials
        for name, value in credentials.all_headers():  # a redirect or a copy has brought them along
            if request.headers.get(name) == value.encode():
                del request.headers[name]
        if isinstance(request.meta.get("cookiejar"), _SeedJar):
            del request.meta["cookiejar"]
        if not (seed := credentials.seed_of(origin)):
            return False
        for name, value in credentials.headers_for(seed).items():
            request.headers.setdefault(name, value)
        cookies = credentials.cookies_for(seed)
        if cookies:  # a jar knows no ports
            request.meta.setdefault("cookiejar", _SeedJar(origin))
        if cookies and origin not in self._sent_cookies:
            self._sent_cookies.add(origin)
            if jar := self.crawler.get_downloader_middleware(OfflineCookiesMiddleware):
                jar.add(origin, cookies)
        return bool(cookies)

    def _add_referrer(self, request: Request) -> None:
        if self._sends_referrers and (via := request.meta.get("t2s_via", "")).startswith("http"):
            stock: Any = self.crawler.get_spider_middleware(RefererMiddleware)
            if referrer := stock and stock.default_policy().referrer(via, request.url):
                request.headers.setdefault("Referer", referrer)


class OfflineCookiesMiddleware(CookiesMiddleware):
    """Scrapy's, which would download the Public Suffix List at the first cookie.

    A request outside any session still has the cookies of its own chain of redirects.
    """

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        if request.meta.get("dont_merge_cookies") and (chain := request.meta.get("t2s_chain")):
            chain.add_cookie_header(request)
        super().process_request(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if response.status in REDIRECTS and "Set-Cookie" in response.headers and is_ours(request):
            jar = request.meta.setdefault("t2s_chain", CookieJar())
            self._process_cookies(jar.make_cookies(response, request), jar=jar, request=request)
        return super().process_response(request, response)

    def add(self, origin: str, cookies: Iterable[Any]) -> None:
        """Put cookies into the jar as if the origin had set them."""
        verbose: Any = [
            {k: v for k, v in cookie._asdict().items() if k != "domain"} for cookie in cookies
        ]
        self.process_request(
            Request(f"{origin}/", cookies=verbose, meta={"cookiejar": _SeedJar(origin)})
        )

    def _process_cookies(
        self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request
    ) -> None:
        url = canonical_url(request.url) or ""
        for cookie in cookies:
            is_for_others = not f".{cookie.domain.lstrip('.')}".endswith(f".{site_of(url)}")
            if not (cookie.domain_specified and is_for_others):
                jar.set_cookie_if_ok(cookie, request)


class LoginMiddleware(ClientMiddleware):
    """It sees a request as it is sent, so credentials count wherever they have come from."""

    async def process_request(self, request: Request) -> None:
        credentials, meta = self.client.credentials, request.meta
        if "t2s_exempt" in meta:  # for an engine, robots.txt or a file that the user has named
            return
        if not credentials.has_login and _logs_in(request):
            await credentials.on_login()
            credentials.has_login = True
        if credentials.has_login and "t2s_guess" in meta:  # it was queued before the login
            raise Barred("a guess under a login")
        is_seed = meta.get("depth") == 0 and meta.get("t2s_via") in _SEEDED
        if credentials.has_login and is_ours(request) and not is_seed and address_acts(request.url):
            raise Barred(BY_ADDRESS)


def secret_headers(request: Request) -> set[bytes]:
    """The names of those that may be credentials."""
    return set(request.headers) - _HARMLESS


def _logs_in(request: Request) -> bool:
    """Cookies that a site has set for T2S's own requests are no login."""
    names = secret_headers(request)
    if not ("t2s_session" in request.meta or request.cookies):
        names.discard(b"Cookie")
    return bool(names) or request.method not in ("GET", "HEAD")
