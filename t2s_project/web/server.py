"""The application under uvicorn: listening, signing in, the assets, and how errors are shown."""

import gc
import os
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from ipaddress import ip_address
from typing import Annotated

import uvicorn
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from t2s_project import __version__
from t2s_project.errors import InputError, NotFound, T2SError
from t2s_project.reports.report import stylesheet
from t2s_project.service.data_folder import DataFolder
from t2s_project.service.requests import first_fault, message_of
from t2s_project.service.schemas import Problem
from t2s_project.terminal import plain
from t2s_project.web import api, browsing, crawls, feedback, suggestions
from t2s_project.web.access import SESSION_SECONDS, Access, Guard
from t2s_project.web.forms import status_of
from t2s_project.web.rendering import Posted, load_templates, page, see

_WARMING_SECONDS = 10
_ABOUT_THE_API = (
    "Everything that the web page does. An error has a status of 400 or more and a `detail`. "
    "A server with a token needs the header `Authorization: Bearer TOKEN`."
)
router = APIRouter(include_in_schema=False)

_ASSETS = {"app.css": "text/css", "icon.svg": "image/svg+xml"}
_ASSETS |= dict.fromkeys(("live.js", "keys.js", "presses.js", "reading.js"), "text/javascript")


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. The rules of access depend on the address that it really has."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f"--host: {host!r} is not an address or a known name.") from None
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise T2SError(
            f"Cannot listen on {host} port {port}: {why}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a short answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """A URL at which this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    host = "localhost" if ip_address(host).is_unspecified else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def serve(
    folder: DataFolder, listener: socket.socket, access: Access, ready: Callable[[], None]
) -> None:
    """Serve until a signal ends it."""
    # A view gives up the interpreter at every SQL row. Beside a busy thread, the default of
    # 5 ms to get it back would make a list of pages take seconds.
    sys.setswitchinterval(0.0002)
    warming, app = folder.warm_up(), create_app(folder, access)
    load_templates()
    app.openapi()
    warming.join(_WARMING_SECONDS)
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    gc.freeze()  # or else a full collection walks all the tables in the middle of some view
    ready()
    try:
        uvicorn.Server(config).run([listener])
    finally:
        folder.close()  # a second Ctrl-C skips the application's own shutdown


def create_app(folder: DataFolder, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        folder.close()

    app = FastAPI(
        title="T2S",
        description=_ABOUT_THE_API,
        version=__version__,
        docs_url=None,  # these two load their scripts from another site
        redoc_url=None,
        lifespan=lifespan,
        responses={"default": {"model": Problem, "description": "An error."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.folder, app.state.access = folder, access
    views = crawls.router, browsing.router, feedback.router, suggestions.router
    for routes in (*views, router, api.router, api.downloads):
        app.include_router(routes)
    for kind in (T2SError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _show_error)
    app.add_middleware(Guard, access=access)
    return app


def _show_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = first_fault(error.errors())
    status, detail, headers = status_of(error), message_of(error), None
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        detail = "Nothing is at this address." if status == 404 else error.detail
    is_visit = "text/html" in request.headers.get("accept", "")
    if request.url.path.startswith("/api/") and not is_visit:
        field = {"field": error.field} if isinstance(error, InputError) and error.field else {}
        return JSONResponse({"detail": plain(detail), **field}, status, headers)
    return page("error.html", status, title=HTTPStatus(status).phrase, detail=detail)


@router.get("/login")
def login(request: Request, back: Annotated[str, Query(alias="next")] = "/") -> Response:
    if not request.app.state.access.token:
        return see("/")
    return page("login.html", back=back, refused=False)


@router.post("/login")
def sign_in(request: Request, form: Posted) -> Response:
    access: Access = request.app.state.access
    back = str(form.get("next", ""))
    if not access.accepts(str(form.get("token", "")).strip()):
        return page("login.html", 403, back=back, refused=True)
    # To a browser, an address that starts with // or /\ is another site's.
    is_ours = back.startswith("/") and back[1:2] not in ("/", "\\") and back.isprintable()
    response = see(back if is_ours else "/")
    access.sessions.end(request.cookies.get(access.cookie, ""))
    key, is_secure = access.sessions.begin(), _is_secure(request)
    response.set_cookie(access.cookie, key, SESSION_SECONDS, secure=is_secure, httponly=True)
    return response


@router.post("/logout")
def sign_out(request: Request) -> Response:
    access: Access = request.app.state.access
    access.sessions.end(request.cookies.get(access.cookie, ""))
    response = see("/login")
    response.delete_cookie(access.cookie, httponly=True)
    response.headers["clear-site-data"] = '"cache"'  # or else Back would show the pages again
    return response


@router.get("/api")
def manual(request: Request) -> Response:
    base = request.base_url.replace(scheme="https" if _is_secure(request) else "http")
    return page("api.html", schema=request.app.openapi(), base=str(base))


def _is_secure(request: Request) -> bool:
    """A proxy may not say that it speaks TLS, but a browser that comes from our page does."""
    came_from = request.headers.get("origin") or request.headers.get("referer", "")
    is_ours = f"{came_from}/".startswith(f"https://{request.url.netloc}/")
    return request.url.scheme == "https" or is_ours


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise NotFound("There is no such file.")
    return Response(_asset(name), media_type=_ASSETS[name])


@cache
def _asset(name: str) -> str:
    own = (files("t2s_project.web") / "static" / name).read_text("utf-8")
    return stylesheet() + own if name == "app.css" else own
