"""For someone who watches a subject: causes of changes, pages' own dates, one feed, a digest."""

import json
import time
from datetime import UTC, datetime

import feedparser
import lxml.html
import pytest

from t2s_project.cli.main import main
from t2s_project.errors import InputError
from t2s_project.export.feeds import export
from t2s_project.export.folder import FeedOptions
from t2s_project.scoring.placement import Placement
from t2s_project.store.records import Visit
from t2s_project.store.rights import amend_policies


def rows(out):
    lines = (line for path in out.rglob("*.jsonl") for line in path.read_text().splitlines())
    return {row["title"]: row for row in map(json.loads, lines)}


@pytest.fixture
def since(store, record):
    """The time after which the site has changed four pages, and T2S its mind about two."""
    names = "same", "rewritten", "redated", "deleted", "moved", "dropped"
    store.add("birds", [record(name) for name in names])
    store.mark_shown()
    time.sleep(0.01)
    since = time.time()
    time.sleep(0.01)
    now = {"fetched_at": time.time()}
    store.add("birds", [record("moved", **now), record("dropped", **now), record("same", **now)])
    store.add("birds", [record("rewritten", text="Birds fly south.", **now)])
    store.add("birds", [record("redated", date="2020-01-01", **now)])
    store.add("birds", [record("<b>fresh", ("Owls",), "Owls <hunt> at night.", **now)])
    store.add("birds", [Visit(url="https://example.org/deleted", result="gone", **now)])
    store.settle("birds")
    moved, dropped = (store.find("birds", f"https://example.org/{n}").filing for n in names[4:])
    store.update(
        "birds", [moved._replace(placement=Placement(("Owls",))), dropped._replace(on_topic=False)]
    )
    return since


def test_a_change_says_whose_it_is(store, out, since):
    export(store, "birds", out, since=since)
    assert {title: (row["change"], row["cause"]) for title, row in rows(out).items()} == {
        "<b>fresh": ("new", "site"),
        "rewritten": ("changed", "site"),
        "redated": ("changed", "site"),
        "deleted": ("gone", "site"),
        "moved": ("changed", "judgement"),
        "dropped": ("gone", "judgement"),
    }


def test_reading_a_released_pages_rights_is_no_change_of_its_site(store, record, out):
    store.add("birds", [record("moved")])
    store.database.write("UPDATE pages SET stated = NULL, opt_outs = 'unknown:page'")
    since = time.time()
    time.sleep(0.01)
    page = store.find("birds", "https://example.org/moved")
    amend_policies(store, "birds", {"https://example.org": {"robots": []}})
    store.update("birds", [page.filing._replace(placement=Placement(("Owls",)))])
    assert store.page(page.id).opt_outs != page.opt_outs
    export(store, "birds", out, since=since)
    assert rows(out)["moved"]["cause"] == "judgement"


def test_the_digest_lists_the_news_by_cluster(store, since, capsys):
    def digest(*more):
        assert main(["report", "--data", str(store.data), "--out", "-", "--since", *more]) == 0
        return lxml.html.fromstring(capsys.readouterr().out)

    page = digest(when := datetime.fromtimestamp(since, UTC).isoformat())
    assert [heading.text.strip() for heading in page.iter("h2")] == ["Owls", "Science / Birds"]
    assert "1 new, 2 changed, 1 gone" in " ".join(page.text_content().split())
    assert "<b>fresh" in page.text_content() and "Owls <hunt> at night." in page.text_content()
    assert len(digest(when, "--published-since", "2019").xpath("//tr")) == 1
    assert "nothing new" in digest("2999-01-01").text_content()


@pytest.mark.parametrize(
    ("when", "titles"),
    [
        ("2009", "old day noon"),
        ("2024-03-09", "day noon"),
        ("2024-03-09T10:00", "day noon"),
        ("2024-03-09T10:00:01", "day"),
        ("2024-03-10", ""),
    ],
)
def test_pages_are_chosen_by_their_own_dates(store, record, out, when, titles):
    dates = {"old": "2009-05-01", "day": "2024-03-09", "noon": "2024-03-09T12:00:00+02:00"}
    store.add("birds", [record("undated"), *(record(n, date=d) for n, d in dates.items())])
    export(store, "birds", out, options=FeedOptions(published_since=when))
    assert rows(out).keys() == set(titles.split())


def test_one_atom_feed_holds_all_clusters_with_their_own_dates(store, record, out):
    one = FeedOptions(one_file=True)
    export(store, "birds", out, "atom", one)
    empty = feedparser.parse(out / "all.atom")
    store.add("birds", [record("old", date="2009-05-01"), record("undated", ("Owls",))])
    export(store, "birds", out, "atom", one)
    feed = feedparser.parse(out / "all.atom")
    assert (empty.bozo, feed.bozo, empty.entries, empty.feed.id) == (0, 0, [], feed.feed.id)
    assert {(entry.category, entry.published) for entry in feed.entries} == {
        ("Science/Birds", "2009-05-01T00:00:00Z"),
        ("Owls", "1970-01-01T00:16:40Z"),
    }
    with pytest.raises(InputError, match="a file for each page"):
        export(store, "birds", out, "markdown", one)


@pytest.mark.parametrize("more", [{}, {"chunks": 100}])
def test_an_empty_csv_has_its_header(store, record, out, more):
    def header():
        export(store, "birds", out, "csv", FeedOptions(one_file=True, **more), since=0)
        return sorted((out / "all.csv").read_text().splitlines()[0].split(","))

    empty = header()
    store.add("birds", [record("owl")])
    assert empty == header()
