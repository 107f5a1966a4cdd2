import json
import os
import pty
import select
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import SourceFile
from t2s_project.reports.draw import Draw
from t2s_project.service.feedback import AnswerLine, read_answers
from t2s_project.store.model import Correction
from tests.review.conftest import CAR, CAT, TAX, kept, records, state, url


def test_answers_move_like_pages_at_once_and_withdrawing_them_restores_all(stored, t2s):
    before, cars = state(stored), [url("car", n) for n in range(3)]
    assert kept(stored) == {"cat": 14, "car": 14}
    t2s("correct", url("cat", 0), "--on-topic")
    after_one = state(stored)
    assert "14 went out" in t2s("correct", *cars, "--off-topic").err
    assert kept(stored) == {"cat": 14}
    t2s("correct", *cars, "--forget")
    assert state(stored) == after_one
    t2s("correct", url("cat", 0), "--forget")
    assert state(stored) == before


def test_only_striking_pages_out_does_not_raise_the_cut_off(stored, t2s):
    t2s("correct", *(url("car", n) for n in range(10)), "--off-topic")
    assert kept(stored) == {"cat": 14}


def test_review_lists_records_without_copies_or_answered_pages(stored, t2s):
    stored.add(dict.fromkeys([url("cub", 0), url("cub", 1)], f"{CAT}. {CAR}. {TAX}. " * 3))
    t2s("correct", url("car", 0), "--off-topic")
    found = records(t2s("review", "--json", "--limit", 100).out)
    urls = {page["url"] for page in found}
    assert (len(found), len(urls), url("car", 0) in urls) == (42, 42, False)
    assert all(page["text"] and page["passage"] for page in found)
    (first,) = records(t2s("review", "--json", "--limit", 1).out)
    assert first["url"] in t2s("review", "--limit", 1).out


def test_edited_records_are_answers(stored, t2s, tmp_path):
    found = records(t2s("review", "--json", "--limit", 10).out)
    lines = [json.dumps(page | {"on_topic": "/cat/" in page["url"]}) for page in found]
    (file := tmp_path / "answers.jsonl").write_text("\n".join(lines))
    t2s("correct", "--from", file)
    assert kept(stored) == {"cat": 14}
    assert {said.path for said in stored.store.corrections("c")} == {None}


def test_one_key_answers_on_a_terminal(stored):
    own, other = pty.openpty()
    words = [sys.executable, "-m", "t2s_project", "review", "--data", stored.data]
    process, screen = subprocess.Popen(words, stdin=other, stdout=other, stderr=other), ""
    for count, key in enumerate(["y", "xN", "s", "q"], 1):
        while screen.count("On topic?") < count:
            assert select.select([own], [], [], 90)[0], screen
            screen += os.read(own, 4096).decode()
        os.write(own, key.encode())
    assert process.wait(90) == 0
    said = sorted(stored.store.corrections("c"), key=lambda c: screen.index(f"{c.url}\r"))
    assert [correction.on_topic for correction in said] == [True, False]
    os.close(own)
    os.close(other)


def test_the_estimate_comes_from_drawn_pages_alone(stored):
    def estimate():
        return Draw(stored.store, "c", 0.5).estimate()

    def answer(page):
        stored.store.correct("c", Correction(page.url, on_topic="/cat/" in page.url))

    for page in Draw(stored.store, "c", 0.5).pages[-4:]:
        answer(page)
    assert estimate() is None
    for _ in range(12):
        answer(Draw(stored.store, "c", 0.5).next_page({}))
    early = estimate()
    assert early.precision.low < early.precision.estimate < early.precision.high < 1
    while page := Draw(stored.store, "c", 0.5).next_page({}):
        answer(page)
    assert (estimate().precision.low, estimate().recall.low) == (1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "url,on_topic,cluster\nu,yes,\nv,FALSE,Cars\nw,,\n",
        "\ufeffMy answers\r\n\r\nCluster; URL ;On topic\r\n;u;1\r\nCars;v;0\r\n;;\r\n",
        "URL\tonTopic\tcluster\nu\ty\nv\toff topic\tCars\n",
        '{"url": "u", "on_topic": true}\n\n{"URL": "v", "on_topic": "no", "cluster": "Cars"}',
    ],
)
def test_files_as_people_save_them(text):
    found = [entry._replace(line=0) for entry in read_answers(SourceFile("f", text.encode()))]
    assert found == [AnswerLine(0, "u", True, None), AnswerLine(0, "v", False, "Cars")]


@given(st.lists(st.sampled_from(["url", "on_topic", *',;\n"{}[]: ', "yes", "u", "null"])))
def test_any_file_gives_answers_or_a_message(parts):
    try:
        assert all(entry.url for entry in read_answers(SourceFile("f", "".join(parts).encode())))
    except InputError as error:
        assert str(error).startswith("f")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("http://site.test/none,no", "f.csv:3: The crawl 'c' has no page"),
        (f"{url('car', 1)},maybe", "f.csv:3: on_topic must be"),
        (f"{url('car', 0)},yes", "f.csv:3: An earlier line says the opposite"),
        (",no", "f.csv:3: an answer without a url"),
    ],
)
def test_a_bad_line_leaves_everything_as_it_was(stored, t2s, tmp_path, rows, message):
    (file := tmp_path / "f.csv").write_text(f"url,on_topic\n{url('car', 0)},no\n{rows}\n")
    assert message in t2s("correct", "--from", file, status=2).err
    assert list(stored.store.corrections("c")) == []
