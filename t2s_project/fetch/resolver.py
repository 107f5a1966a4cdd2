"""Keeps a name from leading to a private address."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from twisted.internet._resolver import GAIResolver
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

from t2s_project.page.addresses import is_private


@implementer(IHostnameResolver)
class GuardedResolver:
    """Passes on only public addresses. Those are what is connected to, so rebinding is no use."""

    def __init__(self, inner: Any, trusts: Callable[[str], bool]) -> None:
        self._inner = inner
        self._trusts = trusts
        self.refused: set[str] = set()  # names that had a private address

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Any = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        if not self._trusts(hostName):
            resolutionReceiver = _PublicOnly(resolutionReceiver, lambda: self.refused.add(hostName))
        return self._inner.resolveHostName(
            resolutionReceiver, hostName, portNumber, addressTypes, transportSemantics
        )


class _PublicOnly:
    def __init__(self, receiver: Any, refuse: Callable[[], None]) -> None:
        self._receiver = receiver
        self._refuse = refuse
        self.resolutionBegan = receiver.resolutionBegan
        self.resolutionComplete = receiver.resolutionComplete

    def addressResolved(self, address: Any) -> None:
        if is_private(address.host):
            self._refuse()
        else:
            self._receiver.addressResolved(address)


def proxy_hosts() -> set[str]:
    """The hosts of the standard proxy variables."""
    urls = [url for scheme, url in getproxies().items() if scheme in ("http", "https")]
    return {urlsplit(url if "//" in url else f"//{url}").hostname or "" for url in urls}


@contextmanager
def guarded_resolver(trusts: Callable[[str], bool], custom: bool) -> Iterator[GuardedResolver]:
    """Guard the reactor's look-ups, for IPv4 and IPv6. A `custom` resolver goes on making them.

    TWISTED_DNS_RESOLVER would not do: crawler runners ignore it, and it cannot know the crawl.
    """
    from twisted.internet import reactor

    pluggable: Any = reactor
    proxies = proxy_hosts()
    system = GAIResolver(pluggable, pluggable.getThreadPool, socket.getaddrinfo)
    resolver = GuardedResolver(
        pluggable.nameResolver if custom else system, lambda host: host in proxies or trusts(host)
    )
    previous = pluggable.installNameResolver(resolver)
    try:
        yield resolver
    finally:
        pluggable.installNameResolver(previous)
