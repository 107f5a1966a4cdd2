import json
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from t2s_project.clusters import refile, sample
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Correction, Selection
from tests.review.conftest import kept, records, state, url
from tests.support.processes import until
from tests.support.web import bird_page, html, tax_page

LINKS = {"b": "birds and their nests", "t": "income tax refunds"}
KILLED = """
import os, sys
from t2s_project.cli.main import main
from t2s_project.store.store import Store
Store.mark_shown = lambda store: os.kill(os.getpid(), 9)  # after every page has been written
main(sys.argv[1:])
"""


def test_a_new_query_keeps_moves_and_shows_in_the_changes(stored, t2s):
    t2s("correct", url("car", 0), "--off-topic")
    t2s("correct", url("cat", 0), "--cluster", "Cats")
    before = sum(kept(stored).values())
    since = time.time()
    out = t2s("rejudge", "income tax").out
    assert f"14 pages came in and {before} went out" in out
    assert f"  {url('tax', '')}" in out
    assert (kept(stored), stored.store.crawl("c").query) == ({"tax": 14}, "income tax")
    assert len(stored.store.ids("c", Selection(wanted=True, since=since))) == 14 + before
    assert stored.page(url("cat", 0)).placement.path[-1:] == ("Cats",)


def test_answers_rest_under_another_subject_and_count_when_theirs_returns(stored, t2s):
    t2s("correct", url("cat", 0), url("cat", 1), "--on-topic")
    t2s("correct", url("tax", 0), url("car", 0), url("car", 1), "--off-topic")
    ModelAnswers(stored.store, "c").claim(url("tax", 1), 5)
    ModelAnswers(stored.store, "c").set(url("tax", 1), False)
    assert kept(stored) == {"cat": 14}
    assert "6 answers for 'jaguar' will rest" in t2s("rejudge", "income tax").err
    assert kept(stored) == {"tax": 14}
    t2s("correct", url("tax", 2), "--off-topic")
    said = t2s("rejudge", "Jaguars").err
    assert "1 answer for 'income tax' will rest" in said and "6 answers will count again" in said
    assert kept(stored) == {"cat": 14}
    assert ModelAnswers(stored.store, "c").verdicts() == {url("tax", 1): False}
    t2s("rejudge", "taxes on income")
    assert list(stored.store.corrections("c")) == [Correction(url("tax", 2), None, False)]


@pytest.mark.parametrize(
    ("words", "is_same"),
    [
        (["all about income taxes"], True),
        (["payroll deductions"], True),
        (["--threshold", 0.9], True),
        (["income tax", "--like", url("tax", 3)], True),
        (["income tax and cars"], False),
        (["income tax, not payroll"], False),
        (["chess"], False),
        (["chess", "--keep-verdicts"], True),
    ],
)
def test_a_reworded_query_keeps_the_answers(stored, t2s, words, is_same):
    t2s("rejudge", "income tax")
    t2s("correct", url("tax", 0), "--off-topic")
    assert ("will go on counting" if is_same else "will rest") in t2s("rejudge", *words).err
    assert len(list(stored.store.corrections("c"))) == is_same


def test_answers_count_under_every_wording_that_they_have_had(stored, t2s):
    t2s("correct", url("car", 0), "--off-topic")
    t2s("rejudge", "chess", "--keep-verdicts")
    t2s("rejudge", "income tax")
    assert "1 answer will count again" in t2s("rejudge", "jaguar").err
    assert "1 answer will go on counting" in t2s("rejudge", "chess").err


def test_recluster_beside_rejudge_undoes_nothing(stored, t2s, monkeypatch):
    file_pages, beside = refile.file_pages, []

    def slowly(*arguments):
        words = ["-m", "t2s_project", "rejudge", "income tax", "--data", stored.data]
        beside.append(subprocess.Popen([sys.executable, *words], stderr=subprocess.DEVNULL))
        until((stored.data / "locks" / "c.run").exists)
        with suppress(subprocess.TimeoutExpired):
            beside[0].wait(3)
        file_pages(*arguments)

    monkeypatch.setattr(refile, "file_pages", slowly)
    t2s("recluster", "--taxonomy", "none")
    assert beside[0].wait(90) == 0
    assert kept(stored) == {"tax": 14}
    assert stored.page(url("tax", 0)).placement.path[0] == "Income tax"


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
    web = serve(pages | {"/": html("Home", "Welcome to our site, and to its many pages.", links)})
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


def test_a_stored_page_is_judged_by_its_section_and_explain_says_so(stored, t2s):
    t2s("rejudge", "taxes")
    assert "its site files it under 'tax'" in t2s("explain", url("tax", 0)).out
    assert "files it under" not in t2s("explain", url("cat", 0)).out
