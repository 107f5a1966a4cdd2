"""t2s forget: delete a crawl's keys from Redis. Its stored pages stay."""

import argparse

from t2s_project.cli.options import add_crawl_choice
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl
from t2s_project.collector.collector import forget_options
from t2s_project.errors import T2SError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_crawl_choice(parser)
    parser.add_argument(
        "--force", action="store_true", help="even if it has workers or uncollected records"
    )


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        status = frontier.status()
        if status.workers and not args.force:
            raise T2SError("The crawl has workers. Run `t2s stop` first, or give --force.")
        if status.uncollected and not args.force:
            raise T2SError(
                f"{status.uncollected:,} records are not stored yet. Run `t2s collect` first, "
                "or give --force to lose them."
            )
        frontier.delete()
        forget_options(args.data, frontier.name)
        say(f"The crawl {frontier.name!r} is gone from Redis. Its stored pages stay.")
    return 0
