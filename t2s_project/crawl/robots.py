"""robots.txt by RFC 9309, kept in Redis for all workers and crawls."""

import math
from functools import lru_cache
from typing import Self

from protego import Protego

from t2s_project.crawl.downloads import ROBOT_NAME
from t2s_project.frontier.scripts import Keyspace

BARRED = "barred by robots.txt"
MAX_BYTES = 512 * 1024  # the rest is ignored, as the RFC allows
_LONGEST_DELAY = 86400


class Rules:
    """What one robots.txt says to us."""

    def __init__(self, text: str, robot: str = ROBOT_NAME) -> None:
        self.text = text
        self._robot = robot
        self._parsed = Protego.parse(text)

    @classmethod
    def from_body(cls, body: bytes, robot: str = ROBOT_NAME) -> Self:
        if len(body) > MAX_BYTES:  # half a rule could allow too much
            body = body[:MAX_BYTES].rpartition(b"\n")[0]
        return cls(body.decode("utf-8-sig", "ignore"), robot)

    def allow(self, url: str) -> bool:
        return not self.text or self._parsed.can_fetch(url, self._robot)

    @property
    def delay_ms(self) -> int:
        delay = self._parsed.crawl_delay(self._robot) or 0
        return math.ceil(1000 * min(delay, _LONGEST_DELAY)) if delay > 0 else 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)


class RobotsCache:
    """Rules by origin. A stamp names one fetch of a file, so parsed rules can be kept."""

    def __init__(self, keys: Keyspace, expiry: float) -> None:
        self._keys = keys
        self._expiry_ms = math.ceil(1000 * expiry)
        self._parsed = lru_cache(maxsize=512)(self._read)

    def rules(self, origin: str, stamp: int | None = None) -> Rules | None:
        """The origin's rules; None if they have not been fetched, or have expired."""
        stamp = stamp or int(self._field(origin, "stamp") or 0)
        return self._parsed(origin, stamp) if stamp else None

    def save(self, origin: str, rules: Rules) -> None:
        # The rules must outlast the wait that they themselves ask for.
        keep = max(self._expiry_ms, 2 * rules.delay_ms)
        self._keys.run(
            "save_robots", rules.text.encode(), origin=origin, delay=rules.delay_ms, keep_ms=keep
        )

    def _read(self, origin: str, stamp: int) -> Rules | None:
        text = self._field(origin, "rules")
        return None if text is None else Rules(text.decode(errors="ignore"))

    def _field(self, origin: str, name: str) -> bytes | None:
        value: bytes | None = self._keys.command(
            "HGET", f"{self._keys.shared}robots:{origin}", name
        )
        return value
