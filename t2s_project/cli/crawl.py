"""t2s crawl: run the spider in this process."""

import argparse
import logging
import sys
from collections.abc import Callable, Mapping

from msgspec import to_builtins
from scrapy import Spider
from scrapy.settings import Settings

from t2s_project import extension
from t2s_project.cli.options import add_options
from t2s_project.cli.output import show, show_json
from t2s_project.cli.progress import Progress
from t2s_project.cli.steering import settings_for
from t2s_project.config import options
from t2s_project.config.stock import check_types
from t2s_project.errors import InputError
from t2s_project.runner.processes import run_spider
from t2s_project.runner.summary import Summary
from t2s_project.spiders.t2s import T2SSpider


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="?", metavar="QUERY", help="the subject; none to resume or join")
    add_options(parser, *dict.fromkeys(shown.group for shown in options.HELP.values()))
    add("--redis", metavar="URL", help="a shared Redis (default: a private one in the data folder)")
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
    def report(summary: Summary) -> None:
        show_json(_as_json(summary)) if args.json else show("\n".join(summary.lines()))
        sys.stdout.flush()

    arguments = {name: getattr(args, name) for name in options.TYPES}
    options.read_options(arguments)
    crawl(_settings(args), T2SSpider, arguments, report)
    return 0


def crawl(
    settings: Settings,
    spider: type[Spider],
    arguments: Mapping[str, object],
    report: Callable[[Summary], None],
    *,
    quiet: bool = False,
) -> None:
    """Run the spider, with its messages and progress on standard error. Raises its failure."""
    failures: list[Exception] = []
    progress = Progress()

    def ended(summary: Summary) -> None:
        progress.clear()
        try:
            report(summary)
        except OSError as error:  # Scrapy would only log it
            failures.append(error)

    receivers: dict[object, Callable[..., object]] = {
        extension.run_ended: ended,
        extension.crawl_failed: lambda error: failures.append(error),
    }
    if not quiet:
        _log_through(progress, settings)
        receivers[extension.crawl_joined] = progress.watch
    try:
        run_spider(settings, spider, arguments, receivers)
    finally:
        progress.end()
    if failures:
        raise failures[0]


def _settings(args: argparse.Namespace) -> Settings:
    settings = settings_for(args)
    for assignment in args.set:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, not {assignment!r}.")
        settings.set(name, value, "cmdline")
    check_types(settings)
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
