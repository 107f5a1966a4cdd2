"""The crawl's judgement: how relevant a page is, which links to follow, and what it learns."""

from collections.abc import Container, Sequence

from msgspec import Struct, msgpack
from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.memo import Memo
from t2s_project.knowledge.terms import PageTerms
from t2s_project.page.document import Document
from t2s_project.scoring.lessons import Lesson, State, keep_lessons, next_lesson_at, open_sketches
from t2s_project.scoring.links import ranking
from t2s_project.scoring.links.evidence import Evidence, Setting, Witness, host_and_port
from t2s_project.scoring.links.ranking import Ranking
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.relevance import Correction, Judge
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.scoring.topic.summary import new_queries

__all__ = ["Arrival", "Assessment", "Guide", "Ranking", "next_lesson_at"]

TUNNEL = 8  # off-topic pages in a row whose links are still followed
THRESHOLD = 0.5
MAX_CORRECTIONS = 100
_NAMES, _NAMES_ELSEWHERE = 30_000, 3000  # cached for the crawl's language, and for another


class Arrival(Struct, frozen=True):
    """What the frontier held for a URL."""

    evidence: tuple[float, ...] = ()
    parents: int = 0
    depth: int = 0
    seed: bool = False


class Assessment(Struct, frozen=True):
    relevance: float
    on_topic: bool
    links: list[tuple[str, tuple[float, ...]]]  # each with its Evidence
    lesson: bytes  # empty when the page teaches nothing


class Guide:
    """One per worker. `learned` is a state that `learn` or `teach` has returned."""

    def __init__(self, topic: Topic, analyzer: Analyzer, learned: bytes = b"") -> None:
        self._topic, self._analyzer = topic, analyzer
        self._threshold = THRESHOLD if topic.spec.threshold is None else topic.spec.threshold
        self._learned, self._state = learned, _decode(learned)
        self._judge = Judge(topic, analyzer, self._state.insight)
        self._sites = ranking.rate_sites(self._state.sites)
        self._witnesses = Memo(self._witness, 8)
        self._witnessed = self._judge.matcher

    @property
    def ranking(self) -> Ranking:
        """How the frontier turns a URL's pooled evidence into the chance that it is on topic."""
        if self._topic.spec.strategy == "paper":
            return ranking.PAPER
        return self._state.ranking or ranking.PRIOR

    def assess(
        self,
        document: Document,
        terms: PageTerms,
        arrival: Arrival,
        *,
        skip: Container[str] = (),
        keep_going: bool = False,
    ) -> Assessment:
        """Score a page and its links other than `skip`. `keep_going` lifts the tunnelling limit."""
        # A URL that no link led to, such as a seed, starts a trail of its own.
        linked = not arrival.seed and any(arrival.evidence or ())
        came = Evidence(*arrival.evidence) if linked else Evidence(page=0.5, trail=1.0)
        is_page = not (document.is_listing or document.soft_error)
        page = self._judge.sketch(terms, document.text if is_page else "")
        relevance = self._judge.relevance(page) if is_page else 0.0
        steps = round(came.trail * TUNNEL) - (linked and not document.is_listing)
        if is_page and relevance >= min(self._threshold, THRESHOLD):
            steps = TUNNEL
        # A feed or a sitemap passes on what was said for it.
        lent = came.page if document.is_listing else self._lent(page, relevance)
        setting = Setting(lent, max(steps, 1) / TUNNEL, terms.counts, page.matches, self._sites)
        links = self._links(document, terms.language, setting, skip, steps > 0 or keep_going)
        if not is_page:
            return Assessment(0.0, False, links, b"")
        trial = ranking.pack_trial(came, arrival.parents, relevance) if linked else b""
        host = host_and_port(document.url)
        lesson = Lesson(page.key, msgpack.encode(page), host, relevance, trial)
        return Assessment(relevance, relevance >= self._threshold, links, msgpack.encode(lesson))

    def _lent(self, page: Sketch, relevance: float) -> float:
        """A page on the topic itself lends its links up to twice what one on a branch of it does.

        Otherwise the largest branch takes the crawl over.
        """
        if self._topic.spec.strategy != "t2s":
            return relevance
        return relevance * (1 + self._judge.matcher.literalness(page)) / 2

    def _links(
        self, document: Document, language: str, setting: Setting, skip: Container[str], free: bool
    ) -> list[tuple[str, tuple[float, ...]]]:
        """At the end of a tunnel, where the crawl is not `free`, only links that name the topic."""
        if self._topic.spec.strategy != "t2s":
            same = Evidence(page=setting.relevance, trail=setting.trail)
            return [(link.url, same) for link in document.links if link.url not in skip]
        if meaning := self._judge.meaning:
            anchors = [link.anchor for link in document.links if link.url not in skip]
            scores = meaning.nearness(anchors, self._state.insight.direction)
            setting = setting._replace(nearness=dict(zip(anchors, scores, strict=True)))
        links = self._witnesses[language].evidence(document, setting, skip)
        return [link for link in links if free or link[1].anchor >= 0.5]

    def _witness(self, language: str) -> Witness:
        size = _NAMES if language == self._analyzer.language else _NAMES_ELSEWHERE
        return Witness(self._analyzer, self._judge.matcher, language, size)

    def judge(
        self, terms: PageTerms, soft_error: bool = False, text: str = ""
    ) -> tuple[float, bool]:
        """The relevance and the verdict of a stored page. Only a model reads `text`."""
        if soft_error:
            return 0.0, False
        relevance = self._judge.relevance(self._judge.sketch(terms, text))
        return relevance, relevance >= self._threshold

    def learn(self, lessons: Sequence[bytes]) -> bytes:
        """Fold in the lessons of all workers since the last call, and return the new state."""
        new = [msgpack.decode(lesson, type=Lesson) for lesson in lessons if lesson]
        old = self._state
        trials = ranking.latest_trials([old.trials, *(lesson.trial for lesson in new)])
        state = State(
            ranking=ranking.fit_ranking(trials),
            sites=ranking.tally_sites(old.sites, [(one.host, one.relevance) for one in new]),
            trials=trials,
            lessons=keep_lessons([*old.lessons, *new]),
        )
        return self._study(state, old.insight.corrections)

    def teach(self, corrections: Sequence[tuple[PageTerms, bool]]) -> bytes:
        """Learn from all the user's verdicts so far, and return the new state."""
        latest = corrections[-MAX_CORRECTIONS:]
        taught = [Correction(self._judge.sketch(terms), verdict) for terms, verdict in latest]
        return self._study(self._state, taught)

    def _study(self, state: State, corrections: Sequence[Correction]) -> bytes:
        insight = self._judge.study(*open_sketches(state.lessons), corrections)
        state = replace(state, insight=insight)
        self._take(msgpack.encode(state), state)
        return self._learned

    def adopt(self, learned: bytes) -> None:
        """Take over a state, whichever worker learned it."""
        if learned != self._learned:
            self._take(learned, _decode(learned))

    def _take(self, learned: bytes, state: State) -> None:
        self._learned, self._state = learned, state
        self._sites = ranking.rate_sites(state.sites)
        self._judge.adopt(state.insight)
        if self._judge.matcher is not self._witnessed:
            self._witnessed = self._judge.matcher
            self._witnesses.clear()

    def queries(self, count: int) -> list[str]:
        """New queries for the search engines, best first."""
        keywords = self._state.insight.profile.keywords
        return new_queries(self._topic, keywords, self._analyzer)[:count]


def _decode(learned: bytes) -> State:
    return msgpack.decode(learned, type=State) if learned else State()
