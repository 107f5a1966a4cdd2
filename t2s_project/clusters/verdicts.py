"""The final verdicts, before any answer: each page's relevance among its neighbours."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from t2s_project.clusters.corrections import description_examples, page_sketch
from t2s_project.clusters.overlay import Overlay, held_out_relevances
from t2s_project.clusters.sample import CorpusSample, drawn
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.scorer import KEPT_SAMPLES, CrawlScorer, training_sample
from t2s_project.scoring.topic.feedback import hashed_terms, to_log_odds
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.store.results import Entry

BORDERLINE = 1.0  # log-odds from the cut-off, within which a page keeps its verdict at a new fit


def fit_verdicts(corpus: CorpusSample, scorer: CrawlScorer) -> list[int]:
    """Let the scorer learn afresh, and store that. Returns the pages that it has learned from."""
    store, model = corpus.store, scorer.model
    pages = dict.fromkeys([*corpus.seeds(), *drawn(corpus.sample, len(corpus.sample))])
    chosen = [page for page in pages if not page.soft_error][:KEPT_SAMPLES]
    sketches = [page_sketch(store, store.analysis(page.id), model) for page in chosen]
    scorer.adopt(b"")
    if described := description_examples(store, corpus.crawl, model):
        scorer.teach(described)
    pairs = zip(sketches, chosen, strict=True)
    learned = scorer.learn([training_sample(sketch, not page.depth) for sketch, page in pairs])
    with store.transaction():
        store.save_crawl(replace(store.crawl(corpus.crawl), learned=learned))
    return [page.id for page in chosen]


def judge(corpus: CorpusSample, pages: Sequence[Entry], scorer: CrawlScorer) -> None:
    """Store these pages' relevance."""
    store, model, judged = corpus.store, scorer.model, {page.id for page in pages}
    around = Neighbourhoods([page.url for page in pages], model)
    for start in range(0, len(pages), 200):
        terms = []
        for page in store.analyses_of([entry.id for entry in pages[start : start + 200]]):
            sketch = None if page.soft_error else page_sketch(store, page, model)
            around.add(page.url, sketch, page.links())
            terms.append((hashed_terms(sketch), page.id))
        corpus.results.save_terms(terms)
    for other in corpus.pages:
        if other.id not in judged:
            around.add_other(other.url, other.alone or 0.0, store.outlinks(other.id))
    found = around.relevances().tolist()
    ids = (page.id for page in pages)
    corpus.results.save_verdicts(zip(found, around.alone.tolist(), ids, strict=True))


def keep_borderline(corpus: CorpusSample, pages: Set[int], scorer: CrawlScorer) -> None:
    """Hysteresis: those of these pages that would only just cross the cut-off stay as shown."""
    store, crawl, cut_off, kept = corpus.store, corpus.crawl, scorer.threshold, []
    feedback = Overlay(store, crawl, scorer, only=held_out_relevances(store, crawl)).feedback
    for rows in corpus.results.batches(terms=bool(feedback.terms), point=False):
        rows = [row for row in rows if row.id in pages]
        base, terms = [row.relevance for row in rows], [row.terms or b"" for row in rows]
        for row, new in zip(
            rows, feedback.apply_all(base, terms, [r.url for r in rows]), strict=True
        ):
            has_crossed = (row.shown_relevance >= cut_off) != (new >= cut_off)
            if has_crossed and abs(to_log_odds(new) - to_log_odds(cut_off)) < BORDERLINE:
                back = (to_log_odds(row.shown_relevance) - to_log_odds(new)) / max(
                    1 + feedback.slope, 0.1
                )
                kept.append((sigmoid(to_log_odds(row.relevance) + back), None, row.id))
    corpus.results.save_verdicts(kept)
