"""A language model in the place of the person who answers, in a review or beside a crawl."""

import logging
import threading
from collections.abc import Callable
from heapq import nsmallest
from itertools import count
from pathlib import Path
from threading import Event

from t2s_project.clusters.corrections import answers_of, page_sketch
from t2s_project.crawl.endpoint import Endpoint, JudgeError, is_refusal
from t2s_project.crawl.naming import ModelNamer
from t2s_project.errors import InputError, T2SError
from t2s_project.reports.draw import Draw
from t2s_project.scoring.scorer import CrawlScorer
from t2s_project.scoring.topic.feedback import Candidate
from t2s_project.scoring.topic.model import unpack_topic
from t2s_project.scoring.topic.questions import most_telling
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Page
from t2s_project.store.store import Store

BUDGET = 100
MOST_FAILURES = 3  # in a row
MOST_WAITS = 5  # for one question
FIRST_WAIT, LONGEST_WAIT = 1.0, 120.0  # seconds; the first doubles, if a busy server names no time

logger = logging.getLogger(__name__)
# The share of the questions that is due is the share of the pages to this power. Early answers
# steer the most requests, and late ones judge the most pages.
PACE = 0.5
POOL = 300
BATCH = 5
LAST_SHARE = 0.1  # of the questions are on pages drawn at random, for the estimates
GRACE_SECONDS = 10  # that the end of a run waits for the questions that are left
_PAUSE_SECONDS = 0.1


def check_judge(url: str | None, model: str | None, budget: int | None) -> Endpoint | None:
    """The endpoint that the options name, if any. Raises InputError."""
    if url is None and model is None and budget is None:
        return None
    if not (url and model):
        raise InputError("A judge needs both --judge URL and --judge-model NAME.")
    return Endpoint(url, model)


class Judge:
    """Puts questions and keeps the answers. After repeated failures it asks no more."""

    def __init__(
        self,
        endpoint: Endpoint,
        store: Store,
        crawl: str,
        budget: int | None,
        warn: Callable[[str], None],
        is_over: Event | None = None,
    ) -> None:
        self._endpoint, self._store, self._warn = endpoint, store, warn
        self.answers, self.budget = ModelAnswers(store, crawl), budget or BUDGET
        self._is_over, self._failed = is_over or Event(), set[str]()
        self.pending: str | None = None  # the URL that is being asked about
        info, self._failures = store.crawl(crawl), 0
        spec = unpack_topic(info.topic).spec
        self._topic = (
            "; ".join(filter(None, [spec.query, *spec.classes, *spec.concepts])) or info.query
        )

    def questions_left(self) -> int:
        return (
            0
            if self._failures >= MOST_FAILURES
            else max(self.budget - len(self.answers.asked()), 0)
        )

    @property
    def has_failed(self) -> bool:
        """Whether its latest question did."""
        return self._failures > 0

    def passed(self) -> dict[str, bool | None]:
        """By URL, the questions that are not put again: those answered, and this run's failures."""
        return dict.fromkeys(self._failed) | self.answers.asked()

    def describe(self) -> None:
        """Once for a topic, at its first question."""
        if is_refusal(self.answers.description()):  # an earlier release has kept it
            self.answers.describe("")
        if self.questions_left() and not (self.answers.description() or self.answers.asked()):
            self._patiently(lambda: self.answers.describe(self._endpoint.describe(self._topic)))

    def ask(self, page: Page) -> bool | None:
        """None if there is no answer, or the page may not be asked about."""
        if (said := self._patiently(lambda: self._put(page))) is None:
            self._failed.add(page.url)
        return said

    def _put(self, page: Page) -> bool | None:
        """Only what the model itself replies is counted against the budget."""
        text, is_spent = self._store.text(page.id), False
        if not self.answers.claim(page.url, self.budget):
            return None
        self.pending = page.url
        try:
            said, is_spent = self._endpoint.judge(self._topic, page.url, page.title, text), True
        except JudgeError as error:
            is_spent = error.is_answer
            raise
        finally:
            self.pending = None
            if not is_spent:
                self.answers.release(page.url)
        self._failures = 0
        self.answers.set(page.url, said)
        return said

    def _patiently(self, question: Callable[[], bool | None]) -> bool | None:
        """Put it again while the server is busy, after as long as that asks for."""
        for waits in count():
            if self._failures >= MOST_FAILURES or self._is_over.is_set():
                break
            try:
                return question()
            except JudgeError as error:
                if error.wait is None:
                    self._fail(str(error), 1)
                    break
                wait = error.wait or FIRST_WAIT * 2**waits
                if waits < MOST_WAITS and wait <= LONGEST_WAIT:
                    self._warn(f"The judge is busy. It is asked again in {wait:.0f} s.")
                    self._is_over.wait(wait)
                else:
                    self._fail(f"{error}, and is busy for {wait:.0f} s or more", MOST_FAILURES)
        return None

    def _fail(self, reason: str, weight: int) -> None:
        self._failures += weight
        is_last = self._failures >= MOST_FAILURES
        self._warn(f"The judge failed: {reason}.{' Going on without it.' * is_last}")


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
        self._has_begun = False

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

    def namer(self) -> ModelNamer | None:
        """For the clusters, once it has finished; unless the judge is silent or failing."""
        is_well = self._has_begun and self._judge and not self._judge.has_failed
        return ModelNamer(self._endpoint, self._budgets[0], logger.warning) if is_well else None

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
                self._has_begun = True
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
        pool, model = list(self._pool.values()), scorer.model

        def scored(sketch: Sketch, url: str) -> Candidate:
            return Candidate(sketch, model.relevance(sketch, url), url)

        waiting = [scored(sketch, page.url) for page, sketch in pool]
        answered = [scored(e.page, e.url) for e in model.state.corrections if e.is_answer]
        return [pool[n][0] for n in most_telling(waiting, answered, scorer.threshold, count)]
