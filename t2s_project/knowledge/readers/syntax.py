"""Tell a file's syntax from its content, since extensions such as .owl and .txt do not."""

import re
from typing import Literal

from t2s_project.knowledge.readers.source import Source

Syntax = Literal["xml", "json-ld", "turtle", "obo", "functional", "manchester", "text"]

_XML = r"<(\?xml|!|[\w:.-]+\s+[\w:.-]+\s*=|html|RDF>)"
_OPENINGS: dict[Syntax, str] = {
    "xml": _XML,
    "json-ld": r'\{\s*["}]|\[\s*[{\]]',
    "turtle": r"@prefix|@base|(?i:prefix\s+[\w.-]*:\s*<|base\s*<)|<[^\s>]*>\s*(<|a\s)|_:\w+\s+<",
    "obo": r"(format-version|data-version|ontology|default-namespace):\s|\[(Term|Typedef)\]",
    "functional": r"(Prefix|Ontology)\s*\(\s*([\w.-]*:\s*=|<|\w+\()",
    "manchester": r"Prefix:\s+[\w.-]*:?\s*<|Ontology:\s+(<|\w+:)",
}
_SUFFIXES: dict[str, Syntax] = {
    ".ttl": "turtle",
    ".nt": "turtle",
    ".n3": "turtle",
    ".jsonld": "json-ld",
    ".obo": "obo",
    ".ofn": "functional",
    ".omn": "manchester",
}
_COMMENTS = re.compile(r"(?:\s+|[#!].*)*+")


def syntax_of(source: Source) -> Syntax:
    """The syntax; "text" is a path list, an outline or a table."""
    if re.match(rb"(\xef\xbb\xbf)?\s*" + _XML.encode(), source.content):
        return "xml"  # which declares its own encoding
    comments = _COMMENTS.match(source.text)
    start = comments.end() if comments else 0
    for syntax, opening in _OPENINGS.items():
        if re.compile(opening).match(source.text, start):
            return syntax
    return _SUFFIXES.get(source.suffix, "text")
