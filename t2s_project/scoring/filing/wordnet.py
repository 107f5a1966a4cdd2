"""WordNet's closure under many senses at once, and which classes' things a page is one of.

The weights fade with each step. A topic's `widen`, class by class, would take ten times as long.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from t2s_project.scoring.arrays import Floats, Ints, Rows, Weighted, find, joined, table
from t2s_project.scoring.filing.facets import NameReader
from t2s_project.scoring.filing.hierarchy import Hierarchy
from t2s_project.text.lexicon import Relation, load_lexicon
from t2s_project.text.terms import PageTerms, term_keys

# What is left of a sense's weight after one pointer.
DOWNWARD: dict[Relation, float] = {"hyponym": 0.88, "instance": 0.92, "topic_member": 0.7}
PLACE_PARTS = 0.8  # Kenya is in Africa, and Nairobi in Kenya
FIRST_STEP: dict[Relation, float] = {"meronym": 0.4, "derivation": 0.4}
LAST_STEP: dict[Relation, float] = {"pertaining": 0.8}
FAINTEST = 0.1
_PLACES = ("noun.location", "noun.object")
_PROPER = 128

# Natural logarithms of the factors on a class's odds.
MEMBER = 0.7
STRANGER = -0.35
INHERITED = 0.7  # the share of a parent's logarithm that its children get


class SenseGraph:
    """The lexicon's pointers as weighted edges."""

    def __init__(self) -> None:
        tables = self._tables = load_lexicon().tables
        self.terms = load_lexicon().all_terms
        starts = _numbers(tables.pointer_starts)
        self._sources = np.arange(len(starts) - 1).repeat(np.diff(starts))
        self._targets = _numbers(tables.pointer_targets)
        self._kinds = np.frombuffer(tables.pointer_kinds, np.uint8)
        places = [tables.categories.index(name) + _PROPER for name in _PLACES]
        self._is_place = np.isin(np.frombuffer(tables.sense_categories, np.uint8), places)
        parts = self._weights({"meronym": PLACE_PARTS}) * self._is_place[self._sources]
        self._down = self._edges(self._weights(DOWNWARD))
        self._within = self._edges(self._weights(DOWNWARD) + parts)
        self._first = self._edges(self._weights(FIRST_STEP) * (parts == 0))
        self._last = self._edges(self._weights(LAST_STEP))
        terms = _numbers(tables.word_terms)[_numbers(tables.sense_words)]
        shares = np.frombuffer(tables.sense_shares, np.uint8) / 255 * (terms > 0)
        self._wording = Rows(_numbers(tables.sense_starts), terms, shares, len(self.terms))

    def terms_under(self, seeds: Weighted) -> Weighted:
        """For each owner, the terms of its senses and of what they cover."""
        # Nairobi is within Africa, but it is not one of the African countries.
        places = self._is_place[seeds.items]
        within = _closure(seeds.pick(places), self._within)
        senses = joined(within, _closure(seeds.pick(~places), self._down))
        near = senses.follow(self._last, FAINTEST), seeds.follow(self._first, FAINTEST)
        return joined(senses, *near).follow(self._wording, FAINTEST / 2)

    def terms_of_kinds(self, seeds: Weighted) -> Weighted:
        """For each owner, the terms for kinds and instances of its senses, each with the chance."""
        senses = _closure(seeds, self._edges(self._weights({"hyponym": 1, "instance": 1})))
        found = senses.distinct().follow(self._wording, 1e-3)
        _, first, pairs = np.unique(found.keys(), return_index=True, return_inverse=True)
        return found.pick(first)._replace(weights=np.bincount(pairs, found.weights).astype(float))

    def _weights(self, by_relation: dict[Relation, float]) -> Floats:
        weights = {str(relation): weight for relation, weight in by_relation.items()}
        return np.array([weights.get(name, 0.0) for name in self._tables.relations])[self._kinds]

    def _edges(self, weights: Floats) -> Rows:
        kept, size = np.flatnonzero(weights), len(self._tables.sense_categories)
        return Rows.of(self._sources[kept], self._targets[kept], weights[kept], (size, size))


@cache
def load_graph() -> SenseGraph:
    return SenseGraph()


def _closure(seeds: Weighted, edges: Rows) -> Weighted:
    layers = [seeds.distinct()]
    seen = layers[0].keys()
    while len(layers[-1].items):
        layer = layers[-1].follow(edges, FAINTEST).distinct()
        layers.append(layer.pick(find(seen, layer.keys()) == len(seen)))
        seen = np.sort(np.concatenate([seen, layers[-1].keys()]), kind="stable")
    return joined(*layers)


def _numbers(data: bytes | memoryview) -> Ints:
    return np.frombuffer(data, "<u4").astype(np.intp)


@dataclass(init=False)
class Kinds:
    """Whether a page is about one of the things that a class collects: a chemist, a film.

    Its title and defining sentence are looked for under the classes' plurals in WordNet.
    """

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
