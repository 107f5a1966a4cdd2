"""A language model in the place of the person who answers."""

from collections.abc import Callable
from itertools import count
from threading import Event

from t2s_project.errors import InputError
from t2s_project.runner.endpoint import Endpoint, JudgeError, is_refusal
from t2s_project.scoring.topic.model import unpack_topic
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Page
from t2s_project.store.store import Store

BUDGET = 100
MOST_FAILURES = 3  # in a row
MOST_WAITS = 5  # for one question
FIRST_WAIT, LONGEST_WAIT = 1.0, 120.0  # seconds; the first doubles, if a busy server names no time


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
