"""The calls to one engine: one at a time, at its rate, and none after it has said no."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from t2s_project.engines.base import Engine
from t2s_project.engines.protocol import Call, Fetch, FetchError, Reply
from t2s_project.engines.replies import MAX_REPLY_BYTES, EngineFailure

Sleep = Callable[[float], Awaitable[object]]

MAX_WAIT = 10.0
"""The longest Retry-After, in seconds, that is worth holding a crawl up for."""
MAX_REDIRECTS = 3
DEFAULT_REST = 60.0


class OutOfCalls(Exception):
    """The engine has failed, or has had its share of calls."""


class Caller:
    """Searches that run side by side take turns here, so each gets its first page early."""

    def __init__(self, engine: Engine, fetch: Fetch, sleep: Sleep) -> None:
        self.failure: EngineFailure | None = None
        self._engine, self._fetch, self._sleep = engine, fetch, sleep
        self._turn = asyncio.Lock()
        self._calls_left = engine.calls
        self._ready_at = 0.0
        self._retried = False
        if engine.resting and time.monotonic() < engine.resting[0]:
            self.failure = engine.resting[1]

    async def get(self, call: Call) -> Reply:
        """The reply to a call. One short Retry-After is waited out; a second refusal is final."""
        async with self._turn:
            if self.failure or self._calls_left <= 0:
                raise OutOfCalls
            self._calls_left -= 1
            try:
                return await self._follow(call)
            except EngineFailure as failure:
                if failure.wait is None or failure.wait > MAX_WAIT or self._retried:
                    raise
                self._retried = True
                self.fail(failure)  # it stands if time runs out during the wait
                self._ready_at = max(self._ready_at, time.monotonic() + failure.wait)
            reply = await self._follow(call)
            self.failure = self._engine.resting = None
            return reply

    def fail(self, failure: EngineFailure) -> None:
        """End this search; after a block or a rate limit, later searches stay away too."""
        self.failure = failure
        if failure.outcome == "blocked":
            self._engine.resting = (math.inf, failure)
        elif failure.outcome == "rate-limited":
            rest = DEFAULT_REST if failure.wait is None else failure.wait
            self._engine.resting = (time.monotonic() + rest, failure)

    async def _follow(self, call: Call) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            reply = await self._send(call)
            self._engine.check(reply)
            if not 300 <= reply.status < 400:
                return reply
            call = _redirected(call, reply)
        raise EngineFailure("error", "it redirects in a loop")

    async def _send(self, call: Call) -> Reply:
        if (wait := self._ready_at - time.monotonic()) > 0:
            await self._sleep(wait)
        started = time.monotonic()
        try:
            reply = await self._fetch(call)
        except FetchError as error:
            forbidden = not call.api and "by robots.txt" in str(error)
            raise EngineFailure("blocked" if forbidden else "error", str(error)) from None
        now = time.monotonic()
        self._ready_at = now + self._engine.pause_after(now - started)
        if len(reply.body) > MAX_REPLY_BYTES:
            raise EngineFailure("error", f"the reply is over {MAX_REPLY_BYTES // 10**6} MB")
        return reply


def _redirected(call: Call, reply: Reply) -> Call:
    """The same call at its new address, which must be the same server: calls carry keys."""
    if "location" not in reply.headers:
        raise EngineFailure("error", f"HTTP {reply.status} with no address to go to")
    url = urljoin(call.url, reply.headers["location"])
    old, new = urlsplit(call.url), urlsplit(url)
    if "captcha" in f"{new.netloc}{new.path}".lower():
        raise EngineFailure("blocked", "it redirects to a challenge for humans")
    if new.netloc != old.netloc or new.scheme not in (old.scheme, "https"):
        where = f"{new.scheme}://{new.netloc.rpartition('@')[2]}"
        raise EngineFailure("error", f"it redirects to {where}; name that server if you trust it")
    return replace(call, url=url)
