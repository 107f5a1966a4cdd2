"""A stored crawl's verdicts, explained."""

from collections.abc import Iterator
from itertools import islice

from t2s_project.clusters.corrections import page_sketch
from t2s_project.config.spec import THRESHOLD
from t2s_project.errors import Advice
from t2s_project.knowledge.load import unpack
from t2s_project.scoring.scorer import CrawlScorer
from t2s_project.scoring.topic.explanation import failure, reasons
from t2s_project.scoring.topic.model import unpack_topic
from t2s_project.scoring.topic.summary import spelling_hint
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import CrawlInfo, Page
from t2s_project.store.store import Store

EXAMINED, LISTED = 100, 5  # of the best rejected pages
_KINDS = {"listing": "which only leads to other pages", "stub": "with next to no text of its own"}


def stored_scorer(info: CrawlInfo) -> CrawlScorer:
    topic = unpack_topic(info.topic)
    return CrawlScorer(topic, topic.analyzer(unpack(info.knowledge)), info.learned)


def explain_verdict(store: Store, page: Page, scorer: CrawlScorer) -> str:
    """Why the page is on or off topic, in a sentence; and if its kind keeps it out, in another."""
    verdict = _verdict(store, page, scorer)
    if page.on_topic and page.kind != "article" and not page.is_chosen:
        return f"{verdict} It is a {page.kind}, {_KINDS[page.kind]}, so the default feeds lack it."
    return verdict


def _verdict(store: Store, page: Page, scorer: CrawlScorer) -> str:
    verdict = "On topic" if page.on_topic else "Off topic"
    # Rounding must not seem to put a page on the other side of the cut-off.
    digits = 4 if abs(page.relevance - scorer.threshold) < 0.01 else 2
    figures = f"relevance {page.relevance:.{digits}f} against a cut-off of {scorer.threshold:g}"
    if store.correction(page).on_topic is not None:
        return f"{verdict}, because you marked it so; it has {figures}."
    if ModelAnswers(store, page.crawl).verdicts().keys() & {c.url for c in store.with_copies(page)}:
        return f"{verdict}, because a language model answered so; it has {figures}."
    if page.soft_error:
        return f"{verdict}, with {figures}: it is an error page."
    sketch = page_sketch(store, store.analysis(page.id), scorer.model)
    return f"{verdict}, with {figures}: {reasons(scorer.model, sketch, page.relevance, page.url)}."


def why_so_few(store: Store, crawl: str) -> Iterator[str]:
    """Lines on which part of the topic failed, and the pages that came nearest."""
    scorer, pages = stored_scorer(store.crawl(crawl)), store.pages(crawl, order="relevance")
    rejected = (page for page in pages if not (page.on_topic or page.duplicate_of))
    if not (best := list(islice(rejected, EXAMINED))):
        return
    if best[0].relevance >= THRESHOLD < scorer.threshold:
        high = "Next to nothing was kept. The cut-off, {cli_only}{}, is high."
        yield Advice(high, f"{scorer.threshold:g}", cli_only="--threshold ")
    else:
        sketches = [page_sketch(store, store.analysis(page.id), scorer.model) for page in best]
        why = failure(scorer.model, sketches) + spelling_hint(scorer.model.topic)
        yield f"Next to nothing was kept. {why}"
    yield "Try other words or other seeds. The best pages that were rejected:"
    for page in best[:LISTED]:
        yield f"  {page.relevance:.2f}  {page.url}  {page.title[:80]}".rstrip()
