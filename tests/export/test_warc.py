import gzip
from io import BytesIO

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from t2s_project.crawl.archive import records
from t2s_project.crawl.archive.records import read_warc
from t2s_project.errors import InputError
from t2s_project.export.warc import WarcLog
from t2s_project.store.records import Visit, unpack_body


def names(path, **options):
    return [page.url.rpartition("/")[2] for page in read_warc(path, **options)]


def foreign(path, *responses):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for name, status, headers, body in responses:
            http = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
            url = f"http://example.org/{name}"
            writer.write_record(
                writer.create_warc_record(url, "response", BytesIO(body), http_headers=http)
            )
    return path


def test_a_log_grows_over_runs_and_reads_back(tmp_path, record):
    path, owl = tmp_path / "crawl.warc.gz", record("owl", headers={"server": "a\r\nb: é"})
    WarcLog(path).write([owl, Visit(url=owl.url, fetched_at=1, result="gone")])
    WarcLog(path).write([record("tit")])
    first, second = read_warc(path)
    assert (first.url, first.body, first.fetched_at) == (owl.url, unpack_body(owl.body), 1000)
    assert list(first.headers) == ["server"]
    assert second.headers == {"content-type": "text/html; charset=utf-8"}


def test_a_half_written_record_is_cut_off(tmp_path, record):
    path = tmp_path / "crawl.warc.gz"
    WarcLog(path).write([record("owl"), record("cut")])
    path.write_bytes(path.read_bytes()[:-40])
    WarcLog(path).write([record("tit")])
    assert names(path) == ["owl", "tit"]


def test_a_log_leaves_other_files_alone(tmp_path):
    path = tmp_path / "mine.warc.gz"
    path.write_text("mine")
    with pytest.raises(InputError, match="Choose another name"):
        WarcLog(path)
    assert path.read_text() == "mine"


def test_bodies_are_decoded_and_failures_skipped(tmp_path):
    path = foreign(
        tmp_path / "a.warc",
        ("missing", "404 Not Found", [], b"no"),
        ("owl", "200 OK", [("Content-Encoding", "gzip")], gzip.compress(b"hoot")),
    )
    assert [(page.headers, page.body) for page in read_warc(path)] == [({}, b"hoot")]


def test_oversized_and_truncated_records_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_BODY_BYTES", 100)
    sizes = {"big": 101, "owl": 5, "cut": 50}
    path = foreign(tmp_path / "a.warc", *[(n, "200 OK", [], b"x" * sizes[n]) for n in sizes])
    path.write_bytes(path.read_bytes()[:-20])
    warnings = []
    assert names(path, warn=warnings.append) == ["owl"]
    assert "/big" in warnings[0] and "/cut" in warnings[1]


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "a.warc").write_text("Dear diary")
    with pytest.raises(InputError, match="not a sound WARC file"):
        names(tmp_path / "a.warc")
