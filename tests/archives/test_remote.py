"""Archives on a web server, in S3, and on a stand-in for Common Crawl."""

import gzip
import zipfile
from io import BytesIO

import pytest
from scrapy.settings import Settings

from t2s_project.crawl.archive import remote
from t2s_project.crawl.archive.records import Capture
from t2s_project.crawl.archive.slices import Slice, SliceReader
from t2s_project.crawl.archive.sources import Sources, listed_location
from t2s_project.crawl.plan import Plan
from t2s_project.errors import InputError
from tests.support.archives import mixed, ranged
from tests.support.processes import self_signed
from tests.support.web import Answer, in_turn, redirect

DATA = b"".join(mixed(30))
SNAPSHOT = "crawl-data/CC-MAIN-2020-10"


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(remote, "FIRST_PAUSE", 0.01)


def sources(**plan):
    return Sources(Plan(**{"outage_wait": 5} | plan), Settings())


def urls(source, readers=1):
    """Taken seven at a time, by the readers in turn."""
    own, found = [SliceReader(sources()) for _ in range(readers)], []
    for part in map(Slice, sources().files(source)):
        while part:
            own.append(own.pop(0))
            entries, part, _ = own[0].take(part, 7)
            found += [page.url for page, _ in entries if isinstance(page, Capture)]
    for reader in own:
        reader.close()
    return [int(url.rpartition("/b")[2]) for url in found]


def zipped():
    with zipfile.ZipFile(out := BytesIO(), "w") as wacz:
        wacz.writestr("pages/pages.jsonl", "{}")
        wacz.writestr("archive/data.warc.gz", DATA)
    return out.getvalue()


@pytest.mark.parametrize("readers", [1, 2])
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("a.warc.gz", ranged(DATA)),
        ("a.warc.gz", ranged(DATA, breaks_after=5000)),
        ("no-ranges.warc.gz", Answer(DATA)),
        ("a.wacz", ranged(zipped())),
        ("no-ranges.wacz", Answer(zipped())),
    ],
    ids=["whole", "breaking", "no ranges", "wacz", "wacz without ranges"],
)
def test_every_record_comes_once(serve, name, answer, readers):
    web = serve({f"/{name}": answer, f"/old/{name}": redirect(f"/{name}")})
    assert urls(web.url(f"/old/{name}?signature=1"), readers) == list(range(30))


def test_the_address_guard_trusts_only_the_named_host(serve):
    web = serve({"/a.warc.gz": Answer(DATA)}, hosts=2)
    far = web.url("/a.warc.gz", host=1)
    web.pages |= {"/away.warc.gz": redirect(far), "/a.paths": far, "/b.paths": "file:///a.warc"}
    web.pages["/named.warc.gz"] = redirect(f"http://localhost:{web.port}/a.warc.gz")
    for path in ("/away.warc.gz", "/named.warc.gz"):
        with pytest.raises(InputError, match="private address"):
            sources().files(web.url(path))
    with pytest.raises(remote.Unreadable, match="private address"):
        urls(web.url("/a.paths"))
    with pytest.raises(InputError, match="no file on the web"):
        urls(web.url("/b.paths"))
    with pytest.raises(InputError, match="private address"):
        sources(public_only=True).files(web.url("/a.warc.gz"))
    assert "/a.warc.gz" not in web.paths
    assert sources(allow_private=True).files(web.url("/away.warc.gz"))[0].size == len(DATA)


def test_certificates_are_checked(serve, tmp_path, monkeypatch):
    web = serve({"/a.warc.gz": Answer(DATA)}, certificate=(pair := self_signed(tmp_path)))
    with pytest.raises(InputError, match="certificate is not valid"):
        urls(web.url("/a.warc.gz"))
    monkeypatch.setenv("SSL_CERT_FILE", str(pair[0]))
    assert len(urls(web.url("/a.warc.gz"))) == 30


def test_a_dead_server_is_given_up_and_its_signature_not_shown(closed):
    with pytest.raises(InputError, match=r"a\.warc: Connection refused"):
        sources(outage_wait=0.1).files(f"http://{closed}/a.warc?signature=1")


def test_a_local_list_prefers_a_local_mirror(tmp_path):
    (path := tmp_path / SNAPSHOT / "0.warc.gz").parent.mkdir(parents=True)
    path.touch()
    for listing in (tmp_path / "warc.paths.gz", tmp_path / SNAPSHOT / "warc.paths.gz"):
        assert listed_location(f"{SNAPSHOT}/0.warc.gz", str(listing)) == str(path)


def test_a_snapshot_with_a_busy_server_and_a_missing_file(shell, serve):
    paths = [f"{SNAPSHOT}/segments/1.2/warc/CC-MAIN-0000{n}.warc.gz" for n in range(3)]
    files = [ranged(b"".join(mixed(4, 4, first=4 * n))) for n in range(3)]
    listing = f"/{SNAPSHOT}/warc.paths.gz"
    web = serve(
        {listing: Answer(gzip.compress("\n".join(paths).encode())), f"/{paths[0]}": files[0]}
    )
    busy = in_turn(True, False)
    web.pages[f"/{paths[1]}"] = lambda hit: Answer("Slow Down", 503) if busy(hit) else files[1](hit)
    command = "crawl", "birds", "--archive", web.url(listing), "--contact", "me@example.org"
    assert "00002.warc.gz: HTTP 404" in shell.t2s(*command, "--workers", "2", status=1).err
    assert len(shell.stored()) == 8
    first, second = (hit for hit in web.log if hit.path == f"/{paths[1]}")
    assert second.time - first.time >= 1 and "me@example.org" in first.headers["User-Agent"]
    web.log.clear()
    web.pages[f"/{paths[2]}"] = files[2]
    assert "24 pages in" in shell.t2s(*command).out
    assert [hit.path for hit in web.log] == [listing, f"/{paths[2]}"]


def test_s3(shell, bucket):
    bucket.write(f"{SNAPSHOT}/a.warc.gz", DATA)
    bucket.write(f"{SNAPSHOT}/warc.paths.gz", gzip.compress(f"{SNAPSHOT}/a.warc.gz\n".encode()))
    bucket.write("in/deep/a.wacz", zipped())
    bucket.write("in-other/a.warc.gz", b"".join(mixed(1, first=99)))
    for key in (f"{SNAPSHOT}/a.warc.gz", f"{SNAPSHOT}/warc.paths.gz"):
        assert urls(f"{bucket.uri}/{key}", readers=2) == list(range(30))
    with pytest.raises(InputError, match="NoSuchKey"):
        urls(f"{bucket.uri}/none.warc")
    shell.t2s("crawl", "birds", "--archive", f"{bucket.uri}/in")
    assert len(shell.stored()) == 30


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_an_editor_saves_it(tmp_path, encoding):
    (tmp_path / "ä.warc.gz").write_bytes(DATA)
    (listing := tmp_path / "my.paths").write_text("ä.warc.gz\r\n# b.warc.gz\r\n", encoding)
    assert urls(str(listing)) == list(range(30))
    listing.write_text("ä.warc.gz\n\nb.warc.gz\n", encoding)
    with pytest.raises(InputError, match=r"line 3, b\.warc\.gz: No such file"):
        urls(str(listing))


def test_a_folders_archives_that_cannot_be_read_are_named(tmp_path, caplog):
    for name in ("a.warc.gz", "b.warc.zst", "a.cdx"):
        (tmp_path / name).write_bytes(DATA)
    assert urls(str(tmp_path)) == list(range(30))
    assert "b.warc.zst is not read" in caplog.text and "cdx" not in caplog.text
