"""Relevance feedback: corrections, files of them, their undoing, and what they do to the feeds.

All their state is in the store.
"""

import json
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from heapq import nlargest, nsmallest
from typing import NamedTuple

from msgspec import Struct

from t2s_project.clusters.corrections import answers_of, find_cluster, known_clusters
from t2s_project.errors import InputError, blaming
from t2s_project.knowledge.readers import rows as tabular
from t2s_project.knowledge.readers.source import SourceFile
from t2s_project.reports.draw import Draw, Estimate
from t2s_project.service.corpus import ClassPath, StoredCorpus, UnknownCluster, digest
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Correction, Page
from t2s_project.store.results import Results, has_divisions

Places = dict[int, ClassPath | None]  # by page: its cluster in the feeds, or None outside them

_CLEAREST = 5
_YES = frozenset("true yes y 1 1.0 on on-topic wahr vrai verdadero ja oui sí si".split())
_NO = frozenset("false no n 0 0.0 off off-topic falsch faux falso nein non".split())
_FIELDS = "url", "on topic", "cluster"


class AnswerLine(NamedTuple):
    line: int
    url: str
    on_topic: bool | None
    cluster: str | None


class FeedDiff(Struct, frozen=True):
    """The examples are the clearest cases."""

    wanted: int  # the pages in the feeds afterwards
    came_in: int
    went_out: int
    moved: int
    examples_in: list[Page]
    examples_out: list[Page]
    examples_moved: list[Page]
    moved_from: list[ClassPath]  # of those examples


class CorrectionResult(NamedTuple):
    said: list[Correction]  # what was stored, or withdrawn
    changes: FeedDiff  # `moved` counts the other pages only
    new_clusters: Container[ClassPath] = ()
    by_model: Container[str] = ()  # the URLs whose withdrawn answer was a model's


class _LastCorrection(Struct, frozen=True):
    pages: set[int]
    answers: str  # a digest of the topic and all corrections, right after it
    others: FeedDiff


def correct(
    corpus: StoredCorpus,
    entries: Sequence[AnswerLine],
    source: SourceFile | None = None,
    may_create: bool = True,
) -> CorrectionResult:
    """Store all of them or none, and let the other pages follow. `source` is their file."""
    store, crawl, said, verdicts = corpus.store, corpus.crawl, [], dict[str, bool]()
    known = known_clusters(store, crawl) if any(e.cluster is not None for e in entries) else set()
    for line, url, on_topic, cluster in entries:
        try:
            page = corpus.page_at(url)
            with blaming("cluster"):
                path = None if cluster is None else find_cluster(cluster, known)
            if path and not (may_create or path in known):
                raise UnknownCluster(path, known)
            if on_topic is not None and verdicts.setdefault(page.url, on_topic) != on_topic:
                raise InputError(f"An earlier line says the opposite of {page.url}.")
        except InputError as error:
            raise source.error(str(error), line) if source else error from None
        if source and on_topic is not None and path == page.placement.path:
            path = None  # a page record with its verdict edited; the cluster is only repeated
        said.append(Correction(page.url, path, on_topic))
    with following(corpus, may_file=not is_provisional(corpus)) as former:
        for correction in said:
            store.correct(crawl, correction)
    new = {c.path for c in said if c.path and c.path not in known}
    return CorrectionResult(said, _note_changes(corpus, said, former), new)


def forget(corpus: StoredCorpus, urls: Sequence[str]) -> CorrectionResult:
    """Withdraw the user's word on these pages, or else a model's. All is then as before it."""
    store, crawl, by_model = corpus.store, corpus.crawl, set()
    pages = {(page.duplicate_of or page.url): page for page in map(corpus.page_at, urls)}.values()
    has_results = all(Results(store, crawl).has(page.id) for page in pages)
    with following(corpus, may_file=not (has_results and is_provisional(corpus))) as former:
        for page in pages:
            if not store.forget_correction(crawl, page.url):
                if not ModelAnswers(store, crawl).set(page.url, None):
                    raise InputError(f"The crawl {crawl!r} has no correction of {page.url}.")
                by_model.add(page.url)
    said = [Correction(page.url) for page in pages]
    return CorrectionResult(said, _note_changes(corpus, said, former), by_model=by_model)


def correction_of(corpus: StoredCorpus, page: Page) -> Correction | None:
    """What the user has said of it, or of a copy."""
    said = corpus.store.correction(page)
    return None if said == Correction(page.url) else said


def has_verdicts(corpus: StoredCorpus) -> bool:
    return any(said.on_topic is not None for said in corpus.store.corrections(corpus.crawl))


def other_changes(corpus: StoredCorpus, page: Page) -> FeedDiff | None:
    """What else this page's correction or its undoing has changed, if that was the latest."""
    last = corpus.note("last correction", _LastCorrection)
    return last.others if last and page.id in last.pages and last.answers == _all(corpus) else None


def quality(corpus: StoredCorpus) -> tuple[dict[str, int], Estimate | None]:
    """How often a person and a model have answered, and what that shows of the feeds."""
    answers = answers_of(corpus.store, corpus.crawl)
    by_model = sum(said.by_model for said in answers.values())
    estimate = Draw(corpus.store, corpus.crawl, corpus.cut_off).estimate() if answers else None
    return {"person": len(answers) - by_model, "model": by_model}, estimate


def is_provisional(corpus: StoredCorpus) -> bool:
    """Whether it is as 0.1.0 has left it, so that a final filing would move many pages."""
    store, crawl = corpus.store, corpus.crawl
    return not has_divisions(store, crawl) and bool(Results(store, crawl).missing())


@contextmanager
def following(corpus: StoredCorpus, may_file: bool = True) -> Iterator[Places]:
    """All pages follow the block's answers. Then what it yields has the former places of those.

    A running crawl stores nothing meanwhile, so that every change is the answers' doing.
    """
    from t2s_project.clusters.refile import follow_answers  # its SciPy is slow to import

    store, crawl, former = corpus.store, corpus.crawl, Places()
    with crawl_lock(store.data, crawl, "store"):
        before = store.feed_clusters(crawl)
        # One transaction, unless pages may have to be filed: other crawls could not wait for that.
        with nullcontext() if Results(store, crawl).unfiled() else store.transaction():
            with store.transaction():
                yield former
            follow_answers(store, crawl, may_file=may_file)
        former |= former_places(corpus, before)


def former_places(corpus: StoredCorpus, before: dict[int, ClassPath]) -> Places:
    """Of the pages whose places now differ from those in the feeds as they were."""
    now = corpus.store.feed_clusters(corpus.crawl)
    return {page: before.get(page) for page, _ in before.items() ^ now.items()}


def feed_changes(corpus: StoredCorpus, former: Places, unmoved: Container[int] = ()) -> FeedDiff:
    """Of the pages whose former places are given. The `unmoved` count only if they came or went."""
    now, page = corpus.store.feed_clusters(corpus.crawl), corpus.store.page
    came = [n for n in sorted(former) if n in now and not former[n]]
    went = [n for n in sorted(former) if n not in now and former[n]]
    moved = {
        n: was
        for n, was in sorted(former.items())
        if was and now.get(n, was) != was and n not in unmoved
    }
    return FeedDiff(
        len(now),
        len(came),
        len(went),
        len(moved),
        nlargest(_CLEAREST, map(page, came), key=lambda each: each.relevance),
        nsmallest(_CLEAREST, map(page, went), key=lambda each: each.relevance),
        [page(n) for n in list(moved)[:_CLEAREST]],
        list(moved.values())[:_CLEAREST],
    )


def _note_changes(corpus: StoredCorpus, said: list[Correction], former: Places) -> FeedDiff:
    own = {copy.id for c in said for copy in corpus.store.with_copies(corpus.page_at(c.url))}
    others = feed_changes(corpus, {n: was for n, was in former.items() if n not in own})
    corpus.save_note("last correction", _LastCorrection(own, _all(corpus), others))
    return feed_changes(corpus, former, own)


def _all(corpus: StoredCorpus) -> str:
    return digest(corpus.store.crawl(corpus.crawl).topic, *corpus.store.corrections(corpus.crawl))


def read_answers(source: SourceFile) -> list[AnswerLine]:
    """JSON lines or a table. A row that leaves both fields open is passed over."""
    is_json = any(text.lstrip().startswith(("{", "[")) for _, text in source.lines()[:1])
    entries = [_entry(source, *row) for row in (_objects if is_json else _rows)(source)]
    if not (answered := [e for e in entries if e.on_topic is not None or e.cluster]):
        raise source.error("no answers: each needs a url, and on_topic or cluster")
    return answered


def _objects(source: SourceFile) -> Iterator[tuple[int, dict[str, object]]]:
    for line, text in source.lines():
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise source.error("not JSON lines: each line must be one whole object", line)
        names = tabular.names(tabular.TableRow(line, list(found)))
        yield line, dict(zip(names, found.values(), strict=True))


def _rows(source: SourceFile) -> Iterator[tuple[int, dict[str, object]]]:
    def is_header(names: list[str]) -> bool:
        return "url" in names and not {"on topic", "cluster"}.isdisjoint(names)

    delimiter = tabular.header_delimiter(source, is_header)
    rows = tabular.read_rows(source, delimiter) if delimiter else []
    if (top := tabular.find_header(rows, is_header)) is None:
        raise source.error("no header with the columns url, and on_topic or cluster")
    names = tabular.names(rows[top])
    if twice := [name for name in _FIELDS if names.count(name) > 1]:
        raise source.error(f"two columns are headed {twice[0]}", rows[top].line)
    for row in rows[top + 1 :]:
        if any(row.cells[len(names) :]):
            raise source.error("more cells than the header has; put quotes round the url", row.line)
        if tabular.names(row) != names:
            yield row.line, {name: row.get(column) for column, name in enumerate(names)}


def _entry(source: SourceFile, line: int, fields: dict[str, object]) -> AnswerLine:
    url, said, cluster = ("" if fields.get(n) is None else str(fields[n]).strip() for n in _FIELDS)
    word = said.lower().replace(" ", "-").replace("_", "-")
    if word and word not in _YES | _NO:
        raise source.error(f"on_topic must be true or false, yes or no; not {said[:40]!r}", line)
    if not url and (word or cluster):
        raise source.error("an answer without a url", line)
    return AnswerLine(line, url, word in _YES if word else None, cluster or None)
