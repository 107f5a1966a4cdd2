"""Files a crawl's stored pages by the model of its corpus, which is fitted when it is stale."""

from itertools import islice

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.batch import BatchReader
from t2s_project.clusters.labels import Labeller
from t2s_project.clusters.model import ClusterModel, apply, fit
from t2s_project.clusters.overlay import Overlay
from t2s_project.clusters.sample import CorpusSample
from t2s_project.clusters.stored import CorpusModel, load, save
from t2s_project.scoring.filing.filer import Filer
from t2s_project.store.grown import load_divisions, save_divisions
from t2s_project.store.model import Analysis
from t2s_project.store.results import Assignment
from t2s_project.store.store import Store

BATCH = 500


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
    rest = (p.id for p in corpus.pages if p.model != model.version and p.id not in done)
    while batch := list(islice(rest, BATCH)):
        if clusters is None:
            found = [_by_itself(page, reader) for page in corpus.store.analyses_of(batch)]
        else:
            found = apply(clusters, reader.read(batch, clusters.compared), filer)
        results.save_clusters(model.version, found)
    results.pass_to_copies()


def _fit(corpus: CorpusSample, reader: BatchReader, model: CorpusModel) -> ClusterModel:
    store, results, filer = corpus.store, corpus.results, reader.filer
    compared = reader.classes_to_compare(ids := [page.id for page in corpus.sample])
    sample, earlier = reader.read(ids, compared), load_divisions(store, corpus.crawl)
    labeller = Labeller(filer.analyzer, sample.pages, store.text)
    clusters, found, divisions = fit(sample, compared, filer, labeller, earlier, corpus.pinned())
    del sample  # encoding the model needs the memory
    classes, usual = clusters.classifier.paths, clusters.classifier.centroids.usual
    with store.transaction():
        save(results, replace(model, classes=classes, usual_likeness=usual))
        save(results, clusters)
        save_divisions(store, corpus.crawl, divisions)
        results.save_clusters(model.version, found)
    return clusters


def _by_itself(page: Analysis, reader: BatchReader) -> Assignment:
    """The published method has no learning."""
    terms, filer = reader.terms(page), reader.filer
    return Assignment(page.id, msgpack.encode(filer.place(terms, filer.match(terms))))
