"""The JSON API. Each docstring is the operation's description in the OpenAPI schema."""

from collections.abc import Iterator
from typing import IO, Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from t2s_project.errors import Outdated
from t2s_project.service import (
    decisions,
    orders,
    pages,
    reviewing,
    schemas,
    starting,
    steering,
    topics,
)
from t2s_project.service.archives import Archive, feeds_archive
from t2s_project.service.background import PATIENT, UNTIL_DONE, Latest
from t2s_project.service.corpus import PageOrder
from t2s_project.service.folder import DataFolder
from t2s_project.sitemap.formats import dot_lines, html_lines, records, xml_parts
from t2s_project.sitemap.model import SiteMap
from t2s_project.store.model import Selection
from t2s_project.web import metrics
from t2s_project.web.views.common import PageNumber, Served, address, attachment

T = TypeVar("T")

router = APIRouter()
downloads = APIRouter(
    prefix="/api/crawls/{name}", tags=["Downloads"], default_response_class=Response
)

NOT_READY: dict[int | str, dict[str, Any]] = {
    202: {"description": "It is being worked out. Ask again after `Retry-After` seconds."}
}
_LISTED_HOSTS = 1000
_MAPS = {
    "xml": (xml_parts, "application/xml"),
    "html": (html_lines, "text/html"),
    "dot": (dot_lines, "text/vnd.graphviz"),
}

Everything = Annotated[bool, Query(alias="all", description="Off-topic and duplicate pages too.")]
Seen = Annotated[orders.Seen, Query()]


def _require(folder: Served, name: str, seen: Seen) -> None:
    steering.require(folder, name, seen)


AS_SEEN = [Depends(_require)]


@router.get("/api/search", tags=["Search"])
def search_pages(folder: Served, asked: Annotated[orders.Search, Query()]) -> schemas.SearchResults:
    """The best pages of all crawls, with snippets and the number of matches in each cluster."""
    return folder.search(asked)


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
    """Start a `t2s crawl` process. With neither seeds nor engines, it asks the default engines.

    A taxonomy and the ontologies are files in the data folder.
    """
    name = starting.start(folder, order)
    response.headers["location"] = address("api", "crawls", name)
    return steering.one_crawl(folder, name)


@router.get("/api/crawls/{name}", tags=["Crawls"])
def get_crawl(folder: Served, name: str) -> schemas.Crawl:
    """A crawl's state, counts, queue, workers, engines and errors."""
    return steering.one_crawl(folder, name)


@router.delete("/api/crawls/{name}", status_code=204, tags=["Crawls"])
def delete_crawl(folder: Served, name: str, seen: Seen) -> None:
    """Delete a crawl that is not running, with its pages, corrections and queue, for good."""
    steering.delete(folder, name, seen)


@router.get("/api/crawls/{name}/figures", tags=["Crawls"])
def get_figures(folder: Served, name: str) -> schemas.CrawlFigures:
    """The harvest curve, and the pages by host and by region."""
    with folder.corpus(name) as corpus:
        figures, _ = folder.figures(corpus, UNTIL_DONE)
    return schemas.CrawlFigures(
        harvest=[schemas.HarvestPoint(**point._asdict()) for point in figures.harvest],
        hosts={host.name: host.pages for host in figures.hosts[:_LISTED_HOSTS]},
        regions={seeds: dict(row) for seeds, row in figures.regions.rows.items()},
    )


@router.post("/api/crawls/{name}/pause", tags=["Crawls"], dependencies=AS_SEEN)
def pause_crawl(folder: Served, name: str) -> schemas.Crawl:
    """Make the workers wait. A crawl that has none stays as it is."""
    steering.steer(folder, name, "paused")
    return get_crawl(folder, name)


@router.post("/api/crawls/{name}/resume", tags=["Crawls"], dependencies=AS_SEEN)
def resume_crawl(folder: Served, name: str, order: orders.RunOrder | None = None) -> schemas.Crawl:
    """Let the workers go on. If there are none, start one, with any options that are given."""
    starting.resume(folder, name, order or orders.RunOrder())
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
    with folder.corpus(name) as corpus:
        return schemas.Cluster.all_of(corpus.clusters(everything))


@router.get("/api/crawls/{name}/pages", tags=["Pages"])
def list_pages(
    folder: Served,
    name: str,
    path: Annotated[tuple[str, ...], Query(description="A cluster: one value a level.")] = (),
    everything: Everything = False,
    order: PageOrder = "relevance",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[schemas.PageRecord]:
    """The records of a cluster and of those below it, without their text."""
    selection = Selection(wanted=not everything, cluster=path)
    with folder.corpus(name) as corpus:
        return pages.page_records(corpus, corpus.pages(selection, order, limit, offset))


@router.get("/api/pages/{number}", tags=["Pages"])
def get_page(folder: Served, number: PageNumber) -> schemas.PageDetails:
    """A page's text, the terms behind its scores, its metadata and the links that led to it."""
    with folder.corpus_with(number) as corpus:
        return pages.page_details(folder, corpus, number)


@router.get("/api/pages/{number}/markdown", tags=["Pages"])
def get_markdown(
    folder: Served,
    number: PageNumber,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1)] = 10**8,
) -> schemas.PageText:
    """A page's main content as Markdown, or some characters of it."""
    with folder.corpus() as corpus:
        return pages.page_text(corpus, corpus.page(number), offset, limit)


@router.get("/api/crawls/{name}/suggestions", tags=["Results"], responses=NOT_READY)
def list_suggestions(folder: Served, name: str) -> list[schemas.Proposal]:
    """Proposed additions to the ontology, each with its evidence and your decision."""
    with folder.corpus(name) as corpus:
        return _ready(folder, name, decisions.proposals(folder, corpus, PATIENT))


@router.put("/api/crawls/{name}/suggestions/{key}", tags=["Results"], dependencies=AS_SEEN)
def decide_suggestion(
    folder: Served, name: str, key: str, order: orders.DecisionOrder
) -> schemas.Proposal:
    """Accept, reject or edit the suggestion with this id, or open it again."""
    with folder.corpus(name) as corpus:
        return decisions.decide(folder, corpus, [key], order)[0]


@router.put("/api/crawls/{name}/suggestions", tags=["Results"], dependencies=AS_SEEN)
def decide_suggestions(
    folder: Served, name: str, order: orders.DecisionsOrder
) -> list[schemas.Proposal]:
    """The same for many at once."""
    with folder.corpus(name) as corpus:
        return decisions.decide(folder, corpus, order.ids, order)


@router.get("/api/crawls/{name}/sitemap", tags=["Results"], responses=NOT_READY)
def get_site_map(folder: Served, name: str, host: str = "") -> list[schemas.MapNode]:
    """The inferred hierarchy of the stored pages of HOST or HOST:PORT; by default, the largest."""
    return list(map(schemas.MapNode.model_validate, records(_ready_map(folder, name, host))))


@router.get("/metrics", tags=["Monitoring"], response_class=PlainTextResponse)
def get_metrics(folder: Served) -> Response:
    """Every crawl's figures, for Prometheus."""
    crawls = steering.all_crawls(folder, PATIENT)
    return Response(metrics.exposition(crawls), media_type=metrics.MEDIA_TYPE)


@router.put("/api/pages/{number}/correction", tags=["Teaching"])
def correct_page(
    folder: Served, number: PageNumber, order: orders.CorrectionOrder, seen: Seen
) -> schemas.CorrectedPage:
    """Mark a page and its copies on or off topic, or move them. Pages like them follow."""
    with folder.corpus_with(number) as corpus:
        steering.require(folder, corpus.crawl, seen)
        pages.correct(corpus, number, order)
        return pages.corrected_page(folder, corpus, number)


@router.delete("/api/pages/{number}/correction", tags=["Teaching"])
def forget_correction(folder: Served, number: PageNumber, seen: Seen) -> schemas.CorrectedPage:
    """Leave the page to the scores again."""
    with folder.corpus_with(number) as corpus:
        steering.require(folder, corpus.crawl, seen)
        pages.forget_correction(corpus, number)
        return pages.corrected_page(folder, corpus, number)


@router.get("/api/crawls/{name}/review", tags=["Teaching"])
def get_review(folder: Served, name: str) -> schemas.Review:
    """The page whose verdict would teach the crawl most, and what the answers have changed."""
    with folder.corpus(name) as corpus:
        return pages.review(folder, corpus)


@router.put("/api/crawls/{name}/review/{number}", tags=["Teaching"], dependencies=AS_SEEN)
def answer_question(
    folder: Served, name: str, number: PageNumber, order: orders.AnswerOrder
) -> schemas.Review:
    """Answer for the page with this id, and get the next question."""
    with folder.corpus(name) as corpus:
        reviewing.answer(corpus, number, order.answer)
        return pages.review(folder, corpus)


@router.post("/api/crawls/{name}/rejudge", tags=["Teaching"], responses=NOT_READY)
def rejudge_crawl(folder: Served, name: str, order: orders.RejudgeOrder) -> schemas.Rejudgement:
    """Judge the stored pages again under another subject or cut-off, without fetching."""
    try:
        found = topics.rejudge(folder, name, order).result(PATIENT)
    except TimeoutError:
        raise _not_ready() from None
    if found.dry_run and not order.dry_run:
        raise Outdated("The crawl or the order has changed since that preview. Make another.")
    return found


@downloads.get("/export", responses={200: {"content": {"application/zip": {}}}})
def download_feeds(
    folder: Served, name: str, order: Annotated[orders.ExportOrder, Query()]
) -> Response:
    """The folder that `t2s export` writes, as a ZIP file. With no page, `NO-PAGES.txt` says why."""
    with folder.corpus(name) as corpus:
        return download(feeds_archive(corpus, order))


@downloads.get("/report.html", responses={200: {"content": {"text/html": {}}}})
def download_report(folder: Served, name: str, everything: Everything = False) -> Response:
    """What `t2s report` writes."""
    with folder.corpus(name) as corpus:
        html = corpus.report(everything)
    return Response(html, headers=attachment(f"{name}-report.html"), media_type="text/html")


@downloads.get("/ontology.ttl", responses={200: {"content": {"text/turtle": {}}}})
def download_ontology(folder: Served, name: str) -> Response:
    """The crawl's ontology with the accepted suggestions."""
    with folder.corpus(name) as corpus:
        turtle = decisions.ontology(folder, corpus)
    return Response(turtle, headers=attachment(f"{name}.ttl"), media_type="text/turtle")


@downloads.get("/sitemap.{format}", responses=NOT_READY)
def download_site_map(
    folder: Served, name: str, format: Literal["xml", "html", "dot"], host: str = ""
) -> Response:
    """A site map in the sitemaps.org protocol, as a page of its own, or for Graphviz."""
    lines, media_type = _MAPS[format]
    text = "\n".join(lines(_ready_map(folder, name, host)))  # type: ignore[operator]
    return Response(text, headers=attachment(f"sitemap.{format}"), media_type=media_type)


def download(archive: Archive) -> Response:
    headers = attachment(archive.name) | {"content-length": str(archive.file.tell())}
    return StreamingResponse(_blocks(archive.file), headers=headers, media_type="application/zip")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(2**20):
            yield block


def _ready_map(folder: DataFolder, name: str, host: str) -> SiteMap:
    with folder.corpus(name) as corpus:
        return _ready(folder, name, folder.site_map(corpus, host, PATIENT))


def _not_ready() -> HTTPException:
    return HTTPException(202, "It is being worked out. Ask again.", {"retry-after": "2"})


def _ready(folder: DataFolder, name: str, found: Latest[T]) -> T:
    """While a crawl runs no result is up to date for long, so then the latest will do."""
    if found.value is None or not (found.current or steering.is_at_work(folder, name)):
        raise _not_ready()
    return found.value
