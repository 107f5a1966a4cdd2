"""The frontier: the URLs of one crawl, leased best first."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha1
from itertools import islice
from typing import Any, TypeVar

import msgspec

from t2s_project.frontier.claims import Claims
from t2s_project.frontier.leases import Commit, Grant, Lease, Place, Trouble
from t2s_project.frontier.scripts import Keyspace
from t2s_project.page.urls import site_of

T = TypeVar("T")
_BATCH = 500  # URLs a call, so that no call holds the server for long


def url_id(url: str) -> str:
    """The fingerprint of a canonical URL, as the Lua script computes it."""
    return sha1(url.encode(), usedforsecurity=False).hexdigest()[:16]


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    source = iter(items)
    while batch := list(islice(source, _BATCH)):
        yield batch


class Frontier:
    """Leasing and committing. Each call is atomic, and harmless if it runs twice."""

    def __init__(self, keys: Keyspace, claims: Claims) -> None:
        self._keys = keys
        self._claims = claims

    def lease(self, wanted: int, held: int = 0) -> Grant:
        """Up to `wanted` leases for a worker that has `held` already."""
        token = self._claims.token()
        return self._keep(self._keys.run("lease", token=token, wanted=wanted, held=held))

    def commit(self, commit: Commit, wanted: int = 0, held: int = 0) -> Grant:
        """End a lease, and take new ones in the same call."""
        reply = self._keys.run(
            "commit",
            commit.record,
            commit.lesson,
            outcome=commit.outcome,
            token=self._claims.token(),
            wanted=wanted,
            held=held,
        )
        self._claims.drop(commit.outcome.token)
        return self._keep(reply)

    def robots_done(self, lease: Lease, trouble: Trouble | None = None, reason: str = "") -> None:
        """End a robots.txt lease. After trouble the origin waits."""
        self._claims.drop(lease.token)
        self._keys.run(
            "robots_done", origin=lease.url, token=lease.token, trouble=trouble, reason=reason
        )

    def _keep(self, reply: Any) -> Grant:
        grant = msgspec.convert(reply, Grant)
        for lease in grant.leases:
            name = f"robots:{lease.url}" if lease.kind == "robots" else f"turn:{site_of(lease.url)}"
            self._claims.keep(lease.token, name)
        return grant


def add_seeds(keys: Keyspace, seeds: Iterable[tuple[Place, str, int]], *, by_user: bool) -> int:
    """Queue seeds, each with its source and region bits, ahead of all links; how many are new."""
    rows = ((*place, source[:60], regions) for place, source, regions in seeds)
    return sum(keys.run("seed", seeds=batch, by_user=by_user) or 0 for batch in _batches(rows))


def add_revisits(keys: Keyspace, pages: Iterable[tuple[Place, int, float, dict[str, str]]]) -> None:
    """Queue fetched pages again, each with its depth, its score (0 to 2) and its headers."""
    rows = ((*place, "refresh", *rest) for place, *rest in pages)
    for batch in _batches(rows):
        keys.run("revisit", pages=batch)


def link_signals(keys: Keyspace, ids: list[str]) -> dict[str, dict[str, float]]:
    """For queued URLs, what their scores are made of."""
    return dict(keys.run("signals", ids=ids))


def _failed(keys: Keyspace) -> Iterator[dict[str, str]]:
    cursor = 0
    while True:
        cursor, found = keys.command("HSCAN", f"{keys.own}failed", cursor, "COUNT", _BATCH)
        yield {key.decode(): reason.decode() for key, reason in found.items()}
        if not cursor:
            return


def failures(keys: Keyspace) -> Iterator[tuple[str, str]]:
    """Each URL that was given up, with the reason."""
    for reasons in _failed(keys):
        for key, url in keys.run("urls", ids=list(reasons)).items():
            yield url, reasons[key]


def requeue_failures(
    keys: Keyspace, *, refund: bool, chosen: Callable[[str], bool] = lambda reason: True
) -> int:
    """Queue the failed URLs again whose reason is chosen; how many."""
    count = 0
    for reasons in _failed(keys):
        ids = [key for key, reason in reasons.items() if chosen(reason)]
        count += keys.run("requeue", ids=ids, refund=refund) or 0
    return count


def requeue_unstored(keys: Keyspace) -> None:
    """Queue again what led to pages and left no record: listings, hubs and seeds that redirect."""
    keys.command("UNLINK", f"{keys.own}moved", f"{keys.own}shapes")
    while keys.run("requeue_unstored"):
        pass
