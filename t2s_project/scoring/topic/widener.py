"""Looks the query's words up in WordNet, the taxonomy and the ontology."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.lexicon import BROADER, load_lexicon
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.knowledge.stemming import stemming_for
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.classes import Classes, senses_of
from t2s_project.scoring.topic.concepts import Concepts
from t2s_project.scoring.topic.model import Part, Source
from t2s_project.scoring.topic.query import Word, parse_query
from t2s_project.scoring.topic.senses import choose_senses, sense_source

LONGEST_PHRASE = 6
HEAD = 0.3  # "element" for "chemical element"
TAIL = 0.5  # "text search" for "full text search"
CONTEXT = 0.5
PARTLY = 0.6


class Widener:
    def __init__(self, spec: TopicSpec, knowledge: Knowledge) -> None:
        self.spec = spec
        self.analyzer = Analyzer(knowledge, language=spec.language)
        self.classes = Classes(knowledge.classes, self.analyzer)
        self.concepts = Concepts(knowledge.concepts, self.analyzer)
        query = parse_query(spec.query, spec.language)
        self._rows = [row for words in query.alternatives if (row := self._segment(words))]
        self._words = [word.text for row in self._rows for word in row]
        self._unwanted = [text for text in query.excluded if self.analyzer.term(text)]
        pairs = [_joined(pair) for row in self._rows for pair in pairwise(row)]
        self._tails = {
            word: tail for row in self._rows for word in row if (tail := self._tail(word))
        }
        self.phrases = [*self._words, *pairs, *self._tails.values(), *self._unwanted]

    def _segment(self, words: Sequence[Word]) -> list[Word]:
        """Join the words that make a known phrase, and drop those that are only grammar."""
        grammar = stemming_for(self.spec.language).grammar
        row, place = [], 0
        while place < len(words):
            length = self._phrase_length(words[place : place + LONGEST_PHRASE])
            text = _joined(words[place : place + length])
            is_acronym = text.isupper() and (place > 0 or len(text) > 1)
            if words[place].quoted or is_acronym or text.lower() not in grammar:
                row.append(Word(text, words[place].quoted))
            place += length
        row = row or [Word(_joined(words), quoted=True)]
        return [word for word in dict.fromkeys(row) if self.analyzer.term(word.text)]

    def _phrase_length(self, words: Sequence[Word]) -> int:
        for length in range(len(words), 1, -1):
            run, text = words[:length], _joined(words[:length])
            # A label's term ignores grammar at its ends: "the degradation" is no phrase.
            shorter = {self.analyzer.term(_joined(rest)) for rest in (run[1:], run[:-1])}
            known = set(self.analyzer.terms(text)) - shorter
            if self.analyzer.term(text) in known and not any(word.quoted for word in run):
                return length
        return 1

    def _tail(self, word: Word) -> str:
        """A long compound without its first word, if that is its commonest and so says least.

        WordNet has the short forms of the phrases that it knows.
        """
        words = word.text.replace("-", " ").split()
        if word.quoted or self.spec.language != "en" or len(words) < 3:
            return ""
        terms = self.analyzer.words(word.text)
        if len(terms) != len(words) or load_lexicon().senses(word.text):
            return ""
        return " ".join(words[1:]) if min(terms, key=self.analyzer.rarity) == terms[0] else ""

    def alternatives(self) -> Iterator[tuple[Part, ...]]:
        """Each row of words as parts; and a class that they name together, which stands alone."""
        for row in self._rows:
            pairs = [self.analyzer.term(_joined(pair)) for pair in pairwise(row)]
            yield tuple(
                replace(self._part(word), pairs=tuple(pairs[max(n - 1, 0) : n + 1]))
                for n, word in enumerate(row)
            )
            if len(row) > 1 and not any(word.quoted for word in row):
                sources = self._class_sources(self.classes.named(_joined(row)))
                if sources:
                    yield (Part(_joined(row), 1.0, tuple(sources)),)

    def _part(self, word: Word) -> Part:
        own = self._word_source(word)
        rarity = max(map(self.analyzer.rarity, own.names))
        if word.quoted:
            return Part(word.text, rarity, (own,))
        classes = self.classes.named(word.text)
        senses, doubts = self._senses(word.text, classes)
        concepts = map(self._concept, self.concepts.named(word.text))
        named = {s.name: s for s in [*concepts, *self._class_sources(classes, asked=False)]}
        agreeing = (_doubted(source, own, senses, doubts) for source in named.values())
        return Part(word.text, rarity, (own, *senses, *agreeing))

    def _word_source(self, word: Word) -> Source:
        term, words = self.analyzer.term(word.text), self.analyzer.words(word.text)
        cues = {words[-1]: HEAD} if len(words) > 1 and " " in word.text and not word.quoted else {}
        tail = {self.analyzer.term(self._tails[word]): TAIL} if word in self._tails else {}
        return Source("word", word.text, names={term: 1.0} | tail, cues=cues)

    def _senses(
        self, text: str, classes: Sequence[TaxonomyClass]
    ) -> tuple[list[Source], dict[str, float]]:
        """The word's senses; and the share of its weight that the other words leave to each."""
        if self.spec.language != "en":
            return [], {}
        lexicon, others = load_lexicon(), [word for word in self._words if word != text]
        endorsed = set(senses_of([*classes, *self.classes.listing(text)]))
        banned = {reading.sense for word in self._unwanted for reading in lexicon.senses(word, "n")}
        chosen = choose_senses(lexicon, text, others, endorsed)
        kept = {s: w for s, w in chosen.items() if banned.isdisjoint(lexicon.closure([s], BROADER))}
        alone = choose_senses(lexicon, text, (), endorsed)
        doubts = {lexicon.name(s): min(w / alone.get(s, w), 1.0) for s, w in kept.items()}
        return [sense_source(lexicon, s, w / max(kept.values())) for s, w in kept.items()], doubts

    def _class_sources(self, classes: Sequence[TaxonomyClass], asked: bool = True) -> list[Source]:
        """The classes and their ontology domains. "Rivers and Lakes" is only half about rivers."""
        sources, said = [], set(self.analyzer.words(", ".join(self._words)))
        for item in classes:
            is_whole = asked or self.spec.language != "en" or not self.classes.exceeds(item, said)
            weight = 1.0 if is_whole else PARTLY
            sources.append(self.classes.source(item, weight))
            if item.iri and item.iri in self.concepts:
                sources.append(self.concepts.source(item.iri, self.spec.measure, weight))
        return sources

    def _concept(self, iri: str) -> Source:
        return self.concepts.source(iri, self.spec.measure)

    def context(self) -> list[Source]:
        """The classes that list a whole alternative among their terms, where none is named so."""
        texts = [_joined(row) for row in self._rows if not any(word.quoted for word in row)]
        listing = [self.classes.listing(text) for text in texts if not self.classes.named(text)]
        broader = dict.fromkeys(item for items in listing for item in items)
        return [self.classes.source(item, CONTEXT) for item in broader]

    def chosen(self) -> Iterator[tuple[Part, ...]]:
        """--class and --concept, each an alternative."""
        for path in self.spec.classes:
            item = self.classes.at(path)
            yield (Part(item.path[-1], 1.0, tuple(self._class_sources([item]))),)
        for name in self.spec.concepts:
            sources = tuple(map(self._concept, self.concepts.find(name)))
            yield (Part(sources[0].note, 1.0, sources),)

    def excluded(self) -> Iterator[Source]:
        """Excluded words as they stand, and excluded concepts with all that is under them."""
        for text in self._unwanted:
            yield self._word_source(Word(text, quoted=True))
        for name in self.spec.excluded_concepts:
            for iri in self.concepts.find(name):
                yield replace(self.concepts.source(iri, None), cues={})


def _doubted(
    source: Source, word: Source, senses: Sequence[Source], doubts: Mapping[str, float]
) -> Source:
    """A class or concept shares the fate of the sense that it overlaps: "bank" in "river bank"."""
    terms = (source.names.keys() | source.cues.keys()) - word.names.keys()
    shared = {sense.name: len(terms.intersection([*sense.names, *sense.signs])) for sense in senses}
    nearest = max(shared, key=shared.__getitem__, default="")
    return (
        replace(source, weight=source.weight * doubts[nearest]) if shared.get(nearest) else source
    )


def _joined(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)
