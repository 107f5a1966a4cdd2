"""Groups within one cluster: spherical k-means on a latent semantic analysis of its own pages."""

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.csgraph import connected_components

from t2s_project.clusters.neighbours import Located
from t2s_project.clusters.space import main_axes
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.text.vectors import unit

LEAST_GROUP = 4
MOST_GROUPS = 16
AXES = 48
MEANING = 0.35  # the word vectors' share of the likeness of two pages
NEIGHBOURS = 0.5  # how far a page is moved toward those like it in content, links and section
CLOSE = 0.1  # a neighbour's weight
ALIKE = 0.6  # groups whose centroids have this cosine are one
STRAY = 0.3  # a page stays in a group only from this share of its members' mean cosine with it


def find_groups(sample: Located, rows: Ints) -> list[Ints]:
    """Some of the rows in groups, the largest first. In each, the most typical comes first."""
    if len(rows) < 3 * LEAST_GROUP:  # too few for k-means: those that are each other's neighbours
        labels = connected_components(sample.neighbours[rows][:, rows] > CLOSE, directed=False)[1]
        return _large([rows[labels == label] for label in np.unique(labels)])
    places = _places(sample, rows)
    count = int(np.clip(round((len(rows) / 2) ** 0.5), 2, MOST_GROUPS))
    labels = _merged(places, _k_means(places, _spread_seeds(places, count)))
    groups = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        cosines = places[members] @ unit(places[members].sum(axis=0))
        order = np.argsort(-cosines, kind="stable")
        groups.append(rows[members[order[cosines[order] > STRAY * cosines.mean()]]])
    return _large(groups)


def _large(groups: list[Ints]) -> list[Ints]:
    return sorted((group for group in groups if len(group) >= LEAST_GROUP), key=len, reverse=True)


def _merged(places: Floats, labels: Ints) -> Ints:
    while len(numbers := np.unique(labels)) > 1:
        centres = unit((labels == numbers[:, None]) @ places)
        cosines = np.triu(centres @ centres.T, 1)
        if cosines.max() < ALIKE:
            break
        kept, gone = numbers[list(divmod(cosines.argmax(), len(numbers)))]
        labels = np.where(labels == gone, kept, labels)
    return labels


def _places(sample: Located, rows: Ints) -> Floats:
    """The pages in a few dimensions, less what they all share."""
    terms = sample.terms[rows]
    pages = np.bincount(terms.indices, minlength=terms.shape[1])
    shared = np.flatnonzero(pages > 1)
    # A term that most of the cluster has is its subject, and one that few have is a subtopic's.
    terms = terms[:, shared] @ diags_array(1 - pages[shared] / len(rows), dtype=np.float32)
    latent = unit(terms @ main_axes(terms, sample.keys[shared], min(AXES, len(rows) // 3 + 1)))
    parts = (latent, 1 - MEANING), (sample.meanings[rows], MEANING)
    places = np.hstack([unit(part - part.mean(axis=0)) * share**0.5 for part, share in parts])
    among = sample._replace(neighbours=sample.neighbours[rows][:, rows])
    return unit(among.spread(places, NEIGHBOURS))


def _spread_seeds(places: Floats, count: int) -> Floats:
    """Starts for k-means: pages in dense regions, each far from those before it. No chance."""
    pool = places[:: max(1, len(places) // 500)]
    cosines = np.maximum(pool @ pool.T, 0) ** 2
    covered, chosen = np.zeros(len(pool)), []
    for _ in range(count):
        chosen.append(np.maximum(cosines - covered, 0).sum(axis=1).argmax())
        covered = np.maximum(covered, cosines[chosen[-1]])
    return pool[chosen]


def _k_means(places: Floats, centres: Floats) -> Ints:
    labels = (places @ centres.T).argmax(axis=1)
    for _ in range(20):
        centres = unit(np.eye(len(centres), dtype=np.float32)[labels].T @ places)
        previous, labels = labels, (places @ centres.T).argmax(axis=1)
        if (labels == previous).all():
            break
    return np.asarray(labels)
