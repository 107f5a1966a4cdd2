"""Site maps, suggestions and exports, and the counts beside them."""

import threading
import zipfile

from playwright.sync_api import expect

from t2s_project.clusters.refile import recluster
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.service.corpus import StoredCorpus
from t2s_project.store.store import Store
from tests.browser.actions import click, fill, values
from tests.web.sample import CRAWL, HEADERS, KINDS, SITE

BASE = f"/crawls/{CRAWL}"


def grow(data, *urls):
    with Store.open(data) as store:
        analyzer = PageAnalyzer.for_crawl(store.crawl(CRAWL))
        page = KINDS.replace("biogas plants", "wave farms").replace("on the farm", "at sea")
        store.add(CRAWL, [analyzer.record(url, page.encode(), HEADERS, "seed") for url in urls])


def claims(page):
    expect(page.locator(".proposals")).to_be_visible()
    return page.locator(".claim > span:first-child").all_inner_texts()


def test_old_results_say_so_until_the_new_are_there(data, page, monkeypatch):
    may_work = threading.Event()
    for name in ("site_map", "suggestions"):
        work = getattr(StoredCorpus, name)
        monkeypatch.setattr(
            StoredCorpus, name, lambda *a, work=work, **k: may_work.wait() and work(*a, **k)
        )
    other = page.context.new_page()
    may_work.set()
    page.goto(f"{BASE}/sitemap")
    other.goto(f"{BASE}/suggestions")
    expect(page.locator(".site")).to_be_visible()
    old = claims(other)

    may_work.clear()
    grow(data, f"{SITE}/energy/sea", f"{SITE}:8443/")
    for view in (page, other):
        view.reload()
        expect(view.get_by_role("status")).to_contain_text("from before the crawl's latest changes")
    assert claims(other) == old
    may_work.set()
    expect(page.locator(".site")).to_contain_text("Renewable energy at sea")
    for view in (page, other):
        expect(view.get_by_text("from before the crawl's")).to_have_count(0)

    page.get_by_label("Site", exact=True).select_option("sample.example:8443")
    click(page, "Show its map")
    expect(page.locator(".site a")).to_have_attribute("href", f"{SITE}:8443/")


def test_suggestions_are_filtered_edited_and_decided_in_bulk(data, server, page, tmp_path):
    page.goto(f"{BASE}/suggestions")
    _, *rest = claims(page)
    server.restart()
    click(page, "Accept")
    assert claims(page) == rest

    click(page, "Accepted 1", "link")
    page.locator(".claim summary").click()
    fill(page, **{"subject-1": "sun ranch", "target-1": "birdd"})
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("has no class 'birdd'. Did you mean 'bird'?")
    fill(page, **{"target-1": "Bird"})
    click(page, "Save")
    assert claims(page) == ["sun ranch is a kind of bird (animal)"]
    turtle = server.api.get(f"{BASE}/ontology.ttl").text
    assert "urn:t2s:suggested:sun_ranch" in turtle

    click(page, f"Open {len(rest)}", "link")
    page.get_by_role("checkbox", name=rest[0]).check()
    page.get_by_label("A class of the ontology").fill("mammal")
    click(page, "Put the ticked under it")
    page.get_by_label("Filter by words").fill("MAMMAL")
    click(page, "Filter")
    assert len(claims(page)) == 1 < len(rest)
    page.get_by_role("checkbox", name="All 1").check()
    click(page, "Reject the ticked")
    page.goto(f"{BASE}/suggestions")
    assert claims(page) == rest[1:]
    page.get_by_role("checkbox", name=f"All {len(rest) - 1}").check()
    click(page, "Reject the ticked")
    expect(page.get_by_role("link", name=f"Rejected {len(rest)}")).to_be_visible()

    (tmp_path / "toys.obo").write_text("[Term]\nid: TOY:1\nname: kite\n")
    with Store.open(data) as store:
        recluster(store, CRAWL, knowledge=load_knowledge(None, [tmp_path / "toys.obo"]))
    page.goto(f"{BASE}/suggestions?show=accepted")
    expect(page.locator(".claim .badge")).to_contain_text("For another ontology")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the grown ontology").click()
    turtle = download.value.path().read_text()
    assert "kite" in turtle and "sun_ranch" not in turtle and "left out: 1" in turtle


def test_an_empty_export_says_so_and_the_counts_agree(data, server, page):
    crawl = server.api.get(BASE).json()
    on_topic, wanted = crawl["on_topic"], crawl["wanted"]
    assert wanted < on_topic
    for path, text in [
        ("/", f"{on_topic} on topic ({wanted} without copies)"),
        (BASE, f"{wanted} without copies"),
        (f"{BASE}/clusters", f"All clusters {wanted} pages"),
        (f"{BASE}/clusters", f"counted here. The crawl has {on_topic - wanted} on topic"),
        (f"{BASE}/export", f"the {wanted} pages on topic, without copies"),
    ]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text(text)

    fill(page, since="2999-01-01", chunks="300")
    click(page, "Download the feeds")
    expect(page.get_by_role("alert")).to_contain_text("There is nothing to export")
    fill(page, since="")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the feeds").click()
    archive = zipfile.ZipFile(download.value.path())
    feeds = [archive.read(name) for name in archive.namelist() if name.endswith(".jsonl")]
    assert b"".join(feeds).count(b'"section_url"') > wanted


def test_a_button_takes_its_own_entries_and_leaves_the_rest(data, server, any_page):
    def decided():
        found = server.api.get(f"{BASE}/suggestions").json()
        return [(item["subject"], item["target"], item["decision"]) for item in found[:4]]

    page, before = any_page, decided()
    page.goto(f"{BASE}/suggestions")
    ticks, for_ticked = page.locator(".proposals [name=id]"), page.get_by_label("A class of the")
    ticks.nth(1).check()
    for_ticked.fill("mammal")
    fill(page, **{"subject-1": "sun ranch", "target-1": "birdd", "subject-2": "moon mill"})
    fill(page, **{"subject-3": ""})
    click(page, "Accept")
    expect(page.locator("[aria-invalid]")).to_have_value("birdd")
    fill(page, **{"target-1": "bird"})
    click(page, "Accept")
    assert decided() == [("sun ranch", "bird", "accepted"), *before[1:]]
    assert values(page, "subject-1", "subject-2") == {"subject-1": "moon mill", "subject-2": ""}

    click(page, "Accept the ticked")
    assert decided()[1:] == [("moon mill", before[1][1], "accepted"), *before[2:]]
    expect(for_ticked).to_have_value("mammal")
    click(page, "Accept")
    expect(page.get_by_role("alert")).to_have_text("Give a name.")
    fill(page, **{"subject-1": "star farm"})
    with page.expect_navigation():
        page.locator("#subject-1").press("Enter")
    assert decided()[2] == ("star farm", *before[2][1:])

    key = ticks.first.get_attribute("value")
    server.api.put(f"{BASE}/suggestions/{key}", json={"subject": "comet barn"})
    click(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("has been edited elsewhere")
    assert decided()[2] == ("comet barn", *before[2][1:])
    click(page, "Accept")
    assert decided()[2][::2] == ("comet barn", "accepted")
