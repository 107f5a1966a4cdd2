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
from t2s_project.store.model import Analysis, Page, Selection
from t2s_project.store.packing import pack_terms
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


def update_terms(store: Store, crawl: str, knowledge: Knowledge, analyzer: Analyzer) -> None:
    """Derive from their stored text the terms of the pages that are not up to date."""
    if CURRENT_UNTIL not in (options := store.crawl(crawl).options):
        return
    last_id, last_time = options[CURRENT_UNTIL]
    reached, annotations = [last_id, last_time], Annotations(knowledge)
    linked = _linked_documents(store, crawl)

    def derived() -> Iterator[tuple[int, bytes]]:
        for page in store.pages(crawl):
            if page.id > last_id or page.fetched_at > last_time:
                reached[:] = max(reached[0], page.id), max(reached[1], page.fetched_at)
                yield page.id, _derive(store, page, linked[page.url], annotations, analyzer)

    _replace_terms(store, crawl, derived())
    with store.transaction():
        info = store.crawl(crawl)
        store.save_crawl(replace(info, options=info.options | {CURRENT_UNTIL: reached}))


def find_phrases(store: Store, crawl: str, knowledge: Knowledge, old: Topic, new: Topic) -> None:
    """Derive again the terms of the pages that a change of topic may give other terms."""
    info = store.crawl(crawl)
    before, analyzer = old.analyzer(knowledge), new.analyzer(knowledge)
    if (old.spec.language, old.spec.strategy == "paper") != (
        new.spec.language,
        new.spec.strategy == "paper",
    ):
        store.save_crawl(replace(info, options=info.options | {CURRENT_UNTIL: [0, 0]}))
        return
    changed = set(new.phrases).symmetric_difference(old.phrases)
    labels = [text for text in changed if before.terms(text) != analyzer.terms(text)]
    # A phrase can only be where all its words are. A word that was no term leaves no trace.
    traces = [set(before.words(text)) for text in labels]

    def derived() -> Iterator[tuple[int, bytes]]:
        annotations, linked = Annotations(knowledge), _linked_documents(store, crawl)
        for stored in store.analyses(crawl) if traces else ():
            terms = stored.terms()
            is_foreign = terms.language != analyzer.language
            if is_foreign or any(words <= terms.counts.keys() for words in traces):
                page = store.page(stored.id)
                yield page.id, _derive(store, page, linked[page.url], annotations, analyzer)

    _replace_terms(store, crawl, derived())


def _linked_documents(store: Store, crawl: str) -> dict[str, list[Page]]:
    linked = defaultdict(list)
    for document in store.pages(crawl, Selection(rdf=True)):
        linked[document.found_via].append(document)
    return linked


def _derive(
    store: Store, page: Page, linked: list[Page], annotations: Annotations, analyzer: Analyzer
) -> bytes:
    terms = _from_text(store, page.id, page.title, page.language, analyzer)
    for source in (page, *linked):
        terms = with_metadata(terms, _read(store, annotations, source).labels, analyzer)
    return pack_terms(terms)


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
        noted = store.instances(page) if is_workers else None
        pairs.update(
            _read(store, annotations, store.page(page)).instances if noted is None else noted
        )
    for document in store.pages(crawl, Selection(rdf=True)):
        pairs.update(_read(store, annotations, document).instances)
    return sorted(pairs)[:MOST_INSTANCES]


class NameFinder:
    """Adds names of several words to a page's terms. Only a page with their words is read."""

    def __init__(self, store: Store, analyzer: Analyzer, names: Iterable[str]) -> None:
        self._store, self._analyzer, self._names = store, analyzer, list(names)
        self._tables: dict[str, dict[str, dict[str, set[str]]]] = {}

    def terms(self, page: Analysis) -> PageTerms:
        terms = page.terms()
        table = self._table(terms.language or self._analyzer.language)
        wanted = [
            name
            for word in sorted(table.keys() & terms.counts.keys())
            for name, words in table[word].items()
            if name not in terms.counts and terms.counts.keys() >= words
        ]
        if not wanted:
            return terms
        fresh = _from_text(self._store, page.id, page.title, terms.language, self._analyzer)
        found = {name: fresh.counts[name] for name in wanted if name in fresh.counts}
        return replace(terms.raised_to(found), title=fresh.title, lead=fresh.lead)

    def _table(self, language: str) -> dict[str, dict[str, set[str]]]:
        """By its rarest word, each name's term with its words."""
        if language not in self._tables:
            table = self._tables[language] = defaultdict(dict)
            for name in self._names:
                words, term = (
                    self._analyzer.words(name, language),
                    self._analyzer.term(name, language),
                )
                if words and "_" in term:
                    rarest = max(words, key=lambda word: self._analyzer.rarity(word, language))
                    table[rarest][term] = set(words)
        return self._tables[language]


def _from_text(store: Store, page: int, title: str, language: str, analyzer: Analyzer) -> PageTerms:
    document = Document(url="", title=title, text=store.text(page), language=language)
    return analyzer.page_terms(document)


def _read(store: Store, annotations: Annotations, page: Page) -> PageAnnotations:
    headers, body = store.response(page.id)
    if not headers.get("content-type", "").lower().startswith(page.media_type):
        headers = headers | {"content-type": page.media_type}  # servers often mislabel RDF
    return annotations.read(page.url, body, headers)
