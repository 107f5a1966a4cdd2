"""A taxonomy's tables for the pages of one language. They are slow to build, so they are cached.

Its word vectors lie in one space for all languages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import numpy as np
from msgspec import msgpack

from t2s_project import __version__
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.cache import cache_path, read_cached, write_cached
from t2s_project.knowledge.load import digest, shipped_classes
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.scoring.arrays import Ints, decode_array, encode_array
from t2s_project.scoring.filing.facets import READ_NAME, Describer, NameReader, is_bare
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.scoring.filing.ontology import Ontology, listed_terms
from t2s_project.scoring.filing.profiles import Profiles
from t2s_project.scoring.filing.wordnet import Kinds
from t2s_project.text.languages import query_language
from t2s_project.text.vectors import DIMENSIONS, Vectors, unit

# Shares in a class's vector, beside 1 for its own words.
PARENT, CHILDREN = 0.3, 0.5
LEANING = 0.5
ALIGNED = 0.75  # of the cosine with a shipped class that it is aligned with

FOREIGN = 5.5  # the mean rarity in English from which names may be in another language
READ_NAMES = 40  # for a taxonomy's language


def names_language(classes: Sequence[TaxonomyClass], analyzer: Analyzer, language: str) -> str:
    """The language in which the classes' names are the commonest words; `language` in a tie."""
    names = " ".join(entry.path[-1][:READ_NAME] for entry in classes[:READ_NAMES])

    def rarity(code: str) -> float:
        words = analyzer.words(names, code)
        return sum(analyzer.rarity(word, code) for word in words) / len(words) if words else np.inf

    # Guessing among all languages loads their tables, so it is kept for names that need it.
    guess = query_language(names) if rarity("en") > FOREIGN else "en"
    candidates = dict.fromkeys([language, "en", guess])
    return min(candidates, key=rarity) if len(candidates) > 1 else language


@dataclass(init=False)
class ClassVectors:
    """For names and terms in one language."""

    language: str
    own: Vectors
    _bare: Ints  # pairs of a class and a shipped one that it is aligned with
    _aligned: Ints
    _shipped: Vectors

    def __init__(
        self, classes: Sequence[TaxonomyClass], tree: Hierarchy, analyzer: Analyzer, language: str
    ) -> None:
        names = NameReader(analyzer, language)
        self.language, self.own = language, _vectors(classes, tree, names)
        # In a flat list, "Science" is also near to what a shipped class under Science is near to.
        pairs = [
            (number, shipped)
            for number, entry in enumerate(classes)
            if is_bare(entry) and not tree.levels
            for units in names.alternatives(entry.path[-1])
            for shipped, _ in names.aligned(" ".join(units))
        ]
        self._bare, self._aligned = np.array(pairs, int).reshape(-1, 2).T
        shipped = shipped_classes() if pairs else ()
        reader = NameReader(analyzer, "en")
        self._shipped = _vectors(shipped, Hierarchy(entry.path for entry in shipped), reader)

    def cosines(self, pages: Vectors) -> Vectors:
        """Pages by classes."""
        found = pages @ self.own.T
        if len(self._bare):
            cosines = ALIGNED * (self._shipped @ pages.T)[self._aligned]
            np.maximum.at(found.T, self._bare, cosines)
        return found


def _vectors(classes: Sequence[TaxonomyClass], tree: Hierarchy, names: NameReader) -> Vectors:
    """A row for each class, from its name and terms, the classes under it and its whole path."""
    own = np.zeros((len(classes), DIMENSIONS), np.float32)
    for row, entry in zip(own, classes, strict=True):
        row[:] = names.vector(entry.path[-1]) + names.vector(*listed_terms(entry, names.language))
        if is_bare(entry):
            row += LEANING * names.leaning(entry.path)
    own, below = unit(own), np.zeros_like(own)
    for level, parents in reversed(tree.levels):
        np.add.at(below, parents, unit(own[level] + CHILDREN * unit(below[level])))
    found = unit(own + CHILDREN * unit(below))
    for level, parents in tree.levels:
        found[level] = unit(found[level] + PARENT * found[parents])
    return found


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
        path = cache_path("filing", self.basis, language, _code_digest())
        if (tables := read_cached(path, Tables, decode_array)) is None:
            write_cached(path, tables := self.build(language), encode_array)
        tables.vectors = self._vectors.setdefault(tables.vectors.language, tables.vectors)
        return tables

    def build(self, language: str) -> Tables:
        knowledge, tree, classes = self._knowledge, self._tree, self._knowledge.classes
        analyzer = Analyzer(knowledge, language=self._language)
        names, ontology = NameReader(analyzer, language), Ontology(knowledge, tree, analyzer)
        descriptions = list(map(Describer(ontology, names).describe, classes, ontology.own_domains))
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
