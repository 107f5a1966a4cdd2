"""Teaching a crawl: answering for its pages, and changing its topic."""

from concurrent.futures import wait
from contextlib import suppress

from fastapi import APIRouter, Response

from t2s_project.errors import InputError, T2SError
from t2s_project.service import correcting, rejudging, reviewing, steering, topics
from t2s_project.service.folder import Folder, Outdated
from t2s_project.service.orders import AnswerOrder, RejudgeOrder, Seen, Unwanted
from t2s_project.service.schemas import Rejudgement, TopicPreview
from t2s_project.web.views.common import (
    VIEW_TIMEOUT,
    PageNumber,
    Posted,
    Served,
    address,
    page,
    see,
)
from t2s_project.web.views.forms import Fields, Filled, read_form
from t2s_project.web.views.senses import is_previewed, unticked, with_unwanted

router = APIRouter(include_in_schema=False)


@router.get("/crawls/{name}/review")
def review(folder: Served, name: str) -> Response:
    return _review_page(folder, name, Filled())


@router.post("/crawls/{name}/review/{number}")
def answer(folder: Served, name: str, number: PageNumber, form: Posted) -> Response:
    try:
        steering.require(folder, name, read_form(Seen, form))
        reviewing.answer(folder, name, number, read_form(AnswerOrder, form), undo_last_only=True)
    except Outdated as error:
        return _review_page(folder, name, Filled(form, error))
    return see(address("crawls", name, "review") + "#tally")  # a phone scrolls to the question


def _review_page(folder: Folder, name: str, form: Filled) -> Response:
    return page(
        "review.html",
        form.status,
        form=form,
        figures=folder.figures(name)[0],
        review=reviewing.review(folder, name, VIEW_TIMEOUT),
        problem=folder.jobs(name).problem,
        is_provisional=correcting.is_provisional(folder, name),
    )


@router.get("/crawls/{name}/topic")
def topic(folder: Served, name: str, result: bool = False) -> Response:
    """With `result`, it shows the latest preview or change."""
    job = folder.jobs(name).rejudging if result else None
    if job is None:
        return _topic_page(folder, name, Filled(), Unwanted())
    form = Filled.of(job.order)
    if not wait([job.result], VIEW_TIMEOUT).done:
        figures, _ = folder.figures(name)
        return page("judging.html", figures=figures, is_preview=job.order.dry_run)
    try:
        found = job.result.result()
    except T2SError as error:
        return _topic_page(folder, name, Filled(form.values, error), job.order)
    if found.dry_run and not job.order.dry_run:
        why = "The form or the crawl has changed since that preview. This is the new one."
        form = Filled(form.values, Outdated(why))
    if found.dry_run:
        return _topic_page(folder, name, form, job.order, found)
    return _topic_page(folder, name, Filled(), Unwanted(), found)


@router.post("/crawls/{name}/topic")
def change_topic(folder: Served, name: str, form: Posted) -> Response:
    """Only a change that has been previewed is made. Any other gets a preview."""
    unwanted = unticked(form, None if is_previewed(form) else _reading(folder, name, Filled(form)))
    try:
        order = with_unwanted(read_form(RejudgeOrder, form), unwanted)
        if order.dry_run or not order.preview:
            order = order.model_copy(update={"dry_run": True, "preview": None})
        rejudging.rejudge(folder, name, order)
    except T2SError as error:
        return _topic_page(folder, name, Filled(form, error), unwanted)
    return see(address("crawls", name, "topic", result=1))


def _reading(folder: Folder, name: str, form: Filled) -> TopicPreview | None:
    """Of the form's subject, whatever is wrong with its other fields."""
    fields = Fields(query=form.text("query"), afresh=form.text("afresh"))
    with suppress(InputError):
        return topics.preview(rejudging.redefined(folder, name, read_form(RejudgeOrder, fields))[0])
    return None


def _topic_page(
    folder: Folder, name: str, form: Filled, unwanted: Unwanted, result: Rejudgement | None = None
) -> Response:
    stored = rejudging.stored_topic(folder, name)
    with folder.store(name) as store:
        has_verdicts = any(said.on_topic is not None for said in store.corrections(name))
    return page(
        "topic.html",
        form.status,
        figures=folder.figures(name)[0],
        is_at_work=steering.is_at_work(folder, name, VIEW_TIMEOUT),
        form=form,
        has_verdicts=has_verdicts,
        cut_off=stored.topic.spec.cut_off,
        preview=result.topic if result and result.dry_run else _reading(folder, name, form),
        unwanted=unwanted,
        result=result,
    )
