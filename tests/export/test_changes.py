"""Whoever applies each `export --since` has the full feed with the same options."""

import json
import shutil
import time
from itertools import count
from tempfile import mkdtemp

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2s_project.cli.main import main
from t2s_project.clusters.duplicates import mark_duplicates
from t2s_project.export.since import note_run_end, note_run_start
from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Correction, Filing
from t2s_project.store.records import Record, Visit, pack_text
from t2s_project.store.store import CrawlInfo, Store
from tests.support.marks import mark_of
from tests.support.web import BIRDS, prose

URLS = st.sampled_from([f"http://a.example/{'x' * n}" for n in range(5)])
PATHS = st.sampled_from([("A",), ("A", "C"), ("B",)])
RELEVANCES = st.sampled_from([0, 0.57, 0.574, 0.576, 0.58, 0.7, 0.79996, 1])
OFTEN = st.sampled_from([True, True, False])
READERS = st.sets(st.sampled_from(["kept", "emptied", "dated", "random", "timed"]), max_size=2)
OPTIONS = st.sets(
    st.sampled_from(["--all", "--cluster=A", "--chunks=400"])
    | st.sampled_from([f"--min-relevance={least}" for least in (0.575, 0.58, 0.8)])
).map(sorted)
ANSWER = st.integers(0, 3) | st.sampled_from(["gone", "unchanged", "blocked"])
RUN = st.fixed_dictionaries(
    {
        "answers": st.dictionaries(URLS, st.tuples(ANSWER, OFTEN), max_size=5),
        "verdicts": st.dictionaries(URLS, st.tuples(RELEVANCES, OFTEN, PATHS), max_size=4),
        "corrections": st.dictionaries(URLS, st.booleans(), max_size=1),
        "is_killed": st.booleans(),
        "during": READERS,
        "after": READERS,
    }
)


def record(url, answer, on_topic):
    if isinstance(answer, str):
        return Visit(url=url, fetched_at=time.time(), result=answer)
    mark = mark_of(url, text := prose(BIRDS, answer))
    content = {"text": pack_text(text), "digest": mark.digest, "fingerprint": mark.packed}
    scores = {"on_topic": on_topic, "relevance": answer / 3, "placement": Placement(("A",))}
    return Record(url=url, fetched_at=time.time(), **content, **scores)


def export(folder, out, *options):
    assert main(["export", f"--data={folder}/data", f"--out={folder / out}", *options]) == 0
    files = sorted((folder / out).rglob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def by_url(rows):
    pages = {}
    for row in rows:
        drifting = dict.fromkeys(("fetched_at", "relevance", "change", "cause"))
        pages.setdefault(row["url"], []).append(row | drifting)
    return pages


@settings(max_examples=40)
@given(st.lists(RUN, min_size=1, max_size=5), OPTIONS)
def test_the_changes_replay_to_the_full_feed(tmp_path_factory, runs, options):
    folder, serial, replicas, times = tmp_path_factory.mktemp("changes"), count(10), {}, ["1970"]

    def replay(readers):
        for reader in sorted(readers):
            named = {"dated": f"2027-01-{next(serial)}", "random": mkdtemp(dir=folder)}
            since = times[-1] if reader == "timed" else "last"
            rows = export(folder, out := named.get(reader, reader), *options, "--since", since)
            replica = replicas.setdefault(reader, {})
            for row in rows:
                replica.pop(row["url"], None)
            replica |= by_url(row for row in rows if row["change"] != "gone")
            assert replica == by_url(export(folder, "full", *options))
            if reader == "timed":
                manifest = json.loads((folder / out / "_manifest.json").read_text())
                times.append(manifest["formats"]["jsonl"]["until"])
            if reader == "emptied":
                shutil.rmtree(folder / out)

    with Store.open(folder / "data", create=True) as store:
        store.save_crawl(CrawlInfo("c", "birds"))
        note_run_start(store, "c")
        time.sleep(0.002)
        store.add("c", [record("http://a.example/always", 9, True)])
        replay(["kept"])
        for run in runs:
            note_run_start(store, "c")
            time.sleep(0.002)
            store.add("c", [record(url, *answer) for url, answer in run["answers"].items()])
            replay(run["during"])
            if not run["is_killed"]:
                store.settle("c")
                mark_duplicates(store, "c")
                texts = [store.text(p.id) for p in store.pages("c") if not p.duplicate_of]
                assert sorted(texts) == sorted({store.text(p.id) for p in store.pages("c")})
                for url, (relevance, on_topic, path) in run["verdicts"].items():
                    if page := store.find("c", url):
                        store.update("c", [Filing(page.id, relevance, on_topic, Placement(path))])
                store.mark_shown()
                note_run_end(store, "c")
            replay(run["after"])
            time.sleep(0.002)
            for url, on_topic in run["corrections"].items():
                if store.has("c", url):
                    store.correct("c", Correction(url, on_topic=on_topic))
        replay(replicas)


@pytest.fixture
def night(store, record):
    """A run that finds the page of this name."""

    def run(name):
        note_run_start(store, "birds")
        time.sleep(0.005)
        store.add("birds", [record(name, text=name, fetched_at=time.time())])
        time.sleep(0.005)
        note_run_end(store, "birds")

    return run


@pytest.fixture
def changes(tmp_path):
    def read(out, *options):
        rows = export(tmp_path, out, "--since", "last", *options)
        return {row["title"]: row["change"] for row in rows}

    return read


@pytest.mark.parametrize(
    ("nightly", "weekly", "options"),
    [
        ("nightly", "weekly", []),
        ("reader1", "reader2", []),
        ("same", "same", ["--all"]),
        ("out/2027-01-0{}", "out/2027-W0{}", []),
        ("team1/2027010{}", "team2/2027010{}", []),
        ("2027/01/0{}/team1", "2027/01/0{}/team2", []),
        ("night-20270101-03000{}", "week-1{}.01.2027", []),
        ("2027-01-01T03:0{}", "2027-0{}/1", []),
    ],
)
def test_each_reader_gets_what_it_has_not_had(night, changes, nightly, weekly, options):
    for number, name in enumerate("abcd", 1):
        night(name)
        assert changes(nightly.format(number)) == {name: "new"}
        if name in "ad":
            assert "".join(changes(weekly.format(number), *options)) == {"a": "a", "d": "bcd"}[name]


@pytest.mark.parametrize("folder", ["team{}", "20123{}", "2027-01-01/1{}", "2027-01-01_100{}"])
def test_folders_that_differ_in_a_number_are_different_readers(night, changes, folder):
    for name in "ab":
        night(name)
        changes(folder.format(1))
    night("c")
    assert changes(folder.format(2)).keys() == {"a", "b", "c"}
    assert changes(folder.format(1)).keys() == {"c"}


def test_a_new_reader_gets_all_that_has_changed_since_the_first_export(night, changes, tmp_path):
    night("a")
    export(tmp_path, "full")
    for name in "bc":
        night(name)
    assert changes("nightly").keys() == changes("weekly").keys() == {"b", "c"}


def test_a_reader_of_the_shared_cursor_gets_everything_once(store, night, changes):
    for name in "ab":
        night(name)
    store.save_note("birds", "delivered", repr(time.time()).encode())
    assert changes("weekly").keys() == {"a", "b"}
    night("c")
    assert changes("weekly").keys() == {"c"}


def test_a_change_that_was_being_written_during_an_export_is_after_it(store, night, changes):
    night("a")
    changes("out")
    with Store.open(store.data) as reader, store.transaction():
        store.correct("birds", Correction("https://example.org/a", on_topic=False))
        time.sleep(0.005)
        until = reader.complete_until()
    assert store.find("birds", "https://example.org/a").updated_at >= until


def test_only_pages_that_cross_a_filter_are_reported(store, record, night, changes, tmp_path):
    birds, cats = Placement(("Science", "Birds")), Placement(("Cats",))
    moves = {  # from, and to
        "rises": ((0.7, birds), (0.9, birds)),
        "falls": ((0.8, birds), (0.79, birds)),
        "drifts": ((0.8, birds), (0.95, birds)),
        "low": ((0.6, birds), (0.79, birds)),
        "enters": ((0.9, cats), (0.9, birds)),
        "leaves": ((0.9, birds), (0.9, cats)),
        "other": ((0.9, cats), (0.95, Placement(("Dogs",)))),
    }
    store.add("birds", map(record, moves))
    for step in (0, 1):
        night("z")
        ids = {page.title: page.id for page in store.pages("birds")}
        filings = [Filing(ids[name], m[step][0], True, m[step][1]) for name, m in moves.items()]
        store.update("birds", filings)
        time.sleep(0.005)
        note_run_end(store, "birds")
        found = changes("out", "--cluster=Science", "--min-relevance=0.8")
    assert found == {"rises": "changed", "enters": "changed", "falls": "gone", "leaves": "gone"}
    assert not (tmp_path / "out/Cats.jsonl").exists()


def test_a_cluster_that_has_lost_its_last_page_says_so(store, night, changes):
    night("a")
    changes("out", "--cluster=Science/Birds")
    store.correct("birds", Correction("https://example.org/a", path=("Cats",)))
    assert changes("out", "--cluster=Science/Birds") == {"a": "gone"}


def test_a_page_that_loses_its_text_loses_its_passages(store, record, night, changes):
    night("a")
    changes("out", "--chunks=100")
    store.reread("birds", [record("a", text="")])
    assert changes("out", "--chunks=100") == {"a": "gone"}
