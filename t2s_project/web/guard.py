"""Applies the rules of access before any route, and the browser's safeguards after it."""

from contextvars import ContextVar
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from t2s_project.web.access import SAFE_METHODS, Access

HEADERS = {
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


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        HAS_TOKEN.set(bool(self._access.token))
        app = self._refusal(Request(scope)) or self._app
        # FastAPI's routes do not answer HEAD; the server leaves out the body of GET's answer.
        as_get = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
        return await app(as_get, receive, send_safely)

    def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if refusal := self._access.refusal(request.method, headers):
            return PlainTextResponse(refusal.reason, refusal.status)
        if path.startswith(_PUBLIC):
            return None
        if self._access.admits(headers.get("authorization", ""), request.cookies):
            return None
        if "text/html" in headers.get("accept", ""):
            wanted = f"{path}?{request.url.query}".rstrip("?")
            back = urlencode({"next": wanted if request.method in SAFE_METHODS else "/"})
            return RedirectResponse(f"/login?{back}", 303)
        detail = "Send the server's token in the header `Authorization: Bearer TOKEN`."
        return JSONResponse({"detail": detail}, 401, {"www-authenticate": "Bearer"})
