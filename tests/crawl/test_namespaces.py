"""Two nodes that share nothing but Redis, with the link of one cut for a while."""

import subprocess
import sys
from contextlib import closing

from tests.support.processes import ROOT, Shell, until

# Redis and the web live in a namespace of their own, so the test leaves this host's network alone.
HUB = """
import pathlib, sys
from tests.support.processes import RedisServer, until
from tests.support.web import Web, tree

web = Web(tree(80), latency=0.15, address="10.77.0.1")
redis = RedisServer(pathlib.Path(sys.argv[1]), "--protected-mode", "no", host="10.77.0.1")
client, first = redis.client(), web.pages["/p0"]
both_at_work = lambda: client.zcard("{t2s}:crawl:birds:workers") == 2
web.pages["/p0"] = lambda hit: until(both_at_work) and first
print(web.url("/p0"), redis.url, flush=True)
for _ in sys.stdin:
    print(len(web.paths), flush=True)
redis.kill()
"""


def test_two_nodes_finish_one_crawl_through_a_cut_link(network, shell, tmp_path_factory):
    hub, a, b = map(network.inside, ("hub", "a", "b"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    elsewhere = tmp_path_factory.mktemp("other-node")
    command = [*hub, sys.executable, "-c", HUB, tmp_path_factory.mktemp("hub")]
    with (
        subprocess.Popen(command, cwd=ROOT, **pipes) as servers,
        closing(Shell(elsewhere)) as other,
    ):

        def requests():
            print(file=servers.stdin, flush=True)
            return int(servers.stdout.readline())

        seed, redis = servers.stdout.readline().split()
        (shell.folder / "tree.txt").write_text("Creatures/Birds\nMoney/Tax\n")
        options = ["--seed", seed, "--delay", 0, "--taxonomy", "tree.txt", "--redis", redis]
        home = shell.start("crawl", "birds", *options, prefix=a)
        until(requests)
        joiner = other.scrapy(crawl="birds", REDIS_URL=redis, prefix=b)
        until(lambda: requests() > 5)
        network.link("a", "down")
        cut_at = requests()
        until(lambda: requests() > cut_at + 3 and "Waiting up to" in home.err)
        network.link("a", "up")
        home.finish()
        joiner.finish()
        assert requests() <= 83
    pages = shell.stored()
    assert len(pages) == 80
    assert {page.placement.path[:2] for page in pages.values()} == {("Creatures", "Birds")}
    assert list(elsewhere.iterdir()) == []
