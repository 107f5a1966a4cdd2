"""t2s rejudge: judge a stored crawl again under another topic or cut-off, without fetching."""

import argparse
import asyncio
from functools import partial

from t2s_project.cli.options import add_options, options_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.collector.rejudge import Change, redefine, rejudged
from t2s_project.config.options import NETWORK, SCORING, TOPIC, names_in
from t2s_project.config.topic import named_urls, unpacked
from t2s_project.page.document import Document
from t2s_project.page.urls import canonical_url
from t2s_project.reports.changes import EXAMPLES, Feeds, change_lines, changes, feeds_of
from t2s_project.runner.standalone import standalone_fetch
from t2s_project.scoring.topic.summary import reading
from t2s_project.store.locks import while_idle
from t2s_project.store.store import Store
from t2s_project.store.view import public_record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="?", metavar="QUERY", help="the new subject, if it changes")
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")
    verdicts = parser.add_mutually_exclusive_group()
    verdicts.add_argument(
        "--keep-verdicts",
        action="store_true",
        help="let the earlier yeses and noes count, even if the subject seems to be another",
    )
    verdicts.add_argument(
        "--forget-verdicts", action="store_true", help="withdraw your earlier yeses and noes"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_options(parser, TOPIC, SCORING, NETWORK)


def run(args: argparse.Namespace) -> int:
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        with while_idle(store.data, crawl):
            change, before = _change(store, crawl, args), feeds_of(store, crawl)
            change = change._replace(
                forgets_verdicts=args.forget_verdicts, keeps_verdicts=args.keep_verdicts
            )
            say(reading(change.topic))
            with rejudged(store, crawl, change, is_dry=args.dry_run) as notes:
                for note in notes:
                    say(note)
                if args.json:
                    show_json(_report(store, crawl, before) | {"dry_run": args.dry_run})
                else:
                    show("\n".join(change_lines(store, crawl, before)))
    if args.dry_run:
        say("That was a dry run: nothing has changed.")
    else:
        say(f"`t2s export` writes the feeds, and `t2s crawl --crawl {crawl}` goes on from here.")
    return 0


def _change(store: Store, crawl: str, args: argparse.Namespace) -> Change:
    """Only an example that the store lacks is fetched, or a Wikipedia category."""
    options, info = options_from(args, ["query", *names_in(TOPIC, SCORING)]), store.crawl(crawl)
    stored = {url: page for url in named_urls(options) if (page := _stored(store, crawl, url))}
    job = partial(redefine, unpacked(info.topic, info.knowledge), options, stored)
    if (missing := [url for url in named_urls(options) if url not in stored]) or options.wikipedia:
        return standalone_fetch(job, options_from(args), missing)
    return asyncio.run(job(None))


def _stored(store: Store, crawl: str, url: str) -> Document | None:
    if not (page := store.find(crawl, url) or store.find(crawl, canonical_url(url) or url)):
        return None
    return Document(
        url=page.url, title=page.title, text=store.text(page.id), language=page.language
    )


def _report(store: Store, crawl: str, before: Feeds) -> dict[str, object]:
    came, went = changes(store, crawl, before)
    options = store.options(crawl)
    examples = {
        name: [public_record(store.page(page), options=options) for page in pages[:EXAMPLES]]
        for name, pages in (("came_in", came), ("went_out", went))
    }
    counts = {"came_in": len(came), "went_out": len(went), "wanted": store.counts(crawl).wanted}
    return {"crawl": crawl, **counts, "examples": examples}
