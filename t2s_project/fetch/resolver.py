"""Keeps a name from leading to a private address."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from twisted.internet._resolver import GAIResolver
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer


@implementer(IHostnameResolver)
class GuardedResolver:
    """Passes on only public addresses. Those are what is connected to, so rebinding is no use."""

    def __init__(self, inner: Any, allows: Callable[[str, str], bool]) -> None:
        self._inner = inner
        self._allows = allows  # by the name and one of its addresses
        self.refused: set[str] = set()  # names that had a private address

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Any = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        receiver = _Receiver(resolutionReceiver, partial(self._passes, hostName))
        return self._inner.resolveHostName(
            receiver, hostName, portNumber, addressTypes, transportSemantics
        )

    def _passes(self, host: str, address: str) -> bool:
        if not (allowed := self._allows(host, address)):
            self.refused.add(host)
        return allowed


class _Receiver:
    def __init__(self, receiver: Any, passes: Callable[[str], bool]) -> None:
        self._receiver = receiver
        self._passes = passes
        self.resolutionBegan = receiver.resolutionBegan
        self.resolutionComplete = receiver.resolutionComplete

    def addressResolved(self, address: Any) -> None:
        if self._passes(address.host):
            self._receiver.addressResolved(address)


def proxy_hosts() -> set[str]:
    """The hosts of the standard proxy variables."""
    urls = [url for scheme, url in getproxies().items() if scheme in ("http", "https")]
    return {urlsplit(url if "//" in url else f"//{url}").hostname or "" for url in urls}


@contextmanager
def guarded_resolver(allows: Callable[[str, str], bool], custom: bool) -> Iterator[GuardedResolver]:
    """Guard the reactor's look-ups, for IPv4 and IPv6. A `custom` resolver goes on making them.

    TWISTED_DNS_RESOLVER would not do: crawler runners ignore it, and it cannot know the crawl.
    """
    from twisted.internet import reactor

    pluggable: Any = reactor
    proxies = proxy_hosts()
    system = GAIResolver(pluggable, pluggable.getThreadPool, socket.getaddrinfo)
    resolver = GuardedResolver(
        pluggable.nameResolver if custom else system,
        lambda host, address: host in proxies or allows(host, address),
    )
    previous = pluggable.installNameResolver(resolver)
    try:
        yield resolver
    finally:
        pluggable.installNameResolver(previous)
