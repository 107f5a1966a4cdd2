"""The crawl's judgement: how relevant a page is, which links to follow, and what it learns."""

from collections.abc import Container, Sequence

import numpy as np
from msgspec import Struct, msgpack

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.terms import PageTerms
from t2s_project.page.document import Document
from t2s_project.scoring.links.evidence import POOLING, Witness
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.topic.match import Matcher
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.profile import Profile, adapt
from t2s_project.scoring.topic.sketch import Sketch, Sketcher, dot

Evidence = tuple[float, ...]


class Arrival(Struct, frozen=True):
    """What the frontier held for a URL."""

    evidence: Evidence = ()
    parents: int = 0
    depth: int = 0
    seed: bool = False


class Assessment(Struct, frozen=True):
    relevance: float
    on_topic: bool
    links: list[tuple[str, Evidence]]
    lesson: bytes  # empty when the page teaches nothing


class Ranking(Struct, frozen=True):
    """priority = sigmoid(bias + weights . pooled evidence + parents * ln(linking pages))."""

    bias: float
    weights: tuple[float, ...]
    parents: float
    pooling: str


class State(Struct, frozen=True):
    pages: list[Sketch] = []
    profile: Profile = Profile()
    corrections: list[tuple[Sketch, bool]] = []


def next_lesson_at(pages: int) -> int:
    """The page count at which the next learning is due."""
    return pages + min(max(3, pages // 5), 2000)


class Guide:
    def __init__(self, topic: Topic, analyzer: Analyzer, learned: bytes = b"") -> None:
        self._topic, self._analyzer = topic, analyzer
        self._matcher = Matcher(topic, {})
        self._sketcher = Sketcher(analyzer, self._matcher.excluded.terms | self._matcher.terms)
        self._witness = Witness(analyzer, self._matcher)
        self._threshold = 0.5 if topic.spec.threshold is None else topic.spec.threshold
        self.ranking = Ranking(-4.0, (2.0, 2.0, 4.0, -1.0, 0.0), 0.0, POOLING)
        if topic.spec.strategy == "paper":
            self.ranking = Ranking(-4.0, (8.0, 0.0, 0.0, 0.0, 0.0), 0.0, "xxxxx")
        self.adopt(learned)

    def adopt(self, learned: bytes) -> None:
        self._state = msgpack.decode(learned, type=State) if learned else State()

    def assess(
        self, document: Document, terms: PageTerms, arrival: Arrival, *, skip: Container[str] = ()
    ) -> Assessment:
        page = self._sketcher.sketch(terms)
        relevance = 0.0 if document.soft_error else self._relevance(page)
        links = self._witness.evidence(document, terms.language, relevance, 1.0, skip)
        return Assessment(relevance, relevance >= self._threshold, links, msgpack.encode(page))

    def _odds(self, page: Sketch) -> tuple[float, float]:
        odds, ceiling = self._matcher.match(page)
        if self._topic.examples:
            odds += dot(page.vector, self._topic.examples.weights)
        return odds, ceiling

    def _relevance(self, page: Sketch) -> float:
        odds, ceiling = self._odds(page)
        return sigmoid(self._state.profile.blend(page, odds)) * ceiling

    def judge(
        self, terms: PageTerms, soft_error: bool = False, text: str = ""
    ) -> tuple[float, bool]:
        relevance = 0.0 if soft_error else self._relevance(self._sketcher.sketch(terms))
        return relevance, relevance >= self._threshold

    def learn(self, lessons: Sequence[bytes]) -> bytes:
        pages = self._state.pages + [msgpack.decode(x, type=Sketch) for x in lessons if x]
        return self._fit((pages[:100] + pages[100:][-300:]), self._state.corrections)

    def teach(self, corrections: Sequence[tuple[PageTerms, bool]]) -> bytes:
        return self._fit(self._state.pages, [(self._sketcher.sketch(t), v) for t, v in corrections])

    def _fit(self, pages: list[Sketch], corrections: list[tuple[Sketch, bool]]) -> bytes:
        scores = [self._odds(p) for p in pages] + [
            (9.0 if v else -9.0, 1.0) for _, v in corrections
        ]
        odds, ceilings = np.array(scores).reshape(-1, 2).T
        profile, _ = adapt(
            pages + [p for p, _ in corrections], odds, ceilings, self._topic.spec.adapt or "rsi"
        )
        self._state = State(pages, profile, corrections)
        return msgpack.encode(self._state)

    def queries(self, count: int) -> list[str]:
        first = " ".join(part.text for part in self._topic.alternatives[0])
        words = [self._analyzer.surface(t) for t in list(self._state.profile.weights)[: count + 9]]
        return [f"{first} {word}" for word in words if word not in first.lower()][:count]
