"""A scheduled crawl on three nodes, into S3, through a failover, a partition and a killed home.

    python -m benchmarks.nodes [--pages N]

The nodes are network namespaces, so it needs root. They run the commands of deploy/, and each has
a Sentinel. The sites change before each fault. After it, the feeds must come to equal the sites.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

import redis
import yaml

from tests.support.namespaces import HUB, NODES, Network
from tests.support.processes import ROOT, until
from tests.support.s3 import S3Server
from tests.support.sites import HOSTS, Sites
from tests.support.web import Web

VARIABLES = {"CRAWL": "birds", "REDIS_PASSWORD": "sesame", "T2S_TOKEN": "0123456789abcdef"}
SENTINELS = ",".join(f"{address}:26379" for address in NODES.values())
SENTINEL = f"""
protected-mode no
sentinel monitor t2s {NODES["b"]} 6379 2
sentinel auth-pass t2s {VARIABLES["REDIS_PASSWORD"]}
sentinel down-after-milliseconds t2s 3000
sentinel failover-timeout t2s 10000
"""
PATIENCE = 240


def filled(word):
    return Template(re.sub(r":\?[^}]*", "", word)).substitute(VARIABLES)


def composed(service, key="command"):
    services = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    words = services[service][key]
    if key == "healthcheck":
        return words["test"][1:]
    return ["t2s"] * ("build" in services[service]) + [filled(word) for word in words]


def of_unit(name):
    line = re.search(r"^ExecStart=(.*)", (ROOT / "deploy/systemd" / name).read_text(), re.M)[1]
    return shlex.split(filled(line).replace("/opt/t2s/bin/", "").replace("/etc/t2s/", ""))


class Cluster:
    """It runs in the hub, beside the sites and the S3 server."""

    def __init__(self, network, folder, stack, pages):
        self.network, self.folder, self._stack = network, folder, stack
        for name in ("s3", *NODES):
            (folder / name).mkdir()
        self.web = stack.enter_context(closing(Web(hosts=HOSTS, latency=0.1, address=HUB)))
        self.sites = Sites(self.web, random.Random(1), pages // HOSTS)
        s3 = stack.enter_context(closing(S3Server(folder / "s3", HUB)))
        self.bucket = s3.new_bucket()
        self._environment = (
            s3.environment
            | VARIABLES
            | {
                "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
                "T2S_CACHE_DIR": os.environ.get("T2S_CACHE_DIR", str(folder / "cache")),
                "T2S_REDIS_URL": f"redis+sentinel://:{VARIABLES['REDIS_PASSWORD']}@{SENTINELS}/t2s/0",
            }
        )
        seeds = json.dumps([self.web.url("/", host) for host in range(HOSTS)])
        (folder / "a/crawl.toml").write_text(
            f'query = "birds"\nseed = {seeds}\ndelay = 0\nmax_pages = {3 * pages}\n'
            f'every = "5s"\nout = "{self.bucket.uri}/feeds"\n'
        )

    def start(self, node, words):
        with (self.folder / f"{node}-{Path(words[0]).name}.log").open("a") as log:
            process = subprocess.Popen(
                [*self.network.inside(node), *words],
                cwd=self.folder / node,
                env=self._environment,
                stdout=log,
                stderr=log,
            )
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def start_redis(self, node, primary=None):
        replica = ["--replicaof", NODES[primary], "6379"] if primary else []
        more = ["--masterauth", VARIABLES["REDIS_PASSWORD"], *replica]
        return self.start(node, [*composed("redis"), *more])

    def start_sentinels(self):
        for node in NODES:
            (self.folder / node / "sentinel.conf").write_text(SENTINEL)
            self.start(node, ["redis-server", "sentinel.conf", "--sentinel"])

    def can_fail_over(self):
        with suppress(redis.RedisError):
            views = [redis.Redis(each, 26379, protocol=2) for each in NODES.values()]
            return all(
                len(view.sentinel_sentinels("t2s")) == 2
                and [each["master-link-status"] for each in view.sentinel_slaves("t2s")] == ["ok"]
                for view in views
            )

    def is_healthy(self, node):
        return self.start(node, composed("worker", "healthcheck")).wait() == 0

    def amid_a_run(self):
        """Return when a run has made some of its requests."""

        def fronts():
            return sum(hit.path == "/" for hit in self.web.log)

        before = fronts()
        until(lambda: fronts() > before, PATIENCE)
        asked = len(self.web.log)
        until(lambda: len(self.web.log) > asked + 5, PATIENCE)

    def is_true(self):
        time.sleep(0.5)
        with suppress(self.bucket.client.exceptions.NoSuchKey):
            texts = sorted((row["url"], row["text"]) for row in self.bucket.feeds())
            return texts == sorted(self.sites.true_feed().items())

    def settle(self, fault):
        began = time.monotonic()
        until(self.is_true, PATIENCE)
        pages, seconds = len(self.sites.true_feed()), time.monotonic() - began
        print(
            f"{fault}: the feeds equal the sites' {pages} pages, {seconds:.0f} s later", flush=True
        )


def run(cluster):
    workers = [
        cluster.start("b", composed("worker")),
        cluster.start("c", of_unit("t2s-worker@.service")),
    ]
    home = cluster.start("a", composed("home"))
    until(lambda: "Waiting up to" in (cluster.folder / "a-t2s.log").read_text())
    primary = cluster.start_redis("b")
    cluster.start_redis("c", primary="b")
    cluster.start_sentinels()
    cluster.settle("Redis started last")

    until(cluster.can_fail_over)
    cluster.sites.change()
    cluster.amid_a_run()
    primary.kill()
    cluster.sites.change()
    cluster.settle("Redis's primary killed")
    cluster.start_redis("b", primary="c")

    cluster.amid_a_run()
    cluster.network.link("b", "down")
    cluster.sites.change()
    cluster.settle("A worker's node cut off")
    until(lambda: not cluster.is_healthy("b"))
    cluster.network.link("b", "up")

    cluster.sites.change()
    cluster.amid_a_run()
    home.kill()
    home = cluster.start("a", of_unit("t2s-home.service"))
    cluster.sites.change()
    cluster.settle("The home killed")

    until(lambda: cluster.is_healthy("b"))
    cluster.start("a", composed("web"))
    token = {"Authorization": f"Bearer {VARIABLES['T2S_TOKEN']}"}
    request = Request(f"http://{NODES['a']}:8000/api/crawls/birds", headers=token)

    def is_served():
        with suppress(OSError):
            return json.load(build_opener(ProxyHandler({})).open(request))["name"] == "birds"

    until(is_served)
    assert [process.poll() for process in (home, *workers)] == [None] * 3
    print("All nodes are still at work, and the web page shows the crawl.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--network", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.network is None:
        with Network(os.getpid()).made() as network:
            again = [sys.executable, "-m", __spec__.name, *sys.argv[1:], f"--network={os.getpid()}"]
            return subprocess.run([*network.inside("hub"), *again], cwd=ROOT).returncode
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        try:
            run(Cluster(Network(args.network), Path(scratch), stack, args.pages))
        except Exception:
            for log in sorted(Path(scratch).glob("*-t2s.log")):
                print(f"{log.name}:\n{log.read_text()[-3000:]}", file=sys.stderr)
            raise
    return 0


if __name__ == "__main__":
    sys.exit(main())
