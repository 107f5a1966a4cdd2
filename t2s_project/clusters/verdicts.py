"""The final verdicts. They follow from the stored pages, whatever order those came in."""

from msgspec.structs import replace

from t2s_project.clusters.corrections import relevance_examples
from t2s_project.clusters.sample import CorpusSample, lot
from t2s_project.scoring.scorer import KEPT_SAMPLES, CrawlScorer, training_sample
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.model import Analysis
from t2s_project.store.packing import unpack_sketch
from t2s_project.store.store import Store


def final_relevances(store: Store, corpus: CorpusSample, scorer: CrawlScorer) -> dict[str, float]:
    """Each original's relevance, by URL. The scorer must be new; what it learns is stored."""
    model = scorer.model
    if model.embedder:
        model.embedder.cache_in(store.data)

    def sketch(page: Analysis) -> Sketch:
        if kept := model.restore(unpack_sketch(page.packed_terms)):
            return kept
        return model.sketch(page.terms(), page.title, store.text(page.id) if model.embedder else "")

    drawn = sorted(set(corpus.sample) - set(corpus.seeds), key=lambda page: lot(page.url))
    chosen = [page for page in (*corpus.seeds, *drawn) if not page.soft_error][:KEPT_SAMPLES]
    sketches = {page.id: sketch(page) for page in chosen}
    if corrections := relevance_examples(store, corpus.crawl, model):
        scorer.teach(corrections)
    learned = scorer.learn([training_sample(sketches[page.id], not page.depth) for page in chosen])
    neighbourhoods = Neighbourhoods(corpus.urls, model)
    for page in corpus.pages():
        own = None if page.soft_error else sketches.get(page.id) or sketch(page)
        neighbourhoods.add(page.url, own, page.links(), corpus.correction(page.url).on_topic)
    with store.transaction():
        if (info := store.crawl(corpus.crawl)).learned != learned:
            store.save_crawl(replace(info, learned=learned))
    return dict(zip(corpus.urls, neighbourhoods.relevances().tolist(), strict=True))
