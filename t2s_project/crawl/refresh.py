"""Queueing from the store: a refresh's revisits, and links that wider bounds now allow."""

from t2s_project.crawl.bounds import OBJECTIONS
from t2s_project.crawl.home import Home
from t2s_project.crawl.plan import Plan
from t2s_project.frontier import crawls
from t2s_project.frontier.queue import add_revisits, requeue_failures, requeue_unstored
from t2s_project.frontier.scripts import Keyspace
from t2s_project.page.traps import is_trap
from t2s_project.store.model import Revisit
from t2s_project.store.store import Store

_FINAL = ("HTTP 410", "set aside", "type ")  # failures that a refresh does not try again


def urgency(page: Revisit) -> float:
    """A revisit's score. Seeds and relevant pages lie above 1, where no new link does.

    Relevance is weighed by the chance of a change, by Laplace's rule from earlier visits.

    >>> often, never = (Revisit("", None, None, 0.9, 1, "", 5, n) for n in (4, 0))
    >>> urgency(often) > urgency(never) > 1
    True
    """
    chance = min((page.changes + 1) / (max(page.visits, 1) + 1), 1)
    worth = 0.001 + 0.99 * page.relevance * chance
    return worth + (page.relevance >= 0.5 or page.depth == 0)


def _conditions(page: Revisit) -> dict[str, str]:
    conditions = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    return {name: value for name, value in conditions.items() if value}


def begin_refresh(keys: Keyspace, plan: Plan, store: Store) -> None:
    """Queue every stored page again, with a new budget, and have the engines asked again.

    Workers find no budget meanwhile. It counts as begun only once all pages are queued.
    """
    crawls.set_facts(keys, spent=plan.budget, on_topic=plan.target, refreshing=0)
    requeue_failures(keys, refund=False, chosen=lambda reason: not reason.startswith(_FINAL))
    requeue_unstored(keys)
    add_revisits(
        keys,
        (
            (plan.place(page.url), page.depth, urgency(page), _conditions(page))
            for page in store.revisits(keys.crawl)
        ),
    )
    zeros = ["spent", "on_topic", "drought", *(f"lane{n}" for n in range(len(plan.regions) + 1))]
    ask = "query" if plan.engines else ""
    pages = crawls.fact(keys, "pages") or 0
    crawls.set_facts(keys, **dict.fromkeys(zeros, 0), ask=ask, refreshing=1, earlier_pages=pages)


def offer_newly_allowed(home: Home, old: Plan, new: Plan) -> None:
    """Queue what the old scope, exclusions or address guard kept out and the new ones let in."""
    if (old.scope, old.exclude, old.allow_private) == (new.scope, new.exclude, new.allow_private):
        return
    requeue_failures(home.keys, refund=False, chosen=lambda reason: reason.endswith(OBJECTIONS))
    with Store.open(home.data) as store:
        while home.collect(store):
            pass
        for page in store.pages(home.crawl):
            # The links' own evidence was not kept, so their page speaks for them.
            links = [
                (*new.place(url), 0.01 + page.relevance / 2, "link")
                for url in store.outlinks(page.id)
                if old.bounds.objection(url) and not (new.bounds.objection(url) or is_trap(url))
            ]
            if links:
                home.keys.run("offer", parent=page.url, links=links)
