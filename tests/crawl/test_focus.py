"""A project's own spiders, focused by T2S_QUERY."""

import json

import pytest

from tests.support.processes import until
from tests.support.web import Answer, bird_page, html, tax_page

PROJECT = """
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider
from scrapy_redis.spiders import RedisSpider

CONCURRENT_REQUESTS = 1
MAX_IDLE_TIME_BEFORE_CLOSE = 1


def seen(response):
    return {"url": response.url, "t2s": response.meta.get("t2s")}


class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.site + "/")

    def parse(self, response):
        yield seen(response)
        yield from response.follow_all(css="a")


class Pushed(RedisSpider):
    name = "pushed"
    parse = Plain.parse

    def make_request_from_data(self, data):
        return scrapy.Request(data.decode())


class Rules(CrawlSpider):
    name = "rules"
    rules = [Rule(LinkExtractor(), "page", follow=True)]
    start = Plain.start

    def page(self, response):
        yield seen(response)


class Mapped(SitemapSpider):
    name = "mapped"

    def __init__(self, site):
        super().__init__(sitemap_urls=[site + "/sitemap.xml"])

    def parse(self, response):
        yield seen(response)
"""
REDIS = {
    "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
}


@pytest.fixture
def web(serve):
    pages = {f"/tax-law-{n}": tax_page(n) for n in range(4)}
    pages |= {"/owls": bird_page("owls")} | {f"/tax-law-{n}": tax_page(n) for n in range(4, 9)}
    web = serve(pages | {"/": html("Index", "Our pages.", [(path, path[1:]) for path in pages])})
    entries = "".join(f"<url><loc>{web.url(path)}</loc></url>" for path in pages)
    web.pages["/sitemap.xml"] = Answer(
        f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"}
    )
    return web


def items(shell):
    lines = (shell.folder / "items.jsonl").read_text().splitlines()
    return {"/" + item["url"].split("/", 3)[3]: item["t2s"] for item in map(json.loads, lines)}


@pytest.mark.parametrize("spider", ["plain", "rules", "mapped", "pushed"])
def test_the_link_on_the_topic_is_followed_early(shell, web, redis_server, spider):
    redis_server.client().lpush("pushed:start_urls", web.url("/"))
    settings = REDIS | {"REDIS_URL": redis_server.url} if spider == "pushed" else {}
    options = {"spider": spider, "site": web.url(), "T2S_QUERY": "birds", **settings}
    shell.project(PROJECT, "-O", "items.jsonl", **options).finish()
    assert web.paths.index("/owls") <= 2
    found = items(shell)
    assert found["/owls"]["on_topic"] and found["/owls"]["cluster"].endswith("Birds")
    assert found["/owls"]["scores"]["t2s"] > 0 and found["/tax-law-1"]["relevance"] < 0.5
    assert not (shell.folder / "t2s-data").exists()


def test_without_a_topic_nothing_changes(shell, web):
    run = shell.project(PROJECT, "-O", "items.jsonl", spider="plain", site=web.url()).finish()
    assert set(items(shell).values()) == {None}
    assert "t2s_project.focus" not in run.err and "ScrapyPriorityQueue" not in run.err


def test_its_pages_reach_a_store_and_feeds_if_it_asks(shell, web):
    options = {"spider": "rules", "site": web.url(), "T2S_QUERY": "birds", "T2S_OUT": "feeds"}
    for _ in range(2):
        assert "11 pages in t2s-data, 1 on topic" in shell.project(PROJECT, **options).finish().err
    assert [(r["url"], r["found_via"]) for r in shell.feeds()] == [(web.url("/owls"), web.url("/"))]
    assert shell.t2s("search", "owl", "--json").rows[0]["url"] == web.url("/owls")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"T2S_MAX_PAGES": 3}, "CLOSESPIDER_PAGECOUNT"), ({"T2S_TAXONOMY": "no.txt"}, "no.txt")],
)
def test_a_setting_that_cannot_work_ends_it_at_the_start(shell, web, setting, cause):
    run = shell.project(PROJECT, spider="plain", site=web.url(), T2S_QUERY="birds", **setting)
    assert cause in run.finish(1).err
    assert web.log == []


def test_a_spider_that_waits_for_more_has_stored_its_pages(shell, web, redis_server):
    redis_server.client().lpush("pushed:start_urls", web.url("/owls"), web.url("/tax-law-1"))
    settings = REDIS | {"REDIS_URL": redis_server.url, "MAX_IDLE_TIME_BEFORE_CLOSE": 0}
    shell.project(PROJECT, spider="pushed", T2S_QUERY="birds", T2S_DATA="t2s-data", **settings)
    until(lambda: len(web.paths) == 2)
    assert until(lambda: len(shell.stored()) == 2)
