"""The other ways to say a topic, through a real crawl."""

import re

import pytest

from t2s_project.api import open_store
from tests.engines.servers import mediawiki
from tests.support.web import BIRDS, TAXES, bird_page, html, prose, tax_page, tree


def mixed_web(serve):
    index = html("Index", "Our pages.", [("/t", "one"), ("/b", "two")])
    return serve({"/": index, "/t": tax_page("t"), "/b": bird_page("b"), "/liked": bird_page(1)})


def verdicts(shell, data):
    return {path: page.on_topic for path, page in shell.stored(data).items() if path != "/"}


def test_examples_and_a_saved_topic_file(shell, serve):
    web = mixed_web(serve)
    (shell.folder / "unliked.html").write_text(tax_page("u"))
    crawl = ["crawl", "--seed", web.url("/"), "--delay", 0]
    shell.t2s(*crawl, "--like", web.url("/liked"), "--unlike", "unliked.html", "--data", "a")
    assert verdicts(shell, "a") == {"/b": True, "/t": False}
    shell.t2s("topic", "income tax", "--save", "tax.toml")
    shell.t2s(*crawl, "--topic", "tax.toml", "--data", "b")
    assert verdicts(shell, "b") == {"/b": False, "/t": True}
    assert "whole topic" in shell.t2s(*crawl, "birds", "--topic", "tax.toml", status=2).err


def test_a_category_of_a_real_mediawiki(shell, serve):
    web = mixed_web(serve)
    titles = ["Bird", "Sparrow", "Eagle", "Owl", "Heron", "Finch", "Falcon"]
    articles = {title: f"{prose(BIRDS, title)} [[Category:Birds]]" for title in titles}
    (shell.folder / "wiki").mkdir()
    with mediawiki(shell.folder / "wiki", articles) as api:
        topic = ["--wikipedia", "Birds", "--wikipedia-api", api]
        shell.t2s("crawl", *topic, "--seed", web.url("/"), "--delay", 0)
    assert verdicts(shell, "t2s-data") == {"/b": True, "/t": False}


def test_a_crawl_says_how_it_read_the_query_and_explains_each_verdict(shell, serve):
    web = mixed_web(serve)
    done = shell.crawl("--seed", web.url("/"), query="I want pages about birds but not penguins")
    assert done.err.startswith("Topic: birds, NOT penguins. Language: English (en).\n")
    on, off = shell.t2s("explain", web.url("/b"), web.url("/t")).out.splitlines()[1::2]
    assert re.fullmatch(
        r"  On topic, with relevance \S+ against a cut-off of 0.5: it speaks of .*", on
    )
    assert off.startswith("  Off topic") and "little or nothing of 'birds'" in off
    shell.t2s("correct", web.url("/t"), "--on-topic")
    with open_store(shell.folder / "t2s-data") as corpus:
        assert corpus.explain(web.url("/t")).startswith("On topic, because you marked it so")
    assert "has no page" in shell.t2s("explain", web.url("/none"), status=2).err


def test_a_crawl_that_keeps_nothing_names_the_part_and_the_best_pages(shell, serve):
    web = serve(tree(30))
    out = shell.crawl("--seed", web.url("/p0"), "--max-pages", 8, query="birds of Madagascar").out
    assert "Hardly any page speaks of 'Madagascar'" in out
    assert out.count(web.url("/p")) == 5
    assert "--max-pages" not in out


@pytest.mark.parametrize(("query", "language"), [("Gift", "de"), ("birds", "en")])
def test_the_seeds_decide_the_language_of_a_short_query(query, language, shell, serve):
    poison = "Das Gift der Schlange ist tödlich, und gegen solche Gifte hilft nur ein Serum. " * 4
    web = serve({"/": html("Gift", poison, lang="de")})
    done = shell.crawl("--seed", web.url("/"), "--workers", 2, query=query)
    assert web.paths == ["/"]
    assert shell.stored()["/"].on_topic == (language == "de")
    resumed = shell.t2s("crawl")
    assert re.search(rf"Language: \w+ \({language}\)\.", resumed.err), done.err


def test_another_taxonomy_changes_no_verdict(shell, serve):
    web = serve(tree(12) | {"/p3": tax_page(3), "/p7": html("Owl tax", prose(BIRDS + TAXES, 7))})
    (shell.folder / "own.txt").write_text("Birds\nNests and eggs\nIncome tax\n")
    shell.crawl("--seed", web.url("/p0"), "--data", "a")
    shell.crawl("--seed", web.url("/p0"), "--data", "b", "--taxonomy", "own.txt")

    def relevances(data):
        return {path: page.relevance for path, page in shell.stored(data).items()}

    before = relevances("a")
    shell.t2s("recluster", "--data", "a", "--taxonomy", "own.txt")
    assert before == relevances("a") == relevances("b")
