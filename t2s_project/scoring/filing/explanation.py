"""Why a page was filed where it was."""

from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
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


def level_of(
    number: int, reasons: Reasons, ontology: Ontology, match: OntologyMatch, language: str
) -> Level:
    """The reasons for a class, in the page's own words."""
    paths, domain = ontology.tree.paths, ontology.fit(number, match.scores)
    spell, total = ontology.analyzer.surface, sum(reasons.terms.values())
    terms = islice(reasons.terms.items(), SHOWN_TERMS)
    rivals = (Share(paths[rival][-1], score) for rival, score in reasons.rivals.items() if score)
    return Level(
        paths[number][-1],
        reasons.scores,
        tuple(Share(spell(term, language), amount / total) for term, amount in terms),
        ontology.shown({c: match.scores[c] for c in domain.members}, language),
        domain.inside,
        domain.outside,
        reasons.membership,
        tuple(sorted(rivals, key=lambda rival: -rival.score)[:SHOWN_RIVALS]),
        reasons.meaning,
    )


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
    return tuple(notes)
