"""From a query to feeds, through the real commands."""

import csv
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from t2s_project.demo import web as demo
from tests.support.processes import ROOT, until
from tests.support.web import Answer, bird_page, html, prose, tax_page, tree


def searxng(*urls):
    results = [{"url": url, "title": "Birds", "content": ""} for url in urls]
    return Answer(json.dumps({"results": results}), headers={"Content-Type": "application/json"})


def test_a_query_becomes_clustered_searchable_feeds(shell):
    with demo.serve() as sample:
        engine = f"searxng={sample.url}"
        run = shell.crawl("--engine", engine, "--max-pages", 40, "--out", "feeds", query=demo.QUERY)
    assert "searxng: " in run.err
    assert "the page budget is spent" in run.out
    assert "Solar Power" in run.out
    assert "t2s search" in run.out
    records = shell.feeds()
    assert sum("/energy/" in record["url"] for record in records) >= 25
    assert all(record["on_topic"] and not record["duplicate_of"] for record in records)
    assert "searxng" in {record["found_via"] for record in records}
    assert (shell.folder / "feeds/Technology/Energy/Renewable Energy/Solar Power.jsonl").exists()
    assert "Energy Storage" in shell.t2s("search", demo.SEARCH, "--json").rows[0]["cluster"]


def test_the_budget_is_exact_and_the_same_command_resumes(shell, serve):
    web = serve(tree(60))
    shell.crawl("--seed", web.url("/p0"), "--max-pages", 10)
    assert len(web.paths) == 10
    shell.crawl("--seed", web.url("/p0"), "--max-pages", 10)
    assert len(web.paths) == 10
    shell.t2s("crawl", "--max-pages", 25)
    assert len(web.paths) == len(set(web.paths)) == 25
    pages = shell.stored()
    assert set(pages) == set(web.paths)
    assert (pages["/p0"].found_via, pages["/p0"].depth) == ("seed", 0)
    child = pages[web.paths[1]]
    assert (child.found_via, child.depth) == (web.url("/p0"), 1)
    status = shell.t2s("status", "--json").rows[0]
    assert (status["spent"], status["pages"], status["uncollected"]) == (25, 25, 0)
    assert status["condition"] == "budget"

    refused = shell.t2s("crawl", "--unlimited", "--target", 30, status=2)
    assert "Give --unlimited or --target, not both." in refused.err
    shell.t2s("crawl", "--unlimited")
    assert len(web.paths) == 60
    shell.t2s("crawl", "--refresh")
    assert len(web.paths) == 120


def test_a_target_counts_pages_on_the_topic(shell, serve):
    web = serve(tree(60))
    run = shell.crawl("--seed", web.url("/p0"), "--target", 7, "--out", "feeds")
    assert "the target is reached" in run.out
    assert len(shell.feeds()) == len(web.paths) == 7


def test_the_one_link_on_the_topic_is_fetched_first_unless_breadth_first(shell, serve):
    links = [(f"/id{n}", "tax law") for n in range(25)]
    links.insert(19, ("/id99", "birds"))
    pages = {f"/id{n}": tax_page(n) for n in range(25)}
    web = serve(pages | {"/": html("Index", "Our pages.", links), "/id99": bird_page(99)})
    shell.crawl("--seed", web.url("/"), "--max-pages", 2)
    assert web.paths == ["/", "/id99"]
    web.log.clear()
    shell.crawl("--seed", web.url("/"), "--max-pages", 4, "--strategy", "bfs", "--crawl", "wide")
    assert web.paths == ["/", "/id0", "/id1", "/id2"]


def test_the_paper_strategy_follows_the_better_page(shell, serve):
    pages = {"/b": bird_page("b", ["/1"]), "/t": html("Tax", "Tax law.", [("/2", "birds")])}
    web = serve(pages | {"/1": bird_page(1), "/2": bird_page(2)})
    seeds = ["--seed", web.url("/t"), "--seed", web.url("/b")]
    shell.crawl(*seeds, "--strategy", "paper", "--max-pages", 3)
    assert web.paths == ["/t", "/b", "/1"]


def test_seeds_without_links_end_at_once(shell, serve):
    web = serve({f"/{n}": bird_page(n) for n in range(3)})
    (shell.folder / "seeds.txt").write_text("".join(f"{web.url(f'/{n}')}\n" for n in range(3)))
    assert "the frontier is empty" in shell.crawl("--seeds", "seeds.txt").out
    assert web.paths == ["/0", "/1", "/2"]


def test_one_failing_engine_stops_nothing(shell, serve):
    web, broken = serve(tree(3)), serve({"/search": Answer("oops", 500)})
    web.pages["/search"] = searxng(web.url("/p0"))
    run = shell.crawl("--engine", f"searxng={broken.url()}", "--engine", f"searxng={web.url()}")
    assert "searxng: error" in run.err
    assert "searxng-2: 1 results" in run.err
    assert len(shell.stored()) == 3


def test_the_engines_are_asked_what_was_learned_when_the_frontier_runs_out(shell, serve):
    web = serve(tree(12) | {"/island": bird_page("island")})
    learned = lambda hit: "birds+" in hit.path or "birds%20" in hit.path  # noqa: E731
    web.pages["/search"] = lambda hit: searxng(
        web.url("/island" if learned(hit) and len(web.paths) > 9 else "/p0")
    )
    run = shell.crawl("--engine", f"searxng={web.url()}")
    assert "Asked for 'birds " in run.err
    assert shell.stored()["/island"].found_via == "searxng"


@pytest.mark.parametrize(("strategy", "early"), [("t2s", {"/owls", "/nest"}), ("bfs", set())])
def test_an_engines_later_results_compete_with_the_links(shell, serve, strategy, early):
    paths = [f"/r{n}" for n in range(20)]
    web = serve({path: bird_page(path) for path in (*paths, "/owls", "/nest")})
    web.pages["/r0"] = bird_page("r0", ["/nest"])
    titles = dict.fromkeys(paths, "Tax law") | {"/owls": "Owls"}
    hits = [{"url": web.url(path), "title": title} for path, title in titles.items()]
    headers = {"Content-Type": "application/json"}
    web.pages["/search"] = Answer(json.dumps({"results": hits}), headers=headers)
    shell.crawl("--engine", f"searxng={web.url()}", "--max-pages", 13, "--strategy", strategy)
    pages = [path for path in web.paths if not path.startswith("/search")]
    assert pages[:10] == paths[:10]
    assert set(pages).difference(paths) == early


def test_spanish_pages_are_found_kept_and_searched(shell, serve):
    aves = "aves rapaces águila halcón nido plumas vuelo presas garras buitre".split()
    glue = "el de y en los las que con"
    leyes = "impuesto renta ley declaración hacienda contribuyente tasa".split()
    links = [("/b", "impuesto sobre la renta"), ("/c", "las aves rapaces nocturnas")]
    web = serve(
        {
            "/a": html("Aves rapaces", prose(aves, 1, glue=glue), links, lang="es"),
            "/b": html("Impuestos", prose(leyes, 2, glue=glue), lang="es"),
            "/c": html("Ave rapaz nocturna", prose([*aves, "lechuzas"], 3, glue=glue), lang="es"),
        }
    )
    shell.crawl("--seed", web.url("/a"), "--out", "feeds", query="aves rapaces")
    assert web.paths == ["/a", "/c", "/b"]
    assert {(r["url"], r["language"]) for r in shell.feeds()} == {
        (web.url(p), "es") for p in ("/a", "/c")
    }
    assert shell.t2s("search", "lechuza", "--json").rows[0]["url"] == web.url("/c")


def test_a_dried_up_crawl_ends_unless_told_to_keep_going(shell, serve):
    web = serve({"/": html("Index", "All pages.", [(f"/t{n}", "tax law") for n in range(340)])})
    web.fallback = lambda hit: tax_page(hit.path)
    web.pages["/robots.txt"] = Answer(status=404)
    assert "dried up" in shell.crawl("--seed", web.url("/")).out
    assert len(web.paths) == 300
    assert "the frontier is empty" in shell.crawl("--keep-going").out
    assert len(web.paths) == 341


def test_scrapy_crawl_writes_clustered_feeds_and_its_own(shell, serve):
    web = serve(tree(5) | {"/p4": html("=1+1 birds", prose(["bird", "owl", "nest"], 4))})
    feeds = ["-O", "items.jsonl", "-O", "items.csv"]
    shell.scrapy(*feeds, query="birds", seed=web.url("/p0"), delay=0, out="feeds").finish()
    assert len(shell.feeds()) == 5
    items = [json.loads(line) for line in (shell.folder / "items.jsonl").read_text().splitlines()]
    assert {item["url"] for item in items} == {web.url(f"/p{n}") for n in range(5)}
    assert all(item["cluster"].endswith("Birds") and item["scores"]["t2s"] > 0 for item in items)
    with (shell.folder / "items.csv").open() as file:
        assert "'=1+1 birds" in [row["title"] for row in csv.DictReader(file)]


PROJECT = """
from scrapy import Spider
from scrapy.exceptions import DropItem

ADDONS = {"t2s_project.addon.Addon": 100}
SPIDER_MODULES = ["mine"]
ITEM_PIPELINES = {"mine.Picky": 300}
SPIDER_MIDDLEWARES = {"mine.Swallow": 500}
ROBOTSTXT_OBEY = True
LOG_LEVEL = "INFO"


class Picky:
    def process_item(self, item):
        if item["url"].endswith("/p0"):
            raise DropItem("not this one")
        if item["url"].endswith("/p1"):
            raise ValueError("a bug of mine")
        item["extra"]["words"] = len(item["text"].split())
        item["extra"][1] = 2**100
        if item["url"] != "mine":  # Scrapy's own exporter would refuse the key
            item["extra"]["cells"] = [{(1, 2): "owl"}]
        item["title"] = item["title"].upper()
        return item


class Swallow:
    async def process_spider_output(self, response, result):
        async for item in result:
            if not response.url.endswith("/p2"):
                yield item


class Other(Spider):
    name = "other"

    async def start(self):
        extra = {"scheduler": self.settings["SCHEDULER"]}
        yield {"url": "mine", "title": "a", "text": "b", "extra": extra}
"""


def test_the_addon_works_in_a_project_with_its_own_components(shell, serve):
    web = serve(tree(13))
    (shell.folder / "mine.py").write_text(PROJECT)
    run = shell.scrapy(settings="mine", query="birds", seed=web.url("/p0"), delay=0, out="feeds")
    run.finish(traceback=True)
    assert len(web.paths) == 13
    assert set(shell.stored()) == {f"/p{n}" for n in range(3, 13)}
    assert all(r["title"].startswith("BIRDS") and r["extra"]["words"] > 80 for r in shell.feeds())
    assert all(r["extra"]["cells"] == [{"(1, 2)": "owl"}] for r in shell.feeds())
    assert shell.failed() == {web.url("/p1"): "a pipeline raised ValueError"}
    env = {"SCRAPY_SETTINGS_MODULE": "mine"}
    shell.start("crawl", "other", "-O", "other.json", module="scrapy", env=env).finish()
    item = json.loads((shell.folder / "other.json").read_text())[0]
    assert item["extra"]["scheduler"] == "scrapy.core.scheduler.Scheduler"


def test_ctrl_c_keeps_every_page_and_a_terminal_shows_live_progress(shell, serve):
    web = serve(tree(200), latency=0.03)
    ours, theirs = pty.openpty()
    command = ["crawl", "birds", "--seed", web.url("/p0"), "--delay", "0", "--out", "feeds"]
    process = subprocess.Popen(
        [sys.executable, "-m", "t2s_project", *command],
        cwd=shell.folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        stderr=theirs,
        text=True,
    )
    until(lambda: len(web.paths) >= 30)
    process.send_signal(signal.SIGINT)
    assert "it was interrupted" in process.communicate()[0]
    assert process.returncode == 130
    screen = os.read(ours, 2**16).decode()
    assert "\r\x1b[K[" in screen
    assert "100% on topic" in screen
    assert "Traceback" not in screen
    assert len(shell.feeds()) == len(web.paths) < 200
    web.latency = 0
    shell.t2s(*command)
    assert len(shell.feeds()) == len(web.paths) == 200
