"""A page's folders, breadcrumbs and tags as evidence of its subject."""

import pytest

from t2s_project.page.document import SiteLabels
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from tests.support.web import html
from tests.topic.pages import BIRD, SITE, TAX, Reader, page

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


def test_a_folder_may_run_the_querys_words_together():
    reader = Reader("college sports")
    assert relevance(reader, "/collegesports/a") == relevance(reader, "/college-sports/a") > 0.5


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


def test_a_good_folder_speaks_for_a_page_and_a_poor_one_not_against_it():
    reader = Reader("birds")
    pages = {
        f"{SITE}/{name}/{n}": text for name, text in {"a": BIRD, "b": TAX}.items() for n in range(5)
    }
    around = Neighbourhoods(list(pages), reader.scorer.model)
    for url, text in pages.items():
        around.add(url, reader.sketch(text), ())
    good, *_, poor = around.features()["folder"]
    assert good > 0.2 and poor == 0


LINKS = '<a href="/">The Herald</a> > <a href="/c/1">Sports</a> > <a href="/c/2">Colleges</a>'
TRAIL = f'<nav aria-label="Breadcrumb">{LINKS} > <a href="/p/7">A late win</a></nav>'
DECLARED = """<script type="application/ld+json">{"@type": "BreadcrumbList", "itemListElement": [
{"position": 2, "item": {"@id": "/c/2", "name": "Colleges"}}, {"name": 5, "item": "/c/9"}, 3,
{"position": 1, "name": "Sports", "item": "/c/1"}, {"name": "\\ud800", "item": "/x"}]}</script>"""
ITEMS = "".join(
    f'<li class="breadcrumb-item"><a href="/docs/{name}">{name}</a></li>'
    for name in ("Home", "Sports", "Colleges")
)
SECTIONS = "Sports", "Colleges"


def tags(*names):
    return "".join(f'<a rel="category tag" href="/t/{name}">{name}</a>' for name in names)


@pytest.mark.parametrize(
    ("markup", "labels"),
    [
        (TRAIL, SiteLabels(SECTIONS, (), "The Herald")),
        (DECLARED, SiteLabels(SECTIONS)),
        (f'<ol class="breadcrumb">{ITEMS}</ol>', SiteLabels(SECTIONS)),
        (f"<nav>{LINKS}</nav><p>Serve with breadcrumbs.</p>", SiteLabels()),
        (f'<div class="has-breadcrumbs">{TRAIL}<p>{tags("a")}</p></div>', None),
        (tags(*SECTIONS), SiteLabels((), SECTIONS)),
        (tags(*"abcdefghijklmn"), SiteLabels()),
        ('<meta property="article:section" content="Sports">', SiteLabels(("Sports",))),
        ('<meta property="article:tag" content="Sports">', SiteLabels((), ("Sports",))),
        ('<meta property="og:site_name" content="The Herald">', SiteLabels(site="The Herald")),
    ],
)
def test_the_labels_in_markup(markup, labels):
    labels = labels or SiteLabels(SECTIONS, ("a",), "The Herald")
    assert page(f"{markup}<p>{STORY}</p>", url=f"{SITE}/p/7").labels == labels


def test_breadcrumbs_count_as_folders_do_and_tags_and_names_for_less():
    reader, name = (
        Reader("college sports"),
        '<meta property="og:site_name" content="College Sports">',
    )
    marks = "", f"<footer>{tags(*SECTIONS)}</footer>", name, TRAIL
    plain, tagged, named, filed = (relevance(reader, "/p/7", f"{m}<p>{STORY}</p>") for m in marks)
    assert plain < tagged == named < filed == relevance(reader, "/sports/colleges/7")


@pytest.mark.parametrize(
    ("title", "opening", "name"),
    [
        ("A late win | The Herald", "<h1>A late win</h1>", "The Herald"),
        ("A late win – Town - The Herald", "<h1>A Late Win</h1>", "Town | The Herald"),
        ("Hawks - Scores", "<h1>Scores</h1>", ""),
        ("Blog | A late win", "<h1>Blog</h1>", ""),
        ("Q - Late Wins", "<p>A quiet night.</p>", ""),
        ("A late win | The Herald", '<meta property="og:site_name" content="The Herald">', None),
        ("Review - A late win", "", ""),
        ("Review - A late win", "<h1>Review: a late win</h1>", ""),
        ("Hawks - The Herald", "<p>From The Herald</p>", ""),
    ],
)
def test_the_sites_name_in_a_title(title, opening, name):
    name, markup = "The Herald" if name is None else name, f"{opening}<p>{TAX}</p>"
    assert page(markup, title, f"{SITE}/p/7").labels == SiteLabels((), (), name, bool(name))
    assert not page(markup, title, f"{SITE}/").labels.is_in_title


def test_a_clubs_name_does_not_put_its_short_notices_on_topic():
    reader, club = Reader("women in computing"), "Women in Computing Club"
    notice = "<h1>Potluck</h1><p>Bring a dish to the park on Friday, and meet the members.</p>"
    talk = "<h1>Panel</h1><p>Three women in computing tell of their careers in software.</p>"
    assert not reader.assess(notice, f"Potluck | {club}", url=f"{SITE}/a").on_topic
    assert reader.assess(notice, f"Potluck for the {club}", url=f"{SITE}/a").on_topic
    assert reader.assess(talk, f"Panel | {club}", url=f"{SITE}/a").on_topic


def test_a_site_that_is_named_for_the_topic_speaks_for_its_links():
    reader, body = Reader("birds"), f'<h1>Our accounts</h1><p>{TAX} <a href="/b">Next</a></p>'
    named, plain = (
        reader.assess(body, f"Our accounts | {name}", url=f"{SITE}/a")
        for name in ("Bird Club", "Chess Club")
    )
    assert not named.on_topic and named.promise == named.links[0][1].page > 0.5
    assert plain.promise == plain.links[0][1].page == plain.relevance < 0.5


def test_the_store_keeps_them_for_another_query(shell, serve):
    web = serve({"/p/7": html("A win", STORY).replace("<main>", f"{TRAIL}<main>")})
    shell.crawl("--seed", web.url("/p/7"), "--max-pages=1", query="football games")
    shell.t2s("rejudge", "college sports")
    said = " ".join(shell.t2s("explain", web.url("/p/7")).out.split())
    assert "On topic" in said and "Sports, Colleges'" in said
