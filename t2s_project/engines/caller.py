"""The calls to one engine: one at a time, at its rate, and none after it has said no."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from t2s_project.engines.base import Engine
from t2s_project.engines.protocol import Call, Fetch, FetchError, Reply, is_challenge
from t2s_project.engines.replies import MAX_REPLY_BYTES, EngineFailure
from t2s_project.page.urls import canonical_url, origin_of

Sleep = Callable[[float], Awaitable[object]]

MAX_WAIT = 10.0
"""The longest Retry-After, in seconds, that is worth holding a crawl up for."""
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
                return await self._send(call)
            except EngineFailure as failure:
                if failure.wait is None or failure.wait > MAX_WAIT or self._retried:
                    raise
                self._retried = True
                self.fail(failure)  # it stands if time runs out during the wait
                self._ready_at = max(self._ready_at, time.monotonic() + failure.wait)
            reply = await self._send(call)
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
        self._engine.check(reply)
        if 300 <= reply.status < 400:
            raise _unfollowed(call, reply)
        return reply


def _unfollowed(call: Call, reply: Reply) -> EngineFailure:
    """Why a call has ended at a redirect."""
    location = reply.headers.get("location")
    if not (target := location and canonical_url(location, call.url)):
        return EngineFailure("error", f"HTTP {reply.status} with no address to go to")
    if is_challenge(target):
        return EngineFailure("blocked", "it redirects to a challenge for humans")
    if call.may_follow(target):
        return EngineFailure("error", "it redirects in a loop")
    where = origin_of(target)
    return EngineFailure("error", f"it redirects to {where}; name that server if you trust it")
