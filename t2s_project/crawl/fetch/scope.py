"""Where a crawl may go: its scope, its exclusions and the guard against private addresses."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote, urlsplit

from t2s_project.errors import InputError
from t2s_project.page.document import Reason
from t2s_project.page.urls import canonical_url, host_of, is_link_local, is_private, origin_of

PRIVATE = Reason("a private address (see --allow-private)", "objection")
OUTSIDE, EXCLUDED = Reason("outside the scope", "objection"), Reason("excluded", "objection")
TOO_DEEP = Reason("beyond --max-depth", "objection")
_REGEX_SIGNS = re.compile(r"[\\^$|(\[+{]|\.\*")


def typed_url(text: str, option: str) -> str:
    """The canonical form of a URL that the user typed, with or without its scheme."""
    text = text.strip()
    has_scheme = re.match(r"(?i)[a-z][a-z0-9+.-]*:(?!\d+(/|$))", text)
    url = canonical_url(text if has_scheme else f"http://{text}")
    if url is None or text.startswith(("/", ".")):
        shown = re.sub(r"^(\w+://)?.*@", r"\1***@", text)
        why = f"{shown!r} is not an http or https address."
        raise InputError(why, option[2:]) if option[:2] == "--" else InputError(f"{option}: {why}")
    if has_scheme or is_private(host_of(url)) or ":" in origin_of(url)[5:]:
        return url
    return f"https{url[4:]}"


class _Area:
    """A host with the names under it, or a URL with the paths under it, by either scheme.

    Sites redirect between a name and the same with "www.", so --scope takes the two as one.
    """

    def __init__(self, text: str, given_as: str = "--scope") -> None:
        url = typed_url(text.removeprefix("*."), given_as)
        self.host = host_of(url)
        self._www = "www." if given_as == "--scope" else ""
        self._prefix = self._bare(url.partition("://")[2].rstrip("/"))
        self._is_host = "/" not in text.rstrip("/")
        port = re.search(r":(\d+)/*$", text)
        self._port = int(port[1]) if port else None

    def holds(self, url: str, any_path: bool = False) -> bool:
        if self._is_host:
            on_port = self._port is None or self._port == _port_of(url)
            return on_port and self.reaches(host_of(url))
        rest = self._bare(url.partition("://")[2])
        if any_path:
            return rest.partition("/")[0] == self._prefix.partition("/")[0]
        return rest.startswith(self._prefix) and rest[len(self._prefix) :][:1] in "/?&"

    def reaches(self, host: str) -> bool:
        return f".{host}".endswith(f".{self.host}") or host == self._bare(self.host)

    def _bare(self, address: str) -> str:
        return address.removeprefix(self._www)


def _port_of(url: str) -> int:
    return urlsplit(url).port or (443 if url.startswith("https") else 80)


def _exclusion(pattern: str) -> re.Pattern[str]:
    """Text to find in the URL, where * is any run; or else a regular expression."""
    if not pattern.strip():
        raise InputError("an empty pattern would exclude every URL.", "exclude")
    literal = ".*".join(map(re.escape, pattern.strip("*").split("*")))
    if not _REGEX_SIGNS.search(pattern):
        return re.compile(literal)
    try:
        return re.compile(f"{pattern}|{literal}")
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}.", "exclude") from None


class Scope:
    """Decides which canonical URLs may be requested. `named` hosts may be private."""

    def __init__(
        self,
        named: Collection[str] = (),
        allow_private: bool = False,
        scope: Iterable[str] = (),
        exclude: Iterable[str] = (),
        domains: Iterable[str] = (),  # a spider's `allowed_domains`
        max_depth: int | None = None,
        public_only: bool = False,  # then no host is trusted, whoever has named it
    ) -> None:
        self._scopes = [_Area(text) for text in scope]
        self._domains = [_Area(domain, "allowed_domains") for domain in domains]
        self._exclusions = [_exclusion(pattern) for pattern in exclude]
        self._named = {*named, *(area.host for area in (*self._scopes, *self._domains))}
        self.imported_from: set[str] = set()  # hosts that a local ontology names
        self._max_depth = max_depth
        self._allow_private, self._public_only = allow_private, public_only

    def trusts(self, host: str) -> bool:
        """Whether the host may be, or resolve to, a private address."""
        return not self._public_only and (self._allow_private or host in self._named)

    def may_connect(self, host: str, address: str) -> bool:
        """The address guard."""
        if self.trusts(host) or not is_private(address):
            return True
        return host in self.imported_from and not (self._public_only or is_link_local(address))

    def is_barred_address(self, url: str) -> bool:
        """Whether the URL names a private address that the user did not."""
        host = host_of(url)
        return not self.may_connect(host, host)

    def reaches(self, origin: str) -> bool:
        """Whether the scope holds anything on the origin's host."""
        lists = filter(None, (self._scopes, self._domains))
        return all(any(area.reaches(host_of(origin)) for area in areas) for areas in lists)

    def objection(self, url: str, depth: int = 0, is_sitemap: bool = False) -> str | None:
        """Why the URL may not be requested, if it may not.

        A sitemap speaks for its whole host, so it may lie outside the scope's paths.
        """
        if self._max_depth is not None and depth > self._max_depth:
            return TOO_DEEP
        for areas in (self._scopes, self._domains):
            if areas and not any(area.holds(url, is_sitemap) for area in areas):
                return OUTSIDE
        if any(rule.search(url) or rule.search(unquote(url)) for rule in self._exclusions):
            return EXCLUDED
        return PRIVATE if self.is_barred_address(url) else None
