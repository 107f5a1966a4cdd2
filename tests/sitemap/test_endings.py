"""A `t2s sitemap` that ends early: at its limit, or by being killed."""

from tests.support.processes import until
from tests.support.web import tree


def test_the_page_that_fills_the_map_is_not_reported_as_left_out(shell, serve):
    done = shell.t2s("sitemap", serve(tree(20)).url("/p0"), "--delay=0", "--max-pages=3")
    assert "Mapped 3 pages" in done.err and "Left out" not in done.err


def test_the_next_crawl_deletes_a_killed_maps_keys_and_no_others(shell, serve, redis_server):
    site, other = serve(tree(2000)), serve(tree(1), address="127.0.0.2")
    env, redis = {"T2S_REDIS_URL": redis_server.url}, redis_server.client()

    def crawl(name):
        shell.crawl("--seed", other.url("/p0"), "--crawl", name, env=env)
        return sorted(name.decode() for name in redis.smembers("{t2s}:crawls"))

    mapping = shell.start("sitemap", site.url("/p0"), "--delay", 0.2, env=env)
    until(lambda: site.paths)
    own, name = crawl("sitemap-20240101")
    mapping.popen.kill()
    mapping.popen.wait()

    # Its claim and its place among the workers lapse after 12 s, which is not waited for.
    (claim,) = redis.keys(f"*claim:{name}")
    assert 0 < redis.ttl(claim) <= 12
    redis.delete(claim, f"{{t2s}}:crawl:{name}:workers")
    assert redis.keys(f"*{name}*")
    assert crawl("birds") == ["birds", own]
    assert redis.keys(f"*{name}*") == []
