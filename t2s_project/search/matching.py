"""BM25F over the full-text index, as a score for every page id; and the Boolean conditions."""

import math
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import tantivy
from tantivy import Occur, Query

from t2s_project.query.syntax import Word
from t2s_project.scoring.arrays import Floats
from t2s_project.search.catalog import Mask, PageIds
from t2s_project.search.question import QueryTerms, SearchQuery
from t2s_project.store.index import title_words
from t2s_project.store.phrases import PhraseView
from t2s_project.store.store import Store
from t2s_project.text.phrases import ExactPhrase

# Up to this many pages, naming them in the query is quicker than looking past all the others.
MOST_NAMED = 8000
# How many pages each question puts forward, and how many of them must be left by the filters.
DEPTH = 1000
LEAST_DEPTH = 200

FIELD_WEIGHTS = {"text": 1.0, "title": 0.4, "lead": 0.25}
PHRASE = 0.6  # of a term of several words, whose words count as well
IDENTIFIER = 2.0
TITLES_READ = 20

_AT_ONCE = 100_000  # hits, each of which takes 200 bytes
_SITE_NAME = re.compile(r" [-|–—·] ")
Sieve = Callable[[list[int]], Iterable[int]]
ReadQuery = Callable[[str], SearchQuery]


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
        self._within: Query | None = None  # the allowed pages, if they are few
        if allowed.sum() <= min(MOST_NAMED, self.pages // 2):
            self.narrow(np.flatnonzero(allowed).tolist())

    def require(self, query: Query) -> None:
        self._conditions.append((Occur.Must, Query.const_score_query(query, 0.0)))

    def exclude(self, query: Query) -> None:
        self._conditions.append((Occur.MustNot, query))

    def term(self, field: str, term: str, weight: float = 1.0) -> Query:
        """BM25 of one term in one field."""
        return Query.boost_query(Query.term_query(self._schema, field, term, "freq"), weight)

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

    def scores(self, query: Query, needed: Mask | None = None) -> Floats:
        """If only some pages' are `needed`, they are named rather than looked for further down."""
        # Most of the best pages may be filtered out, and a second try costs as much as the first.
        sparsity = 1 if self._within else min(self.pages // (self.allowed.sum() or 1), 4)
        limit = max(DEPTH * int(sparsity), DEPTH, self._wanted)
        while True:
            pages, values, is_full = self._top(query, limit)
            if not is_full or len(pages) >= self._wanted:
                break
            if needed is not None and len(named := np.flatnonzero(needed)) <= MOST_NAMED:
                within = Query.const_score_query(self.named(named.tolist()), 0.0)
                pages, values, _ = self._top(all_of([query, within]), len(named) + 1)
                break
            limit *= 4
        self.cut_short |= is_full
        scores = np.zeros(len(self.allowed))
        scores[pages] = values
        return scores

    def every(self, query: Query | None = None) -> Mask:
        """All the pages that meet the conditions and the query, however many they are."""
        found, query = np.zeros_like(self.allowed), query or Query.all_query()
        for start in range(0, len(found), _AT_ONCE):
            part = Query.range_query(
                self._schema, "page", tantivy.FieldType.Integer, start, start + _AT_ONCE - 1
            )
            found[self._top(all_of([query, part]), min(_AT_ONCE, len(found)))[0]] = True
        return found

    def named(self, pages: Iterable[int]) -> Query:
        return Query.term_set_query(self._schema, "page", list(pages))

    def best_passing(self, order: Query, within: Query, sieve: Sieve) -> list[int]:
        """The best pages that the sieve lets through. It gets them in ever larger lots."""
        query = all_of([Query.const_score_query(within, 0.0), any_of([order, Query.all_query()])])
        limit = depth = max(DEPTH // 2, self._wanted)  # each later query must name them all
        seen, found = set[int](), list[int]()
        while True:
            pages, _, is_full = self._top(query, limit)
            found += islice(sieve([p for p in pages.tolist() if p not in seen]), depth - len(found))
            if not is_full or len(found) >= self._wanted:
                self.cut_short |= is_full or len(found) == depth
                return found
            seen, limit = set(pages.tolist()), 4 * limit

    def narrow(self, pages: list[int]) -> None:
        """From now on, see only these pages."""
        self.allowed = np.zeros_like(self.allowed)
        self.allowed[pages] = True
        self._within = Query.const_score_query(self.named(pages), 0.0)

    def word_query(self, question: SearchQuery, idf: Callable[[str], float] | None = None) -> Query:
        """`idf` weighs the terms of the query's own language, in place of the index's."""
        own, *others = question.wordings
        clauses = self._clauses(own, (), idf or self.idf)
        for wording in others:
            # A stem of one language may be another word in the next.
            if foreign := self._clauses(wording, (*own.words, *own.phrases), self.idf):
                in_language = self.one_of("language", [wording.language], 0.0)
                clauses.append(all_of([any_of(foreign), in_language]))
        clauses += [self.term("numbers", number) for number in question.numbers]
        clauses += [self.term("numbers", name, IDENTIFIER) for name in question.identifiers]
        return any_of(clauses)

    def title_query(self, question: SearchQuery) -> Query:
        return all_of(self.term("name", word) for word in set(title_words(question.text)))

    def naming(self, question: SearchQuery) -> Query:
        """Pages with all its identifiers, each whole."""
        return all_of(self.term("numbers", name) for name in question.identifiers)

    def holding(self, question: SearchQuery) -> Query | None:
        """Pages with all the words and numbers, in some language; None for only stop words."""
        numbers = [self.term("numbers", n) for n in (*question.numbers, *question.identifiers)]
        if not numbers and not question.wordings[0].words:
            return None
        return any_of(
            all_of([*(self.term("text", term) for term in wording.words), *numbers])
            for wording in question.wordings
        )

    def title_scores(self, question: SearchQuery, store: Store) -> Floats:
        """1 for a page whose title, with or without the site's name, is the query."""
        pages, _, is_full = self._top(query := self.title_query(question), DEPTH, is_rare=True)
        near = best(self.scores(query), TITLES_READ) if is_full else pages[:TITLES_READ].tolist()
        scores, wanted = np.zeros(len(self.allowed)), title_words(question.text)
        for page in near:
            title = store.page(page).title
            scores[page] = wanted in (title_words(title), title_words(_SITE_NAME.split(title)[0]))
        return scores

    def _clauses(
        self, wording: QueryTerms, counted: Container[str], idf: Callable[[str], float]
    ) -> list[Query]:
        # Every word is rare in titles. As in BM25F, a word has one IDF: that of the text.
        return [
            self.term(field, term, weight * share * idf(term) / self.idf(term, field))
            for terms, share in ((wording.words, 1.0), (wording.phrases, PHRASE))
            for term in terms
            if term not in counted
            for field, weight in FIELD_WEIGHTS.items()
        ]

    def _top(self, query: Query, limit: int, is_rare: bool = False) -> tuple[PageIds, Floats, bool]:
        """The allowed ones among the best pages, and whether the limit was reached."""
        if self._conditions:
            query = Query.boolean_query([(Occur.Must, query), *self._conditions])
        if self._within and not is_rare:
            query = all_of([query, self._within])
        hits = self._searcher.search(query, limit, count=False).hits
        found = self._searcher.fast_field_values("page", [address for _, address in hits])
        pages, scores = np.array(found, np.intp), np.array([s for s, _ in hits], np.float64)
        # The index may have newer pages than the catalog has.
        keep = pages < len(self.allowed)
        keep[keep] = self.allowed[pages[keep]]
        return pages[keep], scores[keep], len(hits) == limit


class Conditions:
    """Narrows the matcher to the pages that meet a query; of those with its phrases, to the best.

    A single word matches in any inflection, by the index. Any other text is a phrase.
    """

    def __init__(
        self,
        store: Store,
        matcher: QueryMatcher,
        question: SearchQuery,
        read: ReadQuery,
        positions: Callable[[], PhraseView],
    ) -> None:
        self._store, self.matcher, self._positions = store, matcher, positions
        self._excluded: list[tuple[ExactPhrase, Query | None]] = []
        rows = [row for words in question.required if (row := self._row(words, read))]
        self.required = [phrase for _, phrases in rows for phrase in phrases]
        if rows:
            matcher.require(any_of(words for words, _ in rows))
        for text in question.excluded:
            if (words := matcher.holding(read(text))) and ExactPhrase(text).is_one_word:
                matcher.exclude(words)
            else:
                self._excluded.append((ExactPhrase(text), words))
        if self.required:
            order = matcher.word_query(question)
            matcher.narrow([page for row in rows for page in self._meeting(order, *row)])

    def passing(self, pages: Mask) -> Mask:
        """Those of the pages that have no excluded phrase."""
        left = pages.copy()
        for phrase, words in self._excluded:
            is_unread = words and self._positions().behind
            suspects = left & self.matcher.every(words) if is_unread else left
            left[list(self._holding([phrase], np.flatnonzero(suspects).tolist()))] = False
        return left

    def _meeting(self, order: Query, words: Query, phrases: list[ExactPhrase]) -> list[int]:
        """A rare phrase names its pages. A common one is looked for among the best by words."""
        view, matcher = self._positions(), self.matcher
        if not phrases:
            return matcher.best_passing(order, words, iter)
        known = view.holding(phrases, MOST_NAMED)
        if len(known) + len(view.behind) >= MOST_NAMED:
            return matcher.best_passing(order, words, partial(self._holding, phrases))
        within = all_of([words, matcher.named(known | view.behind)])
        return matcher.best_passing(order, within, partial(self._holding, phrases, known=known))

    def _holding(
        self, phrases: list[ExactPhrase], pages: list[int], known: set[int] | None = None
    ) -> Iterator[int]:
        """Pages that the index of phrases has not reached are read."""
        view = self._positions()
        known = view.holding(phrases, len(pages), pages) if known is None else known
        for page in pages:
            if page in view.behind:
                _, title, text = self._store.stamped_text(page)
                if all(phrase.is_in(f"{title}\n{text}") for phrase in phrases):
                    yield page
            elif page in known:
                yield page

    def _row(self, row: Sequence[Word], read: ReadQuery) -> tuple[Query, list[ExactPhrase]] | None:
        """One way to meet the query. None for stop words that are not quoted."""
        queries, phrases = [], []
        for text, is_quoted in row:
            if held := self.matcher.holding(read(text)):
                queries.append(held)
            if is_quoted and not ((phrase := ExactPhrase(text)).is_one_word and held):
                phrases.append(phrase)
        return (all_of(queries or [Query.all_query()]), phrases) if queries or phrases else None


def any_of(queries: Iterable[Query]) -> Query:
    """The sum of the scores."""
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def best(scores: Floats, count: int) -> list[int]:
    """The ids of the best pages that score at all."""
    pages = np.flatnonzero(scores > 0)
    return list(map(int, pages[np.argsort(-scores[pages], kind="stable")[:count]]))
