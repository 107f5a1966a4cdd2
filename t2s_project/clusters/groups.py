"""Description comes first: of the names that a class offers, those whose pages belong together.

A group is the pages that its name is true of. It is chosen if they are each other's neighbours.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.grounds import prominence, words_of
from t2s_project.clusters.labels import Label, Labeller
from t2s_project.clusters.neighbours import Located
from t2s_project.clusters.phrases import Key
from t2s_project.scoring.arrays import Floats, Ints
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.text.terms import TermCounts
from t2s_project.text.vectors import unit, vectors_in

GOOD_NAME, ANY_NAME = 0.2, 0.05  # the least score of a label

_ENDINGS = {"", "e", "s", "es", "ing", "ning", "ming", "ping", "ion", "ation", "ment", "ement"}


class GroupParameters(NamedTuple):
    """Those of a group's members, and of the choice among groups."""

    least_group: int = 5
    least_share: float = 0.02  # of a class
    most_groups: int = 16
    least_root: int = 4
    roots: float = 1.5  # times the square root of the pages
    whole: float = 0.75  # a group with a greater share of its class is the class itself

    # A page that dwells on a name, without having it for certain.
    dwells: float = 0.6  # the prominence
    support: float = 0.3  # joins if this share of its neighbours have
    own_use: float = 0.4  # and if at least this share of all that dwell on it have

    # A phrase is the subject of its class, and of no part of it:
    whole_phrase: float = 0.65  # if this share of the pages are its members
    elsewhere: float = 0.2  # or if it has this prominence on the others

    # The cosine of a name with what sets its pages apart.
    least_cosine: float = 0.15
    term_cosine: float = 0.25  # for a phrase of WordNet's, which may mean more than its words
    section_cosine: float = 0.45  # for the site's own name, which need mean nothing
    least_section: float = 0.5  # coherence, where the pages share their menus and their URLs

    overlap: float = 0.5  # the share of a group that better ones may take
    by_size: float = 0.4  # the power of its size in a group's score
    synonyms: float = 0.75  # the cosine of two names
    same_stem: int = 4  # letters


P = GroupParameters()


class Group(NamedTuple):
    label: Label
    rows: Ints  # the most typical first


def find_groups(
    labeller: Labeller, sample: Located, parent: ClassPath, rows: Ints, standard: float
) -> list[Group]:
    """Near-synonyms are one group, and none only repeats a name above it."""
    language, least = labeller.language_of(rows), max(P.least_group, int(P.least_share * len(rows)))
    most = P.most_groups
    if not parent:  # there is no class above for the rest
        least, most = P.least_root, max(most, round(P.roots * len(rows) ** 0.5))
    above = [term for name in parent for term in labeller.reader(language).key(name)]
    labels = labeller.labels(rows, language, least, is_needed=standard == ANY_NAME)
    if not (labels := [label for label in labels if _without(label.key, above)]):
        return []
    members, scores = _scored(labeller, sample, labels, rows, language, is_root=not parent)
    keys = [_without(label.key, above) for label in labels]
    chosen: dict[int, Floats] = {}
    for number, own in _greedily(members, scores * (scores >= standard), least, most):
        twin = next((n for n in chosen if _are_alike(keys[n], keys[number], language)), number)
        is_wider = set(keys[number]) < set(keys[twin])
        chosen[number if is_wider else twin] = own + chosen.pop(twin, 0)
    groups, meanings = [], sample.meanings[rows]
    for number, own in chosen.items():
        places = np.flatnonzero(own)
        order = np.argsort(-meanings[places] @ (own @ meanings), kind="stable")
        groups.append(Group(labels[number], rows[places[order]]))
    return groups


def _scored(
    labeller: Labeller,
    sample: Located,
    labels: list[Label],
    rows: Ints,
    language: str,
    is_root: bool,
) -> tuple[Floats, Floats]:
    """Labels by pages, and each label's score.

    A root stands against the whole sample, and any other group against the rest of its class.
    """
    around, meanings = sample.neighbours[rows], sample.meanings[rows]
    within = around[:, rows]
    certain, found = _evidence(labeller, labels, rows)
    dwell = (certain > 0) | (found >= P.dwells)
    is_own = certain.sum(axis=1) >= P.own_use * dwell.sum(axis=1)
    is_near = certain @ within.T >= P.support * (within.sum(axis=1) + 0.1)
    members = np.maximum(certain, dwell & is_near & is_own[:, None])
    sizes, rivals = members.sum(axis=1), around if is_root else within
    # The share of their neighbours that they have among themselves, beyond chance.
    inside = (members * (members @ within)).sum(axis=1) / (members @ rivals.sum(axis=1) + 0.5)
    chance = (sizes - 1) / rivals.shape[1]
    coherence = (inside - chance) / (1 - chance)
    directions = unit(members @ (meanings if is_root else meanings - meanings.mean(axis=0)))
    cosines = (_vectors([label.key for label in labels], language) * directions).sum(axis=1)
    elsewhere = (found * (1 - members)).sum(axis=1) / (1 + len(rows) - sizes)
    shares = sizes / len(rows) * (not is_root)
    merits = np.array(list(map(_merit, labels, cosines, coherence, shares, elsewhere)))
    own_use = sizes / dwell.sum(axis=1)
    return members, merits * coherence * own_use**0.5 * (own_use >= P.own_use)


def _evidence(labeller: Labeller, labels: list[Label], rows: Ints) -> tuple[Floats, Floats]:
    """Labels by pages: whether it is true of the page for certain, and its prominence there."""
    places = {row: place for place, row in enumerate(rows.tolist())}
    certain, found = np.zeros((2, len(labels), len(rows)), np.float32)
    for number, label in enumerate(labels):
        certain[number, [places[row] for row in label.rows]] = 1
    if phrases := [n for n, label in enumerate(labels) if not label.is_section]:
        pages = [labeller.pages[row].own for row in places]
        found[phrases] = prominence([labels[n].key for n in phrases], pages)
    return certain, found


def _merit(label: Label, cosine: float, coherence: float, share: float, elsewhere: float) -> float:
    if label.is_section:
        is_sound = coherence >= P.least_section or bool(label.grounds.chapter)
        cosine = P.section_cosine
    else:
        is_part = share <= P.whole_phrase and elsewhere <= P.elsewhere
        is_sound = is_part or bool(label.grounds.kind)
        cosine = max(cosine, P.term_cosine) if label.is_term else cosine
    is_sound = is_sound and share <= P.whole and cosine >= P.least_cosine
    return label.merit * (P.least_cosine + cosine) * is_sound


def _greedily(
    members: Floats, scores: Floats, least: int, most: int
) -> Iterator[tuple[int, Floats]]:
    """Each label that is chosen, with those of its pages that no earlier one has."""
    free, sizes = np.ones(members.shape[1], np.float32), members.sum(axis=1)
    for _ in range(most):
        left = members @ free
        worth = scores * left**P.by_size * left / sizes
        worth *= (left >= least) & (left >= (1 - P.overlap) * sizes)
        if worth[best := int(worth.argmax())] <= 0:
            return
        yield best, members[best] * free
        free = free * (1 - members[best])


def _vectors(keys: Sequence[Key], language: str) -> Floats:
    words = [word for key in keys for word in words_of(key)]
    owners = np.eye(len(keys)).repeat([len(words_of(key)) for key in keys], axis=1)
    terms = TermCounts.of_terms(language, words, np.ones(len(words)))
    return vectors_in(language).of_counts(terms, owners)


def _without(key: Key, others: Sequence[str]) -> Key:
    return tuple(term for term in key if not any(_is_akin(term, other) for other in others))


def _are_alike(one: Key, other: Key, language: str) -> bool:
    if not (_without(one, other) or _without(other, one)):
        return True
    first, second = _vectors([one, other], language)
    return bool(first @ second >= P.synonyms)


def _is_akin(one: str, other: str) -> bool:
    """
    >>> _is_akin("plan", "planning"), _is_akin("plan", "planet"), _is_akin("tern", "term")
    (True, False, False)
    """
    return one == other or not _stems(one).isdisjoint(_stems(other))


@lru_cache(5000)
def _stems(term: str) -> frozenset[str]:
    return frozenset(s for end in _ENDINGS if len(s := term.removesuffix(end)) >= P.same_stem)
