"""The item that passes through the pipelines."""

from typing import Self

from scrapy import Field, Item

from t2s_project.frontier.messages import Lease
from t2s_project.store.view import iso_time
from t2s_project.worker.analysis import ScoredPage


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
    def of(cls, page: ScoredPage, lease: Lease) -> Self:
        """With all that is known before the pipelines."""
        return cls(
            url=lease.url,
            title=page.document.title,
            text=page.document.text,
            language=page.language,
            fetched_at=iso_time(page.fetched_at),
            relevance=round(page.assessment.relevance, 4),
            on_topic=page.assessment.on_topic,
            found_via=lease.via,
            depth=lease.depth,
            extra={},
        )

    def __repr__(self) -> str:
        return f"<PageItem {self.get('url')}>"  # Scrapy logs items, and the text is long
