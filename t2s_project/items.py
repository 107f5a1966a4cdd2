"""The item that passes through the pipelines."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Field, Item

from t2s_project.store.view import iso_time
from t2s_project.worker.analysis import ScoredPage

# A pipeline may return any object in the item's place, even one without the URL. So the page goes
# with the task that takes its item through the pipelines.
_page: ContextVar[ScoredPage | None] = ContextVar("page", default=None)


class PageItem(Item):
    """A page's record. A pipeline may turn it into anything that ItemAdapter reads."""

    url = Field()
    title = Field()
    text = Field()
    language = Field()
    fetched_at = Field()
    relevance = Field()
    on_topic = Field()
    cluster = Field()
    scores = Field()
    concepts = Field()
    found_via = Field()
    depth = Field()
    duplicate_of = Field()
    extra = Field()  # a dictionary for your own pipelines; it is stored and exported

    @classmethod
    def of(cls, page: ScoredPage) -> Self:
        """With all that is known before the pipelines."""
        return cls(
            url=page.document.url,
            title=page.document.title,
            text=page.document.text,
            language=page.language,
            fetched_at=iso_time(page.fetched_at),
            **verdict_of(page),
            found_via=page.found_via,
            depth=page.depth,
            extra={},
        )

    def __repr__(self) -> str:
        return f"<PageItem {self.get('url')}>"  # Scrapy logs items, and the text is long


def verdict_of(page: ScoredPage) -> dict[str, object]:
    return {"relevance": round(page.assessment.relevance, 4), "on_topic": page.assessment.on_topic}


@contextmanager
def processing(page: ScoredPage | None) -> Iterator[None]:
    """Meanwhile, the item in this task's pipelines is that of this page."""
    earlier = _page.set(page)
    try:
        yield
    finally:
        _page.reset(earlier)


def page_of(item: object) -> ScoredPage | None:
    """For a pipeline: the page that its item stands for, if it does for one."""
    return _page.get() if ItemAdapter.is_item(item) else None


def put(item: Any, **values: object) -> None:
    """Set the fields that the item's type has."""
    fields = ItemAdapter(item)
    for name, value in values.items():
        with suppress(KeyError, AttributeError):
            fields[name] = value
