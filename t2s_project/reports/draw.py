"""Stratified sampling: precision and recall, by answers on random kept and dropped pages.

The draw is the order of a hash of the URL. So it needs no record, and any process makes the same.
"""

from collections.abc import Container
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from t2s_project.clusters.corrections import answers_of
from t2s_project.clusters.overlay import held_out_relevances
from t2s_project.clusters.sample import lot
from t2s_project.store.store import Store

MOST_SKIPPED = 3  # unanswered pages after which later answers no longer count as drawn
JEFFREYS = 0.5  # his prior: half an answer for yes, and half for no
INTERVAL = 0.05, 0.5, 0.95


class Range(Struct, frozen=True):
    """A median, between the ends of its 90% credible interval."""

    low: float
    estimate: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.0%} ({self.low:.0%} to {self.high:.0%})"


class Estimate(Struct, frozen=True):
    """Of the default feeds, against the on-topic pages that were fetched."""

    precision: Range
    recall: Range
    drawn: int  # the answers that it rests on


class PageRelevance(NamedTuple):
    id: int
    url: str
    relevance: float


class _Side(NamedTuple):
    waiting: list[PageRelevance]  # without an answer, in the order of the draw
    drawn: list[bool]


class Draw:
    """An answered page belongs to the side that the other answers put it on."""

    def __init__(self, store: Store, crawl: str, cut_off: float) -> None:
        self.answers = answers_of(store, crawl)
        self.pages = list(map(PageRelevance._make, store.relevances(crawl)))
        self.pages.sort(key=lambda page: lot(page.url))
        held_out = held_out_relevances(store, crawl)
        self._kept, self._dropped = _Side([], []), _Side([], [])
        for page in self.pages:
            is_kept = held_out.get(page.url, page.relevance) >= cut_off
            side = self._kept if is_kept else self._dropped
            if (said := self.answers.get(page.url)) is None:
                side.waiting.append(page)
            elif len(side.waiting) <= MOST_SKIPPED:
                side.drawn.append(said.on_topic)

    def next_page(self, shown: Container[str]) -> PageRelevance | None:
        """From the side that has had fewer, not one of those `shown` since the draw was read."""

        def count(side: _Side) -> int:
            """A page that was shown for another reason is no part of the draw."""
            return len(side.drawn) + len([*takewhile(lambda page: page.url in shown, side.waiting)])

        sides = sorted((self._kept, self._dropped), key=count)
        return next(
            (page for side in sides for page in side.waiting if page.url not in shown), None
        )

    def estimate(self) -> Estimate | None:
        """None until each side has a drawn page with an answer. Answers are taken to be right."""
        sides = self._kept, self._dropped
        yes = sum(self.answers[p.url].on_topic for p in self.pages if p.url in self.answers)
        size = yes + len(self._kept.waiting)
        is_early = any(side.waiting and not side.drawn for side in sides)
        if is_early or not size or not self.answers:
            return None
        chance = np.random.default_rng(0)
        right, missed = (
            len(waiting) * chance.beta(JEFFREYS + sum(drawn), JEFFREYS + drawn.count(False), 4000)
            for waiting, drawn in sides
        )
        shares = (yes + right) / size, (yes + right) / (yes + right + missed)
        precision, recall = (Range(*np.quantile(s, INTERVAL).round(3).tolist()) for s in shares)
        return Estimate(precision, recall, sum(len(side.drawn) for side in sides))
