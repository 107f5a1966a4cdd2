"""Load the taxonomy and the ontologies of a crawl."""

import hashlib
import sys
import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import msgspec

from t2s_project.knowledge.cache import Warn, cached
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.knowledge.readers.neighbours import Neighbours
from t2s_project.knowledge.readers.source import Download, Source, read_source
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


def _load(purpose: str, sources: Sequence[Source], fetch: Download | None, warn: Warn) -> Knowledge:
    def build(neighbours: Neighbours, note: Warn) -> Knowledge:
        from t2s_project.knowledge.readers.compile import Compiler

        compiler = Compiler(neighbours, fetch, note)
        if purpose == "ontologies":
            return Knowledge((), compiler.concepts(sources))
        return compiler.taxonomy(sources[0]) if purpose == "taxonomy" else compiler.tree(sources)

    return cached(f"{purpose} {bool(fetch)}", sources, build, warn)


def _shipped(folder: str, ending: str) -> list[Source]:
    place = files("t2s_project") / folder
    if not place.is_dir():  # a checkout keeps them beside the package
        place = Path(__file__).resolve().parents[2] / folder
    entries = sorted(place.iterdir(), key=lambda entry: entry.name)
    return [
        Source(f"{folder}/{e.name}", e.read_bytes()) for e in entries if e.name.endswith(ending)
    ]
