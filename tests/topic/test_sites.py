"""A site that is all about the topic, in other words than the query."""

import pytest

from t2s_project.scoring.scorer import KEPT_SAMPLES
from t2s_project.scoring.topic.feedback import Example
from tests.support.web import TAXES, html, prose, redirect
from tests.topic.pages import Reader

QUERY = "support for people with disabilities"
CARE = "children families therapy care nurses parents caregivers medical needs services".split()
PLAIN = "disabilities support people disabilities wheelchair autism caregivers parents".split()
JOBS = "salary vacancy payroll recruitment resume interview employer pension overtime".split()
HOME, NAME = "http://care.example/", "Therapy and care for children"
FRONT = prose(CARE, "front")
OWN = prose(CARE, "own")
SAID = "its site is about the topic, and it is like"


def learned(title=NAME, front=FRONT, later=0, **options):
    """A reader that has seen some pages of each kind, a front page, and then `later` others."""
    reader = Reader(QUERY, **options)

    def samples(words, numbers):
        pages = ((prose(words, n), f"http://other.example/{words[0]}/{n}") for n in numbers)
        return [reader.assess(text, url=url).sample for text, url in pages]

    first = samples(PLAIN, range(60 if later else 12)) + samples(TAXES, range(60 if later else 12))
    reader.scorer.learn([*first, reader.assess(front, title, url=HOME).sample])
    if later:
        reader.scorer.learn(samples(TAXES, range(100, 100 + later)))
    return reader


def gain(reader, text=OWN):
    inside, outside = (reader.assess(text, url=f"{site}a") for site in (HOME, "http://b.example/"))
    return inside.relevance - outside.relevance


def test_it_rescues_its_pages_but_not_its_job_adverts():
    reader = learned()
    assert gain(reader) > 0.15
    assert gain(reader, prose(JOBS, "jobs")) < 0.01


@pytest.mark.parametrize(
    "changed",
    [{"title": "Welcome to our town"}, {"front": prose(TAXES, "front")}, {"adapt": "off"}],
    ids=["another name", "another text", "no adaptation"],
)
def test_what_rescues_nothing(changed):
    assert gain(learned(**changed)) == 0


def test_a_long_crawl_does_not_forget_it():
    """Its words come to count on any site, so it is left with less to add."""
    short, long = learned(), learned(later=2 * KEPT_SAMPLES)
    first, last = (reader.assess(OWN, url=f"{HOME}a").relevance for reader in (short, long))
    assert last > first - 0.02 and gain(long) > 0.05


@pytest.mark.parametrize("said", [True, False])
def test_an_answer_about_the_front_page_keeps_or_ends_it(said):
    reader = learned()
    reader.scorer.teach([Example(reader.sketch(FRONT, NAME), said, HOME)])
    assert list(reader.scorer.model.state.sites) == ["care.example"] * said


@pytest.mark.parametrize("is_late", [False, True], ids=["two workers", "after a resume"])
def test_a_crawl_keeps_its_pages_and_says_why(shell, serve, is_late):
    texts = {f"/plain{n}": prose(PLAIN, n) for n in range(15)}
    texts |= {f"/tax{n}": prose(TAXES, n) for n in range(15)}
    own = {f"/own{n}": prose([*CARE, *"forms hours offices".split()], n) for n in range(4)}
    own["/jobs"] = prose(JOBS, 0)
    pages = {path: html("Notes", text) for path, text in (texts | own).items()}
    web = serve(pages, hosts=2)
    seeds = [*map(web.url, texts), *(web.url(path, 1) for path in own)]
    (shell.folder / "seeds").write_text("\n".join(seeds))
    options = "--seeds", "seeds", "--scope", web.url("/"), "--scope", web.url("/", 1)
    if is_late:
        shell.crawl(*options, query=QUERY)
        assert not any(shell.stored()[path].on_topic for path in own)
    web.pages["127.0.0.2/start"] = redirect("/index.html")
    web.pages["127.0.0.2/index.html"] = html(NAME, FRONT)
    more = () if is_late else ("--workers=2",)
    shell.crawl(*options, "--seed", web.url("/start", 1), *more, query=QUERY)
    stored = shell.stored()
    assert [stored[path].on_topic for path in own] == [True] * 4 + [False]
    assert SAID in " ".join(shell.t2s("explain", web.url("/own0", 1)).out.split())
    assert "but it is unlike" in " ".join(shell.t2s("explain", web.url("/jobs", 1)).out.split())
