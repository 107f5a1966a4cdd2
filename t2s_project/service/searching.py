"""A search as the page, the API and the OpenSearch feed ask and answer it."""

import time
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, model_validator

from t2s_project.search.model import Filters
from t2s_project.search.records import hit_record
from t2s_project.service.folder import Folder
from t2s_project.service.orders import Line, Lines
from t2s_project.service.schemas import Cluster, Hit, SearchResults
from t2s_project.store.times import parse_time
from t2s_project.text.languages import check_language


class Search(BaseModel):
    """The parameters of a search's address. An empty filter is none."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    q: Annotated[str, Field(max_length=2000)] = ""
    """Any text; a "quoted phrase" must occur, and a -word must not."""
    crawl: Lines = []
    cluster: Lines = []
    """A path such as `Science/Biology`; it takes in the clusters below it."""
    host: Lines = []
    """A host name; it takes in its subdomains."""
    language: Lines = []
    after: Line = ""
    """A date (2026-03-01) or a duration ago (7d)."""
    before: Line = ""
    on_topic: bool = False
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    offset: Annotated[int, Field(ge=0, le=10_000)] = 0

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, object]) -> dict[str, object]:
        """An OpenSearch client leaves blank what it does not know."""
        return {name: value for name, value in given.items() if value != ""}

    def filters(self) -> Filters:
        return Filters(
            crawls=tuple(filter(None, self.crawl)),
            clusters=tuple(filter(None, self.cluster)),
            hosts=tuple(host.lower() for host in self.host if host),
            languages=tuple(check_language(code) for code in self.language if code),
            after=parse_time(self.after, time.time()) if self.after else None,
            before=parse_time(self.before, time.time()) if self.before else None,
            on_topic=self.on_topic,
        )


def search(folder: Folder, asked: Search) -> SearchResults:
    results = folder.search(asked.q, asked.filters(), asked.limit, asked.offset)
    hits = []
    if results.hits:
        with folder.store() as store:
            hits = [
                Hit(**hit_record(store, hit, rank), id=hit.page.id, marks=list(hit.snippet.marks))
                for rank, hit in enumerate(results.hits, asked.offset + 1)
            ]
    clusters = [Cluster(path=list(path), pages=n) for path, n in results.clusters.items()]
    return SearchResults(
        query=asked.q,
        total=results.total,
        more=results.more,
        by_meaning=results.by_meaning,
        hits=hits,
        clusters=clusters,
    )
