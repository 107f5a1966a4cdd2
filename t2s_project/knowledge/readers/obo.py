"""The OBO flat format, as the triples of its standard mapping to OWL."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from t2s_project.knowledge.rdf.triples import (
    OBO,
    OBO_IN_OWL,
    OWL,
    PREFIXES,
    RDFS,
    SUBCLASS,
    SUBPROPERTY,
    TYPE,
    Literal,
    Triple,
)
from t2s_project.knowledge.readers.source import SourceFile

_TYPES = {"Term": "Class", "Typedef": "ObjectProperty", "Instance": "NamedIndividual"}
_VALUES = {"name": RDFS + "label", "is_obsolete": OWL + "deprecated"}
_LINKS = {
    "is_a": SUBPROPERTY,
    "equivalent_to": OWL + "equivalentProperty",
    "instance_of": TYPE,
    "domain": RDFS + "domain",
    "range": RDFS + "range",
    "inverse_of": OWL + "inverseOf",
}
_TERM_LINKS = _LINKS | {
    "is_a": SUBCLASS,
    "equivalent_to": OWL + "equivalentClass",
    "disjoint_from": OWL + "disjointWith",
}
_WITH_TARGETS = {*_TERM_LINKS, "relationship", "intersection_of", "union_of", "property_value"}
_SCOPES = ("EXACT", "NARROW", "BROAD", "RELATED")
_TAG = re.compile(r"([\w-]+):\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_TRAILER = re.compile(r"\s(?:!|\{[\w:/#.-]+\s*=).*")  # a comment, or qualifiers


class _Stanza(NamedTuple):
    kind: str
    line: int
    tags: list[tuple[str, str, int]]  # tag, value, line

    def values(self, wanted: str) -> list[str]:
        return [_plain(value) for tag, value, _ in self.tags if tag == wanted]


class OboReader:
    """Turns one file's ids into IRIs, and its stanzas into triples."""

    def __init__(self, source: SourceFile, blank: str) -> None:
        """Blank nodes' ids start with `blank`."""
        self._source, self._blank = source, blank
        self._header, *self._stanzas = _stanzas(source)
        name = "".join(self._header.values("ontology")[:1]).removesuffix(".obo") or "TEMP"
        self._ontology = name if "://" in name else f"{OBO}{name}.owl"
        # A subset's relations are those of the ontology that it was cut from.
        self._local = self._ontology.removesuffix(".owl").partition("/subsets/")[0] + "#"
        declared = (value.split() for value in self._header.values("idspace"))
        self._spaces = PREFIXES | {words[0]: words[1] for words in declared if len(words) > 1}
        # A relation with a short id, such as part_of, is known elsewhere by its cross-reference.
        self._shorthands = {
            key: references[0]
            for stanza in self._stanzas
            if stanza.kind == "Typedef"
            and (references := [x for x in stanza.values("xref") if re.fullmatch(r"\w+:\d+", x)])
            for key in stanza.values("id")
            if ":" not in key
        }

    def triples(self) -> Iterator[Triple]:
        yield self._ontology, TYPE, OWL + "Ontology"
        yield from ((self._ontology, OWL + "imports", iri) for iri in self._header.values("import"))
        for stanza in self._stanzas:
            if stanza.kind in _TYPES:
                yield from self._described(stanza)

    def _iri(self, key: str) -> str:
        space, colon, local = self._shorthands.get(key, key).partition(":")
        if not colon:
            return self._local + key
        if local.startswith("//") or space == "urn":
            return key
        return self._spaces.get(space, f"{OBO}{space}_") + local

    def _described(self, stanza: _Stanza) -> Iterator[Triple]:
        keys = stanza.values("id")
        if len(keys) != 1 or not keys[0]:
            raise self._source.error(f"a [{stanza.kind}] needs exactly one id", stanza.line)
        iri = self._iri(keys[0])
        is_annotation = "true" in stanza.values("is_metadata_tag")
        yield iri, TYPE, OWL + ("AnnotationProperty" if is_annotation else _TYPES[stanza.kind])
        for tag, value, line in stanza.tags:
            if tag in _VALUES:
                yield iri, _VALUES[tag], Literal(_plain(value))
            elif tag in _WITH_TARGETS:
                yield from self._links(stanza.kind == "Term", iri, tag, value, line)
            elif tag == "synonym" or tag.endswith("_synonym"):
                if not (quoted := _QUOTED.match(value)):
                    raise self._source.error("a synonym must be in double quotes", line)
                stated = (quoted[2], tag.removesuffix("_synonym").upper())
                scope = next((scope for scope in stated if scope in _SCOPES), "RELATED")
                yield iri, f"{OBO_IN_OWL}has{scope.title()}Synonym", Literal(_unescape(quoted[1]))

    def _links(self, is_term: bool, iri: str, tag: str, value: str, line: int) -> Iterator[Triple]:
        targets = [self._iri(key) for key in _plain(value).split()]
        if len(targets) < (2 if tag == "relationship" else 1):
            raise self._source.error(f"{tag} lacks its target", line)
        if predicate := (_TERM_LINKS if is_term else _LINKS).get(tag):
            yield iri, predicate, targets[0]
        elif is_term and tag == "union_of":
            yield targets[0], SUBCLASS, iri
        elif is_term and tag == "intersection_of" and len(targets) == 1:
            yield iri, SUBCLASS, targets[0]
        elif is_term and tag in ("relationship", "intersection_of"):
            restriction = f"_:{self._blank}{line}"
            yield iri, SUBCLASS, restriction
            yield restriction, OWL + "onProperty", targets[0]
            yield restriction, OWL + "someValuesFrom", targets[1]
        elif len(targets) == 2 and '"' not in value and tag in ("relationship", "property_value"):
            yield iri, targets[0], targets[1]


def _stanzas(source: SourceFile) -> list[_Stanza]:
    stanzas = [_Stanza("header", 1, [])]
    for number, text in source.lines():
        line = text.strip()
        if line.startswith("[") and line.endswith("]"):
            stanzas.append(_Stanza(line[1:-1], number, []))
        elif pair := _TAG.fullmatch(line):
            stanzas[-1].tags.append((pair[1], pair[2], number))
        elif not line.startswith("!"):
            raise source.error("expected 'tag: value' or a stanza such as [Term]", number)
    return stanzas


def _plain(value: str) -> str:
    return _unescape(_TRAILER.sub("", value)).strip()


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntW" else escape[1], text)
