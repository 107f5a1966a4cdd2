"""What is made from a crawl's pages: suggestions, site maps and exports."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from t2s_project.export.feeds import FORMATS
from t2s_project.web import decisions
from t2s_project.web.folder import MAPPED_PAGES
from t2s_project.web.schemas import Decision, DecisionOrder
from t2s_project.web.suggesting import READ_PAGES
from t2s_project.web.views.common import VIEW_TIMEOUT, Posted, Served, address, page, see
from t2s_project.web.views.forms import read_form

router = APIRouter(include_in_schema=False)

_LISTED = 25
_OFFERED_HOSTS = 200

Offset = Annotated[int, Query(ge=0, le=10**9)]


@router.get("/crawls/{name}/suggestions")
def suggestions(folder: Served, name: str, show: Decision = "open", offset: Offset = 0) -> Response:
    figures, _ = folder.figures(name)
    found, _ = decisions.proposals(folder, name, VIEW_TIMEOUT)
    return page(
        "suggestions.html",
        figures=figures,
        proposals=found,
        most=READ_PAGES,
        show=show,
        offset=offset,
        limit=_LISTED,
        link_to=lambda start: address("crawls", name, "suggestions", show=show, offset=start),
    )


@router.post("/crawls/{name}/suggestions/{key}")
def decide(
    folder: Served, name: str, key: str, form: Posted, show: Decision = "open", offset: Offset = 0
) -> Response:
    decisions.decide(folder, name, key, read_form(DecisionOrder, form).decision)
    # The next suggestion takes this one's row, and the keyboard goes on from there.
    row = str(form.get("row", ""))
    back = address("crawls", name, "suggestions", show=show, offset=offset)
    return see(f"{back}#row-{row}" if row.isdecimal() else back)


@router.get("/crawls/{name}/sitemap")
def site_map(folder: Served, name: str, host: str = "") -> Response:
    figures, _ = folder.figures(name)
    hosts = [each for each in figures.hosts if each.name]
    host = host or (hosts[0].name if hosts else "")
    return page(
        "sitemap.html",
        figures=figures,
        hosts=[each for n, each in enumerate(hosts) if n < _OFFERED_HOSTS or each.name == host],
        host=host,
        nodes=folder.site_map(name, host, VIEW_TIMEOUT).value if host else [],
        most=MAPPED_PAGES,
    )


@router.get("/crawls/{name}/export")
def exports(folder: Served, name: str) -> Response:
    return page("export.html", figures=folder.figures(name)[0], formats=list(FORMATS))
