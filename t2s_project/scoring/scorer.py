"""A crawl's judgement: how relevant a page is, what it says for its links, and what is learned.

The frontier adds what the links' neighbours have yielded.
"""

import math
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from copy import copy
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct, json, msgpack
from msgspec.structs import replace

from t2s_project.config.spec import THRESHOLD, TopicSpec
from t2s_project.knowledge.analyzer import LONGEST_TEXT, Analyzer
from t2s_project.page.document import Document, Link
from t2s_project.page.limits import MAX_LINKS
from t2s_project.page.urls import host_of, is_front_page, site_of
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.topic.feedback import Example
from t2s_project.scoring.topic.model import Topic
from t2s_project.scoring.topic.relevance import RelevanceModel, TopicState
from t2s_project.scoring.topic.sections import url_words
from t2s_project.scoring.topic.sites import FRONT_PAGES, site_name
from t2s_project.scoring.topic.sketch import Sketch, with_members
from t2s_project.scoring.topic.summary import new_queries
from t2s_project.scoring.weights import Linear, Weights, load_weights, log_odds
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms, Tokens
from t2s_project.text.vectors import vectors_in

ANCHOR_LENGTH = 160  # characters of an anchor
AROUND = 120  # characters on either side of an anchor, within its block
LONGEST_BLOCK = 20_000  # characters that are searched for the anchor
MANY_LINKS = 3000

TUNNEL = 8  # off-topic pages in a row whose links are still followed
# How much of a page's relevance speaks for a `nofollow` link. Many sites mark every outside link.
NOFOLLOW_WITHIN, NOFOLLOW_OUT = 0.5, 0.9
# The samples that are kept: the first, which anchor the topic; some between; and the latest.
FIRST, BETWEEN, LATEST = 100, 200, 100
KEPT_SAMPLES = FIRST + BETWEEN + LATEST
MAX_SEEDS = 50
# Log-odds for a link that many pages have and that names some of the topic. It is set by hand: such
# a link seldom leads to a good page, but may open a whole site, which the fit does not see.
SITE_WIDE = 0.45
NAMED_SITE = 0.5  # set by hand: the least promise of a page whose site is named for the topic
PAPER: Linear = {"bias": -4.0, "page": 8.0}  # as published, a link has its best page's score
_NAMES, _NAMES_ELSEWHERE = 30_000, 3000  # cached for the crawl's language, and for another
_WORD = re.compile(r"[^\W\d]+")


class LinkFeatures(NamedTuple):
    """Each runs from 0 to 1. The frontier stores them in this order."""

    page: float = 0.0  # the linking page's promise
    block: float = 0.0  # the words around the anchor mean what the topic does
    crowd: float = 0.0  # the linking page has many links
    anchor: float = 0.0  # the anchor, or the end of the URL, names something under the topic
    below: float = 0.0  # the link stays in or under the linking page's folder
    path: float = 0.0  # the words of the URL's whole path mean what the query does
    trail: float = 0.0  # 1 on an on-topic page, and less with each off-topic page since


# Over the pages that link to a URL, these count by their greatest value, and the rest by the mean.
GREATEST = ("anchor", "below", "trail")


class Target(Struct, gc=False):
    """What a URL itself says."""

    naming: float  # by its last step
    path: str  # the words of all its steps
    nearness: float | None = None  # their cosine with the query, once it is worked out


class LinkFeatureExtractor:
    """Reads links in one language. What it knows of a word or a name is worked out once."""

    def __init__(self, model: RelevanceModel, language: str, size: int) -> None:
        self._model, self._language, self.matcher = model, language, model.matcher
        self._namings = Memo(self._naming, size)
        self._targets = Memo(self._target, size)

    def features(
        self, document: Document, shared: LinkFeatures, page: Tokens | None, skip: Container[str]
    ) -> list[tuple[str, LinkFeatures]]:
        """`shared` has what is the same for all the page's links, and `page` is its text."""
        if not (links := [link for link in document.links if link.url not in skip]):
            return []
        targets = [self._targets[link.url] for link in links]
        # Navigation, footers and adverts have no words around their links.
        placed = [n for n, link in enumerate(links) if not document.blocks[link.block].noise]
        read = self._read(document, [links[n] for n in placed], targets, page)
        around = dict(zip(placed, read, strict=True))
        crowd = min(math.log(len(document.links), MANY_LINKS), 1.0)
        folder = document.url.partition("?")[0].rpartition("/")[0] + "/"
        is_deep, found = folder.count("/") > 3, []
        for n, (link, target) in enumerate(zip(links, targets, strict=True)):
            naming = max(self._namings[link.anchor[:ANCHOR_LENGTH]], target.naming)
            below = float(is_deep and link.url.startswith(folder))
            own = around.get(n, 0.0), crowd, naming, below, target.nearness or 0.0
            found.append((link.url, LinkFeatures(shared.page, *own, shared.trail)))
        return found

    def _read(
        self, document: Document, links: list[Link], targets: list[Target], page: Tokens | None
    ) -> list[float]:
        """How near to the topic the words around each link are. New targets get their nearness.

        A window is a slice of the page's own tokens. Only blocks outside the main text are read.
        """
        model, new = self._model, [target for target in targets if target.nearness is None]
        if not (links or new):
            return []
        tokens = page or model.analyzer.tokens("", self._language)
        added, first = [target.path for target in new], len(tokens.lines) - 1
        own = document.text.split("\n") if links and len(document.text) <= LONGEST_TEXT else []
        lines = dict(zip(own, range(1, first), strict=False))  # line 0 is the title
        windows = [(line, 0.0, 1.0) for line in range(first, first + len(new))]
        for link in links:
            if (text := document.blocks[link.block].text) not in lines:
                lines[text] = first + len(added)
                added.append(text[:LONGEST_BLOCK].replace("\n", " "))
            length = len(text) if lines[text] < first else min(len(text), LONGEST_BLOCK)
            windows.append((lines[text], *_window(text, link, length)))
        if added:
            tokens = tokens.followed_by(model.analyzer.tokens("\n".join(added), self._language))
        counted = model.sketcher.counted(tokens.dictionary, tokens.ids, self._language)
        tokens = tokens.select(counted)
        vectors = vectors_in(self._language).of_spans(tokens, *tokens.spans(windows))
        cosines = (vectors[: len(new)] @ model.meaning.alternatives.T).tolist()
        for target, row in zip(new, cosines, strict=True):
            target.nearness = max(0.0, *row)
        return list(np.maximum(vectors[len(new) :] @ model.direction, 0).tolist())

    def _target(self, url: str) -> Target:
        folders, last = url_words(url)
        if not (folders or last):  # a front page has no words but those of its host
            last = " ".join(_WORD.findall(host_of(url).removeprefix("www.").rpartition(".")[0]))
        folders, last = self.matcher.unglued(folders), self.matcher.unglued(last)
        return Target(self._namings[last], f"{folders} {last}")

    def _naming(self, text: str) -> float:
        """How surely an anchor, or the last words of a URL, name something under the topic."""
        analyzer, language = self._model.analyzer, self._language
        terms = [
            term
            for term in analyzer.terms(text, language)
            if term in self.matcher.terms or analyzer.is_plain(term, language)
        ]
        return self.matcher.naming(with_members(terms, language))


def _window(block: str, link: Link, length: int) -> tuple[float, float]:
    """The anchor and what is around it, as shares of the block's first `length` characters."""
    place = max(block.find(link.anchor, 0, LONGEST_BLOCK), 0)
    start, stop = place - AROUND, place + min(len(link.anchor), ANCHOR_LENGTH) + AROUND
    return (start / length if start > 0 else 0), (stop / length if stop < length else 1)


class Assessment(Struct, frozen=True):
    relevance: float
    on_topic: bool
    links: list[tuple[str, LinkFeatures]]
    sample: bytes  # a TrainingSample; empty when the page teaches nothing
    sketch: bytes = b""  # for `RelevanceModel.restore`
    promise: float = 0.0  # what it says for its links and its folder: its relevance, or more


class TrainingSample(Struct, frozen=True, array_like=True):
    key: int  # the sketch's
    sketch: bytes  # packed, since most of a long crawl's are never opened
    is_seed: bool
    url: str = ""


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
    fitted = (weights or load_weights(bool(spec.model))).links
    chosen = PAPER if is_paper else fitted | {"site_wide": SITE_WIDE}
    return json.encode({"features": names, "pooling": pooling, "weights": chosen})


def training_sample(page: Sketch, is_seed: bool, url: str = "") -> bytes:
    return msgpack.encode(TrainingSample(page.key, msgpack.encode(page), is_seed, url))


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
        promise = relevance
        if page and self._topic.spec.strategy == "t2s":
            promise += (1 - relevance) * NAMED_SITE * self.model.sections.site_naming(page)
        # A feed or a sitemap passes on what was said for it.
        said = came.page if document.is_listing else promise
        shared = LinkFeatures(page=said, trail=max(steps, 1) / TUNNEL)
        links = self.score_links(document, terms, shared, skip)
        if self._topic.spec.strategy == "t2s" and not (steps > 0 or keep_going):
            # At the end of a tunnel, only links that name the topic lead on.
            links = [link for link in links if link[1].anchor >= 0.5]
        if page is None:
            return Assessment(0.0, False, links, b"")
        sample, kept = training_sample(page, not linked, document.url), self.model.keep(page)
        return Assessment(relevance, relevance >= self.threshold, links, sample, kept, promise)

    def score_links(
        self, document: Document, terms: PageTerms, shared: LinkFeatures, skip: Container[str] = ()
    ) -> list[tuple[str, LinkFeatures]]:
        """`shared` has what the page says for all of them."""
        if self._topic.spec.strategy != "t2s":
            return [(link.url, shared) for link in document.links if link.url not in skip]
        if len(document.links) > MAX_LINKS:  # a sitemap; all its vectors at once would be too many
            half = len(document.links) // 2
            parts = document.links[:half], document.links[half:]
            halves = (replace(document, links=part) for part in parts)
            return [link for part in halves for link in self.score_links(part, terms, shared, skip)]
        extractor = self._extractors[terms.language]
        links = extractor.features(document, shared, terms.counts.tokens, skip)
        if not document.unendorsed:
            return links
        return [
            (url, _discounted(features, url, document) if url in document.unendorsed else features)
            for url, features in links
        ]

    def link_chance(self, features: LinkFeatures) -> float:
        """What the frontier makes of a link from one page, before it has seen any yields."""
        weights = PAPER if self._topic.spec.strategy == "paper" else self.model.weights.links
        return sigmoid(log_odds(weights, defaultdict(float, features._asdict())))

    def fork(self) -> Self:
        """A scorer that can learn in another thread, while this one goes on scoring."""
        other = copy(self)
        other.model, other._extractors = copy(self.model), Memo(other._extractor, 8)
        return other

    def learn(self, samples: Sequence[bytes]) -> bytes:
        """Fold in the samples of all workers since the last call, and return what is learned."""
        new = [msgpack.decode(sample, type=TrainingSample) for sample in samples if sample]
        kept = _thinned([*self._learned.samples, *new], self.model.state.sites)
        return self._train(kept, self.model.state.corrections)

    def add_sites(self, samples: Sequence[bytes]) -> bytes:
        """Learn only which further sites are about the topic, and return what is learned."""
        old, state = self._learned, self._learned.state
        every = [*old.samples, *(msgpack.decode(new, type=TrainingSample) for new in samples)]
        sites = self.model.sites_among(*_opened(every)) | state.sites
        return self._take(replace(old, state=replace(state, sites=sites)))

    def teach(self, corrections: Sequence[Example]) -> bytes:
        """Learn from all answers so far, and return what is learned."""
        return self._train(self._learned.samples, corrections)

    def adopt(self, learned: bytes) -> None:
        """Take over what any worker has learned."""
        if learned != self._packed:
            self._take(msgpack.decode(learned, type=Learned) if learned else Learned(), learned)

    def forget_links(self) -> None:
        """Drop what is cached of anchors and URLs."""
        self._extractors.clear()

    def queries(self, count: int) -> list[str]:
        """New queries for the search engines, best first."""
        return new_queries(self._topic, self.model.state.profile.keywords, self._analyzer)[:count]

    def _train(self, samples: Sequence[TrainingSample], corrections: Sequence[Example]) -> bytes:
        pages, urls = _opened(samples)
        seeds = list(compress(pages[:FIRST], (sample.is_seed for sample in samples)))
        state = self.model.train(pages, seeds[:MAX_SEEDS], corrections, urls)
        return self._take(Learned(state, tuple(samples)))

    def _take(self, learned: Learned, packed: bytes | None = None) -> bytes:
        self._packed, self._learned = msgpack.encode(learned) if packed is None else packed, learned
        self.model.adopt(learned.state)
        if any(other.matcher is not self.model.matcher for other in self._extractors.values()):
            self.forget_links()
        return self._packed

    def _extractor(self, language: str) -> LinkFeatureExtractor:
        size = _NAMES if language == self._analyzer.language else _NAMES_ELSEWHERE
        return LinkFeatureExtractor(self.model, language, size)


def _discounted(features: LinkFeatures, url: str, document: Document) -> LinkFeatures:
    is_own = site_of(url) == site_of(document.url)
    return features._replace(page=features.page * (NOFOLLOW_WITHIN if is_own else NOFOLLOW_OUT))


def _opened(samples: Sequence[TrainingSample]) -> tuple[list[Sketch], dict[int, str]]:
    """Their sketches, and their URLs by key."""
    pages = [msgpack.decode(sample.sketch, type=Sketch) for sample in samples]
    return pages, {sample.key: sample.url for sample in samples}


def _thinned(samples: Sequence[TrainingSample], rescued: Container[str]) -> list[TrainingSample]:
    """The first pages, the latest, and an even draw of those between; each text once.

    The front pages of the `rescued` sites, and then the latest others, come first in the draw.
    """
    distinct: dict[int, TrainingSample] = {}
    for sample in samples:
        distinct.setdefault(sample.key, sample)
    first, rest = list(distinct.values())[:FIRST], list(distinct.values())[FIRST:]
    fronts = (sample for sample in rest[:-LATEST] if is_front_page(sample.url))
    favoured = set(sorted(fronts, key=lambda s: site_name(s.url) in rescued)[-FRONT_PAGES:])
    between = sorted(rest[:-LATEST], key=lambda s: (s not in favoured, s.key))[:BETWEEN]
    return [*first, *between, *rest[-LATEST:]]
