"""Looking names up: within a time limit, and never to a private address."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

Allows = Callable[[str, str], bool]  # by a name and one of its addresses
_KINDS: dict[int, Any] = {socket.AF_INET: IPv4Address, socket.AF_INET6: IPv6Address}


@implementer(IHostnameResolver)
class GuardedResolver:
    """Passes on only public addresses. Those are what is connected to, so rebinding is no use."""

    def __init__(self, inner: Any, allows: Allows, clock: Any, timeout: float) -> None:
        self._inner, self._allows, self._clock, self._timeout = inner, allows, clock, timeout
        self.refused: set[str] = set()  # names that had a private address
        self.timed_out: set[str] = set()  # at their latest look-up

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Any = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        self.timed_out.discard(hostName)
        receiver = _Receiver(resolutionReceiver, partial(self._passes, hostName))
        receiver.timer = self._clock.callLater(self._timeout, self._expire, hostName, receiver)
        return self._inner.resolveHostName(
            receiver, hostName, portNumber, addressTypes, transportSemantics
        )

    def _passes(self, host: str, address: str) -> bool:
        if not (allowed := self._allows(host, address)):
            self.refused.add(host)
        return allowed

    def _expire(self, host: str, receiver: "_Receiver") -> None:
        self.timed_out.add(host)
        receiver.inner.resolutionComplete()


class _Receiver:
    timer: Any  # what comes after it has run out is ignored

    def __init__(self, inner: Any, passes: Callable[[str], bool]) -> None:
        self.inner, self._passes = inner, passes
        self.resolutionBegan = inner.resolutionBegan

    def addressResolved(self, address: Any) -> None:
        if self.timer.active() and self._passes(address.host):
            self.inner.addressResolved(address)

    def resolutionComplete(self) -> None:
        if self.timer.active():
            self.timer.cancel()
            self.inner.resolutionComplete()


class _SystemResolver:
    """A thread for each look-up: in a pool, those that hang would hold up others, and the exit."""

    def __init__(self, reactor: Any) -> None:
        self._reactor = reactor

    def resolveHostName(self, receiver: Any, name: str, port: int, kinds: Any, use: str) -> Any:
        def look_up() -> None:
            with suppress(OSError, UnicodeError):
                for family, *_, place in socket.getaddrinfo(name, port, 0, socket.SOCK_STREAM):
                    if (kind := _KINDS[family]) in (kinds or _KINDS.values()):
                        self._reactor.callFromThread(receiver.addressResolved, kind(use, *place))
            self._reactor.callFromThread(receiver.resolutionComplete)

        receiver.resolutionBegan(resolution := SimpleNamespace(name=name))
        Thread(target=look_up, name="t2s-look-up", daemon=True).start()
        return resolution


def proxy_hosts() -> set[str]:
    """The hosts of the standard proxy variables."""
    urls = [url for scheme, url in getproxies().items() if scheme in ("http", "https")]
    return {urlsplit(url if "//" in url else f"//{url}").hostname or "" for url in urls}


@contextmanager
def guarded_resolver(allows: Allows, timeout: float, custom: bool) -> Iterator[GuardedResolver]:
    """Guard the reactor's look-ups, for IPv4 and IPv6. A `custom` resolver goes on making them.

    TWISTED_DNS_RESOLVER would not do: crawler runners ignore it, and it cannot know the crawl.
    """
    from twisted.internet import reactor

    pluggable: Any = reactor
    proxies = proxy_hosts()
    resolver = GuardedResolver(
        pluggable.nameResolver if custom else _SystemResolver(pluggable),
        lambda host, address: host in proxies or allows(host, address),
        pluggable,
        timeout,
    )
    previous = pluggable.installNameResolver(resolver)
    try:
        yield resolver
    finally:
        pluggable.installNameResolver(previous)
