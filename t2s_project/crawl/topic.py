"""From a user's options to a crawl's knowledge and compiled topic."""

from __future__ import annotations

import asyncio
import hashlib
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from t2s_project.config.options import Options, flag
from t2s_project.config.spec import TopicSpec
from t2s_project.engines.protocol import FetchError
from t2s_project.errors import InputError, T2SError
from t2s_project.knowledge import load
from t2s_project.knowledge.concept_space import ConceptSpace
from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.readers import source
from t2s_project.page.document import Document, PageError
from t2s_project.page.parse import parse_page, read_file
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.scoring.topic.file import read_topic
from t2s_project.scoring.topic.model import Topic, unpack_topic
from t2s_project.text.languages import check_language, could_be_in, is_short, query_language

if TYPE_CHECKING:  # Scrapy is slow to import, and most topics need no network
    from t2s_project.crawl.fetch.client import Client

logger = logging.getLogger(__name__)
_SPEC_FIELDS = [
    name for name in TopicSpec.__struct_fields__ if name not in ("query", "language", "literal")
]
_RDF_TYPES = "text/turtle, application/rdf+xml, application/ld+json, application/owl+xml, */*;q=0.1"
LATE_FIELDS = ("strategy", "threshold", "adapt", "model")


class Definition(NamedTuple):
    """What a crawl is about."""

    knowledge: Knowledge
    topic: Topic

    def in_language(self, language: str) -> Definition:
        """With its language settled: as that of a page, if the query could be in it."""
        spec = self.topic.spec
        if language != spec.language and could_be_in(spec.query, language, spec.language):
            with suppress(InputError):  # there, its words may be only grammar
                return self._replace(
                    topic=compile_topic(replace(spec, language=language), self.knowledge)
                )
        return self._replace(topic=replace(self.topic, is_language_open=False))

    def packed(self) -> tuple[bytes, bytes]:
        """The topic and the knowledge, as Redis and the store keep them."""
        return msgspec.msgpack.encode(self.topic), load.pack(self.knowledge)


def unpacked(topic: bytes, knowledge: bytes) -> Definition:
    """The inverse of `Definition.packed`."""
    return Definition(load.unpack(knowledge), unpack_topic(topic))


def named_urls(options: Options) -> list[str]:
    """The URLs that defining the topic will fetch from."""
    texts = (*options.like, *options.unlike, options.wikipedia_api or "")
    return [text for text in texts if _is_url(text)]


def needs_network(options: Options) -> bool:
    return bool(options.wikipedia or options.fetch_imports or named_urls(options))


async def define(
    options: Options,
    client: Client | None,
    knowledge: Knowledge | None = None,
    stored: Mapping[str, Document] = {},
) -> Definition:
    """Compile the topic. Examples that are `stored` need no client."""
    knowledge = knowledge or await read_knowledge(options, client)
    if options.topic:
        return Definition(knowledge, _from_file(options, Path(options.topic), knowledge))
    query = (options.query or "").strip()
    language = check_language(options.language) if options.language else query_language(query)
    topic = await asyncio.to_thread(
        compile_topic,
        TopicSpec(query=query, language=language, **_given(options)),
        knowledge,
        like=await _examples(options.like, client, stored),
        unlike=await _examples(options.unlike, client, stored),
        space=await _space(options, language, client),
    )
    is_said = options.language or options.like or options.unlike or options.wikipedia
    return Definition(knowledge, replace(topic, is_language_open=is_short(query) and not is_said))


def sources(options: Options) -> dict[str, str]:
    """The inputs that a compiled topic does not show, for telling when a node contradicts it."""
    found = {name: " ".join(sorted(getattr(options, name))) for name in ("like", "unlike")}
    found["wikipedia"] = options.wikipedia or ""
    if options.topic:
        found["topic"] = Path(options.topic).read_text(errors="replace")
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in found.items() if text}


def check_agreement(
    options: Options,
    name: str,
    crawl: Definition,
    made_from: dict[str, str],
    given: Knowledge | None,
) -> None:
    """Raise InputError if an option that was given says otherwise than the crawl does.

    `given` is the knowledge that the options name.
    """
    clashes = _clashes(options, crawl.topic.spec)
    clashes += [f"--{key}" for key, mark in sources(options).items() if made_from.get(key) != mark]
    if (options.taxonomy or options.ontology) and given and not _is_same(given, crawl.knowledge):
        clashes.append("taxonomy or ontology")
    if clashes:
        raise InputError(
            f"The crawl {name!r} was started with another {' and '.join(clashes)}. Leave that out "
            "to join it, or start a new crawl under another name with --crawl."
        )


def _is_same(one: Knowledge, other: Knowledge) -> bool:
    return (one.classes, one.concepts) == (other.classes, other.concepts)


def _from_file(options: Options, path: Path, knowledge: Knowledge) -> Topic:
    """The topic of a file, with those options applied that need no compiling."""
    topic = read_topic(path, knowledge)
    late = {name: value for name, value in _given(options).items() if name in LATE_FIELDS}
    topic = replace(topic, spec=replace(topic.spec, **late))
    made_from = [f"--{name}" for name in sources(options) if name != "topic"]
    if clashes := _clashes(options, topic.spec) + made_from:
        raise InputError(f"{path} sets the whole topic, so leave out the {' and '.join(clashes)}.")
    return topic


def _clashes(options: Options, spec: TopicSpec) -> list[str]:
    given = _given(options)
    if options.language:
        given["language"] = check_language(options.language)
    clashes = [
        f"{flag(field)} (it has {getattr(spec, field) or 'the default'})"
        for field, value in given.items()
        if value != getattr(spec, field)
    ]
    if options.query and options.query.casefold().split() != spec.query.casefold().split():
        clashes.insert(0, f"query (it has {spec.query!r})")
    return clashes


def _given(options: Options) -> dict[str, Any]:
    values = {name: getattr(options, name, None) for name in _SPEC_FIELDS}
    return {name: value for name, value in values.items() if value not in (None, ())}


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


async def read_knowledge(options: Options, client: Client | None) -> Knowledge:
    """The taxonomy and the ontologies. The client downloads their imports, if that is asked."""
    loop = asyncio.get_running_loop()

    def download(client: Client, url: str, is_named: bool) -> bytes:
        fetching = client.file(url, _RDF_TYPES, source.MAX_BYTES, is_named=is_named)
        try:
            return asyncio.run_coroutine_threadsafe(fetching, loop).result()
        except FetchError as error:
            raise InputError(f"cannot fetch {url}: {error}") from None

    return await asyncio.to_thread(
        load.load_knowledge,
        Path(options.taxonomy) if options.taxonomy else None,
        [Path(name) for name in options.ontology],
        fetch=partial(download, client) if client and options.fetch_imports else None,
        warn=logger.warning,
    )


async def _examples(
    places: Sequence[str], client: Client | None, stored: Mapping[str, Document]
) -> list[Document]:
    documents = []
    for place in places:
        try:
            if place in stored:
                documents.append(stored[place])
            elif client and _is_url(place):
                page = await client.page(place)
                documents.append(parse_page(page.url, page.body, page.headers))
            else:
                documents.append(read_file(Path(place)))
        except FetchError as error:
            raise T2SError(f"The example {place} cannot be fetched: {error}") from None
        except PageError as error:
            raise InputError(f"The example {place} cannot be read: {error}") from None
    return documents


async def _space(options: Options, language: str, client: Client | None) -> ConceptSpace | None:
    if not (options.wikipedia and client):
        return None
    from t2s_project.engines.wikipedia_space import fetch_space

    logger.info("Reading the category %s from the wiki.", options.wikipedia)
    space = await fetch_space(
        options.wikipedia,
        api_url=options.wikipedia_api,
        fetch=client.call,
        contact=options.contact,
        language=language,
    )
    if not space.complete:
        logger.info("The category is large: the topic is made from a part of it.")
    return space
