"""Ontologies of any syntax as triples, with their imports and JSON-LD contexts."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urljoin

from t2s_project.errors import Advice, InputError
from t2s_project.knowledge.rdf import documents
from t2s_project.knowledge.rdf.triples import BUILT_IN, OWL, TYPE, Triple
from t2s_project.knowledge.readers.obo import OboReader
from t2s_project.knowledge.readers.source import (
    ONTOLOGY_SUFFIXES,
    Download,
    SourceFile,
    View,
    Warn,
    look_at,
    suffix_of,
    syntax_of,
    unzipped,
)

MAX_FILES = 500  # imports and contexts, in all

_CATALOG = "catalog-v001.xml"  # as Protégé and ROBOT write it
_FIND_IT = "put the file beside it or in imports/, or allow --fetch-imports"


class OntologyReader:
    """Gathers the triples of some files and of their imports. With `fetch`, it downloads those."""

    def __init__(self, fetch: Download | None, warn: Warn) -> None:
        self._fetch, self.warn = fetch, warn
        self.seen: dict[tuple[View, str], bytes] = {}  # digests, so that a cache can look again
        self.has_fetched = False
        self._parsed: dict[bytes, list[Triple]] = {}
        self._lookups = 0

    def read(self, sources: Sequence[SourceFile]) -> list[Triple]:
        """The triples of each file once. A missing import is a warning."""
        taken = {source.content: self._parse(source) for source in sources}
        settled = set(map(_bare, BUILT_IN)).union(*map(_own_iris, taken.values()))
        waiting = list(sources)
        for importer in waiting:
            for iri in _imports(taken[importer.content]):
                if _bare(iri) in settled:
                    continue
                settled.add(_bare(iri))
                found = self._find_import(iri, importer, sources)
                if found is None:
                    self.warn(f"{importer.name}: missing import {iri}; {_FIND_IT}")
                elif found.content not in taken:
                    taken[found.content] = self._parse(found)
                    settled |= _own_iris(taken[found.content])
                    waiting.append(found)
        return [triple for triples in taken.values() for triple in triples]

    def _parse(self, source: SourceFile) -> list[Triple]:
        if source.content not in self._parsed:
            with source.located():
                self._parsed[source.content] = self._triples(source, f"f{len(self._parsed)}b")
        return self._parsed[source.content]

    def _triples(self, source: SourceFile, blank: str) -> list[Triple]:
        def repaired(line: int) -> None:
            self.warn(f"{source.name}:{line}: passed over a full stop before ']'")

        syntax, base = syntax_of(source), _base(source)
        if syntax == "turtle":
            return documents.parse_turtle(source.text, base, blank, repaired)
        if syntax == "json-ld":
            find = cache(lambda url: self._find_context(url, source))
            return documents.parse_json_ld(_json_of(source), base, blank, find)
        if syntax == "obo":
            return list(OboReader(source, blank).triples())
        if syntax == "xml":
            return _xml_triples(source, base, blank)
        if syntax == "text":
            problem = (
                "not RDF/XML, OWL/XML, Turtle, N-Triples, JSON-LD or OBO; "
                "give a list, an outline or a table of classes with {taxonomy}"
            )
            raise source.error(Advice(problem, taxonomy="--taxonomy"))
        raise InputError(
            f"{source.name} is in OWL {syntax.title()} syntax, which is not read. Convert it to "
            "Turtle with `robot convert --input FILE --output ontology.ttl`, or with Protégé's "
            "File > Save as"
        )

    def _find_import(
        self, iri: str, importer: SourceFile, given: Sequence[SourceFile]
    ) -> SourceFile | None:
        self._count_lookup(importer)
        # A fetched document has no folder, and may not name local files.
        folders = [s.folder for s in (importer, *given) if s.folder and importer.folder]
        nearby = (s for folder in dict.fromkeys(folders) for s in self._candidates(iri, folder))
        found = next((source for source in nearby if source.content != importer.content), None)
        return found or self._download(iri, importer)

    def _find_context(self, url: str, asker: SourceFile) -> Any:
        self._count_lookup(asker)
        if known := documents.known_context(url):
            return known
        paths = self._named(url, asker.folder) if asker.folder else ()
        nearby = (self._open(path) for path in paths if ".json" in path.name.lower())
        found = next((source for source in nearby if source.content != asker.content), None)
        found = found or self._download(urljoin(_base(asker), url), asker)
        if found is None:
            raise asker.error(f"missing JSON-LD context {url}; {_FIND_IT}")
        return _json_of(found)

    def _count_lookup(self, asker: SourceFile) -> None:
        self._lookups += 1
        if self._lookups > MAX_FILES:
            raise asker.error(f"more than the limit of {MAX_FILES} imports and contexts")

    def _download(self, url: str, asker: SourceFile) -> SourceFile | None:
        if not self._fetch or not url.startswith(("http://", "https://")):
            return None
        self.has_fetched = True
        return unzipped(url, self._fetch(url, asker.folder is not None))

    def _candidates(self, iri: str, folder: Path) -> Iterator[SourceFile]:
        """The files that are named for the IRI, then those that declare it near their start."""
        yield from map(self._open, self._named(iri, folder))
        for path in self._nearby(folder):
            if iri.partition("#")[0].rstrip("/").encode() in self._look("head", path):
                with suppress(InputError):  # a broken neighbour that nobody asked for
                    if _bare(iri) in _own_iris(self._parse(source := self._open(path))):
                        yield source

    def _named(self, iri: str, folder: Path) -> Iterator[Path]:
        """Files that the catalog gives for the IRI, then those with its file name."""
        nearby = self._nearby(folder)
        if folder / _CATALOG in nearby:
            catalog = self._open(folder / _CATALOG)
            with catalog.located():
                entries = documents.parse_xml(catalog.content).iter("{*}uri")
            listed = (folder / unquote(e.get("uri", "")) for e in entries if e.get("name") == iri)
            yield from filter(self._exists, listed)
        path = unquote(iri.partition("#")[0].partition("?")[0]).rstrip("/")
        if path.startswith("file:") or ":" not in path:
            local = folder / path.removeprefix("file:").lstrip("/")
            if suffix_of(local.name) in ONTOLOGY_SUFFIXES and self._exists(local):
                yield local
        name = re.split("[/:]", path)[-1].lower()
        yield from (file for file in nearby if file.name.lower() == name)
        yield from (file for file in nearby if _stem(file.name) == _stem(name))

    def _nearby(self, folder: Path) -> list[Path]:
        return [
            place / name
            for place in (folder, folder / "imports")
            for name in os.fsdecode(self._look("listing", place)).split("/")
            if name
        ]

    def _exists(self, path: Path) -> bool:
        return bool(self._look("head", path)) or path.is_file()

    def _open(self, path: Path) -> SourceFile:
        return SourceFile(str(path), self._look("content", path), path.parent)

    def _look(self, view: View, path: Path) -> bytes:
        found = look_at(view, path)
        self.seen[view, str(path.absolute())] = sha256(found).digest()
        return found


def _stem(name: str) -> str:
    path = Path(name.lower().removesuffix(".gz"))
    return path.stem if path.suffix in ONTOLOGY_SUFFIXES else path.name


def _json_of(source: SourceFile) -> Any:
    with source.located(), documents.reading_json():
        return json.loads(source.text, strict=False)


def _xml_triples(source: SourceFile, base: str, blank: str) -> list[Triple]:
    root = documents.parse_xml(source.content)
    if root.tag == f"{{{OWL}}}Ontology" and not any(n.endswith("}about") for n in root.keys()):  # noqa: SIM118
        from t2s_project.knowledge.readers.owlxml import read_owl_xml  # slow, for owlready2

        return read_owl_xml(root, base, blank)
    if not str(root.tag).startswith("{") or str(root.tag).endswith("}html"):
        raise source.error("this XML is neither RDF/XML nor OWL/XML", root.sourceline)
    return documents.parse_rdf_xml(root, base, blank)


def _base(source: SourceFile) -> str:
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
