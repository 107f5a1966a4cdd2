"""Pages and classes as word vectors, which lie in one space for all languages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import shipped_classes
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.facets import Alignment, is_bare
from t2s_project.scoring.filing.features import Gist
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.scoring.filing.names import LONGEST_NAME, NameReader
from t2s_project.text.languages import query_language
from t2s_project.text.vectors import DIMENSIONS, Vectors, unit, vectors_in

# Shares in a vector, beside 1 for the page's body or the class's own words.
TITLE, LEAD = 0.35, 0.5
PARENT, CHILDREN = 0.3, 0.5
LEANING = 0.5
ALIGNED = 0.75  # of the cosine with a shipped class that it is aligned with

FOREIGN = 5.5  # the mean rarity in English from which names may be in another language
READ_NAMES = 40  # for a taxonomy's language

_SHARES = np.array([1, TITLE, LEAD], np.float32)


def page_vector(page: Gist, language: str) -> Vectors:
    """Of unit length; zero for a page without terms."""
    parts = np.sqrt(page.counts.frequencies), page.in_title, np.sign(page.in_lead)
    return unit(_SHARES @ vectors_in(language).of_counts(page.counts, np.array(parts)))


def term_cosines(page: Gist, language: str, direction: Vectors) -> Floats:
    """Roughly what each of the page's terms adds to its cosine with a unit vector."""
    cosines = vectors_in(language).of_counts(page.counts, np.eye(len(page.counts))) @ direction
    return np.asarray(np.sqrt(page.counts.frequencies) * np.maximum(cosines, 0) ** 3)


def names_language(classes: Sequence[TaxonomyClass], analyzer: Analyzer, language: str) -> str:
    """The language in which the classes' names are the commonest words; `language` in a tie."""
    names = " ".join(entry.path[-1][:LONGEST_NAME] for entry in classes[:READ_NAMES])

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
        alignment = Alignment(names)
        pairs = [
            (number, shipped)
            for number, entry in enumerate(classes)
            if is_bare(entry) and not tree.levels
            for units in names.alternatives(entry.path[-1])
            for shipped, _ in alignment.of(" ".join(units))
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
        listed = (label.text for label in entry.terms if label.language in ("", names.language))
        row[:] = names.vector(entry.path[-1]) + names.vector(*listed)
        if is_bare(entry):
            row += LEANING * names.leaning(entry.path)
    own, below = unit(own), np.zeros_like(own)
    for level, parents in reversed(tree.levels):
        np.add.at(below, parents, unit(own[level] + CHILDREN * unit(below[level])))
    found = unit(own + CHILDREN * unit(below))
    for level, parents in tree.levels:
        found[level] = unit(found[level] + PARENT * found[parents])
    return found
