import asyncio
import time
from email.utils import formatdate

import pytest

from t2s_project.engines.agent import EngineRanking, fuse
from t2s_project.engines.protocol import FetchError, Reply
from t2s_project.engines.registry import BUILT_IN
from tests.engines.canned import BASE, KEY, Search, fields, results

A, B, C = (f"https://{name}.org/" for name in "abc")


def in_turn(*answers):
    waiting = list(answers)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def endless(call):
    return results(*(f"https://a.org/{fields(call)['pageno']}/{n}" for n in range(10)))


def test_paging_stops_at_the_count():
    search = Search("searxng", endless, count=25)
    assert [asked["pageno"] for asked in search.asked] == ["1", "2", "3"]
    assert search.urls[::10] == [f"https://a.org/{page}/0" for page in (1, 2, 3)]
    assert len(search.urls) == 25


def test_paging_stops_when_a_page_adds_nothing():
    search = Search("searxng", in_turn(results(A), results(A, B), results(B, A)))
    assert (search.urls, len(search.calls)) == ([A, B], 3)


def test_europe_pmc_follows_its_cursor():
    first = {"nextCursorMark": "next", "resultList": {"result": [{"doi": "10.1/a"}]}}
    search = Search("europepmc", in_turn(first, {"resultList": {"result": [{"pmid": "7"}]}}))
    assert [asked["cursorMark"] for asked in search.asked] == ["*", "next"]
    assert search.urls == ["https://doi.org/10.1/a", "https://pubmed.ncbi.nlm.nih.gov/7/"]


def test_results_outlive_a_later_failure():
    search = Search("searxng", in_turn(results(A), Reply(500)))
    assert (search.urls, search.report.outcome) == ([A], "results")
    assert search.report.detail == "then error: HTTP 500"


def test_neither_a_failing_nor_a_silent_engine_stops_the_others():
    def answer(call):
        if "yacy" in call.url:
            return FetchError("connection refused")
        return asyncio.Event().wait() if "/api/v1" in call.url else results(A)

    search = Search(["mwmbl", "yacy", "searxng"], answer, time_limit=0.2)
    assert search.urls == [A]
    assert [(report.outcome, report.detail) for report in search.found.reports] == [
        ("error", "no answer in time"),
        ("error", "connection refused"),
        ("results", ""),
    ]


def test_a_short_retry_after_is_waited_out_once():
    limited = Reply(429, {"retry-after": "3"})
    search = Search("searxng", in_turn(limited, results(A)))
    assert (search.urls, search.pauses, search.report.detail) == ([A], [3], "")
    search = Search("searxng", limited, regions=["au", "cn"])
    assert (search.report.outcome, len(search.calls)) == ("rate-limited", 2)


@pytest.mark.parametrize(
    "wait",
    ["3600", formatdate(time.time() + 86400, usegmt=True), "soon"],
    ids=lambda value: "a date" if "GMT" in str(value) else None,
)
def test_a_long_or_unknown_wait_rests_the_engine(wait):
    search = Search("searxng", Reply(429, {"retry-after": wait}))
    assert (search.report.outcome, len(search.calls), search.pauses) == ("rate-limited", 1, [])
    search.run("bats")
    assert (search.report.outcome, search.calls) == ("rate-limited", [])


@pytest.mark.parametrize(("contact", "interval"), [(None, 6), ("me@example.org", 0.3)])
def test_wikipedia_is_slower_without_a_contact(contact, interval):
    search = Search("wikipedia", {"batchcomplete": True}, contact=contact, regions=["au", "cn"])
    assert [call.interval for call in search.calls] == [interval] * 2
    assert search.pauses == [round(interval)]


def test_only_result_pages_are_subject_to_robots_rules():
    pages = [name for name in BUILT_IN if not Search(name, "").calls[0].api]
    assert pages == ["duckduckgo"]


def test_a_redirect_that_was_not_followed_says_why():
    search = Search("brave", Reply(302, {"location": "http://127.0.0.1:2/"}))
    assert (search.report.outcome, len(search.calls)) == ("error", 1)
    assert "loop" in Search("searxng", Reply(302, {"location": "/search"})).report.detail
    assert Search("searxng", Reply(302, {"location": "/captcha"})).report.outcome == "blocked"


@pytest.mark.parametrize("name", ["mojeek", "brave", "serper", "marginalia", "openalex"])
def test_keys_are_sent_but_never_shown(name):
    def echo(call):
        return FetchError(f"cannot reach {call.url} with {dict(call.headers)}")

    for answer in (echo, Reply(401, {}, f"bad key {KEY}".encode())):
        search = Search(name, answer)
        call = search.calls[0]
        assert KEY in str([fields(call), call.headers])
        assert "s3cret" not in repr([search.found, search.engines, call, call.shown])


def test_a_result_that_echoes_the_key_is_no_seed():
    def echo(call):
        hits = [{"url": call.url}, {"url": A, "title": KEY}]
        return {"response": {"status": "OK", "results": hits}}

    assert [(seed.url, seed.title) for seed in Search("mojeek", echo).found.seeds] == [(A, "***")]


def test_a_password_in_the_url_moves_to_a_header():
    search = Search("searxng=http://ann:p%40ss@127.0.0.1:1/?token=abc123", results(A))
    call = search.calls[0]
    assert call.headers["Authorization"] == "Basic YW5uOnBAc3M="
    assert call.shown.startswith(f"{BASE}/search?token=***&q=owls")


def test_fusion_by_hand():
    one = EngineRanking("one", 1, {A: (0, ""), B: (1, "")})  # A: 1/61
    two = EngineRanking("two", 1, {C: (5, ""), B: (0, "Title")})  # B: 1/62 + 1/61, C: 1/66
    again = EngineRanking("two", 1, {C: (5, "")})  # an engine votes once
    seeds = fuse([one, two, again], lambda _: "major")
    assert [(s.url, s.engine, s.title) for s in seeds] == [
        (B, "two", "Title"),
        (A, "one", ""),
        (C, "two", ""),
    ]


def test_widening_fills_what_the_plain_query_left_and_ranks_below_it():
    def answer(call):
        return results(*{"cars": [A], "auto": [B, A], "car": [C]}.get(fields(call)["q"], []))

    search = Search("searxng", answer, "cars", count=3, widen=True)
    assert search.urls == [A, B, C]
    assert list(dict.fromkeys(asked["q"] for asked in search.asked)) == ["cars", "auto", "car"]
    for options in ({"count": 1}, {"count": 3, "language": "es"}):
        search.run("cars", widen=True, **options)
        assert {asked["q"] for asked in search.asked} == {"cars"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("duckduckgo", {"kl": "br-pt", "q": "owls"}),
        ("brave", {"country": "BR", "search_lang": "pt-br", "offset": "0"}),
        ("searxng", {"language": "pt-BR"}),
        ("mojeek", {"rb": "BR", "rbb": "10", "s": "1"}),
        ("serper", {"gl": "br", "page": 1}),
        ("openalex", {"filter": "authorships.countries:br"}),
        ("europepmc", {"query": '(owls) AND AFF:"Brazil"'}),
        ("wikipedia", {"gsrsearch": "owls Brazil"}),
        ("mwmbl", {"s": "owls Brazil"}),
        ("arxiv", {"search_query": "all:owls"}),
    ],
)
def test_each_engine_is_asked_in_its_own_regional_terms(name, expected):
    assert Search(name, "", regions=["south-america"]).asked[0].items() >= expected.items()


def test_a_country_without_a_code_is_named():
    asked = Search("duckduckgo", "", regions=["uy"]).asked[0]
    assert (asked["q"], asked["kl"]) == ("owls Uruguay", "wt-wt")


def test_seeds_are_balanced_and_judged_by_their_own_hosts():
    def answer(call):
        asked = fields(call)
        local = {"en-AU": "au", "zh-CN": "cn" if "China" in asked["q"] else "com"}
        domains = ["org"] * 8 + [local.get(asked["language"], "org")] * 2
        return results(*(f"https://s{n}.{d}/{asked['pageno']}" for n, d in enumerate(domains)))

    search = Search("searxng", answer, count=9, regions=["au", "cn", "major"])
    assert [seed.region for seed in search.found.seeds] == ["au", "cn", "major"] * 3
    assert search.found.notes == ["Seeds by region: au 3, cn 3, major 3"]


def test_a_region_with_no_result_still_gets_a_start():
    search = Search("searxng", results(A), regions=["au"])
    assert search.urls == [A] and "No result lies in au" in search.found.notes[0]
