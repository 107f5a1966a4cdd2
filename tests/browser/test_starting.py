"""The form for a new crawl."""

from pathlib import Path

from playwright.sync_api import expect

from t2s_project.service.data_folder import DataFolder
from t2s_project.service.lifecycle import saved_order
from tests.browser.actions import click, fill, values
from tests.web.sample import CRAWL

ONTOLOGY = """@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
<urn:toys:{0}> a rdfs:Class ; rdfs:label "{0}" ."""


def start(page):
    with page.expect_response("**/new"):
        page.get_by_role("button", name="Start the crawl").click()


def test_lines_come_back_as_typed_when_the_name_is_taken(data, page, started, closed):
    for name in ("kite", "yoyo"):
        (data / f"{name}.ttl").write_text(ONTOLOGY.format(name))
    seeds = [f"http://{closed}/{name}" for name in "abc"]
    typed = {"seed": "\n".join(seeds), "ontology": "kite.ttl\nyoyo.ttl"}
    page.goto("/new")
    fill(page, query="kites", name=CRAWL, **typed)
    click(page, "Start the crawl")
    expect(page.get_by_role("alert")).to_contain_text("Name: There is a crawl named 'energy'")
    expect(page.locator("[aria-invalid]")).to_have_id("name")
    expect(page.locator("#name")).to_be_focused()
    assert values(page, *typed) == typed
    fill(page, name="toys")
    start(page)
    (options,) = started
    assert options["seed"] == seeds
    assert options["ontology"] == [str(data / "kite.ttl"), str(data / "yoyo.ttl")]


def test_previews_keep_the_form_and_start_takes_the_subject_as_it_stands(page, started, closed):
    typed = {"seed": f"http://{closed}/", "engine": f"yacy=http://{closed}", "max_pages": "1,200"}
    page.goto("/new")
    fill(page, query="jaguar", **typed)
    click(page, "Preview the topic")
    box = page.get_by_role("checkbox", name="panther", exact=True)
    box.uncheck()
    with page.expect_navigation():
        box.press("Enter")
    expect(box).not_to_be_checked()
    assert (values(page, *typed), started) == (typed, [])
    fill(page, query="volcanoes")
    start(page)
    (options,) = started
    assert (options["query"], options["max_pages"]) == ("volcanoes", 1200)
    assert (options["seed"], options["engine"]) == ([typed["seed"]], [typed["engine"]])
    assert "topic" not in options


def test_a_bad_value_marks_its_field_and_names_no_flag(data, page, started, closed):
    page.goto("/new")
    fill(page, query="birds", seed=closed)
    for name, text, message in [
        ("max_pages", "fifty", "Page budget: Give a whole number in digits"),
        ("delay", "-1", "Delay: Give 0 or more"),
        ("engine", "searxng", "Search engines: The engine searxng needs a URL"),
        ("scope", "ftp://a.example", "Stay within: 'ftp://a.example' is not an http"),
        ("taxonomy", "store.sqlite", "Taxonomy: 'store.sqlite' is one of T2S's own files"),
    ]:
        fill(page, **{name: text})
        click(page, "Start the crawl")
        assert page.get_by_role("alert").inner_text().startswith(message)
        assert "--" not in page.get_by_role("alert").inner_text().replace(str(data), "")
        expect(page.locator("[aria-invalid]")).to_have_value(text)
        fill(page, **{name: ""})
    assert started == []


def test_what_is_unticked_outlasts_faults_and_a_longer_subject(any_page, started, closed):
    page = any_page
    page.goto("/new?query=mercury")
    sense = page.locator("[name=source]").nth(1).input_value()
    term = page.locator("[name=term]").first.input_value()  # of another sense, so it stays
    boxes = [page.locator(f'[type=checkbox][value="{value}"]') for value in (sense, term)]
    for box in reversed(boxes):  # the sense renews the terms' boxes
        box.uncheck()
    fill(page, seed=f"http://{closed}/")
    for name, bad, good in [
        ("language", "englsh", "en"),
        ("taxonomy", "lost.txt", ""),
        ("max_pages", "many", "5"),
        ("query", " ", "mercury"),
    ]:
        fill(page, **{name: bad})
        click(page, "Start the crawl")
        expect(page.locator("[aria-invalid]")).to_have_id(name)
        assert name == "query" or not any(box.is_checked() for box in boxes)
        fill(page, **{name: good})
    start(page)
    assert Path(started[0]["topic"]).name == "mercury.topic.toml"
    unwanted = saved_order(DataFolder(Path(started[0]["topic"]).parents[1]), "mercury")
    assert (unwanted.without_sources, unwanted.without_terms) == ([sense], [term])

    page.goto("/new?query=mercury")
    boxes[0].uncheck()
    fill(page, query="mercury, venus", seed=f"http://{closed}/")
    click(page, "Start the crawl")
    expect(page.get_by_role("alert")).to_contain_text("is in the new subject too")
    assert len(started) == 1 and not boxes[0].is_checked()
    start(page)
    assert "topic" in started[1]


def test_all_mistakes_are_named_at_once(data, page, started):
    bad = {"query": " ", "language": "englsh", "taxonomy": "lost.txt", "seed": "ftp://a.example"}
    bad |= {"engine": "searxng", "max_pages": "fifty", "delay": "-1", "name": CRAWL}
    page.goto("/new")
    fill(page, **bad)
    click(page, "Start the crawl")
    links = page.get_by_role("alert").get_by_role("link").all()
    assert [link.get_attribute("href") for link in links] == [f"#{name}" for name in bad]
    assert [each.get_attribute("id") for each in page.locator("[aria-invalid]").all()] == [*bad]
    expect(page.locator("#name-fault")).to_be_visible()
    expect(page.locator("#query")).to_be_focused()
    assert (values(page, *bad), started) == (bad, [])


def test_the_preview_follows_the_unticked_senses(open_page, server):
    for has_scripts in (True, False):
        page = open_page(server.url, java_script_enabled=has_scripts)
        page.goto("/new?query=crane")
        terms, line = page.locator(".chips").first, page.locator("#reading p").first
        expect(terms).to_contain_text("derrick")
        before, sense = line.inner_text(), page.get_by_role("checkbox", name="crane.n.04")
        sense.uncheck()
        if not has_scripts:
            click(page, "Preview the topic")
        expect(terms).not_to_contain_text("derrick")
        expect(sense).not_to_be_checked()
        assert line.inner_text() != before
        if has_scripts:
            expect(sense).to_be_focused()
            sense.check()
            expect(terms).to_contain_text("derrick")


def test_enter_in_a_field_previews_and_leaves_the_reader_there(phone, started):
    phone.goto("/new")
    fill(phone, query="birds", contact="ann@")
    field = phone.locator("#contact")
    field.scroll_into_view_if_needed()
    height = field.bounding_box()["y"]
    with phone.expect_navigation():
        field.press("Enter")
    expect(phone.locator("#reading h2")).to_have_count(1)
    expect(field).to_be_focused()
    assert abs(field.bounding_box()["y"] - height) < 2
    phone.keyboard.type("a.example")
    assert (field.input_value(), started) == ("ann@a.example", [])
