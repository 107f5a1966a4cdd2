"""Search a store. One `Searcher` answers any number of queries, also while a crawl writes."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from msgspec import to_builtins

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.search.catalog import Catalog, Mask
from t2s_project.search.matching import Conditions, QueryMatcher
from t2s_project.search.model import Filters, HitExplanation, RankedHits, SearchHit, Snippet
from t2s_project.search.question import CrawlGroup, analyse_query, crawl_groups
from t2s_project.search.ranking import Ranking
from t2s_project.search.snippets import ExactPhrase, snippet
from t2s_project.store.model import Page
from t2s_project.store.store import Store
from t2s_project.store.view import public_record, sha256

SHOWN_TERMS = 8

NO_FILTERS = Filters()
Idfs = dict[str, float]


class Searcher:
    """For one thread, like its store. The first search loads tables that later ones reuse."""

    def __init__(self, store: Store) -> None:
        self._store, self._catalog = store, Catalog(store)
        self._revision, self._groups = -1, list[CrawlGroup]()

    def search(
        self,
        text: str,
        filters: Filters = NO_FILTERS,
        *,
        limit: int = 10,
        offset: int = 0,
        explain: bool = False,
    ) -> RankedHits:
        """The best pages for any text, each text once."""
        store, catalog = self._store, self._catalog
        catalog.refresh()
        if not (allowed := catalog.allowed(filters)).any():
            return RankedHits([], 0, False, {})
        if self._revision != (revision := store.crawls_revision):
            self._groups, self._revision = crawl_groups(store, self._groups), revision
        groups = [group for group in self._groups if allowed[catalog.of_crawls(group.crawls)].any()]
        analyzers = [group.analyzer for group in groups]
        read = partial(analyse_query, analyzers=analyzers, languages=catalog.languages(allowed))
        question = read(text)
        with store.index.searching() as index:
            matcher = QueryMatcher(index, store.index.schema, allowed, offset + limit)
            conditions = Conditions(store, matcher, question, read)
            ranking = Ranking(store, catalog, groups, question, conditions)
            weights = {term: matcher.idf(term) for term in question.terms()}
        phrases = [*conditions.required, *map(ExactPhrase, question.identifiers)]
        scores, hits = ranking.total(), []
        ranked = catalog.folded(ranking.matched, scores)
        for page in map(store.page, ranked[offset : offset + limit].tolist()):
            shown = self._snippet(page, analyzers[0], question.text, weights, phrases)
            why = self._explanation(page, analyzers[0], ranking) if explain else None
            copies = self._copies(page, matcher.allowed)
            hits.append(SearchHit(page, float(scores[page.id]), shown, copies, why))
        tally = Counter(catalog["cluster"][ranked].tolist())
        clusters = {catalog.paths[number]: count for number, count in tally.most_common()}
        return RankedHits(hits, len(ranked), matcher.cut_short, clusters, ranking.by_meaning)

    def _copies(self, page: Page, allowed: Mask) -> tuple[str, ...]:
        texts = self._catalog["text"]
        same = np.flatnonzero((texts == texts[page.id]) & allowed).tolist()
        return tuple(sorted({self._store.page(n).url for n in same if n != page.id} - {page.url}))

    def _snippet(
        self, page: Page, analyzer: Analyzer, typed: str, idfs: Idfs, phrases: list[ExactPhrase]
    ) -> Snippet:
        """It shows the first of the phrases that the page has."""
        text, counts = self._store.text(page.id), self._store.terms(page.id).counts
        held = {
            term: weight
            for term, weight in idfs.items()
            if "_" not in term and (term in counts or (term.isdecimal() and term in text))
        }
        span = next(filter(None, (phrase.span(text) for phrase in phrases)), None)
        terms_of = partial(analyzer.words, language=page.language or None)
        return snippet(text, held, typed, terms_of, span)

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
    """The page record, with a snippet and the score in place of the text."""
    found = {"snippet": hit.snippet.text, "score": round(hit.score, 6), "rank": rank}
    found |= {"crawl": hit.page.crawl, "duplicates": hit.duplicates}
    found["sha256"] = sha256(store.text(hit.page.id))
    if extra := store.extra(hit.page.id):
        found["extra"] = to_builtins(extra, enc_hook=str)
    if hit.explanation:
        found["explanation"] = to_builtins(hit.explanation)
    return public_record(hit.page, options=store.options(hit.page.crawl)) | found
