"""Pseudo-relevance feedback from the crawl's pages: by information gain or `rsi`, and Rocchio.

Every round starts again from the query's own verdicts, never from the last round's, and moves a
page's odds only so far. So the topic cannot drift.
"""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from t2s_project.config.spec import Adaptation
from t2s_project.scoring.arrays import Floats, Numbers
from t2s_project.scoring.topic.sketch import UNIT, Sketch
from t2s_project.text.vectors import Vectors, unit

MAX_TERMS = 4000
MAX_KEYWORDS = 40
FEW_PAGES = 3
MAX_DEVIATIONS = 3.0
ENOUGH_REJECTED = 0.25  # of the pages, for a border to count in full against one
CONTRAST = 0.5  # how much of the off-topic pages' centre a direction avoids
QUERY_SHARE = 0.5  # how much of the query it keeps


class Scale(Struct, frozen=True, array_like=True):
    """Turns a likeness to the on-topic pages into standard deviations from the border."""

    border: float = 0.0
    deviation: float = 1.0
    confidence: float = 0.0  # grows to 1 with the pages of both kinds, and the gap between them
    # A page that was learned from would vouch for itself. By key, this is its likeness to the
    # others alone, which puts early and late pages on one footing.
    own: dict[int, float] = {}
    against: float = 1.0  # how far being unlike the on-topic pages counts, 0 to 1

    def score(self, key: int, likeness: Callable[[], float]) -> float:
        gap = ((self.own[key] if key in self.own else likeness()) - self.border) / self.deviation
        gap = min(max(gap, -MAX_DEVIATIONS), MAX_DEVIATIONS)
        return self.confidence * gap * (self.against if gap < 0 else 1)


class Profile(Struct, frozen=True, array_like=True):
    weights: dict[str, float] = {}
    scale: Scale = Scale()
    keywords: tuple[str, ...] = ()  # the terms that best set the on-topic pages apart


class Contrast(Struct, frozen=True, array_like=True):
    """The on-topic pages' mean embedding, less the others'."""

    vector: tuple[float, ...] = ()
    scale: Scale = Scale()


class Labels:
    """How much each page counts for the topic, and against it. Doubtful ones count for little.

    The query's alternatives have an equal say, or the one with most pages would become the topic.
    """

    def __init__(
        self, pages: Sequence[Sketch], chances: Floats, emphasis: Floats, alternatives: list[int]
    ) -> None:
        self.keys = [page.key for page in pages]
        on, self.off = chances**2 * emphasis, (1 - chances) ** 2 * emphasis
        self.all_on, self.all_off = on.sum() + 1e-3, self.off.sum() + 1e-3
        evened = on / (np.bincount(alternatives, on)[alternatives] + 1)
        self.on = evened * on.sum() / max(evened.sum(), 1e-9)
        self._rejected = np.maximum(1 - 2 * chances, 0) @ emphasis
        # Where the query rejects few pages, the far side of the border is the topic's rarer kinds.
        self._against = float(min(self._rejected / emphasis.sum() / ENOUGH_REJECTED, 1))

    def scale(self, likeness: Floats) -> Scale:
        """Where all pages are on topic, or the two kinds are alike, there is no border to draw."""
        on, off = self.on @ likeness / self.all_on, self.off @ likeness / self.all_off
        deviation = float(likeness.std()) + 1e-3
        confidence = np.prod([n / (n + FEW_PAGES) for n in (self.all_on, self._rejected)])
        confidence *= np.clip((on - off) / deviation, 0, 1)
        own = dict(zip(self.keys, likeness.tolist(), strict=True))
        return Scale(float(on + off) / 2, deviation, float(confidence), own, self._against)

    def direction(self, vectors: Vectors, query: Vectors) -> tuple[float, ...]:
        """Where links should point."""
        shares = self.on / (self.all_on + 1) - CONTRAST * self.off / (self.all_off + FEW_PAGES)
        return tuple(unit(shares @ vectors + QUERY_SHARE * query).tolist())

    def contrast(self, vectors: Vectors) -> Contrast:
        shares = self.on / (self.all_on + 1) - self.off / (self.all_off + 1)
        vector = shares @ vectors
        likeness = vectors @ vector - shares * (vectors**2).sum(axis=1)
        return Contrast(tuple(vector.tolist()), self.scale(likeness))


def adapt(pages: Sequence[Sketch], labels: Labels, method: Adaptation) -> Profile:
    """Weigh every term of the pages by what its presence says about being on topic."""
    columns, vectors = Numbers[str](), [page.vector for page in pages]
    places = np.fromiter(map(columns.__getitem__, chain.from_iterable(vectors)), int)
    values = np.fromiter(chain.from_iterable(map(dict.values, vectors)), float) / UNIT
    rows = np.repeat(np.arange(len(pages)), list(map(len, vectors)))
    if not columns:
        return Profile()
    terms, totals = list(columns), (labels.all_on, labels.all_off)
    on, off = _sums(places, labels.on[rows]), _sums(places, labels.off[rows])
    apart = _sums(places, values * (labels.on / totals[0] - labels.off / totals[1])[rows])
    best = np.argsort(-apart, kind="stable")[:MAX_KEYWORDS]
    keywords = tuple(terms[n] for n in best.tolist() if apart[n] > 0 and on[n] > 0.25)
    if method == "off":
        return Profile(keywords=keywords)
    weigh = information_gain if method == "ig" else information_ratio
    weights = weigh(on, off, *totals)
    others = weigh(on[places] - labels.on[rows], off[places] - labels.off[rows], *totals)
    heaviest = np.argsort(-np.abs(weights), kind="stable")[:MAX_TERMS]
    return Profile(
        dict(zip([terms[n] for n in heaviest.tolist()], weights[heaviest].tolist(), strict=True)),
        labels.scale(_sums(rows, others * values, len(pages))),
        keywords,
    )


def _sums(groups: NDArray[np.int_], values: Floats, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(float)


def information_gain(on: Floats, off: Floats, all_on: float, all_off: float) -> Floats:
    """The root of the share of doubt that a term's presence removes; negative if it is a bad sign.

    `on` and `off` are the pages of each kind that hold the term.
    """
    total, held = all_on + all_off, on + off
    before = _entropy(np.array(all_on / total))
    after = held * _entropy(on / (held + 1e-9))
    after += (total - held) * _entropy((all_on - on) / (total - held + 1e-9))
    gain: Floats = np.sqrt(np.maximum(1 - after / total / before, 0))
    return gain * np.sign(on / all_on - off / all_off)


def information_ratio(on: Floats, off: Floats, all_on: float, all_off: float) -> Floats:
    """The summed relevance of the pages that hold a term, over that of all pages."""
    return on / all_on


def _entropy(chances: Floats) -> Floats:
    p = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.asarray(-p * np.log(p) - (1 - p) * np.log1p(-p))
