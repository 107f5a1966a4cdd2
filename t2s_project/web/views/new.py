"""The form for a new crawl."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from t2s_project.engines.registry import BUILT_IN, DEFAULT_NAMES
from t2s_project.errors import InputError, T2SError
from t2s_project.service import starting, topics
from t2s_project.service.folder import Folder
from t2s_project.service.orders import CrawlOrder, TopicOrder, Unwanted
from t2s_project.service.run_options import saved_order
from t2s_project.service.schemas import TopicPreview
from t2s_project.service.steering import one_crawl
from t2s_project.web.views.common import Posted, Served, address, page, see
from t2s_project.web.views.forms import Fields, Filled, read_form
from t2s_project.web.views.senses import is_previewed, unticked, with_unwanted

router = APIRouter(include_in_schema=False)


@router.get("/new")
def new_crawl(folder: Served, request: Request, again: str = "") -> Response:
    """Only the topic is taken from an address: a link must not be able to fill in the seeds."""
    if again:
        query = one_crawl(folder, again, 0).query
        order = saved_order(folder.runs, again) or CrawlOrder(query=query)
        return _form_page(folder, *_with_preview(folder, Filled.of(order)), order, again)
    given = [
        pair for pair in request.query_params.multi_items() if pair[0] in TopicOrder.model_fields
    ]
    return _form_page(folder, *_with_preview(folder, Filled(Fields(given))), Unwanted())


@router.post("/new")
def preview_or_start(folder: Served, form: Posted) -> Response:
    again, (filled, preview) = str(form.get("again", "")), _with_preview(folder, Filled(form))
    unwanted = unticked(form, preview)
    try:
        order = with_unwanted(read_form(CrawlOrder, form), unwanted)
        if "preview" not in form and not filled.error:
            if unwanted != Unwanted() and not is_previewed(form):
                raise InputError("Some of what you unticked is in the new subject too. Check it.")
            name = starting.start(folder, order, once=True, replacing=again)
            return see(address("crawls", name))
    except T2SError as error:
        filled = Filled(form, error)
    return _form_page(folder, filled, preview, unwanted, again)


def _with_preview(folder: Folder, form: Filled) -> tuple[Filled, TopicPreview | None]:
    """With a fault in the language or a file, the subject is previewed by itself."""

    def preview(fields: Fields) -> TopicPreview:
        return topics.preview(topics.compiled(folder.data, read_form(TopicOrder, fields)))

    try:
        return form, preview(form.values) if form.text("query").strip() else None
    except InputError as error:
        form = Filled(form.values, error)
    with suppress(InputError):
        return form, preview(Fields(query=form.text("query")))
    return form, None


def _form_page(
    folder: Folder, form: Filled, preview: TopicPreview | None, unwanted: Unwanted, again: str = ""
) -> Response:
    return page(
        "new.html",
        form.status,
        form=form,
        preview=preview,
        unwanted=unwanted,
        again=again,
        data=folder.data,
        default_engines=DEFAULT_NAMES,
        engines=list(BUILT_IN),
    )
