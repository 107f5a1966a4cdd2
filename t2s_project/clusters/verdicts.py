"""The final verdicts. They follow from the stored pages, whatever order those came in."""

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.corrections import page_sketch, relevance_examples
from t2s_project.clusters.sample import CorpusSample, lot
from t2s_project.scoring.scorer import KEPT_SAMPLES, CrawlScorer, training_sample
from t2s_project.scoring.topic.feedback import fit_feedback
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.model import Analysis
from t2s_project.store.store import Store

_HELD_OUT = "held out"


def final_relevances(store: Store, corpus: CorpusSample, scorer: CrawlScorer) -> dict[str, float]:
    """Each original's relevance, by URL. The scorer must be new; what it learns is stored."""
    model = scorer.model
    if model.embedder:
        model.embedder.cache_in(store.data)
    drawn = sorted(set(corpus.sample) - set(corpus.seeds), key=lambda page: lot(page.url))
    chosen = [page for page in (*corpus.seeds, *drawn) if not page.soft_error][:KEPT_SAMPLES]
    sketches = {page.url: page_sketch(store, page, model) for page in chosen}

    def sketch(page: Analysis) -> Sketch | None:
        return (
            None if page.soft_error else sketches.get(page.url) or page_sketch(store, page, model)
        )

    if examples := relevance_examples(store, corpus.crawl, model):
        scorer.teach(examples)
    learned = scorer.learn([training_sample(sketches[page.url], not page.depth) for page in chosen])
    neighbourhoods = Neighbourhoods(corpus.urls, model)
    for page in corpus.pages():
        said = corpus.correction(page.url).on_topic
        neighbourhoods.add(page.url, sketch(page), page.links(), said)
    relevances = dict(zip(corpus.urls, neighbourhoods.relevances().tolist(), strict=True))

    answered = [
        (example, relevances[example.url]) for example in examples if example.url in relevances
    ]
    others = [
        (sketches[url], relevances[url])
        for url in sketches
        if corpus.correction(url).on_topic is None
    ]
    feedback, held_out = fit_feedback(answered, others)
    for page in corpus.pages() if answered else ():
        if own := sketch(page):
            relevances[page.url] = feedback.apply(relevances[page.url], own, page.url)
    by_url = {example.url: value for (example, _), value in zip(answered, held_out, strict=True)}
    with store.transaction():
        if (info := store.crawl(corpus.crawl)).learned != learned:
            store.save_crawl(replace(info, learned=learned))
        if by_url != held_out_relevances(store, corpus.crawl):
            store.save_note(corpus.crawl, _HELD_OUT, msgpack.encode(by_url))
    return relevances


def held_out_relevances(store: Store, crawl: str) -> dict[str, float]:
    """What each answered page's relevance would be without its own answer."""
    note = store.note(crawl, _HELD_OUT)
    return msgpack.decode(note, type=dict[str, float]) if note else {}
