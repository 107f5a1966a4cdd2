"""t2s resume: undo a pause or a stop."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        frontier.steer("running")
        idle = f" It has no workers: start one with `t2s crawl --crawl {frontier.name}`."
        say(f"The crawl {frontier.name!r} may go on.{'' if frontier.status().workers else idle}")
    return 0
