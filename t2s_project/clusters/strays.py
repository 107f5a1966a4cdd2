"""A class with only a stray page or two is no cluster. Its pages go to the class above."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

from t2s_project.knowledge.load import shipped_classes
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import LEAST_FIT, ClassPath
from t2s_project.scoring.placement import UNSORTED, with_ancestors
from t2s_project.scoring.topic.model import unpack_topic
from t2s_project.scoring.topic.summary import asked_for

if TYPE_CHECKING:  # an explanation is spared their SciPy
    from t2s_project.clusters.batch import PageFeatures
    from t2s_project.clusters.classifier import Choice
    from t2s_project.clusters.sample import CorpusSample

FEWEST, MOST = 3, 8  # the pages that make a cluster; more in a larger crawl


@dataclass(frozen=True)
class Pruning:
    """The classes that are clusters of a crawl's on-topic pages."""

    kept: frozenset[ClassPath] = frozenset()  # if there are none, no page is lifted
    subject: ClassPath = ()  # the topic's class, which is true of any of them

    def choice(self, page: PageFeatures, own: Choice) -> Choice:
        if not page.verdict.on_topic or page.own_home:
            return own
        path = self.lifted(own.path)
        return own._replace(path=path, fit=own.fit if own.path[: len(path)] == path else LEAST_FIT)

    def lifted(self, path: ClassPath) -> ClassPath:
        if not self.kept:
            return path
        above = (path[:depth] for depth in range(len(path), 0, -1))
        return next(filter(self.kept.__contains__, above), self.subject or path[:1])


def pruning_for(
    corpus: CorpusSample,
    filer: Filer,
    pages: Sequence[PageFeatures],
    choices: Sequence[Choice],
    pinned: Set[ClassPath],
) -> Pruning:
    """From the sample. The classes of a user's own taxonomy are there to be used, so all stay."""
    pairs = zip(pages, choices, strict=True)
    classes = [own.path for page, own in pairs if page.verdict.on_topic and not page.own_home]
    if not classes or filer.knowledge.classes != shipped_classes():
        return Pruning()
    # A cluster lasts while it has a page. Before the first pruning, every class was one.
    earlier = corpus.results.load(Pruning)
    were = {p.verdict.was.class_path for p in pages if p.verdict.on_topic and p.verdict.was}
    pinned = pinned | (were & earlier.kept if earlier else were)
    query = asked_for(unpack_topic(corpus.store.crawl(corpus.crawl).topic))._replace(excluded=())
    return pruned(classes, filer.place_query(str(query).replace('"', "")).path, pinned)


def pruned(classes: Iterable[ClassPath], subject: ClassPath, pinned: Set[ClassPath]) -> Pruning:
    """From each on-topic page's class, and the query's.

    >>> tree = pruned([("A", "B")] * 3 + [("A", "C"), ("D", "E")], ("A", "B"), set())
    >>> tree.lifted(("A", "C")), tree.lifted(("D", "E"))
    (('A', 'B'), ('A', 'B'))
    """
    counts = Counter(classes)
    least = min(max(round(counts.total() ** 0.5 / 4), FEWEST), MOST)
    if subject == (UNSORTED,) or not any(path[: len(subject)] == subject for path in counts):
        subject = ()  # the query was misread
    # A root is too wide to say more of a page than the topic does.
    kept = {*pinned, subject, *(subject[:depth] for depth in range(2, len(subject)))}
    for path in sorted(with_ancestors(counts), key=len, reverse=True):
        if counts[path] >= least:
            kept.add(path)
        elif path not in kept and (len(path) > 2 or not subject):
            counts[path[:-1]] += counts[path]
    return Pruning(frozenset(kept - {()}), subject)
