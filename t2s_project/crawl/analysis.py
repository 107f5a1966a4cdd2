"""A page against a crawl's topic and knowledge, from its bytes to its record."""

import asyncio
import gc
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from t2s_project.clusters.reanalysis import with_metadata
from t2s_project.crawl.fetch.client import Fetched
from t2s_project.crawl.topic import Definition, unpacked
from t2s_project.knowledge.annotations import Annotations
from t2s_project.page.document import Document
from t2s_project.page.language import unload_identifier
from t2s_project.page.media import is_confined, kept_headers
from t2s_project.page.parse import READER_VERSION, parse_page
from t2s_project.page.rights import SitePolicy, opt_outs
from t2s_project.page.template import Templates
from t2s_project.scoring.filing.filer import Filer, OntologyMatch
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.placement import Placement
from t2s_project.scoring.scorer import Assessment, CrawlScorer
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.model import CrawlInfo
from t2s_project.store.records import Record, pack_body, pack_terms, pack_text
from t2s_project.text.fingerprints import Fingerprint, fingerprint
from t2s_project.text.terms import PageTerms

_LARGE_BYTES = 2**20


@dataclass
class ScoredPage:
    """A parsed page with its relevance and its links' features; later, with its cluster."""

    body: bytes
    headers: Mapping[str, str]
    document: Document
    terms: PageTerms
    assessment: Assessment
    instances: tuple[tuple[str, str], ...] = ()  # that its metadata names
    arrival: Sequence[float] = ()  # the features of the links that led here; a seed has none
    untaught: float | None = None  # as in Record
    fetched_at: float = field(default_factory=time.time)
    found_via: str = "seed"
    depth: int = 0
    duplicate_of: str | None = None
    match: OntologyMatch | None = None
    placement: Placement = field(default_factory=Placement)
    features: bytes = b""  # for the final filing
    site: SitePolicy = field(default_factory=SitePolicy)  # as far as its worker knows it
    record: Record | None = None  # once the pipelines have made it

    @property
    def is_storable(self) -> bool:
        return not (self.document.noindex or self.document.is_listing)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.document, self.terms)

    @property
    def language(self) -> str:
        return self.document.language or self.terms.language

    @property
    def opt_outs(self) -> list[str]:
        return opt_outs(self.document.url, self.headers, self.document.stated, self.site)

    def to_record(self) -> Record:
        """The record of the page as it now stands."""
        document = self.document
        return Record(
            url=document.url,
            fetched_at=self.fetched_at,
            title=document.title,
            language=self.language,
            date=document.date,
            canonical=document.canonical,
            media_type=document.media_type,
            headers=kept_headers(self.headers),
            body=pack_body(self.body),
            text=pack_text(document.text),
            terms=pack_terms(self.terms, self.assessment.sketch, self.features),
            instances=self.instances,
            outlinks=[link.url for link in document.links],
            relevance=self.assessment.relevance,
            untaught=self.untaught,
            on_topic=self.assessment.on_topic,
            soft_error=document.soft_error,
            stand_in=document.stand_in,
            stated=document.stated,
            outline=document.outline,
            kind=document.kind,
            needs_scripts=document.needs_scripts,
            description=document.description,
            placement=self.placement,
            found_via=self.found_via,
            depth=self.depth,
            duplicate_of=self.duplicate_of,
            digest=self.fingerprint.digest,
            reader=READER_VERSION,
            fingerprint=self.fingerprint.packed,
            extra={"truncated": document.truncated} if document.truncated else {},
        )


class PageAnalyzer:
    """A crawl's topic and knowledge, ready to be applied to pages."""

    def __init__(self, definition: Definition, learned: bytes = b"") -> None:
        self._take(definition, learned)
        self._annotations = Annotations(definition.knowledge)
        self._large_page = asyncio.Lock()
        self.templates = Templates({})

    def _take(self, definition: Definition, learned: bytes) -> None:
        self.definition = definition
        self.analyzer = definition.topic.analyzer(definition.knowledge)
        self.scorer = CrawlScorer(definition.topic, self.analyzer, learned)

    def change_topic(self, topic: Topic) -> None:
        """Go on with the topic in its settled language."""
        definition = self.definition._replace(topic=topic)
        if topic.spec == self.definition.topic.spec:
            self.definition = definition
        else:
            self._take(definition, b"")
            vars(self).pop("filer", None)

    @classmethod
    def for_crawl(cls, info: CrawlInfo) -> Self:
        """That of a stored crawl."""
        return cls(unpacked(info.topic, info.knowledge), info.learned)

    @cached_property
    def filer(self) -> Filer:
        """Built at the first page, so that the first request need not wait for it."""
        knowledge, topic = self.definition
        return Filer(knowledge, self.analyzer, strategy=topic.spec.strategy, model=topic.spec.model)

    def is_for(self, info: CrawlInfo) -> bool:
        """False once `recluster` has changed the stored crawl."""
        return unpacked(info.topic, info.knowledge) == self.definition

    def forget_texts(self) -> None:
        """The final filing needs the memory, and reads no text or links."""
        self.templates = Templates(self.templates.stored)
        self.analyzer.forget_words()
        self.scorer.forget_links()
        unload_identifier()
        gc.collect()

    async def parse(self, fetched: Fetched) -> Document:
        """Large pages, gzip, PDF and DOCX are parsed in a thread, in turn. Raises PageError."""
        url, headers, body = fetched
        cutter = self.templates.learn_and_cut
        if len(body) < _LARGE_BYTES and not (is_confined(body) or body.startswith(b"\x1f\x8b")):
            return parse_page(url, body, headers, cutter)
        async with self._large_page:
            return await asyncio.to_thread(parse_page, url, body, headers, cutter)

    def terms_of(self, document: Document) -> PageTerms:
        return self.analyzer.page_terms(document)

    def analyse(
        self,
        document: Document,
        body: bytes,
        headers: Mapping[str, str],
        arrival: Sequence[float] = (),
        skip: Container[str] = (),
        keep_going: bool = False,
        terms: PageTerms | None = None,
    ) -> ScoredPage:
        """Score a parsed page, and its links other than `skip`, against the topic.

        `terms` are those of its text, if they have been counted.
        """
        stated, model = self._annotations.read(document.url, body, headers), self.scorer.model
        terms = terms or self.terms_of(document)
        terms = with_metadata(terms, stated.labels, self.analyzer)
        assessment = self.scorer.assess(document, terms, arrival, skip=skip, keep_going=keep_going)
        page = ScoredPage(body, headers, document, terms, assessment, stated.instances, arrival)
        if model.state.feedback.terms and (sketch := model.restore(assessment.sketch)):
            odds, limit = model.score(sketch, document.url)
            page.untaught = sigmoid(odds) * limit
        return page

    def annotated(
        self, terms: PageTerms, url: str, body: bytes, headers: Mapping[str, str]
    ) -> PageTerms:
        """The terms, with what a response's valid RDF metadata names. A repeat adds nothing."""
        return with_metadata(
            terms, self._annotations.read(url, body, headers).labels, self.analyzer
        )

    def revise(self, page: ScoredPage, title: str, text: str, language: str) -> None:
        """Give the page another title, text or language. Its links keep their features."""
        page.document = replace(page.document, title=title, text=text, language=language)
        if outline := page.document.outline:
            page.document = replace(page.document, outline=replace(outline, is_edited=True))
        new = self.analyse(replace(page.document, links=()), page.body, page.headers, page.arrival)
        page.terms, page.untaught, page.match = new.terms, new.untaught, None
        page.assessment = replace(new.assessment, links=page.assessment.links)
        vars(page).pop("fingerprint", None)

    def file(self, page: ScoredPage) -> Placement:
        """Give the page its cluster, from itself alone."""
        match = page.match or self.filer.match(page.terms)
        page.placement, page.features = self.filer.file(page.terms, match)
        return page.placement

    def record(
        self, url: str, body: bytes, headers: Mapping[str, str], found_via: str
    ) -> Record | None:
        """All stages at once, for a page outside a crawl; None if it is not to be stored.

        Raises PageError.
        """
        document = parse_page(url, body, headers, self.templates.cut)
        page = self.analyse(document, body, headers, (), {link.url for link in document.links})
        page.found_via = found_via
        self.file(page)
        return page.to_record() if page.is_storable else None
