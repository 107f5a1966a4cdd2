"""What each signal of link priority is worth: replayed harvest with its weight set to 0.

python -m benchmarks.signals
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import numpy as np
from msgspec.structs import replace

from benchmarks.replay import redis, replay
from benchmarks.webs import Task, tasks
from t2s_project.scoring.weights import load_weights

WEBS = {"Campus": ("campus", "campus-more"), "Wiki": ("main", "fresh"), "Manuals": ("manuals",)}


def harvests(task: Task, signals: list[str]) -> list[float]:
    """With all signals, then without each."""
    shipped = load_weights(False)
    changed = (replace(shipped, links=shipped.links | {signal: 0.0}) for signal in signals)
    with redis() as server:
        crawls = [replay(task, server, budget=task.size, weights=w) for w in (shipped, *changed)]
    return [task.measure(crawl.fetched, set())["harvest"] for crawl in crawls]


def main() -> None:
    signals, columns = [name for name in load_weights(False).links if name != "bias"], []
    with ProcessPoolExecutor() as pool:
        for sets in WEBS.values():
            every = [task for name in sets for task in tasks(name)]
            columns.append(np.mean(list(pool.map(harvests, every, repeat(signals))), axis=0))
    whole, *others = np.transpose(columns)
    print("| Without |", " | ".join(WEBS), "|\n|---|---|---|---|")
    print("| nothing |", " | ".join(f"{figure:.3f}" for figure in whole), "|")
    for signal, row in zip(signals, others, strict=True):
        print(f"| {signal} |", " | ".join(f"{change:+.3f}" for change in row - whole), "|")


if __name__ == "__main__":
    main()
