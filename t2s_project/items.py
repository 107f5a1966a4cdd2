"""The item that passes through the pipelines."""

from collections.abc import Mapping
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Field, Item

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.store.view import iso_time


class PageItem(Item):
    """A page's record. Its fields are for users, and `page` has the rest: the body, the terms."""

    url = Field()
    title = Field()
    text = Field()
    kind = Field()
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
    opt_outs = Field()
    extra = Field()  # a dictionary for your own pipelines; it is stored and exported

    _page: ScoredPage | None = None

    @classmethod
    def of(cls, page: ScoredPage) -> Self:
        """With all that is known before the pipelines."""
        item = cls(
            url=page.document.url,
            title=page.document.title,
            text=page.document.text,
            language=page.language,
            fetched_at=iso_time(page.fetched_at),
            **verdict_of(page),
            found_via=page.found_via,
            depth=page.depth,
            opt_outs=page.opt_outs,
            extra={},
        )
        item._page = page
        return item

    @classmethod
    def from_other(cls, other: Any, page: ScoredPage) -> Self:
        """For what a pipeline has returned in the item's place. Unknown fields go into `extra`."""
        item, fields = cls.of(page), ItemAdapter(other)
        item.update({name: fields[name] for name in fields if name in cls.fields})
        added = {name: fields[name] for name in fields if name not in cls.fields}
        item["extra"] = added | item.extras()
        return item

    @property
    def page(self) -> ScoredPage | None:
        return self._page

    def extras(self) -> dict[str, Any]:
        """The field `extra` as a dictionary, whatever it was set to."""
        extra = single(self.get("extra")) or {}
        return dict(extra) if isinstance(extra, Mapping) else {"extra": extra}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)  # a deep copy or a pickle has the fields alone

    def __repr__(self) -> str:
        return f"<PageItem {self.get('url')}>"  # Scrapy logs items, and the text is long


def verdict_of(page: ScoredPage) -> dict[str, object]:
    relevance = round(page.assessment.relevance, 4)
    return {
        "kind": page.document.kind,
        "relevance": relevance,
        "on_topic": page.assessment.on_topic,
    }


def single(value: Any) -> Any:
    """An ItemLoader makes a list of each value."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value
