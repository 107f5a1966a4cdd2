"""A language model in the place of the person who answers."""

from collections.abc import Callable

from msgspec import msgpack

from t2s_project.errors import InputError
from t2s_project.review.endpoint import Endpoint, JudgeError
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Page
from t2s_project.store.store import Store

BUDGET = 100
MOST_FAILURES = 3  # in a row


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
    ) -> None:
        self._endpoint, self._store, self._warn = endpoint, store, warn
        self.answers, self.budget = ModelAnswers(store, crawl), budget or BUDGET
        info, self._failures = store.crawl(crawl), 0
        spec = msgpack.decode(info.topic, type=Topic).spec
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

    def describe(self) -> None:
        """Once for a topic, at its first question."""
        if self.questions_left() and not (self.answers.description() or self.answers.asked()):
            try:
                self.answers.describe(self._endpoint.describe(self._topic))
            except JudgeError as error:
                self._fail(error)

    def ask(self, page: Page) -> bool | None:
        """None if there is no answer, or the page may not be asked about."""
        if self._failures >= MOST_FAILURES or not self.answers.claim(page.url, self.budget):
            return None
        try:
            said = self._endpoint.judge(
                self._topic, page.url, page.title, self._store.text(page.id)
            )
        except JudgeError as error:
            if not error.was_asked:
                self.answers.release(page.url)
            self._fail(error)
            return None
        self._failures = 0
        self.answers.set(page.url, said)
        return said

    def _fail(self, error: JudgeError) -> None:
        self._failures += 1
        is_last = self._failures == MOST_FAILURES
        self._warn(f"The judge failed: {error}.{' Going on without it.' * is_last}")
