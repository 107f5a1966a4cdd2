"""Query expansion for a topic, by WordNet, the general taxonomy and the ontology."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from t2s_project.config.spec import TopicSpec
from t2s_project.knowledge.analyzer import Analyzer, labels_of
from t2s_project.knowledge.load import shipped_classes
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.query.expansion import choose_senses, expansion
from t2s_project.query.kinship import WordSimilarity
from t2s_project.query.sentence import LONGEST_PHRASE, read_query
from t2s_project.query.syntax import Query, Word, is_grammar, parse_query, text_of
from t2s_project.scoring.filing.ontology import senses_of
from t2s_project.scoring.topic.model import Part, Role, Source, Topic
from t2s_project.scoring.topic.sources import Classes, Concepts, sense_source
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.nouns import singular
from t2s_project.text.rarity import compound_members

HEAD = 0.3  # "element" for "chemical element"
TAIL = 0.5  # "text search" for "full text search"
BROADER_CLASS = 0.5
PARTLY = 0.6
LIKELY_SENSE = 0.5


def query_of(spec: TopicSpec, analyzer: Analyzer) -> Query:
    if spec.literal:
        return parse_query(spec.query, spec.language)
    return read_query(spec.query, analyzer)


class Widener:
    """The taxonomy that pages are filed under has a say only where the user names a part of it."""

    def __init__(self, spec: TopicSpec, knowledge: Knowledge) -> None:
        self.spec, self._knowledge = spec, knowledge
        brought = set(knowledge.from_taxonomy)
        ontology = tuple(concept for concept in knowledge.concepts if concept.iri not in brought)
        self.general = Knowledge(shipped_classes(), ontology)
        self.analyzer = Analyzer(self.general, language=spec.language)
        self.classes = Classes(knowledge.classes, self.analyzer)
        self.concepts = Concepts(knowledge.concepts, self.analyzer)
        self.general_classes = Classes(self.general.classes, self.analyzer)
        self._general_concepts = Concepts(ontology, self.analyzer)
        query = query_of(spec, self.analyzer)
        rows = (tuple(row) for words in query.alternatives for row in self._readings(words) if row)
        self._rows = list(dict.fromkeys(rows))
        self._words = [word.text for row in query.alternatives for word in self._content(row)]
        self._roles = self._shared_roles(query)
        self._unwanted = [word for word in query.excluded if self.analyzer.term(word.text)]
        words = dict.fromkeys([*(word for row in self._rows for word in row), *self._unwanted])
        self._expansions = {word: self._expansion(word) for word in words}
        self._tails = {word: self._tail(word) for word in words}
        pairs = [text_of(pair) for row in self._rows for pair in pairwise(row)]
        others = *self._tails.values(), *self._expansions.values()
        self.phrases = list(filter(None, [*(word.text for word in words), *pairs, *others]))

    def _readings(self, words: Sequence[Word]) -> Iterator[list[Word]]:
        """With the words that make a label as one part; as they are; and with compounds split."""
        joined, place = [], 0
        while place < len(words):
            length = self._phrase_length(words[place : place + LONGEST_PHRASE])
            joined.append(Word(text_of(words[place : place + length]), words[place].quoted))
            place += length
        yield self._content(joined)
        yield self._content(words)
        yield [
            Word(text, word.quoted)
            for word in self._content(words)
            for text in (not word.quoted and compound_members(word.text, self.spec.language))
            or [word.text]
        ]

    def _content(self, words: Sequence[Word]) -> list[Word]:
        """Without grammar, unless that is all there is, as in "The Who"."""
        row = [word for word in words if not is_grammar(word, self.spec.language)]
        row = row or [Word(text_of(words), quoted=True)]
        return [word for word in dict.fromkeys(row) if self.analyzer.term(word.text)]

    def _phrase_length(self, words: Sequence[Word]) -> int:
        for length in range(len(words), 1, -1):
            run, text = words[:length], text_of(words[:length])
            # A label's term ignores grammar at its ends: "the degradation" is no phrase.
            shorter = {self.analyzer.term(text_of(rest)) for rest in (run[1:], run[:-1])}
            known = set(self.analyzer.terms(text)) - shorter
            if self.analyzer.term(text) in known and not any(word.quoted for word in run):
                return length
        return 1

    def _expansion(self, word: Word) -> str:
        """WordNet has the phrases of the acronyms that it knows."""
        lexicon, labels = load_lexicon(), (label.text for label in labels_of(self.general))
        is_known = any(lexicon.is_proper(r.sense) for r in lexicon.senses(word.text))
        if word.quoted or self.spec.literal or is_known:
            return ""
        return expansion(word.text, labels, " ".join(self._words), self.analyzer)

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
            pairs = [self.analyzer.term(text_of(pair)) for pair in pairwise(row)]
            parts = [
                replace(self._part(word, row), pairs=tuple(pairs[max(n - 1, 0) : n + 1]))
                for n, word in enumerate(row)
            ]
            roles = (self._roles.get(word, "") for word in row)
            cast = [replace(part, role=role) for part, role in zip(parts, roles, strict=True)]
            parts = parts if all(part.narrows for part in cast) else cast
            yield _named(*parts) or _named(*parts[::-1])[::-1] or tuple(parts)
            is_listed = (Word(text_of(row)),) in self._rows
            if is_listed or any(word.quoted for word in row):
                continue
            if sources := self._class_sources(self.general_classes.named(text_of(row))):
                yield (Part(text_of(row), 1.0, tuple(sources)),)

    def _shared_roles(self, query: Query) -> dict[Word, Role]:
        """For the words that all the items of a list share."""
        kin = WordSimilarity(self.analyzer, ())
        rows = [set(self._content(row)) for row in query.alternatives]
        if len(rows) < 2 or not (shared := set.intersection(*rows)):
            return {}
        specific = {word for row in rows for word in row if not kin.is_general([word])}
        if not specific <= shared:
            return {word: "setting" for word in shared if kin.is_common([word])}
        is_one = len(specific) == 1 and not kin.is_name([*specific])
        return dict.fromkeys(specific, "subject") if is_one else {}

    def _part(self, word: Word, row: Sequence[Word]) -> Part:
        own, text = self._word_source(word), self._expansions[word] or word.text
        rarity = max(map(self.analyzer.rarity, own.names))
        if word.quoted:
            return Part(word.text, rarity, (own,), quoted=True)
        classes = self.general_classes.named(text)
        senses, support = self._senses(text, classes)
        concepts = map(self._concept, self._general_concepts.named(text))
        named = {s.name: s for s in [*concepts, *self._class_sources(classes, asked=False)]}
        agreeing = [_discounted(source, own, senses, support) for source in named.values()]
        is_name = self._is_name(word, senses)
        part = Part(word.text, rarity, (own, *senses, *agreeing), is_name=is_name)
        meant = self._meant(senses, [other for other in row if other != word])
        return part.keeping([own, *meant, *agreeing])

    def _word_source(self, word: Word) -> Source:
        term, words = self.analyzer.term, self.analyzer.words(word.text)
        cues = {words[-1]: HEAD} if len(words) > 1 and " " in word.text and not word.quoted else {}
        others = {self._tails[word]: TAIL, self._expansions[word]: 1.0}
        names = {term(word.text): 1.0} | {term(t): weight for t, weight in others.items() if t}
        return Source("word", word.text, names=names, cues=cues, note=self._expansions[word])

    def _is_name(self, word: Word, senses: Sequence[Source]) -> bool:
        """Or a word as rare as one: its likeliest sense has a capital, or WordNet lacks it."""
        if self.spec.language != "en" or (" " in word.text and not senses):
            return False
        if not senses:
            return True
        lexicon, sense = load_lexicon(), _number(senses[0])
        if lexicon.part(sense) == "n" and not (lexicon.is_instance(sense) or word.text.isupper()):
            # The Web has a capital, but "web" is no name, and pages about the Web need not say it.
            readings = lexicon.senses(word.text)
            if sum(r.share for r in readings if not lexicon.is_proper(r.sense)) > LIKELY_SENSE:
                return False
        return lexicon.is_proper(sense)

    def _senses(
        self, text: str, classes: Sequence[TaxonomyClass]
    ) -> tuple[list[Source], dict[str, float]]:
        """The word's senses; and the share of its weight that the other words leave to each."""
        if self.spec.language != "en":
            return [], {}
        lexicon, others = load_lexicon(), [word for word in self._words if word not in text]
        endorsed = set(senses_of([*classes, *self.general_classes.listing(text)]))
        chosen = choose_senses(lexicon, text, others, endorsed)
        alone = choose_senses(lexicon, text, (), endorsed)
        support = {lexicon.name(s): min(w / alone.get(s, w), 1.0) for s, w in chosen.items()}
        return [sense_source(lexicon, sense, weight) for sense, weight in chosen.items()], support

    def _meant(self, senses: Sequence[Source], others: Sequence[Word]) -> list[Source]:
        """Not those under an excluded word; and for "the planet Mercury", only the planet."""
        allowed = [source for source in senses if not _is_under(source, self._unwanted)]
        names = [s for s in allowed if load_lexicon().is_proper(_number(s))]
        return (names and [source for source in allowed if _is_under(source, others)]) or allowed

    def _class_sources(self, classes: Sequence[TaxonomyClass], asked: bool = True) -> list[Source]:
        """The classes and their ontology domains. "Rivers and Lakes" is only half about rivers."""
        sources, said = [], set(self.analyzer.words(", ".join(self._words)))
        for item in classes:
            is_part = not asked and self.spec.language == "en" and self.classes.exceeds(item, said)
            weight = PARTLY if is_part else 1.0
            sources.append(self.general_classes.source(item, weight))
            if item.iri and item.iri in self._general_concepts:
                sources.append(replace(self._concept(item.iri), weight=weight))
        return sources

    def _concept(self, iri: str) -> Source:
        return self._general_concepts.source(iri, self.spec.measure)

    def context(self) -> list[Source]:
        """The classes that list a whole alternative among their terms, where none is named so."""
        classes = self.general_classes
        texts = [text_of(row) for row in self._rows if not any(word.quoted for word in row)]
        listing = [classes.listing(text) for text in texts if not classes.named(text)]
        broader = dict.fromkeys(item for items in listing for item in items)
        return [classes.source(item, BROADER_CLASS) for item in broader]

    def chosen(self) -> Iterator[tuple[Part, ...]]:
        """--class and --concept, each an alternative."""
        for item in map(self.classes.at, self.spec.classes):
            iris = [item.iri] if item.iri and item.iri in self.concepts else []
            domains = (self.concepts.source(iri, self.spec.measure) for iri in iris)
            yield (Part(item.path[-1], 1.0, (self.classes.source(item), *domains)),)
        for iris in map(self.concepts.find, self.spec.concepts):
            sources = tuple(self.concepts.source(iri, self.spec.measure) for iri in iris)
            yield (Part(sources[0].note, 1.0, sources),)

    def excluded(self) -> Iterator[Source]:
        """Excluded words and concepts, with all that is under them."""
        for word in self._unwanted:
            yield replace(self._word_source(word), cues={})
            senses = [] if word.quoted else self._senses(self._expansions[word] or word.text, ())[0]
            yield from (replace(s, cues={}) for s in senses if s.weight >= LIKELY_SENSE)
        for name in self.spec.excluded_concepts:
            for iri in self.concepts.find(name):
                yield replace(self.concepts.source(iri, None), cues={})

    def with_own_terms(self, topic: Topic) -> Topic:
        """The topic with the labels that it uses as its phrases."""
        is_chosen = self.spec.classes or self.spec.concepts or self.spec.excluded_concepts
        topic = topic.with_labels(self.general)
        return topic.with_labels(self._knowledge) if is_chosen else topic


def _named(*parts: Part) -> tuple[Part, ...]:
    """In "the planet Mercury" the name is the subject, and its kind only narrows it down."""
    if len(parts) != 2:
        return ()
    kind, name = parts
    senses = [source for source in name.sources if source.kind == "sense"]
    is_one = name.ruled_out and singular(kind.text) == kind.text
    if not (is_one and senses and all(_is_under(s, [Word(kind.text)]) for s in senses)):
        return ()
    return replace(kind, is_name=True), replace(name, is_name=False, role="subject")


def _number(sense: Source) -> int:
    return load_lexicon().sense(sense.name) or 0


def _is_under(sense: Source, words: Sequence[Word]) -> bool:
    lexicon = load_lexicon()
    kinds = {reading.sense for word in words for reading in lexicon.senses(word.text, "n")}
    return not kinds.isdisjoint(lexicon.closure([_number(sense)], BROADER))


def _discounted(
    source: Source, word: Source, senses: Sequence[Source], support: Mapping[str, float]
) -> Source:
    """A class or concept shares the fate of the sense that it overlaps: "bank" in "river bank"."""
    terms = (source.names.keys() | source.cues.keys()) - word.names.keys()
    shared = {sense.name: len(terms.intersection([*sense.names, *sense.signs])) for sense in senses}
    nearest = max(shared, key=shared.__getitem__, default="")
    share = support[nearest] if shared.get(nearest) else 1.0
    return replace(source, weight=source.weight * share)
