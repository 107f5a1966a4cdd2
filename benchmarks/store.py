"""The store's cost: CPU and bytes for a page, then searches and views on a large store.

python -m benchmarks.store [--pages N] [--keep DIR]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from msgspec.structs import replace

from benchmarks.harvest_topics import SETS, topic_set
from benchmarks.ranking import known_items
from benchmarks.stores import CRAWL, build, indexed, wiki_pages
from t2s_project.search.model import Filters
from t2s_project.search.searcher import Searcher
from t2s_project.store.model import Selection
from t2s_project.store.records import Record, pack_body, pack_terms, pack_text, unpack_sketch
from t2s_project.store.store import FILE_NAME, Store

BATCH = 20  # records in one transaction
EXPORT = r"""
import re, sys, time
from t2s_project.cli.main import main

main(sys.argv[1:])
peak = re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]
print(f"{time.process_time():.0f} s of CPU, {int(peak) // 1024} MB")
"""


def milliseconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return 1000 * (time.process_time() - start)


def repacked(wiki: Store) -> tuple[list[Record], float]:
    """The store's records again, and the milliseconds that packing them took."""
    records, seconds = [], 0.0
    for page in wiki.pages(CRAWL):
        (headers, body), text, terms = (
            wiki.response(page.id),
            wiki.text(page.id),
            wiki.terms(page.id),
        )
        sketch, start = unpack_sketch(wiki.analysis(page.id).packed_terms), time.process_time()
        packed = {"body": pack_body(body), "text": pack_text(text)}
        packed["terms"] = pack_terms(terms, sketch)
        seconds += time.process_time() - start
        kept = ("url", "fetched_at", "title", "language", "relevance", "on_topic", "placement")
        fields = {name: getattr(page, name) for name in kept}
        records.append(Record(headers=headers, outlinks=wiki.outlinks(page.id), **fields, **packed))
    return records, 1000 * seconds


def copies(records: list[Record], pages: int) -> Iterator[Record]:
    """The records over and over under new URLs, each found through an earlier one."""
    chance, urls = random.Random(1), ["seed"]
    for number in range(pages):
        record = records[number % len(records)]
        url = f"{record.url}?copy={number // len(records)}"
        yield replace(record, url=url, found_via=chance.choice(urls))
        urls.append(url)


def fill(data: Path, wiki: Store, records: Iterator[Record]) -> None:
    with Store.open(data, create=True) as store:
        store.save_crawl(wiki.crawl(CRAWL))
        while batch := list(islice(records, BATCH)):
            store.add(CRAWL, batch)


def report_costs(data: Path, pages: int, spent: float) -> None:
    index = sum(file.stat().st_size for file in (data / "index").rglob("*"))
    print(
        f"{pages:,} pages: storing and indexing {spent / pages:.2f} ms a page; "
        f"SQLite {(data / FILE_NAME).stat().st_size / pages:,.0f} B, index {index / pages:,.0f} B"
    )


def report_searches(store: Store, queries: dict[str, list[str]]) -> None:
    searcher = Searcher(store)
    print(f"first search: {milliseconds(partial(searcher.search, 'first')):.0f} ms")
    mixed = [text for texts in queries.values() for text in texts[::4]]
    cases = {name: (texts, Filters()) for name, texts in queries.items()}
    cases["in a large cluster"] = mixed, Filters(clusters=("Science",))
    cases["on one host"] = mixed, Filters(hosts=("127.0.0.7",))
    for name, (texts, filters) in cases.items():
        times = [milliseconds(partial(searcher.search, text, filters)) for text in texts]
        print(
            f"{name:20} {len(times):3} queries: median {median(times):.0f} ms, "
            f"95% {quantiles(times, n=20)[-1]:.0f}, slowest {max(times):.0f}"
        )


def report_views(store: Store) -> None:
    science, last = Selection(cluster=("Science",)), store.page(store.count(CRAWL)).url
    views: dict[str, Callable[[], object]] = {
        "counts": lambda: store.counts(CRAWL),
        "cluster counts": lambda: store.cluster_counts(CRAWL),
        "a cluster's best 50": lambda: [*store.pages(CRAWL, science, order="relevance", limit=50)],
        "harvest curve": lambda: store.harvest(CRAWL),
        "found_via path": lambda: store.trail(CRAWL, last),
        "host counts": lambda: store.host_counts(CRAWL),
    }
    for name, view in views.items():
        print(f"{name:20} {milliseconds(view):.0f} ms")


def report_exports(data: Path, out: Path) -> None:
    """Peak memory is Linux's figure, in a process of its own."""
    for options in ([], ["--text", "markdown", "--chunks", "1500"]):
        words = ["export", "--all", "--data", data, "--out", out, *options]
        command = [sys.executable, "-c", EXPORT, *map(str, words)]
        done = subprocess.run(command, check=True, capture_output=True, text=True)
        print(f"{data.name}: export {' '.join(options)}: {done.stdout.strip()}")


def measure(folder: Path, pages: int) -> None:
    large = folder / f"large-{pages}"
    with Store.open(build(folder / "wiki", wiki_pages(), "science")) as wiki:
        queries = {
            "topics": [topic["query"] for name in SETS for topic in topic_set(name).values()]
        }
        for name, pairs in known_items(wiki).items():
            queries[name] = [text for text, _ in pairs[:60]]
        if not large.exists():
            records, packing = repacked(wiki)
            print(f"packing {packing / len(records):.2f} ms a page")
            for data, count in ((folder / "small", len(records)), (large, pages)):
                spent = milliseconds(partial(fill, data, wiki, copies(records, count)))
                report_costs(data, count, spent)
    with Store.open(large) as store:
        report_searches(indexed(store), queries)
        report_views(store)
    for data in (folder / "small", large):
        report_exports(data, folder / "feeds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="the large store's size")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the stores here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(args.keep or Path(scratch), args.pages)


if __name__ == "__main__":
    main()
