"""The tools that only read. Each docstring is what the agent is told."""

from typing import Annotated

from pydantic import BaseModel, Field

from t2s_project.errors import InputError
from t2s_project.service import pages, steering
from t2s_project.service.background import PATIENT
from t2s_project.service.folder import DataFolder
from t2s_project.service.orders import Line, PageId, Search, validated
from t2s_project.service.schemas import Cluster, Crawl, PageText

CrawlName = Annotated[Line, Field(description="Needed if there are several; see list_crawls.")]


class ShortHit(BaseModel):
    """The part of a page's record that an agent needs to choose it."""

    id: int
    title: str
    url: str
    snippet: str
    crawl: str
    cluster: str
    on_topic: bool
    score: float


class Hits(BaseModel):
    total: int
    more: bool
    by_meaning: Annotated[bool, Field(description="No page has the words; these are near them.")]
    hits: list[ShortHit]


class CrawlSummary(BaseModel):
    name: str
    query: str
    state: str
    pages: int
    on_topic: int


class CrawlList(BaseModel):
    crawls: list[CrawlSummary]


class Clusters(BaseModel):
    clusters: list[Cluster]


class ReadTools:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def search(
        self,
        query: Annotated[str, Field(min_length=1, max_length=2000)],
        crawl: Line = "",
        cluster: Annotated[Line, Field(description="A path, or its unique end.")] = "",
        on_topic: Annotated[bool, Field(description="Only pages on their crawl's topic.")] = False,
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
        offset: Annotated[int, Field(ge=0, le=10_000)] = 0,
    ) -> Hits:
        """Search the stored pages, best first. A "quoted phrase" must occur; a -word must not."""
        names = [chosen_crawl(self._folder, crawl)] if crawl else require_crawls(self._folder)
        if cluster:  # an agent is told of a wrong one, since it sees no list of them
            with self._folder.corpus() as corpus:
                corpus.existing_cluster(cluster, [n for n in names if n in corpus.crawl_names()])
        given = {"q": query, "crawl": [crawl], "cluster": [cluster], "on_topic": on_topic}
        asked = validated(Search, given | {"limit": limit, "offset": offset})
        return Hits.model_validate(self._folder.search(asked).model_dump())

    def read_page(
        self,
        id: PageId | None = None,
        url: Line = "",
        offset: Annotated[int, Field(ge=0)] = 0,
        limit: Annotated[int, Field(ge=1, description="Characters.")] = 20_000,
    ) -> PageText:
        """A stored page as Markdown, by its id or its URL. Go on from `next_offset`, if any."""
        if (id is None) == (not url):
            raise InputError("Give either the page's id or its url.")
        with self._folder.corpus() as corpus:
            page = corpus.page(id) if id else corpus.latest_page_at(url)
            return pages.page_text(corpus, page, offset, limit)

    def list_crawls(self) -> CrawlList:
        """Every crawl, with its subject, its state and its counts of pages."""
        found = steering.all_crawls(self._folder, PATIENT)
        return CrawlList.model_validate({"crawls": [crawl.model_dump() for crawl in found]})

    def list_clusters(self, crawl: CrawlName = "", off_topic_too: bool = False) -> Clusters:
        """A crawl's clusters, each with the number of pages that are filed right there."""
        with self._folder.corpus(chosen_crawl(self._folder, crawl)) as corpus:
            return Clusters(clusters=Cluster.all_of(corpus.clusters(off_topic_too)))

    def status(self, crawl: CrawlName = "") -> Crawl:
        """A crawl's state, counts, queue, engines and errors. Ask again while it is `changing`."""
        return steering.one_crawl(self._folder, chosen_crawl(self._folder, crawl))


def require_crawls(folder: DataFolder) -> list[str]:
    """An agent's client may have started the server in another folder than its user meant."""
    if not (names := steering.crawl_names(folder)):
        raise InputError(f"There is no crawl in {folder.data.absolute()}.")
    return names


def chosen_crawl(folder: DataFolder, name: str) -> str:
    """The named crawl, or else the only one."""
    names = require_crawls(folder)
    if name in names or (not name and len(names) == 1):
        return name or names[0]
    raise InputError(f"Give one of these as the crawl: {', '.join(names)}.")
