"""What the engine agents ask of the network, and what they hand to the crawl."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, quote_plus, urlsplit

from t2s_project.page.urls import canonical_url

Outcome = Literal["results", "empty", "blocked", "rate-limited", "error"]


def redact(text: str, secrets: tuple[str, ...]) -> str:
    """Hide each secret in `text`, as it is written and as a URL would spell it."""
    for secret in filter(None, secrets):
        for spelling in (secret, quote_plus(secret), quote(secret, safe="")):
            text = text.replace(spelling, "***")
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
    interval: float = 1.0
    """The least number of seconds between two calls to this host."""
    api: bool = True
    """Whether this is a documented API, which robots.txt does not govern."""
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
