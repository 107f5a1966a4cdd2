"""Widening through the taxonomy."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.query.expansion import widen
from t2s_project.scoring.topic.model import Source, raise_to
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.terms import Label

TYPICAL = 0.7  # a class's listed term, which may be a name for it or just go with it
MAX_MATCHES = 3
_LISTING = re.compile(r"\s*(?:,|&|\band\b)\s*")


class Classes:
    """Finds the classes that a query names, and the terms of their subtrees."""

    def __init__(self, classes: Sequence[TaxonomyClass], analyzer: Analyzer) -> None:
        self._classes = classes
        self._analyzer = analyzer

    def __contains__(self, path: str) -> bool:
        return any("/".join(item.path) == path for item in self._classes)

    def at(self, path: str) -> TaxonomyClass:
        """The class with this path, or the only one whose path ends so."""
        wanted = "/" + path.strip().strip("/").casefold()
        paths = {"/".join(item.path): item for item in self._classes}
        found = [name for name in paths if f"/{name.casefold()}" == wanted] or [
            name for name in paths if f"/{name.casefold()}".endswith(wanted)
        ]
        if len(found) == 1:
            return paths[found[0]]
        if found:
            raise InputError(f"The class '{path}' is ambiguous: {', '.join(found[:5])}.")
        leaves = {item.path[-1].casefold(): name for name, item in paths.items()}
        close = get_close_matches(wanted.rpartition("/")[2], leaves, 3)
        hint = f" Close to it: {', '.join(leaves[leaf] for leaf in close)}." if close else ""
        raise InputError(f"The taxonomy has no class '{path}'.{hint}")

    def named(self, text: str) -> list[TaxonomyClass]:
        """The classes that go by this name, alone ("Birds") or with a parent's ("bird biology")."""
        words = self._words(text)
        found = [
            item
            for item, names in zip(self._classes, self._names, strict=True)
            if any(name and name <= words and self._explains(item, words - name) for name in names)
        ]
        return sorted(found, key=lambda item: len(item.path))[:MAX_MATCHES]

    def listing(self, text: str) -> list[TaxonomyClass]:
        """The classes that have the text among their terms; they are broader than it."""
        term, start = self._analyzer.term(text), text[:3].casefold()
        return [
            item
            for item in self._classes
            if any(
                label.text[:3].casefold() == start and self._term(label) == term
                for label in item.terms
            )
        ][:MAX_MATCHES]

    def exceeds(self, item: TaxonomyClass, words: set[str]) -> bool:
        """Whether the class's name has a word beyond these."""
        return not self._words(item.path[-1]) <= words

    def source(self, top: TaxonomyClass, weight: float = 1.0) -> Source:
        """All the terms of the class's subtree."""
        subtree = [item for item in self._classes if item.path[: len(top.path)] == top.path]
        names, cues = widen(load_lexicon(), senses_of(subtree))
        for item in subtree:
            listed = {self._term(label): TYPICAL for label in item.terms}
            # A subclass's name may mean little without its parent's: "History", "Equipment".
            own = 1.0 if item is top else TYPICAL
            titles = {self._analyzer.term(name): own for name in _LISTING.split(item.path[-1])}
            raise_to(cues, listed)
            raise_to(names if item is top else cues, titles)
        names.pop("", None)
        cues.pop("", None)
        return Source("class", "/".join(top.path), weight, names, cues)

    @cached_property
    def _names(self) -> list[list[frozenset[str]]]:
        """Per class: its name, each name that it lists, and its names in the query's language."""
        language = self._analyzer.language
        return [
            [
                *map(self._words, {item.path[-1], *_LISTING.split(item.path[-1])}),
                *(self._words(t.text) for t in item.terms if t.language == language != "en"),
            ]
            for item in self._classes
        ]

    def _explains(self, item: TaxonomyClass, words: frozenset[str]) -> bool:
        return not words or words <= self._words(", ".join(item.path))

    def _words(self, text: str) -> frozenset[str]:
        return frozenset(self._analyzer.words(text))

    def _term(self, label: Label) -> str:
        return self._analyzer.term(label.text, label.language or None)


def senses_of(classes: Sequence[TaxonomyClass]) -> list[int]:
    found = (load_lexicon().sense(name) for item in classes for name in item.senses)
    return [sense for sense in found if sense is not None]
