"""Exports to a real S3-compatible server."""

import hashlib
import json

import pytest

from t2s_project.errors import InputError, T2SError
from t2s_project.export.bucket import Bucket, destination
from t2s_project.export.feeds import export
from t2s_project.store.records import Visit
from tests.support.web import tree


@pytest.fixture
def place(bucket, store, record):
    store.add("birds", [record("owl", ("C#", "a b?")), record("hawk")])
    return destination(f"{bucket.uri}/feeds/")


def puts(place):
    """The keys that are put from now on, in their order."""
    keys, event = [], "provide-client-params.s3.PutObject"
    place._client.meta.events.register(event, lambda params, **_: keys.append(params["Key"]))
    return keys


def test_it_holds_what_a_folder_does_and_the_manifest_comes_last(bucket, place, store, out):
    put = puts(place)
    export(store, "birds", place)
    export(store, "birds", out)
    local = {f"feeds/{path.relative_to(out)}" for path in out.rglob("*") if path.is_file()}
    assert set(bucket.objects()) == local
    assert put[-1] == "feeds/_manifest.json"
    files = json.loads(bucket.read("feeds/_manifest.json"))["formats"]["jsonl"]["files"]
    for file in files:
        data = bucket.read(f"feeds/{file['path']}")
        assert data == (out / file["path"]).read_bytes()
        assert hashlib.sha256(data).hexdigest() == file["sha256"]
    assert len(files) == 2


def test_only_what_differs_is_put_and_stale_feeds_go(bucket, place, store):
    export(store, "birds", place)
    bucket.write("feeds/mine.txt", b"mine")
    before, put = set(bucket.objects()), puts(place)
    store.add("birds", [Visit(url="https://example.org/owl", fetched_at=2000.0, result="gone")])
    store.settle("birds")
    export(store, "birds", place)
    assert before - set(bucket.objects()) == {"feeds/C#/a b%3F.jsonl"}
    assert [key for key in put if key.endswith(".jsonl")] == []


def test_somebody_elses_object_is_never_replaced(bucket, place, store):
    bucket.write(key := "feeds/Science/Birds.jsonl", b"mine")
    with pytest.raises(InputError, match="was not written by an export"):
        export(store, "birds", place)
    assert list(bucket.objects()) == [key]
    bucket.client.delete_object(Bucket=bucket.name, Key=key)
    export(store, "birds", place)
    bucket.write(key, b"edited")
    with pytest.raises(InputError, match="has been changed since"):
        export(store, "birds", place)
    [renamed] = export(store, "birds", place, set_aside=True).renamed
    assert bucket.read(f"feeds/{renamed}") == b"edited"
    assert len(bucket.feeds()) == 2


def test_the_next_export_clears_up_after_one_that_was_cut_short(bucket, place, store, monkeypatch):
    write = Bucket.write

    def fail_at_manifest(self, path, data):
        if path == "_manifest.json":
            raise KeyboardInterrupt
        write(self, path, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Bucket, "write", fail_at_manifest)
        export(store, "birds", place, "csv")
    assert "feeds/_manifest.json" not in bucket.objects()
    export(store, "birds", place)
    assert [key for key in bucket.objects() if key.endswith((".csv", ".t2s-export"))] == []


def test_a_server_that_is_down_is_named(place, store, closed, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://me:secret@{closed}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(T2SError, match=f"Could not connect.*http://{closed}"):
        export(store, "birds", place)


def test_a_crawl_its_changes_and_scrapys_feeds(bucket, shell, serve):
    web = serve(tree(5))
    seed = "--seed", web.url("/p0")
    assert "NoSuchBucket" in shell.crawl(*seed, "--out", "s3://misspelt/x", status=1).err
    wrong = {"AWS_SECRET_ACCESS_KEY": "hunter2"}
    said = shell.crawl(*seed, "--out", bucket.uri, status=1, env=wrong).err
    assert "SignatureDoesNotMatch" in said and "hunter2" not in said
    assert web.log == []
    shell.crawl(*seed, "--out", f"{bucket.uri}/all")
    assert len(bucket.feeds()) == 5
    changes = "export", "--since", "last", "--json", "--out", f"{bucket.uri}/changes"
    assert shell.t2s(*changes).rows[0]["pages"] == 5
    shell.crawl("--refresh")
    assert shell.t2s(*changes).rows[0]["pages"] == 0
    assert len(bucket.feeds()) == 5
    sums = {"AWS_REQUEST_CHECKSUM_CALCULATION": "when_required"}
    words = "crawl", "t2s", "-a", "crawl=birds", "-O", f"{bucket.uri}/own/%(cluster)s.jsonl"
    settings = {"SCRAPY_SETTINGS_MODULE": "t2s_project.settings"}
    shell.start(*words, module="scrapy", env=sums | settings).finish()
    assert len(bucket.feeds()) == 10
