"""Search a store. One `Searcher` answers any number of queries, also while a crawl writes."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import numpy as np
from msgspec import to_builtins

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.search.catalog import Catalog, Mask
from t2s_project.search.matching import Conditions, QueryMatcher
from t2s_project.search.model import Filters, HitExplanation, Passage, RankedHits, SearchHit
from t2s_project.search.question import CrawlGroup, SearchQuery, analyse_query, crawl_groups
from t2s_project.search.ranking import Ranking
from t2s_project.search.sections import headings_of, sections
from t2s_project.search.semantic import WAIT_SECONDS, DenseQuery, Models
from t2s_project.search.snippets import Sought, best_passage
from t2s_project.search.vectors import PageVectors
from t2s_project.store.model import Page
from t2s_project.store.phrases import PhraseIndex
from t2s_project.store.store import Store
from t2s_project.store.view import public_record, sha256
from t2s_project.text.phrases import ExactPhrase

SHOWN_TERMS = 8
LONG_BACKLOG = 5000  # pages without a vector; too many for searches to work off

NO_FILTERS = Filters()
Idfs = dict[str, float]


class Searcher:
    """For one thread, like its store. The first search loads tables that later ones reuse.

    One that `is_served` does not wait long for a model's download, nor at all for a long backlog.
    """

    def __init__(self, store: Store, model: str | None = None, *, is_served: bool = False) -> None:
        self._store, self._catalog = store, Catalog(store)
        self._phrases, self._models = PhraseIndex(store.database), Models(model)
        self._is_served = self._has_waited = is_served
        self._vectors: dict[str, PageVectors] = {}
        self._revision, self._groups = -1, list[CrawlGroup]()

    def search(
        self,
        text: str,
        filters: Filters = NO_FILTERS,
        *,
        limit: int = 10,
        offset: int = 0,
        explain: bool = False,
        is_warm_up: bool = False,
        queued: float = 0.0,
    ) -> RankedHits:
        """The best pages for any text, each text once.

        A warm-up fetches and embeds nothing. The seconds that it has `queued` count as waiting.
        """
        store, catalog = self._store, self._catalog
        catalog.refresh()
        if not (allowed := catalog.allowed(filters)).any():
            return RankedHits([], 0, False, {})
        if self._revision != (revision := store.crawls_revision):
            self._groups, self._revision = crawl_groups(store, self._groups), revision
        groups = [group for group in self._groups if allowed[catalog.of_crawls(group.crawls)].any()]
        analyzers, languages = [group.analyzer for group in groups], catalog.languages(allowed)
        read = partial(analyse_query, analyzers=analyzers, languages=list(languages))
        question, dense = read(text), None
        if any(map(str.isalnum, question.wanted)) and not all(group.paper for group in groups):
            dense = self._dense(question, languages, is_warm_up, WAIT_SECONDS - queued)
        with store.index.searching() as index, ExitStack() as stack:
            matcher = QueryMatcher(index, store.index.schema, allowed, offset + limit)
            positions = cache(lambda: stack.enter_context(self._phrases.view()))
            conditions = Conditions(store, matcher, question, read, positions)
            idfs = {term: matcher.idf(term) for term in question.terms()}
            phrases = [*conditions.required, *map(ExactPhrase, question.identifiers)]
            terms_of = cache(analyzers[0].words)
            passage = cache(partial(self._passage, terms_of, question.text, idfs, phrases))
            ranking = Ranking(store, catalog, groups, question, conditions, dense, passage)
        scores, hits = ranking.total(), []
        ranked = catalog.folded(ranking.matched, scores)
        for page in map(store.page, ranked[offset : offset + limit].tolist()):
            why = self._explanation(page, analyzers[0], ranking) if explain else None
            copies = self._copies(page, matcher.allowed)
            hits.append(SearchHit(page, float(scores[page.id]), passage(page.id), copies, why))
        tally = Counter(catalog["cluster"][ranked].tolist())
        clusters = {catalog.paths[number]: count for number, count in tally.most_common()}
        found = hits, len(ranked), matcher.cut_short, clusters, ranking.by_meaning
        if not dense:
            return RankedHits(*found)
        return RankedHits(*found, dense.model, int((dense.waiting() & matcher.allowed).sum()))

    def _dense(
        self, question: SearchQuery, languages: dict[str, int], is_warm_up: bool, patience: float
    ) -> DenseQuery | None:
        models, began = self._models, time.monotonic()
        if not (name := models.for_query(question.language, languages)):
            return None
        if name not in self._vectors:
            seconds = max(patience, 0) if self._is_served else None
            if not (model := models.at_hand(name) if is_warm_up else models.fetched(name, seconds)):
                return None
            self._vectors[name] = PageVectors(self._store, self._catalog, model)
        (vectors := self._vectors[name]).refresh()
        readable = models.readable(name, self._catalog)
        held = readable & vectors.held()
        is_long = (readable & ~held).sum() > LONG_BACKLOG
        until = (began if self._is_served else time.monotonic()) + patience
        if is_warm_up or (is_long and self._has_waited):
            until = began
        self._has_waited = True
        tokens = vectors.encoder.token_vectors(question.wanted)
        return DenseQuery(name, vectors, tokens, readable, held, until)

    def _copies(self, page: Page, allowed: Mask) -> tuple[str, ...]:
        texts = self._catalog["text"]
        same = np.flatnonzero((texts == texts[page.id]) & allowed).tolist()
        return tuple(sorted({self._store.page(n).url for n in same if n != page.id} - {page.url}))

    def _passage(
        self,
        terms_of: Callable[..., Iterable[str]],
        typed: str,
        idfs: Idfs,
        phrases: list[ExactPhrase],
        page: int,
    ) -> Passage:
        text, terms = self._store.text(page), self._store.terms(page)
        held = {
            term: weight
            for term, weight in idfs.items()
            if "_" not in term and (term in terms.counts or (term.isdecimal() and term in text))
        }
        sought = Sought(held, typed, partial(terms_of, language=terms.language or None), phrases)
        return best_passage(text, list(sections(text, headings_of(self._store, page))), sought)

    def _explanation(self, page: Page, analyzer: Analyzer, ranking: Ranking) -> HitExplanation:
        terms = self._store.terms(page.id)

        def shown(found: list[str]) -> tuple[str, ...]:
            first = list(dict.fromkeys(found))[:SHOWN_TERMS]
            return tuple(analyzer.surface(term, terms.language or None) for term in first)

        kinds = [term for term in (*terms.title, *terms.lead) if ranking.is_kind(term)]
        classes = ranking.classes.get(self._store.crawl_id(page.crawl), ())
        return HitExplanation(
            {name: float(part[page.id]) for name, part in ranking.parts.items() if part[page.id]},
            shown(sorted(term for term in ranking.question.terms() if term in terms.counts)),
            shown(kinds),
            shown([term for term in ranking.feedback if term in terms.counts]),
            tuple(dict.fromkeys("/".join(found.path) for found in classes)),
        )


def hit_record(store: Store, hit: SearchHit, rank: int) -> dict[str, Any]:
    """The page record, with the best passage and the score in place of the text."""
    found = {"snippet": hit.snippet.text, "score": round(hit.score, 6), "rank": rank}
    found |= {"passage": hit.passage.text, "headings": list(hit.passage.headings)}
    found["section_url"] = hit.section_url
    found |= {"crawl": hit.page.crawl, "duplicates": hit.duplicates}
    found["sha256"] = sha256(store.text(hit.page.id))
    if extra := store.extra(hit.page.id):
        found["extra"] = to_builtins(extra, enc_hook=str)
    if hit.explanation:
        found["explanation"] = to_builtins(hit.explanation)
    return public_record(hit.page, options=store.options(hit.page.crawl)) | found
