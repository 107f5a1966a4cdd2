"""Scrapy's FEEDS with %(cluster)s, through real processes."""

import csv
import gzip
import json
import shutil
import threading

import pytest

from tests.crawl.test_nodes import frontier_of, spread
from tests.support.processes import until
from tests.support.web import bird_page, tax_page, tree


@pytest.fixture
def web(serve):
    return serve(tree(6) | {"/p5": bird_page(5, ["/tax"]), "/tax": tax_page("tax")})


def crawl(shell, web, *words, **more):
    return shell.scrapy(*words, query="birds", seed=web.url("/p0"), delay=0, **more)


def files(folder):
    found = {path.relative_to(folder): path.read_text() for path in folder.rglob("*.jsonl")}
    return {path: list(map(json.loads, text.splitlines())) for path, text in found.items()}


def test_it_gets_the_final_records_of_all_workers(shell, serve, redis_server):
    web, feed = spread(serve, 60), ("-O", "%(team)s/%(cluster)s.jsonl")
    shared = {"REDIS_URL": redis_server.url, "team": "ours"}
    other = shell.scrapy(*feed, crawl="birds", **shared)
    more = {"allow_private": 1, "data": "d", "out": "out", "workers": 2}
    home = crawl(shell, web, *feed, "-s", "DOWNLOAD_DELAY=0.3", **more, **shared)
    frontier_of(redis_server)
    assert "Wrote 60 pages in" in home.finish().err
    assert "are written at the crawl's home" in other.finish().err
    expected = files(shell.folder / "out")
    assert files(shell.folder / "ours") == {
        path: [row | {"extra": {}} for row in rows] for path, rows in expected.items()
    }


def test_a_cluster_that_has_lost_its_pages_is_emptied(shell, web):
    feed = "-O", "feeds/%(cluster)s.jsonl"
    crawl(shell, web, *feed).finish()
    assert len(shell.feeds()) == 6
    shell.t2s("correct", web.url("/p1"), "--cluster", "../C#")
    crawl(shell, web, "-O", f"file://{shell.folder}/uri/%(cluster)s.jsonl", *feed).finish()
    assert files(shell.folder / "uri") == files(shell.folder / "feeds")
    assert [
        len(rows) for path, rows in files(shell.folder / "feeds").items() if "C#" in path.name
    ] == [1]
    shell.t2s("correct", web.url("/p1"), "--off-topic")
    crawl(shell, web, *feed, out="out").finish()
    assert [row["url"] for row in shell.feeds()] == [row["url"] for row in shell.feeds("out")]
    assert [] in files(shell.folder / "feeds").values()


def test_a_feed_that_appends_gets_each_change_once(shell, web):
    feed = "-o", "feeds/%(cluster)s.jsonl"
    crawl(shell, web, *feed).finish()
    web.pages["/p2"] = bird_page("rewritten")
    crawl(shell, web, *feed, refresh=1).finish()
    assert sorted(row["change"] for row in shell.feeds()) == ["changed", *["new"] * 6]


def test_a_second_run_leaves_no_old_batch_header_or_gone_page(shell, web):
    feeds = {
        "batches/%(cluster)s-%(batch_id)d.jsonl": {"mode": "overwrite", "batch_item_count": 2},
        "changes/%(cluster)s.csv": {},
        "timed/%(batch_time)s/%(cluster)s.jsonl": {},
    }
    crawl(shell, web, FEEDS=json.dumps(feeds)).finish()
    shutil.rmtree(shell.folder / "timed")
    for path in "/p1", "/p3", "/p4":
        web.pages[path] = tax_page(path)
    crawl(shell, web, FEEDS=json.dumps(feeds), refresh=1).finish()
    for folder in "batches", "timed":
        assert sorted(row["url"][-1] for row in shell.feeds(folder)) == list("025")
    tables = [path.read_text().splitlines() for path in shell.folder.rglob("*.csv")]
    changes = [row["change"] for lines in tables for row in csv.DictReader(lines)]
    assert sorted(changes) == ["gone"] * 3 + ["new"] * 6


SLOW = """
    import time

    def slowly(item):
        time.sleep(0.5)
        yield item

    FEEDS = {"feeds/%(cluster)s.jsonl": {"item_processor": slowly}}
"""


def test_two_processes_at_home_append_each_page_once(shell, serve):
    web, held = serve(tree(6)), threading.Event()
    web.pages["/p5"] = lambda hit: held.wait(60) and bird_page(5)
    first = shell.project(SLOW, query="birds", seed=web.url("/p0"), delay=0)
    until(lambda: web.paths)
    second = shell.scrapy(settings="mine", crawl="birds")
    until(lambda: "Sites cannot reach you" in second.err)
    held.set()
    first.finish(), second.finish()
    assert sum(row["change"] == "new" for row in shell.feeds()) == 6


def test_feeds_that_would_be_spoilt_are_refused(shell, web):
    assert "invalid as json" in crawl(shell, web, "-o", "f/%(cluster)s.json").finish(1).err
    assert "same files" in crawl(shell, web, "-o", "f/%(cluster)s.jsonl", out="f").finish(1).err
    assert web.log == []


def test_a_missing_bucket_or_a_wrong_key_is_found_before_the_crawl(shell, web, bucket):
    assert "NoSuchBucket" in crawl(shell, web, "-O", "s3://none/%(cluster)s.jsonl").finish(1).err
    feed = "-O", f"{bucket.uri}/%(cluster)s.jsonl"
    assert (
        "Signature"
        in crawl(shell, web, *feed, AWS_ACCESS_KEY_ID="test:tester", AWS_SECRET_ACCESS_KEY="x")
        .finish(1)
        .err
    )
    assert web.log == []
    crawl(shell, web, *feed).finish()
    assert len(bucket.feeds()) == 6


def test_collect_says_that_it_does_not_write_them(shell, web):
    shell.project(PROJECT, query="birds", seed=web.url("/p0"), max_pages=1).finish()
    assert "only by a crawl" in shell.t2s("collect", env={"SCRAPY_SETTINGS_MODULE": "mine"}).err


PROJECT = """
    class Late:
        def __init__(self, options):
            pass

        def accepts(self, item):
            return not item["url"].endswith("/p0")

    FEEDS = {
        "out/%(time)s/%(cluster)s-%(batch_id)d.csv.gz": {
            "format": "csv", "fields": ["url", "cluster"], "batch_item_count": 2,
            "item_filter": Late, "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"],
        },
        "live.jsonl": {"format": "jsonlines"},
    }
"""


def test_scrapys_options_apply_and_other_feeds_stay_live(shell, web):
    shell.project(PROJECT, query="birds", seed=web.url("/p0"), delay=0).finish()
    assert len(list((shell.folder / "out").iterdir())) == 1
    texts = [gzip.decompress(p.read_bytes()).decode() for p in shell.folder.rglob("*.csv.gz")]
    batches = [list(csv.DictReader(text.splitlines())) for text in texts]
    assert max(map(len, batches)) == 2
    assert {tuple(row) for batch in batches for row in batch} == {("url", "cluster")}
    assert sorted(row["url"][-1] for batch in batches for row in batch) == list("12345")
    assert len((shell.folder / "live.jsonl").read_text().splitlines()) == 7


def test_a_feed_that_cannot_be_written_fails_the_run(shell, web, redis_server):
    feed = "-o", "feeds/%(cluster)s.jsonl", "-s", "FEED_MODE=create"
    assert "and it has none" in crawl(shell, web, *feed, REDIS_URL=redis_server.url).finish(1).err
    assert "Unknown option taem" in crawl(shell, web, *feed, taem="ours").finish(1).err
    assert web.log == []
    crawl(shell, web, *feed).finish()
    assert "Cannot write the feed" in crawl(shell, web, *feed).finish(1).err
    assert len(shell.feeds()) == 6
