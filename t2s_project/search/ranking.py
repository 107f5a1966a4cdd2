"""Ranking: the Boolean conditions, then the text match with T2S. docs/search.md has the formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from tantivy import Query

from t2s_project.query.syntax import Word
from t2s_project.search import meaning
from t2s_project.search.catalog import Catalog, Mask, PageIds, Scores
from t2s_project.search.expansion import (
    FEEDBACK_PAGES,
    Hyponyms,
    feedback_terms,
    kind_query,
    kinds_of,
)
from t2s_project.search.matching import (
    QueryMatcher,
    all_of,
    any_of,
    best,
    holding,
    title_scores,
    word_query,
    word_scores,
)
from t2s_project.search.meaning import Meanings, spread
from t2s_project.search.question import CrawlGroup, QueryClass, SearchQuery
from t2s_project.search.snippets import ExactPhrase
from t2s_project.store.store import Store

IN_CLASS = 0.2
T2S = 0.7
UNNAMED_CLASS = 0.2  # the trust in a class whose path holds none of the query's words
AGREEMENT = 0.7  # a class is fully trusted if its pages score this share of the best pages' mean
FEEDBACK = 1.5
FEEDBACK_FOCUS = 3.0  # pages weigh by this power of their score
CLUSTER = 0.45
CLUSTER_PRIOR = 3  # pages with no score, added so that a tiny cluster cannot win by luck
CLOSE_MATCH = 1.3  # what the best text match adds, for a query of one or two words
MOST_CLOSE_MATCH = 3.0  # times that, for a longer one
CLOSE_MATCH_FOCUS = 16
TITLE = 2.0
MEANING, NEIGHBOURS = 1.2, 1.7
BROAD = 0.5  # what a broad query takes off the likeness to other pages: its answers differ more
NEAR = 0.3  # the cosine from which a page without the query's words is a hit
READ_PAGES = 2000  # the most relevant ones, for such hits
SOFT_ERROR = 0.25


class _Row(NamedTuple):
    """One way to meet the query."""

    words: Query
    phrases: list[ExactPhrase]


class Conditions:
    """A single word matches in any inflection, by the index. Any other text is a phrase."""

    def __init__(
        self,
        store: Store,
        matcher: QueryMatcher,
        question: SearchQuery,
        read: Callable[[str], SearchQuery],
    ) -> None:
        self._store, self._matcher, self._question = store, matcher, question
        self._excluded: list[tuple[ExactPhrase, Query | None]] = []
        self._rows = [row for words in question.required if (row := _row(matcher, read, words))]
        self.required = [phrase for row in self._rows for phrase in row.phrases]
        if self._rows:
            matcher.require(any_of(row.words for row in self._rows))
        for text in question.excluded:
            if (words := holding(matcher, read(text))) and ExactPhrase(text).is_one_word:
                matcher.exclude(words)
            else:
                self._excluded.append((ExactPhrase(text), words))

    def narrow(self) -> Mask | None:
        """Allow only the best pages with the required phrases, and give them; None without any."""
        if not self.required:
            return None
        rows = [(self._matcher.every(row.words), row.phrases) for row in self._rows]
        return self._matcher.narrow(
            word_query(self._matcher, self._question),
            lambda page: any(held[page] and self._has(page, phrases) for held, phrases in rows),
        )

    def passing(self, pages: Mask) -> Mask:
        """Those of the pages that have no excluded phrase."""
        left = pages.copy()
        for phrase, words in self._excluded:
            suspects = left & self._matcher.every(words) if words else left
            left[[p for p in np.flatnonzero(suspects).tolist() if self._has(p, [phrase])]] = False
        return left

    def _has(self, page: int, phrases: list[ExactPhrase]) -> bool:
        text = f"{self._store.page(page).title}\n{self._store.text(page)}"
        return all(phrase.is_in(text) for phrase in phrases)


def _row(
    matcher: QueryMatcher, read: Callable[[str], SearchQuery], words: Sequence[Word]
) -> _Row | None:
    """None for stop words that are not quoted."""
    queries, phrases = [], []
    for text, is_quoted in words:
        if held := holding(matcher, read(text)):
            queries.append(held)
        if is_quoted and not ((phrase := ExactPhrase(text)).is_one_word and held):
            phrases.append(phrase)
    return _Row(all_of(queries or [Query.all_query()]), phrases) if queries or phrases else None


@dataclass
class Ranking:
    """Named parts that add up to each page's score, and what went into them."""

    parts: dict[str, Scores]
    matched: Mask
    classes: dict[int, list[QueryClass]] = field(default_factory=dict)  # by crawl id
    kinds: list[Hyponyms] = field(default_factory=list)
    feedback: dict[str, float] = field(default_factory=dict)
    by_meaning: bool = False

    def total(self) -> Scores:
        total: Scores = sum(self.parts.values(), np.zeros(len(self.matched))) * self.matched
        return total


@dataclass
class Ranker:
    """Ranks the pages that the matcher allows."""

    store: Store
    catalog: Catalog
    matcher: QueryMatcher
    groups: Sequence[CrawlGroup]

    def rank(self, question: SearchQuery, conditions: Conditions) -> Ranking:
        if question.only_excludes:
            pages = conditions.passing(self.matcher.every())
            return Ranking({"relevance": self.catalog["relevance"]}, pages)
        with_phrases = conditions.narrow()
        words = _scaled(word_scores(self.matcher, question))
        ranking = Ranking({"words": words}, words > 0 if with_phrases is None else with_phrases)
        if is_published := all(group.paper for group in self.groups):
            self._add_published(ranking, question)
        else:
            self._add_subject(ranking, question)
            self._add_closeness(ranking, question)
            if not (ranking.matched.any() or question.required):
                self._match_meaning(ranking, question)
        ranking.matched = conditions.passing(ranking.matched)
        if not (is_published or ranking.by_meaning):
            self._add_meaning(ranking, question)
        ranking.parts["error page"] = (
            (SOFT_ERROR - 1) * ranking.total() * self.catalog["soft_error"]
        )
        return ranking

    def _add_published(self, ranking: Ranking, question: SearchQuery) -> None:
        """words x (1 + T2S), for the pages of the query's class; the class's best T2S counts 1."""
        t2s = np.zeros(len(self.catalog))
        for _, members in self._classes(ranking, question):
            t2s = np.maximum(t2s, _scaled(self.catalog["t2s"] * members))
        ranking.parts["t2s"] = ranking.parts["words"] * t2s

    def _add_subject(self, ranking: Ranking, question: SearchQuery) -> None:
        breadth = question.breadth
        ranking.kinds = kinds_of(question)
        kinds = self.matcher.scores(kind_query(self.matcher, ranking.kinds))
        ranking.parts["kinds"] = breadth * kinds
        ranking.matched |= kinds > 0
        ranking.parts["t2s"] = breadth * self._t2s(ranking, question)
        ranking.parts["feedback"] = FEEDBACK * self._feedback(ranking, FEEDBACK_FOCUS / breadth)
        ranking.parts["cluster"] = CLUSTER * breadth * self._cluster_means(ranking.total())

    def _add_closeness(self, ranking: Ranking, question: SearchQuery) -> None:
        """Meaning orders the many pages of a subject. It must not bury the one asked for."""
        words, every_word = ranking.parts["words"], holding(self.matcher, question)
        complete = _scaled(words * (self.matcher.scores(every_word) > 0)) if every_word else words
        closest = (complete if complete.any() else words) ** CLOSE_MATCH_FOCUS
        weight = CLOSE_MATCH * min(MOST_CLOSE_MATCH, question.breadth**-2)
        ranking.parts["words"] = words + weight * closest
        ranking.parts["title"] = TITLE * title_scores(self.matcher, question, self.store)
        ranking.matched |= ranking.parts["title"] > 0

    def _add_meaning(self, ranking: Ranking, question: SearchQuery) -> None:
        so_far = _scaled(ranking.total())
        pages = self.catalog.folded(ranking.matched, so_far)[: meaning.PAGES]
        if len(pages) < 2:
            return
        found, scores = self._meanings(pages), so_far[pages]
        near = question.breadth**0.5 * spread(found.to_query(question))
        specific = 1 - BROAD * question.breadth
        for name, values in (
            ("meaning", MEANING * (near + specific * spread(found.to_best(scores)))),
            ("neighbours", NEIGHBOURS * specific * spread(found.of_neighbours(scores))),
        ):
            ranking.parts[name] = np.zeros(len(self.catalog))
            # Among a few pages, to spread the values would make much of any small difference.
            ranking.parts[name][pages] = values * len(pages) / meaning.PAGES

    def _match_meaning(self, ranking: Ranking, question: SearchQuery) -> None:
        """For a query whose words no page has."""
        pages = self.catalog.folded(self.matcher.every(), self.catalog["relevance"])[:READ_PAGES]
        if len(pages) and question.wordings[0].words:
            cosines = ranking.parts["meaning"] = np.zeros(len(self.catalog))
            cosines[pages] = self._meanings(pages).to_query(question)
            ranking.matched = cosines >= NEAR
            ranking.by_meaning = bool(ranking.matched.any())

    def _meanings(self, pages: PageIds) -> Meanings:
        return Meanings(self.store, self.groups[0].analyzer, pages.tolist())

    def _t2s(self, ranking: Ranking, question: SearchQuery) -> Scores:
        so_far, scores = ranking.total(), np.zeros(len(self.catalog))
        for found, members in self._classes(ranking, question):
            trust = _agreement(so_far, members) * max(found.named, UNNAMED_CLASS)
            scores = np.maximum(scores, members * trust * (IN_CLASS + T2S * self.catalog["t2s"]))
            # To ask for a class by name is to ask for its pages, whatever words they use.
            if found.named == 1 and not question.required and not question.excluded:
                ranking.matched |= members
        return scores

    def _classes(self, ranking: Ranking, question: SearchQuery) -> list[tuple[QueryClass, Mask]]:
        """The query's classes, each with its allowed pages."""
        classes = []
        for group in self.groups:
            found = group.classes(question)
            ranking.classes |= dict.fromkeys(group.crawls, found)
            pages = self.matcher.allowed & np.isin(self.catalog["crawl"], list(group.crawls))
            classes += [(one, pages & self.catalog.under(one.path)) for one in found]
        return classes

    def _feedback(self, ranking: Ranking, focus: float) -> Scores:
        so_far = _scaled(ranking.total())
        pages = {page: float(so_far[page] ** focus) for page in best(so_far, FEEDBACK_PAGES)}
        ranking.feedback = feedback_terms(self.store, self.matcher, pages)
        return _scaled(self.matcher.scores(self.matcher.weighted("text", ranking.feedback)))

    def _cluster_means(self, scores: Scores) -> Scores:
        clusters = self.catalog["cluster"]
        sizes = np.bincount(clusters, self.matcher.allowed) + CLUSTER_PRIOR
        return _scaled((np.bincount(clusters, scores) / sizes)[clusters])


def _agreement(scores: Scores, members: Mask) -> float:
    """How far the text match bears a class out, 0 to 1."""
    ideal = np.sort(scores[scores > 0])[::-1][: members.sum()].sum()
    return min(1.0, float(scores[members].sum() / (AGREEMENT * ideal))) if ideal else 1.0


def _scaled(scores: Scores) -> Scores:
    scaled: Scores = scores / (scores.max() or 1.0)
    return scaled
