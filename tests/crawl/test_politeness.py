"""robots.txt, delays, back-off, retries and redirects, as a server sees them."""

import ast
import re
from itertools import pairwise

from t2s_project.crawl.fetch.robots import MAX_BYTES, Rules
from tests.support.web import Answer, bird_page, in_turn, redirect, tree


def robots(text):
    return Answer(text, headers={"Content-Type": "text/plain"})


def test_barred_urls_cost_no_request_and_no_budget(shell, serve):
    pages = {"/": bird_page("", ["/private/a", "/hop", "/open"]), "/open": bird_page("open")}
    rules = robots("User-agent: *\nDisallow: /\n\nUser-agent: T2S-Crawler\nDisallow: /private\n")
    web = serve(
        pages | {"/robots.txt": redirect("/rules"), "/rules": rules, "/hop": redirect("/private/b")}
    )
    shell.crawl("--seed", web.url("/private/seed"), "--seed", web.url("/"), "--max-pages", 3)
    assert sorted(web.paths) == ["/", "/hop", "/open", "/rules"]
    assert shell.failed()[web.url("/private/b")] == "barred by robots.txt"


def test_a_5xx_robots_txt_means_wait_and_a_silent_one_holds_up_no_other_host(shell, serve):
    web = serve(tree(5), hosts=2)
    web.pages["127.0.0.1/robots.txt"] = in_turn(Answer(status=503), Answer(status=500), robots(""))
    web.pages["127.0.0.2/robots.txt"] = Answer(wait=600)
    seeds = ["--seed", web.url("/p0", host=1), "--seed", web.url("/p0")]
    run = shell.crawl(*seeds, "-s", "T2S_ROBOTS_TIMEOUT=2")
    first = [hit.path for hit in web.log if hit.host == "127.0.0.1"]
    assert first[:4] == ["/robots.txt"] * 3 + ["/p0"]
    assert {hit.path for hit in web.log if hit.host == "127.0.0.2"} == {"/robots.txt"}
    assert len(shell.stored()) == 5
    assert "hosts that do not serve us" in run.out


def test_robots_txt_expires(shell, serve):
    web = serve(
        tree(30) | {"/robots.txt": in_turn(robots(""), robots("User-agent: *\nDisallow: /"))},
        latency=0.2,
    )
    shell.crawl("--seed", web.url("/p0"), "-s", "T2S_ROBOTS_EXPIRY=3")
    assert web.log[-1].path == "/robots.txt"
    assert 1 <= len(web.paths) < 30


def test_hops_and_retries_take_their_turn_and_are_not_counted(shell, serve):
    web = serve(
        {
            "/docs": redirect("/docs/"),
            "/docs/": bird_page("docs", ["a.html"]),
            "/docs/a.html": in_turn(
                Answer(status=429, headers={"Retry-After": "3"}), Answer(status=503), bird_page("a")
            ),
        }
    )
    shell.t2s("crawl", "birds", "--seed", web.url("/docs"), "--delay", 0.3, "--max-pages", 2)
    assert web.paths == ["/docs", "/docs/", *["/docs/a.html"] * 3]
    assert min(web.gaps()) >= 0.3
    hits = [hit for hit in web.log if "tdmrep" not in hit.path]
    waits = [later.time - earlier.ended for earlier, later in pairwise(hits)]
    assert all(wait >= least for wait, least in zip(waits, [0.3, 0.3, 0.3, 3, 2], strict=True))
    assert shell.stored()["/docs/"].found_via == "seed"


def test_two_urls_that_redirect_to_one_page_give_one_record_and_a_loop_ends(shell, serve):
    hops = {"/a": redirect("/día".encode().decode("latin-1")), "/b": redirect("/d%C3%ADa#top", 302)}
    loop = {"/x": redirect("/y"), "/y": redirect("/x")}
    web = serve(
        {"/": bird_page("", ["/a", "/b", "/x"]), "/d%C3%ADa": bird_page("day")} | hops | loop
    )
    shell.crawl("--seed", web.url("/"))
    assert sorted(web.paths) == ["/", "/a", "/b", "/d%C3%ADa", "/x", "/y"]
    assert set(shell.stored()) == {"/", "/d%C3%ADa"}
    assert shell.failed() == {web.url("/y"): "redirects without end"}


def test_failures_are_retried_listed_and_queued_again(shell, serve):
    web = serve({"/": bird_page("", ["/broken", "/absent"]), "/broken": Answer(status=500)})
    shell.crawl("--seed", web.url("/"), "--max-pages", 3)
    assert (web.paths.count("/broken"), web.paths.count("/absent")) == (4, 1)
    assert shell.failed() == {
        web.url("/broken"): "HTTP 500 Internal Server Error",
        web.url("/absent"): "HTTP 404 Not Found",
    }
    web.pages["/broken"] = bird_page("mended")
    shell.t2s("retry")
    shell.crawl()
    assert set(shell.stored()) == {"/", "/broken"}


def test_a_long_file_is_cut_at_a_whole_rule():
    padding = b"#" * (MAX_BYTES - len(b"User-agent: *\nDisallow: /\n\nAllow: /"))
    rules = Rules.from_body(b"User-agent: *\nDisallow: /\n" + padding + b"\nAllow: /public\n")
    assert not rules.allow("http://a.example/private")


def test_googles_cases_for_the_standard(shared):
    def text(field, block):
        literals = re.search(rf'{field}:((?:\s*"(?:[^"\\]|\\.)*")+)', block)[1]
        return ast.literal_eval(f"({literals})").encode("latin-1")

    wrong, total = [], 0
    for file in sorted((shared / "data/conformance/robots-google").glob("*.textproto")):
        for case in re.split(r"(?=robotstxt:)", file.read_text("latin-1"))[1:]:
            for check in re.split(r"(?=testurl:)", case)[1:]:
                if "GOOGLE_SPECIFIC" not in check:
                    url, agent = text("testurl", check).decode(), text("useragent", check).decode()
                    total += 1
                    allowed = Rules.from_body(text("robotstxt", case), agent).allow(url)
                    if allowed != ("DISALLOWED" not in check):
                        wrong.append(url.removeprefix("http://foo.bar/foo/bar/"))
    assert total > 100
    # Google compares these byte for byte. RFC 9309 has both sides percent-normalised first.
    assert wrong == ["ツ", "ツ", "baz"]
