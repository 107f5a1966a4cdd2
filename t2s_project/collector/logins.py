"""What a login changes at a crawl's home."""

from collections import Counter
from contextlib import suppress

from msgspec import msgpack

from t2s_project.config.plan import Plan
from t2s_project.frontier.frontier import Frontier
from t2s_project.page.actions import BY_METHOD, acting_links
from t2s_project.page.document import PageError
from t2s_project.page.headers import kept_headers
from t2s_project.page.parse import parse_page
from t2s_project.page.urls import host_of
from t2s_project.store.records import Record, decode
from t2s_project.store.store import Store

_FEWEST_WALLED = 3  # pages; fewer say nothing of a site, unless nothing else was had
_REVISITED = """
    SELECT id, url, kind, record FROM pages LEFT JOIN doubts ON page = id
    WHERE crawl = :crawl AND first_seen_at < :since AND checked_at >= :since
        AND gone_at ISNULL AND NOT soft_error
"""


def screen_earlier_pages(frontier: Frontier, store: Store, plan: Plan) -> None:
    """At the first login: skip what acts among the links queued so far, and drop secret headers."""
    acting: dict[str, str] = {}
    plain: set[str] = set()
    for page in list(store.ids(frontier.name)):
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
    values = {"crawl": store.crawl_id(crawl), "since": store.options(crawl).get("run_started")}
    rows = [
        (page, host_of(url), kind, packed and decode(packed))
        for page, url, kind, packed in store.database.rows(_REVISITED, values)
        if host_of(url) in plan.named and not plan.policy.scope.objection(url)
    ]
    targets = Counter(_target(record) for *_, record in rows)
    has_none = all(kind for _, _, kind, _ in rows)
    walled, asked = Counter[str](), Counter(host for _, host, _, _ in rows)
    for _, host, kind, record in rows:
        is_copy = isinstance(record, Record) and (record.duplicate_of or record.stand_in)
        is_herded = _target(record) and targets[_target(record)] > 1
        walled[host] += bool(has_none or kind in ("blocked", "stub") or is_copy or is_herded)
    hosts = [
        host
        for host, count in walled.items()
        if 3 * count > 2 * asked[host] and (has_none or count >= _FEWEST_WALLED)
    ]
    if not hosts:
        return ""
    with store.database.writing() as connection:
        missed = [(page,) for page, host, _, _ in rows if host in hosts]
        connection.executemany("UPDATE doubts SET kind = 'blocked' WHERE page = ?", missed)
    return (
        f"The login to {' and '.join(hosts)} seems to have expired: "
        f"{sum(walled[host] for host in hosts):,} of {sum(asked[host] for host in hosts):,} "
        "stored pages gave a login page or an error. The stored copies are kept. Log in again, "
        "and refresh with the new credentials."
    )


def _target(record: object) -> str:
    return str(getattr(record, "moved_to", "")).partition("?")[0]
