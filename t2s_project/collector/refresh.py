"""A refresh: which stored pages are asked for again, and how soon."""

from t2s_project.config.plan import Plan
from t2s_project.frontier.messages import Candidate
from t2s_project.store.model import Revisit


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


def revisit(plan: Plan, page: Revisit) -> Candidate:
    validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    conditions = {name: value for name, value in validators.items() if value}
    return plan.candidate(
        page.url, source="refresh", depth=page.depth, priority=urgency(page), conditions=conditions
    )
