"""Files a crawl's stored pages by the model of its corpus, which is fitted when it is stale."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.batch import BatchReader, PageFeatures
from t2s_project.clusters.classifier import Choice
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.model import Assignment, ClusterModel, apply, fit
from t2s_project.clusters.overlay import Overlay, grown_levels
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.stored import CorpusModel, load, save
from t2s_project.scoring.filing import levels
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import TOP
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.store.grown import load_divisions, save_divisions
from t2s_project.store.results import Entry
from t2s_project.store.store import Store

BATCH = 500

Result = tuple[int, bytes, bytes | None, bytes, int]  # as `Results.save_clusters` takes it


def file_afresh(store: Store, crawl: str, filer: Filer) -> None:
    """Fit the clusters of pages that have no topic, and show them."""
    corpus, reader = CorpusSample(store, crawl), BatchReader(store, filer)
    file_pages(corpus, reader, load(corpus.results, CorpusModel) or CorpusModel(), is_stale=True)
    with store.transaction():
        Overlay(store, crawl, None).show(filer.tree)


def file_pages(
    corpus: CorpusSample, reader: BatchReader, model: CorpusModel, is_stale: bool
) -> None:
    """Store the model, and the result of every page that it has not filed yet.

    What a killed process has left undone is done by the next call.
    """
    results, filer, done = corpus.results, reader.filer, set()
    clusters = load(results, ClusterModel) if filer.learns and not is_stale else None
    if is_stale or (filer.learns and clusters is None):
        model = replace(model, version=model.version + 1, classes=())
        if filer.learns and corpus.pages:
            clusters, done = _fit(corpus, reader, model), {p.id for p in corpus.sample}
        else:
            save(results, model)
    rest = (page for page in corpus.pages if page.model != model.version and page.id not in done)
    while batch := list(islice(rest, BATCH)):
        if clusters is None:
            found = list(_one_by_one(corpus.store, batch, reader, model.version))
        else:
            read = reader.read(batch, clusters.compared)
            found = _results(filer, read.pages, apply(clusters, read, filer.tree), model.version)
        results.save_clusters(found)
    results.pass_to_copies()


def _fit(corpus: CorpusSample, reader: BatchReader, model: CorpusModel) -> ClusterModel:
    store, results, filer = corpus.store, corpus.results, reader.filer
    compared = reader.classes_to_compare(corpus.sample)
    sample = reader.read(corpus.sample, compared)
    labeller = Labeller(filer.analyzer, sample.pages, store.text)
    earlier = load_divisions(store, corpus.crawl)
    fitted = fit(sample, compared, filer, labeller, earlier, corpus.pinned())
    found, classifier = (
        _results(filer, sample.pages, fitted.sample, model.version),
        fitted.model.classifier,
    )
    with store.transaction():
        save(
            results,
            replace(model, classes=classifier.paths, usual_likeness=classifier.centroids.usual),
        )
        save(results, fitted.model)
        save_divisions(store, corpus.crawl, fitted.divisions)
        results.save_clusters(found)
    return fitted.model


def _one_by_one(
    store: Store, pages: Sequence[Entry], reader: BatchReader, version: int
) -> Iterator[Result]:
    """The published method has no learning."""
    for page in pages:
        terms, filer = reader.terms(store.analysis(page.id)), reader.filer
        yield version, msgpack.encode(filer.place(terms, filer.match(terms))), None, b"", page.id


def _results(
    filer: Filer, pages: Sequence[PageFeatures], found: Sequence[Assignment], version: int
) -> list[Result]:
    results: list[Result] = []
    for page, (choice, path) in zip(pages, found, strict=True):
        plain, scores = choice.path if page.own_home else path, _scores(filer, page, choice)
        placement, home = (
            Placement(plain, scores, page.concepts, grown_levels(filer.tree, plain)),
            None,
        )
        if page.verdict.home:  # there its scores are its match to the query
            own, match = path if page.own_home else page.verdict.home, page.verdict.relevance
            scores = Scores(match, 0.0, match, match**2 / 2)
            at_home = Placement(own, scores, page.concepts, grown_levels(filer.tree, own))
            home = msgpack.encode(at_home)
        results.append((version, msgpack.encode(placement), home, choice.point, page.id))
    return results


def _scores(filer: Filer, page: PageFeatures, choice: Choice) -> Scores:
    """Those of the deepest class of the taxonomy."""
    tree = filer.tree
    if (number := tree.nearest(choice.path)) == TOP:
        return Scores()
    root = next((fit for n, fit in page.fits.items() if tree.roots[n] == tree.roots[number]), 0.0)
    return levels.combine(root, choice.fit, filer.ontology.fit(number, page.own.concepts).score)
