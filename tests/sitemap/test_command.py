import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest

from benchmarks.sitemap_sites import items, nested_paths, page
from t2s_project.cli.main import main
from t2s_project.reports.sitemap import stored_map
from t2s_project.store.model import CrawlInfo
from t2s_project.store.records import Record, pack_body
from t2s_project.store.store import Store
from tests.sitemap.mapping import HTML, ORIGIN, parents_in


@contextmanager
def serving(replies):
    """A reply is markup, a redirect as (location,), or a list of statuses or markups in turn."""
    log = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            log.append((self.path, time.monotonic()))
            reply = replies.get(self.path, 404)
            reply = reply.pop(0) if isinstance(reply, list) else reply
            self.send_response({str: 200, tuple: 302}.get(type(reply), reply))
            body = reply.encode() if isinstance(reply, str) else b""
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            if isinstance(reply, tuple):
                self.send_header("Location", reply[0])
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", log
        server.shutdown()


def sitemap(shell, *arguments, status=0):
    done = shell.t2s("sitemap", "--format", "jsonl", *arguments, status=status)
    return done, done.rows


def test_a_polite_crawl_that_stays_in_its_folder(shell):
    with serving({}) as (other, strayed):
        names = ["a", "moved", "again", "away", "up", "secret", "gone", "shaky", "x.pdf", "../out"]
        unwanted = f'<a rel="nofollow" href="no">No</a><a href="{other}/">Other</a>'
        replies = {
            "/robots.txt": "User-agent: *\nDisallow: /d/secret",
            "/d": ("/d/",),
            "/d/": page("/d/", items(names), unwanted),
            "/d/a": page("/d/a"),
            "/d/moved": ("/d/b",),
            "/d/again": ("/d/a",),
            "/d/away": (f"{other}/",),
            "/d/up": ("/out",),
            "/d/b": page("/d/b", items(["c"]), head='<meta name="robots" content="nofollow">'),
            "/d/shaky": [500, page("/d/shaky")],
        }
        with serving(replies) as (origin, log):
            done, rows = sitemap(shell, f"{origin}/d", "--delay", "0.05")
    assert [(row["url"], row["parent"]) for row in rows] == [
        (f"{origin}/d/", None),
        *((f"{origin}/d/{name}", f"{origin}/d/") for name in ("a", "b", "shaky")),
    ]
    assert Counter(path for path, _ in log) == Counter([*replies, "/d/gone", "/d/shaky"])
    assert min(b - a for (_, a), (_, b) in pairwise(log)) >= 0.045
    assert not strayed
    assert "Left out 2: a redirect out of the site." in done.err
    assert not list(shell.folder.iterdir())


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_a_start_that_leads_off_the_site_is_not_followed(shell, path):
    with serving({}) as (other, strayed), serving({path: (f"{other}/x",)}) as (origin, _):
        done, rows = sitemap(shell, origin, "--delay", "0", status=1)
    assert (rows, strayed) == ([], [])
    assert f"redirects to {other}/x" in done.err


def test_max_pages(shell):
    with serving(nested_paths().pages) as (origin, log):
        done, rows = sitemap(shell, origin, "--delay", "0", "--max-pages", "5")
    assert (len(rows), len(log)) == (5, 6)
    assert "35 more found and not fetched" in done.err


def test_a_project_s_crawls_and_feeds_are_left_alone(shell, redis_server):
    head = '<link rel="up" href="/up"><link rel="alternate" type="application/rss+xml" href="/f">'
    hidden = page("/a", head='<meta name="robots" content="noindex">')
    replies = {"/": page("/", items(["/a"]), head=head), "/a": hidden, "/up": page("/up")}
    settings = {"T2S_OUT": "feeds", "T2S_MAX_PAGES": 1, "FEEDS": {"o.jl": {}}, "JOBDIR": "job"}
    lines = (
        f"{name} = {value!r}"
        for name, value in (settings | {"REDIS_URL": redis_server.url}).items()
    )
    (shell.folder / "mine.py").write_text("\n".join(lines))
    with serving(replies) as (origin, log):
        env = {"SCRAPY_SETTINGS_MODULE": "mine"}
        done = shell.t2s("sitemap", origin, "--delay=0", "--format=jsonl", env=env)
    assert {row["url"] for row in done.rows} == {origin + path for path in replies}
    assert {path for path, _ in log} == {"/robots.txt", *replies}
    assert not any((shell.folder / name).exists() for name in ("feeds", "o.jl", "job", "t2s-data"))
    assert not redis_server.client().keys("*sitemap*")


def test_a_site_that_stops_answering_still_gets_its_map(shell):
    paths = [f"/p{n}" for n in range(20)]
    with serving({"/": page("/", items(paths))} | dict.fromkeys(paths, 500)) as (origin, _):
        done, rows = sitemap(shell, origin, "--delay", "0", status=1)
    assert len(rows) == 1
    assert "(the site stopped answering)" in done.err


@pytest.fixture
def data(tmp_path):
    pages = {ORIGIN + path: markup for path, markup in nested_paths().pages.items()}
    pages["http://other.test:81/"] = page("/")
    records = [
        Record(url=url, fetched_at=1.0, headers=HTML, body=pack_body(markup.encode()))
        for url, markup in pages.items()
    ]
    pdf = {"content-type": "application/pdf"}
    body = pack_body(b"%PDF-1.4")
    records.append(Record(url=f"{ORIGIN}/a.pdf", fetched_at=1.0, title="A", headers=pdf, body=body))
    with Store.open(tmp_path / "data", create=True) as store:
        store.save_crawl(CrawlInfo("c", "query"))
        store.add("c", records)
    return tmp_path / "data"


def test_a_stored_crawl(data):
    with Store.open(data) as store:
        assert parents_in(stored_map(store, "c")) == nested_paths().parents | {"/a.pdf": "/"}
        assert [n.url for n in stored_map(store, "c", "other.test")] == ["http://other.test:81/"]
        assert len(stored_map(store, "c", f"{ORIGIN}/stone-7919/")) == 13
        assert len(stored_map(store, "c", max_pages=4)) == 4


def test_the_format_follows_the_name_of_the_file(data, tmp_path):
    out = tmp_path / "map.xml"
    assert (
        main(["sitemap", "--crawl", "c", "site.test", "--data", str(data), "--out", str(out)]) == 0
    )
    assert out.read_text().count("<loc>") == 41


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the URL"),
        (["ftp://site.test/"], "not an http"),
        (["--crawl", "c", "--max-pages", "0"], "1 or more"),
        (["--crawl", "c", "--out", "absent/map.xml"], "--out"),
        (["--crawl", "c", "third.test"], "site.test, other.test"),
        (["--crawl", "d"], "no crawl named"),
    ],
)
def test_wrong_input(data, capsys, arguments, message):
    assert main(["sitemap", *arguments, "--data", str(data)]) == 2
    assert message in capsys.readouterr().err
