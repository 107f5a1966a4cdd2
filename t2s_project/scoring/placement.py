"""Where a page is filed, and why."""

from collections.abc import Iterable

from msgspec import Struct

UNSORTED = "Unsorted"


class Scores(Struct, frozen=True):
    """The three measures and their combination, for one cluster."""

    topical: float = 0.0
    semantic: float = 0.0
    taxonomic: float = 0.0
    t2s: float = 0.0


class ConceptMatch(Struct, frozen=True):
    """An ontology concept that a page mentions."""

    iri: str
    label: str
    score: float


class Placement(Struct, frozen=True):
    """A page's cluster, from the root down, with its scores and best concepts."""

    path: tuple[str, ...] = (UNSORTED,)
    scores: Scores = Scores()
    concepts: tuple[ConceptMatch, ...] = ()
    grown: int = 0  # how many of the last levels are not in the taxonomy

    @property
    def class_path(self) -> tuple[str, ...]:
        """The path without those levels."""
        return self.path[: len(self.path) - self.grown]


def with_ancestors(paths: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """These clusters, and all those above them."""
    return {path[:depth] for path in paths for depth in range(1, len(path) + 1)}
