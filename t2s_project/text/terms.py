"""A page's terms: counted once, then used by every score."""

from msgspec import Struct


class PageTerms(Struct, frozen=True, array_like=True):
    """Terms are stems; those of several words are joined by underscores."""

    language: str
    counts: dict[str, int]  # over the title and the main text
    title: tuple[str, ...] = ()
    lead: tuple[str, ...] = ()  # the opening sentences, in order
    kind: tuple[str, ...] = ()  # what the opening says that its subject is: french, painter


class Label(Struct, frozen=True, array_like=True):
    """A name of a class or concept."""

    text: str
    language: str = ""  # ISO 639-1; empty when the file gives none
