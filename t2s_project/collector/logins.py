"""What a login changes at a crawl's home."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

from msgspec import msgpack

from t2s_project.config.plan import Plan
from t2s_project.frontier.frontier import Frontier
from t2s_project.page.actions import BY_METHOD, acting_links
from t2s_project.page.document import PageError
from t2s_project.page.headers import kept_headers
from t2s_project.page.parse import parse_page
from t2s_project.page.urls import host_of
from t2s_project.reports.counts import some
from t2s_project.store.doubts import FEWEST_HELD
from t2s_project.store.records import Record, Visit, decode
from t2s_project.store.store import Store

_NOTE = "locked_out"  # since when
_REVISITED = """
    SELECT id, url, digest, kind, record FROM pages LEFT JOIN doubts ON page = id
    WHERE crawl = :crawl AND first_seen_at < :before AND checked_at >= :started
        AND gone_at ISNULL AND NOT soft_error
"""


class _Revisited(NamedTuple):
    id: int
    host: str
    digest: bytes
    doubt: str | None
    answer: Record | Visit | None  # that raised the doubt

    @property
    def target(self) -> str:
        """Where it has moved for good, less the query, which may hold the way back."""
        return self.answer.moved_to.partition("?")[0] if isinstance(self.answer, Visit) else ""


def screen_earlier_pages(frontier: Frontier, store: Store, plan: Plan) -> None:
    """At the first login: skip what acts among the links queued so far, and drop secret headers."""
    acting: dict[str, str] = {}
    plain: set[str] = set()
    for page in store.ids(frontier.name):
        url, (headers, body) = store.page(page).url, store.response(page)
        with suppress(PageError):
            found = acting_links(parse_page(url, body, headers), body, headers)
            acting |= {k: why for k, why in found.items() if why != BY_METHOD or k not in acting}
            plain.update(set(store.outlinks(page)) - found.keys())
        with store.database.writing() as connection:
            packed = msgpack.encode(kept_headers(headers))
            sql = "UPDATE contents SET headers = ?1 WHERE page = ?2 AND headers != ?1"
            connection.execute(sql, (packed, page))
    frontier.skip(
        plan.candidate(url, source=why)
        for url, why in acting.items()
        if not (plan.policy.scope.objection(url) or (why == BY_METHOD and url in plain))
    )


def keep_locked_out(store: Store, crawl: str, plan: Plan) -> str:
    """If this run's login has failed, keep the pages that it missed, and say so. Else empty."""
    started = store.options(crawl).get("run_started", 0)
    # What earlier runs have stored while they were locked out shows no valid login.
    before = float(store.note(crawl, _NOTE) or started)
    values = {"crawl": store.crawl_id(crawl), "before": before, "started": started}
    pages = [
        _Revisited(page, host_of(url), digest, doubt, packed and decode(packed))
        for page, url, digest, doubt, packed in store.database.rows(_REVISITED, values)
        if host_of(url) in plan.named and not plan.policy.scope.objection(url)
    ]
    missed = _walled(pages)
    if pages:
        store.save_note(crawl, _NOTE, str(before).encode() if missed else b"")
    if not missed:
        return ""
    with store.database.writing() as connection:
        sql = "UPDATE doubts SET kind = 'blocked' WHERE page = ?"
        connection.executemany(sql, [(page.id,) for page in missed])
    return (
        f"The login to {' and '.join(sorted({page.host for page in missed}))} seems to have "
        f"expired: {some(len(missed), 'stored page')} gave a login page or an error. The stored "
        "copies are kept. Unless the site is down, log in again and refresh with the new "
        "credentials."
    )


def _walled(pages: list[_Revisited]) -> list[_Revisited]:
    """All, if none gave its text. Else the doubted ones of each host that was mostly a wall."""
    if all(page.doubt for page in pages):
        return pages
    targets = Counter(page.target for page in pages if page.target)
    walls, others = Counter[str](), defaultdict[str, set[bytes]](set)
    for page in pages:
        answer = page.answer
        is_stand_in = isinstance(answer, Record) and (answer.duplicate_of or answer.stand_in)
        if page.doubt in ("blocked", "stub") or is_stand_in or targets[page.target] > 1:
            walls[page.host] += 1
        else:
            others[page.host].add(page.digest)
    hosts = {host for host, n in walls.items() if n >= FEWEST_HELD and n > 2 * len(others[host])}
    return [page for page in pages if page.doubt and page.host in hosts]
