"""What the routes share: the folder, the templates and the addresses of the pages."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment
from starlette.datastructures import FormData

from t2s_project.reports.report import environment
from t2s_project.service.folder import DataFolder
from t2s_project.service.steering import AT_WORK
from t2s_project.service.topics import choices
from t2s_project.web.guard import HAS_TOKEN
from t2s_project.web.marks import marked_snippet
from t2s_project.web.views.forms import LABELS, in_labels

# Seconds for which a view waits for Redis or for slow work. A page reloads itself for the rest.
VIEW_TIMEOUT = 0.15


def _folder(request: Request) -> DataFolder:
    folder: DataFolder = request.app.state.folder
    if not request.app.state.access.token and folder.is_private():
        why = "The folder now holds pages from behind a login, which need a token."
        raise HTTPException(403, f"{why} Start `t2s serve` again.")
    return folder


async def _form(request: Request) -> FormData:
    return await request.form(max_files=0)


Served = Annotated[DataFolder, Depends(_folder)]
Posted = Annotated[FormData, Depends(_form)]
PageNumber = Annotated[int, Path(ge=1, lt=2**63)]


def address(*parts: object, **query: Any) -> str:
    """A path on this server. Empty values are left out.

    >>> address("crawls", "a/b", path=("x", "y&z"), page=0)
    '/crawls/a%2Fb?path=x&path=y%26z'
    """
    path = "/".join(quote(str(part), safe="") for part in parts)
    fields = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"/{path}?{fields}" if fields else f"/{path}"


def cluster_address(
    crawl: str, path: Sequence[str], everything: bool = False, own: bool = False, offset: int = -1
) -> str:
    """With `own` or an offset, it leads to the list of pages."""
    fields = {"path": path, "all": int(everything), "own": int(own), "offset": max(offset, 0)}
    return address("crawls", crawl, "clusters", **fields) + "#pages" * (own or offset >= 0)


def attachment(name: str) -> dict[str, str]:
    """The header that makes a browser save the answer under this name."""
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def text_of(template: str, **values: Any) -> str:
    return load_templates().get_template(template).render(**values)


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(text_of(template, **values), status)


def see(target: str) -> RedirectResponse:
    """The answer to a form, so that reloading does not send it again."""
    return RedirectResponse(target, 303)


@cache
def load_templates() -> Environment:
    templates = environment("t2s_project.web")
    templates.globals |= {"address": address, "cluster_address": cluster_address}
    templates.globals |= {"AT_WORK": AT_WORK, "LABELS": LABELS, "choices": choices}
    templates.globals |= {"has_token": HAS_TOKEN.get}
    templates.filters["in_labels"] = in_labels
    templates.filters["marked"] = marked_snippet
    for name in templates.list_templates(["html"]):
        templates.get_template(name)  # compiled now, so that no view's first visitor waits
    return templates
