"""The stored model: new pages leave old ones alone, and answers lie on top of its results."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from t2s_project.clusters.batch import BatchReader
from t2s_project.clusters.neighbours import main_axes
from t2s_project.clusters.refile import follow_answers, recluster, refile
from t2s_project.crawl.summary import moved_lines
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Correction, Moved
from t2s_project.store.results import Results
from t2s_project.store.store import Store
from t2s_project.text.terms import term_keys
from tests.filing.test_refile import CHESS, GULLS, PARROTS, only
from tests.support.marks import mark_of

GULL = "http://site.test/gulls/0"


@pytest.fixture
def stored(crawl, names, pages):
    texts = pages("parrots", PARROTS, 20, "bird parrot") | pages("gulls", GULLS, 20, "bird gull")
    made = crawl(names("Nature/Birds", "Chess")).add(texts | pages("chess", CHESS, 10, "chess"))
    made.refile()
    return made


def rows(stored):
    return {page.url: page for page in stored.store.pages("c")}


def filings(stored):
    return {url: page.filing for url, page in rows(stored).items()}


def test_new_pages_join_the_clusters_and_no_old_row_is_written(stored, pages):
    before, revision = rows(stored), stored.store.revision
    stored.add(pages("terns", GULLS, 30, "bird gull") | pages("games", CHESS, 15, "chess"))
    assert refile(stored.store, "c") == Moved(gained=30)
    assert only(stored.clusters(), "terns") == only(stored.clusters(), "gulls") != "Nature/Birds"
    assert only(stored.clusters(), "games") == "Chess"
    assert before.items() <= rows(stored).items()
    written = "SELECT count(*) FROM pages WHERE revision > ?"
    assert stored.store.database.value(written, (revision,)) == 45
    version = stored.store.version("c")
    assert refile(stored.store, "c") == Moved() and stored.store.version("c") == version


def test_it_is_fitted_again_when_the_pages_have_doubled(stored, pages):
    owls = "owl tawny barn pellet nocturnal hoot vole roost dusk talon"
    stored.add(pages("owls", owls, 30, "bird owl")).refile()
    assert not any("Owl" in cluster for cluster in stored.clusters().values())
    stored.add(pages("games", CHESS, 20, "chess"))
    moved = refile(stored.store, "c")
    assert only(stored.clusters(), "owls").startswith("Nature/Birds/Owl")
    assert (moved.came, moved.went, moved.refiled) == (0, 0, 30)
    assert "0 went out and 30 moved to another cluster" in moved_lines(moved)[-1]


@pytest.mark.parametrize(("relevance", "stays"), [(0.4, True), (0.1, False)])
def test_a_borderline_page_keeps_its_verdict_at_a_new_fit(stored, monkeypatch, relevance, stays):
    monkeypatch.setattr(Neighbourhoods, "relevances", lambda n: 0 * n.alone + relevance)
    assert refile(stored.store, "c", refit="all").went == (0 if stays else 40)


def test_recluster_changes_no_verdict(stored, pages):
    stored.add(pages("terns", GULLS, 30, "bird gull")).refile()
    before = {url: page.relevance for url, page in rows(stored).items()}
    recluster(stored.store, "c")
    assert {url: page.relevance for url, page in rows(stored).items()} == before


@pytest.mark.parametrize("part", ["CorpusModel", "ClusterModel"])
def test_a_model_that_cannot_be_read_is_fitted_again(stored, pages, part):
    Results(stored.store, "c").save_part(part, b"\x81\xa7version\xa1x")
    clusters = stored.add(pages("games", CHESS, 2, "chess")).refile()
    assert (only(clusters, "games"), only(clusters, "gulls")) == ("Chess", "Nature/Birds/Gulls")


def test_copies_are_found_among_earlier_pages_and_outlast_their_original(stored):
    text, urls = f"Birds. {GULLS}. {PARROTS}.", [f"http://site.test/{'x' * n}" for n in (2, 3, 1)]

    def add(url, text, **fields):
        mark = mark_of(url=url, text=text)
        stored.add({url: text}, digest=mark.digest, fingerprint=mark.packed, **fields)
        stored.store.settle("c")
        stored.refile()
        return [page.duplicate_of for page in map(stored.page, urls) if page]

    assert add(urls[0], text) == [None]
    assert add(urls[1], text) == [None, urls[0]]
    assert add(urls[2], text) == [urls[2], urls[2], None]
    assert add(urls[2], f"{CHESS}. {CHESS}", fetched_at=2.0) == [None, urls[0], None]
    assert [stored.page(url).on_topic for url in urls] == [True, True, False]


@pytest.mark.parametrize("said", [Correction(GULL, None, False), Correction(GULL, ("Chess",))])
@pytest.mark.parametrize("is_running", [False, True])
def test_undoing_is_exact_for_another_process_and_in_a_crawl(stored, pages, said, is_running):
    with crawl_lock(stored.data, "c", "run" if is_running else "store"):
        if is_running:
            stored.add(pages("terns", GULLS, 60, "bird gull"), relevance=0.6, on_topic=True)
        before = filings(stored)
        stored.store.correct("c", said)
        follow_answers(stored.store, "c")
        assert sum(before[url] != now for url, now in filings(stored).items()) > 1
        with Store.open(stored.data) as other:
            other.forget_correction("c", GULL)
            follow_answers(other, "c")
    assert filings(stored) == before


def test_an_answer_holds_for_later_pages_and_leaves_no_trace_in_a_new_fit(stored, pages):
    stored.store.correct("c", Correction(GULL, ("Chess",), False))
    stored.add(pages("terns", GULLS, 10, "bird gull")).refile()
    assert "Chess" in {path for url, path in stored.clusters().items() if "/terns/" in url}
    refile(stored.store, "c", refit="all")
    stored.store.forget_correction("c", GULL)
    follow_answers(stored.store, "c")
    birds = [page for url, page in rows(stored).items() if "/chess/" not in url]
    assert {(page.on_topic, page.placement.path[0]) for page in birds} == {(True, "Nature")}


def test_a_crawl_that_is_nearly_all_on_topic_keeps_its_rarer_kind(crawl, names, pages):
    texts = pages("a", "mammal wolf bear fox deer fur hunts litter pack den", 60, "animal animal")
    texts |= pages("a/b", "colony queen nectar pollen hive larva wax swarm worker honey", 8, "bee")
    texts |= pages("a/c", "queen colony worker tax refund payroll audit invoice ledger budget", 4)
    stored = crawl(names("Nature"), "animals").add(texts)
    stored.refile()
    assert {url for url, page in rows(stored).items() if page.on_topic} == {
        url for url in texts if "/c/" not in url
    }


def test_stored_features_spare_the_terms_and_give_the_same_clusters(
    crawl, names, pages, monkeypatch
):
    texts = pages("parrots", PARROTS, 20, "bird parrot") | pages("gulls", GULLS, 20, "bird gull")
    tree = names("Nature/Birds", "Chess")
    afresh = crawl(tree).add(texts)
    stale = crawl(tree).filed_under(names("Chess", "Gulls")).add(texts)
    assert afresh.refile() == stale.refile()
    monkeypatch.delattr(BatchReader, "terms")
    kept = crawl(tree).filed_under(tree).add(texts)
    kept.refile()
    assert filings(kept) == filings(afresh) == filings(stale)


def test_a_page_less_hardly_turns_the_axes_that_groups_are_found_on():
    chance = np.random.default_rng(0)
    vectors = csr_array(chance.random((200, 900), np.float32) > 0.95, dtype=np.float32)
    keys = term_keys([f"term {n}" for n in range(900)])
    before, after = (main_axes(rows, keys, 20) for rows in (vectors, vectors[1:]))
    assert np.square(before.T @ after).sum() > 0.9 * 20
