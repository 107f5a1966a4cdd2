"""A worker's traffic with the frontier. It rides out an outage without blocking downloads."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable

from t2s_project.errors import T2SError
from t2s_project.frontier.leases import Commit, Grant, Lease
from t2s_project.frontier.queue import Frontier
from t2s_project.frontier.scripts import OutageError

logger = logging.getLogger(__name__)
_OUTAGE_POLL = 0.5


class Exchange:
    """Sends commits in order, keeps up to `capacity` leases, and passes on each grant."""

    def __init__(
        self,
        frontier: Frontier,
        capacity: int,
        patience: float,
        on_grant: Callable[[Grant], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self.capacity = capacity
        self.held: dict[str, Lease] = {}
        self.fresh: deque[Lease] = deque()  # granted, and not yet acted on
        self._frontier = frontier
        self._patience = patience
        self._on_grant = on_grant
        self._on_failure = on_failure
        self._outbox: deque[Commit] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._down_since: float | None = None
        self._busy = False
        self._closed = False

    @property
    def idle(self) -> bool:
        return not (self.held or self._outbox)

    def send(self, commit: Commit) -> None:
        """End a lease: now, or as soon as Redis is back."""
        self.held.pop(commit.outcome.token, None)
        self._outbox.append(commit)
        if self._down_since is None:
            self.poll()

    def poll(self) -> None:
        """Send what waits, ask for leases, and come back when the frontier says."""
        if self._busy or self._closed:
            return
        self._busy = True
        try:
            wait = self._trade()
        except OutageError as error:
            wait = self._endure(error)
        except Exception as error:
            self._on_failure(error)
            wait = _OUTAGE_POLL
        finally:
            self._busy = False
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(wait, self.poll)

    def close(self) -> None:
        """Stop. Commits that Redis cannot take now are repeated by whoever gets their URLs."""
        self._closed = True
        if self._timer:
            self._timer.cancel()
        try:
            while self._outbox:
                self._frontier.commit(self._outbox.popleft())
        except T2SError:
            self._outbox.clear()

    def _trade(self) -> float:
        grant = None
        while grant is None or self._outbox:
            alone = any(lease.alone for lease in self.held.values())
            wanted = 0 if alone else max(self.capacity - len(self.held), 0)
            if self._outbox:
                grant = self._frontier.commit(self._outbox[0], wanted, len(self.held))
                self._outbox.popleft()
            else:
                grant = self._frontier.lease(wanted, len(self.held))
            self.held |= {lease.token: lease for lease in grant.leases}
            self.fresh += grant.leases
            self._on_grant(grant)
        if self._down_since is not None:
            logger.warning("Redis is back.")
            self._down_since = None
        return grant.wait_ms / 1000

    def _endure(self, error: OutageError) -> float:
        if self._down_since is None:
            self._down_since = time.monotonic()
            logger.warning("%s Waiting up to %g s for it.", error, self._patience)
        elif time.monotonic() - self._down_since > self._patience:
            self._on_failure(T2SError(f"Gave up after {self._patience:g} s. {error}"))
        return _OUTAGE_POLL
