"""The frontier: the URLs of one crawl, leased best first. docs/architecture.md has their states."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from hashlib import sha1
from itertools import islice
from typing import Literal, TypeVar

import msgspec

from t2s_project.frontier.claims import Claims
from t2s_project.frontier.crawl import SharedCrawl
from t2s_project.frontier.messages import (
    Candidate,
    Commit,
    Grant,
    HostFault,
    Lease,
    Limits,
    Skipped,
)
from t2s_project.page.document import Reason
from t2s_project.page.urls import site_of
from t2s_project.text.fingerprints import Fingerprint

T = TypeVar("T")
_BATCH = 500  # URLs a call, so that no call holds the server for long
NEW_SHARE = 0.2  # of a refresh's budget is kept for new pages, if there are any
_REQUEUED = {
    "retry": ("failed", "objection", "final"),
    "refresh": ("failed", "objection"),
    "allowed": ("objection",),
}


def url_id(url: str) -> str:
    """The fingerprint of a canonical URL, as the Lua script computes it."""
    return sha1(url.encode(), usedforsecurity=False).hexdigest()[:16]


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    source = iter(items)
    while batch := list(islice(source, _BATCH)):
        yield batch


class Frontier(SharedCrawl):
    @property
    def sent_requests(self) -> str:
        """The key in which scrapy-redis's dupefilter keeps the user's own requests."""
        return f"{self.prefix}requests"

    def add_seeds(self, seeds: Iterable[Candidate], *, by_user: bool) -> int:
        """Queue seeds ahead of all links, or among them if they have features; how many are new."""
        return sum(self._run("seed", seeds=batch, by_user=by_user) for batch in _batches(seeds))

    def skip(self, links: Iterable[Skipped]) -> None:
        """List links that act as skipped, even if they are queued."""
        for batch in _batches(links):
            self._run("skip", links=batch)

    def exchange(
        self, claims: Claims, commits: Sequence[Commit] = (), wanted: int = 0, held: int = 0
    ) -> Grant:
        """End leases, and take up to `wanted` new ones for a worker that still has `held`."""
        blobs = [blob for commit in commits for blob in commit.blobs]
        outcomes = [commit.outcome for commit in commits]
        reply = self._run(
            "exchange", *blobs, outcomes=outcomes, token=claims.token(), wanted=wanted, held=held
        )
        grant = msgspec.convert(reply, Grant)
        for outcome in outcomes:
            claims.drop(outcome.token)
        for lease in grant.leases:
            name = f"robots:{lease.url}" if lease.kind == "robots" else f"turn:{site_of(lease.url)}"
            claims.keep(lease.token, name)
        return grant

    def lease_url(self, claims: Claims, page: Candidate, again: bool) -> Lease | str:
        """A lease on this very URL, without its host's turn; or why it has none."""
        reply = self._run("lease_url", page=page, again=again, token=claims.token())
        if isinstance(reply, str):
            return reply
        claims.keep(reply["token"], f"turn:{page.site}")
        return msgspec.convert(reply, Lease)

    def has_seen(self, url: str) -> bool:
        """Whether the URL has left the queue: it is being fetched, or it has been."""
        return bool(self._run("has_seen", url=url))

    def open_kind(self, url: str) -> str | None:
        """A redirect target's kind, or "" if it is new. None if it is done, or its host unwell."""
        kind = self._run("open_kind", url=url)
        return None if kind is False else str(kind)

    def robots_done(self, lease: Lease, fault: HostFault | None = None, reason: str = "") -> None:
        """Say how the fetch of a robots.txt went. After a fault the origin waits."""
        self._run(
            "robots_done", origin=lease.url, token=lease.token, fault=fault, reason=str(reason)
        )

    def find_original(self, url: str, mark: Fingerprint) -> str | None:
        """The URL of an earlier sure copy. The page is noted for later ones to find."""
        return self.find_originals({url: mark}).get(url)

    def find_originals(self, marks: Mapping[str, Fingerprint]) -> dict[str, str]:
        """The same for several pages at once: by the URL of each copy, its original's."""
        keys = {url: [k[:8].hex() for k in mark.keys] for url, mark in marks.items() if mark.bands}
        if not keys:
            return {}
        found = self._run("find_duplicates", pages=[(url_id(url), keys[url]) for url in keys])
        ids = {url: other for url, other in zip(keys, found, strict=True) if other}
        urls = self._run("urls", ids=[*ids.values()]) if ids else {}
        return {url: urls[other] for url, other in ids.items()}

    def link_signals(self, ids: list[str]) -> dict[str, dict[str, float]]:
        """For queued URLs, what their scores are made of."""
        return dict(self._run("signals", ids=ids))

    def failures(self) -> Iterator[tuple[str, str]]:
        """Each URL that was given up, with the reason."""
        for reasons in self._failed():
            urls = self._run("urls", ids=[*reasons])
            yield from ((url, str(reasons[k])) for k, url in urls.items())

    def faults(self, urls: Iterable[str]) -> dict[str, str]:
        """The reason for each URL that has failed, or whose host is down; "" for an unknown one."""
        found = (self._run("faults", urls=batch) for batch in _batches(urls))
        return {url: why for faults in found for url, why in faults.items()}

    def count_skipped(self) -> int:
        """How many links were not followed, since they act."""
        return sum(
            why.code in ("acts", "method") for some in self._failed() for why in some.values()
        )

    def requeue_failures(self, why: Literal["retry", "refresh", "allowed"]) -> int:
        """Queue failed URLs again; how many.

        A `retry` gives back their share of the budget. A `refresh` halves their priority.
        """
        self.upgrade()
        codes = _REQUEUED[why]
        batches = ([k for k in found if found[k].code in codes] for found in self._failed())
        return sum(self._run("requeue", ids=ids, why=why) for ids in batches)

    def forget_losses(self, words: str) -> None:
        """Stop counting the pages without a record whose reason has these words."""
        if reasons := [why for why in self.status().unstored if words in why]:
            self.server.command("HDEL", f"{self.prefix}losses", *reasons)

    def revisit(self, pages: Iterable[Candidate], *, free: bool = False) -> None:
        """Queue stored pages again. `free` ones go first, and need no budget."""
        for batch in _batches(pages):
            self._run("revisit", pages=batch, free=free)

    def begin_refresh(self, limits: Limits, revisits: Callable[[int], Iterable[Candidate]]) -> None:
        """Queue the pages again with a new budget, and what led to them and left no record.

        `revisits` is told how many pages the budget has room for. Workers that have a limit find
        none meanwhile. The refresh counts as begun only once all pages are queued.
        """
        self._set(spent=limits.budget, on_topic=limits.target, refreshing=0)
        self._run("wake")
        forgotten = ("moved", "shapes", "losses", "sites", "requests")
        self.server.command("UNLINK", *(self.prefix + key for key in forgotten))
        self.requeue_failures("refresh")
        first = 0
        while (count := self._run("requeue_unstored")) is not False:
            first += count
        room = max(int((1 - NEW_SHARE) * limits.budget) - first, 1)
        self._set(room=room)
        self.revisit(revisits(room))
        zeros = {f"region{number}": 0 for number in range(limits.regions)}
        zeros |= {"spent": 0, "on_topic": 0, "off_topic_run": 0}
        ask = "query" if limits.engines else ""
        self._set(**zeros, ask=ask, refreshing=1, earlier_pages=self.state().pages)

    def end_refresh(self) -> None:
        self._set(refreshing=0)

    def recorded(self) -> Iterator[list[str]]:
        """The URLs that have given a record, some at a time."""
        cursor = None
        while cursor != "0":
            reply = self._run("recorded", cursor=cursor or "0")
            cursor = reply["cursor"]
            yield reply.get("urls", [])

    def unfetched(self, urls: Iterable[str]) -> Iterator[str]:
        """Those of the URLs that are unknown here, or queued for a first visit."""
        for batch in _batches(urls):
            yield from self._run("unfetched", urls=batch) or ()

    def refetch(self, urls: list[str], stored_on_topic: int) -> None:
        """Queue URLs whose records are lost, and give back their share of the budget."""
        self._run("refetch", urls=urls, on_topic=stored_on_topic)

    def restore(self, page: Candidate, commit: Commit) -> None:
        """Take a stored page as fetched, unless it is so already, and queue its links."""
        self._run("restore", commit.sample, page=page, outcome=commit.outcome)

    def _failed(self) -> Iterator[dict[str, Reason]]:
        key, cursor = f"{self.prefix}failed", None
        while cursor != 0:
            cursor, found = self.server.command("HSCAN", key, cursor or 0, "COUNT", _BATCH)
            # A running worker of an earlier release writes no code.
            rows = ((url.decode(), value.decode().split("\t", 1)) for url, value in found.items())
            yield {url: Reason(*reversed(row)) for url, row in rows}
