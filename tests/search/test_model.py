"""Search with a sentence model: a tiny one, or the real ones where they can be had."""

import json
import re
import shutil
import socket
from itertools import islice
from urllib.request import ProxyHandler, build_opener

import pytest

from t2s_project.api import open_store
from t2s_project.errors import InputError
from t2s_project.search import searcher, vectors
from t2s_project.search.searcher import Searcher
from t2s_project.search.semantic import ENGLISH, MULTILINGUAL
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.indexer import index
from t2s_project.store.store import Store
from t2s_project.text import embeddings
from tests.search.test_search import OTHER, add, titles
from tests.support.models import hub_environment, serving_hub, synonym_files
from tests.support.processes import obeying_permissions, until

PAGES = {
    "Night": (OTHER, "en", "Owls hunt mice. An owl swallows mice whole."),
    "Menu": (OTHER, "en", "Diners eat here, and eat well, and pay a tax."),
    "Trees": (OTHER, "en", "A nest sits in a tree."),
}
GERMAN = {
    "Nacht": (OTHER, "de", "Die Eule jagt nachts."),
    "Amt": (OTHER, "de", "Die Steuer ist hoch."),
}
QUESTION = "does a zorblet eat squeakers"


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "t2s-data", create=True) as store:
        add(store, PAGES)
        yield store


@pytest.fixture
def hub(shell):
    with serving_hub(shell.folder) as hub:
        hub.files = synonym_files()
        yield hub


def added(store, model):
    return {step.name: sum(step.work) for step in index(StoredCorpus(store), model)}


def test_a_question_finds_the_page_that_says_it_in_other_words(store, synonyms):
    assert titles(Searcher(store, "none").search, QUESTION) == ["Menu"]
    found = Searcher(store, synonyms).search(QUESTION, explain=True)
    assert [hit.page.title for hit in found.hits] == ["Night", "Menu"]
    assert (found.model, found.waiting) == (synonyms, 0)
    assert sum(found.hits[0].explanation.parts.values()) == pytest.approx(found.hits[0].score)


def test_nearness_does_not_get_past_a_condition(store, synonyms):
    search = Searcher(store, synonyms).search
    assert titles(search, f"{QUESTION} -swallows") == ["Menu"]
    assert titles(search, f'{QUESTION} -"hunt mice"') == ["Menu"]
    assert titles(search, f'{QUESTION} "eat well"') == ["Menu"]
    assert search("zorblet").by_meaning and titles(search, "zorblet") == ["Night"]


def test_pages_that_are_not_reached_rank_by_their_words(store, synonyms, monkeypatch):
    monkeypatch.setattr(searcher, "WAIT_SECONDS", 0)
    found = Searcher(store, synonyms).search(QUESTION)
    assert ([hit.page.title for hit in found.hits], found.waiting) == (["Menu"], 3)


def test_indexing_goes_on_where_it_stopped_and_follows_changes(store, synonyms):
    for step in index(StoredCorpus(store), synonyms):
        list(islice(step.work, 1))
    assert added(store, synonyms) == {"Phrases": 0, "Sections": 2, "Vectors": 2}
    search = Searcher(store, synonyms).search
    assert titles(search, "levy") == ["Menu"]
    add(store, {"Trees": (OTHER, "en", "Taxes are taxes.")}, fetched_at=4e9)
    assert added(store, synonyms) == {"Phrases": 1, "Sections": 1, "Vectors": 1}
    assert titles(search, "levy") == ["Trees", "Menu"]
    store.delete_crawl("nature")
    assert not list(store.derived.stamps("headings"))


def test_a_damaged_file_of_vectors_is_made_again(store, synonyms):
    with open_store(store.data, synonyms) as corpus:
        corpus.index()
    (file,) = store.data.glob("index/derived*.sqlite")
    file.write_bytes(b"junk" * 1000)
    assert titles(Searcher(store, synonyms).search, QUESTION)[0] == "Night"


def test_the_first_search_fetches_the_model_of_its_language_once(store, shell, hub):
    for _ in range(2):
        assert shell.t2s("search", QUESTION, "--json", env=hub.env).rows[0]["title"] == "Night"
        assert (hub.asked, sorted(hub.sent)) == ({ENGLISH}, sorted(hub.files))
    add(store, GERMAN, crawl="german")
    found = shell.t2s("search", "wo ist die Eule", "--json", env=hub.env)
    assert (found.rows[0]["title"], hub.asked) == ("Nacht", {ENGLISH, MULTILINGUAL})


def test_without_a_network_search_says_so_once_and_ranks_by_words(store, shell, closed):
    (shell.folder / "q.tsv").write_text(f"1\t{QUESTION}\n2\tnest\n")
    env = hub_environment(closed, shell.folder)
    done = shell.t2s("search", "--queries", "q.tsv", "--json", env=env)
    assert [row["title"] for row in done.rows] == ["Menu", "Trees"]
    assert done.err.count("ranks by words") == 1 == len(done.err.splitlines())
    assert "gave no" in shell.t2s("search", "nest", "--model=a/b", env=env, status=2).err
    assert "gave no" in shell.t2s("index", env=env, status=2).err


def test_a_hub_that_never_answers_is_not_asked_at_every_search(store, shell, synonyms):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = hub_environment("{}:{}".format(*silent.getsockname()), shell.folder)
        assert "no answer" in shell.t2s("search", "nest", env=env).err
        assert "has not been fetched" in shell.t2s("search", "nest", env=env).err


def test_without_the_runtime_search_ranks_by_words(store, monkeypatch, caplog):
    monkeypatch.setenv("T2S_SEARCH_MODEL", "")
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    assert titles(Searcher(store).search, QUESTION) == ["Menu"]
    assert "needs onnxruntime" in caplog.text


def test_a_crawl_and_the_demo_ask_nothing_of_the_hub(shell, hub):
    env = hub.env | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = shell.t2s("demo", "--out", "demo", env=env).err
    assert "scrapy" in imports and "onnxruntime" not in imports and not hub.asked


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_read_only_folder_is_searched_with_the_model(store, shell, synonyms, is_indexed):
    if is_indexed:
        added(store, synonyms)
    store.close()
    for path in (store.data, *store.data.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    run = {"prefix": obeying_permissions(), "env": {"T2S_SEARCH_MODEL": synonyms}}
    for text in (QUESTION, '"hunt mice"'):
        assert shell.start("search", text, "--json", **run).finish().rows[0]["title"] == "Night"
    assert "read-only" in shell.start("index", **run).finish(1).err


def test_a_server_indexes_in_the_background_after_a_search(store, synonyms, start_server):
    add(store, {f"P{n}": (OTHER, "en", f"Page number {n}.") for n in range(200)})
    server, url = start_server("--model", synonyms)
    with build_opener(ProxyHandler({})).open(f"{url}/api/search?q=mice") as reply:
        found = json.load(reply)
    assert (found["model"], found["hits"][0]["passage"]) == (synonyms, PAGES["Night"][2])
    until(lambda: len(list(store.derived.stamps("headings"))) == 203)
    assert "Traceback" not in server.err


@pytest.mark.parametrize(
    ("model", "pages", "question", "first"),
    [
        (ENGLISH, PAGES, "what does a nocturnal bird feed on", "Night"),
        (MULTILINGUAL, GERMAN, "welcher Vogel ist im Dunkeln wach", "Nacht"),
    ],
)
def test_the_real_models(tmp_path, model, pages, question, first):
    try:  # the larger one is tested only where it has been fetched
        embeddings.model_files(model, patience=5 * (model == ENGLISH))
    except InputError as error:
        pytest.skip(str(error))
    with Store.open(tmp_path, create=True) as store:
        add(store, pages)
        assert titles(Searcher(store, model).search, question)[0] == first


@pytest.mark.parametrize("words", [["search", "owls"], ["index"]])
def test_an_index_that_is_made_again_is_as_private_as_its_store(store, shell, words):
    store.close()
    (store.data / "store.sqlite").chmod(0o600)
    shutil.rmtree(store.data / "index")
    shell.t2s(*words, "--model=none")
    assert (store.data / "index").stat().st_mode & 0o077 == 0


def test_a_damaged_model_is_named_by_its_folder(store, shell, hub):
    hub.files = dict.fromkeys(hub.files, b"junk")
    done = shell.t2s("search", QUESTION, "--json", env=hub.env)
    folder = re.search(r"Delete (\S+) to fetch it again", done.err)[1]
    shutil.rmtree(folder)
    hub.files = synonym_files()
    assert shell.t2s("search", QUESTION, "--json", env=hub.env).rows[0]["title"] == "Night"


def test_a_query_without_a_word_asks_for_no_model(store, shell, hub):
    assert shell.t2s("search", "?!", "--json", env=hub.env).rows == []
    assert not hub.asked


def test_a_plain_command_is_a_question(store, synonyms):
    assert titles(Searcher(store, synonyms).search, "eat squeakers")[0] == "Night"


def test_vectors_that_are_read_in_parts_are_the_same(store, synonyms, monkeypatch):
    added(store, synonyms)
    whole = Searcher(store, synonyms).search(QUESTION)
    monkeypatch.setattr(vectors, "_ROWS_AT_ONCE", 2)
    assert Searcher(store, synonyms).search(QUESTION) == whole


@pytest.mark.parametrize("name", ["Phrases", "Sections", "Vectors"])
def test_indexing_goes_on_when_a_crawl_is_deleted(store, synonyms, name):
    add(store, GERMAN, crawl="german")
    said = []
    for step in index(StoredCorpus(store), synonyms, said.append):
        if step.name == name and not said:
            next(iter(step.work))
            store.delete_crawl("nature")
        sum(step.work)
    assert said == ["A crawl was deleted meanwhile. Going on with the pages that are left."]
    assert added(store, synonyms) == {"Phrases": 0, "Sections": 0, "Vectors": 0}
