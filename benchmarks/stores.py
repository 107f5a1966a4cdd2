"""Stores for the ranking and store benchmarks, made by the product's own code without a network."""

import html
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.reference import SHARED, refweb
from t2s_project.clusters.refile import refile
from t2s_project.config.spec import Strategy, TopicSpec
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.topic import Definition
from t2s_project.knowledge import load
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.indexer import index
from t2s_project.store.store import FILE_NAME, CrawlInfo, Store

CRAWL = "benchmark"
HEADERS = {"content-type": "text/html; charset=utf-8"}
SUBJECTS = SHARED / "refweb" / "subjects.txt"
CRANFIELD = SHARED / "data" / "cranfield"

Pages = Iterable[tuple[str, bytes]]


def wiki_pages() -> Iterator[tuple[str, bytes]]:
    wiki = refweb().Wiki(hosts=32)
    for name in wiki.labels:
        url = wiki.url(name, 8700)
        yield url, wiki.route(url, 8700)[2]


def cranfield_pages() -> Iterator[tuple[str, bytes]]:
    for item in map(json.loads, (CRANFIELD / "documents.jsonl").read_text().splitlines()):
        title, text = html.escape(item["title"]), html.escape(item["text"])
        page = f'<html lang="en"><title>{title}</title><main><p>{text}</p></main></html>'
        yield f"http://cranfield.example/{item['id']}", page.encode()


def build(
    data: Path, pages: Pages, query: str, taxonomy: Path | None = None, strategy: Strategy = "t2s"
) -> Path:
    """Analyse, store and file the pages as a crawl would, unless that has been done."""
    if (data / FILE_NAME).exists():
        return data
    knowledge = load.load_knowledge(taxonomy)
    topic = compile_topic(TopicSpec(query=query, strategy=strategy), knowledge)
    page_analyzer = PageAnalyzer(Definition(knowledge, topic))
    records = filter(
        None, (page_analyzer.record(url, body, HEADERS, "seed") for url, body in pages)
    )
    with Store.open(data, create=True) as store:
        store.save_crawl(CrawlInfo(CRAWL, query, *page_analyzer.definition.packed()))
        while batch := list(islice(records, 100)):
            store.add(CRAWL, batch)
        refile(store, CRAWL)
    return data


def indexed(store: Store) -> Store:
    """After `t2s index`."""
    for step in index(StoredCorpus(store)):
        sum(step.work)
    return store
