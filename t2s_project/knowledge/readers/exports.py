"""The addresses in what other programs export: bookmarks, OPML, sitemaps, feeds and JSON."""

import json
import re
from collections.abc import Callable, Iterator
from html.parser import HTMLParser

from t2s_project.knowledge.readers.source import SourceFile

_MARKUP = re.compile(r"\s*<(?:[!?]|[a-zA-Z][\w-]*(?:\s+[\w:-]+\s*=|\s*>))")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{\[\]](?!.*\]\(http))')
_ATTRIBUTES = {"a": ("href",), "bookmark": ("href",), "outline": ("htmlurl", "xmlurl", "url")}


def exported_addresses(source: SourceFile, names_url: Callable[[str], object]) -> list[str] | None:
    """None for a file of lines. `names_url` tells the JSON keys that hold an address."""
    if _MARKUP.match(source.text):
        parser = _Addresses()
        parser.feed(re.sub(r"<!\[CDATA\[|\]\]>", "", source.text))
        return parser.found
    if not _JSON.match(uncommented(source.text)):
        return None
    try:
        return [url for value in json_values(source.text) for url in _within(value, names_url)]
    except json.JSONDecodeError as error:
        raise source.error(f"malformed JSON: {error.msg}", error.lineno) from None
    except (RecursionError, ValueError):
        raise source.error("malformed JSON") from None


def json_values(text: str) -> Iterator[object]:
    """One value, or several as in JSON Lines. Raises ValueError or RecursionError."""
    text = uncommented(text)
    decoder, content, end = json.JSONDecoder(), re.compile(r"\S"), 0
    while start := content.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def uncommented(text: str) -> str:
    """JSON without the lines of comment that people add. The others keep their numbers."""
    return re.sub(r"(?m)^[ \t]*(?://|#).*", "", text)


def _within(value: object, names_url: Callable[[str], object]) -> Iterator[str]:
    """An object with an address is one seed, whatever else it holds but for its children."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _within(item, names_url)
    elif isinstance(value, dict):
        own = [text for key, text in value.items() if isinstance(text, str) and names_url(key)]
        yield from sorted(filter(None, own), key=lambda text: "://" not in text)[:1]
        for key, inner in value.items():
            if isinstance(inner, list | dict) and (key == "children" or not any(own)):
                is_list = names_url(key) or not isinstance(inner, list)
                parts = inner if is_list else [v for v in inner if "://" in str(v)]  # not its tags
                yield from _within(parts, names_url)


class _Addresses(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []
        self._open = ""
        self._is_atom = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, self._open = dict(attrs), tag
        self._is_atom |= tag == "entry"
        is_entry = self._is_atom and tag == "link" and given.get("rel") in (None, "alternate")
        names = ("href",) if is_entry else _ATTRIBUTES.get(tag, ())
        self.found += filter(None, map(given.get, names))

    def handle_data(self, data: str) -> None:
        if self._open in ("loc", "link") and data.strip():
            self.found.append(data)

    def handle_endtag(self, tag: str) -> None:
        self._open = ""
