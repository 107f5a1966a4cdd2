"""Another topic for a stored crawl: first in the store, and at the next run in Redis."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from t2s_project.clusters.corrections import carry_answers
from t2s_project.clusters.reanalysis import find_phrases
from t2s_project.config.options import Options
from t2s_project.crawl.collector import Collector
from t2s_project.crawl.fetch.client import Client
from t2s_project.crawl.home import has_store, home_fields
from t2s_project.crawl.topic import LATE_FIELDS, Definition, define, sources
from t2s_project.errors import InputError
from t2s_project.frontier.crawl import DELETED
from t2s_project.frontier.frontier import Frontier
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import unpack
from t2s_project.page.document import Document
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.scoring.topic.model import RIVALS, Topic, terms_of, unpack_topic
from t2s_project.store.locks import crawl_lock
from t2s_project.store.store import Store
from t2s_project.text.embeddings import load_encoder

logger = logging.getLogger(__name__)
_NOTE = "rejudged"
_CHOSEN = "classes", "concepts", "excluded_concepts", "measure", "language"
_EXAMPLES = "like", "unlike", "wikipedia"
_NAMED = 5


class Change(NamedTuple):
    topic: Topic
    sources: dict[str, str] | None = None  # as `Plan.sources`; None if the old ones hold
    notes: tuple[str, ...] = ()  # for the user
    forgets_verdicts: bool = False
    keeps_verdicts: bool = False  # the user says that the subject is the same


class _Pending(msgspec.Struct, frozen=True):
    """What Redis has yet to be told."""

    is_new: bool = False  # in more than its cut-off
    sources: dict[str, str] | None = None


class _DryRun(Exception):
    """Rolls the transaction back."""


async def redefine(
    old: Definition,
    options: Options,
    stored: Mapping[str, Document],
    client: Client | None,
    *,
    keeps_unticked: bool = False,
) -> Change:
    """A query or a topic file replaces what the topic is about. Other options amend it.

    With `keeps_unticked`, an amended query is without the senses and terms that the old one lacks.
    """
    spec, is_whole = old.topic.spec, options.query is not None or bool(options.topic)
    late = {n: getattr(options, n) for n in LATE_FIELDS if getattr(options, n) is not None}
    if options.model:
        load_encoder(options.model)  # a wrong name must fail before the crawl takes it on
    if not (is_whole or any(getattr(options, name) for name in (*_CHOSEN, *_EXAMPLES))):
        late |= {"model": None} if options.model == "" else {}
        return Change(replace(old.topic, spec=replace(spec, **late)))
    kept = () if options.topic else LATE_FIELDS if is_whole else (*LATE_FIELDS, *_CHOSEN, "query")
    inherited = {n: getattr(spec, n) for n in kept if getattr(options, n) in (None, ())}
    topic = (await define(replace(options, **inherited), client, old.knowledge, stored)).topic
    topic = replace(topic, is_language_open=False)
    notes = list(_losses(old.topic, topic))
    is_retyped = (options.query or "").casefold().split() == spec.query.casefold().split()
    if keeps_unticked and is_amended(spec.query, topic.spec.query, spec.language):
        topic, left_out = _without_unticked(topic, old)
        notes += [f"As before, the topic leaves out: {_listed(left_out)}."] if left_out else []
    elif (is_retyped or not is_whole) and not notes and _is_edited(old):
        notes.append("The topic is made from its query again, so edits of its senses are lost.")
    return Change(topic, sources(options), tuple(notes))


def is_amended(old: str, new: str, language: str) -> bool:
    """Whether the new query has a word of the old one.

    >>> is_amended("birds", "a sea bird", "en"), is_amended("the birds", "the cranes", "en")
    (True, False)
    """
    words = Analyzer(language=language).words
    return not set(words(old)).isdisjoint(words(new))


def _without_unticked(topic: Topic, old: Definition) -> tuple[Topic, list[str]]:
    """Less what the old topic lacks of its query's reading; and the names of what that takes."""
    whole = compile_topic(old.topic.spec, old.knowledge)
    kept = {source.name for source in old.topic.sources()}
    sources = {source.name for source in whole.sources() if source.kind in RIVALS} - kept
    terms = set(terms_of(source for source in whole.sources() if source.name in kept))
    terms -= terms_of(old.topic.sources()).keys()
    surface = topic.analyzer(old.knowledge).surface
    names = [s.note or s.name for s in topic.sources() if s.name in sources]
    names += sorted(map(surface, terms & terms_of(topic.sources()).keys()))
    return topic.without(sources, terms) if names else topic, list(dict.fromkeys(names))


def _listed(names: list[str]) -> str:
    rest = len(names) - _NAMED
    return "; ".join(names[:_NAMED]) + f"; and {rest:,} more" * (rest > 0)


def _is_edited(old: Definition) -> bool:
    """Part by part, since an earlier release may have grouped the query's words otherwise."""
    made = {
        part.text: part.sources for part in compile_topic(old.topic.spec, old.knowledge).parts()
    }
    return any(made.get(part.text, part.sources) != part.sources for part in old.topic.parts())


def _losses(old: Topic, new: Topic) -> Iterator[str]:
    def has_category(topic: Topic) -> bool:
        return any(source.kind == "wikipedia" for source in topic.sources())

    lost = {
        "--like and --unlike": old.examples,
        "--wikipedia": has_category(old) and not has_category(new),
        "--class": old.spec.classes and not new.spec.classes,
        "--concept": old.spec.concepts and not new.spec.concepts,
        "--exclude-concept": old.spec.excluded_concepts and not new.spec.excluded_concepts,
    }
    if names := [name for name, is_lost in lost.items() if is_lost]:
        yield f"The earlier {', '.join(names)} no longer count. Repeat those that you want to keep."


@contextmanager
def rejudged(store: Store, crawl: str, change: Change, *, is_dry: bool) -> Iterator[list[str]]:
    """Inside the block the store shows the result. It is one transaction, so a kill leaves none.

    Yields what the user should know of the change.
    """
    from t2s_project.clusters.refile import refile  # its SciPy would delay a crawl's first request

    with crawl_lock(store.data, crawl, "store"), suppress(_DryRun), store.transaction():
        info, new = store.crawl(crawl), change.topic
        old = unpack_topic(info.topic)
        packed, query = msgspec.msgpack.encode(new), new.spec.query or info.query
        knowledge, notes = unpack(info.knowledge), list(change.notes)
        notes += carry_answers(
            store, crawl, knowledge, new, keep=change.keeps_verdicts, forget=change.forgets_verdicts
        )
        store.save_crawl(replace(info, topic=packed, query=query))
        find_phrases(store, crawl, knowledge, old, new)
        is_new = replace(old, spec=replace(old.spec, threshold=new.spec.threshold)) != new
        refile(store, crawl, refit="all" if is_new or old == new else None)
        earlier = _pending(store, crawl) or _Pending()
        made_from = earlier.sources if change.sources is None else change.sources
        pending = _Pending(earlier.is_new or is_new, made_from)
        store.save_note(crawl, _NOTE, msgspec.json.encode(pending))
        yield notes
        if is_dry:
            raise _DryRun


def pass_on(frontier: Frontier, data: Path) -> dict[str, str] | None:
    """Give Redis the store's topic. Returns the topic's sources, if they have changed.

    The queued links were scored for the old topic. So for a new one the crawl is deleted from
    Redis, and the run that follows rebuilds it from the stored pages.
    """
    if not has_store(data):
        return None
    with Store.open(data) as store:
        if (pending := _pending(store, frontier.name)) is None:
            return None
        if frontier.attach() and frontier.id != DELETED:
            if frontier.state().home != home_fields(data)[0]:
                return None
            if frontier.status().workers:
                raise InputError(
                    "The crawl has a new topic, but workers follow the old one. Run `t2s stop`."
                )
            Collector(frontier, data).collect(store)
            if not pending.is_new:
                frontier.replace_topic(store.crawl(frontier.name).topic)
                frontier.recount_on_topic(store.counts(frontier.name).wanted)
                return pending.sources
        if frontier.id:
            logger.info("The crawl has a new topic, so its links are ranked again.")
            frontier.delete()
        return pending.sources


def passed_on(data: Path, crawl: str) -> None:
    with Store.open(data) as store:
        if _pending(store, crawl):
            store.save_note(crawl, _NOTE, b"")


def _pending(store: Store, crawl: str) -> _Pending | None:
    note = store.note(crawl, _NOTE)
    return msgspec.json.decode(note, type=_Pending) if note else None
