"""Real Redis servers and real t2s and scrapy processes."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest
import redis

from tests.support.forking import Fork

ROOT = Path(__file__).resolve().parents[2]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=90):
    """Wait for something that must happen, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def obeying_permissions():
    """A prefix for a command, under which files' modes hold for root too."""
    dropped = "-dac_override,-dac_read_search"
    return [] if os.geteuid() else ["setpriv", "--bounding-set", dropped, "--inh-caps", dropped]


def self_signed(folder):
    """A certificate for 127.0.0.1 and its key."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return certificate, key


class RedisServer:
    """The system's redis-server with an append-only file, or else the one that T2S brings."""

    def __init__(self, folder, *options, host="127.0.0.1"):
        from t2s_project.frontier.embedded import server_program

        folder.mkdir(exist_ok=True)
        self.host, self.port = host, free_port()
        self.url = f"redis://{host}:{self.port}/0"
        self._command = [
            *(server_program(), "--port", str(self.port), "--bind", host, "--dir", folder),
            *("--appendonly", "yes", "--save", "", *options),
        ]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        until(self._listens)

    def catch_up_with(self, primary):
        """For up to a second after its link is up, a replica is sent nothing."""
        written = primary.client().info()["master_repl_offset"]
        until(lambda: self.client().info()["slave_repl_offset"] >= written)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self):
        return redis.Redis(self.host, self.port, protocol=2)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.port)) == 0


class Process:
    def __init__(self, words, folder, environment, prefix, is_forked):
        self._files = [tempfile.NamedTemporaryFile("a+") for _ in range(2)]  # noqa: SIM115
        words = [str(word) for word in words]
        if is_forked:
            self.popen = Fork(words, folder, environment, self._files)
            return
        self.popen = subprocess.Popen(
            [*map(str, prefix), sys.executable, "-m", *words],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._files[0],
            stderr=self._files[1],
        )

    def _read(self, number):
        return os.pread(self._files[number].fileno(), 2**26, 0).decode(errors="replace")

    @property
    def out(self):
        return self._read(0)

    @property
    def err(self):
        return self._read(1)

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def finish(self, status=0, seconds=150, traceback=False):
        assert self.popen.wait(seconds) == status, self.err
        assert ("Traceback" in self.err) == traceback, self.err
        return self

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Shell:
    """Runs commands in a folder, as a user would. `close` ends those still running."""

    def __init__(self, folder, forks=False):
        self.folder, self.forks = folder, forks
        self._started = []

    def start(self, *arguments, module="t2s_project", env=None, prefix=()):
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        path = os.pathsep.join([str(ROOT), str(self.folder)])
        environment = inherited | {"PYTHONPATH": path} | (env or {})
        is_forked = self.forks and not prefix
        process = Process([module, *arguments], self.folder, environment, prefix, is_forked)
        self._started.append(process)
        return process

    def t2s(self, *arguments, status=0, env=None):
        return self.start(*arguments, env=env).finish(status)

    def crawl(self, *arguments, query="birds", status=0, env=None):
        return self.t2s("crawl", query, "--delay", "0", *arguments, status=status, env=env)

    def project(self, source, *extra, spider="t2s", **arguments):
        """Start `scrapy crawl` in a project whose settings and components are this one module."""
        head = 'ADDONS = {"t2s_project.addon.Addon": 100}\nSPIDER_MODULES = ["mine"]\n'
        (self.folder / "mine.py").write_text(f"import scrapy\n{head}{textwrap.dedent(source)}")
        return self.scrapy(*extra, settings="mine", spider=spider, **arguments)

    def scrapy(self, *extra, settings="t2s_project.settings", spider="t2s", prefix=(), **arguments):
        """Start `scrapy crawl`. Upper-case keywords are settings, the others arguments."""
        words = [
            w for k, v in arguments.items() for w in ("-s" if k.isupper() else "-a", f"{k}={v}")
        ]
        env = {"SCRAPY_SETTINGS_MODULE": settings}
        return self.start("crawl", spider, *words, *extra, module="scrapy", env=env, prefix=prefix)

    def stored(self, data="t2s-data"):
        """The pages of the folder's only crawl, by path. Fails on a URL that is stored twice."""
        from t2s_project.store.store import Store

        with Store.open(self.folder / data) as store:
            pages = list(store.pages(store.choose_crawl(None)))
        by_path = {"/" + page.url.split("/", 3)[3]: page for page in pages}
        assert len(by_path) == len(pages)
        return by_path

    def failed(self):
        return {row["url"]: row["reason"] for row in self.t2s("status", "--failed", "--json").rows}

    def feeds(self, folder="feeds"):
        files = sorted((self.folder / folder).rglob("*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def close(self):
        for process in self._started:
            process.kill()
