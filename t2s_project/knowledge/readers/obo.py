"""The OBO flat format, as the triples of its standard mapping to OWL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from t2s_project.knowledge.rdf.triples import (
    LABEL,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    SKOS,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    XSD,
    Literal,
    Triple,
)
from t2s_project.knowledge.readers.source import SourceFile

_TYPES = {"Term": "Class", "Typedef": "ObjectProperty", "Instance": "NamedIndividual"}
_LINKS = {
    "instance_of": TYPE,
    "domain": RDFS + "domain",
    "range": RDFS + "range",
    "inverse_of": OWL + "inverseOf",
    "disjoint_from": OWL + "disjointWith",
}
_SCOPES = ("EXACT", "NARROW", "BROAD", "RELATED")
_SPACES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD, "skos": SKOS}
_TAG = re.compile(r"([\w-]+):\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_TRAILER = re.compile(r"\s(?:!|\{[\w:/#.-]+\s*=).*")  # a comment, or qualifiers


@dataclass
class _Stanza:
    kind: str
    line: int
    tags: list[tuple[str, str, int]] = field(default_factory=list)  # tag, value, line

    def values(self, wanted: str) -> list[str]:
        return [_plain(value) for tag, value, _ in self.tags if tag == wanted]


def read_obo(source: SourceFile, blank: str) -> list[Triple]:
    """The triples of an OBO file. Blank nodes' ids start with `blank`."""
    header, *stanzas = _stanzas(source)
    mapping = _Mapping(source, header, stanzas, blank)
    ontology = mapping.ontology
    triples: list[Triple] = [(ontology, TYPE, OWL + "Ontology")]
    triples += [(ontology, OWL + "imports", iri) for iri in header.values("import")]
    for stanza in stanzas:
        if stanza.kind in _TYPES:
            triples += mapping.triples(stanza)
    return triples


def _stanzas(source: SourceFile) -> list[_Stanza]:
    stanzas = [_Stanza("header", 1)]
    for number, text in source.lines():
        line = text.strip()
        if line.startswith("[") and line.endswith("]"):
            stanzas.append(_Stanza(line[1:-1], number))
        elif pair := _TAG.fullmatch(line):
            stanzas[-1].tags.append((pair[1], pair[2], number))
        elif not line.startswith("!"):
            raise source.error("expected 'tag: value' or a stanza such as [Term]", number)
    return stanzas


def _plain(value: str) -> str:
    return _unescape(_TRAILER.sub("", value)).strip()


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntW" else escape[1], text)


class _Mapping:
    """Turns one file's ids into IRIs, and its stanzas into triples."""

    def __init__(
        self, source: SourceFile, header: _Stanza, stanzas: list[_Stanza], blank: str
    ) -> None:
        self._source = source
        self._blanks = (f"_:{blank}{number}" for number in count())
        name = "".join(header.values("ontology")[:1]).removesuffix(".obo") or "TEMP"
        self.ontology = name if "://" in name else f"{OBO}{name}.owl"
        # A subset's relations are those of the ontology that it was cut from.
        self._local = self.ontology.removesuffix(".owl").partition("/subsets/")[0] + "#"
        declared = (value.split() for value in header.values("idspace"))
        self._spaces = _SPACES | {words[0]: words[1] for words in declared if len(words) > 1}
        # A relation with a short id, such as part_of, is known elsewhere by its cross-reference.
        self._shorthands = {
            key: references[0]
            for stanza in stanzas
            if stanza.kind == "Typedef"
            and (references := [x for x in stanza.values("xref") if re.fullmatch(r"\w+:\d+", x)])
            for key in stanza.values("id")
            if ":" not in key
        }

    def _iri(self, key: str) -> str:
        space, colon, local = self._shorthands.get(key, key).partition(":")
        if not colon:
            return self._local + key
        if local.startswith("//") or space == "urn":
            return key
        return self._spaces.get(space, f"{OBO}{space}_") + local

    def triples(self, stanza: _Stanza) -> Iterator[Triple]:
        keys = stanza.values("id")
        if len(keys) != 1 or not keys[0]:
            raise self._source.error(f"a [{stanza.kind}] needs exactly one id", stanza.line)
        iri = self._iri(keys[0])
        is_annotation = "true" in stanza.values("is_metadata_tag")
        yield iri, TYPE, OWL + ("AnnotationProperty" if is_annotation else _TYPES[stanza.kind])
        for tag, value, line in stanza.tags:
            if tag == "name":
                yield iri, LABEL, Literal(_plain(value))
            elif tag == "is_obsolete":
                yield iri, OWL + "deprecated", Literal(_plain(value))
            elif tag == "synonym" or tag.endswith("_synonym"):
                yield self._synonym(iri, tag, value, line)
            else:
                yield from self._links(stanza.kind, iri, tag, value, line)

    def _synonym(self, iri: str, tag: str, value: str, line: int) -> Triple:
        quoted = _QUOTED.match(value)
        if not quoted:
            raise self._source.error("a synonym must be in double quotes", line)
        stated = (quoted[2], tag.removesuffix("_synonym").upper())
        scope = next((scope for scope in stated if scope in _SCOPES), "RELATED")
        return iri, f"{OBO_IN_OWL}has{scope.title()}Synonym", Literal(_unescape(quoted[1]))

    def _links(self, kind: str, iri: str, tag: str, value: str, line: int) -> Iterator[Triple]:
        is_term = kind == "Term"
        plain = _LINKS | {
            "is_a": SUBCLASS if is_term else SUBPROPERTY,
            "equivalent_to": OWL + ("equivalentClass" if is_term else "equivalentProperty"),
        }
        if tag not in (*plain, "relationship", "intersection_of", "union_of", "property_value"):
            return
        targets = [self._iri(key) for key in _plain(value).split()]
        if len(targets) < (2 if tag == "relationship" else 1):
            raise self._source.error(f"{tag} lacks its target", line)
        if tag in plain and (is_term or tag != "disjoint_from"):
            yield iri, plain[tag], targets[0]
        elif is_term and tag == "union_of":
            yield targets[0], SUBCLASS, iri
        elif is_term and tag == "intersection_of" and len(targets) == 1:
            yield iri, SUBCLASS, targets[0]
        elif is_term and tag in ("relationship", "intersection_of"):
            restriction = next(self._blanks)
            yield iri, SUBCLASS, restriction
            yield restriction, OWL + "onProperty", targets[0]
            yield restriction, OWL + "someValuesFrom", targets[1]
        elif len(targets) == 2 and '"' not in value and tag in ("relationship", "property_value"):
            yield iri, targets[0], targets[1]
