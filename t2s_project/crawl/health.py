"""A worker's health, for its supervisor. The event loop answers, so a frozen worker is silent."""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from twisted.internet.error import CannotListenError
from twisted.internet.task import LoopingCall

from t2s_project.config.options import host_and_port
from t2s_project.errors import T2SError

NO_REDIS = "waiting for Redis"


@contextmanager
def health_check(address: str, state: Callable[[], str]) -> Iterator[None]:
    """Answer HTTP at [HOST:]PORT: 503 without Redis, but at /live always 200."""
    from twisted.internet import reactor
    from twisted.web.resource import Resource
    from twisted.web.server import Request, Site

    class Health(Resource):
        isLeaf = True

        def render_GET(self, request: Request) -> bytes:
            if (now := state()) == NO_REDIS and request.path != b"/live":
                request.setResponseCode(503)
            request.setHeader("Content-Type", "application/json")
            return json.dumps({"state": now}).encode()

    loop: Any = reactor
    site: Any = Site(Health(), timeout=10)
    site.log = lambda request: None
    host, port = host_and_port(address)
    try:
        listening = loop.listenTCP(port, site, interface=host)
    except CannotListenError as error:
        raise T2SError(f"Cannot serve the health check at {address}: {error.socketError}") from None
    try:
        yield
    finally:
        listening.stopListening()


@contextmanager
def watchdog() -> Iterator[None]:
    """Under a systemd unit with WatchdogSec, send the keep-alives of sd_notify(3)."""
    path, period = os.environ.get("NOTIFY_SOCKET"), os.environ.get("WATCHDOG_USEC")
    if not (path and period and os.environ.get("WATCHDOG_PID") == str(os.getpid())):
        yield
        return

    def send() -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError):
            line.sendto(
                b"WATCHDOG=1", socket.MSG_DONTWAIT, f"\0{path[1:]}" if path[0] == "@" else path
            )

    (timer := LoopingCall(send)).start(int(period) / 4e6)
    try:
        yield
    finally:
        timer.stop()
