"""Scrapy's and scrapy-redis's settings are honoured, or refused with the reason."""

import pytest
from scrapy.crawler import Crawler

from t2s_project.addon import Addon
from t2s_project.config.options import Options
from t2s_project.config.settings import load_settings, warn_of_unknown
from t2s_project.crawl.plan import Plan, amended
from t2s_project.crawl.stock import REFUSED, REQUIRED, check_settings
from t2s_project.errors import InputError
from t2s_project.spiders.t2s import T2SSpider
from tests.crawl.test_politeness import robots
from tests.support.processes import ROOT
from tests.support.web import Answer, bird_page, redirect, tree

PROJECT = """
from t2s_project.spiders.t2s import T2SSpider as Base

USER_AGENT = "shelfbot/2.0"
DEPTH_LIMIT = 1
DOWNLOAD_DELAY = 0
RETRY_TIMES = 1
RETRY_HTTP_CODES = [418]
REDIRECT_MAX_TIMES = 1
REFERER_ENABLED = True
SCHEDULER = "scrapy_redis.scheduler.Scheduler"
DUPEFILTER_CLASS = "scrapy_redis.dupefilter.RFPDupeFilter"
SCHEDULER_PERSIST = True
REDIS_START_URLS_KEY = "%(name)s:seeds"


class Mine(Base):
    name = "mine"
    allowed_domains = ["127.0.0.1"]
"""


def test_a_scrapy_redis_projects_settings_hold(shell, serve, redis_server):
    web = serve(tree(3, fan=1), hosts=2)
    links = ["/p1", "/mine", "/teapot", "/broken", "/a", web.url("/p1", host=1)]
    web.pages |= {"/p0": bird_page(0, links), "/teapot": Answer(status=418)}
    web.pages |= {"/broken": Answer(status=500), "/a": redirect("/b"), "/b": redirect("/c")}
    web.pages["/robots.txt"] = robots("User-agent: shelfbot\nDisallow: /mine")
    redis_server.client().lpush("mine:seeds", web.url("/p0"))
    options = {"query": "birds", "allow_private": 1, "data": "t2s-data"}
    shell.project(PROJECT, spider="mine", REDIS_URL=redis_server.url, **options).finish()
    assert sorted(web.paths) == ["/a", "/b", "/broken", "/p0", "/p1", "/teapot", "/teapot"]
    assert {(h.host, h.headers["User-Agent"]) for h in web.log} == {("127.0.0.1", "shelfbot/2.0")}
    assert next(h for h in web.log if h.path == "/p1").headers["Referer"] == web.url("/p0")
    shell.t2s("crawl", "--max-depth", 2)
    assert (web.paths[7:], web.log[-1].headers["User-Agent"]) == (["/p2"], "shelfbot/2.0")


def test_a_refusal_comes_before_any_request(shell, serve):
    web = serve(tree(1))
    run = shell.scrapy(query="birds", seed=web.url("/p0"), SCHEDULER_FLUSH_ON_START=1).finish(1)
    assert "SCHEDULER_FLUSH_ON_START: A crawl stays in Redis until `t2s forget`." in run.err
    assert web.log == []


OTHER = {"HTTPCACHE_ENABLED": 1, "TWISTED_REACTOR_ENABLED": 0}


def checked(**given):
    settings = Crawler(T2SSpider, given).settings
    Addon().update_settings(settings)
    check_settings(settings)


@pytest.mark.parametrize("name", [*REFUSED, *REQUIRED, "SCHEDULER"])
def test_each_refusal_names_its_setting_and_is_in_the_manual(name):
    with pytest.raises(InputError, match=f"{name}: "):
        checked(**{name: False if name in REQUIRED else OTHER.get(name, 7)})
    assert f"`{name}`" in (ROOT / "docs/scrapy.md").read_text()


def test_stock_values_are_no_reason_to_refuse():
    assert not checked(
        SCHEDULER_FLUSH_ON_START=False,
        SCHEDULER_QUEUE_CLASS="scrapy_redis.queue.PriorityQueue",
        DEPTH_PRIORITY="0",
        TWISTED_REACTOR="twisted.internet.asyncioreactor.AsyncioSelectorReactor",
    )


def test_a_setting_replaces_a_setting_and_never_an_option():
    def resumed(plan, setting, option=None):
        settings = load_settings()
        settings.set("DOWNLOAD_DELAY", setting, "project")
        return amended(plan, Options(delay=option), [], settings)

    assert resumed(resumed(Plan(), 0.2), 0.5).delay == 0.5
    assert resumed(resumed(resumed(Plan(), 0.2, 2), 0.5), 0.7).delay == 2
    assert resumed(Plan(delay=2), 0.2).delay == 2


def test_an_option_in_the_environment_is_not_ignored_in_silence(monkeypatch, caplog):
    monkeypatch.setenv("T2S_MAX_PAGES", "3")
    monkeypatch.setenv("T2S_CONTACT", "me@example.org")
    warn_of_unknown(settings := load_settings())
    settings["T2S_MAX_PAGES"] = 3  # a project's settings may read it themselves
    warn_of_unknown(settings)
    assert caplog.messages == ["T2S_MAX_PAGES is not read from the environment. Give --max-pages."]


def test_a_setting_of_the_wrong_type_or_name_is_named(shell):
    seed = ["--seed", "http://127.0.0.1:1/"]
    assert "must be a number" in shell.crawl(*seed, "-s", "CONCURRENT_REQUESTS=x", status=2).err
    wrong = ["-s", "T2S_MAXPAGES=3", "-s", "JOBDIR=jobs"]
    assert "Did you mean T2S_MAX_PAGES?" in shell.crawl(*seed, *wrong, status=2).err
