"""Reading what a crawl's sites say of the use of their pages: robots.txt and tdmrep.json.

The crawl's home does it, so an origin is asked once however many workers there are. Only an origin
with a page on topic costs a request. Of any other, the robots.txt that Redis has is noted.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import json

from t2s_project.component import is_closing
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.fetch.downloads import Barred
from t2s_project.crawl.fetch.robots import MAX_BYTES, key_suffix
from t2s_project.engines.protocol import FetchError
from t2s_project.errors import T2SError
from t2s_project.frontier.archives import Archives
from t2s_project.frontier.frontier import Frontier
from t2s_project.page.rights import TDMREP, SitePolicy, robots_rules, tdmrep_rules
from t2s_project.store.rights import amend_policies, due_origins
from t2s_project.store.store import Store

_LOOK_SECONDS = 2
_AT_ONCE = 16
_SPARE_SECONDS = 5  # of waiting at the end, beyond a turn and a request's time limit


def note_known_rules(store: Store, frontier: Frontier, robot: str, origins: Iterable[str]) -> None:
    """Store the signals of those robots.txt files that Redis has."""
    known = {origin: frontier.server.robots(origin + key_suffix(robot)) for origin in origins}
    found = {
        origin: {"robots": robots_rules(text.decode(errors="ignore"), robot)}
        for origin, (stamp, text) in known.items()
        if stamp
    }
    amend_policies(store, frontier.name, found)


def note_archived_rules(store: Store, frontier: Frontier) -> None:
    """Store what the archives' captures of these files say, for origins that were never asked."""
    origins, found = (
        due_origins(store, frontier.name, since=1),
        defaultdict[str, dict[str, Any]](dict),
    )
    for name, path in (("robots", "/robots.txt"), ("tdmrep", TDMREP)):
        for url, said in Archives(frontier).site_files(origin + path for origin in origins).items():
            found[url.removesuffix(path)][name] = getattr(json.decode(said, type=SitePolicy), name)
    amend_policies(store, frontier.name, found)


class PolicyReader:
    """For one run. A refresh that began at `refreshed_at` believes no earlier reading."""

    def __init__(
        self, client: Client, frontier: Frontier, data: Path, refreshed_at: float | None
    ) -> None:
        self._client, self._frontier, self._data = client, frontier, data
        self._settings = settings = client.crawler.settings
        self._since = refreshed_at or time.time() - settings.getfloat("T2S_ROBOTS_EXPIRY")
        self._slots = asyncio.Semaphore(min(settings.getint("CONCURRENT_REQUESTS") or 99, _AT_ONCE))
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._found = defaultdict[str, dict[str, Any]](dict)  # the fields that wait to be stored
        self._revision = 0

    async def follow(self, is_halted: Callable[[], bool]) -> None:
        """Keep up with the stored pages, so that an export during the crawl has their opt-outs."""
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            with suppress(T2SError):  # `finish` tries again
                await self._look(may_ask=not is_halted())

    async def finish(self, *, may_ask: bool) -> None:
        """After the final verdicts. An origin that keeps the run waiting is left to the next."""
        self._revision = 0
        await self._look(may_ask)
        if may_ask:
            limit = self._settings.getfloat("T2S_ROBOTS_TIMEOUT") + self._client.policy.delay
            await self._wait(limit + _SPARE_SECONDS)
        self.cancel()
        if self._found:
            await self._look(may_ask=False)

    def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _wait(self, patience: float) -> None:
        progressed, waiting = time.monotonic(), set(self._tasks.values())
        while waiting and time.monotonic() < progressed + patience:
            if is_closing(self._client.crawler):
                return
            done, waiting = await asyncio.wait(waiting, timeout=0.2)
            progressed = time.monotonic() if done else progressed

    async def _look(self, may_ask: bool) -> None:
        """Store what has been found, and ask the origins that are due."""
        found = {origin: dict(fields) for origin, fields in self._found.items()}
        due = await self._frontier.server.call(self._exchange, found)
        for origin in found:
            if self._found.get(origin) == found[origin]:
                del self._found[origin]
        for origin in due if may_ask else ():
            if origin not in self._tasks and self._client.policy.scope.reaches(origin):
                self._tasks[origin] = asyncio.ensure_future(self._ask(origin))

    def _exchange(self, found: dict[str, dict[str, Any]]) -> list[str]:
        with Store.open(self._data) as store:
            crawl, revision = self._frontier.name, store.revision
            amend_policies(store, crawl, found)
            due = due_origins(store, crawl, self._since, self._revision)
            note_known_rules(store, self._frontier, self._client.policy.robot, due)
        self._revision = revision
        return [origin for origin, is_on_topic in due.items() if is_on_topic]

    async def _ask(self, origin: str) -> None:
        """After a passing failure, the last reading stands."""
        client, tdmrep = self._client, None
        with suppress(FetchError, T2SError):
            async with self._slots:
                rules = await client.rules(origin, newer_than=self._since)
                self._found[origin]["robots"] = rules.policy.robots
                with suppress(Barred):  # JSON that is cut short is broken
                    tdmrep = tdmrep_rules((await client.site_file(origin, TDMREP))[:MAX_BYTES])
                self._found[origin] |= {"tdmrep": tdmrep, "read_at": time.time()}
