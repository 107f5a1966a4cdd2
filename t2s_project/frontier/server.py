"""One Redis and one key prefix: the Lua script, outages, and what all crawls there share."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
from redis import Redis, exceptions

from t2s_project.errors import T2SError

T = TypeVar("T")
logger = logging.getLogger(__name__)
# A script's scopes, each with its files. The operations of every page have short scripts.
_CORE = ("buckets base", "turns hosts yields", "entries health traps lastmods lease")
_SCRIPTS = {
    "exchange": (*_CORE, "commit main"),
    "find_duplicates": ("buckets duplicates",),
    "migrate": (*_CORE, "migrate main"),
}
_WHOLE = (*_CORE[:-1], f"{_CORE[-1]} commit", "troubles control main")
_OF_ARCHIVES = (
    "add_archives rewind_archives retry_archives lease_slice cut_slice note_captures commit_slice"
)
_SCRIPTS |= dict.fromkeys(_OF_ARCHIVES.split(), (*_WHOLE[:-1], "archives main"))
_OUTAGE_POLL = 0.5
_PROMPT_SECONDS = 0.02
# redis-py takes the code off the errors that it has a class for. Those of a script have none.
_CANNOT_WRITE = re.compile(r"\b(BUSY|MISCONF|NOREPLICAS|OOM|maxmemory)\b")
_REFUSED_IN_SCRIPT = re.compile(r"ACL failure in script|The user executing the script can't")
_CLUSTER = (exceptions.AskError, exceptions.ClusterError, exceptions.TryAgainError)


class OutageError(T2SError):
    """Redis cannot serve now. What was asked may or may not have happened."""


class GaveUpError(T2SError):
    """An outage is waited for no longer."""


@contextmanager
def talking(client: Redis) -> Iterator[None]:
    """Turn redis-py's errors into ours."""
    try:
        yield
    except (exceptions.ReadOnlyError, exceptions.MasterDownError):
        # After a failover the address leads to the new primary, but open connections do not.
        client.connection_pool.disconnect(inuse_connections=False)
        raise OutageError("Redis at this address is a read-only replica.") from None
    except exceptions.RedisError as error:
        raise _explained(error) from None


def _explained(error: exceptions.RedisError) -> T2SError:
    text = re.sub(r" script: (\w+, )?on @user_script.*", "", str(error))
    if isinstance(error, exceptions.AuthenticationError):
        return T2SError(f"Redis refused the user name or password: {text}")
    if isinstance(error, exceptions.NoPermissionError) or _REFUSED_IN_SCRIPT.search(text):
        return T2SError(
            f"The Redis user's ACL lacks a command or key that T2S needs ({text}). "
            "docs/nodes.md gives the rules."
        )
    if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError):
        return OutageError(f"Redis cannot be reached: {text}")
    if isinstance(error, _CLUSTER) or "in cluster mode" in text:
        return T2SError(
            "This server is part of a Redis Cluster, which T2S does not support. "
            "Give the URL of a single server, or of Sentinel."
        )
    if "NOCRAWL" in text:
        return T2SError("The crawl is no longer in Redis: deleted, or lost in a restart.")
    if _CANNOT_WRITE.search(text):
        return OutageError(f"Redis cannot write: {text}")
    return T2SError(f"Redis answered with an error: {text}")


@cache
def _source(scopes: tuple[str, ...]) -> str:
    """Each scope is a function inside the one before it. It may use 60 names of the outer ones.

    Redis makes a script's functions anew for each call. In one flat scope that takes quadratic
    time, since Lua searches the scope's variables for each one that a function uses.
    """
    folder = files(__package__) / "lua"
    texts = [
        "".join((folder / f"{name}.lua").read_text("utf-8") for name in scope.split())
        for scope in scopes
    ]
    return "return (function()\n".join(texts) + "end)()" * (len(scopes) - 1)


class Server:
    """Its methods block. Code on the event loop passes them to `call`."""

    def __init__(self, client: Redis, url: str, prefix: str, outage_wait: float = 0) -> None:
        self.client = client
        self.url = url  # it may hold a password
        self.prefix = f"{{{prefix}}}:"
        self.outage_wait = outage_wait  # seconds
        self.is_hurried: Callable[[], bool] = lambda: False  # then no step waits any longer
        self.outages = 0  # that steps have waited out
        self._waiting = 0  # steps, for Redis
        self.is_away = False  # at the last operation, which may be a heartbeat
        self.is_prompt = False  # its last answer came at once
        self._whole = client.register_script(_source(_WHOLE))
        self._short = {name: client.register_script(_source(s)) for name, s in _SCRIPTS.items()}

    async def call(self, step: Callable[..., T], *arguments: Any, is_brief: bool = False) -> T:
        """Do a step in a thread, or `briefly`, and again and again while Redis is away."""
        attempt = partial(self.briefly if is_brief else asyncio.to_thread, step, *arguments)
        try:
            return await attempt()
        except OutageError as error:
            return await self._wait_out(attempt, error)

    async def _wait_out(self, attempt: Callable[[], Awaitable[T]], error: OutageError) -> T:
        """Only a step that has failed can tell the outage's end: a replica answers the others."""
        if self.outage_wait and not (self._waiting or self.is_hurried()):
            logger.warning("%s Waiting up to %g s for it.", error, self.outage_wait)
        began = time.monotonic()
        self._waiting += 1
        try:
            while time.monotonic() - began < self.outage_wait and not self.is_hurried():
                await asyncio.sleep(_OUTAGE_POLL)
                try:
                    result = await attempt()
                except OutageError as latest:
                    error = latest
                    continue
                self.outages += 1
                if self._waiting == 1:
                    logger.warning("Redis is back.")
                return result
            waited = min(round(time.monotonic() - began), self.outage_wait)
            raise GaveUpError(f"Gave up after {waited:g} s. {error}")
        finally:
            self._waiting -= 1

    async def briefly(self, step: Callable[..., T], *arguments: Any) -> T:
        """Do a step of one short command. It gets a thread only after a slow or failed answer.

        The way to a thread and back takes more CPU than the command.
        """
        return step(*arguments) if self.is_prompt else await asyncio.to_thread(step, *arguments)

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
        given = msgspec.msgpack.encode({k: v for k, v in arguments.items() if v is not None})
        began, self.is_prompt = time.monotonic(), False
        try:
            with talking(self.client):
                reply = self._short.get(operation, self._whole)(
                    [f"{self.prefix}crawls"], [operation, self.prefix, *crawl, given, *blobs]
                )
        except OutageError:
            self.is_away = True
            raise
        self.is_away, self.is_prompt = False, time.monotonic() - began < _PROMPT_SECONDS
        return msgspec.json.decode(reply)

    def command(self, *words: str | bytes | int) -> Any:
        """One plain command, for this package only."""
        with talking(self.client):
            return self.client.execute_command(*words)
