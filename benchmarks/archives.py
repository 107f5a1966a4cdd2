"""The whole job on a WARC file of the news web and the WCXB pages, against datatrove's reader.

python -m benchmarks.archives [--datatrove PYTHON] [--workers 1 2] [--runs N] [--pages N]
python -m benchmarks.archives --floor [TOPIC ...] [--web NAME] [--pages N]

PYTHON needs datatrove, warcio, faust-cchardet, python-magic, trafilatura<1.12 and lxml_html_clean.
With --floor: how many labelled pages each topic keeps, with and without the pages far below the
cut-off. Times are of the whole command, with its start, Redis and the final filing.
"""

import argparse
import json
import lzma
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from io import BytesIO
from pathlib import Path
from statistics import median

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.reference import SHARED, real_web
from t2s_project.store.model import Selection
from t2s_project.store.store import Store
from tests.support.processes import RedisServer

PORT = 8701  # in the pages' addresses only; nothing is served
DATATROVE = """
import sys
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.readers import WarcReader

extract = Trafilatura(timeout=30)
print(sum(1 for _ in extract(WarcReader(sys.argv[1], glob_pattern="*.warc.gz")())))
"""


def pages(name):
    web = real_web(name)
    for number in range(len(web.places)):
        yield web.url(number, PORT), web.page(number, PORT)[1]
    with lzma.open(SHARED / "data" / "pages" / "wcxb-dev-sample.jsonl.xz", "rt") as lines:
        for number, page in enumerate(map(json.loads, lines)):
            yield page["url"] or f"https://wcxb.example/{number}", page["html"]


def write_warc(path, web, most):
    """In a fixed random order, and with the payload type that spares datatrove a guess."""
    random.Random(0).shuffle(every := list(pages(web)))
    http = [("Content-Type", "text/html; charset=utf-8")]
    fields = {"WARC-Date": "2017-10-01T00:00:00Z", "WARC-Identified-Payload-Type": "text/html"}
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, html in every[:most]:
            head, body = StatusAndHeaders("200 OK", http, "HTTP/1.1"), html.encode()
            writer.write_record(
                writer.create_warc_record(
                    url, "response", BytesIO(body), len(body), "", fields, http_headers=head
                )
            )
    return [url for url, _ in every[:most]]


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(command, cores):
    """Seconds by the clock, and the output."""
    began = time.monotonic()
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.monotonic() - began, done.stdout


def first_cores(count):
    return sorted(os.sched_getaffinity(0))[-count:]


def crawl(warc, query, workers=1, *more):
    """Seconds by the clock and of CPU, the pages stored, and the URLs in the feeds."""
    with tempfile.TemporaryDirectory() as folder:
        before, server = cpu_seconds(), RedisServer(Path(folder) / "redis")
        os.sched_setaffinity(server.process.pid, cores := first_cores(workers))
        command = [sys.executable, "-m", "t2s_project", "crawl", query, "--archive", str(warc)]
        command += ["--data", folder, "--redis", server.url, "--workers", str(workers), *more]
        try:
            seconds, _ = timed(command, cores)
        finally:
            server.kill()
        with closing(Store.open(Path(folder))) as store:
            name = store.choose_crawl(None)
            feeds = [page.url for page in store.pages(name, Selection(wanted=True))]
            return seconds, cpu_seconds() - before, store.counts(name).pages, feeds


def speeds(warc, count, args):
    def show(name, runs, note):
        clock, cpu = (median(run[n] for run in runs) for n in (0, 1))
        rates = f"{count / clock:6.1f} pages a second, {1000 * cpu / count:5.2f} ms of CPU a page"
        print(f"{name:14}{rates}; {clock:.1f} s; {note}", flush=True)

    for workers in args.workers:
        runs = [crawl(warc, args.query, workers) for _ in range(args.runs)]
        show(f"{workers} of T2S", runs, f"{runs[0][2]} stored, {len(runs[0][3])} in the feeds")
    if args.datatrove:
        before = cpu_seconds()
        clock, said = timed([args.datatrove, "-c", DATATROVE, warc.parent], first_cores(1))
        show("datatrove", [(clock, cpu_seconds() - before)], f"{said.strip()} texts")


def floors(warc, urls, args):
    web, names = real_web(args.web), args.floor
    numbers = {web.url(n, PORT): n for n in range(len(web.places))}
    held = {web.same[numbers[url]] for url in urls if url in numbers}
    topics = json.loads((SHARED / "refweb" / f"{args.web}-topics.json").read_text())
    for name, topic in topics.items():
        labelled = held & {web.same[n] for n in topic["pages"]}
        for setting in ((), ("-s", "T2S_ARCHIVE_FLOOR=0")) if not names or name in names else ():
            *_, stored, feeds = crawl(warc, topic["query"], 1, *setting)
            found = {web.same[numbers[url]] for url in feeds if url in numbers}
            right = len(found & labelled)
            print(
                f"{name:16}{'all' if setting else 'floor':6}{stored:6} stored,{len(found):5} in "
                f"the feeds,{right:5} of {len(labelled)} labelled, "
                f"F1 {2 * right / (len(found) + len(labelled)):.3f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datatrove", metavar="PYTHON")
    parser.add_argument("--workers", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--pages", type=int)
    parser.add_argument("--query", default="music")
    parser.add_argument("--floor", nargs="*", metavar="TOPIC")
    parser.add_argument("--web", choices=("news", "university", "campus"), default="news")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        urls = write_warc(warc := Path(folder) / "pages.warc.gz", args.web, args.pages)
        print(f"{len(urls)} pages, {warc.stat().st_size / 1e6:.0f} MB", flush=True)
        speeds(warc, len(urls), args) if args.floor is None else floors(warc, urls, args)


if __name__ == "__main__":
    main()
