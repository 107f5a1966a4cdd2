"""Whether a response has the whole of its page. Servers often state a wrong length."""

import re

from scrapy import Request
from scrapy.http import Response

from t2s_project.crawl.fetch.downloads import plain_headers
from t2s_project.page.media import TRUNCATED

PAGE_STATUSES = (200, 203, 206)
SURPLUS = b"T2S-Surplus"  # the download handler's header for a body longer than was stated
BROKEN, PART = "the connection broke", "the server sent only a part"
LATE = "the time ran out"
_RANGE = re.compile(rb"\s*bytes[ =]\s*(\d{1,15})-(\d{1,15})/(\d{1,15})\s*", re.I)
_HTML_START = re.compile(rb"<(?:!doctype\s+html|html)", re.I)
_HTML_END = re.compile(rb"</(?:html|urlset|sitemapindex|rss|feed)\s*>|%%EOF", re.I)
_TAIL = 2048  # bytes; caches and counters write after a page's end


def note_gzip_size(request: Request, response: Response) -> None:
    """Before decompression: a whole gzip stream ends with the size of its content (RFC 1952)."""
    request.meta.pop("t2s_gzip_size", None)
    if response.headers.getlist("Content-Encoding") in ([b"gzip"], [b"x-gzip"]):
        request.meta["t2s_gzip_size"] = int.from_bytes(response.body[-4:], "little")


def why_cut(request: Request, response: Response) -> str:
    """Why the decompressed body may be cut short; empty if it is whole."""
    body, size = response.body, request.meta.get("t2s_gzip_size")
    if response.status == 206:
        span = _RANGE.fullmatch(response.headers.get("Content-Range") or b"")
        if (int(span[1]) or int(span[2]) + 1 < int(span[3])) if span else not _has_end(body):
            return PART
    if body and size == len(body):
        return ""
    if "timeout" in response.flags:
        why = LATE
    elif "dataloss" in response.flags:
        why = BROKEN
    elif size is not None or SURPLUS in response.headers:
        why = "the server stated a wrong length"
    elif "partial" in response.flags and _HTML_START.search(body, 0, _TAIL):
        why = "the connection closed before the end of the markup"  # and no length was stated
    else:
        return ""
    return "" if _has_end(body) else why


def page_headers(request: Request, response: Response) -> dict[str, str]:
    """Those of a cut page say so. They lose their validators, so that a refresh gets all of it."""
    headers = plain_headers(response)
    headers.pop(TRUNCATED, None)
    if why := why_cut(request, response):
        headers = {k: v for k, v in headers.items() if k not in ("etag", "last-modified")}
        headers[TRUNCATED] = why
    return headers


def _has_end(body: bytes) -> bool:
    return bool(_HTML_END.search(body[-_TAIL:]))
