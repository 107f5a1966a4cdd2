"""Right answers do not make the feeds worse, however their pages were chosen."""

import random
from collections import Counter

import pytest

from t2s_project.scoring.topic.feedback import Candidate, Example, fit_feedback
from t2s_project.scoring.topic.sketch import UNIT, Sketch


def pages(kind, size, relevances, common="topic"):
    """On one site. Each has a common word, one of its kind, and some of its own."""
    chance, found = random.Random(kind), []
    for number in range(size):
        words = [common, kind, *(f"{kind}{number}{n}" for n in range(3))]
        vector = dict.fromkeys(words, round(UNIT / len(words) ** 0.5))
        sketch = Sketch(chance.getrandbits(32), "en", vector, b"", {}, 1, (), (), ())
        url = f"http://site.test/{kind}-{number}"
        found.append(Candidate(sketch, chance.uniform(*relevances), url))
    return found


def kept(crawl, yes, no, cut_off=0.5):
    """How many unanswered pages of each kind."""
    examples = [(Example(p.page, p in yes, p.url), p.relevance) for p in yes + no]
    others = [page for page in crawl if page not in yes + no]
    feedback, _ = fit_feedback(examples, others, cut_off)
    urls = (p.url for p in others if feedback.apply(p.relevance, p.page, p.url) >= cut_off)
    return Counter(url.rpartition("/")[2].partition("-")[0] for url in urls)


RIGHT, STRAY = pages("right", 120, (0.55, 0.9)), pages("stray", 30, (0.55, 0.9))
MISSED, UNRELATED = pages("missed", 30, (0.1, 0.45)), pages("other", 120, (0.1, 0.45), "else")


@pytest.mark.parametrize("confirmed", [0, 1])
def test_striking_out_strays_drops_more_of_them_and_no_right_page(confirmed):
    found = kept(RIGHT + STRAY + UNRELATED, RIGHT[:confirmed], STRAY[:10])
    assert (found["right"], found["other"]) == (120 - confirmed, 0)
    assert found["stray"] < 15


def test_striking_out_pages_that_nothing_sets_apart_keeps_the_others():
    assert kept(RIGHT + UNRELATED, [], RIGHT[:5]) == {"right": 115}


def test_adding_missed_pages_brings_in_more_of_them_and_no_wrong_page():
    found = kept(RIGHT + MISSED + UNRELATED, MISSED[:10], [])
    assert (found["right"], found["other"]) == (120, 0)
    assert found["missed"] > 5


def test_that_holds_under_a_lower_cut_off_and_a_higher():
    unrelated = pages("other", 120, (0.02, 0.2), "else")
    right, stray = pages("right", 120, (0.31, 0.49)), pages("stray", 30, (0.31, 0.49))
    found = kept(right + stray + unrelated, [], stray[:10], cut_off=0.3)
    assert (found["right"], found["other"]) == (120, 0)
    missed, near = pages("missed", 30, (0.55, 0.78)), pages("near", 120, (0.55, 0.78))
    found = kept(pages("right", 120, (0.82, 0.95)) + missed + near, missed[:10], [], cut_off=0.8)
    assert found["near"] == 0 and found["right"] > 100


def test_where_most_kept_pages_are_wrong_the_likeliest_stay():
    likely, wrong = pages("likely", 100, (0.6, 0.8)), pages("wrong", 200, (0.6, 0.8))
    found = kept(likely + wrong + UNRELATED, likely[:4], likely[4:10] + wrong[:14] + UNRELATED[:6])
    assert list(found) == ["likely"]
    assert found["likely"] > 30
