"""Export a crawl: one feed per cluster, in folders that mirror the hierarchy."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal, NamedTuple

from msgspec import structs

from t2s_project.errors import Advice, InputError
from t2s_project.export import card
from t2s_project.export.bucket import Bucket
from t2s_project.export.embeddings import described
from t2s_project.export.entries import Contents
from t2s_project.export.folder import (
    STAGING,
    ClusterNote,
    Export,
    Feed,
    FeedOptions,
    Manifest,
    Output,
    check_folder,
    check_unedited,
    exporting,
    read_manifest,
)
from t2s_project.export.names import cluster_stems, page_name
from t2s_project.export.since import Cursor, note_reader
from t2s_project.page.rights import UNKNOWN, USES, bars
from t2s_project.scoring.placement import with_ancestors
from t2s_project.store.model import Selection
from t2s_project.store.privacy import has_login, noted_plan
from t2s_project.store.reader import Order
from t2s_project.store.results import grown_clusters
from t2s_project.store.store import Store
from t2s_project.store.view import iso_time
from t2s_project.terminal import some

DEFAULT_FEEDS = FeedOptions()
ONE_FILE = "all"
Places = dict[int, tuple[str, ...]]  # pages by id, each with its cluster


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
    "atom": Format(".atom", "text:write_atom", order="newest"),
    "warc": Format(".warc.gz", "warc:write_warc"),
}


class ExportSummary(NamedTuple):
    """What an export did."""

    files: int
    pages: int
    left_out: int  # off topic, duplicates, or not among those asked for
    kept: tuple[str, ...] = ()  # stale feeds that were not removed, because they were edited
    renamed: tuple[str, ...] = ()  # the new names of edited feeds that were in the way
    other_kinds: int = 0  # of those left out, the listings and stubs that are on topic
    use: str = ""
    barred: int = 0  # of those left out, the ones that refuse that use, or may
    opt_outs: Mapping[str, int] = {}  # the pages with each, be they written or barred
    is_narrowed: bool = False  # to a cluster, a relevance, languages or dates
    gone: int = 0  # of the pages, in an export of changes
    unscreened: tuple[str, ...] = ()  # the folder's other formats that were not written for `use`
    of_archives: bool = False  # the crawl asks no site

    def barred_pages(self) -> str:
        """
        >>> ExportSummary(0, 0, 3, use="search", barred=3, opt_outs={"search": 1}).barred_pages()
        '3 pages for search: 1 refused, 2 unknown'
        """
        refused = self.opt_outs.get(self.use, 0)
        counts = {"refused": refused, "unknown": self.barred - refused}
        why = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return f"{some(self.barred, 'page')} for {self.use}: {why}"

    def rights_lines(self) -> list[str]:
        counts, lines = Counter(self.opt_outs), []
        if self.barred:
            lines.append(f"Left out {self.barred_pages()}.")
        if self.unscreened:
            formats = " and ".join(self.unscreened)
            lines.append(f"The folder's {formats} feeds were written without --use {self.use}.")
        refusals = [f"{use} by {some(counts[use], 'page')}" for use in USES if counts[use]]
        if refusals and not self.use:
            lines.append(f"Refused: {', '.join(refusals)}. `t2s export --use` leaves those out.")
        for name, uses in UNKNOWN.items():
            if counts[name] and self.use in ("", *uses):
                source = name.removeprefix("unknown:").replace("page", "markup")
                again = f"`t2s crawl{' --refresh' * (source == 'markup')}` tries again"
                if self.of_archives and source != "markup":
                    again = "The archives have none; `t2s crawl --live` tries"
                lines.append(
                    f"The opt-outs of {some(counts[name], 'page')} are unknown, since their "
                    f"{source} has not been read. "
                    f"{again}{' for sites with a page on topic' * (uses != USES)}."
                )
        return lines

    def left_out_lines(self) -> list[str]:
        lines, rest = [], self.left_out - self.other_kinds - self.barred
        if rest > 0 and self.is_narrowed:
            lines.append(f"Left out {some(rest, 'other page')}.")
        elif rest > 0:
            pages = some(rest, "off-topic or duplicate page")
            lines.append(f"Left out {pages}; `t2s export --all` writes every page.")
        if count := self.other_kinds:
            pages = "1 listing or stub" if count == 1 else f"{count:,} listings and stubs"
            lines.append(f"Left out {pages} on topic; `t2s export --all-kinds` writes such pages.")
        return lines + self.rights_lines()


def export(
    store: Store,
    crawl: str,
    out: Path | Bucket,
    format: str = "jsonl",
    options: FeedOptions = DEFAULT_FEEDS,
    *,
    since: float | None = None,
    set_aside: bool = False,
    reads: Literal["copy", "last"] | None = None,
    progress: Callable[[int], object] = int,
) -> ExportSummary:
    """Replace the folder's feeds in this format. `since` is a Unix time.

    With `set_aside`, an edited feed is renamed, where it would else stop the export. `reads` says
    that a reader may keep the records up to date; with `last`, `since` reaches back to its cursor.
    `progress` is called after each page that is written, with the number of all.
    """
    _check_output(out, format)
    if options.chunks and not FORMATS[format].has_rows:
        raise InputError(f"--chunks writes rows, so it needs jsonl, csv or parquet, not {format}.")
    if options.one_file and FORMATS[format].file_per_page:
        why = "The format {} has a file for each page, so leave out {one_file}."
        raise InputError(Advice(why, format, one_file="--one-file"))
    if options.embeddings and not FORMATS[format].has_rows:
        why = "{embeddings} needs jsonl, csv or parquet, not {}."
        raise InputError(Advice(why, format, embeddings="--embeddings"))
    vectors = described(options.embeddings)
    opened: AbstractContextManager[Output]
    if isinstance(out, Bucket):
        place, opened = str(out), out.exporting(set_aside)
    else:
        place = out.resolve().as_posix()
        opened = exporting(out, set_aside, is_private=has_login(store, crawl))
    cursor = Cursor(store, crawl, place, format, options) if reads == "last" else None
    with opened as folder:
        formats = earlier.formats if (earlier := _manifest(out, crawl)) else {}
        new_since = since
        if cursor and since is not None:
            position, is_sure = cursor.position(formats.get(format))
            new_since = min(since, position)
            since = new_since if is_sure else 0.0
        selection = options.selection(since)
        store.mark_shown()
        with store.snapshot():
            until, info = store.complete_until(), store.crawl(crawl)
            places, opt_outs, barred = permitted(store, crawl, selection, FORMATS[format].order)
            on_page = partial(progress, len(places))
            contents = Contents(store, crawl, [], selection, options, new_since or 0.0, on_page)
            feeds = _stage(folder, places, contents, FORMATS[format])
            pages = map(store.page, places)
            census = card.Census(page for page in pages if contents.change(page) != "gone")
            kinds = structs.replace(selection, all_kinds=True)
            others = store.count(crawl, kinds) - len(places) - barred if since is None else 0
            written = sum(feed.pages for feed in feeds)
            left_out = max(store.count(crawl, Selection(since=since)) - written, 0)
            clusters, columns = _described(store, crawl, selection), contents.columns()
            if format == "jsonl":  # the others hold it as a string
                columns["extra"] = card.json_type(filter(None, map(store.extra, places)))
        start = None if since is None else iso_time(since)
        end = f"{datetime.fromtimestamp(until, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        formats[format] = Export(
            iso_time(time.time()),
            options.all,
            start,
            written,
            left_out,
            feeds,
            end,
            options,
            vectors,
        )
        cards = earlier.cards if earlier else []
        if FORMATS[format].has_rows:
            head = card.settings(info.query, formats[format], format, columns)
            text = card.card(info.query, formats[format], census, head)
            cards = folder.stage_texts({card.SETTINGS: head, card.CARD: text})
        kept = folder.publish(Manifest(1, crawl, info.query, formats, clusters, cards))
    if cursor:
        cursor.move(until)
    if reads:
        note_reader(store, crawl, since if cursor and since is not None else until)
    uses = {name: each.options and each.options.use for name, each in formats.items() if each.files}
    return ExportSummary(
        files=len(feeds),
        pages=written,
        left_out=left_out,
        kept=tuple(kept),
        renamed=tuple(folder.renamed),
        other_kinds=others,
        use=options.use,
        barred=barred,
        opt_outs=opt_outs,
        is_narrowed=any(
            (options.cluster, options.min_relevance, options.languages, options.published_since)
        ),
        gone=written - census.tallies["Source"].total(),
        unscreened=tuple(name for name, use in uses.items() if options.use not in ("", use)),
        of_archives=bool(noted_plan(store, crawl).get("archives")),
    )


def check_target(
    out: Path | Bucket, format: str, crawl: str | None = None, set_aside: bool = False
) -> None:
    """Raise InputError now for what would stop an export after the crawl."""
    _check_output(out, format)
    manifest = _manifest(out, crawl)
    if isinstance(out, Bucket):
        return out.check()
    # With an export under way or cut short, the manifest may be behind the files.
    if manifest and format in manifest.formats and not (set_aside or (out / STAGING).exists()):
        for feed in manifest.formats[format].files:
            check_unedited(out, feed)
    return None


def _check_output(out: Path | Bucket, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"{format!r} is not a format. Choose from: {', '.join(FORMATS)}.")
    if isinstance(out, Path):
        check_folder(out)


def _described(store: Store, crawl: str, selection: Selection) -> list[ClusterNote]:
    """The grown clusters that hold some of these pages."""
    held = with_ancestors(store.cluster_counts(crawl, selection))
    return [
        ClusterNote("/".join(path), grown.key_phrases, grown.typical_pages)
        for path, grown in sorted(grown_clusters(store, crawl).items())
        if path in held
    ]


def _manifest(out: Path | Bucket, crawl: str | None) -> Manifest | None:
    manifest = out.manifest() if isinstance(out, Bucket) else read_manifest(out)
    if manifest and crawl is not None and manifest.crawl != crawl:
        raise InputError(
            f"{out} holds the export of another crawl, {manifest.crawl!r}. Choose another --out."
        )
    return manifest


def permitted(
    store: Store, crawl: str, selection: Selection, order: Order
) -> tuple[Places, dict[str, int], int]:
    """The pages to write, how many have each opt-out, and how many the use bars.

    Among changes, a barred page stays, to be reported as gone.
    """
    places, opt_outs, barred = {}, Counter[str](), 0
    for number, path in store.places(crawl, selection, order):
        page = store.page(number)
        own = page.opt_outs.split() if page.is_in(selection) else []
        opt_outs.update(own)
        barred += (is_barred := bars(own, selection.use))
        if selection.since is not None or not is_barred:
            places[number] = path
    return places, dict(opt_outs), barred


def by_cluster(
    places: Places, chosen: tuple[str, ...]
) -> Iterator[tuple[str, tuple[str, ...], list[int]]]:
    """Each cluster's file name without a suffix, its path and its pages.

    A page that has left the chosen cluster is reported in that one's.
    """
    clusters = defaultdict[tuple[str, ...], list[int]](list)
    for page, path in places.items():
        clusters[path if path[: len(chosen)] == chosen else chosen].append(page)
    stems = cluster_stems(clusters)
    return ((str(stems[path]), path, pages) for path, pages in sorted(clusters.items()))


def _stage(folder: Output, places: Places, contents: Contents, format: Format) -> list[Feed]:
    """Write the files. The one file of all clusters is written even if it has no page."""
    write, chosen = resolve_name(f"{__package__}.{format.writer}"), contents.selection.cluster
    one, feeds = [(ONE_FILE, chosen, list(places))], []
    for name, path, pages in one if contents.form.one_file else by_cluster(places, chosen):
        files = {name: pages}
        if format.file_per_page:
            named = map(contents.store.page, pages)
            files = {f"{name}/{page_name(p.title, p.url)}": [p.id] for p in named}
        for stem, held in files.items():
            writer = partial(write, contents=replace(contents, pages=held))
            feeds.append(folder.stage(stem + format.suffix, "/".join(path), len(held), writer))
    return feeds
