"""A crawl's feeds as one ZIP file."""

from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from t2s_project.errors import InputError
from t2s_project.export.feeds import FORMATS
from t2s_project.service.corpus import Corpus
from t2s_project.service.orders import ExportOrder
from t2s_project.terminal import some


class Archive(NamedTuple):
    name: str
    file: IO[bytes]  # it has no name on disk, so a download that breaks off leaves nothing behind
    why_empty: str


def feeds_archive(corpus: Corpus, order: ExportOrder) -> Archive:
    """The folder that `t2s export` writes. With no page, it holds a file that says why."""
    if order.chunks and order.format in FORMATS and not FORMATS[order.format].has_rows:
        raise InputError("Chunks are rows, so they need JSON Lines, CSV or Parquet.", "chunks")
    with TemporaryDirectory(prefix="t2s-") as scratch:
        out, since = Path(scratch, corpus.crawl), order.since.strip()
        done = corpus.export(
            out, order.format, everything=order.all, since=since or None, chunks=order.chunks
        )
        why = "" if done.pages else _why_empty(done.left_out, since)
        if why:
            (out / "NO-PAGES.txt").write_text(f"{why}\n", "utf-8")
        return Archive(f"{corpus.crawl}-{order.format}.zip", _zipped(Path(scratch)), why)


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
