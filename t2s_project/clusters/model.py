"""The model of a crawl's clusters: fitted on a sample and stored, then applied to new pages."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from t2s_project.clusters.batch import Batch, PageFeatures
from t2s_project.clusters.classifier import Choice, Classifier
from t2s_project.clusters.growth import GrownClusters, Growth
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.neighbours import Neighbourhood
from t2s_project.scoring.filing.arrays import Ints
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath, Hierarchy
from t2s_project.store.grown import Division


@dataclass
class ClusterModel:
    compared: Ints  # the classes that pages keep their evidence for
    around: Neighbourhood
    classifier: Classifier
    grown: GrownClusters


class Assignment(NamedTuple):
    """A page's class, and its cluster under that or under its home."""

    choice: Choice
    path: ClassPath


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
    around = Neighbourhood(sample := batch.pages)
    classifier = Classifier(filer, compared, batch, around, filer.weights)
    choices, classes = classifier.choices, _classes(sample, classifier.choices)
    growth = Growth(labeller, sample, around.sample, classes, filer.tree.paths, earlier, pinned)
    model = ClusterModel(compared, around, classifier, growth.grown)
    paths = map(model.grown.settled, sample, classes, growth.paths)
    return Fitted(model, list(map(Assignment, choices, paths)), growth.divisions)


def apply(model: ClusterModel, batch: Batch, tree: Hierarchy) -> list[Assignment]:
    """Each page's result depends on the model and on itself alone."""
    located = model.around.locate(pages := batch.pages)
    choices, grown = model.classifier.choose(batch, located, tree), model.grown
    return [
        Assignment(choices[row], grown.settled(pages[row], path, grown.voted(path, located, row)))
        for row, path in enumerate(_classes(pages, choices))
    ]


def _classes(pages: Sequence[PageFeatures], choices: Sequence[Choice]) -> list[ClassPath]:
    return [p.own_home or choice.path for p, choice in zip(pages, choices, strict=True)]
