import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.engines.protocol import Reply
from t2s_project.engines.registry import BUILT_IN
from tests.engines.canned import Search

URL = "https://example.org/owl"
DUCK = '<div id="links"><div class="result web-result"><a class="result__a" href="{}">{}</a>'
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>'
ONE = {
    "wikipedia": {"query": {"pages": [{"pageid": 1, "title": "Owl", "fullurl": URL}]}},
    "duckduckgo": DUCK.format("//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.org%2Fowl", "Owl"),
    "mwmbl": [{"url": URL, "title": [{"value": "O"}, {"value": "wl"}]}],
    "openalex": {"results": [{"title": "Owl", "primary_location": None, "doi": URL}]},
    "brave": {"query": {}, "web": {"results": [{"url": URL, "title": "<strong>Owl</strong>"}]}},
    "mojeek": {"response": {"status": "OK", "results": [{"url": URL, "title": "Owl"}]}},
    "serper": {"organic": [{"link": URL, "title": "Owl"}]},
    "marginalia": {"pages": 1, "results": [{"url": URL + "#top", "title": "Owl"}]},
    "europepmc": {
        "resultList": {
            "result": [{"title": "Owl", "fullTextUrlList": {"fullTextUrl": [{"url": URL}]}}]
        }
    },
    "arxiv": ATOM.format(f'<entry><title>Owl</title><link href="{URL}"/></entry>'),
    "searxng": {"results": [{"url": URL, "title": "Owl\n"}, {"url": "javascript:x()"}]},
    "yacy": {"channels": [{"items": [{"link": URL, "title": "Owl"}, {}]}]},
    "opensearch": f"<rss><item><title>Owl</title><link>{URL}</link></item></rss>",
}
NONE = {
    "wikipedia": {"batchcomplete": True},
    "duckduckgo": '<div class="no-results">No results.</div>',
    "mwmbl": [],
    "openalex": {"results": []},
    "brave": {"query": {}},
    "mojeek": {"response": {"status": "OK", "results": []}},
    "serper": {"organic": []},
    "marginalia": {"results": []},
    "europepmc": {"hitCount": 0},
    "arxiv": ATOM.format(""),
    "searxng": {"results": [], "unresponsive_engines": []},
    "yacy": {"channels": [{}]},
    "opensearch": "<rss><channel/></rss>",
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_engine_tells_results_from_none(name):
    seeds = Search(name, ONE[name]).found.seeds
    assert [(seed.url, seed.engine, seed.title) for seed in seeds] == [(URL, name, "Owl")]
    assert Search(name, NONE[name]).report.outcome == "empty"


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize(
    "body",
    [b"", b"\xff\xfe\x00", b"null", b"7", b'{"error": "no"}', b"<p>Hello</p>", b"[" * 10**5],
    ids=lambda body: repr(body[:12]),
)
def test_a_malformed_reply_is_an_error(name, body):
    assert Search(name, body).report.outcome == "error"


@pytest.mark.parametrize("reply", [Reply(503), Reply(429, {"retry-after": "3600"})])
def test_openalex_points_to_its_free_key(reply):
    assert "free key" in Search("openalex", reply, environ={}).report.detail
    assert "free key" not in Search("openalex", reply).report.detail


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_challenge_is_a_block_and_ends_the_calls(name):
    search = Search(name, '<form id="challenge-form">', regions=["au", "cn"], widen=True)
    assert (search.report.outcome, len(search.calls)) == ("blocked", 1)
    search.run("bats")
    assert (search.report.outcome, search.calls) == ("blocked", [])


NAMES = st.sampled_from(["results", "url", "title", "query", "pages", "web", "error", "channels"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=4) | st.just(URL),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.sampled_from(list(BUILT_IN)), VALUES)
def test_any_json_gives_a_report_that_agrees_with_the_seeds(name, value):
    search = Search(name, json.dumps(value))
    assert search.urls == ([URL] if search.report.outcome == "results" else [])


@pytest.mark.parametrize(
    ("name", "answer", "outcome", "detail"),
    [
        ("searxng", Reply(403), "blocked", "search.formats"),
        (
            "searxng",
            {"results": [], "unresponsive_engines": [["a", "timeout"]]},
            "error",
            "a (timeout)",
        ),
        ("searxng", Reply(400, {}, b'{"error": "Bad pageno"}'), "error", "HTTP 400: Bad pageno"),
        ("duckduckgo", Reply(202, {}, b"<p>"), "blocked", "202"),
        ("duckduckgo", Reply(303, {"location": "/"}), "empty", ""),
        ("brave", Reply(422, {}, b"SUBSCRIPTION_TOKEN_INVALID"), "error", "BRAVE_API_KEY"),
        ("serper", Reply(403), "error", "SERPER_API_KEY"),
        ("mojeek", {"response": {"status": "ERROR: Daily Limit Reached"}}, "rate-limited", "Daily"),
        ("openalex", Reply(429, {"x-ratelimit-reset": "900"}), "rate-limited", "900 s"),
        ("wikipedia", Reply(429), "rate-limited", "--contact"),
        ("wikipedia", {"error": {"code": "x", "info": "Too long"}}, "error", "Too long"),
        ("opensearch", Reply(200, {}, b" " * 10_000_001), "error", "10 MB"),
    ],
)
def test_refusals_say_why(name, answer, outcome, detail):
    report = Search(name, answer).report
    assert report.outcome == outcome and detail in report.detail


def test_a_feed_cannot_read_a_local_file(tmp_path):
    (tmp_path / "note").write_text("private")
    doctype = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "note").as_uri()}">]>'
    search = Search("opensearch", doctype + ONE["opensearch"].replace("Owl", "&x;"))
    assert search.urls == [URL] and "private" not in search.found.seeds[0].title


def test_wikipedia_prefers_outside_links_that_name_the_topic():
    links = ["https://a.org/", "https://doi.org/1", "https://b.org/", "https://c.org/barn-owls"]
    links += [
        "https://www.c.org/owls-too",
        "https://d.org/owls.jpg",
        "https://books.google.de/owls",
    ]
    page = {"pageid": 1, "title": "Owl", "fullurl": URL, "extlinks": [{"url": u} for u in links]}
    search = Search("wikipedia", {"query": {"pages": [page]}})
    assert search.urls == [URL, "https://c.org/barn-owls", "https://a.org/"]


@pytest.mark.parametrize(
    ("file", "name", "hits", "first"),
    [
        ("brave/results.json", "brave", 20, "https://www.python.org/"),
        ("duckduckgo/results.html", "duckduckgo", 10, "https://rust-lang.org/"),
        ("duckduckgo/results-with-ad.html", "duckduckgo", 10, "https://www.rtings.com/keyboard/"),
        ("europepmc/results.json", "europepmc", 3, "https://doi.org/10.1038/s41598-026-43147-x"),
        ("mediawiki-local/gensearch.json", "wikipedia", 3, "http://127.0.0.1:23102/index.php/Diab"),
        ("mwmbl/results-v1.json", "mwmbl", 3, "https://tokio.rs/"),
        ("openalex/results.json", "openalex", 3, "https://doi.org/10.1016/j.neucom.2021.03.091"),
        ("opensearch/arxiv-results.atom", "arxiv", 10, "https://arxiv.org/abs/2202.12139v1"),
        ("opensearch/omega-page2.xml", "opensearch", 10, "http://127.0.0.1:23101/site/p24.html"),
        ("searxng/local-results.json", "searxng", 2, "http"),
        ("searxng/results-2024.json", "searxng", 30, "https://www.python.org/"),
        ("serper/results.json", "serper", 8, "https://www.apple.com/"),
    ],
)
def test_saved_results(shared, file, name, hits, first):
    search = Search(name, (shared / "data/engines" / file).read_bytes())
    assert (search.report.hits, search.report.detail) == (hits, "")
    assert search.urls[0].startswith(first) and search.found.seeds[0].title


@pytest.mark.parametrize(
    ("file", "name", "outcome"),
    [
        ("duckduckgo/challenge.html", "duckduckgo", "blocked"),
        ("mediawiki-local/gensearch-empty.json", "wikipedia", "empty"),
        ("mediawiki-local/maxlag.json", "wikipedia", "rate-limited"),
        ("opensearch/arxiv-empty.atom", "arxiv", "empty"),
        ("opensearch/omega-empty.xml", "opensearch", "empty"),
        ("searxng/local-empty.json", "searxng", "empty"),
        ("searxng/local-bad.json", "searxng", "error"),
    ],
)
def test_saved_replies_without_results(shared, file, name, outcome):
    assert Search(name, (shared / "data/engines" / file).read_bytes()).report.outcome == outcome
