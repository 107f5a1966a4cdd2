"""t2s pause: workers finish their requests, then wait."""

import argparse

from t2s_project.cli.options import add_crawl_choice as add_arguments
from t2s_project.cli.output import say
from t2s_project.cli.steering import chosen_crawl
from t2s_project.frontier import crawls

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with chosen_crawl(args) as keys:
        crawls.set_facts(keys, state="paused")
        say(f"The crawl {keys.crawl!r} is paused. `t2s resume` lets it go on.")
    return 0
