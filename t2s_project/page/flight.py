"""React's Flight format, in which Next.js streams a page's data and elements to its scripts."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import escape
from typing import Any

_PUSH = re.compile(r'__next_f\.push\(\[1,\s*("(?:[^"\\]++|\\.)*+")')
_ROW = re.compile(rb"([0-9a-f]{1,8}):(?:T([0-9a-f]{1,8}),|(.*))")  # a text's size, or JSON
_TEXT_TAGS = re.compile(r"p|div|section|h[1-6]|[uod]l|li|d[td]|pre|code|blockquote|table|t[rdh]")
_NOT_TEXT = ("nav", "header", "footer", "aside", "script", "style", "title", "button", "svg")


def values(scripts: Iterable[str]) -> Iterator[Any]:
    """Each row's JSON, with the long texts that it refers to; then its elements, as markup."""
    texts: dict[str, str] = {}

    def resolved(thing: dict[str, Any]) -> dict[str, Any]:
        return {key: texts.pop(v, v) if isinstance(v, str) else v for key, v in thing.items()}

    stream, at, rows = _stream(scripts), 0, []
    while row := _ROW.search(stream, at):
        at = row.end() + int(row[2] or "0", 16)
        if row[2]:
            texts[f"${row[1].decode()}"] = stream[row.end() : at].decode(errors="replace")
        else:
            rows.append(row[3])
    for data in rows:
        with suppress(ValueError, RecursionError):
            yield (value := json.loads(data, object_hook=resolved))
            yield _markup(value)


def _stream(scripts: Iterable[str]) -> bytes:
    """A row may run over several scripts."""
    parts = []
    for string in (string for script in scripts for string in _PUSH.findall(script)):
        with suppress(ValueError):
            parts.append(json.loads(string))
    return "".join(parts).encode(errors="replace")


def _markup(node: Any) -> str:
    match node:
        case ["$", str(tag), _, dict(props), *_]:
            inner = "" if tag in _NOT_TEXT else _markup(props.get("children"))
            return f"<{tag}>{inner}</{tag}>" if _TEXT_TAGS.fullmatch(tag) else inner
        case list():
            return "".join(map(_markup, node))
        case str() if node[:1] != "$" or node[:2] == "$$":  # or else it is a reference
            return escape(node.removeprefix("$"))
    return ""
