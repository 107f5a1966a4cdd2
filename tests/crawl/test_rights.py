"""Opt-outs, from a site's files, headers and markup to the feeds."""

import hashlib

import pytest

from t2s_project.page.rights import TDMREP
from tests.crawl.test_focus import PROJECT
from tests.support.web import Answer, bird_page, in_turn, redirect, tax_page, tree

AI = ["ai-input", "ai-train"]
CC = "https://creativecommons.org/licenses/by/4.0/"
ROBOTS = """User-agent: *
Content-Signal: /signal search=yes, ai-train=no
Content-Usage: /usage search=n
"""
RESERVED = '[{"location": "/file", "tdm-reservation": 1}]'


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


def opt_outs(shell, folder="feeds"):
    return {"/" + row["url"].split("/", 3)[3]: row["opt_outs"] for row in shell.feeds(folder)}


def asked(web, path=TDMREP):
    return [hit.host for hit in web.log if hit.path == path]


def test_every_signal_reaches_the_feeds_and_a_refresh_updates_them(shell, serve):
    pages = {path: bird_page(path) for path in ("/signal", "/usage", "/file")}
    pages["/noai"] = bird_page("noai", head=meta("robots", "noai, noimageai"))
    pages["/meta"] = bird_page("meta", head=meta("tdm-reservation", 1))
    pages["/header"] = Answer(bird_page("header"), headers={"TDM-Reservation": "1"})
    pages["/cached"] = Answer(bird_page("cached"), headers={"ETag": '"1"'})
    pages["/"] = bird_page("", pages, head=f'<link rel="license" href="{CC}">')
    web = serve(pages | {"/robots.txt": ROBOTS, TDMREP: RESERVED})
    run = shell.crawl("--seed", web.url("/"), "--out", "feeds", "--workers", 2)
    assert "Refused: search by 1 page, ai-input by 4 pages, ai-train by 5 pages." in run.out
    assert opt_outs(shell) == {
        **{"/": [], "/cached": [], "/signal": ["ai-train"], "/usage": ["search"]},
        **dict.fromkeys(("/file", "/noai", "/meta", "/header"), AI),
    }
    assert {row["license"] for row in shell.feeds()} == {CC, None}
    assert all(r["sha256"] == hashlib.sha256(r["text"].encode()).hexdigest() for r in shell.feeds())
    run = shell.t2s("export", "--use", "ai-train", "--out", "train")
    assert "Left out 5 pages for ai-train: 5 refused." in run.err
    assert opt_outs(shell, "train").keys() == {"/", "/cached", "/usage"}
    shell.crawl()
    assert len(asked(web)) == len(asked(web, "/robots.txt")) == 1

    web.pages |= {"/robots.txt": "", TDMREP: Answer(status=503)}
    web.pages["/cached"] = Answer(status=304, headers={"Content-Usage": "train-ai=n"})
    shell.crawl("--refresh")
    shell.t2s("export", "--use", "ai-train", "--since", "last", "--out", "changes")
    changes = {row["url"].rpartition("/")[2]: row["change"] for row in shell.feeds("changes")}
    assert changes == {"cached": "gone", "signal": "changed", "usage": "changed"}


def test_the_request_for_the_file_is_polite(shell, serve):
    web = serve(tree(4) | {"/tax": tax_page(1)}, hosts=5)
    web.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    web.pages["127.0.0.2/robots.txt"] = "User-agent: *\nDisallow: /.well-known/"
    web.pages[f"127.0.0.4{TDMREP}"] = redirect(web.url("/private", host=4))
    seeds = web.url("/p0"), web.url("/p9", 1), web.url("/tax", 2), web.url("/p8", 3)
    web.pages |= {"/p8": bird_page(8), "/p9": bird_page(9)}
    run = shell.crawl(*(word for seed in seeds for word in ("--seed", seed)), "--out", "feeds")
    assert sorted(asked(web)) == ["127.0.0.1", "127.0.0.4"]
    assert min(web.gaps()) >= 0.19 and not web.gaps(4) and "/private" not in web.paths
    assert "The opt-outs of 1 page are unknown" in run.out
    for use, pages in ("search", 6), ("ai-input", 5):
        shell.t2s("export", "--use", use, "--out", use)
        assert len(shell.feeds(use)) == pages


def test_a_site_that_gave_an_error_is_asked_by_the_next_run(shell, serve):
    web = serve({"/file": bird_page(1), TDMREP: in_turn(Answer(status=500), RESERVED)})
    for expected in (["unknown:tdmrep.json"], AI):
        shell.crawl("--seed", web.url("/file"), "--out", "feeds")
        assert opt_outs(shell) == {"/file": expected}


def test_a_home_that_only_collects_knows_robots_txt(shell, serve, redis_server):
    web = serve({"/signal": bird_page(1), "/robots.txt": ROBOTS})
    options = {"query": "birds", "seed": web.url("/signal"), "REDIS_URL": redis_server.url}
    shell.scrapy("-O", "items/all.jsonl", **options).finish()
    shell.t2s("collect", "--redis", redis_server.url, "--crawl", "birds", "--out", "feeds")
    assert opt_outs(shell) == {"/signal": ["ai-train", "unknown:tdmrep.json"]}
    assert opt_outs(shell, "items") == opt_outs(shell)


@pytest.mark.parametrize("obeys", [True, False])
def test_a_focused_spider_asks_through_its_own_downloader(shell, serve, obeys):
    pages = {"/": bird_page("", ["/signal"]), "/signal": bird_page(1), "/robots.txt": ROBOTS}
    reserved = RESERVED.replace("/file", "/$")
    web = serve(pages | {TDMREP: redirect("/tdm"), "/tdm": reserved})
    settings = {"T2S_QUERY": "birds", "T2S_OUT": "feeds", "ROBOTSTXT_OBEY": obeys}
    run = shell.project(PROJECT, spider="plain", site=web.url(), **settings).finish()
    assert opt_outs(shell) == {"/": AI, "/signal": ["ai-train"]} and len(shell.stored()) == 2
    assert len(asked(web)) == len(asked(web, "/robots.txt")) == 1
    assert "Refused: ai-input by 1 page" in run.err
