"""Ranking quality: topic queries over the wiki, ad hoc queries on Cranfield, and known items.

python -m benchmarks.ranking [--keep DIR]
"""

import argparse
import math
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from benchmarks.harvest_topics import SETS, topic_set
from benchmarks.reference import refweb
from benchmarks.stores import (
    CRANFIELD,
    CRAWL,
    SUBJECTS,
    build,
    cranfield_pages,
    indexed,
    wiki_pages,
)
from t2s_project.knowledge.readers.lines import read_queries
from t2s_project.search.searcher import Searcher
from t2s_project.store.store import Store

KNOWN_ITEMS = 200

Search = Callable[[str, int], list[str]]  # a query and a limit to the names of pages


def searching(store: Store, name_of: Callable[[str], str], model: str | None) -> Search:
    searcher = Searcher(indexed(store) if model is None else store, model)
    return lambda text, limit: [
        name_of(h.page.url) for h in searcher.search(text, limit=limit).hits
    ]


def r_precision(search: Search, topics: str) -> float:
    wiki, shares = refweb().Wiki(), []
    for topic in topic_set(topics).values():
        relevant = wiki.relevant(topic["labels"])
        found = relevant.intersection(search(topic["query"], len(relevant)))
        shares.append(len(found) / len(relevant))
    return mean(shares)


def ndcg(search: Search) -> float:
    """At 10, with linear gains."""
    gains: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for line in (CRANFIELD / "qrels.txt").read_text().splitlines():
        query, _, document, gain = line.split()
        gains[query][document] = max(int(gain), 0)

    def dcg(values: list[int]) -> float:
        return sum(value / math.log2(rank) for rank, value in enumerate(values[:10], 2))

    return mean(
        dcg([gains[query].get(name, 0) for name in search(text, 10)])
        / dcg(sorted(gains[query].values(), reverse=True))
        for query, text in read_queries(CRANFIELD / "queries.tsv")
    )


def known_items(store: Store) -> dict[str, list[tuple[str, str]]]:
    """Queries for one article each: its title, and three long words that it repeats."""
    chance = random.Random(1)
    queries = defaultdict(list)
    for page in chance.sample(list(store.pages(CRAWL, order="url")), KNOWN_ITEMS):
        name = refweb().article(page.url)
        queries["title"].append((page.title, name))
        words = Counter(re.findall(r"[a-z]{7,}", store.text(page.id).lower()))
        repeated = [word for word, _ in words.most_common(15) if word not in page.title.lower()]
        if len(repeated) >= 3:
            queries["three words"].append((" ".join(chance.sample(repeated, 3)), name))
    return queries


def wiki_row(label: str, search: Search, known: dict[str, list[tuple[str, str]]]) -> None:
    figures = [r_precision(search, topics) for topics in SETS]
    figures += [mean(search(text, 1) == [name] for text, name in pairs) for pairs in known.values()]
    print(f"{label:24}" + "".join(f"{figure:12.3f}" for figure in figures), flush=True)


def measure(folder: Path) -> None:
    print(f"{'':24}" + "".join(f"{name:>12}" for name in (*SETS, "title", "three words")))
    for label, name, taxonomy, strategy, model in (
        ("t2s, shipped taxonomy", "wiki", None, "t2s", None),
        ("t2s, no model", "wiki", None, "t2s", "none"),
        ("t2s, subjects.txt", "subjects", SUBJECTS, "t2s", "none"),
        ("paper, subjects.txt", "subjects-paper", SUBJECTS, "paper", "none"),
    ):
        with Store.open(build(folder / name, wiki_pages(), "science", taxonomy, strategy)) as store:
            known = known_items(store)
            wiki_row(label, searching(store, refweb().article, model), known)
    wiki_row("BM25 (reference search)", refweb().Wiki().search, known)
    for label, name, strategy, model in (
        ("t2s", "cranfield", "t2s", None),
        ("t2s, no model", "cranfield", "t2s", "none"),
        ("paper", "cranfield-paper", "paper", "none"),
    ):
        data = build(folder / name, cranfield_pages(), "aeronautics", strategy=strategy)
        with Store.open(data) as store:
            figure = ndcg(searching(store, lambda url: url.rpartition("/")[2], model))
        print(f"Cranfield nDCG@10, {label}: {figure:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the stores here")
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args().keep or Path(scratch))


if __name__ == "__main__":
    main()
