"""Whether a page is about one of the things that a class collects: a chemist, a country, a film."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from t2s_project.scoring.filing.arrays import Floats
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.wordnet import load_graph, table
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.terms import PageTerms

# Natural logarithms of the factors on a class's odds.
MEMBER = 0.7
STRANGER = -0.35
INHERITED = 0.7  # the share of a parent's logarithm that its children get


class Kinds:
    """Looks for a page's title and defining sentence under the classes' plurals in WordNet."""

    def __init__(self, tree: Hierarchy, names: NameReader) -> None:
        kinds, own = [names.kinds(path) for path in tree.paths], []
        for number, senses in enumerate(kinds):
            # Under "People", being a person says no more for "Military People" than for the rest.
            above = {sense for parent in tree.lineage(number)[:-1] for sense in kinds[parent]}
            own.append([pair for pair in senses.items() if pair[0] not in above])
        self._tree, self._terms = tree, load_lexicon().all_terms
        self._members = load_graph().terms_of_kinds(table(own)) if any(own) else None
        strangers = STRANGER * np.array(list(map(bool, own)))[tree.upper] * INHERITED**tree.steps
        self._strangers = np.bincount(tree.lower, strangers, len(tree)).astype(np.float32)

    def logarithms(self, pages: Sequence[Mapping[int, float]]) -> Floats:
        """From each page's `memberships`, a row: over 0 where it is one of the class's things."""
        logs = self._strangers[None].repeat(len(pages), axis=0)
        for row, memberships in enumerate(pages):
            for number, chance in memberships.items():
                is_inner = number in self._tree.children
                below, steps = self._tree.subtree(number) if is_inner else (number, 0)
                logs[row, below] += (MEMBER - STRANGER) * chance**0.5 * INHERITED**steps
        return logs

    def memberships(self, page: PageTerms) -> dict[int, float]:
        """The classes that the page's subject may be a member of, each with the chance."""
        chances: dict[int, float] = {}
        for term, weight in _subjects(page):
            row = bisect_left(self._terms, term)
            if self._members and self._terms[row : row + 1] == [term]:
                for number, chance in self._members.row(row):
                    chances[number] = max(chances.get(number, 0.0), weight * chance)
        return chances


def _subjects(page: PageTerms) -> Iterator[tuple[str, float]]:
    """What the page says that it is, and its title if that names one thing or few."""
    yield from ((term, 1.0) for term in page.kind)
    inside = {word for term in page.title if "_" in term for word in term.split("_")}
    names = [term for term in dict.fromkeys(page.title) if term not in inside]
    yield from ((term, 1 / len(names) ** 2) for term in names if len(names) <= 4)
