"""t2s crawl: run the spider in this process."""

import argparse
import logging
import sys

from msgspec import to_builtins
from scrapy.settings import Settings

from t2s_project.cli.options import add_network_arguments
from t2s_project.cli.output import show, show_json
from t2s_project.cli.progress import Progress
from t2s_project.cli.steering import settings_for
from t2s_project.cli.topic_options import add_topic_arguments
from t2s_project.crawl.options import Options, read_options
from t2s_project.crawl.process import run_spider
from t2s_project.crawl.summary import Summary
from t2s_project.errors import InputError
from t2s_project.export.feeds import FORMATS
from t2s_project.spiders.t2s import T2SSpider


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "query", nargs="?", metavar="QUERY", help="the subject; none to resume or join"
    )
    parser.add_argument("--crawl", metavar="NAME", help="its name (default: made from the query)")
    _add_seed_arguments(
        parser.add_argument_group("seeds (any of the first three ends the defaults)")
    )
    add_topic_arguments(parser)
    _add_limit_arguments(parser.add_argument_group("limits"))
    add_network_arguments(parser)
    _add_run_arguments(parser.add_argument_group("running and results"))


def _add_seed_arguments(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--seed", action="append", metavar="URL", help="a page to start from; repeatable")
    add("--seeds", metavar="FILE", help="a file of such URLs")
    add(
        "--engine",
        action="append",
        metavar="NAME[=URL]",
        help="an engine to ask; see `t2s engines`",
    )
    add("--seed-count", metavar="N", help="how many engine results become seeds (default: 50)")
    add(
        "--region",
        action="append",
        metavar="LIST",
        help="regions to share seeds and budget: au,cn,major",
    )


def _add_limit_arguments(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add(
        "--max-pages",
        metavar="N",
        help="page requests over all workers (default: 1000 without --target)",
    )
    add("--target", metavar="N", help="stop at this many on-topic pages")
    add("--scope", action="append", metavar="HOST|URL", help="stay on this host, or under this URL")
    add(
        "--exclude",
        action="append",
        metavar="PATTERN",
        help="skip URLs with this text (* is any run) or regex",
    )
    add(
        "--patience",
        metavar="X",
        help="0 never waits for a better host, 1 always does (default: 0.85)",
    )
    add(
        "--keep-going",
        action="store_const",
        const=True,
        help="go on after the harvest has dried up",
    )


def _add_run_arguments(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--workers", metavar="N", help="processes on this machine (default: 1)")
    add("--redis", metavar="URL", help="a shared Redis (default: a private one in the data folder)")
    add(
        "--refresh", action="store_true", help="revisit the crawl's pages and ask the engines again"
    )
    add(
        "--render",
        choices=("never", "auto"),
        help="auto: run the scripts of pages that are empty without them",
    )
    add("--every", metavar="DURATION", help="stay, and refresh at this interval: 90m, 24h, 7d")
    add("--out", metavar="DIR", help="write the clustered feeds here at the end of each run")
    add("--format", choices=FORMATS, help="the feeds' format (default: jsonl)")
    add(
        "--warc",
        nargs="?",
        const="",
        metavar="FILE",
        help="append responses to a WARC file (default: in DATA/warc)",
    )
    add(
        "-s",
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a Scrapy or T2S setting",
    )
    add("--json", action="store_true", help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    arguments = {name: getattr(args, name, None) for name in Options.__struct_fields__}
    read_options(arguments)
    settings = _settings(args)
    failures: list[Exception] = []
    progress = Progress()

    def report(summary: Summary) -> None:
        progress.clear()
        show_json(_as_json(summary)) if args.json else show("\n".join(summary.lines()))
        sys.stdout.flush()

    _log_through(progress, settings)
    try:
        run_spider(
            settings,
            T2SSpider,
            _on_open=lambda worker: progress.watch(worker.keys),
            _on_summary=report,
            _on_failure=failures.append,
            **arguments,
        )
    finally:
        progress.end()
    if failures:
        raise failures[0]
    return 0


def _settings(args: argparse.Namespace) -> Settings:
    settings = settings_for(args)
    for assignment in args.set:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, not {assignment!r}.")
        settings.set(name, value, "cmdline")
    return settings


def _log_through(progress: Progress, settings: Settings) -> None:
    """Show our messages, and Scrapy's errors; all of its log only where LOG_LEVEL is set."""
    asked = (settings.getpriority("LOG_LEVEL") or 0) > settings.getpriority("BOT_NAME")  # type: ignore[operator]
    least = (
        logging.getLevelNamesMapping().get(str(settings["LOG_LEVEL"]).upper(), 0)
        if asked
        else logging.ERROR
    )
    progress.addFilter(
        lambda record: record.levelno >= least or record.name.startswith("t2s_project")
    )
    logging.getLogger().addHandler(progress)
    logging.getLogger("t2s_project").setLevel(logging.INFO)


def _as_json(summary: Summary) -> dict[str, object]:
    parts = {name: getattr(summary, name) for name in summary.__struct_fields__ if name != "tree"}
    return {k: v._asdict() if isinstance(v, tuple) else to_builtins(v) for k, v in parts.items()}  # type: ignore[attr-defined]
