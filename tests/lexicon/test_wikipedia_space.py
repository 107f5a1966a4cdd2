import asyncio
import json
import lzma
import os
import re
from html import unescape

import pytest

from t2s_project.engines.protocol import FetchError, Reply
from t2s_project.engines.wikipedia_space import MAX_CALLS_WITHOUT_CONTACT, fetch_space
from t2s_project.errors import InputError, T2SError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.concept_space import Article, ConceptSpace
from tests.engines.servers import loopback_fetch, mediawiki

PAGES = {
    "Bird": "A bird has feathers, wings and a beak, and lays eggs in a nest. The albatross is one,"
    " and the albatross flies far. [[Category:Birds]]",
    "Albatross": "A bird with long wings and a hooked beak. [[Category:Birds]]",
    "Petrel": "A bird with long wings and a hooked beak. [[Category:Birds]]",
    "Mollymawk": "#REDIRECT [[Albatross]]",
    "Kite (bird)": "A bird with forked tail feathers and long wings. [[Category:Birds]]",
    "Kite (toy)": "A sheet of paper on a string. [[Category:Birds]]",
    "Barn owl": "A bird with soft feathers and wings. [[Category:Owls]]",
    "Hedwig": "A character in novels. [[Category:Fictional owls]]",
    "Wizard": "A character in novels. [[Category:Novels with owls]]",
    "Stub": "A page to mend. [[Category:Pages to mend]]",
    "Talk:Bird": "A quarrel. [[Category:Birds]]",
    "Category:Birds": "[[Category:Owls]] [[Category:Birds]]",
    "Category:Owls": "[[Category:Birds]]",
    "Category:Fictional owls": "[[Category:Owls]]",
    "Category:Novels with owls": "[[Category:Fictional owls]]",
    "Category:Pages to mend": "__HIDDENCAT__ [[Category:Birds]]",
}
NOWHERE = "http://127.0.0.1:9/api.php"  # only ever given with a fetch that sends nothing


async def no_wait(seconds):
    pass


def space_of(category, api_url, fetch=loopback_fetch, **options):
    return asyncio.run(
        fetch_space(category, api_url=api_url, fetch=fetch, sleep=no_wait, **options)
    )


def answering(answer, calls=None):
    async def fetch(call):
        if calls is not None:
            calls.append(call)
        return Reply(200, {}, json.dumps(answer(call) if callable(answer) else answer).encode())

    return fetch


@pytest.fixture(scope="module")
def api_url(tmp_path_factory):
    with mediawiki(tmp_path_factory.mktemp("wiki"), PAGES) as url:
        yield url


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("T2S_CACHE_DIR", str(tmp_path / "cache"))


def test_the_walk_survives_cycles_and_stops_at_its_depth(api_url):
    space = space_of("category:birds", api_url)
    assert {article.title: article.depth for article in space.articles} == {
        **dict.fromkeys(["Bird", "Albatross", "Petrel", "Kite (bird)", "Kite (toy)"], 0),
        "Barn owl": 1,
        "Hedwig": 2,
    }
    assert space.description.startswith("A bird has feathers")
    assert space.complete

    analyzer = Analyzer(extra=space.phrases)
    weights = space.topic_terms(analyzer)
    assert weights["bird"] == 1
    assert weights["albatross"] > weights["petrel"] > weights["barn_owl"] > weights["hedwig"] > 0
    assert weights["albatross"] > weights["mollymawk"] > 0
    assert weights[analyzer.term("kite")] < weights["petrel"]
    senses = space._senses(analyzer, space._nearness(analyzer))
    shared = {term: found[0].title for term, found in senses.items() if len(found) > 1}
    assert shared == {analyzer.term("kite"): "Kite (bird)"}


def test_the_number_of_articles_is_capped(api_url):
    space = space_of("Birds", api_url, max_articles=3)
    assert (len(space.articles), space.complete) == (3, False)


def test_an_unknown_category_is_bad_input(api_url):
    with pytest.raises(InputError, match="'Brids' has no articles"):
        space_of("Brids", api_url)


def test_the_cache_serves_until_it_is_old_or_damaged(tmp_path):
    calls = []
    fetch = answering({"batchcomplete": True, "query": {"pages": [{"title": "Owl"}]}}, calls)
    first = space_of("Birds", NOWHERE, fetch)
    once = len(calls)
    assert (space_of("Birds", NOWHERE, fetch), len(calls)) == (first, once)
    (entry,) = (tmp_path / "cache" / "wikipedia").iterdir()
    os.utime(entry, (0, 0))
    assert (space_of("Birds", NOWHERE, fetch), len(calls)) == (first, 2 * once)
    entry.write_bytes(entry.read_bytes()[:9])
    assert (space_of("Birds", NOWHERE, fetch), len(calls)) == (first, 3 * once)


def test_an_endless_wiki_gets_a_bounded_number_of_calls():
    calls = []

    def endless(call):
        below = {"title": f"Category:{len(calls)}", "ns": 14, "categoryinfo": {"pages": 9}}
        pages = [{"title": f"Page {len(calls)}"}, below]
        return {"continue": {"gcmcontinue": len(calls)}, "query": {"pages": pages}}

    assert not space_of("Birds", NOWHERE, answering(endless, calls)).complete
    assert len(calls) <= MAX_CALLS_WITHOUT_CONTACT
    assert {call.interval for call in calls} == {6.0}


def test_batches_of_redirects_are_merged_and_disambiguation_pages_left_out():
    def answer(call):
        if "rdcontinue" in call.url:
            pages = [{"title": "Owl", "redirects": [{"title": "Owlet"}]}, {"title": "Crane"}]
            return {"batchcomplete": True, "query": {"pages": pages}}
        pages = [
            {"title": "Owl", "redirects": [{"title": "Strigiformes"}]},
            {"title": "Crane", "pageprops": {"disambiguation": ""}},
        ]
        return {"continue": {"rdcontinue": "7"}, "query": {"pages": pages}}

    space = space_of("Birds", NOWHERE, answering(answer))
    assert space.articles == (Article("Owl", 0, ("Strigiformes", "Owlet")),)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"error": {"info": "Reading is not allowed."}}, "Reading is not allowed"),
        ({"hello": 1}, "not from a MediaWiki"),
        ([1, 2], "not from a MediaWiki"),
    ],
)
def test_a_bad_reply_is_named(answer, message):
    with pytest.raises(T2SError, match=message):
        space_of("Birds", NOWHERE, answering(answer))


def test_an_unreachable_wiki_is_named():
    async def fetch(call):
        raise FetchError("connection refused")

    with pytest.raises(T2SError, match="'Birds': connection refused"):
        space_of("Birds", NOWHERE, fetch)


@pytest.mark.parametrize("name", ["", "Category:", "Birds|Fish", "x" * 300])
def test_an_impossible_name_is_refused_before_any_call(name):
    with pytest.raises(InputError, match="not the name"):
        space_of(name, NOWHERE, fetch=None)


def test_a_space_without_texts_weighs_by_depth():
    space = ConceptSpace("Birds", (Article("Owl"), Article("Barn owl", 1), Article("1984", 1)))
    analyzer = Analyzer(extra=space.phrases)
    assert list(space.topic_terms(analyzer)) == ["bird", "owl", "barn_owl"]


def reference_articles(shared):
    """Title, labels and plain text of the reference web's birds, and of some others."""
    with lzma.open(shared / "refweb" / "wiki.jsonl.xz", "rt", encoding="utf-8") as lines:
        for number, line in zip(range(800), lines, strict=False):
            if "/Birds" in line[:400] or number % 40 == 0:
                page = json.loads(line)
                text = unescape(re.sub("<[^>]+>", " ", page["body"]))
                yield page["title"], page["labels"], " ".join(text.split()[:200])


def test_a_space_from_real_articles_knows_its_own_pages(shared, tmp_path):
    articles = list(reference_articles(shared))
    birds = {title for title, labels, _ in articles if any("/Birds" in x for x in labels)}
    pages = {
        title: f"<nowiki>{text}</nowiki> [[Category:{'Birds' if title in birds else 'Other'}]]"
        for title, _, text in articles
    }
    with mediawiki(tmp_path, pages) as url:
        space = space_of("Birds", url, contact="test@example.org")
    assert {article.title for article in space.articles} == birds and len(birds) > 10
    assert space.description and all(article.summary for article in space.articles)

    analyzer = Analyzer(extra=space.phrases)
    weights = space.topic_terms(analyzer)
    scores = {t: sum(weights.get(x, 0) for x in analyzer.terms(text)) for t, _, text in articles}
    best = sorted(scores, key=scores.get, reverse=True)[: len(birds)]
    assert len(birds.intersection(best)) >= 0.9 * len(birds)
