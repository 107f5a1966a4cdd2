import json
import subprocess
import sys
import time

from t2s_project.clusters import sample
from t2s_project.store.model import Selection
from tests.review.conftest import kept, records, state, url
from tests.support.web import bird_page, html, tax_page

LINKS = {"b": "birds and their nests", "t": "income tax refunds"}
KILLED = """
import os, sys
from t2s_project.cli.main import main
from t2s_project.store.store import Store
Store.mark_shown = lambda store: os.kill(os.getpid(), 9)  # after every page has been written
main(sys.argv[1:])
"""


def test_a_new_query_keeps_corrections_and_shows_in_the_changes(stored, t2s):
    t2s("correct", url("car", 0), "--off-topic")
    t2s("correct", url("cat", 0), "--cluster", "Cats")
    before = sum(kept(stored).values())
    since = time.time()
    out = t2s("rejudge", "income tax").out
    assert f"14 pages came in and {before} went out" in out
    assert f"  {url('tax', '')}" in out
    assert (kept(stored), stored.store.crawl("c").query) == ({"tax": 14}, "income tax")
    assert len(stored.store.ids("c", Selection(wanted=True, since=since))) == 14 + before
    assert (
        stored.page(url("cat", 0)).placement.path[-1:],
        len(list(stored.store.corrections("c"))),
    ) == (("Cats",), 2)


def test_a_dry_run_and_a_killed_run_change_nothing(stored, t2s):
    before, info = state(stored), stored.store.crawl("c")
    report = json.loads(t2s("rejudge", "income tax", "--dry-run", "--json").out)
    assert (report["came_in"], report["went_out"], report["dry_run"]) == (14, 28, True)
    words = [sys.executable, "-c", KILLED, "rejudge", "income tax", "--data", stored.data]
    assert subprocess.run(words, capture_output=True, check=False).returncode == -9
    assert (state(stored), stored.store.crawl("c")) == (before, info)


def test_options_without_a_query_amend_the_topic(stored, t2s):
    t2s("rejudge", "--threshold", 0)
    assert sum(kept(stored).values()) == 42
    t2s("rejudge", "--threshold", 0.5, "--like", url("cat", 0), "--unlike", url("car", 0))
    assert kept(stored) == {"cat": 14}
    assert "--like and --unlike no longer count" in t2s("rejudge", "jaguar").err
    assert "no word" in t2s("rejudge", "", status=2).err


def test_a_new_phrase_is_found_in_the_stored_text(stored, t2s):
    texts = {"together": "The purple ledger lay open. ", "apart": "The ledger was not purple. "}
    stored.add({f"http://site.test/{name}/0": 5 * text for name, text in texts.items()})
    t2s("rejudge", '"purple ledger"')
    assert kept(stored) == {"together": 1}


def test_pages_outside_the_sample_follow_too(stored, t2s, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE", 20)
    t2s("rejudge", "income tax")
    assert kept(stored) == {"tax": 14}


def test_a_resumed_crawl_follows_the_new_topic(shell, serve):
    links = [(f"/{name}{n}", text) for n in range(12) for name, text in LINKS.items()]
    pages = {f"/b{n}": bird_page(f"b{n}") for n in range(12)}
    pages |= {f"/t{n}": tax_page(f"t{n}") for n in range(12)}
    web = serve(pages | {"/": html("Home", "Welcome to our site.", links)})
    shell.crawl("--seed", web.url("/"), "--max-pages", 5, "--keep-going")
    assert {path[1] for path in web.paths[1:]} == {"b"}
    shell.t2s("rejudge", "income tax")
    shell.t2s("crawl", "--max-pages", 11)
    assert [path[1] for path in web.paths[5:]] == ["t"] * 6
    assert "it has 'income tax'" in shell.crawl(status=2).err
    shell.t2s("rejudge", "--threshold", 0)
    shell.t2s("crawl", "--max-pages", 12, "--threshold", 0, "--out", "feeds")
    assert (len(web.paths), len(set(web.paths)), len(shell.feeds())) == (12, 12, 12)
    assert records(shell.t2s("status", "--json").out)[0]["on_topic"] == 12
