"""The list of crawls, and a crawl's progress and controls."""

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Response

from t2s_project.errors import T2SError
from t2s_project.service import deleting, steering
from t2s_project.service.folder import Folder, NotFound, Outdated
from t2s_project.service.orders import RunOrder, Seen
from t2s_project.web.views.common import VIEW_TIMEOUT, Posted, Served, address, page, see
from t2s_project.web.views.forms import Filled, read_form

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(folder: Served) -> Response:
    return page("home.html", crawls=steering.all_crawls(folder, VIEW_TIMEOUT), data=folder.data)


@router.get("/crawls/{name}")
def progress(folder: Served, name: str) -> Response:
    return _progress_page(folder, name, Filled())


@router.post("/crawls/{name}/steer/{action}")
def steer(
    folder: Served, name: str, action: Literal["pause", "resume", "stop"], form: Posted
) -> Response:
    steering.require(folder, name, read_form(Seen, form))
    try:
        if action == "resume":
            steering.resume(folder, name, read_form(RunOrder, form))
        else:
            (steering.pause if action == "pause" else steering.stop)(folder, name)
    except T2SError as error:
        return _progress_page(folder, name, Filled(form, error))
    return see(address("crawls", name))


@router.get("/crawls/{name}/delete")
def confirm_deletion(folder: Served, name: str) -> Response:
    return _deletion_page(folder, name, Filled())


@router.post("/crawls/{name}/delete")
def delete(folder: Served, name: str, form: Posted) -> Response:
    if not (seen := read_form(Seen, form)).if_version:
        return confirm_deletion(folder, name)
    try:
        with suppress(NotFound):  # the first of two clicks has done it
            deleting.delete(folder, name, seen)
    except Outdated as error:
        return _deletion_page(folder, name, Filled(form, error))
    return see("/")


def _deletion_page(folder: Folder, name: str, form: Filled) -> Response:
    crawl = steering.one_crawl(folder, name, VIEW_TIMEOUT)
    return page("delete.html", form.status, crawl=crawl, form=form)


def _progress_page(folder: Folder, name: str, form: Filled) -> Response:
    crawl = steering.one_crawl(folder, name, VIEW_TIMEOUT)
    figures, workers = None, 1
    if crawl.stored:
        with folder.store(name) as store:
            figures, workers = folder.figures(name)[0], store.options(name).get("workers", 1)
    return page(
        "progress.html", form.status, crawl=crawl, figures=figures, workers=workers, form=form
    )
