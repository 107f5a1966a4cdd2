"""The t2s spider with Scrapy's own ways to retry, wait, stop and fail."""

import gzip
import signal

import pytest

from tests.support.processes import until
from tests.support.web import Answer, bird_page, hang_up, in_turn, tree

OWN = """
from scrapy.downloadermiddlewares.retry import get_retry_request
from t2s_project.spiders.t2s import T2SSpider as Base

DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True
FEED_MODE = "create"


class Mine(Base):
    name = "mine"

    async def parse(self, response):
        if "captcha" in response.text:
            yield get_retry_request(response.request, spider=self, reason="captcha")
            return
        async for item in super().parse(response):
            yield item
        if response.url.endswith("/p0"):
            yield {"awaited": (await response.follow("/side")).text}
            yield response.follow("/flaky", self.other)
            yield response.follow("/broken", self.other, errback=self.failed)

    def other(self, response):
        yield {"retried": response.text}

    def failed(self, failure):
        yield {"failed": failure.request.url}
        yield scrapy.Request(failure.request.url.replace("broken", "p1"))
"""


def test_retries_errbacks_and_awaited_requests_work_without_a_warning(shell, serve):
    web = serve({"/p0": in_turn("A captcha", bird_page(0)), "/p1": bird_page(1), "/side": "aside"})
    web.pages |= {"/flaky": in_turn(Answer(status=500), "at last"), "/broken": hang_up}
    options = {"query": "birds", "seed": web.url("/p0"), "delay": 0}
    run = shell.project(OWN, "-o", "items/all.jsonl", spider="mine", **options).finish()
    assert shell.stored().keys() == {"/p0", "/p1"}
    for item in {"awaited": "aside"}, {"retried": "at last"}, {"failed": web.url("/broken")}:
        assert item in shell.feeds("items")
    assert "DeprecationWarning" not in run.err


def test_a_second_ctrl_c_loses_no_page_and_blames_no_host(shell, serve):
    web = serve(tree(1), hosts=2)
    web.pages["127.0.0.1/p0"] = in_turn(Answer(wait=60), bird_page(0))
    web.pages["127.0.0.2/robots.txt"] = in_turn(Answer(wait=60), Answer(status=404))
    web.pages["/p1"] = bird_page(1)
    seeds = f"{web.url('/p0')},{web.url('/p1', host=1)}"
    run = shell.scrapy(query="birds", seed=seeds, delay=0, T2S_ROBOTS_TIMEOUT=60)
    until(lambda: len(web.log) == 3)
    run.popen.send_signal(signal.SIGINT)
    until(lambda: "Closing spider" in run.err)
    run.popen.send_signal(signal.SIGINT)
    run.finish(seconds=40)
    assert shell.t2s("status", "--json").rows[0]["resting"] == {}
    shell.t2s("crawl")
    assert (shell.stored().keys(), shell.failed()) == ({"/p0", "/p1"}, {})


SLOW_TO_CLOSE = """
import asyncio

ITEM_PIPELINES = {"mine.Uploading": 900}
CLOSESPIDER_ITEMCOUNT = 1


class Uploading:
    async def close_spider(self):
        await asyncio.sleep(2)
"""


def test_a_pipeline_may_take_its_time_to_close(shell, serve):
    web = serve(tree(4))
    shell.project(SLOW_TO_CLOSE, query="birds", seed=web.url("/p0"), delay=0.5).finish()
    shell.t2s("crawl")
    assert sorted(web.paths) == sorted(shell.stored()) == ["/p0", "/p1", "/p2", "/p3"]


@pytest.mark.parametrize("times", [2, 6])
def test_a_page_may_be_compressed_more_than_once_but_not_without_end(shell, serve, times):
    body = bird_page(1).encode()
    for _ in range(times):
        body = gzip.compress(body)
    web = serve(tree(2))
    web.pages["/p1"] = Answer(body, headers={"Content-Encoding": ", ".join(["gzip"] * times)})
    shell.crawl("--seed", web.url("/p0"))
    assert ("/p1" in shell.stored(), len(shell.failed())) == (times == 2, times == 6)
