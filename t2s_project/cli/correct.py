"""t2s correct: correct a page's cluster or relevance."""

import argparse

from t2s_project.cli.output import say
from t2s_project.clusters.corrections import find_cluster, known_clusters
from t2s_project.errors import InputError
from t2s_project.page.urls import canonical_url
from t2s_project.store.model import Correction
from t2s_project.store.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a stored page")
    parser.add_argument(
        "--cluster",
        metavar="PATH",
        help="where it belongs, such as Science/Biology; the end of a path is enough if it is "
        "unique, and an unknown path makes a new cluster",
    )
    verdict = parser.add_mutually_exclusive_group()
    for flag, value in (("--on-topic", True), ("--off-topic", False)):
        words = f"the page is {flag[2:].replace('-', ' ')}"
        verdict.add_argument(flag, dest="on_topic", action="store_const", const=value, help=words)
    parser.add_argument("--forget", action="store_true", help="withdraw the page's corrections")
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")


def run(args: argparse.Namespace) -> int:
    if args.forget == (args.cluster is not None or args.on_topic is not None):
        raise InputError("Give --cluster PATH, --on-topic or --off-topic; or --forget by itself.")
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        url = args.url if store.has(crawl, args.url) else canonical_url(args.url) or args.url
        if not args.forget:
            _correct(store, crawl, url, args)
            say("Pages like it follow at the end of the next run, or on `t2s recluster`.")
        elif store.forget_correction(crawl, url):
            say(f"Forgot the correction of {url}. `t2s recluster` files it afresh.")
        else:
            raise InputError(f"The crawl {crawl!r} has no correction of {url}.")
    return 0


def _correct(store: Store, crawl: str, url: str, args: argparse.Namespace) -> None:
    known = set() if args.cluster is None else known_clusters(store, crawl)
    path = None if args.cluster is None else find_cluster(args.cluster, known)
    store.correct(crawl, Correction(url, path, args.on_topic))
    if path:
        say(f"{url} is now in {'' if path in known else 'the new cluster '}{'/'.join(path)}.")
    if args.on_topic is not None:
        say(f"{url} is now {'on' if args.on_topic else 'off'} topic.")
