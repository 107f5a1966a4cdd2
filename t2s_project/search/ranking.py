"""Ranking: the text match with T2S, query expansion and reranking. docs/search.md has the formula.

A page on the albatross answers the query "birds" by WordNet's hyponyms, and those like the best
pages so far by pseudo-relevance feedback (Rocchio). The last step is score regularisation
(Diaz, 2005): pages that are alike should score alike.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tantivy import Query

from t2s_project.query.expansion import choose_senses, noun_spans, widen
from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.topic.sketch import (
    UNIT,
    Sketch,
    Sketcher,
    kept_sketch,
    term_matrix,
    unpack_vector,
)
from t2s_project.search.catalog import Catalog, Mask, PageIds
from t2s_project.search.matching import Conditions, QueryMatcher, any_of, best
from t2s_project.search.question import CrawlGroup, QueryClass, SearchQuery
from t2s_project.store.records import unpack_sketch
from t2s_project.store.store import Store
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.vectors import Vectors, unit


class RankingParameters(NamedTuple):
    """Most are the weights of the parts of a score."""

    in_class: float = 0.2
    t2s: float = 0.7
    unnamed_class: float = 0.2  # the trust in a class whose path holds none of the query's words
    agreement: float = 0.7  # a class is fully trusted if its pages score this share of the best
    feedback: float = 1.5
    feedback_focus: float = 3.0  # pages weigh by this power of their score
    cluster: float = 0.45
    cluster_prior: int = 3  # pages with no score, added so that a tiny cluster cannot win by luck
    close_match: float = 1.3  # what the best text match adds, for a query of one or two words
    most_close_match: float = 3.0  # times that, for a longer one
    close_match_focus: int = 16
    title: float = 2.0
    meaning: float = 1.2
    neighbours: float = 1.7
    broad: float = 0.5  # a broad query's answers differ more, so their likeness loses this
    near: float = 0.3  # the cosine from which a page without the query's words is a hit
    read_pages: int = 2000  # the most relevant ones, for such hits
    soft_error: float = 0.25

    kind_in_title: float = 0.4
    kind_in_lead: float = 0.3
    cue: float = 0.3  # a word of the subject's field, against one that names a kind
    # Weights are rounded to a half or a whole, since a set of terms is far quicker than each alone.
    weak: float = 0.2
    strong: float = 0.6
    subject_words: int = 8  # a longer query describes something, rather than naming a subject

    feedback_pages: int = 25
    feedback_terms: int = 30
    terms_per_page: int = 120
    feedback_candidates: int = 400
    commonest: float = 0.15  # a term in more of the pages tells little, and is slow to match

    reranked: int = 100  # the best so far are reordered; comparing all pages measures no better
    best: int = 10  # so many stand for the answer
    best_focus: int = 2  # by this power of their score
    common: float = 0.85  # the share of their mean vector that is taken from the pages
    by_terms: float = 0.7  # in two pages' likeness, beside that of their vectors
    prior: float = 0.27  # the weight of a neighbour with no score, so that a far one counts little


P = RankingParameters()


class Hyponyms(NamedTuple):
    """What falls under one word or phrase of the query, with weights from 0 to 1."""

    names: dict[str, float]
    mentions: dict[str, float]  # the names, and words of the same field
    share: float  # of its alternative


class Ranking:
    """Ranks the pages that the matcher allows. The named `parts` add up to each page's score."""

    def __init__(
        self,
        store: Store,
        catalog: Catalog,
        groups: Sequence[CrawlGroup],
        question: SearchQuery,
        conditions: Conditions,
    ) -> None:
        self._store, self._catalog, self._groups = store, catalog, groups
        self.question, self.matcher = question, conditions.matcher
        self.classes: dict[int, list[QueryClass]] = {}  # by crawl id
        self._kinds: list[Hyponyms] = []
        self.feedback: dict[str, float] = {}
        self.by_meaning = False
        if question.only_excludes:
            self.parts: dict[str, Floats] = {"relevance": catalog["relevance"]}
            self.matched = conditions.passing(self.matcher.every())
            return
        if not (words := self.matcher.scores(self.matcher.word_query(question))).any():
            # Stop words are not terms, but "The Who" can still be found as a title.
            words = self.matcher.scores(self.matcher.title_query(question))
        self.parts = {"words": _scaled(words)}
        self.matched = self.matcher.allowed if conditions.required else words > 0
        if is_published := all(group.paper for group in groups):
            self._add_published()
        else:
            self._add_subject()
            self._add_closeness()
            if not (self.matched.any() or question.required):
                self._match_meaning()
        self.matched = conditions.passing(self.matched)
        if not (is_published or self.by_meaning):
            self._add_meaning()
        self.parts["error page"] = (P.soft_error - 1) * self.total() * catalog["soft_error"]

    def total(self) -> Floats:
        return np.asarray(sum(self.parts.values(), self._zeros()) * self.matched)

    def is_kind(self, term: str) -> bool:
        """Whether it counts as something under the query."""
        return any(kind.mentions.get(term, 0) >= P.weak for kind in self._kinds)

    def _add_published(self) -> None:
        """words x (1 + T2S), for the pages of the query's class; the class's best T2S counts 1."""
        t2s = self._zeros()
        for _, members in self._classes():
            t2s = np.maximum(t2s, _scaled(self._catalog["t2s"] * members))
        self.parts["t2s"] = self.parts["words"] * t2s

    def _add_subject(self) -> None:
        breadth, self._kinds = self.question.breadth, kinds_of(self.question)
        kinds = self.matcher.scores(kind_query(self.matcher, self._kinds))
        self.parts["kinds"] = breadth * kinds
        self.matched |= kinds > 0
        self.parts["t2s"] = breadth * self._t2s()
        self.parts["feedback"] = P.feedback * self._feedback(P.feedback_focus / breadth)
        clusters = self._catalog["cluster"]
        sizes = np.bincount(clusters, self.matcher.allowed) + P.cluster_prior
        means = np.bincount(clusters, self.total()) / sizes
        self.parts["cluster"] = P.cluster * breadth * _scaled(means[clusters])

    def _add_closeness(self) -> None:
        """Meaning orders the many pages of a subject. It must not bury the one asked for."""
        words, every_word = self.parts["words"], self.matcher.holding(self.question)
        complete = _scaled(words * (self.matcher.scores(every_word) > 0)) if every_word else words
        closest = (complete if complete.any() else words) ** P.close_match_focus
        weight = P.close_match * min(P.most_close_match, self.question.breadth**-2)
        self.parts["words"] = words + weight * closest
        self.parts["title"] = P.title * self.matcher.title_scores(self.question, self._store)
        self.matched |= self.parts["title"] > 0

    def _add_meaning(self) -> None:
        """The best pages against the query, against the very best, and against each other."""
        so_far, breadth = _scaled(self.total()), self.question.breadth
        pages = self._catalog.folded(self.matched, so_far)[: P.reranked]
        if len(pages) < 2:
            return
        (sketches, vectors), scores = self._sketches(pages), so_far[pages]
        centred, specific = unit(vectors - P.common * vectors.mean(axis=0)), 1 - P.broad * breadth
        near = breadth**0.5 * _spread(vectors @ self.question.vector)
        like_best = _spread(centred @ (scores[: P.best] ** P.best_focus @ centred[: P.best]))
        for name, values in (
            ("meaning", P.meaning * (near + specific * like_best)),
            ("neighbours", P.neighbours * specific * _spread(_smoothed(scores, sketches, centred))),
        ):
            self.parts[name] = self._zeros()
            # Among a few pages, to spread the values would make much of any small difference.
            self.parts[name][pages] = values * len(pages) / P.reranked

    def _match_meaning(self) -> None:
        """For a query whose words no page has."""
        pages = self._catalog.folded(self.matcher.every(), self._catalog["relevance"])[
            : P.read_pages
        ]
        if len(pages) and self.question.wordings[0].words:
            cosines = self.parts["meaning"] = self._zeros()
            cosines[pages] = self._sketches(pages)[1] @ self.question.vector
            self.matched = cosines >= P.near
            self.by_meaning = bool(self.matched.any())

    def _sketches(self, pages: PageIds) -> tuple[list[Sketch], Vectors]:
        """With their word vectors."""
        sketcher, sketches = Sketcher(self._groups[0].analyzer, {}), []
        for stored in map(self._store.analysis, pages.tolist()):
            kept = unpack_sketch(stored.packed_terms)
            sketches.append(kept_sketch(kept) if kept else sketcher.sketch(stored.terms()))
        return sketches, np.array([unpack_vector(page.meaning) for page in sketches])

    def _t2s(self) -> Floats:
        so_far, scores = self.total(), self._zeros()
        for found, members in self._classes():
            trust = _agreement(so_far, members) * max(found.named, P.unnamed_class)
            worth = P.in_class + P.t2s * self._catalog["t2s"]
            scores = np.maximum(scores, members * trust * worth)
            # To ask for a class by name is to ask for its pages, whatever words they use.
            if found.named == 1 and not self.question.required and not self.question.excluded:
                self.matched |= members
        return scores

    def _classes(self) -> Iterator[tuple[QueryClass, Mask]]:
        """The query's classes, each with its allowed pages."""
        for group in self._groups:
            self.classes |= dict.fromkeys(group.crawls, found := group.classes(self.question))
            pages = self.matcher.allowed & self._catalog.of_crawls(group.crawls)
            yield from ((one, pages & self._catalog.under(one.path)) for one in found)

    def _feedback(self, focus: float) -> Floats:
        so_far, matcher = _scaled(self.total()), self.matcher
        pages = {page: float(so_far[page] ** focus) for page in best(so_far, P.feedback_pages)}
        self.feedback = feedback_terms(self._store, matcher, pages)
        terms = (matcher.term("text", term, weight) for term, weight in self.feedback.items())
        return _scaled(matcher.scores(any_of(terms)))

    def _zeros(self) -> Floats:
        return np.zeros(len(self.matcher.allowed))


def _smoothed(scores: Floats, pages: list[Sketch], vectors: Vectors) -> Floats:
    """For each page, the mean score of the pages like it."""
    terms = term_matrix([page.vector for page in pages])[1]
    shared = np.ascontiguousarray(terms[:, np.count_nonzero(terms, axis=0) > 1])
    by_vectors, by_terms = _products(vectors).clip(0), _products(shared) / UNIT**2
    weights = ((1 - P.by_terms) * by_vectors + P.by_terms * by_terms) ** 2
    np.fill_diagonal(weights, 0)
    return np.asarray(weights @ scores / (weights.sum(axis=1) + P.prior))


def _products(rows: Vectors) -> Floats:
    """Of each row with each. For so few, waking the threads of `@` takes longer than the work."""
    return np.asarray(np.einsum("ik,jk->ij", rows, rows), np.float64)


def _spread(values: Floats | Vectors) -> Floats:
    """From 0 for the least to 1 for the greatest; all 0 if they are equal."""
    above = np.asarray(values - values.min(), np.float64)
    return above / max(float(above.max()), 1e-6)


def _agreement(scores: Floats, members: Mask) -> float:
    """How far the text match bears a class out, 0 to 1."""
    ideal = np.sort(scores[scores > 0])[::-1][: members.sum()].sum()
    return min(1.0, float(scores[members].sum() / (P.agreement * ideal))) if ideal else 1.0


def _scaled(scores: Floats) -> Floats:
    return np.asarray(scores / (scores.max() or 1.0))


def kinds_of(question: SearchQuery) -> list[Hyponyms]:
    if question.language != "en" or len(set().union(*question.alternatives)) > P.subject_words:
        return []
    return [
        Hyponyms(*_widened(part, tuple(other for other in parts if other != part)), 1 / len(parts))
        for parts in map(_parts, question.alternatives)
        for part in parts
    ]


def kind_query(matcher: QueryMatcher, kinds: Sequence[Hyponyms]) -> Query:
    """Only the title and the opening count: there a page says what it is about."""
    title, lead = P.kind_in_title, P.kind_in_lead
    return any_of(
        _surest(matcher, field, terms, weight * kind.share)
        for kind in kinds
        for field, terms, weight in (("title", kind.names, title), ("lead", kind.mentions, lead))
        if terms
    )


def _surest(matcher: QueryMatcher, field: str, weights: dict[str, float], score: float) -> Query:
    strong = (term for term, weight in weights.items() if weight >= P.strong)
    weak = (term for term, weight in weights.items() if P.weak <= weight < P.strong)
    return Query.disjunction_max_query(
        [matcher.one_of(field, strong, score), matcher.one_of(field, weak, score / 2)]
    )


def _parts(words: Sequence[str]) -> list[str]:
    return [" ".join(words[start:stop]) for start, stop in noun_spans(load_lexicon(), words)]


def _widened(part: str, others: tuple[str, ...]) -> tuple[dict[str, float], dict[str, float]]:
    names: dict[str, float] = {}
    mentions: dict[str, float] = {}
    for sense, weight in choose_senses(load_lexicon(), part, others, set()).items():
        under, cues = _under(sense)
        additions = (names, under, 1), (mentions, under, 1), (mentions, cues, P.cue)
        for found, terms, scale in additions:
            for term, chance in terms.items():
                found[term] = found.get(term, 0.0) + chance * weight * scale
    return names, mentions


@lru_cache(256)
def _under(sense: int) -> tuple[dict[str, float], dict[str, float]]:
    return widen(load_lexicon(), [sense])


def feedback_terms(
    store: Store, matcher: QueryMatcher, pages: Mapping[int, float]
) -> dict[str, float]:
    """The centroid of the weighted pages. BM25 adds each term's IDF, so the weights lack it."""
    centroid: defaultdict[str, float] = defaultdict(float)
    for page, weight in pages.items():
        counts = store.terms(page).counts
        vector = [(term, 1 + math.log(counts[term])) for term in _top(counts, P.terms_per_page)]
        scale = weight / (math.hypot(*(value for _, value in vector)) or 1)
        for term, value in vector:
            centroid[term] += value * scale
    telling = {
        term: centroid[term] * matcher.idf(term)
        for term in _top(centroid, P.feedback_candidates)
        if 2 <= matcher.frequency(term) <= P.commonest * matcher.pages
    }
    return {term: centroid[term] for term in _top(telling, P.feedback_terms)}


def _top(weights: Mapping[str, float], count: int) -> list[str]:
    return sorted(weights, key=weights.__getitem__, reverse=True)[:count]
