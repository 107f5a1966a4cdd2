"""Another topic or cut-off for a stored crawl. No page is fetched again."""

import asyncio
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from t2s_project.config.options import Options
from t2s_project.crawl.rejudge import Change, redefine, rejudged
from t2s_project.crawl.topic import Definition, named_urls, unpacked
from t2s_project.errors import InputError, blaming
from t2s_project.page.document import Document
from t2s_project.page.urls import canonical_url
from t2s_project.service.corpus import StoredCorpus, digest
from t2s_project.service.feedback import FeedDiff, feed_changes, former_places
from t2s_project.service.fetching import standalone_fetch
from t2s_project.store.locks import crawl_lock, while_idle

QUICK_PAGES = 2000  # more may hold the store's write lock for longer than a crawl waits


class Rejudged(NamedTuple):
    definition: Definition  # before any senses or terms were taken from it
    notes: list[str]
    changes: FeedDiff
    dry_run: bool
    preview: str  # names this change to the crawl as it was


def rejudge(
    corpus: StoredCorpus,
    options: Options,
    *,
    without_sources: Collection[str] = (),
    without_terms: Collection[str] = (),
    keeps_unticked: bool = False,
    keep_verdicts: bool = False,
    forget_verdicts: bool = False,
    dry_run: bool = False,
    preview: str | None = None,
) -> Rejudged:
    """With a `preview` that is out of date, it is a dry run."""
    if keep_verdicts and forget_verdicts:
        raise InputError("The verdicts cannot be both kept and withdrawn.", "keep_verdicts")
    store, crawl = corpus.store, corpus.crawl
    with while_idle(store.data, crawl):
        if corpus.counts().pages > QUICK_PAGES:
            _require_others_idle(corpus)
        whole, change = redefined(corpus, options, keeps_unticked)
        if without_sources or without_terms:
            with blaming("query"):
                change = change._replace(topic=change.topic.without(without_sources, without_terms))
        change = change._replace(forgets_verdicts=forget_verdicts, keeps_verdicts=keep_verdicts)
        name, before = f"{corpus.version()}-{digest(change)}", store.feed_clusters(crawl)
        is_dry = dry_run or preview not in (None, name)
        with rejudged(store, crawl, change, is_dry=is_dry) as notes:
            changes = feed_changes(corpus, former_places(corpus, before))
    return Rejudged(whole, notes, changes, is_dry, name)


def why_outdated(old: str, new: str) -> str:
    """Why the `old` preview did not hold, given the `new` one that was made in its place."""
    if old.partition("-")[0] != new.partition("-")[0]:
        return "The crawl has changed since that preview, in its pages, its answers or its topic"
    return "The subject, the cut-off or a tick has changed since that preview"


def redefined(
    corpus: StoredCorpus, options: Options, keeps_unticked: bool
) -> tuple[Definition, Change]:
    """The new topic. Only an example that the store lacks is fetched, or a Wikipedia category."""
    info, urls = corpus.store.crawl(corpus.crawl), named_urls(options)
    old = unpacked(info.topic, info.knowledge)
    stored = {url: page for url in urls if (page := _stored(corpus, url))}
    job = partial(redefine, old, options, stored, keeps_unticked=keeps_unticked)
    missing = [url for url in urls if url not in stored]
    with blaming("query"):
        is_online = missing or options.wikipedia
        change = standalone_fetch(job, options, missing) if is_online else asyncio.run(job(None))
    return old._replace(topic=change.topic), change


def _require_others_idle(corpus: StoredCorpus) -> None:
    for other in set(corpus.crawl_names()) - {corpus.crawl}:
        with crawl_lock(corpus.store.data, other, "run", wait=False) as is_idle:
            if not is_idle:
                why = f"The crawl {other!r} could store nothing meanwhile."
                raise InputError(f"{why} Stop it first.")


def _stored(corpus: StoredCorpus, url: str) -> Document | None:
    store, crawl = corpus.store, corpus.crawl
    if not (page := store.find(crawl, url) or store.find(crawl, canonical_url(url) or url)):
        return None
    return Document(
        url=page.url, title=page.title, text=store.text(page.id), language=page.language
    )
