"""What the engine agents ask of the network and hand to the crawl, and hiding the keys in it."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, quote_plus, urlsplit

from t2s_project.page.urls import canonical_url

Outcome = Literal["results", "empty", "blocked", "rate-limited", "error"]

HIDDEN = "***"
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|sig|cookie|session", re.IGNORECASE)
_PUBLIC_NAME = re.compile(
    r"(?i)format|fmt|output|db|lang(?:uage)?|hl|locale|engines?|categor(?:y|ies)|safesearch|type|sort"
    r"|order|mode|resource|count|limit|size|rows|(?:per_?)?page|fields"
)
_RANDOM_STEP = re.compile(r"(?<=[^/]/)(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,}")
_PUBLIC_HEADERS = ("accept", "accept-language", "content-type", "user-agent", "referer")


def redact(text: str, secrets: tuple[str, ...]) -> str:
    """Hide each secret in `text`, as it is written and as a URL would spell it."""
    for secret in filter(None, secrets):
        for spelling in (secret, quote_plus(secret), quote(secret, safe="")):
            text = text.replace(spelling, HIDDEN)
    return text


def is_challenge(url: str) -> bool:
    """Whether the address is that of a test for humans."""
    return "captcha" in url.partition("?")[0].lower()


@dataclass(frozen=True, repr=False)
class Call:
    """One request to an engine. Its URL or headers may hold a key, so only ever log `shown`."""

    url: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    interval: float = 1.0  # the least number of seconds between two calls to this host
    api: bool = True  # whether this is a documented API, which robots.txt does not govern
    secrets: tuple[str, ...] = ()

    @property
    def shown(self) -> str:
        """The URL with any key hidden."""
        return redact(self.url, self.secrets)

    def may_follow(self, target: str) -> bool:
        """Whether a redirect stays on the server, as it must: calls carry keys."""
        old, new = urlsplit(canonical_url(self.url) or ""), urlsplit(target)
        is_same = new.netloc == old.netloc and new.scheme in (old.scheme, "https")
        return is_same and not is_challenge(target)

    def __repr__(self) -> str:
        return f"Call({self.method} {self.shown})"


@dataclass(frozen=True)
class Reply:
    """An answer of any status. Header names are lower-case. A redirect is one not followed."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = field(default=b"", repr=False)


class FetchError(Exception):
    """No answer came: the host is unreachable, or the request was not allowed."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


Fetch = Callable[[Call], Awaitable[Reply]]


@dataclass(frozen=True)
class Seed:
    """A URL to start from, with the engine that ranked it highest and its host's region."""

    url: str
    engine: str
    region: str | None = None
    title: str = ""


@dataclass(frozen=True)
class EngineReport:
    """How one engine answered."""

    engine: str
    outcome: Outcome
    hits: int = 0
    detail: str = ""


@dataclass(frozen=True)
class SeedSearch:
    """The seeds, best first, and one report for each engine."""

    seeds: list[Seed]
    reports: list[EngineReport]
    notes: list[str] = field(default_factory=list)
    """Lines for the user about the seeds' regions."""


def hidden_url(url: str) -> str:
    """Without its user and password, and any parameter or folder that could be a token.

    >>> hidden_url("omega=http://ann:pw@a.org/s?DB=default&key=abc&k=x7Tq9&P={searchTerms}")
    'omega=http://***@a.org/s?DB=default&key=***&k=***&P={searchTerms}'
    """
    address, mark, query = re.sub(r"(?<=://)[^/?]*@", f"{HIDDEN}@", url).partition("?")
    shown = []
    for name, sign, value in (pair.partition("=") for pair in query.split("&")):
        is_public = _PUBLIC_NAME.fullmatch(name) or "{" in value or not value
        shown.append(name + sign + (value if is_public else HIDDEN))
    return f"{_RANDOM_STEP.sub(HIDDEN, address)}{mark}{'&'.join(shown)}"


def hidden_description(entry: Any) -> Any:
    """An entry of T2S_CUSTOM_ENGINES, with the same hidden in its `url` and `headers`."""
    if not isinstance(entry, Mapping):
        return entry
    shown = dict(entry)
    if isinstance(url := entry.get("url"), str):
        shown["url"] = hidden_url(url)
    if isinstance(headers := entry.get("headers"), Mapping):
        shown["headers"] = {
            name: text if str(name).lower() in _PUBLIC_HEADERS or "{key}" in str(text) else HIDDEN
            for name, text in headers.items()
        }
    return shown
