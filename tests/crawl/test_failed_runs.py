"""A run that fails with requests under way: it ends, loses nothing and keeps no claim."""

import resource
import shutil
import threading
import time

import pytest

from tests.crawl.test_nodes import frontier_of, start_home
from tests.support.processes import until
from tests.support.web import Answer, bird_page, tree

OWN_REQUEST = """
from t2s_project.spiders.t2s import T2SSpider

LOG_LEVEL = "WARNING"

class Mine(T2SSpider):
    name = "mine"

    async def parse(self, response):
        async for item in super().parse(response):
            yield item
        if response.url.endswith("/slow"):
            yield response.follow("/own", headers={"X-Mine": 1})
"""


class Held:
    """A page that is answered once the test says so."""

    def __init__(self, name, page=None):
        self._page, self._gate = page or bird_page(name), threading.Event()
        self.answer = self._gate.set

    def __call__(self, hit):
        self._gate.wait(90)
        return self._page


def leave_room(run, size=resource.RLIM_INFINITY):
    resource.prlimit(run.popen.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.fixture
def web(serve):
    web = serve({"/slow": Held("slow"), "/last": Held("last"), "/own": bird_page("own")}, hosts=2)
    web.pages["/p0"] = bird_page(0, ["/slow", web.url("/last", host=1)])
    return web


def await_side_request(web, server):
    """Until tdmrep.json waits for the turn that /slow has."""
    client = server.client()
    until(lambda: len(web.paths) == 3 and client.keys("*:claim:next:*"))


def fail_before_the_slow_page(run, web, server):
    await_side_request(web, server)
    leave_room(run, 8000)
    web.pages["/last"].answer()  # the disk has no room for it
    time.sleep(3)
    web.pages["/slow"].answer()
    until(lambda: "store.sqlite" in run.err)


@pytest.mark.parametrize("schedule", [(), ("--every", "24h")], ids=["once", "scheduled"])
def test_it_ends_its_download_and_frees_the_turn(shell, web, redis_server, schedule):
    run = start_home(shell, redis_server, web, *schedule)
    fail_before_the_slow_page(run, web, redis_server)
    if schedule:
        run.popen.terminate()
    run.finish(0 if schedule else 1)
    start_home(shell, redis_server, web).finish()
    assert sorted(shell.stored()) == sorted(web.paths) == ["/last", "/p0", "/slow"]


def test_the_next_run_sends_the_users_own_request(shell, web, redis_server):
    options = {
        "seed": web.url("/p0"),
        "delay": 0,
        "allow_private": 1,
        "REDIS_URL": redis_server.url,
    }
    run = shell.project(OWN_REQUEST, spider="mine", query="birds", stay=1, data="d", **options)
    fail_before_the_slow_page(run, web, redis_server)
    leave_room(run)
    until(lambda: len(shell.stored("d")) == 4)
    assert [hit.headers["X-Mine"] for hit in web.log if hit.path == "/own"] == ["1"]


def test_a_home_that_stays_stores_the_last_pages_once_there_is_room(shell, serve, redis_server):
    web = serve({"/p0": bird_page(0, ["/last"]), "/last": Held("last")})
    run = start_home(shell, redis_server, web, "--stay", "--max-pages", 2)
    until(lambda: "/last" in web.paths and shell.stored())
    leave_room(run, 8000)
    web.pages["/last"].answer()
    until(lambda: "store.sqlite" in run.err)
    leave_room(run)
    until(lambda: len(shell.stored()) == 2)


def test_a_home_that_stays_pauses_between_failures(shell, serve, redis_server):
    web = serve(tree(400), latency=0.05)
    run = start_home(shell, redis_server, web, "--stay")
    until(lambda: len(web.paths) > 3)
    leave_room(run, 30_000)
    began = time.monotonic()
    until(lambda: run.err.count("store.sqlite") >= 3)
    assert time.monotonic() - began > 4


def test_a_schedule_that_has_given_up_on_redis_keeps_no_lease(shell, web, redis_server):
    redis_server.client().config_set("appendfsync", "always")
    run = start_home(shell, redis_server, web, "--every", "1s", "-s", "T2S_REDIS_WAIT=1")
    until(lambda: len(web.paths) == 3)
    redis_server.kill()
    web.pages["/slow"].answer(), web.pages["/last"].answer()
    until(lambda: "Gave up" in run.err)
    redis_server.start()
    until(lambda: len(shell.stored()) == 3)
    assert not dict(frontier_of(redis_server).failures())


def test_a_signal_ends_the_wait_of_every_request_for_redis(shell, web, redis_server):
    run = start_home(shell, redis_server, web)
    await_side_request(web, redis_server)
    redis_server.kill()
    web.pages["/slow"].answer(), web.pages["/last"].answer()
    until(lambda: "Waiting up to" in run.err)
    run.popen.terminate()
    assert "Redis cannot be reached" in run.finish(1).err


def test_a_home_that_stays_writes_its_feeds_once_it_can(shell, serve, redis_server):
    web = serve({"/p0": Held(0)})
    run = start_home(shell, redis_server, web, "--stay", "--out", "feeds")
    until(lambda: web.paths)
    shutil.rmtree(feeds := shell.folder / "feeds", ignore_errors=True)
    feeds.touch()
    web.pages["/p0"].answer()
    until(lambda: frontier_of(redis_server).status().run_failure)
    feeds.unlink()
    until(lambda: run.out)
    assert len(shell.feeds()) == 1


def test_giving_up_on_redis_is_shown_once_it_is_back_and_while_the_home_stays(
    shell, serve, redis_server
):
    web = serve(tree(400), latency=0.05)
    redis_server.client().config_set("appendfsync", "always")
    run = start_home(shell, redis_server, web, "--every", "24h", "-s", "T2S_REDIS_WAIT=1")
    until(lambda: web.paths)
    frontier = frontier_of(redis_server)
    redis_server.kill()
    until(lambda: "The next refresh" in run.err)
    redis_server.start()
    until(lambda: not redis_server.client().info("persistence")["loading"])
    assert "Gave up" in until(lambda: frontier.status().run_failure)
    run.popen.terminate()
    run.finish()
    assert not frontier.status().run_failure


def test_a_redirect_in_an_outage_does_not_wait_for_its_own_turn(shell, serve, redis_server):
    again = Held(0, Answer(status=302, headers={"Location": "/p0", "Set-Cookie": "a=b"}))
    web = serve({"/p0": lambda hit: bird_page(0) if "Cookie" in hit.headers else again(hit)})
    redis_server.client().config_set("appendfsync", "always")
    run = start_home(shell, redis_server, web)
    until(lambda: web.paths)
    redis_server.kill()
    until(lambda: "Waiting up to" in run.err)
    again.answer()
    time.sleep(2)
    redis_server.start()
    run.finish()
    assert list(shell.stored()) == ["/p0"]
