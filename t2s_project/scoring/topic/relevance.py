"""A page's relevance: a logistic model of the query's terms and meaning, examples and the crawl."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack
from msgspec.structs import replace

from t2s_project import __version__
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.urls import is_front_page
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.topic.feedback import Candidate, Example, Feedback, fit_feedback
from t2s_project.scoring.topic.match import Matcher, vocabulary_of
from t2s_project.scoring.topic.meaning import Embedder, Meaning, with_trust
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.profile import Contrast, Labels, Profile, adapt
from t2s_project.scoring.topic.sections import Sections
from t2s_project.scoring.topic.sites import RescuedSite, rescued_sites, site_name
from t2s_project.scoring.topic.sketch import (
    STAMP_BYTES,
    Sketch,
    Sketcher,
    dot,
    kept_sketch,
    pack_vector,
    unpack_vector,
    unpack_vectors,
)
from t2s_project.scoring.weights import Weights, log_odds
from t2s_project.text.terms import PageTerms
from t2s_project.text.vectors import LANGUAGES

QUERY_ODDS = 3.0  # the most log-odds that the query alone holds against the user's examples
EXAMPLE_ODDS = 4.0  # pages on one subject have a cosine of about a quarter
UNRELATED, RELATED = 0.06, 0.2  # set by hand: a page's cosines with the query
CORRECTED_PAGES = 5  # an answer counts as this many of our own


class TopicState(Struct, frozen=True):
    """What a crawl has found out about its topic."""

    trust: dict[str, float] = {}  # weights of the senses, as the seeds use them
    profile: Profile = Profile()
    contrast: Contrast = Contrast()  # with a model
    direction: tuple[float, ...] = ()
    corrections: tuple[Example, ...] = ()
    feedback: Feedback = Feedback()
    native: float = 1.0  # the share of the on-topic pages that are in the topic's language
    sites: dict[str, RescuedSite] = {}


class Evidence(NamedTuple):
    """What a page's relevance is made of, against the alternative that it fits best."""

    alternative: int
    features: dict[str, float]
    odds: float  # log-odds, from the query and the examples
    shown: float  # the part of them that comes from the example pages
    ceiling: float  # 1, falling to 0 as a name or a quoted phrase is missing
    allowance: float  # 1, falling to 0 as the page is about what is excluded or ruled out

    @property
    def limit(self) -> float:
        return (
            max(self.ceiling, sigmoid(self.shown - 2 * QUERY_ODDS) * (self.shown > 0))
            * self.allowance
        )


class RelevanceModel:
    """Scores sketches under the state that it has adopted."""

    def __init__(self, topic: Topic, analyzer: Analyzer, weights: Weights) -> None:
        self.topic, self.analyzer, self.weights = topic, analyzer, weights
        self.state = TopicState()
        self.matcher, self.meaning = Matcher(topic, analyzer), Meaning(topic, analyzer)
        self.sections = Sections(self.matcher, analyzer)
        self._sampled: dict[int, Evidence] = {}  # by key; it holds as long as the matcher does
        self.direction = self.meaning.whole  # where links should point
        self.embedder = Embedder(topic, topic.spec.model, analyzer) if topic.spec.model else None
        vocabulary, spec = vocabulary_of(topic), topic.spec
        self.sketcher = Sketcher(analyzer, vocabulary)
        basis = __version__, spec.language, spec.model, spec.strategy == "paper", vocabulary
        self._stamp = blake2b(msgpack.encode(basis), digest_size=STAMP_BYTES).digest()

    def adopt(self, state: TopicState) -> None:
        if state.trust != self.state.trust:
            self.matcher = Matcher(with_trust(self.topic, state.trust), self.analyzer)
            self.sections, self._sampled = Sections(self.matcher, self.analyzer), {}
        self.state = state
        self.direction = np.array(state.direction or self.meaning.whole, np.float32)

    def sketch(self, terms: PageTerms, title: str = "", text: str = "") -> Sketch:
        """Only a model reads the title and the text."""
        page = self.sketcher.sketch(terms)
        if self.embedder is None:
            return page
        return replace(page, embedding=pack_vector(self.embedder.of_page(title, text)))

    def keep(self, page: Sketch) -> bytes:
        """The sketch for the store, where it spares the final verdicts most of their work."""
        return self._stamp + msgpack.encode(page)

    def restore(self, kept: bytes) -> Sketch | None:
        """None unless it was made as this model would make it."""
        return kept_sketch(kept) if kept.startswith(self._stamp) else None

    def relevance(self, page: Sketch, url: str = "") -> float:
        """The chance that the page is on topic."""
        return self.state.feedback.apply(self._before_feedback(page, url), page, url)

    def _before_feedback(self, page: Sketch, url: str = "") -> float:
        odds, limit = self.score(page, url)
        return sigmoid(odds) * limit

    def score(self, page: Sketch, url: str) -> tuple[float, float]:
        """Log-odds, and the most that the page's relevance can be."""
        evidence = self.evidence(page)
        odds = self._adapted_odds(page, evidence) + self.section_odds(page, evidence, url)
        return odds + self.site_odds(page, url), evidence.limit

    def _adapted_odds(self, page: Sketch, evidence: Evidence) -> float:
        features = {"query": evidence.odds, **self.adaptation(page)}
        return float(log_odds(self.weights.adapted, features))

    def site_odds(self, page: Sketch, url: str) -> float:
        """The log-odds that a page gains as its whole site is about the topic."""
        site = self.state.sites.get(site_name(url))
        return site.odds(page) if site else 0.0

    def section_odds(self, page: Sketch, evidence: Evidence, url: str) -> float:
        """The log-odds that a page gains as its site files it under the topic.

        It gains nothing if word vectors show it to be unrelated, as a section's job adverts are.
        """
        known = self.meaning.known[evidence.alternative] * (page.language in LANGUAGES)
        related = (evidence.features["meaning"] - UNRELATED) / (RELATED - UNRELATED)
        naming, _ = self.sections.naming(page, url)
        return self.weights.section * naming * min(max(related, 1 - known), 1)

    def evidence(self, page: Sketch) -> Evidence:
        vector, shared = unpack_vector(page.meaning), {"model": 0.0}
        if self.embedder:
            shared["model"] = float(unpack_vector(page.embedding) @ self.embedder.query)
        allowance = self.matcher.allowance(page) * self.meaning.allowance(vector)
        examples, found = self.topic.examples, []
        shown = EXAMPLE_ODDS * dot(page.vector, examples.weights) if examples else 0.0
        for number, (words, held) in enumerate(self.matcher.match(page)):
            nearness, ceiling = self.meaning.fit(vector, number, held)
            features = {"words": words, "meaning": nearness, **shared}
            odds = self._query_odds(features, self.meaning.known[number], page.language)
            odds = min(odds, QUERY_ODDS) + shown if examples else odds
            found.append(Evidence(number, features, odds, shown, ceiling, allowance))
        return max(found, key=lambda evidence: sigmoid(evidence.odds) * evidence.ceiling)

    def adaptation(self, page: Sketch) -> dict[str, float]:
        """How like the crawl's on-topic pages it is: in its terms, and by the model."""
        profile, contrast = self.state.profile, self.state.contrast
        by_terms = profile.scale.score(page.key, lambda: dot(page.vector, profile.weights))
        if by_terms < 0 and page.language == self.topic.spec.language:
            by_terms *= min(2 * self.state.native, 1)  # any page lacks another language's terms
        if not contrast.vector:
            return {"profile": by_terms, "contrast": 0.0}
        vector = unpack_vector(page.embedding)
        by_model = contrast.scale.score(page.key, lambda: float(vector @ contrast.vector))
        return {"profile": by_terms, "contrast": by_model}

    def train(
        self,
        pages: Sequence[Sketch],
        seeds: Sequence[Sketch],
        corrections: Sequence[Example],
        urls: Mapping[int, str],
    ) -> TopicState:
        """Work the state out afresh, and adopt it. `urls` are the pages', by key."""
        trust = self.meaning.trust([unpack_vector(page.meaning) for page in seeds if page.matches])
        self.adopt(TopicState(trust, corrections=tuple(corrections)))
        corrected = {example.page.key for example in corrections}
        pages = [page for page in pages if page.key not in corrected]
        counts = [CORRECTED_PAGES if said.is_answer else 1 for said in corrections]
        emphasis = np.array([1.0] * len(pages) + counts)
        if every := pages + [example.page for example in corrections]:
            urls = {**urls, **{said.page.key: said.url for said in corrections}}
            evidence = self._evidence_of(every)

            def adapt_with(lifts: Sequence[float]) -> TopicState:
                pairs = zip(evidence, lifts, strict=True)
                chances = np.array([sigmoid(e.odds + lift) * e.limit for e, lift in pairs])
                chances[len(pages) :] = [said.on_topic for said in corrections]
                labels = Labels(every, chances, emphasis, [e.alternative for e in evidence])
                return self._adapted_to(every, labels)

            self.adopt(adapt_with([0.0] * len(every)))
            if sites := self.sites_among(every, urls):
                # Once more, or the more of their pages came, the surer their words would seem bad.
                self.adopt(replace(self.state, sites=sites))
                self.adopt(adapt_with([self.site_odds(page, urls[page.key]) for page in every]))
        if answers := [said for said in corrections if said.is_answer]:
            feedback, _ = fit_feedback(
                [(said, self._before_feedback(said.page, said.url)) for said in answers],
                [Candidate(p, self._before_feedback(p, urls[p.key]), urls[p.key]) for p in pages],
                self.topic.spec.cut_off,
            )
            self.adopt(replace(self.state, feedback=feedback))
        return self.state

    def sites_among(
        self, pages: Sequence[Sketch], urls: Mapping[int, str]
    ) -> dict[str, RescuedSite]:
        """The sites that these pages show to be about the topic, unless an answer denies it."""
        places = [urls[page.key] for page in pages]
        if self.topic.spec.adapt == "off" or not any(map(is_front_page, places)):
            return {}
        denied = {said.page.key for said in self.state.corrections if not said.on_topic}
        relevances = [
            sigmoid(self._adapted_odds(page, found)) * found.limit * (page.key not in denied)
            for page, found in zip(pages, self._evidence_of(pages), strict=True)
        ]
        return rescued_sites(pages, places, np.array(relevances), self.meaning.whole)

    def _evidence_of(self, samples: Sequence[Sketch]) -> list[Evidence]:
        """Most of one round's samples were in the last, so their evidence is kept."""
        found = [self._sampled.get(page.key) or self.evidence(page) for page in samples]
        self._sampled.clear()  # in place, since a fork does the training
        self._sampled.update(zip((page.key for page in samples), found, strict=True))
        return found

    def _adapted_to(self, pages: Sequence[Sketch], labels: Labels) -> TopicState:
        method = self.topic.spec.adapt or "ig"
        is_foreign = [page.language not in ("", self.topic.spec.language) for page in pages]
        native = 1 - float(labels.on @ is_foreign / labels.all_on)
        state = replace(self.state, profile=adapt(pages, labels, method), native=native)
        if method == "off":
            return state
        vectors = unpack_vectors([page.meaning for page in pages])
        state = replace(state, direction=labels.direction(vectors, self.meaning.whole))
        if self.embedder is None:
            return state
        vectors = unpack_vectors([page.embedding for page in pages])
        return replace(state, contrast=labels.contrast(vectors))

    def _query_odds(self, features: dict[str, float], known: float, language: str) -> float:
        """Words without vectors have only themselves to go by, and other languages only vectors."""
        known *= language in LANGUAGES
        both, words = (log_odds(w, features) for w in (self.weights.query, self.weights.words_only))
        if language != self.topic.spec.language:
            both = max(both, log_odds(self.weights.meaning_only, features))
        return float(known * both + (1 - known) * max(words, both))
