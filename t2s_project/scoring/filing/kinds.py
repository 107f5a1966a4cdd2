"""Whether a page is about one of the things that a class collects: a chemist, a country, a film."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.scoring.filing.names import NameReader
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms

# Natural logarithms of the factors on a class's odds.
MEMBER = 0.7
STRANGER = -0.35
INHERITED = 0.7  # the share of a parent's logarithm that its children get

READ_SENSES = 6
CACHED_TERMS = 20_000


class Kinds:
    """Looks upward in WordNet, from a page's title and defining sentence to classes' plurals."""

    def __init__(self, tree: Hierarchy, names: NameReader) -> None:
        self._tree = tree
        self._classes: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._strangers = np.zeros(len(tree))
        kinds = [names.kinds(path) for path in tree.paths]
        for number, senses in enumerate(kinds):
            # Under "People", being a person says no more for "Military People" than for the rest.
            above = {sense for parent in tree.lineage(number)[:-1] for sense in kinds[parent]}
            for sense in senses.keys() - above:
                self._classes[sense].append((number, senses[sense]))
                self._strangers[number] = STRANGER
        inherited = self._strangers[tree.upper] * INHERITED**tree.steps
        self._strangers = np.bincount(tree.lower, inherited, len(tree)).astype(np.float32)
        self._memberships = Memo(self._find_memberships, CACHED_TERMS)
        self._claims = Memo(self._find_claims, CACHED_TERMS)

    def logarithms(self, pages: Sequence[Mapping[int, float]]) -> Floats:
        """From each page's `memberships`, a row: over 0 where it is one of the class's things."""
        logs = self._strangers[None].repeat(len(pages), axis=0)
        for row, memberships in zip(logs, pages, strict=True):
            for number, chance in memberships.items():
                below, steps = self._tree.subtree(number)
                row[below] += (MEMBER - STRANGER) * chance**0.5 * INHERITED**steps
        return logs

    def memberships(self, page: PageTerms) -> dict[int, float]:
        """The classes that the page's subject may be a member of, each with the chance."""
        chances: dict[int, float] = {}
        for term, weight in _subjects(page) if self._classes else ():
            for number, chance in self._memberships[term].items():
                chances[number] = max(chances.get(number, 0.0), weight * chance)
        return chances

    def _find_memberships(self, term: str) -> dict[int, float]:
        chances = defaultdict[int, float](float)
        for reading in load_lexicon().term_senses(term)[:READ_SENSES]:
            for number, weight in self._claims[reading.sense] if reading.part == "n" else ():
                chances[number] += weight * reading.share
        return dict(chances)

    def _find_claims(self, sense: int) -> list[tuple[int, float]]:
        """The classes that collect the sense or one above it, each with its greatest weight."""
        broader = load_lexicon().related(sense, *BROADER)
        inherited = (claim for above in broader for claim in self._claims[above])
        return list(dict(sorted([*self._classes.get(sense, ()), *inherited])).items())


def _subjects(page: PageTerms) -> Iterator[tuple[str, float]]:
    """What the page says that it is, and its title if that names one thing or few."""
    yield from ((term, 1.0) for term in page.kind)
    inside = {word for term in page.title if "_" in term for word in term.split("_")}
    names = [term for term in dict.fromkeys(page.title) if term not in inside]
    yield from ((term, 1 / len(names) ** 2) for term in names if len(names) <= 4)
