"""Redis memory per queued URL, and the cost of a lease and a commit, as the queue grows."""

import json
import random
import tempfile
from contextlib import closing
from pathlib import Path

from t2s_project.crawl import learning
from t2s_project.crawl.plan import Plan
from t2s_project.frontier import crawls
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.leases import Commit, Outcome
from t2s_project.frontier.queue import Frontier, add_seeds
from t2s_project.frontier.scripts import Keyspace
from t2s_project.scoring.spec import TopicSpec
from tests.support.processes import RedisServer

HOSTS, LINKS, ROUNDS = 1000, 30, 2000
PLAN = Plan(budget=0, delay=0, patience=0, keep_going=True)


def url(number):
    return f"http://www.site-{number % HOSTS:04}.org/{number:09}/".ljust(70, "x")


def create(keys):
    facts = {"id": "x", "cap": 10**8, "backlog_cap": 10**9, **PLAN.facts("t2s")}
    facts |= learning.starting_facts(TopicSpec(query="birds"))
    crawls.create(keys, facts, b"", b"", b"")
    for host in range(HOSTS):
        keys.run("save_robots", b"", origin=url(host)[:24], delay=0, keep_ms=10**8)
    add_seeds(keys, [(PLAN.place(url(0)), "seed", 1)], by_user=True)
    return len(json.loads(facts["ranking"])["features"])


def main():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        process = RedisServer(Path(folder, "redis"))
        server = connect(process.url)
        keys = Keyspace(server, process.url, "t2s", "bench")
        features, known = create(keys), 1
        with closing(Claims(keys)) as claims:
            frontier = Frontier(keys, claims)

            def visit(numbers):
                (lease,) = frontier.lease(1).leases
                links = [
                    (*PLAN.place(url(n)), [chance.random() for _ in range(features)])
                    for n in numbers
                ]
                frontier.commit(Commit(Outcome(lease.token, "done", page=True, links=links)))

            for size in (10_000, 1_000_000):
                while known < size:
                    visit(range(known, known := known + 1000))
                queued, memory = crawls.status(keys).queued, server.info()["used_memory"]
                before = server.info("cpu")
                for _ in range(ROUNDS):
                    visit([*chance.sample(range(known), LINKS - 1), known := known + 1])
                cpu = sum(
                    server.info("cpu")[k] - before[k] for k in ("used_cpu_sys", "used_cpu_user")
                )
                print(
                    f"{queued:9,} queued: {memory / queued:4.0f} B a URL; a lease and a commit of "
                    f"{LINKS} links take {1000 * cpu / ROUNDS:.2f} ms of Redis CPU"
                )
        process.kill()


if __name__ == "__main__":
    main()
