"""Who may use the server. The decisions here depend on a request's head alone."""

import re
import secrets
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

from t2s_project.errors import InputError

MAX_BODY = 2**20
SHORTEST_TOKEN = 16
SAFE_METHODS = ("GET", "HEAD")

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::\d{1,5})?", re.ASCII)


class Refusal(NamedTuple):
    status: int
    reason: str


@dataclass(frozen=True)
class Access:
    """The default is a server on loopback, for this machine's user."""

    names: frozenset[str] = frozenset()  # host names that are ours, besides localhost
    token: str = ""  # with none, only loopback addresses are ours

    @property
    def cookie(self) -> str:
        """The cookie's name. Browsers share cookies between ports, so each token has its own."""
        return f"t2s-{sha256(self.token.encode()).hexdigest()[:8]}"

    def accepts(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(errors="replace"), self.token.encode())

    def admits(self, authorization: str, cookies: Mapping[str, str]) -> bool:
        """Whether the request carries the token, if there is one."""
        scheme, _, value = authorization.partition(" ")
        given = value.strip() if scheme.lower() == "bearer" else cookies.get(self.cookie, "")
        return not self.token or self.accepts(given)

    def is_ours(self, host_header: str) -> bool:
        """A name that is not ours may be another site's, pointed here to read our pages."""
        if not (match := _HOST.fullmatch(host_header.lower())):
            return False
        host = match[1] or match[2]
        if address := _address(host):
            return address.is_loopback or bool(self.token)
        return host == "localhost" or host in self.names

    def refusal(self, method: str, headers: Mapping[str, str]) -> Refusal | None:
        """Why the request is not served, whoever sent it. Header names are lower-case."""
        if not self.is_ours(headers.get("host", "")):
            return Refusal(400, "This host name is not the server's. See `t2s serve --allow-host`.")
        is_visit = method in SAFE_METHODS and headers.get("sec-fetch-dest") in (None, "document")
        if _is_cross_site(headers) and not is_visit:
            return Refusal(403, "Requests from other sites are refused.")
        if "transfer-encoding" in headers:
            return Refusal(411, "A request's body needs a Content-Length.")
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return Refusal(413, f"A request's body is limited to {MAX_BODY:,} bytes.")
        return None


def access_for(
    address: str,
    typed: Sequence[str] = (),
    aliases: Sequence[str] = (),
    token: str = "",
    is_private: bool = False,
) -> Access:
    """The rules for a server bound to `address`, which the user `typed` in some form.

    Whatever others can reach needs a token: an address off loopback, or a proxy's alias.
    So does a folder that `is_private`, since this machine's other users can reach loopback.

    >>> [bool(access_for(address).token) for address in ("127.0.0.2", "::1", "0.0.0.0")]
    [False, False, True]
    """
    if token and not re.fullmatch(rf"[\w.~+/=-]{{{SHORTEST_TOKEN},512}}", token, re.ASCII):
        raise InputError(
            f"T2S_TOKEN needs {SHORTEST_TOKEN} to 512 letters, digits or signs of . ~ + / = _ -"
        )
    for alias in aliases:
        if not re.fullmatch(r"[\w.-]+", alias, re.ASCII):
            raise InputError(f"--allow-host: {alias!r} is not a host name without a port.")
    is_local = ip_address(address).is_loopback
    names = [*typed, *aliases, *([] if is_local else [socket.gethostname()])]
    if not token and (aliases or is_private or not is_local):
        token = secrets.token_urlsafe(24)
    return Access(frozenset(name.lower().rstrip(".") for name in names), token)


def _is_cross_site(headers: Mapping[str, str]) -> bool:
    """Another port is another site. A request with neither header comes from no browser."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
