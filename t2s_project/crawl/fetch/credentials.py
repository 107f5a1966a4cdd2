"""Passwords, cookies and secret headers: reading them, and which hosts they go to.

They are never stored, and no message repeats a value.
"""

import re
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec
from msgspec import Struct

from t2s_project.config.options import Options
from t2s_project.crawl.fetch.scope import typed_url
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import SourceFile, read_source
from t2s_project.page.urls import host_of, origin_of

# These say nothing secret, so they are stored with the crawl and sent to every host.
PUBLIC_HEADERS = ("Accept", "Accept-Language", "Cache-Control", "Dnt", "From", "User-Agent")
_OURS_TO_SET = ("Host", "Content-Length", "Transfer-Encoding", "Connection")
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\x00-\x1f\x7f]*?)\s*", re.ASCII)
_LOGIN = re.compile(r"\s*(?:https?://)?([^/?#@:]*)(?::([^/?#]*))?@", re.I)
_NETSCAPE = re.compile(
    r"(\S+)\t(TRUE|FALSE)\t(/\S*)\t(TRUE|FALSE)\t(-?\d+)?(?:\.\d+)?\t([^\t]*)\t?([^\t]*)", re.I
)
_PAIRS = re.compile(r"(?:cookie:\s*)?((?:[^\s=;]+=[^;\t]*(?:;\s*|$))+)", re.I)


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


class _JsonCookie(Struct, rename="camel"):
    """As browser extensions and Playwright export it."""

    name: str
    value: str
    domain: str = ""
    path: str = "/"
    secure: bool = False
    expiration_date: float | None = None
    expires: float | None = None

    def dated(self) -> tuple[Cookie, float]:
        cookie = Cookie(self.name, self.value, self.domain.lower(), self.path, self.secure)
        return cookie, self.expiration_date or self.expires or 0


class _JsonCookies(Struct):
    cookies: list[_JsonCookie]


def read_headers(texts: Iterable[str]) -> dict[str, str]:
    """By their names in title case.

    >>> read_headers(["x-api-KEY :  a: b ", ""])
    {'X-Api-Key': 'a: b'}
    """
    headers = {}
    for text in filter(str.strip, texts):
        if not (match := _HEADER.fullmatch(text)):
            raise InputError('Write each --header on one line, as "Name: value".')
        if (name := match[1].title()) in _OURS_TO_SET:
            raise InputError(f"--header cannot set {name}: it belongs to the connection.")
        headers[name] = match[2]
    return headers


def read_credentials(options: Options, typed_seeds: Iterable[str]) -> Credentials:
    headers = {k: v for k, v in read_headers(options.header).items() if k not in PUBLIC_HEADERS}
    given = [f"--header {name}" for name in headers]
    cookies = _pairs(headers.pop("Cookie", ""))
    if options.cookies:
        cookies += read_cookies(Path(options.cookies))
        given.append("--cookies")
    logins = {}
    for seed in typed_seeds:
        if login := _LOGIN.match(seed):
            origin = origin_of(typed_url(seed, "--seed"))
            pair = unquote_to_bytes(f"{login[1]}:{login[2] or ''}")
            logins[origin] = f"Basic {b64encode(pair).decode()}"
    given += [f"the password in a seed on {origin}" for origin in logins]
    return Credentials(headers, cookies, logins, tuple(given))


def read_cookies(path: Path) -> list[Cookie]:
    """The unexpired cookies of a Netscape cookies.txt, of JSON, or of a Cookie header's text."""
    source = read_source(path)
    is_json = source.text.lstrip().startswith(("[", "{"))
    dated = _from_json(source) if is_json else _from_lines(source)
    if not all((cookie.name + cookie.value).isprintable() for cookie, _ in dated):
        raise source.error("a cookie holds a control character")
    if cookies := [cookie for cookie, expiry in dated if not 0 < expiry < time.time()]:
        return cookies
    raise source.error("all its cookies have expired" if dated else "holds no cookies")


def _from_json(source: SourceFile) -> list[tuple[Cookie, float]]:
    try:
        found = msgspec.json.decode(source.text, type=list[_JsonCookie] | _JsonCookies)
    except (msgspec.DecodeError, RecursionError):
        raise source.error("is not a JSON list of cookies, each with a name and a value") from None
    return [cookie.dated() for cookie in (found if isinstance(found, list) else found.cookies)]


def _from_lines(source: SourceFile) -> list[tuple[Cookie, float]]:
    found: list[tuple[Cookie, float]] = []
    for number, text in enumerate(source.text.split("\n"), 1):
        line = text.strip().removeprefix("#HttpOnly_")
        cells = line.split("\t") if "\t" in line else line.split(maxsplit=6)  # pasting loses tabs
        if fields := _NETSCAPE.fullmatch("\t".join(map(str.strip, cells))):
            domain, wide, path, secure, expiry, name, value = fields.groups()
            domain = "." * (wide.upper() == "TRUE") + domain.lower().lstrip(".")
            cookie = Cookie(name, value, domain, path, secure.upper() == "TRUE")
            found.append((cookie, float(expiry or 0)))
        elif pairs := _PAIRS.fullmatch(line):
            found += [(cookie, 0) for cookie in _pairs(pairs[1]) if line[0] != "#"]
        elif line and line[0] != "#":
            raise source.error("expected the seven fields of a cookies.txt, or name=value", number)
    return found


def _pairs(text: str) -> list[Cookie]:
    split = (pair.strip().partition("=") for pair in text.split(";"))
    return [Cookie(name, value) for name, _, value in split if name]
