"""Options that several commands share."""

import argparse
import math


def _delay(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("give a number of seconds, 0 or more")
    return value


def add_network_arguments(parser: argparse.ArgumentParser) -> None:
    """--contact, --delay and --allow-private. Each is None unless it is given."""
    group = parser.add_argument_group("politeness and safety")
    group.add_argument(
        "--contact", metavar="TEXT", help="your e-mail address or URL, sent in the User-Agent"
    )
    group.add_argument(
        "--delay",
        type=_delay,
        metavar="SECONDS",
        help="the least time between two requests to one host, over all workers (default: 1)",
    )
    group.add_argument(
        "--allow-private",
        action="store_const",
        const=True,
        help="also go to private and loopback addresses that you did not name",
    )


def add_crawl_choice(parser: argparse.ArgumentParser) -> None:
    """--crawl and --redis, for the commands that steer a crawl."""
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, where there are several")
    parser.add_argument(
        "--redis",
        metavar="URL",
        help="the shared Redis (default: T2S_REDIS_URL, or where the folder's crawl last ran)",
    )
