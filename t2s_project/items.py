"""The item that passes through the pipelines."""

from typing import Self

from scrapy import Field, Item

from t2s_project.crawl.analysis import Analysis
from t2s_project.crawl.worker import Job


class PageItem(Item):
    """A page record. Its analysis travels with it, but is no field, so it stays out of feeds."""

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

    _job: Job
    _page: Analysis

    @classmethod
    def of(cls, job: Job, page: Analysis) -> Self:
        item = cls(
            url=job.lease.url,
            relevance=round(page.assessment.relevance, 4),
            on_topic=page.assessment.on_topic,
            found_via=job.lease.via,
            depth=job.lease.depth,
            extra={},
        )
        item._job, item._page = job, page
        return item

    @property
    def job(self) -> Job:
        return self._job

    @property
    def page(self) -> Analysis:
        """The body, the parsed document, its terms and its scores."""
        return self._page

    def __repr__(self) -> str:
        return f"<PageItem {self.get('url')}>"  # Scrapy logs items, and the text is long

    def copy(self) -> Self:
        item = super().copy()
        item._job, item._page = self._job, self._page
        return item
