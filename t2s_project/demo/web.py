"""The sample web of pages.toml on loopback, with a search endpoint that answers as SearXNG does."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from threading import Thread
from urllib.parse import parse_qsl

from msgspec import Struct, toml

QUERY = "renewable energy"
SEARCH = "storing electricity in batteries"

# Few hits, so that the crawl has to find most of the subject by following links.
_HITS_PER_PAGE, _RESULT_PAGES = 3, 2
_HIT_LENGTH = 160
_SITE_NAME = "The Sample Almanac"
_MARKDOWN_LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")
_TITLE_WEIGHT = 5
_PAGE_HTML = """<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{title}</title></head>
<body>
<header><a href="/">{name}</a><nav>{nav}</nav></header>
<main>
<h1>{title}</h1>
{content}
</main>
<footer><a href="/about">About this site</a> <a href="/privacy">Privacy</a></footer>
</body>
</html>
"""


class SamplePage(Struct, frozen=True):
    """An article, or the head of a section."""

    path: str
    title: str
    text: str

    @property
    def plain_text(self) -> str:
        return " ".join(_MARKDOWN_LINK.sub(r"\1", self.text).split())

    @property
    def link(self) -> str:
        return f'<a href="{self.path}">{escape(self.title)}</a>'


class SampleSite(Struct, frozen=True):
    """Everything in pages.toml."""

    sections: tuple[SamplePage, ...]
    articles: tuple[SamplePage, ...]
    barred: str  # the path that robots.txt disallows
    redirects: dict[str, str]
    copies: dict[str, str]  # a second address, and the page that it repeats

    def render(self) -> dict[str, str]:
        """The HTML of every page, by path."""
        front = SamplePage("/", _SITE_NAME, "Short articles on many subjects.")
        pages = {"/": self._html(front, self.sections)}
        for section in self.sections:
            inside = [page for page in self.articles if page.path.startswith(section.path)]
            pages[section.path] = self._html(section, inside)
        pages |= {page.path: self._html(page) for page in self.articles}
        return pages | {path: pages[original] for path, original in self.copies.items()}

    def search(self, query: str) -> list[SamplePage]:
        """The articles that hold a word of the query: most words first, then most uses of them."""
        wanted = set(_words(query))

        def fit(page: SamplePage) -> tuple[int, int]:
            words = _words(page.title) * _TITLE_WEIGHT + _words(page.plain_text)
            found = [word for word in words if word in wanted]
            return len(set(found)), len(found)

        public = [page for page in self.articles if not page.path.startswith(self.barred)]
        return [page for page in sorted(public, key=fit, reverse=True) if any(fit(page))]

    def _html(self, page: SamplePage, listed: Iterable[SamplePage] = ()) -> str:
        paragraphs = (" ".join(escape(part).split()) for part in page.text.split("\n\n"))
        blocks = [
            "<p>" + _MARKDOWN_LINK.sub(r'<a href="\2">\1</a>', part) + "</p>" for part in paragraphs
        ]
        if items := [f"<li>{entry.link}</li>" for entry in listed]:
            blocks += ["<ul>", *items, "</ul>"]
        sections, content = " ".join(p.link for p in self.sections), "\n".join(blocks)
        return _PAGE_HTML.format(
            name=_SITE_NAME, title=escape(page.title), nav=sections, content=content
        )


def load_site() -> SampleSite:
    return toml.decode((files(__package__) / "pages.toml").read_bytes(), type=SampleSite)


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w{2,}", text.lower())]


class SampleWeb(ThreadingHTTPServer):
    """The server. `url` has no final slash; `requests` holds the paths asked for, in order."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.site, self.url = load_site(), f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests = self.site.render(), list[str]()

    def results(self, query: str, page_number: int) -> list[dict[str, str]]:
        """One page of hits, counted from 1."""
        if not 1 <= page_number <= _RESULT_PAGES:
            return []
        start = (page_number - 1) * _HITS_PER_PAGE
        return [
            {
                "url": self.url + page.path,
                "title": page.title,
                "content": page.plain_text[:_HIT_LENGTH],
                "engine": "sample",
            }
            for page in self.site.search(query)[start : start + _HITS_PER_PAGE]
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
            self._send("", "text/html", moved_to=web.site.redirects[path])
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

    def _send(self, text: str, media_type: str, moved_to: str = "") -> None:
        body = text.encode()
        self.send_response(HTTPStatus.MOVED_PERMANENTLY if moved_to else HTTPStatus.OK)
        if moved_to:
            self.send_header("Location", moved_to)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
