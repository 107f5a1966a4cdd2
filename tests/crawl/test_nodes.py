"""Several real processes on one real Redis, with faults."""

import json
import signal
import threading

from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.server import Server
from tests.crawl.test_main_job import searxng
from tests.support.processes import until
from tests.support.web import Answer, bird_page, tree


def frontier_of(server, name="birds"):
    frontier = Frontier(Server(server.client(), server.url, "t2s"), name)
    until(frontier.attach)
    return frontier


def spread(serve, size, hosts=8, latency=0.03):
    web = serve(hosts=hosts, latency=latency)
    web.pages = tree(size, at=lambda n: web.url(host=n % hosts))
    return web


def start_home(shell, server, web, *more):
    options = ["--seed", web.url("/p0"), "--delay", "0", "--allow-private", "--redis", server.url]
    return shell.start("crawl", "birds", *options, *more)


def test_600_pages_survive_killed_workers_a_killed_home_and_a_killed_redis(
    shell, serve, redis_server
):
    web = spread(serve, 600, latency=0.1)
    home = start_home(shell, redis_server, web)
    frontier = frontier_of(redis_server)
    workers = [shell.scrapy(crawl="birds", REDIS_URL=redis_server.url) for _ in range(2)]
    frontier.steer("paused")
    until(lambda: len(frontier.status().workers) == 3)
    frontier.steer("running")
    until(lambda: len(web.paths) > 100)
    workers.pop().kill()
    until(lambda: len(web.paths) > 200)
    redis_server.kill()
    until(lambda: "Waiting up to" in workers[0].err)
    redis_server.start()
    until(lambda: len(web.paths) > 300)
    home.kill()
    start_home(shell, redis_server, web).finish()
    workers[0].finish()
    assert len(shell.stored()) == 600
    assert len(web.paths) <= 625


def test_three_workers_keep_one_crawl_delay_and_one_budget(shell, serve):
    robots = Answer("User-agent: *\nCrawl-delay: 0.5\n", headers={"Content-Type": "text/plain"})
    web = serve(tree(100) | {"/robots.txt": robots})
    all_at_work, first = threading.Event(), web.pages["/p0"]
    web.pages["/p0"] = lambda hit: all_at_work.wait(50) and first
    run = shell.start(
        "crawl", "birds", "--seed", web.url("/p0"), "--delay", 0, "--workers", 3, "--max-pages", 30
    )
    until(lambda: web.paths)
    until(lambda: len(shell.t2s("status", "--json").rows[0]["workers"]) == 3)
    all_at_work.set()
    run.finish()
    assert [hit.path for hit in web.log].count("/robots.txt") == 1
    assert len(web.paths) == len(shell.stored()) == 30
    assert min(web.gaps()) >= 0.5


def test_nodes_that_start_together_ask_once_and_a_collector_adopts_the_crawl(
    shell, serve, redis_server
):
    web = serve(tree(20))
    web.pages["/search"] = searxng(web.url("/p0"))
    options = {"query": "birds", "engine": f"searxng={web.url()}", "delay": 0, "max_pages": 8}
    for node in [shell.scrapy(**options, REDIS_URL=redis_server.url) for _ in range(3)]:
        node.finish()
    calls = [hit.path for hit in web.log if hit.path.startswith("/search")]
    assert len(calls) == len(set(calls))
    assert not (shell.folder / "t2s-data").exists()
    redis = ["--redis", redis_server.url]
    assert "8 records are not stored" in shell.t2s("forget", *redis, status=1).err
    shell.t2s("collect", *redis, "--out", "feeds")
    assert len(shell.feeds()) == len(web.paths) == 8
    assert "another data folder" in shell.t2s("collect", *redis, "--data", "other", status=2).err
    shell.t2s("forget")
    assert redis_server.client().keys("{t2s}:crawl*") == []
    assert len(shell.stored()) == 8


def test_a_running_crawl_is_paused_seeded_resumed_and_stopped(shell, serve, redis_server):
    web = serve(
        tree(900) | {"/pushed": bird_page("a"), "/json": bird_page("b")}, hosts=2, latency=0.1
    )
    run = shell.start(
        "crawl", "birds", "--seed", web.url("/p0"), "--delay", 0, "--redis", redis_server.url
    )
    until(lambda: web.paths)
    shell.t2s("pause")
    until(lambda: frontier_of(redis_server).status().leased == 0)
    before = len(web.paths)
    pushed = [
        web.url("/pushed", host=1),
        json.dumps({"url": web.url("/json")}),
        b"\x80cos\nsystem\n",
    ]
    redis_server.client().lpush("{t2s}:crawl:birds:start_urls", *pushed)
    assert "paused" in shell.t2s("status").out
    assert len(web.paths) == before
    shell.t2s("resume")
    until(lambda: {"/pushed", "/json"} <= set(web.paths))
    shell.t2s("stop")
    assert "it was stopped" in run.finish().out
    assert set(shell.stored()) == set(web.paths)


def test_a_worker_that_gives_up_on_redis_has_failed(shell, serve, redis_server):
    web = serve(tree(900), latency=0.05)
    run = shell.scrapy(
        query="birds", seed=web.url("/p0"), delay=0, REDIS_URL=redis_server.url, T2S_REDIS_WAIT=1
    )
    until(lambda: web.paths)
    redis_server.kill()
    assert "Gave up after 1 s" in run.finish(1).err
    assert "'finish_reason': 'failed'" in run.err


def test_a_slow_download_keeps_its_lease_and_a_frozen_worker_loses_its_own(
    shell, serve, redis_server
):
    web = serve(
        {"/slow": Answer(bird_page("slow"), wait=16), "/p0": Answer(bird_page(0), wait=1)}, hosts=2
    )
    frozen = start_home(shell, redis_server, web)
    until(lambda: web.paths)
    frozen.popen.send_signal(signal.SIGSTOP)
    shell.scrapy(crawl="birds", seed=web.url("/slow", host=1), REDIS_URL=redis_server.url).finish()
    frozen.popen.send_signal(signal.SIGCONT)
    frozen.finish()
    assert sorted(web.paths) == ["/p0", "/p0", "/slow"]
    assert frontier_of(redis_server).status().pages == len(shell.stored()) == 2


FULL_DISK = """
import resource, signal
from t2s_project.settings import *

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))
"""


def test_a_full_disk_loses_no_committed_page(shell, serve, redis_server):
    web = serve(tree(400))
    (shell.folder / "full.py").write_text(FULL_DISK)
    options = ["--seed", web.url("/p0"), "--redis", redis_server.url]
    run = shell.crawl(*options, env={"SCRAPY_SETTINGS_MODULE": "full"}, status=1)
    assert "store.sqlite" in run.err
    shell.crawl(*options)
    assert len(shell.stored()) == len(web.paths) == 400


def test_a_crawl_that_is_paused_without_workers_makes_the_next_one_wait(shell, serve):
    web = serve(tree(40), latency=0.1)
    first = shell.start("crawl", "birds", "--seed", web.url("/p0"), "--delay=0")
    until(lambda: len(web.paths) > 2)
    first.popen.terminate()
    first.popen.wait()
    assert "is paused" in shell.t2s("pause").err
    asked, second = len(web.paths), shell.start("crawl")
    until(lambda: "paused" in second.err)
    assert len(web.paths) == asked
    shell.t2s("resume")
    second.finish()
    assert len(shell.stored()) == 40
