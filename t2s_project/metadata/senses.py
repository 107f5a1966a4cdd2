"""Which class a page means by a word, from its sentence and the crawl's subject."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.conformance import Checker
from t2s_project.knowledge.model import Concept
from t2s_project.metadata.mentions import Key, name_key
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.senses import sense_vector
from t2s_project.text.vectors import Vectors, unit, vectors_in

READ_SENSES = 8
MOST_CHILDREN = 12
LONGER_LABEL = 0.12  # by how much "programming language" must fit better than "language"
USUAL = 0.1  # times the share of a word's uses that a sense has
RIVAL = 0.1  # and a sense that the ontology lacks


class Senses:
    """For the classes of an ontology. English labels only."""

    def __init__(self, concepts: Iterable[Concept], checker: Checker) -> None:
        self._checker, self._analyzer, self._lexicon = checker, Analyzer(), load_lexicon()
        self._named: dict[Key, list[Concept]] = defaultdict(list)
        self._ending: dict[Key, list[Concept]] = defaultdict(list)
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
        found = map(self._checker.find, sorted(self._checker.ancestors(iri) | {iri}))
        labels = [". ".join(label.text for label in c.labels[:3]) for c in found if c]
        below = ". ".join(c.labels[0].text for c in self._children[iri][:MOST_CHILDREN])
        return unit(
            self.vector(". ".join(labels), without=word) + 0.5 * self.vector(below, without=word)
        )
