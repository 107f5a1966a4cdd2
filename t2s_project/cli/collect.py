"""t2s collect: be a crawl's home without fetching anything."""

import argparse
import time
from contextlib import suppress
from pathlib import Path

from t2s_project.cli.options import add_crawl_choice
from t2s_project.cli.output import say, show
from t2s_project.cli.steering import chosen_crawl, settings_for
from t2s_project.clusters.tree import cluster_tree
from t2s_project.crawl.connect import shared_url
from t2s_project.crawl.home import Home, is_or_becomes_home
from t2s_project.crawl.settings import number
from t2s_project.errors import InputError
from t2s_project.export.feeds import FORMATS, check_target, export
from t2s_project.frontier import crawls
from t2s_project.frontier.connection import redacted
from t2s_project.frontier.leases import ENDINGS
from t2s_project.frontier.scripts import OutageError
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
        help="become the home of a crawl whose home is lost; what that had stored is not here",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the feeds here at the end")
    parser.add_argument("--format", choices=FORMATS, default="jsonl", help="the feeds' format")


def run(args: argparse.Namespace) -> int:
    settings = settings_for(args)
    with chosen_crawl(args) as keys:
        if args.out:
            check_target(args.out, args.format, keys.crawl)
        if not is_or_becomes_home(keys, args.data, force=args.take_over):
            raise InputError(
                f"The crawl {keys.crawl!r} has its home in another data folder. Collect it there, "
                "or give --take-over if that folder is lost."
            )
        home = Home(keys, args.data)
        place = {"redis": redacted(url)} if (url := shared_url(settings)) else {}
        home.enrol(**place)
        _keep_up(home, args.follow, number(settings, "T2S_REDIS_WAIT"))
        home.finish()
        with Store.open(args.data) as store:
            show(cluster_tree(store, keys.crawl))
            say(f"{store.counts(keys.crawl).pages:,} pages of {keys.crawl!r} are in {args.data}.")
            if args.out:
                done = export(store, keys.crawl, args.out, args.format)
                say(f"{done.pages:,} pages are in {args.out}; {done.left_out:,} are left out.")
    return 0


def _keep_up(home: Home, follow: bool, patience: float) -> None:
    heard = time.monotonic()
    with Store.open(home.data) as store:
        while time.monotonic() - heard < patience:
            with suppress(OutageError):
                while home.collect(store):
                    pass
                status, heard = crawls.status(home.keys), time.monotonic()
                resting = not status.workers or status.condition == "paused"
                if (status.condition in ENDINGS and not status.leased) or (resting and not follow):
                    return
            time.sleep(0.5)
