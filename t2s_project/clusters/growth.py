"""New clusters in a crowded class and in Unsorted, which last from one fit to the next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from t2s_project.clusters.batch import PageFeatures
from t2s_project.clusters.grounds import reason
from t2s_project.clusters.groups import ANY_NAME, GOOD_NAME, find_groups
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.neighbours import Located
from t2s_project.scoring.arrays import Ints
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED
from t2s_project.store.results import Division, Grounds, GrownCluster, Member, TypicalPage
from t2s_project.text.terms import term_key

# Another name for a new cluster, from some of its pages' titles and openings; or "".
Namer = Callable[[GrownCluster, list[tuple[str, str]]], str]


class GrowthParameters(NamedTuple):
    """Those of the divisions and of their history."""

    crowded: tuple[int, ...] = 16, 40, 40  # pages from which a cluster may split, at each level
    least_pages: int = 4  # of a division that is stored, and of Unsorted for a root to grow
    typical_pages: int = 3
    reach: float = 0.9  # of a root over its pages' neighbours, without a taxonomy
    least_nearness: float = 0.02
    least_votes: float = 0.25  # of all its neighbours, for a page to join a cluster

    most_change: float = 0.3  # the share of a class that may come or change before a new division
    most_loss: float = 0.7  # and the share that may go
    same_page: int = 8  # bits of 64 in which a page's signature may change
    same_cluster: float = 0.5  # the share of their pages that two clusters must have in common


P = GrowthParameters()


@dataclass
class GrownClusters:
    """The class and the cluster of each page of the sample."""

    classes: list[ClassPath]
    paths: list[ClassPath]
    grounds: dict[ClassPath, Grounds]

    def voted(self, page: PageFeatures, source: ClassPath, among: Located, row: int) -> ClassPath:
        """The cluster under its class that most of its neighbours have, while the names fit."""
        votes = defaultdict[ClassPath, float](float)
        total, start = 0.0, len(_parent(source)) + 1
        for other, weight in among.nearest(row):
            if self.classes[other] == source:
                total += weight
                for depth in range(start, len(self.paths[other]) + 1):
                    votes[self.paths[other][:depth]] += weight
        least, found = max(total / 2, P.least_votes), source
        for path in sorted((path for path in votes if votes[path] > least), key=len):
            if path in self.grounds and not reason(
                self.grounds[path], page.url, page.title, page.own
            ):
                break
            found = path
        return found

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

    def cluster_of(self, parent: ClassPath, group: Ints) -> GrownCluster | None:
        """The earlier one under `parent` with mostly the same pages."""
        depth, grown = len(parent), self.division.paths
        names = {
            row: path[depth] if path in grown and path[:depth] == parent != path else ""
            for row, path in self.paths.items()
        }
        inside = Counter(names[row] for row in group.tolist() if row in names)
        name, shared = max(inside.items(), key=lambda pair: pair[::-1], default=("", 0))
        either = inside.total() + list(names.values()).count(name) - shared
        same = (cluster for cluster in self.division.clusters if cluster.path == (*parent, name))
        return next(same, None) if shared > P.same_cluster * either else None


class Growth:
    """Divides the classes of the labeller's pages, which are those of the sample."""

    def __init__(
        self,
        labeller: Labeller,
        sample: Located,
        classes: list[ClassPath],
        taxonomy: Sequence[ClassPath],
        pinned: Set[ClassPath],
        namer: Namer | None = None,
    ) -> None:
        self._labeller, self._pages, self._sample = labeller, labeller.pages, sample
        self._classes, self._paths, self._pinned = classes, list(classes), pinned
        self._taken = {_folded(path) for path in (*taxonomy, *classes, (UNSORTED,))}
        # Without a taxonomy, a poor name is better than leaving the pages unsorted.
        self._root_standard = GOOD_NAME if taxonomy else ANY_NAME
        self._namer, self.grown = namer, GrownClusters(classes, self._paths, {})

    def divide(self, earlier: Iterable[Division]) -> Iterator[Division]:
        """Once these are all read, `grown` has each page's cluster."""
        known = {(division.source, division.on_topic): division for division in earlier}
        # What the feeds hold decides the clusters. The other pages join them where they can.
        for on_topic in (True, False):
            for source, rows in self._undivided(on_topic):
                division = known.get((source, on_topic), Division(source, on_topic, {}, ()))
                division = self._divide(History(division, self._pages, rows), rows)
                if len(rows) >= P.least_pages:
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
            self._note(division.clusters)
            for row, path in history.paths.items():
                self._paths[row] = path
            self._join([row for row in rows.tolist() if row not in history.paths])
            return division
        parent = _parent(division.source)
        standard = GOOD_NAME if parent else self._root_standard
        clusters = *self._split(parent, rows, history, standard), *self._restored(history)
        self._note(clusters)
        if standard == ANY_NAME:
            self._spread(rows)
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
        self, parent: ClassPath, rows: Ints, history: History, standard: float
    ) -> Iterator[GrownCluster]:
        level = len(parent) - len(_parent(history.division.source))
        if level == len(P.crowded) or len(rows) < (P.crowded[level] if parent else P.least_pages):
            return
        for label, group in find_groups(self._labeller, self._sample, parent, rows, standard):
            others = np.setdiff1d(rows if parent else np.arange(len(self._pages)), group)
            label, key_phrases = self._labeller.describe(label, group, others)
            pages = [self._pages[row] for row in group.tolist()]
            typical = tuple(TypicalPage(page.url, page.title) for page in pages[: P.typical_pages])
            cluster = GrownCluster((*parent, label.name), key_phrases, typical, label.grounds)
            if named := self._named(cluster, history, group):
                self._taken.add(_folded(named.path))
                for row in group:
                    self._paths[row] = named.path
                yield named
                yield from self._split(named.path, group, history, GOOD_NAME)

    def _named(self, cluster: GrownCluster, history: History, group: Ints) -> GrownCluster | None:
        """By its earlier name, by a model's or by its own: the first that is free."""
        parent = cluster.path[:-1]
        if (earlier := history.cluster_of(parent, group)) and self._is_free(earlier.path):
            return replace(cluster, path=earlier.path, by_model=earlier.by_model)
        if self._namer and history.division.on_topic:
            name = self._namer(cluster, self._labeller.samples(group))
            if name and name.casefold() not in _folded(parent) and self._is_free((*parent, name)):
                return replace(cluster, path=(*parent, name), by_model=True)
        return cluster if self._is_free(cluster.path) else None

    def _is_free(self, path: ClassPath) -> bool:
        return _folded(path) not in self._taken

    def _note(self, clusters: Iterable[GrownCluster]) -> None:
        """Without a taxonomy, a root takes in the pages like its own whatever its name."""
        for cluster in clusters:
            if cluster.grounds and (len(cluster.path) > 1 or self._root_standard != ANY_NAME):
                self.grown.grounds[cluster.path] = cluster.grounds

    def _spread(self, rows: Ints) -> None:
        """Label propagation: a page that no root's name fits joins the root that it is nearest."""
        roots = sorted({self._paths[row][:1] for row in rows.tolist()} - {(UNSORTED,)})
        own = np.array([[path[:1] == root for root in roots] for path in self._paths], np.float32)
        near = self._sample.spread(own, P.reach)
        for row in rows.tolist() if roots else ():
            if self._paths[row] == (UNSORTED,) and near[row].max() >= P.least_nearness:
                self._paths[row] = roots[near[row].argmax()]

    def _join(self, rows: Sequence[int]) -> None:
        vote = self.grown.voted
        voted = [vote(self._pages[row], self._classes[row], self._sample, row) for row in rows]
        for row, path in zip(rows, voted, strict=True):
            self._paths[row] = path


def _signature(page: PageFeatures) -> int:
    return int.from_bytes(np.packbits(page.vector[:64] > 0).tobytes())


def _parent(source: ClassPath) -> ClassPath:
    """Groups in Unsorted become roots."""
    return () if source == (UNSORTED,) else source


def _folded(path: ClassPath) -> ClassPath:
    return tuple(name.casefold() for name in path)
