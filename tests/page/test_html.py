import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.document import PageError
from t2s_project.page.limits import MAX_BYTES, MAX_LINKS, MAX_TAGS, MAX_TEXT_LENGTH
from t2s_project.page.markdown import to_markdown
from t2s_project.page.parse import parse_page

SITE = "http://example.org"
URL = f"{SITE}/docs/"
PROSE = "Owls hunt at night, and their soft feathers let them fly without any sound at all."
LONG = f"<p>{PROSE}</p>" * 25


def parse(markup, **headers):
    body = markup if isinstance(markup, bytes) else markup.encode()
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return parse_page(URL, body, {"content-type": "text/html", **named})


def places(document):
    """Each link's path, with its anchor and whether it is in noise."""
    return {
        link.url.removeprefix(SITE): (
            link.anchor,
            document.blocks[link.block].noise,
        )
        for link in document.links
    }


def test_a_page_is_cut_into_content_asides_and_noise():
    document = parse(f"""<title> Owls  | Club </title><body class="has-sidebar nav-open">
        <header><a href="/">Home</a><a href="/barn">Barn</a></header>
        <main><h1>Owls<a href="#top">¶</a></h1>
          <p>{PROSE} See the <a href="/barn">barn <b>owl</b></a>.
          <script>track()</script><div class="ad-slot"><a href="/buy">Buy now</a></div>
          <p hidden>unseen</p><h2>See also</h2><ul><li><a href="/hawk">Hawk</a></ul></main>
        <aside><a href="/eagle">Eagle</a> is our bird of the week</aside>
        <footer><a href="/legal"><img alt="Legal"></a></footer>""")
    assert document.title == "Owls | Club"
    assert document.text == f"Owls\n{PROSE} See the barn owl.\nSee also\nHawk"
    assert document.blocks[0] == ("Home Barn", True)
    assert places(document) == {
        "/": ("Home", True),
        "/barn": ("barn owl", False),
        "/buy": ("Buy now", True),
        "/hawk": ("Hawk", False),
        "/eagle": ("Eagle", False),
        "/legal": ("Legal", True),
    }


@pytest.mark.parametrize(
    "wrapper",
    [
        "<form>{}</form>",
        '<div class="sidebar-layout">{}</div>',
        "<div hidden>{}</div>",
        "<noscript>{}</noscript>",
        "<nav><a href=/>never closed</a>{}",
        "</body></html>{}",
    ],
)
def test_text_survives_a_misleading_wrapper(wrapper):
    assert parse("<body><p>Hello</p>" + wrapper.format(LONG)).text.count(PROSE) == 25


@pytest.mark.parametrize(
    "part",
    [
        '<section id="social-life"><h2>Social life</h2><p>kept</p></section>',
        '<div id="w-b53ad4-ad77">kept</div>',
        '<div class="post tag-cookies">kept</div>',
        '<aside class="footnote">kept</aside>',
        '<embed src="a.swf">kept',
    ],
)
def test_names_that_only_sound_like_noise(part):
    assert parse(LONG + part).text.endswith("\nkept")


def test_text_is_narrowed_to_the_container_with_the_prose():
    document = parse(
        f"<div>Call us</div><div><h1>Owls</h1></div><div>{LONG}</div><div>Est. 1990</div>"
    )
    assert document.text.splitlines() == ["Owls", *[PROSE] * 25]


def test_a_short_page_does_not_take_its_footer_for_text():
    assert parse(f'<p>Owls.</p><div class="footer">{PROSE}</div>').text == "Owls."


def test_a_page_of_links_is_its_own_text():
    document = parse('<ul><li><a href="/id1">tax law</a><li><a href="/id99">birds</a></ul>')
    assert document.text == "tax law\nbirds"
    assert document.blocks[document.links[1].block] == ("birds", False)


def test_links_in_every_place():
    document = parse("""<head><link rel=next href=2><base href="/b/"><base href="/ignored/">
        <meta http-equiv=Refresh content="5; URL='moved'"><link rel=canonical href="/c?utm_id=1">
        <link rel=alternate type=application/atom+xml href=feed><link rel=stylesheet href=s>
        <link rel=alternate type=text/turtle href=d.ttl><link rel=alternate hreflang=es href=es>
        </head>Before <a href=card><h2>Card</h2><p>text</p></a><map><area href=area alt=North></map>
        <iframe src=inner></iframe><object data=paper.pdf></object><a href=a.JPG?w=1>picture</a>
        <a href=a.tar.gz>code</a><a href=Node.js>Node</a><a href=no rel="external NoFollow">no</a>
        <a href=ad rel=sponsored>ad</a><a href=/logout?x rel=nofollow>out</a>
        <a href=card rel=ugc></a>
        <a href=/docs/#self>self</a><template><a href=unused>x</a></template>""")
    assert places(document) == {
        "/b/card": ("Card text", False),
        "/b/area": ("North", False),
        "/b/Node.js": ("Node", False),
        "/b/no": ("no", False),
        "/b/moved": ("", False),
        "/b/2": ("", False),
        "/b/paper.pdf": ("", False),
        "/b/es": ("", True),
        "/b/inner": ("", True),
    }
    assert document.unendorsed == {"http://example.org/b/no"}
    assert document.canonical == "http://example.org/c"
    assert document.listings == ("http://example.org/b/feed",)
    assert document.rdf_links == ("http://example.org/b/d.ttl",)


def test_frames_and_the_refresh_header():
    document = parse("<frameset><frame src=left><frame src=right></frameset>", refresh="0;url=/n")
    assert list(places(document)) == ["/n", "/docs/left", "/docs/right"]


@pytest.mark.parametrize(
    ("meta", "header", "noindex", "follows"),
    [
        ('name=robots content="NOINDEX, follow"', "", True, True),
        ('name=robots content="none"', "", True, False),
        ('name=t2s content="nofollow"', "", False, False),
        ('name=otherbot content="none"', "", False, True),
        ('name=robots content="max-image-preview:none"', "", False, True),
        ("", "noindex, nofollow", True, False),
        ("", "otherbot: noindex, nofollow", False, True),
        ("", "otherbot: nofollow\nnoindex", True, True),
    ],
)
def test_robots_directives(meta, header, noindex, follows):
    document = parse(f"<meta {meta}><a href=a>a</a>", x_robots_tag=header)
    assert (document.noindex, bool(document.links)) == (noindex, follows)


@pytest.mark.parametrize(
    ("declaration", "encoding", "content_type"),
    [
        ("", "utf-8", "text/html"),
        ("", "utf-16", "text/html; charset=latin1"),
        ("<meta charset=koi8-r>", "koi8-r", "text/html"),
        ("<meta charset=utf-8>", "cp1251", "text/html; charset=windows-1251"),
        ("<?xml version='1.0' encoding='cp1251'?>", "cp1251", "application/xhtml+xml"),
    ],
)
def test_encodings(declaration, encoding, content_type):
    body = f"{declaration}<p>Совы охотятся ночью".encode(encoding)
    assert parse(body, content_type=content_type).text == "Совы охотятся ночью"


def test_a_page_cut_off_inside_a_meta_tag():
    assert parse("<title>Owls</title><meta").title == "Owls"


def test_a_query_is_sent_in_the_encoding_of_its_page():
    document = parse("<meta charset=windows-1251><a href='/я?q=я'>a</a>".encode("cp1251"))
    assert list(places(document)) == ["/%D1%8F?q=%FF"]


@pytest.mark.parametrize(
    ("markup", "date"),
    [
        (
            '<meta property=article:published_time content="2024-03-09T10:00:00.5Z">',
            "2024-03-09T10:00:00+00:00",
        ),
        (
            '<script type=application/ld+json>{"datePublished": "March 9, 2024"}</script>',
            "2024-03-09",
        ),
        (
            '<meta name=date content="0001-01-01"><p><time datetime="2024-03-09">x</time>',
            "2024-03-09",
        ),
        ('<meta name=date content="2024-13-45">', None),
    ],
)
def test_dates(markup, date):
    assert parse(markup).date == date


@pytest.mark.parametrize(
    ("markup", "flag"),
    [
        ("<title>Birds</title><h1>Oops! Page not found</h1><p>Read about birds.", "soft_error"),
        ("<title>Error 404 - Birds</title><p>Birds, birds.", "soft_error"),
        ("<p>Sorry, the page you are looking for does not exist.", "soft_error"),
        ("<title>Страница не найдена</title><p>Птицы", "soft_error"),
        ("<title>Log in - Birds</title><input type=password>", "soft_error"),
        (f"<title>Owls</title><p>{PROSE}</p><aside><input type=password></aside>", None),
        (f"<title>Just a Moment | Poems</title><p>{PROSE * 10}", None),
        (f"<title>Nest boxes: Maintenance</title><p>{PROSE}", None),
        (f"<title>Anubis</title><p>{PROSE}<code>&lt;script id=anubis_challenge></code>", None),
        (f"<title>HTTP 404</title><h1>Not Found</h1>{LONG}", None),
        (f"<title>Error</title><h1>Error</h1><p>{PROSE * 10}", None),
        ("<title>Rare owl not found in survey</title><p>It may be gone.", None),
        (f"<p>{PROSE}<div class=subscribe>Subscribe to continue reading.</div>", "paywalled"),
        (
            f'<script type=application/ld+json>{{"isAccessibleForFree":false}}</script>{LONG}',
            "paywalled",
        ),
        ("<div id=root></div><script src=app.js></script>", "needs_scripts"),
        ("<noscript>Please enable JavaScript.</noscript><script>go()</script>", "needs_scripts"),
        (f"<noscript>Please enable JavaScript.</noscript><script>go()</script>{LONG}", None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_pages_that_are_not_what_they_seem(markup, flag):
    document = parse(markup)
    raised = [
        name for name in ("soft_error", "paywalled", "needs_scripts") if getattr(document, name)
    ]
    assert raised == ([flag] if flag else [])


@pytest.mark.parametrize(
    "markup",
    [
        "<title>Client Challenge</title><noscript>JavaScript is disabled.</noscript>",
        "<title>birds.example</title><p>Checking your browser before accessing birds.example.",
        "<title>Just a moment...</title>",
        '<title>Wir prüfen, ob du kein Bot bist</title><script id="anubis_challenge">{}</script>',
    ],
)
def test_a_challenge_is_no_page(markup):
    with pytest.raises(PageError, match="challenge"):
        parse(markup)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: "<div>" * 6000, "nested more than 5,000"),
        (lambda: "<br>" * (MAX_TAGS + 1), "tags"),
        (lambda: f"<p {' '.join(f'a{i}' for i in range(20_000))}>", "attributes"),
        (lambda: f"<script>{'x' * (MAX_BYTES - 100)}</script><p>Owls", "cannot be parsed"),
        (lambda: "a" * (MAX_BYTES + 1), "larger than 10 MB"),
    ],
)
def test_a_page_past_a_limit_is_refused(make, reason):
    with pytest.raises(PageError, match=reason):
        parse(make())


def test_too_many_links_or_words_are_cut_with_a_reason():
    document = parse("".join(f"<a href={i}>x</a>" for i in range(MAX_LINKS + 5)))
    assert (len(document.links), document.truncated) == (MAX_LINKS, "more than 10,000 links")
    document = parse("<p>" + "word " * MAX_TEXT_LENGTH)
    assert len(document.text) == MAX_TEXT_LENGTH
    assert "characters" in document.truncated


SOUP = """<a|href=x> <a|href=y> <a|href=#> </a> <p> </p> <div> </div> <nav> </nav> <main> <h1> <li>
<ul> <table> <tr> <td> <pre> <math> <b>
 <sup> <s> <br> <area|href=z> <object> </html> word # |""".split()


@given(st.lists(st.sampled_from(SOUP), max_size=30))
def test_tag_soup_gives_a_consistent_document(pieces):
    markup = "<body>" + "".join(pieces).replace("|", " ")
    document = parse(markup)
    assert all(0 <= link.block < len(document.blocks) for link in document.links)
    lines = {line for b in document.blocks if not b.noise for line in b.text.split("\n")}
    assert set(document.text.splitlines()) <= lines
    assert sum(block.text.count("word") for block in document.blocks) == pieces.count("word")
    markdown = to_markdown(URL, markup.encode(), {"content-type": "text/html"})
    assert ("word" in markdown) >= ("word" in document.text)
