"""A crawl's clusters, and a page with its corrections."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from t2s_project.reports.charts import branches
from t2s_project.store.grown import grown_clusters
from t2s_project.store.model import Selection
from t2s_project.web import pages
from t2s_project.web.schemas import CorrectionOrder
from t2s_project.web.views.common import (
    PageNumber,
    Posted,
    Served,
    address,
    cluster_address,
    page,
    see,
)
from t2s_project.web.views.forms import read_form

router = APIRouter(include_in_schema=False)

_LISTED = 20
_OFFERED_CLUSTERS = 3000  # any other can still be typed


@router.get("/crawls/{name}/clusters")
def clusters(
    folder: Served,
    name: str,
    path: Annotated[tuple[str, ...], Query()] = (),
    everything: Annotated[bool, Query(alias="all")] = False,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    figures, current = folder.figures(name)
    selection = Selection(wanted=not everything, cluster=path)
    with folder.store(name) as store:
        listed = list(store.pages(name, selection, order="relevance", limit=_LISTED, offset=offset))
        grown = grown_clusters(store, name).get(path)
        typical = [store.find(name, known.url) for known in grown.typical_pages] if grown else []
    return page(
        "clusters.html",
        figures=figures,
        current=current,
        everything=everything,
        tree=branches(figures.clusters if everything else figures.wanted_clusters, path),
        key_phrases=grown.key_phrases if grown else (),
        typical=typical,
        listed=listed,
        offset=offset,
        limit=_LISTED,
        link=partial(cluster_address, name, everything=everything),
        link_to=lambda start: cluster_address(name, path, everything, offset=start) + "#pages",
    )


@router.get("/pages/{number}")
def one_page(folder: Served, number: PageNumber) -> Response:
    details = pages.page_details(folder, number)
    return page(
        "page.html",
        page=details,
        lines=pages.marked_text(folder, details),
        is_cut=len(details.text) > pages.SHOWN_TEXT,
        destinations=pages.destinations(folder, details.crawl)[:_OFFERED_CLUSTERS],
    )


@router.post("/pages/{number}/correction")
def correct(folder: Served, number: PageNumber, form: Posted) -> Response:
    if "undo" in form:
        pages.forget_correction(folder, number)
    else:
        pages.correct(folder, number, read_form(CorrectionOrder, form))
    return see(address("pages", number) + "#verdict")
