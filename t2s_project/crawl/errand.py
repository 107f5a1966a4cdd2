"""A few polite, guarded requests for a command that is not a crawl."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from scrapy import Spider

from t2s_project.crawl.bounds import Bounds
from t2s_project.crawl.client import Client
from t2s_project.crawl.connect import keyspace, shared_url
from t2s_project.crawl.process import run_spider
from t2s_project.crawl.settings import NETWORK, apply_defaults, load_settings
from t2s_project.frontier.claims import Claims
from t2s_project.page.urls import canonical_url, host_of

T = TypeVar("T")


def run_errand(
    job: Callable[[Client], Awaitable[T]],
    *,
    data: Path,
    named: Iterable[str],
    contact: str | None = None,
    delay: float | None = None,
    allow_private: bool | None = False,
) -> T:
    """Run the job with a client; once per process. `named` are the URLs or hosts the user typed.

    It shares the hosts' turns with the crawls of the data folder, or of the configured Redis.
    """
    settings = load_settings()
    apply_defaults(settings, NETWORK)
    logging.getLogger().addHandler(logging.NullHandler())
    hosts = [host_of(url) if (url := canonical_url(text)) else text for text in named]
    result: Future[T] = Future()

    class Errand(Spider):
        name = "t2s-errand"

        async def start(self) -> AsyncIterator[Any]:
            try:
                client = Client(self.crawler, keys, claims)
                client.configure(
                    Bounds(hosts, bool(allow_private)),
                    contact or settings["T2S_CONTACT"],
                    1.0 if delay is None else delay,
                )
                stack.enter_context(client.guarding())
                result.set_result(await job(client))
            except Exception as error:
                result.set_exception(error)
            return
            yield

    with ExitStack() as stack:
        if not (data / "redis").is_dir():
            data = Path(stack.enter_context(TemporaryDirectory(prefix="t2s-")))
        keys = stack.enter_context(keyspace(settings, shared_url(settings), data))
        claims = stack.enter_context(closing(Claims(keys)))
        run_spider(settings, Errand)
    if not result.done():
        raise KeyboardInterrupt
    return result.result()
