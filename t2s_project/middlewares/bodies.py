"""A downloader middleware that lets no more of a body come than will be read."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from t2s_project.component import Component, is_set
from t2s_project.page.limits import MAX_PDF_BYTES, MAX_SITEMAP_BYTES
from t2s_project.page.media import kind_of, size_limit, unread_reason, unzipped

_ENOUGH = 1024  # bytes, to tell what a body is


@dataclass
class _Arriving:
    content_type: str
    is_compressed: bool
    start: bytes = b""
    size: int = 0
    limit: int = 0


class BodyMiddleware(Component):
    """A page's first bytes decide whether it is read, and its limit; if not, meta["t2s_unread"]
    says why. Of a request with meta["t2s_prefix"], only that many bytes are read."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        is_limited = is_set(crawler.settings, "DOWNLOAD_MAXSIZE")
        self._most = (is_limited and crawler.settings.getint("DOWNLOAD_MAXSIZE")) or MAX_PDF_BYTES
        self._arriving: WeakKeyDictionary[Request, _Arriving] = WeakKeyDictionary()
        crawler.signals.connect(self._begin, signals.headers_received)
        crawler.signals.connect(self._take, signals.bytes_received)

    def process_request(self, request: Request) -> None:
        if "t2s_prefix" in request.meta:
            request.headers["Accept-Encoding"] = "gzip"
        if "t2s_prefix" in request.meta or request.meta.get("t2s_page"):
            request.meta["download_maxsize"] = 0  # `_take` keeps the limits

    def process_response(self, request: Request, response: Response) -> Response:
        if "t2s_prefix" in request.meta or request.meta.get("t2s_page"):
            # For Scrapy's decompression.
            request.meta["download_maxsize"] = self._limit(
                request, unzipped(response.body, _ENOUGH)
            )
        if "t2s_unread" in request.meta:
            response.headers.pop("Content-Encoding", None)
            return response.replace(body=b"")
        if (most := request.meta.get("t2s_prefix")) and response.body.startswith(b"\x1f\x8b"):
            response.headers.pop("Content-Encoding", None)
            return response.replace(body=unzipped(response.body, most))
        return response

    def _limit(self, request: Request, start: bytes) -> int:
        """Only gzip can be looked into, so a sitemap in another encoding goes by its request."""
        limit = MAX_SITEMAP_BYTES if request.meta.get("t2s_sitemap") else size_limit(start)
        return min(limit, self._most)

    def _begin(self, headers: Headers, request: Request) -> None:
        if "t2s_prefix" in request.meta or request.meta.get("t2s_page"):
            content_type = (headers.get(b"Content-Type") or b"").decode("latin-1")
            self._arriving[request] = _Arriving(content_type, b"Content-Encoding" in headers)

    def _take(self, data: bytes, request: Request) -> None:
        if (body := self._arriving.get(request)) is None:
            return
        is_decided = body.size >= _ENOUGH
        body.size += len(data)
        if most := request.meta.get("t2s_prefix"):
            if body.size >= most:
                raise StopDownload(fail=False)
            return
        if not is_decided:
            body.start += data
            if body.size < _ENOUGH:
                return
            body.start = unzipped(body.start, _ENOUGH) if body.is_compressed else body.start
            body.limit = self._limit(request, body.start)
            if not (body.is_compressed or kind_of(body.content_type, body.start, request.url)):
                request.meta["t2s_unread"] = unread_reason(body.content_type)
        if body.size > body.limit:
            request.meta.setdefault("t2s_unread", "larger than the size limit")
        if "t2s_unread" in request.meta:
            raise StopDownload(fail=False)  # its status still matters
