"""t2s stop: workers finish their requests, then exit."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as frontier:
        frontier.steer("stopped")
        say(f"The crawl {frontier.name!r} is stopping. Running its command again resumes it.")
    return 0
