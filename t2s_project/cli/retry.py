"""t2s retry: queue the failed URLs again."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        count = frontier.requeue_failures(refund=True)
        frontier.restart()
        say(f"{count:,} URLs are queued again, with their share of the budget.")
    return 0
