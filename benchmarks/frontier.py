"""Redis memory per queued URL, and the cost of a lease and a commit, as the queue grows."""

import random
import tempfile
from contextlib import closing
from pathlib import Path

from t2s_project.config.plan import Plan
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Commit, Outcome
from t2s_project.frontier.server import Server
from t2s_project.scoring.links import LinkFeatures
from t2s_project.scoring.scorer import link_ranking
from t2s_project.scoring.spec import TopicSpec
from tests.support.processes import RedisServer

HOSTS, LINKS, ROUNDS = 1000, 30, 2000
PLAN = Plan(budget=0, delay=0, patience=0, keep_going=True)


def url(number):
    return f"http://www.site-{number % HOSTS:04}.org/{number:09}/".ljust(70, "x")


def create(server):
    frontier = Frontier(server, "bench")
    frontier.create("x", PLAN.limits, link_ranking(TopicSpec(query="birds")), (b"", b"", b""))
    for host in range(HOSTS):
        server.save_robots(url(host)[:24], b"", 0, 10**8)
    frontier.add_seeds([PLAN.seed(url(0))], by_user=True)
    return frontier


def main():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        process = RedisServer(Path(folder, "redis"))
        server = connect(process.url)
        frontier, known = create(Server(server, process.url, "t2s")), 1
        with closing(Claims(frontier.server)) as claims:

            def visit(numbers):
                (lease,) = frontier.exchange(claims, wanted=1).leases
                links = [
                    PLAN.link(url(n), [chance.random() for _ in LinkFeatures._fields])
                    for n in numbers
                ]
                frontier.exchange(
                    claims, [Commit(Outcome(lease.token, "done", page=True, links=links))]
                )

            for size in (10_000, 1_000_000):
                while known < size:
                    visit(range(known, known := known + 1000))
                queued, memory = frontier.status().queued, server.info()["used_memory"]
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
