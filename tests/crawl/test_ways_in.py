"""Wrong lengths, the two names of a site, and more seeds than requests."""

import gzip

import pytest

from t2s_project.crawl.fetch.scope import Scope
from tests.support.web import BIRDS, Answer, bird_page, html, in_turn, prose, tax_page

ONE_RETRY = ("-s", "RETRY_TIMES=1", "-s", "DOWNLOAD_TIMEOUT=2")
GZIP = {"Content-Encoding": "gzip"}


def page(name):
    return html(f"Birds {name}", prose(BIRDS, name, 600)).encode()


def stating(length, body, **headers):
    return Answer(body, headers={"Content-Length": length, "Connection": "close", **headers})


def ranged(body, end):
    return Answer(body[:end], 206, {"Content-Range": f"bytes 0-{end - 1}/{len(body)}"})


def marks(shell):
    found = {"/" + record["url"].split("/", 3)[3]: record for record in shell.feeds()}
    return {path: record.get("extra", {}).get("truncated") for path, record in found.items()}


def test_a_whole_body_is_read_whatever_its_length_and_a_cut_one_is_marked(shell, serve):
    whole = {
        "/range": ranged(page(1), len(page(1))),
        "/long": stating(9999, page(2)),
        "/short": stating(len(page(3)) - 900, page(3)),
        "/gzip": stating(9999, gzip.compress(page(4)[:-20]), **GZIP),
        "/unstated": stating(None, page(5)),
        "/once": in_turn(stating(9999, page(6)[:900]), page(6)),
    }
    cut = {
        "/part": ranged(page(7), 2000),
        "/broken": stating(9999, page(8)[:2000]),
        "/closed": stating(None, page(9)[:2000]),
        "/half": Answer(gzip.compress(page(10))[:-200], headers=GZIP),
    }
    lost = {"/stalled": Answer(page(11)[:2000], headers={"Content-Length": 9999})}
    web = serve(whole | cut | lost | {"/": bird_page("", whole | cut | lost)})
    shell.crawl("--seed", web.url("/"), "--out", "feeds", *ONE_RETRY)
    found = marks(shell)
    assert {path for path, why in found.items() if why} == cut.keys()
    assert found.keys() == {"/", *whole, *cut}
    assert {path for path in web.paths if web.paths.count(path) > 1} == {
        *("/once", "/part", "/broken", "/stalled")
    }
    assert "no whole answer in 2 s" in str(shell.failed())


def test_a_cut_body_never_replaces_a_whole_one_and_is_replaced_by_one(shell, serve):
    def mended(hit):
        return Answer(status=304) if "If-None-Match" in hit.headers else page("b")

    web = serve({"/": bird_page("", ["/a", "/b"]), "/a": page("a")})
    web.pages["/b"] = stating(None, page("b")[:2000], ETag='"1"')
    shell.crawl("--seed", web.url("/"), "--out", "feeds")
    before = {record["url"]: record["text"] for record in shell.feeds()}
    web.pages |= {"/a": stating(None, page("a")[:-300]), "/b": mended}
    assert "Kept the stored copy of 1 page" in shell.crawl("--refresh", "--out", "feeds").out
    after = {record["url"]: record["text"] for record in shell.feeds()}
    assert [url for url in after if after[url] != before[url]] == [web.url("/b")]
    assert not any(marks(shell).values())


@pytest.mark.parametrize("scope", ["http://a.example/docs", "https://www.a.example/docs/"])
def test_a_scope_holds_a_name_with_and_without_www(scope):
    area = Scope(scope=[scope])
    for host in ("a.example", "www.a.example"):
        assert area.reaches(f"http://{host}") and not area.objection(f"http://{host}/docs/x")
        assert area.objection(f"http://{host}/shop")
    assert area.objection("http://b.a.example/docs/x")


def test_www_opens_no_other_name():
    area = Scope(scope=["www.a.example"])
    assert not area.objection("http://a.example/") and area.objection("http://b.a.example/")
    assert not area.trusts("a.example")
    assert Scope(domains=["www.a.example"]).objection("http://a.example/")


def test_a_menus_form_is_sent_only_without_credentials(shell, serve):
    form = '<form action="/view"><select name="bird"><option>owl</select></form>'
    web = serve({"/": html("Birds", prose(BIRDS, 1) + form), "/view": bird_page("owl")})
    shell.crawl("--seed", web.url("/"), "--header", "X-Key: 1")
    assert web.paths == ["/"] and "only a form" in str(shell.failed())
    shell.crawl("--seed", web.url("/"), "--data", "open")
    assert web.paths[1:] == ["/", "/view?bird=owl"]


def test_more_seeds_than_the_budget_are_ranked_and_none_is_lost(shell, serve):
    taxes = {f"/income-tax-{n}": tax_page(n) for n in range(20)}
    birds = {f"/{name}": bird_page(name) for name in ("birds", "bird-nests", "sea-birds")}
    web = serve(taxes | birds)
    (shell.folder / "seeds.txt").write_text("\n".join(map(web.url, taxes | birds)))
    shell.crawl("--seeds", "seeds.txt", "--seed", web.url("/income-tax-7"), "--max-pages", 4)
    assert web.paths[0] == "/income-tax-7" and set(web.paths[1:]) == birds.keys()
    shell.crawl("--max-pages", 23)
    assert web.paths[4:] == [path for path in taxes if path != "/income-tax-7"]
