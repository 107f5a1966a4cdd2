"""The end of every run: the model of the corpus is applied to what is new, or fitted again."""

from array import array
from collections.abc import Iterable, Sequence, Set
from functools import partial
from itertools import chain, compress
from typing import Literal

import numpy as np
from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.clusters.batch import BatchReader, TopicVerdict, blocks
from t2s_project.clusters.corrections import description_examples, page_sketch
from t2s_project.clusters.growth import Namer
from t2s_project.clusters.model import basis, file_pages
from t2s_project.clusters.overlay import Overlay, held_out_relevances
from t2s_project.clusters.phrases import capitalised
from t2s_project.clusters.reanalysis import found_instances, update_terms, with_stale_terms
from t2s_project.clusters.sample import CorpusSample, drawn, pinned_clusters
from t2s_project.clusters.templates import follow_templates
from t2s_project.config.spec import Strategy
from t2s_project.knowledge.annotations import with_instances
from t2s_project.knowledge.load import pack, unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.arrays import Ints, find
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath, Hierarchy
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.placement import UNSORTED, Placement
from t2s_project.scoring.scorer import KEPT_SAMPLES, CrawlScorer, training_sample
from t2s_project.scoring.topic.feedback import hashed_terms, to_log_odds
from t2s_project.scoring.topic.model import Topic, unpack_topic
from t2s_project.scoring.topic.neighbours import Neighbourhoods
from t2s_project.scoring.topic.sites import site_name
from t2s_project.scoring.topic.summary import asked_for
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Moved
from t2s_project.store.results import (
    CorpusModel,
    Original,
    Results,
    Row,
    has_divisions,
    load_divisions,
    save_divisions,
)
from t2s_project.store.store import Store
from t2s_project.store.writer import PROVISIONAL
from t2s_project.text.terms import forget_terms

LONGEST_HOME = 60  # characters in the name of the class made for a query
BORDERLINE = 1.0  # log-odds from the cut-off, within which a page keeps its verdict at a new fit

Refit = Literal["clusters", "all"] | None


def refile(
    store: Store,
    crawl: str,
    filer: Filer | None = None,
    *,
    refit: Refit = None,
    recut: Set[int] = frozenset(),
    namer: Namer | None = None,
) -> Moved:
    """Judge and file the pages that are new or changed. Running it twice changes nothing.

    The model is fitted again when it is stale or has not seen half of the pages, and as far as
    `refit` asks. A `filer` for the stored topic and knowledge spares building its tables again.
    `recut` is what `follow_templates` has returned, if the caller has taken that step.
    """
    filing = FinalFiling(store, crawl, filer)
    update_terms(store, crawl, filing.knowledge, filing.analyzer)
    recut = follow_templates(store, crawl, filing.knowledge, filing.analyzer).union(recut)
    store.mark_stubs(crawl)
    released = filing.results.missing()
    new, old = _ids(filing.results.unfiled()), filing.model
    new = np.setdiff1d(new, _ids({*released, *recut}), assume_unique=True)
    corpus = CorpusSample(store, crawl)
    before = _feeds(store, crawl)
    # Those that stay as they are where a new fit is undecided.
    adopted = _ids(released if has_divisions(store, crawl) and not refit else ())
    filed = _ids(chain(adopted, recut, (p.id for p in corpus.pages if p.model != PROVISIONAL)))
    steady = filed if old.verdicts_basis == filing.verdicts_basis else adopted
    filing.judge(corpus, steady, is_due=refit == "all")
    steady = filed if old.clusters_basis == filing.clusters_basis else adopted
    filing.file(corpus, steady, is_stale=bool(refit), namer=namer)
    del corpus, filed, steady  # each is as long as the crawl
    filing.show()
    store.mark_shown()
    return _moved(before, _feeds(store, crawl), new)


def _ids(pages: Iterable[int]) -> Ints:
    """Sorted. A set of them would take eight times the memory."""
    return np.unique(np.fromiter(pages, np.int64))


def _feeds(store: Store, crawl: str) -> tuple[Ints, Ints]:
    """The pages in the default feeds, and a hash of each one's cluster."""
    clusters = store.feed_clusters(crawl)
    return np.fromiter(clusters, np.int64), np.fromiter(map(hash, clusters.values()), np.int64)


def _moved(before: tuple[Ints, Ints], after: tuple[Ints, Ints], new: Ints) -> Moved:
    stayed, then, now = np.intersect1d(before[0], after[0], assume_unique=True, return_indices=True)
    came, went = (np.isin(np.setdiff1d(pages, stayed), new) for pages, _ in (after, before))
    moved = (before[1][then] != after[1][now]) & ~np.isin(stayed, new)
    return Moved(*(int(each.sum()) for each in (came, went, ~came, ~went, moved)))


def follow_answers(store: Store, crawl: str, *, may_file: bool = True) -> None:
    """Let all pages follow the answers. A running crawl's new pages stay provisional."""
    with crawl_lock(store.data, crawl, "run", wait=False) as is_idle:
        pass
    with crawl_lock(store.data, crawl, "store"):
        results = (filing := FinalFiling(store, crawl)).results
        is_stale = filing.model.verdicts_basis != filing.verdicts_basis
        if may_file and ((is_stale or results.unfiled()) if is_idle else results.missing()):
            refile(store, crawl)
        else:
            filing.show()


def recluster(
    store: Store,
    crawl: str,
    *,
    knowledge: Knowledge | None = None,
    strategy: Strategy | None = None,
    model: str | None = None,
    namer: Namer | None = None,
) -> None:
    """Refile the crawl; what is given replaces its own from now on. A model of "" removes it.

    A `namer` names the clusters anew, except in the classes where the user has used one.
    """
    with crawl_lock(store.data, crawl, "store"):
        with store.transaction():
            info = store.crawl(crawl)
            old, topic = unpack(info.knowledge), unpack_topic(info.topic)
            spec = replace(topic.spec, strategy=strategy or topic.spec.strategy)
            spec = spec if model is None else replace(spec, model=model or None)
            if knowledge is not None and knowledge != old:
                info = with_stale_terms(replace(info, knowledge=pack(knowledge)))
                topic = topic.with_labels(old)
                save_divisions(store, crawl, [])
            if (spec.strategy == "paper") != (topic.spec.strategy == "paper"):
                info = with_stale_terms(info)
            store.save_crawl(replace(info, topic=msgpack.encode(replace(topic, spec=spec))))
            if namer:
                used, earlier = pinned_clusters(store, crawl), load_divisions(store, crawl)
                save_divisions(store, crawl, [each for each in earlier if each.paths & used])
        refile(store, crawl, refit="clusters", namer=namer)


def file_afresh(store: Store, crawl: str, filer: Filer) -> None:
    """Fit the clusters of pages that have no topic, and show them."""
    corpus, reader = CorpusSample(store, crawl), BatchReader(store, filer)
    file_pages(corpus, reader, corpus.results.load(CorpusModel) or CorpusModel(), is_stale=True)
    with store.transaction():
        Overlay(store, crawl, None).show(filer.tree)


class FinalFiling:
    """A stored crawl's topic and knowledge, for the steps of its final filing."""

    def __init__(self, store: Store, crawl: str, filer: Filer | None = None) -> None:
        self._store, self._name, self._filer, info = store, crawl, filer, store.crawl(crawl)
        self.results = Results(store, crawl)
        self.model = self.results.load(CorpusModel) or CorpusModel()
        self.knowledge, self._topic = unpack(info.knowledge), unpack_topic(info.topic)
        topic, spec = self._topic, self._topic.spec
        self.analyzer = filer.analyzer if filer else topic.analyzer(self.knowledge)
        self._scorer = CrawlScorer(topic, self.analyzer, info.learned)
        if embedder := self._scorer.model.embedder:
            embedder.cache_in(store.data)
        subject = replace(topic, spec=replace(spec, threshold=None), phrases=())
        self.verdicts_basis = basis(subject, ModelAnswers(store, crawl).description())
        self.clusters_basis = basis(info.knowledge, spec.strategy, spec.model, spec.language)

    def judge(self, corpus: CorpusSample, steady: Ints, *, is_due: bool) -> None:
        """New verdicts for all pages make the clusters stale."""
        model, count = self.model, sum(page.alone is None for page in corpus.pages)
        is_same = model.verdicts_basis == self.verdicts_basis
        is_due = is_due or not is_same or model.applied + count >= max(model.fitted, 1)
        if not (is_due or count):
            return
        if not is_due:
            self.model = replace(model, applied=model.applied + count)
            new = [page for page in corpus.pages if page.alone is None]
            self._apply_verdicts(corpus, [*new, *self._add_sites(corpus, new)])
        else:
            # Stale until the verdicts are stored, in case this process is killed.
            corpus.results.save(replace(model, verdicts_basis=b""))
            count, chosen = len(corpus.pages), self._fit_verdicts(corpus)
            self.model = CorpusModel(model.version, self.verdicts_basis, b"", count, 0, chosen)
            self._apply_verdicts(corpus, corpus.pages)
        forget_terms(self.analyzer.language)  # of pages without sketches; filing needs the memory
        if is_due and len(steady):
            self._keep_borderline(steady)
        corpus.results.save(self.model)

    def file(
        self, corpus: CorpusSample, steady: Ints, *, is_stale: bool, namer: Namer | None
    ) -> None:
        store, model, spec, knowledge = self._store, self.model, self._topic.spec, self.knowledge
        if is_stale := is_stale or model.clusters_basis != self.clusters_basis:
            sample = [page.id for page in corpus.sample]
            instances = tuple(found_instances(store, self._name, sample, knowledge))
            model = replace(model, clusters_basis=self.clusters_basis, instances=instances)
        elif all(page.model == model.version for page in corpus.pages):
            corpus.results.pass_to_copies()
            return
        new_filer = partial(Filer, strategy=spec.strategy, model=spec.model)
        filer = self._filer or new_filer(knowledge, self.analyzer)
        stamp = filer.stamp  # a page that names no instance keeps its worker's features
        if model.instances:  # words of the pages, which stay out of the cache folder
            knowledge = with_instances(knowledge, model.instances)
            filer = new_filer(knowledge, self._topic.analyzer(knowledge), caches=False)
        home, overlay = _home(filer, self._topic), Overlay(store, self._name, self._scorer)

        def judge(pages: Sequence[int]) -> list[TopicVerdict]:
            rows, found = self.results.rows(pages), []
            kept = {row.id for row in _among(rows, steady)}
            for row, (_, on_topic) in zip(rows, overlay.verdicts(rows), strict=True):
                packed = row.home if row.home and on_topic else row.placement
                was = msgpack.decode(packed, type=Placement) if row.id in kept else None
                found.append(TopicVerdict(row.relevance, on_topic, home, was))
            return found

        reader = BatchReader(store, filer, judge, stamp, [name for name, _ in model.instances])
        file_pages(corpus, reader, model, is_stale, namer)

    def show(self) -> None:
        tree = Hierarchy(entry.path for entry in self.knowledge.classes)
        with self._store.transaction():
            Overlay(self._store, self._name, self._scorer).show(tree)

    def _fit_verdicts(self, corpus: CorpusSample) -> tuple[int, ...]:
        """Returns the pages that the scorer has learned from."""
        store, model = self._store, self._scorer.model
        every = drawn(corpus.sample, len(corpus.sample))
        chosen = _first_sound([*corpus.seeds(), *corpus.front_pages(corpus.pages), *every])
        samples = self._samples(chosen)
        self._scorer.adopt(b"")
        if described := description_examples(store, self._name, model):
            self._scorer.teach(described)
        self._save_learned(self._scorer.learn(samples))
        return tuple(chosen)

    def _add_sites(self, corpus: CorpusSample, new: Sequence[Original]) -> list[Original]:
        """New front pages count at once. Returns the old pages of the sites that they rescue."""
        if not (fronts := corpus.front_pages(new)):
            return []
        model, chosen = self._scorer.model, _first_sound([*fronts, *drawn(new, KEPT_SAMPLES)])
        known = set(model.state.sites)
        self._save_learned(self._scorer.add_sites(self._samples(chosen)))
        added = model.state.sites.keys() - known
        return [p for p in corpus.pages if p.alone is not None and site_name(p.url) in added]

    def _samples(self, pages: Sequence[int]) -> list[bytes]:
        store, model = self._store, self._scorer.model
        stored = store.analyses_of(pages)
        return [training_sample(page_sketch(store, p, model), not p.depth, p.url) for p in stored]

    def _save_learned(self, learned: bytes) -> None:
        with self._store.transaction():
            self._store.save_crawl(replace(self._store.crawl(self._name), learned=learned))

    def _apply_verdicts(self, corpus: CorpusSample, pages: Iterable[Original]) -> None:
        """Each page's relevance before any answer. The crawl's others count as its neighbours."""
        store, model, ids = self._store, self._scorer.model, array("q", (p.id for p in pages))
        around = Neighbourhoods((page.url for page in pages), model)
        for rows in blocks(len(ids)):
            terms = []
            for page in store.analyses_of(ids[rows]):
                sketch = None if page.soft_error else page_sketch(store, page, model)
                terms.append((hashed_terms(sketch), page.id))
                around.add(page.url, sketch, page.links())
            self.results.save_terms(terms)
        if len(ids) < len(corpus.pages):
            own = set(ids)
            for other in (page for page in corpus.pages if page.id not in own):
                around.add_other(other.url, other.alone or 0.0, store.outlinks(other.id))
        found = map(float, around.relevances()), map(float, around.alone), ids
        self.results.save_verdicts(zip(*found, strict=True))

    def _keep_borderline(self, pages: Ints) -> None:
        """Hysteresis: those that would only just cross the cut-off stay as they are shown."""
        taught, cut_off = held_out_relevances(self._store, self._name), self._scorer.threshold
        feedback, kept = Overlay(self._store, self._name, self._scorer, only=taught).feedback, []
        for batch in self.results.batches(terms=bool(feedback.terms), point=False):
            rows = _among(batch, pages)
            base, terms = [row.relevance for row in rows], [row.terms or b"" for row in rows]
            relevances = feedback.apply_all(base, terms, [row.url for row in rows])
            for row, new in zip(rows, relevances, strict=True):
                has_crossed = (row.shown_relevance >= cut_off) != (new >= cut_off)
                if has_crossed and abs(to_log_odds(new) - to_log_odds(cut_off)) < BORDERLINE:
                    gap = to_log_odds(row.shown_relevance) - to_log_odds(new)
                    odds = to_log_odds(row.relevance) + gap / max(1 + feedback.slope, 0.1)
                    kept.append((sigmoid(odds), None, row.id))
        self.results.save_verdicts(kept)


def _among(rows: Sequence[Row], pages: Ints) -> list[Row]:
    return list(compress(rows, find(pages, np.array([row.id for row in rows])) < len(pages)))


def _first_sound(pages: Sequence[Original]) -> list[int]:
    """As many as a scorer learns from, each once, and no error page."""
    return [page.id for page in dict.fromkeys(pages) if not page.soft_error][:KEPT_SAMPLES]


def _home(filer: Filer, topic: Topic) -> ClassPath | None:
    """A new class for a query that matches none of the taxonomy's."""
    words = asked_for(topic)._replace(excluded=())
    name = capitalised(str(words).replace('"', "")[:LONGEST_HOME].strip())
    matches = not filer.learns or filer.place_query(name).path != (UNSORTED,)
    return None if matches or not name else (name,)
