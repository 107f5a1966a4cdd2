"""Files on a web server or in S3, read as streams that go on where a connection broke."""

import http.client
import io
import logging
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import IO, Any
from urllib import request
from urllib.error import HTTPError, URLError

from t2s_project.crawl.fetch.downloads import retry_after
from t2s_project.crawl.fetch.handler import bundle_path
from t2s_project.crawl.fetch.resolver import proxy_hosts
from t2s_project.crawl.fetch.scope import PRIVATE, Scope
from t2s_project.errors import T2SError
from t2s_project.page.urls import canonical_url, host_of

logger = logging.getLogger(__name__)
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0  # seconds; Common Crawl asks for one at least
_NEAR = 2**20  # bytes that are read and dropped, to spare a request
_BUFFER = 2**16

# From an offset: the body, the offset that it does start at, and the file's size or 0.
Opener = Callable[[int], tuple[IO[bytes], int, int]]


class Unreadable(T2SError):
    """Why a file cannot be read now."""


class Busy(OSError):
    """A failure that may pass. The server may have said how many seconds to wait."""

    def __init__(self, why: str, wait: float = 0.0) -> None:
        super().__init__(why)
        self.wait = wait


class RemoteFile(io.RawIOBase):
    """It tries again for `patience` seconds after the last bytes came, or until `stop` is set."""

    def __init__(self, name: str, opener: Opener, patience: float, stop: threading.Event) -> None:
        self._name, self._opener, self._patience, self._stop = name, opener, patience, stop
        self._body: IO[bytes] | None = None
        self._at = self._body_at = self.size = 0
        self._has_ranges = True

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END and not self.size:
            self.read(1)
        self._at = max(offset + (0, self._at, self.size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        began, pause = time.monotonic(), FIRST_PAUSE
        while True:
            try:
                data = self._next(len(buffer))
                buffer[: len(data)] = data
                self._at += len(data)
                return len(data)
            except Exception as error:
                self._hang_up()
                is_urllib3s = type(error).__module__.startswith(("botocore", "urllib3"))
                if not (isinstance(error, OSError | http.client.HTTPException) or is_urllib3s):
                    raise
                why = str(error) if isinstance(error, Busy) else "the connection broke"
                wait = max(pause, getattr(error, "wait", 0))
            if time.monotonic() + wait > began + self._patience:
                raise Unreadable(why)
            if pause == FIRST_PAUSE:
                logger.warning("%s: %s. Trying again for %g s.", self._name, why, self._patience)
            if self._stop.wait(wait):
                raise Unreadable(why)
            pause = min(2 * pause, LONGEST_PAUSE)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _next(self, count: int) -> bytes:
        if self.size and self._at >= self.size:
            return b""
        ahead = self._at - self._body_at
        if self._body is None or ahead < 0 or (ahead > _NEAR and self._has_ranges):
            self._hang_up()
            self._body, self._body_at, size = self._opener(self._at)
            self.size, self._has_ranges = size or self.size, self._body_at == self._at
        while True:
            ahead = self._at - self._body_at
            data = self._body.read(min(ahead, _BUFFER) or count)
            self._body_at += len(data)
            if not data and self._body_at < self.size:
                raise Busy("the connection broke")
            if not (ahead and data):
                return data

    def _hang_up(self) -> None:
        if self._body:
            self._body.close()
        self._body = None


def s3_opener(client: Any, bucket: str, key: str) -> Opener:
    def opened(offset: int) -> tuple[IO[bytes], int, int]:
        from botocore import exceptions

        span = {"Range": f"bytes={offset}-"} if offset else {}
        try:
            found = client.get_object(Bucket=bucket, Key=key, **span)
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            raise (Busy if status >= 500 else Unreadable)(str(error)) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise Busy(str(error)) from None
        except exceptions.BotoCoreError as error:
            raise Unreadable(str(error)) from None
        return found["Body"], offset, offset + found["ContentLength"]

    return opened


def http_opener(url: str, scope: Scope, agent: str, timeout: float) -> Opener:
    """Scrapy's downloader keeps a whole body in memory, so this is urllib under the same guard."""
    director = request.OpenerDirector()
    for handler in (
        *(request.ProxyHandler(), _Guarded(scope), request.HTTPRedirectHandler()),
        *(
            request.HTTPErrorProcessor(),
            request.HTTPDefaultErrorHandler(),
            request.UnknownHandler(),
        ),
    ):
        director.add_handler(handler)

    def opened(offset: int) -> tuple[IO[bytes], int, int]:
        headers = {"User-Agent": agent} | ({"Range": f"bytes={offset}-"} if offset else {})
        try:
            body = director.open(request.Request(url, headers=headers), timeout=timeout)
        except HTTPError as error:
            with error:
                if error.code == 416:
                    return io.BytesIO(), offset, offset
                if error.code < 500 and error.code not in (408, 429):
                    raise Unreadable(f"HTTP {error.code}") from None
                wait = retry_after({"retry-after": error.headers.get("Retry-After", "")})
                raise Busy(f"HTTP {error.code}", wait / 1000) from None
        except URLError as error:
            if isinstance(error.reason, ssl.SSLCertVerificationError):
                raise Unreadable("its TLS certificate is not valid") from None
            raise Busy(getattr(error.reason, "strerror", "") or str(error.reason)) from None
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", body.headers.get("Content-Range", ""))
        if body.status == 206 and not (span and int(span[1]) <= offset):
            body.close()
            raise Unreadable("the server sent another part than was asked for")
        return (body, int(span[1]), int(span[2])) if span else (body, 0, body.length or 0)

    return opened


class _Guarded(request.AbstractHTTPHandler):
    """Connects only to addresses that the guard has passed, so rebinding a name is no use."""

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope, self._proxies = scope, proxy_hosts()

    def http_open(self, asked: request.Request) -> http.client.HTTPResponse:
        host = host_of(url := canonical_url(asked.full_url) or "")
        if not url:
            raise Unreadable("it redirects to no http or https address")
        if self._scope.is_barred_address(url) or (
            host in self._proxies and not self._scope.trusts(host)
        ):
            raise Unreadable(f"{host} is {PRIVATE}")
        return self.do_open(partial(self._connection, asked.type == "https"), asked)

    https_open = http_open
    http_request = https_request = request.AbstractHTTPHandler.do_request_

    def _connection(self, is_secure: bool, host: str, **options: Any) -> Any:
        if is_secure:
            options["context"] = ssl.create_default_context(cafile=bundle_path())
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        connection: Any = kind(host, **options)
        connection._create_connection = self._connect
        return connection

    def _connect(self, place: tuple[str, int], timeout: float, source: object) -> socket.socket:
        host, port = place
        failure: Exception = Unreadable(f"{host} is {PRIVATE}")
        for *_, (address, *_) in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            if host in self._proxies or self._scope.may_connect(host, str(address)):
                try:
                    return socket.create_connection((str(address), port), timeout)
                except OSError as error:
                    failure = error
        raise failure
