"""Another topic or cut-off for a stored crawl, as `t2s rejudge` gives it."""

import asyncio
from concurrent.futures import Future

from t2s_project.collector.rejudge import Change, redefine, rejudged
from t2s_project.config.options import read_options
from t2s_project.config.topic import Definition, unpacked
from t2s_project.errors import InputError
from t2s_project.reports.changes import feeds_of
from t2s_project.service.fields import FieldError, blaming
from t2s_project.service.folder import Folder, digest
from t2s_project.service.jobs import Rejudging, in_background
from t2s_project.service.orders import RejudgeOrder
from t2s_project.service.pages import feed_changes
from t2s_project.service.schemas import Rejudgement
from t2s_project.service.steering import is_at_work
from t2s_project.service.topics import preview
from t2s_project.store.locks import while_idle

QUICK_PAGES = 2000  # more may hold the store's write lock for longer than a crawl waits


def stored_topic(folder: Folder, crawl: str) -> Definition:
    with folder.store(crawl) as store:
        info = store.crawl(crawl)
    return unpacked(info.topic, info.knowledge)


def rejudge(folder: Folder, crawl: str, order: RejudgeOrder) -> Future[Rejudgement]:
    """Raises InputError for what can be told at once.

    The same order again gets the same result, for as long as the store does not change.
    """
    if is_at_work(folder, crawl):
        raise InputError("The crawl is running. Stop it before you change its topic.")
    if folder.figures(crawl)[0].counts.pages > QUICK_PAGES:
        for other in filter(lambda name: is_at_work(folder, name), folder.crawl_names()):
            raise InputError(f"The crawl {other!r} could store nothing meanwhile. Stop it first.")
    if order.query is not None and not order.query.strip():
        raise FieldError("query", "Give a subject.")
    if order.keep_verdicts and order.forget_verdicts:
        raise FieldError("keep_verdicts", "The verdicts cannot be both kept and withdrawn.")
    jobs, job = folder.jobs(crawl), Rejudging(order)

    def work() -> Rejudgement:
        found = _rejudge(folder, crawl, order)
        job.version = folder.version(crawl)
        return found

    with folder.runs.lock:
        last = jobs.rejudging
        if (
            last
            and last.order == order
            and (jobs.is_rejudging or last.version == folder.version(crawl))
        ):
            return last.result
        job.result, jobs.rejudging = in_background(work, jobs.turn), job
    return job.result


def redefined(folder: Folder, crawl: str, order: RejudgeOrder) -> tuple[Definition, Change]:
    """The order's topic before anything is unticked, and the change that leads to it."""
    with folder.store(crawl) as store:
        old, stored_query = stored_topic(folder, crawl), store.crawl(crawl).query
    query = order.query or old.topic.spec.query
    is_same = not order.afresh and query.split() == stored_query.split()
    given = {"query": None if is_same else query or None, "threshold": order.threshold}
    with blaming("query"):
        change = asyncio.run(redefine(old, read_options(given), {}, None))
    return old._replace(topic=change.topic), change


def _rejudge(folder: Folder, crawl: str, order: RejudgeOrder) -> Rejudgement:
    """An order whose preview is out of date gets a new preview, and changes nothing."""
    with folder.store(crawl) as store, while_idle(folder.data, crawl):
        whole, change = redefined(folder, crawl, order)
        if order.without_sources or order.without_terms:
            with blaming("query"):
                topic = change.topic.without(order.without_sources, order.without_terms)
            change = change._replace(topic=topic)
        change = change._replace(
            forgets_verdicts=order.forget_verdicts, keeps_verdicts=order.keep_verdicts
        )
        name, before = digest(folder.version(crawl), change), feeds_of(store, crawl)
        is_dry = order.dry_run or order.preview not in (None, name)
        with rejudged(store, crawl, change, is_dry=is_dry) as notes:
            changes = feed_changes(store, crawl, before)
    return Rejudgement(
        topic=preview(whole), notes=notes, changes=changes, dry_run=is_dry, preview=name
    )
