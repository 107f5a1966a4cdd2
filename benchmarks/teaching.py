"""What answers are worth on the campus web, and how long `rejudge` takes.

python -m benchmarks.teaching answers [--topics campus-more]    thirty, five at a time
python -m benchmarks.teaching judge [--topics campus-more]      a stand-in, wrong one time in ten
python -m benchmarks.teaching rejudge --data DIR QUERY          on a copy of a large crawl
"""

import argparse
import io
import json
import shutil
import time
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from benchmarks import harvest
from benchmarks.replay import show
from benchmarks.webs import Task, tasks, web
from t2s_project.cli.main import main as t2s
from t2s_project.reports.draw import Draw
from t2s_project.store.model import Selection
from t2s_project.store.store import Store
from tests.support import judge as stand_in
from tests.support.web import Web

COMMAND = harvest.CRAWLERS["t2s"].command
ROUNDS = 6


def run(*arguments: object) -> str:
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = t2s(list(map(str, arguments)))
    if status:
        raise SystemExit(err.getvalue())
    return out.getvalue()


def is_relevant(task: Task, url: str) -> bool:
    return web(task.web).page(url) in task.relevant


def answers(args: argparse.Namespace) -> None:
    before, after = [], []
    for task in tasks(args.topics):
        with TemporaryDirectory() as folder:
            crawl, data = harvest.crawl(task, COMMAND, Path(folder)), Path(folder, "data")
            for _ in range(ROUNDS):
                lines = run("review", "--json", "--limit", 5, "--data", data).split("\n")[:-1]
                urls = [json.loads(line)["url"] for line in lines]
                said = (json.dumps({"url": u, "on_topic": is_relevant(task, u)}) for u in urls)
                (file := Path(folder, "answers.jsonl")).write_text("\n".join(said))
                run("correct", "--from", file, "--data", data)
            with Store.open(data) as store:
                name = store.choose_crawl(None)
                kept = {
                    web(task.web).page(p.url) for p in store.pages(name, Selection(wanted=True))
                }
                estimate = Draw(store, name, 0.5).estimate()
        found = task.relevant.intersection(crawl.fetched)
        truth = len(kept & found) / len(kept), len(kept & found) / len(found)
        ranges = (estimate.precision, estimate.recall) if estimate else ()
        inside = sum(r.low <= true <= r.high for r, true in zip(ranges, truth, strict=False))
        before.append(task.measure(crawl.fetched, crawl.kept))
        after.append(task.measure(crawl.fetched, kept) | {"ranges": len(ranges), "true": inside})
        show(f"  {task.query}", after[-1:])
    show("without answers", before)
    show("with them", after)


def judge(args: argparse.Namespace) -> None:
    rows = []
    for task in tasks(args.topics):

        def verdict(page: dict[str, str], task: Task = task) -> bool:
            is_wrong = crc32(f"{task.query} {web(task.web).page(page['url'])}".encode()) % 10 == 0
            return is_relevant(task, page["url"]) != is_wrong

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
    parser.add_argument("--topics", choices=("campus", "campus-more"), default="campus")
    parser.add_argument("--data", type=Path)
    args = parser.parse_intermixed_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
