"""Ontologies of any syntax as triples, with their imports and JSON-LD contexts."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urljoin

from t2s_project.errors import InputError
from t2s_project.knowledge.rdf.contexts import known_context
from t2s_project.knowledge.rdf.triples import BUILT_IN, OWL, TYPE, Triple
from t2s_project.knowledge.readers.obo import read_obo
from t2s_project.knowledge.readers.source import (
    Download,
    SourceFile,
    read_source,
    syntax_of,
    unzipped,
)

_SUFFIXES = {".owl", ".rdf", ".rdfs", ".xml", ".ttl", ".nt", ".n3", ".owx", ".obo", ".ofn", ".omn"}
_SUFFIXES |= {".jsonld", ".json"}
_HEAD = 65536  # bytes within which a file is expected to state its own IRI
_CATALOG = "catalog-v001.xml"  # as Protégé and ROBOT write it

Look = tuple[str, str]  # what was looked at ("content", "head" or "folder"), and its path

MAX_FILES = 500  # imports and contexts, in all

_FIND_IT = "put the file beside it or in imports/, or allow --fetch-imports"
_CONVERT = (
    "is in OWL {} syntax, which is not read. Convert it to Turtle with "
    "`robot convert --input FILE --output ontology.ttl`, or with Protégé's File > Save as"
)


class NearbyFiles:
    """Finds files near an ontology, and notes what it saw, so that a cache can look again."""

    def __init__(self) -> None:
        self.seen: dict[Look, str] = {}
        self.fetched = False

    def read(self, path: Path) -> SourceFile:
        source = read_source(path)
        self.seen["content", str(path.absolute())] = _hash(source.content)
        return source

    def named(self, iri: str, folder: Path) -> Iterator[Path]:
        """Files that the catalog gives for the IRI, then those with its file name."""
        nearby = self._nearby(folder)
        if folder / _CATALOG in nearby:
            yield from filter(self._exists, self._catalogued(iri, folder))
        path = unquote(iri.partition("#")[0].partition("?")[0]).rstrip("/")
        if path.startswith("file:") or ":" not in path:
            local = folder / re.sub("^file:", "", path).lstrip("/")
            if _is_ontology(local) and self._exists(local):
                yield local
        name = re.split("[/:]", path)[-1].lower()
        yield from (file for file in nearby if file.name.lower() == name)
        yield from (file for file in nearby if _stem(file.name) == _stem(name))

    def mentioning(self, iri: str, folder: Path) -> Iterator[Path]:
        """Files that mention the IRI near their start, and so may declare it."""
        for file in self._nearby(folder):
            head = _head(file)
            self.seen["head", str(file.absolute())] = _hash(head)
            if iri.partition("#")[0].rstrip("/").encode() in head:
                yield file

    def _nearby(self, folder: Path) -> list[Path]:
        for place in (folder, folder / "imports"):
            self._note("folder", place)
        return _listing(folder) + _listing(folder / "imports")

    def _exists(self, path: Path) -> bool:
        self._note("head", path)
        return path.is_file()

    def _note(self, kind: str, path: Path) -> None:
        self.seen[kind, str(path.absolute())] = observe((kind, str(path)))

    def _catalogued(self, iri: str, folder: Path) -> list[Path]:
        from t2s_project.knowledge.rdf.documents import parse_xml

        catalog = self.read(folder / _CATALOG)
        with catalog.located():
            entries = parse_xml(catalog.content).iter("{*}uri")
        return [folder / unquote(e.get("uri", "")) for e in entries if e.get("name") == iri]


def observe(look: Look) -> str:
    """A digest of what is there now."""
    kind, path = look[0], Path(look[1])
    if kind == "folder":
        return _hash(repr([file.name for file in _listing(path)]).encode())
    return _hash(_head(path) if kind == "head" else read_source(path).content)


def _listing(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if _is_ontology(file) and file.is_file())
    except OSError:
        return []


def _head(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(_HEAD)
    except OSError:
        return b""


def _is_ontology(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES


def _stem(name: str) -> str:
    path = Path(name.lower().removesuffix(".gz"))
    return path.stem if path.suffix in _SUFFIXES else path.name


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class OntologyReader:
    """Gathers the triples of some files and of their imports, each file once."""

    def __init__(
        self, neighbours: NearbyFiles, fetch: Download | None, warn: Callable[[str], None]
    ) -> None:
        self._neighbours = neighbours
        self._fetch = fetch
        self._warn = warn
        self._parsed: dict[bytes, list[Triple]] = {}
        self._lookups = 0

    def read(self, sources: Sequence[SourceFile]) -> list[Triple]:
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

    def _find_import(
        self, iri: str, importer: SourceFile, given: Sequence[SourceFile]
    ) -> SourceFile | None:
        self._count_lookup(importer)
        # A fetched document has no folder, and may not name local files.
        folders = [s.folder for s in (importer, *given) if s.folder and importer.folder]
        for folder in dict.fromkeys(folders):
            for candidate in self._candidates(iri, folder):
                if candidate.content != importer.content:
                    return candidate
        return self._download(iri, importer)

    def _candidates(self, iri: str, folder: Path) -> Iterator[SourceFile]:
        yield from map(self._neighbours.read, self._neighbours.named(iri, folder))
        for path in self._neighbours.mentioning(iri, folder):
            try:
                source = self._neighbours.read(path)
                declared = _own_iris(self._parse(source))
            except InputError:
                continue  # a broken neighbour that nobody asked for
            if _bare(iri) in declared:
                yield source

    def _download(self, url: str, asker: SourceFile) -> SourceFile | None:
        if not self._fetch or not url.startswith(("http://", "https://")):
            return None
        self._neighbours.fetched = True
        return unzipped(url, self._fetch(url, asker.folder is not None))

    def _count_lookup(self, asker: SourceFile) -> None:
        self._lookups += 1
        if self._lookups > MAX_FILES:
            raise asker.error(f"more than the limit of {MAX_FILES} imports and contexts")

    def _parse(self, source: SourceFile) -> list[Triple]:
        if source.content not in self._parsed:
            with source.located():
                self._parsed[source.content] = self._triples(source, f"f{len(self._parsed)}b")
        return self._parsed[source.content]

    def _triples(self, source: SourceFile, blank: str) -> list[Triple]:
        from t2s_project.knowledge.rdf.documents import (
            parse_json_ld,
            parse_turtle,
        )  # slow, for rdflib

        syntax, base = syntax_of(source), _base(source)
        if syntax == "turtle":
            message = "{}:{}: passed over a full stop before ']'"
            return parse_turtle(
                source.text, base, blank, lambda line: self._warn(message.format(source.name, line))
            )
        if syntax == "json-ld":
            find = cache(lambda url: self._find_context(url, source))
            return parse_json_ld(_json_of(source), base, blank, find)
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

    def _find_context(self, url: str, asker: SourceFile) -> Any:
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


def _json_of(source: SourceFile) -> Any:
    from t2s_project.knowledge.rdf.documents import reading_json

    with source.located(), reading_json():
        return json.loads(source.text, strict=False)


def _xml_triples(source: SourceFile, base: str, blank: str) -> list[Triple]:
    from t2s_project.knowledge.rdf.documents import parse_rdf_xml, parse_xml

    root = parse_xml(source.content)
    if root.tag == f"{{{OWL}}}Ontology" and not any(n.endswith("}about") for n in root.keys()):  # noqa: SIM118
        from t2s_project.knowledge.readers.owlxml import read_owl_xml

        return read_owl_xml(root, base, blank)
    if not str(root.tag).startswith("{") or str(root.tag).endswith("}html"):
        raise source.error("this XML is neither RDF/XML nor OWL/XML", root.sourceline)
    return parse_rdf_xml(root, base, blank)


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
