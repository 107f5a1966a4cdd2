"""Which pages a batch asks about."""

from collections import Counter

from t2s_project.scoring.topic.feedback import Candidate, Example, fit_feedback
from t2s_project.scoring.topic.questions import most_telling, sampling_key
from t2s_project.scoring.topic.sketch import UNIT, Sketch


def folder(place, size, relevance):
    """Pages that share no word, so that only their URLs tell them apart."""
    urls = [f"http://{place}/{n}" for n in range(size)]
    sketches = (Sketch(0, "en", {url: UNIT}, b"", {}, 1, (), (), ()) for url in urls)
    return [Candidate(page, relevance, url) for page, url in zip(sketches, urls, strict=True)]


def asked(pool, count, answered=()):
    return [pool[place] for place in most_telling(pool, answered, 0.5, count)]


def test_a_batch_does_not_teach_that_one_site_means_yes():
    right, wrong = folder("a.test/x", 60, 0.5), folder("a.test/y", 60, 0.35)
    elsewhere = folder("b.test/z", 60, 0.65)
    batch = asked(pool := right + wrong + elsewhere, 24)
    places = Counter(page.url.split("/")[3] for page in batch)
    assert min(places[name] for name in "xyz") >= 3
    examples = [(Example(p.page, p in right, p.url), p.relevance) for p in batch]
    feedback, _ = fit_feedback(examples, [], 0.5)
    assert [p for p in pool if feedback.apply(p.relevance, p.page, p.url) >= 0.5] == right


def test_a_batch_also_asks_about_pages_that_are_kept_with_confidence():
    pool = folder("a.test/near", 100, 0.4) + folder("a.test/sure", 100, 0.9)
    assert sum("/sure/" in page.url for page in asked(pool, 24)) >= 4


def test_it_turns_from_what_has_been_answered():
    one, other = folder("a.test/x", 30, 0.5), folder("b.test/x", 20, 0.5)
    assert asked(one[5:] + other, 1)[0] in one
    assert asked(one[5:] + other, 1, answered=one[:5])[0] in other


def test_a_small_pool_is_asked_whole_and_once():
    assert sorted(most_telling(folder("a.test", 3, 1.0), [], 0.5, 30)) == [0, 1, 2]
    assert most_telling([], [], 0.5, 5) == []


def test_a_large_crawl_s_pool_is_not_all_of_its_most_doubtful_kind():
    pages = folder("a.test", 3000, 0.5) + folder("b.test", 3000, 0.7)
    pages += folder("c.test", 3000, 0.001)
    pool = sorted(pages, key=lambda page: sampling_key(page.url, page.relevance, 0.5, 30))[:600]
    sites = Counter(page.url.split("/")[2] for page in pool)
    assert sites["a.test"] > sites["b.test"] > 100 > 10 > sites["c.test"]
