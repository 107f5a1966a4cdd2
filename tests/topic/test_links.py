import random

import numpy as np
import pytest
from msgspec.structs import replace

from t2s_project.scoring.logistic import fit_logistic
from t2s_project.scoring.scorer import TUNNEL, LinkFeatures, next_training_at
from t2s_project.store.records import pack_terms, unpack_terms
from tests.topic.pages import BIRD, SITE, TAX, Reader, page


def items(*links):
    return "<ul>" + "".join(f'<li><a href="{u}">{text}</a></li>' for u, text in links) + "</ul>"


TAX_LINKS = [(f"/id{n}", f"tax law, part {n}") for n in range(25)]


@pytest.mark.parametrize(
    "link",
    [("/id99", "birds"), ("/id99", "Wandering albatross"), ("/wiki/Blue_Jay.html", "read more")],
)
def test_the_one_link_that_names_the_topic_comes_first(link):
    assert Reader("birds").best(items(*TAX_LINKS[:12], link, *TAX_LINKS[12:])) == link[0]


def test_a_query_in_another_language_ranks_links():
    links = items(("/1", "налоги"), ("/2", "перелётные птицы"), ("/3", "суды"))
    assert Reader("птицы", language="ru").best(links) == "/2"


def test_the_words_around_a_link_count():
    body = f'<p>{TAX}<a href="/1">more</a></p><p>{BIRD}<a href="/2">more</a></p>'
    assert Reader("birds").best(body) == "/2"


def test_a_menu_has_no_words_around_its_links_but_shares_the_pages_relevance():
    body = f'<nav><a href="/1">more</a></nav><main><p>{BIRD * 3}<a href="/2">more</a></p></main>'
    menu, content = (link for _, link in Reader("birds").assess(body).links)
    assert menu.block == 0
    assert content.block > 0.3
    assert menu.page == content.page > 0.6


def test_an_authors_own_menu_comes_before_the_sites():
    menu = items(("/about", "About"), ("/staff/lee/pubs.html", "Publications"), ("/ugrad", "Study"))
    body = f"<nav>{menu}</nav><main><p>{BIRD * 3}</p></main>"
    assert Reader("birds").best(body, f"{SITE}/staff/lee/") == "/staff/lee/pubs.html"


def test_the_whole_path_counts_by_its_meaning():
    links = items(("/law/tax/1.html", "one"), ("/geology/lava/2.html", "two"))
    assert Reader("volcanoes").best(links) == "/geology/lava/2.html"


def test_a_url_may_run_the_querys_words_together():
    links = items(("/taxreturns/1", "more"), ("/SolarPanels/2", "more"), ("/solarium/3", "more"))
    assert Reader("solar panels").best(links) == "/SolarPanels/2"


def test_a_front_page_is_named_by_its_host():
    links = items(("http://www.taxes.example/", "here"), ("http://birds.museum.example/", "here"))
    assert Reader("birds").best(links) == "http://birds.museum.example/"


def test_paper_gives_each_link_its_pages_score():
    reader = Reader("birds", strategy="paper")
    links = items(("/1", "tax"), ("/2", "owl"))
    on, off = (reader.priorities(f"<p>{text * 9}</p>{links}") for text in (BIRD, TAX))
    assert on["/1"] == on["/2"] > off["/1"] == off["/2"]


def tunnel_length(reader, anchor="next", **options):
    arrival, text = (), BIRD
    for length in range(30):
        body = f'<p>{text * 30}<a href="/{length}">{anchor}</a></p>'
        links = reader.assess(body, arrival=arrival, **options).links
        if not links:
            return length
        arrival, text = links[0][1], TAX
    return None


def test_tunnelling_has_a_limit():
    reader = Reader("birds")
    assert tunnel_length(reader) == TUNNEL
    assert tunnel_length(reader, anchor="owls") is None
    assert tunnel_length(reader, keep_going=True) is None
    assert tunnel_length(Reader("birds", strategy="bfs")) is None


def test_a_feed_passes_on_its_own_evidence_and_fetched_links_are_skipped():
    reader = Reader("birds")
    feed = replace(page(items(("/1", "a"), ("/2", "b"))), is_listing=True)
    arrival = LinkFeatures(page=0.8, trail=1.0)
    assessment = reader.scorer.assess(feed, reader.terms(""), arrival, skip={f"{SITE}/2"})
    assert [(url, e.page) for url, e in assessment.links] == [(f"{SITE}/1", 0.8)]
    assert not assessment.on_topic


def test_the_state_stays_small_on_a_long_crawl():
    reader, chance = Reader("birds"), random.Random(1)
    arrival, sizes = LinkFeatures(page=1, trail=1), []
    words = ["".join(chance.choices("bcdfgklmnprt", k=8)) for _ in range(3000)]
    for _ in range(3):
        texts = [BIRD + " ".join(chance.choices(words, k=90)) for _ in range(400)]
        sizes.append(len(reader.learn(texts, arrival)))
    assert max(sizes) < min(1.05 * sizes[0], 2**20)


def test_learning_thins_out():
    assert [next_training_at(pages) for pages in (0, 100, 100_000)] == [3, 125, 102_000]


def test_the_regression_finds_the_true_rate_from_a_prior_far_off():
    rows, targets = np.ones((1000, 1)), np.full(1000, 0.2)
    fitted = fit_logistic(rows, targets, np.array([15.0]), np.array([10.0]))
    assert fitted[0] == pytest.approx(np.log(0.25), abs=0.01)


@pytest.mark.parametrize(
    "filler", ["The ledger was audited again. ", "Das Büro prüft größere Beträge. "]
)
def test_only_the_words_near_an_anchor_speak_for_it(filler):
    near, far = (f'<a href="/{name}">{name}</a>' for name in ("near", "far"))
    birds = "Albatrosses, gulls and terns nest on cliffs"
    block = f"{far} {filler * 30} {birds} {near} {birds}."
    reader = Reader("birds")
    document = page(f"<p>{TAX}</p><p>{block}</p>")
    terms = reader.analyzer.page_terms(document)
    links = dict(reader.scorer.assess(document, terms).links)
    assert links[f"{SITE}/near"].block > links[f"{SITE}/far"].block + 0.2
    without_tokens = unpack_terms(pack_terms(terms))  # then the block is read by itself
    assert dict(reader.scorer.assess(document, without_tokens).links) == links
