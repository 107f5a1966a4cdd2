"""Sharing what the crawl learns: one worker works it out, and all adopt it."""

from collections.abc import Sequence

import msgspec

from t2s_project.frontier import crawls
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.scripts import Keyspace
from t2s_project.knowledge.terms import PageTerms
from t2s_project.scoring.guide import Guide, next_lesson_at

_MOST_LESSONS = 5000


def starting_facts(guide: Guide) -> dict[str, str | float]:
    """What the frontier of a new crawl needs from its guide."""
    return {"ranking": _ranking(guide), "next_lesson": next_lesson_at(0)}


def _ranking(guide: Guide) -> str:
    return msgspec.json.encode(guide.ranking, enc_hook=float).decode()


class Learning:
    """Keeps a worker's guide in step with the one in Redis."""

    def __init__(self, keys: Keyspace, claims: Claims, guide: Guide) -> None:
        self._keys = keys
        self._claims = claims
        self._guide = guide
        self._version = 0

    def catch_up(self, version: int) -> None:
        """Adopt what another worker has learned."""
        if version != self._version:
            self._guide.adopt(crawls.blob(self._keys, "learned"))
            self._version = version

    def learn(self, pages: int) -> None:
        """Learn from the lessons that all workers have committed, unless another is at it."""
        token = self._claims.take(f"learn:{self._keys.crawl_id}")
        if token is None:
            return
        try:
            lessons = self._keys.command("LRANGE", f"{self._keys.own}lessons", 0, _MOST_LESSONS - 1)
            if lessons:
                self._publish(self._guide.learn(lessons), len(lessons), next_lesson_at(pages))
            else:
                crawls.set_facts(self._keys, next_lesson=next_lesson_at(pages))
        finally:
            self._claims.release(token)

    def teach(self, corrections: Sequence[tuple[PageTerms, bool]]) -> bool:
        """Share the user's verdicts. False if another worker published meanwhile."""
        self.catch_up(int(crawls.fact(self._keys, "learned") or 0))
        return self._publish(self._guide.teach(corrections), 0, None)

    def _publish(self, learned: bytes, lessons: int, next_lesson: int | None) -> bool:
        self._guide.adopt(learned)
        basis, self._version = self._version, -1  # unless it is accepted, ours is no one's version
        accepted = self._keys.run(
            "publish",
            learned,
            version=basis,
            lessons=lessons,
            ranking=_ranking(self._guide),
            next_lesson=next_lesson,
        )
        if accepted:
            self._version = basis + 1
        return bool(accepted)
