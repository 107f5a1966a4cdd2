"""t2s explain: say why stored pages are on or off topic."""

import argparse

from t2s_project.cli.output import show
from t2s_project.reports.verdicts import explain_verdict, stored_scorer
from t2s_project.store.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL", help="a stored page")
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")


def run(args: argparse.Namespace) -> int:
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        scorer = stored_scorer(store.crawl(crawl))
        for page in [store.page_at(crawl, url) for url in args.urls]:
            show(f"{page.url}\n  {explain_verdict(store, page, scorer)}")
    return 0
