"""Which of a stored crawl's pages to ask about next."""

from functools import cache
from heapq import nsmallest

from t2s_project.clusters.corrections import page_sketch
from t2s_project.reports.verdicts import stored_scorer
from t2s_project.review.draw import Draw
from t2s_project.scoring.topic.feedback import Example, fit_feedback, most_telling
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.search.snippets import snippet
from t2s_project.store.model import Page
from t2s_project.store.store import Store

POOL = 1000  # the least sure pages, among which the questions are chosen
AT_A_TIME = 5  # questions that are chosen together, in the light of the answers before them
RANDOM_EVERY = 5  # so often a page is drawn at random, for the estimates


class Questions:
    """One sitting. It follows the answers in memory; the store's verdicts are redone at its end."""

    def __init__(self, store: Store, crawl: str) -> None:
        self._store, scorer = store, stored_scorer(store.crawl(crawl))
        self._model, self._cut_off = scorer.model, scorer.threshold
        self._draw = Draw(store, crawl, self._cut_off)
        self._sketch = cache(self._read_sketch)
        self._shown: dict[str, Page] = {}
        self._answers: dict[str, Example] = {}
        unanswered = (page for page in self._draw.pages if page.url not in self._draw.answers)
        self._pool = nsmallest(POOL, unanswered, key=lambda p: abs(p.relevance - self._cut_off))

    def next_pages(self, count: int) -> list[Page]:
        """Fewer, when no more are left. No page comes twice."""
        start, found = len(self._draw.answers) + len(self._shown), []
        telling = iter(self._most_telling(count))
        for place in range(start + 1, start + count + 1):
            unseen = (page for page in telling if page.url not in self._shown)
            page = next(unseen, None) if place % RANDOM_EVERY else None
            if page := page or self._draw.next_page(self._shown):
                self._shown[page.url] = page
                found.append(page)
        return found

    def note(self, page: Page, on_topic: bool, *, by_model: bool = False) -> None:
        self._answers[page.url] = Example(self._sketch(page.id), on_topic, page.url, by_model)

    def withdraw(self, page: Page) -> None:
        self._answers.pop(page.url, None)

    def passage(self, page: Page) -> str:
        """The lines that have most of the topic's terms."""
        topic, language = self._model.topic, page.language or None
        weights = {
            t: w for source in topic.sources() for t, w in (source.cues | source.names).items()
        }
        found = {term: weights[term] for term in self._sketch(page.id).matches if term in weights}
        text, analyzer = self._store.text(page.id), self._model.analyzer
        return snippet(text, found, topic.spec.query, lambda w: analyzer.words(w, language)).text

    def _most_telling(self, count: int) -> list[Page]:
        pages = [page for page in self._pool if page.url not in self._shown]
        before = [(self._sketch(page.id), page.relevance) for page in pages]
        said = [(answer, self._shown[url].relevance) for url, answer in self._answers.items()]
        feedback = fit_feedback(said, before).feedback
        pairs = zip(before, pages, strict=True)
        now = [(sketch, feedback.apply(old, sketch, page.url)) for (sketch, old), page in pairs]
        return [pages[place] for place in most_telling(now, self._cut_off, count)]

    def _read_sketch(self, page: int) -> Sketch:
        return page_sketch(self._store, self._store.analysis(page), self._model)
