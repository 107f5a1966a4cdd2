"""Relevance feedback: a page and its corrections, the review, and a change of topic."""

from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from t2s_project.errors import InputError, Outdated, T2SError
from t2s_project.service import feedback, lifecycle, pages, reviewing, topics
from t2s_project.service.corpus import UnknownCluster, digest
from t2s_project.service.rejudging import why_outdated
from t2s_project.service.requests import (
    AnswerOrder,
    CorrectionOrder,
    Precondition,
    RejudgeOrder,
    Unwanted,
)
from t2s_project.service.schemas import Rejudgement, TopicPreview
from t2s_project.web.forms import Fields, Filled, is_previewed, read_form, unticked
from t2s_project.web.rendering import (
    VIEW_TIMEOUT,
    PageNumber,
    Posted,
    Served,
    Shown,
    address,
    marked_lines,
    page,
    see,
)

router = APIRouter(include_in_schema=False)

_SHOWN_TEXT = 60_000  # characters
_OFFERED_CLUSTERS = 3000  # any other can still be typed
_LISTED_ANSWERS = 10

Offset = Annotated[int, Query(ge=0, le=10**9)]


class Amendment(BaseModel):
    """A row of the list of answers: what it showed, and what is to be. None withdraws it."""

    old: bool
    new: bool | None = None


@router.get("/pages/{number}")
def one_page(folder: Served, number: PageNumber, form: Shown) -> Response:
    with folder.corpus_with(number) as corpus:
        details = pages.corrected_page(folder, corpus, number)
        with folder.page_analyzer(corpus) as page_analyzer:
            terms_of = partial(page_analyzer.analyzer.words, language=details.language or None)
            # Without levels the view has no scores for the cluster, and so no key to their marks.
            kinds = details.matches if details.explanation["levels"] else ["relevance"]
            labels = {kind: details.matches[kind] for kind in kinds}
            lines = marked_lines(details.text[:_SHOWN_TEXT], labels, terms_of)
        unknown = form.error if isinstance(form.error, UnknownCluster) else None
        return page(
            "page.html",
            page=details,
            query=corpus.query,
            said=digest(feedback.correction_of(corpus, corpus.page(number))),
            lines=lines,
            is_cut=len(details.text) > _SHOWN_TEXT,
            destinations=pages.destinations(folder, corpus)[:_OFFERED_CLUSTERS],
            form=Filled(form.values) if unknown else form,  # that is a question, and no fault
            unknown=unknown,
        )


@router.post("/pages/{number}/correction")
def correct(folder: Served, number: PageNumber, form: Posted) -> Response:
    try:
        with folder.corpus_with(number) as corpus:
            lifecycle.require(folder, corpus.crawl, read_form(Precondition, form))
            said = feedback.correction_of(corpus, corpus.page(number))
            order = None if "undo" in form else read_form(CorrectionOrder, form)
            if said and not order and form.get("said", digest(said)) != digest(said):
                raise Outdated("You have corrected this page since, so nothing was undone.")
            pages.correct(corpus, number, order, "create" in form)
    except T2SError as error:
        return one_page(folder, number, Filled(form, error))
    return see(address("pages", number) + "#verdict")


@router.get("/crawls/{name}/review")
def review(folder: Served, name: str, form: Shown, offset: Offset = 0) -> Response:
    """`offset` is that of the list of answers."""
    with folder.corpus(name) as corpus:
        found = pages.review(folder, corpus)
        total = sum(found.stored.values())
        offset = min(offset, max(total - 1, 0) // _LISTED_ANSWERS * _LISTED_ANSWERS)
        return page(
            "review.html",
            form=form,
            corpus=corpus,
            review=found,
            is_provisional=feedback.is_provisional(corpus),
            changing=not found.question
            and lifecycle.one_crawl(folder, name, VIEW_TIMEOUT).changing,
            answers=pages.answers(corpus, _LISTED_ANSWERS, offset),
            total=total,
            offset=offset,
            limit=_LISTED_ANSWERS,
            link_to=lambda start: address("crawls", name, "review", offset=start) + "#answers",
        )


@router.post("/crawls/{name}/review/{number}")
def answer(folder: Served, name: str, number: PageNumber, form: Posted) -> Response:
    try:
        lifecycle.require(folder, name, read_form(Precondition, form))
        with folder.corpus(name) as corpus:
            reply = read_form(AnswerOrder, form).answer
            reviewing.answer(corpus, number, reply, undo_last_only=True)
    except Outdated as error:
        return review(folder, name, Filled(form, error))
    return see(address("crawls", name, "review") + "#tally")  # a phone scrolls to the question


@router.post("/crawls/{name}/answers/{number}")
def amend(
    folder: Served, name: str, number: PageNumber, form: Posted, offset: Offset = 0
) -> Response:
    try:
        lifecycle.require(folder, name, read_form(Precondition, form))
        with folder.corpus(name) as corpus:
            order = read_form(Amendment, form)
            reviewing.amend(corpus, number, order.old, order.new)
    except Outdated as error:
        return review(folder, name, Filled(form, error), offset)
    place = "answers" if order.new is None else f"answer-{number}"
    return see(address("crawls", name, "review", offset=offset) + f"#{place}")


@router.get("/crawls/{name}/topic")
def topic(folder: Served, name: str, result: bool = False) -> Response:
    """With `result`, it shows the latest preview or change."""
    job = folder.rejudgings.get(name) if result else None
    if job is None:
        return _topic_page(folder, name, Filled(), Unwanted())
    form = Filled.of(job.order)
    if not wait([job.result], VIEW_TIMEOUT).done:
        with folder.corpus(name) as corpus:
            return page("judging.html", corpus=corpus, is_preview=job.order.dry_run)
    try:
        found = job.result.result()
    except T2SError as error:
        return _topic_page(folder, name, Filled(form.values, error), job.order)
    if found.dry_run and job.order.preview:
        why = why_outdated(job.order.preview, found.preview)
        form = Filled(
            form.values, Outdated(f"{why}, so nothing was applied. Here is a new preview.")
        )
    if found.dry_run:
        return _topic_page(folder, name, form, job.order, found)
    return _topic_page(folder, name, Filled(), Unwanted(), found)


@router.post("/crawls/{name}/topic")
def change_topic(folder: Served, name: str, form: Posted) -> Response:
    """Only a change that has been previewed is made. Any other gets a preview."""

    def check(fields: Fields) -> None:
        with folder.corpus(name) as corpus:
            topics.reading(corpus, read_form(RejudgeOrder, fields))

    unwanted = unticked(form, None if is_previewed(form) else _reading(folder, name, Filled(form)))
    try:
        order = read_form(RejudgeOrder, form).model_copy(update=dict(unwanted))
        if order.dry_run or not order.preview:
            order = order.model_copy(update={"dry_run": True, "preview": None})
        lifecycle.rejudge(folder, name, order)
    except T2SError as error:
        return _topic_page(folder, name, Filled.checked(form, error, check), unwanted)
    return see(address("crawls", name, "topic", result=1))


def _reading(folder: Served, name: str, form: Filled) -> TopicPreview | None:
    """Of the form's subject, whatever is wrong with its other fields."""
    fields = Fields(query=form.text("query"), afresh=form.text("afresh"))
    with suppress(InputError), folder.corpus(name) as corpus:
        return topics.reading(corpus, read_form(RejudgeOrder, fields))
    return None


def _topic_page(
    folder: Served,
    name: str,
    form: Filled,
    unwanted: Unwanted,
    result: Rejudgement | None = None,
) -> Response:
    with folder.corpus(name) as corpus:
        return page(
            "topic.html",
            corpus=corpus,
            is_at_work=lifecycle.is_at_work(folder, name, VIEW_TIMEOUT),
            form=form,
            has_verdicts=feedback.has_verdicts(corpus),
            preview=result.topic if result and result.dry_run else _reading(folder, name, form),
            unwanted=unwanted,
            result=result,
        )
