"""Scrapy's HTTP/1.1 handler, with a trust store and a browser's tolerance of headers."""

import math
import os
import re
import time
from functools import cache
from pathlib import Path
from typing import Any, cast

import certifi
from scrapy import Request
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.ssl import Certificate, optionsForClientTLS, trustRootFromCertificates
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from t2s_project.crawl.fetch.lengths import SURPLUS, note_gzip_size
from t2s_project.errors import InputError

LONGEST_HEADER = 256 * 1024  # as in Chromium
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.S)
_HEADER_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")


class HeaderTooLong(Exception):
    pass


class DownloadHandler(http11.HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool._factory = _Factory
        # OpenSSL's own look-up, which reads a folder, stays for those who have set one.
        is_verified = getattr(self._contextFactory, "_verify_certificates", False)
        if is_verified and not os.environ.get("SSL_CERT_DIR"):
            self._contextFactory = cast(IPolicyForHTTPS, _Verifying(self._contextFactory))

    async def download_request(self, request: Request) -> Response:
        deadline = time.monotonic() + request.meta.get("download_timeout", math.inf)
        response = await super().download_request(request)
        # Where data may be lost, Scrapy answers a timeout with what it has got so far.
        if {"dataloss", "partial"}.intersection(response.flags) and time.monotonic() >= deadline:
            response.flags.append("timeout")
        note_gzip_size(request, response)
        return response


def bundle_path() -> Path:
    """The file of trusted certificates. Raises InputError if the user has named one without any."""
    if not (named := os.environ.get("SSL_CERT_FILE")):
        return Path(certifi.where())
    if not (Path(named).is_file() and _PEM.search(Path(named).read_bytes())):
        raise InputError(f"SSL_CERT_FILE names {named}, which is no file of PEM certificates.")
    return Path(named)


@cache
def trust_root() -> Any:
    found = _PEM.findall(bundle_path().read_bytes())
    return trustRootFromCertificates([Certificate.loadPEM(pem) for pem in found])


@implementer(IPolicyForHTTPS)
class _Verifying:
    def __init__(self, stock: Any) -> None:
        self._stock = stock  # it knows the settings on ciphers and versions

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        options = self._stock._get_cert_options_kwargs()
        return optionsForClientTLS(hostname.decode(), trust_root(), extraCertificateOptions=options)


class _Parser(http11._LenientHTTPClientParser):
    MAX_LENGTH = LONGEST_HEADER

    def headerReceived(self, name: bytes, value: bytes) -> None:
        if _HEADER_NAME.fullmatch(name := name.strip()):
            super().headerReceived(name, value)

    def lineLengthExceeded(self, line: bytes) -> None:
        raise HeaderTooLong

    def _finished(self, rest: bytes) -> None:
        """Keep what has come after the stated length. Scrapy's gunzip ignores any rubbish."""
        response: Any = self.response
        if self.bodyDecoder and isinstance(response.length, int) and rest.strip():
            response.headers.addRawHeader(SURPLUS, b"1")
            if response.headers.getRawHeaders(b"Content-Encoding", [b"gzip"]) == [b"gzip"]:
                response._bodyDataReceived(rest)
        super()._finished(rest)


class _Protocol(http11._TrackedHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        response = super().request(request)
        self._parser.__class__ = _Parser
        return response


class _Factory(http11._BoundedHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.__class__ = _Protocol
        return protocol
