"""Creating, steering, watching and deleting crawls."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from t2s_project.errors import T2SError
from t2s_project.frontier.scripts import Keyspace
from t2s_project.scoring.scorer import link_ranking
from t2s_project.scoring.topic.model import Topic

LAYOUT = 2  # the version of the keys and of the packed entries
DELETED = "deleted"  # the id of a crawl whose keys are being removed
Fields = Mapping[str, str | float]


class Status(Struct, frozen=True):
    """A crawl at one moment."""

    condition: str  # a key of leases.ENDINGS or leases.WAITS
    spent: int  # page requests, against the budget
    budget: int  # 0: none
    target: int
    refreshed: bool  # then `spent`, `pages` and `on_topic` are those of the latest refresh
    pages: int
    on_topic: int  # first visits only
    queued: int
    hosts: int
    leased: int
    retrying: int
    retries: int
    failed: int
    dropped: int  # by the frontier's cap
    uncollected: int
    has_home: bool
    rate: float  # pages a second, over the last half minute
    slowest: dict[str, float]  # seconds an answer, by origin
    resting: dict[str, str]  # the reason, by origin
    workers: tuple[str, ...] = ()


def crawl_names(keys: Keyspace) -> list[str]:
    """The crawls under the prefix."""
    return sorted(name.decode() for name in keys.command("SMEMBERS", f"{keys.shared}crawls"))


def fact(keys: Keyspace, field: str) -> str:
    """One of the crawl's small fields; empty if it is not set."""
    return str((keys.command("HGET", f"{keys.own}meta", field) or b"").decode())


def blob(keys: Keyspace, name: str) -> bytes:
    """One of the crawl's large fields: plan, topic, knowledge, learned or engines."""
    return bytes(keys.command("HGET", f"{keys.own}blobs", name) or b"")


def attach(keys: Keyspace) -> bool:
    """Bind the keyspace to the crawl of its name. False if there is none."""
    keys.crawl_id = fact(keys, "id")
    if keys.crawl_id not in ("", DELETED) and fact(keys, "layout") == "1":
        _migrate(keys)
    if keys.crawl_id not in ("", DELETED) and (layout := fact(keys, "layout")) != str(LAYOUT):
        raise T2SError(
            f"The crawl {keys.crawl!r} has Redis layout {layout}, and this release of T2S reads "
            f"layout {LAYOUT}. Upgrade T2S on this node."
        )
    return bool(keys.crawl_id)


def _migrate(keys: Keyspace) -> None:
    """From layout 1. The URLs, their states and the records stay; links are ranked anew."""
    ranking = link_ranking(msgspec.msgpack.decode(blob(keys, "topic"), type=Topic).spec).decode()
    cursor = None
    while cursor != "0":
        if not (cursor := keys.run("migrate", ranking=ranking, cursor=cursor or "0")):
            raise T2SError(
                f"Workers of an earlier release of T2S are running the crawl {keys.crawl!r}. "
                "Stop them, wait 15 seconds, and try again."
            )


def create(keys: Keyspace, fields: Fields, plan: bytes, topic: bytes, knowledge: bytes) -> None:
    """Create the crawl, unless another node has just done so, and attach to it."""
    start = {"layout": LAYOUT, "state": "running", "ask": "", "recent": 1, **fields}
    keys.run("create", plan, topic, knowledge, name=keys.crawl, fields=start)
    attach(keys)


def set_facts(keys: Keyspace, **fields: str | float) -> None:
    """Change small fields, such as `state`."""
    keys.run("set", fields=fields)


def status(keys: Keyspace) -> Status:
    """The crawl's counters, workers and hosts."""
    return msgspec.convert(keys.run("status"), Status, strict=False)


def delete(keys: Keyspace) -> None:
    """Remove every key of the crawl. Its workers stop at once; hosts' turns stay."""
    meta = f"{keys.own}meta"
    keys.command("HSET", meta, "id", DELETED)  # it goes last, so a deletion can be resumed
    cursor = 0
    while True:
        cursor, found = keys.command("SCAN", cursor, "MATCH", f"{keys.own}*", "COUNT", 1000)
        if found := [key for key in found if key != meta.encode()]:
            keys.command("UNLINK", *found)
        if not cursor:
            break
    keys.command("SREM", f"{keys.shared}crawls", keys.crawl)
    keys.command("DEL", meta)
