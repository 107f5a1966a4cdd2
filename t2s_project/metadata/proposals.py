"""What `t2s suggest` proposes, as plain data, and a user's edits of it."""

import hashlib
from collections.abc import Sequence
from typing import Literal, get_args
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.model import Concept
from t2s_project.knowledge.readers.source import tidy
from t2s_project.text.spelling import near_names

Kind = Literal["concept", "synonym", "instance", "relation"]
KINDS: tuple[Kind, ...] = get_args(Kind)
NAMESPACE = "urn:t2s:suggested:"
_LINKS = {"concept": "is a kind of", "synonym": "is a name for", "instance": "is an instance of"}

_LISTED = 5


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


class Support(Struct, frozen=True):
    """A page that supports a suggestion, and the words that do."""

    url: str
    quote: str


class Suggestion(Struct, frozen=True):
    """A claim with its support."""

    id: str
    claim: Claim
    sources: tuple[str, ...]  # metadata, wording, frequency, wordnet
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


def renamed(claim: Claim, label: str) -> Claim:
    """An IRI that was made from the old label is made from the new one."""
    if claim.property:
        raise InputError(
            "A relation joins concepts that the ontology has, so they keep their names."
        )
    if not (label := tidy(label)):
        raise InputError("Give a name.")
    is_coined = claim.subject.iri.startswith(NAMESPACE)
    return replace(claim, subject=coined(label) if is_coined else Term(label, claim.subject.iri))


def find_class(concepts: Sequence[Concept], typed: str) -> Term:
    """By its IRI, by a label in any case, or as it is shown: "label (the class above it)"."""
    by_iri, wanted = {concept.iri: concept for concept in concepts}, tidy(typed).casefold()

    def term(concept: Concept) -> Term:
        above = next((by_iri[iri] for iri in concept.parents if iri in by_iri), None)
        return replace(known(concept), sense=above.labels[0].text if above else "")

    classes = [concept for concept in concepts if concept.kind == "class"]
    terms = list(map(term, classes))
    found = (
        [t for t in terms if typed == t.iri or wanted == str(t).casefold()]
        or [t for t in terms if wanted == t.label.casefold()]
        or [term(c) for c in classes if any(wanted == name.text.casefold() for name in c.labels)]
    )
    if len(found) > 1:
        choices = "; ".join(f"{each}, {each.iri}" for each in found[:_LISTED])
        raise InputError(f"Several classes have that name. Give one's IRI: {choices}.")
    if not found:
        close = near_names(typed, (each.label for each in terms), 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"The ontology has no class {typed!r}.{hint}")
    return found[0]
