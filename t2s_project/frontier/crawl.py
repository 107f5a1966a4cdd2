"""One crawl in Redis: creating, steering, watching and deleting it, and what its workers share."""

import os
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict

from t2s_project.errors import T2SError
from t2s_project.frontier.claims import worker_name
from t2s_project.frontier.messages import (
    CrawlState,
    Limits,
    Progress,
    Status,
    Steering,
)
from t2s_project.frontier.server import Server
from t2s_project.scoring.scorer import next_training_at

LAYOUT = 3  # the version of the keys, the packed entries and the terms
DELETED = "deleted"  # the id of a crawl whose keys are being removed
_MOST_SAMPLES = 5000
_MOST_PUSHED = 500
_FEW_URLS = 10

Blob = Literal["plan", "topic", "knowledge", "learned", "engines"]


class SharedCrawl:
    """All of a crawl but its URLs, which `Frontier` adds. Each call may be repeated."""

    def __init__(self, server: Server, name: str) -> None:
        self.server, self.name = server, name
        self.prefix = f"{server.prefix}crawl:{name}:"
        self.id = ""  # from `attach`

    def attach(self) -> bool:
        """Bind to the crawl of this name, and upgrade it. False if there is none."""
        state = self.state()
        self.id = state.id
        if state.id not in ("", DELETED) and state.layout > LAYOUT:
            raise T2SError(
                f"The crawl {self.name!r} has Redis layout {state.layout}, and this release of T2S "
                f"reads layout {LAYOUT}. Upgrade T2S on this node."
            )
        # While an earlier release's workers run, a crawl of layout 2 can be watched and stopped.
        is_old = state.id not in ("", DELETED) and state.layout < LAYOUT
        if is_old and (state.layout == 1 or not self.status().workers):
            self.upgrade()
        return bool(self.id)

    def upgrade(self) -> None:
        """Before working on the crawl. Raises T2SError while an earlier release does."""
        if self.id != DELETED and self.state().layout < LAYOUT:
            from t2s_project.upgrade import upgrade_shared_crawl

            upgrade_shared_crawl(self)

    def create(
        self,
        crawl_id: str,
        limits: Limits,
        ranking: bytes,
        blobs: tuple[bytes, bytes, bytes],  # the plan, the topic and the knowledge
        home: tuple[str, str] | None = None,  # its store's id, and its place
    ) -> bool:
        """Create the crawl and attach to it. False if another node has just done so."""
        fields = asdict(limits) | {"id": crawl_id, "layout": LAYOUT, "state": "running"}
        fields |= {"ranking": ranking.decode(), "next_training": next_training_at(0), "recent": 1}
        fields |= {"ask": "query" if limits.engines else ""}
        fields |= {"home": home[0], "home_place": home[1]} if home else {}
        self._run("create", *blobs, name=self.name, fields=fields)
        return self.attach() and self.id == crawl_id

    def delete(self) -> None:
        """Remove every key of the crawl. Its workers stop at once; hosts' turns stay."""
        command, meta = self.server.command, f"{self.prefix}meta"
        self._run("mark_deleted", id=DELETED)
        cursor = None
        while cursor != 0:
            cursor, found = command("SCAN", cursor or 0, "MATCH", f"{self.prefix}*", "COUNT", 1000)
            if found := [key for key in found if key != meta.encode()]:
                command("UNLINK", *found)
        command("SREM", f"{self.server.prefix}crawls", self.name)
        command("DEL", meta)

    def state(self) -> CrawlState:
        fields = self.server.command("HGETALL", f"{self.prefix}meta")
        text = {name.decode(): value.decode() for name, value in fields.items()}
        return msgspec.convert(text, CrawlState, strict=False)

    def status(self) -> Status:
        report = self._run("status")
        report["condition"] = msgspec.convert(report["progress"], Progress).condition
        return msgspec.convert(report, Status, strict=False)

    def blob(self, name: Blob) -> bytes:
        return bytes(self.server.command("HGET", f"{self.prefix}blobs", name) or b"")

    def steer(self, state: Steering) -> None:
        self._set(state=state)

    def note_run_failure(self, why: str) -> None:
        """It is shown while this process stays. Empty once the next run has begun."""
        self._run("note_run_failure", why=why, worker=worker_name(os.getpid()))

    def restart(self) -> None:
        """Let a stopped or dried-up crawl go on, and give its resting hosts another chance."""
        self._run("restart")

    def abandoned(self) -> int:
        """How many URLs wait on hosts that were given up, unless they are a few dead links."""
        left, missed = self._run("abandoned")
        is_much = left >= max(_FEW_URLS, self.status().pages / 10)
        return int(left if missed or is_much else 0)

    def recount_on_topic(self, pages: int) -> None:
        self._set(on_topic=pages)

    def replace_plan(self, plan: bytes, limits: Limits, revision: int, *, ask: bool) -> bool:
        """False if another node has changed the plan since that revision."""
        return bool(self._run("replan", plan, revision=revision, fields=limits, ask=ask))

    def adopt(self, former: str, store_id: str, place: str) -> bool:
        """Give the crawl a home. False if its home is no longer the former one."""
        return bool(self._run("adopt", former=former, home=store_id, place=place))

    def settle_topic(self, topic: bytes) -> bool:
        """Replace a topic whose language was open. False if another worker has."""
        return bool(self._run("settle_topic", topic))

    def replace_topic(self, topic: bytes) -> None:
        """For a change that leaves the links' scores as they are."""
        self._run("replace_topic", topic)

    def samples(self) -> list[bytes]:
        """The training samples that no one has learned from."""
        return list(self.server.command("LRANGE", f"{self.prefix}samples", 0, _MOST_SAMPLES - 1))

    def publish(
        self, learned: bytes, basis: int, samples: int = 0, pages: int | None = None
    ) -> bool:
        """Share what was learned from version `basis` and the first samples, unless outrun."""
        due = None if pages is None else next_training_at(pages)
        return bool(
            self._run("publish", learned, version=basis, samples=samples, next_training=due)
        )

    def pushed(self, inbox: str) -> list[bytes]:
        """Some of what waits in a list, set or sorted set of seeds."""
        commands: dict[bytes, tuple[str | int, ...]] = {
            b"list": ("LRANGE", inbox, 0, _MOST_PUSHED - 1),
            b"set": ("SRANDMEMBER", inbox, _MOST_PUSHED),
            b"zset": ("ZREVRANGE", inbox, 0, _MOST_PUSHED - 1),
        }
        if (kind := self.server.command("TYPE", inbox)) not in (*commands, b"none"):
            raise T2SError(f"The Redis key {inbox} must be a list, a set or a sorted set of URLs.")
        return list(self.server.command(*commands[kind])) if kind in commands else []

    def remove_pushed(self, inbox: str, lines: list[bytes]) -> None:
        self._run("unlist", *lines, key=inbox)

    def engines_asked(self, history: bytes, new_seeds: int) -> None:
        self._run("asked", history, added=new_seeds)

    def records(self, count: int) -> dict[str, bytes]:
        """The oldest records of the stream, by their id there."""
        entries = self.server.command("XRANGE", f"{self.prefix}records", "-", "+", "COUNT", count)
        return {key.decode(): fields.get(b"record", b"") for key, fields in entries}

    def remove_records(self, records: dict[str, bytes]) -> None:
        self._run("collected", sizes={key: len(record) for key, record in records.items()})

    def _set(self, **fields: str | float) -> None:
        self._run("set", fields=fields)

    def _run(self, operation: str, *blobs: bytes, **arguments: object) -> Any:
        return self.server.run(operation, *blobs, crawl=(self.prefix, self.id), **arguments)
