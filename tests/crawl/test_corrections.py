"""A correction follows its page's content from one URL to another."""

import pytest

from tests.support.web import BIRDS, bird_page, html, prose, redirect, tax_page

NAMES = "/owl", "/kite", "/wren", "/swift", "/rook", "/tern"


@pytest.fixture
def web(serve, shell):
    """A crawled site whose /owl is struck out."""
    pages = {name: bird_page(name) for name in NAMES}
    web = serve(pages | {"/": bird_page("home", NAMES)})
    shell.crawl("--seed", web.url("/"))
    shell.t2s("correct", web.url("/owl"), "--off-topic", "--cluster", "Mine")
    return web


def struck_after_refresh(shell):
    shell.crawl("--refresh", "--out", "feeds")
    exported = {page["url"] for page in shell.feeds()}
    left_out = ((path, page) for path, page in shell.stored().items() if page.url not in exported)
    return {path for path, page in left_out if page.placement.path == ("Mine",)}


def test_it_follows_redirects_and_can_be_withdrawn_at_the_last(shell, web):
    rewritten = html("Owls, revised", prose(BIRDS, "anew"))
    web.pages |= {"/owl": redirect("/birds/owl"), "/birds/owl": rewritten}
    assert struck_after_refresh(shell) == {"/birds/owl"}
    web.pages |= {"/birds/owl": redirect("/o", 308), "/o": rewritten}
    assert struck_after_refresh(shell) == {"/o"}
    assert shell.t2s("status", "--json").rows[0]["answers"]["person"] == 1
    shell.t2s("correct", web.url("/o"), "--forget")
    assert struck_after_refresh(shell) == set()


def test_it_follows_a_chain_of_redirects(shell, web):
    web.pages |= {"/owl": redirect("/1"), "/1": redirect("/2"), "/2": redirect("/3", 308)}
    web.pages["/3"] = html("Owls, revised", prose(BIRDS, "anew"))
    assert struck_after_refresh(shell) == {"/3"}


def test_it_does_not_follow_a_redirect_to_another_page(shell, web):
    shell.t2s("correct", web.url("/kite"), "--off-topic", "--cluster", "Mine")
    web.pages |= {"/owl": redirect("/"), "/news": bird_page("news")}
    web.pages |= {"/kite": redirect("/news"), "/wren": redirect("/news")}
    assert struck_after_refresh(shell) == set()


def test_it_holds_for_a_copy_that_comes_when_the_page_has_gone(shell, web):
    owl = web.pages.pop("/owl")
    assert struck_after_refresh(shell) == set()
    web.pages |= {
        "/": bird_page("home", [*NAMES, "/archive/7", "/census"]),
        "/archive/7": owl.replace("</p>", "</p><p>Print this page</p>"),
        "/census": owl.replace(".</p>", ", and 4,200 pairs bred in 2026.</p>"),
    }
    assert struck_after_refresh(shell) == {"/archive/7"}


def test_it_holds_for_a_copy_when_the_page_has_changed(shell, web):
    web.pages |= {"/": bird_page("home", [*NAMES, "/print/owl"]), "/print/owl": web.pages["/owl"]}
    assert struck_after_refresh(shell) == {"/owl", "/print/owl"}
    web.pages["/owl"] = bird_page("another owl")
    assert struck_after_refresh(shell) == {"/owl", "/print/owl"}


def test_a_resumed_crawl_counts_the_stored_verdicts_towards_its_target(shell, serve):
    taxes, birds = [f"/t{n}" for n in range(4)], [f"/b{n}" for n in range(12)]
    pages = {name: tax_page(name) for name in taxes} | {name: bird_page(name) for name in birds}
    web = serve(pages | {"/": bird_page("home", birds)})
    seeds = (word for name in ("/", *taxes) for word in ("--seed", web.url(name)))
    shell.crawl(*seeds, "--max-pages", 5)
    shell.t2s("correct", *map(web.url, taxes), "--on-topic")
    shell.crawl("--target", 8)
    assert sum(page.is_wanted for page in shell.stored().values()) == 8
