"""Class profiles: the z-score of a page's use of a class's terms, against general language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.arrays import (
    Floats,
    Ints,
    Numbers,
    Rows,
    Weighted,
    find,
    joined,
    leading,
    spans,
    table,
)
from t2s_project.scoring.filing.facets import Description, Facet
from t2s_project.scoring.filing.features import Gist
from t2s_project.scoring.filing.wordnet import load_graph
from t2s_project.text.terms import term_keys


class ProfileParameters(NamedTuple):
    """Those of the page's vector and of the classes' profiles."""

    # The page's side. The counts are scaled to a vector of nearly this length, whatever the page's.
    body: float = 20.0
    count_power: float = 0.65
    short_page: float = 5.0  # a page whose own length is this gets half of BODY
    full_page: int = 60  # distinct terms
    title: float = 3.0
    lead: float = 2.0

    # The class's side.
    weight_power: float = 1.5
    least_variance: float = (
        1.0  # or a class of one rare word would take every page that has it once
    )
    specificity: float = 0.7  # how much a term loses where another facet has a stronger claim on it
    phrase_rarity: float = 9.5
    facets_per_term: int = (
        24  # the strongest claims, so that a large taxonomy costs little more per page
    )
    facet_power: float = 0.4  # a class of n facets gets their sum over n to this power
    present: float = 2.0  # the evidence from which a part of a name holds
    wholeness: float = 0.8  # the power of the share of parts that hold


P = ProfileParameters()


@dataclass(init=False)
class _Mixture:
    """From the evidence for facets to that for classes. A class is its alternatives' facets."""

    _size: int
    _shares: Weighted  # each class's facets, with their weights
    _parts: Weighted  # each alternative's facets, with their count
    _part_owners: Ints  # each alternative's class

    def __init__(self, classes: Sequence[list[list[int]]]) -> None:
        own = _counted(sorted({facet for part in parts for facet in part}) for parts in classes)
        self._size, self._shares = len(classes), own._replace(weights=own.weights**-P.facet_power)
        self._parts = _counted(part for parts in classes for part in parts)
        self._part_owners = np.arange(len(classes)).repeat([len(parts) for parts in classes])

    def classes(self, facets: Floats) -> Floats:
        """The sum, less where no alternative holds whole: "spray" alone is not "Breath Spray"."""
        (owners, own, shares), (parts, members, sizes) = self._shares, self._parts
        totals = np.bincount(owners, facets.take(own) * shares, self._size)
        if len(members) == len(self._part_owners):  # no alternative has several parts
            return totals.astype(float, copy=False)
        present, whole = np.minimum(facets / P.present, 1)[members] / sizes, np.zeros(self._size)
        np.maximum.at(whole, self._part_owners, np.bincount(parts, present))
        return np.asarray(totals * whole**P.wholeness)

    def shares(self, number: int, facets: int) -> Floats:
        """The weight of every facet in one class."""
        own = self._shares.pick(self._shares.owners == number)
        return np.bincount(own.items, own.weights, facets).astype(float)


@dataclass(init=False)
class Profiles:
    """Weighted terms for every class, for the pages of one language."""

    _mixture: _Mixture
    _keys: Ints  # of the terms, which are the postings' rows
    _postings: Rows
    _expected: Floats
    _variances: Floats

    def __init__(self, classes: Sequence[Description], analyzer: Analyzer, language: str) -> None:
        numbers = Numbers[Facet]()
        self._mixture = _Mixture([[[numbers[f] for f in part] for part in c] for c in classes])
        rows_of, claims = _expand(list(numbers))
        rarity = [P.phrase_rarity if "_" in t else analyzer.rarity(t, language) for t in rows_of]
        names = table([[(rows_of[name], 1) for name in f.names if name] for f in numbers])
        named = claims.keys().searchsorted(names.keys())
        kept, self._expected, self._variances = _standardise(claims, named, rarity, len(numbers))
        self._keys, rows = np.unique(term_keys(rows_of), return_inverse=True)
        shape = len(self._keys) + 1, len(numbers)  # the last row is for all other terms
        self._postings = Rows.of(rows[kept.items], kept.owners, kept.weights, shape)

    def evidence(self, page: Gist) -> Floats:
        """For each class by itself, in standard deviations of general language; 0 or more."""
        excess = self._postings.total(find(self._keys, page.keys), _weights(page))
        if (size := (len(page.counts) + 1) / P.full_page) < 1:
            # A short page meets fewer of a broad facet's terms by chance, so each says more.
            excess -= size * self._expected
            variances = size * self._variances + (1 - size) * P.least_variance
            excess *= np.sqrt(self._variances / variances)
        else:
            excess -= self._expected
        return self._mixture.classes(np.maximum(excess, 0))

    def contributions(self, page: Gist, number: int) -> Floats:
        """What each of the page's terms adds to one class's evidence."""
        postings, rows = self._postings, find(self._keys, page.keys)
        shares = self._mixture.shares(number, postings.width)
        places, terms = spans(postings.starts, rows)
        amounts = postings.values[places] * shares[postings.columns[places]]
        return np.bincount(terms, amounts, len(rows)) * _weights(page)


def _weights(page: Gist) -> Floats:
    counts = page.counts.frequencies**P.count_power
    counts *= P.body / ((counts @ counts) ** 0.5 + P.short_page)
    return np.asarray(counts + P.title * page.in_title + P.lead * page.in_lead)


def _standardise(
    claims: Weighted, named: Ints, rarities: list[float], size: int
) -> tuple[Weighted, Floats, Floats]:
    """Each term's worth to each facet, and each facet's mean and variance in general text.

    A page has a term with the chance exp(-rarity). Dividing by the spread that follows from this
    keeps a facet from winning by having many terms or common ones.
    """
    (facets, terms, weights), rarity = claims, np.array(rarities)
    values, chances = weights**P.weight_power * rarity[terms], np.exp(-rarity)[terms]
    variances = np.bincount(facets, chances * values**2, size) + P.least_variance
    values /= np.sqrt(variances)[facets]
    strongest = np.zeros(len(rarity))
    np.maximum.at(strongest, terms, values)
    values *= (values / strongest[terms]) ** P.specificity
    values[named] = strongest[terms[named]]  # nothing has a better claim on "music" than Music
    kept = leading(terms, values, P.facets_per_term)
    means = np.bincount(facets[kept], (chances * values)[kept], size)
    return Weighted(facets, terms, values).pick(kept), means.astype(float), variances


def _expand(facets: Sequence[Facet]) -> tuple[dict[str, int], Weighted]:
    """The terms that any facet has, numbered, and each facet's weights for them."""
    found, numbers = table([facet.senses for facet in facets]), Numbers[str]()
    if len(found.items):
        graph = load_graph()
        found = graph.terms_under(found)
        used, items = np.unique(found.items, return_inverse=True)
        numbers |= {graph.terms[row]: number for number, row in enumerate(used.tolist())}
        found = found._replace(items=items)
    listed = [[(numbers[t], w) for t, w in f.terms if t] for f in facets]
    claims = joined(found, table(listed)).distinct()
    return numbers, claims.pick(claims.weights > 1e-3)


def _counted(rows: Iterable[list[int]]) -> Weighted:
    """Each item has the length of its row for its weight."""
    return table([[(item, len(row)) for item in row] for row in rows])
