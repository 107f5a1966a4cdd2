"""The application: its routes, its guard, and how errors are shown."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from t2s_project import __version__
from t2s_project.errors import InputError, T2SError
from t2s_project.service.folder import DataFolder
from t2s_project.service.orders import first_fault, message_of
from t2s_project.service.schemas import Problem
from t2s_project.terminal import plain
from t2s_project.web.access import Access
from t2s_project.web.guard import Guard
from t2s_project.web.views import api, browsing, crawls, general, suggestions, teaching
from t2s_project.web.views.common import page
from t2s_project.web.views.forms import status_of

_DESCRIPTION = (
    "Everything that the web page does. An error has a status of 400 or more and a `detail`. "
    "A server with a token needs the header `Authorization: Bearer TOKEN`."
)


def create_app(folder: DataFolder, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        folder.close()

    app = FastAPI(
        title="T2S",
        description=_DESCRIPTION,
        version=__version__,
        docs_url=None,  # these two load their scripts from another site
        redoc_url=None,
        lifespan=lifespan,
        responses={"default": {"model": Problem, "description": "An error."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.folder, app.state.access = folder, access
    for module in (crawls, browsing, teaching, suggestions, general, api):
        app.include_router(module.router)
    app.include_router(api.downloads)
    for kind in (T2SError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _show_error)
    app.add_middleware(Guard, access=access)
    return app


def _show_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = first_fault(error.errors())
    status, detail, headers = _describe(error)
    is_visit = "text/html" in request.headers.get("accept", "")
    if request.url.path.startswith("/api/") and not is_visit:
        field = {"field": error.field} if isinstance(error, InputError) and error.field else {}
        return JSONResponse({"detail": plain(detail), **field}, status, headers)
    return page("error.html", status, title=HTTPStatus(status).phrase, detail=detail)


def _describe(error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    if isinstance(error, HTTPException):
        detail = "Nothing is at this address." if error.status_code == 404 else error.detail
        return error.status_code, detail, error.headers
    return status_of(error), message_of(error), None
