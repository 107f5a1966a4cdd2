"""The files that the API gives: feeds, the report, the grown ontology and site maps."""

from collections.abc import Iterator
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from t2s_project.reports.report import report_html
from t2s_project.reports.sitemap_formats import dot_lines
from t2s_project.reports.sitemap_html import html_lines
from t2s_project.reports.sitemap_xml import xml_parts
from t2s_project.service import decisions
from t2s_project.service.archives import Archive, ExportOrder, feeds_archive
from t2s_project.web.views.api import NOT_READY, Everything, ready_map
from t2s_project.web.views.common import Served, attachment

router = APIRouter(prefix="/api/crawls/{name}", tags=["Downloads"], default_response_class=Response)

_MAPS = {
    "xml": (xml_parts, "application/xml"),
    "html": (html_lines, "text/html"),
    "dot": (dot_lines, "text/vnd.graphviz"),
}


@router.get("/export", responses={200: {"content": {"application/zip": {}}}})
def download_feeds(folder: Served, name: str, order: Annotated[ExportOrder, Query()]) -> Response:
    """The folder that `t2s export` writes, as a ZIP file. With no page, `NO-PAGES.txt` says why."""
    return download(feeds_archive(folder, name, order))


@router.get("/report.html", responses={200: {"content": {"text/html": {}}}})
def download_report(folder: Served, name: str, everything: Everything = False) -> Response:
    """What `t2s report` writes."""
    with folder.store(name) as store:
        html = report_html(store, name, everything=everything)
    return Response(html, headers=attachment(f"{name}-report.html"), media_type="text/html")


@router.get("/ontology.ttl", responses={200: {"content": {"text/turtle": {}}}})
def download_ontology(folder: Served, name: str) -> Response:
    """The crawl's ontology with the accepted suggestions."""
    turtle = decisions.ontology(folder, name)
    return Response(turtle, headers=attachment(f"{name}.ttl"), media_type="text/turtle")


@router.get("/sitemap.{format}", responses=NOT_READY)
def download_site_map(
    folder: Served, name: str, format: Literal["xml", "html", "dot"], host: str = ""
) -> Response:
    """A site map in the sitemaps.org protocol, as a page of its own, or for Graphviz."""
    lines, media_type = _MAPS[format]
    text = "\n".join(lines(ready_map(folder, name, host)))  # type: ignore[operator]
    return Response(text, headers=attachment(f"sitemap.{format}"), media_type=media_type)


def download(archive: Archive) -> Response:
    headers = attachment(archive.name) | {"content-length": str(archive.file.tell())}
    return StreamingResponse(_blocks(archive.file), headers=headers, media_type="application/zip")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(2**20):
            yield block
