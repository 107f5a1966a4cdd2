"""The files that the API gives: feeds, the report, the grown ontology and site maps."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Annotated, Literal
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from t2s_project.export.feeds import FORMATS, export
from t2s_project.export.since import resolve_since
from t2s_project.reports.report import report_html
from t2s_project.reports.sitemap_formats import dot_lines
from t2s_project.reports.sitemap_html import html_lines
from t2s_project.reports.sitemap_xml import xml_parts
from t2s_project.web import decisions
from t2s_project.web.views.api import NOT_READY, Everything, ready_map
from t2s_project.web.views.common import Served, attachment

router = APIRouter(prefix="/api/crawls/{name}", tags=["Downloads"], default_response_class=Response)

_MAPS = {
    "xml": (xml_parts, "application/xml"),
    "html": (html_lines, "text/html"),
    "dot": (dot_lines, "text/vnd.graphviz"),
}


@router.get("/export", responses={200: {"content": {"application/zip": {}}}})
def download_feeds(
    folder: Served,
    name: str,
    format: Annotated[str, Query(json_schema_extra={"enum": list(FORMATS)})] = "jsonl",
    everything: Everything = False,
    since: Annotated[str, Query(description="A date, a duration ago (7d), or `last`.")] = "",
) -> Response:
    """The folder that `t2s export` writes, as a ZIP file."""
    with folder.store(name) as store, TemporaryDirectory(prefix="t2s-") as scratch:
        start = resolve_since(store, name, since) if since.strip() else None
        export(store, name, Path(scratch, name), format, everything=everything, since=start)
        archive, size = _zipped(Path(scratch))
    headers = attachment(f"{name}-{format}.zip") | {"content-length": str(size)}
    return StreamingResponse(_blocks(archive), headers=headers, media_type="application/zip")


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


def _zipped(folder: Path) -> tuple[IO[bytes], int]:
    """The archive has no name on disk, so a download that breaks off leaves nothing behind."""
    file = TemporaryFile()  # noqa: SIM115 (`_blocks` closes it)
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("[!.]*")):
            if path.is_file():
                archive.write(path, path.relative_to(folder))
    return file, file.tell()


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(2**20):
            yield block
