"""The way of one page, from its bytes to its record. Each stage runs once."""

import gc
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from t2s_project.clusters.reanalysis import with_metadata
from t2s_project.crawl.definition import Definition, unpacked
from t2s_project.knowledge.annotations import Annotations
from t2s_project.page.document import Document
from t2s_project.page.duplicates import Fingerprint, fingerprint
from t2s_project.page.language import unload_identifier
from t2s_project.page.parse import parse_page
from t2s_project.scoring.filing.filer import Filer, OntologyMatch
from t2s_project.scoring.placement import Placement
from t2s_project.scoring.scorer import Assessment, CrawlScorer
from t2s_project.scoring.topic.model import Topic
from t2s_project.store.model import CrawlInfo
from t2s_project.store.packing import pack_body, pack_terms, pack_text
from t2s_project.store.records import Record
from t2s_project.text.terms import PageTerms


@dataclass
class Analysis:
    """A page on its way. The pipelines fill in what the middleware leaves open."""

    body: bytes
    headers: Mapping[str, str]
    document: Document
    terms: PageTerms
    assessment: Assessment
    fetched_at: float = field(default_factory=time.time)
    match: OntologyMatch | None = None
    placement: Placement = field(default_factory=Placement)
    record: Record | None = None
    loss: str = ""  # the error that cost it its record; the URL is then listed as failed

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.document)

    def to_record(self, found_via: str) -> Record:
        """The record of the page as it now stands."""
        document = self.document
        return Record(
            url=document.url,
            fetched_at=self.fetched_at,
            title=document.title,
            language=document.language or self.terms.language,
            date=document.date,
            canonical=document.canonical,
            media_type=document.media_type,
            headers=dict(self.headers),
            body=pack_body(self.body),
            text=pack_text(document.text),
            terms=pack_terms(self.terms),
            outlinks=[link.url for link in document.links],
            relevance=self.assessment.relevance,
            on_topic=self.assessment.on_topic,
            soft_error=document.soft_error,
            placement=self.placement,
            found_via=found_via,
            digest=self.fingerprint.digest,
            extra={"truncated": document.truncated} if document.truncated else {},
        )


class Analyst:
    """A crawl's topic and knowledge, ready to be applied to pages."""

    def __init__(self, definition: Definition, learned: bytes = b"") -> None:
        self._take(definition, learned)
        self._annotations = Annotations(definition.knowledge)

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
        """The analyst of a stored crawl."""
        return cls(unpacked(info.topic, info.knowledge), info.learned)

    @cached_property
    def filer(self) -> Filer:
        """Built at the first page, so that the first request need not wait for it."""
        knowledge, topic = self.definition
        return Filer(knowledge, self.analyzer, strategy=topic.spec.strategy, model=topic.spec.model)

    def lend_filer(self, info: CrawlInfo) -> Filer | None:
        """The filer for the final filing, unless `recluster` has changed the stored crawl."""
        # That filing needs the memory, and reads no text or links.
        self.analyzer.forget_words()
        self.scorer.forget_links()
        unload_identifier()
        gc.collect()
        return self.filer if unpacked(info.topic, info.knowledge) == self.definition else None

    def analyse(
        self,
        document: Document,
        body: bytes,
        headers: Mapping[str, str],
        arrival: Sequence[float] = (),
        skip: Container[str] = (),
        keep_going: bool = False,
    ) -> Analysis:
        """Score a parsed page, and its links other than `skip`, against the topic."""
        terms = self.annotated(self.analyzer.page_terms(document), document.url, body, headers)
        assessment = self.scorer.assess(document, terms, arrival, skip=skip, keep_going=keep_going)
        return Analysis(body, headers, document, terms, assessment)

    def annotated(
        self, terms: PageTerms, url: str, body: bytes, headers: Mapping[str, str]
    ) -> PageTerms:
        """The terms, with what a response's valid RDF metadata names. A repeat adds nothing."""
        return with_metadata(
            terms, self._annotations.read(url, body, headers).labels, self.analyzer
        )

    def revise(self, analysis: Analysis, title: str, text: str) -> None:
        """Take over the title and text as a user's pipeline has left them."""
        if (title, text) != (analysis.document.title, analysis.document.text):
            analysis.document = replace(analysis.document, title=title, text=text)
            analysis.terms = self.analyzer.page_terms(analysis.document)

    def record(
        self, url: str, body: bytes, headers: Mapping[str, str], found_via: str
    ) -> Record | None:
        """All stages at once, for a page outside a crawl; None if it is not to be stored.

        Raises PageError.
        """
        document = parse_page(url, body, headers)
        if document.noindex or document.is_listing:
            return None
        unlinked = {link.url for link in document.links}
        analysis = self.analyse(document, body, headers, (), unlinked)
        analysis.placement = self.filer.place(analysis.terms, self.filer.match(analysis.terms))
        return analysis.to_record(found_via)
