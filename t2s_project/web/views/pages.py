"""A stored page, and the user's corrections to it."""

from functools import partial

from fastapi import APIRouter, Response

from t2s_project.errors import T2SError
from t2s_project.service import correcting, pages
from t2s_project.service.correcting import UnknownCluster
from t2s_project.service.folder import Folder, Outdated, digest
from t2s_project.service.orders import CorrectionOrder, Seen
from t2s_project.web.marks import marked_lines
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

router = APIRouter(include_in_schema=False)

_SHOWN_TEXT = 60_000  # characters
_OFFERED_CLUSTERS = 3000  # any other can still be typed


@router.get("/pages/{number}")
def one_page(folder: Served, number: PageNumber) -> Response:
    return _page(folder, number, Filled())


@router.post("/pages/{number}/correction")
def correct(folder: Served, number: PageNumber, form: Posted) -> Response:
    try:
        correcting.require_crawl(folder, number, read_form(Seen, form))
        if "undo" in form:
            said = pages.page_details(folder, number).correction
            if said and form.get("said", digest(said)) != digest(said):
                raise Outdated("You have corrected this page since, so nothing was undone.")
            correcting.forget_correction(folder, number, VIEW_TIMEOUT)
        else:
            order = read_form(CorrectionOrder, form)
            correcting.correct(folder, number, order, VIEW_TIMEOUT, may_create="create" in form)
    except UnknownCluster as unknown:
        return _page(folder, number, Filled(form), unknown)
    except T2SError as error:
        return _page(folder, number, Filled(form, error))
    return see(address("pages", number) + "#verdict")


def _page(
    folder: Folder, number: int, form: Filled, unknown: UnknownCluster | None = None
) -> Response:
    with folder.store() as store:
        jobs = folder.jobs(pages.stored_page(store, number).crawl)
    is_following, details = jobs.is_following, pages.page_details(folder, number)
    with folder.store() as store, folder.page_analyzer(store, details.crawl) as page_analyzer:
        terms_of = partial(page_analyzer.analyzer.words, language=details.language or None)
        # Without levels the view has no scores for the cluster, and so no key to their marks.
        kinds = details.matches if details.explanation["levels"] else ["relevance"]
        labels = {kind: details.matches[kind] for kind in kinds}
        lines = marked_lines(details.text[:_SHOWN_TEXT], labels, terms_of)
        query = store.crawl(details.crawl).query
    return page(
        "page.html",
        form.status,
        page=details,
        query=query,
        said=digest(details.correction),
        lines=lines,
        is_cut=len(details.text) > _SHOWN_TEXT,
        destinations=correcting.destinations(folder, details.crawl)[:_OFFERED_CLUSTERS],
        form=form,
        unknown=unknown,
        following=is_following,
        others=correcting.other_changes(folder, number),
        problem=jobs.problem,
    )
