"""Word sense disambiguation by word vectors, and ranking claims by evidence and topic."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np
from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Concept
from t2s_project.metadata.mentions import LabelIndex, NameKey, label_of, name_key
from t2s_project.metadata.proposals import Kind, Suggestion, coined, known
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.vectors import Vectors, sense_vector, unit, vectors_in

READ_SENSES = 8
MOST_CHILDREN = 12
LONGER_LABEL = 0.12  # by how much "programming language" must fit better than "language"
USUAL = 0.1  # times the share of a word's uses that a sense has
RIVAL = 0.1  # and a sense that the ontology lacks

# What a source adds to the logarithm of one more than the number of pages.
EVIDENCE = {"metadata": 2.0, "wording": 1.0, "wordnet": 1.0, "frequency": -0.7}
NO_PARENT = 0.7  # a factor
FULL_FIT = 0.33  # the cosine with the crawl's subject from which a claim is wholly on topic
LEAST_WORTH = 0.5

_SPECIES = "noun.animal", "noun.plant"
_PERSON = "noun.person"


class Disambiguator:
    """For the classes of an ontology. English labels only."""

    def __init__(self, concepts: Iterable[Concept], index: LabelIndex) -> None:
        self._index, self._analyzer, self._lexicon = index, Analyzer(), load_lexicon()
        self._named: dict[NameKey, list[Concept]] = defaultdict(list)
        self._ending: dict[NameKey, list[Concept]] = defaultdict(list)
        self._children: dict[str, list[Concept]] = defaultdict(list)
        for concept in concepts:
            for parent in concept.parents:
                self._children[parent].append(concept)
            for label in concept.labels if concept.kind == "class" else ():
                self._named[key := name_key(label.text)].append(concept)
                if len(key) == 2:
                    self._ending[key[1:]].append(concept)
        self._meaning = cache(self._find_meaning)

    def vector(self, text: str, language: str = "en", without: str = "") -> Vectors:
        language = language or "en"
        dropped = set(self._analyzer.terms(without, language))
        terms = Counter(t for t in self._analyzer.terms(text, language) if t not in dropped)
        return vectors_in(language).of_text({term: count**0.5 for term, count in terms.items()})

    def meant(self, word: str, context: Vectors) -> Concept | None:
        """The class; None if the word has a sense here that the ontology lacks.

        `context` must be made without the word, which all its senses have in common.
        """
        key = name_key(word)
        fits = [
            (float(self._meaning(concept.iri, word) @ context) - handicap, concept)
            for rivals, handicap in ((self._named, 0.0), (self._ending, LONGER_LABEL))
            for concept in rivals.get(key, ())
        ]
        fit, best = max(fits, key=lambda pair: pair[0])
        own = self.sense_of(best, word) if best in self._named[key] else None
        if own is None:
            return best
        term = self._analyzer.term(word)
        shares = self._senses(word)
        cosines = {
            s: sense_vector(s, term) @ context + USUAL * (shares[s] - shares[own]) for s in shares
        }
        least = max(fit, float(cosines[own])) + RIVAL
        rivals = {self._lexicon.category(sense) for sense in cosines if cosines[sense] > least}
        return best if rivals <= {self._lexicon.category(own)} else None

    def sense_of(self, concept: Concept, word: str) -> int | None:
        """WordNet's sense of a label, by the classes around the concept."""
        meaning, term = self._meaning(concept.iri, word), self._analyzer.term(word)
        senses = self._senses(word)
        return max(
            senses, key=lambda s: sense_vector(s, term) @ meaning + 0.2 * senses[s], default=None
        )

    def category(self, concept: Concept) -> str:
        """WordNet's coarse class for it, such as "noun.person"; empty if it has none."""
        label = concept.labels[0].text
        sense = self.sense_of(concept, label if self._senses(label) else label.rpartition(" ")[2])
        return "" if sense is None else self._lexicon.category(sense)

    def _senses(self, word: str) -> dict[int, float]:
        readings = self._lexicon.senses(word.lower(), "n")
        common = [r for r in readings if not self._lexicon.is_instance(r.sense)]
        return {r.sense: r.share for r in sorted(common, key=lambda r: -r.share)[:READ_SENSES]}

    def _find_meaning(self, iri: str, word: str) -> Vectors:
        """From its other labels and those of the classes above and under it."""
        found = map(self._index.find, sorted(self._index.ancestors(iri)))
        labels = [". ".join(label.text for label in c.labels[:3]) for c in found if c]
        below = ". ".join(c.labels[0].text for c in self._children[iri][:MOST_CHILDREN])
        above = self.vector(". ".join(labels), without=word)
        return unit(above + 0.5 * self.vector(below, without=word))


class ClaimRanker:
    """`subject` is the direction of the crawl's pages."""

    def __init__(self, index: LabelIndex, senses: Disambiguator, subject: Vectors) -> None:
        self._index, self._senses, self._subject = index, senses, subject

    def settled(self, suggestion: Suggestion) -> Suggestion | None:
        """With its class in the sense that the pages mean, and its name as a class or a thing."""
        claim, sources = suggestion.claim, suggestion.sources
        if "metadata" in sources or claim.target is None or claim.kind == "relation":
            return suggestion
        if claim.kind == "synonym":
            one, other = _senses_of(claim.subject.label), _senses_of(claim.target.label)
            are_unlike = one and other and one.isdisjoint(other)  # WordNet has both, apart
            return None if are_unlike and not claim.subject.label.isupper() else suggestion
        quotes = " ".join(support.quote for support in suggestion.evidence)
        context = unit(self._senses.vector(quotes, without=claim.target.label) + self._subject)
        if parent := self._senses.meant(claim.target.label, context):
            return self._under(parent, suggestion)
        bare = replace(suggestion, claim=replace(claim, target=None))
        return bare if "frequency" in sources else None

    def worth(self, suggestion: Suggestion) -> float:
        """The evidence, less for what is beside the crawl's subject or has no place in the tree."""
        claim = suggestion.claim
        worth = math.log1p(suggestion.pages) + sum(map(EVIDENCE.__getitem__, suggestion.sources))
        if "metadata" not in suggestion.sources:
            names = claim.subject.label, claim.target.label if claim.target else ""
            vector = unit(np.add(*(self._senses.vector(name, claim.language) for name in names)))
            cosine = max(float(vector @ self._subject), 0)
            worth = worth * min(cosine / FULL_FIT, 1) ** 2 * (0.75 + cosine)
        return worth if claim.target else worth * NO_PARENT

    def _under(self, parent: Concept, suggestion: Suggestion) -> Suggestion | None:
        """WordNet seconds a claim. If it knows better, one sentence, however copied, is too few."""
        kind, name = self._named(suggestion.claim.subject.label, parent)
        lexicon, sources = load_lexicon(), suggestion.sources
        senses = _senses_of(name)
        if kind == "instance":  # "Nas" is no plural of sodium
            senses = {sense for sense in senses if name.lower() in lexicon.lemmas(sense)}
        above = (lemma for s in lexicon.closure(senses, BROADER) for lemma in lexicon.lemmas(s))
        classes = [c.iri for c in map(self._index.named, above) if c and c.kind == "class"]
        if classes and self._index.fits(classes, [parent.iri]):
            sources = (*sources, "wordnet")
        elif senses and len({support.quote for support in suggestion.evidence}) == 1:
            categories = set(map(lexicon.category, senses))
            if kind == "concept" or self._senses.category(parent) not in categories:  # no namesake
                return None
        claim = replace(suggestion.claim, kind=kind, subject=coined(name), target=known(parent))
        is_new = not self._index.named(name)
        return replace(suggestion, claim=claim, sources=sources) if is_new else None

    def _named(self, name: str, parent: Concept) -> tuple[Kind, str]:
        """A proper name is an instance, and keeps its ending. But a species is a class."""
        lexicon, words = load_lexicon(), name.split()
        category, senses = self._senses.category(parent), _senses_of(name)
        is_word = category in map(lexicon.category, senses) and category not in (*_SPECIES, _PERSON)
        if is_word and not any(map(lexicon.is_proper, senses)):  # at the start of a sentence
            return "concept", label_of(words).lower()
        if (words[-1].islower() and len(words[-1]) > 1) or category in _SPECIES:
            return "concept", label_of(words)
        return "instance", name


def _senses_of(name: str) -> set[int]:
    return {reading.sense for reading in load_lexicon().senses(name.lower(), "n")}
