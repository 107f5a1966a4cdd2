"""An engine that the user describes in the setting T2S_CUSTOM_ENGINES, with no code."""

import re
from collections.abc import Callable
from typing import Annotated, Literal
from urllib.parse import quote, urljoin, urlsplit

import jmespath
import msgspec
from cssselect import SelectorError
from parsel import Selector, SelectorList

from t2s_project.engines.base import Engine, SearchRequest
from t2s_project.engines.protocol import Call, Reply
from t2s_project.engines.replies import (
    EngineFailure,
    EngineHit,
    check_challenge,
    json_hits,
    read_html,
    read_json,
)
from t2s_project.errors import InputError
from t2s_project.page.urls import canonical_url

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = ("query", "page", "offset", "count", "language", "country", "key")


class EngineDescription(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of the setting; docs/engines.md explains the fields."""

    url: str
    results: str
    format: Literal["json", "css", "xpath"] = "json"
    link: str | None = None
    title: str | None = None
    empty: str | None = None
    key: str | None = None
    headers: dict[str, str] = {}
    interval: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 1.0
    page_size: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10
    first_page: int = 1
    phrases: bool = False
    exclusions: bool = False


def read_description(name: str, entry: object) -> EngineDescription:
    """Check an entry, so that a mistake shows before any request is made."""
    try:
        described = msgspec.convert(entry, EngineDescription)
        _check_template(described)
        for path in filter(None, (described.results, described.link, described.title)):
            _try_path(path, described.format)
        if described.empty:
            _try_path(described.empty, described.format)
    except (ValueError, SelectorError) as error:
        raise InputError(f"T2S_CUSTOM_ENGINES: {name}: {error}") from None
    return described


class CustomEngine(Engine):
    """A URL template, and JMESPath expressions or CSS or XPath selectors for the reply."""

    summary = "described in T2S_CUSTOM_ENGINES"
    tried = "not tried"

    def __init__(self, name: str, described: EngineDescription, url: str | None, key: str) -> None:
        template = described.url
        if url:
            template = url.rstrip("/") + re.sub(r"^\w+://[^/?]*", "", template)
        super().__init__(template, key)
        self.name, self._described = name, described
        self.key_variable, self.needs_key = described.key, described.key is not None
        self.interval = described.interval
        self.api = described.format == "json"  # a page of results is subject to robots.txt
        self.phrases, self.minus = described.phrases, "-" if described.exclusions else None
        self.regional = "code" if "{country}" in template else "words"
        if "{page}" not in template and "{offset}" not in template:
            self.pages = 1

    def request(self, ask: SearchRequest, page: int) -> Call:
        values = {
            "query": self.text(ask),
            "page": self._described.first_page + page,
            "offset": self._described.page_size * page,
            "count": self._described.page_size,
            "language": ask.language,
            "country": ask.country.iso.lower() if ask.country else "",
            "key": self.key,
        }
        url = _PLACEHOLDER.sub(lambda field: quote(str(values[field[1]]), safe=""), self.url)
        headers = self._described.headers.items()
        return self.call(url, {name: text.replace("{key}", self.key) for name, text in headers})

    def read(self, reply: Reply, ask: SearchRequest) -> list[EngineHit]:
        hits = self._from_json(reply) if self.api else self._from_html(reply)
        page = self.url.partition("?")[0]
        return [EngineHit(urljoin(page, hit.url.strip()), hit.title) for hit in hits]

    def _from_json(self, reply: Reply) -> list[EngineHit]:
        described, data = self._described, read_json(reply)
        if described.empty and jmespath.search(_jmespath(described.empty), data):
            return []
        paths = (described.results, described.link or "url", described.title or "title")
        items, link, title = map(_jmespath, paths)
        return json_hits(data, items, link, title)

    def _from_html(self, reply: Reply) -> list[EngineHit]:
        described, page = self._described, read_html(reply)
        select = _selecting(described.format)
        hits = []
        for item in select(page, described.results):
            for link in (select(item, described.link) if described.link else [item])[:1]:
                anchor = link if isinstance(link.root, str) else _first_anchor(link)
                if anchor is not None:
                    titles = select(item, described.title) if described.title else [anchor]
                    url = anchor.root if isinstance(anchor.root, str) else anchor.attrib["href"]
                    hits.append(EngineHit(url, " ".join(map(_text, titles[:1]))))
        if not hits and not (described.empty and select(page, described.empty)):
            check_challenge(reply)
            raise EngineFailure("error", "the page matches neither `results` nor `empty`")
        return hits


def _selecting(language: str) -> Callable[[Selector, str], SelectorList[Selector]]:
    return Selector.css if language == "css" else Selector.xpath


def _first_anchor(element: Selector) -> Selector | None:
    return next(iter(element.xpath("descendant-or-self::*[@href]")), None)


def _text(found: Selector) -> str:
    return found.root if isinstance(found.root, str) else found.xpath("string()").get("")


def _jmespath(path: str) -> str:
    """JSONPath's leading "$." is a common habit, and means the same here."""
    return "@" if path == "$" else path.removeprefix("$").removeprefix(".")


def _try_path(path: str, language: str) -> None:
    if language == "json":
        jmespath.compile(_jmespath(path))
    else:
        _selecting(language)(Selector("<p></p>", type="html"), path)


def _check_template(described: EngineDescription) -> None:
    parts = urlsplit(described.url)
    used = set(_PLACEHOLDER.findall(described.url))
    if not parts.hostname or "{" in parts.netloc or canonical_url(described.url) is None:
        raise ValueError("`url` must start with http:// or https:// and a fixed host")
    if "query" not in used:
        raise ValueError("`url` must hold {query}")
    if unknown := used.difference(_PLACEHOLDERS):
        raise ValueError(f"`url` holds {{{min(unknown)}}}; it may hold {', '.join(_PLACEHOLDERS)}")
    wants_key = "key" in used or any("{key}" in text for text in described.headers.values())
    if wants_key != (described.key is not None):
        raise ValueError("{key} and `key`, the name of its environment variable, go together")
    if described.key is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", described.key):
        raise ValueError("`key` must name an environment variable, in capitals")
    for name, text in described.headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not text.isprintable():
            raise ValueError(f"the header {name!r} is malformed")
