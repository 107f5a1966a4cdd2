import random

import pytest
from msgspec import msgpack

from t2s_project.clusters.refile import refile
from t2s_project.config.spec import TopicSpec
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge, pack
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.page.document import Document
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.store.model import CrawlInfo
from t2s_project.store.records import Record, pack_body, pack_terms, pack_text
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import fingerprint


def _names(*paths, concepts=()):
    found = {tuple(p.split("/"))[:depth] for p in paths for depth in range(1, p.count("/") + 2)}
    return Knowledge(tuple(map(TaxonomyClass, sorted(found))), tuple(concepts))


@pytest.fixture(scope="session")
def names():
    """Makes a taxonomy of bare names from paths."""
    return _names


class Desk:
    """Files single texts."""

    def __init__(self, knowledge, strategy="t2s"):
        self.analyzer = Analyzer(knowledge, paper=strategy == "paper")
        self.filer = Filer(knowledge, self.analyzer, strategy=strategy)

    def terms(self, text, title="", language="en"):
        return self.analyzer.page_terms(Document(url="", title=title, text=text, language=language))

    def place(self, text, title="", language="en"):
        terms = self.terms(text, title, language)
        return self.filer.place(terms, self.filer.match(terms))

    def cluster(self, text, title="", language="en"):
        return "/".join(self.place(text, title, language).path)


@pytest.fixture(scope="session")
def desk():
    return Desk


@pytest.fixture(scope="session")
def shipped():
    return Desk(load_knowledge())


@pytest.fixture(scope="session")
def pages():
    """Makes pages that each use most of some words: {url: text}."""

    def make(name, words, count, always=""):
        chance, words = random.Random(name), words.split()
        texts = (chance.sample(words, len(words) * 4 // 5) for _ in range(count))
        return {
            f"http://site.test/{name}/{n}": ". ".join([*always.split(), *text, *text[:2]]) + "."
            for n, text in enumerate(texts)
        }

    return make


class Crawl:
    """A stored crawl of given texts."""

    def __init__(self, store, knowledge, query):
        self.store, self.data = store, store.data
        topic = compile_topic(TopicSpec(query=query), knowledge)
        self._analyzer, self._filer = Analyzer(knowledge, topic.phrases), None
        store.save_crawl(CrawlInfo("c", query, msgpack.encode(topic), pack(knowledge)))

    def filed_under(self, knowledge):
        """Later pages bring the features that a worker with this knowledge would store."""
        self._filer = Filer(knowledge, self._analyzer)
        return self

    def add(self, texts, body=b"", **fields):
        self.store.add("c", [self._record(*item, body, fields) for item in texts.items()])
        return self

    def refile(self):
        refile(self.store, "c")
        return self.clusters()

    def clusters(self):
        return {page.url: "/".join(page.placement.path) for page in self.store.pages("c")}

    def page(self, url):
        return self.store.find("c", url)

    def _record(self, url, text, body, fields):
        terms = self._analyzer.page_terms(document := Document(url=url, text=text, language="en"))
        features = self._filer.file(terms, self._filer.match(terms))[1] if self._filer else b""
        packed = {"text": pack_text(text), "body": pack_body(body)}
        packed["terms"] = pack_terms(terms, features=features)
        headers = {"content-type": "text/html"}
        fields = {"fetched_at": 1.0, "fingerprint": fingerprint(document, terms).packed} | fields
        return Record(url=url, language="en", headers=headers, **packed, **fields)


@pytest.fixture
def crawl(tmp_path):
    """Makes crawls, each in a folder of its own."""
    stores = []

    def make(knowledge, query="birds"):
        stores.append(Store.open(tmp_path / f"data{len(stores)}", create=True))
        return Crawl(stores[-1], knowledge, query)

    yield make
    for store in stores:
        store.close()
