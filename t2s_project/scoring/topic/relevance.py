"""A page's relevance: the query's terms, the user's examples, and what the crawl has shown."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.terms import PageTerms
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.spec import Adaptation
from t2s_project.scoring.topic.match import Matcher
from t2s_project.scoring.topic.meaning import Direction, Meaning
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.profile import Profile, adapt, verdicts_of
from t2s_project.scoring.topic.sketch import Sketch, cosine, dot
from t2s_project.scoring.topic.trust import sketcher_for, weigh_senses

DEFAULT_ADAPTATION: Adaptation = "ig"
SURE = 3.0  # the most log-odds that the query alone holds against the user's examples
EXAMPLES = 4.0  # pages on one subject have a cosine of about a quarter
CORRECTION = 24.0  # log-odds for a corrected page's twin; they fall with the cosine squared
CORRECTED_PAGES = 5  # a user's verdict counts as this many of our own


class Correction(Struct, frozen=True, array_like=True):
    page: Sketch
    on_topic: bool


class Insight(Struct, frozen=True):
    """What the crawl has found out about its topic."""

    trust: dict[str, float] = {}
    profile: Profile = Profile()
    direction: Direction = Direction()
    corrections: tuple[Correction, ...] = ()


class Judge:
    """Scores sketches under the insight that it has adopted."""

    def __init__(self, topic: Topic, analyzer: Analyzer, insight: Insight) -> None:
        self._topic, self._analyzer = topic, analyzer
        self.insight = insight
        self.matcher = Matcher(topic, analyzer, insight.trust)
        self.meaning = Meaning(topic, topic.spec.model) if topic.spec.model else None
        self._sketcher = sketcher_for(topic, analyzer)
        self._seeds = 0

    def adopt(self, insight: Insight) -> None:
        if insight.trust != self.insight.trust:
            self.matcher = Matcher(self._topic, self._analyzer, insight.trust)
        self.insight = insight

    def sketch(self, terms: PageTerms, text: str = "") -> Sketch:
        page = self._sketcher.sketch(terms)
        return replace(page, embedding=self.meaning.embed(text)) if self.meaning and text else page

    def relevance(self, page: Sketch) -> float:
        """The chance that the page is on topic."""
        odds, ceiling = self._prior(page)
        profile, direction = self.insight.profile, self.insight.direction
        key = page.key
        likeness = profile.own[key] if key in profile.own else dot(page.vector, profile.weights)
        odds = profile.curve.blend(odds, likeness)
        if self.meaning and page.embedding:
            likeness = direction.own.get(key) or self.meaning.likeness(page.embedding, direction)
            odds = direction.curve.blend(odds, likeness)
        return sigmoid(odds) * ceiling

    def _prior(self, page: Sketch) -> tuple[float, float]:
        """Log-odds and a ceiling for the relevance, from what the user said and nothing else."""
        odds, ceiling = self.matcher.match(page)
        shown = 0.0
        if self._topic.examples:
            shown = EXAMPLES * dot(page.vector, self._topic.examples.weights)
        for other in self.insight.corrections:
            pull = CORRECTION * cosine(page.vector, other.page.vector) ** 2
            shown += pull if other.on_topic else -pull
        if self._topic.examples or self.insight.corrections:
            odds = min(odds, SURE) + shown
            ceiling = max(ceiling, sigmoid(shown - 2 * SURE))
        return odds, ceiling * self.matcher.allowance(page)

    def study(
        self, pages: Sequence[Sketch], seeds: Sequence[Sketch], corrections: Sequence[Correction]
    ) -> Insight:
        """Work the insight out afresh, and adopt it."""
        trust = self.insight.trust
        if len(seeds) != self._seeds:
            trust, self._seeds = weigh_senses(self._topic, seeds, self._analyzer), len(seeds)
        self.adopt(Insight(trust, corrections=tuple(corrections)))
        corrected = {correction.page.key for correction in corrections}
        pages = [page for page in pages if page.key not in corrected]
        chances = [sigmoid(odds) * ceiling for odds, ceiling in map(self._prior, pages)]
        verdicts = verdicts_of(
            np.array(chances + [float(correction.on_topic) for correction in corrections]),
            np.array([1.0] * len(pages) + [CORRECTED_PAGES] * len(corrections)),
        )
        pages += [correction.page for correction in corrections]
        profile = adapt(pages, verdicts, self._topic.spec.adapt or DEFAULT_ADAPTATION)
        direction = Direction()
        if self.meaning and pages:
            keys, embeddings = [p.key for p in pages], [p.embedding for p in pages]
            direction = self.meaning.learn(keys, embeddings, verdicts)
        self.adopt(Insight(trust, profile, direction, tuple(corrections)))
        return self.insight
