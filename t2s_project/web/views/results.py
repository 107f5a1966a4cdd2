"""What is made from a crawl's pages: site maps and exports."""

from fastapi import APIRouter, Request, Response

from t2s_project.errors import InputError
from t2s_project.export.feeds import FORMATS
from t2s_project.service.archives import ExportOrder, feeds_archive
from t2s_project.service.folder import MAPPED_PAGES
from t2s_project.web.views.common import VIEW_TIMEOUT, Served, page
from t2s_project.web.views.downloads import download
from t2s_project.web.views.forms import Filled, read_form

router = APIRouter(include_in_schema=False)

_OFFERED_SITES = 200


@router.get("/crawls/{name}/sitemap")
def site_map(folder: Served, name: str, host: str = "") -> Response:
    figures, is_counted = folder.figures(name)
    host = host or next(iter(figures.sites), "")
    nodes, current = folder.site_map(name, host, VIEW_TIMEOUT) if host else ([], is_counted)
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
    """The form; and once that is sent, the archive, unless it would be empty."""
    (figures, _), form = folder.figures(name), Filled(request.query_params)
    try:
        if "format" in form.values:
            archive = feeds_archive(folder, name, read_form(ExportOrder, form.values))
            if not archive.why_empty:
                return download(archive)
            archive.file.close()
            raise InputError(archive.why_empty)
    except InputError as error:
        form = Filled(form.values, error)
    return page("export.html", form.status, figures=figures, formats=list(FORMATS), form=form)
