"""Questions to the full-text index, answered with a score for every page id."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

import numpy as np
import tantivy
from tantivy import Occur, Query

from t2s_project.search.catalog import Mask, PageIds, Scores

# Up to this many pages, naming them in the query is quicker than looking past all the others.
FEW_PAGES = 8000
# How many pages each question puts forward, and how many of them must be left by the filters.
DEPTH = 1000
LEAST_DEPTH = 200


class QueryMatcher:
    """Sees only the allowed pages, and for each question at least the best `wanted` of them."""

    def __init__(
        self, searcher: tantivy.Searcher, schema: tantivy.Schema, allowed: Mask, wanted: int
    ) -> None:
        self._searcher, self._schema = searcher, schema
        self.allowed = allowed
        self._wanted = min(max(wanted, LEAST_DEPTH), len(allowed))
        self.cut_short = False
        self.pages = searcher.num_docs
        self._frequencies: dict[tuple[str, str], int] = {}
        self._conditions: list[tuple[Occur, Query]] = []
        count = int(allowed.sum())
        if count <= min(FEW_PAGES, self.pages // 2):
            few = Query.term_set_query(schema, "page", np.flatnonzero(allowed).tolist())
            self.require(few)

    def require(self, *queries: Query) -> None:
        self._conditions += [(Occur.Must, Query.const_score_query(q, 0.0)) for q in queries]

    def exclude(self, *queries: Query) -> None:
        self._conditions += [(Occur.MustNot, query) for query in queries]

    def term(self, field: str, term: str, weight: float = 1.0) -> Query:
        """BM25 of one term in one field."""
        return Query.boost_query(Query.term_query(self._schema, field, term, "freq"), weight)

    def weighted(self, field: str, terms: Mapping[str, float]) -> Query:
        return any_of(self.term(field, term, weight) for term, weight in terms.items())

    def one_of(self, field: str, terms: Iterable[str], score: float) -> Query:
        """The same score for any of the terms, of which there may be thousands."""
        return Query.const_score_query(Query.term_set_query(self._schema, field, [*terms]), score)

    def frequency(self, term: str, field: str = "text") -> int:
        """How many pages hold the term."""
        if (term, field) not in self._frequencies:
            self._frequencies[term, field] = min(self._searcher.doc_freq(field, term), self.pages)
        return self._frequencies[term, field]

    def idf(self, term: str, field: str = "text") -> float:
        """As in tantivy's BM25."""
        return math.log((self.pages + 1) / (self.frequency(term, field) + 0.5))

    def scores(self, query: Query) -> Scores:
        limit = max(DEPTH, self._wanted)
        while True:
            pages, values, is_full = self._top(query, limit)
            if not is_full or len(pages) >= self._wanted:
                break
            limit *= 4
        self.cut_short |= is_full
        scores = np.zeros(len(self.allowed))
        scores[pages] = values
        return scores

    def every(self, query: Query | None = None) -> Mask:
        """All the pages that meet the conditions and the query, however many they are."""
        return self._mask(self._top(query or Query.all_query(), self.pages + 1)[0])

    def narrow(self, order: Query, passes: Callable[[int], bool]) -> Mask:
        """From now on, see only the best pages that pass a test."""
        ranked = self._top(any_of([order, Query.all_query()]), self.pages + 1)[0].tolist()
        passing = filter(passes, ranked)
        pages = list(islice(passing, depth := max(DEPTH, self._wanted)))
        self.cut_short |= len(pages) == depth
        self.allowed = self._mask(np.array(pages, np.intp))
        self.require(Query.term_set_query(self._schema, "page", pages))
        return self.allowed

    def _mask(self, pages: PageIds) -> Mask:
        mask = np.zeros_like(self.allowed)
        mask[pages] = True
        return mask

    def _top(self, query: Query, limit: int) -> tuple[PageIds, Scores, bool]:
        """The allowed ones among the best pages, and whether the limit was reached."""
        if self._conditions:
            query = Query.boolean_query([(Occur.Must, query), *self._conditions])
        hits = self._searcher.search(query, limit, count=False).hits
        found = self._searcher.fast_field_values("page", [address for _, address in hits])
        pages, scores = np.array(found, np.intp), np.array([s for s, _ in hits], np.float64)
        # The index may have newer pages than the catalog has.
        keep = pages < len(self.allowed)
        keep[keep] = self.allowed[pages[keep]]
        return pages[keep], scores[keep], len(hits) == limit


def any_of(queries: Iterable[Query]) -> Query:
    """The sum of the scores."""
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
