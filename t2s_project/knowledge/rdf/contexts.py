"""JSON-LD contexts are put in place before parsing, so that no parser goes to fetch one."""

import re
from collections.abc import Callable
from typing import Any

from t2s_project.knowledge.rdf.triples import OLD_SCHEMA, RdfError, language_tag

# A context's URL to its parsed JSON document; None leaves it out.
FindContext = Callable[[str], Any]

_SCHEMA_CONTEXT = re.compile(
    r"(https?:)?(//)?(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?#?", re.IGNORECASE
)
_KNOWN_TERMS, _TERM_LENGTH = 10, 10  # of schema.org's context; characters of a short term


def known_context(url: str) -> dict[str, Any] | None:
    """The gist of schema.org's context, which nearly every page names; None for any other."""
    if not _SCHEMA_CONTEXT.fullmatch(url.strip()):
        return None
    links = ("url", "sameAs", "image", "logo", "contentUrl", "mainEntityOfPage")
    terms = {name: {"@id": OLD_SCHEMA + name, "@type": "@id"} for name in links}
    aliases = {"@vocab": OLD_SCHEMA, "schema": OLD_SCHEMA, "id": "@id", "type": "@type"}
    return {"@context": aliases | terms}


def inline_contexts(data: Any, find: FindContext, within: tuple[str, ...] = ()) -> Any:
    """A copy of the JSON in which no context is given by URL, and no language tag is bad."""
    if isinstance(data, list):
        return [inline_contexts(item, find, within) for item in data]
    if not isinstance(data, dict):
        return data
    copy: dict[str, Any] = {}
    for context in _resolve_contexts(data.get("@import", []), find, within):
        copy |= context or {}
    for key, value in data.items():
        if key == "@context":
            copy[key] = _resolve_contexts(value, find, within) if value is not None else None
        elif key == "@language" and isinstance(value, str):
            copy[key] = language_tag(value) or None
        elif key != "@import":
            copy[key] = inline_contexts(value, find, within)
    return copy


def _resolve_contexts(value: Any, find: FindContext, within: tuple[str, ...] = ()) -> list[Any]:
    """The value of "@context" as a flat list of objects; None in it resets the context."""
    if isinstance(value, list):
        return [context for item in value for context in _resolve_contexts(item, find, within)]
    if not isinstance(value, str):
        return [inline_contexts(value, find, within) if isinstance(value, dict) else None]
    if value in within:
        raise RdfError(f"the context {value} includes itself")
    document = find(value)
    if not isinstance(document, dict):
        return [{}]
    return _resolve_contexts(document.get("@context", {}), find, (*within, value))


def context_work(data: Any) -> int:
    """About how many terms a parser may have to define: it reads an inner context at each use."""
    objects, contexts, waiting = 0, [], [data]
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            objects += 1
            contexts += [str(value["@context"])] if "@context" in value else []
            waiting += (inner for key, inner in value.items() if key != "@context")
    has_inner = len(contexts) > 1 or any("@context" in context for context in contexts)
    return objects * (_KNOWN_TERMS + max(map(len, contexts)) // _TERM_LENGTH) if has_inner else 0
