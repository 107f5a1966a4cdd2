"""Clusters, a page's view with its corrections, and search."""

from playwright.sync_api import expect

from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.store.model import Correction
from t2s_project.store.store import Store
from tests.browser.actions import click, fill
from tests.support.web import html
from tests.web.sample import CRAWL, HEADERS, SITE


def records(server):
    return server.api.get(f"/crawls/{CRAWL}/pages?all=1&order=url").json()


def filings(server):
    return [(page["url"], page["on_topic"], page["cluster"]) for page in records(server)]


def move_all(data, server, parent, child):
    """Four of the feeds' pages to a cluster, and the rest to one below it. Returns the pages."""
    wanted = server.api.get(f"/crawls/{CRAWL}/pages").json()
    with Store.open(data) as store:
        for number, record in enumerate(wanted):
            path = (parent,) if number < 4 else (parent, child)
            store.correct(CRAWL, Correction(record["url"], path))
    return wanted


def test_undo_puts_every_page_back_also_after_a_restart(data, server, page):
    before = filings(server)
    moved = server.api.get(f"/crawls/{CRAWL}/pages").json()[-1]
    page.goto(f"/pages/{moved['id']}")
    crumbs = page.locator("#crumbs").inner_text()
    fill(page, cluster="Dinosuars")
    click(page, "Move")
    expect(page.get_by_role("alert")).to_contain_text("There is no cluster “Dinosuars”")
    assert filings(server) == before
    with page.expect_navigation():
        page.get_by_role("button", name="/ Dinosaurs").click()
    expect(page.locator("#filing")).to_contain_text("You put it here, so its scores had no say")
    expect(page.locator("#filing .score")).to_have_count(0)
    click(page, "Undo")
    assert page.locator("#crumbs").inner_text() == crumbs

    fill(page, cluster="Mine")
    click(page, "Move")
    click(page, "Make it a new cluster")
    click(page, "Mark off topic")
    expect(page.locator("#crumbs a").last).to_have_text("Mine")
    server.restart()
    click(page, "Undo")
    assert page.locator("#crumbs").inner_text() == crumbs
    assert filings(server) == before


def test_a_verdict_covers_the_copies_and_is_undone_from_any(data, server, page):
    copy = next(record for record in records(server) if record["duplicate_of"])
    (original,) = (record for record in records(server) if record["url"] == copy["duplicate_of"])
    page.goto(f"/pages/{original['id']}")
    click(page, "Mark off topic")
    page.goto(f"/pages/{copy['id']}")
    expect(page.locator("#judged")).to_contain_text("Off topic, because you marked it so")
    expect(page.locator("#following")).to_contain_text("1 other page with the same text")
    click(page, "Undo")
    assert page.locator("#verdict-title").inner_text() == "On topic"
    assert server.api.get(f"/pages/{original['id']}").json()["on_topic"]


def test_a_dropped_pages_scores_are_said_to_be_about_its_cluster(data, server, phone):
    dropped = max(
        (record for record in records(server) if not record["on_topic"]),
        key=lambda record: record["scores"]["topical"],
    )
    phone.goto(f"/pages/{dropped['id']}")
    expect(phone.locator("#judged")).to_contain_text("Off topic, with relevance")
    expect(phone.locator("#judged .score")).to_contain_text("about “renewable energy”")
    filing = phone.locator("#filing")
    expect(filing).to_contain_text("They do not say whether it is on topic")
    expect(filing).to_contain_text(f"the broad subject, {dropped['cluster_path'][0]}")
    assert phone.locator("#trail").bounding_box()["y"] < phone.locator("#text").bounding_box()["y"]
    phone.get_by_role("link", name="Link path").tap()
    expect(phone.locator("#trail ol")).to_be_in_viewport()


def test_search_keeps_its_facet_and_obeys_quotes_and_minus(data, phone):
    def search(text):
        with phone.expect_navigation():
            phone.get_by_role("searchbox").fill(text)
            phone.get_by_role("searchbox").press("Enter")
        return phone.locator(".hits h2 a").all_inner_texts()

    phone.goto("/search")
    assert search('"wind turbines"')
    assert set(phone.locator(".hits mark").all_inner_texts()) >= {"wind turbines"}
    assert search('"turbines wind"') == []
    assert set(search("-wind")) and not set(search("-wind")) & set(search("wind"))
    expect(phone.locator(".facets summary").first).to_be_in_viewport()
    phone.locator(".facets summary").first.tap()
    with phone.expect_navigation():
        phone.locator(".facets a").first.tap()
    facet = phone.locator(".filters .badge").inner_text()
    assert search("electricity")
    assert phone.locator(".filters .badge").inner_text() == facet
    cluster = facet.removeprefix("cluster: ").removesuffix(" ✕").replace("/", " / ")
    assert all(
        text.startswith(cluster) for text in phone.locator(".hits li > small").all_inner_texts()
    )


def test_the_tile_of_a_cluster_in_general_opens_its_own_pages(data, server, page):
    wanted = move_all(data, server, "Power", "Kinds")
    page.goto(f"/crawls/{CRAWL}/clusters")
    click(page, "Power in general: 4 pages", "link")
    titles = page.locator("#pages td a")
    assert titles.all_inner_texts() == [record["title"] for record in wanted[:4]]
    expect(titles.first).to_be_in_viewport()


def test_a_correction_says_what_else_it_changed(data, server, page):
    def feeds():
        return {each["id"]: each["cluster"] for each in server.api.get(listed).json()}

    listed, shown = f"/crawls/{CRAWL}/pages", 0
    for number in list(feeds())[:8]:
        before = feeds()
        others = server.api.put(f"/pages/{number}/correction", json={"on_topic": False}).json()
        page.goto(f"/pages/{number}")
        expect(page.locator("#others .note")).to_be_visible()
        after = feeds()
        changed = {n for n in before | after if before.get(n) != after.get(n)} - {number}
        if counts := others["others"]:
            assert counts["came_in"] + counts["went_out"] + counts["moved"] == len(changed)
        sizes = page.locator("#others h3 small").all_inner_texts()
        assert sum(int(size.split()[0]) for size in sizes) == len(changed)
        if shown := len(changed):
            break
    assert shown


def test_the_rows_of_the_tree_add_up_and_a_part_of_a_name_finds_its_cluster(data, server, page):
    wanted = move_all(data, server, "Night", "Owls and crows")
    page.goto(f"/crawls/{CRAWL}/clusters")
    rows = [" ".join(text.split()) for text in page.locator(".twig").all_inner_texts()]
    count = len(wanted)
    assert rows == [f"Night {count}", f"Owls and crows {count - 4}", "Night in general 4"]
    click(page, "Night in general", "link")
    expect(page.locator("#pages td a")).to_have_count(4)

    page.goto(f"/pages/{wanted[0]['id']}")
    fill(page, cluster="Owls")
    click(page, "Move")
    expect(page.locator(".asking button").first).to_have_text("Night / Owls and crows")


def test_a_title_from_right_to_left_keeps_its_order_in_every_list(data, server, page):
    title, url = "طاقة الرياح (wind) في البحر!", f"{SITE}/ar"
    with Store.open(data) as store:
        markup = html(title, "طاقة الرياح zorblax " * 30, lang="ar").encode()
        record = PageAnalyzer.for_crawl(store.crawl(CRAWL)).record(url, markup, HEADERS, "seed")
        store.add(CRAWL, [record])
        store.correct(CRAWL, Correction(url, ("Sea",), True))
    ends = """link => [0, link.textContent.length - 1].map((at) => {
        const range = new Range();
        range.setStart(link.firstChild, at), range.setEnd(link.firstChild, at + 1);
        return range.getBoundingClientRect().x;
    })"""
    base = f"/crawls/{CRAWL}"
    for path in (
        f"{base}/clusters?path=Sea",
        f"{base}/review",
        f"{base}/sitemap",
        "/search?q=طاقة",
    ):
        page.goto(path)
        first, last = page.locator("a", has_text=title).first.evaluate(ends)
        assert last < first, path
