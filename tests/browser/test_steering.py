"""Real crawls. Every form names a seed or an engine of the test's own."""

import threading

from playwright.sync_api import expect

from t2s_project.config.settings import load_settings
from t2s_project.crawl.connect import open_server
from tests.browser.actions import click, click_twice, expect_state, fill, values
from tests.support.web import Answer, tree


def without_reloading(route):
    text = route.fetch().text().replace('http-equiv="refresh"', "")
    route.fulfill(body=text, content_type="text/html; charset=utf-8")


def test_a_crawl_fails_goes_on_and_is_deleted(server, page, open_page, serve):
    web = serve(tree(12))
    good, web.pages["/p0"] = web.pages["/p0"], Answer(status=503)
    page.goto("/new")
    fill(page, query="birds", seed=web.url("/p0"), delay=0, max_pages=8)
    click_twice(page, "Start the crawl")
    assert page.url == f"{server.url}/crawls/birds"
    expect_state(page, "Failed")

    server.restart()
    page.reload()
    expect(page.locator("#state")).to_contain_text("Failed No page could be fetched")
    metrics = server.api.get(f"{server.url}/metrics").text
    assert 't2s_crawl_state{crawl="birds",state="failed"} 1' in metrics
    assert [crawl["name"] for crawl in server.api.get("/crawls").json()] == ["birds"]
    (server.data / "web" / "birds.failure").unlink()  # as for a crawl from the command line
    assert server.api.get("/crawls/birds").json()["state"] == "failed"

    may_end, held = threading.Event(), web.pages["/p1"]
    web.pages |= {"/p0": good, "/p1": lambda hit: may_end.wait(120) and held}
    fill(page, workers="two")
    click(page, "Go on")
    expect(page.locator("[aria-invalid]")).to_have_id("workers")
    fill(page, workers=2)
    click_twice(page, "Go on")
    expect(page.get_by_role("alert")).to_have_count(0)
    stale = open_page(server.url, java_script_enabled=False)
    expect_state(page, "Running")
    stale.route("**/crawls/birds", without_reloading, times=1)
    stale.goto("/crawls/birds")
    refused = server.api.post("/topics", json={"query": "birds", "taxonomy": "store.sqlite-shm"})
    assert refused.json()["field"] == "taxonomy"
    assert server.api.delete("/crawls/birds").status_code == 400
    may_end.set()
    expect_state(page, "Finished")
    click(stale, "Pause")
    expect_state(stale, "Finished")
    assert server.api.post("/crawls/birds/stop").json()["state"] == "finished"
    assert values(page, "workers") == {"workers": "2"}
    assert server.api.get("/search?q=birds").json()["total"] == 8

    click(page, "Delete…", "link")
    expect(page.locator("main")).to_contain_text("8 stored pages")
    click_twice(page, "Delete the crawl")
    expect(page.locator("h1")).to_have_text("What do you want to collect?")
    assert server.api.get("/search?q=birds").json()["total"] == 0
    assert list((server.data / "web").iterdir()) == []
    with open_server(load_settings(), "", server.data) as redis:
        assert redis.crawl_names() == []


def test_engines_that_refuse_fail_or_hang_are_named_and_the_form_is_kept(
    server, page, serve, closed
):
    answers = Answer(status=403), Answer(status=500), Answer(wait=600)
    refusing, failing, hanging = (  # on hosts of their own, or they would share one's turns
        serve({"/search": answer}, address=f"127.0.0.{n}") for n, answer in enumerate(answers, 2)
    )
    web = serve(tree(3))
    secret = refusing.url().replace("//", "//ann:secret@")
    urls = secret, failing.url(), hanging.url(), f"http://{closed}"
    typed = {"engine": "\n".join(f"searxng={url}" for url in urls), "max_pages": "7"}
    page.goto("/new?query=birds")
    page.get_by_role("checkbox", name="bird.n.02").uncheck()
    fill(page, delay=0, **typed)
    click(page, "Start the crawl")
    expect(page.get_by_text("They are being asked.")).to_be_visible()
    expect_state(page, "Failed")
    expect(page.locator("#state")).to_contain_text("Give “Seed pages”, or another “Search engines”")
    assert "--" not in server.api.get("/crawls/birds").json()["detail"]
    rows = page.get_by_role("row").filter(has_text="searxng")
    expect(rows).to_contain_text(["403", "500", "time", "refused"], ignore_case=True)

    server.restart()
    click(page, "Change the form and start again", "link")
    assert values(page, *typed) == typed | {"engine": typed["engine"].replace("ann:secret", "***")}
    expect(page.get_by_role("checkbox", name="bird.n.02")).not_to_be_checked()
    click(page, "Start the crawl")
    expect(page.get_by_role("alert")).to_contain_text("Passwords are not stored")
    fill(page, engine="", seed=web.url("/p0"))
    click(page, "Start the crawl")
    expect_state(page, "Finished")
    assert [(c["name"], c["pages"]) for c in server.api.get("/crawls").json()] == [("birds", 3)]
