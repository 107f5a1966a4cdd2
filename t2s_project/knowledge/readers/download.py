"""Fetch an import or a context, when the user has asked for that."""

import ipaddress
import socket
import time
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener, getproxies

from t2s_project import __version__
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import MAX_BYTES, Source, unzipped

_ACCEPT = "text/turtle, application/rdf+xml, application/ld+json, application/owl+xml, */*;q=0.1"
_IDLE_SECONDS = 30
_TOTAL_SECONDS = 600


def download(url: str, named: set[str]) -> Source:
    """The document at a URL. Only the `named` hosts may have private addresses."""

    class Redirects(HTTPRedirectHandler):
        def redirect_request(self, *args: Any) -> Request | None:
            check_destination(args[-1], named)
            return super().redirect_request(*args)

    headers = {"Accept": _ACCEPT, "User-Agent": f"t2s-crawler/{__version__}"}
    deadline = time.monotonic() + _TOTAL_SECONDS
    content = bytearray()
    try:
        check_destination(url, named)
        request = Request(url, headers=headers)
        with build_opener(Redirects).open(request, timeout=_IDLE_SECONDS) as reply:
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
        found = socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        if parts.scheme in getproxies():
            return  # the proxy resolves names
        raise
    for address in (ipaddress.ip_address(entry[4][0]) for entry in found):
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_link_local or not (address.is_global or parts.hostname in named):
            raise ValueError(f"{parts.hostname} is a private address")
