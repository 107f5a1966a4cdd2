import shutil
import sqlite3
import subprocess
import sys

import pytest
import tantivy
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.config.times import parse_time
from t2s_project.errors import InputError, T2SError
from t2s_project.scoring.placement import Placement
from t2s_project.store import database, records
from t2s_project.store.model import Correction, Filing, Selection
from t2s_project.store.records import Record, Visit, pack_body, pack_terms, pack_text, unpack_body
from t2s_project.store.store import CrawlInfo, Store
from t2s_project.text.terms import PageTerms

URL = "https://example.org/owl"


def record(name="owl", text="hoot", at=1.0, path=("Birds",), **fields):
    return Record(
        url=f"https://example.org/{name}",
        fetched_at=at,
        text=pack_text(text),
        terms=pack_terms(PageTerms.of("en", dict.fromkeys(text.split(), 1))),
        placement=Placement(path),
        **fields,
    )


def indexed(store, term):
    query = tantivy.Query.term_query(store.index.schema, "text", term, "freq")
    return store.index.searcher().search(query, 1).count


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "data", create=True) as store:
        store.save_crawl(CrawlInfo("birds", "birds"))
        yield store


def test_a_record_comes_back_as_it_went_in(store):
    sent = record(body=pack_body(b"<p>"), headers={"etag": "1"}, outlinks=["a", "b"], depth=2)
    store.add("birds", [records.decode(records.encode(sent))])
    page = store.find("birds", URL)
    assert (page.host, page.placement.path) == ("example.org", ("Birds",))
    assert (store.text(page.id), store.outlinks(page.id)) == ("hoot", ["a", "b"])
    assert store.response(page.id) == ({"etag": "1"}, b"<p>")
    assert list(store.revisits("birds")) == [(URL, "1", None, 0.0, 2, 1, 0, 0, 1.0)]


@given(st.binary(max_size=60))
def test_junk_is_no_record(junk):
    with pytest.raises(ValueError, match="not a page record"):
        records.decode(junk)


def test_a_cut_body_is_reported():
    with pytest.raises(T2SError, match="damaged"):
        unpack_body(pack_body(b"hoot" * 99)[:-3])


def test_a_replayed_batch_undoes_nothing(store):
    first, second = record(), record(text="screech", at=2.0)
    store.add("birds", [first, second])
    store.update("birds", [Filing(1, 0.9, True, Placement(("Owls",)))])
    store.add("birds", [first, second])
    (page,) = store.pages("birds")
    assert (store.text(page.id), page.placement.path) == ("screech", ("Owls",))
    assert next(store.revisits("birds"))[-4:-2] == (2, 1)


def test_a_refetch_keeps_corrections_and_provenance(store):
    store.add("birds", [record(found_via="seed")])
    store.correct("birds", Correction(URL, path=("Mine",)))
    store.correct("birds", Correction(URL, on_topic=True))
    store.add("birds", [record(text="new", at=2.0, found_via="elsewhere")])
    page = store.find("birds", URL)
    assert (page.placement.path, page.on_topic, page.found_via) == (("Mine",), True, "seed")
    assert list(store.corrections("birds")) == [(URL, ("Mine",), True)]
    assert store.forget_correction("birds", URL)
    assert list(store.corrections("birds")) == []


def test_a_page_goes_and_returns(store):
    store.add("birds", [record(), Visit(url=URL, fetched_at=2, result="gone")])
    store.settle("birds")
    assert (store.counts("birds")[:5], store.changes("birds", 2)) == ((0, 0, 0, 0, 1), (0, 0, 1))
    store.add("birds", [record(at=3.0)])
    assert (store.count("birds"), store.changes("birds", 3)) == (1, (0, 1, 0))


def test_rdf_documents_are_not_pages(store):
    store.add("birds", [record(), record("about", media_type="text/turtle", found_via=URL)])
    assert [analysis.url for analysis in store.analyses("birds")] == [URL]
    assert store.counts("birds").pages == 1
    assert [page.found_via for page in store.pages("birds", Selection(rdf=True))] == [URL]


def test_a_cluster_holds_its_subtree_and_no_namesake(store):
    paths = [("A",), ("A", "B"), ("A/B",), ("AB",), ('A", "B',)]
    store.add("birds", [record(str(n), path=path) for n, path in enumerate(paths)])
    assert store.cluster_counts("birds", Selection(cluster=("A",))) == {("A",): 1, ("A", "B"): 1}
    assert store.count("birds", Selection(cluster=("A",), below=False)) == 1


def test_views(store):
    chick = record("chick", at=0.5, found_via=URL, on_topic=True, relevance=1.0)
    store.add("birds", [record(found_via="seed"), chick])
    assert [page.url for page in store.trail("birds", chick.url)] == [URL, chick.url]
    assert store.harvest("birds") == [True, False]
    assert store.host_counts("birds") == {"example.org": 2}
    assert [page.url for page in store.pages("birds", order="relevance", offset=1)] == [URL]


def test_crawls_do_not_mix(store):
    assert store.choose_crawl(None) == "birds"
    store.save_crawl(CrawlInfo("fish", "fish"))
    store.add("birds", [record()])
    assert (store.has("birds", URL), store.has("fish", URL)) == (True, False)
    with pytest.raises(InputError, match="--crawl: birds, fish"):
        store.choose_crawl(None)


def test_a_missing_store_is_not_created(tmp_path):
    with pytest.raises(InputError, match="no crawl in"):
        Store.open(tmp_path / "typo")
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_is_refused(store):
    store.database.row("PRAGMA user_version = 99")
    with pytest.raises(T2SError, match="format version 99"):
        Store.open(store.data)


def test_an_older_format_is_migrated(store, monkeypatch):
    store.add("birds", [record()])
    step = ("ALTER TABLE pages ADD COLUMN stars DEFAULT 3",)
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, step))
    with Store.open(store.data) as newer:
        assert (newer.id, newer.database.value("SELECT stars FROM pages")) == (store.id, 3)


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "store.sqlite").write_text("junk" * 999)
    with pytest.raises(T2SError, match=r"store\.sqlite is damaged"):
        Store.open(tmp_path, create=True)
    assert (tmp_path / "store.sqlite").read_text() == "junk" * 999


def test_a_full_disk_takes_the_whole_batch_back(store):
    batch = [record(), record("big", body=b"x" * 1_000_000)]
    store.database.row("PRAGMA max_page_count = 50")
    with pytest.raises(T2SError, match="disk is full"):
        store.add("birds", batch)
    assert store.count("birds") == 0
    store.database.row("PRAGMA max_page_count = 5000")
    store.add("birds", batch)
    assert store.count("birds") == 2


def test_a_lock_stops_writers_but_not_readers(store, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.01)
    holder = sqlite3.connect(store.database.path)
    holder.execute("BEGIN IMMEDIATE")
    with Store.open(store.data) as other:
        assert other.count("birds") == 0
        with pytest.raises(T2SError, match="is locked"):
            other.add("birds", [record()])
    holder.close()


WRITER = """
import os, pathlib, sys
from t2s_project.store.store import *
from t2s_project.store.records import *
from t2s_project.store.records import Record
store = Store.open(pathlib.Path(sys.argv[1]), create=True)
store.save_crawl(CrawlInfo("birds", "birds"))
for n in range(6):
    terms = pack_terms(PageTerms.of("en", {"hoot": 1}))
    store.add("birds", [Record(url=f"http://a/{os.getpid()}/{n}", fetched_at=1, terms=terms)])
    if n % 2 == 0:
        store.index.searcher()
os._exit(0)
"""


def test_processes_start_write_and_die_together(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    with Store.open(tmp_path) as store:
        assert (store.count("birds"), indexed(store, "hoot")) == (18, 18)


def test_the_index_follows_another_writer(store):
    store.add("birds", [record()])
    with Store.open(store.data) as reader:
        assert indexed(reader, "hoot") == 1
        store.add("birds", [record(text="screech", at=2.0)])
        assert (indexed(reader, "hoot"), indexed(reader, "screech")) == (0, 1)
        store.replace_terms("birds", [(1, pack_terms(PageTerms.of("en", {"tweet": 1})))])
        assert (indexed(reader, "screech"), indexed(reader, "tweet")) == (0, 1)


@pytest.mark.parametrize("victim", ["meta.json", "*.term", "*.idx", "*.fast"])
def test_a_damaged_index_is_made_again(store, victim):
    with Store.open(store.data) as writer:
        writer.add("birds", [record()])
    (file,) = (store.data / "index").rglob(victim)
    file.write_text("junk")
    assert indexed(store, "hoot") == 1


def test_the_index_notices_a_restored_store(tmp_path):
    with Store.open(tmp_path, create=True) as store:
        store.save_crawl(CrawlInfo("birds", "birds"))
    shutil.copy(tmp_path / "store.sqlite", tmp_path / "copy")
    with Store.open(tmp_path) as store:
        store.add("birds", [record()])
    shutil.copy(tmp_path / "copy", tmp_path / "store.sqlite")
    with Store.open(tmp_path) as store:
        store.add("birds", [record("tit", "tweet")])
        assert (indexed(store, "hoot"), indexed(store, "tweet")) == (0, 1)


@given(st.text("0123456789-T:+.Zdh ", max_size=26))
def test_any_text_is_a_time_or_an_input_error(text):
    try:
        assert isinstance(parse_time(text, 1e9), float)
    except InputError as error:
        assert "is not a time" in str(error)
