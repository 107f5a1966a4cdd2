"""Brings what an earlier release has stored up to date. It is imported only when there is some.

Releases up to 0.2.0 made other terms of some words. So each crawl's topic is translated, and its
pages get their terms and fingerprints again from their text, and a kind. Any step may be repeated
after a kill. The store's tables are migrated before this, by `store/schema.py`.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from msgspec import convert, msgpack
from msgspec.structs import replace

from t2s_project.clusters.reanalysis import TermReader
from t2s_project.config.settings import OWN
from t2s_project.config.spec import TopicSpec
from t2s_project.errors import InputError, T2SError
from t2s_project.frontier.crawl import LAYOUT, SharedCrawl
from t2s_project.knowledge.load import unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document, PageError, PageKind, page_kind
from t2s_project.page.parse import html_page
from t2s_project.scoring.scorer import link_ranking
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.scoring.topic.file import CONTEXT, named_source
from t2s_project.scoring.topic.model import RIVALS, Part, Source, Topic, unpack_topic
from t2s_project.scoring.topic.summary import top_terms
from t2s_project.scoring.topic.widener import Widener
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Page, Response
from t2s_project.store.records import Record, pack_terms, unpack_body, unpack_text
from t2s_project.store.rights import read_stored_pages
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import fingerprint
from t2s_project.text.languages import check_language
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.stemming import SPLIT_LANGUAGES, stemming_for

logger = logging.getLogger(__name__)
Value = TypeVar("Value")

_NOTE = "upgrade"  # of a crawl that is not up to date: the id of the last page that is
_BATCH = 500
_STILL_RUNNING = (
    "Workers of an earlier release of T2S are running the crawl {!r}. "
    "Stop them, wait 15 seconds, and try again."
)
_OLD_TEXTS = (
    "The pages of %r have the text that an earlier release has read. `t2s recluster --reread` "
    "leaves out sites' templates and finds text in scripts, but undoes pipelines' edits."
)
_FAILURES = {
    b"method": b"skipped: it acts, by its method",
    b"acts": b"skipped: it acts, by ",
    b"final": b"HTTP 410|set aside|type ",
    b"objection": rb".*(\(see --allow-private\)|outside the scope|excluded|beyond --max-depth)$",
    b"failed": b"",
}
# English words that were taken for inflections, with the terms that they had.
_WERE_INFLECTIONS = {
    "seed": "see", "flatter": "flat", "hinder": "hind", "cola": "colon", "dolmen": "dolman",
    "hypochondria": "hypochondrium", "lei": "leu", "limen": "liman", "shambles": "shambl",
    "stamina": "stamen", "vela": "velum",
} | {
    word: word[:-1]
    for word in """anus argos bellows billings bollocks cebus ceres cornus danaus dumas isis pants
    pliers poitiers summons taos withers""".split()
}  # fmt: skip


def upgrade_store(store: Store) -> None:
    for crawl in store.crawl_names():
        if store.note(crawl, _NOTE):
            with _alone(store, crawl):
                _upgrade_stored_crawl(store, crawl)


@contextmanager
def _alone(store: Store, crawl: str) -> Iterator[None]:
    """Of a read-only store, each process upgrades a temporary copy."""
    if store.database.is_read_only:
        store.database.row("PRAGMA query_only = FALSE")
        yield
        store.database.row("PRAGMA query_only = TRUE")
        return
    with crawl_lock(store.data, crawl, "store"):
        with crawl_lock(store.data, crawl, "run", wait=False) as is_idle:
            if not is_idle and store.note(crawl, _NOTE):
                raise T2SError(_STILL_RUNNING.format(crawl))
        yield


def _upgrade_stored_crawl(store: Store, crawl: str) -> None:
    if not store.note(crawl, _NOTE):  # another process was quicker
        return
    info = store.crawl(crawl)
    knowledge, old = unpack(info.knowledge), unpack_topic(info.topic)
    _upgrade_pages(store, crawl, TermReader(store, crawl, knowledge, old.analyzer(knowledge)))
    read_stored_pages(store, crawl)
    new = upgraded_topic(old, knowledge)
    learned = info.learned if _own_terms(old) == _own_terms(new) else b""
    with store.transaction():
        store.save_crawl(replace(info, topic=msgpack.encode(new), learned=learned))
        store.mark_chosen(crawl)
        if grown := store.note(crawl, "grown by answers"):  # format 3 kept these apart
            store.save_note(crawl, "grown", grown)
        notes = f"{_NOTE}:{crawl}", f"grown by answers:{crawl}"
        store.database.row("DELETE FROM facts WHERE name IN (?, ?)", notes)
    logger.warning(_OLD_TEXTS, crawl)


def _upgrade_pages(store: Store, crawl: str, reader: TermReader) -> None:
    """Their terms, kinds and fingerprints. An empty one stays: its page was short, or a shell."""
    sql = """SELECT id, fingerprint IS NOT x'' FROM pages LEFT JOIN fingerprints ON page = id
        WHERE crawl = ? AND id > ?"""
    done = int(store.note(crawl, _NOTE))
    pages = sorted(store.database.rows(sql, (store.crawl_id(crawl), done)))
    if len(pages) > _BATCH:
        logger.warning("Upgrading the %s pages of %r, once.", f"{len(pages):,}", crawl)
    for start in range(0, len(pages), _BATCH):
        terms, marks, kinds = [], [], []
        for number, needs_mark in pages[start : start + _BATCH]:
            with suppress(T2SError):  # a damaged page must not lock the user out of the others
                text, response = store.text(number), store.response(number)
                packed, mark = _analysed(reader, page := store.page(number), text, response)
                kinds.append((number, _kind(page, text, response)))
                terms.append((number, packed))
                marks.append((number, mark if needs_mark else b""))
        with store.transaction():
            store.replace_terms(crawl, terms)
            store.replace_fingerprints(marks)
            store.set_kinds(crawl, (row for row in kinds if row[1] != "article"))
            store.save_note(crawl, _NOTE, b"%d" % number)


def upgrade_records(store: Store, crawl: str, records: Sequence[Record]) -> None:
    """Give new terms, kinds and fingerprints to pages that an earlier release has left in Redis."""
    info = store.crawl(crawl)
    knowledge, topic = unpack(info.knowledge), unpack_topic(info.topic)
    reader = TermReader(store, crawl, knowledge, topic.analyzer(knowledge))
    for record in records:
        with suppress(T2SError):
            text = unpack_text(record.text)
            response = Response(record.headers, unpack_body(record.body))
            record.terms, mark = _analysed(reader, record, text, response)
            record.kind = _kind(record, text, response)
            record.fingerprint = b"" if record.fingerprint == b"" else mark


def _kind(page: Page | Record, text: str, response: Response) -> PageKind:
    parsed = None
    if "html" in page.media_type:
        with suppress(PageError):
            parsed = html_page(page.url, response.body, response.headers)
    return page_kind(page.title, text, parsed.form() if parsed else "article")


def _analysed(
    reader: TermReader, page: Page | Record, text: str, response: Response
) -> tuple[bytes, bytes]:
    """Its terms and its fingerprint, packed."""
    terms = reader.of_parts(page, text, response)
    document = Document(url=page.url, title=page.title, text=text)
    return pack_terms(terms), fingerprint(document, terms).packed


def upgrade_shared_crawl(crawl: SharedCrawl) -> None:
    """Its new layout keeps an earlier release's workers out."""
    old = unpack_topic(crawl.blob("topic"))
    _migrate(crawl, old.spec)
    new = upgraded_topic(old, unpack(crawl.blob("knowledge")))
    if _own_terms(old) != _own_terms(new):  # it has learned from pages on something else
        crawl.publish(b"", crawl.state().learned, len(crawl.samples()), pages=0)
    crawl.replace_topic(msgpack.encode(new))
    _code_failures(crawl)
    _run(crawl, "set", fields={"layout": LAYOUT})


def _migrate(crawl: SharedCrawl, spec: TopicSpec) -> None:
    """The keys' names, and the links' features and weights."""
    new = {"ranking": link_ranking(spec).decode(), "outage_wait": 1000 * OWN["T2S_OUTAGE_WAIT"][0]}
    cursor = None
    while cursor != "0":
        if not (cursor := _run(crawl, "migrate", cursor=cursor or "0", **new)):
            raise T2SError(_STILL_RUNNING.format(crawl.name))


def _code_failures(crawl: SharedCrawl) -> None:
    """Layout 2 told failures apart by their words."""
    key, cursor = f"{crawl.prefix}failed", None
    while cursor != 0:
        cursor, found = crawl.server.command("HSCAN", key, cursor or 0, "COUNT", _BATCH)
        for url, reason in found.items():
            if not re.match(rb"[a-z]+\t", reason):
                code = next(code for code, words in _FAILURES.items() if re.match(words, reason))
                crawl.server.command("HSET", key, url, b"%b\t%b" % (code, reason))


def _run(crawl: SharedCrawl, operation: str, **arguments: Any) -> Any:
    return crawl.server.run(operation, crawl=(crawl.prefix, crawl.id), **arguments)


def upgraded_topic(topic: Topic, knowledge: Knowledge) -> Topic:
    """With today's terms. Its parts, its weights and the user's edits stay."""
    new = _Translator(topic, knowledge).topic()
    if _own_terms(new) == _own_terms(topic):
        return new
    # The query's old terms may have named classes and concepts that its words do not.
    with suppress(InputError):  # `recluster` may have taken its --class away
        chosen = (source for part in topic.parts() if part.settled for source in part.sources)
        meant = {s.name for s in (*compile_topic(topic.spec, knowledge).sources(), *chosen)}
        return new.without(
            {s.name for s in new.sources() if s.kind in ("class", "concept")} - meant
        )
    return new


def _was_inflection(term: str) -> bool:
    """Then a topic may lack it, though the user has not deleted it: "see" seldom meant a seed."""
    return not _WERE_INFLECTIONS.keys().isdisjoint(term.split("_"))


def _own_terms(topic: Topic) -> set[str]:
    return {term for source in topic.sources() if source.kind == "word" for term in source.names}


def upgrade_topic_file(content: dict[str, Any], knowledge: Knowledge) -> None:
    """Change the tables of a valid topic file that an earlier release has saved."""
    content["topic"].setdefault("literal", True)  # 0.1.0 read every query so
    spec = convert(content["topic"], TopicSpec)
    spec = replace(spec, language=check_language(spec.language))
    change, tables = _Change(spec.language), content.get("parts", {})
    for table, name in ("examples", "weights"), ("wikipedia", "terms"):
        if name in content.get(table, ()):
            content[table][name] = change.spread(content[table][name])
    try:
        topic = compile_topic(spec, knowledge)
    except InputError:  # it has no query, or reading it will say what is wrong
        return
    analyzer, parts = topic.analyzer(knowledge), {p.text: p.sources for p in topic.parts()}
    for text, sources in (parts | {CONTEXT: topic.context}).items():
        # A top term that the file lacks would count as deleted.
        top = top_terms(sources, analyzer, content["listed"])
        listed = tables.get(text, {}).get("terms", {})
        spellings = {analyzer.term(spelling): spelling for spelling in listed}
        weights = change.to(top, {term: listed[text] for term, text in spellings.items()})
        weights = {term: top[term] for term in filter(_was_inflection, top)} | weights
        for term in spellings.keys() - weights.keys():
            del listed[spellings[term]]
        listed |= {analyzer.surface(t): w for t, w in weights.items() if t not in spellings}


class _Translator:
    """Finds the words behind a topic's terms: in its phrases, or by widening a source again."""

    def __init__(self, topic: Topic, knowledge: Knowledge) -> None:
        self._old, self._analyzer = topic, topic.analyzer(knowledge)
        self._change = _Change(topic.spec.language)
        self._widener = Widener(replace(topic.spec, query=""), knowledge)
        self._typed = set(map(self._analyzer.term, topic.phrases))
        self._phrases = {term for term in self._typed if "_" in term}

    def topic(self) -> Topic:
        old, examples = self._old, self._old.examples
        return replace(
            old,
            alternatives=tuple(tuple(map(self._part, row)) for row in old.alternatives),
            context=tuple(map(self._source, old.context)),
            excluded=tuple(map(self._source, old.excluded)),
            examples=examples and replace(examples, weights=self._change.spread(examples.weights)),
        )

    def _part(self, old: Part) -> Part:
        sources, rarity = tuple(map(self._source, old.sources)), old.rarity
        if sources[0].kind == "word" and sources[0].names != old.sources[0].names:
            rarity = max(map(self._analyzer.rarity, sources[0].names))
        pairs = tuple(self._change.to(self._phrases, dict.fromkeys(old.pairs)))
        ruled_out = tuple(map(self._source, old.ruled_out))
        return replace(old, rarity=rarity, sources=sources, pairs=pairs, ruled_out=ruled_out)

    def _source(self, old: Source) -> Source:
        change, analyzer = self._change, self._analyzer
        if old.kind == "word":
            terms = {*self._phrases, own := analyzer.term(old.name), *analyzer.words(old.name)}
            names = change.to(terms, old.names)
            if not terms.issuperset(names):  # a rare word may have another stem
                names[own] = 1.0
            return replace(old, names=names, cues=change.to(terms, old.cues))
        if old.kind == "terms":
            return replace(old, names=change.to(self._typed, old.names))
        if old.kind in RIVALS:
            with suppress(InputError):
                new = named_source(old.kind, old.name, self._widener)
                names, cues = change.merged(old.names, new.names), change.merged(old.cues, new.cues)
                return replace(old, names=names, cues=cues, signs=new.signs)
        names = change.spread(old.names, self._phrases)
        return replace(old, names=names, cues=change.spread(old.cues))


class _Change:
    """How the terms of one language have changed: some were split, and some were joined."""

    def __init__(self, language: str) -> None:
        self._stemming = stemming = stemming_for(language)
        self._split = _WERE_INFLECTIONS if language == "en" else {}
        if language in SPLIT_LANGUAGES:
            self._split = {t: stemming.snowball_stem(t) for t in stemming.exceptions.values()}

    def to(self, terms: Iterable[str], old: Mapping[str, Value]) -> dict[str, Value]:
        """Each old term as those of today's terms that have come from it."""
        heirs = defaultdict(list)
        for term in sorted(terms):
            heirs[self._root(term)].append(term)
        return {new: old[term] for term in old for new in heirs.get(self._root(term), [term])}

    def spread(self, old: Mapping[str, float], phrases: Iterable[str] = ()) -> dict[str, float]:
        """Where the words behind the terms are unknown, a term stands for all that it stood for."""
        return self.to({*map(self._root, old), *self._split, *phrases}, old)

    def merged(self, old: Mapping[str, float], new: Mapping[str, float]) -> dict[str, float]:
        """The old terms, but the new ones where they have changed, unless the user deleted them."""
        changed = {root for term in (*old, *new) if (root := self._root(term)) != term}
        kept = set(map(self._root, old))
        kept.update(map(self._root, filter(_was_inflection, new)))
        found = {term: weight for term, weight in old.items() if self._root(term) not in changed}
        return found | {t: weight for t, weight in new.items() if self._root(t) in changed & kept}

    def _root(self, term: str) -> str:
        """What an old term and the new ones for the same words have in common."""
        return "_".join(self._split.get(stem) or self._joined(stem) for stem in term.split("_"))

    def _joined(self, stem: str) -> str:
        if self._stemming.language != "en" or load_lexicon().surface(stem):
            return stem
        is_degree = stem.endswith(("er", "est")) and stem in self._stemming.exceptions
        return self._stemming.stems(stem)[0] if is_degree or stem.endswith("ogist") else stem
