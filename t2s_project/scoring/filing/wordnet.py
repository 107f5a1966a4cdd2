"""Everything under many WordNet senses at once. A walk in Python would take seconds."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from t2s_project.scoring.filing.arrays import Floats, Ints, Rows, find, heaviest, spans
from t2s_project.text.lexicon import Relation, load_lexicon

# What is left of a sense's weight after one pointer.
DOWNWARD: dict[Relation, float] = {"hyponym": 0.88, "instance": 0.92, "topic_member": 0.7}
PLACE_PARTS = 0.8  # Kenya is in Africa, and Nairobi in Kenya
FIRST_STEP: dict[Relation, float] = {"meronym": 0.4, "derivation": 0.4}
LAST_STEP: dict[Relation, float] = {"pertaining": 0.8}
LEAST_WEIGHT = 0.1
_PLACES = ("noun.location", "noun.object")
_PROPER = 128


class Weighted(NamedTuple):
    """Senses or terms, each with the number of its owner and a weight from 0 to 1."""

    owners: Ints
    items: Ints
    weights: Floats

    def pick(self, which: Ints | np.ndarray) -> "Weighted":
        return Weighted(self.owners[which], self.items[which], self.weights[which])

    def keys(self) -> Ints:
        return self.owners.astype(np.int64) << 32 | self.items

    def distinct(self) -> "Weighted":
        """Each owner's items once, with their greatest weight."""
        return self.pick(heaviest(self.keys(), self.weights))

    def follow(self, edges: Rows, least: float = LEAST_WEIGHT) -> "Weighted":
        places, sources = spans(edges.starts, self.items)
        weights = self.weights[sources] * edges.values[places]
        return Weighted(self.owners[sources], edges.columns[places], weights).pick(weights >= least)


def joined(*parts: Weighted) -> Weighted:
    return Weighted(*map(np.concatenate, zip(*parts, strict=True)))


def table(rows: Sequence[Collection[tuple[int, float]]]) -> Weighted:
    """From each owner's items and their weights."""
    pairs = np.array([pair for row in rows for pair in row], float).reshape(-1, 2)
    owners = np.arange(len(rows)).repeat([len(row) for row in rows])
    return Weighted(owners, pairs[:, 0].astype(np.intp), pairs[:, 1])


class Graph:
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
        senses = joined(
            _closure(seeds.pick(places), self._within), _closure(seeds.pick(~places), self._down)
        )
        senses = joined(senses, senses.follow(self._last), seeds.follow(self._first))
        return senses.follow(self._wording, LEAST_WEIGHT / 2)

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
def load_graph() -> Graph:
    return Graph()


def _closure(seeds: Weighted, edges: Rows) -> Weighted:
    layers = [seeds.distinct()]
    seen = layers[0].keys()
    while len(layers[-1].items):
        layer = layers[-1].follow(edges).distinct()
        layers.append(layer.pick(find(seen, layer.keys()) == len(seen)))
        seen = np.sort(np.concatenate([seen, layers[-1].keys()]), kind="stable")
    return joined(*layers)


def _numbers(data: bytes) -> Ints:
    return np.frombuffer(data, "<u4").astype(np.intp)
