"""Passwords, cookies and secret headers. They are never stored, and go to the seeds' hosts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from t2s_project.page.urls import host_of


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str = ""  # with a dot before it, also the names under it; none for any
    path: str = "/"
    secure: bool = False

    def is_for(self, host: str) -> bool:
        wide = self.domain.startswith(".") and f".{host}".endswith(self.domain)
        return wide or self.domain in ("", host)


async def _nothing() -> None:
    pass


@dataclass(repr=False)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[Cookie] = field(default_factory=list)
    logins: dict[str, str] = field(default_factory=dict)  # an Authorization, by a seed's origin
    given: tuple[str, ...] = ()  # how the user gave them
    seed_origins: frozenset[str] = frozenset()  # as they were when this process joined the crawl
    has_login: bool = False  # by these, by the user's own code, or in an earlier run
    on_login: Callable[[], Awaitable[None]] = _nothing  # before the first request that shows one

    def seed_of(self, origin: str) -> str | None:
        """The seed's origin whose credentials go here: the same, or the same by plain http."""
        alike = origin, origin.replace("https:", "http:", 1)
        return next((seed for seed in alike if seed in self.seed_origins), None)

    def headers_for(self, seed: str) -> dict[str, str]:
        login = self.logins.get(seed)
        return self.headers | ({"Authorization": login} if login else {})

    def all_headers(self) -> list[tuple[str, str]]:
        logins = (("Authorization", login) for login in self.logins.values())
        return [*self.headers.items(), *logins]

    def cookies_for(self, seed: str) -> list[Cookie]:
        return [cookie for cookie in self.cookies if cookie.is_for(host_of(seed))]
