"""Reading what a crawl has stored: its clusters, the search, site maps and exports."""

import re
import time
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from t2s_project.config.options import FORMATS
from t2s_project.errors import T2SError
from t2s_project.reports.report import branches
from t2s_project.scoring.placement import with_ancestors
from t2s_project.service.corpus import iso_time
from t2s_project.service.data_folder import MAPPED_PAGES
from t2s_project.service.requests import ExportOrder, Search
from t2s_project.store.model import Selection
from t2s_project.web.api import feeds_archive
from t2s_project.web.forms import Fields, Filled, read_form
from t2s_project.web.rendering import VIEW_TIMEOUT, Served, address, cluster_address, page, text_of

router = APIRouter(include_in_schema=False)

_LISTED_PAGES = 20
_FACETS = 60
_OFFERED_SITES = 200
_OFFERED_CLUSTERS = 3000  # any other can still be typed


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
    selection = Selection(wanted=not everything, cluster=path, below=not own)
    with folder.corpus(name) as corpus:
        sizes, (key_phrases, typical) = corpus.clusters(everything), corpus.about_cluster(path)
        return page(
            "clusters.html",
            corpus=corpus,
            everything=everything,
            counts=folder.counts(corpus),
            tree=branches(sizes, path),
            own=own,
            key_phrases=key_phrases,
            typical=typical,
            listed=corpus.pages(selection, "relevance", _LISTED_PAGES, offset),
            offset=offset,
            limit=_LISTED_PAGES,
            link=partial(cluster_address, name, everything=everything),
            link_to=lambda start: cluster_address(name, path, everything, own, offset=start),
        )


@router.get("/crawls/{name}/sitemap")
def site_map(folder: Served, name: str, host: str = "") -> Response:
    with folder.corpus(name) as corpus:
        figures, is_counted = folder.figures(corpus, VIEW_TIMEOUT)
        host = host or next(iter(figures.sites), "")
        nodes, current = folder.site_map(corpus, host, VIEW_TIMEOUT) if host else ([], is_counted)
    return page(
        "sitemap.html",
        figures=figures,
        sites=[s for n, s in enumerate(figures.sites) if n < _OFFERED_SITES or s == host],
        host=host,
        nodes=nodes,
        current=current,
        most=MAPPED_PAGES,
    )


@router.get("/crawls/{name}/export")
def exports(folder: Served, name: str, request: Request) -> Response:
    """The form; and once that is sent, the archive, unless it would be empty.

    A download leaves the view as it is. So a form that shows a fault is sent with `mended`, and
    first gets a view without the fault, which then asks for the archive.
    """

    def check(fields: Fields) -> None:
        order = read_form(ExportOrder, fields)
        chosen = order.model_dump(exclude={"format", "since", "embeddings"}, exclude_defaults=True)
        corpus.feed_options(of_changes=bool(order.since), **chosen)
        if order.since:
            corpus.moment(order.since)

    form, download = Filled(request.query_params), ""
    with folder.corpus(name) as corpus:
        try:
            if "format" in form.values:
                order = read_form(ExportOrder, form.values)
                if "mended" not in form.values:
                    return feeds_archive(corpus, order, may_be_empty=False)
                download = address("crawls", name, "export", **order.model_dump())
        except T2SError as error:
            form = Filled.checked(form.values, error, check)
        return page(
            "export.html",
            corpus=corpus,
            formats=FORMATS,
            clusters=sorted(with_ancestors(corpus.cluster_paths()))[:_OFFERED_CLUSTERS],
            form=form,
            download=download,
        )


@router.get("/search")
def search_page(folder: Served, asked: Annotated[Search, Query()]) -> Response:
    results = folder.search(asked)
    given = asked.model_dump(exclude_defaults=True)

    def changed(**changes: Any) -> str:
        return address("search", **given | {"offset": 0} | changes)

    return page(
        "search.html",
        asked=asked,
        results=results,
        crawls=folder.crawls.stored(),
        facets=branches({tuple(c.path): c.pages for c in results.clusters}, limit=_FACETS),
        changed=changed,
        facet_link=lambda path: changed(cluster="/".join(path)),
        link_to=lambda start: changed(offset=start),
    )


@router.get("/search.atom")
def search_feed(folder: Served, request: Request, asked: Annotated[Search, Query()]) -> Response:
    values = {"asked": asked, "results": folder.search(asked), "now": iso_time(time.time())}
    return _xml("results.xml", "application/atom+xml", request, **values)


@router.get("/opensearch.xml")
def description(request: Request) -> Response:
    return _xml("opensearch.xml", "application/opensearchdescription+xml", request)


def _xml(template: str, media_type: str, request: Request, **values: Any) -> Response:
    text = text_of(template, base=str(request.base_url), url=str(request.url), **values)
    return Response(re.sub("[\ufffe\uffff]", "", text), media_type=media_type)  # XML has neither
