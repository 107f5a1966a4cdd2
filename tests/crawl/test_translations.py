"""A site in several languages, through a real crawl."""

import pytest

from tests.support.web import BIRDS, html, prose

WORDS = {
    "en": (BIRDS, "the of and in a is with for"),
    "de": (
        "Vogel Vögel Feder Nest Flügel Schnabel Spatz Adler Eule brütet fliegt singt".split(),
        "der die und nicht ist mit für auch",
    ),
    "fr": (
        "oiseau oiseaux plume nid aile bec moineau aigle hibou vole chante couve".split(),
        "le les et dans est avec pour une",
    ),
}
NAMES = ["", "owl", "tit", "jay"]


def paths(*languages):
    return {f"/{language}/{name}" for language in languages for name in NAMES}


@pytest.fixture
def web(serve):
    """One German page has no other edition."""
    pages = {}
    for language, (words, glue) in WORDS.items():
        names = NAMES + ["uhu"] * (language == "de")
        for name in names:
            others = WORDS.keys() - {language} if name in NAMES else ()
            head = "".join(f'<link rel=alternate hreflang={c} href="/{c}/{name}">' for c in others)
            links = [(f"/{language}/{other}", words[0]) for other in names if not name]
            text = prose(words, name, glue=glue)
            pages[f"/{language}/{name}"] = html(f"{words[1]} {name}", text, links, head, language)
    return serve(pages)


def fed(shell, web, folder="feeds"):
    return {row["url"].removeprefix(web.url()) for row in shell.feeds(folder)}


def test_translations_come_last_and_are_copies(shell, web):
    shell.crawl("--seed", web.url("/en/"), "--max-pages", 4)
    assert set(web.paths) == paths("en")
    shell.crawl("--max-pages", 50, "--out", "feeds")
    assert fed(shell, web) == paths("en") | {"/de/uhu"}
    assert shell.stored()["/fr/owl"].duplicate_of == web.url("/en/owl")
    shell.crawl("--page-language", "all", "--out", "feeds")
    assert fed(shell, web) == paths(*WORDS) | {"/de/uhu"}


def test_a_german_topic_keeps_the_german_page(shell, web):
    shell.crawl("--seed", web.url("/en/"), "--language", "de", "--out", "feeds", query="Vögel")
    assert fed(shell, web) == paths("de") | {"/de/uhu"}


def test_a_crawl_keeps_to_its_languages_until_it_is_given_more(shell, web):
    done = shell.crawl("--seed", web.url("/de/uhu"), "--page-language", "en", status=1)
    assert "its language is de, which --page-language leaves out" in done.err
    shell.crawl("--seed", web.url("/en/"))
    assert set(web.paths) == paths("en") | {"/de/uhu"}
    assert shell.stored().keys() == paths("en")
    assert "not stored" not in shell.crawl("--page-language", "en,de", "--out", "feeds").out
    assert fed(shell, web) == paths("en", "de") | {"/de/uhu"}
    assert not paths("fr") & set(web.paths)
    assert "english" in shell.crawl("--page-language", "english", status=2).err


def test_an_export_names_its_languages_and_a_gone_original_frees_a_translation(shell, web):
    shell.scrapy(query="birds", seed=web.url("/en/"), delay=0, page_language="en,fr").finish(0)
    assert shell.stored().keys() == paths("en", "fr")
    shell.t2s("export", "--page-language", "fr", "--out", "french")
    assert fed(shell, web, "french") == paths("fr")
    shell.crawl("--page-language", "")
    assert shell.stored()["/de/owl"].duplicate_of == web.url("/en/owl")
    del web.pages["/en/owl"]
    shell.crawl("--refresh", "--out", "feeds")
    assert {"/de/owl", "/fr/owl"} == {path for path in fed(shell, web) if "owl" in path}
