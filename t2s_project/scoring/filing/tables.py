"""A taxonomy's tables for the pages of one language. They are slow to build, so they are cached."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from msgspec import DecodeError, msgpack

from t2s_project import __version__
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import cache_folder, digest, shipped_classes, write_cached
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing.arrays import decode_array, encode_array
from t2s_project.scoring.filing.facets import Describer
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.scoring.filing.kinds import Kinds
from t2s_project.scoring.filing.meanings import ClassVectors, names_language
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.ontology import Ontology
from t2s_project.scoring.filing.profiles import Profiles


@dataclass
class Tables:
    profiles: Profiles
    kinds: Kinds
    vectors: ClassVectors


class TableBuilder:
    """`language` is the crawl's. No query has a say, so all crawls can share the tables."""

    def __init__(self, knowledge: Knowledge, tree: Hierarchy, language: str) -> None:
        self._knowledge, self._tree, self._language = knowledge, tree, language
        self._vectors: dict[str, ClassVectors] = {}  # by the names' language; most pages share them

    @cached_property
    def basis(self) -> bytes:
        """A digest of all that the tables follow from, besides the code."""
        parts = __version__, digest(self._knowledge), self._language
        return sha256(msgpack.encode(parts)).digest()

    def cached(self, language: str) -> Tables:
        key = sha256(msgpack.encode((self.basis, language, _code_digest()))).hexdigest()
        path = cache_folder() / "filing" / key
        try:
            packed = zlib.decompress(path.read_bytes())  # its checksum catches a damaged file
            tables = msgpack.decode(packed, type=Tables, dec_hook=decode_array)
            with suppress(OSError):
                path.touch()  # the oldest are dropped
        except (OSError, zlib.error, DecodeError):
            tables = self.build(language)
            write_cached(path, zlib.compress(msgpack.encode(tables, enc_hook=encode_array), 1))
        tables.vectors = self._vectors.setdefault(tables.vectors.language, tables.vectors)
        return tables

    def build(self, language: str) -> Tables:
        knowledge, tree, classes = self._knowledge, self._tree, self._knowledge.classes
        analyzer = Analyzer(knowledge, language=self._language)
        names, ontology = NameReader(analyzer, language), Ontology(knowledge, tree, analyzer)
        descriptions = Describer(classes, ontology, names, language).descriptions()
        if (code := names_language(classes, analyzer, language)) not in self._vectors:
            self._vectors[code] = ClassVectors(classes, tree, analyzer, code)
        profiles = Profiles(descriptions, analyzer, language)
        return Tables(profiles, Kinds(tree, names), self._vectors[code])


@cache
def _code_digest() -> bytes:
    """Changes with the code and the data that build the tables, also within one version."""
    package = Path(__file__).parents[2]
    paths = (p for part in ("text", "knowledge", "scoring") for p in (package / part).rglob("*.*"))
    stats = ((path.name, path.stat()) for path in sorted(paths) if "__pycache__" not in path.parts)
    found = [(name, stat.st_size, stat.st_mtime) for name, stat in stats]
    return sha256(msgpack.encode((found, shipped_classes(), version("pystemmer")))).digest()
