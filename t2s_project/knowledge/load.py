"""Loading a crawl's taxonomy and ontologies, through a cache keyed by their content."""

import sys
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Literal

from msgspec import Struct, msgpack

from t2s_project import __version__
from t2s_project.errors import InputError
from t2s_project.knowledge.cache import cache_path, read_cached, write_cached
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.knowledge.readers.source import (
    Download,
    SourceFile,
    View,
    Warn,
    look_at,
    read_source,
)
from t2s_project.terminal import plain


def _print_warning(message: str) -> None:
    print(plain(f"t2s: {message}"), file=sys.stderr)


def load_knowledge(
    taxonomy: Path | None = None,
    ontologies: Sequence[Path] = (),
    *,
    fetch: Download | None = None,
    warn: Warn = _print_warning,
) -> Knowledge:
    """Compile the given files; raises InputError.

    Without ontologies, the shipped ones are used. Without a taxonomy, the class tree of the
    given ontologies is used, or else the shipped taxonomy. The taxonomy "none" has no classes.
    """
    given = [read_source(path) for path in ontologies]
    if is_none(taxonomy):
        return _load("ontologies", given or _shipped("ontologies", ".ttl"), fetch, warn)
    if given and not taxonomy:
        return _load("class tree", given, fetch, warn)
    trees = [read_source(taxonomy)] if taxonomy else _shipped("taxonomy", "general.txt")
    tree = _load("taxonomy", trees, fetch, warn)
    rest = _load("ontologies", given or _shipped("ontologies", ".ttl"), fetch, warn)
    # A taxonomy in SKOS or OWL brings the concepts that its classes name as their domains.
    concepts = {concept.iri: concept for concept in (*tree.concepts, *rest.concepts)}
    brought = sorted(concepts.keys() - {concept.iri for concept in rest.concepts})
    return Knowledge(tree.classes, tuple(concepts[iri] for iri in sorted(concepts)), tuple(brought))


def is_none(taxonomy: Path | None) -> bool:
    """Whether this asks for no taxonomy. A file of that name is read like any other."""
    return taxonomy is not None and str(taxonomy).lower() == "none" and not taxonomy.is_file()


@cache
def shipped_classes() -> tuple[TaxonomyClass, ...]:
    """The shipped taxonomy alone."""
    return _load("taxonomy", _shipped("taxonomy", "general.txt"), None, _print_warning).classes


def pack(knowledge: Knowledge) -> bytes:
    """Knowledge as bytes, for Redis and the store."""
    return zlib.compress(msgpack.encode(knowledge), 1)


@lru_cache(maxsize=1)  # one run reads its knowledge several times
def unpack(packed: bytes) -> Knowledge:
    """The inverse of `pack`."""
    return msgpack.decode(zlib.decompress(packed), type=Knowledge)


def digest(knowledge: Knowledge) -> str:
    """A short name for this content, whatever files and syntax it came from."""
    return sha256(msgpack.encode(knowledge)).hexdigest()[:32]


def _shipped(folder: str, ending: str) -> list[SourceFile]:
    place = files("t2s_project") / folder
    if not place.is_dir():  # a checkout keeps them beside the package
        place = Path(__file__).resolve().parents[2] / folder
    entries = sorted(place.iterdir(), key=lambda entry: entry.name)
    return [
        SourceFile(f"{folder}/{e.name}", e.read_bytes()) for e in entries if e.name.endswith(ending)
    ]


class _CacheEntry(Struct):
    knowledge: Knowledge
    warnings: list[str]
    seen: dict[tuple[View, str], bytes]  # the imports, and the places searched for them
    places: list[str]  # of the sources; they matter only if there are imports or warnings

    def is_current(self, places: list[str]) -> bool:
        if (self.seen or self.warnings) and self.places != places:
            return False
        now = (sha256(look_at(view, Path(path))).digest() for view, path in self.seen)
        try:
            return list(now) == list(self.seen.values())
        except InputError:
            return False


def _load(
    purpose: Literal["taxonomy", "ontologies", "class tree"],
    sources: Sequence[SourceFile],
    fetch: Download | None,
    warn: Warn,
) -> Knowledge:
    """From the cache, if nothing that the readers read has changed."""
    contents = [(Path(s.name).name, sha256(s.content).digest()) for s in sources]
    path = cache_path("knowledge", _readers_digest(), purpose, bool(fetch), contents)
    places = [f"{source.folder and source.folder.absolute()} {source.name}" for source in sources]
    entry = read_cached(path, _CacheEntry)
    if entry is None or not entry.is_current(places):
        from t2s_project.knowledge.readers.compile import compile_ontologies, compile_taxonomy
        from t2s_project.knowledge.readers.ontology import OntologyReader  # slow, for rdflib

        warnings: list[str] = []
        reader = OntologyReader(fetch, warnings.append)
        if purpose == "taxonomy":
            knowledge = compile_taxonomy(sources[0], reader)
        else:
            knowledge = compile_ontologies(sources, reader, as_tree=purpose == "class tree")
        entry = _CacheEntry(knowledge, warnings, reader.seen, places)
        if not reader.has_fetched:
            write_cached(path, entry)
    for warning in entry.warnings:
        warn(warning)
    return entry.knowledge


@cache
def _readers_digest() -> bytes:
    """Changes with the code, so that a corrected reader never meets its old results."""
    digest = sha256(repr((__version__, Knowledge.__struct_fields__)).encode())
    for package in ("t2s_project.knowledge.readers", "t2s_project.knowledge.rdf"):
        for module in sorted(files(package).iterdir(), key=lambda entry: entry.name):
            if module.name.endswith(".py"):
                digest.update(module.read_bytes())
    return digest.digest()
