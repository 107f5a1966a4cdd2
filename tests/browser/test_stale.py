"""A page that was loaded before its crawl changed, or that is pressed before the next has come."""

import itertools
import threading
import time

import pytest
from playwright.sync_api import expect

from t2s_project.service import lifecycle, reviewing
from t2s_project.service.data_folder import DataFolder
from t2s_project.service.schemas import Queue
from t2s_project.store.store import Store
from tests.browser.actions import click, fill
from tests.browser.test_teaching import BASE, stored
from tests.web import sample


def rejudge(server, **order):
    while (answer := server.api.post(f"{BASE}/rejudge", json=order)).status_code == 202:
        pass
    return answer


def make_again(server):
    assert server.api.delete(BASE).status_code == 204
    sample.build(server.data)


def test_an_old_preview_is_not_applied(data, server, page):
    page.goto(f"{BASE}/topic")
    fill(page, threshold="0.6")
    click(page, "Preview the change")
    promised = int(page.locator("#result strong").inner_text())
    for number in sorted(stored(data)[1])[:3]:
        server.api.put(f"/pages/{number}/correction", json={"on_topic": False})
    _, before = stored(data)
    click(page, "Apply it")
    expect(page.get_by_role("alert")).to_contain_text("The crawl has changed since that preview")
    size = int(page.locator("#result strong").inner_text())
    assert size < promised and stored(data)[1] == before

    other = page.context.new_page()  # whose preview of something else does not spoil this one
    other.goto(f"{BASE}/topic")
    fill(other, query="pelicans")
    click(other, "Preview the change")
    expect(other.locator("#result")).to_be_visible()
    click(page, "Apply it")
    expect(page.locator("#result h2")).to_have_text("The change is made")
    assert len(stored(data)[1]) == size


def test_old_forms_leave_a_newer_crawl_of_that_name_alone(data, server, page):
    suggestions = page.context.new_page()
    page.goto(f"{BASE}/delete")
    suggestions.goto(f"{BASE}/suggestions")
    expect(suggestions.locator(".proposals")).to_be_visible()
    make_again(server)
    click(suggestions, "Accept")
    expect(suggestions.get_by_role("alert")).to_contain_text("that you saw has been deleted")
    assert not list(data.glob("web/*.decisions.json"))
    click(page, "Delete the crawl")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you saw it")
    assert server.api.get(BASE).json()["pages"]
    click(page, "Delete the crawl")
    assert server.api.get("/crawls").json() == []


def test_an_answer_for_another_subject_is_not_kept(data, server, page):
    review = page.context.new_page()
    page.goto(f"/pages/{min(stored(data)[1])}")
    review.goto(f"{BASE}/review")
    assert rejudge(server, query="pelicans").is_success
    for view, button in ((page, "Mark off topic"), (review, "Yes")):
        click(view, button)
        expect(view.get_by_role("alert")).to_contain_text("subject is now “pelicans”")
    assert stored(data)[0] == {}


def test_an_old_undo_leaves_a_later_word_alone(data, server, any_page):
    page = any_page
    page.goto(f"{BASE}/review")
    click(page, "No")
    question = server.api.get(f"{BASE}/review").json()["question"]
    server.api.put(f"{BASE}/review/{question['id']}", json={"answer": "yes"})
    click(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("You have given a later answer")
    assert sorted(stored(data)[0].values()) == [False, True]

    page.goto(f"/pages/{question['id']}")
    server.api.put(f"/pages/{question['id']}/correction", json={"cluster": "Mine"})
    click(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("You have corrected this page since")
    assert server.api.get(f"/pages/{question['id']}").json()["cluster"] == "Mine"


@pytest.mark.parametrize("slow", ["answer", "question"])
def test_undo_before_the_next_question_takes_back_the_answer_just_given(
    data, page, monkeypatch, slow
):
    def answer_and_undo(*keys):
        asked = page.locator("#question").inner_text()
        may_go.clear()
        # From within, since the driver's keyboard would wait for the next page.
        page.evaluate(
            """keys => keys.forEach((key, n) => setTimeout(() => document.body.dispatchEvent(
                new KeyboardEvent("keydown", { key, bubbles: true })), 100 * n))""",
            keys,
        )
        time.sleep(1)
        may_go.set()
        while answers[-1:] != ["undo"]:
            page.wait_for_timeout(50)
        page.wait_for_url("**/review#tally")
        expect(page.locator("#question")).to_have_text(asked)

    may_go, answers, answer = threading.Event(), [], reviewing.answer

    def noted(*given, **more):
        answer(*given, **more)
        answers.append(given[2])

    monkeypatch.setattr(reviewing, "answer", noted)
    work = getattr(reviewing, slow)
    monkeypatch.setattr(reviewing, slow, lambda *a, **k: may_go.wait() and work(*a, **k))
    may_go.set()
    page.goto(f"{BASE}/review")
    answer_and_undo("y", "u")
    assert stored(data)[0] == {}
    first = page.locator("#question").inner_text()
    click(page, "No")
    answer_and_undo("y", "n", "u")
    assert (stored(data)[0], answers) == ({first: False}, ["yes", "undo", "no", "yes", "undo"])


def test_a_double_click_does_not_press_the_next_pages_button(data, any_page):
    page = any_page
    page.goto(f"{BASE}/suggestions")
    expect(page.locator(".proposals")).to_be_visible()
    page.goto(f"{BASE}/suggestions")

    def slowed(route):  # so that a busy machine's second click is still in time
        style = route.fetch().text().replace("deaf .4s", "deaf 400s")
        route.fulfill(body=style, content_type="text/css")

    page.route("**/app.css*", slowed)
    click(page, "Accept")
    box = page.get_by_role("button", name="Accept", exact=True).first.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)
    expect(page.get_by_role("link", name="Accepted 1")).to_be_visible()


def test_going_on_keeps_its_entries_through_updates_and_a_fault(data, any_page, monkeypatch):
    def queue(report):
        lists = {name: [] for name in ("workers", "engines", "errors")}
        figures = dict.fromkeys(Queue.model_fields, next(spent))
        tables = {name: {} for name in ("slowest", "awaited", "resting", "dead_seeds")}
        return Queue(
            **figures | lists | tables | {"condition": "dry", "reading": None, "target": 0}
        )

    page, spent, figures = any_page, itertools.count(1), DataFolder.figures
    monkeypatch.setattr(lifecycle, "queue_of", queue)
    monkeypatch.setattr(DataFolder, "figures", lambda *given: (figures(*given)[0], False))
    page.goto(BASE)
    assert 'http-equiv="refresh"' not in page.content()
    page.locator("#go-on summary").click()
    fill(page, max_pages="many")
    page.locator("#keep_going").uncheck()
    page.wait_for_timeout(2500)
    click(page, "Go on")
    expect(page.locator("[aria-invalid]")).to_have_value("many")
    expect(page.locator("#keep_going")).not_to_be_checked()


def test_the_api_acts_only_on_the_crawl_that_was_seen(data, server):
    old, preview = server.api.get(BASE).json(), rejudge(server, threshold=0.9, dry_run=True).json()
    make_again(server)
    new, page = server.api.get(BASE).json(), min(stored(data)[1])
    for method, path, seen, body in [
        ("DELETE", BASE, {"if_id": old["id"]}, None),
        ("DELETE", BASE, {"if_version": old["version"]}, None),
        ("POST", f"{BASE}/resume", {"if_id": old["id"]}, None),
        ("PUT", f"{BASE}/review/{page}", {"if_query": "birds"}, {"answer": "no"}),
        ("PUT", f"/pages/{page}/correction", {"if_query": "birds"}, {"on_topic": False}),
    ]:
        assert server.api.request(method, path, params=seen, json=body).status_code == 409
    assert rejudge(server, threshold=0.9, preview=preview["preview"]).status_code == 409
    preview = rejudge(server, threshold=0.9, dry_run=True).json()
    assert rejudge(server, threshold=0.8, preview=preview["preview"]).status_code == 409
    assert server.api.get(BASE).json()["version"] == new["version"]

    server.restart()
    for _ in ("made", "asked again"):
        made = rejudge(server, threshold=0.9, preview=preview["preview"]).json()
        assert made["changes"]["wanted"] == preview["changes"]["wanted"] == len(stored(data)[1])
    assert server.api.delete(BASE, params={"if_id": new["id"]}).status_code == 204
    with Store.open(data) as store:
        assert store.crawl_names() == []
