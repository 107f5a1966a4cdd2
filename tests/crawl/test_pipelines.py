"""A project's own pipelines and middlewares around a page's item."""

from msgspec import msgpack

from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.topic import Definition
from t2s_project.knowledge.load import load_knowledge
from t2s_project.page.document import Document
from t2s_project.scoring.scorer import LinkFeatures, TrainingSample
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.store.store import Store
from tests.support.web import BIRDS, TAXES, prose, tree

RESHAPING = """
from dataclasses import dataclass

ITEM_PIPELINES = {"mine.ToDict": 100, "mine.Reshape": 700}


@dataclass
class Slim:
    title: str
    shelf: str


class ToDict:
    def process_item(self, item):
        return dict(item)


class Reshape:
    def process_item(self, item):
        if item["url"].endswith("/p1"):
            return Slim(item["title"], "top")
        if item["url"].endswith("/p2"):
            return None
        if item["url"].endswith("/p3"):
            raise scrapy.exceptions.DropItem("no")
        return {**item, "minutes": 3, "on_topic": False}
"""


def test_any_item_is_stored_and_a_page_that_vanishes_is_reported(shell, serve):
    web = serve(tree(9))
    run = shell.project(
        RESHAPING, query="birds", seed=web.url("/p0"), delay=0, out="feeds"
    ).finish()
    extras = {record["url"].rpartition("/")[2]: record["extra"] for record in shell.feeds()}
    assert extras == {f"p{n}": {"minutes": 3} for n in (0, 4, 5, 6, 7, 8)} | {
        "p1": {"shelf": "top"}
    }
    assert "not stored: 1 page (a pipeline returned no item)" in run.err
    assert "not stored: 1 page (a pipeline dropped it)" in run.err
    assert run.err.count("A pipeline has changed `on_topic`") == 1
    assert shell.failed() == {web.url("/p2"): "a pipeline returned no item"}


EDITING = f"""
from copy import deepcopy

ITEM_PIPELINES = {{"mine.Rewrite": 700}}


class Rewrite:
    def process_item(self, item):
        if item["url"].endswith("/p2"):
            return deepcopy(item)
        if item["url"].endswith("/p1"):
            item["title"], item["text"] = "Income tax", {prose(TAXES, 1)!r}
        return item
"""


def test_an_edit_renews_the_terms_the_verdict_and_the_cluster(shell, serve):
    web = serve(tree(3))
    shell.project(EDITING, "-O", "items.json", query="birds", seed=web.url("/p0"), delay=0).finish()
    assert shell.stored()["/p2"].on_topic
    page = shell.stored()["/p1"]
    with Store.open(shell.folder / "t2s-data") as store:
        terms = store.terms(page.id)
    assert "tax" in terms.title
    assert not {"bird", "owl", "nest"} & terms.counts.keys()
    assert not page.on_topic
    assert not any("bird" in concept.label.lower() for concept in page.placement.concepts)
    assert [hit["url"] for hit in shell.t2s("search", "payroll", "--json").rows] == [page.url]
    assert (shell.folder / "items.json").read_text().count('Birds", "scores"') == 2


INTERFERING = """
from t2s_project.spiders.t2s import T2SSpider as Base

DOWNLOADER_MIDDLEWARES = {"mine.Meddle": 560}


class Meddle:
    def process_response(self, request, response):
        if request.url.endswith("/p1") and "again" not in request.meta:
            return request.replace(meta=request.meta | {"again": True})
        if request.url.endswith("/p2"):
            raise scrapy.exceptions.IgnoreRequest
        if request.url.endswith("/p3"):
            return scrapy.Request(response.urljoin("/instead"), callback=print)
        return response


class Mine(Base):
    name = "mine"

    async def parse(self, response):
        yield {"url": response.url, "mine": True}
        if response.url.endswith("/p4"):
            raise ValueError
        if not response.url.endswith("/p5"):
            async for item in super().parse(response):
                yield item
"""


def test_every_lease_ends_whatever_the_projects_code_does(shell, serve):
    web = serve(tree(7, fan=6))
    run = shell.project(INTERFERING, spider="mine", query="birds", seed=web.url("/p0"), delay=0.2)
    run.finish(traceback=True)
    assert sorted(web.paths) == ["/instead", "/p0", "/p1", *(f"/p{n}" for n in range(1, 7))]
    assert min(web.gaps()) >= 0.2
    assert set(shell.stored()) == {"/p0", "/p1", "/p6"}
    assert shell.failed() == {
        web.url("/p2"): "dropped by a downloader middleware",
        web.url("/p3"): "dropped by a middleware",
        web.url("/p4"): "the spider raised ValueError",
    }
    assert "not stored: 1 page (the spider gave no item for it)" in run.err


SCRIPT = """
import sys
from scrapy.crawler import CrawlerProcess
from t2s_project.spiders.t2s import T2SSpider

process = CrawlerProcess({"ITEM_PIPELINES": {"loading.Load": 100}, "CONCURRENT_REQUESTS": 1})
process.crawl(T2SSpider, query="birds", seed=sys.argv[1], delay=0, allow_private=True, workers=2)
process.start()
"""
LOADING = """
import os
from itemloaders import ItemLoader


class Load:
    def process_item(self, item):
        loader = ItemLoader(item={**item, "process": os.getpid()})
        loader.replace_value("title", item["title"].upper())
        return loader.load_item()
"""


def test_a_scripts_settings_reach_its_worker_processes(shell, serve):
    web = serve(hosts=2, latency=0.2)
    web.pages = tree(50, at=lambda n: web.url(host=n % 2))
    (shell.folder / "script.py").write_text(SCRIPT)
    (shell.folder / "loading.py").write_text(LOADING)
    shell.start(web.url("/p0"), module="script").finish()
    titles = {page.title for page in shell.stored().values()}
    assert titles == {f"BIRDS {n}" for n in range(50)}


def test_an_edited_page_that_a_link_led_to_is_not_learned_as_a_seed():
    knowledge = load_knowledge()
    topic = compile_topic(TopicSpec(query="birds"), knowledge)
    analyzer = PageAnalyzer(Definition(knowledge, topic))
    document = Document(url="http://site.test/owls", title="Owls", text=prose(BIRDS, 1))
    page = analyzer.analyse(document, b"", {}, LinkFeatures(page=0.5, trail=1.0))
    analyzer.revise(page, "OWLS", document.text, "en")
    assert not msgpack.decode(page.assessment.sample, type=TrainingSample).is_seed
