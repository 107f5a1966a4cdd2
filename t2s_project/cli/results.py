"""The commands that write what a crawl has stored: export, report and regions."""

import argparse
import sys
from pathlib import Path

from t2s_project.cli.options import add_crawl_name, option
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import FORMATS
from t2s_project.errors import InputError
from t2s_project.service.corpus import Corpus
from t2s_project.terminal import some


def add_export(parser: argparse.ArgumentParser) -> None:
    option(parser, "--out DIR", "the folder for the feeds", required=True)
    option(
        parser, "--format", "the feeds' format (default: jsonl)", choices=FORMATS, default="jsonl"
    )
    add_crawl_name(parser)
    option(parser, "--all", "include off-topic and duplicate pages")
    option(
        parser,
        "--since WHEN",
        "only pages that are new, changed or gone since a date (2026-03-01), a duration "
        "ago (24h, 7d), or `last`: in the crawl's latest run, and since the last such export "
        "to this folder",
    )
    option(
        parser,
        "--text",
        "the form of the `text` field (default: plain)",
        choices=("plain", "markdown"),
        default="plain",
    )
    option(parser, "--chunks N", "one record per passage of at most N characters")
    option(parser, "--min-relevance X", "only pages this relevant, 0 to 1", default=0)
    option(parser, "--cluster PATH", "only this cluster and those under it")
    option(parser, "--json", "print the summary as JSON")


def run_export(args: argparse.Namespace) -> int:
    with Corpus.open(args.data, args.crawl) as corpus:
        done = corpus.export(
            args.out,
            args.format,
            everything=args.all,
            since=args.since,
            text=args.text,
            chunks=args.chunks,
            cluster=args.cluster,
            min_relevance=args.min_relevance,
            is_kept=True,
        )
    if args.json:
        show_json({"crawl": corpus.crawl, "out": str(args.out), **done._asdict()})
    say(f"Wrote {some(done.pages, 'page')} to {some(done.files, 'file')} in {args.out}.")
    if done.left_out and (args.cluster or args.min_relevance):
        say(f"Left out {some(done.left_out, 'other page')}.")
    elif done.left_out:
        left_out = some(done.left_out, "off-topic or duplicate page")
        say(f"Left out {left_out}; `t2s export --all` writes every page.")
    for path in done.kept:
        say(f"Kept {args.out / path}: it is out of date, but was edited.")
    return 0


def add_report(parser: argparse.ArgumentParser) -> None:
    add_crawl_name(parser)
    option(
        parser,
        "--out FILE",
        "the file to write, or - for standard output (default: NAME-report.html)",
    )
    option(parser, "--all", "count off-topic and duplicate pages in the clusters")


def run_report(args: argparse.Namespace) -> int:
    if args.out and (args.out.is_dir() or not args.out.parent.is_dir()):
        raise InputError(f"--out: {args.out} is not a file in a folder that exists.")
    with Corpus.open(args.data, args.crawl) as corpus:
        html, out = corpus.report(args.all), args.out or Path(f"{corpus.crawl}-report.html")
        corpus.protect(out)
    if out == Path("-"):
        sys.stdout.write(html)
    else:
        out.write_text(html, encoding="utf-8")
        say(f"Wrote {out}.")
    return 0


def add_regions(parser: argparse.ArgumentParser) -> None:
    option(
        parser,
        "--crawl NAME...",
        "a crawl to report; repeat it for the overlap between crawls (default: all)",
    )
    option(
        parser,
        "--threshold X...",
        "count only pages of at least this relevance, 0 to 1; may be repeated (default: 0)",
    )
    option(
        parser,
        "--format",
        "svg is a chart (default: by the name of --out, else text)",
        choices=("text", "csv", "svg"),
    )
    option(parser, "--out FILE", "write here instead of printing")
    option(parser, "--json", "print one JSON line for each rate")


def run_regions(args: argparse.Namespace) -> int:
    from t2s_project.reports.regions_formats import as_csv, as_svg, as_text, records

    formats = {"text": as_text, "csv": as_csv, "svg": as_svg}
    thresholds = sorted(set(args.threshold or [0.0]))
    if not all(0 <= threshold <= 1 for threshold in thresholds):
        raise InputError("--threshold must be between 0 and 1")
    if args.json and (args.format or args.out):
        raise InputError("--json goes with neither --format nor --out")
    with Corpus.open(args.data) as corpus:
        crawls = [corpus.of(name) for name in args.crawl or corpus.crawl_names() or [None]]
        report = corpus.regions([each.crawl for each in crawls], thresholds)
        for each in crawls:
            each.protect(args.out)
    if args.json:
        for record in records(report):
            show_json(record)
    elif args.out:
        render = formats.get(args.format or args.out.suffix[1:].lower(), as_text)
        args.out.write_text(render(report), encoding="utf-8")
        say(f"Wrote {args.out}.")
    else:
        show(formats[args.format or "text"](report).rstrip("\n"))
    return 0
