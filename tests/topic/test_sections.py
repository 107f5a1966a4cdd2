"""The folders of a page's URL as evidence of its subject."""

import pytest

from t2s_project.scoring.topic.neighbours import Neighbourhoods
from tests.topic.pages import SITE, TAX, Reader

STORY = (
    "The Hawks beat the Rams on Friday night. The coach praised his team, whose captain scored "
    "twice in the second half of the game and set up the winning goal."
)


def relevance(reader, path, text=STORY):
    return reader.assess(text, url=SITE + path).relevance


def test_a_section_that_names_the_topic_keeps_a_page_in_other_words():
    reader = Reader("college sports")
    paths = "/local/a", "/sports/a", "/sports/colleges/2031/a"
    plain, partly, wholly = (relevance(reader, path) for path in paths)
    assert plain < partly < wholly and plain < 0.5 < wholly


def test_it_does_not_keep_a_page_on_another_subject():
    assert relevance(Reader("college sports"), "/sports/colleges/a", TAX) < 0.5


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("college sports", "/college-sports.html"),
        ("college sports", "/find?in=/college/sports/a"),
        ("college sports", "/%ff%00/%/" + "x/" * 900),
        ("the Internet", "/wiki/a"),
        ("sports, not hockey", "/sports/hockey/a"),
    ],
    ids=["own name", "query string", "junk", "narrower term", "excluded"],
)
def test_what_is_no_such_section(query, path):
    reader = Reader(query)
    assert relevance(reader, path) == pytest.approx(relevance(reader, "/a"), abs=0.001)


def test_the_final_verdict_has_it_too():
    reader, urls = Reader("college sports"), [f"{SITE}/college-sports/a", f"{SITE}/local/a"]
    around = Neighbourhoods(urls, reader.scorer.model)
    for url in urls:
        around.add(url, reader.sketch(STORY), ())
    assert (around.relevances() >= 0.5).tolist() == [True, False]
