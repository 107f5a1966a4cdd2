"""What each crawl of a store brings to a search: its analyzer, and its taxonomy's classes."""

from functools import cached_property
from typing import NamedTuple

from msgspec import msgpack

from t2s_project.knowledge import load
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.model import Topic
from t2s_project.search.question import Question
from t2s_project.store.store import Store

MAX_CLASSES = 8  # of one query


class QueryClass(NamedTuple):
    """Where a taxonomy puts a query."""

    path: tuple[str, ...]
    named: float  # the share of the query's words that are in the path


class CrawlContext(NamedTuple):
    """Crawls that agree on these understand a query alike."""

    knowledge: bytes
    paper: bool
    language: str


class Family:
    """The crawls of one context."""

    def __init__(self, context: CrawlContext, crawls: dict[int, tuple[str, ...]]) -> None:
        self.crawls = crawls  # each one's id, and the phrases of its topic
        self.paper = context.paper
        self._knowledge = load.unpack(context.knowledge) if context.knowledge else Knowledge((), ())
        phrases = [phrase for own in crawls.values() for phrase in own]
        self.analyzer = Analyzer(
            self._knowledge, phrases, language=context.language, paper=self.paper
        )

    def classes(self, question: Question) -> list[QueryClass]:
        """The class of the whole query if it is one's name, else of each alternative."""
        if not self._knowledge.classes:
            return []
        texts = [" ".join(words) for words in question.alternatives]
        if self.paper or self._words(question.text) in self._names:
            texts = [question.text]
        return [found for text in texts[:MAX_CLASSES] if (found := self._classify(text))]

    def _classify(self, text: str) -> QueryClass | None:
        words = self._words(text)
        if not words:
            return None
        path = self._names.get(words) or self._filer.place_query(text).path
        if path not in self._paths:
            return None
        return QueryClass(path, len(words & self._words(", ".join(path))) / len(words))

    def _words(self, text: str) -> frozenset[str]:
        return frozenset(self.analyzer.words(text))

    @cached_property
    def _paths(self) -> set[tuple[str, ...]]:
        return {entry.path for entry in self._knowledge.classes}

    @cached_property
    def _names(self) -> dict[frozenset[str], tuple[str, ...]]:
        """Each class by the words of its name; of namesakes, the highest."""
        deepest_first = sorted(self._paths, key=lambda path: (-len(path), path))
        return {} if self.paper else {self._words(path[-1]): path for path in deepest_first}

    @cached_property
    def _filer(self) -> Filer:
        return Filer(self._knowledge, self.analyzer, strategy="paper" if self.paper else "t2s")


class Families:
    """The store's crawls in families, kept for as long as they stay the same."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._revision = -1
        self._known: dict[CrawlContext, Family] = {}

    def current(self) -> list[Family]:
        if self._revision != (revision := self._store.crawls_revision):
            self._known = {
                context: known
                if (known := self._known.get(context)) and known.crawls == crawls
                else Family(context, crawls)
                for context, crawls in self._contexts().items()
            }
            self._revision = revision
        return list(self._known.values())

    def _contexts(self) -> dict[CrawlContext, dict[int, tuple[str, ...]]]:
        contexts: dict[CrawlContext, dict[int, tuple[str, ...]]] = {}
        for info in map(self._store.crawl, self._store.crawl_names()):
            topic = msgpack.decode(info.topic, type=Topic) if info.topic else None
            spec = topic.spec if topic else TopicSpec(query=info.query)
            context = CrawlContext(info.knowledge, spec.strategy == "paper", spec.language)
            crawls = contexts.setdefault(context, {})
            crawls[self._store.crawl_id(info.name)] = topic.phrases if topic else ()
        return contexts
