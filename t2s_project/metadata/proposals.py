"""What `t2s suggest` proposes, as plain data."""

import hashlib
from typing import Literal, NamedTuple
from urllib.parse import quote

from msgspec import Struct

from t2s_project.knowledge.model import Concept

Kind = Literal["concept", "synonym", "instance", "relation"]
KINDS: tuple[Kind, ...] = ("concept", "synonym", "instance", "relation")
NAMESPACE = "urn:t2s:suggested:"
_LINKS = {"concept": "is a kind of", "synonym": "is a name for", "instance": "is an instance of"}


class Term(Struct, frozen=True):
    """A concept, old or new; or a synonym, which has no IRI."""

    label: str
    iri: str = ""
    sense: str = ""  # of a class of the ontology: the class above it

    def __str__(self) -> str:
        return f"{self.label} ({self.sense})" if self.sense else self.label


class Claim(Struct, frozen=True):
    """`subject` is a subclass, a synonym or an instance of `target`, or is related to it."""

    kind: Kind
    subject: Term
    target: Term | None  # None for a concept that has no evident parent
    property: Term | None = None  # of a relation
    language: str = ""  # of the subject's label, if it is new

    def link(self) -> str:
        """The words between the subject and the target."""
        if self.target is None:
            return "is a new concept"
        return self.property.label if self.property else _LINKS[self.kind]

    def sentence(self) -> str:
        return f"{self.subject.label} {self.link()} {self.target or ''}".strip()

    def identity(self) -> str:
        """The same for the same claim, in any crawl and however its name was capitalised."""
        terms = (self.subject, self.target, self.property)
        parts = [self.kind, *((t.iri or t.label).casefold() if t else "" for t in terms)]
        return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:10]


class Sighting(NamedTuple):
    """A claim, as one page supports it."""

    claim: Claim
    source: Literal["metadata", "wording", "frequency"]
    quote: str


class Support(Struct, frozen=True):
    """A page that supports a suggestion, and the words that do."""

    url: str
    quote: str


class Suggestion(Struct, frozen=True):
    """A claim with its support."""

    id: str
    claim: Claim
    sources: tuple[str, ...]
    pages: int
    evidence: tuple[Support, ...]  # the first few of those pages


def known(concept: Concept) -> Term:
    """A concept of the ontology."""
    return Term(concept.labels[0].text, concept.iri)


def coined(label: str) -> Term:
    """A new concept, with an IRI made from its label.

    >>> coined("Horned dinosaur").iri
    'urn:t2s:suggested:horned_dinosaur'
    """
    slug = quote(label.casefold().replace(" ", "_"), safe="", errors="replace")
    return Term(label, NAMESPACE + slug)
