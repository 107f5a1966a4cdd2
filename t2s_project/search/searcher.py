"""Search a store. One `Searcher` answers any number of queries, also while a crawl writes."""

from collections import Counter
from functools import partial

import numpy as np

from t2s_project.search.catalog import Catalog, Scores
from t2s_project.search.conditions import Conditions
from t2s_project.search.crawls import Families, Family
from t2s_project.search.kinds import WEAK
from t2s_project.search.matching import QueryMatcher
from t2s_project.search.model import Explanation, Filters, Hit, Results, Snippet
from t2s_project.search.phrases import Phrase
from t2s_project.search.question import Question, understand
from t2s_project.search.ranking import Ranker, Ranking
from t2s_project.search.snippets import snippet
from t2s_project.store.model import Page
from t2s_project.store.store import Store

SHOWN_TERMS = 8

NO_FILTERS = Filters()


class Searcher:
    """For one thread, like its store. The first search loads tables that later ones reuse."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._catalog = Catalog(store)
        self._families = Families(store)

    def search(
        self,
        text: str,
        filters: Filters = NO_FILTERS,
        *,
        limit: int = 10,
        offset: int = 0,
        explain: bool = False,
    ) -> Results:
        """The best pages for any text, each text once."""
        self._catalog.refresh()
        allowed = self._catalog.allowed(filters)
        if not allowed.any():
            return Results([], 0, False, {})
        families = [
            family
            for family in self._families.current()
            if allowed[np.isin(self._catalog["crawl"], list(family.crawls))].any()
        ]
        read = partial(
            understand,
            analyzers=[family.analyzer for family in families],
            languages=self._catalog.languages(allowed),
        )
        question = read(text)
        with self._store.index.searching() as index:
            matcher = QueryMatcher(index, self._store.index.schema, allowed, offset + limit)
            conditions = Conditions(self._store, matcher, question, read)
            ranking = Ranker(self._store, self._catalog, matcher, families).rank(
                question, conditions
            )
            answer = _Answer(
                self._store, self._catalog, matcher, families[0], question, ranking, conditions
            )
            return answer.results(offset, limit, explain)


class _Answer:
    """Turns one ranking into results."""

    def __init__(
        self,
        store: Store,
        catalog: Catalog,
        matcher: QueryMatcher,
        family: Family,
        question: Question,
        ranking: Ranking,
        conditions: Conditions,
    ) -> None:
        self._store, self._catalog, self._matcher = store, catalog, matcher
        self._analyzer, self._question, self._ranking = family.analyzer, question, ranking
        self._phrases = [*conditions.required, *map(Phrase, question.identifiers)]
        self._scores: Scores = ranking.total()
        self._weights = {term: matcher.idf(term) for term in question.terms()}

    def results(self, offset: int, limit: int, explain: bool) -> Results:
        pages = self._catalog.folded(self._ranking.matched, self._scores)
        hits = [self._hit(int(page), explain) for page in pages[offset : offset + limit]]
        tally = Counter(self._catalog["cluster"][pages].tolist())
        clusters = {self._catalog.paths[number]: count for number, count in tally.most_common()}
        return Results(
            hits, len(pages), self._matcher.cut_short, clusters, self._ranking.by_meaning
        )

    def _hit(self, number: int, explain: bool) -> Hit:
        page, texts = self._store.page(number), self._catalog["text"]
        copies = np.flatnonzero((texts == texts[number]) & self._matcher.allowed).tolist()
        others = {self._store.page(copy).url for copy in copies if copy != number} - {page.url}
        why = self._explanation(page) if explain else None
        return Hit(
            page, float(self._scores[number]), self._snippet(page), tuple(sorted(others)), why
        )

    def _snippet(self, page: Page) -> Snippet:
        terms_of = partial(self._analyzer.words, language=page.language or None)
        text, counts = self._store.text(page.id), self._store.terms(page.id).counts
        held = {
            term: weight
            for term, weight in self._weights.items()
            if "_" not in term and (term in counts or (term.isdecimal() and term in text))
        }
        phrase = next(filter(None, (phrase.span(text) for phrase in self._phrases)), None)
        return snippet(text, held, self._question.text, terms_of, phrase)

    def _explanation(self, page: Page) -> Explanation:
        ranking, terms = self._ranking, self._store.terms(page.id)

        def shown(found: list[str]) -> tuple[str, ...]:
            first = list(dict.fromkeys(found))[:SHOWN_TERMS]
            return tuple(self._analyzer.surface(term, terms.language or None) for term in first)

        kinds = [
            term
            for term in (*terms.title, *terms.lead)
            if any(kind.mentions.get(term, 0) >= WEAK for kind in ranking.kinds)
        ]
        classes = ranking.classes.get(self._store.crawl_id(page.crawl), ())
        return Explanation(
            {name: float(part[page.id]) for name, part in ranking.parts.items() if part[page.id]},
            shown(sorted(term for term in self._weights if term in terms.counts)),
            shown(kinds),
            shown([term for term in ranking.feedback if term in terms.counts]),
            tuple(dict.fromkeys("/".join(found.path) for found in classes)),
        )
