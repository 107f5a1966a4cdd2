"""A judge beside a running crawl. It has a thread of its own, so the crawl never waits for it."""

import logging
import threading
from collections.abc import Callable
from heapq import nsmallest
from pathlib import Path

from t2s_project.clusters.corrections import answers_of, page_sketch
from t2s_project.errors import T2SError
from t2s_project.reports.draw import Draw
from t2s_project.runner.endpoint import Endpoint
from t2s_project.runner.judge import Judge
from t2s_project.scoring.scorer import CrawlScorer
from t2s_project.scoring.topic.feedback import most_telling
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Page
from t2s_project.store.store import Store

logger = logging.getLogger(__name__)
# The share of the questions that is due is the share of the pages to this power. Early answers
# steer the most requests, and late ones judge the most pages.
PACE = 0.5
POOL = 300
BATCH = 5
LAST_SHARE = 0.1  # of the questions are on pages drawn at random, for the estimates
GRACE_SECONDS = 10  # that the end of a run waits for the questions that are left
_PAUSE_SECONDS = 0.1


class Judging(threading.Thread):
    """`scorer` gives a fork of the worker's. `answered` is called after each few answers."""

    def __init__(
        self,
        endpoint: Endpoint,
        place: tuple[Path, str],  # the data folder and the crawl
        budgets: tuple[int | None, int],  # of questions and of pages
        scorer: Callable[[], CrawlScorer],
        answered: Callable[[], object],
    ) -> None:
        super().__init__(name="t2s-judge", daemon=True)
        self._endpoint, (self._data, self._crawl) = endpoint, place
        self._budgets, self._scorer, self._answered = budgets, scorer, answered
        self._is_ending, self._is_over = threading.Event(), threading.Event()
        self._pool: dict[str, tuple[Page, Sketch]] = {}
        self._seen: set[int] = set()
        self._judge: Judge | None = None

    def finish(self, *, is_hurried: bool) -> None:
        """Let it put its last questions, for a few seconds at most."""
        self._is_ending.set()
        self.join(0 if is_hurried else GRACE_SECONDS)
        self._is_over.set()
        if self._judge and (url := self._judge.pending):  # its answer will come too late
            with Store.open(self._data) as store:
                ModelAnswers(store, self._crawl).release(url)
        if self.is_alive() and not is_hurried:
            logger.warning(
                "The judge is slow. `t2s review --judge` puts the questions that are left."
            )

    def run(self) -> None:
        try:
            with Store.open(self._data) as store:
                self._judge = judge = Judge(
                    self._endpoint,
                    store,
                    self._crawl,
                    self._budgets[0],
                    logger.warning,
                    self._is_over,
                )
                judge.describe()
                self._answered()
                while judge.questions_left() and self._ask_some(store, judge):
                    pass
        except T2SError as error:
            logger.warning("The judge has stopped: %s", error)

    def _ask_some(self, store: Store, judge: Judge) -> bool:
        """False when no more will be asked."""
        is_ending, scorer = self._is_ending.is_set(), self._scorer()
        left, last = judge.questions_left(), round(LAST_SHARE * judge.budget)
        self._take_new_pages(store, scorer)
        progress = 1 if is_ending else min(len(self._seen) / self._budgets[1], 1)
        due = int((judge.budget - last) * progress**PACE) - (judge.budget - left)
        pages = self._most_telling(store, judge, scorer, min(due, BATCH)) if due > 0 else []
        if is_ending and not pages:
            drawn = Draw(store, self._crawl, scorer.threshold).next_page(judge.passed())
            pages = [store.page(drawn.id)] if drawn else []
        for page in pages:
            judge.ask(page)
        if pages:
            self._answered()
        elif not is_ending:
            self._is_ending.wait(_PAUSE_SECONDS * (1 + len(self._seen) / 1000))
        return bool(pages or not is_ending) and not self._is_over.is_set()

    def _take_new_pages(self, store: Store, scorer: CrawlScorer) -> None:
        new = [number for number in store.ids(self._crawl) if number not in self._seen]
        self._seen.update(new)
        originals = (p for p in map(store.page, new) if not (p.duplicate_of or p.soft_error))
        for page in nsmallest(POOL, originals, key=lambda p: abs(p.relevance - scorer.threshold)):
            self._pool[page.url] = page, page_sketch(store, store.analysis(page.id), scorer.model)
        if len(self._pool) > 2 * POOL:
            gaps = {url: abs(p.relevance - scorer.threshold) for url, (p, _) in self._pool.items()}
            self._pool = {url: self._pool[url] for url in nsmallest(POOL, gaps, gaps.__getitem__)}

    def _most_telling(
        self, store: Store, judge: Judge, scorer: CrawlScorer, count: int
    ) -> list[Page]:
        for url in (*judge.passed(), *answers_of(store, self._crawl)):
            self._pool.pop(url, None)
        pool = list(self._pool.values())
        now = [(sketch, scorer.model.relevance(sketch, page.url)) for page, sketch in pool]
        return [pool[place][0] for place in most_telling(now, scorer.threshold, count)]
