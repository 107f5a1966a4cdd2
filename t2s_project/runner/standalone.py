"""A few polite, guarded requests for a command that is not a crawl."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from scrapy import Spider

from t2s_project.config.options import DEFAULT_DATA, Options
from t2s_project.config.plan import Plan, amended
from t2s_project.config.settings import load_settings
from t2s_project.config.stock import NETWORK, add_defaults
from t2s_project.fetch.client import Client
from t2s_project.frontier.claims import Claims
from t2s_project.page.urls import canonical_url, host_of
from t2s_project.runner.connect import open_server, shared_url
from t2s_project.runner.processes import run_spider

T = TypeVar("T")


def standalone_fetch(
    job: Callable[[Client], Awaitable[T]], options: Options, named: Iterable[str]
) -> T:
    """Run the job with a client; once per process. `named` are the URLs or hosts the user typed.

    It shares the hosts' turns with the crawls of the data folder, or of the configured Redis.
    """
    settings, data = load_settings(), Path(options.data or DEFAULT_DATA)
    add_defaults(settings, NETWORK)
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("t2s_project.config").addHandler(logging.lastResort or logging.NullHandler())
    hosts = [host_of(url) if (url := canonical_url(text)) else text for text in named]
    policy = amended(Plan(), options, [], settings).naming(hosts).policy
    result: Future[T] = Future()

    class Standalone(Spider):
        name = "t2s-standalone"

        async def start(self) -> AsyncIterator[Any]:
            try:
                (client := Client.of(self.crawler)).policy = policy
                stack.enter_context(client.opened(claims))
                result.set_result(await job(client))
            except Exception as error:
                result.set_exception(error)
            return
            yield

    with ExitStack() as stack:
        if not (data / "redis").is_dir():
            data = Path(stack.enter_context(TemporaryDirectory(prefix="t2s-")))
        server = stack.enter_context(open_server(settings, shared_url(settings), data))
        claims = stack.enter_context(closing(Claims(server)))
        run_spider(settings, Standalone, {}, {})
    if not result.done():
        raise KeyboardInterrupt
    return result.result()
