"""The clusters that grow, and the suggestions for the ontology.

python -m benchmarks.clusters none         labelled pages without a taxonomy
python -m benchmarks.clusters stability    how many pages move when a crawl changes a little
python -m benchmarks.clusters manuals      the share of four crawls' pages under Computers
python -m benchmarks.clusters read         ten crawls' first suggestions, to be read
"""

import argparse
import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import log
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import filing_corpora as corpora
from benchmarks import harvest, webs
from benchmarks.filing import CRAWL, crawled, records, refiled
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.metadata.suggest import suggest
from t2s_project.scoring.filing.filer import Filer
from t2s_project.store.model import Selection
from t2s_project.store.results import grown_clusters
from t2s_project.store.store import Store

# The web, the query and the budget.
READ = (
    ("wiki", "birds", 400),
    ("wiki", "astronomy", 300),
    ("campus", "computational geometry", 450),
    ("python", "Python programming", 500),
    ("postgresql", "replication and backup", 200),
    ("campus", "machine learning", 600),
    ("wiki", "mammals", 400),
    ("wiki", "chemistry", 400),
    ("postgresql", "SQL queries and indexes", 400),
    ("campus", "cryptography and computer security", 450),
)
KEPT = Selection(wanted=True)


def mutual_information(one: Sequence[Hashable], other: Sequence[Hashable]) -> float:
    """Normalised by the mean of the two entropies."""

    def entropy(labels: Sequence[Hashable]) -> float:
        return -sum(n / len(labels) * log(n / len(labels)) for n in Counter(labels).values())

    apart = entropy(one) + entropy(other)
    return 2 * (apart - entropy(list(zip(one, other, strict=True)))) / apart


def _corpora() -> Iterator[tuple[str, corpora.Corpus]]:
    yield from ((name, corpora.campus(name)) for name in ("campus", "campus-more"))
    yield from ((name, corpora.manual(name)) for name in corpora.MANUALS)


def _paths(store: Store) -> dict[str, tuple[str, ...]]:
    refiled(store)
    return {page.url: page.placement.path for page in store.pages(CRAWL)}


def none() -> None:
    for name, corpus in _corpora():
        with crawled(corpus.documents, load_knowledge(Path("none"))) as store:
            roots = [path[0] for path in _paths(store).values()]
        score = mutual_information(roots, [row[0] for row in corpus.labels])
        print(f"{name:12} NMI {score:.3f} in {len(set(roots))} roots:", dict(Counter(roots)))


def stability() -> None:
    """Filed without some of the pages, and then with them."""
    knowledge = load_knowledge()
    filer = Filer(knowledge, Analyzer(knowledge))
    for name, corpus in _corpora():
        documents = random.Random(0).sample(corpus.documents, len(corpus.documents))
        for share in (0.02, 0.1):
            new = round(share * len(documents))
            with crawled(documents[new:], knowledge) as store:
                before, names = _paths(store), set(grown_clusters(store, CRAWL))
                store.add(CRAWL, records(documents[:new], filer))
                after = _paths(store)
                lasting = len(names & set(grown_clusters(store, CRAWL)))
            stayed = sum(after[url] == path for url, path in before.items()) / len(before)
            print(f"{name:12} {share:4.0%} new: {stayed:.3f} stay; {lasting} of {len(names)} names")


@contextmanager
def _crawl(task: webs.Task) -> Iterator[tuple[Store, str]]:
    with TemporaryDirectory() as folder:
        harvest.crawl(task, harvest.CRAWLERS["t2s"].command, Path(folder))
        with Store.open(Path(folder, "data")) as store:
            yield store, store.choose_crawl(None)


def manuals() -> None:
    roots = Counter[str]()
    for task in webs.tasks("checks"):
        with _crawl(task) as (store, crawl):
            own = Counter(page.placement.path[0] for page in store.pages(crawl, KEPT))
        print(task.query, dict(own))
        roots += own
    print(f"{roots['Computers'] / roots.total():.3f} of {roots.total()} pages are under Computers")


def read() -> None:
    for web, query, budget in READ:
        with _crawl(replace(webs.any_task(web, query), budget=budget)) as (store, crawl):
            print(f"\n== {query}")
            print("; ".join(found.claim.sentence() for found in suggest(store, crawl)[:20]))


def main() -> None:
    parts = {part.__name__: part for part in (none, stability, manuals, read)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
