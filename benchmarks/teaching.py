"""What answers are worth on a labelled web, and how long `rejudge` takes.

python -m benchmarks.teaching answers [--topics two-manuals]    reviews and corrections
python -m benchmarks.teaching judge [--topics campus-more]      a stand-in, wrong one time in ten
python -m benchmarks.teaching rejudge --data DIR QUERY          on a copy of a large crawl
"""

import argparse
import io
import json
import pickle
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from benchmarks import harvest
from benchmarks.replay import show
from benchmarks.webs import SETS, Task, tasks, web
from t2s_project.cli.main import main as t2s
from t2s_project.reports.draw import Draw
from t2s_project.store.model import Selection
from t2s_project.store.store import Store
from tests.support import judge as stand_in
from tests.support.web import Web

COMMAND = harvest.CRAWLERS["t2s"].command

Answers = Iterator[dict[str, bool]]  # batches, by URL


def run(*arguments: object) -> str:
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = t2s(list(map(str, arguments)))
    if status:
        raise SystemExit(err.getvalue())
    return out.getvalue()


def said_of(task: Task, url: str, errs: bool) -> bool:
    """The label; or from one who errs, its opposite for one page in ten."""
    page = web(task.web).page(url)
    is_wrong = errs and crc32(f"{task.query} {page}".encode()) % 10 == 0
    return (page in task.relevant) != is_wrong


def crawled(task: Task, folder: Path) -> harvest.Crawl:
    """The crawl that the folder holds, or a new one."""
    if not (file := folder / "crawl.pickle").exists():
        folder.mkdir(parents=True)
        file.write_bytes(pickle.dumps(harvest.crawl(task, COMMAND, folder)))
    return pickle.loads(file.read_bytes())


def review(size: int, count: int, errs: bool, task: Task, data: Path) -> Answers:
    """`count` answers in batches of that size, of which one in ten may be wrong."""
    for _ in range(count // size):
        lines = run("review", "--json", "--limit", size, "--data", data).split("\n")[:-1]
        urls = (json.loads(line)["url"] for line in lines)
        yield {url: said_of(task, url, errs) for url in urls}


def mistakes(sides: set[bool], task: Task, data: Path) -> Answers:
    """Up to ten misjudged pages, at random among the kept (True) or the dropped ones."""
    with Store.open(data) as store:
        pages = Draw(store, store.choose_crawl(None), 0.5).pages
    wrong = (p for p in pages if (p.relevance >= 0.5) != said_of(task, p.url, False))
    if urls := [page.url for page in wrong if (page.relevance >= 0.5) in sides][:10]:
        yield {url: said_of(task, url, False) for url in urls}


WAYS: dict[str, Callable[[Task, Path], Answers]] = {
    "no answers": partial(review, 1, 0, False),
    "five at a time": partial(review, 5, 30, False),
    "one batch": partial(review, 30, 30, False),
    "one batch, one in ten wrong": partial(review, 30, 30, True),
    "ten struck out": partial(mistakes, {True}),
    "ten mistakes of both kinds": partial(mistakes, {True, False}),
}


def taught(crawl: harvest.Crawl, data: Path, batches: Answers) -> dict[str, float]:
    """The figures after these answers."""
    task = crawl.task
    for batch in batches:
        said = (json.dumps({"url": url, "on_topic": verdict}) for url, verdict in batch.items())
        (file := data.with_name("answers.jsonl")).write_text("\n".join(said))
        run("correct", "--from", file, "--data", data)
    with Store.open(data) as store:
        name = store.choose_crawl(None)
        kept = {web(task.web).page(p.url) for p in store.pages(name, Selection(wanted=True))}
        estimate = Draw(store, name, 0.5).estimate()
    found = task.relevant.intersection(crawl.fetched)
    truth = len(kept & found) / max(len(kept), 1), len(kept & found) / max(len(found), 1)
    ranges = (estimate.precision, estimate.recall) if estimate else ()
    inside = sum(r.low <= true <= r.high for r, true in zip(ranges, truth, strict=False))
    more = {"precision": truth[0], "recall": truth[1], "ranges": len(ranges), "true": inside}
    return task.measure(crawl.fetched, kept) | more


def answers(args: argparse.Namespace) -> None:
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in WAYS}
    for task in tasks(args.topics):
        print(task.query)
        with TemporaryDirectory() as scratch:
            folder = Path(args.keep or scratch, task.set, task.query)
            crawl = crawled(task, folder)
            for name, way in WAYS.items():
                data = shutil.copytree(folder / "data", Path(scratch, name))
                rows[name].append(taught(crawl, data, way(task, data)))
                show(f"  {name}", rows[name][-1:])
    for name, figures in rows.items():
        show(name, figures)
        gains = [
            new["f1"] - old["f1"] for new, old in zip(figures, rows["no answers"], strict=True)
        ]
        print(f"  the worst topic's F1 changes by {min(gains):+.3f}")


def judge(args: argparse.Namespace) -> None:
    rows = []
    for task in tasks(args.topics):

        def verdict(page: dict[str, str], task: Task = task) -> bool:
            return said_of(task, page["url"], errs=True)

        # It knows no more of the topic than the query says.
        description = f"This topic is about {task.query}, and so are the pages on it."
        with closing(Web({stand_in.PATH: stand_in.judge(verdict, description)})) as server:
            options = f" --judge {server.url('/v1')} --judge-model stand-in"
            crawl = harvest.crawl(task, COMMAND + options)
        rows.append(task.measure(crawl.fetched, crawl.kept) | {"questions": len(server.log) - 1})
        show(f"  {task.query}", rows[-1:])
    show("with the judge", rows)


def rejudge(args: argparse.Namespace) -> None:
    for command in (["recluster"], ["rejudge", "--threshold", "0.7"], ["rejudge", args.query]):
        with TemporaryDirectory() as folder:
            data, start = shutil.copytree(args.data, Path(folder, "data")), time.monotonic()
            run(*command, "--data", data)
        print(f"{' '.join(command):30} {time.monotonic() - start:.0f} s", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (answers, judge, rejudge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("query", nargs="?", default="income tax")
    parser.add_argument("--topics", choices=SETS, default="campus")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the crawls for later runs")
    parser.add_argument("--data", type=Path)
    args = parser.parse_intermixed_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
