"""A crawl's feeds as one ZIP file."""

from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Annotated, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import BaseModel, ConfigDict, Field

from t2s_project.export.entries import SMALLEST_CHUNK, Form
from t2s_project.export.feeds import FORMATS, export
from t2s_project.export.since import resolve_since
from t2s_project.reports.counts import some
from t2s_project.service.fields import FieldError, blaming
from t2s_project.service.folder import Folder


class ExportOrder(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    format: Annotated[str, Field(json_schema_extra={"enum": [*FORMATS]})] = "jsonl"
    all: bool = False
    """Off-topic and duplicate pages too."""
    since: str = ""
    """A date, a duration ago (7d), or `last`."""
    chunks: Annotated[int, Field(ge=SMALLEST_CHUNK, le=10**9)] | None = None
    """A record for each passage of at most this many characters."""


class Archive(NamedTuple):
    name: str
    file: IO[bytes]  # it has no name on disk, so a download that breaks off leaves nothing behind
    why_empty: str


def feeds_archive(folder: Folder, crawl: str, order: ExportOrder) -> Archive:
    """The folder that `t2s export` writes. With no page, it holds a file that says why."""
    if order.chunks and order.format in FORMATS and not FORMATS[order.format].has_rows:
        raise FieldError("chunks", "Chunks are rows, so they need JSON Lines, CSV or Parquet.")
    with folder.store(crawl) as store, TemporaryDirectory(prefix="t2s-") as scratch:
        with blaming("since"):
            since = resolve_since(store, crawl, order.since) if order.since.strip() else None
        out, form = Path(scratch, crawl), Form.of("plain", order.chunks)
        done = export(store, crawl, out, order.format, everything=order.all, since=since, form=form)
        why = "" if done.pages else _why_empty(done.left_out, order.since.strip())
        if why:
            (out / "NO-PAGES.txt").write_text(f"{why}\n", "utf-8")
        return Archive(f"{crawl}-{order.format}.zip", _zipped(Path(scratch)), why)


def _why_empty(left_out: int, since: str) -> str:
    if since:
        return f"There is nothing to export: no page of the feeds has changed since {since!r}."
    if left_out:
        return f"There is nothing to export: none of the {some(left_out, 'page')} is on topic."
    return "There is nothing to export: the crawl has stored no page."


def _zipped(folder: Path) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115 (whoever reads it closes it)
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("[!.]*")):
            if path.is_file():
                archive.write(path, path.relative_to(folder))
    return file
