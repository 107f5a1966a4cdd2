"""The list of crawls, the form for a new one, and a crawl's progress and controls."""

from contextlib import suppress
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response

from t2s_project.engines.registry import BUILT_IN, DEFAULT_NAMES
from t2s_project.errors import InputError, NotFound, Outdated, T2SError
from t2s_project.service import lifecycle, topics
from t2s_project.service.requests import CrawlOrder, Precondition, RunOrder, TopicOrder, Unwanted
from t2s_project.service.schemas import TopicPreview
from t2s_project.web.forms import Fields, Filled, is_previewed, read_form, unticked
from t2s_project.web.rendering import VIEW_TIMEOUT, Posted, Served, Shown, address, page, see

router = APIRouter(include_in_schema=False)
_form_page = partial(page, "new.html", default_engines=DEFAULT_NAMES, engines=list(BUILT_IN))


@router.get("/")
def home(folder: Served) -> Response:
    return page("home.html", crawls=lifecycle.all_crawls(folder, VIEW_TIMEOUT), data=folder.data)


@router.get("/crawls/{name}")
def progress(folder: Served, name: str, form: Shown) -> Response:
    crawl, figures, workers = lifecycle.noted_crawl(folder, name, VIEW_TIMEOUT), None, 1
    if crawl.stored:
        with folder.corpus(name) as corpus:
            figures, is_current = folder.figures(corpus, VIEW_TIMEOUT)
            workers = corpus.options.get("workers", 1)
        crawl.changing = crawl.changing or not is_current
    return page(
        "progress.html", crawl=crawl, figures=figures, workers=workers, form=form, data=folder.data
    )


@router.post("/crawls/{name}/steer/{action}")
def steer(
    folder: Served, name: str, action: Literal["pause", "resume", "stop"], form: Posted
) -> Response:
    def check(fields: Fields) -> None:
        lifecycle.check_resume(folder, name, _run_order(fields))

    lifecycle.require(folder, name, read_form(Precondition, form))
    try:
        if action == "resume":
            lifecycle.resume(folder, name, _run_order(form))
        elif action == "pause":
            lifecycle.steer(folder, name, "paused")
        else:
            lifecycle.stop(folder, name)
    except T2SError as error:
        return progress(folder, name, Filled.checked(form, error, check))
    return see(address("crawls", name))


def _run_order(form: Fields) -> RunOrder:
    """The form shows the crawl's limits, so emptying them lifts them."""
    order = read_form(RunOrder, form)
    order.unlimited = "max_pages" in form and not (order.max_pages or order.target)
    return order


@router.get("/crawls/{name}/delete")
def confirm_deletion(folder: Served, name: str, form: Shown) -> Response:
    return page("delete.html", crawl=lifecycle.one_crawl(folder, name, VIEW_TIMEOUT), form=form)


@router.post("/crawls/{name}/delete")
def delete(folder: Served, name: str, form: Posted) -> Response:
    if not (seen := read_form(Precondition, form)).if_version:
        return confirm_deletion(folder, name, Filled())
    try:
        with suppress(NotFound):  # the first of two clicks has done it
            lifecycle.delete(folder, name, seen)
    except Outdated as error:
        return confirm_deletion(folder, name, Filled(form, error))
    return see("/")


@router.get("/new")
def new_crawl(folder: Served, request: Request, again: str = "") -> Response:
    """Only the topic is taken from an address: a link must not be able to fill in the seeds."""
    given = [(k, v) for k, v in request.query_params.multi_items() if k in TopicOrder.model_fields]
    form, order = Filled(Fields(given)), Unwanted()
    if again:
        query = lifecycle.one_crawl(folder, again, 0).query
        order = lifecycle.saved_order(folder, again) or CrawlOrder(query=query)
        form = Filled.of(order)
    form, preview = _with_preview(folder, form, order)
    return _form_page(data=folder.data, form=form, preview=preview, unwanted=order, again=again)


@router.post("/new")
def preview_or_start(folder: Served, form: Posted) -> Response:
    def check(fields: Fields) -> None:
        lifecycle.check_start(folder, read_form(CrawlOrder, fields), again)

    again = str(form.get("again", ""))
    filled, preview = _with_preview(folder, Filled(form), unticked(form, None))
    unwanted = unticked(form, preview)
    try:
        order = read_form(CrawlOrder, form).model_copy(update=dict(unwanted))
        if "preview" not in form and not filled.error:
            if unwanted != Unwanted() and not is_previewed(form):
                raise InputError("Some of what you unticked is in the new subject too. Check it.")
            name = lifecycle.start(folder, order, once=True, replacing=again)
            return see(address("crawls", name))
    except T2SError as error:
        filled = Filled(form, error)
    if filled.error:
        filled = Filled.checked(form, filled.error, check)
    return _form_page(
        data=folder.data, form=filled, preview=preview, unwanted=unwanted, again=again
    )


@router.post("/new/reading")
def reading(folder: Served, form: Posted) -> Response:
    """The preview alone, which a script asks for when a box is unticked."""
    filled, preview = _with_preview(folder, Filled(form), unticked(form, None))
    return page("reading.html", form=filled, preview=preview, unwanted=unticked(form, preview))


def _with_preview(
    folder: Served, form: Filled, unwanted: Unwanted
) -> tuple[Filled, TopicPreview | None]:
    """With a fault in the language or a file, the subject is previewed by itself."""

    def preview(fields: Fields) -> TopicPreview:
        definition = topics.compiled(folder.data, read_form(TopicOrder, fields))
        with suppress(InputError):  # nothing is left, which the start will say
            return topics.preview(definition, unwanted.without_sources)
        return topics.preview(definition)

    try:
        return form, preview(form.values) if form.text("query").strip() else None
    except InputError as error:
        form = Filled(form.values, error)
    with suppress(InputError):
        return form, preview(Fields(query=form.text("query")))
    return form, None
