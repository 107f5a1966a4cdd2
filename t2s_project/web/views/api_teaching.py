"""The JSON API's corrections, reviews and changes of topic."""

from fastapi import APIRouter

from t2s_project.service import correcting, orders, pages, rejudging, reviewing, schemas
from t2s_project.service.folder import PATIENT, Folder, Outdated
from t2s_project.web.views.api import AS_SEEN, NOT_READY, Seen, not_ready
from t2s_project.web.views.common import PageNumber, Served

router = APIRouter(prefix="/api", tags=["Teaching"])


@router.put("/pages/{number}/correction")
def correct_page(
    folder: Served, number: PageNumber, order: orders.CorrectionOrder, seen: Seen
) -> schemas.CorrectedPage:
    """Mark a page and its copies on or off topic, or move them. Pages like them follow."""
    correcting.require_crawl(folder, number, seen)
    correcting.correct(folder, number, order, PATIENT)
    return _corrected(folder, number)


@router.delete("/pages/{number}/correction")
def forget_correction(folder: Served, number: PageNumber, seen: Seen) -> schemas.CorrectedPage:
    """Leave the page to the scores again."""
    correcting.require_crawl(folder, number, seen)
    correcting.forget_correction(folder, number, PATIENT)
    return _corrected(folder, number)


@router.get("/crawls/{name}/review")
def get_review(folder: Served, name: str) -> schemas.Review:
    """The page whose verdict would teach the crawl most, and what the answers have changed."""
    return reviewing.review(folder, name, PATIENT)


@router.put("/crawls/{name}/review/{number}", dependencies=AS_SEEN)
def answer_question(
    folder: Served, name: str, number: PageNumber, order: orders.AnswerOrder
) -> schemas.Review:
    """Answer for the page with this id, and get the next question."""
    reviewing.answer(folder, name, number, order)
    return get_review(folder, name)


@router.post("/crawls/{name}/rejudge", responses=NOT_READY)
def rejudge_crawl(folder: Served, name: str, order: orders.RejudgeOrder) -> schemas.Rejudgement:
    """Judge the stored pages again under another subject or cut-off, without fetching."""
    try:
        found = rejudging.rejudge(folder, name, order).result(PATIENT)
    except TimeoutError:
        raise not_ready() from None
    if found.dry_run and not order.dry_run:
        raise Outdated("The crawl or the order has changed since that preview. Make another.")
    return found


def _corrected(folder: Folder, number: int) -> schemas.CorrectedPage:
    others = correcting.other_changes(folder, number)
    return schemas.CorrectedPage(**dict(pages.page_details(folder, number)), others=others)
