"""--refresh and --every."""

import re
import time

from t2s_project.crawl.plan import Plan
from t2s_project.crawl.refresh import revisits
from t2s_project.store.model import Revisit
from t2s_project.store.store import Store
from tests.crawl.test_main_job import searxng
from tests.support.processes import until
from tests.support.web import Answer, bird_page, redirect, tax_page
from tests.web.conftest import client_of


def versioned(body, tag):
    headers = {"ETag": f'"{tag}"'}
    return lambda hit: (
        Answer(status=304)
        if hit.headers.get("If-None-Match") == headers["ETag"]
        else Answer(body, headers=headers)
    )


def test_a_refresh_records_new_changed_and_gone_pages(shell, serve):
    web = serve({"/": versioned(bird_page("", ["/tax", "/same", "/edited", "/gone"]), 1)})
    web.pages |= {path: versioned(bird_page(path), 1) for path in ("/same", "/edited", "/gone")}
    web.pages |= {"/tax": tax_page("tax"), "/search": searxng(web.url("/"))}
    command = ["--engine", f"searxng={web.url()}", "--refresh", "--max-pages", 7]
    shell.crawl(*command)
    web.pages |= {
        "/edited": versioned(bird_page("new text", ["/linked"]), 2),
        "/gone": Answer(status=410),
    }
    web.pages |= {
        "/linked": bird_page("l"),
        "/found": bird_page("f"),
        "/search": searxng(web.url("/found")),
    }
    web.log.clear()
    assert "2 new, 1 changed, 1 gone" in shell.crawl(*command).out
    assert sorted(web.paths) == ["/", "/edited", "/found", "/gone", "/linked", "/same", "/tax"]
    assert web.paths.index("/tax") > web.paths.index("/same")
    assert next(hit for hit in web.log if hit.path == "/same").headers["If-None-Match"] == '"1"'
    shell.t2s("export", "--out", "feeds", "--since", "last")
    changes = {record["url"].rpartition("/")[2]: record["change"] for record in shell.feeds()}
    assert changes == {"edited": "changed", "gone": "gone", "linked": "new", "found": "new"}


def test_every_repeats_until_stopped_and_a_second_scheduled_run_does_no_harm(shell, serve):
    web = serve({"/": bird_page("")})
    command = ["crawl", "birds", "--seed", web.url("/"), "--delay", 0, "--out", "feeds"]
    run = shell.start(*command, "--every", "2s")
    until(lambda: len(web.paths) >= 2)
    assert "this run is left out" in shell.t2s(*command, "--refresh").err
    web.pages["/"] = bird_page("changed")
    until(lambda: "1 changed" in run.out)
    shell.t2s("stop")
    run.finish()
    assert [record["title"] for record in shell.feeds()] == ["Birds changed"]


def test_a_crawl_is_shown_as_waiting_between_its_runs(shell, serve):
    web = serve({"/": bird_page("")})
    run = shell.start("crawl", "birds", "--seed", web.url("/"), "--delay", 0, "--every", "24h")
    until(lambda: "The next refresh" in run.err)
    with client_of(shell.folder / "t2s-data") as client:
        until(lambda: client.get("/api/crawls/birds").json()["state"] == "waiting")
        client.post("/api/crawls/birds/stop")
    run.finish()


def test_a_scheduled_run_that_has_failed_is_shown_so_until_the_next(shell, serve):
    web = serve({"/": Answer(status=403)})
    run = shell.start("crawl", "birds", "--seed", web.url("/"), "--delay", 0, "--every", "24h")
    until(lambda: "The next refresh" in run.err)
    until(lambda: "failed: No page could be fetched" in shell.t2s("status").out)
    with client_of(shell.folder / "t2s-data") as client:
        until(lambda: client.get("/api/crawls/birds").json()["state"] == "waiting")
        assert "HTTP 403" in client.get("/api/crawls/birds").json()["detail"]
    run.popen.terminate()
    run.finish()
    web.pages["/"] = bird_page("")
    shell.crawl("--refresh")
    assert shell.t2s("status", "--json").rows[0]["run_failure"] == ""


def test_a_restart_does_not_put_the_scheduled_refresh_off(shell, serve):
    web = serve({"/": bird_page("")})
    command = ["crawl", "birds", "--seed", web.url("/"), "--delay", 0, "--every", "24h"]

    def due_after(summary):
        run = shell.start(*command)
        until(lambda: summary in run.out and "The next refresh" in run.err)
        shell.t2s("stop")
        run.finish()
        return re.search("The next refresh starts at (.*)", run.err)[1]

    assert due_after("1 page stored") == due_after("1 page stored")
    assert web.paths == ["/"]
    with Store.open(shell.folder / "t2s-data") as store:  # the machine has been off for a day
        store.save_note("birds", "interval", b"%f" % (time.time() - 86400))
    due_after("This refresh")
    assert web.paths == ["/", "/"]


def test_a_refresh_follows_listings_and_redirects_that_have_changed(shell, serve):
    web = serve({path: bird_page(path) for path in ("/one", "/two", "/v1", "/v2", "/docs/")})

    def feed(*paths):
        items = "".join(
            f"<item><title>Birds</title><link>{web.url(p)}</link></item>" for p in paths
        )
        return Answer(
            f"<rss><channel>{items}</channel></rss>", headers={"Content-Type": "text/xml"}
        )

    web.pages |= {
        "/feed": feed("/one"),
        "/latest": redirect("/v1", 302),
        "/docs": redirect("/docs/"),
    }
    seeds = [word for path in ("/feed", "/latest", "/docs") for word in ("--seed", web.url(path))]
    shell.crawl(*seeds)
    web.pages |= {"/feed": feed("/one", "/two"), "/latest": redirect("/v2", 302)}
    web.pages |= {
        "/docs": bird_page("/docs/"),
        "/docs/": redirect("/docs"),
        "/one": Answer(status=404),
    }
    shell.crawl("--refresh", "--out", "feeds")
    assert {record["url"] for record in shell.feeds()} == {
        web.url(p) for p in ("/two", "/v1", "/v2", "/docs")
    }
    web.pages["/one"] = bird_page("/one")
    shell.crawl("--refresh")
    assert "/one" in shell.stored()


def test_a_refresh_revisits_whatever_its_target_and_fails_if_it_gets_nothing(shell, serve):
    web = serve({path: bird_page(path) for path in ("/old", "/new")})
    shell.crawl("--seed", web.url("/old"), "--target", 1)
    shell.crawl("--seed", web.url("/new"), "--refresh")
    assert web.paths == ["/old", "/new", "/old"]
    web.pages = dict.fromkeys(web.pages, Answer(status=403))
    assert "HTTP 403" in shell.crawl("--refresh", status=1).err
    assert len(shell.stored()) == 2


def test_a_refresh_holds_only_the_pages_that_it_has_room_for():
    relevances = [0.6, 0.9, 0.7, 0.9, 0.9, 0.8]
    pages = [
        Revisit(f"http://a.test/{n}", None, None, r, 1, 1, 0, 1) for n, r in enumerate(relevances)
    ]
    queued = revisits(Plan(budget=3), unread := iter(pages), room=2)
    assert (next(queued).url, len(list(unread))) == ("http://a.test/0", 3)
    for budget, first in ((3, "13"), (0, "012345")):
        queued = list(revisits(Plan(budget=budget), pages, room=2))
        assert sorted(each.url for each in queued) == [page.url for page in pages]
        assert {each.url[-1] for each in queued if each.priority > 1} == set(first)
