"""The JSON API. Each docstring is the operation's description in the OpenAPI schema."""

from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import PlainTextResponse

from t2s_project.reports.sitemap_formats import records
from t2s_project.service import (
    decisions,
    deleting,
    orders,
    pages,
    schemas,
    starting,
    steering,
    topics,
)
from t2s_project.service.cache import Cached
from t2s_project.service.folder import PATIENT, Folder
from t2s_project.service.searching import Search, search
from t2s_project.sitemap.model import SiteMap
from t2s_project.store.model import Selection
from t2s_project.store.reader import Order
from t2s_project.web import metrics
from t2s_project.web.views.common import PageNumber, Served, address

T = TypeVar("T")

router = APIRouter()

NOT_READY: dict[int | str, dict[str, Any]] = {
    202: {"description": "It is being worked out. Ask again after `Retry-After` seconds."}
}
_LISTED_HOSTS = 1000

Everything = Annotated[bool, Query(alias="all", description="Off-topic and duplicate pages too.")]
Seen = Annotated[orders.Seen, Query()]


def _require(folder: Served, name: str, seen: Seen) -> None:
    steering.require(folder, name, seen)


AS_SEEN = [Depends(_require)]


@router.get("/api/search", tags=["Search"])
def search_pages(folder: Served, asked: Annotated[Search, Query()]) -> schemas.SearchResults:
    """The best pages of all crawls, with snippets and the number of matches in each cluster."""
    return search(folder, asked)


@router.post("/api/topics", tags=["Crawls"])
def preview_topic(folder: Served, order: orders.TopicOrder) -> schemas.TopicPreview:
    """How a query is understood. Nothing is fetched or stored."""
    return topics.preview(topics.compiled(folder.data, order))


@router.get("/api/crawls", tags=["Crawls"])
def list_crawls(folder: Served) -> list[schemas.Crawl]:
    """Every crawl of the data folder."""
    return steering.all_crawls(folder, PATIENT)


@router.post("/api/crawls", status_code=201, tags=["Crawls"])
def start_crawl(folder: Served, order: orders.CrawlOrder, response: Response) -> schemas.Crawl:
    """Start a `t2s crawl` process. With neither seeds nor engines, it asks the default engines."""
    name = starting.start(folder, order)
    response.headers["location"] = address("api", "crawls", name)
    return steering.one_crawl(folder, name, PATIENT)


@router.get("/api/crawls/{name}", tags=["Crawls"])
def get_crawl(folder: Served, name: str) -> schemas.Crawl:
    """A crawl's state, counts, queue, workers, engines and errors."""
    return steering.one_crawl(folder, name, PATIENT)


@router.delete("/api/crawls/{name}", status_code=204, tags=["Crawls"])
def delete_crawl(folder: Served, name: str, seen: Seen) -> None:
    """Delete a crawl that is not running, with its pages, corrections and queue, for good."""
    deleting.delete(folder, name, seen)


@router.get("/api/crawls/{name}/figures", tags=["Crawls"])
def get_figures(folder: Served, name: str) -> schemas.CrawlFigures:
    """The harvest curve, and the pages by host and by region."""
    figures, _ = folder.figures(name)
    return schemas.CrawlFigures(
        harvest=[schemas.HarvestPoint(**point._asdict()) for point in figures.harvest],
        hosts={host.name: host.pages for host in figures.hosts[:_LISTED_HOSTS]},
        regions={seeds: dict(row) for seeds, row in figures.regions.rows.items()},
    )


@router.post("/api/crawls/{name}/pause", tags=["Crawls"], dependencies=AS_SEEN)
def pause_crawl(folder: Served, name: str) -> schemas.Crawl:
    """Make the workers wait. A crawl that has none stays as it is."""
    steering.pause(folder, name)
    return get_crawl(folder, name)


@router.post("/api/crawls/{name}/resume", tags=["Crawls"], dependencies=AS_SEEN)
def resume_crawl(folder: Served, name: str, order: orders.RunOrder | None = None) -> schemas.Crawl:
    """Let the workers go on. If there are none, start one, with any options that are given."""
    steering.resume(folder, name, order or orders.RunOrder())
    return get_crawl(folder, name)


@router.post("/api/crawls/{name}/stop", tags=["Crawls"], dependencies=AS_SEEN)
def stop_crawl(folder: Served, name: str) -> schemas.Crawl:
    """End the run. The crawl can be resumed."""
    steering.stop(folder, name)
    return get_crawl(folder, name)


@router.get("/api/crawls/{name}/clusters", tags=["Pages"])
def list_clusters(
    folder: Served, name: str, everything: Everything = False
) -> list[schemas.Cluster]:
    """The clusters that hold pages, in path order."""
    return pages.clusters(folder, name, everything)


@router.get("/api/crawls/{name}/pages", tags=["Pages"])
def list_pages(
    folder: Served,
    name: str,
    path: Annotated[tuple[str, ...], Query(description="A cluster: one value a level.")] = (),
    everything: Everything = False,
    order: Order = "relevance",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[schemas.PageRecord]:
    """The records of a cluster and of those below it, without their text."""
    selection = Selection(wanted=not everything, cluster=path)
    with folder.store(name) as store:
        found = store.pages(name, selection, order=order, limit=limit, offset=offset)
        return pages.page_records(store, name, found)


@router.get("/api/pages/{number}", tags=["Pages"])
def get_page(folder: Served, number: PageNumber) -> schemas.PageDetails:
    """A page's text, the terms behind its scores, its metadata and the links that led to it."""
    return pages.page_details(folder, number)


@router.get("/api/pages/{number}/markdown", tags=["Pages"])
def get_markdown(
    folder: Served,
    number: PageNumber,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1)] = 10**8,
) -> schemas.PageText:
    """A page's main content as Markdown, or some characters of it."""
    return pages.page_text(folder, number, offset, limit)


@router.get("/api/crawls/{name}/suggestions", tags=["Results"], responses=NOT_READY)
def list_suggestions(folder: Served, name: str) -> list[schemas.Proposal]:
    """Proposed additions to the ontology, each with its evidence and your decision."""
    return _ready(folder, name, decisions.proposals(folder, name, PATIENT))


@router.put("/api/crawls/{name}/suggestions/{key}", tags=["Results"], dependencies=AS_SEEN)
def decide_suggestion(
    folder: Served, name: str, key: str, order: orders.DecisionOrder
) -> schemas.Proposal:
    """Accept, reject or edit the suggestion with this id, or open it again."""
    return decisions.decide(folder, name, [key], order)[0]


@router.put("/api/crawls/{name}/suggestions", tags=["Results"], dependencies=AS_SEEN)
def decide_suggestions(
    folder: Served, name: str, order: orders.DecisionsOrder
) -> list[schemas.Proposal]:
    """The same for many at once."""
    return decisions.decide(folder, name, order.ids, order)


@router.get("/api/crawls/{name}/sitemap", tags=["Results"], responses=NOT_READY)
def get_site_map(folder: Served, name: str, host: str = "") -> list[schemas.MapNode]:
    """The inferred hierarchy of the stored pages of HOST or HOST:PORT; by default, the largest."""
    return list(map(schemas.MapNode.model_validate, records(ready_map(folder, name, host))))


@router.get("/metrics", tags=["Monitoring"], response_class=PlainTextResponse)
def get_metrics(folder: Served) -> Response:
    """Every crawl's figures, for Prometheus."""
    crawls = steering.all_crawls(folder, PATIENT)
    return Response(metrics.exposition(crawls), media_type=metrics.MEDIA_TYPE)


def ready_map(folder: Folder, name: str, host: str) -> SiteMap:
    return _ready(folder, name, folder.site_map(name, host, PATIENT))


def not_ready() -> HTTPException:
    return HTTPException(202, "It is being worked out. Ask again.", {"retry-after": "2"})


def _ready(folder: Folder, name: str, found: Cached[T]) -> T:
    """While a crawl runs no result is up to date for long, so then the latest will do."""
    if found.value is None or not (found.current or steering.is_at_work(folder, name)):
        raise not_ready()
    return found.value
