"""Fetching in this process: a crawl, or a few polite, guarded requests for another command."""

import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from scrapy import Spider
from scrapy.settings import Settings

from t2s_project.config.options import DEFAULT_DATA, Options
from t2s_project.config.settings import load_settings, table
from t2s_project.crawl.connect import SITE_MAP, open_server, shared_url
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.plan import Plan, amended
from t2s_project.crawl.processes import run_spider
from t2s_project.crawl.stock import NETWORK, add_defaults
from t2s_project.crawl.summary import Summary
from t2s_project.engines.base import Engine
from t2s_project.engines.registry import all_engines, choose_engines
from t2s_project.errors import T2SError
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.crawl import DELETED
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Status
from t2s_project.frontier.server import Server
from t2s_project.page.urls import canonical_url, host_of

T = TypeVar("T")


def crawl(
    settings: Settings,
    spider: type[Spider],
    arguments: Mapping[str, object],
    report: Callable[[Summary], None],
    watch: Callable[[Callable[[], Status]], None] = lambda status: None,
) -> None:
    """Run the spider; once per process. Raises its failure.

    `report` gets each run's summary, and `watch` a function that reads the crawl's status.
    """
    from t2s_project import extension

    failures: list[Exception] = []

    def ended(summary: Summary) -> None:
        try:
            report(summary)
        except OSError as error:  # Scrapy would only log it
            failures.append(error)

    def joined(frontier: Frontier) -> None:
        watch(frontier.status)
        _delete_dead_maps(frontier.server)

    receivers: dict[object, Callable[..., object]] = {
        extension.crawl_joined: joined,
        extension.run_ended: ended,
        extension.crawl_failed: lambda error: failures.append(error),
    }
    run_spider(settings, spider, arguments, receivers)
    if failures:
        raise failures[0]


def _delete_dead_maps(server: Server) -> None:
    """A `t2s sitemap` that is killed leaves its crawl behind. Its claim on the name then lapses."""
    with suppress(T2SError):  # the next crawl tries again
        for name in filter(SITE_MAP.fullmatch, server.crawl_names()):
            with closing(Claims(server)) as claims:
                if claim := claims.take(name):
                    left = Frontier(server, name)
                    if left.attach() and (left.id == DELETED or not left.status().workers):
                        left.delete()
                    claims.release(claim)


@contextmanager
def shared_turns(settings: Settings, options: Options) -> Iterator[tuple[Claims, str]]:
    """Claims in the Redis where the user's crawls take their turns; and a temporary folder.

    That is the configured Redis, or the data folder's. With neither, it is a temporary one.
    """
    logging.getLogger().addHandler(logging.NullHandler())
    data = Path(options.data or DEFAULT_DATA)
    with TemporaryDirectory(prefix="t2s-") as scratch:
        home = data if (data / "redis").is_dir() else Path(scratch)
        opened = open_server(settings, shared_url(settings), home)
        with opened as server, closing(Claims(server)) as claims:
            yield claims, scratch


def standalone_fetch(
    job: Callable[[Client], Awaitable[T]], options: Options, named: Iterable[str]
) -> T:
    """Run the job with a client; once per process. `named` are the URLs or hosts the user typed."""
    add_defaults(settings := load_settings(), NETWORK)
    logging.getLogger("t2s_project.crawl.topic").addHandler(
        logging.lastResort or logging.NullHandler()
    )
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

    with shared_turns(settings, options) as (claims, _), ExitStack() as stack:
        run_spider(settings, Standalone, {}, {})
    if not result.done():
        raise KeyboardInterrupt
    return result.result()


def chosen_engines(options: Options) -> list[Engine]:
    """Those that the options name, or else the default ones, with the keys in the environment."""
    return choose_engines(options.engine, environ=os.environ, **_for_engines(options))


def known_engines(options: Options, keys: Mapping[str, str]) -> list[Engine]:
    return all_engines(environ=keys, **_for_engines(options))


def _for_engines(options: Options) -> dict[str, Any]:
    settings = load_settings()
    contact = options.contact or settings["T2S_CONTACT"]
    return {"contact": contact, "custom": table(settings, "T2S_CUSTOM_ENGINES")}
