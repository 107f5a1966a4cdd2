"""What a worker holds in Redis, and the heartbeat that keeps it held."""

import asyncio
import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import count

from t2s_project.errors import T2SError
from t2s_project.frontier.server import Server

_BEAT_SECONDS = 2.0
FROZEN_SECONDS = 120.0


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


class Claims:
    """Leases, turns and one-worker jobs. They lapse 12 s after the process dies.

    The heartbeat has its own thread, so a page that is slow to parse costs no lease. It stops
    while the event loop that is watched has been stuck for FROZEN_SECONDS.
    """

    def __init__(self, server: Server, watched: asyncio.AbstractEventLoop | None = None) -> None:
        self.worker = worker_name(os.getpid())
        self.server = server
        self._crawl = ("", "")
        self._watched, self._seen_running = watched, time.monotonic()
        self._held: dict[str, str] = {}  # token -> the claim's name
        self._unique, self._serial = secrets.token_hex(6), count()
        self._closed = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="t2s-heartbeat", daemon=True)
        self._heart.start()

    def announce(self, crawl: tuple[str, str]) -> None:
        """From now on, show as a worker of this crawl and renew its leases too."""
        self._crawl = crawl
        self._renew()

    def token(self) -> str:
        """A token that no one has used."""
        return f"{self._unique}-{next(self._serial)}"

    def keep(self, token: str, name: str) -> None:
        """Renew a claim that a script has granted."""
        self._held[token] = name

    def keep_lease_only(self, token: str) -> None:
        """Stop renewing the turn that came with a lease."""
        if token in self._held:
            self._held[token] = ""

    def drop(self, token: str) -> None:
        """Stop renewing a claim."""
        self._held.pop(token, None)

    def take(self, name: str) -> str | None:
        """Claim a job; None if another worker has it."""
        token = self.token()
        if not self.server.run("claim", name=name, token=token):
            return None
        self.keep(token, name)
        return token

    async def take_async(self, name: str) -> str | None:
        """The same through an outage. If the caller is cancelled, the claim is never renewed."""
        token = self.token()
        if not await self.server.call(partial(self.server.run, "claim", name=name, token=token)):
            return None
        self.keep(token, name)
        return token

    def release(self, token: str) -> None:
        """Give a job back. If Redis is away, the claim lapses by itself."""
        with suppress(T2SError):
            self.server.run("unclaim", name=self._held.pop(token), token=token)

    def close(self) -> None:
        """Stop the heartbeat and leave the list of workers."""
        self._closed.set()
        self._heart.join(1)
        if prefix := self._crawl[0]:
            with suppress(T2SError):
                self.server.command("ZREM", f"{prefix}workers", self.worker)

    def _renew(self) -> None:
        self.server.run("renew", crawl=self._crawl, claims=self._held.copy(), worker=self.worker)

    def _beat(self) -> None:
        while not self._closed.wait(_BEAT_SECONDS):
            if self._watched and not self._watched.is_closed():
                self._watched.call_soon_threadsafe(self._note_running)
                if time.monotonic() - self._seen_running > FROZEN_SECONDS:
                    continue
            with suppress(T2SError):  # the worker's own calls notice an outage, and report it
                self._renew()

    def _note_running(self) -> None:
        self._seen_running = time.monotonic()
