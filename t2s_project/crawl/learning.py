"""Sharing what the crawl learns: one worker works it out, and all adopt it."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.frontier.claims import Claims
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Progress
from t2s_project.frontier.server import OutageError
from t2s_project.scoring.topic.feedback import Example
from t2s_project.scoring.topic.model import Topic, unpack_topic
from t2s_project.scoring.topic.summary import reading

logger = logging.getLogger(__name__)


class Learner:
    """Keeps a worker's scorer in step with the one in Redis. It trains a fork, in a thread."""

    def __init__(self, frontier: Frontier, claims: Claims, analyzer: PageAnalyzer) -> None:
        self.analyzer = analyzer
        self._frontier, self._claims, self._call = frontier, claims, frontier.server.call
        self._version = 0
        self._settling = asyncio.Lock()

    @property
    def language(self) -> str:
        """The topic's; empty while the first page may still decide it."""
        topic = self.analyzer.definition.topic
        return "" if topic.is_language_open else topic.spec.language

    async def keep_up(self, progress: Progress) -> None:
        """Adopt what is new, and learn from all workers' samples if that is due."""
        await self._adopt(progress.learned)
        if progress.pages >= progress.next_training:
            await self._adopt(await self._call(self._learn, self._version, progress.pages))

    async def teach(self, corrections: Sequence[Example]) -> bool:
        """Share the user's verdicts. False if another worker published meanwhile."""
        await self._adopt((await self._call(self._frontier.state)).learned)
        basis = self._version
        learned = await asyncio.to_thread(self.analyzer.scorer.fork().teach, corrections)
        return await self._call(self._frontier.publish, learned, basis)

    async def settle_language(self, language: str) -> None:
        """Let the first page to come decide the topic's language, if that is open."""
        async with self._settling:
            if not (language and (guess := self.analyzer.definition.topic).is_language_open):
                return
            with suppress(OutageError):  # then a later page decides
                is_first, settled = await asyncio.to_thread(self._propose, language)
                self.analyzer.change_topic(settled)
                if is_first and settled.spec.language != guess.spec.language:
                    logger.info("The seeds are in another language. %s", reading(settled))

    async def _adopt(self, version: int) -> None:
        if version != self._version:
            learned = await self._call(self._frontier.blob, "learned")
            self.analyzer.scorer.adopt(learned)
            self._version = version

    def _learn(self, basis: int, pages: int) -> int:
        """The version that now holds. Nothing is done while another worker is at it."""
        if (token := self._claims.take(f"learn:{self._frontier.id}")) is None:
            return basis
        try:
            samples = self._frontier.samples()
            learned = self.analyzer.scorer.fork().learn(samples)
            return basis + self._frontier.publish(learned, basis, len(samples), pages)
        finally:
            self._claims.release(token)

    def _propose(self, language: str) -> tuple[bool, Topic]:
        proposed, _ = self.analyzer.definition.in_language(language).packed()
        is_first = self._frontier.settle_topic(proposed)
        return is_first, unpack_topic(self._frontier.blob("topic"))
