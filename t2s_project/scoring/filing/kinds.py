"""Whether a page is about one of the things that a class collects: a chemist, a country, a film."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from t2s_project.scoring.filing.arrays import Floats, Ints, Rows, find
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.scoring.filing.names import NameReader
from t2s_project.scoring.filing.wordnet import load_graph, table
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.term_ids import term_keys
from t2s_project.text.terms import PageTerms

# Natural logarithms of the factors on a class's odds.
MEMBER = 0.7
STRANGER = -0.35
INHERITED = 0.7  # the share of a parent's logarithm that its children get


@dataclass(init=False)
class Kinds:
    """Looks for a page's title and defining sentence under the classes' plurals in WordNet."""

    _keys: Ints  # of the terms that name members
    _members: Rows  # for each of those, and then for no term: its classes, each with the chance
    _strangers: Floats

    def __init__(self, tree: Hierarchy, names: NameReader) -> None:
        kinds, own = [names.kinds(path) for path in tree.paths], []
        for number, senses in enumerate(kinds):
            # Under "People", being a person says no more for "Military People" than for the rest.
            above = {sense for parent in tree.lineage(number)[:-1] for sense in kinds[parent]}
            own.append([pair for pair in senses.items() if pair[0] not in above])
        found, terms = table(own), load_lexicon().all_terms
        found = load_graph().terms_of_kinds(found) if any(own) else found
        keys = term_keys([terms[row] for row in found.items.tolist()])
        self._keys, rows = np.unique(keys, return_inverse=True)
        self._members = Rows.of(rows, found.owners, found.weights, (len(self._keys) + 1, len(tree)))
        strangers = STRANGER * np.array(list(map(bool, own)))[tree.upper] * INHERITED**tree.steps
        self._strangers = np.bincount(tree.lower, strangers, len(tree)).astype(np.float32)

    def logarithms(self, tree: Hierarchy, pages: Sequence[Mapping[int, float]]) -> Floats:
        """From each page's `memberships`, a row: over 0 where it is one of the class's things."""
        logs = self._strangers[None].repeat(len(pages), axis=0)
        for row, memberships in enumerate(pages):
            for number, chance in memberships.items():
                below, steps = tree.subtree(number) if number in tree.children else (number, 0)
                logs[row, below] += (MEMBER - STRANGER) * chance**0.5 * INHERITED**steps
        return logs

    def memberships(self, page: PageTerms) -> dict[int, float]:
        """The classes that the page's subject may be a member of, each with the chance."""
        subjects, chances = _subjects(page), dict[int, float]()
        rows = find(self._keys, term_keys(subjects)).tolist()
        for row, weight in zip(rows, subjects.values(), strict=True):
            for number, chance in self._members.row(row):
                chances[number] = max(chances.get(number, 0.0), weight * chance)
        return chances


def _subjects(page: PageTerms) -> dict[str, float]:
    """What the page says that it is, and its title if that names one thing or few."""
    inside = {word for term in page.title if "_" in term for word in term.split("_")}
    names = [term for term in dict.fromkeys(page.title) if term not in inside]
    titled = {term: 1 / len(names) ** 2 for term in names if len(names) <= 4}
    return titled | dict.fromkeys(page.kind, 1.0)
