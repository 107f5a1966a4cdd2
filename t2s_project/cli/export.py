"""t2s export: write one feed per cluster."""

import argparse
from pathlib import Path

from t2s_project.cli.output import say, show_json
from t2s_project.export.entries import Form, check_relevance
from t2s_project.export.feeds import FORMATS, ExportSummary, export
from t2s_project.export.since import is_last, resolve_since
from t2s_project.reports.counts import some
from t2s_project.store.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for the feeds"
    )
    parser.add_argument(
        "--format", choices=FORMATS, default="jsonl", help="the feeds' format (default: jsonl)"
    )
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")
    parser.add_argument("--all", action="store_true", help="include off-topic and duplicate pages")
    parser.add_argument(
        "--since",
        metavar="WHEN",
        help="only pages that are new, changed or gone since a date (2026-03-01), a duration "
        "ago (24h, 7d), or `last`: in the crawl's latest run, and since the last such export "
        "to this folder",
    )
    parser.add_argument(
        "--text",
        choices=("plain", "markdown"),
        default="plain",
        help="the form of the `text` field (default: plain)",
    )
    parser.add_argument(
        "--chunks", type=int, metavar="N", help="one record per passage of at most N characters"
    )
    parser.add_argument(
        "--min-relevance",
        type=float,
        default=0,
        metavar="X",
        help="only pages this relevant, 0 to 1",
    )
    parser.add_argument("--cluster", metavar="PATH", help="only this cluster and those under it")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    form = Form.of(args.text, args.chunks)
    check_relevance(args.min_relevance)
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        since = None if args.since is None else resolve_since(store, crawl, args.since)
        cluster: tuple[str, ...] = ()
        if args.cluster is not None:
            cluster = store.cluster_at(crawl, args.cluster, or_empty=since is not None)
        summary = export(
            store,
            crawl,
            args.out,
            args.format,
            everything=args.all,
            since=since,
            cluster=cluster,
            min_relevance=args.min_relevance,
            form=form,
            reads="last" if is_last(args.since or "") else "copy",
        )
    if args.json:
        show_json({"crawl": crawl, "out": str(args.out), **summary._asdict()})
    say(describe(summary, args.out, is_filtered=bool(cluster or args.min_relevance)))
    return 0


def describe(summary: ExportSummary, out: Path, is_filtered: bool = False) -> str:
    """The summary in words."""
    lines = [f"Wrote {some(summary.pages, 'page')} to {some(summary.files, 'file')} in {out}."]
    if summary.left_out and is_filtered:
        lines.append(f"Left out {some(summary.left_out, 'other page')}.")
    elif summary.left_out:
        left_out = some(summary.left_out, "off-topic or duplicate page")
        lines.append(f"Left out {left_out}; `t2s export --all` writes every page.")
    lines += [f"Kept {out / path}: it is out of date, but was edited." for path in summary.kept]
    return "\n".join(lines)
