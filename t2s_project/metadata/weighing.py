"""Puts a claim from the pages' words right, or drops it; and says what it is worth."""

import math

import numpy as np
from msgspec.structs import replace

from t2s_project.knowledge.conformance import Checker
from t2s_project.knowledge.model import Concept
from t2s_project.metadata.mentions import Index, name_key
from t2s_project.metadata.proposals import Claim, Kind, Suggestion, coined, known
from t2s_project.metadata.senses import Senses
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.nouns import singular
from t2s_project.text.vectors import Vectors, unit

# What a source adds to the logarithm of one more than the number of pages.
EVIDENCE = {"metadata": 2.0, "wording": 1.0, "wordnet": 1.0, "frequency": -0.7}
NO_PARENT = 0.7  # a factor
FULL_FIT = 0.33  # the cosine with the crawl's subject from which a claim is wholly on topic
LEAST_WORTH = 0.5

_SPECIES = "noun.animal", "noun.plant"
_PERSON = "noun.person"


class Judge:
    """`subject` is the direction of the crawl's pages."""

    def __init__(self, index: Index, checker: Checker, senses: Senses, subject: Vectors) -> None:
        self._index, self._checker, self._senses = index, checker, senses
        self._subject = subject

    def settled(self, suggestion: Suggestion) -> Suggestion | None:
        """With its class in the sense that the pages mean, and its name as a class or a thing."""
        claim, sources = suggestion.claim, suggestion.sources
        if "metadata" in sources or claim.target is None or claim.kind == "relation":
            return suggestion
        if claim.kind == "synonym":
            return suggestion if _may_be_synonyms(claim) else None
        quotes = " ".join(support.quote for support in suggestion.evidence)
        context = unit(self._senses.vector(quotes, without=claim.target.label) + self._subject)
        if parent := self._senses.meant(claim.target.label, context):
            return self._under(parent, suggestion)
        bare = replace(suggestion, claim=replace(claim, target=None))
        return bare if "frequency" in sources else None

    def worth(self, suggestion: Suggestion) -> float:
        """The evidence, less for what is beside the crawl's subject or has no place in the tree."""
        claim = suggestion.claim
        evidence = math.log1p(suggestion.pages) + sum(map(EVIDENCE.__getitem__, suggestion.sources))
        if "metadata" in suggestion.sources:
            return evidence * (1 if claim.target else NO_PARENT)
        names = claim.subject.label, claim.target.label if claim.target else ""
        vector = unit(np.add(*(self._senses.vector(name, claim.language) for name in names)))
        cosine = max(float(vector @ self._subject), 0)
        return (
            evidence
            * min(cosine / FULL_FIT, 1) ** 2
            * (0.75 + cosine)
            * (1 if claim.target else NO_PARENT)
        )

    def _under(self, parent: Concept, suggestion: Suggestion) -> Suggestion | None:
        """WordNet seconds a claim. If it knows better, one sentence is not enough."""
        kind, name = self._named(suggestion.claim.subject.label, parent)
        lexicon, sources = load_lexicon(), suggestion.sources
        senses = _senses_of(name)
        if kind == "instance":  # "Nas" is no plural of sodium
            senses = {sense for sense in senses if name.lower() in lexicon.lemmas(sense)}
        if any(self._checker.fits([c.iri], [parent.iri]) for c in self._index.kinds_of(senses)):
            sources = (*sources, "wordnet")
        elif senses and _statements(suggestion) == 1:
            categories = set(map(lexicon.category, senses))
            if kind == "concept" or self._senses.category(parent) not in categories:  # no namesake
                return None
        claim = replace(suggestion.claim, kind=kind, subject=coined(name), target=known(parent))
        is_new = name_key(name) not in self._index.concepts
        return replace(suggestion, claim=claim, sources=sources) if is_new else None

    def _named(self, name: str, parent: Concept) -> tuple[Kind, str]:
        """A proper name is an instance, and keeps its ending. But a species is a class."""
        *first, head = name.split()
        category, senses = self._senses.category(parent), _senses_of(name)
        is_common = head.islower() and len(head) > 1
        lexicon = load_lexicon()
        is_word = category in map(lexicon.category, senses) and category not in (*_SPECIES, _PERSON)
        if is_word and not any(map(lexicon.is_proper, senses)):  # at the start of a sentence
            return "concept", " ".join([*first, singular(head)]).lower()
        if is_common or category in _SPECIES:
            return "concept", " ".join([*first, singular(head)])
        return "instance", name


def _senses_of(name: str) -> set[int]:
    return {reading.sense for reading in load_lexicon().senses(name.lower(), "n")}


def _statements(suggestion: Suggestion) -> int:
    """A sentence that several pages copy is one."""
    return len({support.quote for support in suggestion.evidence})


def _may_be_synonyms(claim: Claim) -> bool:
    """Not if WordNet has both words, and in no common sense."""
    one, other = (
        _senses_of(term.label) if term else set() for term in (claim.subject, claim.target)
    )
    return claim.subject.label.isupper() or not (one and other and one.isdisjoint(other))
