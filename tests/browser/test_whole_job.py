"""A real crawl of the demo's web, by keyboard; and its results on a phone without scripts."""

import msgspec
import pytest
from playwright.sync_api import expect

from t2s_project.demo import web as demo
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.store import Store


def tab_to(page, target):
    """Reach an element with the Tab key alone, and check that its focus shows."""
    element = target.element_handle()
    for _ in range(120):
        if element.evaluate("each => each.matches(':focus-visible')"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {target}")


def press(page, target):
    tab_to(page, target)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def start_by_keyboard(page, url, engine):
    """Returns the term that it unticked."""
    page.goto(url)
    tab_to(page, page.get_by_label("Subject"))
    page.keyboard.type(demo.QUERY)
    press(page, page.get_by_role("button", name="Preview the topic"))
    box = page.locator("[name=term]").first
    tab_to(page, box)
    page.keyboard.press("Space")
    unticked = box.get_attribute("value")
    for label, text in (("Search engines", engine), ("Page budget", "30"), ("Delay", "0.02")):
        tab_to(page, page.get_by_label(label, exact=True))
        page.keyboard.insert_text(text)
    # With no engine, the crawl would ask the default ones.
    assert page.locator("#engine").input_value() == engine
    press(page, page.get_by_role("button", name="Start the crawl"))
    return unticked


def browse_by_keyboard(page):
    press(page, page.get_by_role("link", name="Clusters", exact=True))
    tile = page.locator(".treemap.wide a").first
    count = tile.get_attribute("aria-label").rpartition(": ")[2]
    press(page, tile)
    expect(page.locator(".crumbs small")).to_have_text(count)
    link = page.locator("#pages td a").first
    title = link.inner_text()
    press(page, link)
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator("article mark").first).to_be_visible()
    press(page, page.get_by_role("button", name="Mark off topic"))
    expect(page.locator("#verdict-title")).to_have_text("Off topic")
    page.keyboard.press("Tab")  # the focus has come back to where it was
    expect(page.get_by_role("button", name="Mark on topic")).to_be_focused()


def search_and_move_by_mouse(page, url):
    page.goto(url)
    page.get_by_role("searchbox").fill(demo.SEARCH)
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator(".hits mark").first).to_be_visible()
    page.locator(".hits h2 a").first.click()
    page.get_by_label("Move to another cluster").fill("Dinosaurs")
    page.get_by_role("button", name="Move").click()
    expect(page.locator(".crumbs a").last).to_have_text("Dinosaurs")


def test_a_crawl_from_start_to_correction(server, page, open_page, tmp_path):
    url, complaints = server.url, []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda each: each.url.startswith(url) or complaints.append(each.url))
    with demo.serve() as sample:
        unticked = start_by_keyboard(page, url, f"searxng={sample.url}")
        expect(page.locator("#state .badge")).to_have_text("Starting")
        expect(page.locator("#state")).to_have_text("Finished The page budget is spent.")
    expect(page.get_by_role("row", name="searxng")).to_contain_text("answered")
    expect(page.get_by_role("img", name="Harvest curve")).to_be_visible()
    browse_by_keyboard(page)

    phone = open_page(url, java_script_enabled=False, viewport={"width": 360, "height": 700})
    search_and_move_by_mouse(phone, url)
    base = "/crawls/renewable-energy"
    tabs = [f"{base}/{tab}" for tab in "clusters review topic suggestions sitemap export".split()]
    for path in ("/", "/new?query=birds", "/pages/1", "/search?q=wind", base, *tabs):
        phone.goto(url + path)
        assert phone.evaluate("document.documentElement.scrollWidth") == 360, path

    assert complaints == []
    with Store.open(tmp_path / "t2s-data") as store:
        said = list(store.corrections("renewable-energy"))
        topic = msgspec.msgpack.decode(store.crawl("renewable-energy").topic, type=Topic)
    assert any(each.on_topic is False for each in said)
    assert any(each.path and each.path[-1] == "Dinosaurs" for each in said)
    widened = [source for source in topic.sources() if source.kind != "word"]
    assert not any(unticked in source.names | source.cues for source in widened)
