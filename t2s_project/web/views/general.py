"""What belongs to no crawl: signing in and out, the API's manual and the assets."""

from functools import cache
from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from t2s_project.errors import NotFound
from t2s_project.reports.report import stylesheet
from t2s_project.web.access import Access
from t2s_project.web.views.common import Posted, page, see

router = APIRouter(include_in_schema=False)

_ASSETS = {"app.css": "text/css", "icon.svg": "image/svg+xml"}
_ASSETS |= dict.fromkeys(("live.js", "keys.js", "presses.js"), "text/javascript")
_COOKIE_SECONDS = 30 * 86400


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
    # A proxy may not say that it speaks TLS, but the browser does.
    is_secure = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
    response.set_cookie(
        access.cookie, access.token, _COOKIE_SECONDS, secure=is_secure, httponly=True
    )
    return response


@router.post("/logout")
def sign_out(request: Request) -> Response:
    response = see("/login")
    response.delete_cookie(request.app.state.access.cookie, httponly=True)
    response.headers["clear-site-data"] = '"cache"'  # or else Back would show the pages again
    return response


@router.get("/api")
def manual(request: Request) -> Response:
    return page("api.html", schema=request.app.openapi(), base=str(request.base_url))


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise NotFound("There is no such file.")
    return Response(_asset(name), media_type=_ASSETS[name])


@cache
def _asset(name: str) -> str:
    own = (files("t2s_project.web") / "static" / name).read_text("utf-8")
    return stylesheet() + own if name == "app.css" else own
