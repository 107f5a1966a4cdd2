"""The list of crawls, the form for a new one, and a crawl's progress and controls."""

import os
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from starlette.datastructures import ImmutableMultiDict

from t2s_project.engines.registry import BUILT_IN, default_names
from t2s_project.errors import InputError
from t2s_project.web import starting, steering, topics
from t2s_project.web.folder import Folder
from t2s_project.web.schemas import CrawlOrder, RunOrder, TopicOrder, TopicPreview
from t2s_project.web.views.common import VIEW_TIMEOUT, Posted, Served, address, page, see
from t2s_project.web.views.forms import read_form

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(folder: Served) -> Response:
    return page("home.html", crawls=steering.all_crawls(folder, VIEW_TIMEOUT), data=folder.data)


@router.get("/new")
def new_crawl(folder: Served, request: Request) -> Response:
    form = request.query_params
    # Only the topic is taken from an address: a link must not be able to fill in the seeds.
    topic = ImmutableMultiDict([p for p in form.multi_items() if p[0] in TopicOrder.model_fields])
    try:
        wanted = form.get("query", "").strip()
        return _form_page(folder, topic, _preview(folder, topic) if wanted else None)
    except InputError as error:
        return _form_page(folder, topic, None, error=error)


@router.post("/new")
def start_crawl(folder: Served, form: Posted) -> Response:
    preview, unticked = None, {}
    try:
        preview = _preview(folder, form)
        unticked = _unticked(preview, form)
        order = read_form(CrawlOrder, form).model_copy(update=unticked)
        return see(address("crawls", starting.start(folder, order)))
    except InputError as error:
        return _form_page(folder, form, preview, unticked, error)


@router.get("/crawls/{name}")
def progress(folder: Served, name: str) -> Response:
    crawl = steering.one_crawl(folder, name, VIEW_TIMEOUT)
    figures = folder.figures(name)[0] if crawl.stored else None
    return page("progress.html", crawl=crawl, figures=figures)


@router.post("/crawls/{name}/steer/{action}")
def steer(
    folder: Served, name: str, action: Literal["pause", "resume", "stop"], form: Posted
) -> Response:
    if action == "resume":
        steering.resume(folder, name, read_form(RunOrder, form))
    else:
        (steering.pause if action == "pause" else steering.stop)(folder, name)
    return see(address("crawls", name))


def _preview(folder: Folder, form: ImmutableMultiDict[str, Any]) -> TopicPreview:
    return topics.preview(topics.compiled(folder.data, read_form(TopicOrder, form)))


def _unticked(preview: TopicPreview, form: ImmutableMultiDict[str, Any]) -> dict[str, list[str]]:
    """A browser sends only the boxes that are ticked, so the rest of the preview is unwanted."""
    if "previewed" not in form:
        return {}
    parts = topics.choices(preview)
    sources = {source.name for part in parts for source in part.sources}
    terms = {term.term for part in parts for term in part.terms}
    return {
        "without_sources": sorted(sources.difference(form.getlist("source"))),
        "without_terms": sorted(terms.difference(form.getlist("term"))),
    }


def _form_page(
    folder: Folder,
    form: ImmutableMultiDict[str, Any],
    preview: TopicPreview | None,
    unticked: dict[str, list[str]] | None = None,
    error: InputError | None = None,
) -> Response:
    return page(
        "new.html",
        400 if error else 200,
        form=form,
        preview=preview,
        choices=topics.choices(preview) if preview else [],
        unticked=unticked or {},
        # With its name filled in, a form that is sent twice starts one crawl.
        free_name=starting.free_name(folder, preview.query) if preview else "",
        error=str(error or ""),
        data=folder.data,
        default_engines=default_names(os.environ),
        engines=list(BUILT_IN),
    )
