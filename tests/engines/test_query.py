import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.engines.query import engine_query, wider_queries
from tests.engines.canned import Search

QUERY = '!w "barn owl" filter:x|y NOT <9 -snowy -"pet shop"'
WORDS = "filter x y not 9"


@pytest.mark.parametrize(
    ("name", "field", "sent"),
    [
        ("duckduckgo", "q", f'w "barn owl" {WORDS} -snowy -"pet shop"'),
        ("openalex", "search", f'w "barn owl" {WORDS} NOT snowy NOT "pet shop"'),
        ("searxng", "q", f'w "barn owl" {WORDS}'),
        ("mwmbl", "s", f"w barn owl {WORDS}"),
        ("opensearch", "q", f"w barn owl {WORDS}"),
        (
            "europepmc",
            "query",
            'w AND "barn owl" AND filter AND x AND y AND "not" AND 9 NOT snowy NOT "pet shop"',
        ),
    ],
)
def test_the_query_stays_text(name, field, sent):
    assert Search(name, "", QUERY).asked[0][field] == sent


@pytest.mark.parametrize(
    "text", ["C++ C# node.js", "Crohn's e-mail", "हिन्दी व्याकरण", "基因组", "año"]
)
def test_spelling_is_kept(text):
    assert engine_query(text).text() == text


@given(st.text() | st.text('ab -"!:,\\*', max_size=900))
def test_any_query_becomes_short_balanced_and_free_of_syntax(text):
    sent = engine_query(text).text(phrases=True, minus="-")
    assert len(sent) <= 280 and sent.count('"') % 2 == 0
    assert not re.search(r"[!:|*~\\(){}<>&=/\n]", sent)


def test_a_long_query_loses_its_end():
    assert engine_query("owl " * 10**6).text() == " ".join(["owl"] * 40)


def test_a_query_without_words_is_not_sent():
    search = Search("searxng", "", "?! -owls")
    assert (search.report.outcome, search.calls) == ("empty", [])


def test_a_title_with_an_excluded_word_is_no_seed():
    hits = [{"url": f"https://a.org/{t[0]}", "title": t} for t in ("Snowy owl", "Barn owl")]
    assert Search("searxng", {"results": hits}, "owl -snowy").urls == ["https://a.org/B"]


@pytest.mark.parametrize(
    ("text", "wider"),
    [
        ("perovskite solar cell -lead", ['perovskite "photovoltaic cell" -lead']),
        ("cars -auto", ["car -auto", "automobile -auto", "motorcar -auto"]),
        ("qqq, zzz or xxx", ["qqq", "zzz", "xxx"]),
        ('"solar cell"', []),
        ("what was python", []),
    ],
)
def test_wider_queries(text, wider):
    found = wider_queries(engine_query(text), "en")
    assert [query.text(phrases=True, minus="-") for query, _ in found] == wider
