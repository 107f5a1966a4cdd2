"""WARC and ARC records as captures of pages. warcio's reader cannot go on after a damaged one."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware

from t2s_project.config.times import unix_time
from t2s_project.crawl.archive.stream import Stream
from t2s_project.errors import InputError
from t2s_project.page.limits import MAX_PDF_BYTES
from t2s_project.page.media import SIGNAL_HEADERS, TRUNCATED

MAX_BODY_BYTES = MAX_PDF_BYTES
NO_ARCHIVE = "it is no WARC or ARC file"
_STARTS = b"WARC/", b"filedesc:", b"http", b"dns:"
_LONGEST_HEAD = 2**17
_WARC_HEAD = re.compile(rb"WARC/\d\.\d+\r?\n(.*?)\n\r?\n", re.S)
_ARC_HEAD = re.compile(rb"([a-z]+:[^\n]*?) \S+ (\d{8})(\d{6}) (?:[^\n]* )?(\d+)\r?\n")
_HTTP_HEAD = re.compile(rb"HTTP/[\d.]+ +(\d{3})(.*?)\n\r?\n", re.S)
# The store holds a body as it was after decoding, so these would no longer be true.
_TRANSPORT = ("content-encoding", "content-length", "transfer-encoding")


class Capture(NamedTuple):
    """A response out of an archive, ready for `parse_page`."""

    url: str
    headers: dict[str, str]  # lower-case names
    body: bytes
    fetched_at: float
    status: int = 200


class Passed(NamedTuple):
    """A record that gives no capture. With no reason, it was never meant to: a request, say."""

    why: str = ""
    url: str = ""


class Damage(NamedTuple):
    why: str
    offset: int
    url: str = ""

    def __str__(self) -> str:
        if self.why == NO_ARCHIVE:
            return f"nothing is read: {NO_ARCHIVE}"
        whose = f" of {self.url[:200]}" if self.url else ""
        return f"the record{whose} at byte {self.offset:,} is passed over: {self.why}"


TOO_LARGE = "too large"


def next_record(stream: Stream) -> Capture | Passed | Damage | None:
    """None at the end. Afterwards the stream's position is one to go on from."""
    while (start := stream.peek(64))[:1] in (b"\r", b"\n"):
        stream.skip(len(start) - len(start.lstrip(b"\r\n")))
    if not (start or stream.fault):
        return None
    place, (fields, head) = stream.position, _head(stream)
    url, length = fields.get("warc-target-uri", "").strip("<>"), fields.get("content-length", "")
    why = "its header is damaged" if any(place[:2]) else NO_ARCHIVE
    if re.fullmatch("[0-9]{1,15}", length):
        size, why = int(length), "it is cut short, or its length is wrong"
        if size > MAX_BODY_BYTES + _LONGEST_HEAD:
            if stream.skip(head + size):
                return Passed(TOO_LARGE, url)
        elif _ends_well(stream.peek(16, head + size - 1), is_arc=not start.startswith(b"WARC/")):
            block = stream.peek(size, head)
            stream.skip(head + size)
            return _content(fields, url, block)
    stream.skip(1)
    stream.skip_to(b"WARC/1." if start.startswith(b"WARC/") or not fields else b"\nhttp")
    if stream.fault and not stream.peek(1):
        why = stream.fault
        stream.recover(_STARTS)
    is_alone = why != NO_ARCHIVE or not stream.peek(1)
    return Damage(why if is_alone else "its header is damaged", place.offset, url)


def starts_well(stream: Stream) -> bool:
    """Gzip data that is damaged from the start gets the benefit of the doubt."""
    return stream.peek(64).lstrip().startswith(_STARTS[:2]) or bool(stream.fault)


def read_warc(path: Path, warn: Callable[[str], None] = lambda _: None) -> Iterator[Capture]:
    """The successful responses and the resources of a local file, one at a time."""
    try:
        with path.open("rb") as file:
            stream = Stream(file)
            while (found := next_record(stream)) is not None:
                match found:
                    case Capture(status=200):
                        yield found
                    case Damage(why) if why == NO_ARCHIVE:
                        raise InputError(f"{path} is not a sound WARC file.")
                    case Damage():
                        warn(f"In {path}, {found}.")
                    case Passed(why, url) if why == TOO_LARGE:
                        warn(f"{url} in {path} is over {MAX_BODY_BYTES >> 20} MB; skipped.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _head(stream: Stream) -> tuple[dict[str, str], int]:
    """A record's fields, by WARC's names, and the bytes that they take."""
    for most in (2**10, _LONGEST_HEAD):
        if found := _WARC_HEAD.match(start := stream.peek(most)):
            return _fields(found[1].decode(errors="replace")), found.end()
        if found := _ARC_HEAD.match(start):
            url, day, time, length = (part.decode(errors="replace") for part in found.groups())
            fields = {"warc-type": "response", "warc-target-uri": url, "content-length": length}
            return fields | {"warc-date": f"{day}T{time}"}, found.end()
    return {}, 0


def _fields(text: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for line in re.sub(r"\r?\n[ \t]+", " ", text).split("\n"):
        name, colon, value = line.partition(":")
        name, value = name.strip().lower(), value.strip()
        if name in fields and (name in SIGNAL_HEADERS or name == "link"):
            fields[name] += f"\n{value}"
        elif colon and name != "set-cookie":
            fields[name] = value
    return fields


def _ends_well(last: bytes, is_arc: bool) -> bool:
    """`last` is a record's last byte and what follows it."""
    after, rest = last[1:], last[1:].lstrip(b"\r\n")
    is_spaced = after.startswith(b"\n" if is_arc else b"\r\n\r\n")
    return bool(last) and (
        is_spaced or not rest or rest.startswith(_STARTS if is_arc else b"WARC/")
    )


def _content(fields: dict[str, str], url: str, block: bytes) -> Capture | Passed:
    kind = fields.get("warc-type", "").lower()
    if not url.lower().startswith(("http:", "https:", "file:")):
        return Passed()
    if kind in ("resource", "conversion"):
        status, headers, body = 200, {"content-type": fields.get("content-type", "")}, block
    elif kind != "response":
        return Passed("revisit records" if kind == "revisit" else "")
    elif head := _HTTP_HEAD.match(block, 0, _LONGEST_HEAD):
        status, body = int(head[1]), block[head.end() :]
        headers = _fields(head[2].decode("latin-1").partition("\n")[2])
    else:
        return Passed("no HTTP response")
    if (decoded := _decoded(body, headers)) is None:
        return Passed(TOO_LARGE, url)
    dropped = [*_TRANSPORT]
    if cut := fields.get("warc-truncated") or ("warc-segment-number" in fields and "segmented"):
        headers.setdefault(TRUNCATED, f"the archive has only its start ({cut[:40]})")
        dropped += "etag", "last-modified"  # so that a refresh gets all of it
    kept = {name: value for name, value in headers.items() if name not in dropped}
    return Capture(url, kept, decoded, unix_time(fields.get("warc-date", "")) or 0.0, status)


def _decoded(body: bytes, headers: dict[str, str]) -> bytes | None:
    """None if it is too large. Some programs store a body decoded, and keep its headers."""
    if "chunked" in headers.get("transfer-encoding", "").lower():
        from warcio.bufferedreaders import ChunkedDataReader

        body = ChunkedDataReader(BytesIO(body)).read()
    for name in reversed(headers.get("content-encoding", "").lower().split(",")[-5:]):
        with suppress(Exception):  # each library has errors of its own
            try:
                decoded = HttpCompressionMiddleware._decode(
                    body, name.strip().encode(), MAX_BODY_BYTES
                )
            except ValueError:
                return None
            body = decoded or body
    return body if len(body) <= MAX_BODY_BYTES else None
