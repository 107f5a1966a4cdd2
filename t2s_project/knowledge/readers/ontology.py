"""Read ontologies of any syntax, with all that they import."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

from t2s_project.errors import InputError
from t2s_project.knowledge.readers.namespaces import BUILT_IN
from t2s_project.knowledge.readers.neighbours import Neighbours
from t2s_project.knowledge.readers.obo import read_obo
from t2s_project.knowledge.readers.source import Download, Source, unzipped
from t2s_project.knowledge.readers.syntax import syntax_of
from t2s_project.rdf import documents
from t2s_project.rdf.contexts import known_context
from t2s_project.rdf.triples import OWL, TYPE, Triple

MAX_FILES = 500  # imports and contexts, in all

_FIND_IT = "put the file beside it or in imports/, or allow --fetch-imports"
_CONVERT = (
    "is in OWL {} syntax, which is not read. Convert it to Turtle with "
    "`robot convert --input FILE --output ontology.ttl`, or with Protégé's File > Save as"
)


class OntologyReader:
    """Gathers the triples of some files and of their imports, each file once."""

    def __init__(
        self, neighbours: Neighbours, fetch: Download | None, warn: Callable[[str], None]
    ) -> None:
        self._neighbours = neighbours
        self._fetch = fetch
        self._warn = warn
        self._parsed: dict[bytes, list[Triple]] = {}
        self._lookups = 0

    def read(self, sources: Sequence[Source]) -> list[Triple]:
        """All the triples. A missing import is a warning."""
        taken = {source.content: self._parse(source) for source in sources}
        settled = {iri for triples in taken.values() for iri in _own_iris(triples)}
        settled |= set(map(_bare, BUILT_IN))
        waiting = deque(sources)
        while waiting:
            importer = waiting.popleft()
            for iri in _imports(taken[importer.content]):
                if _bare(iri) in settled:
                    continue
                settled.add(_bare(iri))
                found = self._find_import(iri, importer, sources)
                if found is None:
                    self._warn(f"{importer.name}: missing import {iri}; {_FIND_IT}")
                elif found.content not in taken:
                    taken[found.content] = self._parse(found)
                    settled |= _own_iris(taken[found.content])
                    waiting.append(found)
        return [triple for triples in taken.values() for triple in triples]

    def _find_import(self, iri: str, importer: Source, given: Sequence[Source]) -> Source | None:
        self._count_lookup(importer)
        # A fetched document has no folder, and may not name local files.
        folders = [s.folder for s in (importer, *given) if s.folder and importer.folder]
        for folder in dict.fromkeys(folders):
            for candidate in self._candidates(iri, folder):
                if candidate.content != importer.content:
                    return candidate
        return self._download(iri, importer)

    def _candidates(self, iri: str, folder: Path) -> Iterator[Source]:
        yield from map(self._neighbours.read, self._neighbours.named(iri, folder))
        for path in self._neighbours.mentioning(iri, folder):
            try:
                source = self._neighbours.read(path)
                declared = _own_iris(self._parse(source))
            except InputError:
                continue  # a broken neighbour that nobody asked for
            if _bare(iri) in declared:
                yield source

    def _download(self, url: str, asker: Source) -> Source | None:
        if not self._fetch or not url.startswith(("http://", "https://")):
            return None
        self._neighbours.fetched = True
        return unzipped(url, self._fetch(url, asker.folder is not None))

    def _count_lookup(self, asker: Source) -> None:
        self._lookups += 1
        if self._lookups > MAX_FILES:
            raise asker.error(f"more than the limit of {MAX_FILES} imports and contexts")

    def _parse(self, source: Source) -> list[Triple]:
        if source.content not in self._parsed:
            with source.located():
                self._parsed[source.content] = self._triples(source, f"f{len(self._parsed)}b")
        return self._parsed[source.content]

    def _triples(self, source: Source, blank: str) -> list[Triple]:
        syntax, base = syntax_of(source), _base(source)
        if syntax == "turtle":
            message = "{}:{}: passed over a full stop before ']'"
            return documents.parse_turtle(
                source.text, base, blank, lambda line: self._warn(message.format(source.name, line))
            )
        if syntax == "json-ld":
            find = cache(lambda url: self._find_context(url, source))
            return documents.parse_json_ld(_json_of(source), base, blank, find)
        if syntax == "obo":
            return read_obo(source, blank)
        if syntax == "xml":
            return _xml_triples(source, base, blank)
        if syntax == "text":
            raise source.error(
                "not RDF/XML, OWL/XML, Turtle, N-Triples, JSON-LD or OBO; "
                "give a list, an outline or a table of classes with --taxonomy"
            )
        raise InputError(f"{source.name} {_CONVERT.format(syntax.title())}")

    def _find_context(self, url: str, asker: Source) -> Any:
        self._count_lookup(asker)
        if known := known_context(url):
            return known
        paths = self._neighbours.named(url, asker.folder) if asker.folder else ()
        nearby = (self._neighbours.read(p) for p in paths if ".json" in p.name.lower())
        found = next((source for source in nearby if source.content != asker.content), None)
        found = found or self._download(urljoin(_base(asker), url), asker)
        if found is None:
            raise asker.error(f"missing JSON-LD context {url}; {_FIND_IT}")
        return _json_of(found)


def _json_of(source: Source) -> Any:
    with source.located(), documents.reading_json():
        return json.loads(source.text, strict=False)


def _xml_triples(source: Source, base: str, blank: str) -> list[Triple]:
    root = documents.parse_xml(source.content)
    if root.tag == f"{{{OWL}}}Ontology" and not any(n.endswith("}about") for n in root.keys()):  # noqa: SIM118
        from t2s_project.knowledge.readers.owlxml import read_owl_xml

        return read_owl_xml(root, base, blank)
    if not str(root.tag).startswith("{") or str(root.tag).endswith("}html"):
        raise source.error("this XML is neither RDF/XML nor OWL/XML", root.sourceline)
    return documents.parse_rdf_xml(root, base, blank)


def _base(source: Source) -> str:
    """Relative IRIs do not depend on the folder, so a copy elsewhere gives the same concepts."""
    if source.name.startswith(("http://", "https://")):
        return source.name
    return "file:///" + quote(Path(source.name).name.removesuffix(".gz"), errors="replace")


def _imports(triples: list[Triple]) -> list[str]:
    return sorted({o for _, p, o in triples if p == OWL + "imports" and isinstance(o, str)})


def _own_iris(triples: list[Triple]) -> set[str]:
    """The IRIs under which a file offers itself, which an ontology that it imports is not."""
    ontology, version = OWL + "Ontology", OWL + "versionIRI"
    declared = {s for s, p, o in triples if o == ontology and p == TYPE}
    declared |= {o for _, p, o in triples if p == version and isinstance(o, str)}
    return set(map(_bare, declared - set(_imports(triples))))


def _bare(iri: str) -> str:
    return iri.rstrip("#/")
