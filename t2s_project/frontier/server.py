"""One Redis and one key prefix: the Lua script, outages, and what all crawls there share."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
from redis import Redis, exceptions

from t2s_project.errors import T2SError

T = TypeVar("T")
logger = logging.getLogger(__name__)
_PARTS = "base turns hosts yields entries health traps lease commit control migrate main".split()
_OUTAGE_POLL = 0.5
# A server that is loading, failing over, full or unable to write may well recover.
_PASSING = (
    "LOADING",
    "BUSY",
    "MISCONF",
    "MASTERDOWN",
    "NOREPLICAS",
    "READONLY",
    "OOM",
    "maxmemory",
)


class OutageError(T2SError):
    """Redis cannot serve now. What was asked may or may not have happened."""


@contextmanager
def talking() -> Iterator[None]:
    """Turn redis-py's errors into ours."""
    try:
        yield
    except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
        raise T2SError(f"Redis refused the user name or password: {error}") from None
    except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError) as error:
        raise OutageError(f"Redis cannot be reached: {error}") from None
    except exceptions.RedisError as error:
        if "NOCRAWL" in str(error):
            raise T2SError(
                "The crawl is no longer in Redis: deleted, or lost in a restart."
            ) from None
        if any(sign in str(error) for sign in _PASSING):
            raise OutageError(f"Redis cannot write: {error}") from None
        raise T2SError(f"Redis answered with an error: {error}") from None


@cache
def _source() -> str:
    folder = files(__package__) / "lua"
    return "\n".join((folder / f"{part}.lua").read_text("utf-8") for part in _PARTS)


class Server:
    """Its methods block. Code on the event loop passes them to `call`."""

    def __init__(self, client: Redis, url: str, prefix: str, outage_wait: float = 0) -> None:
        self.client = client
        self.url = url  # it may hold a password
        self.prefix = f"{{{prefix}}}:"
        self.outage_wait = outage_wait  # seconds
        self._down_since: float | None = None
        self._script = client.register_script(_source())

    async def call(self, step: Callable[..., T], *arguments: Any) -> T:
        """Do a step in a thread, and again and again while Redis is away."""
        while True:
            try:
                result = await asyncio.to_thread(step, *arguments)
            except OutageError as error:
                self._note_outage(error)
                await asyncio.sleep(_OUTAGE_POLL)
                continue
            if self._down_since is not None:
                self._down_since = None
                logger.warning("Redis is back.")
            return result

    def crawl_names(self) -> list[str]:
        return sorted(name.decode() for name in self.command("SMEMBERS", f"{self.prefix}crawls"))

    def take_turn(self, site: str, token: str, gap_ms: int) -> int:
        """0 when the turn is taken; else the milliseconds to wait before asking again."""
        return int(self.run("take_turn", site=site, token=token, gap=gap_ms))

    def end_turn(
        self, site: str, token: str, gap_ms: int, throttled: bool, retry_after_ms: int
    ) -> None:
        back_off: dict[str, Any] = {"throttled": throttled, "retry_after": retry_after_ms}
        self.run("end_turn", site=site, token=token, gap=gap_ms, **back_off)

    def robots(self, name: str) -> tuple[int, bytes]:
        """When a robots.txt was saved, and its text; 0 if it is unknown or has expired."""
        stamp, text = self.command("HMGET", f"{self.prefix}robots:{name}", "stamp", "rules")
        return int(stamp or 0), text or b""

    def save_robots(self, name: str, text: bytes, delay_ms: int, keep_ms: int) -> int:
        return int(self.run("save_robots", text, name=name, delay=delay_ms, keep_ms=keep_ms))

    def run(
        self, operation: str, *blobs: bytes, crawl: tuple[str, str] = ("", ""), **arguments: object
    ) -> Any:
        """An operation of the script, for this package only. `crawl` is a key prefix and an id."""
        given = msgspec.json.encode({k: v for k, v in arguments.items() if v is not None})
        with talking():
            reply = self._script(
                [f"{self.prefix}crawls"], [operation, self.prefix, *crawl, given, *blobs]
            )
        return msgspec.json.decode(reply)

    def command(self, *words: str | bytes | int) -> Any:
        """One plain command, for this package only."""
        with talking():
            return self.client.execute_command(*words)

    def _note_outage(self, error: OutageError) -> None:
        if self._down_since is None:
            self._down_since = time.monotonic()
            logger.warning("%s Waiting up to %g s for it.", error, self.outage_wait)
        if time.monotonic() - self._down_since >= self.outage_wait:
            raise T2SError(f"Gave up after {self.outage_wait:g} s. {error}")
