"""Sitemaps, their dates in a refresh, and the addresses that a crawl guesses."""

import gzip

from tests.support.processes import until
from tests.support.web import SITE_FILES, Answer, bird_page, redirect, tax_page

XML = {"Content-Type": "text/xml"}


def urlset(web, paths, dates=None):
    entries = "".join(
        f"<url><loc>{web.url(path)}</loc><lastmod>{(dates or {}).get(path, '')}</lastmod></url>"
        for path in paths
    )
    return Answer(f"<urlset>{entries}</urlset>", headers=XML)


def asked(web):
    return [hit.path for hit in web.log if hit.path not in SITE_FILES]


def test_all_of_a_hosts_sitemaps_are_read_for_the_pages_in_the_scope(shell, serve):
    owls = [f"/docs/owl{n}" for n in range(5)]
    web = serve({path: bird_page(path) for path in ("/docs/", "/shop", "/stray.xml", *owls)})
    maps = {f"/map{n}.xml": urlset(web, [owls[n], "/shop"]) for n in range(3)}
    maps["/list.gz"] = Answer(gzip.compress(web.url(owls[3]).encode()), headers=XML)
    maps |= {"/old.xml": redirect("/new.xml"), "/gone.xml": redirect("/")}
    named = [*maps, "/stray.xml", "/private.xml"]
    web.pages |= maps | {"/new.xml": urlset(web, owls[4:])}
    web.pages["/robots.txt"] = "".join(f"Sitemap: {web.url(path)}\n" for path in named)
    shell.crawl("--seed", web.url("/docs/"), "--scope", web.url("/docs"), "--exclude", "private")
    assert sorted(shell.stored()) == ["/docs/", *owls]
    assert not {"/", "/shop", "/private.xml", "/sitemap.xml"} & set(asked(web))


def test_a_long_sitemap_is_ranked_before_it_is_cut(shell, serve):
    web = serve({path: bird_page(path) for path in ("/", "/birds/owls")})
    body = urlset(web, [*(f"/n/{n}" for n in range(10_100)), "/birds/owls"]).body
    body = body.replace("</url>", "</url>" + " " * 1100).encode()  # more than a page may have
    headers = XML | {"Content-Encoding": "gzip"}
    web.pages["/sitemap.xml"] = Answer(gzip.compress(body, 1), headers=headers)
    shell.crawl("--seed", web.url("/"), "--max-pages", 3)
    assert asked(web) == ["/", "/sitemap.xml", "/birds/owls"]
    assert "the best 10,000 of its 10,101 links" in shell.t2s("status", "--failed").out


def test_no_sitemap_is_cut_without_a_limit(shell, serve):
    web = serve({"/": bird_page("/")})
    web.pages["/sitemap.xml"] = urlset(web, [f"/n/{n}" for n in range(10_100)])
    run = shell.start("crawl", "birds", "--seed", web.url("/"), "--unlimited", "--delay", 0.2)
    until(lambda: any(path.startswith("/n/") for path in web.paths))
    shell.t2s("stop")
    run.finish()
    status = shell.t2s("status", "--json").rows[0]
    assert status["queued"] + status["spent"] > 10_100


def test_a_refresh_takes_pages_with_a_new_date_first_and_keeps_a_share_for_new_ones(shell, serve):
    paths = [f"/p{n}" for n in range(24)]
    web = serve({path: bird_page(path) for path in (*paths, "/birds")})
    web.pages |= {"/": bird_page("", paths), "/robots.txt": f"Sitemap: {web.url('/sitemap.xml')}"}
    dates = dict.fromkeys(paths, "2020-01-01")

    def crawl(*more):
        web.log.clear()
        web.pages["/sitemap.xml"] = urlset(web, dates, dates)
        shell.crawl("--seed", web.url("/"), *more)
        return asked(web)

    crawl()
    changed = dict.fromkeys(("/p7", "/p19", "/p23"), "2020-01-02T10:00+02:00")
    dates |= changed
    order = crawl("--refresh", "--max-pages", 10)
    assert (order[0], set(order[1:4])) == ("/sitemap.xml", set(changed))
    dates = dict.fromkeys((*paths, "/birds"), "2021-01-01")  # as some sites do at each build
    first = crawl("--refresh")
    assert "/birds" in first
    second = crawl("--refresh")
    assert len(second) == 10 and not set(second[1:8]) & set(first)


def test_a_refresh_that_is_short_of_room_reads_a_sitemap_that_the_crawl_left(shell, serve):
    paths = [f"/birds{n}" for n in range(14)]
    web = serve({path: bird_page(path) for path in paths})
    web.pages["/robots.txt"] = f"Sitemap: {web.url('/sitemap.xml')}"
    shell.crawl(*(word for p in paths for word in ("--seed", web.url(p))), "--max-pages", 14)
    dates = dict.fromkeys(paths, "2020-01-01") | {"/birds11": "2100-01-01"}
    web.pages["/sitemap.xml"] = urlset(web, paths, dates)
    web.log.clear()
    shell.crawl("--refresh", "--max-pages", 4)
    assert asked(web)[:2] == ["/sitemap.xml", "/birds11"]


def test_a_good_page_leads_up_after_the_promising_links_and_a_wrong_guess_is_silent(shell, serve):
    web = serve({"/a/b/c/owl": bird_page("owl"), "/x": bird_page("x", ["/y"])})
    web.pages |= {"/y": bird_page("y"), "/a/b/": Answer(status=403), "/": tax_page("", ["/kite"])}
    web.pages |= {"/kite": bird_page("kite"), "/sitemap.xml": bird_page("one for any address")}
    out = shell.crawl("--seed", web.url("/a/b/c/owl"), "--seed", web.url("/x")).out
    assert asked(web)[2] == "/y"
    assert {"/a/b/c/", "/a/b/", "/a/"} < set(asked(web))
    assert sorted(shell.stored()) == ["/", "/a/b/c/owl", "/kite", "/x", "/y"]
    assert "failed" not in out
    web.log.clear()
    shell.crawl("--refresh")
    assert "/a/b/" not in asked(web)


def test_guesses_stay_in_the_scope_and_stop_where_they_fail(shell, serve):
    paths = [f"/docs/{n}/owl" for n in range(40)]
    web = serve({path: bird_page(path) for path in paths})
    web.pages["/docs/index.html"] = bird_page("", paths)
    shell.crawl("--seed", web.url("/docs/index.html"), "--scope", web.url("/docs/"))
    guessed = set(asked(web)) - set(web.pages)
    assert "/docs/sitemap.xml" in guessed and len(guessed) < 15
    assert not guessed & {"/", "/sitemap.xml", "/docs/"}


def test_a_link_to_a_wrong_guess_is_fetched_and_its_failure_listed(shell, serve):
    web = serve({"/a/owl": bird_page("owl"), "/kite": bird_page("kite", ["/a/"])})
    shell.crawl("--seed", web.url("/a/owl"))
    assert "1 URL failed" in shell.crawl("--seed", web.url("/kite")).out
