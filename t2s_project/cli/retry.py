"""t2s retry: queue the failed URLs again, and at home the gone pages."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl
from t2s_project.collector.rebuild import stored_topic
from t2s_project.collector.refresh import ask_for_gone

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        is_home = stored_topic(args.data, frontier.name) is not None
        count = ask_for_gone(frontier, args.data) if is_home else 0
        count += frontier.requeue_failures("retry")
        frontier.restart()
        say(f"{count:,} URLs are queued again, with their share of the budget.")
    return 0
