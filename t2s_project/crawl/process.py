"""Running one spider to its end in this process, for the t2s command."""

import logging
import os
import signal
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

logger = logging.getLogger(__name__)


def run_spider(settings: Settings, spider: type[Spider], **arguments: Any) -> None:
    """Run the spider; once per process. Ctrl-C lets it close, and raises KeyboardInterrupt.

    A second Ctrl-C ends the process at once, which loses nothing that was committed.
    """
    settings.set("LOG_INSTALL_ROOT_HANDLER", False, "cmdline")
    process = AsyncCrawlerProcess(settings)
    from twisted.internet import reactor  # only now: the process has installed the right one

    loop: Any = reactor
    interruptions: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        if interruptions:
            os._exit(128 + number)
        interruptions.append(number)
        if number == signal.SIGINT:
            loop.callFromThread(
                logger.info, "Finishing the requests under way. Ctrl-C again quits now."
            )
        loop.callFromThread(lambda: task.get_loop().create_task(process.stop()))

    task = process.crawl(spider, **arguments)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    process.start(install_signal_handlers=False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if signal.SIGINT in interruptions:
        raise KeyboardInterrupt
    if not task.cancelled():
        task.result()
