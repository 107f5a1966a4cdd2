"""The form for a new crawl."""

import os

from fastapi import APIRouter, Request, Response

from t2s_project.engines.registry import BUILT_IN, default_names
from t2s_project.errors import InputError
from t2s_project.service import starting, topics
from t2s_project.service.folder import Folder
from t2s_project.service.orders import CrawlOrder, TopicOrder, Unwanted
from t2s_project.service.run_options import saved_order
from t2s_project.service.steering import one_crawl
from t2s_project.web.views.common import Posted, Served, address, page, see
from t2s_project.web.views.forms import Fields, Filled, read_form
from t2s_project.web.views.senses import unticked, with_unticked

router = APIRouter(include_in_schema=False)


@router.get("/new")
def new_crawl(folder: Served, request: Request, again: str = "") -> Response:
    """Only the topic is taken from an address: a link must not be able to fill in the seeds."""
    if again:
        query = one_crawl(folder, again, 0).query
        order = saved_order(folder.runs, again) or CrawlOrder(query=query)
        return _form_page(folder, Filled.of(order), order, again)
    given = [
        pair for pair in request.query_params.multi_items() if pair[0] in TopicOrder.model_fields
    ]
    return _form_page(folder, Filled(Fields(given)), Unwanted())


@router.post("/new")
def preview_or_start(folder: Served, form: Posted) -> Response:
    again, error = str(form.get("again", "")), None
    try:
        order = with_unticked(read_form(CrawlOrder, form), form)
        if "preview" not in form:
            name = starting.start(folder, order, once=True, replacing=again)
            return see(address("crawls", name))
    except InputError as found:
        error = found
    return _form_page(folder, Filled(form, error), unticked(form), again)


def _form_page(folder: Folder, form: Filled, unwanted: Unwanted, again: str = "") -> Response:
    preview = None
    try:
        if form.text("query").strip():
            preview = topics.preview(
                topics.compiled(folder.data, read_form(TopicOrder, form.values))
            )
    except InputError as error:
        form = Filled(form.values, form.error or error)
    return page(
        "new.html",
        form.status,
        form=form,
        preview=preview,
        unwanted=unwanted,
        again=again,
        data=folder.data,
        default_engines=default_names(os.environ),
        engines=list(BUILT_IN),
    )
