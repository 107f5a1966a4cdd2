"""t2s resume: undo a pause or a stop."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl
from t2s_project.frontier import crawls

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as keys:
        crawls.set_facts(keys, state="running")
        idle = f" It has no workers: start one with `t2s crawl --crawl {keys.crawl}`."
        say(f"The crawl {keys.crawl!r} may go on.{'' if crawls.status(keys).workers else idle}")
    return 0
