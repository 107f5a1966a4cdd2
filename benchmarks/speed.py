"""CPU per extra page, Redis included, for T2S and its peers in one run.

python -m benchmarks.speed [--runs N] [--crawl4ai PYTHON] [--earlier COMMAND] [wiki] [news] [docs]

COMMAND is the `t2s` of another checkout, which is measured beside this one.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.reference import SHARED, real_web, refweb
from benchmarks.webs import MANUALS
from tests.support.processes import ROOT, RedisServer

DOCS = MANUALS / "python3.11/html"
HERE = Path(__file__).parent


def commands(query, seed, hosts, args):
    scopes = [word for n in range(hosts) for word in ("--scope", f"127.0.0.{n + 1}")]

    def t2s(program, pages, redis):
        return [
            *(*program, "crawl", query, "--seed", seed, "--delay", "0"),
            *("--max-pages", pages, "--keep-going", "--redis", redis),
            *(scopes if hosts == 1 else ["--allow-private"]),
        ]

    found = {
        "T2S": partial(t2s, [sys.executable, "-m", "t2s_project"]),
        "stock": lambda pages, redis: [
            *(sys.executable, "-m", "scrapy", "runspider", HERE / "stock_spider.py"),
            *("-a", f"seed={seed}", "-s", f"REDIS_URL={redis}", "-O", "items.jsonl"),
            *("-s", f"CLOSESPIDER_PAGECOUNT={pages}"),
        ],
    }
    if args.earlier:
        found["earlier"] = partial(t2s, shlex.split(args.earlier))
    if crawl4ai := args.crawl4ai:
        found["Crawl4AI"] = lambda pages, _: [crawl4ai, HERE / "crawl4ai_speed.py", seed, pages]
    return found


def measure(command, pages, served):
    """CPU seconds of the crawler and its Redis, and the pages that it got."""
    served.log.clear()
    with tempfile.TemporaryDirectory() as folder:
        redis = RedisServer(Path(folder, "redis"))
        process = subprocess.Popen(
            [str(word) for word in command(pages, redis.url)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        server = redis.client().info("cpu")
        redis.kill()
    assert status == 0, command(pages, redis.url)
    in_redis = sum(value for name, value in server.items() if "main_thread" not in name)
    fetched = sum(answer == 200 for *_, answer in served.log)
    return usage.ru_utime + usage.ru_stime + in_redis, fetched


def compare(name, route, hosts, query, path, sizes, args):
    with refweb().serving(route, hosts=hosts) as served:
        peers = commands(query, path(served.port), hosts, args)
        costs = {peer: [] for peer in peers}
        for run in range(args.runs):
            for peer, command in peers.items():
                if peer == "Crawl4AI" and run:  # it takes minutes, so it gets one short run
                    continue
                most = min(sizes[1], 800) if peer == "Crawl4AI" else sizes[1]
                few_cpu, few = measure(command, sizes[0], served)
                many_cpu, many = measure(command, most, served)
                costs[peer].append(1000 * (many_cpu - few_cpu) / (many - few))
    stock = statistics.median(costs["stock"])
    for peer, runs in costs.items():
        cost, each = statistics.median(runs), " ".join(f"{run:.1f}" for run in runs)
        print(f"{name:5} {peer:9} {cost:6.1f} ms a page  {cost / stock:5.2f} x stock  ({each})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=["wiki", "news", "docs"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--crawl4ai", metavar="PYTHON")
    parser.add_argument("--earlier", metavar="COMMAND")
    args = parser.parse_args()
    if "wiki" in args.sites:
        wiki = refweb().Wiki(32)
        compare(
            "wiki",
            wiki.route,
            32,
            "science",
            lambda port: wiki.url("Science", port),
            (300, 3000),
            args,
        )
    if "news" in args.sites:
        news = real_web("news")
        seed = json.loads((SHARED / "refweb/news-topics.json").read_text())["music"]["seeds"][0]
        compare("news", news.route, 1, "music", partial(news.url, seed), (200, 1400), args)
    if "docs" in args.sites:
        index = "http://127.0.0.1:{}/index.html".format
        compare("docs", refweb().Site(DOCS).route, 1, "python programming", index, (100, 500), args)


if __name__ == "__main__":
    main()
