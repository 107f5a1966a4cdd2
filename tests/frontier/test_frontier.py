"""The Lua frontier, on a real Redis."""

import json
import math
import time
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.plan import Plan
from t2s_project.errors import T2SError
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.crawl import LAYOUT
from t2s_project.frontier.frontier import Frontier, url_id
from t2s_project.frontier.messages import ENDINGS, Commit, Outcome, Progress
from t2s_project.frontier.server import Server
from t2s_project.page.urls import origin_of
from t2s_project.scoring.scorer import link_ranking
from tests.support.marks import mark_of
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

    def __init__(self, server, prefix=None, name="c", weights=(), **plan):
        self.plan, self.prefix = Plan(**{"delay": 0, **plan}), prefix or next(PREFIXES)
        self.server = Server(server, "", self.prefix)
        self.frontier = Frontier(self.server, name)
        weights = WEIGHTS | dict(weights)
        ranking = json.dumps({"features": ["page", "anchor"], "pooling": "mx", "weights": weights})
        self.frontier.create(name, self.plan.limits, ranking.encode(), (b"", b"", b""))
        self.frontier.restart()
        with closing(Claims(self.server)) as self.claims:  # no heartbeat: the tests say who lives
            pass

    def allow(self, url, delay_ms=0):
        self.server.save_robots(origin_of(url), b"", delay_ms, 10**7)
        return url

    def seed(self, *urls):
        seeds = [
            self.plan.candidate(self.allow(url), source="seed", seed_regions=1) for url in urls
        ]
        self.frontier.add_seeds(seeds, by_user=True)

    def take(self, wanted=1, held=0):
        grant = self.frontier.exchange(self.claims, (), wanted, held)
        self.condition = grant.progress.condition
        return list(grant.leases)

    def end(self, lease, result="done", links=(), record=b"", **more):
        links = [self.plan.link(self.allow(url), (v, v)) for url, v in dict(links).items()]
        outcome = Outcome(lease.token, result, page=True, links=links, **more)
        self.frontier.exchange(self.claims, [Commit(outcome, record)])

    def set(self, **fields):
        self.server.client.hset(f"{self.frontier.prefix}meta", mapping=fields)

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
        self.server.command("ZADD", f"{self.frontier.prefix}expiry", 0, lease.token)
        self.set(tended=10**13)

    @property
    def status(self):
        return self.frontier.status()


A, B, C = (f"http://{name}.example" for name in "abc")


def test_seeds_go_first_then_the_best_link_of_any_host(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/low": 0.2, f"{B}/high": 0.9, f"{A}/middle": 0.6})
    crawl.seed(f"{C}/seed")
    assert crawl.drain() == [f"{C}/seed", f"{B}/high", f"{A}/middle", f"{A}/low"]
    assert crawl.condition == "empty"


def test_evidence_is_pooled_over_all_parents(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/x": 0.9, f"{A}/y": 0.7}, f"{B}/1")
    crawl.offer({f"{A}/x": 0.1}, f"{B}/2")
    (first,) = crawl.take()
    assert first.url == f"{A}/y"
    crawl.end(first)
    (lease,) = crawl.take()
    assert lease.features == pytest.approx((0.5, 0.9), abs=1e-4)
    assert (lease.parents, lease.via, lease.depth, lease.seed_regions) == (2, f"{B}/1", 1, 1)


def test_a_much_better_link_lifts_a_queued_url_at_once_and_a_slightly_better_one_later(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/far": 0.2, f"{A}/near": 0.58, f"{B}/top": 0.6, f"{C}/other": 0.59})
    crawl.offer({f"{A}/far": 1.0, f"{A}/near": 0.68}, f"{C}/2")
    crawl.offer({f"{A}/far": 1.0}, f"{C}/3")
    crawl.end(first := crawl.take()[0])
    crawl.frontier.publish(b"", 0)
    assert [first.url, *crawl.drain()] == [f"{A}/far", f"{A}/near", f"{B}/top", f"{C}/other"]


def test_a_url_that_has_fallen_does_not_keep_its_host_ahead(server):
    crawl = Crawl(server, weights={"siblings": 9})
    crawl.seed(f"{C}/1", f"{C}/2")
    crawl.end(crawl.take()[0], links={f"{A}/x": 0.7, f"{B}/miss": 0.9}, relevance=1)
    crawl.end(crawl.take()[0], links={f"{C}/y": 0.6}, relevance=1)
    crawl.end(crawl.take()[0], links={f"{A}/x": 0.9})  # it gains less than the miss costs it
    assert crawl.drain() == [f"{C}/y", f"{A}/x"]


def test_a_page_may_have_more_links_than_one_command_takes_and_may_repeat_one(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/1", f"{A}/2")
    links = [crawl.plan.link(f"{A}/{n}/x", (n / 9000, 0)) for n in (*range(9000), 8999)]
    for _ in range(2):
        outcome = Outcome(crawl.take()[0].token, "done", links=links)
        crawl.frontier.exchange(crawl.claims, [Commit(outcome)])
    assert crawl.status.queued == 9000
    assert [(lease.url, lease.parents) for lease in crawl.take()] == [(f"{A}/8999/x", 2)]


def test_copies_are_found_among_pages_that_come_together_and_by_their_latest_text(server):
    crawl = Crawl(server)
    crawl.seed(*(urls := [f"{A}/{n}" for n in range(4)]))
    owls, terns = (mark_of(url=A, text=f"{b} fly. " * 30) for b in ("Owls", "Terns"))
    find = crawl.frontier.find_originals
    assert find({urls[0]: owls, urls[1]: terns, urls[2]: owls}) == {urls[2]: urls[0]}
    assert find({urls[0]: owls}) == {}
    assert find({urls[1]: owls, urls[3]: terns}) == {urls[1]: urls[0]}


def test_what_is_kept_of_each_page_for_copies_lies_in_packed_hashes(server):
    crawl = Crawl(server)
    marks = {f"{A}/{n}": mark_of(url=A, text=f"Owl {n} flies. " * 30) for n in range(600)}
    assert crawl.frontier.find_originals(marks) == {}
    keys = server.keys(f"{(own := crawl.frontier.prefix)}duplicates*")
    keys += server.keys(f"{own}fingerprints*")
    assert sum(map(server.hlen, keys)) == 3 * 600
    assert {server.object("encoding", key) for key in keys} <= {b"listpack", b"ziplist"}


def test_a_worker_without_room_is_not_called_back_for_a_host_that_is_due(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/1", f"{A}/2")
    crawl.take()
    server.zadd(f"{crawl.frontier.prefix}waiting", {A: 1})
    assert crawl.frontier.exchange(crawl.claims, (), 0, 1).wait_ms == 200


def test_only_the_first_of_two_workers_publishes(server):
    crawl = Crawl(server)
    assert crawl.frontier.publish(b"first", 0)
    assert not crawl.frontier.publish(b"second", 0)
    assert crawl.frontier.blob("learned") == b"first"


def test_a_corner_that_gives_nothing_is_left(server):
    crawl = Crawl(server, weights={"folder": 1})
    crawl.seed(f"{A}/")
    links = {f"{A}/a/{n}": 0.5 for n in range(300)} | {f"{A}/b/x": 0.45}
    crawl.end(crawl.take()[0], links=links, relevance=1)
    order = []
    for _ in range(6):
        order += crawl.take()
        crawl.end(order[-1])
    assert f"{A}/b/x" in [lease.url for lease in order[1:]]


def test_a_form_of_query_that_gave_nothing_sinks_in_every_folder_of_its_site(server):
    crawl = Crawl(server, weights={"folder": 3})
    crawl.seed(f"{A}/one/?gallery12=2")
    links = {f"{A}/two/?gallery7=3": 0.52, f"{A}/three/?id=3": 0.5}
    crawl.end(crawl.take()[0], links=links, relevance=0)
    assert crawl.drain() == [f"{A}/three/?id=3", f"{A}/two/?gallery7=3"]


def test_a_site_wide_link_is_taken_if_it_names_some_of_the_topic(server):
    crawl = Crawl(server, weights=json.loads(link_ranking(TopicSpec(query="birds")))["weights"])
    menu = [crawl.plan.link(crawl.allow(f"{B}/{n}"), (0.1, a)) for n, a in enumerate((0, 0.2))]
    for n in range(40):
        crawl.seed(f"{A}/{n}")
        own = [crawl.plan.link(crawl.allow(f"{C}/story"), (0.5, 0))] * (n == 0)
        outcome = Outcome(crawl.take()[0].token, "done", links=menu + own)
        crawl.frontier.exchange(crawl.claims, [Commit(outcome)])
    crawl.frontier.publish(b"", 0)
    assert crawl.drain() == [f"{B}/1", f"{C}/story", f"{B}/0"]


def test_an_engines_results_sink_when_its_earlier_ones_were_poor(server):
    crawl = Crawl(server, weights={"siblings": 3})
    results = {"first": (), "second": (), "third": (0.6, 0)}
    crawl.offer({f"{A}/link": 0.5})
    crawl.frontier.add_seeds(
        [
            replace(crawl.plan.seed(crawl.allow(f"http://{name}.example/"), "bing"), features=own)
            for name, own in results.items()
        ],
        by_user=False,
    )
    assert crawl.drain()[2:] == [f"{A}/link", "http://third.example/"]


def test_links_found_beside_good_ones_rise_at_the_next_learning(server):
    crawl = Crawl(server, weights={"siblings": 3})
    crawl.seed(f"{A}/one", f"{B}/two")
    first, second = crawl.take(2)
    crawl.end(first, links={f"{C}/good": 0.9, f"{C}/beside": 0.4})
    crawl.end(second, links={f"{C}/poor": 0.8, f"{C}/other": 0.5})
    for relevance in (1, 0):
        crawl.end(crawl.take()[0], relevance=relevance)
    crawl.frontier.publish(b"", 0)
    assert crawl.drain() == [f"{C}/beside", f"{C}/other"]


def test_a_folder_starts_with_the_yield_of_the_one_above_it(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/a/1")
    crawl.end(crawl.take()[0], links={f"{A}/a/b/2?x": 0.5}, relevance=1)
    signals = crawl.frontier.link_signals([url_id(f"{A}/a/b/2?x")])[f"{A}/a/b/2?x"]
    usual = 1.5 / 2
    folder = (1 + 2 * (1 + 2 * usual) / 3) / 3
    assert signals["folder"] == pytest.approx(math.log((folder + 0.003) / (usual + 0.003)))
    assert signals["parents"] == 0


def test_a_site_has_one_request_in_flight_over_its_names_and_crawls(server):
    one = Crawl(server, delay=30)
    other = Crawl(server, one.prefix, "other")
    one.seed("http://www.example.org/1", "https://docs.example.org/2")
    other.seed("http://example.org/3")
    (lease,) = one.take(5)
    assert other.take(5) == []
    one.end(lease)
    assert one.take(5) == other.take(5) == []
    assert other.condition == "turns"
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
    crawl.allow(A, 30_000)
    assert [lease.url for lease in crawl.take(5)] == [f"{B}/poor"]


def test_the_budget_is_kept_for_seeds_that_wait(server):
    crawl = Crawl(server, delay=30, budget=2)
    crawl.seed(f"{A}/1", f"{A}/2")
    crawl.end(crawl.take()[0], links={f"{B}/great": 1.0})
    assert crawl.take() == []
    assert crawl.condition == "turns"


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
    crawl.claims.token = lambda: "same"
    for _ in range(2):
        crawl.take()
    assert crawl.status.leased == 2


@pytest.mark.parametrize("is_in_flight", [True, False], ids=["in flight", "its turn has ended"])
@pytest.mark.parametrize("rival", ["a side request", "another crawl"])
def test_a_lapsed_turn_is_given_back_to_its_taker_once(server, is_in_flight, rival):
    crawl = Crawl(server)
    crawl.seed(f"{A}/1")
    (other := Crawl(server, crawl.prefix, "other")).seed(f"{A}/2")
    (lease,) = crawl.take()
    if not is_in_flight:
        crawl.server.end_turn("a.example", lease.token, 0, False, 0)
    server.delete(claim := f"{crawl.server.prefix}claim:turn:a.example")
    is_free = (
        other.take()
        if rival == "another crawl"
        else not crawl.server.take_turn("a.example", "t", 0)
    )
    assert bool(is_free) != is_in_flight
    if is_in_flight:
        assert server.getdel(claim) == lease.token.encode()
        assert crawl.server.take_turn("a.example", "t", 0) == 0


def test_leases_outlast_an_outage_of_redis(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/", f"{B}/")
    leases = crawl.take(2)
    for lease in leases:
        crawl.die(lease)
    crawl.set(tended=0)
    for lease in leases:
        crawl.end(lease, record=b"x")
    assert (crawl.status.uncollected, crawl.status.queued) == (2, 0)


@pytest.mark.parametrize(
    ("outcome", "delay_ms", "why"),
    [
        ({"fault": "no_response"}, 0, "cause; it is tried for up to 3 min more"),
        ({"throttled": True, "retry_after": 290_000}, 0, "it has asked us to wait up to 5 min"),
        ({}, 30_000, "its robots.txt asks for 30 s between requests"),
        ({"fault": "broken"}, 0, "cause; a page is tried again"),
    ],
)
def test_the_status_says_which_host_holds_the_crawl_up(server, outcome, delay_ms, why):
    crawl = Crawl(server, outage_wait=180)
    crawl.offer({f"{A}/1": 0.9}, f"{A}/")
    assert crawl.status.activity == "fetching as the hosts' turns come"
    (lease,) = crawl.take()
    crawl.allow(A, delay_ms)
    crawl.end(lease, "retry", reason="cause", retries=3, **outcome)
    assert crawl.status.activity == f"waiting for {A}: {why}"
    crawl.seed(f"{B}/")
    assert (crawl.status.hold_up, crawl.status.awaited) == ("", {A: why})


def test_a_crawl_delay_of_an_hour_does_not_hold_up_the_end(server):
    crawl = Crawl(server, budget=3)
    crawl.seed(f"{A}/1", f"{A}/2")
    (lease,) = crawl.take()
    crawl.allow(A, 3_600_000)
    crawl.end(lease, links={f"{B}/1": 0.5, f"{B}/2": 0.4})
    assert crawl.drain() == [f"{B}/1", f"{B}/2"]
    assert crawl.status.resting[A].startswith("asked us to wait 6")


def test_the_longest_gap_that_is_waited_for_holds_for_the_whole_site(server):
    crawl = Crawl(server)
    crawl.offer({"http://www.example.org/a": 0.9}, "http://www.example.org/")
    crawl.seed("http://slow.example.org/")
    crawl.allow("http://slow.example.org", 30_000)
    assert crawl.take() == []


def test_a_single_call_goes_ahead_of_the_frontier(server):
    crawl = Crawl(server)
    crawl.seed(f"{A}/1", f"{A}/2")
    (lease,) = crawl.take()
    turn = {"site": "a.example", "gap_ms": 0, "token": "engine"}
    assert crawl.server.take_turn(**turn) > 0
    server.persist(f"{crawl.server.prefix}claim:next:{turn['site']}")
    crawl.end(lease)
    assert crawl.take() == []
    assert crawl.server.take_turn(**turn) == 0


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
    assert list(crawl.frontier.failures()) == [
        (f"{A}/poison", "set aside: three workers died on it")
    ]
    assert crawl.frontier.requeue_failures("retry") == 1
    assert crawl.drain() == [f"{A}/poison"]


def test_a_host_that_keeps_refusing_sinks(server):
    crawl = Crawl(server)
    crawl.offer({f"{A}/{n}": 0.9 for n in range(9)} | {f"{B}/open": 0.55})
    for _ in range(3):
        crawl.end(crawl.take()[0], "failed", reason="HTTP 403", fault="refused")
    assert crawl.take()[0].url == f"{B}/open"


@pytest.mark.parametrize(("elsewhere", "most"), [(0.4, 10), (0.1, 19)])
def test_a_site_has_half_the_budget_while_others_have_likely_urls(server, elsewhere, most):
    crawl = Crawl(server, budget=20)
    own = {f"http://{name}.big.example/{n}": 0.9 for name in ("en", "de") for n in range(20)}
    crawl.offer(own | {f"{B}/{n}": elsewhere for n in range(20)})
    assert sum("big" in url for url in crawl.drain()) == most


def test_a_dead_name_is_rested_and_holds_up_no_other_name_of_its_site(server):
    crawl = Crawl(server)
    crawl.seed("http://old.example.org/1", "http://old.example.org/2", "http://www.example.org/")
    crawl.end(crawl.take()[0], "failed", reason="bad certificate", fault="permanent")
    assert crawl.drain() == ["http://www.example.org/"]
    assert crawl.condition == "unreachable"
    assert crawl.status.resting == {"http://old.example.org": "bad certificate"}
    crawl.frontier.restart()
    assert crawl.drain() == ["http://old.example.org/2"]


def test_past_the_cap_the_worst_urls_go(server):
    crawl = Crawl(server, frontier_cap=3)
    crawl.offer(
        {f"{host}/{n}": n / 10 for host, n in zip([A, B, C] * 2, [5, 1, 9, 2, 7, 3], strict=True)}
    )
    assert crawl.status.dropped == 3
    assert crawl.drain() == [f"{C}/9", f"{B}/7", f"{A}/5"]


def test_workers_wait_while_the_stream_is_over_its_cap(server):
    crawl = Crawl(server, backlog_cap=5)
    crawl.seed(f"{A}/1", f"{A}/2")
    crawl.end(crawl.take()[0], record=b"123456")
    assert (crawl.take(), crawl.condition) == ([], "backlog")
    records = crawl.frontier.records(10)
    for _ in range(2):
        crawl.frontier.remove_records(records)
    assert server.hget(f"{crawl.frontier.prefix}meta", "backlog") == b"0"
    assert crawl.frontier.state().collected == 1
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
    other = Crawl(server, crawl.prefix, "ab")
    for each in (crawl, other):
        each.offer({f"{A}/": 0.5})
    crawl.frontier.delete()
    assert server.keys(f"{crawl.frontier.prefix}*") == []
    assert other.drain() == [f"{A}/"]
    with pytest.raises(T2SError, match="no longer in Redis"):
        crawl.take()


def test_a_revisit_is_leased_with_its_latest_validators(server):
    crawl = Crawl(server)
    url, date = crawl.allow("http://a.org/"), {"If-Modified-Since": "Mon, 01 Jan 2024 00:00:00 GMT"}
    for conditions in ({"If-None-Match": '"é"'} | date, date, {"If-None-Match": "x" * 999}, {}):
        crawl.frontier.revisit([crawl.plan.candidate(url, priority=1, conditions=conditions)])
        (lease,) = crawl.take()
        assert lease.conditions == conditions
        crawl.end(lease, "unchanged")


def test_a_newer_layout_is_refused(server):
    crawl = Crawl(server)
    crawl.set(layout=LAYOUT + 1)
    with pytest.raises(T2SError, match="Upgrade T2S"):
        crawl.frontier.attach()


def test_a_url_of_the_users_code_is_leased_once_and_within_the_budget(server):
    crawl = Crawl(server, budget=3)
    crawl.offer({f"{A}/queued": 0.5})

    def lease(url, again=False):
        return crawl.frontier.lease_url(crawl.claims, crawl.plan.seed(url), again)

    first = lease(f"{A}/queued")
    assert (crawl.take(), lease(first.url, again=True)) == ([], "being fetched")
    crawl.end(first)
    assert lease(first.url) == "fetched already"
    crawl.die(lease(first.url, again=True))
    assert lease(f"{A}/late") == "the crawl has ended"
    assert crawl.drain() == [first.url]


ASKING = {"asks_more": True, "on_topic": 5, "pages": 150}


@pytest.mark.parametrize(
    ("counters", "condition", "query"),
    [
        ({}, "empty", ""),
        ({"queued": 3}, "unreachable", ""),
        ({"in_flight": 1, "limit": "budget"}, "fetching", ""),
        ({"ask": "query"}, "seeding", "query"),
        ({"ask": "query", "may_spend": False, "limit": "budget"}, "budget", ""),
        ({"ask": "query", "state": "paused"}, "paused", ""),
        (ASKING, "seeding", "more"),
        (ASKING | {"asked_at": 150}, "empty", ""),
        (ASKING | {"vain_asks": 1}, "empty", ""),
        (ASKING | {"has_urls": True}, "turns", ""),
        (ASKING | {"has_urls": True, "recent": 0.1}, "turns", "more"),
        (ASKING | {"has_urls": True, "recent": 0.1, "vain_asks": 3}, "turns", ""),
        (ASKING | {"has_urls": True, "recent": 0.3, "asked_at": 120}, "turns", "more"),
        (ASKING | {"has_urls": True, "recent": 0.3, "asked_at": 124}, "turns", ""),
        (ASKING | {"has_urls": True, "recent": 0.3, "asked_at": 900, "pages": 999}, "turns", ""),
    ],
)
def test_when_a_crawl_ends_and_when_it_asks_the_engines(counters, condition, query):
    progress = Progress(**counters)
    assert (progress.condition, progress.engine_query) == (condition, query)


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
    while crawl.condition not in ENDINGS and time.monotonic() < deadline:
        ended += crawl.drain()
    ended += [url for url, _ in crawl.frontier.failures()]
    status = crawl.status
    assert len(ended) == len(set(ended)) == status.spent == min(len(known), budget)
    assert (status.queued, status.leased, status.uncollected) == (
        len(known) - len(ended),
        0,
        recorded,
    )
