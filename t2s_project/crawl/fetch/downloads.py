"""Building Scrapy requests, and reading what became of them."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import ada_url
import scrapy
from scrapy import Request, exceptions
from scrapy.http import Response

from t2s_project import __version__
from t2s_project.crawl.fetch.resolver import GuardedResolver
from t2s_project.crawl.fetch.scope import PRIVATE
from t2s_project.engines import replies
from t2s_project.engines.protocol import FetchError, Reply
from t2s_project.frontier.messages import HostFault
from t2s_project.page.media import SIGNAL_HEADERS
from t2s_project.page.urls import canonical_url, host_of

ROBOT_NAME = "t2s-crawler"
ROBOT_NAMES = f"{ROBOT_NAME} scrapy"  # both are in our User-Agent; a group for the first wins
THROTTLES = (429, 503)
REDIRECTS = (301, 302, 303, 307, 308)
MOST_RETRIES = 100
_LONGEST_RETRY_AFTER = 7 * 86400
# The frontier and the client follow redirects and try again themselves.
UNAIDED = dict.fromkeys(
    ("dont_redirect", "dont_retry", "dont_obey_robotstxt", "handle_httpstatus_all"), True
)


class DownloadError(FetchError):
    """A request that failed, with what that says about its host and how often to try again."""

    def __init__(self, reason: str, fault: HostFault | None = None, retries: int = 0) -> None:
        super().__init__(reason)
        self.fault = fault
        self.retries = retries  # RETRY_TIMES may allow fewer


class Barred(DownloadError, exceptions.IgnoreRequest):
    """A request that the scope, the address guard or robots.txt has kept from being made."""


class _OurRequest(Request):
    """Scrapy logs requests by their repr, and an engine's URL may hold a key."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<{self.method} {self.meta.get('t2s_shown', self.url)}>"


def user_agent(contact: str | None, own: str = "") -> str:
    r"""Our name or the user's `own`, and how to reach whoever runs the crawl.

    >>> user_agent("Zoë\r\n(z@example.org)").split(" Scrapy")[0].split(" ", 1)[1]
    '(Zo%C3%AB %28z@example.org%29)'
    """
    text = quote(" ".join((contact or "").split()), safe=" @:/+,;=?&#%<>!'")
    if own:
        return own if text in own else f"{own} ({text})"
    comment = text or "topic-focused crawler"
    return f"{ROBOT_NAME}/{__version__} ({comment}) Scrapy/{scrapy.__version__}"


def build_request(url: str, meta: dict[str, Any], **arguments: Any) -> Request:
    """A request that Scrapy makes once, as it stands."""
    return _OurRequest(url, meta=UNAIDED | meta, dont_filter=True, **arguments)


def is_ours(request: Request) -> bool:
    """Whether T2S has built the request, and not the user's code."""
    return isinstance(request, _OurRequest)


def plain_headers(response: Response) -> dict[str, str]:
    """The headers with lower-case names, and without cookies."""
    found = {}
    for name, values in response.headers.items():
        key = name.decode("latin-1").lower()
        if key != "set-cookie" and values:
            chosen = b"\n".join(values) if key in SIGNAL_HEADERS or key == "link" else values[-1]
            found[key] = chosen.decode("latin-1")
    return found


def redirect_target(url: str, status: int, headers: Mapping[str, str]) -> str | None:
    """Where a redirect leads, if that is a web address."""
    if status not in REDIRECTS or "location" not in headers:
        return None
    return canonical_url(_as_sent(headers), url)


def location(response: Response) -> str:
    """The address that a valid redirect gives, with what its canonical form leaves out."""
    target = ada_url.URL(_as_sent(plain_headers(response)), response.url)
    target.username = target.password = target.hash = ""
    return target.href


def _as_sent(headers: Mapping[str, str]) -> str:
    return quote(headers["location"], safe=bytes(range(32, 127)), encoding="latin-1")


def retry_after(headers: Mapping[str, str]) -> int:
    """The milliseconds that a Retry-After header asks for, up to a week.

    >>> retry_after({"retry-after": "2"}), retry_after({"retry-after": "soon"})
    (2000, 0)
    """
    wait = replies.retry_after(Reply(429, headers)) or 0
    return int(1000 * min(wait, _LONGEST_RETRY_AFTER))


def explain(error: BaseException, request: Request, resolver: GuardedResolver) -> DownloadError:
    """A download's exception in the user's words. They never hold the URL, which may hold a key."""
    if isinstance(error, DownloadError):
        return error
    text = str(error)
    if isinstance(error, exceptions.CannotResolveHostError):
        if (host := host_of(request.url)) in resolver.refused:
            return DownloadError(PRIVATE, "permanent")
        why = "the look-up of its name timed out" if host in resolver.timed_out else "unknown host"
        return DownloadError(why, "no_response", MOST_RETRIES)
    if "HeaderTooLong" in text:
        return DownloadError("a header is larger than the size limit")
    if isinstance(error, exceptions.DownloadTimeoutError):
        return DownloadError(
            f"no whole answer in {request.meta['download_timeout']:g} s", "no_response", 1
        )
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return DownloadError("connection refused", "no_response", MOST_RETRIES)
    if isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in text:
        return DownloadError("larger than the size limit")
    if isinstance(error, exceptions.IgnoreRequest):
        return DownloadError("dropped by a downloader middleware")
    if any(sign in text for sign in ("certificate verify failed", "VerificationError")):
        return DownloadError("its TLS certificate is not valid", "permanent")
    if isinstance(error, exceptions.DownloadFailedError | exceptions.ResponseDataLossError):
        return DownloadError("the connection broke", "no_response", MOST_RETRIES)
    return DownloadError(f"the download failed ({type(error).__name__})", None, 1)
