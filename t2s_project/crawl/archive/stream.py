"""The content of a file that may be gzipped, with positions at which another worker can go on."""

import zlib
from collections import deque
from contextlib import suppress
from typing import IO, NamedTuple

GZIP_MAGIC = b"\x1f\x8b\x08"
_BLOCK = 2**16
_MOST_INFLATED = 2**20  # at a time
_PROBE = 2**12  # bytes of a gzip member, which hold the start of its content


class Position(NamedTuple):
    """Most files have a gzip member for each record. In any other, `skip` or `offset` grows."""

    offset: int = 0  # in the file
    skip: int = 0  # in the content of the gzip member that starts there
    done: int = 0  # about how many of the file's bytes lie before it
    is_plain: bool | None = None  # not gzipped; None until the start has been seen


class Stream:
    """Damage looks like the end of the file, and sets `fault`. `recover` goes on after it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._buffer = file, bytearray()
        self._at: int = 0
        self._restart(Position())

    @property
    def position(self) -> Position:
        if self._is_plain:
            return Position(self._at, 0, self._at, True)
        done = self._read - len(self._input)
        if not self._buffer and self._inflater is None and not self.fault:
            return Position(done, 0, done, self._is_plain)
        while len(self._members) > 1 and self._members[1][1] <= self._at:
            self._members.popleft()
        offset, first = self._members[0]
        return Position(offset, self._at - first, done, False)

    def go_to(self, place: Position) -> None:
        here = self.position
        if here.offset != place.offset or here.skip > place.skip:
            self._restart(place)
        self.skip(place.skip - self.position.skip)

    def peek(self, count: int, start: int = 0) -> bytes:
        """What comes next, from `start` on; less at the end."""
        while len(self._buffer) < start + count and self._fill():
            pass
        with memoryview(self._buffer) as view:
            return bytes(view[start : start + count])

    def skip(self, count: int) -> bool:
        """False if the content ends first."""
        while count and (self._buffer or self._fill()):
            step = min(count, len(self._buffer))
            del self._buffer[:step]
            self._at, count = self._at + step, count - step
        return not count

    def skip_to(self, mark: bytes) -> None:
        """Or to the end, if the mark does not come."""
        while (found := self._buffer.find(mark)) < 0:
            self.skip(max(len(self._buffer) - len(mark), 0))
            if not self._fill():
                break
        self.skip(len(self._buffer) if found < 0 else found)

    def recover(self, starts: tuple[bytes, ...]) -> None:
        """Go on at the next gzip member after the damaged one whose content starts so."""
        at = self._file.seek(self._members[-1][0] + 1)
        window, is_last = b"", False
        while not is_last:
            window += (more := self._file.read(_BLOCK))
            is_last = not more
            limit, found = len(window) if is_last else max(len(window) - _PROBE, 0), -1
            while 0 <= (found := window.find(GZIP_MAGIC, found + 1)) < limit:
                with suppress(zlib.error):
                    start = zlib.decompressobj(31).decompress(window[found : found + _PROBE], 16)
                    if start.startswith(starts):
                        return self._restart(Position(at + found, is_plain=False))
            at, window = at + limit, window[limit:]
        return self._restart(Position(at, is_plain=False))

    def _restart(self, place: Position) -> None:
        self.fault, self._is_plain = "", place.is_plain
        self._read = self._at = self._file.seek(place.offset)  # in the file, and in the content
        self._input, self._buffer = b"", bytearray()
        self._inflater: zlib._Decompress | None = None
        self._members = deque([(place.offset, self._at)])  # where each starts, in both

    def _fill(self) -> bool:
        """False if nothing more will come."""
        if self.fault:
            return False
        if not self._input:
            self._input = self._file.read(_BLOCK)
            self._read += len(self._input)
        if self._is_plain is None:
            self._is_plain = not self._input.startswith(GZIP_MAGIC[:2])
        if self._is_plain:
            more, self._input = self._input, b""
            self._buffer += more
            return bool(more)
        return bool(self._input or self._inflater) and self._inflate()

    def _inflate(self) -> bool:
        if self._inflater is None:
            self._inflater = zlib.decompressobj(31)
            self._members.append((self._read - len(self._input), self._at + len(self._buffer)))
        inflater, is_last = self._inflater, not self._input
        try:
            self._buffer += (more := inflater.decompress(self._input, _MOST_INFLATED))
        except zlib.error:
            del self._buffer[max(self._members[-1][1] - self._at, 0) :]  # its checksum has failed
            self.fault = "its gzip data is damaged"
            return False
        self._input = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        if inflater.eof:
            self._inflater = None
        elif is_last and not more:
            self.fault = "it is cut short"
        return not self.fault
