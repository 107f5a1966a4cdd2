"""Revisiting a crawl's pages."""

from t2s_project.crawl.plan import Plan
from t2s_project.frontier import crawls
from t2s_project.frontier.queue import add_revisits, requeue_failures
from t2s_project.frontier.scripts import Keyspace
from t2s_project.store.model import Revisit
from t2s_project.store.store import Store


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
    crawls.set_facts(keys, spent=plan.budget, on_topic=plan.target)
    requeue_failures(keys, refund=False, spare=("HTTP 404", "HTTP 410", "set aside", "type "))
    add_revisits(
        keys,
        (
            (plan.place(page.url), page.depth, urgency(page), _conditions(page))
            for page in store.revisits(keys.crawl)
        ),
    )
    keys.command("UNLINK", f"{keys.own}shapes")
    zeros = ["spent", "on_topic", "drought", *(f"lane{n}" for n in range(len(plan.regions) + 1))]
    ask = "query" if plan.engines else ""
    crawls.set_facts(keys, **dict.fromkeys(zeros, 0), ask=ask, refreshing=1)
