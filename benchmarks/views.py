"""How long each view of `t2s serve` takes on a large store. Linux only.

python -m benchmarks.views [--pages N] [--keep DIR]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from benchmarks.store import copies, fill, repacked
from benchmarks.stores import CRAWL, build, indexed, wiki_pages
from t2s_project.store.store import Store

TARGET = 300  # milliseconds
REPEATS = 7
QUERIES = ("birds", "roman empire", "volcano", "music of india", "the", "solar system", "war")
PHRASES = ("sea ice", "roman empire", "as well as", "solar system", "new york", "war of", "ice sea")
QUESTIONS = (
    "why do birds fly south in winter",
    "who ruled Rome after Caesar",
    "what makes a volcano erupt",
    "how does a computer store numbers",
    "which planet is nearest to the sun",
    "when did the war in the Pacific end",
    "what do people eat in India",
)
BASE = f"/crawls/{CRAWL}"


class Server:
    def __init__(self, process: subprocess.Popen[str], url: str) -> None:
        self._process, self._url, self._opener = process, url, build_opener(ProxyHandler({}))

    def get(self, path: str, form: str = "") -> tuple[float, bytes]:
        """The milliseconds until the whole answer has come, and the answer. A form is posted."""
        start = time.perf_counter()
        with self._opener.open(self._url + path.replace(" ", "+"), form.encode() or None) as answer:
            body = answer.read()
        return 1000 * (time.perf_counter() - start), body

    def cpu(self) -> float:
        """The milliseconds of CPU that the server has used."""
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def settle(self) -> None:
        """Wait until it has no work in the background."""
        before = -1e9
        while (now := self.cpu()) > before + 20:
            before = now
            time.sleep(1)


@contextmanager
def serving(data: Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "t2s_project", "serve", "--port", "0", "--data", str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process, process.stdout.readline().strip().rstrip("/"))
        finally:
            process.terminate()


def views(pages: int) -> dict[str, list[str]]:
    """Each view's addresses. Pages and queries differ between repeats."""
    numbers = [pages * step // REPEATS for step in range(1, REPEATS + 1)]
    same = {
        "crawls": "/",
        "progress": BASE,
        "clusters": f"{BASE}/clusters",
        "clusters, all pages": f"{BASE}/clusters?all=1",
        "a large cluster": f"{BASE}/clusters?all=1&path=Science",
        "the middle of the list": f"{BASE}/clusters?all=1&offset={pages // 2}",
        "export form": f"{BASE}/export",
        "API: crawl": f"/api{BASE}",
        "API: 100 pages": f"/api{BASE}/pages",
        "metrics": "/metrics",
    }
    return {name: [path] * REPEATS for name, path in same.items()} | {
        "a page": [f"/pages/{number}" for number in numbers],
        "search": [f"/search?q={query}" for query in QUERIES],
        "search in a cluster": [f"/search?q={q}&cluster=Science&offset=50" for q in QUERIES],
        "search for a phrase": [f"/search?q=%22{query}%22" for query in PHRASES],
        "API: search": [f"/api/search?q={query}" for query in QUERIES],
        "API: a question": [f"/api/search?q={query}" for query in QUESTIONS],
        "topic preview": [f"/new?query={query}" for query in QUERIES],
    }


def report(server: Server, cases: dict[str, list[str]]) -> None:
    print(f"{'ms':24}{'median':>8}{'slowest':>9}{'median CPU':>12}{'most CPU':>10}")
    for name, paths in cases.items():
        times, costs = [], []
        for path in paths:
            before = server.cpu()
            times.append(server.get(path)[0])
            costs.append(server.cpu() - before)
        print(
            f"{name:24}{median(times):8.0f}{max(times):9.0f}{median(costs):12.0f}{max(costs):10.0f}"
            + f"  over {TARGET}" * (max(times) > TARGET)
        )


def report_teaching(server: Server) -> None:
    """Each form, until the next view has come and all other pages have followed."""
    found: dict[str, list[tuple[float, float]]] = {}

    def post(name: str, path: str, form: str, view: str) -> None:
        start, before = time.perf_counter(), server.cpu()
        body = server.get(path, form)[1]
        while b"data-changing" in body:
            time.sleep(0.3)
            body = server.get(view)[1]
        spent = 1000 * (time.perf_counter() - start), server.cpu() - before
        found.setdefault(name, []).append(spent)

    for _ in range(3):
        number = int(re.findall(rb"/review/(\d+)", server.get(review := f"{BASE}/review")[1])[0])
        post("an answer", f"{review}/{number}", "answer=no", review)
        post("its undoing", f"{review}/{number}", "answer=undo", review)
        page = f"/pages/{number}"
        post("a move", f"{page}/correction", "cluster=Mine&create=1", page)
        post("the move's undoing", f"{page}/correction", "undo=1", page)
    for name, pairs in found.items():
        wall, cpu = map(median, zip(*pairs, strict=True))
        print(f"{name:24}{wall:8.0f} ms, {cpu:.0f} of CPU")


def measure(data: Path, pages: int) -> None:
    with serving(data) as server:
        server.settle()
        print(f"{pages:,} pages; start-up took {server.cpu() / 1000:.1f} s of CPU")
        report(server, views(pages))
        report(server, {"review": [f"{BASE}/review"] * REPEATS})
        report_teaching(server)
        server.settle()
        for part in ("sitemap", "suggestions"):
            start, waiting = server.cpu(), server.get(f"{BASE}/{part}")[0]
            print(f"\n{part}: the first answer took {waiting:.0f} ms. Meanwhile:")
            report(server, {name: views(pages)[name] for name in ("clusters", "a page", "search")})
            while b"data-changing" in server.get(f"{BASE}/{part}")[1]:
                time.sleep(1)
            print(f"It was ready after {(server.cpu() - start) / 1000:.0f} s of CPU. Then:")
            report(server, {part: [f"{BASE}/{part}"] * REPEATS})


def large_store(folder: Path, pages: int) -> Path:
    """The store of `benchmarks.store`, built unless it is there."""
    data = folder / f"large-{pages}"
    if not data.exists():
        with Store.open(build(folder / "wiki", wiki_pages(), "science")) as wiki:
            fill(data, wiki, copies(repacked(wiki)[0], pages))
    with Store.open(data) as store:
        indexed(store)
    return data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="the store's size")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the stores here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(large_store(args.keep or Path(scratch), args.pages), args.pages)


if __name__ == "__main__":
    main()
