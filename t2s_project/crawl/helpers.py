"""More workers on this machine, for --workers. Each ends when the process that started it does."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

from t2s_project.crawl.process import run_spider
from t2s_project.crawl.settings import load_settings
from t2s_project.frontier.scripts import Keyspace


@contextmanager
def helpers(
    count: int, spider: type[Spider], settings: BaseSettings, keys: Keyspace
) -> Iterator[None]:
    """Run `count` more processes of the spider while the block runs."""
    typed = {
        name: settings.getdict(name) if isinstance(settings[name], BaseSettings) else settings[name]
        for name in settings
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
    }
    orders = {
        "spider": f"{spider.__module__}.{spider.__qualname__}",
        "crawl": keys.crawl,
        "settings": typed | {"REDIS_URL": keys.url, "LOG_FILE": None},
    }
    processes = [_start(json.dumps(orders, default=str)) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            with suppress(OSError):
                process.communicate()  # closes its input, which tells it to finish


def _start(orders: str) -> subprocess.Popen[str]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,  # not arguments: the URL may hold a password
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # a Ctrl-C reaches it once, through its parent
    )
    print(orders, file=process.stdin, flush=True)
    return process


def _help() -> None:
    orders = json.loads(sys.stdin.readline())

    def await_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=await_parent, daemon=True).start()
    settings = load_settings()
    settings.setdict(orders["settings"], "cmdline")
    run_spider(settings, load_object(orders["spider"]), crawl=orders["crawl"], _on_summary=None)


if __name__ == "__main__":
    _help()
