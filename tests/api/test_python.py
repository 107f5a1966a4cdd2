import gzip
import json
import pickle
import re
import shutil

import pytest

from t2s_project import api
from t2s_project.cli.main import main
from t2s_project.demo import web as demo
from tests.support.archives import SITE, capture
from tests.support.processes import ROOT
from tests.support.web import BIRDS, bird_page, html, prose, tax_page
from tests.web import sample

HENS = "poultry broiler coop farm slaughter hatchery".split()
OWLS = "Owls are birds of prey that hunt at night. Their feathers make their flight silent."


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return sample.build(tmp_path_factory.mktemp("api") / "t2s-data")


def test_a_text_is_classified():
    found = api.classify(OWLS, title="Owls")
    assert found["cluster_path"][-1] == "Birds"
    assert 0 < found["scores"]["t2s"] <= 1
    assert {api.classify(text)["cluster"] for text in ("", "\ud800\0")} == {"Unsorted"}


def test_a_classifier_takes_a_taxonomy(tmp_path):
    (tmp_path / "tree.txt").write_text("Nature/Birds\nMoney/Taxes\n")
    classifier = api.Classifier(str(tmp_path / "tree.txt"))
    assert classifier.classify(OWLS)["cluster"] == "Nature/Birds"
    with pytest.raises(api.InputError, match="absent"):
        api.Classifier(ontologies=tmp_path / "absent.ttl")


def test_a_search_in_a_misspelt_cluster_says_so(data, capsys):
    assert main(["search", "wind", "--cluster", "Enrgy", "--data", str(data)]) == 0
    assert "no cluster Enrgy. Did you mean Technology/Energy" in capsys.readouterr().err
    with api.open_store(data) as store:
        assert store.search("wind", cluster="technology/ENERGY")
        with pytest.raises(api.InputError, match="no cluster Enrgy"):
            store.search("wind", cluster="Enrgy")


def test_an_open_store_explains_by_the_topic_of_now(data, tmp_path, capsys):
    copy = str(shutil.copytree(data, tmp_path / "copy"))
    with api.open_store(copy) as store:
        url = next(store.pages())["url"]
        assert "cut-off of 0.5" in store.explain(url)
        assert main(["rejudge", "--threshold", "0.25", "--data", copy]) == 0
        assert main(["explain", url, "--data", copy]) == 0
        assert "cut-off of 0.25" in store.explain(url)
        assert store.explain(url) in capsys.readouterr().out


def test_a_store_gives_what_the_commands_give(data, tmp_path, capsys):
    main(["export", "--data", str(data), "--out", str(tmp_path)])
    main(["search", "wind", "--data", str(data), "--json", "--limit", "3"])
    lines = [line for file in tmp_path.rglob("*.jsonl") for line in file.read_bytes().splitlines()]
    with api.open_store(str(data)) as store:
        assert store.crawls == [sample.CRAWL]
        pages = {page["url"]: page for page in store.pages()}
        assert pages == {page["url"]: page for page in map(json.loads, lines)}
        everything = list(store.pages(everything=True, text=False))
        assert len(everything) > len(pages)
        assert "text" not in everything[0]
        printed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert json.loads(json.dumps(store.search("wind", limit=3))) == printed
        with pytest.raises(api.InputError, match="no crawl named"):
            store.pages("none")
    with pytest.raises(api.InputError, match="no crawl in"):
        api.open_store(tmp_path / "none")


def test_a_topic_leaves_its_store_with_what_it_was_taught(shell):
    pages = [(f"/b{n}", bird_page(n)) for n in range(9)]
    pages += [(f"/hen{n}", html("Birds", prose(BIRDS[:6] + HENS, n))) for n in range(5)]
    (shell.folder / "a.warc.gz").write_bytes(b"".join(capture(*page) for page in pages))
    shell.t2s("crawl", "birds", "--archive", "a.warc.gz")
    hen, url = html("Birds", prose(BIRDS[:6] + HENS, "new")), f"{SITE}/new"
    with api.open_store(shell.folder / "t2s-data") as store:
        assert store.topic().judge(hen, url)["on_topic"]
    for verdict, name in (("--off-topic", "hen"), ("--on-topic", "b")):
        shell.t2s("correct", *(f"{SITE}/{name}{n}" for n in range(4)), verdict)
    with api.open_store(shell.folder / "t2s-data") as store:
        store.topic().save(path := shell.folder / "birds.topic")
    shutil.rmtree(shell.folder / "t2s-data")
    topic = api.Topic.load(path)
    assert not topic.judge(hen, url)["on_topic"]
    topic = pickle.loads(pickle.dumps(topic))
    latin = {"Content-Type": "text/html; charset=latin-1", "TDM-Reservation": "1"}
    found = topic.judge(bird_page("Möwe").encode("latin-1"), url, latin)
    assert (found["title"], found["on_topic"]) == ("Birds Möwe", True)
    assert found["cluster_path"][-1] == "Birds" and "ai-train" in found["opt_outs"]
    assert topic.judge(bird_page("Möwe").replace("utf-8", "koi8-r"), url)["title"] == "Birds Möwe"
    assert [topic.judge_text(text)["on_topic"] for text in (OWLS, "", "\ud800")] == [1, 0, 0]
    assert topic.judge(b"\x89PNG\0\0\0\0", url) is None
    assert topic.judge(bird_page(1), url, {"X-Robots-Tag": "noindex"}) is None
    with pytest.raises(api.InputError, match="no http"):
        topic.judge(hen, "nowhere")
    with pytest.raises(api.InputError, match="no saved topic"):
        api.Topic.load(shell.folder / "a.warc.gz")


def test_the_datatrove_example_keeps_the_pages_on_topic(data, shell):
    pytest.importorskip("datatrove")
    with api.open_store(data) as store:
        store.topic().save(shell.folder / "energy.topic")
    (shell.folder / "warcs").mkdir()
    wind = "Wind turbines and solar panels make renewable energy, which batteries store. " * 5
    for n in range(2):
        pages = {f"/wind{n}": html("Wind power", wind), f"/tax{n}": tax_page(n)}
        kind = {"Identified-Payload-Type": "text/html"}
        records = [capture(*page, **kind) for page in pages.items()]
        (shell.folder / "warcs" / f"{n}.warc.gz").write_bytes(b"".join(records))
    shutil.copy(ROOT / "examples" / "datatrove_filter.py", shell.folder)
    arguments = "energy.topic", "warcs", "kept", "--tasks", "2"
    shell.start(*arguments, module="datatrove_filter", prefix=["env"]).finish()
    files = sorted((shell.folder / "kept").rglob("*.jsonl.gz"))
    kept = [json.loads(gzip.decompress(file.read_bytes())) for file in files]
    assert [page["metadata"]["url"] for page in kept] == [f"{SITE}/wind0", f"{SITE}/wind1"]
    assert wind.strip() in kept[0]["text"] and "<p>" not in kept[0]["text"]
    assert "Energy" in kept[0]["metadata"]["cluster"]


def test_the_manuals_python_runs(data, monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.chdir(data.parent)
    manual = (ROOT / "docs" / "python.md").read_text().partition("## In your Scrapy project")[0]
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    frame = names["frame"]
    assert frame["on_topic"].all()
    assert frame["scores.t2s"].between(0, 1).all()
    assert len(frame) > 20


def test_the_example_project_crawls_with_its_own_pipeline(shell):
    shutil.copytree(ROOT / "examples" / "shelf", shell.folder, dirs_exist_ok=True)
    with demo.serve() as web:
        own = shell.start(
            "crawl", "title", "-a", f"url={web.url}/", "-O", "own.json", module="scrapy"
        )
        options = {"query": demo.QUERY, "seed": f"{web.url}/", "max_pages": 20, "delay": 0}
        words = [word for name, value in options.items() for word in ("-a", f"{name}={value}")]
        crawl = shell.start("crawl", "t2s", *words, "-a", "out=feeds", module="scrapy").finish()
        own.finish()
        focused = ["-a", f"url={web.url}/", "-O", "guide.json", "-s", "T2S_DATA=guide"]
        shell.start("crawl", "guide", *focused, module="scrapy").finish()
    found = json.loads((shell.folder / "guide.json").read_text())
    assert sum(page["cluster"].startswith("Technology/Energy") for page in found) >= 25
    assert "Dropped: only" in crawl.err
    assert shell.feeds()
    with api.open_store(shell.folder / "t2s-data") as store:
        for page in store.pages(everything=True):
            assert len(page["text"].split()) >= 80
            assert page["extra"]["minutes"] == round(len(page["text"].split()) / 200, 1)
            assert page["extra"]["shelf"]
    assert json.loads((shell.folder / "own.json").read_text())[0]["url"] == f"{web.url}/"
