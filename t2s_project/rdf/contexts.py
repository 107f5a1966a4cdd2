"""JSON-LD contexts are put in place before parsing, so that no parser goes to fetch one."""

import re
from collections.abc import Callable
from typing import Any

from t2s_project.rdf.triples import OLD_SCHEMA, RdfError

# A context's URL to its parsed JSON document; None leaves it out.
FindContext = Callable[[str], Any]

_SCHEMA_CONTEXT = re.compile(
    r"(https?:)?(//)?(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?#?", re.IGNORECASE
)


def known_context(url: str) -> dict[str, Any] | None:
    """The gist of schema.org's context, which nearly every page names; None for any other."""
    if not _SCHEMA_CONTEXT.fullmatch(url.strip()):
        return None
    links = ("url", "sameAs", "image", "logo", "contentUrl", "mainEntityOfPage")
    terms = {name: {"@id": OLD_SCHEMA + name, "@type": "@id"} for name in links}
    aliases = {"@vocab": OLD_SCHEMA, "schema": OLD_SCHEMA, "id": "@id", "type": "@type"}
    return {"@context": aliases | terms}


def inline_contexts(data: Any, find: FindContext, within: tuple[str, ...] = ()) -> Any:
    """A copy of the JSON in which no context is given by URL."""
    if isinstance(data, list):
        return [inline_contexts(item, find, within) for item in data]
    if not isinstance(data, dict):
        return data
    copy: dict[str, Any] = {}
    for context in resolve_contexts(data.get("@import", []), find, within):
        copy |= context or {}
    for key, value in data.items():
        if key == "@context":
            copy[key] = resolve_contexts(value, find, within) if value is not None else None
        elif key != "@import":
            copy[key] = inline_contexts(value, find, within)
    return copy


def resolve_contexts(value: Any, find: FindContext, within: tuple[str, ...] = ()) -> list[Any]:
    """The value of "@context" as a flat list of objects; None in it resets the context."""
    if isinstance(value, list):
        return [context for item in value for context in resolve_contexts(item, find, within)]
    if not isinstance(value, str):
        return [inline_contexts(value, find, within) if isinstance(value, dict) else None]
    if value in within:
        raise RdfError(f"the context {value} includes itself")
    document = find(value)
    if not isinstance(document, dict):
        return [{}]
    return resolve_contexts(document.get("@context", {}), find, (*within, value))
