"""Calling the Lua script that makes every change to Redis atomic."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
from redis import Redis, exceptions

from t2s_project.errors import T2SError

T = TypeVar("T")
_PARTS = ("base", "turns", "hosts", "yields", "entries", "lease", "commit", "control", "main")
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


class Keyspace:
    """The keys under one prefix, or those of one crawl among them."""

    def __init__(self, server: Redis, url: str, prefix: str, crawl: str = "") -> None:
        self.server = server
        self.url = url  # it may hold a password
        self.prefix = prefix
        self.crawl = crawl
        self.crawl_id = ""  # tells this crawl from an earlier one of the same name
        self.shared = f"{{{prefix}}}:"
        self.own = f"{self.shared}crawl:{crawl}:" if crawl else ""
        self._script = server.register_script(_source())

    def of(self, crawl: str) -> "Keyspace":
        """The keys of the named crawl."""
        return Keyspace(self.server, self.url, self.prefix, crawl)

    def run(self, operation: str, *blobs: bytes, **arguments: object) -> Any:
        """Run an operation of the script. Arguments that are None are left out."""
        given = msgspec.json.encode({k: v for k, v in arguments.items() if v is not None})
        with talking():
            reply = self._script(
                [f"{self.shared}crawls"],
                [operation, self.shared, self.own, self.crawl_id, given, *blobs],
            )
        return msgspec.json.decode(reply)

    def command(self, *words: str | bytes | int) -> Any:
        """Run one plain command."""
        with talking():
            return self.server.execute_command(*words)


async def patiently(step: Callable[[], T], seconds: float) -> T:
    """Do a step that may be repeated, waiting out an outage of up to so many seconds."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OutageError):
            return step()
        await asyncio.sleep(0.5)
    return step()
