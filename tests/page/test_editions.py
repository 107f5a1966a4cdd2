"""Which of a page's links lead to translations."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.parse import parse_page
from t2s_project.page.translations import TranslationFinder, editions, without_codes
from tests.page.test_language import TEXTS

SITE = "http://site.test"


def find(path, language, links, finder=None, wanted=("en",), may_fetch=lambda url: True):
    """`links` are a menu's, each with its label and any attributes."""
    menu = "".join(f'<a href="{to}" {" ".join(more)}>{label}</a> ' for to, label, *more in links)
    body = f'<html lang="{language}"><nav>{menu}</nav><main><p>{TEXTS[language]}</p></main>'
    document = parse_page(SITE + path, body.encode(), {"content-type": "text/html; charset=utf-8"})
    found = (finder or TranslationFinder()).find(document, wanted, may_fetch)
    return [sorted(url.removeprefix(SITE) for url in urls) for urls in found[:2]]


@pytest.mark.parametrize(
    ("path", "link"),
    [
        ("/en/owl", ("/de/owl", "")),
        ("/en-US/owl", ("/pt-BR/owl", "")),
        ("/owl.en.html", ("/owl.de.html", "")),
        ("/owl.html.en", ("/owl.html.de", "")),
        ("/owl?lang=en", ("/owl?lang=de", "")),
        ("/owl", ("/de/owl", "Deutsch")),
        ("/owl", ("http://de.site.test/owl", "de")),
        ("/owl", ("/eule", "", 'hreflang="de"')),
    ],
)
def test_ways_to_offer_a_translation(path, link):
    assert find(path, "en", [link]) == [[link[0]], []]


@pytest.mark.parametrize(
    ("path", "link"),
    [
        ("/", ("/it/", "IT")),
        ("/about", ("/hr/about", "Human resources")),
        ("/en/owl", ("/de/uhu", "Deutsch")),
        ("/en/owl", ("/de/", "Deutsch", 'hreflang="de"')),
        ("/en/owl", ("/en/owl.pl", "script")),
    ],
)
def test_a_code_alone_makes_no_translation(path, link):
    assert find(path, "en", [link]) == [[], []]


def test_a_translations_links_are_sure_once_their_originals_were_read():
    finder, links = TranslationFinder(), [("/de/owl", "Eule"), ("/de/uhu", "Uhu")]
    assert find("/de/", "de", links, finder) == [[], []]
    for path in ("/en/", "/en/owl"):
        find(path, "en", [], finder)
    assert find("/de/", "de", links, finder) == [["/de/owl"], ["/de/uhu"]]


def test_an_original_must_be_wanted_and_within_reach():
    links = [("/en/owl", "", 'hreflang="en"'), ("/fr/owl", "", 'hreflang="fr"'), ("/de/uhu", "")]
    assert find("/de/owl", "de", links) == [["/fr/owl"], ["/de/uhu"]]
    assert find("/de/owl", "de", links, wanted=["de"]) == [["/en/owl", "/fr/owl"], []]
    assert find("/de/owl", "de", links, may_fetch=lambda url: "/en/" not in url) == [[], []]


@given(
    st.sampled_from(["{}/{}", "{}/{}/a/", "{}/a.{}.html", "{}/a?b=1&hl={}", "{}/a?lang={}&b=1"]),
    st.lists(st.sampled_from(["en", "de-AT", "pt_BR", "zh-Hans"]), min_size=2, max_size=2),
)
def test_editions_share_an_address(pattern, tags):
    urls = [pattern.format(SITE, tag) for tag in tags]
    addresses = {editions(url)[tag[:2]] for url, tag in zip(urls, tags, strict=True)}
    assert len(addresses | set(map(without_codes, urls))) == 1
