"""Another topic or cut-off for a stored crawl, as `t2s rejudge` gives it."""

import asyncio
from concurrent.futures import Future

from t2s_project.collector.rejudge import notes_on, redefine, rejudged
from t2s_project.config.options import read_options
from t2s_project.config.topic import Definition, unpacked
from t2s_project.errors import InputError
from t2s_project.reports.changes import feeds_of
from t2s_project.service.fields import FieldError, blaming
from t2s_project.service.folder import Folder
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


def _rejudge(folder: Folder, crawl: str, order: RejudgeOrder) -> Rejudgement:
    with folder.store(crawl) as store, while_idle(folder.data, crawl):
        old, before = stored_topic(folder, crawl), feeds_of(store, crawl)
        query = order.query or old.topic.spec.query
        is_same = not order.afresh and query.split() == store.crawl(crawl).query.split()
        given = {"query": None if is_same else query or None, "threshold": order.threshold}
        with blaming("query"):
            change = asyncio.run(redefine(old, read_options(given), {}, None))
            whole = old._replace(topic=change.topic)
            if order.without_sources or order.without_terms:
                topic = change.topic.without(order.without_sources, order.without_terms)
                change = change._replace(topic=topic)
        change = change._replace(forgets_verdicts=order.forget_verdicts)
        notes = list(notes_on(store, crawl, change))
        with rejudged(store, crawl, change, is_dry=order.dry_run):
            changes = feed_changes(store, crawl, before)
    if not order.dry_run:
        folder.uncorrected.clear()
    return Rejudgement(topic=preview(whole), notes=notes, changes=changes, dry_run=order.dry_run)
