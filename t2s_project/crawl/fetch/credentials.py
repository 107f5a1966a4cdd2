"""Passwords, cookies and secret headers: reading them, and which hosts they go to.

They are never stored, and no message repeats a value.
"""

import csv
import re
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from json import JSONDecodeError
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from t2s_project.config.options import Options
from t2s_project.crawl.fetch.scope import typed_url
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.exports import json_values, uncommented
from t2s_project.knowledge.readers.source import SourceFile, read_source
from t2s_project.page.urls import host_of, origin_of

# These say nothing secret, so they are stored with the crawl and sent to every host.
PUBLIC_HEADERS = ("Accept", "Accept-Language", "Cache-Control", "Dnt", "From", "User-Agent")
_OURS_TO_SET = ("Host", "Content-Length", "Transfer-Encoding", "Connection")
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\x00-\x1f\x7f]*?)\s*", re.ASCII)
_LOGIN = re.compile(r"\s*(?:https?://)?([^/?#@:]*)(?::([^/?#]*))?@", re.I)
_NETSCAPE = re.compile(
    r"(\S+)\t(TRUE|FALSE)\t(/\S*)\t(TRUE|FALSE)\t(-?\d+(?:\.\d+)?(?:e\+?\d+)?)?\t([^\t]*)\t?([^\t]*)",
    re.I,
)
_FLAG = re.compile(r'([\t,;|]) *"?(?:TRUE|FALSE)"? *\1', re.I)
_PAIRS = re.compile(r"(?:cookie:\s*)?((?:[^\s=;]+=[^;\t]*(?:;\s*|$))+)", re.I)
# As browser extensions, Playwright and Selenium name them. Of two in one cookie, the later counts.
_JSON_KEYS = {
    "name": "key name nameraw",
    "value": "content value contentraw",
    "domain": "url host hostkey domain hostraw",
    "path": "path pathraw",
    "secure": "secure issecure sendforraw",
    "host_only": "hostonly thisdomainonlyraw",
    "expires": "expires expiry expirationdate expiresraw",
}
_YES = ("true", "1", "yes")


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
    is_json = uncommented(source.text).lstrip().startswith(("[", "{"))
    dated = _from_json(source) if is_json else _from_lines(source)
    if not all((cookie.name + cookie.value).isprintable() for cookie, _ in dated):
        raise source.error("a cookie holds a control character")
    if cookies := [cookie for cookie, expiry in dated if not 0 < expiry < time.time()]:
        return cookies
    raise source.error("all its cookies have expired" if dated else "holds no cookies")


def _from_json(source: SourceFile) -> list[tuple[Cookie, float]]:
    try:
        return [_from_fields(item) for value in json_values(source.text) for item in _items(value)]
    except JSONDecodeError as error:
        raise source.error(f"malformed JSON: {error.msg}", error.lineno) from None
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise source.error("is not a JSON list of cookies, each with a name and a value") from None


def _items(value: Any) -> Any:
    """A list of cookies, an object that holds one, one cookie, or an object of names and values."""
    if isinstance(value, list):
        return value
    for key, inner in value.items():
        if "cookies" in key.lower() and isinstance(inner, list | dict):
            return _items(inner)
    if len(value) == 1 and isinstance(inner := next(iter(value.values())), list):
        return inner
    is_one = {"name", "value"} <= _fields(value).keys()
    return [value] if is_one else [{"name": name, "value": text} for name, text in value.items()]


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    spelled = {re.sub(r"[\W_]", "", key.lower()): value for key, value in item.items()}
    known = ((name, spelled.get(key)) for name, keys in _JSON_KEYS.items() for key in keys.split())
    return {name: value for name, value in known if value is not None}


def _from_fields(item: dict[str, Any]) -> tuple[Cookie, float]:
    fields = _fields(item)
    if isinstance(fields["value"], list | dict):
        raise TypeError
    text = {name: str(value).strip() for name, value in fields.items()}
    domain = re.sub(r"^\w+://|(?::\d+)?(?:/.*)?$", "", text.get("domain", "").lower())
    if domain and (host_only := text.get("host_only")):
        domain = "." * (host_only.lower() not in _YES) + domain.lstrip(".")
    secure = text.get("secure", "").lower() in _YES
    cookie = Cookie(text["name"], text["value"], domain, text.get("path") or "/", secure)
    return cookie, _expiry(text.get("expires", ""))


def _expiry(text: str) -> float:
    """Unix time, from that in seconds or milliseconds or from a date; else 0, for a session's."""
    for read in (float, datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            when = read(text)
            if isinstance(when, datetime):
                return when.timestamp() if when.year > 1970 else 0
            return when / 1000 if when > 1e12 else when
    return 0


def _from_lines(source: SourceFile) -> list[tuple[Cookie, float]]:
    found: list[tuple[Cookie, float]] = []
    problems: dict[int, str] = {}
    for number, text in enumerate(source.text.split("\n"), 1):
        line = re.sub(r'^("?)#HttpOnly_', r"\1", text.strip())
        if line.lstrip('"').startswith("#") or not line.strip(',;\t"'):
            continue
        if fields := _NETSCAPE.fullmatch("\t".join(map(str.strip, _cells(line)))):
            domain, wide, path, secure, expiry, name, value = fields.groups()
            domain = "." * (wide.upper() == "TRUE") + domain.lower().lstrip(".")
            cookie = Cookie(name, value, domain, path, secure.upper() == "TRUE")
            found.append((cookie, float(expiry or 0)))
        elif pairs := _PAIRS.fullmatch(line):
            found += [(cookie, 0) for cookie in _pairs(pairs[1])]
        elif found or problems or not _is_title(line, source.text):
            problems[number] = "expected the seven fields of a cookies.txt, or name=value"
    source.check(problems)
    return found


def _cells(line: str) -> list[str]:
    """Pasting loses tabs, and a spreadsheet saves with another delimiter and with quotes."""
    if not (flag := _FLAG.search(line)):
        return line.split(maxsplit=6)
    if flag[1] == "\t" and not line.startswith('"'):
        return line.split("\t")
    cells = next(csv.reader([line[:100_000]], delimiter=flag[1], skipinitialspace=True))
    return [*cells[:6], flag[1].join(cells[6:]).rstrip(flag[1])]


def _is_title(line: str, text: str) -> bool:
    """Words above the rows of a cookies.txt, such as the names of its columns."""
    return not re.search(r"(?i)=|\b(?:true|false)\b", line) and bool(_FLAG.search(text))


def _pairs(text: str) -> list[Cookie]:
    split = (pair.strip().partition("=") for pair in text.split(";"))
    return [Cookie(name, value) for name, _, value in split if name]
