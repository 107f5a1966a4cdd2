"""Export a crawl: one feed per cluster, in folders that mirror the hierarchy."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.export.entries import WHOLE, Contents, Form
from t2s_project.export.folder import STAGING, check_folder, check_unedited, exporting
from t2s_project.export.manifest import Cluster, Export, Manifest, read_manifest
from t2s_project.export.names import cluster_stems, page_name
from t2s_project.store.grown import grown_clusters
from t2s_project.store.model import Selection
from t2s_project.store.reader import Order
from t2s_project.store.store import Store
from t2s_project.store.view import iso_time


class Format(NamedTuple):
    suffix: str
    writer: str  # by name, so that a crawl does not import every format's library
    order: Order = "relevance"
    file_per_page: bool = False
    has_rows: bool = False


FORMATS = {
    "jsonl": Format(".jsonl", "text:write_jsonl", has_rows=True),
    "csv": Format(".csv", "text:write_csv", has_rows=True),
    "parquet": Format(".parquet", "parquet:write_parquet", has_rows=True),
    "markdown": Format(".md", "text:write_markdown", file_per_page=True),
    "atom": Format(".atom", "atom:write_atom", order="newest"),
    "warc": Format(".warc.gz", "warc:write_warc"),
}


class ExportSummary(NamedTuple):
    """What an export did."""

    files: int
    pages: int
    left_out: int  # off topic, duplicates, or not among those asked for
    kept: tuple[str, ...] = ()  # stale feeds that were not removed, because they were edited
    renamed: tuple[str, ...] = ()  # the new names of edited feeds that were in the way


def export(
    store: Store,
    crawl: str,
    out: Path,
    format: str = "jsonl",
    *,
    everything: bool = False,
    since: float | None = None,
    cluster: tuple[str, ...] = (),
    min_relevance: float = 0.0,
    form: Form = WHOLE,
    set_aside: bool = False,
) -> ExportSummary:
    """Replace the folder's feeds in this format. `since` is a Unix time.

    With `set_aside`, an edited feed is renamed, where it would else stop the export.
    """
    _check_format(format)
    check_folder(out)
    if form.chunks and not FORMATS[format].has_rows:
        raise InputError(f"--chunks writes rows, so it needs jsonl, csv or parquet, not {format}.")
    write = resolve_name(f"{__package__}.{FORMATS[format].writer}")
    selection = Selection(
        wanted=not everything, since=since, cluster=cluster, min_relevance=min_relevance
    )
    store.mark_shown()
    with exporting(out, set_aside) as folder, store.snapshot():
        info, earlier = store.crawl(crawl), _manifest(out, crawl)
        feeds = []
        for path, name, pages in _files(store, crawl, selection, FORMATS[format]):
            contents = Contents(store, pages, selection, info.options, form)
            feeds.append(folder.stage(path, name, len(pages), partial(write, contents=contents)))
        written = sum(feed.pages for feed in feeds)
        left_out = store.count(crawl, Selection(since=since)) - written
        start = None if since is None else iso_time(since)
        done = Export(iso_time(time.time()), everything, start, written, left_out, feeds)
        formats = (earlier.formats if earlier else {}) | {format: done}
        clusters = _described(store, crawl, selection)
        kept = folder.publish(Manifest(1, crawl, info.query, formats, clusters))
    return ExportSummary(len(feeds), written, left_out, tuple(kept), tuple(folder.renamed))


def check_target(out: Path, format: str, crawl: str | None = None, set_aside: bool = False) -> None:
    """Raise InputError now for what would stop an export after the crawl."""
    _check_format(format)
    check_folder(out)
    manifest = _manifest(out, crawl)
    # With an export under way or cut short, the manifest may be behind the files.
    if manifest and format in manifest.formats and not (set_aside or (out / STAGING).exists()):
        for feed in manifest.formats[format].files:
            check_unedited(out, feed)


def _check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"{format!r} is not a format. Choose from: {', '.join(FORMATS)}.")


def _described(store: Store, crawl: str, selection: Selection) -> list[Cluster]:
    """The grown clusters that hold some of these pages."""
    paths = store.cluster_counts(crawl, selection)
    held = {path[:depth] for path in paths for depth in range(1, len(path) + 1)}
    return [
        Cluster("/".join(path), grown.key_phrases, grown.typical_pages)
        for path, grown in sorted(grown_clusters(store, crawl).items())
        if path in held
    ]


def _manifest(out: Path, crawl: str | None) -> Manifest | None:
    manifest = read_manifest(out)
    if manifest and crawl is not None and manifest.crawl != crawl:
        raise InputError(
            f"{out} holds the export of another crawl, {manifest.crawl!r}. Choose another --out."
        )
    return manifest


def _files(
    store: Store, crawl: str, selection: Selection, format: Format
) -> Iterator[tuple[str, str, list[int]]]:
    """Each file's relative path, its cluster and its pages."""
    clusters = store.cluster_counts(crawl, selection)
    stems = cluster_stems(clusters)
    for path in clusters:
        pages = store.ids(crawl, replace(selection, cluster=path, below=False), order=format.order)
        if not format.file_per_page:
            yield f"{stems[path]}{format.suffix}", "/".join(path), pages
            continue
        for page in map(store.page, pages):
            name = page_name(page.title, page.url)
            yield f"{stems[path] / name}{format.suffix}", "/".join(path), [page.id]
