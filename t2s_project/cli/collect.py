"""t2s collect: be a crawl's home without fetching anything."""

import argparse
import time
from contextlib import suppress
from pathlib import Path

from t2s_project.cli.options import add_crawl_choice
from t2s_project.cli.output import say, show
from t2s_project.cli.steering import chosen_crawl, settings_for
from t2s_project.clusters.tree import cluster_tree
from t2s_project.collector.collector import Collector
from t2s_project.collector.home import claim_home
from t2s_project.collector.rebuild import mend
from t2s_project.config.settings import number
from t2s_project.errors import InputError
from t2s_project.export.feeds import FORMATS, check_target, export
from t2s_project.frontier.connection import redacted
from t2s_project.frontier.messages import ENDINGS
from t2s_project.frontier.server import OutageError
from t2s_project.runner.connect import remembered_url, shared_url
from t2s_project.runner.summary import doubt_lines
from t2s_project.store.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_crawl_choice(parser)
    parser.add_argument(
        "--follow",
        action="store_true",
        help="stay until the crawl ends (default: until it has no workers, or is paused)",
    )
    parser.add_argument(
        "--take-over",
        action="store_true",
        help="become the crawl's home; pages that this store lacks are queued again",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the feeds here at the end")
    parser.add_argument("--format", choices=FORMATS, default="jsonl", help="the feeds' format")


def run(args: argparse.Namespace) -> int:
    settings = settings_for(args)
    with chosen_crawl(args) as frontier:
        if args.out:
            check_target(args.out, args.format, frontier.name)
        name = frontier.name
        is_private = not (shared_url(settings) or remembered_url(args.data, name))
        if not claim_home(frontier, args.data, force=args.take_over or is_private):
            raise InputError(
                f"The crawl {name!r} has its home in another data folder. Collect it there, "
                "or give --take-over if that folder is lost."
            )
        collector = Collector(frontier, args.data)
        place = {"redis": redacted(url)} if (url := shared_url(settings)) else {}
        collector.register(**place)
        mend(collector)
        _keep_up(collector, args.follow, number(settings, "T2S_REDIS_WAIT"))
        is_whole = frontier.status().condition in ENDINGS.keys() - {"stopped"}
        for line in doubt_lines(collector.finish(is_whole=is_whole)):
            say(line)
        with Store.open(args.data) as store:
            show(cluster_tree(store, name))
            say(f"{store.counts(name).pages:,} pages of {name!r} are in {args.data}.")
            if args.out:
                done = export(store, name, args.out, args.format)
                say(f"{done.pages:,} pages are in {args.out}; {done.left_out:,} are left out.")
    return 0


def _keep_up(collector: Collector, follow: bool, outage_wait: float) -> None:
    heard = time.monotonic()
    with Store.open(collector.data) as store:
        while time.monotonic() - heard < outage_wait:
            with suppress(OutageError):
                collector.collect(store)
                status, heard = collector.frontier.status(), time.monotonic()
                resting = not status.workers or status.condition == "paused"
                if (status.condition in ENDINGS and not status.leased) or (resting and not follow):
                    return
            time.sleep(0.5)
