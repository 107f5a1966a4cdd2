import json
import random

import pytest

from t2s_project.cli.main import main
from t2s_project.clusters import growth
from t2s_project.clusters.phrases import Titles
from t2s_project.clusters.refile import follow_answers, recluster
from t2s_project.store.model import Correction
from t2s_project.store.results import grown_clusters, save_divisions
from tests.web.conftest import client_of

RAPTORS = "eagle hawk falcon kestrel buzzard osprey harrier merlin goshawk kite"
WADERS = "plover curlew godwit snipe dunlin avocet redshank lapwing knot ruff"
WADING = ("Nature", "Birds", "Wading bird")
ABOUT = {
    RAPTORS: "The {0} is a bird of prey that hunts {1} and {2} with its talons, soaring over {3}.",
    WADERS: "The {0} is a wading bird that probes for {1} and {2} with its bill, on muddy {3}.",
}
WORDS = {
    RAPTORS: "rabbits voles mice lizards carrion hares moors crags forests mountains",
    WADERS: "worms snails shrimps cockles larvae crabs shores estuaries marshes lagoons",
}


def birds(names, site="http://site.test"):
    chance = random.Random(names)
    return {
        f"{site}/{name}": "\n".join(
            ABOUT[names].format(name, *chance.sample(WORDS[names].split(), 3)) for _ in range(2)
        )
        for name in names.split()
    }


@pytest.fixture
def stored(crawl, names):
    return crawl(names("Nature/Birds", "Chess")).add(birds(RAPTORS) | birds(WADERS))


def test_names_are_phrases_with_key_phrases_and_typical_pages(stored, tmp_path):
    clusters = stored.refile()
    assert {clusters[url] for url in birds(RAPTORS)} == {"Nature/Birds/Bird of prey"}
    assert {clusters[url] for url in birds(WADERS)} == {"Nature/Birds/Wading bird"}
    assert main(["export", "--data", str(stored.data), "--out", str(tmp_path / "out")]) == 0
    raptors, waders = json.loads((tmp_path / "out" / "_manifest.json").read_text())["clusters"]
    assert (raptors["cluster"], raptors["key_phrases"][0]) == (
        "Nature/Birds/Bird of prey",
        "bird of prey",
    )
    assert "talons" in raptors["key_phrases"]
    with client_of(stored.data) as client:
        shown = client.get("/crawls/c/clusters", params={"path": raptors["cluster"].split("/")})
    assert "Key phrases:</strong> bird of prey" in shown.text
    assert raptors["typical_pages"][0]["url"] in shown.text.partition("Typical pages:")[2][:200]
    assert [page["url"] in birds(WADERS) for page in waders["typical_pages"]] == [True] * 3


def test_clusters_outlast_a_small_change_and_a_changed_page_moves(stored):
    before = stored.refile()
    merlin, sanderling = "http://site.test/merlin", "http://site.test/sanderling"
    shorebird = ABOUT[WADERS].replace("wading bird", "shorebird")
    stored.add(
        {merlin: shorebird.format("merlin", "worms", "crabs", "shores") * 2},
        on_topic=True,
        digest=b"2",
        fetched_at=2.0,
    )
    stored.add({sanderling: shorebird.format("sanderling", "snails", "larvae", "marshes")})
    moved = dict.fromkeys([merlin, sanderling], "Nature/Birds/Wading bird")
    assert stored.refile() == before | moved == stored.refile()


def test_a_cluster_keeps_its_name_when_the_class_is_divided_anew(stored):
    stored.refile()
    shorebird = "A shorebird. " + ABOUT[WADERS].replace("wading bird", "shorebird")
    chance = random.Random(0)
    more = {
        f"http://site.test/{name}": shorebird.format(name, *chance.sample(WORDS[WADERS].split(), 3))
        for name in "stint stilt dowitcher willet tattler yellowlegs whimbrel turnstone".split()
        + "sandpiper greenshank dotterel woodcock".split()
    }
    assert stored.add(more).refile()["http://site.test/curlew"] == "Nature/Birds/Wading bird"


@pytest.mark.parametrize("cluster", ["Birds/Wading bird", "Birds/Bird of prey", "Birds"])
@pytest.mark.parametrize("count", [1, 7])
def test_a_move_within_a_class_moves_no_other_page(stored, capsys, cluster, count):
    before, urls = stored.refile(), list(birds(RAPTORS))[:count]
    scores, data = stored.page(urls[0]).placement.scores, ["--data", str(stored.data)]
    assert main(["correct", *urls, "--cluster", cluster, *data]) == 0
    assert "No other page moved" in capsys.readouterr().err
    assert stored.clusters() == before | dict.fromkeys(urls, f"Nature/{cluster}") == stored.refile()
    assert stored.page(urls[0]).placement.scores == scores
    assert main(["correct", *urls, "--forget", *data]) == 0
    assert stored.clusters() == before


def test_a_cluster_that_the_user_has_used_outlasts_a_new_division(stored, monkeypatch):
    stored.refile()
    stored.store.correct("c", Correction("http://site.test/kite", WADING))
    monkeypatch.setattr(growth, "P", growth.P._replace(most_change=-1))
    monkeypatch.setattr(growth, "find_groups", lambda sample, rows: [])
    for _ in range(2):
        inside = {url for url, now in stored.refile().items() if now == "/".join(WADING)}
        assert inside == {"http://site.test/kite", *birds(WADERS)}


def test_a_cluster_that_grew_after_an_answer_can_be_moved_to(stored):
    follow_answers(stored.store, "c")
    before = stored.clusters()
    stored.store.correct("c", Correction("http://site.test/kite", WADING))
    follow_answers(stored.store, "c")
    assert stored.clusters() == before | {"http://site.test/kite": "/".join(WADING)}


def test_a_chapter_gives_its_pages_its_name(crawl, names):
    stored = crawl(names("Nature/Birds", "Chess"))
    for title, texts in (("Hunters of the Air", birds(RAPTORS)), ("Mudlarks", birds(WADERS))):
        (head, text), *rest = texts.items()
        stored.add({head: text}, title=f"3. {title} — Guide", outlinks=[url for url, _ in rest])
        for number, (url, text) in enumerate(rest):
            plain = text.replace("a bird of prey", "a bird").replace("wading ", "")
            stored.add({url: plain}, title=f"3.{number}. {url[17:]} — Guide", outlinks=[head])
    assert "Nature/Birds/Hunters of the Air" in stored.refile().values()


def test_a_sites_table_of_contents_names_no_cluster(crawl, names):
    stored = crawl(names("Nature/Birds", "Chess"))
    for title, texts in (("Guide contents", birds(RAPTORS)), ("Topics", birds(WADERS))):
        (head, text), *rest = texts.items()
        stored.add({head: text}, title=f"{title} — Guide", outlinks=[url for url, _ in rest])
        for url, text in rest:
            plain = text.replace("a bird of prey", "a bird").replace("wading ", "")
            stored.add({url: plain}, title=f"{url[17:]} — Guide", outlinks=[head])
    assert not {"Nature/Birds/Guide contents", "Nature/Birds/Topics"} & {*stored.refile().values()}


def test_a_group_is_not_named_after_one_of_its_members(crawl, names):
    stored = crawl(names("Nature/Birds", "Chemistry"), "chemistry")
    for metal in "iron nickel cobalt zinc tin lead copper chromium manganese".split():
        text = f"Like iron, {metal} is a chemical element. In chemistry {metal} rivals iron."
        stored.add({f"http://site.test/{metal}": text}, title=metal.title())
    for gas in "neon argon xenon helium krypton radon oxygen hydrogen nitrogen".split():
        text = f"Inert and odourless, {gas} is a noble gas. In chemistry {gas} is an element."
        stored.add({f"http://site.test/{gas}": text}, title=gas.title())
    clusters = stored.refile()
    assert clusters["http://site.test/neon"] == "Chemistry/Noble gas"
    assert clusters["http://site.test/zinc"] != "Chemistry/Iron"


def test_without_a_taxonomy_the_pages_give_the_roots(tmp_path, capsys):
    for url, text in (birds(RAPTORS) | birds(WADERS)).items():
        (tmp_path / f"{url.rpartition('/')[2]}.txt").write_text(text)
    assert main(["classify", str(tmp_path), "--taxonomy", "none", "--json"]) == 0
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    roots = {page["url"].rpartition("/")[2][:-4]: page["cluster"] for page in found}
    assert {roots[name] for name in RAPTORS.split()} == {"Bird of prey"}
    assert {roots[name] for name in WADERS.split()} == {"Wading bird"}


def test_a_crawl_without_a_taxonomy_lies_under_its_query(stored, capsys):
    assert main(["recluster", "--taxonomy", "None", "--data", str(stored.data)]) == 0
    assert stored.clusters()["http://site.test/eagle"] == "Birds/Bird of prey"
    assert main(["search", "talons", "--data", str(stored.data)]) == 0
    assert "site.test/eagle" in capsys.readouterr().out


def test_another_taxonomy_forgets_the_clusters(stored, names):
    stored.refile()
    recluster(stored.store, "c", knowledge=names("Animals"))
    assert {path[0] for path in grown_clusters(stored.store, "c")} <= {"Animals", "Birds"}
    save_divisions(stored.store, "c", [])
    assert grown_clusters(stored.store, "c") == {}


@pytest.mark.parametrize(
    ("title", "own"),
    [
        ("Acme Docs: Backups", ["Backups"]),
        ("Chapter 26. Backup and Restore | Acme Docs", ["Backup and Restore"]),
        ("A.5. Grml", ["Grml"]),
        ("Acme Docs", ["Acme Docs"]),
        ("", []),
    ],
)
def test_titles_lose_their_numbering_and_their_sites_name(title, own):
    assert Titles(f"Page {n} - Acme Docs" for n in range(9)).read(title).own == own
