"""The default measure: how far a page's use of a class's terms exceeds that of general language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.filing.arrays import (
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
from t2s_project.text.term_ids import term_keys

# The page's side. The counts are scaled to a vector of nearly this length, whatever the page's.
BODY = 20.0
COUNT_POWER = 0.65
SHORT_PAGE = 5.0  # a page whose own length is this gets half of BODY
FULL_PAGE = 60  # distinct terms
TITLE = 3.0
LEAD = 2.0

# The class's side.
WEIGHT_POWER = 1.5
LEAST_VARIANCE = 1.0  # or a class of one rare word would take every page that has it once
SPECIFICITY = 0.7  # how much a term loses where another facet has a stronger claim on it
PHRASE_RARITY = 9.5
FACETS_PER_TERM = 24  # the strongest claims, so that a large taxonomy costs little more per page
FACET_POWER = 0.4  # a class of n facets gets their sum over n to this power
PRESENT = 2.0  # the evidence from which a part of a name holds
WHOLENESS = 0.8  # the power of the share of parts that hold


@dataclass(init=False)
class _Mixture:
    """From the evidence for facets to that for classes. A class is its alternatives' facets."""

    _size: int
    _shares: Weighted  # each class's facets, with their weights
    _parts: Weighted  # each alternative's facets, with their count
    _part_owners: Ints  # each alternative's class

    def __init__(self, classes: Sequence[list[list[int]]]) -> None:
        own = _counted(sorted({facet for part in parts for facet in part}) for parts in classes)
        self._size, self._shares = len(classes), own._replace(weights=own.weights**-FACET_POWER)
        self._parts = _counted(part for parts in classes for part in parts)
        self._part_owners = np.arange(len(classes)).repeat([len(parts) for parts in classes])

    def classes(self, facets: Floats) -> Floats:
        """The sum, less where no alternative holds whole: "spray" alone is not "Breath Spray"."""
        (owners, own, shares), (parts, members, sizes) = self._shares, self._parts
        totals = np.bincount(owners, facets.take(own) * shares, self._size)
        if len(members) == len(self._part_owners):  # no alternative has several parts
            return totals.astype(float, copy=False)
        present, whole = np.minimum(facets / PRESENT, 1)[members] / sizes, np.zeros(self._size)
        np.maximum.at(whole, self._part_owners, np.bincount(parts, present))
        return np.asarray(totals * whole**WHOLENESS)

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
        rarity = [PHRASE_RARITY if "_" in t else analyzer.rarity(t, language) for t in rows_of]
        names = table([[(rows_of[name], 1) for name in f.names if name] for f in numbers])
        named = claims.keys().searchsorted(names.keys())
        kept, self._expected, self._variances = _standardise(claims, named, rarity, len(numbers))
        self._keys, rows = np.unique(term_keys(rows_of), return_inverse=True)
        shape = len(self._keys) + 1, len(numbers)  # the last row is for all other terms
        self._postings = Rows.of(rows[kept.items], kept.owners, kept.weights, shape)

    def evidence(self, page: Gist) -> Floats:
        """For each class by itself, in standard deviations of general language; 0 or more."""
        excess = self._postings.total(find(self._keys, page.keys), _weights(page))
        if (size := (len(page.counts) + 1) / FULL_PAGE) < 1:
            # A short page meets fewer of a broad facet's terms by chance, so each says more.
            excess -= size * self._expected
            variances = size * self._variances + (1 - size) * LEAST_VARIANCE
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
    counts = page.counts.frequencies**COUNT_POWER
    counts *= BODY / ((counts @ counts) ** 0.5 + SHORT_PAGE)
    return np.asarray(counts + TITLE * page.in_title + LEAD * page.in_lead)


def _standardise(
    claims: Weighted, named: Ints, rarities: list[float], size: int
) -> tuple[Weighted, Floats, Floats]:
    """Each term's worth to each facet, and each facet's mean and variance in general text.

    A page has a term with the chance exp(-rarity). Dividing by the spread that follows from this
    keeps a facet from winning by having many terms or common ones.
    """
    (facets, terms, weights), rarity = claims, np.array(rarities)
    values, chances = weights**WEIGHT_POWER * rarity[terms], np.exp(-rarity)[terms]
    variances = np.bincount(facets, chances * values**2, size) + LEAST_VARIANCE
    values /= np.sqrt(variances)[facets]
    strongest = np.zeros(len(rarity))
    np.maximum.at(strongest, terms, values)
    values *= (values / strongest[terms]) ** SPECIFICITY
    values[named] = strongest[terms[named]]  # nothing has a better claim on "music" than Music
    kept = leading(terms, values, FACETS_PER_TERM)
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
