"""A refresh: which stored pages are asked for again, and how soon."""

import time
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from heapq import heappop, heappush
from pathlib import Path

from t2s_project.crawl.plan import Plan, read_plan
from t2s_project.errors import T2SError
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import Candidate
from t2s_project.store.model import Revisit
from t2s_project.store.store import Store

_LEFT_OVER = 1e-6  # the factor that puts a revisit behind every link; see lastmods.lua


def interval_start(data: Path, crawl: str, is_refresh: bool) -> float:
    """The Unix time from which --every counts. The store keeps it, so a restart delays nothing."""
    now = time.time()
    with suppress(T2SError, OSError), Store.open(data) as store:  # the run reports a bad store
        if not is_refresh and (noted := store.note(crawl, "interval")):
            return min(float(noted), now)
        store.save_note(crawl, "interval", str(now).encode())
    return now


def urgency(page: Revisit) -> float:
    """A revisit's score. Seeds and relevant pages lie above 1, where no new link does.

    Relevance is weighed by the changes that are likely to have been missed. Their rate is from
    earlier visits, by Laplace's rule.

    >>> often, never = (Revisit("", None, None, 0.9, 1, 5, n, 1) for n in (4, 0))
    >>> urgency(often) > urgency(never) > 1
    True
    >>> urgency(never._replace(overdue=6)) > urgency(often)
    True
    """
    rate = min((page.changes + 1) / (max(page.visits, 1) + 1), 1)
    missed = (0.02 + page.relevance) * rate * max(page.overdue, 1)
    worth = missed / (1 + missed)
    if page.depth == 0:  # new links are found there
        return 1.5 + 0.4 * worth
    return 1 + worth / 2 if page.relevance >= 0.5 else worth


def revisits(plan: Plan, pages: Iterable[Revisit], room: int) -> Iterator[Candidate]:
    """Those beyond the `room` would take the new pages' share. They get what is left over."""
    best: list[tuple[float, int, Revisit]] = []
    for number, page in enumerate(pages):
        heappush(best, (urgency(page), -number, page))
        if len(best) > room or not plan.budget:
            score, _, least = heappop(best)
            yield revisit(plan, least, score * (_LEFT_OVER if plan.budget else 1))
    for score, _, page in sorted(best, reverse=True):
        yield revisit(plan, page, score)


def revisit(plan: Plan, page: Revisit, priority: float = 1.0) -> Candidate:
    validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    conditions = {name: value for name, value in validators.items() if value}
    return plan.candidate(
        page.url,
        source="refresh",
        depth=page.depth,
        priority=priority,
        conditions=conditions,
        checked_at=page.checked_at,
    )


def ask_for_gone(frontier: Frontier, data: Path, urls: Container[str] | None = None) -> int:
    """Queue the gone pages now, or those with these URLs, outside any budget; how many."""
    plan = read_plan(frontier)
    with Store.open(data) as store:
        pages = [page for page in store.gone(frontier.name) if urls is None or page.url in urls]
    frontier.revisit((revisit(plan, page) for page in pages), free=True)
    return len(pages)
