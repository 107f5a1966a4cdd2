import errno
import hashlib
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.errors import InputError, T2SError
from t2s_project.export.feeds import check_target, export
from t2s_project.export.names import cluster_stems
from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Filing
from t2s_project.store.store import CrawlInfo


def tree(folder):
    """Without the dataset card."""
    files = (
        p for p in folder.rglob("*") if p.name not in ("_README.markdown", ".huggingface.yaml")
    )
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if p.is_file()}


def move(store, *path):
    store.update("birds", [Filing(1, 0.5, True, Placement(path))])


@pytest.fixture
def exported(store, record, out):
    store.add("birds", [record("owl"), record("cell", ("Science",))])
    export(store, "birds", out)


def test_folders_mirror_the_hierarchy_and_the_manifest_lists_them(exported, out):
    files = tree(out)
    listed = json.loads(files.pop("_manifest.json"))["formats"]["jsonl"]["files"]
    assert set(files) == {"Science.jsonl", "Science/Birds.jsonl"}
    assert {f["path"]: f["sha256"] for f in listed} == {
        path: hashlib.sha256(data).hexdigest() for path, data in files.items()
    }


def test_any_cluster_name_gets_a_file_of_its_own(store, record, out, tmp_path):
    paths = [
        *[(name,) for name in ("..", ".", "", "/etc", "a/b", "IT", "it", "NUL", "é" * 300, "x")],
        ("..", ".."),
        ("a", "b"),
        ("x.jsonl", "y"),
        ("_manifest.json", "y"),
        ("level" * 18,) * 60,
        ("line\nbreak\0",),
    ]
    store.add("birds", [record(str(n), path) for n, path in enumerate(paths)])
    assert export(store, "birds", out).files == len(paths)
    found = [json.loads(file.read_text())["cluster_path"] for file in out.rglob("*.jsonl")]
    assert sorted(map(tuple, found)) == sorted(paths)
    assert {path.name for path in tmp_path.iterdir()} == {"data", "out"}


names = st.text("aA./ ~%", max_size=3) | st.text(max_size=150)


@given(st.lists(st.lists(names, min_size=1, max_size=4).map(tuple), max_size=8))
def test_stems_are_distinct_short_and_relative(paths):
    stems = cluster_stems(paths)
    assert len({str(stem).casefold() for stem in stems.values()}) == len(stems)
    for path, stem in stems.items():
        assert len(stem.parts) == len(path)
        assert all(len(part.encode()) <= 100 and part[0] not in "./" for part in stem.parts)


def test_stale_feeds_go_and_other_files_stay(exported, store, out):
    (out / "notes.jsonl").write_text("mine")
    export(store, "birds", out, "csv")
    move(store, "Owls")
    export(store, "birds", out)
    assert set(tree(out)) == {
        *("_manifest.json", "notes.jsonl", "Owls.jsonl", "Science.jsonl"),
        *("Science.csv", "Science/Birds.csv"),
    }
    export(store, "birds", out, "csv")
    assert not (out / "Science").exists()


def test_an_edited_stale_feed_stays(exported, store, out):
    (out / "Science/Birds.jsonl").write_text("mine")
    move(store, "Owls")
    assert export(store, "birds", out).kept == ("Science/Birds.jsonl",)
    assert (out / "Science/Birds.jsonl").read_text() == "mine"


@pytest.mark.parametrize("name", ["Owls/Barn.jsonl", "Owls", "Science.jsonl", "_manifest.json"])
def test_a_file_in_the_way_stops_the_whole_export(exported, store, out, name):
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    before = tree(out)
    move(store, "Owls", "Barn")
    with pytest.raises(InputError, match=name):
        export(store, "birds", out)
    assert tree(out) == before


def test_a_linked_folder_is_not_written_through(exported, store, out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (out / "Owls").symlink_to(tmp_path / "elsewhere")
    move(store, "Owls", "Barn")
    with pytest.raises(InputError, match="not a plain folder"):
        export(store, "birds", out)
    assert tree(tmp_path / "elsewhere") == {}


def test_a_manifest_cannot_claim_files_outside(exported, store, out):
    manifest = out / "_manifest.json"
    manifest.write_text(manifest.read_text().replace("Science.jsonl", "../mine.jsonl"))
    with pytest.raises(InputError, match="not a manifest"):
        export(store, "birds", out)


def test_a_full_disk_leaves_things_as_they_were(exported, store, out, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = tree(out)
    move(store, "Owls")
    monkeypatch.setattr(os, "fsync", full)
    for folder in (out, tmp_path / "fresh"):
        with pytest.raises(T2SError, match="No space left"):
            export(store, "birds", folder)
    assert tree(out) == before
    assert not (tmp_path / "fresh").exists()


@pytest.mark.parametrize("failure", [KeyboardInterrupt, SystemExit])
def test_an_export_cut_short_while_moving_is_finished(exported, store, out, monkeypatch, failure):
    replace, failures = Path.replace, [failure]

    def dying(source, target):
        replace(source, target)
        if target.name == "Owls.jsonl" and failures:
            raise failures.pop()

    move(store, "Owls")
    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(failure):
        export(store, "birds", out)
    if failure is SystemExit:
        export(store, "birds", out)
    assert set(tree(out)) == {"_manifest.json", "Owls.jsonl", "Science.jsonl"}


def test_the_target_is_checked_before_a_crawl(exported, store, out):
    check_target(out, "jsonl", "birds")
    store.save_crawl(CrawlInfo("fish", "fish"))
    with pytest.raises(InputError, match="another crawl, 'birds'"):
        check_target(out, "jsonl", "fish")
    with pytest.raises(InputError, match="not a format"):
        check_target(out, "xls")
    with pytest.raises(InputError, match="not a folder"):
        check_target(out / "Science.jsonl" / "deeper", "jsonl")
    (out / "Science.jsonl").write_text("mine")
    with pytest.raises(InputError, match="has been changed"):
        check_target(out, "jsonl")
