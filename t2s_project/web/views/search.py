"""The search page, and the same search for browsers' and programs' OpenSearch."""

import re
import time
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from t2s_project.reports.charts import branches
from t2s_project.service.searching import Search, search
from t2s_project.store.view import iso_time
from t2s_project.web.views.common import Served, address, page, text_of

router = APIRouter(include_in_schema=False)

_FACETS = 60


@router.get("/search")
def search_page(folder: Served, asked: Annotated[Search, Query()]) -> Response:
    results = search(folder, asked)
    given = asked.model_dump(exclude_defaults=True)

    def changed(**changes: Any) -> str:
        return address("search", **given | {"offset": 0} | changes)

    return page(
        "search.html",
        asked=asked,
        results=results,
        crawls=folder.crawl_names(),
        facets=branches({tuple(c.path): c.pages for c in results.clusters}, limit=_FACETS),
        changed=changed,
        facet_link=lambda path: changed(cluster="/".join(path)),
        link_to=lambda start: changed(offset=start),
    )


@router.get("/search.atom")
def search_feed(folder: Served, request: Request, asked: Annotated[Search, Query()]) -> Response:
    values = {"asked": asked, "results": search(folder, asked), "now": iso_time(time.time())}
    return _xml("results.xml", "application/atom+xml", request, **values)


@router.get("/opensearch.xml")
def description(request: Request) -> Response:
    return _xml("opensearch.xml", "application/opensearchdescription+xml", request)


def _xml(template: str, media_type: str, request: Request, **values: Any) -> Response:
    text = text_of(template, base=str(request.base_url), url=str(request.url), **values)
    return Response(re.sub("[\ufffe\uffff]", "", text), media_type=media_type)  # XML has neither
