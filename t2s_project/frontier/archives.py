"""The slices of a crawl's archives, leased as URLs are. archives.lua says how they are shared."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec import Struct, field

from t2s_project.frontier.claims import Claims
from t2s_project.frontier.crawl import SharedCrawl
from t2s_project.frontier.messages import Candidate, Commit

SUPERSEDED = "the archives have a newer capture"
OLDER, NEW, REPLACING = range(3)  # what a capture is to those of its URL so far
_BATCH = 500


class SliceLease(Struct, frozen=True):
    token: str
    slice: str
    room: int  # the most pages that it may have
    is_fatal: bool  # three workers have died on it


class Tally(Struct):
    """What a slice has held, other than its records."""

    pages: int = 0
    size: int = 0  # bytes of its file
    losses: Counter[str] = field(default_factory=Counter)  # pages that are not stored, by reason
    passed: Counter[str] = field(default_factory=Counter)  # captures that are no pages
    damage: list[str] = []  # a file, a tab, and what is wrong in it
    site_files: list[tuple[str, int, str]] = []  # URL, capture time, and what the file says


class Archives:
    """Capture times are in milliseconds. Each call may be repeated."""

    def __init__(self, crawl: SharedCrawl) -> None:
        self._run, self._command, self._prefix = crawl._run, crawl.server.command, crawl.prefix

    def add(self, files: Sequence[tuple[str, int]]) -> None:
        """Queue whole files, each with its size or 0, unless the crawl has had them."""
        for start in range(0, len(files), _BATCH):
            self._run("add_archives", files=files[start : start + _BATCH])

    def rewind(self) -> None:
        """Forget the files and their counts, so that `add` queues them again."""
        self._run("rewind_archives")

    def retry(self, is_wanted: Callable[[str], bool] = bool) -> int:
        """Queue the slices again whose files could not be read; how many."""
        stalled = map(bytes.decode, self._command("HKEYS", f"{self._prefix}stalled"))
        if slices := list(filter(is_wanted, stalled)):
            self._run("retry_archives", slices=slices)
        return len(slices)

    def lease(self, claims: Claims, own: str | None) -> SliceLease | None:
        """`own` is the rest of the file that this worker has open. The caller keeps the lease."""
        if not (reply := self._run("lease_slice", token=claims.token(), own=own)):
            return None
        return msgspec.convert(reply, SliceLease)

    def cut(self, token: str, taken: str, rest: str | None, is_bounded: bool, size: int) -> bool:
        """Keep a part, and queue the rest. `size` is the file's, if that is news."""
        parts = {"taken": taken, "rest": rest, "is_bounded": is_bounded, "size": size or None}
        return bool(self._run("cut_slice", token=token, **parts))

    def note(self, captures: Sequence[tuple[Candidate, int, bool]]) -> list[int]:
        """Pages with their times, and whether they are to be stored. Gives each one's standing."""
        return list(self._run("note_captures", captures=captures)) if captures else []

    def commit(
        self,
        token: str,
        tally: Tally,
        pages: Sequence[tuple[str, int, Commit]] = (),
        rest: str | None = None,
        stall: str | None = None,
    ) -> bool:
        """End a lease. Its `rest` is queued; with a reason to `stall`, only by `retry`."""
        blobs = [blob for *_, commit in pages for blob in (commit.record, commit.sample)]
        outcomes = [(url, time, commit.outcome) for url, time, commit in pages]
        parts = {"tally": tally, "pages": outcomes, "rest": rest, "stall": stall}
        return bool(self._run("commit_slice", *blobs, token=token, superseded=SUPERSEDED, **parts))

    def site_files(self, urls: Iterable[str]) -> dict[str, bytes]:
        """What those of these robots.txt and tdmrep.json files say that the archives have."""
        key = f"{self._prefix}site_files"
        if not self._command("EXISTS", key):
            return {}
        return {url: said for url in urls if (said := self._command("HGET", key, url))}

    def stalled(self) -> list[tuple[str, str]]:
        """Each file that could not be read, with the reason."""
        return _pairs(self._command("HVALS", f"{self._prefix}stalled"))

    def damage(self) -> list[tuple[str, str]]:
        """The file of each of the first damaged records, and what is wrong."""
        return _pairs(self._command("LRANGE", f"{self._prefix}damage", 0, -1))


def _pairs(lines: Iterable[bytes]) -> list[tuple[str, str]]:
    return [line.decode().rpartition("\t")[::2] for line in lines]
