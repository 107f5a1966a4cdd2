"""The plain triples that every RDF syntax is read into."""

import re
from typing import NamedTuple

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SCHEMA = "https://schema.org/"
OLD_SCHEMA = "http://schema.org/"  # the same terms; pages use both spellings

TYPE = RDF + "type"

# Those of RDFa's initial context that pages use.
USUAL_PREFIXES = {
    "cc": "http://creativecommons.org/ns#",
    "dc": "http://purl.org/dc/terms/",
    "dc11": "http://purl.org/dc/elements/1.1/",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "gr": "http://purl.org/goodrelations/v1#",
    "og": "http://ogp.me/ns#",
    "owl": OWL,
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": RDF,
    "rdfs": RDFS,
    "schema": OLD_SCHEMA,
    "sioc": "http://rdfs.org/sioc/ns#",
    "skos": SKOS,
    "v": "http://rdf.data-vocabulary.org/#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "xsd": XSD,
}


class Literal(NamedTuple):
    """A value, as it was written."""

    text: str
    language: str = ""
    datatype: str = ""


Node = str | Literal  # a resource is its IRI, or "_:id" if it has none
Triple = tuple[str, str, Node]


class RdfError(Exception):
    """The document is malformed, or past a limit."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {problem}" if line else problem)
        self.problem = problem
        self.line = line


def one_spelling(iri: str) -> str:
    """The IRI, with schema.org's terms under https.

    >>> one_spelling("http://schema.org/Recipe")
    'https://schema.org/Recipe'
    """
    for other in (OLD_SCHEMA, "http://www.schema.org/", "https://www.schema.org/"):
        if iri.startswith(other):
            return SCHEMA + iri[len(other) :]
    return iri


def language_tag(written: str) -> str:
    """The tag that was meant; empty if it is none.

    >>> language_tag(" en_GB"), language_tag("example.org")
    ('en-GB', '')
    """
    tag = written.strip().replace("_", "-")
    return tag if re.fullmatch(r"[a-zA-Z]+(?:-[a-zA-Z0-9]+)*", tag) else ""
