"""The files that an ontology draws in: its imports and its JSON-LD contexts."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from t2s_project.knowledge.readers.source import Source, read_source

_SUFFIXES = {".owl", ".rdf", ".rdfs", ".xml", ".ttl", ".nt", ".n3", ".owx", ".obo", ".ofn", ".omn"}
_SUFFIXES |= {".jsonld", ".json"}
_HEAD = 65536  # bytes within which a file is expected to state its own IRI
_CATALOG = "catalog-v001.xml"  # as Protégé and ROBOT write it

Look = tuple[str, str]  # what was looked at ("content", "head" or "folder"), and its path


class Neighbours:
    """Finds files near an ontology, and notes what it saw, so that a cache can look again."""

    def __init__(self) -> None:
        self.seen: dict[Look, str] = {}
        self.fetched = False

    def read(self, path: Path) -> Source:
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
        from t2s_project.rdf.documents import parse_xml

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
