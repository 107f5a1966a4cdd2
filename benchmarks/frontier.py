"""Redis memory per queued URL, and the cost of a lease and a commit, as the queue grows."""

import random
import tempfile
from contextlib import closing
from pathlib import Path

from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.plan import Plan
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.connection import connect
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Commit, Outcome
from t2s_project.frontier.server import Server
from t2s_project.scoring.scorer import LinkFeatures, link_ranking
from tests.support.processes import RedisServer

HOSTS, LINKS = 1000, 30
ROUNDS, BATCH = 1000, 100  # of each kind; the kinds take turns by batches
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
            held = []

            def visit(numbers, *, in_one_call):
                """A busy worker gets its next lease with the commit; an idle one asks again."""
                (lease,) = held or frontier.exchange(claims, wanted=1).leases
                links = [
                    PLAN.link(url(n), [chance.random() for _ in LinkFeatures._fields])
                    for n in numbers
                ]
                commit = Commit(Outcome(lease.token, "done", page=True, links=links))
                held[:] = frontier.exchange(claims, [commit], wanted=int(in_one_call)).leases

            def cpu():
                return sum(server.info("cpu")[k] for k in ("used_cpu_sys", "used_cpu_user"))

            for size in (10_000, 1_000_000):
                while known < size:
                    visit(range(known, known := known + 1000), in_one_call=True)
                queued, memory = frontier.status().queued, server.info()["used_memory"]
                spent = [0.0, 0.0]
                for turn in range(2 * ROUNDS // BATCH):
                    before = cpu()
                    for _ in range(BATCH):
                        links = [*chance.sample(range(known), LINKS - 1), known := known + 1]
                        visit(links, in_one_call=turn % 2)
                    spent[turn % 2] += 1000 * (cpu() - before) / ROUNDS
                print(
                    f"{queued:9,} queued: {memory / queued:4.0f} B a URL; a lease and a commit of "
                    f"{LINKS} links take {spent[0]:.2f} ms of Redis CPU in two calls, and "
                    f"{spent[1]:.2f} in one"
                )
        process.kill()


if __name__ == "__main__":
    main()
