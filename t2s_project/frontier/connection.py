"""Connecting to a Redis server, directly or through Sentinel."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from redis import Redis, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.sentinel import Sentinel
from scrapy.utils.misc import load_object
from scrapy_redis.connection import get_redis

from t2s_project.errors import InputError, T2SError
from t2s_project.frontier.server import talking

HIDDEN = "***"


def redacted(url: str) -> str:
    """The URL without its passwords.

    >>> redacted("rediss://ann:se@cret@db:6379/0?ssl_password=key&db=1")
    'rediss://ann:***@db:6379/0?ssl_password=***&db=1'
    """
    url = re.sub(r"(password=)[^&]*", rf"\1{HIDDEN}", url)
    return re.sub(r"^(\w+://)?([^:/@]*:)?.*@", rf"\1\2{HIDDEN}@", url)


def connect(url: str, params: Mapping[str, Any] | None = None) -> Redis:
    """A client that has answered a ping. `params` is scrapy-redis's REDIS_PARAMS."""
    options: dict[str, Any] = {
        "socket_timeout": 10,
        "socket_connect_timeout": 5,
        # One retry replaces a stale connection. Callers wait out the rest without blocking.
        "retry": Retry(NoBackoff(), 1, (exceptions.ConnectionError,)),
        **(params or {}),
        "decode_responses": False,
        "protocol": 2,
    }
    if "redis_cls" in options:
        options["redis_cls"] = load_object(options["redis_cls"])
    try:
        through_sentinel = url.startswith(("redis+sentinel://", "rediss+sentinel://"))
        server: Redis = _master(url, options) if through_sentinel else get_redis(url=url, **options)
        with talking(server):
            server.ping()
    except (ValueError, TypeError):
        raise InputError(
            f"{redacted(url)} is not a Redis URL, or REDIS_PARAMS is wrong. "
            "Write redis://[:PASSWORD@]HOST:PORT/DB, with special characters percent-encoded."
        ) from None
    except T2SError as error:
        raise type(error)(f"{redacted(url)}: {error}") from None
    return server


def _master(url: str, options: dict[str, Any]) -> Redis:
    """Read redis+sentinel://[USER:PASSWORD@]HOST:PORT[,HOST:PORT]/SERVICE[/DB]."""
    scheme, _, rest = url.partition("://")
    credentials, _, place = rest.rpartition("@")
    hosts, service, *db = place.rstrip("/").split("/")
    user, _, password = credentials.partition(":")
    options = {"ssl": scheme.startswith("rediss"), **options}
    for_sentinels = {k: v for k, v in options.items() if k.startswith(("socket_", "ssl", "retry"))}
    for_sentinels |= options.pop("sentinel_kwargs", {})
    if password:
        options |= {"username": unquote(user) or None, "password": unquote(password)}
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    sentinel = Sentinel(
        [(address.hostname or "", address.port or 26379) for address in addresses],
        sentinel_kwargs=for_sentinels,
    )
    master: Redis = sentinel.master_for(service, db=int(db[0]) if db else 0, **options)
    return master


def risks(server: Redis) -> list[str]:
    """The ways in which this server's configuration could lose a crawl."""
    try:
        info: Any = server.info()
    except exceptions.RedisError:
        return []  # some hosted servers do not say
    found = []
    if info.get("aof_enabled") == 0:
        found.append(
            "Redis keeps no append-only file, so a crash of Redis loses work. Set `appendonly yes`."
        )
    if info.get("maxmemory_policy", "noeviction") != "noeviction":
        found.append("Redis may evict the crawl's keys. Set `maxmemory-policy noeviction`.")
    return found
