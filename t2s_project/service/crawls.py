"""A data folder's crawls in Redis: looking at them, steering, collecting and deleting them."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from t2s_project.config.settings import load_settings, number
from t2s_project.crawl import connect
from t2s_project.crawl.collector import Collector, forget_options
from t2s_project.crawl.fetch.policies import note_archived_rules, note_known_rules
from t2s_project.crawl.home import claim_home, has_store, home_fields
from t2s_project.crawl.plan import read_plan
from t2s_project.crawl.rebuild import dead_seeds, mend
from t2s_project.crawl.refresh import ask_for_gone
from t2s_project.crawl.seeding import describe as describe
from t2s_project.crawl.seeding import read_asked
from t2s_project.crawl.summary import doubt_lines, moved_lines, why_failed
from t2s_project.engines.protocol import EngineReport
from t2s_project.errors import InputError, T2SError
from t2s_project.frontier.archives import Archives
from t2s_project.frontier.connection import redacted
from t2s_project.frontier.crawl import DELETED
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import ENDINGS, Status, Steering
from t2s_project.frontier.server import OutageError
from t2s_project.service.runs import delete_files, logged_names
from t2s_project.store.locks import crawl_lock, while_idle
from t2s_project.store.rights import due_origins
from t2s_project.store.store import Store

STOP_IT_FIRST = "The crawl is running. Stop it before you delete it."
_SAMPLED_FAILURES = 10_000


class Report(NamedTuple):
    """What a crawl's Redis said at one moment."""

    status: Status
    engines: list[EngineReport]
    errors: list[tuple[str, int, str]]  # each reason with its count and a URL, commonest first
    dead_seeds: dict[str, str]  # the reason, by URL; only the crawl's home knows them
    failure: str  # of a crawl at its end


class Outage(NamedTuple):
    """A Redis that cannot serve now."""

    why: str
    wait: float  # seconds for which workers wait for it
    had_workers: bool  # so lately that they may be waiting still


def _failures(frontier: Frontier) -> Iterator[tuple[str, str]]:
    yield from frontier.failures()
    yield from (archives := Archives(frontier)).stalled()
    yield from archives.damage()


class Crawls:
    """Those on the shared Redis that `redis` or the settings name, or else the folder's own."""

    def __init__(self, data: Path, redis: str | None = None) -> None:
        self.data, self.settings = data, load_settings(redis)

    def stored(self) -> list[str]:
        """The names of those that the folder's store has."""
        if not has_store(self.data):
            return []
        with Store.open(self.data) as store:
            return store.crawl_names()

    def choose(self, name: str | None) -> str:
        return name or connect.only_crawl(self.settings, self.data)

    def is_shared(self, name: str) -> bool:
        try:
            return bool(self._url(name))
        except T2SError:  # its password is not stored
            return True

    def has_redis(self, name: str) -> bool:
        """Without one, the first call would make the queue again from the store."""
        return self.is_shared(name) or (self.data / "redis").is_dir()

    def report(self, name: str) -> Report:
        with self._open(name) as frontier:
            status, sample = frontier.status(), islice(_failures(frontier), _SAMPLED_FAILURES)
            failed = [(reason.partition(" to http")[0], url) for url, reason in sample]
            examples, tally = dict(failed), Counter(reason for reason, _ in failed)
            errors = [(reason, count, examples[reason]) for reason, count in tally.most_common()]
            failure = "" if status.workers else why_failed(frontier, status)
            dead = {}
            if name in self.stored():
                with Store.open(self.data) as store:
                    dead = dead_seeds(frontier, store)
            return Report(status, read_asked(frontier).reports, errors, dead, failure)

    def failures(self, name: str) -> Iterator[tuple[str, str]]:
        """Each failed URL, with its reason."""
        with self._open(name) as frontier:
            yield from _failures(frontier)

    def steer(self, name: str, state: Steering, is_ours: bool = False) -> Status:
        """Pause, stop or let go on, and give the status after that.

        A crawl that has ended keeps its reason. `is_ours` says that the caller has started it.
        """
        with self._open(name) as frontier:
            status = frontier.status()
            # After its end, another's worker may be waiting for a scheduled refresh.
            is_open = status.condition not in ENDINGS or (status.workers and not is_ours)
            if is_open or state == "running":
                frontier.steer(state)
            return frontier.status()

    def retry(self, name: str) -> int:
        """Queue the failed URLs again, and at home the gone pages; how many."""
        with self._open(name) as frontier:
            count = ask_for_gone(frontier, self.data) if name in self.stored() else 0
            count += frontier.requeue_failures("retry") + Archives(frontier).retry()
            frontier.restart()
        return count

    def collect(self, name: str, *, follow: bool, take_over: bool) -> list[str]:
        """Be the crawl's home without fetching anything. Gives what the user should know."""
        with self._open(name) as frontier:
            if not claim_home(frontier, self.data, force=take_over or not self._url(name)):
                raise InputError(
                    f"The crawl {name!r} has its home in another data folder. Collect it there, "
                    "or give --take-over if that folder is lost."
                )
            collector, url = Collector(frontier, self.data), connect.shared_url(self.settings)
            collector.register(**{"redis": redacted(url)} if url else {})
            mend(collector)
            self._keep_up(collector, follow)
            is_whole = frontier.status().condition in ENDINGS.keys() - {"stopped"}
            settled = collector.finish(is_whole=is_whole)
            self._note_policies(frontier)
            return [*moved_lines(collector.moved), *doubt_lines(settled)]

    def forget(self, name: str, force: bool) -> None:
        """Delete its keys from Redis. Its stored pages stay."""
        with self._open(name) as frontier:
            status = frontier.status()
            if status.workers and not force:
                raise T2SError("The crawl has workers. Run `t2s stop` first, or give --force.")
            if status.uncollected and not force:
                raise T2SError(
                    f"{status.uncollected:,} records are not stored yet. Run `t2s collect` first, "
                    "or give --force to lose them."
                )
            frontier.delete()
            forget_options(self.data, name)

    def delete(self, name: str) -> None:
        """Its queue, its pages and the server's files on it, for good.

        Redis goes first: from a store that is left, a crawl can be resumed or deleted again.
        """
        if name in self.stored() or name not in logged_names(self.data):
            with Store.open(self.data) as store:
                store.choose_crawl(name)
                with crawl_lock(self.data, name, "store"), while_idle(self.data, name):
                    if self.has_redis(name):
                        self._delete_queue(name)
                    store.delete_crawl(name)
        delete_files(self.data, name)

    def _open(self, name: str) -> AbstractContextManager[Frontier]:
        return connect.existing_crawl(self.settings, self.data, name)

    def _url(self, name: str) -> str:
        return connect.shared_url(self.settings) or connect.remembered_url(self.data, name)

    def _keep_up(self, collector: Collector, follow: bool) -> None:
        heard, outage_wait = time.monotonic(), number(self.settings, "T2S_REDIS_WAIT")
        with Store.open(self.data) as store:
            while time.monotonic() - heard < outage_wait:
                with suppress(OutageError):
                    collector.collect(store)
                    status, heard = collector.frontier.status(), time.monotonic()
                    has_ended = status.condition in ENDINGS and not status.leased
                    is_resting = not status.workers or status.condition == "paused"
                    if has_ended or (is_resting and not follow):
                        return
                time.sleep(0.5)

    def _note_policies(self, frontier: Frontier) -> None:
        since = time.time() - number(self.settings, "T2S_ROBOTS_EXPIRY")
        with Store.open(self.data) as store:
            if read_plan(frontier).archives:
                return note_archived_rules(store, frontier)
            due = due_origins(store, frontier.name, since)
            return note_known_rules(store, frontier, read_plan(frontier).policy.robot, due)

    def _delete_queue(self, name: str) -> None:
        """On a shared Redis, only the crawl's home may."""
        with connect.open_server(self.settings, url := self._url(name), self.data) as server:
            frontier = Frontier(server, name)
            if not frontier.attach():
                return
            state, (store_id, place) = frontier.state(), home_fields(self.data)
            if url and (state.home != store_id or state.home_place not in ("", place)):
                return
            if frontier.id != DELETED and frontier.status().workers:
                raise InputError(STOP_IT_FIRST)
            frontier.delete()
