"""Fetches the concept space of a Wikipedia category from the MediaWiki API."""

import asyncio
from collections.abc import Mapping

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from t2s_project.engines.base import Caller, OutOfCalls, Sleep
from t2s_project.engines.protocol import Fetch, redact
from t2s_project.engines.replies import EngineFailure, read_json
from t2s_project.engines.wikipedia import Wikipedia
from t2s_project.errors import InputError, T2SError
from t2s_project.knowledge.cache import cache_path, read_cached, write_cached
from t2s_project.knowledge.concept_space import Article, ConceptSpace
from t2s_project.text.stemming import stemming_for

CATEGORY_DEPTH = 2
MAX_ARTICLES = 2000
MAX_CALLS, MAX_CALLS_WITHOUT_CONTACT = 60, 12  # the second are six seconds apart
CACHE_SECONDS = 30 * 24 * 3600

_SYNONYMS = 12
_SUMMARY, _DESCRIPTION = 600, 100_000  # characters
_SUMMARIES_PER_CALL = 20
_CALLS_PER_CATEGORY = 4
_ARTICLE, _CATEGORY = 0, 14  # namespaces


class _Size(Struct):
    pages: int = 0
    subcats: int = 0
    hidden: bool = False


class _WikiPage(Struct):
    title: str
    ns: int = _ARTICLE
    extract: str = ""
    redirects: list["_WikiPage"] = []
    pageprops: dict[str, object] = {}
    categoryinfo: _Size = field(default_factory=_Size)


class _Query(Struct):
    pages: list[_WikiPage] = []


class _Error(Struct):
    info: str = ""


class _Answer(Struct):
    query: _Query = field(default_factory=_Query)
    following: dict[str, str | int] = field(name="continue", default_factory=dict)
    batchcomplete: bool = False
    error: _Error | None = None


async def fetch_space(
    category: str,
    *,
    api_url: str | None = None,
    fetch: Fetch,
    contact: str | None = None,
    language: str = "en",
    max_articles: int = MAX_ARTICLES,
    sleep: Sleep = asyncio.sleep,
) -> ConceptSpace:
    """The articles under a category, nearest first. With no `api_url`, the language's Wikipedia."""
    name = _category_name(category)
    wiki = Wikipedia(api_url, contact=contact)
    wiki.calls = MAX_CALLS if contact else MAX_CALLS_WITHOUT_CONTACT
    path = cache_path(
        "wikipedia", wiki.endpoint(language), language, name, max_articles, wiki.calls
    )
    if space := read_cached(path, ConceptSpace, max_age=CACHE_SECONDS):
        return space
    try:
        space = await _Walk(wiki, Caller(wiki, fetch, sleep), language, max_articles).space(name)
    except EngineFailure as failure:
        detail = redact(failure.detail, wiki.secrets)
        raise T2SError(f"Cannot read the Wikipedia category {name!r}: {detail}.") from None
    write_cached(path, space)
    return space


class _Walk:
    """Breadth-first, the largest categories of a level first, until the calls run out."""

    def __init__(self, wiki: Wikipedia, caller: Caller, language: str, max_articles: int) -> None:
        self._wiki, self._caller, self._language = wiki, caller, language
        self._max_articles = max_articles
        self._articles: dict[str, Article] = {}
        self._complete = True

    async def space(self, name: str) -> ConceptSpace:
        try:
            await self._walk(name)
        except OutOfCalls:
            self._complete = False
        if not self._articles:
            raise InputError(
                f"The Wikipedia category {name!r} has no articles. Check its spelling and capitals."
            )
        description = await self._description(name)
        await self._add_summaries()
        articles = tuple(self._articles.values())
        return ConceptSpace(name, articles, description, self._language, self._complete)

    async def _walk(self, name: str) -> None:
        level, seen = [f"Category:{name}"], {name}
        for distance in range(CATEGORY_DEPTH + 1):
            below: list[_WikiPage] = []
            for category in level:
                below += await self._visit(category, distance)
            level = []
            for page in sorted(below, key=lambda page: -page.categoryinfo.pages):
                # The prefix is in the wiki's own language.
                if (own := page.title.partition(":")[2]) not in seen:
                    seen.add(own)
                    level.append(page.title)

    async def _visit(self, category: str, distance: int) -> list[_WikiPage]:
        """Take in a category's articles, and return its subcategories."""
        fields = {
            "generator": "categorymembers",
            "gcmtitle": category,
            "gcmnamespace": f"{_ARTICLE}|{_CATEGORY}",
            "gcmlimit": "max",
            "prop": "redirects|pageprops|categoryinfo",
            "rdnamespace": _ARTICLE,
            "rdlimit": "max",
            "ppprop": "disambiguation",
        }
        below: list[_WikiPage] = []
        left_out: set[str] = set()
        following: Mapping[str, str | int] = {}
        for _ in range(_CALLS_PER_CATEGORY):
            # A quarter of the calls is kept for the texts.
            if self._caller.calls_left <= self._wiki.calls // 4:
                raise OutOfCalls
            answer = await self._ask({**fields, **following})
            pages = answer.query.pages
            left_out.update(page.title for page in pages if "disambiguation" in page.pageprops)
            below += filter(_is_subject, pages)
            self._add([p for p in pages if p.ns == _ARTICLE and p.title not in left_out], distance)
            if not (following := answer.following):
                return below
        self._complete = False
        return below

    def _add(self, pages: list[_WikiPage], distance: int) -> None:
        """An article comes again for each category it is in, and for each batch of redirects."""
        for page in pages:
            if page.title not in self._articles and len(self._articles) >= self._max_articles:
                raise OutOfCalls
            article = self._articles.get(page.title) or Article(page.title, distance)
            synonyms = dict.fromkeys([*article.synonyms, *(r.title for r in page.redirects)])
            self._articles[page.title] = replace(article, synonyms=tuple(synonyms)[:_SYNONYMS])

    async def _description(self, name: str) -> str:
        """The text of the article that the category is named for: "Bird" for "Birds"."""
        stems = stemming_for(self._language).rows
        namesakes = (a.title for a in self._articles.values() if stems[a.title] == stems[name])
        fields = {"prop": "extracts|pageprops", "explaintext": 1, "exsectionformat": "plain"}
        title = name if name in self._articles else next(namesakes, name)
        answer = await self._ask({**fields, "titles": title, "redirects": 1})
        texts = (p.extract for p in answer.query.pages if "disambiguation" not in p.pageprops)
        return next(texts, "")[:_DESCRIPTION]

    async def _add_summaries(self) -> None:
        """Those of ambiguous names first: they are needed to choose among the senses."""
        titles = sorted(self._articles, key=lambda title: not title.endswith(")"))
        fields = {"prop": "extracts", "explaintext": 1, "exintro": 1, "exchars": _SUMMARY}
        for start in range(0, len(titles), _SUMMARIES_PER_CALL)[: self._caller.calls_left]:
            batch = "|".join(titles[start : start + _SUMMARIES_PER_CALL])
            for page in (await self._ask({**fields, "titles": batch})).query.pages:
                if article := self._articles.get(page.title):
                    self._articles[page.title] = replace(article, summary=page.extract[:_SUMMARY])

    async def _ask(self, fields: Mapping[str, object]) -> _Answer:
        reply = await self._caller.get(self._wiki.api_query(self._language, fields))
        try:
            answer = msgspec.convert(read_json(reply), _Answer)
        except (msgspec.ValidationError, RecursionError):
            answer = _Answer()
        if answer.error:
            raise EngineFailure("error", answer.error.info.rstrip("."))
        if not (answer.batchcomplete or answer.following):
            raise EngineFailure("error", "the reply is not from a MediaWiki's api.php")
        return answer


def _is_subject(page: _WikiPage) -> bool:
    """Hidden categories serve the wiki's upkeep, and empty ones are not worth a call."""
    size = page.categoryinfo
    return page.ns == _CATEGORY and not size.hidden and size.pages + size.subcats > 0


def _category_name(category: str) -> str:
    name = " ".join(category.replace("_", " ").split())
    if name.lower().startswith("category:"):
        name = name.partition(":")[2].strip()
    if not 0 < len(name) <= 255 or not name.isprintable() or set(name) & set("|#<>[]{}"):
        raise InputError(f"{category[:80]!r} is not the name of a Wikipedia category.")
    return name[0].upper() + name[1:]
