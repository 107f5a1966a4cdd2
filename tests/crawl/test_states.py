"""The state machines of a job and of the worker, on a real Redis and without Scrapy's engine."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest
from msgspec import json
from scrapy import Request
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.statscollectors import StatsCollector

from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.fetch.downloads import Barred, DownloadError
from t2s_project.crawl.fetch.turns import Turn, Turns
from t2s_project.crawl.jobs import Job, JobState
from t2s_project.crawl.plan import EngineChoice, Plan
from t2s_project.crawl.worker import INTERRUPTED, Worker
from t2s_project.errors import T2SError
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Lease
from t2s_project.frontier.server import Server
from t2s_project.scoring.scorer import link_ranking
from t2s_project.spiders.t2s import T2SSpider
from t2s_project.store.records import decode

PLAN = Plan(delay=0)
URLS = [f"http://{name}.example/" for name in "abc"]


def job(state=JobState.DOWNLOADING, kind="link"):
    return Job(Lease("token", URLS[0], kind, robots=1), Request(URLS[0]), state=state)


@pytest.mark.parametrize(
    ("state", "result"),
    [
        (JobState.SCHEDULED, "returned"),
        (JobState.DOWNLOADING, "failed"),
        (JobState.SCRAPING, "failed"),
    ],
)
def test_a_job_on_which_nothing_was_recorded(state, result):
    assert job(state).to_commit(PLAN).outcome.result == result


@pytest.mark.parametrize(
    ("kind", "status", "retries", "expected"),
    [
        ("link", 404, 0, ("failed", None, None)),
        ("revisit", 410, 0, ("failed", None, "gone")),
        ("revisit", 304, 0, ("unchanged", None, "unchanged")),
        ("link", 304, 0, ("failed", None, None)),
        ("link", 403, 0, ("failed", "refused", None)),
        ("link", 500, 3, ("retry", "broken", None)),
        ("link", 503, 3, ("retry", "server_error", None)),
    ],
)
def test_what_a_status_means(kind, status, retries, expected):
    (answered := job(kind=kind)).note_status(status, retries)
    commit = answered.to_commit(PLAN)
    visit = decode(commit.record).result if commit.record else None
    assert (commit.outcome.result, commit.outcome.fault, visit) == expected


def test_the_first_outcome_stands_and_carries_the_hosts_back_off():
    barred, throttled = job(), job()
    barred.note_error(Barred("no"), 3)
    barred.note_error(DownloadError("later", "no_response", 3), 3)
    assert barred.to_commit(PLAN).outcome.result == "barred"
    throttled.turn = Turn("a.example", "token", None, throttled=True, retry_after_ms=5000)
    throttled.note_error(DownloadError("slow", "no_response", 1), 3)
    outcome = throttled.to_commit(PLAN).outcome
    assert (outcome.result, outcome.retries, outcome.retry_after) == ("retry", 1, 5000)


class Bench:
    """A worker with room for two of its three seeds. Its engine only notes the requests."""

    def __init__(self, server, claims):
        self.frontier, self.claims, self.requests = Frontier(server, "c"), claims, []
        blobs = json.encode(PLAN), b"", b""
        self.frontier.create("id", PLAN.limits, link_ranking(TopicSpec(query="x")), blobs)
        for url in URLS:
            server.save_robots(url[:-1], b"", 0, 10**6)
        self.frontier.add_seeds(map(PLAN.seed, URLS), by_user=True)
        self.frontier.restart()
        crawler = Crawler(T2SSpider, {"CONCURRENT_REQUESTS": 2})
        crawler.stats = StatsCollector(crawler)
        crawler.engine = SimpleNamespace(crawl=self.requests.append, spider_is_idle=lambda: True)
        crawler.engine.state = EngineState.RUNNING
        client = Client(crawler)
        client.turns = Turns(claims)
        learner = SimpleNamespace(keep_up=lambda progress: asyncio.sleep(0), language="en")
        self.worker = Worker(crawler, self.frontier, claims, client, learner, PLAN, EngineChoice())
        self.run = asyncio.ensure_future(self.worker.run())

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.005)

    async def start(self):
        self.worker.on_idle()
        await self.until(lambda: self.requests)

    def answer(self, number):
        answered = self.worker.job_of(self.requests[number])
        answered.note("done")
        self.worker.end(answered)
        return answered


@pytest.fixture
def play(redis_server):
    async def run(scene):
        server = Server(connect(redis_server.url), "", "t2s", outage_wait=30)
        with closing(Claims(server)) as claims:
            await scene(Bench(server, claims))

    return lambda scene: asyncio.run(run(scene))


def test_a_worker_leases_after_the_start_up_to_its_capacity_and_ends_each_lease_once(play):
    async def scene(bench):
        await bench.until(lambda: bench.worker.progress.has_urls)
        assert bench.requests == []
        await bench.start()
        assert len(bench.requests) == bench.frontier.status().leased == 2
        assert bench.worker.job_of(bench.requests[0].copy()) is None
        bench.worker.end(bench.answer(0))
        await bench.until(lambda: len(bench.requests) == 3)
        bench.answer(1), bench.answer(2)
        assert await bench.run == "empty"
        assert (bench.frontier.status().spent, bench.frontier.status().failed) == (3, 0)

    play(scene)


def test_a_closing_worker_commits_what_is_done_and_returns_the_rest(play):
    async def scene(bench):
        await bench.start()
        bench.worker.close()
        bench.answer(0)
        assert await bench.run == INTERRUPTED
        status = bench.frontier.status()
        assert (status.spent, status.queued, status.leased) == (1, 2, 0)

    play(scene)


def test_a_stopped_worker_finishes_its_jobs_and_takes_no_more(play):
    async def scene(bench):
        await bench.start()
        bench.frontier.steer("stopped")
        bench.answer(0)
        await bench.until(lambda: bench.worker.is_halted)
        assert not bench.run.done()
        bench.answer(1)
        assert (await bench.run, len(bench.requests)) == ("stopped", 2)

    play(scene)


def test_jobs_that_scrapy_has_dropped_end_when_it_is_idle(play):
    async def scene(bench):
        await bench.start()
        bench.worker.on_idle()
        await bench.until(lambda: bench.frontier.status().failed == 2)
        assert dict(bench.frontier.failures()) == dict.fromkeys(URLS[:2], "dropped by a middleware")

    play(scene)


def test_a_commit_waits_out_an_outage_and_a_longer_one_ends_the_worker(
    play, redis_server, caplog, monkeypatch
):
    monkeypatch.setattr("t2s_project.crawl.worker._SPARE_SECONDS", 0)

    async def scene(bench):
        await bench.start()
        redis_server.kill()
        bench.answer(0)
        await bench.until(lambda: "Waiting up to" in caplog.text)
        redis_server.start()
        await bench.until(lambda: len(bench.requests) == 3)
        bench.frontier.server.outage_wait = 0.1
        bench.worker.settings.set("DOWNLOAD_TIMEOUT", 0.1)  # for the jobs that never end
        redis_server.kill()
        with pytest.raises(T2SError, match="Gave up"):
            await bench.run
        assert not (bench.worker.jobs or bench.claims._held)

    play(scene)


async def fail():
    raise T2SError("The disk is full.")


def test_a_failed_worker_commits_its_jobs_as_they_end(play):
    async def scene(bench):
        await bench.start()
        bench.worker.watch(asyncio.ensure_future(fail()))
        await asyncio.sleep(0.1)
        bench.answer(0)
        await bench.until(lambda: bench.frontier.status().leased == 1)
        assert not bench.run.done()
        bench.answer(1)
        with pytest.raises(T2SError, match="disk"):
            await bench.run
        assert (bench.frontier.status().leased, len(bench.requests)) == (0, 2)

    play(scene)


@pytest.mark.parametrize("is_learning", [False, True], ids=["before it starts", "with the grant"])
def test_a_failed_worker_renews_no_lease_that_it_has_not_begun(play, is_learning):
    async def scene(bench):
        async def keep_up(progress):
            if client.keys("*:claim:robots:*"):
                bench.worker.watch(failing := asyncio.ensure_future(fail()))
                await (failing if is_learning else asyncio.wait([failing]))

        client = bench.frontier.server.client
        client.delete(*client.keys("*:robots:*"))
        bench.worker.learner.keep_up = keep_up
        bench.worker.on_idle()
        with pytest.raises(T2SError, match="disk"):
            await bench.run
        await asyncio.sleep(0.1)
        assert client.keys("*:claim:robots:*") and not bench.claims._held

    play(scene)


def test_a_claim_that_comes_after_its_taker_is_cancelled_is_not_renewed(play):
    async def scene(bench):
        bench.run.cancel()
        bench.claims.close()
        (client := bench.frontier.server.client).client_pause(30_000, all=False)
        taking = asyncio.ensure_future(bench.claims.take_async("job"))
        await bench.until(lambda: client.info("clients")["blocked_clients"])
        taking.cancel()
        client.client_unpause()
        await bench.until(lambda: client.keys("*:claim:job"))
        assert not bench.claims._held

    play(scene)
