"""`t2s crawl --archive`, on local files."""

import gzip
import json
import shutil
import signal
import subprocess
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.support.archives import SITE, capture, mixed
from tests.support.processes import until
from tests.support.web import BIRDS, Answer, bird_page, html, prose, tax_page, tree
from tests.web.conftest import client_of

BELOW = "far below the cut-off"


def write(shell, name, records):
    (path := shell.folder / name).parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(records))
    return path


def read(shell, *more, status=0):
    return shell.t2s("crawl", "birds", *more, status=status)


def birds(count):
    return {f"/b{n}" for n in range(count)}


def test_the_result_is_an_ordinary_crawl(shell):
    records = mixed(12, 12)
    records[5] = records[5][:200]
    records += [
        capture("/copy", bird_page(0)),
        capture("/lost", bird_page("lost"), status="404 Not Found"),
        capture("/hidden", bird_page("hidden"), headers=[("X-Robots-Tag", "noindex")]),
        capture("/owl.png", b"\x89PNG\0\0\0\0\0", headers=[("Content-Type", "image/png")]),
        capture("/b1", "", kind="revisit", day=9),
        capture("/robots.txt", "User-agent: *\nContent-Signal: ai-train=no\n"),
        capture("https://other.example/far", bird_page("far")),
    ]
    write(shell, "a.warc.gz", records)
    done = read(shell, "--archive", "a.warc.gz", "--out", "feeds")
    assert "26 pages in" in done.out and f"11 pages ({BELOW})" in done.out
    assert "1 (redirects and errors), 1 (revisit records)" in done.out
    assert "passed over" in done.err and "1 damaged record" in done.out
    assert list(shell.failed()) == [str(shell.folder / "a.warc.gz")]
    assert shell.stored().keys() == birds(12) | {"/copy", "/far"}
    feeds = {record["url"]: record for record in shell.feeds()}
    assert len(feeds) == 13
    assert {(r["fetched_at"], r["found_via"]) for r in feeds.values()} == {
        ("2020-03-01T12:00:00Z", "archive")
    }
    assert feeds[f"{SITE}/b3"]["opt_outs"] == ["ai-train", "unknown:tdmrep.json"]
    assert "unknown:robots.txt" in feeds["https://other.example/far"]["opt_outs"]
    assert shell.t2s("search", "falcon", "--json").rows
    shell.t2s("rejudge", "owls")
    shell.t2s("export", "--out", "chunks", "--chunks", "300", "--all")
    assert len(shell.feeds("chunks")) > 14


def test_limits_hold_and_a_later_run_reads_only_what_is_new(shell):
    write(shell, "in/a.warc", mixed(6, 1100, gzip=False))
    assert "budget is spent" in read(shell, "--archive", "in", "--max-pages", "5").out
    assert shell.stored().keys() == birds(3)
    assert "target is reached" in read(shell, "--target", "5").out
    assert shell.stored().keys() == birds(5)
    assert "1,106 pages in" in read(shell, "--max-pages", "9999").out
    write(shell, "in/b.warc.gz", [gzip.compress(b"".join(mixed(3, first=6, gzip=False)))])
    again = read(shell, "--archive", "in", "--exclude", "b7", "--json").rows[0]
    assert again["ending"] == "read"
    reading = again["status"]["reading"]
    assert (reading["read"], reading["passed"]) == (1108, {"excluded": 1})
    assert reading["bytes_read"] == sum(f.stat().st_size for f in (shell.folder / "in").iterdir())
    shell.t2s("export", "--out", "feeds", "--since", "last")
    assert {(r["url"][-3:], r["change"]) for r in shell.feeds()} == {("/b6", "new"), ("/b8", "new")}


def test_no_default_budget_and_the_filters(shell):
    german = html("Vögel", prose(BIRDS, "de", glue="der die und ist mit für nicht"), lang="de")
    other = [capture("/de", german), capture("https://other.example/far", bird_page("far"))]
    write(shell, "a.warc.gz", [*mixed(0, 1010), *mixed(2), *other])
    read(shell, "--archive", "a.warc.gz", "--scope", "birds.example", "--page-language", "en")
    assert shell.stored().keys() == birds(2)


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_capture_wins(shell, order):
    noindex = '<meta name="robots" content="noindex">'
    old = [capture(path, bird_page(f"old {path}")) for path in ("/a", "/left", "/hid", "/down")]
    new = [
        capture("/a", html("Birds anew", prose(BIRDS, "a", 20)), day=2),
        capture("/left", tax_page("left"), day=2),
        capture("/hid", bird_page("hid", head=noindex), day=2),
        capture("/down", "Try later", day=2, status="503 Busy"),
    ]
    for name, records in [("old.warc.gz", old + mixed(5)), ("new.warc.gz", new)][::order]:
        read(shell, "--archive", write(shell, name, records), "--out", "feeds")
    titles = {r["url"].removeprefix(SITE): r["title"] for r in shell.feeds()}
    assert titles.keys() == birds(5) | {"/a", "/down"}
    assert titles["/a"] == "Birds anew"


def test_wgets_archive_asks_no_site_and_can_go_on_live(shell, serve):
    if not shutil.which("wget"):
        pytest.skip("wget is not installed")
    web = serve(pages := tree(12, fan=3))
    web.pages["/p1"] = Answer(
        gzip.compress(pages["/p1"].encode()), 200, {"Content-Encoding": "gzip"}
    )
    wget = ["wget", "-q", "--no-proxy", "-r", "-l1", "--warc-file=site", web.url("/p0")]
    subprocess.run(wget, cwd=shell.folder, check=False)
    web.log.clear()
    read(shell, "--archive", "site.warc.gz")
    read(shell)
    assert (shell.stored().keys(), web.log) == ({"/p0", "/p1", "/p2", "/p3"}, [])
    assert "--live" in read(shell, "--refresh", status=2).err
    shutil.rmtree(shell.folder / "t2s-data" / "redis")
    read(shell, "--live", "--allow-private", "--delay", "0", "--max-pages", "3")
    assert len(web.paths) == 3
    read(shell, "--max-pages", "99")
    assert sorted(web.paths) == sorted(f"/p{n}" for n in range(4, 12))
    assert len(shell.stored()) == 12


def test_going_live_under_wider_rules_still_starts_from_the_best_pages_only(shell, serve):
    web = serve({"/owls": bird_page("owls"), "/forms": tax_page("forms")})
    pages = {"/b": bird_page("b", ["/owls"]), "/t": tax_page("t", ["/forms"])}
    write(shell, "a.warc.gz", [capture(web.url(path), page) for path, page in pages.items()])
    read(shell, "--archive", "a.warc.gz", "-s", "T2S_ARCHIVE_FLOOR=0")
    read(shell, "--live", "--allow-private", "--delay", "0")
    assert shell.stored().keys() == {"/b", "/t", "/owls"}


def test_going_live_names_what_keeps_it_from_an_intranet(shell, serve):
    web = serve({"/owls": bird_page("owls")})
    write(shell, "a.warc.gz", [capture(web.url("/b"), bird_page("b", ["/owls"]))])
    read(shell, "--archive", "a.warc.gz")
    assert "--allow-private" in read(shell, "--live").err
    assert web.log == []
    read(shell, "--allow-private", "--delay", "0")
    assert shell.stored().keys() == {"/b", "/owls"}


def test_a_wacz_through_scrapys_pipelines_and_feeds(shell):
    """`wacz create`, of py-wacz 0.6.0, has made birds.wacz from `mixed(3, 3)`."""
    shutil.copy(Path(__file__).with_name("birds.wacz"), shell.folder / "a.wacz")
    with zipfile.ZipFile(shell.folder / "a.wacz", "a") as wacz:
        wacz.writestr(
            "archive/b.warc", b"".join(mixed(3, first=3, gzip=False)), zipfile.ZIP_DEFLATED
        )
    source = """
        from t2s_project.spiders.t2s import T2SSpider
        ITEM_PIPELINES = {"mine.Drop": 300}
        class Mine(T2SSpider):
            name = "mine"
            async def parse(self, response):
                async for item in super().parse(response):
                    item["extra"] = {"h1": response.css("h1::text").get()}
                    yield item
        class Drop:
            def process_item(self, item):
                if item["url"].endswith("/b5"):
                    raise scrapy.exceptions.DropItem("no")
                return item
    """
    arguments = {"query": "birds", "archive": "a.wacz", "out": "feeds"}
    shell.project(source, "-O", "items.jsonl", spider="mine", **arguments).finish()
    items = map(json.loads, (shell.folder / "items.jsonl").read_text().splitlines())
    assert {item["url"].removeprefix(SITE) for item in items} == birds(5) == shell.stored().keys()
    assert {record["extra"]["h1"] for record in shell.feeds()} == {f"Birds {n}" for n in range(5)}


def test_the_web_page_shows_it_and_offers_no_budget_that_would_cut_it(shell, start_server):
    read(shell, "--archive", write(shell, "a.warc.gz", mixed(3, 3)), "-s", "T2S_ARCHIVE_FLOOR=0")
    assert len(shell.stored()) == 6
    _, url = start_server()

    def with_queue():  # the first answers may come before its Redis has started
        page = httpx.get(f"{url}/crawls/birds", trust_env=False).text
        return "kB of 1 file" in page and page

    assert "6 spent so far" in (page := until(with_queue))
    assert 'value="1000"' not in page


def test_the_web_page_says_that_a_file_was_not_read(shell):
    first, second = (write(shell, f"{n}.warc.gz", mixed(3, first=n)) for n in (0, 3))
    read(shell, "--archive", first, "--archive", second, "--max-pages", "3")
    second.unlink()
    assert "not read 1 file" in shell.t2s("crawl", "--max-pages", 100, status=1).err
    said = "Its archives are read, but for 1 file that could not be."
    with client_of(shell.folder / "t2s-data") as client:
        until(lambda: client.get("/api/crawls/birds").json()["detail"] == said)


def test_lost_redis_data_and_a_node_without_the_files(shell, redis_server):
    redis = "--redis", redis_server.url
    first, second = (write(shell, f"{n}.warc.gz", mixed(3, first=n)) for n in (0, 3))
    read(shell, *redis, "--archive", first, "--archive", second, "--max-pages", "3")
    first.unlink()
    node = shell.t2s("crawl", "--crawl", "birds", *redis, "--data", "elsewhere", status=2)
    assert "this node does not have" in node.err
    redis_server.client().flushall()
    assert "No such file" in read(shell, *redis, "--max-pages", "99").err
    assert shell.stored().keys() == birds(6)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_that_is_ended_inside_a_file_loses_nothing(shell, redis_server, number):
    write(shell, "a.warc.gz", mixed(250, 250))
    stall = """
        import asyncio, os, pathlib
        ITEM_PIPELINES = {"mine.Stall": 300}
        class Stall:
            async def process_item(self, item):
                while item["url"].endswith("/b140") and not os.path.exists("go"):
                    pathlib.Path("stalled").touch()
                    await asyncio.sleep(0.02)
                return item
    """
    first = shell.project(stall, query="birds", archive="a.warc.gz", REDIS_URL=redis_server.url)
    until((shell.folder / "stalled").exists)
    second = shell.start("crawl", "--crawl", "birds", "--redis", redis_server.url, "--json")
    client = redis_server.client()
    until(lambda: client.hget("{t2s}:crawl:birds:meta", "read") == b"300")  # all but that slice
    first.popen.send_signal(number)
    if number == signal.SIGTERM:
        until(lambda: "Closing spider" in first.err)
        (shell.folder / "go").touch()
    first.popen.wait()
    client.set("{t2s}:skipped_ms", 13_000 * (number == signal.SIGKILL))
    status = second.finish().rows[0]["status"]
    assert (status["reading"]["read"], status["on_topic"]) == (500, 250)
    assert status["unstored"] == {BELOW: 250}
    assert shell.stored().keys() == birds(250)


def test_a_page_that_kills_its_workers_is_set_aside(shell, redis_server):
    write(shell, "a.warc.gz", mixed(4))
    deadly = """
        import os
        ITEM_PIPELINES = {"mine.Die": 300}
        class Die:
            def process_item(self, item):
                return os._exit(9) if item["url"].endswith("/b2") else item
    """
    arguments = {"query": "birds", "archive": "a.warc.gz", "data": "t2s-data"}
    for status in (9, 9, 9, 0):
        shell.project(deadly, REDIS_URL=redis_server.url, **arguments).finish(status)
        redis_server.client().incrby("{t2s}:skipped_ms", 13_000)
    assert shell.stored().keys() == birds(4) - {"/b2"}
    assert "three workers died" in str(shell.failed())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--archive", "none.warc"], "No such file"),
        (["--archive", "."], "holds no WARC"),
        (["--archive", "notes.txt"], "is no WARC"),
        (["--archive", "ftp://a.example/a.warc"], "https:// or s3://"),
        (["--archive", "https://me:secret@a.example/a.warc"], "no password"),
        (["--archive", "notes.txt", "-s", "T2S_ARCHIVE_FLOOR=2"], "from 0 to 1"),
        (["--archive", "notes.txt", "--live"], "archives first"),
        (["--live", "--seed", "a.example", "--exclude", "example"], "no crawl of archives"),
        (["--archive", "notes.txt", "--seed", "a.example"], "cannot use --seed"),
    ],
)
def test_bad_input_starts_no_crawl(shell, arguments, words):
    (shell.folder / "notes.txt").write_text("Dear diary")
    assert words in read(shell, *arguments, status=2).err
    assert "birds" not in shell.t2s("status", status=2).out


def test_captures_that_say_noindex_are_believed_at_once_and_are_the_sites_doing(shell):
    def changes(day, records):
        read(shell, "--archive", write(shell, f"{day}.warc.gz", records))
        shell.t2s("export", "--out", "feeds", "--since", "last")
        return {r["url"].removeprefix(SITE): (r["change"], r["cause"]) for r in shell.feeds()}

    changes(1, mixed(6))
    hidden = mixed(4, day=2, headers=[("X-Robots-Tag", "noindex")])
    assert changes(2, hidden) == dict.fromkeys(birds(4), ("gone", "site"))
    assert changes(3, mixed(1, day=3)) == {"/b0": ("changed", "site")}


def test_filters_that_come_too_late_are_not_ignored_in_silence(shell):
    write(shell, "in/empty.warc", [])
    write(shell, "in/a.warc.gz", mixed(3))
    german = html("Vögel", prose(BIRDS, "de", glue="der die und ist mit für nicht"), lang="de")
    write(shell, "in/b.warc.gz", [capture("/de", german)])
    first = read(shell, "--archive", "in", "--page-language", "en")
    assert "still unread" not in first.err and "of about" not in first.out
    assert "still unread" not in read(shell, "--page-language", "en").err
    again = read(shell, "--page-language", "en,de", "--out", "feeds")
    assert "still unread" in again.err and "1 page (--page-language leaves it out)" in again.out
    assert "tries again" not in again.out and "The archives have none" in again.out


def test_the_archives_are_read_again_for_an_older_store_and_for_a_new_topic(shell):
    store = shell.folder / "t2s-data" / "store.sqlite"
    read(shell, "--archive", write(shell, "a.warc.gz", mixed(6, 6)), "--max-pages", "4")
    older = store.read_bytes()
    read(shell, "--max-pages", "99")
    store.write_bytes(older)
    assert "12 pages in" in read(shell).out
    assert shell.stored().keys() == birds(6)
    shell.t2s("rejudge", "taxes")
    shell.t2s("crawl", "--crawl", "birds", "--out", "feeds")
    assert {r["url"].removeprefix(SITE) for r in shell.feeds()} == {f"/t{n}" for n in range(6)}
    assert "12 read" in shell.t2s("status").out
