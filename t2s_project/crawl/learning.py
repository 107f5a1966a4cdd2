"""Sharing what the crawl learns: one worker works it out, and all adopt it."""

import logging
from collections.abc import Sequence

import msgspec

from t2s_project.crawl.analysis import Analyst
from t2s_project.frontier import crawls
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.scripts import Keyspace
from t2s_project.scoring.scorer import link_ranking, next_training_at
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.scoring.topic.summary import reading

logger = logging.getLogger(__name__)
_MOST_LESSONS = 5000


def starting_facts(spec: TopicSpec) -> dict[str, str | float]:
    """What the frontier of a new crawl needs for scoring."""
    return {"ranking": link_ranking(spec).decode(), "next_lesson": next_training_at(0)}


class Learning:
    """Keeps a worker's scorer in step with the one in Redis."""

    def __init__(self, keys: Keyspace, claims: Claims, analyst: Analyst) -> None:
        self._keys = keys
        self._claims = claims
        self._analyst = analyst
        self._version = 0

    def catch_up(self, version: int) -> None:
        """Adopt what another worker has learned."""
        if version != self._version:
            self._analyst.scorer.adopt(crawls.blob(self._keys, "learned"))
            self._version = version

    def settle_language(self, language: str) -> None:
        """Let the first page to come decide the topic's language, if that is open."""
        if not (language and self._analyst.definition.topic.is_language_open):
            return
        guess = self._analyst.definition.topic.spec.language
        proposed = self._analyst.definition.in_language(language)
        is_first = self._keys.run("settle_topic", proposed.packed()[0])
        settled = msgspec.msgpack.decode(crawls.blob(self._keys, "topic"), type=Topic)
        self._analyst.change_topic(settled)
        if is_first and settled.spec.language != guess:
            logger.info("The seeds are in another language. %s", reading(settled))

    def learn(self, pages: int) -> None:
        """Learn from the lessons that all workers have committed, unless another is at it."""
        token = self._claims.take(f"learn:{self._keys.crawl_id}")
        if token is None:
            return
        try:
            lessons = self._keys.command("LRANGE", f"{self._keys.own}lessons", 0, _MOST_LESSONS - 1)
            if lessons:
                self._publish(
                    self._analyst.scorer.learn(lessons), len(lessons), next_training_at(pages)
                )
            else:
                crawls.set_facts(self._keys, next_lesson=next_training_at(pages))
        finally:
            self._claims.release(token)

    def teach(self, corrections: Sequence[tuple[Sketch, bool]]) -> bool:
        """Share the user's verdicts. False if another worker published meanwhile."""
        self.catch_up(int(crawls.fact(self._keys, "learned") or 0))
        return self._publish(self._analyst.scorer.teach(corrections), 0, None)

    def _publish(self, learned: bytes, lessons: int, next_lesson: int | None) -> bool:
        self._analyst.scorer.adopt(learned)
        basis, self._version = self._version, -1  # unless it is accepted, ours is no one's version
        accepted = self._keys.run(
            "publish",
            learned,
            version=basis,
            lessons=lessons,
            next_lesson=next_lesson,
        )
        if accepted:
            self._version = basis + 1
        return bool(accepted)
