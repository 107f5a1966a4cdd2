"""Load the taxonomy and the ontologies of a crawl."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

import msgspec

from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.readers.concepts import compile_concepts
from t2s_project.knowledge.readers.entries import complete_tree
from t2s_project.knowledge.readers.paths import read_lines
from t2s_project.knowledge.readers.source import Source, read_source
from t2s_project.knowledge.readers.tree import class_tree
from t2s_project.knowledge.readers.triples import Triple, literal


def load_knowledge(
    taxonomy: Path | None = None,
    ontologies: Sequence[Path] = (),
    *,
    fetch_imports: bool = False,
    warn: Callable[[str], None] = lambda message: None,
) -> Knowledge:
    """Compile the given files, or the shipped ones."""
    sources = [read_source(path) for path in ontologies] or _shipped("ontologies", ".ttl")
    concepts = compile_concepts(triple for source in sources for triple in _turtle(source))
    if ontologies and not taxonomy:
        return Knowledge(class_tree(concepts, sources[0].name), concepts)
    trees = [read_source(taxonomy)] if taxonomy else _shipped("taxonomy", ".txt")
    return Knowledge(complete_tree(c for tree in trees for c in read_lines(tree)), concepts)


def pack(knowledge: Knowledge) -> bytes:
    """Knowledge as bytes, for Redis and the store."""
    return zlib.compress(msgspec.msgpack.encode(knowledge), 1)


def unpack(packed: bytes) -> Knowledge:
    """The inverse of `pack`."""
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Knowledge)


def digest(knowledge: Knowledge) -> str:
    """A short name for this content, whatever files and syntax it came from."""
    return hashlib.sha256(msgspec.msgpack.encode(knowledge)).hexdigest()[:32]


def _shipped(folder: str, suffix: str) -> list[Source]:
    place = files("t2s_project") / folder
    if not place.is_dir():  # a checkout keeps them beside the package
        place = Path(__file__).resolve().parents[2] / folder
    entries = sorted(place.iterdir(), key=lambda entry: entry.name)
    return [
        Source(f"{folder}/{e.name}", e.read_bytes()) for e in entries if e.name.endswith(suffix)
    ]


def _turtle(source: Source) -> list[Triple]:
    from rdflib import BNode, Graph, Literal

    def node(term: object) -> str:
        return f"_:{term}" if isinstance(term, BNode) else str(term)

    return [
        (node(s), str(p), literal(str(o), o.language) if isinstance(o, Literal) else node(o))
        for s, p, o in Graph().parse(data=source.text, format="turtle")
    ]
