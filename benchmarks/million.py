"""A generated corpus is built, refreshed in part, corrected, searched and exported.

python -m benchmarks.million [--pages N] [--keep DIR]

Each step is a real command with its private Redis. With --keep, the same command goes on after an
interruption, at the step that it was in; that step's times then leave out its earlier part.
The pages are short and distinct. Their sites are loopback addresses, which this script serves.
"""

import argparse
import gzip
import json
import os
import random
import resource
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from email.utils import formatdate
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path

from redis import Redis, RedisError
from wordfreq import top_n_list

SITE = 200  # pages
CHANGED = 500  # pages of each refresh, whatever the corpus's size
FIRST_HOST = ip_address("127.77.0.1")
QUERY = "birds"
SUBJECTS = [
    "birds bird nest feathers eggs wings migration species owl eagle songbird beak",
    "birds bird seabird gull colony breeding coast chicks plumage flock penguin albatross",
    "birds bird poultry hens farm feed ducks geese hatching coop flock eggs",
    "music guitar band album concert song singer piano orchestra melody jazz chord",
    "football league match goal coach team season players cup stadium referee score",
]
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


@cache
def english():
    return [word for word in top_n_list("en", 30_000) if word.isalpha() and word.isascii()]


def word(draw):
    """By Zipf's law with no last rank, so the vocabulary grows as Heaps' law says."""
    words, rank = english(), int(5 * draw.paretovariate(0.35)) - 5
    if rank < len(words):
        return words[rank]
    return "".join(SYLLABLES[rank // 70**place % 70] for place in range(5) if rank >= 70**place)


def host(number):
    return str(FIRST_HOST + number // SITE)


def url(number, port):
    return f"http://{host(number)}:{port}/notes/{number}.html"


def page(number, port, edition=0):
    """About 170 words inside its site's template, and five links to earlier pages."""
    draw, site = random.Random(number), number // SITE
    subject = draw.choice(SUBJECTS).split()

    def words(count):
        own = (draw.choice(subject) if draw.random() < 0.15 else word(draw) for _ in range(count))
        return " ".join(own).capitalize()

    title = f"{subject[0].capitalize()}: {words(5)}"
    text = "".join(f"<p>{words(14)}. {words(13)}.</p>" for _ in range(6))
    targets = [draw.randint(low, number) for low in (0, *[site * SITE] * 4)]
    links = "".join(f'<li><a href="{url(n, port)}">{words(2)}</a></li>' for n in targets)
    draw.seed(f"{number} {edition}")
    return (
        f'<!doctype html><html lang="en"><title>{title}</title><main><h1>{title}</h1>{text}'
        f"<p>{words(12)}.</p><p>These notes are written by the members of club {site}.</p>"
        f"</main><nav><ul>{links}</ul></nav></html>"
    ).encode()


def headers(number, edition):
    """With validators as long as nginx's."""
    return {
        "Content-Type": "text/html; charset=utf-8",
        "ETag": f'"{number:08x}-{edition:04x}"',
        "Last-Modified": formatdate(1_500_000_000 + edition * 10**7 + number, usegmt=True),
    }


def write_warc(path, numbers, port, edition=0):
    if path.exists():
        return
    with (part := path.with_suffix(".part")).open("wb") as file:
        for number in numbers:
            lines = "".join(f"{k}: {v}\r\n" for k, v in headers(number, edition).items())
            body = f"HTTP/1.1 200 OK\r\n{lines}\r\n".encode() + page(number, port, edition)
            head = (
                f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url(number, port)}\r\n"
                f"WARC-Record-ID: <urn:page:{number}:{edition}>\r\n"
                f"WARC-Date: {2020 + edition}-01-01T00:00:00Z\r\nContent-Length: {len(body)}\r\n"
                "Content-Type: application/http; msgtype=response\r\n\r\n"
            )
            file.write(gzip.compress(head.encode() + body + b"\r\n\r\n", 1))
    part.rename(path)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        number = self.path.removeprefix("/notes/").removesuffix(".html")
        body = page(int(number), self.server.server_port, 2) if number.isdigit() else b""
        self.send_response(200 if body else 404)
        for header in headers(int(number), 2).items() if body else ():
            self.send_header(*header)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def server_bind(self):
        """Without the look-up of its own name."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


@contextmanager
def served(pages, port):
    """Every site, each on its own address. Yields the port, which is chosen if it is 0."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        waiting, is_over = stack.enter_context(selectors.DefaultSelector()), threading.Event()
        for number in range(0, pages, SITE):
            server = stack.enter_context(Server((host(number), port), Site))
            waiting.register(server, selectors.EVENT_READ)
            port = server.server_port

        def serve():
            while not is_over.is_set():
                for key, _ in waiting.select(0.2):
                    key.fileobj.handle_request()

        (thread := threading.Thread(target=serve)).start()
        stack.callback(thread.join)
        stack.callback(is_over.set)
        yield port


def usage(pid):
    """A process's CPU seconds, its peak MiB so far, and its MiB now."""
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    status = Path(f"/proc/{pid}/status").read_text()
    sizes = (int(status.partition(name)[2].split()[0]) / 1024 for name in ("VmHWM:", "VmRSS:"))
    return sum(map(int, stat[11:13])) / os.sysconf("SC_CLK_TCK"), *sizes


def redis_pid(data):
    with Redis(unix_socket_path=(data / "redis" / "address").read_text(), retry=None) as server:
        return server.info("server")["process_id"]


def measured(arguments, data, log):
    """Seconds of CPU, with Redis's, and by the clock; the peak MiB of T2S, Redis and both."""
    began, own, redis, both, server = time.monotonic(), (0, 0, 0), (0, 0, 0), 0, None
    with log.open("w") as file:
        command = [sys.executable, "-m", "t2s_project", *map(str, arguments), "--data", data]
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        while process.poll() is None:
            with suppress(OSError, IndexError, RedisError):  # not yet started, or just ended
                own = usage(process.pid)
                redis = usage(server := server or redis_pid(data))
            both = max(both, own[2] + redis[2], own[1], redis[1])
            time.sleep(0.05)
    finally:
        process.terminate()
        process.wait()
    if process.returncode:
        sys.exit(f"t2s {arguments[0]} failed:\n{log.read_text()[-2000:]}")
    return own[0] + redis[0], time.monotonic() - began, own[1], redis[1], both


def steps(folder, pages, port):
    every, newer = folder / "pages.warc.gz", folder / "newer.warc.gz"
    write_warc(every, range(pages), port)
    write_warc(newer, range(0, pages, max(pages // CHANGED, 1)), port, edition=1)
    crawl = ["crawl", QUERY, "-s", "T2S_ARCHIVE_FLOOR=0"]
    live = ["--live", "--refresh", "--allow-private", "--delay", 0, "--max-pages", CHANGED]
    search = ["search", "--model", "none"]
    return {
        "Build": [*crawl, "--archive", every],
        "Refresh from an archive": [*crawl, "--archive", newer],
        "Correct a verdict": ["correct", url(1, port), "--off-topic"],
        "Correct a cluster": ["correct", url(2, port), "--cluster", "Mine"],
        "Index": ["index", "--model", "none"],
        "Search": [*search, "owl migration"],
        "Search for a phrase": [*search, '"owl nest"'],
        "Export": ["export", "--out", folder / "feeds"],
        "Refresh from the sites": [*crawl, *live],
    }


def run(folder, pages):
    notes = folder / "figures.json"
    kept = json.loads(notes.read_text()) if notes.exists() else {"port": 0, "steps": {}}
    if pages and pages != kept.get("pages", pages):
        sys.exit(f"{folder} holds a corpus of {kept['pages']} pages.")
    pages = kept.setdefault("pages", pages or 1_000_000)
    with served(pages, kept["port"]) as kept["port"]:
        notes.write_text(json.dumps(kept))
        heads = "   CPU, s  Clock, s    T2S, MiB  Redis, MiB   Both, MiB"
        print(f"{f'{pages:,} pages':26}{heads}", flush=True)
        for name, arguments in steps(folder, pages, kept["port"]).items():
            if name not in kept["steps"]:
                log = folder / f"{name.lower().replace(' ', '-')}.log"
                kept["steps"][name] = measured(arguments, folder / "data", log)
                notes.write_text(json.dumps(kept))
            row = "{:26}{:9.1f}{:10.1f}{:12.0f}{:12.0f}{:12.0f}"
            print(row.format(name, *kept["steps"][name]), flush=True)
    size = sum(path.stat().st_size for path in (folder / "data").rglob("*") if path.is_file())
    print(f"The data folder takes {size / 1e6:,.0f} MB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, help="default: a million, or as many as DIR has")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    args = parser.parse_args()
    if args.pages is not None and args.pages < 3:
        parser.error("--pages must be at least 3")
    with tempfile.TemporaryDirectory() as temporary:
        (folder := args.keep or Path(temporary)).mkdir(parents=True, exist_ok=True)
        try:
            run(folder.resolve(), args.pages)
        except KeyboardInterrupt:
            sys.exit("Interrupted." + " Run it again to go on." * bool(args.keep))


if __name__ == "__main__":
    main()
