"""What all search engines have in common: an address, a rate, a syntax and numbered pages."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from t2s_project.engines.countries import Country
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.query import Query
from t2s_project.engines.replies import EngineFailure, Hit, check_status
from t2s_project.engines.secrets import SECRET_NAME


@dataclass(frozen=True)
class Ask:
    """One query to put to an engine, for `count` results."""

    query: Query
    count: int
    language: str = "en"
    country: Country | None = None


class Session(Protocol):
    """What an engine needs from its agent during one search."""

    async def get(self, call: Call) -> Reply:
        """Make a call in the engine's turn. Raises EngineFailure."""

    def add(self, hits: Sequence[Hit]) -> bool:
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

    async def search(self, ask: Ask, session: Session) -> None:
        """Hand the session page after page, until it has enough or the engine has no more."""
        for page in range(self.pages):
            reply = await session.get(self.request(ask, page))
            if not session.add(self.read(reply, ask)) or self.is_last(reply, ask, page):
                return

    def request(self, ask: Ask, page: int) -> Call:
        """The call for a page of results, counted from 0."""
        raise NotImplementedError

    def read(self, reply: Reply, ask: Ask) -> list[Hit]:
        """The results in a reply that passed `check`."""
        raise NotImplementedError

    def is_last(self, reply: Reply, ask: Ask, page: int) -> bool:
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

    def text(self, ask: Ask) -> str:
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
        self, ask: Ask, fields: Mapping[str, object], headers: Mapping[str, str] | None = None
    ) -> Call:
        """A GET of the endpoint. Fields that are None are left out."""
        parts = urlsplit(self.endpoint(ask.language))
        given = {name: value for name, value in fields.items() if value is not None}
        query = urlencode(dict(parse_qsl(parts.query)) | given)
        return self.call(parts._replace(query=query).geturl(), headers)

    def post_json(self, ask: Ask, fields: Mapping[str, object], headers: Mapping[str, str]) -> Call:
        """A POST of JSON to the endpoint. Fields that are None are left out."""
        body = json.dumps({name: value for name, value in fields.items() if value is not None})
        headers = {"Content-Type": "application/json", **headers}
        return self.call(self.endpoint(ask.language), headers, body.encode())

    def call(self, url: str, headers: Mapping[str, str] | None = None, body: bytes = b"") -> Call:
        """A call at this engine's rate; it is a POST if it has a body."""
        method = "POST" if body else "GET"
        headers = {**self._headers, **(headers or {})}
        return Call(url, method, headers, body, self.interval, self.api, self.secrets)
