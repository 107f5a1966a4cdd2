"""The RDF of one response: embedded in HTML, or a document of its own."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from t2s_project.knowledge.rdf.markup import MAX_NAMESPACE, PageTriples, read_microdata, read_rdfa
from t2s_project.knowledge.rdf.triples import RdfError, Triple
from t2s_project.page.document import PageError
from t2s_project.page.head import script_values
from t2s_project.page.tree import Element, decode, html_tree

MAX_DOCUMENT_BYTES = 2 * 2**20  # of a linked RDF document, or of one script
MAX_SCRIPTS = 200
# A running crawl has no time for more than this; exports read the rest.
SKIMMED_TRIPLES = 2000
SKIMMED_BYTES = 2**18  # of an RDF document
SKIMMED_TYPES = 500
SKIMMED_TEXT = 10_000  # characters of a value that is taken from an element's text
_CONTEXT_WORK = 100  # terms, for each triple that a page may have

_TURTLE = ("text/turtle", "application/x-turtle", "application/n-triples", "text/n3")
_DOCUMENTS = (*_TURTLE, "application/rdf+xml", "application/ld+json")
_HTML = ("text/html", "application/xhtml+xml", "")
_SCRIPT_END = re.compile("</script", re.IGNORECASE)
_JSON_TYPES = re.compile(r'type"\s{0,9}:\s{0,9}("[^"]{1,500}|\[[^\]]{1,500})')
_ITEM_TYPES = re.compile(rb"""item[tT]ype\s?=\s?("[^"]{1,500}"|'[^']{1,500}'|[^\s>]{1,500})""")
_RDFA_TYPES = re.compile(rb"""typeof\s?=\s?("[^"]{1,500}"|'[^']{1,500}'|[^\s>]{1,500})""")


class Metadata(NamedTuple):
    """A response's triples, and why any part of it could not be read."""

    triples: list[Triple]
    problems: list[str]


def extract(url: str, body: bytes, headers: Mapping[str, str], blank: str = "b") -> Metadata:
    """All the triples, by the full rules. Blank nodes' ids start with `blank`."""
    reading = _ResponseReader(url, body, headers, PageTriples(url, blank))
    if reading.media_type in _DOCUMENTS:
        reading.document()
    elif reading.media_type in _HTML:
        lowered = body.lower()
        if b"ld+json" in lowered:
            reading.scripts(reading.parsed_scripts())
        if b"itemscope" in lowered:
            reading.markup("microdata", read_microdata)
        if re.search(rb"\s(?:property|typeof|about|vocab)\s?=", lowered):
            reading.markup("RDFa", read_rdfa)
    return Metadata(list(dict.fromkeys(reading.out.triples)), reading.problems)


def skim(
    url: str, body: bytes, headers: Mapping[str, str], is_wanted: Callable[[str], bool]
) -> list[Triple]:
    """The triples, quickly: markup is only parsed if it names a type that `is_wanted`."""
    reading = _ResponseReader(
        url, body, headers, PageTriples(url, "b", SKIMMED_TRIPLES, SKIMMED_TEXT)
    )
    if reading.media_type in _DOCUMENTS and len(body) <= SKIMMED_BYTES:
        reading.document()
    elif reading.media_type in _HTML:
        scripts = list(islice(reading.scanned_scripts(), MAX_SCRIPTS)) if b"ld+json" in body else []
        types = " ".join(value for script in scripts for value in _JSON_TYPES.findall(script))
        if _names_any(types.replace("\\/", "/"), is_wanted):
            reading.scripts(scripts)
        for pattern, read in ((_ITEM_TYPES, read_microdata), (_RDFA_TYPES, read_rdfa)):
            if _names_any(b" ".join(pattern.findall(body)).decode(errors="replace"), is_wanted):
                reading.markup("", read)
    return reading.out.triples


def _names_any(types: str, is_wanted: Callable[[str], bool]) -> bool:
    names = dict.fromkeys(re.findall(r"""[^\s"',\[]+""", types))
    return any(map(is_wanted, islice(names, SKIMMED_TYPES)))


class _ResponseReader:
    """One response. A part that is malformed costs only its own triples."""

    def __init__(self, url: str, body: bytes, headers: Mapping[str, str], out: PageTriples) -> None:
        self._url = url
        self._body = body
        self._content_type = headers.get("content-type", "")
        self.media_type = self._content_type.partition(";")[0].strip().lower()
        self.out = out
        self.problems: list[str] = []

    @cached_property
    def _text(self) -> str:
        return decode(self._url, self._body, self._content_type)[1]

    @cached_property
    def _root(self) -> Element:
        root = html_tree(self._text)
        if (base := root.find("head/base[@href]")) is not None:
            self.out.base = self.out.resolve(base.get("href", "")[:MAX_NAMESPACE])
        return root

    def markup(self, syntax: str, read: Callable[[Element, PageTriples], None]) -> None:
        with self._noting(syntax):
            read(self._root, self.out)

    def scripts(self, scripts: Iterable[str]) -> None:
        with self._noting("JSON-LD"):
            for count, script in enumerate(scripts, 1):
                if count > MAX_SCRIPTS:
                    raise RdfError(f"more than the limit of {MAX_SCRIPTS} scripts")
                with self._noting("JSON-LD"):
                    _check_size(script)
                    self._json_ld(script)

    def parsed_scripts(self) -> Iterator[str]:
        for script in self._root.iter("script"):
            if "ld+json" in script.get("type", "").lower():
                yield script.text or ""

    def scanned_scripts(self) -> Iterator[str]:
        """Finds the scripts without building a tree."""
        text, at = self._text, 0
        while (at := text.find("ld+json", at)) >= 0:
            before = text[max(at - 300, 0) : at].rpartition("<")[2]
            start = text.find(">", at, at + 300) + 1
            at += 1
            if start and before[:6].lower() == "script" and ">" not in before:
                end = _SCRIPT_END.search(text, start)
                at = end.start() if end else len(text)
                yield text[start:at]

    def document(self) -> None:
        from t2s_project.knowledge.rdf.documents import parse_rdf_xml, parse_turtle, parse_xml

        blank = self.out.blank()[2:] + "n"
        with self._noting(self.media_type):
            _check_size(self._body)
            text = self._body.decode("utf-8-sig", errors="replace")
            if self.media_type in _TURTLE:
                self._keep(parse_turtle(text, self._url, blank))
            elif self.media_type == "application/ld+json":
                self._json_ld(text)
            else:
                self._keep(parse_rdf_xml(parse_xml(self._body), self._url, blank))

    def _json_ld(self, script: str) -> None:
        from t2s_project.knowledge.rdf import documents

        def find(url: str) -> Any:
            if (context := documents.known_context(url)) is None:
                self.problems.append(f"JSON-LD: the context {url[:200]} is not fetched")
            return context

        most = self.out.limit + 1 - len(self.out.triples)  # the one too many is reported
        with documents.reading_json():
            for data in script_values(script):
                if documents.context_work(data) > _CONTEXT_WORK * self.out.limit:
                    raise RdfError("its contexts are too large, and used too often")
                blank = self.out.blank()[2:] + "n"
                self._keep(documents.parse_json_ld(data, self.out.base, blank, find, most))

    def _keep(self, triples: list[Triple]) -> None:
        for triple in triples:
            self.out.add(*triple)

    @contextmanager
    def _noting(self, syntax: str) -> Iterator[None]:
        try:
            yield
        except (RdfError, PageError) as error:
            self.problems.append(f"{syntax}: {error}")
        except RecursionError:
            self.problems.append(f"{syntax}: nested too deeply")


def _check_size(content: str | bytes) -> None:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise RdfError(f"larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB")
