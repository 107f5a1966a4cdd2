"""Taking the records of a slice out of its file, and telling the pages among them from the rest."""

import time
from contextlib import ExitStack
from typing import NamedTuple, Self

from msgspec import Struct, json

from t2s_project.crawl.archive.records import Capture, Damage, Passed, next_record
from t2s_project.crawl.archive.sources import ArchiveFile, Sources
from t2s_project.crawl.archive.stream import Position, Stream
from t2s_project.crawl.fetch.client import Policy
from t2s_project.crawl.fetch.robots import MAX_BYTES, Rules
from t2s_project.crawl.fetch.scope import PRIVATE
from t2s_project.frontier.archives import Archives
from t2s_project.frontier.frontier import Frontier
from t2s_project.page.media import TRUNCATED, kind_of
from t2s_project.page.rights import TDMREP, SitePolicy, tdmrep_rules
from t2s_project.page.urls import canonical_url, origin_of

ROBOTS = "/robots.txt"
_MOST_RECORDS = 5000
_MOST_BYTES = 2**25  # of pages in memory


class Slice(Struct, frozen=True, array_like=True):
    file: ArchiveFile
    start: Position = Position()
    records: int = 0  # 0: all to the end of the file

    def __str__(self) -> str:
        return json.encode(self).decode()

    @classmethod
    def of(cls, text: str) -> Self:
        return json.decode(text, type=cls)


class SiteFile(NamedTuple):
    url: str
    fetched_at: float
    rules: str  # a SitePolicy, as JSON


class Entry(NamedTuple):
    content: Capture | SiteFile | Passed | Damage
    end: Position


class Taken(NamedTuple):
    entries: list[Entry]
    rest: Slice | None
    size: int  # of the file; 0 while that is unknown


def queue_files(frontier: Frontier, files: list[ArchiveFile]) -> None:
    """Those that are new. Of these files, or of all if none is given, failures are tried again."""
    archives, wanted = Archives(frontier), set(files)
    archives.add([(str(Slice(file)), file.size) for file in files])
    archives.retry(lambda part: not wanted or Slice.of(part).file in wanted)


class SliceReader:
    """Keeps a file open from one slice to the next, so that a server is asked for it once."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self._stack = sources, ExitStack()
        self._file: ArchiveFile | None = None

    def take(self, part: Slice, room: int) -> Taken:
        """The first records, with at most `room` pages. Raises Unreadable."""
        if part.file != self._file:
            self.close()
        with self._stack:  # a failure closes the file, which explains it
            if self._file is None:
                file, self._size = self._stack.enter_context(self._sources.opened(part.file))
                self._stream = Stream(file)
            self._file = None
            self._stream.go_to(part.start)
            taken = self._take(part, room)
            self._file, self._stack = part.file, self._stack.pop_all()
        return taken

    def close(self) -> None:
        self._file = None
        self._stack.close()

    def _take(self, part: Slice, room: int) -> Taken:
        stream, policy, entries, held = self._stream, self._sources.plan.policy, list[Entry](), 0
        most = min(part.records or _MOST_RECORDS, _MOST_RECORDS)
        while room and len(entries) < most and held < _MOST_BYTES:
            if (found := next_record(stream)) is None:
                size = self._size() or stream.position.done
                return Taken([*entries, Entry(Passed(), Position(size, 0, size))], None, size)
            content = _screened(found, policy) if isinstance(found, Capture) else found
            entries.append(Entry(content, stream.position))
            if isinstance(content, Capture):
                room, held = room - 1, held + len(content.body)
            if self._sources.stop.is_set():
                break
        left = part.records and part.records - len(entries)
        rest = Slice(part.file, stream.position, left) if left or not part.records else None
        return Taken(entries, rest, self._size())


def _screened(capture: Capture, policy: Policy) -> Capture | SiteFile | Passed:
    """A page gets its canonical URL. No request is made, so a private address does no harm."""
    if (url := canonical_url(capture.url)) is None:
        return Passed("no valid http or https address")
    fetched_at = min(max(capture.fetched_at, 0), time.time())
    path, status = url.removeprefix(origin_of(url)), capture.status
    if path in (ROBOTS, TDMREP) and status in (200, 404, 410) and TRUNCATED not in capture.headers:
        body = capture.body if status == 200 else b""
        if path == TDMREP:
            said = SitePolicy(tdmrep=tdmrep_rules(body[:MAX_BYTES]))
        else:
            said = Rules.from_body(body, policy.robot).policy
        return SiteFile(url, fetched_at, json.encode(said).decode())
    if status not in (200, 203):
        return Passed("redirects and errors")
    if (why := policy.scope.objection(url)) and why != PRIVATE:
        return Passed(str(why))
    kind = kind_of(capture.headers.get("content-type", ""), capture.body, url)
    if kind in (None, "xml", "gzip") or path == ROBOTS or not capture.body:
        return Passed("images, scripts and other types")
    return capture._replace(url=url, fetched_at=fetched_at)
