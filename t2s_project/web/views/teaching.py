"""Teaching a crawl: answering for its pages, and changing its topic."""

from concurrent.futures import wait

from fastapi import APIRouter, Response

from t2s_project.errors import InputError, T2SError
from t2s_project.service import correcting, rejudging, reviewing, steering, topics
from t2s_project.service.folder import Folder
from t2s_project.service.orders import AnswerOrder, RejudgeOrder, Unwanted
from t2s_project.service.schemas import Rejudgement
from t2s_project.web.views.common import (
    VIEW_TIMEOUT,
    PageNumber,
    Posted,
    Served,
    address,
    page,
    see,
)
from t2s_project.web.views.forms import Filled, read_form
from t2s_project.web.views.senses import unticked, with_unticked

router = APIRouter(include_in_schema=False)


@router.get("/crawls/{name}/review")
def review(folder: Served, name: str) -> Response:
    return page(
        "review.html",
        figures=folder.figures(name)[0],
        review=reviewing.review(folder, name, VIEW_TIMEOUT),
        problem=folder.jobs(name).problem,
        is_provisional=correcting.is_provisional(folder, name),
    )


@router.post("/crawls/{name}/review/{number}")
def answer(folder: Served, name: str, number: PageNumber, form: Posted) -> Response:
    reviewing.answer(folder, name, number, read_form(AnswerOrder, form))
    return see(address("crawls", name, "review") + "#tally")  # a phone scrolls to the question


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
    if found.dry_run:
        return _topic_page(folder, name, form, job.order, found)
    return _topic_page(folder, name, Filled(), Unwanted(), found)


@router.post("/crawls/{name}/topic")
def change_topic(folder: Served, name: str, form: Posted) -> Response:
    """A form that was changed after its preview gets another preview, and is not applied."""
    try:
        order = with_unticked(read_form(RejudgeOrder, form), form)
        last, as_preview = folder.jobs(name).rejudging, order.model_copy(update={"dry_run": True})
        is_previewed = last and last.order in (order, as_preview)
        rejudging.rejudge(folder, name, order if is_previewed else as_preview)
    except InputError as error:
        return _topic_page(folder, name, Filled(form, error), unticked(form))
    return see(address("crawls", name, "topic", result=1))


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
        preview=result.topic if result and result.dry_run else topics.preview(stored),
        unwanted=unwanted,
        result=result,
    )
