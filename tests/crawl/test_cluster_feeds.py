"""Scrapy's FEEDS with %(cluster)s, through real processes."""

import csv
import gzip
import json

import pytest

from tests.crawl.test_nodes import frontier_of, spread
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
