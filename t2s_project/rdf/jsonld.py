"""A quick reading of the JSON-LD in pages, for the crawl, where rdflib is too slow.

It knows vocabularies, prefixes, terms and aliases. Lists become plain values; datatypes, reverse
properties and scoped contexts are left out. Exports use `documents.parse_json_ld` instead.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from t2s_project.rdf.collector import MAX_NAMESPACE, Collector
from t2s_project.rdf.contexts import known_context, resolve_contexts
from t2s_project.rdf.triples import TYPE, Literal, Node, RdfError

_Context = dict[str, Any]


def parse_json(text: str) -> Any:
    """Parsed JSON, or an error with its line."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise RdfError(f"bad JSON: {error.msg}", error.lineno) from None
    except (RecursionError, ValueError):
        raise RdfError("nested too deeply, or holds too long a number") from None


def script_data(script: str) -> Any:
    """The JSON of a script element, which old templates wrap in a comment or in CDATA."""
    opening = re.search(r"\{|(?<!CDATA)\[(?!CDATA)", script)
    if opening is None:
        return None
    text = script[opening.start() :].rstrip().removesuffix("-->").rstrip("/* \r\n")
    return parse_json(text.removesuffix("]]>").rstrip("/*; \t\r\n"))


def skim_json_ld(data: Any, out: Collector) -> None:
    """Add the triples of parsed JSON."""
    for _ in _values(data, {}, out):
        pass


def _values(data: Any, context: _Context, out: Collector, is_link: bool = False) -> Iterator[Node]:
    if isinstance(data, list):
        for item in data:
            yield from _values(item, context, out, is_link)
    elif isinstance(data, dict):
        yield from _object(data, context, out)
    elif isinstance(data, str):
        yield _resource(data, context, out) if is_link else Literal(data)
    elif data is not None:
        yield Literal(json.dumps(data))


def _object(data: dict[str, Any], context: _Context, out: Collector) -> Iterator[Node]:
    if "@context" in data:
        for local in resolve_contexts(data["@context"], known_context):
            out.step(len(context))
            context = {} if local is None else context | local
    entries = [(_expand(key, context), key, value) for key, value in data.items()]
    keywords = {iri: value for iri, _, value in entries if iri.startswith("@")}
    for wrapper in ("@value", "@list", "@set"):
        if wrapper in keywords:
            yield from _values(keywords[wrapper], context, out)
            return
    given = keywords.get("@id")
    subject = _resource(given, context, out) if isinstance(given, str) else out.blank()
    for name in _values(keywords.get("@type"), context, out):
        if isinstance(name, Literal) and ":" in (iri := _expand(name.text, context)):
            out.add(subject, TYPE, iri)
    for iri, key, value in entries:
        definition = context.get(key)
        is_link = isinstance(definition, dict) and definition.get("@type") == "@id"
        if ":" in iri or iri in ("@graph", "@included"):
            for node in _values(value, context, out, is_link):
                if ":" in iri:
                    out.add(subject, iri, node)
    yield subject


def _expand(name: str, context: _Context) -> str:
    """The IRI or keyword that a name stands for; it has no colon or @ if it stands for none."""
    if name.startswith("@"):
        return name
    name = _definition(name, context) or name
    if ":" in name or name.startswith("@"):
        return _unprefixed(name, context)
    return _definition("@vocab", context) + name


def _resource(name: str, context: _Context, out: Collector) -> str:
    return name if name.startswith("_:") else out.resolve(_unprefixed(name, context))


def _unprefixed(name: str, context: _Context) -> str:
    prefix, colon, local = name.partition(":")
    namespace = colon and not local.startswith("//") and _definition(prefix, context)
    return namespace + local if namespace else name


def _definition(name: str, context: _Context) -> str:
    definition = context.get(name)
    iri = definition.get("@id") if isinstance(definition, dict) else definition
    return iri if isinstance(iri, str) and len(iri) <= MAX_NAMESPACE else ""
