"""The Review and Topic views."""

from playwright.sync_api import expect

from t2s_project.store.store import Store
from tests.browser.actions import click, fill
from tests.web.sample import CRAWL

BASE = f"/crawls/{CRAWL}"


def stored(data):
    """The verdicts by title, and the pages in the feeds."""
    with Store.open(data) as store:
        said = {store.find(CRAWL, c.url).title: c.on_topic for c in store.corrections(CRAWL)}
        return said, set(store.feed_clusters(CRAWL))


def test_a_review_by_keys_and_by_touch_changes_the_corpus(data, server, page, phone):
    def press(key):
        asked = page.locator("#question").inner_text()
        with page.expect_navigation():
            page.keyboard.press(key)
        return asked

    _, before = stored(data)
    page.goto(f"{BASE}/review")
    expect(page.locator(".size")).to_have_text(f"{len(before)} pages in the feeds")
    skipped, mistaken = press("s"), press("y")
    assert stored(data)[0] == {mistaken: True}
    press("u")
    expect(page.locator("#question")).to_have_text(mistaken)
    assert stored(data)[0] == {}
    refused = [press("n") for _ in range(4)]

    phone.goto(f"{BASE}/review")
    refused.append(phone.locator("#question").inner_text())
    expect(phone.get_by_role("button", name="No")).to_be_in_viewport()
    with phone.expect_navigation():
        phone.get_by_role("button", name="No").tap()
    expect(phone.locator("#effects")).to_contain_text("The other pages have followed")
    said, after = stored(data)
    assert list(said.values()) == [False] * 5 and set(said) == set(refused) - {skipped}
    assert after < before
    tally = f"{len(after)} pages in the feeds: 0 in and {len(before - after)} out after 5 answers"
    expect(phone.locator("#tally")).to_have_text(tally)
    expect(phone.locator("#tally")).to_be_in_viewport()


def test_a_change_of_topic_is_previewed_and_then_made(data, server, page):
    _, before = stored(data)
    server.api.put(f"/pages/{min(before)}/correction", json={"on_topic": True})
    _, before = stored(data)
    page.goto(f"{BASE}/topic")
    fill(page, threshold="80%")
    click(page, "Preview the change")
    expect(page.locator("[aria-invalid]")).to_have_id("threshold")

    fill(page, query="wind turbines", threshold="0,6")
    with page.expect_navigation():
        page.locator("#query").press("Enter")
    expect(page.locator("#result")).to_contain_text("will rest until that one returns")
    page.get_by_label("Let my earlier").check()
    click(page, "Preview the change")
    expect(page.locator("#result")).to_contain_text("1 answer will go on counting")
    page.get_by_label("Withdraw my earlier").check()
    click(page, "Preview the change")
    expect(page.get_by_role("alert")).to_contain_text("cannot be both kept and withdrawn")
    page.get_by_label("Let my earlier").uncheck()
    click(page, "Preview the change")
    expect(page.locator("#result")).to_be_visible()
    fill(page, threshold="0.7")
    click(page, "Apply it")
    expect(page.locator("#result h2")).to_have_text("Preview: nothing has changed yet")
    size = int(page.locator("#result strong").inner_text())
    assert 0 < size < len(before) and stored(data)[1] == before

    click(page, "Apply it")
    expect(page.locator("#result h2")).to_have_text("The change is made")
    expect(page.locator("h1")).to_have_text("wind turbines")
    expect(page.locator("#threshold")).to_have_value("0.7")
    said, after = stored(data)
    assert (said, len(after)) == ({}, size)


def test_a_new_subjects_unticked_senses_outlast_a_fault(data, server, page):
    page.goto(f"{BASE}/topic")
    fill(page, query="birds")
    click(page, "Preview the change")
    box = page.get_by_role("checkbox", name="bird.n.02")
    box.uncheck()
    fill(page, threshold="half")
    click(page, "Apply it")
    expect(page.locator("[aria-invalid]")).to_have_id("threshold")
    expect(box).not_to_be_checked()
    fill(page, threshold="0.5")
    click(page, "Preview the change")
    click(page, "Apply it")
    expect(page.locator("#result h2")).to_have_text("The change is made")
    expect(page.get_by_role("checkbox", name="bird.n.01")).to_be_checked()
    expect(box).to_have_count(0)
