"""The answers, as an overlay on the stored results. A page shows what these two give together."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np
from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.corrections import answer_examples, page_sketch
from t2s_project.scoring.arrays import unpack_points
from t2s_project.scoring.filing.features import combine
from t2s_project.scoring.filing.hierarchy import LEAST_FIT, TOP, ClassPath, Hierarchy
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.scoring.scorer import KEPT_SAMPLES, CrawlScorer, Learned
from t2s_project.scoring.topic.feedback import Candidate, Feedback, fit_feedback, hashed_terms
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Correction, Filing, merged
from t2s_project.store.results import CorpusModel, Results, Row
from t2s_project.store.store import Store

TAUGHT = 8.0  # log-odds that a cluster gains from a page's nearness, 0 to 1, to one moved there
NEW_CLUSTER = 0.5  # by which a cluster of the user's is behind the class that it is under
_HELD_OUT = "held out"
_PLACEMENT = msgpack.Decoder(Placement)
_FOLLOWER = combine(0.0, LEAST_FIT, 0.0)


class Overlay:
    """The answers as they are when it is made. Without a scorer, no verdict is touched."""

    def __init__(
        self,
        store: Store,
        crawl: str,
        scorer: CrawlScorer | None,
        only: Container[str] | None = None,
    ) -> None:
        """`only` are the URLs whose verdicts teach, if not all do."""
        self._store, self._crawl, self._scorer = store, crawl, scorer
        self._results = Results(store, crawl)
        self._model = self._results.load(CorpusModel) or CorpusModel()
        self._own = {said.url: said for said in store.corrections(crawl)}
        by_model = ModelAnswers(store, crawl).verdicts()
        self._said: dict[str, list[Correction]] = {}  # by the original's URL, the weightiest first
        for said in (*self._own.values(), *(Correction(u, None, v) for u, v in by_model.items())):
            if (page := store.find(crawl, said.url)) and not page.gone_at:
                self._said.setdefault(page.duplicate_of or page.url, []).append(said)
        self.feedback, self._held_out = self._fit_feedback(only)

    def verdicts(self, rows: Sequence[Row]) -> Iterator[tuple[float, bool]]:
        """Each page's relevance, and whether it is on topic."""
        relevances = [row.relevance for row in rows]
        if self.feedback.terms:
            urls = [row.duplicate_of or row.url for row in rows]
            relevances = self.feedback.apply_all(relevances, self._terms(rows), urls)
        for row, relevance in zip(rows, relevances, strict=True):
            if (said := self._correction(row)) and said.on_topic is not None:
                yield relevance, said.on_topic
            elif self._scorer:
                yield relevance, relevance >= self._scorer.threshold and not row.soft_error
            else:
                yield relevance, row.shown_on_topic

    def show(self, tree: Hierarchy) -> None:
        """Write the pages that differ. Call it in the transaction that the overlay was made in."""
        store, crawl, leaders = self._store, self._crawl, self._leaders()
        for rows in self._results.batches(terms=bool(self.feedback.terms), point=bool(leaders)):
            judged, refiled, followed = [], [], self._followers(rows, leaders, tree)
            for row, (relevance, on_topic) in zip(rows, self.verdicts(rows), strict=True):
                packed = row.home if on_topic and row.home else row.placement
                leader = None if on_topic and row.home else followed.get(row.id)
                own = said.path if (said := self._correction(row)) else None
                if path := own or leader:
                    packed = _moved(packed, path, tree, Scores() if own else None)
                if packed != row.shown_placement:
                    refiled.append(Filing(row.id, relevance, on_topic, _PLACEMENT.decode(packed)))
                elif relevance != row.shown_relevance or on_topic != row.shown_on_topic:
                    judged.append((row.id, relevance, on_topic))
            store.update(crawl, refiled, judged)
        store.mark_chosen(crawl)
        self._save_feedback()

    def _correction(self, row: Row) -> Correction | None:
        """What the user said of the page, or else of another copy of it; or else a model."""
        if not (said := self._said.get(original := row.duplicate_of or row.url)):
            return None
        return merged(row.url, [*filter(None, map(self._own.get, (row.url, original))), *said])

    def _fit_feedback(self, only: Container[str] | None) -> tuple[Feedback, dict[str, float]]:
        store, crawl, results = self._store, self._crawl, self._results
        examples = answer_examples(store, crawl, self._scorer.model) if self._scorer else []
        answered = [
            (example, row.relevance)
            for example in examples
            if only is None or example.url in only
            if not (page := store.page_at(crawl, example.url)).gone_at
            for row in results.rows([page.id])
        ]
        if not (answered and self._scorer):
            return Feedback(), {}
        others = [
            Candidate(sketch, row.relevance, row.url)
            for row in results.rows(self._model.learned_from or results.first_pages(KEPT_SAMPLES))
            if not ((said := self._correction(row)) and said.on_topic is not None)
            and (sketch := self._sketch(row))
        ]
        feedback, held_out = fit_feedback(answered, others, self._scorer.threshold)
        return feedback, {e.url: value for (e, _), value in zip(answered, held_out, strict=True)}

    def _save_feedback(self) -> None:
        """For the explanations and the estimates."""
        store, crawl = self._store, self._crawl
        if self._held_out != held_out_relevances(store, crawl):
            store.save_note(crawl, _HELD_OUT, msgpack.encode(self._held_out))
        info = store.crawl(crawl)
        old = msgpack.decode(info.learned, type=Learned) if info.learned else Learned()
        if old.state.feedback != self.feedback:
            new = replace(old, state=replace(old.state, feedback=self.feedback))
            store.save_crawl(replace(info, learned=msgpack.encode(new)))

    def _terms(self, rows: Sequence[Row]) -> list[bytes]:
        """A provisional result gets its terms when an answer first needs them."""
        made = {row.id: hashed_terms(self._sketch(row)) for row in rows if row.terms is None}
        self._results.save_terms((terms, page) for page, terms in made.items())
        return [made[row.id] if row.terms is None else row.terms for row in rows]

    def _sketch(self, row: Row) -> Sketch | None:
        if row.soft_error or self._scorer is None:
            return None
        return page_sketch(self._store, self._store.analysis(row.id), self._scorer.model)

    def _leaders(self) -> dict[ClassPath, list[bytes]]:
        """The points of the pages that the user has moved, by their new class."""
        store, examples = self._store, self._store.class_examples(self._crawl)
        pages = filter(None, (store.find(self._crawl, url) for url in examples))
        rows = self._results.rows([page.id for page in pages if not page.gone_at], point=True)
        leaders = defaultdict(list)
        for row in rows:
            if point := self._point(row):
                leaders[examples[row.url]].append(point)
        return leaders

    def _followers(
        self, rows: Sequence[Row], leaders: dict[ClassPath, list[bytes]], tree: Hierarchy
    ) -> dict[int, ClassPath]:
        """Where each page goes that follows a moved one: a nearest-neighbour rule."""
        if not (leaders and (located := {row.id: p for row in rows if (p := self._point(row))})):
            return {}
        classes, usual = self._model.classes, self._model.usual_likeness
        gaps, points = unpack_points(list(located.values()), len(classes))
        paths, ids, leads = sorted(leaders), list(located), []
        for path in paths:
            nearest = (points @ unpack_points(leaders[path], len(classes))[1].T).max(axis=1)
            above = path if path in classes else tree.path(tree.nearest(path))
            gap = gaps[:, classes.index(above) if above in classes else -1]
            handicap = 0.0 if path in classes else NEW_CLUSTER
            leads.append(TAUGHT * (nearest - usual) / (1 - usual) - gap - handicap)
        best, follows = np.argmax(leads, axis=0), np.max(leads, axis=0) > 0
        return {ids[n]: paths[best[n]] for n in np.flatnonzero(follows)}

    def _point(self, row: Row) -> bytes | None:
        """Only pages that the model has filed lead or follow."""
        return row.point if self._model.classes and row.model == self._model.version else None


def _moved(packed: bytes, path: ClassPath, tree: Hierarchy, scores: Scores | None) -> bytes:
    """`scores` are for another class than the page's own. A follower has none."""
    old = _PLACEMENT.decode(packed)
    if old.path == path or (scores is None and old.class_path == path):
        return packed
    if (number := tree.nearest(path)) == tree.nearest(old.path):
        scores = old.scores
    elif scores is None:
        scores = Scores() if number == TOP else _FOLLOWER
    return msgpack.encode(Placement(path, scores, old.concepts, tree.grown_levels(path)))


def held_out_relevances(store: Store, crawl: str) -> dict[str, float]:
    """What each answered page's relevance would be without its own answer."""
    return store.noted(crawl, _HELD_OUT, dict[str, float])
