"""Why a page was filed where it was."""

from msgspec import Struct

from t2s_project.scoring.placement import ConceptMatch, Scores

SHOWN_TERMS = 8
SHOWN_RIVALS = 3


class Share(Struct, frozen=True):
    """A term or a rival class, and its score."""

    name: str
    score: float


class Level(Struct, frozen=True):
    """One step down the taxonomy."""

    name: str
    scores: Scores
    terms: tuple[Share, ...] = ()  # each with its share of this class's own evidence
    concepts: tuple[ConceptMatch, ...] = ()  # the page's concepts in this class's domain
    relations_inside: int = 0
    relations_outside: int = 0
    rivals: tuple[Share, ...] = ()  # the best other classes at this level


class Explanation(Struct, frozen=True):
    """The steps from the root to a page's class."""

    levels: tuple[Level, ...] = ()
    notes: tuple[str, ...] = ()
