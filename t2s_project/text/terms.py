"""A page's terms: counted once, then used by every score."""

from collections.abc import Mapping, Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from t2s_project.text.term_ids import TermCounts


class PageTerms(Struct, frozen=True):
    """Terms are stems; those of several words are joined by underscores."""

    language: str
    counts: TermCounts  # over the title and the main text
    title: tuple[str, ...] = ()
    lead: tuple[str, ...] = ()  # the opening sentences, in order
    kind: tuple[str, ...] = ()  # what the opening says that its subject is: french, painter

    @classmethod
    def of(cls, language: str, counts: Mapping[str, int], *opening: Sequence[str]) -> Self:
        """From counts by term, and then the title, the lead and the kind."""
        bag = TermCounts.of_terms(language, counts, list(counts.values()))
        return cls(language, bag, *map(tuple, opening))

    def raised_to(self, counts: Mapping[str, int]) -> Self:
        """With at least these counts."""
        return replace(self, counts=self.counts.raised_to(counts)) if counts else self


class Label(Struct, frozen=True, array_like=True):
    """A name of a class or concept."""

    text: str
    language: str = ""  # ISO 639-1; empty when the file gives none
