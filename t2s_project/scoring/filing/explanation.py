"""Why a page was filed where it was."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from t2s_project.scoring.placement import UNSORTED, ConceptMatch, Placement, Scores

SHOWN_TERMS = 8
SHOWN_RIVALS = 3


class Share(Struct, frozen=True):
    """A term or a rival class, and its score."""

    name: str
    score: float


class Reasons(NamedTuple):
    """Why a class was chosen among its siblings."""

    scores: Scores
    terms: dict[str, float]
    rivals: dict[int, float]
    membership: float = 0.0
    meaning: float = 0.0


class Level(Struct, frozen=True):
    """One step down the taxonomy."""

    name: str
    scores: Scores
    terms: tuple[Share, ...] = ()  # each with its share of this class's own evidence
    concepts: tuple[ConceptMatch, ...] = ()  # the page's concepts in this class's domain
    relations_inside: int = 0
    relations_outside: int = 0
    membership: float = 0.0  # the chance that the page is about one of the things it collects
    rivals: tuple[Share, ...] = ()  # the best other classes at this level
    meaning: float = 0.0  # the cosine of the page's word vector and the class's


class Explanation(Struct, frozen=True):
    """The steps from the root to a page's class."""

    levels: tuple[Level, ...] = ()
    notes: tuple[str, ...] = ()


def shares(amounts: Mapping[str, float], spell: Callable[[str], str]) -> tuple[Share, ...]:
    """The first few terms, each with its share of all."""
    total = sum(amounts.values())
    return tuple(Share(spell(term), amounts[term] / total) for term in islice(amounts, SHOWN_TERMS))


def strongest(scores: Mapping[str, float]) -> tuple[Share, ...]:
    names = sorted(filter(scores.get, scores), key=lambda name: -scores[name])
    return tuple(Share(name, scores[name]) for name in names[:SHOWN_RIVALS])


def notes_on(placement: Placement, alone: Placement) -> tuple[str, ...]:
    """What the levels leave unsaid. `alone` is where the page's own terms would put it."""
    known = placement.class_path or (UNSORTED,)
    notes = []
    if known != alone.path:
        notes.append(
            f"Its own terms point to {'/'.join(alone.path)}; "
            "the pages like it, its links or the model decided."
        )
    elif placement.path == (UNSORTED,):
        notes.append("No class has enough of its terms on this page.")
    if placement.grown:
        grown = "/".join(placement.path[-placement.grown :])
        notes.append(f"{grown} is not in the taxonomy: it is named after what its pages share.")
    return tuple(notes)
