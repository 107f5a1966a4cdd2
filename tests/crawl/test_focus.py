"""A project's own spiders, focused by T2S_QUERY."""

import json
import shutil
from contextlib import closing

import pytest

from tests.support.processes import Shell, until
from tests.support.web import Answer, bird_page, hang_up, html, redirect, tax_page

PROJECT = """
import json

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


class Member(Plain):
    name = "member"
    custom_settings = {"COOKIES_ENABLED": False}  # Scrapy's would download the Public Suffix List

    def parse(self, response):
        yield from response.follow_all(css="a", headers={"Cookie": response.headers["Set-Cookie"]})

    async def start(self):
        yield scrapy.Request(self.site + "/", **json.loads(self.login))


class Asking(Plain):
    name = "asking"

    def parse(self, response):
        yield scrapy.Request(response.url, self.answered, method="POST")

    def answered(self, response):
        yield seen(response)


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
    assert found["/owls"]["kind"] == "article"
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


def stores(shell, web, spider="plain", **more):
    settings = {"T2S_QUERY": "birds", "T2S_OUT": "feeds", "RETRY_TIMES": 0} | more
    return shell.project(PROJECT, spider=spider, site=web.url(), **settings)


def paths_in(shell, folder="feeds"):
    return {"/" + record["url"].split("/", 3)[3] for record in shell.feeds(folder)}


def test_a_page_that_is_gone_leaves_the_feeds(shell, serve):
    gone = {
        "/missing": Answer(status=404),
        "/unlinked": Answer(status=410),
        "/hidden": html("Birds", "Private.", head='<meta name="robots" content="noindex">'),
        "/moved": redirect("/new", 301),
    }
    kept = {"/broken": Answer(status=500), "/away": redirect("/ok0", 302), "/down": hang_up}
    kept["/members"] = redirect("/login?next=/members", 301)
    paths = [*gone, *kept, "/orphan", *(f"/ok{n}" for n in range(8))]
    web = serve({"/": bird_page("", paths)} | {path: bird_page(path) for path in paths})
    stores(shell, web).finish()
    assert paths_in(shell) == {"/", *paths}
    linked = [path for path in paths if path not in ("/unlinked", "/orphan")]
    web.pages |= gone | kept | {"/": bird_page("", linked), "/new": bird_page("/moved")}
    run = stores(shell, web)
    assert run.popen.wait(150) == 0, run.err
    assert paths_in(shell) == {"/", "/new", *paths} - gone.keys()
    shell.t2s("export", "--since", "last", "--out", "changes")
    assert sum(record["change"] == "gone" for record in shell.feeds("changes")) == len(gone)


def test_a_site_that_vanishes_is_believed_in_the_second_run(shell, serve):
    paths = [f"/{n}" for n in range(4)]
    web = serve({"/": bird_page("", paths)} | {path: bird_page(path) for path in paths})
    stores(shell, web).finish()
    web.pages.clear()
    assert "5 seem to have vanished" in stores(shell, web).finish().err
    assert len(shell.feeds()) == 5
    stores(shell, web).finish()
    assert shell.feeds() == []


@pytest.mark.parametrize(
    "login",
    [{}, {"cookies": {"id": "1"}}, {"headers": {"X-Api-Key": "1"}}, {"method": "POST"}],
)
def test_pages_from_behind_a_login_are_private(shell, serve, login):
    cookie = {"Set-Cookie": "visitor=1"}
    front = Answer(bird_page("", ["/a"]), headers=cookie)
    web = serve({"/": front, "/a": Answer(bird_page("a"), headers=cookie)})
    stores(shell, web, "member", login=json.dumps(login)).finish()
    files = [shell.folder / "t2s-data/store.sqlite", *(shell.folder / "feeds").rglob("*.jsonl")]
    assert [bool(file.stat().st_mode & 0o077) for file in files] == [not login] * 2


def test_the_answer_to_a_form_is_scored_and_leaves_the_page_at_its_address(shell, serve):
    web = serve({"/": lambda hit: bird_page("owls") if hit.method == "GET" else tax_page(1)})
    options = {"spider": "asking", "site": web.url(), "T2S_QUERY": "birds", "T2S_OUT": "feeds"}
    shell.project(PROJECT, "-O", "items.jsonl", **options).finish()
    assert not items(shell)["/"]["on_topic"]
    assert [record["title"] for record in shell.feeds()] == ["Birds owls"]


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_two_processes_share_their_feeds(shell, serve, folder):
    paths = [f"/{n}" for n in range(6)]
    webs = [
        serve({"/": bird_page(name, paths)} | {path: bird_page(name + path) for path in paths})
        for name in "ab"
    ]
    (shell.folder / folder).mkdir(exist_ok=True)
    with closing(Shell(shell.folder / folder, forks=True)) as other:
        out = shell.folder / "feeds"
        runs = [stores(at, web, T2S_OUT=out) for at, web in zip((shell, other), webs, strict=True)]
        for run in runs:
            run.finish()
    assert len(shell.feeds()) == 14


def test_feeds_are_not_taken_from_another_data_folder_while_it_is_there(shell, web):
    stores(shell, web, T2S_DATA="first").finish()
    web.log.clear()
    assert "Set T2S_DATA to that one" in stores(shell, web, T2S_DATA="second").finish(1).err
    assert (web.log, len(shell.feeds())) == ([], 1)
    shutil.rmtree(shell.folder / "first")
    stores(shell, web, T2S_DATA="second").finish()


@pytest.mark.parametrize(
    ("spider", "words", "cause"),
    [
        ("plain", ["-O", "cl/%(cluster)s.jsonl"], "set T2S_OUT to a folder"),
        ("t2s", ["-O", "ok.jsonl", "-O", "%(team)s/%(cluster)s.jsonl"], "cannot fill in %(team)s"),
        ("t2s", ["-O", "mine.py/%(cluster)s.jsonl"], "is not a folder"),
        ("plain", ["-O", "ok.jsonl", "-O", "%(name)d.jsonl"], "cannot fill in %(name)d"),
        ("plain", ["-O", "nowhere://bucket/x.jsonl"], "cannot write the feeds"),
        ("plain", ["-o", "mine.py:jsonl", "-s", "FEED_MODE=create"], "mine.py exists"),
        ("plain", ["-O", "mine.py/x.jsonl"], "is not a folder"),
        ("plain", ["-s", "T2S_OUT=gs://bucket/feeds"], "Give a local path"),
        ("t2s", ["-a", "data=gs://bucket/data"], "Give a local path"),
    ],
)
def test_results_that_would_be_lost_are_refused_at_the_start(shell, web, spider, words, cause):
    start = {"seed" if spider == "t2s" else "site": web.url(), "MAX_IDLE_TIME_BEFORE_CLOSE": 0}
    run = shell.project(PROJECT, *words, spider=spider, T2S_QUERY="birds", **start)
    assert cause in run.finish(1).err
    written = {path.name for path in shell.folder.iterdir()} - {"mine.py", "__pycache__"}
    assert (web.log, written) == ([], set())


def test_a_feed_whose_parameters_are_known_is_written(shell, web):
    words = "-O", "%(name)s/%(time)s.jsonl"
    shell.project(PROJECT, *words, spider="plain", site=web.url(), T2S_QUERY="birds").finish()
    assert len(shell.feeds("plain")) == 11
