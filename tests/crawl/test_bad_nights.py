"""A refresh never loses a good page."""

import shutil

import pytest

from tests.support.processes import ROOT, obeying_permissions, until
from tests.support.web import (
    Answer,
    bird_page,
    challenge,
    html,
    login_wall,
    redirect,
    tax_page,
    tree,
)

RELEASED = ROOT / "tests/released/8ec0b38.tar.xz"
NOINDEX = '<meta name="robots" content="noindex">'


def site(count):
    pages = {f"/p{n}": bird_page(n) for n in range(count)}
    return pages | {"/": bird_page("", pages)}


def texts(shell):
    return {"/" + record["url"].split("/", 3)[3]: record["text"] for record in shell.feeds()}


def refresh(shell, web, *more, status=0):
    web.log.clear()
    return shell.crawl("--refresh", "--out", "feeds", *more, status=status)


def test_gone_pages_are_asked_for_ever_less_often_and_come_back(shell, serve):
    good = site(9) | {"/late": bird_page("late")}
    web = serve(good | {"/hold": html("Soon", "We are moving.")})
    refresh(shell, web, "--seed", web.url("/"))
    web.pages |= {"/p0": bird_page(0, head=NOINDEX), "/p1": redirect("/hold")}
    web.pages |= {"/p2": Answer(status=410), "/p3": Answer(status=404)}
    web.pages |= {"/": bird_page("", [*site(9), "/late"]), "/late": redirect("/hold")}
    asked = []
    for _ in range(6):
        refresh(shell, web)
        asked.append(sum(f"/p{n}" in web.paths for n in range(4)))
    assert asked == [4, 4, 4, 0, 4, 0]
    assert texts(shell).keys() == {"/", *(f"/p{n}" for n in range(4, 9))}

    web.pages |= {path: good[path] for path in ("/p0", "/p1", "/p2", "/p3", "/late")}
    web.pages["/p8"] = bird_page(8, ["/p0"])
    refresh(shell, web, "--seed", web.url("/p1"))
    assert good.keys() - texts(shell).keys() == {"/p2", "/p3"}
    shell.t2s("retry")
    shell.crawl("--out", "feeds")
    assert texts(shell).keys() == good.keys()


def test_no_wall_or_error_page_replaces_a_text(shell, serve):
    web = serve(site(19))
    refresh(shell, web, "--seed", web.url("/"))
    before = texts(shell)
    web.pages |= {
        "/p0": challenge,
        "/p1": login_wall,
        "/p2": html("Error establishing a database connection", "", head=NOINDEX),
        "/p3": html("Birds 3", "Subscribe now to continue reading about birds."),
        "/p4": '<title>Birds 4</title><div id="app"></div><script src="/app.js"></script>',
        "/p5": html("Page not found", "Try the front page."),
        "/p6": html("Zugriff verweigert", "Bitte später."),
        "/p7": "",
    }
    for _ in range(2):
        assert "Kept the stored copy of 8 pages" in refresh(shell, web).out
        assert texts(shell) == before
    refresh(shell, web)
    assert texts(shell) == {path: before[path] for path in before.keys() - {"/p5", "/p6"}}


def test_a_wall_that_many_pages_share_is_never_believed(shell, serve):
    web = serve(site(4))
    refresh(shell, web, "--seed", web.url("/"))
    before = texts(shell)
    web.pages = {path: html("Huolto", f"Tunnus {path}") for path in web.pages}
    for _ in range(3):
        refresh(shell, web)
    assert texts(shell) == before


def test_a_page_that_has_left_the_feeds_is_asked_for_however_tight_the_budget(shell, serve):
    web = serve(good := tree(200))
    refresh(shell, web, "--seed", web.url("/p0"), "--max-pages", 10)
    path = max(texts(shell))
    web.pages |= {path: tax_page(1)}
    refresh(shell, web, "--max-pages", 15)
    assert path not in texts(shell)
    web.pages = good
    refresh(shell, web, "--max-pages", 20)
    assert path in texts(shell)


def test_links_that_are_always_refused_fail_no_refresh(shell, serve):
    web = serve(site(80) | {f"/p{n}": Answer(status=403) for n in range(80) if n % 5 < 2})
    for _ in range(2):
        refresh(shell, web, "--seed", web.url("/"))
        assert len(texts(shell)) == 49


@pytest.mark.parametrize(
    "answer", [Answer(status=404), html("Huolto", "Sivusto on suljettu huollon vuoksi. " * 20)]
)
def test_a_site_that_vanishes_is_held_until_a_later_run_confirms_it(shell, serve, answer):
    web, other = serve(site(5)), serve({f"/other{n}": bird_page(f"o{n}") for n in range(9)})
    refresh(shell, web, f"--seed={web.url('/')}", *(f"--seed={other.url(p)}" for p in other.pages))
    before = texts(shell)
    web.pages = dict.fromkeys(web.pages, answer)
    said = f"Most of {web.url()} seems to have vanished at once. The stored copies of 6 pages"
    assert said in refresh(shell, web).out
    assert texts(shell) == before
    refresh(shell, web)
    assert texts(shell).keys() == other.pages.keys()


def test_new_pages_get_a_share_of_a_full_budget_and_no_old_one_starves(shell, serve):
    web = serve(site(20))
    refresh(shell, web, "--seed", web.url("/"), "--max-pages", 10)
    old = set(shell.stored())
    web.pages |= {"/": bird_page("", [*site(20), "/news"]), "/news": bird_page("news")}
    refresh(shell, web)
    asked = set(web.paths)
    assert "/news" in asked and len(web.paths) == 10
    refresh(shell, web)
    assert old <= asked | set(web.paths)


def test_a_refresh_that_was_cut_short_long_ago_begins_anew(shell, serve, redis_server):
    web = serve(site(2))
    refresh(shell, web, "--seed", web.url("/"), "--redis", redis_server.url)
    meta = {"refreshing": 1, "tended": 0, "starting_until": 0}
    redis_server.client().hset("{t2s}:crawl:birds:meta", mapping=meta)
    web.pages["/more"] = bird_page("more")
    refresh(shell, web, "--seed", web.url("/more"))
    assert set(web.paths) == web.pages.keys()


def test_every_outlasts_a_failed_first_run_and_feeds_that_their_reader_has_changed(shell, serve):
    web = serve({"/": Answer(status=403)})
    options = ["--seed", web.url("/"), "--delay", 0, "--out", "feeds", "--every", "1s"]
    run = shell.start("crawl", "birds", *options)
    until(lambda: "No page could be fetched" in run.err)
    web.pages["/"] = bird_page("")
    (feed,) = until(lambda: list((shell.folder / "feeds").rglob("*.jsonl")))
    for left in ("", "mine"):
        until(lambda: "Birds" in feed.read_text() and not list(shell.folder.glob("feeds/.t2s*")))
        feed.write_text(left)
    until(lambda: "An edited feed was in the way" in run.out)
    shell.t2s("stop")
    run.finish()
    assert [aside.read_text() for aside in feed.parent.glob("*.edited-*")] == ["mine"]
    assert len(shell.feeds()) == 1


@pytest.mark.parametrize("release", ["this", "8ec0b38"])
def test_a_read_only_folder_is_searched_and_exported(shell, serve, release):
    if release == "this":
        shell.crawl("--seed", serve(site(19)).url("/"))
    else:
        shutil.unpack_archive(RELEASED, shell.folder)
    data = shell.folder / "t2s-data"
    for path in [data, *data.rglob("*")]:
        path.chmod(path.stat().st_mode & 0o555)
    before = sorted(data.rglob("*"))

    def t2s(*words, status=0):
        return shell.start(*words, prefix=obeying_permissions()).finish(status)

    assert len(t2s("search", "owl", "--json").rows) == 10
    t2s("export", "--all", "--since", "last", "--out", "again")
    assert len(shell.feeds("again")) == 20
    url = shell.feeds("again")[0]["url"]
    assert "is read-only" in t2s("correct", url, "--off-topic", status=1).err
    assert sorted(data.rglob("*")) == before
