"""Crawls with a login: links that act, an expired session, and who gets to see the pages."""

import gzip
import json
import os
import sqlite3

import msgspec
import pytest

from t2s_project.crawl.fetch.render import chromium
from t2s_project.errors import InputError
from tests.crawl.test_render import SHELL
from tests.support.web import BIRDS, Answer, bird_page, html, login_wall, prose, redirect, tree

COOKIE = ("--header", "Cookie: id=7")
ACTS = {
    "/p/3/delete": '<a href="/p/3/delete" rel="nofollow">x</a>',
    "/bye": '<a href="/bye">Log out</a>',
    "/x?id=1": '<a href="/x?id=1" onclick="return confirm(\'Sure?\')">birds</a>',
    "/x?id=2": '<a href="/x?id=2" data-method="post">birds</a>',
}
ARTICLES = [("/docs/deleting-rows", "Deleting rows"), ("/p/9", "How to delete a file")]


@pytest.fixture(autouse=True)
def usual_umask():
    former = os.umask(0o022)
    yield
    os.umask(former)


@pytest.fixture
def club(serve):
    web = serve({"/": html("Birds", prose(BIRDS, 0) + "".join(ACTS.values()), ARTICLES)})
    web.fallback = lambda hit: bird_page(hit.path)
    web.pages["/robots.txt"] = Answer(status=404)
    return web


def open_to_others(*places):
    paths = [path for place in places for path in (place, *place.rglob("*"))]
    return [path for path in paths if path.stat().st_mode & 0o077]


def test_links_that_act_are_listed_and_never_fetched(shell, club):
    urls = "".join(f"<url><loc>{club.url(p)}</loc></url>" for p in (*ACTS, "/p/4/delete", "/hop"))
    club.pages |= {
        "/robots.txt": f"Sitemap: {club.url('/map.xml')}",
        "/map.xml": Answer(f"<urlset>{urls}</urlset>", headers={"Content-Type": "text/xml"}),
        "/hop": redirect("/p/5/delete", 302),
    }
    run = shell.crawl("--seed", club.url("/"), *COOKIE, "--workers", 2)
    assert "Skipped 5 links that would act under your login" in run.out + run.err
    shell.t2s("retry")
    shell.crawl(*COOKIE, "--refresh")
    shell.t2s("forget")
    shell.crawl("--seed", club.url("/"))
    assert set(club.paths) == {"/", "/map.xml", "/hop", *dict(ARTICLES)}
    assert all(shell.failed()[club.url(path)].startswith("skipped: it acts") for path in ACTS)
    shell.crawl("--seed", club.url("/p/3/delete"))
    assert "/p/3/delete" in club.paths


@pytest.mark.parametrize("pages", [1, 20])
def test_a_login_screens_what_an_earlier_run_has_queued_or_fetched(shell, club, pages):
    club.pages |= dict.fromkeys(("/p/", "/docs/", "/p/3/"), Answer(status=404))
    shell.crawl("--seed", club.url("/"), "--max-pages", pages, "--warc", "--out", "feeds")
    assert ("/bye" in club.paths) == (pages > 1)
    data = shell.folder / "t2s-data"
    assert data / "store.sqlite" in open_to_others(data)
    club.log.clear()
    shell.crawl(*COOKIE, "--refresh", "--max-pages", 20, "--out", "feeds")
    assert set(club.paths) == {"/", *dict(ARTICLES)}
    assert open_to_others(data, *(shell.folder / "feeds").iterdir()) == []


def test_a_page_is_fetched_though_its_address_also_deletes_it(shell, club):
    club.pages["/p/9"] = bird_page(9, ["/x?id=2"])
    shell.crawl("--seed", club.url("/"), *COOKIE)
    assert "/x?id=2" in club.paths and club.url("/x?id=2") not in shell.failed()


OWN = """
from t2s_project.spiders.t2s import T2SSpider as Base

{settings}

class Mine(Base):
    name = "mine"

    async def start(self):
        for request in [{request}]:
            yield request

    def stay(self, response):
        pass
"""


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ("", "scrapy.Request('{}/in', self.stay, method='POST')"),
        ("", "scrapy.Request('{}/in', self.stay)"),
        ("", "scrapy.Request('{}/', cookies={{'id': '7'}})"),
        ("", "scrapy.Request('{}/'.replace('//', '//ann:pw@'))"),
        ("DEFAULT_REQUEST_HEADERS = {'X-Key': '7'}", ""),
    ],
)
def test_a_login_by_the_users_own_code_counts(shell, club, settings, start):
    club.pages["/in"] = Answer("Welcome", headers={"Set-Cookie": "id=7"})
    source = OWN.format(settings=settings, request=start.format(club.url()))
    (items := shell.folder / "items.jsonl").touch()
    options = {"query": "birds", "seed": club.url("/"), "delay": 0}
    shell.project(source, "-O", items.name, spider="mine", **options).finish()
    assert set(club.paths) - {"/in"} == {"/", *dict(ARTICLES)}
    assert open_to_others(shell.folder / "t2s-data", items) == []


def test_a_map_made_with_a_projects_credentials_does_not_act(shell, club):
    (shell.folder / "mine.py").write_text("DEFAULT_REQUEST_HEADERS = {'X-Key': '7'}")
    shell.t2s("sitemap", club.url("/"), "--delay", 0, env={"SCRAPY_SETTINGS_MODULE": "mine"})
    assert set(club.paths) == {"/", *dict(ARTICLES)}


def test_a_sites_own_cookies_are_no_login(shell, club):
    club.pages["/in"] = Answer(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    shell.crawl("--seed", club.url("/in"), "-s", "COOKIES_ENABLED=1", "--out", "feeds")
    assert "/bye" in club.paths
    assert shell.folder / "feeds" in open_to_others(shell.folder / "feeds")


FOREIGN = html("Vogelfreunde", '<form>Kennwort <input type="password"></form>', [("/a", "birds")])
EXPIRED = {
    "302": lambda hit: redirect(f"/login?next={hit.path}", 302),
    "301": lambda hit: redirect(f"/door?back={hit.path}", 301),
    "form": login_wall,
    "foreign form": lambda hit: FOREIGN,
    "401": lambda hit: Answer(status=401),
    "403": lambda hit: Answer(status=403),
}


@pytest.mark.parametrize(("way", "public"), [*((way, 0) for way in EXPIRED), ("302", 1)])
def test_a_refresh_with_an_expired_login_fails_and_keeps_the_pages(shell, serve, way, public):
    web = serve(pages := tree(5))
    shell.crawl("--seed", web.url("/p0"), *COOKIE, "--out", "feeds")

    def texts():
        """Without the links, which the pages behind the door may show to be a template."""
        return {row["url"]: row["text"].replace("\nbirds", "") for row in shell.feeds()}

    before = texts()
    web.pages = dict.fromkeys(pages, EXPIRED[way]) | dict(list(pages.items())[:public])
    web.pages |= {"/login": login_wall, "/door": FOREIGN}
    web.pages |= {f"/{name}": bird_page(name, ["/b", "/c"]) for name in "abc"}
    for _ in range(3 if way == "301" else 1):  # the second would confirm that they are gone
        run = shell.crawl(*COOKIE, "--refresh", "--out", "feeds", status=1)
        assert "The login to 127.0.0.1 seems to have expired" in run.err
    assert before.items() <= texts().items()
    if way == "301":
        web.pages |= pages
        shell.crawl(*COOKIE, "--refresh")


def test_a_page_that_is_gone_behind_a_valid_login_goes(shell, serve):
    web = serve(tree(5))
    shell.crawl("--seed", web.url("/p0"), *COOKIE)
    del web.pages["/p4"]
    shell.crawl(*COOKIE, "--refresh", "--out", "feeds")
    assert len(shell.feeds()) == 4


def test_a_first_run_that_meets_only_the_login_page_fails(shell, serve):
    web = serve({"/": redirect("/login", 302), "/login": login_wall})
    assert "asks for a login" in shell.crawl("--seed", web.url("/"), *COOKIE, status=1).err


def test_files_are_the_owners_and_hold_no_secret_header(shell, serve):
    headers = {"X-Auth-Token": "sesame", "X-Odd": "sesame", "ETag": "v1"}
    web = serve({"/": Answer(bird_page(0), headers=headers)})
    (shell.folder / "old.html").touch()
    shell.crawl("--seed", web.url("/"), *COOKIE, "--warc", "log.warc.gz", "--data", ".")
    with sqlite3.connect(shell.folder / "store.sqlite") as store:
        assert b"sesame" not in store.execute("SELECT headers FROM contents").fetchone()[0]
        as_released = msgspec.msgpack.encode({"etag": "v1", "x-auth-token": "sesame"})
        store.execute("UPDATE contents SET headers = ?", (as_released,))
    store.close()
    shell.t2s("export", "--out", "feeds", "--format", "warc", "--data", ".")
    shell.t2s("report", "--out", "old.html", "--data", ".")
    assert open_to_others(*shell.folder.iterdir()) == []
    archives = [gzip.decompress(path.read_bytes()) for path in shell.folder.rglob("*.warc.gz")]
    assert [(b"etag: v1" in each, b"sesame" in each) for each in archives] == [(True, False)] * 2


@pytest.mark.parametrize("login", [COOKIE, ()])
def test_words_from_behind_a_login_never_go_to_the_engines(shell, serve, login):
    web = serve(tree(30))
    answer = json.dumps({"results": [{"url": web.url("/p1"), "title": "Birds"}]})
    web.pages["/search"] = Answer(answer, headers={"Content-Type": "application/json"})
    given = ["--seed", web.url("/p0"), "--engine", f"searxng={web.url()}", "--seed-count", 1]
    shell.crawl(*given, *login)
    if login:
        shell.crawl("--header", "", "--refresh")
        shell.t2s("forget")
        shell.crawl(*given)
    queries = {hit.path.split("q=")[1].split("&")[0] for hit in web.log if "q=" in hit.path}
    assert (queries == {"birds"}) == bool(login)


def test_a_pages_scripts_do_not_act(shell, serve):
    try:
        chromium()
    except InputError as error:
        pytest.skip(str(error))
    script = f"""fetch("/p/3/delete").catch(() => {{}}); fetch("/data").then(() => {{
        root.innerHTML = '<p>{prose(BIRDS, 0)}</p><a href="/bye">Log out</a>' }})"""
    app = Answer(script, headers={"Content-Type": "text/javascript"})
    web = serve({"/": SHELL.format("/app.js"), "/app.js": app, "/data": "1"})
    shell.crawl("--seed", web.url("/"), *COOKIE, "--render", "auto")
    assert web.paths == ["/", "/app.js", "/data"]
    assert list(shell.failed()) == [web.url("/bye")]
