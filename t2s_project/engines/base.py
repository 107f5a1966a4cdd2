"""What all search engines have in common: an address, a syntax, numbered pages and a rate limit."""

import asyncio
import base64
import json
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from t2s_project.engines.protocol import SECRET_NAME, Call, Fetch, FetchError, Reply, is_challenge
from t2s_project.engines.query import EngineQuery
from t2s_project.engines.regions import Country
from t2s_project.engines.replies import MAX_REPLY_BYTES, EngineFailure, EngineHit, check_status
from t2s_project.page.urls import canonical_url, origin_of

Sleep = Callable[[float], Awaitable[object]]

MAX_WAIT = 10.0
"""The longest Retry-After, in seconds, that is worth holding a crawl up for."""
DEFAULT_REST = 60.0


@dataclass(frozen=True)
class SearchRequest:
    """One query to put to an engine, for `count` results."""

    query: EngineQuery
    count: int
    language: str = "en"
    country: Country | None = None


class Session(Protocol):
    """What an engine needs from its agent during one search."""

    async def get(self, call: Call) -> Reply:
        """Make a call in the engine's turn. Raises EngineFailure."""

    def add(self, hits: Sequence[EngineHit]) -> bool:
        """Hand over results, and learn whether to fetch another page."""


class Engine:
    """A search engine. Most subclasses only define `request` and `read`."""

    name = ""
    summary = ""
    base: str | None = None
    """The vendor's origin; None for software that the user runs."""
    path = ""
    key_variable: str | None = None
    needs_key = False
    interval = 1.0
    """The least number of seconds between calls."""
    api = True
    pages = 100
    """How many pages of one search can be had."""
    calls = 100
    """How many calls one round of seeding may spend."""
    phrases = True
    minus: str | None = "-"
    regional: Literal["code", "words", "no"] = "words"
    """How a country is asked for: by a parameter, by its name in the query, or not at all."""
    tried = "contract only"

    def __init__(self, url: str | None = None, key: str = "", contact: str | None = None) -> None:
        parts = urlsplit(url or self.base or "")
        self.key, self.contact = key, contact
        self.named_host = parts.hostname if url else None
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
        # A refusal outlasts the search that met it: (until when on the monotonic clock, why).
        self.resting: tuple[float, EngineFailure] | None = None
        self._headers: dict[str, str] = {}
        secrets = [key, *(v for k, v in parse_qsl(parts.query) if SECRET_NAME.search(k))]
        if parts.username is not None:
            password = unquote(parts.password or "")
            token = base64.b64encode(f"{unquote(parts.username)}:{password}".encode()).decode()
            self._headers["Authorization"] = f"Basic {token}"
            secrets += [password, token]
        self.secrets = tuple(secret for secret in secrets if secret and "{" not in secret)

    def __repr__(self) -> str:
        return f"<engine {self.name}>"

    async def search(self, ask: SearchRequest, session: Session) -> None:
        """Hand the session page after page, until it has enough or the engine has no more."""
        for page in range(self.pages):
            reply = await session.get(self.request(ask, page))
            if not session.add(self.read(reply, ask)) or self.is_last(reply, ask, page):
                return

    def request(self, ask: SearchRequest, page: int) -> Call:
        """The call for a page of results, counted from 0."""
        raise NotImplementedError

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        """The results in a reply that passed `check`."""
        raise NotImplementedError

    def is_last(self, reply: Reply, ask: SearchRequest, page: int) -> bool:
        """Whether the reply says that no page follows."""
        return False

    def check(self, reply: Reply) -> None:
        """Raise EngineFailure if the reply is a refusal."""
        check_status(reply, self.key_variable if self.key else None)

    def offers(self, country: Country) -> bool:
        """Whether a parameter selects this country."""
        return self.regional == "code"

    def pause_after(self, seconds: float) -> float:
        """How long to wait after a call that took `seconds`."""
        return self.interval

    def text(self, ask: SearchRequest) -> str:
        """The query in this engine's syntax."""
        return ask.query.text(phrases=self.phrases, minus=self.minus)

    def endpoint(self, language: str) -> str:
        """The base URL, completed with whatever it lacks of the engine's usual path."""
        parts = urlsplit(self.url)
        given, usual = parts.path.rstrip("/"), self.path.rstrip("/")
        if given.endswith(usual[usual.rfind("/") :]):
            return parts._replace(path=given + self.path[len(usual) :]).geturl()
        shared = max(n for n in range(len(usual)) if usual[n] == "/" and given.endswith(usual[:n]))
        return parts._replace(path=given + self.path[shared:]).geturl()

    def get(
        self, language: str, fields: Mapping[str, object], headers: Mapping[str, str] | None = None
    ) -> Call:
        """A GET of the endpoint. Fields that are None are left out."""
        parts = urlsplit(self.endpoint(language))
        given = {name: value for name, value in fields.items() if value is not None}
        query = urlencode(dict(parse_qsl(parts.query)) | given)
        return self.call(parts._replace(query=query).geturl(), headers)

    def post_json(
        self, ask: SearchRequest, fields: Mapping[str, object], headers: Mapping[str, str]
    ) -> Call:
        """A POST of JSON to the endpoint. Fields that are None are left out."""
        body = json.dumps({name: value for name, value in fields.items() if value is not None})
        headers = {"Content-Type": "application/json", **headers}
        return self.call(self.endpoint(ask.language), headers, body.encode())

    def call(self, url: str, headers: Mapping[str, str] | None = None, body: bytes = b"") -> Call:
        """A call at this engine's rate; it is a POST if it has a body."""
        method = "POST" if body else "GET"
        headers = {**self._headers, **(headers or {})}
        return Call(url, method, headers, body, self.interval, self.api, self.secrets)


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
