"""A crawl's judgement: how relevant a page is, which links to follow, and what it learns."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from copy import copy
from itertools import compress
from typing import Self

from msgspec import Struct, json, msgpack

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.document import Document
from t2s_project.page.urls import site_of
from t2s_project.scoring.links import GREATEST, LinkFeatureExtractor, LinkFeatures
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.spec import THRESHOLD, TopicSpec
from t2s_project.scoring.topic.feedback import Example
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.relevance import RelevanceModel, TopicState
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.scoring.topic.summary import new_queries
from t2s_project.scoring.weights import Linear, Weights, load_weights, log_odds
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms

TUNNEL = 8  # off-topic pages in a row whose links are still followed
# How much of a page's relevance speaks for a `nofollow` link. Many sites mark every outside link.
NOFOLLOW_WITHIN, NOFOLLOW_OUT = 0.5, 0.9
# The samples that are kept: the first, which anchor the topic; some between; and the latest.
FIRST, BETWEEN, LATEST = 100, 200, 100
KEPT_SAMPLES = FIRST + BETWEEN + LATEST
MAX_SEEDS = 50
PAPER: Linear = {"bias": -4.0, "page": 8.0}  # as published, a link has its best page's score
_NAMES, _NAMES_ELSEWHERE = 30_000, 3000  # cached for the crawl's language, and for another


class Assessment(Struct, frozen=True):
    relevance: float
    on_topic: bool
    links: list[tuple[str, LinkFeatures]]
    sample: bytes  # a TrainingSample; empty when the page teaches nothing
    sketch: bytes = b""  # for `RelevanceModel.restore`


class TrainingSample(Struct, frozen=True, array_like=True):
    key: int  # the sketch's
    sketch: bytes  # packed, since most of a long crawl's are never opened
    is_seed: bool


class Learned(Struct, frozen=True):
    """All that the workers share. Its size is bounded, however long the crawl."""

    state: TopicState = TopicState()
    samples: tuple[TrainingSample, ...] = ()


def link_ranking(spec: TopicSpec, weights: Weights | None = None) -> bytes:
    """JSON, from which the frontier works out the chance that a URL is on topic.

    Over the pages that link to the URL, a feature is pooled by its mean ("m") or greatest ("x").
    """
    names, is_paper = LinkFeatures._fields, spec.strategy == "paper"
    pooling = "".join("x" if is_paper or name in GREATEST else "m" for name in names)
    chosen = PAPER if is_paper else (weights or load_weights(bool(spec.model))).links
    return json.encode({"features": names, "pooling": pooling, "weights": chosen})


def training_sample(page: Sketch, is_seed: bool) -> bytes:
    return msgpack.encode(TrainingSample(page.key, msgpack.encode(page), is_seed))


def next_training_at(pages: int) -> int:
    """The page count at which the next learning is due: often at first, then ever more rarely."""
    return pages + min(max(3, pages // (4 if pages < KEPT_SAMPLES else 2)), 2000)


class CrawlScorer:
    """One per worker. `learned` is what `learn` or `teach` has returned."""

    def __init__(
        self, topic: Topic, analyzer: Analyzer, learned: bytes = b"", weights: Weights | None = None
    ) -> None:
        self._topic, self._analyzer = topic, analyzer
        self.threshold = topic.spec.cut_off
        weights = weights or load_weights(bool(topic.spec.model))
        self.model = RelevanceModel(topic, analyzer, weights)
        self._packed, self._learned = b"", Learned()
        self._extractors = Memo(self._extractor, 8)
        self.adopt(learned)

    def assess(
        self,
        document: Document,
        terms: PageTerms,
        arrival: Sequence[float] = (),
        *,
        skip: Container[str] = (),
        keep_going: bool = False,
    ) -> Assessment:
        """Score a page and its links other than `skip`. `keep_going` lifts the tunnelling limit.

        `arrival` has the pooled features of the links that led here; a seed has none.
        """
        linked = any(arrival)
        came = LinkFeatures(*arrival) if linked else LinkFeatures(page=0.5, trail=1.0)
        is_page = not (document.is_listing or document.soft_error)
        page = self.model.sketch(terms, document.title, document.text) if is_page else None
        relevance = self.model.relevance(page, document.url) if page else 0.0
        steps = round(came.trail * TUNNEL) - (linked and not document.is_listing)
        if page and relevance >= min(self.threshold, THRESHOLD):
            steps = TUNNEL
        # A feed or a sitemap passes on what was said for it.
        said = came.page if document.is_listing else relevance
        shared = LinkFeatures(page=said, trail=max(steps, 1) / TUNNEL)
        links = self.score_links(document, terms, shared, skip)
        if self._topic.spec.strategy == "t2s" and not (steps > 0 or keep_going):
            # At the end of a tunnel, only links that name the topic lead on.
            links = [link for link in links if link[1].anchor >= 0.5]
        if page is None:
            return Assessment(0.0, False, links, b"")
        sample, kept = training_sample(page, not linked), self.model.keep(page)
        return Assessment(relevance, relevance >= self.threshold, links, sample, kept)

    def score_links(
        self, document: Document, terms: PageTerms, shared: LinkFeatures, skip: Container[str] = ()
    ) -> list[tuple[str, LinkFeatures]]:
        """`shared` has what the page says for all of them."""
        if self._topic.spec.strategy != "t2s":
            return [(link.url, shared) for link in document.links if link.url not in skip]
        links = self._extractors[terms.language].features(document, shared, terms.counts, skip)
        if not document.unendorsed:
            return links
        return [
            (url, _discounted(features, url, document) if url in document.unendorsed else features)
            for url, features in links
        ]

    def link_chance(self, features: LinkFeatures) -> float:
        """What the frontier makes of a link from one page, before it has seen any yields."""
        weights = PAPER if self._topic.spec.strategy == "paper" else self.model.weights.links
        signals = defaultdict(float, features._asdict(), poor_parents=math.log(2 - features.page))
        return sigmoid(log_odds(weights, signals))

    def fork(self) -> Self:
        """A scorer that can learn in another thread, while this one goes on scoring."""
        other = copy(self)
        other.model, other._extractors = copy(self.model), Memo(other._extractor, 8)
        return other

    def learn(self, samples: Sequence[bytes]) -> bytes:
        """Fold in the samples of all workers since the last call, and return what is learned."""
        new = [msgpack.decode(sample, type=TrainingSample) for sample in samples if sample]
        return self._train(_thinned([*self._learned.samples, *new]), self.model.state.corrections)

    def teach(self, corrections: Sequence[Example]) -> bytes:
        """Learn from all answers so far, and return what is learned."""
        return self._train(self._learned.samples, corrections)

    def adopt(self, learned: bytes) -> None:
        """Take over what any worker has learned."""
        if learned != self._packed:
            self._take(learned, msgpack.decode(learned, type=Learned) if learned else Learned())

    def forget_links(self) -> None:
        """Drop what is cached of anchors and URLs."""
        self._extractors.clear()

    def queries(self, count: int) -> list[str]:
        """New queries for the search engines, best first."""
        return new_queries(self._topic, self.model.state.profile.keywords, self._analyzer)[:count]

    def _train(self, samples: Sequence[TrainingSample], corrections: Sequence[Example]) -> bytes:
        pages = [msgpack.decode(sample.sketch, type=Sketch) for sample in samples]
        seeds = list(compress(pages[:FIRST], (sample.is_seed for sample in samples)))
        learned = Learned(self.model.train(pages, seeds[:MAX_SEEDS], corrections), tuple(samples))
        self._take(msgpack.encode(learned), learned)
        return self._packed

    def _take(self, packed: bytes, learned: Learned) -> None:
        self._packed, self._learned = packed, learned
        self.model.adopt(learned.state)
        if any(other.matcher is not self.model.matcher for other in self._extractors.values()):
            self.forget_links()

    def _extractor(self, language: str) -> LinkFeatureExtractor:
        size = _NAMES if language == self._analyzer.language else _NAMES_ELSEWHERE
        return LinkFeatureExtractor(self.model, language, size)


def _discounted(features: LinkFeatures, url: str, document: Document) -> LinkFeatures:
    is_own = site_of(url) == site_of(document.url)
    return features._replace(page=features.page * (NOFOLLOW_WITHIN if is_own else NOFOLLOW_OUT))


def _thinned(samples: Sequence[TrainingSample]) -> list[TrainingSample]:
    """The first pages, the latest, and an even draw of those between; each text once."""
    distinct: dict[int, TrainingSample] = {}
    for sample in samples:
        distinct.setdefault(sample.key, sample)
    first, rest = list(distinct.values())[:FIRST], list(distinct.values())[FIRST:]
    between = sorted(rest[:-LATEST], key=lambda sample: sample.key)[:BETWEEN]
    return [*first, *between, *rest[-LATEST:]]
