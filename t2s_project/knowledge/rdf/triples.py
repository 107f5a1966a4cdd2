"""RDF as plain triples: the terms, the vocabularies, and N-Quads and Turtle to write them in.

Whatever a page put in a term, the output parses.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOSXL = "http://www.w3.org/2008/05/skos-xl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
SCHEMA = "https://schema.org/"
OLD_SCHEMA = "http://schema.org/"  # the same terms; pages use both spellings

TYPE = RDF + "type"
SUBCLASS = RDFS + "subClassOf"
SUBPROPERTY = RDFS + "subPropertyOf"

PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "skos": SKOS, "xsd": XSD}
# Those of RDFa's initial context that pages use.
USUAL_PREFIXES = PREFIXES | {
    "cc": "http://creativecommons.org/ns#",
    "dc": "http://purl.org/dc/terms/",
    "dc11": "http://purl.org/dc/elements/1.1/",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "gr": "http://purl.org/goodrelations/v1#",
    "og": "http://ogp.me/ns#",
    "prov": "http://www.w3.org/ns/prov#",
    "schema": OLD_SCHEMA,
    "sioc": "http://rdfs.org/sioc/ns#",
    "v": "http://rdf.data-vocabulary.org/#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
}
# Terms of the languages themselves say nothing about a field.
BUILT_IN = (*PREFIXES.values(), SKOSXL, OBO_IN_OWL, "http://www.w3.org/2003/11/swrl")
_UNNAMED = ("_:", *BUILT_IN)

# Beyond what the syntax demands: whatever could drive a terminal, or pass for the end of a line.
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_IRI = re.compile(rf'[{_CONTROLS}\s<>"{{}}|^`\\]')
_IN_TEXT = re.compile(rf'[{_CONTROLS}"\\]')
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")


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


def is_named(node: Node) -> bool:
    """Whether this is an IRI of the ontology's own field."""
    return isinstance(node, str) and not node.startswith(_UNNAMED)


def nquads(graph: str, triples: Iterable[Triple]) -> Iterator[str]:
    """A line per triple, in the named graph."""
    return (" ".join(map(term, (*triple, graph))) + " ." for triple in triples)


def turtle_prefixes() -> list[str]:
    """The lines that must come before those of `turtle`."""
    return [f"@prefix {prefix}: <{iri}> ." for prefix, iri in PREFIXES.items()]


def turtle(triples: Iterable[Triple]) -> Iterator[str]:
    """A paragraph per subject, each starting with an empty line."""
    for subject, group in groupby(sorted(triples, key=lambda t: t[0]), key=lambda t: t[0]):
        pairs = (f"{'a' if p == TYPE else _short(p)} {_short(value)}" for _, p, value in group)
        yield f"\n{term(subject)}\n    " + " ;\n    ".join(pairs) + " ."


def term(node: Node) -> str:
    r"""A node as N-Triples writes it.

    >>> print(term("http://example.org/a b"), term(Literal('say "hi"\n', "en")))
    <http://example.org/a%20b> "say \"hi\"\n"@en
    """
    if isinstance(node, Literal):
        node = safe_literal(node)
        text = _IN_TEXT.sub(lambda c: _ESCAPES.get(c[0], f"\\u{ord(c[0]):04X}"), node.text)
        kind = f"^^<{node.datatype}>" if node.datatype else node.language and f"@{node.language}"
        return f'"{text}"{kind}'
    if node.startswith("_:"):
        return "_:" + re.sub(r"[^A-Za-z0-9]", lambda c: f"_{ord(c[0]):x}_", node[2:] or "_")
    return f"<{safe_iri(node)}>"


def safe_iri(iri: str) -> str:
    """The IRI with its forbidden characters escaped, and a scheme if it had none."""
    escaped = _IN_IRI.sub(lambda c: quote(c[0], errors="replace"), iri)
    return escaped if _SCHEME.match(escaped) else f"urn:t2s:relative:{escaped}"


def safe_literal(literal: Literal) -> Literal:
    """The literal without half surrogates or a malformed language tag."""
    text = re.sub(r"[\ud800-\udfff]", "\ufffd", literal.text)
    if literal.datatype:
        return Literal(text, "", safe_iri(literal.datatype))
    return Literal(text, language_tag(literal.language))


def _short(node: Node) -> str:
    if isinstance(node, str):
        for prefix, iri in PREFIXES.items():
            if node.startswith(iri) and re.fullmatch("[A-Za-z]+", node[len(iri) :]):
                return f"{prefix}:{node[len(iri) :]}"
    return term(node)
