"""Site maps, suggestions and exports, and the counts beside them."""

import json
import threading
import zipfile

from playwright.sync_api import expect

from t2s_project.clusters.refile import recluster
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.export.folder import FeedOptions
from t2s_project.knowledge.load import load_knowledge
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.requests import ExportOrder
from t2s_project.store.store import Store
from t2s_project.web import suggestions
from tests.browser.actions import click, fill, unfolded, values
from tests.support.models import SENSES
from tests.support.web import BIRDS, html, prose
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


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the feeds").click()
    archive = zipfile.ZipFile(download.value.path())
    feeds = [archive.read(name) for name in archive.namelist() if name.endswith(".jsonl")]
    return [json.loads(line) for feed in feeds for line in feed.splitlines()]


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


def test_the_map_of_a_partly_crawled_manual_nests_no_siblings(data, page):
    book = ["Manual", "1. Use", "2. Setup", *(f"2.{n} Step" for n in range(1, 9)), "3. Care"]
    book += ["3.1 Oil", "A. Terms"]
    crawled = [*range(4, 10), 11, 12, 13]

    def markup(n):
        steps = f'<a rel=prev href="{n - 1}.html">Prev</a> <a rel=next href="{n + 1}.html">Next</a>'
        other = 11 if n == 13 else min(n + 1, 9)
        also = f'<h2>See also</h2><ul><li><a href="{other}.html">{book[other]}</a></ul>' * (n != 11)
        return html(book[n], f"{prose(BIRDS, n)}</p><nav>{steps}</nav>{also}<p>").encode()

    with Store.open(data) as store:
        record = PageAnalyzer.for_crawl(store.crawl(CRAWL)).record
        urls = {n: f"https://manual.example/{n}.html" for n in crawled}
        store.add(CRAWL, [record(url, markup(n), HEADERS, "seed") for n, url in urls.items()])
    page.goto(f"{BASE}/sitemap?host=manual.example")
    expect(page.locator("#map h2")).to_have_text(f"manual.example {len(crawled)} pages")
    below_root = page.locator(".site > li > details > ul > li > a")
    expect(page.locator(".site a")).to_have_count(len(crawled) + 1)
    assert below_root.all_inner_texts() == [*book[4:10], "A. Terms"]
    assert page.locator(".site details details a").all_inner_texts() == ["3. Care", "3.1 Oil"]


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
    expect(page.locator(".claim .badge")).to_contain_text("Left out of the download")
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
    assert sum("section_url" in record for record in downloaded(page)) > wanted


def test_the_export_form_has_the_commands_options_and_drops_a_mended_fault(data, server, any_page):
    page, best = any_page, server.api.get(f"{BASE}/pages").json()[0]
    page.goto(f"{BASE}/export")
    offered = {field.get_attribute("name") for field in page.locator("main form [name]").all()}
    assert offered | {"all_kinds"} == set(ExportOrder.model_fields)
    assert offered | {"all_kinds"} > set(FeedOptions.__struct_fields__) - {"languages"}
    unfolded(page.get_by_label("Keep the addresses")).check()
    click(page, "Download the feeds")
    expect(page.get_by_role("alert")).to_contain_text(
        "“Keep the addresses of links” is for passages"
    )
    page.get_by_label("Text as").select_option("markdown")
    fill(page, chunks=500, cluster=best["cluster_path"][-1] + "s", min_relevance="0,9")
    page.get_by_role("button", name="Download the feeds").click()
    expect(page.get_by_role("alert")).to_contain_text(f"Did you mean {best['cluster']}?")
    fill(page, cluster=best["cluster"])
    found = downloaded(page)
    assert found and all(r["cluster"].startswith(best["cluster"]) for r in found)
    assert min(record["relevance"] for record in found) >= 0.9
    expect(page.get_by_role("status")).to_contain_text("The download begins")
    expect(page.locator("form [role=alert], [aria-invalid]")).to_have_count(0)


def test_the_export_and_topic_forms_name_all_their_mistakes(data, page):
    export = {"cluster": "nope", "min_relevance": 7, "since": "soon", "chunks": 3}
    for view, button, bad in (
        ("export", "Download the feeds", export),
        ("topic", "Preview the change", {"query": "-cats", "threshold": 7}),
    ):
        page.goto(f"{BASE}/{view}")
        expect(page.get_by_role("button", name=button)).to_be_in_viewport()
        fill(page, **bad)
        click(page, button)
        assert [each.get_attribute("id") for each in page.locator("[aria-invalid]").all()] == [*bad]
        expect(page.locator(".failure:visible")).to_have_count(len(bad))


def test_a_download_has_vectors_by_the_servers_model(data, page, synonyms, monkeypatch):
    monkeypatch.setenv("T2S_SEARCH_MODEL", synonyms)
    page.goto(f"{BASE}/export")
    unfolded(page.get_by_label("Add a vector")).check()
    assert {len(record["embedding"]) for record in downloaded(page)} == {len(SENSES) + 1}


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


def test_a_bulk_action_says_what_it_did_and_is_undone_whole(data, server, any_page, monkeypatch):
    def proposals():
        return server.api.get(f"{BASE}/suggestions").json()

    monkeypatch.setattr(suggestions, "_ROWS", 3)
    page, before = any_page, proposals()
    count = f"{len(before)} suggestions"
    page.goto(f"{BASE}/suggestions")
    fill(page, **{"subject-1": "sun ranch"})
    page.locator("#every").check()
    for box in page.locator(".proposals [name=id]").all():
        mark = box.evaluate("box => getComputedStyle(box, '::before').content")
        assert box.is_checked() or "✓" in mark
    click(page, "Accept the ticked")
    expect(page.get_by_role("status")).to_have_text(f"Accepted {count}.")
    assert proposals()[0]["subject"] == "sun ranch"
    server.restart()
    click(page, "Undo that")
    expect(page.get_by_role("status")).to_have_text(f"Undone: Accepted {count}.")
    assert proposals() == before

    for box in page.locator(".proposals [name=id]").all()[:2]:
        box.check()
    page.get_by_label("A class of the ontology").fill("mammal")
    click(page, "Put the ticked under it")
    expect(page.get_by_role("status")).to_contain_text("Put 2 suggestions under “mammal")
    server.api.put(f"{BASE}/suggestions/{before[2]['id']}", json={"decision": "rejected"})
    click(page, "Undo that")
    expect(page.get_by_role("alert")).to_contain_text("You have made a later decision")
    assert [server.api.post(f"{BASE}/suggestions/undo").status_code for _ in "12"] == [204, 409]
    assert [item["target"] for item in proposals()[:2]] == ["mammal"] * 2
    assert proposals()[2:] == before[2:]


def test_an_accepted_concept_can_be_a_parent(data, server, page):
    def put(item, **order):
        return server.api.put(f"{BASE}/suggestions/{item['id']}", json=order).json()

    found = server.api.get(f"{BASE}/suggestions").json()
    parent, child, *_ = (item for item in found if item["kind"] == "concept")
    put(parent, subject="Éolienne", target="bird", decision="accepted")
    page.goto(f"{BASE}/suggestions")
    page.locator("#every").check()
    page.locator(".proposals [name=id]").first.uncheck()
    expect(page.locator("#every")).not_to_be_checked()
    page.reload()
    page.locator(f".proposals [value='{child['id']}']").check()
    page.get_by_label("A class of the ontology").fill("éolienne")
    click(page, "Put the ticked under it")
    page.get_by_label("Filter by words").fill("eolienne")
    click(page, "Filter")
    assert claims(page) == [f"{child['subject']} is a kind of Éolienne (bird)"]
    click(page, "Accept")

    assert "under itself" in put(parent, target=child["subject"])["detail"]
    put(parent, subject="wind bird")
    (data / "grown.ttl").write_text(server.api.get(f"{BASE}/ontology.ttl").text)
    grown = {c.labels[0].text: c for c in load_knowledge(None, [data / "grown.ttl"]).concepts}
    assert grown[child["subject"]].parents == (grown["wind bird"].iri,)
    put(parent, decision="rejected")
    page.goto(f"{BASE}/suggestions?show=accepted")
    expect(page.locator(".claim .badge")).to_contain_text("Left out of the download")
