"""The model of a crawl's clusters: fitted on a sample and stored, then applied to new pages."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from msgspec import msgpack

from t2s_project.clusters.batch import Batch, PageFeatures
from t2s_project.clusters.classifier import Choice, Classifier
from t2s_project.clusters.growth import GrownClusters, Growth
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.neighbours import Neighbourhood
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.arrays import Ints
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.store.grown import Division
from t2s_project.store.results import Assignment


@dataclass
class ClusterModel:
    compared: Ints  # the classes that pages keep their evidence for
    around: Neighbourhood
    classifier: Classifier
    grown: GrownClusters


class Fitted(NamedTuple):
    model: ClusterModel
    sample: list[Assignment]
    divisions: list[Division]


def fit(
    batch: Batch,
    compared: Ints,
    filer: Filer,
    labeller: Labeller,
    earlier: Iterable[Division],
    pinned: Set[ClassPath],
) -> Fitted:
    """Label propagation and self-training for the classes, then k-means within crowded ones."""
    around = Neighbourhood(pages := batch.pages)
    classifier = Classifier(filer, compared, batch, around, filer.weights)
    choices, classes = classifier.choices, _classes(pages, classifier.choices)
    growth = Growth(labeller, pages, around.sample, classes, filer.tree.paths, earlier, pinned)
    model = ClusterModel(compared, around, classifier, growth.grown)
    paths = map(model.grown.settled, pages, classes, growth.paths)
    sample = list(map(partial(_assignment, filer), pages, choices, paths))
    return Fitted(model, sample, growth.divisions)


def apply(model: ClusterModel, batch: Batch, filer: Filer) -> list[Assignment]:
    """Each page's result depends on the model and on itself alone."""
    located = model.around.locate(pages := batch.pages)
    choices, grown = model.classifier.choose(batch, located, filer.tree), model.grown
    classes = _classes(pages, choices)
    voted = (grown.voted(path, located, row) for row, path in enumerate(classes))
    paths = map(grown.settled, pages, classes, voted)
    return list(map(partial(_assignment, filer), pages, choices, paths))


def _classes(pages: Sequence[PageFeatures], choices: Sequence[Choice]) -> list[ClassPath]:
    return [p.own_home or choice.path for p, choice in zip(pages, choices, strict=True)]


def _assignment(filer: Filer, page: PageFeatures, choice: Choice, path: ClassPath) -> Assignment:
    """`path` is the page's cluster, under its class or under its home."""

    def packed(path: ClassPath, scores: Scores) -> bytes:
        return msgpack.encode(Placement(path, scores, page.concepts, filer.tree.grown_levels(path)))

    plain, home = packed(choice.path if page.own_home else path, _scores(filer, page, choice)), None
    if page.verdict.home:  # there its scores are its match to the query
        match = page.verdict.relevance
        scores = Scores(match, 0.0, match, match**2 / 2)
        home = packed(path if page.own_home else page.verdict.home, scores)
    return Assignment(page.id, plain, home, choice.point)


def _scores(filer: Filer, page: PageFeatures, choice: Choice) -> Scores:
    """Those of the deepest class of the taxonomy."""
    tree = filer.tree
    if (number := tree.nearest(choice.path)) == TOP:
        return Scores()
    root = next((fit for n, fit in page.fits.items() if tree.roots[n] == tree.roots[number]), 0.0)
    return levels.combine(root, choice.fit, filer.ontology.fit(number, page.own.concepts).score)
