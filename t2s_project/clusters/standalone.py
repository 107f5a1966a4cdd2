"""Pages that belong to no crawl, filed together the way a crawl's are."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec.structs import replace

from t2s_project.clusters.explanation import explain_filing
from t2s_project.page.document import Document
from t2s_project.scoring.filing.explanation import Explanation
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store.model import CrawlInfo, Page
from t2s_project.store.records import Record, pack_terms, pack_text
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import DuplicateIndex, fingerprint

_CRAWL = "classify"


class StandaloneDocument(NamedTuple):
    """A parsed page, and when it was fetched or last changed."""

    document: Document
    fetched_at: float
    headers: dict[str, str] = {}  # those that say what may be done with it


class Filed(NamedTuple):
    """With no query, the taxonomy is the topic: `page.relevance` is the topical score."""

    page: Page
    text: str
    explanation: Explanation | None


def file_standalone(
    pages: Iterable[StandaloneDocument], filer: Filer, *, explain: bool = False
) -> Iterator[Filed]:
    """In the order given. The pages wait in a temporary store, so any number fit in memory."""
    with TemporaryDirectory(prefix="t2s-") as data, Store.open(Path(data), create=True) as store:
        store.save_crawl(CrawlInfo(_CRAWL, ""))
        store.add(_CRAWL, _records(pages, filer))
        if store.count(_CRAWL) > 1 or filer.model:  # or there is nothing to learn from
            from t2s_project.clusters.refile import file_afresh  # its SciPy is slow to import

            file_afresh(store, _CRAWL, filer)
        for page in store.pages(_CRAWL):
            placement = page.placement
            explanation = (
                explain_filing(store, page, store.terms(page.id), filer) if explain else None
            )
            fits = placement.path[0] != UNSORTED and placement.grown < len(placement.path)
            judged = replace(page, relevance=placement.scores.topical, on_topic=fits)
            yield Filed(judged, store.text(page.id), explanation)


def _records(pages: Iterable[StandaloneDocument], filer: Filer) -> Iterator[Record]:
    duplicates = DuplicateIndex()
    for document, fetched_at, headers in pages:
        terms = filer.analyzer.page_terms(document)
        mark = fingerprint(document, terms)
        placement, features = filer.file(terms, filer.match(terms))
        yield Record(
            url=document.url,
            fetched_at=fetched_at,
            title=document.title,
            language=document.language,
            date=document.date,
            canonical=document.canonical,
            headers=headers,
            stated=document.stated,
            text=pack_text(document.text),
            terms=pack_terms(terms, features=features),
            placement=placement,
            outlinks=[link.url for link in document.links],
            soft_error=document.soft_error,
            kind=document.kind,
            duplicate_of=duplicates.find_original(document.url, mark),
            digest=mark.digest,
            fingerprint=mark.packed,
        )
