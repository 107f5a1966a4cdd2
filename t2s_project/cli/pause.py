"""t2s pause: workers finish their requests, then wait."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        frontier.steer("paused")
        say(f"The crawl {frontier.name!r} is paused. `t2s resume` lets it go on.")
    return 0
