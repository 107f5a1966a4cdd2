"""The lexical layer: every name of a concept, the preferred one first."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from t2s_project.knowledge.rdf.triples import OBO_IN_OWL, OLD_SCHEMA, RDFS, SCHEMA, SKOS, Literal
from t2s_project.knowledge.readers.source import MAX_LABEL, tidy
from t2s_project.text.terms import Label

PREFERRED, PLAIN, TITLE, SYNONYM, HIDDEN = range(5)
LABEL_RANKS = {
    SKOS + "prefLabel": PREFERRED,
    RDFS + "label": PLAIN,
    SCHEMA + "name": TITLE,
    OLD_SCHEMA + "name": TITLE,
    "http://xmlns.com/foaf/0.1/name": TITLE,
    "http://purl.org/dc/terms/title": TITLE,
    "http://purl.org/dc/elements/1.1/title": TITLE,
    SKOS + "altLabel": SYNONYM,
    SCHEMA + "alternateName": SYNONYM,
    OLD_SCHEMA + "alternateName": SYNONYM,
    "http://purl.obolibrary.org/obo/IAO_0000118": SYNONYM,  # "alternative label"
    OBO_IN_OWL + "hasExactSynonym": SYNONYM,
    OBO_IN_OWL + "hasSynonym": SYNONYM,
    OBO_IN_OWL + "hasNarrowSynonym": HIDDEN,
    OBO_IN_OWL + "hasBroadSynonym": HIDDEN,
    OBO_IN_OWL + "hasRelatedSynonym": HIDDEN,
    SKOS + "hiddenLabel": HIDDEN,
}

_HUMP = re.compile(r"(?<=[^\W_][a-zß-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_OPAQUE = re.compile(r"^[\W\d_]*$|_\d{3,}$|\d{5}|^Q\d+$")


def local_name(iri: str) -> str:
    """The last part of an IRI.

    >>> local_name("urn:t2s:general:Bird"), local_name("http://example.org/Caf%C3%A9/")
    ('Bird', 'Café')
    """
    return unquote(re.split("[#/:]", iri.rstrip("/#"))[-1])


def split_name(name: str) -> str:
    """The words of an identifier.

    >>> [split_name(name) for name in ("hasDNASequence", "red_wine", "mRNA")]
    ['has DNA Sequence', 'red wine', 'mRNA']
    """
    return tidy(_HUMP.sub(" ", name).replace("_", " "))


def is_opaque(iri: str) -> bool:
    """Whether the local name is a serial number, like SO_0000704, and so no word."""
    return bool(_OPAQUE.search(local_name(iri)))


def as_label(literal: Literal) -> Label:
    """A literal as a name, its language tag cut down to the language.

    >>> as_label(Literal("coding_exon", "en-GB"))
    Label(text='coding exon', language='en')
    """
    language = literal.language.partition("-")[0].lower()
    return Label(tidy(literal.text.replace("_", " "))[:MAX_LABEL], language)


def lexical_layer(iri: str, stated: Iterable[tuple[int, Literal]]) -> tuple[Label, ...]:
    """A concept's labels, from its (rank, label) pairs and its local name. Never empty.

    The order depends on the labels alone, so that every syntax gives the same one.
    """
    ranked = [
        (_order(rank, label.language), label)
        for rank, literal in stated
        if (label := as_label(literal)).text
    ]
    name = split_name(local_name(iri)) or iri
    is_word = not any(map(str.isdigit, name)) or not (ranked or is_opaque(iri))
    if is_word and _fold(name) not in {_fold(label.text) for _, label in ranked}:
        ranked.append(((2, 0, False), Label(name)))
    ranked.sort(key=lambda pair: (pair[0], pair[1].language, pair[1].text))
    return tuple(dict.fromkeys(label for _, label in ranked)) or (Label(name),)


def _order(rank: int, language: str) -> tuple[int, int, bool]:
    """English and untagged names lead; the local name (2) beats only a foreign rdfs:label."""
    foreign = language not in ("en", "")
    if rank >= SYNONYM:
        return 4, rank, foreign
    return (0 if not foreign else 1 if rank == PREFERRED else 3), rank, foreign


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold().replace("-", " "))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
