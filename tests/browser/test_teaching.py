"""The Review and Topic views."""

from playwright.sync_api import expect

from t2s_project.service import lifecycle, reviewing
from t2s_project.store.answers import ModelAnswers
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
    assert list(said.values()) == [False] * 5
    # One title ends in control characters, which are not shown as they are stored.
    assert {title[:40] for title in said} == {title[:40] for title in set(refused) - {skipped}}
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
    why = "The subject, the cut-off or a tick has changed since that preview, so nothing was"
    expect(page.locator("#result [role=alert]")).to_contain_text(why)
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


def test_the_stored_answers_outlast_a_review_and_each_can_be_changed(
    data, server, any_page, monkeypatch
):
    page, asked = any_page, []
    page.goto(f"{BASE}/review")
    for button in ("No", "Yes", "No"):
        asked.append(page.locator("#question").inner_text())
        click(page, button)
    other = next(p for p in server.api.get(f"{BASE}/pages").json() if p["title"] not in asked)
    server.api.put(f"/pages/{other['id']}/correction", json={"on_topic": True})
    server.restart()
    monkeypatch.setattr(reviewing, "_IDLE_SECONDS", 0)
    page.reload()
    expect(page.locator("#effects h2")).to_contain_text("after 4 answers")
    expect(page.locator("#last")).to_contain_text(f"Off topic: {asked[2]}")
    listed = page.locator(".said a")
    assert listed.all_inner_texts() == [*reversed(asked), other["title"]]

    click(page, "Mark off topic")
    assert listed.all_inner_texts() == [*reversed(asked), other["title"]]
    assert stored(data)[0] == dict.fromkeys(asked, False) | {other["title"]: True}
    click(page, "Undo")
    click(page, "Withdraw")
    assert stored(data)[0] == {asked[0]: False, other["title"]: True}

    first = server.api.get(f"{BASE}/answers").json()[0]
    server.api.put(f"/pages/{first['id']}/correction", json={"on_topic": True})
    click(page, "Withdraw")
    expect(page.get_by_role("alert")).to_contain_text("You have changed that answer since")
    assert stored(data)[0] == {asked[0]: True, other["title"]: True}


def test_ten_answers_bring_the_estimate_and_the_list_has_them_all(data, server, page):
    def answer(is_right=True):
        question = server.api.get(f"{BASE}/review").json()["question"]
        reply = {"answer": "yes" if question["on_topic"] == is_right else "no"}
        server.api.put(f"{BASE}/review/{question['id']}", json=reply)
        return question["title"]

    first = answer()
    page.goto(f"{BASE}/review")
    expect(page.locator("#effects")).to_contain_text("takes about ten questions")
    for number in range(9):
        answer(is_right=number != 1)
    page.reload()
    expect(page.locator("#effects dt")).to_have_text(["Precision", "Recall"])
    click(page, "Yes")
    click(page, "Next", "link")
    expect(page.locator(".said a")).to_have_text([first])
    click(page, "Withdraw")
    expect(page.locator(".said a")).to_have_count(10)


def test_a_models_answer_is_listed_and_can_be_overruled(data, server, page):
    judged = server.api.get(f"{BASE}/pages").json()[0]
    with Store.open(data) as store:
        answers = ModelAnswers(store, CRAWL)
        assert answers.claim(judged["url"], 1) and answers.set(judged["url"], False)
    page.goto(f"{BASE}/review")
    expect(page.locator("#effects h2")).to_contain_text("after 1 answer, 1 by a model")
    expect(page.locator(".said li")).to_contain_text(f"{judged['title']} says a model")
    click(page, "Mark on topic")
    assert stored(data)[0] == {judged["title"]: True}
    expect(page.locator(".said li")).not_to_contain_text("says a model")


def test_a_review_that_waits_for_pages_catches_up(data, any_page, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reviewing, "question", lambda corpus: None)
        patch.setattr(lifecycle, "state_of", lambda *given: ("running", "Fetching."))
        any_page.goto(f"{BASE}/review#tally")
        expect(any_page.get_by_role("status")).to_contain_text("This view updates itself")
    expect(any_page.locator("#question")).to_be_visible()


def test_an_amended_subject_stays_without_what_was_unticked(data, phone):
    def preview(query):
        fill(phone, query=query)
        click(phone, "Preview the change")
        expect(phone.get_by_role("heading", name=f"How T2S reads “{query}”")).to_be_attached()

    phone.goto(f"{BASE}/topic")
    preview("birds")
    sense, term = phone.get_by_role("checkbox", name="bird.n.02"), phone.locator("[name=term]").last
    name, term = term.evaluate("box => box.labels[0].innerText.trim()"), term.get_attribute("value")
    term = phone.locator(f"[name=term][value='{term}']")
    sense.uncheck()
    term.uncheck()
    preview("birds, bats")
    expect(phone.locator("[name=term]:checked").and_(term)).to_have_count(0)
    expect(sense).not_to_be_checked()
    counts, button = phone.locator("#result .size"), phone.get_by_role("button", name="Apply it")
    for part in (counts, button):
        expect(part).to_be_in_viewport(ratio=1)
    assert counts.bounding_box()["y"] < button.bounding_box()["y"]
    click(phone, "Apply it")
    expect(phone.locator("#result h2")).to_have_text("The change is made")

    preview("birds, insects")
    note = f"As before, the topic leaves out: bird, fowl (meat); {name}."
    expect(phone.locator("#result .notice")).to_have_text(note)
    expect(sense.or_(term)).to_have_count(0)
    phone.get_by_label("Bring back").check()
    preview("birds, insects")
    expect(sense).to_be_checked()
