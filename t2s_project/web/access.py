"""Access control by a request's head, and the security headers of each response."""

import re
import secrets
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256
from ipaddress import ip_address
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from t2s_project.errors import InputError

MAX_BODY = 2**20
SHORTEST_TOKEN = 16
SESSION_SECONDS = 30 * 86400
_SAFE = "GET", "HEAD"
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
_SAFEGUARDS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "private, no-cache",
}
_PUBLIC = ("/login", "/logout", "/static/", "/opensearch.xml")  # they tell nothing of the data
HAS_TOKEN = ContextVar("has_token", default=False)  # of the server that is answering


class Sessions:
    """The browsers that are signed in. A cookie holds a session's key, and never the token."""

    def __init__(self) -> None:
        self._ends: dict[str, float] = {}  # by the key's digest, so a look-up's time tells nothing

    def begin(self) -> str:
        key = secrets.token_urlsafe(32)
        self._ends[_digest(key)] = time.time() + SESSION_SECONDS
        return key

    def end(self, key: str) -> None:
        self._ends.pop(_digest(key), None)

    def __contains__(self, key: str) -> bool:
        return time.time() < self._ends.get(_digest(key), 0)


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Access:
    """The default is a server on loopback, for this machine's user."""

    names: frozenset[str] = frozenset()  # host names that are ours, besides localhost
    token: str = ""  # with none, only loopback addresses are ours
    sessions: Sessions = field(default_factory=Sessions)

    @property
    def cookie(self) -> str:
        """The cookie's name. Browsers share cookies between ports, so each token has its own."""
        return f"t2s-{_digest(self.token)[:8]}"

    def accepts(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(errors="replace"), self.token.encode())

    def admits(self, authorization: str, cookies: Mapping[str, str]) -> bool:
        """Whether the request carries the token or a session's key, if there is a token."""
        scheme, _, value = authorization.partition(" ")
        if scheme.lower() == "bearer":
            return not self.token or self.accepts(value.strip())
        return not self.token or cookies.get(self.cookie, "") in self.sessions

    def is_ours(self, host_header: str) -> bool:
        """A name that is not ours may be another site's, pointed here to read our pages."""
        if not (match := _HOST.fullmatch(host_header.lower())):
            return False
        host = match[1] or match[2]
        with suppress(ValueError):  # it is a name
            return ip_address(host).is_loopback or bool(self.token)
        return host == "localhost" or host in self.names

    def refusal(self, request: Request) -> Response | None:
        """The answer to a request that is not served."""
        headers, path, is_safe = request.headers, request.scope["path"], request.method in _SAFE
        is_visit = is_safe and headers.get("sec-fetch-dest") in (None, "document")
        if not self.is_ours(headers.get("host", "")):
            why = "This host name is not the server's. See `t2s serve --allow-host`."
            return PlainTextResponse(why, 400)
        if _is_cross_site(headers) and not is_visit:
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request's body needs a Content-Length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return PlainTextResponse(f"A request's body is limited to {MAX_BODY:,} bytes.", 413)
        is_admitted = self.admits(headers.get("authorization", ""), request.cookies)
        if is_admitted or path.startswith(_PUBLIC):
            return None
        if "text/html" in headers.get("accept", ""):
            wanted = f"{path}?{request.url.query}".rstrip("?") if is_safe else "/"
            return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)
        detail = "Send the server's token in the header `Authorization: Bearer TOKEN`."
        return JSONResponse({"detail": detail}, 401, {"www-authenticate": "Bearer"})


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


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFEGUARDS)
            await send(message)

        HAS_TOKEN.set(bool(self._access.token))
        app = self._access.refusal(Request(scope)) or self._app
        # FastAPI's routes do not answer HEAD; the server leaves out the body of GET's answer.
        as_get = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
        return await app(as_get, receive, send_safely)
