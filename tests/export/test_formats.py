import csv
import hashlib
import json
import time
from datetime import UTC, datetime, timedelta, timezone

import feedparser
import pandas
import pytest
import yaml
from warcio.archiveiterator import ArchiveIterator

from t2s_project.cli.main import main
from t2s_project.export import parquet
from t2s_project.export.feeds import FORMATS, export
from t2s_project.export.since import note_run_start, resolve_since
from t2s_project.store.records import Visit

AWKWARD = '=1+1 <b>"Ñandú"</b> & \x00\x1b\u2028 ]]>\n---'


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_json_lines_hold_the_page_record(store, record, out):
    store.add("birds", [record("owl", found_via="seed", extra={"stars": 5})])
    export(store, "birds", out)
    assert lines(out / "Science/Birds.jsonl") == [
        {
            "url": "https://example.org/owl",
            "title": "owl",
            "text": "Birds have feathers.",
            "kind": "article",
            "language": "en",
            "date": None,
            "canonical": None,
            "fetched_at": "1970-01-01T00:16:40Z",
            "relevance": 0.75,
            "on_topic": True,
            "cluster": "Science/Birds",
            "cluster_path": ["Science", "Birds"],
            "scores": {"topical": 0.5, "semantic": 0.25, "taxonomic": 0.125, "t2s": 0.3},
            "concepts": [{"iri": "urn:x:Bird", "label": "Bird", "score": 0.5}],
            "found_via": "seed",
            "depth": 0,
            "duplicate_of": None,
            "region": "major",
            "seed_regions": [],
            "opt_outs": ["unknown:robots.txt", "unknown:tdmrep.json"],
            "license": None,
            "sha256": hashlib.sha256(b"Birds have feathers.").hexdigest(),
            "extra": {"stars": 5},
        }
    ]


def test_a_json_line_is_one_line(store, record, out):
    store.add("birds", [record("owl", text=AWKWARD)])
    export(store, "birds", out)
    assert [row["text"] for row in lines(out / "Science/Birds.jsonl")] == [AWKWARD]


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", "＝1"])
def test_a_formula_stays_text_in_csv(store, record, out, title):
    store.add("birds", [record("owl", title=title)])
    export(store, "birds", out, "csv")
    with (out / "Science/Birds.csv").open(newline="") as file:
        assert [row["title"] for row in csv.DictReader(file)] == [f"'{title}"]


def test_control_characters_do_not_reach_a_csv(store, record, out):
    store.add("birds", [record("owl", title="\x1b=1\x07\x9b", text="a\x00\x0c\x7f\tb\nc")])
    export(store, "birds", out, "csv")
    table = pandas.read_csv(out / "Science/Birds.csv")
    assert (table.title[0], table.text[0]) == ("'=1", "a\tb\nc")


def test_pandas_reads_csv(store, record, out):
    store.add(
        "birds", [record("owl", text='a,"b"\nñ'), record("tit", relevance=0.9, extra={"a": 1})]
    )
    export(store, "birds", out, "csv")
    table = pandas.read_csv(out / "Science/Birds.csv")
    assert list(table.title) == ["tit", "owl"]
    assert table.text[1] == 'a,"b"\nñ'
    assert table.on_topic.all() and table["scores.t2s"][0] == 0.3
    assert json.loads(table.concepts[0])[0]["iri"] == "urn:x:Bird"


def test_pandas_reads_a_parquet_folder_as_one_table(store, record, out, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 2)
    store.add("birds", [*map(record, "abcde"), record("f", ("_a=b", "c"), AWKWARD)])
    export(store, "birds", out, "parquet")
    table = pandas.read_parquet(out).set_index("title")
    assert sorted(table.index) == list("abcdef")
    assert (table.text["f"], table.cluster["f"]) == (AWKWARD, "_a=b/c")
    assert table.scores["a"]["semantic"] == 0.25
    assert table.fetched_at["a"].timestamp() == 1000


def test_feedparser_reads_atom(store, record, out):
    store.add("birds", [record("owl"), record("tit", title=AWKWARD, fetched_at=2000.0)])
    export(store, "birds", out, "atom")
    feed = feedparser.parse((out / "Science/Birds.atom").read_bytes())
    assert (feed.bozo, feed.version, feed.feed.title) == (False, "atom10", "birds: Science/Birds")
    assert feed.feed.updated == "1970-01-01T00:33:20Z"
    newest, oldest = feed.entries
    assert newest.title.startswith('=1+1 <b>"Ñandú"</b> &')
    assert newest.title_detail.type == "text/plain"
    assert (oldest.link, oldest.summary) == ("https://example.org/owl", "Birds have feathers.")


def test_markdown_has_front_matter_and_structure(store, record, out):
    store.add("birds", [record("owl", title=AWKWARD)])
    export(store, "birds", out, "markdown")
    (file,) = (out / "Science/Birds").iterdir()
    _, front, body = f"\n{file.read_text()}".split("\n---\n")
    assert yaml.safe_load(front)["title"] == AWKWARD
    assert "## About\n\nBirds have feathers." in body


def test_warcio_reads_warc(store, record, out):
    store.add("birds", [record("owl")])
    export(store, "birds", out, "warc")
    with (out / "Science/Birds.warc.gz").open("rb") as file:
        found = {
            item.rec_type: item.content_stream().read()
            for item in ArchiveIterator(file, check_digests="raise")
        }
    assert found["response"] == store.response(1).body
    assert json.loads(found["metadata"])["cluster"] == "Science/Birds"


def test_the_command_says_what_it_left_out(store, record, out, capsys):
    copy = record("copy", duplicate_of="https://example.org/owl")
    rdf = record("about", media_type="text/turtle")
    store.add("birds", [record("owl"), record("tax", on_topic=False), copy, rdf])
    command = ["export", "--data", str(store.data), "--out", str(out)]
    assert main(command) == 0
    assert "Left out 2 off-topic or duplicate pages" in capsys.readouterr().err
    assert [row["title"] for row in lines(out / "Science/Birds.jsonl")] == ["owl"]
    assert main([*command, "--all"]) == 0
    assert {row["title"] for row in lines(out / "Science/Birds.jsonl")} == {"owl", "tax", "copy"}


@pytest.fixture
def refreshed(store, record):
    store.add("birds", map(record, ["same", "unasked", "changed", "gone"]))
    time.sleep(0.01)
    note_run_start(store, "birds")
    time.sleep(0.01)
    later = {"fetched_at": time.time()}
    store.add(
        "birds",
        [
            record("same", **later),
            record("changed", text="Owls hoot.", **later),
            record("new", **later),
            Visit(url="https://example.org/gone", result="gone", **later),
        ],
    )
    store.settle("birds")
    return store


@pytest.mark.parametrize("since", ["last", UTC, timezone(timedelta(hours=1))])
def test_since_writes_new_changed_and_gone_pages(refreshed, out, since):
    if since != "last":
        start = resolve_since(refreshed, "birds", "last")
        since = datetime.fromtimestamp(start, since).isoformat().removesuffix("+00:00")
    assert main(["export", "--data", str(refreshed.data), "--out", str(out), "--since", since]) == 0
    changes = {row["title"]: row["change"] for row in lines(out / "Science/Birds.jsonl")}
    assert changes == {"new": "new", "changed": "changed", "gone": "gone"}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_can_say_what_changed(refreshed, out, format):
    assert (
        export(
            refreshed, "birds", out, format, since=resolve_since(refreshed, "birds", "last")
        ).pages
        == 3
    )


def test_a_bad_time_is_bad_usage(store, out, capsys):
    assert main(["export", "--data", str(store.data), "--out", str(out), "--since", "soon"]) == 2
    assert "'soon' is not a time" in capsys.readouterr().err
