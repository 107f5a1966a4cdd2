"""robots.txt by RFC 9309, kept in Redis for all workers and crawls."""

import math
from functools import cached_property
from typing import Self

from protego import Protego

from t2s_project.crawl.fetch.downloads import ROBOT_NAMES
from t2s_project.frontier.server import Server
from t2s_project.page.rights import SitePolicy, robots_rules

BARRED = "barred by robots.txt"
MAX_BYTES = 512 * 1024  # the rest is ignored, as the RFC allows
_LONGEST_DELAY = 86400
_KEPT_ORIGINS = 512


class Rules:
    """What one robots.txt says to us."""

    def __init__(self, text: str, robot: str = ROBOT_NAMES, stamp: int = 0) -> None:
        self.text, self.stamp = text, stamp  # when Redis saved it, in milliseconds
        self._robot = robot
        self._parsed = Protego.parse(text)

    @classmethod
    def from_body(cls, body: bytes, robot: str = ROBOT_NAMES) -> Self:
        if len(body) > MAX_BYTES:  # half a rule could allow too much
            body = body[:MAX_BYTES].rpartition(b"\n")[0]
        return cls(body.decode("utf-8-sig", "ignore"), robot)

    def allow(self, url: str) -> bool:
        return not self.text or self._parsed.can_fetch(url, self._robot)

    @property
    def delay_ms(self) -> int:
        delay = self._parsed.crawl_delay(self._robot) or 0
        return math.ceil(1000 * min(delay, _LONGEST_DELAY)) if delay > 0 else 0

    @cached_property
    def policy(self) -> SitePolicy:
        return SitePolicy(robots_rules(self.text, self._robot))

    @cached_property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)


def key_suffix(robot: str) -> str:
    """Another name may have another Crawl-delay, so it has robots.txt keys of its own."""
    return "" if robot == ROBOT_NAMES else f" {robot}"


class RobotsCache:
    """Rules by origin. A stamp names one fetch of a file, so parsed rules can be kept."""

    def __init__(self, server: Server, expiry: float) -> None:
        self._server = server
        self._expiry_ms = math.ceil(1000 * expiry)
        self._parsed: dict[tuple[str, str], Rules] = {}

    async def rules(self, origin: str, robot: str, stamp: int = 0) -> Rules | None:
        """The origin's rules; None if they have not been fetched, or have expired."""
        known = self._parsed.get((origin, robot))
        if not (stamp and known and known.stamp == stamp):
            stamp, text = await self._server.call(self._server.robots, origin + key_suffix(robot))
            if not known or known.stamp != stamp:
                known = Rules(text.decode(errors="ignore"), robot, stamp)
            if len(self._parsed) >= _KEPT_ORIGINS:
                self._parsed.clear()
            self._parsed[origin, robot] = known
        return known if stamp else None

    async def save(self, origin: str, robot: str, rules: Rules) -> None:
        # The rules must outlast the wait that they themselves ask for.
        keep = max(self._expiry_ms, 2 * rules.delay_ms)
        name, text = origin + key_suffix(robot), rules.text.encode()
        await self._server.call(self._server.save_robots, name, text, rules.delay_ms, keep)
