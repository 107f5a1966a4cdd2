"""Two nodes that share nothing but Redis, with the link of one cut for a while."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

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


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def network():
    names = [f"t2s-{os.getpid()}-{role}" for role in ("hub", "a", "b")]
    with ExitStack() as stack:
        for name in names:
            if (
                not shutil.which("ip")
                or subprocess.run(["ip", "netns", "add", name], capture_output=True).returncode
            ):
                pytest.skip("network namespaces cannot be made here")
            stack.callback(ip, "netns", "delete", name)
            ip("-n", name, "link", "set", "lo", "up")
        hub = names[0]
        ip("-n", hub, "link", "add", "switch", "up", "type", "bridge")
        ip("-n", hub, "address", "add", "10.77.0.1/24", "dev", "switch")
        for number, name in enumerate(names[1:], 2):
            ip(
                "-n",
                hub,
                "link",
                "add",
                f"port{number}",
                "up",
                "master",
                "switch",
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                name,
            )
            ip("-n", name, "address", "add", f"10.77.0.{number}/24", "dev", "eth0")
            ip("-n", name, "link", "set", "eth0", "up")
        yield names


def test_two_nodes_finish_one_crawl_through_a_cut_link(network, shell, tmp_path_factory):
    hub, a, b = (["ip", "netns", "exec", name] for name in network)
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
        ip("-n", network[0], "link", "set", "port2", "down")
        cut_at = requests()
        until(lambda: requests() > cut_at + 3 and "Waiting up to" in home.err)
        ip("-n", network[0], "link", "set", "port2", "up")
        home.finish()
        joiner.finish()
        assert requests() <= 83
    pages = shell.stored()
    assert len(pages) == 80
    assert {page.placement.path[:2] for page in pages.values()} == {("Creatures", "Birds")}
    assert list(elsewhere.iterdir()) == []
