"""From what the user said to the terms that pages are scored by."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.concept_space import ConceptSpace
from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.knowledge.stemming import stemming_for
from t2s_project.page.document import Document
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.classes import Classes, senses_of
from t2s_project.scoring.topic.concepts import Concepts
from t2s_project.scoring.topic.examples import examples_part, train_examples
from t2s_project.scoring.topic.model import Part, Source, Topic
from t2s_project.scoring.topic.query import Word, parse_query
from t2s_project.scoring.topic.senses import choose_senses, sense_source

LONGEST_PHRASE = 6
HEAD = 0.3  # "element" for "chemical element"
BROADER_CLASS = 0.5


def compile_topic(
    spec: TopicSpec,
    knowledge: Knowledge,
    *,
    like: Sequence[Document] = (),
    unlike: Sequence[Document] = (),
    space: ConceptSpace | None = None,
) -> Topic:
    """Widen the query. Classes, concepts and a Wikipedia category are further alternatives."""
    if spec.threshold is not None and not 0 <= spec.threshold <= 1:
        raise InputError("The threshold must lie between 0 and 1.")
    query = parse_query(spec.query, spec.language)
    widener = Widener(spec, knowledge)
    rows = [row for words in query.alternatives if (row := widener.segment(words))]
    phrases = [word.text for row in rows for word in row] + list(query.excluded)
    alternatives = [parts for row in rows for parts in widener.alternatives(row)]
    alternatives += [(part,) for part in widener.chosen()]
    if space:
        phrases += space.phrases
    if space or like or unlike:
        analyzer = Analyzer(knowledge, phrases, language=spec.language)
    if space:
        source = Source("wikipedia", space.category, names=space.topic_terms(analyzer))
        alternatives.append((Part(source.name, 1.0, (source,)),))
    examples = None
    if like or unlike:
        examples = train_examples(like, unlike, analyzer)
        if like and not alternatives:
            alternatives.append((examples_part(examples),))
    if not alternatives:
        raise InputError("The query has no word to look for.")
    return Topic(
        spec=spec,
        phrases=tuple(dict.fromkeys(phrases)),
        alternatives=tuple(alternatives),
        context=tuple({s.name: s for row in rows for s in widener.context(row)}.values()),
        excluded=tuple(widener.excluded(query.excluded)),
        examples=examples,
    )


class Widener:
    """Looks the query's words up in WordNet, the taxonomy and the ontology."""

    def __init__(self, spec: TopicSpec, knowledge: Knowledge) -> None:
        self._spec = spec
        self.analyzer = Analyzer(knowledge, language=spec.language)
        self.classes = Classes(knowledge.classes, self.analyzer)
        self.concepts = Concepts(knowledge.concepts, self.analyzer)
        self._words = [
            word.text
            for words in parse_query(spec.query, spec.language).alternatives
            for word in self.segment(words)
        ]

    def segment(self, words: Sequence[Word]) -> list[Word]:
        """Join the words that make a known phrase, and drop those that are only grammar."""
        grammar = stemming_for(self._spec.language).grammar
        row, place = [], 0
        while place < len(words):
            length = self._phrase_length(words[place : place + LONGEST_PHRASE])
            text = " ".join(word.text for word in words[place : place + length])
            if words[place].quoted or text.lower() not in grammar or text.isupper():
                row.append(Word(text, words[place].quoted))
            place += length
        row = row or [Word(" ".join(word.text for word in words), quoted=True)]
        return [word for word in dict.fromkeys(row) if self.analyzer.term(word.text)]

    def _phrase_length(self, words: Sequence[Word]) -> int:
        for length in range(len(words), 1, -1):
            text = " ".join(word.text for word in words[:length])
            is_free = not any(word.quoted for word in words[:length])
            if is_free and self.analyzer.term(text) in self.analyzer.terms(text):
                return length
        return 1

    def alternatives(self, row: Sequence[Word]) -> Iterator[tuple[Part, ...]]:
        """The words as parts; and a class that all of them name together, which stands alone."""
        yield tuple(self._part(word) for word in row)
        if len(row) > 1 and not any(word.quoted for word in row):
            text = " ".join(word.text for word in row)
            if sources := self._class_sources(self.classes.named(text)):
                yield (Part(text, 1.0, tuple(sources)),)

    def _part(self, word: Word) -> Part:
        own = self.word_source(word)
        rarity = max(map(self.analyzer.rarity, own.names))
        if word.quoted:
            return Part(word.text, rarity, (own,))
        classes = self.classes.named(word.text)
        senses = self._senses(word.text, classes)
        concepts = [self._concept(iri) for iri in self.concepts.named(word.text)]
        sources = {s.name: s for s in [*senses, *self._class_sources(classes), *concepts]}
        return Part(word.text, rarity, (own, *sources.values()))

    def word_source(self, word: Word) -> Source:
        term, words = self.analyzer.term(word.text), self.analyzer.words(word.text)
        cues = {words[-1]: HEAD} if len(words) > 1 and not word.quoted else {}
        return Source("word", word.text, names={term: 1.0}, cues=cues)

    def _senses(self, text: str, classes: Sequence[TaxonomyClass]) -> list[Source]:
        if self._spec.language != "en":
            return []
        lexicon, others = load_lexicon(), [word for word in self._words if word != text]
        endorsed = set(senses_of([*classes, *self.classes.listing(text)]))
        chosen = choose_senses(lexicon, text, others, endorsed)
        return [sense_source(lexicon, sense, weight) for sense, weight in chosen.items()]

    def _class_sources(self, classes: Sequence[TaxonomyClass]) -> list[Source]:
        domains = [item.iri for item in classes if item.iri and item.iri in self.concepts]
        return [*map(self.classes.source, classes), *map(self._concept, domains)]

    def _concept(self, iri: str) -> Source:
        return self.concepts.source(iri, self._spec.measure)

    def context(self, row: Sequence[Word]) -> list[Source]:
        """The classes that list the whole alternative among their terms, where none is named so."""
        text = " ".join(word.text for word in row)
        broader = [] if self.classes.named(text) else self.classes.listing(text)
        return [self.classes.source(item, BROADER_CLASS) for item in broader]

    def chosen(self) -> Iterator[Part]:
        """--class and --concept."""
        for path in self._spec.classes:
            yield Part(path, 1.0, tuple(self._class_sources([self.classes.at(path)])))
        for name in self._spec.concepts:
            yield Part(name, 1.0, tuple(map(self._concept, self.concepts.find(name))))

    def excluded(self, words: Sequence[str]) -> Iterator[Source]:
        """Excluded words as they stand, and excluded concepts with all that is under them."""
        for text in words:
            if self.analyzer.term(text):
                yield self.word_source(Word(text, quoted=True))
        for name in self._spec.excluded_concepts:
            for iri in self.concepts.find(name):
                yield replace(self.concepts.source(iri, None), cues={})
