"""New clusters in a crowded class, and in Unsorted: divisive spherical k-means.

Each cluster is divided in a latent semantic analysis of its own pages.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.csgraph import connected_components

from t2s_project.clusters.batch import PageFeatures
from t2s_project.clusters.labels import (
    ANY_NAME,
    CLEAR_NAME,
    GOOD_NAME,
    ClusterLabel,
    Labeller,
    Standard,
)
from t2s_project.clusters.neighbours import Located, main_axes
from t2s_project.scoring.arrays import Floats, Ints
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store.results import Division, GrownCluster, Member, TypicalPage
from t2s_project.text.terms import term_key
from t2s_project.text.vectors import unit


class GrowthParameters(NamedTuple):
    """Those of the divisions, of their history and of k-means."""

    crowded: tuple[int, ...] = 16, 40, 40  # pages from which a cluster may split, at each level
    whole: float = 0.9  # a group with more than this share of a cluster is the cluster itself
    typical_pages: int = 3
    least_votes: float = 0.25  # of all its neighbours, for a page to join a cluster

    most_change: float = 0.3  # the share of a class that may come or change before a new division
    most_loss: float = 0.7  # and the share that may go
    same_page: int = 8  # bits of 64 in which a page's signature may change
    same_cluster: float = 0.5  # the share of their pages that two clusters must have in common

    least_group: int = 4
    most_groups: int = 16
    axes: int = 48
    meaning: float = 0.35  # the word vectors' share of the likeness of two pages
    neighbours: float = 0.5  # how far a page moves toward those like it in content, links, section
    close: float = 0.1  # a neighbour's weight
    alike: float = 0.6  # groups whose centroids have this cosine are one
    stray: float = 0.3  # a page stays in a group from this share of its members' mean cosine


P = GrowthParameters()


@dataclass
class GrownClusters:
    """The class and the cluster of each page of the sample."""

    classes: list[ClassPath]
    paths: list[ClassPath]

    def voted(self, source: ClassPath, among: Located, row: int) -> ClassPath:
        """The deepest cluster under its class that holds most of a page's neighbours there."""
        votes = defaultdict[ClassPath, float](float)
        total, start = 0.0, len(_parent(source)) + 1
        for other, weight in among.nearest(row):
            if self.classes[other] == source:
                total += weight
                for depth in range(start, len(self.paths[other]) + 1):
                    votes[self.paths[other][:depth]] += weight
        least = max(total / 2, P.least_votes)
        return max((path for path in votes if votes[path] > least), key=len, default=source)

    def settled(self, page: PageFeatures, source: ClassPath, path: ClassPath) -> ClassPath:
        """A page stays in its earlier cluster while that lasts, unless it goes further down."""
        was = page.verdict.was.path if page.verdict.was else ()
        return was if (source, was) in self._clusters and path[: len(was)] != was else path

    @cached_property
    def _clusters(self) -> set[tuple[ClassPath, ClassPath]]:
        return {
            (source, path[:depth])
            for source, path in zip(self.classes, self.paths, strict=True)
            for depth in range(len(_parent(source)) + 1, len(path) + 1)
            if path != source
        }


class History:
    """An earlier division, against its class's present rows. It keeps names from run to run."""

    def __init__(self, division: Division, pages: Sequence[PageFeatures], rows: Ints) -> None:
        self.division, self._size = division, len(rows)
        known = ((row, division.members.get(term_key(pages[row].url))) for row in rows.tolist())
        self.paths = {  # of the pages that are about what they were
            row: member.path
            for row, member in known
            if member and (member.signature ^ _signature(pages[row])).bit_count() <= P.same_page
        }

    def holds(self) -> bool:
        least = (1 - P.most_change) * self._size, (1 - P.most_loss) * len(self.division.members)
        return len(self.paths) >= max(least)

    def name_of(self, parent: ClassPath, group: Ints) -> str:
        """That of the earlier cluster under `parent` with mostly the same pages; or none."""
        depth, grown = len(parent), self.division.paths
        names = {
            row: path[depth] if path in grown and path[:depth] == parent != path else ""
            for row, path in self.paths.items()
        }
        inside = Counter(names[row] for row in group.tolist() if row in names)
        name, shared = max(inside.items(), key=lambda pair: pair[::-1], default=("", 0))
        either = inside.total() + list(names.values()).count(name) - shared
        return name if shared > P.same_cluster * either else ""


class Growth:
    """Divides the classes of the labeller's pages, which are those of the sample."""

    def __init__(
        self,
        labeller: Labeller,
        sample: Located,
        classes: list[ClassPath],
        taxonomy: Sequence[ClassPath],
        pinned: Set[ClassPath],
    ) -> None:
        self._labeller, self._pages, self._sample = labeller, labeller.pages, sample
        self._classes, self._paths, self._pinned = classes, list(classes), pinned
        self._taken = {_folded(path) for path in (*taxonomy, *classes, (UNSORTED,))}
        # Without a taxonomy, a poor name is better than leaving the pages unsorted.
        self._root_standard = GOOD_NAME if taxonomy else ANY_NAME
        self.grown = GrownClusters(classes, self._paths)

    def divide(self, earlier: Iterable[Division]) -> Iterator[Division]:
        """Once these are all read, `grown` has each page's cluster."""
        known = {(division.source, division.on_topic): division for division in earlier}
        # What the feeds hold decides the clusters. The other pages join them where they can.
        for on_topic in (True, False):
            for source, rows in self._undivided(on_topic):
                division = known.get((source, on_topic), Division(source, on_topic, {}, ()))
                division = self._divide(History(division, self._pages, rows), rows)
                if len(rows) >= P.least_group:
                    yield division
            if on_topic:
                self._join([n for n, page in enumerate(self._pages) if not page.verdict.on_topic])

    def _undivided(self, on_topic: bool) -> list[tuple[ClassPath, Ints]]:
        sources = defaultdict(list)
        for row, page in enumerate(self._pages):
            is_free = self._paths[row] == self._classes[row]
            if is_free and page.verdict.on_topic == on_topic and page.vector.any():
                sources[self._paths[row]].append(row)
        return [(source, np.array(sources[source])) for source in sorted(sources)]

    def _divide(self, history: History, rows: Ints) -> Division:
        """The earlier division stands as long as most of its pages do."""
        division = history.division
        earlier = {_folded(cluster.path) for cluster in division.clusters}
        if history.holds() and self._taken.isdisjoint(earlier):
            self._taken |= earlier
            for row, path in history.paths.items():
                self._paths[row] = path
            self._join([row for row in rows.tolist() if row not in history.paths])
            return division
        parent = _parent(division.source)
        standard = GOOD_NAME if parent else self._root_standard
        clusters = *self._split(parent, rows, history, standard), *self._restored(history)
        if standard == ANY_NAME:
            self._join([row for row in rows.tolist() if self._paths[row] == (UNSORTED,)])
        pages = ((self._pages[row], self._paths[row]) for row in rows)
        found = {term_key(page.url): Member(path, _signature(page)) for page, path in pages}
        return Division(division.source, division.on_topic, found, clusters)

    def _restored(self, history: History) -> tuple[GrownCluster, ...]:
        """The clusters that the user has put pages in outlast a new division, with their pages."""
        lost = {
            cluster.path: cluster
            for cluster in history.division.clusters
            if cluster.path in self._pinned and _folded(cluster.path) not in self._taken
        }
        self._taken.update(map(_folded, lost))
        for row, path in history.paths.items():
            above = (path[:depth] for depth in range(len(path), 0, -1))
            self._paths[row] = next(filter(lost.__contains__, above), self._paths[row])
        return tuple(lost.values())

    def _split(
        self, parent: ClassPath, rows: Ints, history: History, standard: Standard
    ) -> Iterator[GrownCluster]:
        level = len(parent) - len(_parent(history.division.source))
        if level == len(P.crowded) or len(rows) < (P.crowded[level] if parent else P.least_group):
            return
        for group, label in self._labelled(parent, rows, history, standard):
            names = filter(None, [history.name_of(parent, group), *label.names])
            free = (name for name in names if _folded((*parent, name)) not in self._taken)
            if name := next(free, None):
                self._taken.add(_folded(path := (*parent, name)))
                for row in group:
                    self._paths[row] = path
                typical = (self._pages[row] for row in group[: P.typical_pages])
                pages = tuple(TypicalPage(page.url, page.title) for page in typical)
                yield GrownCluster(path, label.key_phrases, pages)
                yield from self._split(path, group, history, GOOD_NAME)
            elif standard != CLEAR_NAME:  # its parts may have more in common
                yield from self._split(parent, group, history, CLEAR_NAME)

    def _labelled(
        self, parent: ClassPath, rows: Ints, history: History, standard: Standard
    ) -> list[tuple[Ints, ClusterLabel]]:
        """Groups that get one name are one group."""
        groups = find_groups(self._sample, rows)
        by_name: dict[str | int, tuple[Ints, ClusterLabel]] = {}
        labels = self._labeller.describe(parent, groups, rows, standard, not history.paths)
        for number, label in enumerate(labels):
            name = label.names[0].casefold() if label.names else number
            group, label = by_name.get(name, (rows[:0], label))
            by_name[name] = np.concatenate([group, groups[number]]), label
        most = P.whole * len(rows) if parent else len(rows)
        return [(group, label) for group, label in by_name.values() if len(group) <= most]

    def _join(self, rows: Sequence[int]) -> None:
        voted = [self.grown.voted(self._classes[row], self._sample, row) for row in rows]
        for row, path in zip(rows, voted, strict=True):
            self._paths[row] = path


def _signature(page: PageFeatures) -> int:
    return int.from_bytes(np.packbits(page.vector[:64] > 0).tobytes())


def _parent(source: ClassPath) -> ClassPath:
    """Groups in Unsorted become roots."""
    return () if source == (UNSORTED,) else source


def _folded(path: ClassPath) -> ClassPath:
    return tuple(name.casefold() for name in path)


def find_groups(sample: Located, rows: Ints) -> list[Ints]:
    """Some of the rows in groups, the largest first. In each, the most typical comes first."""
    if len(rows) < 3 * P.least_group:  # too few for k-means: those that are each other's neighbours
        labels = connected_components(sample.neighbours[rows][:, rows] > P.close, directed=False)[1]
        groups = [rows[labels == label] for label in np.unique(labels)]
    else:
        groups = list(_by_k_means(sample, rows))
    return sorted((group for group in groups if len(group) >= P.least_group), key=len, reverse=True)


def _by_k_means(sample: Located, rows: Ints) -> Iterator[Ints]:
    places = _places(sample, rows)
    count = int(np.clip(round((len(rows) / 2) ** 0.5), 2, P.most_groups))
    labels = _merged(places, _k_means(places, _spread_seeds(places, count)))
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        cosines = places[members] @ unit(places[members].sum(axis=0))
        order = np.argsort(-cosines, kind="stable")
        yield rows[members[order[cosines[order] > P.stray * cosines.mean()]]]


def _merged(places: Floats, labels: Ints) -> Ints:
    while len(numbers := np.unique(labels)) > 1:
        centres = unit((labels == numbers[:, None]) @ places)
        cosines = np.triu(centres @ centres.T, 1)
        if cosines.max() < P.alike:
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
    latent = unit(terms @ main_axes(terms, sample.keys[shared], min(P.axes, len(rows) // 3 + 1)))
    parts = (latent, 1 - P.meaning), (sample.meanings[rows], P.meaning)
    places = np.hstack([unit(part - part.mean(axis=0)) * share**0.5 for part, share in parts])
    among = sample._replace(neighbours=sample.neighbours[rows][:, rows])
    return unit(among.spread(places, P.neighbours))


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
