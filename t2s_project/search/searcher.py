"""Search a store. One `Searcher` answers any number of queries, also while a crawl writes."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec import to_builtins

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.search.catalog import Catalog
from t2s_project.search.expansion import WEAK
from t2s_project.search.matching import QueryMatcher
from t2s_project.search.model import Filters, HitExplanation, RankedHits, SearchHit, Snippet
from t2s_project.search.question import CrawlGroups, SearchQuery, analyse_query
from t2s_project.search.ranking import Conditions, Ranker, Ranking
from t2s_project.search.snippets import ExactPhrase, snippet
from t2s_project.store.model import Page
from t2s_project.store.store import Store
from t2s_project.store.view import public_record

SHOWN_TERMS = 8

NO_FILTERS = Filters()


class Searcher:
    """For one thread, like its store. The first search loads tables that later ones reuse."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._catalog = Catalog(store)
        self._groups = CrawlGroups(store)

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
        self._catalog.refresh()
        allowed = self._catalog.allowed(filters)
        if not allowed.any():
            return RankedHits([], 0, False, {})
        groups = [
            group
            for group in self._groups.current()
            if allowed[np.isin(self._catalog["crawl"], list(group.crawls))].any()
        ]
        read = partial(
            analyse_query,
            analyzers=[group.analyzer for group in groups],
            languages=self._catalog.languages(allowed),
        )
        question = read(text)
        with self._store.index.searching() as index:
            matcher = QueryMatcher(index, self._store.index.schema, allowed, offset + limit)
            conditions = Conditions(self._store, matcher, question, read)
            ranking = Ranker(self._store, self._catalog, matcher, groups).rank(question, conditions)
            phrases = [*conditions.required, *map(ExactPhrase, question.identifiers)]
            analyzer = groups[0].analyzer
            return _Presenter(
                self._store, self._catalog, matcher, analyzer, question, ranking, phrases
            ).results(offset, limit, explain)


@dataclass
class _Presenter:
    """Turns one ranking into results."""

    store: Store
    catalog: Catalog
    matcher: QueryMatcher
    analyzer: Analyzer
    question: SearchQuery
    ranking: Ranking
    phrases: list[ExactPhrase]  # a snippet shows the first that its page has

    def __post_init__(self) -> None:
        self._scores = self.ranking.total()
        self._weights = {term: self.matcher.idf(term) for term in self.question.terms()}

    def results(self, offset: int, limit: int, explain: bool) -> RankedHits:
        pages = self.catalog.folded(self.ranking.matched, self._scores)
        hits = [self._hit(int(page), explain) for page in pages[offset : offset + limit]]
        tally = Counter(self.catalog["cluster"][pages].tolist())
        clusters = {self.catalog.paths[number]: count for number, count in tally.most_common()}
        return RankedHits(
            hits, len(pages), self.matcher.cut_short, clusters, self.ranking.by_meaning
        )

    def _hit(self, number: int, explain: bool) -> SearchHit:
        page, texts = self.store.page(number), self.catalog["text"]
        copies = np.flatnonzero((texts == texts[number]) & self.matcher.allowed).tolist()
        others = {self.store.page(copy).url for copy in copies if copy != number} - {page.url}
        why = self._explanation(page) if explain else None
        return SearchHit(
            page, float(self._scores[number]), self._snippet(page), tuple(sorted(others)), why
        )

    def _snippet(self, page: Page) -> Snippet:
        terms_of = partial(self.analyzer.words, language=page.language or None)
        text, counts = self.store.text(page.id), self.store.terms(page.id).counts
        held = {
            term: weight
            for term, weight in self._weights.items()
            if "_" not in term and (term in counts or (term.isdecimal() and term in text))
        }
        phrase = next(filter(None, (phrase.span(text) for phrase in self.phrases)), None)
        return snippet(text, held, self.question.text, terms_of, phrase)

    def _explanation(self, page: Page) -> HitExplanation:
        ranking, terms = self.ranking, self.store.terms(page.id)

        def shown(found: list[str]) -> tuple[str, ...]:
            first = list(dict.fromkeys(found))[:SHOWN_TERMS]
            return tuple(self.analyzer.surface(term, terms.language or None) for term in first)

        kinds = [
            term
            for term in (*terms.title, *terms.lead)
            if any(kind.mentions.get(term, 0) >= WEAK for kind in ranking.kinds)
        ]
        classes = ranking.classes.get(self.store.crawl_id(page.crawl), ())
        return HitExplanation(
            {name: float(part[page.id]) for name, part in ranking.parts.items() if part[page.id]},
            shown(sorted(term for term in self._weights if term in terms.counts)),
            shown(kinds),
            shown([term for term in ranking.feedback if term in terms.counts]),
            tuple(dict.fromkeys("/".join(found.path) for found in classes)),
        )


def hit_record(store: Store, hit: SearchHit, rank: int) -> dict[str, Any]:
    """The page record, with a snippet and the score in place of the text."""
    found = {"snippet": hit.snippet.text, "score": round(hit.score, 6), "rank": rank}
    found |= {"crawl": hit.page.crawl, "duplicates": hit.duplicates}
    if extra := store.extra(hit.page.id):
        found["extra"] = to_builtins(extra, enc_hook=str)
    if hit.explanation:
        found["explanation"] = to_builtins(hit.explanation)
    return public_record(hit.page, options=store.options(hit.page.crawl)) | found
