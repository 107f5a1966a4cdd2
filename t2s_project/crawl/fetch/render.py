"""Running a page's scripts, for --render auto.

The browser itself has no network. Each thing that a page asks for is fetched by our client, so
the address guard, the scope, robots.txt and the hosts' turns all hold.
"""

import asyncio
import logging
import os
import shutil
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from t2s_project.crawl.fetch.client import Client, Fetched
from t2s_project.engines.protocol import FetchError
from t2s_project.errors import InputError
from t2s_project.page.urls import origin_of

logger = logging.getLogger(__name__)

MAX_REQUESTS = 30  # a page; then what it has shown so far is taken
_SCRIPT_SECONDS = 10  # a page's own running time, less what it waits for our client
_MAX_SECONDS = 90
_QUIET_SECONDS = 0.5
_WANTED = ("script", "xhr", "fetch")
_CACHE_BYTES = 32 * 2**20
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # also what routing misses: sockets and preconnects
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--js-flags=--max-old-space-size=256",
)


def chromium() -> str:
    """The browser's path. Raises InputError if this node cannot render."""
    if not find_spec("scrapy_playwright"):
        raise InputError("--render needs the extra `browser`: pip install '.[browser]'")
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    raise InputError("--render needs Chromium on PATH.")


class Renderer:
    """scrapy-playwright's handler, started when the first page needs it."""

    def __init__(self, crawler: Crawler, client: Client) -> None:
        self._crawler, self._client = crawler, client
        self._handler: Any = None
        self._scripts: dict[tuple[str, str], Fetched] = {}  # a site's pages share theirs
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(2)

    async def render(self, page: Fetched) -> Fetched:
        """The page as its scripts leave it; as it came if they cannot be run to an end."""
        handler = await self._started()
        visit = _Visit(page, self)
        name = f"t2s-{id(visit)}"
        try:
            async with self._tabs, asyncio.timeout(_MAX_SECONDS) as visit.deadline:
                response = await handler.download_request(
                    visit.request(name, self._client.policy.agent)
                )
        except Exception as error:
            logger.warning("Cannot render %s: %s", page.url, str(error)[:200] or "it took too long")
            return page
        finally:
            if wrapper := handler.context_wrappers.get(name):
                await wrapper.context.close()
        # Without validators a refresh runs the scripts again: their data may have changed.
        kept = {k: v for k, v in page.headers.items() if k not in ("etag", "last-modified")}
        headers = kept | {"content-type": "text/html; charset=utf-8"}
        return Fetched(page.url, headers, response.text.encode(errors="replace"))

    async def fetch(self, url: str, kind: str, origin: str) -> Fetched:
        """Something that a page of this origin has asked for. Raises FetchError."""
        if known := self._scripts.get((origin, url)):
            return known
        fetched = await self._client.page(url, initiator=origin)
        if kind == "script":
            if sum(len(script.body) for script in self._scripts.values()) > _CACHE_BYTES:
                self._scripts.clear()
            self._scripts[origin, url] = fetched
        return fetched

    async def close(self) -> None:
        if self._handler:
            await self._handler.close()

    async def _started(self) -> Any:
        async with self._starting:
            if self._handler is None:
                from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

                handler = ScrapyPlaywrightDownloadHandler(self._crawler)
                handler.config.launch_options = {
                    "executable_path": chromium(),
                    "args": list(_FLAGS),
                    "chromium_sandbox": os.geteuid() != 0,  # as root, Chromium has none
                }
                await handler._launch()  # it waits for `engine_started`, which has passed
                self._handler = handler
        return self._handler


class _Visit:
    """One page in a browser context of its own."""

    deadline: asyncio.Timeout

    def __init__(self, page: Fetched, renderer: Renderer) -> None:
        self._page, self._renderer = page, renderer
        self._opened = False
        self._asked = self._pending = 0
        self._began = self._active_at = time.monotonic()

    def request(self, context: str, agent: str) -> Request:
        from scrapy_playwright.page import PageMethod

        options = {"user_agent": agent, "offline": True, "service_workers": "block"}
        meta = {
            "playwright": True,
            "playwright_context": context,
            "playwright_context_kwargs": options | {"accept_downloads": False},
            "playwright_page_init_callback": self._prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(self._await_quiet)],
        }
        return Request(self._page.url, meta=meta)

    async def _prepare(self, tab: Any, request: Request) -> None:
        await tab.route("**", self._route)  # the latest route wins over the handler's own
        self._began = time.monotonic()
        self._allow_time()

    def _allow_time(self) -> None:
        """Stop the scripts' clock while they wait for a host's turn."""
        left = _MAX_SECONDS - (time.monotonic() - self._began)
        with suppress(RuntimeError):  # it has run out already
            seconds = left if self._pending else min(left, _SCRIPT_SECONDS)
            self.deadline.reschedule(asyncio.get_running_loop().time() + seconds)

    async def _route(self, route: Any) -> None:
        from playwright.async_api import Error

        with suppress(Error):  # the tab may have closed meanwhile
            if answer := await self._answer(route.request):
                kind = answer.headers.get("content-type", "")
                headers = {"content-type": kind, "access-control-allow-origin": "*"}
                await route.fulfill(headers=headers, body=answer.body)
            else:
                await route.abort("aborted")

    async def _answer(self, request: Any) -> Fetched | None:
        if not self._opened:
            self._opened = True
            return self._page
        wanted = request.method == "GET" and request.resource_type in _WANTED
        if not wanted or self._asked >= MAX_REQUESTS:
            return None
        self._asked += 1
        self._pending += 1
        self._allow_time()
        try:
            origin = origin_of(self._page.url)
            return await self._renderer.fetch(request.url, request.resource_type, origin)
        except FetchError:
            return None
        finally:
            self._pending -= 1
            self._active_at = time.monotonic()
            self._allow_time()

    async def _await_quiet(self, tab: Any) -> None:
        await tab.wait_for_load_state(timeout=0)
        self._active_at = time.monotonic()
        while self._pending or time.monotonic() - self._active_at < _QUIET_SECONDS:
            await asyncio.sleep(0.05)
