import json
import random
from collections import Counter

import pytest

from t2s_project.cli.main import main
from t2s_project.clusters import sample
from t2s_project.clusters.refile import recluster
from t2s_project.knowledge.model import Concept
from t2s_project.store.model import Correction
from t2s_project.text.terms import Label
from tests.support.marks import mark_of

PARROTS = "parrot macaw cockatoo jungle fruit tropics mimicry canopy cage seed"
GULLS = "gull tern cliff herring coast colony tide harbour trawler estuary"
CHESS = "gambit pawn checkmate grandmaster endgame stalemate castling tournament rating clock"
WIDGETS = "flurb grommix snarfle quibber wozzle plinket drabbet vorple skimmet trundlex"


@pytest.fixture(scope="module")
def tree(names):
    return names("Nature/Birds", "Chess")


@pytest.fixture(scope="module")
def mixed(pages):
    return (
        pages("parrots", PARROTS, 20, "bird parrot")
        | pages("gulls", GULLS, 20, "bird gull")
        | pages("chess", CHESS, 10, "chess")
        | pages("widgets", WIDGETS, 8, "flurb flurb")
    )


def of(clusters, name):
    return Counter(cluster for url, cluster in clusters.items() if f"/{name}/" in url)


def only(clusters, name):
    found = of(clusters, name)
    assert len(found) == 1, found
    (cluster,) = found
    return cluster


def test_a_mixed_cluster_splits_and_a_group_in_unsorted_becomes_a_class(crawl, tree, mixed):
    stored = crawl(tree).add(mixed | {"http://site.test/odd/0": "Hello there."})
    clusters = stored.refile()
    assert only(clusters, "parrots").startswith("Nature/Birds/Parrot")
    assert only(clusters, "gulls").startswith("Nature/Birds/Gull")
    assert only(clusters, "chess") == "Chess"
    assert only(clusters, "widgets").startswith("Flurb")
    assert only(clusters, "odd") == "Unsorted"
    grown = [
        stored.page(f"http://site.test/{n}/0").placement.grown for n in ("gulls", "widgets", "odd")
    ]
    assert grown == [1, 1, 0]


def test_a_uniform_cluster_stays_whole(crawl, tree, pages):
    clusters = crawl(tree).add(pages("gulls", f"{GULLS} {PARROTS}", 60, "bird")).refile()
    assert only(clusters, "gulls") == "Nature/Birds"


def test_a_class_learns_its_pages_words(crawl, tree, pages):
    jargon = pages("plain", WIDGETS, 3)
    assert only(crawl(tree).add(jargon).refile(), "plain") == "Unsorted"
    taught = crawl(tree).add(jargon | pages("named", WIDGETS, 20, "chess"))
    assert only(taught.refile(), "plain") == "Chess"
    assert taught.page("http://site.test/plain/0").placement.scores.t2s > 0


def test_a_query_that_matches_no_class_gets_one(crawl, tree, mixed):
    clusters = crawl(tree, "flurb").add(mixed).refile()
    assert (only(clusters, "widgets"), only(clusters, "chess")) == ("Flurb", "Chess")


def test_arrival_order_leaves_no_trace_and_a_second_run_changes_nothing(crawl, tree, mixed):
    short, long = "http://site.test/gulls/1", "http://mirror.site.test/gulls/1"
    rest = {url: text for url, text in mixed.items() if url != short}
    mixed = mixed | {short: f"{mixed[short]} {GULLS} {' '.join(sorted(GULLS.split()))}"}
    one = crawl(tree).add(mixed).add({long: mixed[short] + "\nPrint this page"}, duplicate_of=short)
    other = (
        crawl(tree)
        .add({long: mixed[short] + "\nPrint this page"})
        .add(dict(reversed(rest.items())))
    )
    other.add({short: mixed[short]}, duplicate_of=long)

    def outcome(stored):
        stored.refile()
        pages = stored.store.pages("c", order="url")
        return [(p.url, p.placement, p.relevance, p.duplicate_of) for p in pages]

    assert outcome(one) == outcome(other) == outcome(other)
    assert other.page(long).duplicate_of == short
    assert other.page(long).placement == other.page(short).placement


@pytest.mark.parametrize("seed", range(3))
def test_copies_follow_from_the_present_texts_after_every_run(crawl, tree, seed):
    chance, stored, texts = random.Random(seed), crawl(tree), {}
    for run in range(1, 16):
        for url in (f"http://site.test/{n}" for n in chance.sample(range(7), 2)):
            text = texts[url] = chance.choice([GULLS, PARROTS, CHESS, WIDGETS]) * 3
            twins = [other for other in texts if texts[other] == text and other != url]
            mark = mark_of(url=url, text=text)
            marks = {"digest": mark.digest, "fingerprint": mark.packed}
            named = chance.choice([None, *twins])
            stored.add({url: text}, fetched_at=run, duplicate_of=named, on_topic=True, **marks)
        stored.store.settle("c")
        stored.refile()
        kept = {page.url: stored.store.text(page.id) for page in stored.store.pages("c")}
        for url, text in kept.items():
            first = min(other for other in kept if kept[other] == text)
            assert stored.page(url).duplicate_of == (None if first == url else first), run


def test_a_canonical_url_is_the_original(crawl, tree):
    short, long = "http://site.test/a", "http://site.test/articles/a"
    stored = crawl(tree).add({short: GULLS * 3}, canonical=long)
    stored.add({long: GULLS * 3}, duplicate_of=short).refile()
    assert (stored.page(short).duplicate_of, stored.page(long).duplicate_of) == (long, None)


def test_pages_outside_the_sample_join_its_clusters(crawl, tree, pages, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE", 50)
    texts = pages("parrots", PARROTS, 60, "bird parrot") | pages("gulls", GULLS, 60, "bird gull")
    clusters = crawl(tree).add(texts).refile()
    assert only(clusters, "parrots").startswith("Nature/Birds/Parrot")
    assert only(clusters, "gulls").startswith("Nature/Birds/Gull")


@pytest.mark.parametrize("path", [("Chess",), ("Nature", "Birds", "Seaside"), ("Seaside",)])
def test_a_correction_is_kept_and_pages_like_it_follow(crawl, tree, mixed, path):
    stored = crawl(tree).add(mixed)
    for n in range(2):
        stored.store.correct("c", Correction(f"http://site.test/gulls/{n}", path))
    clusters = stored.refile()
    assert clusters["http://site.test/gulls/0"] == "/".join(path)
    assert of(clusters, "gulls")["/".join(path)] >= 8
    assert only(clusters, "parrots").startswith("Nature/Birds")


def test_a_correction_names_the_pages_that_follow_it(crawl, tree, mixed, capsys):
    stored, urls = crawl(tree).add(mixed), [f"http://site.test/gulls/{n}" for n in range(2)]
    before = stored.refile()
    assert main(["correct", *urls, "--cluster", "Seaside", "--data", str(stored.data)]) == 0
    followers = {url for url, now in stored.clusters().items() if now != before[url]} - set(urls)
    said = capsys.readouterr().err
    assert f"{len(followers)} other pages moved" in said and " > Seaside  http" in said
    assert all("/gulls/" in url for url in followers)


def test_a_verdict_is_kept_and_moves_pages_like_it(crawl, tree, mixed):
    stored = crawl(tree).add(mixed)
    stored.refile()
    before = stored.page("http://site.test/gulls/9").relevance
    for n in range(3):
        stored.store.correct("c", Correction(f"http://site.test/gulls/{n}", on_topic=False))
    stored.store.correct("c", Correction("http://site.test/parrots/0", on_topic=True))
    stored.refile()
    assert not stored.page("http://site.test/gulls/0").on_topic
    assert stored.page("http://site.test/gulls/9").relevance < before


def test_an_error_page_is_about_nothing(crawl, tree):
    stored = crawl(tree).add({"http://site.test/x": "No birds were found."}, soft_error=True)
    assert stored.refile() == {"http://site.test/x": "Unsorted"}


def test_an_empty_crawl(crawl, tree):
    assert crawl(tree).refile() == {}


@pytest.mark.parametrize("has_features", [False, True])
def test_instances_in_metadata_name_things_on_other_pages(crawl, names, has_features):
    ship = Concept("https://schema.org/Boat", "class", (Label("boat"),))
    data = {"@context": "https://schema.org", "@type": "Boat", "name": "Silent Marigold"}
    body = f'<script type="application/ld+json">{json.dumps(data)}</script>'.encode()
    stored = crawl(knowledge := names("Boats", "Chess", concepts=[ship]), "boats")
    if has_features:
        stored.filed_under(knowledge)
    stored.add({"http://site.test/news": "We saw the Silent Marigold."})
    assert stored.refile()["http://site.test/news"] == "Unsorted"
    stored.add({"http://site.test/boat": "For sale."}, body)
    assert stored.refile()["http://site.test/news"] == "Boats"
    assert stored.page("http://site.test/news").placement.concepts[0].label == "Silent Marigold"


def test_recluster_finds_the_new_taxonomys_phrases_and_can_go_back(crawl, tree, names, mixed):
    drive = Concept("x:drive", "class", (Label("Engines"), Label("zorb drive")))
    stored = crawl(tree).add(mixed | {"http://site.test/z/0": "The zorb drive hummed."})
    first = stored.refile()
    recluster(stored.store, "c", knowledge=names("Engines", "Games", concepts=[drive]))
    assert (only(stored.clusters(), "z"), only(stored.clusters(), "chess")) == ("Engines", "Games")
    assert stored.page("http://site.test/gulls/0").on_topic
    # A resumed crawl's workers still make terms with the knowledge that it began with.
    assert only(stored.add({"http://site.test/y/0": "A zorb drive."}).refile(), "y") == "Engines"
    recluster(stored.store, "c", knowledge=tree)
    assert first.items() <= stored.clusters().items()


def test_the_published_method_grows_nothing(crawl, tree, mixed):
    stored = crawl(tree).add(mixed)
    recluster(stored.store, "c", strategy="paper")
    assert only(stored.clusters(), "gulls") == "Nature/Birds"
    assert only(stored.clusters(), "widgets") == "Unsorted"


def test_a_word_that_every_page_has_says_nothing_for_a_chapter(crawl, names, pages):
    subjects = {"Baking": "flour oven dough yeast loaf", "Sailing": "mast sail keel rudder harbour"}
    subjects |= {"Gardening": "spade compost seedling weeds hedge", "Chess": CHESS}
    texts = {}
    for name, words in subjects.items():
        texts |= pages(name, f"{words} {WIDGETS}", 10, "Zorbo")
    clusters = crawl(names(*subjects, "About Zorbo"), "zorbo").add(texts).refile()
    right = [clusters[url].partition("/")[0] == url.split("/")[3] for url in texts]
    assert sum(right) >= 38
