"""A site's template leaves every page's text, whenever and by whom the page was fetched."""

import sqlite3
from contextlib import closing

from t2s_project.store.outlines import stored_templates
from t2s_project.store.store import Store
from tests.crawl.test_focus import PROJECT
from tests.support.web import BIRDS, TAXES, html, prose

APPEAL = "Our birds need you: every owl, eagle and heron in its nest lives on what members give."
OTHER = "The club has moved to the old mill by the river, and is open on all days but Monday."


def site(blurb=APPEAL, size=12, extra=None):
    """Page 3 is about taxes, apart from the template."""

    def page(n):
        words = TAXES if n == 3 else BIRDS
        text = f"{prose(words, n, 40)}<p>{prose(words, -n - 1, 20)}{(extra or {}).get(n, '')}"
        onward = "".join(f'<a href="/p{m}">birds</a>' for m in range(size))
        body = html(f"Notes {n}", f'{text}<div class="box">{blurb}</div>')
        return body.replace("<body>", f"<body><nav>{onward}</nav>")

    return {f"/p{n}": page(n) for n in range(size)} | {"/": page(size)}


def texts(shell):
    with Store.open(shell.folder / "t2s-data") as store:
        return {path: store.text(page.id) for path, page in shell.stored().items()}


def with_blurb(shell):
    return {path for path, text in texts(shell).items() if APPEAL in text or OTHER in text}


def changes(shell):
    shell.t2s("export", "--all", "--since", "last", "--out", "changes")
    return {"/" + row["url"].rpartition("/")[2]: row["change"] for row in shell.feeds("changes")}


def test_it_leaves_the_text_the_chunks_the_index_and_the_verdict(shell, serve):
    web = serve(site(" ".join([APPEAL] * 4)))
    shell.crawl("--seed", web.url("/p3"), "--keep-going", "--workers", 2)
    assert len(pages := shell.stored()) == 13 and not with_blurb(shell)
    assert [path for path, page in pages.items() if not page.on_topic] == ["/p3"]
    assert not shell.t2s("search", "members", "--json").rows
    for form in ("plain", "markdown"):
        shell.t2s("export", "--out", form, "--chunks", 200, "--text", form)
        assert (chunks := shell.feeds(form)) and not any("members" in c["text"] for c in chunks)


def test_a_resumed_crawl_cleans_its_first_pages_and_a_new_template_is_no_change(shell, serve):
    web = serve(site())
    shell.crawl("--seed", web.url("/p0"), "--keep-going", "--max-pages", 2)
    assert changes(shell).keys() == (first := with_blurb(shell)) and len(first) == 2
    shell.crawl("--max-pages", 100)
    before = texts(shell)
    assert not with_blurb(shell) and len(before) == 13
    assert changes(shell).keys() >= before.keys() - first

    web.pages = site(OTHER, extra={5: "<p>The owl has since left its nest."})
    shell.crawl("--refresh")
    assert changes(shell) == {"/p5": "changed"}
    assert texts(shell) == before | {"/p5": f"{before['/p5']}\nThe owl has since left its nest."}


def test_a_focused_spider_leaves_it_out(shell, serve):
    options = {"site": serve(site()).url(), "T2S_QUERY": "birds", "T2S_OUT": "feeds"}
    shell.project(PROJECT, spider="plain", **options).finish()
    assert len(texts(shell)) == 13 and not with_blurb(shell)


EDITING = """
ITEM_PIPELINES = {"mine.Edit": 100}


class Edit:
    def process_item(self, item):
        item["text"] = "Checked.\\n" + item["text"]
        return item
"""


def test_a_pipelines_edits_stay(shell, serve):
    seed = serve(site()).url("/p0")
    shell.project(EDITING, query="birds", seed=seed, delay=0).finish()
    assert all(text.startswith("Checked.") for text in texts(shell).values())
    assert not with_blurb(shell)


def test_pages_of_an_earlier_release_lose_it_when_the_crawl_goes_on_or_is_reread(shell, serve):
    def as_released():
        with closing(sqlite3.connect(next(shell.folder.glob("t2s-data/*.sqlite*")))) as database:
            database.executescript("DELETE FROM outlines; UPDATE pages SET reader = 2")

    web = serve(site())
    shell.crawl("--seed", web.url("/p0"), "--keep-going", "--max-pages", 3)
    as_released()
    assert len(with_blurb(shell)) == 3
    shell.crawl("--max-pages", 100)
    assert not with_blurb(shell)
    before = texts(shell)
    as_released()
    shell.t2s("recluster", "--reread")
    assert texts(shell) == before
    shell.t2s("recluster", "--reread")
    with Store.open(shell.folder / "t2s-data") as store:
        assert stored_templates(store, store.choose_crawl(None)).stored
