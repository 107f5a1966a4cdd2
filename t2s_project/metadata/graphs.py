"""The metadata of a stored crawl: one graph per page, read again from the stored bodies."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from t2s_project.knowledge.annotations import Checker, PageDescription, Validity
from t2s_project.knowledge.load import load_knowledge, unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.rdf.extract import extract
from t2s_project.knowledge.rdf.triples import TYPE, Triple
from t2s_project.store.model import Page, Selection
from t2s_project.store.store import Store


class PageGraph(NamedTuple):
    """What a page and the RDF documents that it links to state."""

    url: str
    triples: list[Triple]
    problems: list[str]  # the parts that could not be read


class Finding(NamedTuple):
    """One kind of fault, over a crawl."""

    verdict: str
    term: str  # the class or property; for "unreadable", the reason
    triples: int
    pages: int
    example: str


def crawl_knowledge(store: Store, crawl: str) -> Knowledge:
    """The taxonomy and ontologies that the crawl was filed under."""
    packed = store.crawl(crawl).knowledge
    return unpack(packed) if packed else load_knowledge()


def page_graphs(
    store: Store, crawl: str, *, wanted: bool = False, most: int | None = None
) -> Iterator[PageGraph]:
    """The graphs in URL order, of all pages or of the `most` relevant.

    `wanted` keeps to the pages that are on topic and no duplicates.
    """
    linked: dict[str, list[Page]] = defaultdict(list)
    for document in store.pages(crawl, Selection(rdf=True), order="url"):
        has_page = store.has(crawl, document.found_via)
        linked[document.found_via if has_page else document.url].append(document)
    selection = Selection(wanted=wanted)
    pages: Iterable[Page]
    if most is None:
        pages = store.pages(crawl, selection, order="url")
    else:
        best = store.pages(crawl, selection, order="relevance", limit=min(most, sys.maxsize))
        pages = sorted(best, key=lambda page: page.url)
    for page in pages:
        yield _graph(store, page.url, [page, *linked.pop(page.url, ())])
    if not wanted and most is None:  # seeds that are RDF, and documents whose page was not kept
        yield from (_graph(store, url, documents) for url, documents in linked.items())


def _graph(store: Store, url: str, records: list[Page]) -> PageGraph:
    triples: list[Triple] = []
    problems: list[str] = []
    for record in records:
        headers, body = store.response(record.id)
        if not headers.get("content-type", "").lower().startswith(record.media_type):
            headers = headers | {"content-type": record.media_type}  # servers often mislabel RDF
        found = extract(record.url, body, headers, blank=f"p{record.id}")
        triples += found.triples
        problems += found.problems
    return PageGraph(url, list(dict.fromkeys(triples)), problems)


@dataclass
class Audit:
    """Checks graphs as they pass, and keeps the tally."""

    checker: Checker
    pages: int = 0  # with metadata
    verdicts: Counter[Validity] = field(default_factory=Counter)
    _findings: dict[tuple[str, str], Finding] = field(default_factory=dict)

    def checked(self, graphs: Iterable[PageGraph], only_valid: bool = False) -> Iterator[PageGraph]:
        """The graphs that hold triples; with `only_valid`, just the triples that pass."""
        for graph in graphs:
            judged = PageDescription(graph.triples, self.checker).verdicts()
            self._tally(graph, judged)
            kept = [triple for triple, verdict in judged if verdict == "valid" or not only_valid]
            if kept:
                yield graph._replace(triples=kept)

    def findings(self) -> list[Finding]:
        """The faults so far, the most widespread first."""
        return sorted(self._findings.values(), key=lambda f: (-f.pages, -f.triples, f.term))

    def _tally(self, graph: PageGraph, judged: list[tuple[Triple, Validity]]) -> None:
        self.pages += bool(judged)
        self.verdicts.update(verdict for _, verdict in judged)
        faults = Counter(("unreadable", problem) for problem in graph.problems)
        for (_, predicate, value), verdict in judged:
            if verdict != "valid":
                is_class = predicate == TYPE and isinstance(value, str)
                faults[verdict, str(value) if is_class else predicate] += 1
        for key, count in faults.items():
            old = self._findings.get(key) or Finding(*key, 0, 0, graph.url)
            triples = old.triples + (0 if key[0] == "unreadable" else count)
            self._findings[key] = old._replace(triples=triples, pages=old.pages + 1)
