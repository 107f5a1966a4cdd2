"""What is learned as a site's template, and what stays as the page's own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.markdown import markdown_pieces
from t2s_project.page.outline import FIXED, PROSE, Outline
from t2s_project.page.parse import parse_page
from t2s_project.page.template import Templates, learn
from tests.support.web import BIRDS, TAXES, prose

HEADERS = {"content-type": "text/html"}
SAID = "This very sentence is printed on a good many pages of the site, word for word."
PAGES = 12


def page(n, above="", lead="", middle="", end="", below=""):
    first, second = (f"<p>{prose(BIRDS, f'{n}{part}', 30)}</p>" for part in "ab")
    article = f"<article><h1>Notes {n}</h1>{lead}{first}{middle}{second}{end}</article>"
    return f"<body><div>{above}{article}{below}</div>"


def read(body, cutter=None):
    return parse_page("http://a.example/", body.encode(), HEADERS, cutter)


def template_of(bodies):
    return learn(read(body, lambda outline: []).outline for body in bodies)


def texts(bodies):
    template = template_of(bodies)
    return [read(body, template.cut).text for body in bodies]


def site(having=PAGES, **parts):
    return [page(n, **parts) if n < having else page(n) for n in range(PAGES)]


@pytest.mark.parametrize(
    ("having", "parts"),
    [
        (PAGES, {"end": f"<p>{SAID}</p>"}),
        (PAGES, {"lead": f"<p>{SAID}</p>"}),
        (PAGES, {"middle": f'<div class="x"><h3>Dear reader</h3><p>{SAID}</p></div>'}),
        (PAGES, {"middle": '<div class="x">The story goes on</div>'}),
        (PAGES, {"above": "<h1>The Moor Manual</h1>"}),
        (PAGES, {"end": f"<h2>Who we are</h2><p>{SAID}</p>"}),
        (PAGES, {"above": "<div>Small. Quiet. Deadly. Choose any three.</div>"}),
        (8, {"end": f"<p>{SAID}</p>"}),
        (5, {"end": f"<p><i>{SAID}</i></p>"}),
        (4, {"below": f'<div class="x">{SAID}</div>'}),
        (4, {"lead": '<div class="x"><a href="/t">Tell a friend</a></div>'}),
    ],
)
def test_what_is_cut(having, parts):
    bodies, clean = site(having, **parts), [read(body).text for body in site()]
    assert read(bodies[0]).text != clean[0]
    assert texts(bodies) == clean


@pytest.mark.parametrize(
    ("having", "parts"),
    [
        (PAGES, {"end": "<pre>import owls\nowls.count()</pre>"}),
        (PAGES, {"end": f'<div class="box warning"><p>{SAID}</p></div>'}),
        (PAGES, {"lead": f"<p><b>Caution:</b> {SAID}</p>"}),
        (PAGES, {"end": f'<div class="x"><h4>Warning</h4><p>{SAID}</p></div>'}),
        (PAGES, {"middle": f"<p>{SAID}</p>"}),
        (PAGES, {"lead": "<h2>Description</h2>", "middle": "<h2>Habits</h2>"}),
        (PAGES, {"lead": '<div class="x">Looks</div>', "middle": '<div class="x">Habits</div>'}),
        (PAGES, {"end": "<table><tr><th>Class<td>Aves<tr><th>Status<td>Common</table>"}),
        (PAGES, {"end": f"<p>{SAID}</p><pre>owls.count()</pre>"}),
        (PAGES, {"end": f"<p><b>Warning</b> {SAID}</p>"}),
        (PAGES, {"end": f"<p>Note: {SAID}</p>"}),
        (PAGES, {"end": f'<div class="alert">{SAID}</div>'}),
        (PAGES, {"end": "<p><code>owls --count</code></p>"}),
        (PAGES, {"lead": f"<p>{SAID} Run:</p><pre>owls</pre>"}),
        (PAGES, {"end": f"<p>4. {SAID}</p>"}),
        (PAGES, {"end": '<ul><li>2 cups <a href="/s">sunflower seed</a><li>1 lb suet</ul>'}),
        (PAGES, {"middle": "<h2>Habits</h2>", "end": f"<h2>Status</h2><p>{SAID}</p>"}),
        (9, {"end": '<p>Family: <a href="/t">Tytonidae</a></p>'}),
        (6, {"end": f'<div class="x">{SAID}</div>'}),
        (6, {"lead": f'<div class="x">{SAID}</div>'}),
        (3, {"below": f'<div class="x">{SAID}</div>'}),
    ],
)
def test_what_stays(having, parts):
    bodies = site(having, **parts)
    assert texts(bodies) == [read(body).text for body in bodies]


def test_the_values_of_a_field_and_short_items_stay():
    def facts(n):
        food = "".join(f"<li>{n % 2 + 1} spoons of {word}" for word in BIRDS[n % 3 : n % 3 + 6])
        return f'<ul class="food">{food}</ul><p class="size">{"Large" if n % 3 else "Small"}</p>'

    bodies = [page(n, end=facts(n)) for n in range(2 * PAGES)]
    assert texts(bodies) == [read(body).text for body in bodies]


@pytest.mark.parametrize(
    "group",
    [
        f"<ol><li>{SAID}<li>{{}}<li>Close the lid.</ol>",
        f"<dl><dt>owl<dd><p>{{}}<dt>timeout<dd><p>{SAID}</dl>",
        '<div class="row">{:.40}</div><div class="row">Lives 4 years</div>',
    ],
)
def test_a_repeated_item_among_the_pages_own_stays(group):
    bodies = [page(n, end=group.format(prose(TAXES, n, 12))) for n in range(PAGES)]
    assert texts(bodies) == [read(body).text for body in bodies]


def test_short_paragraphs_of_chinese_are_prose():
    own = [f"<p>{n}号池塘{'的许多鸟类每年秋天向南方迁徙过冬' * 3}。</p>" for n in range(6)]
    bodies = [f"<meta charset=utf-8>{each}<p>本文版权归本站所有。</p>" for each in own]
    assert texts(bodies) == [each[3:-4] for each in own]


@pytest.mark.parametrize(
    "opening",
    [
        "<h1>The Moor</h1><h1>{}</h1>",
        "<h1>{}</h1><p>By Jo</p><h1>Habits</h1>",
        "<h3>{}</h3>",
        '<meta property="og:title" content="{}">',
    ],
)
def test_a_shared_title_gives_way(opening):
    names = [f"Owl {n}" for n in range(4)]
    bodies = [f"<title>Home</title>{opening.format(n)}<p>{prose(BIRDS, n, 30)}" for n in names]
    assert [read(body, template_of(bodies).cut).title for body in bodies] == names


def test_the_facts_of_a_page_without_prose_stay():
    def profile(n):
        field = f'<div class="field"><a href="/f">{("Owls", "Herons")[n % 2]}</a></div>'
        facts = f'<p>Room {n}<p>Since 20{n}{field}<div class="at">{SAID}</div>'
        return f"<body><div><article><h1>Warden {n}</h1>{facts}</article></div>"

    bodies = [*site(3, end=f'<div class="at">{SAID}</div>'), *map(profile, range(PAGES))]
    assert texts(bodies) == [read(body).text for body in bodies]


@pytest.mark.parametrize("where", ["lead", "middle", "below"])
@pytest.mark.parametrize("item", ['<li><a href="/s">{}</a></li>', '<div class="item">{}</div>'])
def test_a_playlist_whose_stories_come_and_go(where, item):
    def playlist(n):
        items = "".join(item.format(prose(TAXES, n + m, 12)) for m in range(5))
        return f'<div class="queue"><h3>Up next</h3><ul>{items}</ul></div>'

    bodies = [page(n, **{where: playlist(n)}) for n in range(PAGES)]
    assert prose(TAXES, 0, 12) in read(bodies[0]).text
    assert texts(bodies) == [read(body).text for body in site()]


def test_a_headline_stays_though_an_index_repeats_it_and_its_byline_is_everywhere():
    byline = '<a href="/jo">By Josephine Warden, our own correspondent</a>'
    head = f'<div class="top"><h1>Notes N</h1><p>{byline}<p>{byline} on the moor</div>'
    bodies = [page(n).replace(f"<h1>Notes {n}</h1>", head.replace("N<", f"{n}<")) for n in range(9)]
    index = page(99, end="".join(f"<h2>Notes {n}</h2>" for n in range(9)))
    assert all(text.startswith("Notes") for text in texts([*bodies, index]))


def test_what_stands_beside_the_articles_leaves_the_pages_without_prose_too():
    bare = [f'<body><div><h1>Scores {n}</h1><p class="x">{SAID}</p></div>' for n in range(2)]
    assert texts([*site(below=f"<footer>{SAID}</footer>"), *bare])[-1] == "Scores 1"


def test_copies_versions_and_variants_of_a_page_teach_nothing():
    versions = [page(0, end=f"<p>Since release {n}. {SAID}</p>") for n in range(PAGES)]
    variants = [f'<h1>Nest box {n}</h1><p class="about">{SAID} {SAID}</p>' for n in range(PAGES)]
    for bodies in (versions, variants, [page(0)] * PAGES, [*versions, *site()[1:]]):
        assert texts(bodies) == [read(body).text for body in bodies]


@pytest.mark.parametrize(("tag", "stays"), [("small", False), ("i", True)])
def test_a_time_stamp_is_template_though_its_date_differs(tag, stays):
    bodies = [page(n, end=f"<p><{tag}>Due on May {n + 1}, 2020</{tag}></p>") for n in range(PAGES)]
    assert {"Due on" in text for text in texts(bodies)} == {stays}


def test_a_worker_learns_a_template_that_sets_in_late():
    templates = Templates({})
    bodies = [page(n, end=f"<p>{SAID}</p>" * (n >= 10)) for n in range(40)]
    *_, last = [read(body, templates.learn_and_cut) for body in bodies]
    assert SAID not in last.text


def test_a_worker_learns_each_site_apart_and_keeps_the_links():
    blurb = {"end": f'<p>{SAID} <a href="/give">Give</a></p>'}
    templates = Templates({})
    *_, last = (read(body, templates.learn_and_cut) for body in site(**blurb))
    assert SAID not in last.text and [link.url for link in last.links] == ["http://a.example/give"]
    body = page(0, **blurb).encode()
    assert SAID in parse_page("http://b.example/", body, HEADERS, templates.learn_and_cut).text
    body = page(PAGES - 1, **blurb).encode()
    pieces = markdown_pieces(last.url, body, HEADERS, last.outline.same_cut)
    assert len(pieces) == 3


LINES = st.lists(
    st.tuples(st.integers(0, 12), st.integers(0, 2), st.integers(0, FIXED)), max_size=8
)


@given(st.lists(LINES, min_size=4, max_size=12))
def test_code_and_lines_of_one_page_alone_are_never_cut(pages):
    def outline(n, lines):
        texts, places, roles = zip(*lines, (100 + n, 0, PROSE), strict=True)
        return Outline(
            0, [text << 8 for text in texts], [*places], [120] * len(texts), [*roles], []
        )

    outlines = [outline(n, lines) for n, lines in enumerate(pages)]
    template = learn(outlines)
    for each in outlines:
        assert all(each.roles[n] != FIXED and each.texts[n] < 100 << 8 for n in template.cut(each))
