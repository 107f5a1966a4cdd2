"""The final verdict on which stored pages are copies."""

import random
import time
import tracemalloc

import pytest
from msgspec import msgpack

from t2s_project.clusters.duplicates import mark_duplicates
from t2s_project.config.spec import TopicSpec
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.model import CrawlInfo
from t2s_project.store.records import Record, pack_body, pack_text
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import DuplicateIndex
from tests.page.test_language import TEXTS
from tests.support.marks import mark_of
from tests.support.web import BIRDS, prose

SITE = "http://site.test"
TOPIC = msgpack.encode(
    Topic(spec=TopicSpec(query="birds", language="en"), phrases=(), alternatives=())
)
TOP, END = ("\n".join(prose(BIRDS, f"{half}{n}", 60) for n in range(8)) for half in "ab")
TEXT = f"Owls\n{TOP}\n{END}"
PLACES = ["Owls\n{0}\n" + f"{TOP}\n{END}", f"Owls\n{TOP}\n{{0}}\n{END}", f"{TEXT} {{0}}"]


@pytest.fixture
def copies(tmp_path):
    """Of pages by path, each a text or a record's fields. Each call is another run."""

    def marked(pages):
        with Store.open(tmp_path, create=True) as store:
            store.save_crawl(CrawlInfo("c", "birds", TOPIC))
            store.database.write("UPDATE results SET model = 1")  # as the last filing would
            store.add("c", [record(path, page) for path, page in pages.items()])
            mark_duplicates(store, "c")
            found = {page.url: page.duplicate_of for page in store.pages("c") if page.duplicate_of}
        return {url.removeprefix(SITE): of.removeprefix(SITE) for url, of in found.items()}

    def record(path, page):
        fields = {"title": "Owls", "text": TEXT} | (
            {"text": page} if isinstance(page, str) else page
        )
        mark = mark_of(url=SITE + path, title=fields["title"], text=fields["text"])
        fields["text"] = pack_text(fields["text"])
        fields |= {"digest": mark.digest, "fingerprint": mark.packed}
        return Record(url=SITE + path, fetched_at=time.time(), **fields)

    return marked


@pytest.mark.parametrize("place", PLACES, ids=["top", "middle", "end"])
@pytest.mark.parametrize(
    "pair",
    [
        ("A permit covers 5 birds.", "A permit covers 12 birds."),
        ("It costs 1.25 a day.", "It costs 12.5 a day."),
        ("It was 3 degrees.", "It was -3 degrees."),
        ("Profit | 400", "Profit | (400)"),
        ("The grade is A.", "The grade is A-."),
        ("Open | \nHide | 1\nShut | \nPond | 2", "Open | \nPond | 2\nShut | \nHide | 1"),
        ("It costs $9.", "It costs €9."),
        ("We meet on 3 March.", "We meet on 3 May."),
        ("The warden is Ann Lee.", "The warden is Bo Chan."),
        ("The hide is open.", "The hide is not open."),
        ("Die Hütte ist nicht offen.", "Die Hütte ist offen."),
        ("观鸟屋开放。", "观鸟屋不开放。"),
        ("Colour: red", "Colour: blue"),
        ("", "Sold out"),
        ("Small\n5\nLarge\n9", "Small\n9\nLarge\n5"),
        ("Owl | ✓ |", "Owl | | ✓"),
        ("Visitors | 1,200", "Visitors | 3,400"),
        ("Dinner is served at 18:00.", "Dinner is served at 19:00."),
        ("No visitors on Monday", "No visitors on Friday"),
        ("Printed in 1850", "Printed in 1871"),
        ("The film had 900 views.", "The film had 20 views."),
        ("Hosted by Ann Lee", "Hosted by Bo Chan"),
        tuple("\n".join(f"Film {n}, {n * k} views" for n in range(9)) for k in (2, 3)),
    ],
)
def test_other_facts_make_no_copy(copies, pair, place):
    texts = {"/a": place.format(pair[0]), "/b": place.format(pair[1])}
    assert copies(texts) == {}
    index = DuplicateIndex()
    for url, text in texts.items():
        assert index.find_original(url, mark_of(url=url, text=text)) is None


@pytest.mark.parametrize("place", PLACES, ids=["top", "middle", "end"])
@pytest.mark.parametrize(
    "pair",
    [
        ("Served at 10:02:11", "Served at 10:02:59"),
        (
            "Page generated on Fri, 01 Jan 2027 5:02 GMT.",
            "Page generated on Sat, 02 Jan 2027 6:00 GMT.",
        ),
        ("Rendered in 0.02 seconds by web-3.", "Rendered in 0.31 seconds by web-7."),
        ("2027-01-01T10:02:11Z", "2027-01-01T10:02:59Z"),
        ("This page has been viewed 1,204 times.", "This page has been viewed 1,205 times."),
        ("Views: 17", "Views: 18"),
        ("You are visitor no. 17", "You are visitor no. 18"),
        ("By Ann Lee · 3 hours ago · 17 views", "By Ann Lee · 4 hours ago · 18 views"),
        ("By Ann Lee", "By Ann Lee | 18 views"),
        ("Print this page", "Printed from http://site.test/a on 3 May 2027"),
        ("", "This is a mirror of the Moor Raptor Club."),
        ("A caption that the print view lacks.", ""),
        ("\nOwl | 3\nTit | 9", "\nTit | 9\nOwl | 3"),
        ("It's the “barn” owl.", "It’s the barn owl"),
    ],
)
def test_true_copies(copies, pair, place):
    assert copies({"/a": place.format(pair[0]), "/b": place.format(pair[1])}) == {"/b": "/a"}


@pytest.mark.parametrize(
    ("titles", "is_copy"),
    [
        (("Owls - Club", "Mirror: Owls"), True),
        (("Owls", "Owls (print view)"), True),
        (("Red feeder | Shop", "Blue feeder | Shop"), False),
        (("Counts - 2023", "Counts - 2024"), False),
    ],
)
def test_one_text_under_two_titles(copies, titles, is_copy):
    pages = {f"/{n}": {"title": title, "text": TOP} for n, title in enumerate(titles)}
    assert bool(copies(pages)) == is_copy


@pytest.mark.parametrize(
    "paths",  # the newest first
    [
        "/docs/latest/a /docs/stable/a /docs/1.0/a /docs/2.0/a",
        "/en/stable/a /en/dev/a /en/9.1/a",
        "/1.10/a /1.9/a /1.10rc1/a",
        "/api/v10/a /api/v2/a /api/v1/a",
        "/docs/15/a /docs/9.6/a",
        "/3.x/a /3.4/a /2.x/a",
        "/a?version=10&x=1 /a?version=9&x=1",
        "/a?x=1&v=1.10 /a?x=1&v=1.9",
        "/tool-2.0.1/a /tool-2.0/a",
        "/guide-1.10.html /guide-1.9.html",
        "/docs/a /docs/2.0/a",
        "/version-10/a /version-2/a /version-1/a",
    ],
)
def test_of_versions_the_newest_is_kept(copies, paths):
    newest, *older = paths.split()
    assert copies(dict.fromkeys([*older, newest], TEXT)) == dict.fromkeys(older, newest)


def test_a_versions_own_label_is_no_other_fact_but_its_figures_are(copies):
    pages = {f"/{v}/a": f"{TEXT}\nVersion {v}" for v in ("1.0", "2.0")}
    assert copies(pages | {"/0.9/a": f"{TEXT}\nIt covers 5."}) == {"/1.0/a": "/2.0/a"}


def test_a_canonical_url_chooses_among_names_and_pages_but_not_an_old_version(copies):
    stable, old = ({"canonical": f"{SITE}/docs/{name}/a"} for name in ("stable", "1.0"))
    pages = {"/docs/latest/a": stable, "/docs/stable/a": {}, "/docs/1.0/a": {}, "/p": old}
    assert set(copies(pages).values()) == {"/docs/stable/a"}


def test_copies_are_found_among_thousands_of_like_pages(copies):
    chance, started = random.Random(1), time.process_time()
    pages = {f"/{n}": f"{TOP[:1500]}\nCount | {n}" for n in range(2000)}
    copied = {f"/print{path}": path for path in chance.sample(sorted(pages), 50)}
    prints = {path: f"{pages[of]}\n{chance.randrange(99)} views" for path, of in copied.items()}
    assert copies(pages | prints) == copied
    assert time.process_time() - started < 30


def chapter(name, paragraphs=4):
    text = "\n".join([name, *(prose(BIRDS, f"{name}{n}", 30) for n in range(paragraphs))])
    return {"title": name, "text": text}


CHAPTERS = {f"/{name}": chapter(name) for name in ("Jays", "Kites", "Tits")}
BOOK = "\n".join(["Handbook", *(page["text"] for page in CHAPTERS.values())])


def test_a_compilation_is_a_copy_while_its_parts_hold_all_of_it(copies):
    book = {"/all": {"title": "Handbook", "text": BOOK}}
    assert copies(book | {path: CHAPTERS[path] for path in ("/Jays", "/Kites")}) == {}
    assert copies({"/Tits": CHAPTERS["/Tits"]}) == {"/all": "/Jays"}
    assert copies({"/new": chapter("Larks")}) == {"/all": "/Jays"}
    assert copies({"/Kites": chapter("Kites", 3)}) == {}


def test_a_compilation_with_a_fact_of_its_own_stays(copies):
    assert copies(CHAPTERS | {"/all": {"title": "Handbook", "text": f"{BOOK}\nIt costs $9."}}) == {}


LINES = TEXT.split("\n")


@pytest.mark.parametrize(
    ("lines", "fields", "is_copy"),
    [
        (LINES[:3], {}, True),
        ([*LINES[:3], "Read more"], {"title": "Owls | Mobile"}, True),
        (["Owls", *LINES[9:]], {}, True),
        (LINES[1::3], {"canonical": f"{SITE}/whole"}, True),
        ([*LINES[:3], "The hide is shut."], {}, False),
        (["Owls", LINES[7]], {}, False),
        (["Owls", *LINES[1::3]], {}, False),
        (["Barn owls", *LINES[1:5]], {"title": "Barn owls"}, False),
    ],
)
def test_an_excerpt_is_an_unbroken_piece_under_the_same_heading(copies, lines, fields, is_copy):
    found = copies({"/whole": TEXT, "/p": {"text": "\n".join(lines), **fields}})
    assert found == ({"/p": "/whole"} if is_copy else {})


def edition(language, *links, text=None):
    head = "".join(f'<link rel=alternate hreflang={code} href="{to}">' for code, to in links)
    body = pack_body(f"<html lang={language}>{head}<p>{TEXTS[language]}".encode())
    text, outlinks = text or f"{TEXTS[language]}\n" * 2, [SITE + to for _, to in links]
    return {"language": language, "text": text, "body": body, "outlinks": outlinks}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "pages",
    [
        {"/en/owl": edition("en"), "/de/owl": edition("de")},
        {"/owl": edition("en"), "/owl?lang=de": edition("de")},
        {"/owl": edition("en", ("de", "/eule")), "/eule": edition("de", ("en", "/owl"))},
        {
            "/en/owl": edition("en", text=f"Chapter 1. Owls\n{TOP}"),
            "/de/owl": edition("en", text=f"Zurück zur Übersicht\nKapitel 1. Eulen\n{TOP}"),
        },
    ],
)
def test_a_translation_is_a_copy_whichever_comes_first(copies, pages, order):
    (first, early), (second, late) = list(pages.items())[::order]
    assert copies({first: early}) == {}
    original, translation = pages
    assert copies({second: late}) == {translation: original}


@pytest.mark.parametrize(
    "other",
    [
        {"/de/uhu": edition("de")},
        {"/de/uhu": edition("de", ("en", "/en/"))},
        {"/de/owl": edition("de", text=TEXTS["de"] * 30)},
        {"/de/owl": edition("de", text=f"{TEXTS['de']} 1850, 1871, 1902")},
        {"/de/owl": edition("en", text=f"{TEXTS['en']}\nOur office is in Berlin.\n" * 2)},
        {"/de/owl": edition("en", text=f"{TEXTS['en']}\nZurück, weiter\nPrice: 12\n" * 2)},
    ],
)
def test_a_page_that_says_more_is_no_translation(copies, other):
    front = edition("en", text=TOP)
    assert copies({"/en/": front, "/en/owl": edition("en"), **other}) == {}


def test_editions_may_number_their_own_pages(copies):
    assert copies({"/en/news/12": edition("en"), "/de/news/12": edition("de")}) == {}


def test_pages_that_share_nothing_take_little_memory(copies, tmp_path):
    """A million must fit beside a worker in 1 GB."""
    words, count = [f"{a}{b}{c}ix" for a in "bdfgklm" for b in "aeiou" for c in "nprstvz"], 1500
    texts = ("\n".join(prose(words, f"{page} {n}", 24) for n in range(4)) for page in range(count))
    assert copies({f"/{page}": text for page, text in enumerate(texts)}) == {}
    with Store.open(tmp_path) as store:
        tracemalloc.start()
        try:
            mark_duplicates(store, "c")
            assert tracemalloc.get_traced_memory()[1] < 500 * count
        finally:
            tracemalloc.stop()
