"""A 600-page crawl through 50 seeded kills of its three workers, its collector and Redis."""

import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.support.processes import RedisServer, Shell, until
from tests.support.web import Web, tree

PAGES, HOSTS, KILLS = 600, 8, 50


def run(shell, web, redis, chance):
    def start(role):
        if role == "collector":
            return shell.start("collect", "--crawl", "birds", "--redis", redis.url, "--follow")
        options = {"seed": web.url("/p0"), "delay": 0, "allow_private": 1, "REDIS_URL": redis.url}
        return shell.scrapy(query="birds", **options)

    processes = {f"worker {n}": start("worker") for n in range(3)}
    until(lambda: web.paths)
    processes["collector"], kills = start("collector"), Counter()
    for kill in range(1, KILLS + 1):
        # Kills are spread over the pages, so that each one hits a crawl that is at work.
        until(lambda kill=kill: len(set(web.paths)) >= kill * PAGES // (KILLS + 1), 300)
        for role, process in processes.items():
            if process.popen.poll():  # it was starting while Redis was down
                processes[role] = start(role)
                kills["failed starts"] += 1
        time.sleep(chance.random() / 5)
        victim = chance.choice([*processes, "redis"])
        kills[victim.split()[0]] += 1
        if victim == "redis":
            redis.kill()
            time.sleep(chance.random())
            redis.start()
        else:
            processes[victim].kill()
            processes[victim] = start(victim)
    for role, process in processes.items():
        process.popen.wait(300) if role == "collector" else process.finish(seconds=300)
    start("collector").finish()
    return kills


def main():
    chance = random.Random(int(sys.argv[1]) if sys.argv[1:] else 1)
    with tempfile.TemporaryDirectory() as folder, closing(Web(hosts=HOSTS, latency=0.5)) as web:
        web.pages = tree(PAGES, at=lambda n: web.url(host=n % HOSTS))
        redis = RedisServer(Path(folder, "redis"))
        try:
            with closing(Shell(Path(folder))) as shell:
                kills = run(shell, web, redis, chance)
                print(
                    f"kills {dict(kills)}: {len(shell.stored())} pages stored "
                    f"after {len(web.paths)} requests"
                )
        finally:
            redis.kill()


if __name__ == "__main__":
    main()
