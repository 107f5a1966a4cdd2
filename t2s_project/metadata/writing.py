"""N-Quads and Turtle, a page at a time. Whatever a page put in a term, the output parses."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from urllib.parse import quote

from t2s_project.rdf.triples import OWL, RDF, RDFS, SKOS, TYPE, XSD, Literal, Node, Triple

PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "skos": SKOS, "xsd": XSD}

# Beyond what the syntax demands: whatever could drive a terminal, or pass for the end of a line.
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_IRI = re.compile(rf'[{_CONTROLS}\s<>"{{}}|^`\\]')
_IN_TEXT = re.compile(rf'[{_CONTROLS}"\\]')
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}
_LANGUAGE = re.compile(r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*")
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")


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
    language = literal.language.strip().replace("_", "-")
    return Literal(text, language if _LANGUAGE.fullmatch(language) else "")


def _short(node: Node) -> str:
    if isinstance(node, str):
        for prefix, iri in PREFIXES.items():
            if node.startswith(iri) and re.fullmatch("[A-Za-z]+", node[len(iri) :]):
                return f"{prefix}:{node[len(iri) :]}"
    return term(node)
