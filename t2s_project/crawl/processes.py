"""Running a spider to its end: in this process, or in a child process of the t2s command."""

import atexit
import ctypes
import gc
import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # every command imports this module, and Scrapy is slow to import
    from scrapy import Spider
    from scrapy.settings import Settings

logger = logging.getLogger(__name__)
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's malloc.h


def tune_memory() -> None:
    """Make the allocator give back what is freed, and the collector run less often.

    Only for a process that is the t2s command's own.
    """
    # Our matrices are small, and each further thread keeps buffers and spins while it waits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Our look-up tables are large and never garbage, and Python's default scans them often.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)  # or it scans them again at the exit, for a fifth of a second
    # glibc keeps an arena for each indexing thread that has come and gone: 100 MB in all.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 2**20)
        mallopt(_TRIM_THRESHOLD, 2**22)


def run_spider(
    settings: "Settings",
    spider: type["Spider"],
    arguments: Mapping[str, Any],
    receivers: Mapping[object, Callable[..., object]],
) -> None:
    """Run the spider; once per process. Ctrl-C lets it close, and raises KeyboardInterrupt.

    A second Ctrl-C ends the process at once, which loses nothing that was committed.
    """
    from scrapy.crawler import AsyncCrawlerProcess

    atexit.unregister(gc.freeze)  # a user's component may have left a file to be flushed
    settings.set("LOG_INSTALL_ROOT_HANDLER", False, "cmdline")
    process = AsyncCrawlerProcess(settings)
    if str(settings["LOG_LEVEL"]).upper() in ("INFO", "WARNING", "ERROR", "CRITICAL"):
        logging.getLogger("scrapy").setLevel(logging.INFO)  # or each page makes records in vain
    from twisted.internet import reactor  # only now: the process has installed the right one

    loop: Any = reactor
    interruptions: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        if interruptions and number == signal.SIGINT:
            os._exit(128 + number)
        if interruptions:  # it may come once for the process, and once for its group
            return
        interruptions.append(number)
        if number == signal.SIGINT:
            loop.callFromThread(
                logger.info, "Finishing the requests under way. Ctrl-C again quits now."
            )
        loop.callFromThread(lambda: task.get_loop().create_task(process.stop()))

    crawler = process.create_crawler(spider)
    for sent, receiver in receivers.items():
        crawler.signals.connect(receiver, sent)
    task = process.crawl(crawler, **arguments)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    process.start(install_signal_handlers=False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if signal.SIGINT in interruptions:
        raise KeyboardInterrupt
    if not task.cancelled():
        task.result()


def start_child(
    spider: str, arguments: Mapping[str, Any], settings: Mapping[str, Any], **streams: Any
) -> subprocess.Popen[bytes]:
    """Run a spider in `cli.crawl.run_child`, which prints only why it has failed."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "t2s_project.cli.crawl"],
        stdin=subprocess.PIPE,  # not arguments, which other users can see
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # a Ctrl-C reaches it once, through its parent
        **streams,
    )
    order = json.dumps([spider, arguments, settings], default=str)
    if process.stdin:
        process.stdin.write(f"{order}\n".encode())
        process.stdin.flush()
    return process
