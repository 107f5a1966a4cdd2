"""t2s crawl: run the spider in this process. As a program, it is the child process of another."""

import json
import logging
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Mapping

from msgspec import to_builtins
from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.misc import load_object

from t2s_project.cli.options import crawl_options, option
from t2s_project.cli.output import say, show, show_json
from t2s_project.cli.progress import ProgressLine, progress_line
from t2s_project.config.options import DEFAULT_DATA, HELP, TYPES, read_options, underlying
from t2s_project.config.settings import apply_file, is_overruled, load_settings, setting_of
from t2s_project.crawl.processes import tune_memory
from t2s_project.crawl.stock import check_types
from t2s_project.crawl.summary import Summary
from t2s_project.errors import InputError, T2SError
from t2s_project.frontier.messages import Status
from t2s_project.service.fetching import crawl
from t2s_project.spiders.t2s import T2SSpider


@option("query QUERY", "the subject; none to resume or join", nargs="?")
@crawl_options(*dict.fromkeys(shown.group for shown in HELP.values()))
@option("--redis URL", "a shared Redis (default: a private one in the data folder)")
@option("--settings FILE...", "a TOML file of options and settings; the command line wins")
@option("-s --set NAME=VALUE...", "a Scrapy or T2S setting")
@option("--json", "print the summary as JSON")
def run_crawl(args: Namespace) -> None:
    def report(summary: Summary) -> None:
        show_json(_as_json(summary)) if args.json else show("\n".join(summary.lines()))
        sys.stdout.flush()

    settings = load_settings(args.redis)
    for assignment in args.set:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, not {assignment!r}.")
        settings.set(name, value, "cmdline")
    # A project's T2S_DATA is its spiders'. The other commands would not find the crawl there.
    data = settings["T2S_DATA"] if is_overruled(settings, "data") else DEFAULT_DATA
    arguments: dict[str, object] = {"data": data}
    stronger = {n: settings[setting_of(n)] for n in TYPES if is_overruled(settings, n)}
    for path in args.settings:
        in_file = underlying(apply_file(settings, path), stronger)
        arguments = underlying(arguments, in_file) | in_file
    typed = {name: given for name in TYPES if (given := getattr(args, name)) is not None}
    arguments = underlying(arguments, typed) | typed
    read_options(arguments)
    check_types(settings)
    _crawl_aloud(settings, T2SSpider, arguments, report)


def run_child() -> int:
    """One more worker, or a crawl that a server has started. It prints only why it has failed."""

    def report(summary: Summary) -> None:
        say("\n".join(summary.lines()))

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    tune_memory()
    spider, arguments, given = json.loads(sys.stdin.readline())
    try:
        settings = load_settings()
        settings.setdict(given, "cmdline")
        if is_worker := settings["T2S_CHILD"]:
            threading.Thread(target=end_with_parent, daemon=True).start()
        (crawl if is_worker else _crawl_aloud)(settings, load_object(spider), arguments, report)
    except (T2SError, OSError) as error:
        say(f"t2s: {error}")
        show(str(error))
        return getattr(error, "exit_status", 1)
    return 0


def _crawl_aloud(
    settings: Settings,
    spider: type[Spider],
    arguments: Mapping[str, object],
    report: Callable[[Summary], None],
) -> None:
    """With its messages and progress on standard error."""

    def ended(summary: Summary) -> None:
        progress.clear()
        report(summary)

    def watch(status: Callable[[], Status]) -> None:
        progress.watch(lambda: progress_line(status()))

    _log_through(progress := ProgressLine(), settings)
    try:
        crawl(settings, spider, arguments, ended, watch)
    finally:
        progress.end()


def _log_through(progress: ProgressLine, settings: Settings) -> None:
    """Show our messages, and Scrapy's errors; all of its log only where LOG_LEVEL is set."""
    least = logging.ERROR
    if (settings.getpriority("LOG_LEVEL") or 0) > SETTINGS_PRIORITIES["project"]:
        least = logging.getLevelNamesMapping().get(str(settings["LOG_LEVEL"]).upper(), 0)
    progress.addFilter(lambda log: log.levelno >= least or log.name.startswith("t2s_project"))
    logging.getLogger().addHandler(progress)
    logging.getLogger("t2s_project").setLevel(logging.INFO)


def _as_json(summary: Summary) -> dict[str, object]:
    parts = {name: getattr(summary, name) for name in summary.__struct_fields__ if name != "tree"}
    return {k: v._asdict() if isinstance(v, tuple) else to_builtins(v) for k, v in parts.items()}  # type: ignore[attr-defined]


if __name__ == "__main__":
    sys.exit(run_child())
