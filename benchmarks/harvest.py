"""Real crawls of the labelled webs, served on loopback.

    python -m benchmarks.harvest                # the three real webs, under held-out weights
    python -m benchmarks.harvest campus main fresh [--crawlers t2s model bfs] [--plot FILE]
    python -m benchmarks.harvest checks         # four crawls of manuals, with what they must keep

`held-out` is T2S with the weights that tools.fit_weights fitted without the web that it crawls, and
`t2s` has the shipped ones. `model` is T2S with MiniLM. `crawl4ai` needs CRAWL4AI, the path of a
Python that has that package.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Hashable
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.reference import refweb
from benchmarks.replay import redis, show
from benchmarks.webs import HELD_OUT, PORT, REAL_WEBS, SETS, Task, tasks, web

STARTS = {"the engine": [f"{name}-engine" for name in REAL_WEBS], "seeds": REAL_WEBS}
_T2S = (
    f"{shlex.quote(sys.executable)} -m t2s_project crawl {{query}} --seeds {{seeds}}"
    " --max-pages {budget} --delay {delay} --allow-private --keep-going --data {data} --out {out}"
)
_PEER = shlex.join(
    [os.environ.get("CRAWL4AI", "python"), str(Path(__file__).with_name("harvest_crawl4ai.py"))]
)


_SPIDER = str(Path(__file__).with_name("focused_spider.py"))
_FOCUSED = (
    f"{shlex.join([sys.executable, '-m', 'scrapy', 'runspider', _SPIDER])}"
    " -a seeds={seeds} -s T2S_QUERY={query} -s CLOSESPIDER_PAGECOUNT={budget} -s T2S_DATA={data}"
    " -s T2S_OUT={out}"
)


class Crawler(NamedTuple):
    label: str
    colour: str
    command: str


CRAWLERS = {
    "model": Crawler("T2S with the model", "#7a3e9d", f"{_T2S} --model Xenova/all-MiniLM-L6-v2"),
    "t2s": Crawler("T2S", "#1565c0", _T2S),
    "held-out": Crawler("T2S, not fitted on this web", "#1565c0", f"cd {{copy}} && {_T2S}"),
    "paper": Crawler("--strategy paper", "#2e7d32", f"{_T2S} --strategy paper"),
    "crawl4ai": Crawler(
        "Crawl4AI best-first",
        "#ef6c00",
        f"CRAWL4_AI_BASE_DIRECTORY={{data}} {_PEER} {{query}} {{seeds}} {{budget}}",
    ),
    "crawlspider": Crawler("A focused CrawlSpider", "#00838f", _FOCUSED),
    "crawlspider-redis": Crawler(
        "The same under scrapy-redis",
        "#4db6ac",
        f"{_FOCUSED} -s SCHEDULER=scrapy_redis.scheduler.Scheduler -s REDIS_URL={{redis}}"
        " -s DUPEFILTER_CLASS=scrapy_redis.dupefilter.RFPDupeFilter",
    ),
    "bfs": Crawler("Breadth-first", "#757575", f"{_T2S} --strategy bfs"),
}


class Crawl(NamedTuple):
    task: Task
    fetched: list[Hashable]  # in the order of the requests
    kept: set[Hashable]

    def figures(self) -> dict[str, float]:
        return self.task.measure(self.fetched, self.kept)

    def found(self, shares: np.ndarray) -> np.ndarray:
        """The on-topic pages found after each share of N requests, over N."""
        size, relevant = self.task.size, self.task.relevant
        counts = [len(relevant.intersection(self.fetched[:n])) for n in range(size + 1)]
        return np.interp(shares * size, range(size + 1), counts) / size


def crawl(task: Task, command: str, keep: Path | None = None) -> Crawl:
    """`keep` is a folder in which the data and the feeds are left."""
    site = web(task.web)
    with refweb().serving(site.route, hosts=site.hosts) as served:
        seeds = [url.replace(f":{PORT}/", f":{served.port}/") for url in task.seeds]
        if task.from_engine:
            engine = f"--engine searxng=http://127.0.0.1:{served.port}"
            command = command.replace("--seeds {seeds}", engine)
        if site.is_manual:
            hosts = range(1, site.hosts + 1)
            command += "".join(f" --scope http://127.0.0.{n}:{served.port}/" for n in hosts)
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            if "{redis}" in command:
                command = command.replace("{redis}", stack.enter_context(redis()).url)
            files = {name: Path(keep or folder, name) for name in ("seeds", "data", "out")}
            if "{copy}" in command:
                files["copy"] = _copy_without(task.family, Path(folder, "copy"))
            files["seeds"].write_text("\n".join(seeds))
            refweb().run(command, query=task.query, budget=task.budget, delay=site.delay, **files)
            feeds = [file.read_bytes().splitlines() for file in files["out"].rglob("*.jsonl")]
    asked = [(host, path) for _, host, path, _ in served.log if path not in refweb().POLICIES]
    fetched = [site.page_at(*place) for place in asked[: task.budget]]
    if "{out}" not in command:  # a crawler without verdicts keeps everything
        return Crawl(task, fetched, set(fetched) - {None})
    kept = {site.page(json.loads(line)["url"]) for feed in feeds for line in feed}
    return Crawl(task, fetched, kept)


def _copy_without(family: str, folder: Path) -> Path:
    """The product, with weights that were fitted on the other webs. `python -m` finds it there."""
    for name in ("t2s_project", "taxonomy", "ontologies"):
        shutil.copytree(Path(__file__).parents[1] / name, folder / name)
    weights = {"default": json.loads(HELD_OUT.read_text())[family]}
    (folder / "t2s_project/scoring/weights.json").write_text(json.dumps(weights))
    return folder


def plot(crawls: dict[str, dict[str, list[Crawl]]], file: Path) -> None:
    """A panel for each set of topics, with a curve for each crawler."""
    from matplotlib.figure import Figure

    figure, spent = (
        Figure(figsize=(4.4 * len(crawls), 3.8), layout="constrained"),
        np.linspace(0, 1),
    )
    panels = figure.subplots(1, len(crawls), sharey=True, squeeze=False)[0]
    for axes, (name, by_crawler) in zip(panels, crawls.items(), strict=True):
        for crawler, done in by_crawler.items():
            label, colour, _ = CRAWLERS[crawler]
            found = np.mean([each.found(spent) for each in done], axis=0)
            axes.plot(spent, found, color=colour, label=f"{label} ({found[-1]:.2f})")
        axes.set(xlim=(0, 1), title=name, xlabel="Requests, over the topic's size")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    panels[0].set(ylim=(0, None), ylabel="On-topic pages, over the topic's size")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--crawlers", nargs="+", choices=CRAWLERS)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="needs matplotlib")
    options = parser.parse_args()
    if unknown := set(options.sets).difference(SETS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    crawlers = options.crawlers or ["t2s" if options.sets else "held-out"]
    sets = options.sets or [name for start in STARTS.values() for name in start]
    for name, crawler in product(sets, crawlers):
        if name.endswith("-engine") and "--seeds {seeds}" not in CRAWLERS[crawler].command:
            parser.error(f"{crawler} cannot start from an engine, as {name} does")
    crawls = {name: {crawler: [] for crawler in crawlers} for name in sets}
    for name, by_crawler in crawls.items():
        for crawler, done in by_crawler.items():
            for task in tasks(name):
                done.append(crawl(task, CRAWLERS[crawler].command))
                show(f"  {task.query}", [done[-1].figures()])
            show(f"{name}, {crawler}", [each.figures() for each in done])
    for (start, names), crawler in product(STARTS.items(), crawlers):
        if crawls.keys() >= set(names):  # each has twelve topics
            rows = [each.figures() for name in names for each in crawls[name][crawler]]
            show(f"Three webs from {start}, {crawler}", rows)
    if options.plot:
        plot(crawls, options.plot)


if __name__ == "__main__":
    main()
