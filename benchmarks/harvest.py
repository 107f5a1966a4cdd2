"""The harvest table and plot.

    python -m benchmarks.harvest --model Xenova/all-MiniLM-L6-v2 --real --crawl4ai PYTHON

Replayed rows cover all sets of topics; real crawls, the reference web's ten.
"""

import argparse
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from benchmarks.harvest_topics import SETS, topic_set
from benchmarks.reference import refweb
from benchmarks.replay import Outcome, Setup, replay_set, web
from t2s_project.scoring.links import ranking
from t2s_project.scoring.links.evidence import Evidence, Witness

Row = tuple[str, Setup, AbstractContextManager[Any]]
CRAWL = "-m t2s_project crawl {query} --seeds {seeds} --max-pages {budget} --data {data}"
PLOTTED = {
    "default, with the model": "#7a3e9d",
    "default": "#1565c0",
    "paper": "#2e7d32",
    "Crawl4AI best-first": "#ef6c00",
    "breadth-first": "#757575",
}


def silenced(*signals: str) -> AbstractContextManager[Any]:
    """Each signal is given one value for all links."""
    evidence, blank = Witness.evidence, {name: 0.5 if name == "site" else 0.0 for name in signals}

    def without(*arguments: Any) -> Iterator[tuple[str, Evidence]]:
        return ((url, found._replace(**blank)) for url, found in evidence(*arguments))

    return patch.object(Witness, "evidence", without)


def without_parents() -> AbstractContextManager[Any]:
    fit = ranking.fit_ranking
    return patch.object(ranking, "fit_ranking", lambda trials: replace(fit(trials), parents=0.0))


def replayed_rows(model: str | None) -> Iterator[Row]:
    yield "breadth-first", Setup(strategy="bfs"), nullcontext()
    yield "paper", Setup(strategy="paper"), nullcontext()
    yield "default", Setup(), nullcontext()
    for signal in Evidence._fields:
        if signal not in ("site", "trail", "model"):
            yield f"no {signal} signal", Setup(), silenced(signal)
    yield "no anchor or foreign signal", Setup(), silenced("anchor", "foreign")
    yield "no count of parents", Setup(), without_parents()
    yield "no link learning", Setup(), patch.object(ranking, "fit_ranking", lambda _: ranking.PRIOR)
    for adapt in ("rsi", "off"):
        yield f"--adapt {adapt}", Setup(adapt=adapt), nullcontext()
    yield "32 hosts", Setup(hosts=32), nullcontext()
    yield "32 hosts, no site signal", Setup(hosts=32), silenced("site")
    yield "opaque URLs", Setup(opaque=True), nullcontext()
    yield "from Jazz alone", Setup(seed="Jazz"), nullcontext()
    for adapt in ("ig", "rsi", "off"):
        yield f"F1 after 3x, {adapt}", Setup(times=3, adapt=adapt), nullcontext()
    if model:
        yield "default, with the model", Setup(model=model), nullcontext()


def real_rows(options: argparse.Namespace) -> Iterator[tuple[str, str, str, int]]:
    """Each row's name, command, set of topics and number of hosts."""
    crawl = f"{shlex.quote(sys.executable)} {CRAWL}"
    if options.real:
        yield "real default", f"{crawl} --delay 0", "main", 1
        yield "real default, narrow", f"{crawl} --delay 0", "narrow", 1
        yield "real 32 hosts", f"{crawl} --delay 0.1 --allow-private", "main", 32
    if options.real and options.model:
        yield "real model", f"{crawl} --delay 0 --model {shlex.quote(options.model)}", "main", 1
    if options.crawl4ai:
        peer = shlex.join([options.crawl4ai, str(Path(__file__).with_name("harvest_crawl4ai.py"))])
        command = f"CRAWL4_AI_BASE_DIRECTORY={{data}} {peer} {{query}} {{seeds}} {{budget}}"
        yield "Crawl4AI best-first", command, "main", 1


def told(topic: dict[str, Any]) -> Outcome:
    """A crawler that is told every label: the seeds, then any on-topic link, else the oldest."""
    wiki = web().wiki
    relevant, queue, fetched = wiki.relevant(topic["labels"]), list(topic["seeds"]), []
    seen = set(queue)
    while queue and len(fetched) < len(relevant):
        wanted = relevant if len(fetched) >= len(topic["seeds"]) else ()
        fetched.append(next((name for name in queue if name in wanted), queue[0]))
        queue.remove(fetched[-1])
        queue += [n for n in wiki.links[fetched[-1]] if n not in seen and n in wiki.links]
        seen.update(wiki.links[fetched[-1]])
    return Outcome(fetched, relevant, set())


def crawl_for_real(command: str, topic: dict[str, Any], hosts: int) -> Outcome:
    """As `refweb.py harvest` does, but keeping the order of the requests for the plot."""
    reference = refweb()
    wiki = reference.Wiki(hosts, by_subject=True)
    relevant = wiki.relevant(topic["labels"])
    with reference.serving(wiki.route, hosts=hosts) as served, tempfile.TemporaryDirectory() as tmp:
        seeds = Path(tmp, "seeds.txt")
        seeds.write_text("".join(f"{wiki.url(seed, served.port)}\n" for seed in topic["seeds"]))
        data = Path(tmp, "data")
        reference.run(command, query=topic["query"], seeds=seeds, budget=len(relevant), data=data)
    fetched = [name for _, _, path, _ in served.log if (name := reference.article(path))]
    return Outcome(fetched, relevant, set())


def plot(rows: dict[str, dict[str, Outcome]], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes, spent = figure.subplots(), np.linspace(0, 1, 101)
    for name, colour in PLOTTED.items():
        if name in rows:
            found = np.mean([_found(outcome, spent) for outcome in rows[name].values()], axis=0)
            axes.plot(spent, found, color=colour, label=f"{name} ({found[-1]:.2f})")
    axes.set(xlim=(0, 1), ylim=(0, None), title="Harvest on the reference web, mean of ten topics")
    axes.set_xlabel("Requests, as a share of the topic's size")
    axes.set_ylabel("Share of the topic's articles found")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=110)


def _found(outcome: Outcome, spent: Any) -> Any:
    size = len(outcome.relevant)
    found = [len(outcome.relevant.intersection(outcome.fetched[:n])) for n in range(size + 1)]
    return np.interp(spent * size, range(size + 1), found) / size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="add the rows with this model")
    parser.add_argument("--real", action="store_true", help="also run the real `t2s crawl`")
    parser.add_argument("--crawl4ai", metavar="PYTHON", help="a Python that has crawl4ai")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    parser.add_argument("--only", action="append", metavar="ROW", help="run only this row")
    options, rows = parser.parse_args(), {}
    print(f"| Crawler | {' | '.join(SETS)} |\n|---{'|---' * len(SETS)}|")
    best = [mean(told(topic).harvest for topic in topic_set(name).values()) for name in SETS]
    print(f"| told every label | {' | '.join(f'{figure:.3f}' for figure in best)} |")
    for name, setup, change in replayed_rows(options.model):
        if name in (options.only or [name]):
            with change:
                sets = [replay_set(topics, setup) for topics in SETS]
            rows[name], figure = sets[0], "f1" if setup.times > 1 else "harvest"
            cells = [f"{mean(getattr(o, figure) for o in found.values()):.3f}" for found in sets]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for name, command, topics, hosts in real_rows(options):
        if name in (options.only or [name]):
            entries = topic_set(topics).items()
            rows[name] = {title: crawl_for_real(command, topic, hosts) for title, topic in entries}
            print(f"| {name} | {mean(o.harvest for o in rows[name].values()):.3f} |", flush=True)
    if {"default", "breadth-first"} <= rows.keys():
        gains = [o.harvest - rows["breadth-first"][t].harvest for t, o in rows["default"].items()]
        print(f"\nThe least that a topic gains on breadth-first: {min(gains):+.3f}")
    if options.plot:
        plot(rows, options.plot)


if __name__ == "__main__":
    main()
