"""A process's hold on the hosts' turns. No request reaches the network without one."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.http import Response

from t2s_project.crawl.fetch.downloads import THROTTLES, DownloadError, plain_headers, retry_after
from t2s_project.errors import T2SError
from t2s_project.frontier.claims import Claims

_LONGEST_WAIT_MS = 120_000


@dataclass
class Turn:
    """The right to make one request to a site."""

    site: str
    token: str
    request: Request | None  # None once it has been made
    gap_ms: int = 0
    robots: int = 0  # a lease's stamp of the robots.txt
    throttled: bool = False
    retry_after_ms: int = 0


class Turns:
    """A lease comes with its turn, and its commit ends it. Any other request waits for one here."""

    def __init__(self, claims: Claims) -> None:
        self.leased: dict[str, Turn] = {}  # by site
        self._claims, self._server = claims, claims.server
        self._downloading: dict[Request, Turn] = {}
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def leased_for(self, request: Request, site: str) -> Turn | None:
        turn = self.leased.get(site)
        return turn if turn and turn.request is request else None

    async def begin(self, request: Request, site: str, gap_ms: int) -> None:
        """Wait until the request may go. Raises DownloadError if the host asks for a long wait."""
        if not (turn := self.leased_for(request, site)):
            turn = Turn(site, self._claims.token(), request)
            async with self._queues.setdefault(site, asyncio.Lock()):
                await self._take(turn, gap_ms)
        turn.request, turn.gap_ms = None, gap_ms
        self._downloading[request] = turn

    async def end(self, request: Request, response: Response | None) -> None:
        if turn := self._downloading.pop(request, None):
            if response is not None and response.status in THROTTLES:
                turn.throttled, turn.retry_after_ms = True, retry_after(plain_headers(response))
            if self.leased.get(turn.site) is not turn:
                await self._give_up(turn)

    async def release(self, turn: Turn | None) -> None:
        """End a lease's turn before its commit."""
        if turn and self.leased.get(turn.site) is turn:
            await self._give_up(self.leased.pop(turn.site))

    async def _take(self, turn: Turn, gap_ms: int) -> None:
        while True:
            # A page that is being rendered, or is in the pipelines, must not wait for itself.
            if (held := self.leased.get(turn.site)) and held not in self._downloading.values():
                await self.release(held)
            wait = await self._server.call(self._server.take_turn, turn.site, turn.token, gap_ms)
            if not wait:
                return self._claims.keep(turn.token, f"turn:{turn.site}")
            if wait > max(_LONGEST_WAIT_MS, gap_ms):
                why = f"the host asked us to wait {wait // 60_000} minutes"
                raise DownloadError(why, "server_error")
            await asyncio.sleep(wait / 1000)

    async def _give_up(self, turn: Turn) -> None:
        (self._claims.keep_lease_only if turn.robots else self._claims.drop)(turn.token)
        ending = turn.site, turn.token, turn.gap_ms, turn.throttled, turn.retry_after_ms
        with suppress(T2SError):  # the turn then lapses by itself
            await asyncio.to_thread(self._server.end_turn, *ending)
