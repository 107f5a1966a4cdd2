"""What a login changes at a crawl's home."""

from collections import Counter, defaultdict
from contextlib import suppress

from t2s_project.crawl.plan import Plan
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import skipped
from t2s_project.page.actions import acting_links
from t2s_project.page.document import PageError, code_of
from t2s_project.page.media import kept_headers
from t2s_project.page.parse import parse_page
from t2s_project.page.urls import host_of
from t2s_project.store.model import Revisited
from t2s_project.store.quarantine import FEWEST_HELD
from t2s_project.store.records import Record, Visit
from t2s_project.store.store import Store
from t2s_project.terminal import some

_NOTE = "locked_out"  # since when


def screen_earlier_pages(frontier: Frontier, store: Store, plan: Plan) -> None:
    """At the first login: skip what acts among the links queued so far, and drop secret headers."""
    acting: dict[str, str] = {}
    plain: set[str] = set()
    for page in store.ids(frontier.name):
        url, (headers, body) = store.page(page).url, store.response(page)
        with suppress(PageError):
            found = acting_links(parse_page(url, body, headers), body, headers)
            acting |= {k: v for k, v in found.items() if code_of(v) != "method" or k not in acting}
            plain.update(set(store.outlinks(page)) - found.keys())
        store.replace_headers(page, kept_headers(headers))
    frontier.skip(
        skipped(plan.candidate(url), why)
        for url, why in acting.items()
        if not (plan.policy.scope.objection(url) or (code_of(why) == "method" and url in plain))
    )


def keep_locked_out(store: Store, crawl: str, plan: Plan) -> str:
    """If this run's login has failed, keep the pages that it missed, and say so. Else empty."""
    started = store.options(crawl).get("run_started", 0)
    # What earlier runs have stored while they were locked out shows no valid login.
    before = float(store.note(crawl, _NOTE) or started)
    pages = [
        page
        for page in store.revisited(crawl, before, started)
        if host_of(page.url) in plan.named and not plan.policy.scope.objection(page.url)
    ]
    missed = _walled(pages)
    if pages:
        store.save_note(crawl, _NOTE, str(before).encode() if missed else b"")
    if not missed:
        return ""
    store.mark_blocked(page.id for page in missed)
    hosts = sorted({host_of(page.url) for page in missed})
    return (
        f"The login to {' and '.join(hosts)} seems to have "
        f"expired: {some(len(missed), 'stored page')} gave a login page or an error. The stored "
        "copies are kept. Unless the site is down, log in again and refresh with the new "
        "credentials."
    )


def _walled(pages: list[Revisited]) -> list[Revisited]:
    """All, if none gave its text. Else the doubted ones of each host that was mostly a wall."""
    if all(page.doubt for page in pages):
        return pages
    targets = Counter(_target(page) for page in pages if _target(page))
    walls, others = Counter[str](), defaultdict[str, set[bytes]](set)
    for page in pages:
        answer = page.answer
        is_stand_in = isinstance(answer, Record) and (answer.duplicate_of or answer.stand_in)
        if page.doubt in ("blocked", "stub") or is_stand_in or targets[_target(page)] > 1:
            walls[host_of(page.url)] += 1
        else:
            others[host_of(page.url)].add(page.digest)
    hosts = {host for host, n in walls.items() if n >= FEWEST_HELD and n > 2 * len(others[host])}
    return [page for page in pages if page.doubt and host_of(page.url) in hosts]


def _target(page: Revisited) -> str:
    """Where it has moved for good, less the query, which may hold the way back."""
    return page.answer.moved_to.partition("?")[0] if isinstance(page.answer, Visit) else ""
