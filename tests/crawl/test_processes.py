"""Dead and frozen workers, SIGTERM for all, and a full Redis."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.processes import until
from tests.support.web import tree

pytestmark = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for each in lists for word in each.read_text().split()]
    return [*children, *(later for child in children for later in descendants(child))]


def workers(redis):
    return {
        int(name.rpartition(b":")[2]) for name in redis.zrange("{t2s}:crawl:birds:workers", 0, -1)
    }


def start(shell, web, *more):
    return shell.start("crawl", "birds", "--seed", web.url("/p0"), "--delay=0", *more)


def test_dead_and_frozen_workers_are_replaced(shell, serve, redis_server):
    web, redis = serve(tree(200), latency=1), redis_server.client()
    run = start(shell, web, "--workers=2", "--redis", redis_server.url)
    known = {run.popen.pid}
    for number, said in [(signal.SIGKILL, "was killed by signal 9"), (signal.SIGSTOP, "is frozen")]:
        (child,) = until(lambda: workers(redis) - known)
        known.add(child)
        os.kill(child, number)
        until(lambda said=said: f"A worker process {said}. Starting another." in run.err)
    web.latency = 0
    run.finish()
    assert len(shell.stored()) == 200


STUCK = """
import os, time
from t2s_project.frontier import claims

claims.FROZEN_SECONDS = 4
ITEM_PIPELINES = {"mine.Stuck": 100}

class Stuck:
    def process_item(self, item):
        if os.path.exists("stick") and os.getpid() != int(open("stick").read()):
            os.rename("stick", "stuck")
            time.sleep(1000)
        return item
"""


def test_a_worker_that_is_stuck_in_its_own_code_loses_its_leases(shell, serve):
    web = serve(hosts=3, latency=0.5)
    web.pages = tree(150, at=lambda n: web.url(host=n % 3))
    options = {"delay": 0, "workers": 2, "allow_private": 1, "CONCURRENT_REQUESTS": 1}
    run = shell.project(STUCK, query="birds", seed=web.url("/p0"), **options)
    (shell.folder / "stick").write_text(str(run.popen.pid))
    until((shell.folder / "stuck").exists)
    web.latency = 0
    run.finish()
    assert len(shell.stored()) == 150


def test_sigterm_for_every_process_still_writes_the_feeds(shell, serve):
    web = serve(tree(400), latency=0.1)
    run = start(shell, web, "--workers=2", "--out=feeds")
    until(lambda: len(web.paths) > 30)
    everyone = [*descendants(run.popen.pid), run.popen.pid]
    assert len(everyone) == 4  # a worker, Redis and its supervisor
    for pid in [*everyone, run.popen.pid]:
        os.kill(pid, signal.SIGTERM)
    assert "it was interrupted" in run.finish().out
    assert "worker process" not in run.err
    assert len(shell.feeds()) == len(web.paths) < 400


def test_a_full_redis_is_waited_for_and_can_be_steered(shell, serve, redis_server):
    web, redis = serve(tree(400), latency=0.05), redis_server.client()
    run = start(shell, web, "--redis", redis_server.url, "-sT2S_REDIS_WAIT=1")
    until(lambda: len(web.paths) > 5)
    redis.config_set("maxmemory", 1)
    until(lambda: "since Redis is full" in run.err)
    seen = len(web.paths)
    for command in ("pause", "resume"):
        shell.t2s(command)
    assert "Redis is full" in shell.t2s("status").out
    assert len(web.paths) == seen
    redis.config_set("maxmemory", 0)
    until(lambda: len(web.paths) > seen)
    redis.config_set("maxmemory", 1)
    shell.t2s("stop")
    assert "it was stopped" in run.finish().out
    assert len(shell.stored()) == len(web.paths)
    shell.t2s("forget")
    assert redis.keys("{t2s}:crawl*") == []
