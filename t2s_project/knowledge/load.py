"""Loading a crawl's taxonomy and ontologies, through a cache keyed by their content."""

import hashlib
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from t2s_project import __version__
from t2s_project.errors import InputError
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.knowledge.readers.ontology import Look, NearbyFiles, observe
from t2s_project.knowledge.readers.source import Download, SourceFile, read_source
from t2s_project.paths import local_path
from t2s_project.terminal import plain

KEPT_ENTRIES = 50

Warn = Callable[[str], None]
Compile = Callable[[NearbyFiles, Warn], Knowledge]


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
        ontology = _load("ontologies", given or _shipped("ontologies", ".ttl"), fetch, warn)
        return Knowledge((), tuple(sorted(ontology.concepts, key=lambda concept: concept.iri)))
    if given and not taxonomy:
        return _load("taxonomy from ontologies", given, fetch, warn)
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
    return zlib.compress(msgspec.msgpack.encode(knowledge), 1)


def unpack(packed: bytes) -> Knowledge:
    """The inverse of `pack`."""
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Knowledge)


def digest(knowledge: Knowledge) -> str:
    """A short name for this content, whatever files and syntax it came from."""
    return hashlib.sha256(msgspec.msgpack.encode(knowledge)).hexdigest()[:32]


def _load(
    purpose: str, sources: Sequence[SourceFile], fetch: Download | None, warn: Warn
) -> Knowledge:
    def build(neighbours: NearbyFiles, note: Warn) -> Knowledge:
        from t2s_project.knowledge.readers.compile import Compiler

        compiler = Compiler(neighbours, fetch, note)
        if purpose == "ontologies":
            return Knowledge((), compiler.concepts(sources))
        return compiler.taxonomy(sources[0]) if purpose == "taxonomy" else compiler.tree(sources)

    return _cached(f"{purpose} {bool(fetch)}", sources, build, warn)


def _shipped(folder: str, ending: str) -> list[SourceFile]:
    place = files("t2s_project") / folder
    if not place.is_dir():  # a checkout keeps them beside the package
        place = Path(__file__).resolve().parents[2] / folder
    entries = sorted(place.iterdir(), key=lambda entry: entry.name)
    return [
        SourceFile(f"{folder}/{e.name}", e.read_bytes()) for e in entries if e.name.endswith(ending)
    ]


class _CacheEntry(msgspec.Struct):
    knowledge: Knowledge
    warnings: list[str]
    seen: list[tuple[Look, str]]  # the imports, and the places searched for them
    places: list[str]  # of the sources; they matter only if there are imports or warnings


def cache_folder() -> Path:
    """$T2S_CACHE_DIR, else the platform's cache folder."""
    return local_path(os.environ.get("T2S_CACHE_DIR") or user_cache_path("t2s"))


def _cached(purpose: str, sources: Sequence[SourceFile], build: Compile, warn: Warn) -> Knowledge:
    """What `build` gives for these sources, from the cache if nothing that it read has changed."""
    path = cache_folder() / "knowledge" / _cache_key(purpose, sources)
    places = [f"{source.folder and source.folder.absolute()} {source.name}" for source in sources]
    entry = _read_cached(path, places)
    if entry is None:
        neighbours = NearbyFiles()
        warnings: list[str] = []
        knowledge = build(neighbours, warnings.append)
        entry = _CacheEntry(knowledge, warnings, list(neighbours.seen.items()), places)
        if not neighbours.fetched:
            with suppress(UnicodeError):
                write_cached(path, zlib.compress(msgspec.msgpack.encode(entry), 1))
    for warning in entry.warnings:
        warn(warning)
    return entry.knowledge


def _cache_key(purpose: str, sources: Sequence[SourceFile]) -> str:
    contents = [(Path(s.name).name, hashlib.sha256(s.content).digest()) for s in sources]
    return hashlib.sha256(repr((_readers_digest(), purpose, contents)).encode()).hexdigest()


@cache
def _readers_digest() -> str:
    """Changes with the code, so that a corrected reader never meets its old results."""
    digest = hashlib.sha256(repr((__version__, Knowledge.__struct_fields__)).encode())
    for package in ("t2s_project.knowledge.readers", "t2s_project.knowledge.rdf"):
        for module in sorted(files(package).iterdir(), key=lambda entry: entry.name):
            if module.name.endswith(".py"):
                digest.update(module.read_bytes())
    return digest.hexdigest()


def _read_cached(path: Path, places: list[str]) -> _CacheEntry | None:
    try:
        # zlib's checksum catches a damaged file.
        entry = msgspec.msgpack.decode(zlib.decompress(path.read_bytes()), type=_CacheEntry)
        if (entry.seen or entry.warnings) and entry.places != places:
            return None
        if any(observe(look) != then for look, then in entry.seen):
            return None
    except (OSError, zlib.error, msgspec.DecodeError, InputError):
        return None
    with suppress(OSError):
        path.touch()
    return entry


def write_cached(path: Path, content: bytes) -> None:
    """Write a file of the cache at once or not at all, and drop its folder's oldest."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
        Path(file.name).replace(path)
        by_age = sorted(path.parent.iterdir(), key=lambda other: other.stat().st_mtime)
        for old in by_age[:-KEPT_ENTRIES]:
            old.unlink()
