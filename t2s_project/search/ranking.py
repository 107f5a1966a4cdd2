"""Ranking: the text match with T2S, query expansion and reranking. docs/search.md has the formula.

A page on the albatross answers the query "birds" by WordNet's hyponyms, and those like the best
pages so far by feedback. Score regularisation lets pages that are alike score alike.
A sentence model compares the query with each page's opening, and with the best pages' passages.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.topic.sketch import (
    Sketch,
    Sketcher,
    kept_sketch,
    unpack_vector,
)
from t2s_project.search.catalog import Catalog, Mask, PageIds
from t2s_project.search.expansion import Hyponyms, feedback_terms, kind_query, kinds_of
from t2s_project.search.likeness import centre, like_best, likeness_of, products, smoothed, spread
from t2s_project.search.matching import Conditions, any_of, best
from t2s_project.search.model import Passage
from t2s_project.search.question import CrawlGroup, QueryClass, SearchQuery
from t2s_project.search.semantic import DenseQuery
from t2s_project.search.weights import Mix, P, idf_share, mix_for
from t2s_project.store.records import unpack_sketch
from t2s_project.store.store import Store
from t2s_project.text.vectors import Vectors


class Ranking:
    """Ranks the pages that the matcher allows. The named `parts` add up to each page's score."""

    def __init__(
        self,
        store: Store,
        catalog: Catalog,
        groups: Sequence[CrawlGroup],
        question: SearchQuery,
        conditions: Conditions,
        dense: DenseQuery | None,
        passage: Callable[[int], Passage],
    ) -> None:
        self._store, self._catalog, self._groups = store, catalog, groups
        self.question, self.matcher = question, conditions.matcher
        self.classes: dict[int, list[QueryClass]] = {}  # by crawl id
        self._kinds: list[Hyponyms] = []
        self.feedback: dict[str, float] = {}
        self.by_meaning = False
        self.parts: dict[str, Floats] = {}
        self._sum = self._zeros()
        if question.only_excludes:
            self._add("relevance", catalog["relevance"])
            self.matched = conditions.passing(self.matcher.every())
            return
        idf = partial(self._idf, idf_share(question, dense is not None))
        if not (words := self.matcher.scores(self.matcher.word_query(question, idf))).any():
            # Stop words are not terms, but "The Who" can still be found as a title.
            words = self.matcher.scores(self.matcher.title_query(question))
        self._add("words", _scaled(words))
        self.matched = self.matcher.allowed if conditions.required else words > 0
        if all(group.paper for group in groups):
            self._add_published()
            self.matched = conditions.passing(self.matched)
        else:
            self._add_default(conditions, dense, passage)
        self._add("error page", (P.soft_error - 1) * self.total() * catalog["soft_error"])

    def total(self) -> Floats:
        return np.asarray(self._sum * self.matched)

    def is_kind(self, term: str) -> bool:
        """Whether it counts as something under the query."""
        return any(kind.mentions.get(term, 0) >= P.weak for kind in self._kinds)

    def _add(self, name: str, values: Floats, pages: PageIds | slice = np.s_[:]) -> None:
        self.parts.setdefault(name, self._zeros())[pages] += values
        self._sum[pages] += values

    def _idf(self, share: float, term: str) -> float:
        """The subject's own words are common in a focused crawl, and a question's verbs are rare.

        So their rarity in the language counts too.
        """
        own = self.matcher.idf(term)
        if not share or all(group.paper for group in self._groups):
            return own
        general = self._groups[0].analyzer.rarity(term, self.question.language)
        return float(own ** (1 - share) * general**share)

    def _add_published(self) -> None:
        """words x (1 + T2S), for the pages of the query's class; the class's best T2S counts 1."""
        t2s = self._zeros()
        for _, members in self._classes():
            t2s = np.maximum(t2s, _scaled(self._catalog["t2s"] * members))
        self._add("t2s", self.parts["words"] * t2s)

    def _add_default(
        self, conditions: Conditions, dense: DenseQuery | None, passage: Callable[[int], Passage]
    ) -> None:
        if dense:
            dense = dense.reaching(self._leaders(), self.matcher.allowed)
            # A few vectors among many pages would tell less than the parts that they displace.
            has_vectors = dense.held[self._leaders()[: P.need_vectors]]
            dense = dense if 2 * has_vectors.sum() >= len(has_vectors) else None
        mix = mix_for(self.question, dense is not None)
        if mix.kinds:
            self._add_kinds(mix.kinds)
        self._add("t2s", mix.classes * self.question.breadth * self._t2s(not mix.classes))
        if mix.feedback:
            self._add("feedback", mix.feedback * P.feedback * self._feedback())
        if mix.classes:
            self._add_cluster(mix.classes)
        closest = self._add_closeness(mix.closeness)
        if not self.question.required:
            self._match_meaning(dense)
        self.matched = conditions.passing(self.matched)
        if self.by_meaning or not self.matched.any():
            return
        if mix.meaning or mix.neighbours:
            self._add_meaning(mix, (mix.guide - mix.closeness) * closest)
        if dense:
            self._cosines = dense.cosines(self.matched, self.total())
            self._add("model", mix.model * self._cosines)
        if mix.series and not self.question.numbers:
            self._add("series", -mix.series * self.total() * self._catalog.in_series)
        if mix.length:
            self._add_length(mix.length)
        if dense and (mix.like_best or mix.smoothing):
            self._add_agreement(dense, mix)
        if mix.passage:
            self._add_passages(mix.passage, dense, passage)

    def _add_passages(
        self, weight: float, dense: DenseQuery | None, passage: Callable[[int], Passage]
    ) -> None:
        """How near its best passage is, beyond its opening; with no model, how complete."""
        pages, words = self._leaders()[: P.passages], set(self.question.wordings[0].words)
        found = map(passage, pages.tolist())
        if dense:
            with ThreadPoolExecutor(2) as pool:  # the model reads while more passages are found
                cosines, by_tokens = np.array([*pool.map(dense.nearness, found)]).T
            gains = (cosines - self._cosines[pages]).clip(0) + by_tokens - by_tokens.min()
        else:
            gains = np.array([len(words & each.terms) / (len(words) or 1) for each in found])
            gains **= P.passage_focus
        self._add("passage", weight * gains, pages)

    def _add_kinds(self, weight: float) -> None:
        weight, self._kinds = weight * self.question.breadth, kinds_of(self.question)
        kinds = self.matcher.scores(kind_query(self.matcher, self._kinds))
        self._add("kinds", weight * kinds)
        self.matched |= kinds > 0

    def _add_cluster(self, weight: float) -> None:
        clusters = self._catalog["cluster"]
        sizes = np.bincount(clusters, self.matcher.allowed) + P.cluster_prior
        means = np.bincount(clusters, self.total()) / sizes
        self._add("cluster", weight * P.cluster * self.question.breadth * _scaled(means)[clusters])

    def _add_closeness(self, weight: float) -> Floats:
        """Meaning orders the many pages of a subject. It must not bury the one asked for.

        To have every word is not enough, since a glossary does. To have a whole identifier is.
        """
        question, matcher, words = self.question, self.matcher, self.parts["words"]
        closest = words
        if weight and (every_word := matcher.holding(question)):
            complete = words * (matcher.scores(every_word, words > 0) > 0)
            closest = complete if complete.any() else words
        bonus = (
            P.close_match
            * min(P.most_close_match, question.breadth**-2)
            * closest**P.close_match_focus
        )
        self._add("words", weight * bonus)
        if question.identifiers:
            self._add("identifier", P.identifier * (matcher.scores(matcher.naming(question)) > 0))
        self._add("title", P.title * matcher.title_scores(question, self._store))
        self.matched |= self.parts["title"] > 0
        return np.asarray(bonus * self.matched)

    def _add_length(self, weight: float) -> None:
        """A long page answers more questions than its opening or its BM25 shows."""
        pages = self._leaders()
        sizes = np.clip(self._store.text_sizes(pages.tolist()), *P.sizes)
        self._add("length", weight * np.log(sizes / P.sizes[0]), pages)

    def _add_agreement(self, dense: DenseQuery, mix: Mix) -> None:
        """As `_add_meaning`, by the model's vectors. A page without one gets the mean."""
        leaders = self._leaders()
        if len(pages := leaders[dense.held[leaders]]) < 2:
            return
        scores, centred = spread(self.total()[pages]), centre(dense.vectors.of(pages))
        values = mix.like_best * like_best(scores, centred)
        values += mix.smoothing * smoothed(scores, products(centred).clip(0))
        values *= len(pages) / P.reranked
        self._add("agreement", values, pages)
        self._add("agreement", values.mean(), leaders[~dense.held[leaders]])

    def _add_meaning(self, mix: Mix, lift: Floats) -> None:
        """The best pages against the query, against the very best, and against each other.

        The `lift` counts only in judging which are the very best.
        """
        pages, breadth = self._leaders(), self.question.breadth
        if len(pages) < 2:
            return
        (sketches, vectors), scores = self._sketches(pages), _scaled((self.total() + lift)[pages])
        centred, specific = centre(vectors), 1 - P.broad * breadth
        near = breadth**0.5 * spread(vectors @ self.question.vector)
        for name, values in (
            ("meaning", mix.meaning * P.meaning * (near + specific * like_best(scores, centred))),
            (
                "neighbours",
                mix.neighbours
                * P.neighbours
                * specific
                * smoothed(scores, likeness_of(sketches, centred)),
            ),
        ):
            # Among a few pages, to spread the values would make much of any small difference.
            self._add(name, values * len(pages) / P.reranked, pages)

    def _match_meaning(self, dense: DenseQuery | None) -> None:
        """Pages without the query's words: for a sentence, or else if no page has them."""
        question, has_hits = self.question, self.matched.any()
        if not question.wordings[0].words or (has_hits and not (dense and question.is_sentence)):
            return
        among = self.matcher.every() if question.excluded else self.matcher.allowed
        cosines = self._zeros()
        if dense and dense.held.any():
            pages = dense.vectors.nearest(dense.vector, among & dense.held, P.nearest)
            cosines[pages] = dense.vectors.of(pages) @ dense.vector
        elif len(pages := self._catalog.folded(among, self._catalog["relevance"], P.read_pages)):
            cosines[pages] = self._sketches(pages)[1] @ question.vector
        self.matched = self.matched | (cosines >= (P.near_beside_words if has_hits else P.near))
        if not has_hits:
            self._add("model" if dense else "meaning", cosines)
            self.by_meaning = bool(self.matched.any())

    def _leaders(self) -> PageIds:
        return self._catalog.folded(self.matched, self.total(), P.reranked)

    def _sketches(self, pages: PageIds) -> tuple[list[Sketch], Vectors]:
        """With their word vectors."""
        sketcher, sketches = Sketcher(self._groups[0].analyzer, {}), []
        for stored in map(self._store.analysis, pages.tolist()):
            kept = unpack_sketch(stored.packed_terms)
            sketches.append(kept_sketch(kept) if kept else sketcher.sketch(stored.terms()))
        return sketches, np.array([unpack_vector(page.meaning) for page in sketches])

    def _t2s(self, only_named: bool) -> Floats:
        so_far, scores = self.total(), self._zeros()
        for found, members in self._classes(only_named):
            trust = _agreement(so_far, members) * max(found.named, P.unnamed_class)
            worth = P.in_class + P.t2s * self._catalog["t2s"]
            scores = np.maximum(scores, members * trust * worth)
            # To ask for a class by name is to ask for its pages, whatever words they use.
            if found.named == 1 and not self.question.required and not self.question.excluded:
                self.matched |= members
        return scores

    def _classes(self, only_named: bool = False) -> Iterator[tuple[QueryClass, Mask]]:
        """The query's classes, each with its allowed pages."""
        for group in self._groups:
            self.classes |= dict.fromkeys(
                group.crawls, found := group.classes(self.question, only_named)
            )
            pages = self.matcher.allowed & self._catalog.of_crawls(group.crawls)
            yield from ((one, pages & self._catalog.under(one.path)) for one in found)

    def _feedback(self) -> Floats:
        focus = P.feedback_focus / self.question.breadth
        so_far, matcher = _scaled(self.total()), self.matcher
        pages = {page: float(so_far[page] ** focus) for page in best(so_far, P.feedback_pages)}
        self.feedback = feedback_terms(self._store, matcher, pages)
        terms = (matcher.term("text", term, weight) for term, weight in self.feedback.items())
        return _scaled(matcher.scores(any_of(terms), self.matched))

    def _zeros(self) -> Floats:
        return np.zeros(len(self.matcher.allowed))


def _agreement(scores: Floats, members: Mask) -> float:
    """How far the text match bears a class out, 0 to 1."""
    ideal = np.sort(scores[scores > 0])[::-1][: members.sum()].sum()
    return min(1.0, float(scores[members].sum() / (P.agreement * ideal))) if ideal else 1.0


def _scaled(scores: Floats) -> Floats:
    return np.asarray(scores / (scores.max() or 1.0))
