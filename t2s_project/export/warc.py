"""WARC files: as an export, and as a log that grows while crawling."""

import mmap
import os
import re
import zlib
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from t2s_project import __version__
from t2s_project.errors import InputError, T2SError
from t2s_project.export.entries import Contents, json_line
from t2s_project.page.media import TRUNCATED, kept_headers
from t2s_project.store.model import Page, Response
from t2s_project.store.records import Record, Visit, unpack_body
from t2s_project.store.view import iso_time

MAX_BODY_BYTES = 50 * 2**20

_LOG = "T2S crawl log"
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
_GZIP_MAGIC = b"\x1f\x8b\x08"


def write_warc(file: BinaryIO, contents: Contents) -> None:
    """Each page's response, then its page record as metadata. A gone page has only the latter."""
    writer, store = _start(file, "T2S export"), contents.store
    for page in contents:
        fields = {"WARC-Date": iso_time(page.gone_at or page.fetched_at)}
        if contents.change(page) != "gone":
            fields["WARC-Concurrent-To"] = _write_response(writer, page, store.response(page.id))
        record = json_line(contents.record(page, text=contents.form.text == "markdown")).encode()
        writer.write_record(
            writer.create_warc_record(
                page.url, "metadata", BytesIO(record), len(record), "application/json", fields
            )
        )


class WarcLog:
    """A compressed WARC file to which a crawl appends. It never takes over another file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.exists() and path.stat().st_size:
                self._resume()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                buffer = BytesIO()
                _start(buffer, _LOG)
                self._append(buffer.getvalue())
        except OSError as error:
            raise InputError(f"Cannot write the WARC file {path}: {error}.") from error

    def write(self, records: Iterable[Record | Visit]) -> None:
        """Append the responses, all or none. They are on disk on return."""
        buffer = BytesIO()
        writer = WARCWriter(buffer, gzip=True)
        for record in records:
            if isinstance(record, Record):
                _write_response(writer, record, Response(record.headers, unpack_body(record.body)))
        try:
            self._append(buffer.getvalue())
        except OSError as error:
            raise T2SError(f"Cannot write the WARC file {self.path}: {error}.") from error

    def _append(self, data: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            size, rest = file.tell(), memoryview(data)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except BaseException:
                file.truncate(size)
                raise

    def _resume(self) -> None:
        """Cut off the half-written record that a killed run may have left."""
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            if f"description: {_LOG}\r\n".encode() not in _member(data[:4096])[0]:
                raise InputError(
                    f"{self.path} exists and is not a crawl's WARC file. Choose another name."
                )
            start, length = len(data), 0
            while not length:
                start = data.rfind(_GZIP_MAGIC, 0, start)
                length = _member(data[start:])[1]
        os.truncate(self.path, start + length)


def _start(file: BinaryIO, description: str) -> Any:
    writer = WARCWriter(file, gzip=True)
    about = {"software": f"t2s-crawler/{__version__}", "description": description}
    writer.write_record(writer.create_warcinfo_record("", about))
    return writer


def _write_response(writer: Any, page: Page | Record, response: Response) -> str:
    headers = [
        (name, _CONTROLS.sub(" ", value)) for name, value in kept_headers(response.headers).items()
    ]
    headers.append(("content-length", str(len(response.body))))
    cut = {"WARC-Truncated": "unspecified"} if TRUNCATED in response.headers else {}
    record = writer.create_warc_record(
        page.url,
        "response",
        BytesIO(response.body),
        len(response.body),
        warc_headers_dict={"WARC-Date": iso_time(page.fetched_at), **cut},
        http_headers=StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1"),
    )
    writer.write_record(record)
    return str(record.rec_headers.get_header("WARC-Record-ID"))


def _member(data: bytes) -> tuple[bytes, int]:
    """The whole WARC record that starts the data and its compressed length, or nothing and 0."""
    decompressor = zlib.decompressobj(wbits=31)
    try:
        record = decompressor.decompress(data, 2 * MAX_BODY_BYTES)
    except zlib.error:
        return b"", 0
    if not decompressor.eof or not record.startswith(b"WARC/"):
        return b"", 0
    return record, len(data) - len(decompressor.unused_data)
