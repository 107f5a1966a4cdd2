"""t2s report: a crawl's charts and cluster tree as one HTML file."""

import argparse
import sys
from pathlib import Path

from t2s_project.cli.output import say
from t2s_project.errors import InputError
from t2s_project.reports.report import report_html
from t2s_project.store.privacy import close_output
from t2s_project.store.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="the file to write, or - for standard output (default: NAME-report.html)",
    )
    parser.add_argument(
        "--all", action="store_true", help="count off-topic and duplicate pages in the clusters"
    )


def run(args: argparse.Namespace) -> int:
    if args.out and (args.out.is_dir() or not args.out.parent.is_dir()):
        raise InputError(f"--out: {args.out} is not a file in a folder that exists.")
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        html = report_html(store, crawl, everything=args.all)
        out = args.out or Path(f"{crawl}-report.html")
        close_output(store, crawl, out)
    if out == Path("-"):
        sys.stdout.write(html)
    else:
        out.write_text(html, encoding="utf-8")
        say(f"Wrote {out}.")
    return 0
