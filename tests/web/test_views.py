import io
import json
import zipfile
from functools import partial

import pytest
from lxml import etree, html
from msgspec.structs import replace

from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.export.feeds import FORMATS
from t2s_project.knowledge.load import load_knowledge
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.data_folder import DataFolder
from t2s_project.store.model import Correction, Selection
from t2s_project.store.store import Store
from t2s_project.web.rendering import marked_lines
from tests.support.processes import until
from tests.web.sample import CRAWL, HEADERS, KINDS, MARKUP, SITE

BASE = f"/crawls/{CRAWL}"


def view(client, path, status=200):
    answer = client.get(path, headers={"accept": "text/html"})
    assert answer.status_code == status
    return html.fromstring(answer.text)


def texts(page, selector):
    return [" ".join(each.text_content().split()) for each in page.cssselect(selector)]


def best(client, query):
    return client.get("/api/search", params={"q": query}).json()["hits"][0]


def ready(client, path):
    return until(lambda: (answer := client.get(path)).status_code != 202 and answer)


def test_an_empty_folder_invites_and_stays_empty(own_client, tmp_path):
    assert texts(view(own_client, "/"), "h1") == ["What do you want to collect?"]
    assert texts(view(own_client, "/search?q=a"), "h2") == ["There is nothing to search yet"]
    assert own_client.get("/api/search?q=a").json()["hits"] == []
    assert own_client.get("/api/pages/1").status_code == 404
    assert "{" not in own_client.get("/metrics").text
    assert not (tmp_path / "t2s-data").exists()


def test_a_store_without_its_redis_shows_its_figures(client, stored):
    with Store.open(stored) as store:
        counts = store.counts(CRAWL)
    crawl = client.get(f"/api{BASE}").json()
    assert (crawl["state"], crawl["queue"], crawl["pages"]) == ("unknown", None, counts.pages)
    page = view(client, BASE)
    assert texts(page, ".figures strong")[:2] == [str(counts.pages), str(counts.on_topic)]
    assert "no longer holds" in texts(page, "#state")[0]
    assert client.post(f"/api{BASE}/pause").status_code == 503
    assert not (stored / "redis").exists()
    figures = client.get(f"/api{BASE}/figures").json()
    assert figures["harvest"][-1]["on_topic"] == counts.on_topic
    assert figures["hosts"]["sample.example"] == counts.pages - 1
    metrics = client.get("/metrics").text.splitlines()
    assert f't2s_stored_pages{{crawl="energy"}} {counts.pages}.0' in metrics
    assert 't2s_redis_up{crawl="energy"} 0.0' in metrics


def test_every_cluster_of_the_tree_leads_to_its_pages(client, stored):
    page = view(client, f"{BASE}/clusters?all=1")
    for twig in page.cssselect(".twig")[:6]:
        link, count = twig[0].get("href"), int(twig[1].text)
        listed = []
        while link:
            screen = view(client, link)
            listed += screen.xpath("//*[@id='pages']//td/a/@href")
            link = next(iter(screen.xpath("//a[@rel='next']/@href")), None)
        assert len(set(listed)) == count
    with Store.open(stored) as store:
        wanted = store.count(CRAWL, Selection(wanted=True))
    assert sum(each["pages"] for each in client.get(f"/api{BASE}/clusters").json()) == wanted
    assert len(client.get(f"/api{BASE}/pages").json()) == wanted


def test_search_has_snippets_facets_and_paging(client):
    found = client.get("/api/search?q=electricity&limit=100").json()
    first = view(client, "/search?q=electricity")
    second = view(client, first.xpath("//a[@rel='next']/@href")[0])
    links = [link for page in (first, second) for link in page.xpath("//h2/a/@href")]
    assert links == [f"/pages/{hit['id']}" for hit in found["hits"][:20]]
    assert all(word.lower().startswith("electric") for word in texts(first, ".hits mark"))
    assert texts(first, ".hits mark")
    link, count = first.cssselect(".twig")[-1]
    narrowed = view(client, link.get("href"))
    assert texts(narrowed, "[role=status]")[0].startswith(f"{count.text} page")
    hit = best(client, "pelicans")
    assert [hit["snippet"][a:b] for a, b in hit["marks"]] == ["Pelicans"]
    assert client.get("/api/search?q=wind&host=other.example&crawl=&limit=").json()["total"] == 0


def test_a_search_names_a_cluster_that_does_not_exist(client):
    path = "/".join(best(client, "wind")["cluster_path"])
    assert client.get("/api/search", params={"q": "wind", "cluster": path}).json()["notes"] == []
    (note,) = client.get("/api/search", params={"q": "wind", "cluster": f"{path}x"}).json()["notes"]
    assert note.startswith(f"There is no cluster {path}x. Did you mean {path}")
    shown = texts(view(client, "/search?q=wind&cluster=<b>"), ".notice")
    assert shown[-1].startswith("There is no cluster <b>.")


def test_a_pages_view_shows_scores_terms_and_its_trail(client):
    hit = best(client, "wind turbine blades")
    page, details = (
        view(client, f"/pages/{hit['id']}"),
        client.get(f"/api/pages/{hit['id']}").json(),
    )
    shown = [hit["relevance"], *(hit["scores"][k] for k in ("topical", "taxonomic", "semantic"))]
    assert texts(page, ".score .n") == [f"{score:.2f}" for score in shown]
    assert texts(page, "article p") == [
        " ".join(line.split()) for line in details["text"].split("\n")
    ]
    for kind in ("relevance", "topical", "taxonomic"):
        assert details["matches"][kind]
        assert texts(page, f"article mark.{kind}")
    assert [step["url"] for step in details["trail"]] == [f"{SITE}/", hit["url"]]
    assert texts(page, ".trail li")[::2] == ["A seed of yours", "This page"]


def test_marks_follow_inflections_and_prefer_phrases():
    def terms_of(word):
        return [] if word == "of" else [word.lower().rstrip("s")]

    labels = {"a": ["bird", "bird of prey", "鸟类"], "b": ["birds"]}
    lines = marked_lines("Birds of prey, a bird. Prey\n\n候鸟类", labels, terms_of)
    assert [[tuple(piece) for piece in line if piece.kinds] for line in lines] == [
        [("Birds of prey", ("a",)), ("bird", ("a", "b"))],
        [("鸟类", ("a",))],
    ]


def test_crawled_text_is_never_markup_or_a_script_link(data, own_client):
    number = best(own_client, "pelicans")["id"]
    with Store.open(data) as store:
        store.correct(CRAWL, Correction("javascript:alert(4)", (MARKUP, "b"), True))
    ready(own_client, f"/api{BASE}/suggestions")
    shown = [f"/pages/{number}", "/search?q=pelicans", f"{BASE}/clusters?path={MARKUP}"]
    shown += [f"/search?q={MARKUP}", f"/new?query={MARKUP}", f"/api{BASE}/report.html"]
    for path in [*shown, *(f"{BASE}/{tab}" for tab in ("suggestions", "review", "topic"))]:
        page = view(own_client, path)
        assert MARKUP in page.text_content() or path not in shown
        assert not page.xpath("//script[not(@src)] | //img[@src='x'] | //*[@onerror] | //b")
        targets = page.xpath("//@href | //@action")
        assert all(target.startswith(("/", "#", "https://")) for target in targets)
        assert "\u202e" not in page.text_content()
    assert "Ann <b>Bold</b>" in texts(view(own_client, shown[0]), ".pairs dd")
    feed = etree.fromstring(
        own_client.get("/search.atom", params={"q": "pelicans \uffff<"}).content
    )
    assert feed.findtext("{*}totalResults") == "1"
    assert feed.findall("{*}entry") == []


def test_a_correction_is_stored_shown_and_undone(data, own_client):
    hit = best(own_client, "wind turbine blades")
    address = f"/pages/{hit['id']}/correction"
    own_client.post(address, data={"on_topic": "false"})
    page = html.fromstring(
        own_client.post(address, data={"cluster": "birds/Of my own", "create": 1}).text
    )
    assert texts(page, "#verdict-title") == ["Off topic"]
    with Store.open(data) as store:
        (said,) = store.corrections(CRAWL)
    assert (said.url, said.on_topic, said.path[-1]) == (hit["url"], False, "Of my own")
    clusters = own_client.get(f"/api{BASE}/clusters?all=1").json()
    assert {"path": list(said.path), "pages": 1} in clusters
    undone = own_client.delete(f"/api{address}").json()
    assert (undone["on_topic"], undone["correction"]) == (True, None)
    assert undone["cluster_path"][0] == hit["cluster_path"][0]
    moved = own_client.put(f"/api{address}", json={"cluster": "dinosaurs"}).json()
    assert (moved["cluster_path"][0], moved["cluster_path"][-1]) == ("Science", "Dinosaurs")


def test_accepted_suggestions_alone_grow_the_ontology(data, own_client, tmp_path):
    found = ready(own_client, f"/api{BASE}/suggestions").json()
    good = next(item for item in found if item["kind"] == "concept")
    bad = next(item for item in found if item is not good)
    own_client.post(f"{BASE}/suggestions", data={"id": good["id"], "decision": "accepted"})
    own_client.put(f"/api{BASE}/suggestions/{bad['id']}", json={"decision": "rejected"})
    assert (
        texts(view(own_client, f"{BASE}/suggestions?show=rejected"), "li strong")[0]
        == bad["subject"]
    )
    (tmp_path / "grown.ttl").write_bytes(own_client.get(f"/api{BASE}/ontology.ttl").content)
    grown, old = load_knowledge(None, [tmp_path / "grown.ttl"]), load_knowledge()
    known = {concept.iri for concept in old.concepts}
    assert [c.labels[0].text for c in grown.concepts if c.iri not in known] == [good["subject"]]
    own_client.put(f"/api{BASE}/suggestions/{good['id']}", json={"decision": "open"})
    assert "urn:t2s:suggested" not in own_client.get(f"/api{BASE}/ontology.ttl").text


def test_a_large_crawls_suggestions_come_from_its_best_pages(stored):
    with StoredCorpus.open(stored) as corpus:
        best = list(corpus.store.pages(CRAWL, Selection(wanted=True), order="relevance"))[:-1]
        found = corpus.suggestions(corpus.knowledge(), most=len(best))
        assert found
        assert {e.url for item in found for e in item.evidence} <= {page.url for page in best}
        assert corpus.suggestions(corpus.knowledge(), most=0) == []


def test_the_site_map_nests_as_its_records_say(client):
    nodes = ready(client, f"/api{BASE}/sitemap?host=sample.example").json()
    links = view(client, f"{BASE}/sitemap").cssselect(".site a")
    shown = [(link.get("href"), len(link.xpath("ancestor::ul")) - 1) for link in links]
    assert shown == [(node["url"], node["depth"]) for node in nodes]
    assert max(depth for _, depth in shown) >= 2
    xml = etree.fromstring(ready(client, f"/api{BASE}/sitemap.xml?host=sample.example").content)
    assert xml.findtext("{*}url/{*}loc") == f"{SITE}/"


@pytest.mark.parametrize("format", FORMATS)
def test_every_export_downloads(client, format):
    answer = client.get(f"/api{BASE}/export", params={"format": format, "since": ""})
    assert f"energy-{format}.zip" in answer.headers["content-disposition"]
    archive = zipfile.ZipFile(io.BytesIO(answer.content))
    feeds = [name for name in archive.namelist() if name.endswith(FORMATS[format].suffix)]
    assert len(feeds) >= len(client.get(f"/api{BASE}/clusters").json())
    if format == "jsonl":
        urls = {json.loads(line)["url"] for f in feeds for line in archive.read(f).splitlines()}
        assert urls == {page["url"] for page in client.get(f"/api{BASE}/pages").json()}


def test_a_result_stays_current_while_another_crawl_changes(data):
    folder = DataFolder(data)
    with folder.corpus(CRAWL) as corpus, Store.open(data) as store:
        assert folder.site_map(corpus, "", 60).current
        before, info = store.version(CRAWL), store.crawl(CRAWL)
        store.save_crawl(replace(info, name="other"))
        store.add("other", [PageAnalyzer.for_crawl(info).record(SITE, KINDS.encode(), HEADERS, "")])
        assert store.version(CRAWL) == before and folder.site_map(corpus, "", 0).current
        store.correct(CRAWL, Correction(store.page(1).url, on_topic=False))
        assert store.version(CRAWL) != before


def test_an_archive_without_pages_says_why(client):
    answer = client.get(f"/api{BASE}/export?since=2999-01-01")
    why = zipfile.ZipFile(io.BytesIO(answer.content)).read(f"{CRAWL}/NO-PAGES.txt")
    assert b"no page of the feeds has changed since '2999-01-01'" in why


def test_a_review_and_a_change_of_topic_through_the_api(data, own_client):
    first = own_client.get(f"/api{BASE}/review").json()["question"]
    after = own_client.put(f"/api{BASE}/review/{first['id']}", json={"answer": "no"}).json()
    assert (after["answers"], after["last"]["id"]) == (1, first["id"])
    assert after["question"]["id"] != first["id"] and after["question"]["passage"]
    own_client.delete(f"/api/pages/{first['id']}/correction")
    again = own_client.get(f"/api{BASE}/review").json()
    assert (again["answers"], again["question"]["id"]) == (0, first["id"])

    def rejudge(**order):
        post = partial(own_client.post, f"/api{BASE}/rejudge", json=order)
        return until(lambda: (answer := post()).status_code != 202 and answer).json()

    preview = rejudge(threshold=0.99, dry_run=True)["changes"]
    assert (
        preview["went_out"] and own_client.get(f"/api{BASE}").json()["wanted"] > preview["wanted"]
    )
    assert rejudge(threshold=0.99)["changes"]["wanted"] == preview["wanted"]
    assert len(own_client.get(f"/api{BASE}/pages").json()) == preview["wanted"]

    def senses(**order):
        parts = rejudge(dry_run=True, **order)["topic"]["alternatives"][0]
        return [s["name"] for part in parts for s in part["sources"] if s["kind"] == "sense"]

    rejudge(query="birds", without_sources=["bird.n.02"])
    assert "bird.n.02" in set(senses(afresh=True)) - set(senses())
    assert rejudge(threshold=2)["field"] == "threshold"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/crawls/none", 404),
        ("/api/crawls/none/ontology.ttl", 404),
        ("/api/pages/999999", 404),
        (f"/api/pages/{2**70}", 400),
        ("/api/search?q=a&limit=0", 400),
        ("/api/search?q=a&crawl=none", 400),
        ("/api/search?q=a&after=soon", 400),
        (f"/api/search?q={'a' * 2001}", 400),
        (f"/api{BASE}/export?format=../x", 400),
        (f"/api{BASE}/sitemap?host=none.example", 400),
    ],
)
def test_a_bad_request_gets_a_message(client, path, status):
    answer = ready(client, path)
    assert answer.status_code == status
    assert texts(view(client, path, status), "section [role=alert]") == [answer.json()["detail"]]


def test_the_manual_lists_the_schemas_operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert paths["/api/search"]["get"]["parameters"][0]["name"] == "q"
    listed = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    assert texts(view(client, "/api"), ".operation h2") == listed
