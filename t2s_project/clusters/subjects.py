"""Answers belong to the subject that they were given for. They rest while the crawl has another."""

from collections.abc import Iterator
from functools import cache, cached_property
from heapq import nsmallest

from msgspec import msgpack

from t2s_project.clusters.corrections import answers_of
from t2s_project.clusters.sample import lot
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document
from t2s_project.scoring.scorer import CrawlScorer, training_sample
from t2s_project.scoring.spec import THRESHOLD
from t2s_project.scoring.topic.model import Topic, unpack_topic
from t2s_project.store.answers import RESTING, WORDINGS, AnswerSet, present_answers, replace_answers
from t2s_project.store.store import Store
from t2s_project.terminal import some

PAGES, CHARACTERS = 300, 20_000  # that are compared, and that are read of each
NEAR_MEANING = 0.85  # the least cosine of two queries that share a word
# The Jaccard index of the pages that two topics keep, from which they are one subject.
SAME_WORDS, ADDED_WORDS, OTHER_WORDS = 0.2, 0.7, 0.85


def carry_answers(
    store: Store, crawl: str, knowledge: Knowledge, topic: Topic, *, keep: bool, forget: bool
) -> Iterator[str]:
    """Before the crawl gets this topic, put its subject's answers in force. Says what it does.

    `keep` takes the subject for the same. `forget` withdraws the user's verdicts for both.
    """

    @cache
    def subject(packed: bytes) -> Subject:
        return Subject(unpack_topic(packed), knowledge, store, crawl)

    if forget:
        store.forget_verdicts(crawl)
    present, resting = present_answers(store, crawl), store.noted(crawl, RESTING, list[AnswerSet])
    if not (present or resting):
        store.save_note(crawl, WORDINGS, b"")
        return
    new, count = subject(msgpack.encode(topic)), len(answers_of(store, crawl))
    # Answers for these very words come first. Older wordings count only word for word.
    sets = [answers for answers in (present, *resting) if answers]
    candidates = [(a, t) for a in sets for t in a.topics if subject(t).words == new.words]
    candidates += [(answers, answers.topics[0]) for answers in sets]
    found = present if keep else next((a for a, t in candidates if subject(t).is_same(new)), None)
    if found is present:
        wordings = {frozenset(subject(t).words): t for t in reversed(present.topics)}
        store.save_note(crawl, WORDINGS, msgpack.encode(list(wordings.values())))
        if count:
            yield f"The subject is the same, so {some(count, 'answer')} will go on counting."
        return
    store.save_note(crawl, RESTING, msgpack.encode([other for other in sets if other is not found]))
    replace_answers(store, crawl, found or AnswerSet())
    if forget:
        store.forget_verdicts(crawl)
    if count:
        yield (
            f"This is another subject, so {some(count, 'answer')} for "
            f"{subject(present.topics[0]).name!r} will rest until that one returns."
        )
    if count := len(answers_of(store, crawl)):
        yield f"The crawl has had this subject before, so {some(count, 'answer')} will count again."


class Subject:
    """A topic, to be compared with another by its words and by the stored pages that it keeps."""

    def __init__(self, topic: Topic, knowledge: Knowledge, store: Store, crawl: str) -> None:
        self._topic, self._store, self._crawl = topic, store, crawl
        self._analyzer = topic.analyzer(knowledge)
        self.name = topic.spec.query or ", ".join(part.text for part in topic.parts())
        self.words = {word for part in topic.parts() for word in self._analyzer.words(part.text)}
        names = (source.name for source in topic.excluded if source.kind != "sense")
        self._excluded = {word for name in names for word in self._analyzer.words(name)}

    def is_same(self, other: "Subject") -> bool:
        """In doubt it is not: answers to another question do more harm than no answers."""
        own, theirs = self._topic, other._topic
        if self._excluded != other._excluded:
            return False
        if (own.alternatives, own.examples) == (theirs.alternatives, theirs.examples):
            return True
        if self.words == other.words:
            return self._overlap(other, 1) >= SAME_WORDS
        cosine = self._scorer.model.meaning.whole @ other._scorer.model.meaning.whole
        if self.words & other.words and cosine < NEAR_MEANING:
            return False  # the words that differ matter, as in "birds" and "birds of prey"
        if self.words < other.words or other.words < self.words:
            return self._overlap(other, 1) >= ADDED_WORDS
        return self._overlap(other, 0) >= OTHER_WORDS

    def _overlap(self, other: "Subject", if_none: float) -> float:
        either = self._kept | other._kept
        return len(self._kept & other._kept) / len(either) if either else if_none

    @cached_property
    def _scorer(self) -> CrawlScorer:
        return CrawlScorer(self._topic, self._analyzer)

    @cached_property
    def _kept(self) -> set[str]:
        """From the texts, since the stored terms have the phrases of one topic only."""
        store, model, sketches = self._store, self._scorer.model, {}
        for url in nsmallest(PAGES, store.urls(self._crawl), key=lot):
            page = store.page_at(self._crawl, url)
            text = store.text(page.id)[:CHARACTERS]
            document = Document(url=url, title=page.title, text=text, language=page.language)
            sketches[url] = model.sketch(self._analyzer.page_terms(document), page.title, text)
        self._scorer.learn([training_sample(sketch, False) for sketch in sketches.values()])
        return {url for url, sketch in sketches.items() if model.relevance(sketch) >= THRESHOLD}
