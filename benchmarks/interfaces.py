"""The CPU time of each feature through each interface that has it. Linux only.

python -m benchmarks.interfaces DATA [--only FEATURE ...] [--through INTERFACE ...]

It works on a copy of the data folder, which must hold one crawl that has ended. Run `t2s index`
on it first. A command runs once, and its time includes its start. The others are asked in
the order of the table, of one process that stays: the times are of that process and its children.
They are asked twice, but for exports and corrections. A private Redis's time may be left out.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import chdir, closing
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

T2S = sys.executable, "-m", "t2s_project"
TEXT = "Owls are birds of prey that hunt at night."
WORDS, QUESTION, PHRASE = "memory allocation", "how do I report a problem", '"as well as"'


class Feature(NamedTuple):
    """How each interface is asked."""

    name: str
    command: str = ""
    python: str = ""
    http: str = ""  # a method, a path under /api, and any JSON
    mcp: str = ""  # a tool, and any JSON
    once: bool = False  # it changes the store, and the next row undoes that; or it is an export


def searching(name: str, query: str) -> Feature:
    path = "GET /search?q=" + query.replace(" ", "+").replace('"', "%22")
    tool = f"search {json.dumps({'query': query})}"
    return Feature(name, f"search {shlex.quote(query)}", f"store.search({query!r})", path, tool)


def exporting(name: str, python: str = "", **options: object) -> Feature:
    flags = " ".join(f"--{option} {value}" for option, value in options.items())
    query = "&".join(f"{option}={value}" for option, value in options.items())
    command, path = f"export --out '{name}' {flags}", f"GET $crawl/export?{query}"
    return Feature(name, command, python, path, once=True)


def correcting(name: str, flags: str, **said: object) -> Iterator[Feature]:
    tool, path = 'correct_page {"id": $id, ', "/pages/$id/correction"
    may_create = '"new_cluster": true, ' * ("cluster" in said)
    asked = f"PUT {path} {json.dumps(said)}", tool + may_create + json.dumps(said)[1:]
    yield Feature(name, f"correct $url {flags}", "", *asked, once=True)
    undone = f"DELETE {path}", tool + '"undo": true}'
    yield Feature(f"undo {name}", "correct $url --forget", "", *undone, once=True)


FEATURES = [
    Feature("crawls", "", "store.crawls", "GET /crawls", "list_crawls"),
    Feature("status", "status", "", "GET $crawl", "status"),
    Feature("failures", "status --failed"),
    Feature("stop", "stop", "", "POST $crawl/stop", "stop_crawl"),
    Feature("clusters", "", "", "GET $crawl/clusters", "list_clusters"),
    Feature("figures", "regions", "", "GET $crawl/figures"),
    Feature("first pages", "", "next(store.pages())", "GET $crawl/pages"),
    Feature("read", "", "", "GET /pages/$id/markdown", 'read_page {"id": $id}'),
    Feature("explain", "explain $url", "store.explain('$url')", "GET /pages/$id"),
    searching("search", WORDS),
    searching("question", QUESTION),
    searching("phrase", PHRASE),
    Feature("index", "index", "store.index()"),
    Feature("topic", "topic birds", "", 'POST /topics {"query": "birds"}'),
    Feature("classify", "classify owls.txt", f"api.classify({TEXT!r})"),
    Feature("judge", "", f"store.topic().judge_text({TEXT!r})"),
    Feature("engines", "engines"),
    exporting("jsonl", "drain(store.pages())", format="jsonl"),
    *(exporting(name, format=name) for name in ("csv", "parquet", "atom", "warc", "markdown")),
    exporting("chunks", "drain(store.pages(chunks=1000))", chunks=1000),
    exporting("no changes", since="1s"),
    Feature("report", "report", "", "GET $crawl/report.html"),
    Feature("digest", "report --since 2000-01-01"),
    Feature("metadata", "metadata"),
    Feature("suggestions", "suggest", "", "GET $crawl/suggestions"),
    Feature("suggest again", "suggest --format turtle", "", "GET $crawl/ontology.ttl"),
    Feature("site map", "sitemap --crawl $name", "", "GET $crawl/sitemap"),
    Feature("review", "review", "", "GET $crawl/review"),
    Feature("answer", http='PUT $crawl/review/$id {"answer": "no"}', once=True),
    Feature("undo answer", http='PUT $crawl/review/$id {"answer": "undo"}', once=True),
    *correcting("verdict", "--off-topic", on_topic=False),
    *correcting("move", "--cluster Mine", cluster="Mine"),
    Feature(
        "rejudge",
        "rejudge --threshold 0.6 --dry-run",
        http='POST $crawl/rejudge {"threshold": 0.6, "dry_run": true}',
    ),
    Feature("recluster", "recluster"),
]


def cpu_of(pid: int) -> float:
    """The seconds of a process, and of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return time.clock_gettime(~pid << 3 | 2) + children  # as clock_getcpuclockid makes it


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Command:
    def __init__(self) -> None:
        self._before = children_cpu()
        subprocess.run([*T2S, "--version"], capture_output=True, check=True)

    def cpu(self) -> float:
        return children_cpu() - self._before

    def ask(self, line: str) -> None:
        streams: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        done = subprocess.run([*T2S, *shlex.split(line)], stderr=subprocess.PIPE, **streams)
        if done.returncode:
            sys.exit(f"t2s {line}: {done.stderr.decode()}")

    def close(self) -> None:
        pass


class Python:
    def __init__(self) -> None:
        self._before = time.process_time()
        from t2s_project import api

        self._names = {"api": api, "store": api.open_store(), "drain": deque(maxlen=0).extend}

    def cpu(self) -> float:
        return time.process_time() - self._before

    def ask(self, line: str) -> None:
        eval(line, self._names)

    def close(self) -> None:
        self.ask("store.close()")


class Server:
    def __init__(self, *command: str) -> None:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process: Any = subprocess.Popen([*T2S, *command], text=True, bufsize=1, **pipes)

    def cpu(self) -> float:
        """Once it has no work in the background."""
        before = -1.0
        while (now := cpu_of(self.process.pid)) > before + 0.005:
            before = now
            time.sleep(0.2)
        return now

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate()


class Http(Server):
    def __init__(self) -> None:
        super().__init__("serve", "--port", "0")
        self._url = self.process.stdout.readline().strip() + "api"

    def ask(self, line: str) -> None:
        method, path, *body = line.split(" ", 2)
        data, headers = "".join(body).encode() or None, {"content-type": "application/json"}
        request, status = Request(self._url + path, data, headers, method=method), 202
        while status == 202:
            with build_opener(ProxyHandler({})).open(request) as answer:
                status = answer.status
                while answer.read(2**20):
                    pass


class Mcp(Server):
    def __init__(self) -> None:
        super().__init__("mcp", "--allow-crawl")
        client = {"name": "benchmark", "version": "1"}
        self._call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=self.process.stdin)

    def ask(self, line: str) -> None:
        tool, _, arguments = line.partition(" ")
        self._call("tools/call", name=tool, arguments=json.loads(arguments or "{}"))

    def _call(self, method: str, **params: object) -> None:
        message = {"jsonrpc": "2.0", "id": time.time_ns(), "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin)
        answer = json.loads(self.process.stdout.readline())
        if "error" in answer or answer["result"].get("isError"):
            sys.exit(f"{params}: {answer}")


INTERFACES = {"command": Command, "python": Python, "http": Http, "mcp": Mcp}


def placeholders() -> dict[str, str]:
    """The crawl, and its best hit that is on topic. A command finds them, so nothing is loaded."""
    search = [*T2S, "search", WORDS, "--on-topic", "--json", "--limit", "1", "--model", "none"]
    hit = json.loads(subprocess.run(search, capture_output=True, check=True).stdout)
    with closing(sqlite3.connect("t2s-data/store.sqlite")) as store:
        [number] = store.execute("SELECT id FROM pages WHERE url = ?", [hit["url"]]).fetchone()
    name = hit["crawl"]
    return {"name": name, "crawl": f"/crawls/{name}", "url": hit["url"], "id": str(number)}


def measure(through: str, features: list[Feature], values: dict[str, str]) -> dict[str, str]:
    """Milliseconds by feature: of the first time, and of the second."""
    with closing(INTERFACES[through]()) as interface:
        found = {"start": f"{1000 * (before := interface.cpu()):,.0f}"}
        for feature in features:
            if not (line := Template(getattr(feature, through)).substitute(values)):
                continue
            times: list[float] = []
            for _ in range(1 if through == "command" or feature.once else 2):
                interface.ask(line)
                times.append(-before + (before := interface.cpu()))
            found[feature.name] = " / ".join(f"{1000 * each:,.0f}" for each in times)
    return found


def main() -> None:
    names = [feature.name for feature in FEATURES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="FEATURE")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    args = parser.parse_args()
    features = [feature for feature in FEATURES if feature.name in args.only]
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(args.data, Path(scratch, "t2s-data"))
        Path(scratch, "owls.txt").write_text(TEXT)
        with chdir(scratch):
            values = placeholders()
            columns = [measure(through, features, values) for through in args.through]
    print(f"{'ms of CPU':14}", *(f"{through:>16}" for through in args.through))
    for name in ("start", *(feature.name for feature in features)):
        print(f"{name:14}", *(f"{column.get(name, ''):>16}" for column in columns))


if __name__ == "__main__":
    main()
