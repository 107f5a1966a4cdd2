"""The downloader middleware that notices a login, and then keeps requests from acting."""

from scrapy import Request

from t2s_project.config.credentials import PUBLIC_HEADERS
from t2s_project.fetch.downloads import Barred, is_ours
from t2s_project.middlewares.requests import ClientMiddleware
from t2s_project.page.actions import BY_ADDRESS, address_acts

_HARMLESS = frozenset(
    name.encode()
    for name in (
        *PUBLIC_HEADERS,
        *("Accept-Encoding", "Connection", "If-Modified-Since", "If-None-Match", "Pragma"),
        *("Proxy-Authorization", "Referer", "Upgrade-Insecure-Requests"),
    )
)
_SEEDED = ("seed", "refresh", "")  # how the frontier says that a user's seed was found


class LoginMiddleware(ClientMiddleware):
    """It sees a request as it is sent, so credentials count wherever they have come from."""

    async def process_request(self, request: Request) -> None:
        credentials, meta = self.client.credentials, request.meta
        if "t2s_exempt" in meta:  # for an engine, robots.txt or a file that the user has named
            return
        if not credentials.has_login and _logs_in(request):
            await credentials.on_login()
            credentials.has_login = True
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
