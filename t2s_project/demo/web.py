"""Serve the sample web on loopback, with a search endpoint that answers as SearXNG does."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl

from t2s_project.demo.site import load_site, render_site, search_site

QUERY = "renewable energy"
SEARCH = "storing electricity in batteries"

# Few hits, so that the crawl has to find most of the subject by following links.
_HITS_PER_PAGE = 3
_RESULT_PAGES = 2
_SNIPPET_LENGTH = 160


class SampleWeb(ThreadingHTTPServer):
    """The server. `url` has no final slash; `requests` holds the paths asked for, in order."""

    def __init__(self) -> None:
        self.site = load_site()
        self.pages = render_site(self.site)
        self.requests: list[str] = []
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def results(self, query: str, page_number: int) -> list[dict[str, str]]:
        """One page of hits, counted from 1."""
        if not 1 <= page_number <= _RESULT_PAGES:
            return []
        start = (page_number - 1) * _HITS_PER_PAGE
        return [
            {
                "url": self.url + page.path,
                "title": page.title,
                "content": page.plain_text[:_SNIPPET_LENGTH],
                "engine": "sample",
            }
            for page in search_site(self.site, query)[start : start + _HITS_PER_PAGE]
        ]


@contextmanager
def serve() -> Iterator[SampleWeb]:
    """Run the sample web on a free port of 127.0.0.1 until the block ends."""
    with SampleWeb() as web:
        thread = Thread(target=web.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True)
        thread.start()
        try:
            yield web
        finally:
            web.shutdown()
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    server: SampleWeb

    def do_GET(self) -> None:
        web = self.server
        path, _, query = self.path.partition("?")
        web.requests.append(path)
        if path in web.pages:
            self._send(web.pages[path], "text/html")
        elif path in web.site.redirects:
            self._redirect(web.site.redirects[path])
        elif path == "/robots.txt":
            self._send(f"User-agent: *\nDisallow: {web.site.barred}\n", "text/plain")
        elif path == "/search":
            self._search(dict(parse_qsl(query)))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet: standard error belongs to the crawl's progress display."""

    def _search(self, fields: dict[str, str]) -> None:
        try:
            page_number = int(fields.get("pageno", "1"))
        except ValueError:
            self.send_error(HTTPStatus.BAD_REQUEST, "pageno must be a number")
            return
        query = fields.get("q", "")
        results = self.server.results(query, page_number)
        reply = {"query": query, "results": results, "unresponsive_engines": []}
        self._send(json.dumps(reply), "application/json")

    def _redirect(self, path: str) -> None:
        self.send_response(HTTPStatus.MOVED_PERMANENTLY)
        self.send_header("Location", path)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _send(self, text: str, media_type: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
