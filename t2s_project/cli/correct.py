"""t2s correct: correct pages' clusters or verdicts."""

import argparse
import sys
from pathlib import Path

from t2s_project.cli.output import say
from t2s_project.clusters.corrections import find_cluster, known_clusters
from t2s_project.clusters.refile import follow_answers
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import MAX_BYTES, Source, read_source
from t2s_project.reports.changes import change_lines, feeds_of
from t2s_project.reports.counts import some
from t2s_project.review.files import Entry, read_answers
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Correction
from t2s_project.store.store import Store

LISTED = 10  # corrections that are confirmed one by one


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="stored pages")
    parser.add_argument(
        "--cluster",
        metavar="PATH",
        help="where they belong, such as Science/Biology; the end of a path is enough if it is "
        "unique, and an unknown path makes a new cluster",
    )
    verdict = parser.add_mutually_exclusive_group()
    for flag, value in (("--on-topic", True), ("--off-topic", False)):
        words = f"the pages are {flag[2:].replace('-', ' ')}"
        verdict.add_argument(flag, dest="on_topic", action="store_const", const=value, help=words)
    parser.add_argument(
        "--from",
        dest="file",
        metavar="FILE",
        help="JSON lines or CSV with url, and on_topic or cluster; - reads standard input",
    )
    parser.add_argument(
        "--forget", action="store_true", help="withdraw the pages' corrections, or the file's"
    )
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")


def run(args: argparse.Namespace) -> int:
    source, entries = _entries(args)
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        before = feeds_of(store, crawl)
        with store.transaction():  # one bad line leaves everything as it was
            if args.forget:
                lines = _forget(store, crawl, entries)
            else:
                lines = _correct(store, crawl, entries, source)
        total = f"{'Withdrew' if args.forget else 'Took'} {some(len(entries), 'answer')}."
        say("\n".join(lines) if len(lines) <= LISTED else total)
        follow_answers(store, crawl)
        named = (store.page_at(crawl, entry.url) for entry in entries)
        corrected = {copy.id for page in named for copy in store.with_copies(page)}
        say("\n".join(change_lines(store, crawl, before, corrected)))
    return 0


def _entries(args: argparse.Namespace) -> tuple[Source | None, list[Entry]]:
    is_said = args.cluster is not None or args.on_topic is not None
    if args.file is None:
        if not args.urls:
            raise InputError("Give the pages' URLs, or --from FILE.")
        if args.forget == is_said:
            raise InputError(
                "Give --cluster PATH, --on-topic or --off-topic; or --forget by itself."
            )
        return None, [Entry(0, url, args.on_topic, args.cluster) for url in args.urls]
    if args.urls or is_said:
        raise InputError("With --from, the file gives the URLs and the answers.")
    if args.file == "-":
        source = Source("standard input", sys.stdin.buffer.read(MAX_BYTES))
    else:
        source = read_source(Path(args.file))
    return source, read_answers(source)


def _correct(store: Store, crawl: str, entries: list[Entry], source: Source | None) -> list[str]:
    known = known_clusters(store, crawl) if any(e.cluster is not None for e in entries) else set()
    lines: list[str] = []
    verdicts: dict[str, bool] = {}
    for entry in entries:
        try:
            page = store.page_at(crawl, entry.url)
            url, said = page.url, entry.on_topic
            path = None if entry.cluster is None else find_cluster(entry.cluster, known)
            if said is not None and verdicts.setdefault(url, said) != said:
                raise InputError(f"An earlier line says the opposite of {url}.")
        except InputError as error:
            raise source.error(str(error), entry.line) if source else error from None
        if source and said is not None and path == page.placement.path:
            path = None  # a page record with its verdict edited; the cluster is only repeated
        store.correct(crawl, Correction(url, path, said))
        if path:
            lines.append(
                f"{url} is now in {'the new cluster ' * (path not in known)}{'/'.join(path)}."
            )
        if said is not None:
            lines.append(f"{url} is now {'on' if said else 'off'} topic.")
    return lines


def _forget(store: Store, crawl: str, entries: list[Entry]) -> list[str]:
    lines: dict[str, str] = {}  # by the original's URL
    for entry in entries:
        page = store.page_at(crawl, entry.url)
        if (original := page.duplicate_of or page.url) in lines:
            continue
        if store.forget_correction(crawl, page.url):
            lines[original] = f"Forgot the correction of {page.url}."
        elif ModelAnswers(store, crawl).set(page.url, None):
            lines[original] = f"Forgot the model's answer on {page.url}."
        else:
            raise InputError(f"The crawl {crawl!r} has no correction of {page.url}.")
    return list(lines.values())
