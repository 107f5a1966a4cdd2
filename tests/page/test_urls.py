import ada_url
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request

from t2s_project.page.links import Resolver
from t2s_project.page.traps import is_housekeeping, is_trap, phrase_sample, shape_of
from t2s_project.page.urls import canonical_url, host_of, origin_of, site_of

BASE = "http://example.org/docs/guide?x=1"
PIECES = [
    *"/\\.?&#%;=@:[]|^' \tab1é",
    *["..", "%2e", "%2F", "%7e", "%4", "//", "http://", "http:", ";jsessionid=1", "utm_x=1"],
]
references = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("a.html#part", "http://example.org/docs/a.html"),
        ("?y=2", "http://example.org/docs/guide?y=2"),
        (" \\other\n.html ", "http://example.org/other.html"),
        ("//Other.ORG:80", "http://other.org/"),
        ("https://user:secret@example.org:443/a", "https://example.org/a"),
        ("http://bücher.example/é?é", "http://xn--bcher-kva.example/%C3%A9?%C3%A9"),
        ("http://0x7f.1/a", "http://127.0.0.1/a"),
        ("/%7euser/a%2fb/[x]?", "http://example.org/~user/a%2Fb/%5Bx%5D"),
        ("/a?b=2&utm_source=x&a=1&fbclid=y", "http://example.org/a?b=2&a=1"),
        ("/a;jsessionid=A1B2?PHPSESSID=9", "http://example.org/a"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "http://example.org/a.aspx"),
        ("/t?sid=0123456789abcdef0123456789abcdef&t=5", "http://example.org/t?t=5"),
        (
            "/story?sid=42&session=spring&s=owls",
            "http://example.org/story?sid=42&session=spring&s=owls",
        ),
        ("mailto:a@example.org", None),
        ("javascript:go('http://a/')", None),
        ("file:///notes.txt", None),
        ("http://exa mple.org/", None),
        ("http://example.org:99999/", None),
        ("/\ud800", None),
        pytest.param("/" + "a" * 2000, None, id="too long"),
    ],
)
def test_canonical_url(reference, expected):
    assert canonical_url(reference, BASE) == expected


@given(references)
def test_a_canonical_url_is_final_and_is_what_scrapy_requests(reference):
    if url := canonical_url(reference, BASE):
        assert canonical_url(url) == url
        assert Request(url).url == url
        assert ada_url.URL(url).href == url


@given(references, st.sampled_from([BASE, "https://b.example/", "http://example.org/x/y/?a/b"]))
def test_cached_resolution_agrees_with_plain_resolution(reference, base):
    assert Resolver(base).page(reference) == canonical_url(reference, base)


@pytest.mark.parametrize(
    ("url", "site", "host", "origin"),
    [
        ("https://a.b.co.uk:8/x", "b.co.uk", "a.b.co.uk", "https://a.b.co.uk:8"),
        ("https://me.github.io/", "me.github.io", "me.github.io", "https://me.github.io"),
        ("http://www.a.org./", "a.org", "www.a.org.", "http://www.a.org."),
        ("http://x.birds.test/", "birds.test", "x.birds.test", "http://x.birds.test"),
        ("http://localhost:81/", "localhost", "localhost", "http://localhost:81"),
        ("http://127.0.0.2:81/", "127.0.0.2", "127.0.0.2", "http://127.0.0.2:81"),
        ("http://[::1]:81/", "::1", "::1", "http://[::1]:81"),
        ("http://a/", "a", "a", "http://a"),
    ],
)
def test_parts(url, site, host, origin):
    assert (site_of(url), host_of(url), origin_of(url)) == (site, host, origin)


@pytest.mark.parametrize(
    ("path", "trap"),
    [
        ("/more/more/more/", True),
        ("/a/b/a/b/a/b/", True),
        ("/" + "/".join(map(str, range(16))), True),
        ("/shop?color=red&size=9&brand=x&sort=price", True),
        ("/a?x=1&x=1&x=1", True),
        ("/in?next=/in?next=/in?next=/in?next=/", True),
        ("/2001/01/01/news", False),
        ("/django/django/blob/main/django/apps.py", False),
        ("/shop?color=red&size=9", False),
    ],
)
def test_traps(path, trap):
    assert is_trap("http://example.org" + path) is trap


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/events/2031/05", "/events/2090/12"),
        ("/day/2031-05-06.html", "/day/1999-01-31.html"),
        ("/calendar/7", "/calendar/8"),
        ("/cal?month=5&year=2031", "/cal?year=2032&month=1"),
        ("/shop?color=red", "/shop?size=9&sort=new"),
        ("/shop/color/red", "/shop/size/9/color/blue"),
        ("/list?page=12", "/list?page=900"),
    ],
)
def test_endless_siblings_share_a_shape(first, second):
    assert shape_of("http://example.org" + first) == shape_of("http://example.org" + second) != None  # noqa: E711


@pytest.mark.parametrize("path", ["/wiki/1984", "/2020/05/owls", "/?p=7", "/t?id=7", "/l?page=2"])
def test_ordinary_urls_have_no_shape(path):
    assert shape_of("http://example.org" + path) is None


def test_articles_behind_one_script_do_not_share_a_shape():
    url = "http://example.org/index.php?option=content&view=article&id="
    assert shape_of(url + "1") != shape_of(url + "2")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/wiki/Wikipedia:Citation_needed", True),
        ("/wiki/Template_talk:Birds", True),
        ("/w/index.php?title=Datei%3AEule.svg", True),
        ("/index.php/Club:Privacy_policy", True),
        ("/wiki/Category:Articles_with_short_description", True),
        ("/w/index.php?title=Owl&action=history", True),
        ("/docs/_sources/owls.rst.txt", True),
        ("/docs/_sources/owls.html", False),
        ("/wiki/Category:All_owls", False),
        ("/species.php?action=info&id=3", False),
        ("/wiki/Manual:Installing", False),
        ("/wiki/Project:_Alpha", False),
        ("/wiki/3:10_to_Yuma", False),
        ("/w/index.php?title=Owl", False),
    ],
)
def test_a_wikis_pages_about_itself(path, expected):
    assert is_housekeeping(f"https://wiki.example:81{path}") == expected


def test_a_crawl_that_was_started_among_them_stays_there():
    assert not is_housekeeping("http://w.example/wiki/Help:B", "http://w.example/wiki/Help:A")


def test_a_text_without_spaces_has_phrases_too():
    assert len(phrase_sample("今朝は川辺でカワセミを見かけた。青い背中が光っていた。")) == 16
