"""What a worker holds in Redis, and the heartbeat that keeps it held."""

import os
import secrets
import socket
import threading
from contextlib import suppress
from itertools import count

from t2s_project.errors import T2SError
from t2s_project.frontier.scripts import Keyspace

_BEAT_SECONDS = 2.0


class Claims:
    """Leases, turns and one-worker jobs. They lapse 12 s after the process dies.

    The heartbeat has its own thread, so a page that is slow to parse costs no lease.
    """

    def __init__(self, keys: Keyspace) -> None:
        self.worker = f"{socket.gethostname()}:{os.getpid()}"
        self._keys = keys
        self._held: dict[str, str] = {}  # token -> the claim's name
        self._tokens = (f"{unique}-{n}" for unique in [secrets.token_hex(6)] for n in count())
        self._closed = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="t2s-heartbeat", daemon=True)
        self._heart.start()

    def announce(self, keys: Keyspace) -> None:
        """From now on, show as a worker of this crawl and renew its leases too."""
        self._keys = keys
        self._renew()

    def token(self) -> str:
        """A token that no one has used."""
        return next(self._tokens)

    def keep(self, token: str, name: str) -> None:
        """Renew a claim that a script has granted."""
        self._held[token] = name

    def drop(self, token: str) -> None:
        """Stop renewing a claim."""
        self._held.pop(token, None)

    def take(self, name: str) -> str | None:
        """Claim a job; None if another worker has it."""
        token = self.token()
        if not self._keys.run("claim", name=name, token=token):
            return None
        self.keep(token, name)
        return token

    def release(self, token: str) -> None:
        """Give a job back. If Redis is away, the claim lapses by itself."""
        with suppress(T2SError):
            self._keys.run("unclaim", name=self._held.pop(token), token=token)

    def close(self) -> None:
        """Stop the heartbeat and leave the list of workers."""
        self._closed.set()
        self._heart.join(1)
        if self._keys.own:
            with suppress(T2SError):
                self._keys.command("ZREM", f"{self._keys.own}workers", self.worker)

    def _renew(self) -> None:
        self._keys.run("renew", claims=self._held.copy(), worker=self.worker)

    def _beat(self) -> None:
        while not self._closed.wait(_BEAT_SECONDS):
            with suppress(T2SError):  # the worker's own calls notice an outage, and report it
                self._renew()
