"""The commands, the web page, the API and Python do each job the same way."""

import json
import shutil

import pytest
from lxml import html

from t2s_project.api import open_store
from t2s_project.cli.main import main
from t2s_project.config import options
from t2s_project.export.feeds import FORMATS
from t2s_project.service import rejudging
from t2s_project.service.corpus import StoredCorpus
from t2s_project.store.locks import crawl_lock
from t2s_project.store.store import CrawlInfo, Store
from tests.support.processes import until
from tests.support.web import bird_page, tax_page, tree
from tests.web.conftest import client_of
from tests.web.sample import CRAWL, SITE
from tests.web.test_steering import reaches

BASE = f"/crawls/{CRAWL}"


@pytest.fixture
def t2s(tmp_path, capsys):
    def run(*arguments, status=0, data=tmp_path / "t2s-data"):
        found, printed = main([*map(str, arguments), "--data", str(data)]), capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


def filings(data, crawl=CRAWL):
    with Store.open(data) as store:
        return [page.filing for page in store.pages(crawl)]


def text_of(answer, selector):
    return " ".join(html.fromstring(answer.text).cssselect(selector)[0].text_content().split())


def test_answers_and_a_move_are_undone_exactly_after_a_restart(data):
    states, asked = [filings(data)], []
    for answer in ("no", "skip", "yes"):
        with client_of(data) as client:
            asked.append(client.get(f"/api{BASE}/review").json()["question"]["id"])
            client.post(f"{BASE}/review/{asked[-1]}", data={"answer": answer})
        states.append(filings(data))
    with client_of(data) as client:
        moved = client.put("/api/pages/3/correction", json={"cluster": "Mine"}).json()
    assert (len(set(asked)), moved["cluster"], moved["others"]["moved"]) == (3, "Mine", 0)
    assert sum(old != new for old, new in zip(states[0], states[-1], strict=True)) > 2

    with client_of(data) as client:
        assert text_of(client.get("/pages/3"), "#others").startswith("No other page came in")
        client.post("/pages/3/correction", data={"undo": 1})
    assert filings(data) == states.pop()
    while asked:
        with client_of(data) as client:
            undo = html.fromstring(client.get(f"{BASE}/review").text).get_element_by_id("last")
            client.post(undo.action, data={"answer": "undo"})
            review = client.get(f"/api{BASE}/review").json()
        assert (review["question"]["id"], filings(data)) == (asked.pop(), states.pop())
    assert [review["changes"][name] for name in ("came_in", "went_out", "moved")] == [0, 0, 0]


def test_an_answer_and_a_move_are_undone_exactly_during_a_crawl(shell, serve, own_client, t2s):
    client, web, data = own_client, serve(tree(2000)), shell.folder / "t2s-data"
    run = shell.start("crawl", "birds", "--seed", web.url("/p0"), "--delay", 0.05)
    until(lambda: len(web.paths) > 10)
    reaches(client, "birds", "running", pages=10)
    before, review = filings(data, "birds"), "/api/crawls/birds/review"
    number = client.get(review).json()["question"]["id"]
    answered = client.put(f"{review}/{number}", json={"answer": "no"}).json()
    assert client.put("/api/pages/2/correction", json={"cluster": "Mine"}).json()["others"]
    assert not answered["last"]["on_topic"] and answered["changes"]["went_out"]
    assert sum(old != new for old, new in zip(before, filings(data, "birds"), strict=False)) > 2

    reaches(client, "birds", "running", pages=len(filings(data, "birds")) + 10)
    client.delete("/api/pages/2/correction")
    undone = client.put(f"{review}/{number}", json={"answer": "undo"}).json()
    assert filings(data, "birds")[: len(before)] == before
    assert (undone["question"]["id"], undone["changes"]["went_out"]) == (number, 0)

    assert "is running" in t2s("delete", "--crawl", "birds", status=1).err
    t2s("stop")
    run.finish()
    assert reaches(client, "birds", "stopped")["wanted"] == len(web.paths)


def test_the_command_and_the_api_correct_and_rejudge_alike(data, own_client, t2s, tmp_path):
    twin = shutil.copytree(data, tmp_path / "twin")
    url = own_client.get("/api/pages/3").json()["url"]
    own_client.put("/api/pages/3/correction", json={"cluster": "Mine", "on_topic": False})
    t2s("correct", url, "--cluster", "Mine", "--off-topic", data=twin)
    assert filings(data) == filings(twin)
    listed = json.loads(t2s("review", "--json", "--limit", 5, data=twin).out.splitlines()[0])
    assert own_client.get(f"/api{BASE}/review").json()["question"]["url"] == listed["url"]

    def rejudge():
        answer = own_client.post(f"/api{BASE}/rejudge", json={"query": "wind turbines"})
        return answer.status_code != 202 and answer.json()["changes"]

    changes = until(rejudge)
    printed = json.loads(t2s("rejudge", "wind turbines", "--json", data=twin).out)
    assert all(changes[name] == printed[name] for name in ("came_in", "went_out", "wanted"))
    assert filings(data) == filings(twin)


def test_no_front_end_rejudges_a_large_crawl_beside_a_running_one(
    data, own_client, t2s, monkeypatch
):
    monkeypatch.setattr(rejudging, "QUICK_PAGES", 10)
    with Store.open(data) as store:
        store.save_crawl(CrawlInfo("other", "kites"))
    with crawl_lock(data, "other", "run"):
        assert "'other' could store nothing" in t2s("rejudge", "--crawl", CRAWL, status=2).err
        answer = own_client.post(f"/api{BASE}/rejudge", json={})
        assert (answer.status_code, "could store nothing" in answer.text) == (400, True)


def test_all_front_ends_search_alike(data, own_client, t2s):
    end = own_client.get("/api/search?q=wind").json()["hits"][0]["cluster_path"][-1]
    given = {"q": "wind", "cluster": end, "host": "https://Sample.example/"}
    hits = [hit["url"] for hit in own_client.get("/api/search", params=given).json()["hits"]]
    printed = t2s("search", "wind", "--cluster", end, "--host", given["host"], "--json").out
    assert hits and hits == [json.loads(line)["url"] for line in printed.splitlines()]
    for name in ("--crawl", "--host", "--language", "--after"):
        t2s("search", "wind", name, "", status=2)
    with open_store(data) as corpus:
        urls = [hit["url"] for hit in corpus.search("wind", cluster=end)]
    assert hits == [url for url in urls if url.startswith(SITE)]


def test_all_front_ends_count_steer_and_delete_alike(shell, serve, own_client, t2s):
    client, data, home = (
        own_client,
        shell.folder / "t2s-data",
        bird_page("home", ["/a", "/b", "/t"]),
    )
    web = serve({"/": home, "/a": bird_page("a"), "/b": bird_page("a"), "/t": tax_page("t")})
    client.post("/api/crawls", json={"query": "birds", "seed": [web.url("/")], "delay": 0})
    reaches(client, "birds", "finished")
    t2s("correct", web.url("/"), "--off-topic")
    status, crawl = json.loads(t2s("status", "--json").out), client.get("/api/crawls/birds").json()
    counts = {name: crawl[name] for name in ("pages", "on_topic", "duplicates", "wanted")}
    assert counts == {"pages": 4, "on_topic": 2, "duplicates": 1, "wanted": 1}
    assert counts.items() < status["counts"].items()
    assert all(status[name] == crawl["queue"][name] for name in ("spent", "pages", "failed"))
    assert "4 pages, 2 on topic, 1 duplicate; 1 in the feeds" in t2s("status").out
    assert "4 pages, 2 on topic (1 without copies)" in text_of(client.get("/"), ".crawls")
    assert 't2s_stored_on_topic_pages{crawl="birds"} 2.0' in client.get("/metrics").text
    assert json.loads(t2s("export", "--out", shell.folder / "feeds", "--json").out)["pages"] == 1
    with open_store(data) as corpus:
        assert [len(list(corpus.pages(everything=all))) for all in (True, False)] == [4, 1]

    for action, words in (("pause", "nothing to pause"), ("stop", "has ended already")):
        assert words in t2s(action).err
        assert client.get("/api/crawls/birds").json()["state"] == "finished"
        assert client.post(f"/api/crawls/birds/{action}").json()["state"] == "finished"

    assert "no crawl named 'owls'" in t2s("delete", "--crawl", "owls", status=2).err
    t2s("delete", "--crawl", "birds")
    assert client.get("/api/crawls").json() == [] and list((data / "web").iterdir()) == []
    shell.crawl("--seed", web.url("/"))
    assert len(web.paths) == 8


def test_a_failure_while_the_others_follow_takes_the_answer_back(data, t2s, monkeypatch):
    def fail(*given, **more):
        raise OSError("The disk is full.")

    monkeypatch.setattr("t2s_project.clusters.refile.follow_answers", fail)
    before = filings(data)
    with StoredCorpus.open(data) as corpus:
        t2s("correct", corpus.page(3).url, "--off-topic", status=1)
        assert (filings(data), list(corpus.store.corrections(CRAWL))) == (before, [])


def test_the_options_name_every_format():
    assert tuple(FORMATS) == options.FORMATS
