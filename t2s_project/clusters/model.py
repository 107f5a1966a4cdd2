"""The model of a crawl's corpus: fitted on a sample and stored, then applied to new pages.

Its clusters come from label propagation and self-training, less strays; crowded ones are divided.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace
from scipy.sparse import csr_array

from t2s_project.clusters.batch import Batch, BatchReader, PageFeatures, blocks
from t2s_project.clusters.classifier import Choice, SelfTrainer
from t2s_project.clusters.growth import GrownClusters, Growth, Namer
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.neighbours import NeighbourGraph
from t2s_project.clusters.sample import CorpusSample, pinned_clusters
from t2s_project.clusters.strays import Pruning, pruning_for
from t2s_project.scoring.arrays import decode_array, encode_array
from t2s_project.scoring.filing.features import combine
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.store.results import Assignment, CorpusModel, load_divisions, save_divisions

MODEL_FORMAT = 2  # raise it when a part's fields or their meaning change; all are fitted again
FILED_AT_ONCE = 500


@dataclass
class ClusterModel:
    around: NeighbourGraph
    classifier: SelfTrainer
    pruning: Pruning
    grown: GrownClusters

    def apply(self, batch: Batch, filer: Filer) -> list[Assignment]:
        """Each page's result depends on the model and on itself alone."""
        located = self.around.locate(batch.pages)
        choices = self.classifier.choose(batch, located, filer.tree)
        choices = list(map(self.pruning.choice, batch.pages, choices))
        pairs = enumerate(zip(batch.pages, _classes(batch.pages, choices), strict=True))
        paths = [self.grown.voted(page, path, located, row) for row, (page, path) in pairs]
        return list(map(partial(self.assignment, filer), batch.pages, choices, paths))

    def assignment(
        self, filer: Filer, page: PageFeatures, choice: Choice, path: ClassPath
    ) -> Assignment:
        """`path` is the cluster found for the page, under its class or under its home."""

        def packed(path: ClassPath, scores: Scores) -> bytes:
            grown = filer.tree.grown_levels(path)
            return msgpack.encode(Placement(path, scores, page.concepts, grown))

        path, home = self.grown.settled(page, page.own_home or choice.path, path), None
        plain = packed(choice.path if page.own_home else path, _scores(filer, page, choice))
        if page.verdict.home:  # there its scores are its match to the query
            match = page.verdict.relevance
            scores = Scores(match, 0.0, match, match**2 / 2)
            home = packed(path if page.own_home else page.verdict.home, scores)
        return Assignment(page.id, plain, home, choice.point)


def file_pages(
    corpus: CorpusSample,
    reader: BatchReader,
    model: CorpusModel,
    is_stale: bool,
    namer: Namer | None = None,
) -> None:
    """Store the model, and the result of every page that it has not filed yet.

    What a killed process has left undone is done by the next call.
    """
    results, filer, done = corpus.results, reader.filer, set()
    clusters = results.load(ClusterModel, _decoded) if filer.learns and not is_stale else None
    if is_stale or (filer.learns and clusters is None):
        model = replace(model, version=model.version + 1, classes=())
        if filer.learns and corpus.pages:
            clusters, done = _fit(corpus, reader, model, namer), {p.id for p in corpus.sample}
        else:
            results.save(model)
    rest = [p.id for p in corpus.pages if p.model != model.version and p.id not in done]
    for rows in blocks(len(rest), FILED_AT_ONCE):
        if clusters is None:  # the published method has no learning
            found = []
            for page in corpus.store.analyses_of(rest[rows]):
                placement = filer.place(terms := reader.terms(page), filer.match(terms))
                found.append(Assignment(page.id, msgpack.encode(placement)))
        else:
            found = clusters.apply(reader.read(rest[rows], clusters.classifier.compared), filer)
        results.save_clusters(model.version, found)
    results.pass_to_copies()


def _fit(
    corpus: CorpusSample, reader: BatchReader, model: CorpusModel, namer: Namer | None
) -> ClusterModel:
    store, results, filer = corpus.store, corpus.results, reader.filer
    compared = reader.classes_to_compare(ids := [page.id for page in corpus.sample])
    pages = (sample := reader.read(ids, compared)).pages
    around, labeller = NeighbourGraph(pages), Labeller(filer.analyzer, pages, store.text)
    classifier = SelfTrainer(filer, compared, sample, around)
    del sample  # the next steps need the memory
    pinned = pinned_clusters(store, corpus.crawl)
    pruning = pruning_for(corpus, filer, pages, classifier.choices, pinned)
    choices = list(map(pruning.choice, pages, classifier.choices))
    classes = _classes(pages, choices)
    growth = Growth(labeller, around.sample, classes, filer.tree.paths, pinned, namer)
    divisions = list(growth.divide(load_divisions(store, corpus.crawl)))
    clusters = ClusterModel(around, classifier, pruning, growth.grown)
    paths = growth.grown.paths
    found = list(map(partial(clusters.assignment, filer), pages, choices, paths))
    model = replace(model, classes=classifier.paths, usual_likeness=classifier.centroids.usual)
    with store.transaction():
        results.save(model)
        results.save(clusters, _encoded)
        results.save(pruning)  # by itself too, for explanations
        save_divisions(store, corpus.crawl, divisions)
        results.save_clusters(model.version, found)
    return clusters


def _classes(pages: Sequence[PageFeatures], choices: Sequence[Choice]) -> list[ClassPath]:
    return [p.own_home or choice.path for p, choice in zip(pages, choices, strict=True)]


def _scores(filer: Filer, page: PageFeatures, choice: Choice) -> Scores:
    """Those of the deepest class of the taxonomy."""
    tree = filer.tree
    if (number := tree.nearest(choice.path)) == TOP:
        return Scores()
    root = next((fit for n, fit in page.fits.items() if tree.roots[n] == tree.roots[number]), 0.0)
    return combine(root, choice.fit, filer.ontology.fit(number, page.own.concepts).score)


def basis(*parts: object) -> bytes:
    """A digest of what a part was fitted under. It is stale under any other."""
    return blake2b(msgpack.encode((MODEL_FORMAT, *parts)), digest_size=16).digest()


def _encoded(value: Any) -> object:
    if isinstance(value, csr_array):
        return value.data, value.indices, value.indptr, value.shape
    return encode_array(value)


def _decoded(kind: type, value: Any) -> Any:
    if kind is not csr_array:
        return decode_array(kind, value)
    *arrays, shape = value
    return csr_array(tuple(decode_array(kind, array) for array in arrays), tuple(shape))
