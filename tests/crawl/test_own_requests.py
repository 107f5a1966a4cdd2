"""Requests from the user's own code, under the t2s spider."""

from t2s_project.config.settings import load_settings
from t2s_project.crawl.connect import existing_crawl
from tests.crawl.test_politeness import robots
from tests.support.processes import until
from tests.support.web import Answer, bird_page, in_turn, redirect, tree

FOLLOWING = """
from t2s_project.spiders.t2s import T2SSpider as Base


class Mine(Base):
    name = "mine"

    async def parse(self, response):
        async for item in super().parse(response):
            yield {**item, "tag": response.meta.get("tag")}
        if response.url.endswith("/p0"):
            for path in ("/private", "/extra", "/p0"):
                yield response.follow(path, meta=response.meta)
            for path in ("/private/2", "/p1", "/hop"):
                meta = response.meta | {"tag": "x"}
                yield response.follow(path, meta=meta, headers={"X-Mine": 1})
            yield response.follow("/private/3", self.other, meta=response.meta)

    def other(self, response):
        pass
"""


def test_a_copy_of_the_meta_passes_neither_robots_txt_nor_the_turn(shell, serve):
    pages = tree(3) | {"/extra": bird_page("e"), "/hop": redirect("/end"), "/end": bird_page("end")}
    web = serve(pages | {"/robots.txt": robots("User-agent: *\nDisallow: /private")})
    options = {"query": "birds", "seed": web.url("/p0"), "delay": 0.3, "out": "feeds"}
    run = shell.project(FOLLOWING, spider="mine", **options).finish()
    assert sorted(web.paths) == ["/end", "/extra", "/hop", "/p0", "/p1", "/p2"]
    assert min(web.gaps()) >= 0.3
    assert {hit.path for hit in web.log if "X-Mine" in hit.headers} == {"/p1", "/hop", "/end"}
    tags = {record["url"].rpartition("/")[2]: record["extra"]["tag"] for record in shell.feeds()}
    assert tags == {"p0": None, "p1": "x", "p2": None, "extra": None, "end": "x"}
    assert set(shell.failed()) == {web.url("/private"), web.url("/private/2")}
    assert "/private/3 is not requested: barred by robots.txt" in run.err


LOGIN = """
from t2s_project.spiders.t2s import T2SSpider as Base

ITEM_PIPELINES = {"mine.Fetching": 500}


class Fetching:
    @classmethod
    def from_crawler(cls, crawler):
        cls.crawler = crawler
        return cls()

    async def process_item(self, item):
        if item.get("url", "").endswith("/p1"):
            await self.crawler.engine.download_async(scrapy.Request(item["url"] + ".png"))
        return item


class Mine(Base):
    name = "mine"

    def __init__(self, site, **arguments):
        super().__init__(**arguments)
        self.site, self.start_urls = site, [f"{site}/p0"]

    async def start(self):
        yield scrapy.Request(
            f"{self.site}/login",
            method="POST",
            body="user=ann",
            headers={"X-Token": "t"},
            callback=self.logged_in,
            cb_kwargs={"who": "ann"},
        )

    def logged_in(self, response, who):
        yield {"welcome": who, "at": response.url}
"""


def test_a_login_is_sent_as_written_and_its_session_holds_for_the_crawl(shell, serve):
    def members_only(page):
        return lambda hit: page if hit.headers.get("Cookie") == "id=7" else Answer(status=403)

    web = serve({path: members_only(page) for path, page in tree(4).items()}, hosts=2)
    web.pages["/login"] = Answer(status=303, headers={"Location": "/in", "Set-Cookie": "id=7"})
    web.pages["/in"] = "Welcome"
    options = {"site": web.url(), "query": "birds", "delay": 0.2, "max_pages": 4}
    shell.project(LOGIN, "-O", "items.jsonl", spider="mine", **options).finish()
    login = web.log[1]
    assert (login.method, login.body, login.headers["X-Token"]) == ("POST", b"user=ann", "t")
    assert login.headers["User-Agent"].startswith("t2s-crawler/")
    assert web.paths[:3] == ["/login", "/in", "/p0"]
    assert "/p1.png" in web.paths
    assert [hit.path for hit in web.log].count("/robots.txt") == 1
    assert min(web.gaps()) >= 0.2
    assert len(shell.stored()) == 4
    assert '"welcome": "ann"' in (shell.folder / "items.jsonl").read_text()


INSISTING = """
from t2s_project.spiders.t2s import T2SSpider as Base


class Mine(Base):
    name = "mine"

    def __init__(self, site):
        super().__init__(query="birds", delay=0.3, workers=2, out="feeds")
        self.site = site

    async def start(self):
        if not self.settings["T2S_CHILD"]:
            yield scrapy.Request(f"{self.site}/p0")

    async def parse(self, response):
        if "captcha" in response.text:
            yield response.request.replace(dont_filter=True)
            return
        async for item in super().parse(response):
            yield item
        for number in range(30 * response.url.endswith("/p0")):
            yield response.follow(f"/own{number}", headers={"X-Key": "k"})
"""


def test_own_requests_try_again_stop_with_the_crawl_and_are_never_sent_bare(shell, serve):
    web = serve({f"/own{n}": bird_page(f"own{n}") for n in range(30)})
    web.pages["/p0"] = in_turn("A captcha", bird_page(0))
    run = shell.project(INSISTING, spider="mine", site=web.url())
    until(lambda: len(web.paths) > 2)
    with existing_crawl(load_settings(), shell.folder / "t2s-data", "birds") as frontier:
        until(lambda: frontier.has_seen(web.url("/own29")))  # a stopped crawl would refuse it
    assert shell.t2s("status", "--json").rows[0]["engines"] == []
    shell.t2s("stop")
    sent = len(web.paths)
    run.finish()
    assert len(web.paths) <= sent + 2
    shell.t2s("crawl")
    assert web.paths[:2] == ["/p0", "/p0"]
    assert all("X-Key" in hit.headers for hit in web.log if "/own" in hit.path)
    assert len(shell.failed()) + len(shell.stored()) == 31


ASKING = """
from t2s_project.spiders.t2s import T2SSpider as Base

DUPEFILTER_CLASS = "FILTER.RFPDupeFilter"


class Mine(Base):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.arguments["seed"] + "/start", self.other)
        yield scrapy.Request(self.arguments["seed"] + "/login", self.other, method="POST")

    async def parse(self, response):
        async for item in super().parse(response):
            yield item
        yield response.follow("/once", self.other)
        yield response.follow("/always", self.other, dont_filter=True)

    def other(self, response):
        pass
"""


def test_scrapy_rediss_dupefilter_holds_over_runs_until_a_refresh(shell, serve):
    web, source = serve(tree(3, fan=1)), ASKING.replace("FILTER.", "scrapy_redis.dupefilter.")
    options = {"spider": "mine", "query": "birds", "seed": web.url("/p0"), "delay": 0}
    counts = []
    for more in ({"max_pages": 2}, {"max_pages": 3}, {"refresh": 1}):
        shell.project(source, **options, **more).finish()
        counts.append([*map(web.paths.count, ("/once", "/always", "/p0/start", "/p0/login"))])
    assert counts == [[1, 2, 1, 1], [1, 3, 1, 2], [2, 6, 2, 3]]


def test_each_scheduled_refresh_sends_the_users_requests_again(shell, serve):
    web, source = serve(tree(2)), ASKING.replace("FILTER.", "scrapy.dupefilters.")
    options = {"query": "birds", "seed": web.url("/p0"), "delay": 0, "every": "1s"}
    run = shell.project(source, spider="mine", **options)
    until(lambda: web.paths.count("/p1") >= 3)
    shell.t2s("stop")
    run.finish()
    assert 2 <= web.paths.count("/once") <= web.paths.count("/p0")


RETURNING = """
from t2s_project.spiders.t2s import T2SSpider as Base


class Mine(Base):
    name = "mine"

    async def parse(self, response):
        self.crawler.signals.connect(self.dropped, scrapy.signals.request_dropped)
        async for item in super().parse(response):
            yield item
        yield response.follow("/p0#top")
        yield response.follow("/unlinked", headers={"X-Key": "k"})

    def dropped(self, request):
        print("dropped", request.url.rpartition("/")[2])
"""


def test_the_dupefilter_drops_requests_for_pages_that_the_frontier_has_seen(shell, serve):
    web = serve(tree(3, fan=1) | {"/unlinked": bird_page(9)})
    options = {"spider": "mine", "query": "birds", "seed": web.url("/p0"), "delay": 0}
    runs = [shell.project(RETURNING, max_pages=pages, **options).finish() for pages in (2, 9)]
    assert sorted(web.paths) == ["/p0", "/p1", "/p2", "/unlinked"]
    assert "dropped p0#top" in runs[0].out + runs[1].out
