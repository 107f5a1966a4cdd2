"""A crawl's clusters, and the pages in them."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from t2s_project.reports.charts import branches
from t2s_project.store.grown import grown_clusters
from t2s_project.store.model import Selection
from t2s_project.web.views.common import (
    Served,
    cluster_address,
    page,
)

router = APIRouter(include_in_schema=False)

_LISTED = 20


@router.get("/crawls/{name}/clusters")
def clusters(
    folder: Served,
    name: str,
    path: Annotated[tuple[str, ...], Query()] = (),
    everything: Annotated[bool, Query(alias="all")] = False,
    own: bool = False,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """With `own`, only the pages filed at the path itself are listed."""
    figures, current = folder.figures(name)
    selection = Selection(wanted=not everything, cluster=path, below=not own)
    counts = figures.clusters if everything else figures.wanted_clusters
    with folder.store(name) as store:
        listed = list(store.pages(name, selection, order="relevance", limit=_LISTED, offset=offset))
        grown = grown_clusters(store, name).get(path)
        typical = [store.find(name, known.url) for known in grown.typical_pages] if grown else []
    return page(
        "clusters.html",
        figures=figures,
        current=current,
        everything=everything,
        tree=branches(counts, path),
        own=own,
        own_pages=counts.get(path, 0),
        key_phrases=grown.key_phrases if grown else (),
        typical=typical,
        listed=listed,
        offset=offset,
        limit=_LISTED,
        link=partial(cluster_address, name, everything=everything),
        link_to=lambda start: cluster_address(name, path, everything, own, offset=start),
    )
