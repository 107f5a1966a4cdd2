"""What the progress view says when a real crawl does not simply run."""

import re
import shlex
import threading

import pytest
from playwright.sync_api import expect

from tests.browser.actions import click, expect_state, fill
from tests.support.archives import mixed
from tests.support.web import Answer, hang_up, redirect, tree


def start(page, query, *seeds, **more):
    page.goto("/new")
    fill(page, query=query, seed="\n".join(seeds), delay=0, **more)
    click(page, "Start the crawl")


def test_a_site_goes_down_seeds_are_dead_and_the_subject_is_misspelt(server, page, serve, closed):
    web, is_up = serve(tree(12)), threading.Event()
    for path in [f"/p{n}" for n in range(1, 12)]:
        web.pages[path] = lambda hit, own=web.pages[path]: own if is_up.is_set() else hang_up(hit)
    web.pages |= {"/old": redirect("/gone"), "/gone": Answer(status=410)}
    dead = web.url("/old"), f"http://{closed}/"
    start(page, "dinosuars", *dead, web.url("/p0"), max_pages=6)
    expect(page.locator("#state")).to_contain_text(f"Running Waiting for {web.url()}: ")
    expect(page.locator("#state")).to_contain_text("it is tried for up to 3 min more")
    expect(page.get_by_role("row").filter(has_text="waiting")).to_contain_text(web.url())
    expect(page.locator("#dead-seeds p")).to_contain_text([f"{dead[0]}: HTTP 410", dead[1]])
    expect(page.locator("#notes")).to_contain_text("Did you mean 'dinosaurs'?")

    for pressed, next_one in (("Pause", "Resume"), ("Resume", "Pause")):
        with page.expect_navigation():
            page.get_by_role("button", name=pressed).press("Enter")
        expect(page.get_by_role("button", name=next_one)).to_be_focused()

    is_up.set()
    expect_state(page, "Finished")
    said = page.locator("#notes .notice").first
    expect(said).to_contain_text("Next to nothing was kept.")
    expect(said).to_contain_text("Did you mean 'dinosaurs'?")
    expect(page.get_by_role("link", name="Change the form and start again")).to_be_visible()
    log = (server.data / "web" / "dinosuars.log").read_text()
    assert "\n".join(server.api.get("/crawls/dinosuars").json()["notes"][1:]) in log
    assert f"Seeds that gave nothing: {dead[0]}: HTTP 410 Gone; {dead[1]}" in log

    for budget in (2, 6):
        fill(page, max_pages=budget, workers="two")
        click(page, "Go on")
        expect(page.locator("#max_pages-fault")).to_have_text("Give more than the 6 spent so far.")
        expect(page.locator("#workers-fault")).to_be_visible()
    refused = server.api.post("/crawls/dinosuars/resume", json={"max_pages": 6})
    assert (refused.status_code, refused.json()["field"]) == (400, "max_pages")

    fill(page, max_pages="", workers=1)
    click(page, "Go on")
    expect(page.locator("#state")).to_contain_text("Finished The only URLs left are on hosts")
    expect(page.locator(".figures")).to_contain_text(re.compile(r"stored\s*12\s.*no budget", re.S))


@pytest.fixture
def shared_redis(redis_server, monkeypatch):
    monkeypatch.setenv("T2S_REDIS_URL", redis_server.url)
    return redis_server


def test_a_crawl_waits_for_its_redis_and_is_stopped_meanwhile(shared_redis, server, page, serve):
    web, state = serve(tree(2000), latency=1), page.locator("#state")
    waiting = f"Waiting up to 10 min for its Redis. {shared_redis.url}"
    shared_redis.kill()
    start(page, "birds", web.url("/p0"))
    expect(state).to_contain_text(f"Starting {waiting}")
    click(page, "Stop")
    expect_state(page, "Stopped")
    expect(page.locator("#controls")).to_be_focused()
    server.restart()
    page.reload()
    expect(state).to_have_text("Stopped It had not begun to fetch.")

    shared_redis.start()
    click(page, "Change the form and start again", "link")
    click(page, "Start the crawl")
    expect(state).to_contain_text("Running Fetching")
    shared_redis.kill()
    expect(state).to_contain_text(f"Running {waiting}")
    shared_redis.start()
    expect(state).to_contain_text("Running Fetching")
    click(page, "Stop")
    expect_state(page, "Stopped")

    click(page, "Resume")
    assert server.api.post("/crawls/birds/stop").json()["state"] in ("stopping", "stopped")
    expect_state(page, "Stopped")
    server.restart()
    page.reload()
    expect(state).to_have_text("Stopped It can be resumed where it left off.")
    assert [crawl["name"] for crawl in server.api.get("/crawls").json()] == ["birds"]


def test_a_crawl_of_archives_counts_pages_and_no_requests(shell, server, page):
    page.goto("/new")
    said = page.locator("code", has_text="--archive").inner_text()
    (shell.folder / "FILE").write_bytes(b"".join(mixed(4, 3))[:-200])
    shell.t2s(*shlex.split(said.replace("SUBJECT", "birds"))[1:], "--max-pages", "2")
    page.goto("/crawls/birds")
    expect(page.locator("#state")).to_have_text("Finished The page budget is spent.")
    fill(page, max_pages="")
    click(page, "Go on")
    expect(page.locator("#state")).to_have_text("Finished Its archives are read.")
    expect(page.locator(".figures")).to_contain_text(re.compile(r"Read\s*6\s*pages, in"))
    expect(page.locator("#notes")).to_contain_text("Read, and not stored: 3 pages")
    expect(page.locator("#notes code")).to_have_text("t2s status --failed")
    expect(page.get_by_role("row").filter(has_text="cut short")).to_contain_text("FILE")
    expect(page.locator("#go-on")).to_contain_text("--archive FILE or --live")
