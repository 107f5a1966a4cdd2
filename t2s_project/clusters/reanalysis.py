"""A stored page's terms under knowledge other than that which it was crawled with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.annotations import Annotations, PageAnnotations
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.model import CrawlInfo, Page, Response, Selection
from t2s_project.store.records import Record, pack_terms, stored_terms
from t2s_project.store.store import Store
from t2s_project.text.terms import PageTerms

# In CrawlInfo.options, once a crawl has other knowledge than its workers: the last id and fetch
# time whose terms are up to date. A resumed crawl goes on adding pages with the old terms.
CURRENT_UNTIL = "terms_current_until"
METADATA_MENTIONS = 3  # an author's own statement counts as this many mentions in the text
MOST_INSTANCES = 5000

_BATCH = 500


def with_metadata(terms: PageTerms, labels: Iterable[str], analyzer: Analyzer) -> PageTerms:
    """The terms with what a page's metadata names. Applying it twice adds nothing."""
    named = [term for label in labels for term in analyzer.terms(label, terms.language)]
    return terms.raised_to(dict.fromkeys(named, METADATA_MENTIONS))


class TermReader:
    """Derives the terms of a crawl's pages from their text, their metadata and linked RDF."""

    def __init__(self, store: Store, crawl: str, knowledge: Knowledge, analyzer: Analyzer) -> None:
        self._store, self._analyzer, self._annotations = store, analyzer, Annotations(knowledge)
        self._linked = defaultdict(list)
        for document in store.pages(crawl, Selection(rdf=True)):
            self._linked[document.found_via].append(document)

    def packed(self, page: Page) -> bytes:
        text, response = self._store.text(page.id), self._store.response(page.id)
        labels = stored_terms(self._store.analysis(page.id).packed_terms).labels
        return pack_terms(replace(self.of_parts(page, text, response), labels=labels))

    def of_parts(self, page: Page | Record, text: str, response: Response) -> PageTerms:
        document = Document(url="", title=page.title, text=text, language=page.language)
        terms = self._analyzer.page_terms(document)
        linked = ((rdf, self._store.response(rdf.id)) for rdf in self._linked.get(page.url, ()))
        for source in ((page, response), *linked):
            terms = with_metadata(terms, _read(self._annotations, *source).labels, self._analyzer)
        return terms


def with_stale_terms(info: CrawlInfo) -> CrawlInfo:
    """The next final filing will derive the terms of all its pages."""
    return replace(info, options=info.options | {CURRENT_UNTIL: [0, 0]})


def update_terms(store: Store, crawl: str, knowledge: Knowledge, analyzer: Analyzer) -> None:
    """Derive from their stored text the terms of the pages that are not up to date."""
    if CURRENT_UNTIL not in (options := store.options(crawl)):
        return
    last_id, last_time = options[CURRENT_UNTIL]
    reached, reader = [last_id, last_time], TermReader(store, crawl, knowledge, analyzer)

    def derived() -> Iterator[tuple[int, bytes]]:
        for page in store.pages(crawl):
            if page.id > last_id or page.fetched_at > last_time:
                reached[:] = max(reached[0], page.id), max(reached[1], page.fetched_at)
                yield page.id, reader.packed(page)

    _replace_terms(store, crawl, derived())
    with store.transaction():
        info = store.crawl(crawl)
        store.save_crawl(replace(info, options=info.options | {CURRENT_UNTIL: reached}))


def find_phrases(store: Store, crawl: str, knowledge: Knowledge, old: Topic, new: Topic) -> None:
    """Derive again the terms of the pages that a change of topic may give other terms."""
    before, analyzer = old.analyzer(knowledge), new.analyzer(knowledge)
    was_paper, is_paper = (topic.spec.strategy == "paper" for topic in (old, new))
    if old.spec.language != new.spec.language or was_paper != is_paper:
        store.save_crawl(with_stale_terms(store.crawl(crawl)))
        return
    changed = set(new.phrases).symmetric_difference(old.phrases)
    labels = [text for text in changed if before.terms(text) != analyzer.terms(text)]
    # A phrase can only be where all its words are. A word that was no term leaves no trace.
    traces = [set(before.words(text)) for text in labels]

    def derived() -> Iterator[tuple[int, bytes]]:
        reader = TermReader(store, crawl, knowledge, analyzer)
        for stored in store.analyses(crawl) if traces else ():
            terms = stored.terms()
            is_foreign = terms.language != analyzer.language
            if is_foreign or any(words <= terms.counts.keys() for words in traces):
                yield stored.id, reader.packed(store.page(stored.id))

    _replace_terms(store, crawl, derived())


def _replace_terms(store: Store, crawl: str, pending: Iterator[tuple[int, bytes]]) -> None:
    while batch := list(islice(pending, _BATCH)):
        store.replace_terms(crawl, batch)


def found_instances(
    store: Store, crawl: str, sample: Iterable[int], knowledge: Knowledge
) -> list[tuple[str, str]]:
    """The (name, class IRI) pairs in the metadata of the sample and of linked RDF documents."""
    annotations = Annotations(knowledge)
    pairs: set[tuple[str, str]] = set()
    is_workers = CURRENT_UNTIL not in store.options(crawl)  # they have had this knowledge
    for page in sample:
        if (noted := store.instances(page) if is_workers else None) is None:
            noted = [*_read(annotations, store.page(page), store.response(page)).instances]
        pairs.update(noted)
    for document in store.pages(crawl, Selection(rdf=True)):
        pairs.update(_read(annotations, document, store.response(document.id)).instances)
    return sorted(pairs)[:MOST_INSTANCES]


def _read(annotations: Annotations, page: Page | Record, response: Response) -> PageAnnotations:
    headers, body = response
    if not headers.get("content-type", "").lower().startswith(page.media_type):
        headers = headers | {"content-type": page.media_type}  # servers often mislabel RDF
    return annotations.read(page.url, body, headers)
