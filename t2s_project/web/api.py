"""The JSON API. Each docstring is the operation's description in the OpenAPI schema."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Annotated, Any, Literal, TypeVar
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from t2s_project.errors import InputError, Outdated
from t2s_project.export.feeds import FORMATS, ExportSummary
from t2s_project.service import decisions, lifecycle, pages, requests, reviewing, schemas, topics
from t2s_project.service.corpus import PageOrder, StoredCorpus
from t2s_project.service.data_folder import API_TIMEOUT, UNTIL_DONE, DataFolder, Latest
from t2s_project.service.rejudging import why_outdated
from t2s_project.sitemap.formats import dot_lines, html_lines, records, xml_parts
from t2s_project.sitemap.model import SiteMap
from t2s_project.store.model import Selection
from t2s_project.terminal import some
from t2s_project.web import metrics
from t2s_project.web.rendering import PageNumber, Served, address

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
Precondition = Annotated[requests.Precondition, Query()]


def _require(folder: Served, name: str, seen: Precondition) -> None:
    lifecycle.require(folder, name, seen)


CONDITIONAL = [Depends(_require)]


@router.get("/api/search", tags=["Search"])
def search_pages(
    folder: Served, asked: Annotated[requests.Search, Query()]
) -> schemas.SearchResults:
    """The best pages of all crawls, with snippets and the number of matches in each cluster."""
    return folder.search(asked)


@router.post("/api/topics", tags=["Crawls"])
def preview_topic(folder: Served, order: requests.TopicOrder) -> schemas.TopicPreview:
    """How a query is understood. Nothing is fetched or stored."""
    return topics.preview(topics.compiled(folder.data, order))


@router.get("/api/crawls", tags=["Crawls"])
def list_crawls(folder: Served) -> list[schemas.Crawl]:
    """Every crawl of the data folder."""
    return lifecycle.all_crawls(folder, API_TIMEOUT)


@router.post("/api/crawls", status_code=201, tags=["Crawls"])
def start_crawl(folder: Served, order: requests.CrawlOrder, response: Response) -> schemas.Crawl:
    """Start a `t2s crawl` process. With neither seeds nor engines, it asks the default engines.

    A taxonomy and the ontologies are files in the data folder.
    """
    name = lifecycle.start(folder, order)
    response.headers["location"] = address("api", "crawls", name)
    return lifecycle.one_crawl(folder, name)


@router.get("/api/crawls/{name}", tags=["Crawls"])
def get_crawl(folder: Served, name: str) -> schemas.Crawl:
    """A crawl's state, counts, queue, workers, engines, errors and notes."""
    return lifecycle.noted_crawl(folder, name)


@router.delete("/api/crawls/{name}", status_code=204, tags=["Crawls"])
def delete_crawl(folder: Served, name: str, seen: Precondition) -> None:
    """Delete a crawl that is not running, with its pages, corrections and queue, for good."""
    lifecycle.delete(folder, name, seen)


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


@router.post("/api/crawls/{name}/pause", tags=["Crawls"], dependencies=CONDITIONAL)
def pause_crawl(folder: Served, name: str) -> schemas.Crawl:
    """Make the workers wait. A crawl that has none stays as it is."""
    lifecycle.steer(folder, name, "paused")
    return get_crawl(folder, name)


@router.post("/api/crawls/{name}/resume", tags=["Crawls"], dependencies=CONDITIONAL)
def resume_crawl(
    folder: Served, name: str, order: requests.RunOrder | None = None
) -> schemas.Crawl:
    """Let the workers go on. If there are none, start one, with any options that are given."""
    lifecycle.resume(folder, name, order or requests.RunOrder())
    return get_crawl(folder, name)


@router.post("/api/crawls/{name}/stop", tags=["Crawls"], dependencies=CONDITIONAL)
def stop_crawl(folder: Served, name: str) -> schemas.Crawl:
    """End the run. The crawl can be resumed."""
    lifecycle.stop(folder, name)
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
    """Proposed additions to the ontology, each with its evidence and your decision.

    They come from the 2,000 most relevant pages.
    """
    with folder.corpus(name) as corpus:
        return _ready(folder, name, decisions.proposals(folder, corpus, API_TIMEOUT))


@router.put("/api/crawls/{name}/suggestions/{key}", tags=["Results"], dependencies=CONDITIONAL)
def decide_suggestion(
    folder: Served, name: str, key: str, order: requests.DecisionOrder
) -> schemas.Proposal:
    """Accept, reject or edit the suggestion with this id, or open it again."""
    with folder.corpus(name) as corpus:
        return decisions.decide(folder, corpus, [key], order)[0]


@router.put("/api/crawls/{name}/suggestions", tags=["Results"], dependencies=CONDITIONAL)
def decide_suggestions(
    folder: Served, name: str, order: requests.DecisionsOrder
) -> list[schemas.Proposal]:
    """The same for many at once."""
    with folder.corpus(name) as corpus:
        return decisions.decide(folder, corpus, order.ids, order)


@router.post(
    "/api/crawls/{name}/suggestions/undo",
    status_code=204,
    tags=["Results"],
    dependencies=CONDITIONAL,
)
def undo_decisions(folder: Served, name: str) -> None:
    """Take back the latest decision or edit, however many suggestions it was for."""
    with folder.corpus(name) as corpus:
        decisions.undo(folder, corpus)


@router.get("/api/crawls/{name}/sitemap", tags=["Results"], responses=NOT_READY)
def get_site_map(folder: Served, name: str, host: str = "") -> list[schemas.MapNode]:
    """The inferred hierarchy of the stored pages of HOST or HOST:PORT; by default, the largest.

    It holds the 1,000 with the shallowest URLs at most.
    """
    return list(map(schemas.MapNode.model_validate, records(_ready_map(folder, name, host))))


@router.get("/metrics", tags=["Monitoring"], response_class=PlainTextResponse)
def get_metrics(folder: Served) -> Response:
    """Every crawl's figures, for Prometheus."""
    crawls = lifecycle.all_crawls(folder, API_TIMEOUT)
    return Response(metrics.exposition(crawls), media_type=metrics.MEDIA_TYPE)


@router.put("/api/pages/{number}/correction", tags=["Teaching"])
def correct_page(
    folder: Served, number: PageNumber, order: requests.CorrectionOrder, seen: Precondition
) -> schemas.CorrectedPage:
    """Mark a page and its copies on or off topic, or move them. Pages like them follow."""
    with folder.corpus_with(number) as corpus:
        lifecycle.require(folder, corpus.crawl, seen)
        pages.correct(corpus, number, order)
        return pages.corrected_page(folder, corpus, number)


@router.delete("/api/pages/{number}/correction", tags=["Teaching"])
def forget_correction(
    folder: Served, number: PageNumber, seen: Precondition
) -> schemas.CorrectedPage:
    """Leave the page to the scores again."""
    with folder.corpus_with(number) as corpus:
        lifecycle.require(folder, corpus.crawl, seen)
        pages.correct(corpus, number, None)
        return pages.corrected_page(folder, corpus, number)


@router.get("/api/crawls/{name}/review", tags=["Teaching"])
def get_review(folder: Served, name: str) -> schemas.Review:
    """The page whose verdict would teach the crawl most, and what the answers have changed."""
    with folder.corpus(name) as corpus:
        return pages.review(folder, corpus)


@router.get("/api/crawls/{name}/answers", tags=["Teaching"])
def list_answers(
    folder: Served,
    name: str,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[schemas.StoredAnswer]:
    """The yeses and noes that count: those of reviews, the latest first, and then the others."""
    with folder.corpus(name) as corpus:
        return pages.answers(corpus, limit, offset)


@router.put("/api/crawls/{name}/review/{number}", tags=["Teaching"], dependencies=CONDITIONAL)
def answer_question(
    folder: Served, name: str, number: PageNumber, order: requests.AnswerOrder
) -> schemas.Review:
    """Answer for the page with this id, and get the next question."""
    with folder.corpus(name) as corpus:
        reviewing.answer(corpus, number, order.answer)
        return pages.review(folder, corpus)


@router.post("/api/crawls/{name}/rejudge", tags=["Teaching"], responses=NOT_READY)
def rejudge_crawl(folder: Served, name: str, order: requests.RejudgeOrder) -> schemas.Rejudgement:
    """Judge the stored pages again under another subject or cut-off, without fetching."""
    try:
        found = lifecycle.rejudge(folder, name, order).result(API_TIMEOUT)
    except TimeoutError:
        raise _not_ready() from None
    if found.dry_run and not order.dry_run:
        raise Outdated(f"{why_outdated(order.preview or '', found.preview)}. Make another.")
    return found


@downloads.get("/export", responses={200: {"content": {"application/zip": {}}}})
def download_feeds(
    folder: Served, name: str, order: Annotated[requests.ExportOrder, Query()], request: Request
) -> Response:
    """The folder that `t2s export` writes, as a ZIP file. With no page, `NO-PAGES.txt` says why."""
    for field in ("use", "page_language", "cluster"):  # else only the last would count
        if len(set(request.query_params.getlist(field))) > 1:
            raise InputError(f"Give {field} once.", field)
    with folder.corpus(name) as corpus:
        return feeds_archive(corpus, order, may_be_empty=True)


@downloads.get("/report.html", responses={200: {"content": {"text/html": {}}}})
def download_report(folder: Served, name: str, everything: Everything = False) -> Response:
    """What `t2s report` writes."""
    with folder.corpus(name) as corpus:
        html = corpus.report(everything)
    return Response(html, headers=_attachment(f"{name}-report.html"), media_type="text/html")


@downloads.get("/ontology.ttl", responses={200: {"content": {"text/turtle": {}}}})
def download_ontology(folder: Served, name: str) -> Response:
    """The crawl's ontology with the accepted suggestions."""
    with folder.corpus(name) as corpus:
        turtle = decisions.ontology(folder, corpus)
    return Response(turtle, headers=_attachment(f"{name}.ttl"), media_type="text/turtle")


@downloads.get("/sitemap.{format}", responses=NOT_READY)
def download_site_map(
    folder: Served, name: str, format: Literal["xml", "html", "dot"], host: str = ""
) -> Response:
    """A site map in the sitemaps.org protocol, as a page of its own, or for Graphviz."""
    lines, media_type = _MAPS[format]
    text = "\n".join(lines(_ready_map(folder, name, host)))  # type: ignore[operator]
    return Response(text, headers=_attachment(f"sitemap.{format}"), media_type=media_type)


def feeds_archive(
    corpus: StoredCorpus, order: requests.ExportOrder, may_be_empty: bool
) -> Response:
    if order.chunks and order.format in FORMATS and not FORMATS[order.format].has_rows:
        raise InputError("Chunks are rows, so they need JSON Lines, CSV or Parquet.", "chunks")
    with TemporaryDirectory(prefix="t2s-") as scratch:
        out, since = Path(scratch, corpus.crawl), order.since.strip() or None
        chosen = order.model_dump(exclude={"format", "since"}, exclude_defaults=True)
        done = corpus.export(out, order.format, since=since, **chosen)
        if not done.pages:
            why = f"There is nothing to export: {_why_empty(done, order)}."
            if not may_be_empty:
                raise InputError(why)
            (out / "NO-PAGES.txt").write_text(f"{why}\n", "utf-8")
        # It has no name on disk, so a download that breaks off leaves nothing behind.
        file = TemporaryFile()  # noqa: SIM115 (`_blocks` closes it)
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for path in filter(Path.is_file, sorted(out.rglob("*"))):
                archive.write(path, path.relative_to(scratch))
    headers = _attachment(f"{corpus.crawl}-{order.format}.zip")
    headers["content-length"] = str(file.tell())
    return StreamingResponse(_blocks(file), headers=headers, media_type="application/zip")


def _why_empty(done: ExportSummary, order: requests.ExportOrder) -> str:
    if since := order.since.strip():
        return f"no page of the feeds has changed since {since!r}"
    if done.barred:
        return f"it leaves out {done.barred_pages()}"
    if done.left_out and (order.cluster or order.min_relevance or order.published_since):
        return f"none of the {some(done.left_out, 'page')} meets all of those conditions"
    if done.left_out:
        wanted = "an article on topic" if done.other_kinds else "on topic"
        wanted += " in those languages" if order.page_language else ""
        return f"none of the {some(done.left_out, 'page')} is {wanted}"
    return "the crawl has stored no page"


def _attachment(name: str) -> dict[str, str]:
    """The header that makes a browser save the answer under this name."""
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(2**20):
            yield block


def _ready_map(folder: DataFolder, name: str, host: str) -> SiteMap:
    with folder.corpus(name) as corpus:
        return _ready(folder, name, folder.site_map(corpus, host, API_TIMEOUT))


def _not_ready() -> HTTPException:
    return HTTPException(202, "It is being worked out. Ask again.", {"retry-after": "2"})


def _ready(folder: DataFolder, name: str, found: Latest[T]) -> T:
    """While a crawl runs no result is up to date for long, so then the latest will do."""
    if found.value is None or not (found.current or lifecycle.is_at_work(folder, name)):
        raise _not_ready()
    return found.value
