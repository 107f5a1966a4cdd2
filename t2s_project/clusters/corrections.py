"""A user's corrections: a cluster as it is typed, and verdicts as examples.

Answers belong to the subject that they were given for. They rest while the crawl has another.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from heapq import nsmallest
from typing import NamedTuple

from msgspec import msgpack

from t2s_project.clusters.sample import lot
from t2s_project.config.spec import THRESHOLD
from t2s_project.errors import InputError
from t2s_project.knowledge.load import unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED, with_ancestors
from t2s_project.scoring.scorer import CrawlScorer, training_sample
from t2s_project.scoring.topic.feedback import Example
from t2s_project.scoring.topic.model import Topic, unpack_topic
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import Sketch
from t2s_project.store.answers import (
    RESTING,
    WORDINGS,
    AnswerSet,
    ModelAnswers,
    present_answers,
    replace_answers,
)
from t2s_project.store.model import Analysis
from t2s_project.store.records import unpack_sketch
from t2s_project.store.store import Store
from t2s_project.terminal import some
from t2s_project.text.spelling import near_names

LONGEST_PATH = 2000  # characters
MOST_NEW_LEVELS = 10
MOST_EXAMPLES = 500  # answers that teach; any further ones hold for their own pages only

PAGES, CHARACTERS = 300, 20_000  # that are compared, and that are read of each
NEAR_MEANING = 0.85  # the least cosine of two queries that share a word
# The Jaccard index of the pages that two topics keep, from which they are one subject.
SAME_WORDS, ADDED_WORDS, OTHER_WORDS = 0.2, 0.7, 0.85


class Answer(NamedTuple):
    on_topic: bool
    by_model: bool


def known_clusters(store: Store, crawl: str) -> set[ClassPath]:
    """The taxonomy's classes and the clusters that have grown."""
    paths = [entry.path for entry in unpack(store.crawl(crawl).knowledge).classes]
    paths += [(UNSORTED,), *store.held_clusters(crawl)]
    return with_ancestors(paths)


def find_cluster(text: str, known: Iterable[ClassPath]) -> ClassPath:
    """A known cluster by its path or the end of it, in any case, with any new levels after it.

    >>> known = [("Music",), ("Music", "AC/DC")]
    >>> find_cluster("music/ac/dc", known), find_cluster("AC/DC/Tours", known)
    (('Music', 'AC/DC'), ('Music', 'AC/DC', 'Tours'))
    """
    names = _names(text)
    if not names or len(text) > LONGEST_PATH or not "".join(names).isprintable():
        raise InputError("Give the cluster as a path of names, such as Science/Biology.")
    paths = {_key(_names("/".join(path))): path for path in sorted(known, reverse=True)}
    for new in range(min(len(names), MOST_NEW_LEVELS) + 1):
        depth = len(names) - new
        if not (wanted := _key(names[:depth])):
            return tuple(names)
        ends = sorted(path for key, path in paths.items() if key[-depth:] == wanted)
        if wanted in paths or len(ends) == 1:
            return (*paths.get(wanted, ends[0]), *names[depth:])
        if ends:
            typed, choices = "/".join(names[:depth]), "; ".join(map("/".join, ends[:5]))
            raise InputError(f"Several clusters end in {typed!r}. Give the whole path: {choices}.")
    raise InputError(f"A correction can add at most {MOST_NEW_LEVELS} levels.")


def near_clusters(path: ClassPath, known: Iterable[ClassPath], count: int) -> list[ClassPath]:
    """The known clusters whose names are most like the last name of the path.

    >>> near_clusters(("Brids",), [("Animals",), ("Animals", "Birds")], 3)
    [('Animals', 'Birds')]
    """
    named: dict[str, list[ClassPath]] = {}
    for other in sorted(known):
        named.setdefault(other[-1], []).append(other)
    close = near_names(path[-1], named, count)
    return [other for name in close for other in named[name]][:count]


def _names(text: str) -> list[str]:
    return [" ".join(name.split()) for name in text.split("/") if name.strip()]


def _key(names: list[str]) -> ClassPath:
    return tuple(name.casefold() for name in names)


def answers_of(store: Store, crawl: str) -> dict[str, Answer]:
    """The given verdicts, by the URL of the original. A person's outrank a model's.

    A page that has moved counts at its new URL.
    """
    said = [(url, Answer(v, True)) for url, v in ModelAnswers(store, crawl).verdicts().items()]
    said += [(url, Answer(v, False)) for url, _, v in store.corrections(crawl) if v is not None]
    pages = ((store.find(crawl, url), answer) for url, answer in said)
    return {
        page.duplicate_of or page.url: answer
        for page, answer in pages
        if page and not (page.gone_at and any(not p.gone_at for p in store.lineage(page)))
    }


def relevance_examples(store: Store, crawl: str, model: RelevanceModel) -> list[Example]:
    """The answers and a model's description of the topic, as `CrawlScorer.teach` takes them."""
    return [*answer_examples(store, crawl, model), *description_examples(store, crawl, model)]


def answer_examples(store: Store, crawl: str, model: RelevanceModel) -> list[Example]:
    answers, examples = answers_of(store, crawl), []
    for url in sorted(answers, key=lambda url: (answers[url].by_model, lot(url)))[:MOST_EXAMPLES]:
        if (page := store.find(crawl, url)) and not page.soft_error:
            sketch = page_sketch(store, store.analysis(page.id), model)
            examples.append(Example(sketch, answers[url].on_topic, url, answers[url].by_model))
    return examples


def description_examples(store: Store, crawl: str, model: RelevanceModel) -> list[Example]:
    if not (text := ModelAnswers(store, crawl).description()):
        return []
    terms = model.analyzer.page_terms(Document(url="", text=text))
    return [Example(model.sketch(terms, "", text), True, by_model=True)]


def page_sketch(store: Store, page: Analysis, model: RelevanceModel) -> Sketch:
    """The one that was stored with the page, if it still holds."""
    if kept := model.restore(unpack_sketch(page.packed_terms)):
        return kept
    return model.sketch(page.terms(), page.title, store.text(page.id) if model.embedder else "")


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
