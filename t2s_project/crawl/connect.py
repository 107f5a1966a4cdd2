"""Finding the Redis that holds a crawl: a shared one, or the data folder's own."""

import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from scrapy.settings import BaseSettings

from t2s_project.config.settings import number, table
from t2s_project.crawl.collector import Collector, stored_plan
from t2s_project.crawl.home import has_store
from t2s_project.crawl.rebuild import mend, recreate
from t2s_project.errors import InputError
from t2s_project.frontier.connection import HIDDEN, connect
from t2s_project.frontier.embedded import private_server
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.server import Server
from t2s_project.store.store import Store

SITE_MAP = re.compile(r"t2s\.sitemap\.[0-9a-f]{8}")  # no query gives a crawl such a name


class NoCrawlYet(InputError):
    """Another node may yet start it."""


def shared_url(settings: BaseSettings) -> str:
    """The URL of the shared Redis that the settings name, in scrapy-redis's ways or ours."""
    if url := settings["REDIS_URL"] or settings["T2S_REDIS_URL"]:
        return str(url)
    if not (host := settings["REDIS_HOST"]):
        return ""
    return f"redis://{quote(host)}:{settings['REDIS_PORT'] or 6379}/{settings['REDIS_DB'] or 0}"


def remembered_url(data: Path, crawl: str | None) -> str:
    """The shared Redis on which this folder's crawl last ran, if it did run on one."""
    if not has_store(data):
        return ""
    with Store.open(data) as store:
        if crawl not in store.crawl_names():
            return ""
        url = str(store.crawl(str(crawl)).options.get("redis", ""))
    if HIDDEN in url:
        raise InputError(
            f"The crawl {crawl!r} runs on {url}. Passwords are not stored, so give the whole URL "
            "with --redis or in T2S_REDIS_URL."
        )
    return url


@contextmanager
def open_server(settings: BaseSettings, url: str, data: Path) -> Iterator[Server]:
    """The server at `url`; with none, the data folder's private one."""
    prefix = str(settings["T2S_PREFIX"])
    if not re.fullmatch(r"[\w.:-]+", prefix):
        raise InputError("The setting T2S_PREFIX may hold letters, digits and . : - only.")
    with ExitStack() as stack:
        params = table(settings, "REDIS_PARAMS") if url else {}
        url = url or stack.enter_context(private_server(data))
        client = stack.enter_context(connect(url, params))
        yield Server(client, url, prefix, number(settings, "T2S_REDIS_WAIT"))


def site_map_name() -> str:
    """For the passing crawl of `t2s sitemap`, which is never the one that is meant."""
    return f"t2s.sitemap.{secrets.token_hex(4)}"


def only_crawl(settings: BaseSettings, data: Path) -> str:
    """The crawl that is meant when none is named: the only one in the folder, or in Redis."""
    url = shared_url(settings)
    if has_store(data) or not url:
        with Store.open(data) as store:
            return store.choose_crawl(None)
    with open_server(settings, url, data) as server:
        names = [name for name in server.crawl_names() if not SITE_MAP.fullmatch(name)]
    if not names:
        raise NoCrawlYet("Redis has no crawl.")
    if len(names) > 1:
        raise InputError(f"Choose a crawl with --crawl. Redis has: {', '.join(names)}.")
    return names[0]


@contextmanager
def existing_crawl(settings: BaseSettings, data: Path, name: str | None) -> Iterator[Frontier]:
    """A crawl that has been started. Raises InputError if there is none.

    One that the folder's private Redis has lost is made again from the store.
    """
    name = name or only_crawl(settings, data)
    url = shared_url(settings) or remembered_url(data, name)
    if not url:
        with Store.open(data) as store:
            store.choose_crawl(name)
    with open_server(settings, url, data) as server:
        frontier = Frontier(server, name)
        if not frontier.attach():
            stored = stored_plan(data, name)
            if url or not stored:
                known = ", ".join(server.crawl_names()) or "none"
                hint = f" `t2s crawl --crawl {name}` goes on from the store." if stored else ""
                raise InputError(f"Redis has no crawl {name!r}. It has: {known}.{hint}")
            recreate(frontier, data, stored.plan, settings)
            mend(Collector(frontier, data))
            frontier.restart()
        yield frontier
