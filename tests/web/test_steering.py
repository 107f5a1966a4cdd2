"""Crawls that the server starts. Every order names a seed, so no default engine is asked."""

from contextlib import closing
from types import SimpleNamespace

import msgspec
from lxml import html
from msgspec.structs import replace

from t2s_project.config.options import read_options
from t2s_project.config.settings import load_settings
from t2s_project.crawl.connect import existing_crawl
from t2s_project.crawl.fetch.scope import PRIVATE
from t2s_project.scoring.topic.model import Topic
from t2s_project.service import lifecycle
from t2s_project.service.data_folder import DataFolder
from t2s_project.service.lifecycle import one_crawl, start
from t2s_project.service.requests import CrawlOrder
from t2s_project.service.runs import CrawlProcesses
from t2s_project.store.store import Store
from t2s_project.web.forms import in_labels
from tests.support.processes import until
from tests.support.web import tree
from tests.web.conftest import client_of
from tests.web.sample import CRAWL


def reaches(client, name, state, pages=0):
    def arrived():
        crawl = client.get(f"/api/crawls/{name}").json()
        assert crawl["state"] != "failed" or state == "failed", crawl["detail"]
        return crawl["state"] == state and crawl["pages"] >= pages and crawl

    return until(arrived)


def test_a_crawl_is_paused_taught_stopped_and_resumed(own_client, serve, tmp_path):
    client, web, data = own_client, serve(tree(2000)), tmp_path / "t2s-data"
    order = {"query": "birds", "seed": [web.url("/p0")], "delay": 0.1, "max_pages": 2000}
    answer = client.post("/api/crawls", json=order | {"without_sources": ["bird.n.02"]})
    assert (answer.status_code, answer.headers["location"]) == (201, "/api/crawls/birds")
    reaches(client, "birds", "running", pages=2)
    assert client.post("/api/crawls/birds/pause").json()["state"] == "paused"
    metrics = client.get("/metrics").text.splitlines()
    assert 't2s_crawl_state{crawl="birds",state="paused"} 1.0' in metrics
    assert 't2s_workers{crawl="birds"} 1.0' in metrics
    assert client.post("/api/crawls/birds/resume", json={"delay": 1}).status_code == 400
    assert client.post("/api/crawls", json=order | {"name": "birds"}).status_code == 400

    with existing_crawl(load_settings(), data, "birds") as frontier:
        until(lambda: not frontier.status().leased)
        before = frontier.blob("learned")
        client.put("/api/pages/1/correction", json={"on_topic": False})
        until(lambda: frontier.blob("learned") != before)
    cluster = client.get("/api/pages/2").json()["cluster"]
    assert (
        client.put("/api/pages/2/correction", json={"cluster": "Mine"}).json()["cluster"] == "Mine"
    )
    assert client.delete("/api/pages/2/correction").json()["cluster"] == cluster

    fetched = len(web.paths)
    assert client.post("/api/crawls/birds/resume").json()["state"] == "running"
    until(lambda: len(web.paths) > fetched)
    client.post("/crawls/birds/steer/stop")
    budget = reaches(client, "birds", "stopped")["queue"]["spent"] + 3
    client.post("/crawls/birds/steer/resume", data={"max_pages": budget, "seed": ""})
    crawl = reaches(client, "birds", "finished", pages=budget)
    assert (crawl["detail"], len(web.paths)) == ("The page budget is spent.", budget)
    assert client.get("/api/pages/1").json()["on_topic"] is False
    with Store.open(data) as store:
        topic = msgspec.msgpack.decode(store.crawl("birds").topic, type=Topic)
    assert {"bird.n.01", "bird.n.02"} & {source.name for source in topic.sources()} == {"bird.n.01"}

    # A crawl at rest is looked at without starting its Redis again.
    until(lambda: not client.get("/api/crawls/birds").json()["changing"])
    started = (data / "redis" / "address").read_text()
    assert all(client.get(path).is_success for path in ("/", "/crawls/birds", "/metrics"))
    assert (data / "redis" / "address").read_text() == started


def test_a_failed_crawl_shows_the_commands_message(own_client, serve):
    web = serve({})
    answer = own_client.post("/new", data={"query": "-tax birds", "seed": web.url("/gone")})
    assert answer.url.path == "/crawls/tax-birds"
    detail = reaches(own_client, "tax-birds", "failed")["detail"]
    assert detail.startswith(f"No page could be fetched. {web.url('/gone')}")
    assert detail in own_client.get("/crawls/tax-birds").text


def test_no_text_becomes_an_option(data, own_client, closed, monkeypatch):
    commands = []
    monkeypatch.setattr(CrawlProcesses, "start", lambda _, *arguments: commands.append(arguments))
    form = {"query": "birds --model=x", "seed": closed, "exclude": "--out=y\n-s", "model": "z"}
    own_client.post("/new", data=form | {"contact": "--warc"})
    own_client.post("/new", data={"query": CRAWL, "seed": closed})
    args = read_options(commands[0][2])
    assert (args.query, args.exclude, args.contact) == (form["query"], ("--out=y", "-s"), "--warc")
    assert (args.model, args.out, args.warc) == (None, None, None)
    assert commands[1][0] == f"{CRAWL}-2"


def test_a_bad_form_comes_back_with_the_reason(own_client, closed, tmp_path):
    for field, value, message in [
        ("query", " ", "It is needed"),
        ("name", "../up", "letters, digits"),
        ("seed", "file:///a", "not an http or https address"),
        ("engine", "none", "Unknown engine"),
        ("max_pages", "1.000", "without a dot"),
        ("language", "klingon", "language"),
        ("region", "mars", "region"),
        ("exclude", "(", "regular expression"),
        ("contact", "a\0b", "control character"),
    ]:
        answer = own_client.post("/new", data={"query": "birds", "seed": closed} | {field: value})
        assert answer.status_code == 400
        page = html.fromstring(answer.text)
        assert [each.name for each in page.cssselect("[aria-invalid]")] == [field]
        why = page.get_element_by_id(f"{field}-fault").text
        assert message in why and "--" not in why
    assert not (tmp_path / "t2s-data").exists()


def test_a_resumed_crawl_keeps_its_workers(data, own_client, monkeypatch):
    commands = []
    monkeypatch.setattr(CrawlProcesses, "start", lambda _, *arguments: commands.append(arguments))
    monkeypatch.setattr(lifecycle, "steer", lambda *_: SimpleNamespace(workers=()))
    with Store.open(data) as store:
        store.save_crawl(replace(store.crawl(CRAWL), options={"workers": 3}))
    own_client.post(f"/crawls/{CRAWL}/steer/resume")
    own_client.post(f"/api/crawls/{CRAWL}/resume", json={"workers": 2})
    assert [options["workers"] for *_, options in commands] == [3, 2]


def test_a_process_that_dies_before_its_first_page_has_failed_for_good(tmp_path, closed):
    with closing(DataFolder(tmp_path)) as folder:
        start(folder, CrawlOrder(query="birds", seed=[f"http://ann:secret@{closed}/"]))
        folder.runs.get("birds").process.kill()
        until(lambda: one_crawl(folder, "birds", 5).state == "failed")
    with client_of(tmp_path) as client:
        (crawl,) = client.get("/api/crawls").json()
        assert (crawl["query"], crawl["state"]) == ("birds", "failed")
        assert "was ended by signal 9" in crawl["detail"]
        assert f"http://***@{closed}/" in client.get("/new?again=birds").text
        assert not any(b"secret" in file.read_bytes() for file in tmp_path.glob("web/*"))
        assert client.delete("/api/crawls/birds").status_code == 204
        assert client.get("/api/crawls").json() == []


def test_a_store_is_browsed_while_its_redis_is_unreachable(data, own_client, closed):
    url = f"redis://{closed}/0"
    with Store.open(data) as store:
        store.save_crawl(replace(store.crawl(CRAWL), options={"redis": url}))
    crawl = own_client.get(f"/api/crawls/{CRAWL}").json()
    assert (crawl["state"], crawl["queue"]) == ("unknown", None)
    assert url in crawl["detail"]
    assert 'class="treemap' in own_client.get(f"/crawls/{CRAWL}/clusters").text


def test_advice_has_the_forms_labels_and_what_was_typed_stays(own_client, closed):
    form = {"query": "birds", "seed": closed, "exclude": "( --seed"}
    assert "&#39;( --seed&#39; is not a regular" in own_client.post("/new", data=form).text
    order = {"query": "birds", "seed": [closed], "public_only": True, "allow_private": True}
    answer = own_client.post("/api/crawls", json=order)
    assert answer.json()["detail"] == "Give public_only or allow_private, not both."
    assert "or “Follow links to private addresses”" in own_client.post("/new", data=order).text
    assert in_labels(str(PRIVATE)) == "a private address (see “Follow links to private addresses”)"
