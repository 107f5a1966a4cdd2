"""Wall-clock figures: start-up, gaps between requests, rates, and a 100,000-page crawl.

python -m benchmarks.pace [start] [gaps] [hosts] [workers] [large]
"""

import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.reference import refweb
from t2s_project.text.lexicon import load_lexicon
from tests.support.processes import Shell
from tests.support.web import BIRDS, SITE_FILES, TAXES, Answer, Web, html, tree


def peak_megabytes(process):
    _, status, usage = os.wait4(process.popen.pid, 0)
    process.popen.returncode = status
    assert status == 0, process.err
    return usage.ru_maxrss / 1024


def rate(times):
    return (len(times) - 1) / (times[-1] - times[0])


def start(shell):
    wiki = refweb().Wiki()
    for cache in ("cold", "warm"):
        with refweb().serving(wiki.route) as served:
            command = ["crawl", "dinosaurs", "--engine", f"searxng=http://127.0.0.1:{served.port}"]
            began = time.time()
            process = shell.start(
                *(*command, "--max-pages", 80, "--delay", 0, "--data", cache),
                env={"T2S_CACHE_DIR": str(shell.folder / "cache")},
            )
            peak = peak_megabytes(process)
        print(
            f"{cache} cache: first request after {served.log[0][0] - began:.2f} s; "
            f"peak {peak:.0f} MB"
        )
    shell.t2s("export", "--data", "warm", "--out", "feeds")
    dinosaurs = wiki.relevant(["Science/Biology/Dinosaurs"])
    exported = [refweb().article(record["url"]) for record in shell.feeds()]
    hit = shell.t2s("search", "horned dinosaur with a frill", "--data", "warm", "--json").rows[0]
    print(
        f"{sum('/wiki/' in path for _, _, path, _ in served.log)} page requests; "
        f"{len(dinosaurs.intersection(exported))} of {len(exported)} exported pages are dinosaur "
        f"articles; the search puts {hit['title']} first"
    )


def gaps(shell):
    with closing(Web(tree(100) | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.5"})) as web:
        shell.crawl("--seed", web.url("/p0"), "--workers", 3, "--max-pages", 30)
    print(
        f"Crawl-delay 0.5, three workers: {len(web.paths)} page requests; "
        f"least gap {min(web.gaps()):.3f} s, mean {statistics.mean(web.gaps()):.3f} s"
    )


def hosts(shell):
    wiki = refweb().Wiki(32)
    with refweb().serving(wiki.route, hosts=32) as served:
        engine, began = f"searxng=http://127.0.0.1:{served.port}", time.time()
        shell.t2s("crawl", "science", "--engine", engine, "--max-pages", 300, "--allow-private")
    times = [at for at, _, path, _ in served.log if "/wiki/" in path]
    print(
        f"32 hosts, delay 1: {rate(times):.1f} pages a second from the first page to the last, "
        f"{300 / (time.time() - began):.1f} over the whole command"
    )


def workers(shell):
    rates = []
    for count in (1, 2):
        with closing(Web(hosts=96, latency=0.5)) as web:
            web.pages = tree(1500, 10, lambda n, web=web: web.url(host=n % 96))
            options = ["--allow-private", "--workers", count, "--crawl", count, "--max-pages", 1500]
            shell.crawl("--seed", web.url("/p0"), *options)
        rates.append(rate([hit.time for hit in web.log if hit.path not in SITE_FILES]))
    print(
        f"hosts that take 0.5 s: {rates[0]:.1f} pages a second with one worker, "
        f"{rates[1]:.1f} with two ({rates[1] / rates[0]:.2f} x)"
    )


def large(shell, size=100_000, hosts=64):
    lexicon = load_lexicon()
    words = [lexicon.lemmas(sense)[0] for sense in range(0, len(lexicon), 3)]

    def generated(hit):
        number = int(hit.path[2:])
        chance = random.Random(number)
        own = chance.choices(TAXES if number % 3 else BIRDS, k=100) + chance.choices(words, k=200)
        chance.shuffle(own)
        targets = [(number + 1) % size, *(chance.randrange(size) for _ in range(20))]
        links = [
            (web.url(f"/p{n}", n % hosts), (TAXES if n % 3 else BIRDS)[n % 16]) for n in targets
        ]
        hit.headers = {}
        return html(f"{own[0]} {number}", " ".join(own), links)

    with closing(Web({"/robots.txt": Answer(status=404)}, hosts=hosts)) as web:
        web.fallback = generated
        options = ["--delay", 0, "--allow-private", "--keep-going", "--max-pages", size]
        peak = peak_megabytes(shell.start("crawl", "birds", "--seed", web.url("/p0"), *options))
    ended = time.time()
    if keep := os.environ.get("KEEP"):  # a folder for the store, as `teaching rejudge` needs one
        shutil.copytree(shell.folder / "t2s-data", keep)
    times, tenth = [hit.time for hit in web.log if hit.path not in SITE_FILES], size // 10
    first, last = rate(times[:tenth]), rate(times[-tenth:])
    print(
        f"{len(times):,} pages: {first:.0f} a second in the first tenth, {last:.0f} in the last "
        f"({last / first:.0%}); final filing {ended - times[-1]:.0f} s; "
        f"peak {peak:.0f} MB"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["start", "gaps", "hosts", "workers", "large"]:
        with tempfile.TemporaryDirectory() as folder, closing(Shell(Path(folder))) as shell:
            {f.__name__: f for f in (start, gaps, hosts, workers, large)}[name](shell)
