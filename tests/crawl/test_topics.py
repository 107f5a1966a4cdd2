"""The other ways to say a topic, through a real crawl."""

from tests.engines.servers import mediawiki
from tests.support.web import BIRDS, bird_page, html, prose, tax_page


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
