"""The Lua frontier, on a real Redis."""

import json
import math
import time
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2s_project.crawl.plan import Plan
from t2s_project.errors import T2SError
from t2s_project.frontier import crawls
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.leases import ENDINGS, Commit, Outcome
from t2s_project.frontier.queue import (
    Frontier,
    add_seeds,
    failures,
    link_signals,
    requeue_failures,
    url_id,
)
from t2s_project.frontier.scripts import Keyspace
from t2s_project.page.urls import origin_of
from tests.support.processes import RedisServer

PREFIXES = (f"test{n}" for n in count())
WEIGHTS = {"bias": -4, "page": 8}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    process = RedisServer(tmp_path_factory.mktemp("redis"))
    yield connect(process.url)
    process.kill()


class Crawl:
    """A crawl whose hosts allow everything. A link's first feature sets its priority."""

    def __init__(
        self,
        server,
        prefix=None,
        name="c",
        cap=10**6,
        backlog_cap=10**6,
        strategy="t2s",
        weights=(),
        **plan,
    ):
        self.plan = Plan(**{"delay": 0, **plan})
        self.keys = Keyspace(server, "", prefix or next(PREFIXES), name)
        ranking = {
            "features": ["page", "anchor"],
            "pooling": "mx",
            "weights": WEIGHTS | dict(weights),
        }
        facts = {"id": name, "ranking": json.dumps(ranking), "next_lesson": 10**9}
        facts |= {"cap": cap, "backlog_cap": backlog_cap, **self.plan.facts(strategy)}
        crawls.create(self.keys, facts, b"", b"", b"")
        self.keys.run("restart")
        with closing(Claims(self.keys)) as claims:  # no heartbeat: the tests decide who lives
            self.frontier = Frontier(self.keys, claims)

    def place(self, url):
        self.keys.run("save_robots", b"", origin=origin_of(url), delay=0, keep_ms=10**6)
        return self.plan.place(url)

    def seed(self, *urls):
        add_seeds(self.keys, [(self.place(url), "seed", 1) for url in urls], by_user=True)

    def take(self, wanted=1, held=0):
        self.grant = self.frontier.lease(wanted, held)
        return list(self.grant.leases)

    def end(self, lease, ending="done", links=(), record=b"", **more):
        rows = [(*self.place(url), (value, value)) for url, value in dict(links).items()]
        self.frontier.commit(
            Commit(Outcome(lease.token, ending, page=True, links=rows, **more), record)
        )

    def offer(self, links, source="http://source.example/"):
        self.seed(source)
        self.end(self.take()[0], links=links)

    def drain(self):
        order = []
        while leases := self.take():
            order.append(leases[0].url)
            self.end(leases[0])
        return order

    def die(self, lease):
        self.keys.command("ZADD", f"{self.keys.own}expiry", 0, lease.token)
        crawls.set_facts(self.keys, tended=10**13)

    @property
    def status(self):
        return crawls.status(self.keys)


A, B, C = (f"http://{name}.example" for name in "abc")


def test_seeds_go_first_then_the_best_link_of_any_host(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/low": 0.2, f"{B}/high": 0.9, f"{A}/middle": 0.6})
    crawl.seed(f"{C}/seed")
    assert crawl.drain() == [f"{C}/seed", f"{B}/high", f"{A}/middle", f"{A}/low"]
    assert crawl.grant.condition == "empty"


def test_evidence_is_pooled_over_all_parents(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/x": 0.9, f"{A}/y": 0.7}, f"{B}/1")
    crawl.offer({f"{A}/x": 0.1}, f"{B}/2")
    assert [lease.url for lease in crawl.take()] == [f"{A}/y"]
    crawl.end(crawl.grant.leases[0])
    (lease,) = crawl.take()
    assert lease.evidence == pytest.approx((0.5, 0.9), abs=1e-4)
    assert (lease.parents, lease.via, lease.depth, lease.regions) == (2, f"{B}/1", 1, 1)


def test_only_the_first_of_two_workers_publishes(server):
    crawl = Crawl(server)
    assert crawl.keys.run("publish", b"first", version=0, lessons=0)
    assert not crawl.keys.run("publish", b"second", version=0, lessons=0)
    assert crawls.blob(crawl.keys, "learned") == b"first"


@pytest.mark.parametrize(
    ("signal", "poor", "other"),
    [("folder", "/a/{}", "/b/x"), ("family", "/news-{}", "/paper-1")],
)
def test_a_corner_that_gives_nothing_is_left(server, signal, poor, other):
    crawl = Crawl(server, weights={signal: 1})
    crawl.seed(f"{A}/")
    links = {A + poor.format(n): 0.5 for n in range(300)} | {A + other: 0.45}
    crawl.end(crawl.take()[0], links=links, relevance=1)
    order = []
    for _ in range(6):
        order += crawl.take()
        crawl.end(order[-1])
    assert order[0].url != A + other
    assert A + other in [lease.url for lease in order]


def test_links_found_beside_good_ones_rise_at_the_next_learning(server):
    crawl = Crawl(server, weights={"siblings": 3})
    crawl.seed(f"{A}/one", f"{B}/two")
    first, second = crawl.take(2)
    crawl.end(first, links={f"{C}/good": 0.9, f"{C}/beside": 0.4})
    crawl.end(second, links={f"{C}/poor": 0.8, f"{C}/other": 0.5})
    for relevance in (1, 0):
        crawl.end(crawl.take()[0], relevance=relevance)
    crawl.keys.run("publish", b"", version=0, lessons=0)
    assert crawl.drain() == [f"{C}/beside", f"{C}/other"]


def test_a_folder_starts_with_the_yield_of_the_one_above_it(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/a/1")
    crawl.end(crawl.take()[0], links={f"{A}/a/b/2?x": 0.5}, relevance=1)
    signals = link_signals(crawl.keys, [url_id(f"{A}/a/b/2?x")])[f"{A}/a/b/2?x"]
    usual = 1.5 / 2
    folder = (1 + 2 * (1 + 2 * usual) / 3) / 3
    assert signals["folder"] == pytest.approx(math.log((folder + 0.003) / (usual + 0.003)))
    assert signals["parents"] == 0


def test_a_site_has_one_request_in_flight_over_its_names_and_crawls(server):
    one = Crawl(server, delay=30)
    other = Crawl(server, one.keys.prefix, "other")
    one.seed("http://www.example.org/1", "https://docs.example.org/2")
    other.seed("http://example.org/3")
    (lease,) = one.take(5)
    assert other.take(5) == []
    one.end(lease)
    assert one.take(5) == other.take(5) == []
    assert other.grant.condition == "turns"
    assert (one.status.queued, other.status.queued) == (1, 1)


@pytest.mark.parametrize(
    ("patience", "ready", "leased"),
    [(0.8, 0.2, False), (0.8, 0.55, True), (0.9, 0.55, False), (0, 0.2, True)],
)
def test_a_poor_url_waits_for_a_better_host(server, patience, ready, leased):
    crawl = Crawl(server, delay=30, patience=patience)
    crawl.offer({f"{A}/good": 0.9, f"{B}/other": ready}, f"{A}/")
    assert bool(crawl.take()) == leased
    assert (crawl.status.condition == "patience") != leased


def test_no_one_waits_for_a_host_that_is_much_slower_than_the_rest(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/")
    crawl.end(crawl.take()[0], links={f"{A}/good": 0.9, f"{B}/poor": 0.2})
    crawl.keys.run("save_robots", b"", origin=A, delay=30_000, keep_ms=10**6)
    assert [lease.url for lease in crawl.take(5)] == [f"{B}/poor"]


def test_the_budget_is_kept_for_seeds_that_wait(server):
    crawl = Crawl(server, delay=30, budget=2)
    crawl.seed(f"{A}/1", f"{A}/2")
    crawl.end(crawl.take()[0], links={f"{B}/great": 1.0})
    assert crawl.take() == []
    assert crawl.grant.condition == "turns"


def test_a_commit_that_runs_twice_counts_once(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/")
    (lease,) = crawl.take()
    for _ in range(2):
        crawl.end(lease, links={f"{B}/": 0.5}, record=b"record")
    assert (crawl.status.pages, crawl.status.uncollected) == (1, 1)
    assert crawl.take()[0].parents == 1


def test_a_lease_call_that_runs_twice_loses_no_url(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/", f"{B}/")
    for _ in range(2):
        crawl.keys.run("lease", token="same", wanted=1, held=0)
    assert crawl.status.leased == 2


def test_leases_outlast_an_outage_of_redis(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/", f"{B}/")
    leases = crawl.take(2)
    for lease in leases:
        crawl.die(lease)
    crawls.set_facts(crawl.keys, tended=0)
    for lease in leases:
        crawl.end(lease, record=b"x")
    assert (crawl.status.uncollected, crawl.status.queued) == (2, 0)


def test_a_crawl_delay_of_an_hour_does_not_hold_up_the_end(server):
    crawl = Crawl(server, budget=3)
    crawl.seed(f"{A}/1", f"{A}/2")
    (lease,) = crawl.take()
    crawl.keys.run("save_robots", b"", origin=A, delay=3_600_000, keep_ms=10**7)
    crawl.end(lease, links={f"{B}/1": 0.5, f"{B}/2": 0.4})
    assert crawl.drain() == [f"{B}/1", f"{B}/2"]
    assert crawl.status.resting[A].startswith("asked us to wait 6")


def test_the_longest_gap_that_is_waited_for_holds_for_the_whole_site(server):
    crawl = Crawl(server)
    crawl.offer({"http://www.example.org/a": 0.9}, "http://www.example.org/")
    crawl.seed("http://slow.example.org/")
    crawl.keys.run(
        "save_robots", b"", origin="http://slow.example.org", delay=30_000, keep_ms=10**6
    )
    assert crawl.take() == []


def test_a_single_call_goes_ahead_of_the_frontier(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/1", f"{A}/2")
    (lease,) = crawl.take()
    turn = {"site": crawl.plan.place(A + "/").site, "gap": 0, "token": "engine"}
    assert crawl.keys.run("take_turn", **turn) > 0
    server.persist(f"{crawl.keys.shared}claim:next:{turn['site']}")
    crawl.end(lease)
    assert crawl.take() == []
    assert crawl.keys.run("take_turn", **turn) == 0


def test_a_lost_lease_returns_with_its_budget_and_its_holder_cannot_commit(server):
    crawl = Crawl(server, budget=1)
    crawl.seed(f"{A}/")
    (lost,) = crawl.take()
    crawl.die(lost)
    (again,) = crawl.take()
    crawl.end(lost, record=b"late")
    assert crawl.status.uncollected == 0
    crawl.end(again, record=b"record")
    assert (crawl.status.uncollected, crawl.status.spent, crawl.status.condition) == (
        1,
        1,
        "budget",
    )


def test_a_page_that_kills_three_workers_is_set_aside_and_its_last_try_is_alone(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/poison")
    for _ in range(2):
        crawl.die(crawl.take()[0])
    crawl.seed(f"{B}/bystander")
    assert crawl.take(5, held=1) == []
    (last,) = crawl.take(5)
    assert last.alone
    crawl.die(last)
    assert crawl.drain() == [f"{B}/bystander"]
    assert list(failures(crawl.keys)) == [(f"{A}/poison", "set aside: three workers died on it")]
    assert requeue_failures(crawl.keys, refund=True) == 1
    assert crawl.drain() == [f"{A}/poison"]


def test_a_host_that_keeps_refusing_sinks(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/{n}": 0.9 for n in range(9)} | {f"{B}/open": 0.55})
    for _ in range(3):
        crawl.end(crawl.take()[0], "failed", reason="HTTP 403", trouble="refused")
    assert crawl.take()[0].url == f"{B}/open"


def test_a_dead_name_is_rested_and_holds_up_no_other_name_of_its_site(server):
    crawl = Crawl(server)
    crawl.seed("http://old.example.org/1", "http://old.example.org/2", "http://www.example.org/")
    crawl.end(crawl.take()[0], "failed", reason="bad certificate", trouble="hopeless")
    assert crawl.drain() == ["http://www.example.org/"]
    assert crawl.grant.condition == "unreachable"
    assert crawl.status.resting == {"http://old.example.org": "bad certificate"}
    crawl.keys.run("restart")
    assert crawl.drain() == ["http://old.example.org/2"]


def test_past_the_cap_the_worst_urls_go(server):
    crawl = Crawl(server, cap=3)
    crawl.offer(
        {f"{host}/{n}": n / 10 for host, n in zip([A, B, C] * 2, [5, 1, 9, 2, 7, 3], strict=True)}
    )
    assert crawl.status.dropped == 3
    assert crawl.drain() == [f"{C}/9", f"{B}/7", f"{A}/5"]


def test_workers_wait_while_the_stream_is_over_its_cap(server):
    crawl = Crawl(server, backlog_cap=5)
    crawl.seed(f"{A}/1", f"{A}/2")
    crawl.end(crawl.take()[0], record=b"123456")
    assert (crawl.take(), crawl.grant.condition) == ([], "backlog")
    ((key, _),) = server.xrange(f"{crawl.keys.own}records")
    for _ in range(2):
        crawl.keys.run("collected", sizes={key.decode(): 6})
    assert crawls.fact(crawl.keys, "backlog") == "0"
    assert len(crawl.take()) == 1


def test_regions_share_the_budget(server):
    crawl = Crawl(server, regions=("au", "major"), budget=21)
    crawl.offer(
        {f"http://a.com/{n}": 0.9 for n in range(30)}
        | {f"http://b.com.au/{n}": 0.6 for n in range(30)}
    )
    assert sum(".au" in url for url in crawl.drain()) in (10, 11)


def test_deleting_a_crawl_leaves_its_namesakes_and_stops_its_workers(server):
    crawl = Crawl(server, name="a")
    other = Crawl(server, crawl.keys.prefix, "ab")
    for each in (crawl, other):
        each.offer({f"{A}/": 0.5})
    crawls.delete(crawl.keys)
    assert server.keys(f"{crawl.keys.own}*") == []
    assert other.drain() == [f"{A}/"]
    with pytest.raises(T2SError, match="no longer in Redis"):
        crawl.take()


def test_a_newer_layout_is_refused(server):
    crawl = Crawl(server)
    crawls.set_facts(crawl.keys, layout=crawls.LAYOUT + 1)
    with pytest.raises(T2SError, match="Upgrade T2S"):
        crawls.attach(crawl.keys)


URLS = st.builds("http://{}.example/{}".format, st.sampled_from("abc"), st.integers(0, 7))
LINKS = st.dictionaries(URLS, st.floats(0, 1), max_size=6)
STEPS = st.tuples(
    st.sampled_from(["done", "done", "twice", "die", "returned", "failed"]),
    st.integers(0, 2),
    LINKS,
)


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=25), st.integers(1, 30), st.sampled_from(["t2s", "bfs"]))
def test_whatever_workers_do_each_url_ends_once_and_within_the_budget(
    server, steps, budget, strategy
):
    crawl = Crawl(server, budget=budget, patience=0, strategy=strategy)
    crawl.seed(f"{A}/0", f"{B}/0")
    known, ended, held = {f"{A}/0", f"{B}/0"}, [], []
    for action, which, links in steps:
        held += crawl.take(3, len(held))
        assert len({origin_of(lease.url) for lease in held}) == len(held)
        if not held:
            break
        lease = held.pop(which % len(held))
        if action == "die":
            crawl.die(lease)
        elif action in ("returned", "failed"):
            crawl.end(lease, action, reason="no")
        else:
            for _ in range(1 + (action == "twice")):
                crawl.end(lease, links=links, record=b"x")
            known |= set(links)
            ended.append(lease.url)
    for lease in held:
        crawl.end(lease)
    recorded, deadline = len(ended), time.monotonic() + 30
    ended += [lease.url for lease in held] + crawl.drain()
    while crawl.grant.condition not in ENDINGS and time.monotonic() < deadline:
        ended += crawl.drain()
    ended += [url for url, _ in failures(crawl.keys)]
    status = crawl.status
    assert len(ended) == len(set(ended)) == status.spent == min(len(known), budget)
    assert (status.queued, status.leased, status.uncollected) == (
        len(known) - len(ended),
        0,
        recorded,
    )
