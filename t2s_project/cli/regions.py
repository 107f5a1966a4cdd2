"""t2s regions: compare where seeds and pages come from."""

import argparse
from pathlib import Path

from t2s_project.cli.output import say, show, show_json
from t2s_project.errors import InputError
from t2s_project.reports.regions import region_report
from t2s_project.reports.regions_chart import as_svg
from t2s_project.reports.regions_tables import as_csv, as_text, records
from t2s_project.store.privacy import close_output
from t2s_project.store.store import Store

FORMATS = {"text": as_text, "csv": as_csv, "svg": as_svg}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--crawl",
        action="append",
        metavar="NAME",
        help="a crawl to report; repeat it for the overlap between crawls (default: all)",
    )
    parser.add_argument(
        "--threshold",
        action="append",
        type=float,
        metavar="X",
        help="count only pages of at least this relevance, 0 to 1; may be repeated (default: 0)",
    )
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="svg is a chart (default: by the name of --out, else text)",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of printing")
    parser.add_argument("--json", action="store_true", help="print one JSON line for each rate")


def run(args: argparse.Namespace) -> int:
    thresholds = sorted(set(args.threshold or [0.0]))
    if not all(0 <= threshold <= 1 for threshold in thresholds):
        raise InputError("--threshold must be between 0 and 1")
    if args.json and (args.format or args.out):
        raise InputError("--json goes with neither --format nor --out")
    with Store.open(args.data) as store:
        names = args.crawl or store.crawl_names() or [None]
        crawls = [store.choose_crawl(name) for name in names]
        report = region_report(store, crawls, thresholds)
        for crawl in crawls:
            close_output(store, crawl, args.out)
    if args.json:
        for record in records(report):
            show_json(record)
    elif args.out:
        render = FORMATS.get(args.format or args.out.suffix[1:].lower(), as_text)
        args.out.write_text(render(report), encoding="utf-8")
        say(f"Wrote {args.out}.")
    else:
        show(FORMATS[args.format or "text"](report).rstrip("\n"))
    return 0
