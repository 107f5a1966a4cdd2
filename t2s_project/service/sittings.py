"""Reviews that go on from one request to the next."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from t2s_project.reports.changes import feeds_of
from t2s_project.review.draw import Estimate
from t2s_project.review.questions import AT_A_TIME, Questions
from t2s_project.service.cache import Cache
from t2s_project.service.schemas import FeedChanges
from t2s_project.store.model import Page
from t2s_project.store.store import Store

T = TypeVar("T")

_IDLE_SECONDS = 3600  # after which the next visit is a new sitting
_GROWTH = 1.1  # of the crawl, from which its new pages are asked about too


class Sitting:
    """The questions of `t2s review`. Answers are read from the store, wherever they were given."""

    def __init__(self, store: Store, crawl: str) -> None:
        self._store, self._crawl = store, crawl
        self.topic, self.began = store.crawl(crawl).topic, time.time()
        self.deletions, self.used = store.deletions, self.began
        self.feeds, self.newest = feeds_of(store, crawl), max(store.ids(crawl), default=0)
        self._history: dict[int, str] = {}
        self._asked: list[Page] = []
        self._renew()

    def question(self) -> tuple[Page, str] | None:
        """The page to ask about, and a passage of it. It stays until it is answered or skipped."""
        while (page := next(filter(self._is_open, self._asked), None)) is None:
            if not self._ask_more():
                return None
        return page, self._questions.passage(page)

    def record(self, page: int, answer: str) -> None:
        self._history.pop(page, None)
        self._history |= {} if answer == "undo" else {page: answer}

    def history(self) -> dict[int, str]:
        """Yes, no or skip by page, the latest last. A verdict may have been changed elsewhere."""
        said = {page: self._verdict(self._store.page(page)) for page in self._history}
        return {
            page: "skip" if verdict is None else "yes" if verdict else "no"
            for page, verdict in said.items()
            if verdict is not None or self._history[page] == "skip"
        }

    def _is_open(self, page: Page) -> bool:
        return self._history.get(page.id) != "skip" and self._verdict(page) is None

    def _verdict(self, page: Page) -> bool | None:
        return self._store.correction(page).on_topic

    def _ask_more(self) -> bool:
        size = self._store.count(self._crawl)
        if size > _GROWTH * self._size:
            self._renew()
        for page in self._own:
            said = self._verdict(page)
            self._questions.withdraw(page) if said is None else self._questions.note(page, said)
        if not (pages := self._questions.next_pages(AT_A_TIME)) and size > self._size:
            self._renew()
            return True
        self._own += pages
        self._asked += pages
        return bool(pages)

    def _renew(self) -> None:
        self._size = self._store.count(self._crawl)
        self._questions = Questions(self._store, self._crawl)
        self._own: list[Page] = []  # those that these questions have brought up


class Reviews:
    """One sitting for each crawl. They have a thread of their own, as their store needs."""

    def __init__(self, data: Path) -> None:
        self._data, self._thread = data, ThreadPoolExecutor(1, "t2s-review")
        self._sittings: dict[str, Sitting] = {}
        self.answering = threading.Lock()  # an undo must see the answer before it whole
        self.effects = Cache[tuple[FeedChanges, Estimate | None]](8)

    def within(self, crawl: str, work: Callable[[Sitting], T]) -> T:
        return self._thread.submit(lambda: work(self._sitting(crawl))).result()

    @cached_property
    def _store(self) -> Store:
        return Store.open(self._data)

    def _sitting(self, crawl: str) -> Sitting:
        store, now = self._store, time.time()
        self._sittings = {
            name: sitting
            for name, sitting in self._sittings.items()
            if now < sitting.used + _IDLE_SECONDS and sitting.deletions == store.deletions
        }
        if crawl not in self._sittings or self._sittings[crawl].topic != store.crawl(crawl).topic:
            self._sittings[crawl] = Sitting(store, crawl)
        self._sittings[crawl].used = now
        return self._sittings[crawl]
