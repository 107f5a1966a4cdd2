"""Fetch an import or a context, when the user has asked for that."""

import ipaddress
import socket
import time
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any
from urllib.parse import urlsplit
from urllib.request import (
    HTTPHandler,
    HTTPRedirectHandler,
    HTTPSHandler,
    Request,
    build_opener,
    getproxies,
)

from t2s_project import __version__
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import MAX_BYTES, Source, unzipped
from t2s_project.page.addresses import is_private

_ACCEPT = "text/turtle, application/rdf+xml, application/ld+json, application/owl+xml, */*;q=0.1"
_IDLE_SECONDS = 30
_TOTAL_SECONDS = 600


def download(url: str, named: set[str]) -> Source:
    """The document at a URL. Only the `named` hosts may have private addresses."""
    headers = {"Accept": _ACCEPT, "User-Agent": f"t2s-crawler/{__version__}"}
    deadline = time.monotonic() + _TOTAL_SECONDS
    content = bytearray()
    try:
        check_destination(url, named)
        request = Request(url, headers=headers)
        with build_opener(_Guard(named)).open(request, timeout=_IDLE_SECONDS) as reply:
            while len(content) <= MAX_BYTES and (chunk := reply.read1(2**16)):
                content += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError(f"not done after {_TOTAL_SECONDS} s")
    except (OSError, ValueError, HTTPException) as error:
        raise InputError(f"cannot fetch {url}: {error}") from None
    return unzipped(url, bytes(content))


def check_destination(url: str, named: set[str]) -> None:
    """Raise ValueError unless the URL is http(s), and public or on a named host."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("only http and https are fetched")
    try:
        _addresses(parts.hostname, named)
    except socket.gaierror:
        if parts.scheme not in getproxies():  # a proxy resolves names itself
            raise


class _Guard(HTTPHandler, HTTPSHandler, HTTPRedirectHandler):
    """Checks each redirect, and connects to the very addresses that it has checked."""

    def __init__(self, named: set[str]) -> None:
        super().__init__()
        self._named = named

    def redirect_request(self, *args: Any) -> Request | None:
        check_destination(args[-1], self._named)
        return super().redirect_request(*args)

    def do_open(self, http_class: Any, req: Request, **options: Any) -> HTTPResponse:
        def guarded(*args: Any, **kwargs: Any) -> HTTPConnection:
            connection = http_class(*args, **kwargs)
            connection._create_connection = partial(_connect, self._named)
            return connection  # type: ignore[no-any-return]

        is_proxied = req.host != Request(req.full_url).host
        return super().do_open(http_class if is_proxied else guarded, req, **options)


def _connect(named: set[str], target: tuple[str, int], *options: Any) -> socket.socket:
    """A second look-up could give another answer, so the socket gets an address, not the name."""
    host, port = target
    *others, last = _addresses(host.lower(), named)
    for address in others:
        with suppress(OSError):
            return socket.create_connection((address, port), *options)
    return socket.create_connection((last, port), *options)


def _addresses(host: str, named: set[str]) -> list[str]:
    """All of a host's addresses. Raises ValueError if any of them is out of bounds."""
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    for text in found:
        address = ipaddress.ip_address(text)
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_link_local or (is_private(text) and host not in named):
            raise ValueError(f"{host} is a private address")
    return found
