"""What all search engines have in common: an address, a syntax, numbered pages and a rate limit."""

import asyncio
import base64
import html
import math
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from t2s_project.engines.protocol import (
    SECRET_NAME,
    Call,
    Fetch,
    FetchError,
    Reply,
    is_challenge,
    redact,
)
from t2s_project.engines.query import EngineQuery
from t2s_project.engines.regions import Country
from t2s_project.engines.replies import (
    MAX_REPLY_BYTES,
    EngineFailure,
    EngineHit,
    check_status,
    json_hits,
    read_json,
)
from t2s_project.page.urls import canonical_url, origin_of
from t2s_project.terminal import plain

Sleep = Callable[[float], Awaitable[object]]
Headers = Mapping[str, str] | None

MAX_WAIT = 10.0  # the longest Retry-After, in seconds, that is worth holding a crawl up for
DEFAULT_REST = 60.0
_HIGHLIGHT = re.compile(r"</?(b|em|i|mark|span|strong|sub|sup)\b[^<>]*>")


@dataclass(frozen=True)
class SearchRequest:
    """A query to page through until it has given `count` results, in `region` if there is one."""

    query: EngineQuery
    count: int
    language: str = "en"
    country: Country | None = None
    region: str | None = None
    weight: float = 1.0  # in the fusion


class Engine:
    """A search engine. Most subclasses only define `request`, and where its reply has what."""

    name = ""
    summary = ""
    base: str | None = None  # the vendor's origin; None for software that the user runs
    path = ""
    key_variable: str | None = None
    needs_key = False
    interval = 1.0  # the least number of seconds between calls
    api = True
    pages = 100  # how many pages of one search can be had
    calls = 100  # how many calls one round of seeding may spend
    phrases = True
    minus: str | None = "-"
    # How a country is asked for: by a parameter, by its name in the query, or not at all.
    regional: Literal["code", "words", "no"] = "words"
    results, link, title = "results", "url", "title"  # JMESPath expressions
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

    async def search(self, ask: SearchRequest, session: "Session") -> None:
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
        return json_hits(read_json(reply), self.results, self.link, self.title, ask.country)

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

    def clean(self, text: str) -> str:
        """Its words as one short line, with no key in it."""
        return " ".join(plain(redact(text, self.secrets), " ").split())[:300]

    def endpoint(self, language: str = "") -> str:
        """The base URL, completed with whatever it lacks of the engine's usual path."""
        parts = urlsplit(self.url)
        given, usual = parts.path.rstrip("/"), self.path.rstrip("/")
        if given.endswith(usual[usual.rfind("/") :]):
            return parts._replace(path=given + self.path[len(usual) :]).geturl()
        shared = max(n for n in range(len(usual)) if usual[n] == "/" and given.endswith(usual[:n]))
        return parts._replace(path=given + self.path[shared:]).geturl()

    def get(
        self, fields: Mapping[str, object], headers: Headers = None, language: str = ""
    ) -> Call:
        """A GET of the endpoint. Only Wikipedia has one for each language."""
        parts = urlsplit(self.endpoint(language))
        query = urlencode(dict(parse_qsl(parts.query)) | given(fields))
        return self.call(parts._replace(query=query).geturl(), headers)

    def call(self, url: str, headers: Headers = None, body: bytes = b"") -> Call:
        """A call at this engine's rate; it is a POST if it has a body."""
        method = "POST" if body else "GET"
        headers = {**self._headers, **(headers or {})}
        return Call(url, method, headers, body, self.interval, self.api, self.secrets)


def given(fields: Mapping[str, object]) -> dict[str, object]:
    """Fields that are None are not sent."""
    return {name: value for name, value in fields.items() if value is not None}


class OutOfCalls(Exception):
    """The engine has failed, or has had its share of calls."""


class Caller:
    """Searches that run side by side take turns here, so each gets its first page early."""

    def __init__(self, engine: Engine, fetch: Fetch, sleep: Sleep) -> None:
        self.failure: EngineFailure | None = None
        self.engine, self._fetch, self._sleep = engine, fetch, sleep
        self._turn = asyncio.Lock()
        self.calls_left = engine.calls
        self._ready_at = 0.0
        self._retried = False
        if engine.resting and time.monotonic() < engine.resting[0]:
            self.failure = engine.resting[1]

    async def get(self, call: Call) -> Reply:
        """The reply to a call. One short Retry-After is waited out; a second refusal is final."""
        async with self._turn:
            if self.failure or self.calls_left <= 0:
                raise OutOfCalls
            self.calls_left -= 1
            try:
                return await self._send(call)
            except EngineFailure as failure:
                if failure.wait is None or failure.wait > MAX_WAIT or self._retried:
                    raise
                self._retried = True
                self.fail(failure)  # it stands if time runs out during the wait
                self._ready_at = max(self._ready_at, time.monotonic() + failure.wait)
            reply = await self._send(call)
            self.failure = self.engine.resting = None
            return reply

    def fail(self, failure: EngineFailure) -> None:
        """End this search; after a block or a rate limit, later searches stay away too."""
        self.failure = failure
        if failure.outcome == "blocked":
            self.engine.resting = (math.inf, failure)
        elif failure.outcome == "rate-limited":
            rest = DEFAULT_REST if failure.wait is None else failure.wait
            self.engine.resting = (time.monotonic() + rest, failure)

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
        self._ready_at = now + self.engine.pause_after(now - started)
        if len(reply.body) > MAX_REPLY_BYTES:
            raise EngineFailure("error", f"the reply is over {MAX_REPLY_BYTES // 10**6} MB")
        self.engine.check(reply)
        if 300 <= reply.status < 400:
            raise _unfollowed(call, reply)
        return reply


class Session:
    """One search: the engine gets its pages here, and hands over their results."""

    def __init__(self, ask: SearchRequest, caller: Caller, region_of: Callable[[str], str]) -> None:
        self.ask, self.engine, self.get = ask, caller.engine, caller.get
        self.hits: dict[str, tuple[int, str]] = {}  # each URL's rank, from 0, and title
        self.pages = self._useful = 0
        self._region_of = region_of
        self._seen: set[str] = set()

    def add(self, hits: Sequence[EngineHit]) -> bool:
        """Hand over results, and learn whether to fetch another page."""
        ask, before = self.ask, len(self._seen)
        self.pages += 1
        # A short password such as "admin" is in many an innocent URL.
        keys = tuple(secret for secret in self.engine.secrets if len(secret) >= 8)
        for hit in hits[:1000]:
            url = canonical_url(hit.url)
            if not url or url in self._seen or redact(url, keys) != url:
                continue
            rank = len(self._seen) if hit.rank is None else hit.rank
            self._seen.add(url)
            title = self.engine.clean(_HIGHLIGHT.sub("", html.unescape(hit.title[:2000])))
            if not ask.query.rules_out(title):
                self.hits[url] = (rank, title)
                self._useful += ask.region in (None, self._region_of(url))
        # A region may be absent from a whole list, so its search gives up early.
        gives_up = ask.region is not None and self.pages >= 2 + ask.count // 5
        return self._useful < ask.count and len(self._seen) > before and not gives_up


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
