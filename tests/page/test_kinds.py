"""Articles, listings and stubs; and the text of pages that show none."""

import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.markdown import to_markdown
from t2s_project.page.parse import parse_page
from tests.support.web import BIRDS, prose

HEADERS = {"content-type": "text/html; charset=utf-8"}
FIRST, SECOND, OTHER = (prose(BIRDS, seed, 40) for seed in range(3))
JSON_LD = '<script type="application/ld+json">{}</script>'
APP = '<div id="root"></div><noscript>You need to enable JavaScript to run this app.</noscript>'


def markup(body, title="Owls | Bird Club", head="", classes=""):
    return f'<title>{title}</title>{head}<body class="{classes}">{body}'.encode()


def parsed(body, path="/owls", **parts):
    return parse_page(f"http://club.test{path}", markup(body, **parts), HEADERS)


def times(count, entry):
    return "".join(entry.format(n=n, text=prose(BIRDS, n, 30)) for n in range(count))


HEADLINE = '<h2><a href="/post/{n}">The heron of pond {n}</a></h2>'
FILES = times(4, '<a href="{n}.txt">{n}.txt</a>   2024-01-0{n} 10:00  12K\n')
LISTINGS = {
    "teasers": (times(4, HEADLINE + "<p>{text}</p>"), {}),
    "teasers with headers": (times(4, f"<article><header>{HEADLINE}</header><p>{{text}}</p>"), {}),
    "teasers cut short": (times(4, '<div><a href="/{n}">Heron {n}</a></div><p>{text}…</p>'), {}),
    "cards": (times(4, '<a href="/{n}"><h3>A heron {n}</h3><p>{text}</p></a>'), {}),
    "cards with kickers": (
        times(9, '<a href="/{n}"><p>Ponds</p><h2>The heron of pond {n}</h2></a><p>{text}</p>'),
        {},
    ),
    "a tag in German": (
        times(5, '<p><a href="/{n}">Reiher {n}</a> {text}'),
        {"title": "Schlagwort: R"},
    ),
    "a directory titled by its path": (f"<pre>{FILES}</pre>", {"title": "/data/"}),
    "bare links": (times(9, '<li><a href="/{n}">The heron of pond {n}</a> 2024'), {}),
    "a tag with one post": (times(1, HEADLINE + "<p>{text}</p>"), {"path": "/tag/herons"}),
    "a tag by its address, with an introduction": (
        f"<p>{OTHER}</p>" + times(4, HEADLINE + "<p>{text}</p>"),
        {"path": "/tags/herons"},
    ),
    "a tag with an introduction": (
        f"<p>{OTHER}</p>" + times(5, '<li><a href="/{n}">Heron {n}</a> {text}'),
        {"title": "Tag: herons"},
    ),
    "whole posts": (times(2, HEADLINE + "<p>{text}</p>" * 9), {"classes": "archive category"}),
    "a directory": (f"<pre>{FILES}</pre>", {"title": "Index of /data", "path": "/data/?C=M;O=A"}),
    "Python's": (
        times(2, '<li><a href="{n}.pdf">{n}.pdf</a>'),
        {"title": "Directory listing for /"},
    ),
}
ARTICLES = {
    "one sentence": ("<p>Barn owls hunt voles over the marsh at night.</p>", {}),
    "one in Chinese": ("<p>许多鸟类每年秋天向南方迁徙过冬。</p>", {}),
    "a sentence and links": (
        "<p>We have counted the herons of these ponds since 1990.</p>"
        + times(30, '<li><a href="/{n}">The heron of pond {n}</a>'),
        {},
    ),
    "a bibliography": (times(9, '<li>Ash, B. (199{n}). <a href="/{n}">Herons {n}</a>. Ibis.'), {}),
    "one under headings": (times(9, HEADLINE + "<p>B. Ash and C. Elm. Ibis, pp. 1-{n}.</p>"), {}),
    "papers": (times(9, '<li><a href="/{n}.pdf">The heron of pond {n}</a>'), {}),
    "a reading list": (times(9, '<li><a href="http://ibis.test/{n}">Herons {n}</a>'), {}),
    "results": ("<table>" + times(9, '<tr><td><a href="/{n}">Pond {n}</a><td>3{n}<td>1990'), {}),
    "a glossary": (times(9, '<dt><a href="/{n}">Term {n}</a><dd>{text}'), {}),
    "linked sections": (times(4, HEADLINE + "<p>{text}</p>" * 6), {}),
    "headings with anchors": (times(4, '<h2><a href="#s{n}">Pond {n}</a></h2><p>{text}</p>'), {}),
    "more to read": (f"<p>{FIRST}</p><p>{SECOND}</p>" + times(5, HEADLINE + "<p>{text}</p>"), {}),
    "a post in a category": (
        f'<div><a href="/category/owls">Owls</a></div><p>{FIRST}</p>',
        {"path": "/category/owls/barn-owl"},
    ),
    "a short post in a category": (
        f"<p>{FIRST}</p>" + times(3, HEADLINE + "<p>{text}</p>"),
        {"path": "/category/owls/barn-owl"},
    ),
    "a short one among tags": (
        f"<h1>The owl tag</h1><p>{prose(BIRDS, 1, 20)}</p>"
        + times(4, '<li><a href="/tags/{n}">The tag for heron {n}</a>'),
        {"path": "/tags/owl"},
    ),
    "a short one with one more to read": (
        f"<p>{FIRST}</p>" + times(1, HEADLINE + "<p>{text}</p>"),
        {"path": "/tags/owl"},
    ),
    "a story's second page": (
        times(6, '<li>{text} <a href="/{n}">Herons</a> too.'),
        {"path": "/owls/page/2"},
    ),
    "a thread": (times(5, '<h3><a href="/p{n}">Re: my barn owl</a></h3><p>{text}</p>'), {}),
    "a changelog": (times(5, '<h2><a href="/v{n}">Version 1.{n}</a></h2><p>{text}</p>'), {}),
    "the ten best": (times(10, HEADLINE + "<p>{text}</p>" * 3), {}),
    "a file's manual": (f"<p>{FIRST}</p>", {"title": "hosts - /etc/hosts"}),
    "a note that is its title": (f"<p>{FIRST}</p>", {"title": f"Jo: {FIRST}"}),
    "a README": (f"<pre>{FILES}</pre>" + f"<p>{FIRST}</p>" * 4, {"title": "Index of /data"}),
}
STUBS = {
    "nothing": ("", {}),
    "a heading": ("<h1>Owls</h1><p>Updated 2024-05-01</p>", {}),
    "an empty table": ("<h1>Owls</h1><table><tr><th>Rank<th>Pond<th>Nests</table>", {}),
    "a notice": (APP, {}),
    "its title again": (
        "<h1>Owl rankings of the county</h1>",
        {
            "title": "Owl rankings of the county | The Bird Club",
            "head": '<meta name="description" content="Owl rankings of the county from the Club">',
        },
    ),
}
KINDS = {"listing": LISTINGS, "article": ARTICLES, "stub": STUBS}


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in KINDS for name in KINDS[k]])
def test_kind(kind, name):
    body, parts = KINDS[kind][name]
    assert parsed(body, **parts).kind == kind


def script(value, form='<script type="application/json">{}</script>'):
    return form.format(json.dumps(value).replace("<", "\\u003c"))


def flight(*rows):
    """Next.js cuts its stream anywhere."""
    stream = '1:I[47,["chunk.js"],""]\n2:HL["/a.css","style"]\n' + "".join(rows)
    parts = (stream[at : at + 90] for at in range(0, len(stream), 90))
    return "".join(script([1, part], "<script>self.__next_f.push({})</script>") for part in parts)


def element(tag, children):
    return ["$", tag, None, {"className": "x", "children": children}]


PLAIN, TAGGED = f"{FIRST}\n\n{SECOND}", f"<p>{FIRST}</p><p>{SECOND}</p>"
DATA = {
    "JSON-LD": script({"@graph": [{"articleBody": PLAIN}]}, JSON_LD),
    "HTML": script({"props": {"post": {"id": "k3", "content": {"rendered": TAGGED}}}}),
    "a variable": script({"story": {"body": PLAIN}}, "<script>window.STATE = {};go()</script>"),
    "a string": script(json.dumps({"body": PLAIN}), "<script>s=JSON.parse({})</script>"),
    "an attribute": f'<div data-page="{escape(json.dumps({"post": {"body": TAGGED}}))}"></div>',
    "a stream of data": flight(
        f"a:T{len((notice := f'{OTHER} é ' * 3).encode()):x},{notice}",
        f"b:T{len(TAGGED.encode()):x},{TAGGED}",
        '3:["$","$L1",null,{"privacy":"$a","post":{"content":"$b"}}]\n',
    ),
    "a stream of elements": flight(
        "3:",
        json.dumps(
            element(
                "main",
                [element("nav", OTHER), element("p", FIRST), "$L5",
                 element("p", [SECOND[:9], element("$L1", SECOND[9:])])],
            )
        ),
    ),
    "blocks": script({"blocks": [{"data": {"text": text}} for text in (FIRST, SECOND)]}),
    "no JSON": script(PLAIN, "<script>S=(function(a){{return {{id:a,body:{}}}}}(1))</script>"),
    "a description": script({"product": {"title": "Owls", "description": PLAIN}}),
    "steps": script({"recipeInstructions": [{"text": FIRST}, {"text": SECOND}]}, JSON_LD),
    "under another headline": script(
        [{"url": "/"}, {"url": "/owls", "headline": "On owls", "articleBody": PLAIN}], JSON_LD
    ),
    "in a cache of pages": script(
        {"1": {"title": "Owls", "body": PLAIN},
         "2": {"slug": "h", "title": "Herons", "body": OTHER * 9}}
    ),
    "beside other texts": script(
        {"body": PLAIN, "related": {"body": OTHER * 9}, "css": {"text": "a { b: c; } " * 99}}
    ),
    "among other pages": script(
        {"posts": [{"slug": "o", "title": "Owls", "body": PLAIN},
                   {"slug": "h", "title": "Herons", "body": OTHER * 9}]}
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", DATA)
def test_a_shell_has_the_text_in_its_data(name):
    page = parsed(APP + DATA[name])
    assert (page.text, page.kind, page.needs_scripts) == (f"{FIRST}\n{SECOND}", "article", True)
    assert to_markdown(page.url, markup(APP + DATA[name]), HEADERS).strip() == PLAIN


def test_spans_make_a_paragraph():
    words = FIRST.split(" ", 2)
    block = {"children": [{"text": f"{words[0]} "}, {"text": words[1]}, {"text": f" {words[2]}"}]}
    assert parsed(script({"body": [block]})).text == FIRST


def test_only_a_page_without_text_has_its_description():
    head = f'<meta property="og:description" content="{OTHER}">'
    assert parsed(APP, head=head).text == OTHER
    assert parsed(APP + DATA["HTML"], head=head).text == f"{FIRST}\n{SECOND}"
    sentence = "Barn owls hunt voles over the marsh at night."
    assert parsed(f"<p>{sentence}</p>{script([OTHER * 3, [1]])}", head=head).text == sentence


def test_a_teaser_gives_way_to_the_whole_text_unless_that_is_behind_a_paywall():
    shown = f"<h1>Owls</h1><p>{FIRST[:90]}…</p>"
    assert parsed(shown + DATA["JSON-LD"]).text == f"Owls\n{FIRST}\n{SECOND}"
    locked = script({"isAccessibleForFree": False}, JSON_LD)
    assert SECOND not in parsed(shown + locked + DATA["JSON-LD"]).text


_KEYS = st.sampled_from("body content children text slug title description @type @graph".split())
_ODD = st.sampled_from([FIRST, TAGGED, "\ud83d", "\0", "</div></html>", "<title>", "# a\n", " "])
_JSON = st.recursive(
    st.none() | st.integers() | st.lists(_ODD).map("".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
)


@given(st.dictionaries(_KEYS, _JSON, min_size=1), st.sampled_from([0, 0, 5, 300, 3000]))
def test_no_data_breaks_a_page(value, depth):
    data = '{"content":[' * depth + script(value, "{}") + "]}" * depth
    body = markup(JSON_LD.format(data) + flight(f"3:{data}\n4:Tffffffff,"))
    page = parse_page("http://club.test/", body, HEADERS)
    assert page.title == "Owls | Bird Club"
    (page.text + to_markdown(page.url, body, HEADERS)).encode()
