"""Hosts that fail, refuse or go on for ever: none takes the budget, and no run ends quietly."""

from contextlib import closing
from operator import gt

import pytest

from tests.support.processes import until
from tests.support.web import (
    SITE_FILES,
    Answer,
    Web,
    bird_page,
    challenge,
    hang_up,
    html,
    tax_page,
    tree,
)

XML = {"Content-Type": "application/xml"}


def asked(web, host):
    return [h.path for h in web.log if h.host == f"127.0.0.{host + 1}" and h.path not in SITE_FILES]


def test_distinct_articles_of_one_shape_are_no_trap(shell, serve):
    paths = [f"/show.php?cat=birds&item={n}" for n in range(150)]
    paths += [f"/diary/2024-{month:02}-{day:02}" for month in range(1, 7) for day in range(1, 26)]
    web = serve({path: bird_page(path) for path in paths} | {"/": bird_page("", paths)})
    shell.crawl("--seed", web.url("/"))
    assert len(shell.stored()) == 301


def test_a_shape_is_taken_up_again_when_a_probe_or_the_user_says_so(shell, serve):
    def diary(hit):
        is_full = "/mixed/" in hit.path and sum("/mixed/" in path for path in web.paths) > 14
        return bird_page(hit.path) if is_full else html("Birds", f"No birds on {hit.path[-10:]}.")

    days = [f"2024-{month:02}-{day:02}" for month in (1, 2) for day in range(1, 26)]
    web = serve({"/": bird_page("", [f"/{kind}/{d}" for kind in ("mixed", "empty") for d in days])})
    web.pages |= dict.fromkeys(("/mixed/", "/empty/", "/sitemap.xml"), Answer(status=404))
    web.fallback = diary
    shell.crawl("--seed", web.url("/"))
    assert sum("/mixed/2" in path for path in web.paths) == 50
    assert sum("/empty/" in path for path in web.paths) < 20
    shell.t2s("retry")
    shell.crawl()
    assert len(shell.stored()) == 101


@pytest.mark.parametrize("answer", [Answer(status=500), Answer(status=403), challenge])
def test_a_host_that_gives_nothing_takes_no_budget(shell, serve, answer):
    web = serve({f"127.0.0.1{path}": page for path, page in tree(40).items()}, hosts=2)
    web.pages["/robots.txt"], web.fallback = Answer(status=404), answer
    bad = [web.url(f"/birds{n}", host=1) for n in range(28)]  # more would be ranked as links
    (shell.folder / "seeds.txt").write_text("\n".join([*bad, web.url("/p0")]))
    shell.crawl("--seeds", "seeds.txt", "--max-pages", 30)
    assert len(asked(web, 1)) <= 14
    assert len(shell.stored()) == 30


def test_a_closed_corner_does_not_close_its_host_and_refused_seeds_cost_nothing(shell, serve):
    web = serve(tree(20))
    web.fallback = Answer(status=403)
    seeds = [*(f"/members/{n}" for n in range(12)), *(f"/p{n}" for n in range(20))]
    shell.crawl(*(f"--seed={web.url(path)}" for path in seeds), "--max-pages", 20)
    assert len(shell.stored()) == 20


def test_an_outage_of_70_seconds_is_waited_out(shell, redis_server):
    def cut(hit):
        if len(web.paths) < 10:
            return pages.get(hit.path, Answer(status=404))
        return hang_up(hit)

    def strikes():
        keys = (f"{{t2s}}:crawl:birds:host:{web.url(host=host)}" for host in range(3))
        return [int(redis.hget(key, "strikes") or 0) for key in keys]

    redis = redis_server.client()
    pages = tree(40, at=lambda n: f"http://127.0.0.{n % 3 + 1}:{{port}}")
    with closing(web := Web(hosts=3)):
        pages = {path: page.replace("{port}", str(web.port)) for path, page in pages.items()}
        web.fallback = cut
        options = ["--seed", web.url("/p0"), "--delay=0", "--allow-private"]
        run = shell.start("crawl", "birds", *options, "--redis", redis_server.url)
        until(lambda: all(strikes()))
    for _ in range(7):  # each host is tried again, in vain, every 10 seconds of the script's clock
        before = strikes()
        redis.incrby("{t2s}:skipped_ms", 10_000)
        until(lambda before=before: all(map(gt, strikes(), before)))
    with closing(Web(pages, hosts=3, port=web.port)):
        redis.incrby("{t2s}:skipped_ms", 10_000)
        run.finish()
    assert (len(shell.stored()), shell.failed()) == (40, {})


@pytest.mark.parametrize("answer", [hang_up, Answer(status=502)])
def test_a_run_that_gives_up_writes_its_feeds_fails_and_can_go_on(shell, serve, answer):
    web, pages = serve({"/p0": tree(9)["/p0"]}), tree(9)
    web.pages["/robots.txt"] = lambda hit: hang_up(hit) if web.paths else Answer(status=404)
    web.fallback = answer
    run = shell.crawl("--seed", web.url("/p0"), "--out=feeds", "-sT2S_OUTAGE_WAIT=2", status=1)
    assert f"t2s: Gave up with 4 URLs left. {web.url()}: " in run.err
    assert len(shell.feeds()) == 1
    web.pages = pages | {"/robots.txt": ""}
    shell.crawl()
    assert len(shell.stored()) == 9


def test_sitemaps_earn_their_requests_and_comment_feeds_get_none(shell, serve):
    def listing(root, entry, paths):
        entries = "".join(f"<{entry}><loc>{web.url(path)}</loc></{entry}>" for path in paths)
        return Answer(f"<{root}>{entries}</{root}>", headers=XML)

    def rest(hit):
        if hit.path.endswith(".xml"):
            kind = "owl" if "birds" in hit.path else "item"
            return listing("urlset", "url", [f"/{kind}/{hit.path[1:-4]}x{n}" for n in range(5)])
        return (bird_page if "owl" in hit.path else tax_page)(hit.path)

    feeds = '<link rel=alternate type=application/rss+xml href=/p0/feed title="Comments Feed">'
    web = serve(tree(60) | {"/": bird_page("", ["/p0", "/comments/feed/"], head=feeds)})
    web.pages["/owl/"] = Answer(status=404)
    maps = [*(f"/map{n}.xml" for n in range(150)), "/birds.xml"]
    web.pages["/index.xml"] = listing("sitemapindex", "sitemap", maps)
    web.pages["/robots.txt"], web.fallback = f"Sitemap: {web.url('/index.xml')}", rest
    shell.crawl("--seed", web.url("/"), "--max-pages", 120)
    assert sum(path.endswith(".xml") for path in web.paths) <= 16
    assert sum(page.on_topic for page in shell.stored().values()) == 66
    assert not [path for path in web.paths if "feed" in path]
