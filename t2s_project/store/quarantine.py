"""Answers that would cost a stored page its text. They wait here until their run has ended."""

import sqlite3
from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from t2s_project.page.urls import origin_of
from t2s_project.store.records import Record, decode, unpack_text

# gone: a 404, 410, permanent redirect or noindex. missing: "not found" with status 200.
# stub: a few lines in the place of a text. replaced: a text that has left the topic, or is a copy.
# blocked: an error, or a known wall; never believed.
Doubt = Literal["gone", "missing", "stub", "replaced", "blocked"]

FEWEST_HELD = 3  # pages; fewer say nothing about their site
SURE_RUNS = 3  # in a row, before "not found" or a stub is believed
_STUB, _SHORT_TEXT = 600, 1500  # characters


class Settled(NamedTuple):
    """What became of a run's doubts."""

    held: dict[str, int] = {}  # pages that seem to have vanished, by origin
    kept: int = 0  # other pages that gave an error or a wall


class Stored(NamedTuple):
    """What a new record is compared with."""

    id: int
    checked_at: float
    gone_at: float | None
    soft_error: bool
    on_topic: bool
    duplicate_of: str | None
    title: str
    text: bytes
    outlinks: bytes
    digest: bytes
    reader: int


def doubt_of(record: Record, old: Stored) -> Doubt | None:
    """Why another text may not be the page's own."""
    if old.soft_error:
        return None
    if record.soft_error:
        return "missing" if record.stand_in == "missing" else "blocked"
    length = len(unpack_text(record.text))
    share = length / max(len(unpack_text(old.text)), 1)
    has_shrunk = share < 1 / 2
    if record.stand_in == "teaser" and has_shrunk:
        return "blocked"
    is_stub = length < _STUB and (share < 1 / 4 or (has_shrunk and record.title != old.title))
    if is_stub and old.gone_at is None:
        return "stub"
    is_new_copy = record.duplicate_of and not old.duplicate_of
    has_left = old.on_topic and not record.on_topic
    is_suspect = is_new_copy or has_left or (has_shrunk and length < _SHORT_TEXT)
    return "replaced" if is_suspect and old.gone_at is None else None


def settle(connection: sqlite3.Connection, crawl: int) -> tuple[list[int], Settled]:
    """The pages whose latest answer is now believed, and what to say of the rest."""
    sql = connection.execute
    fresh = sql(
        "SELECT id, url, doubts.kind, runs FROM doubts JOIN pages ON id = page"
        " WHERE crawl = ? AND is_fresh",
        (crawl,),
    ).fetchall()
    if not fresh:
        return [], Settled()
    revisited = sql(
        "SELECT url FROM pages WHERE crawl = ? AND gone_at ISNULL AND due_in = 0"
        " AND (visits > 1 OR id IN (SELECT page FROM doubts))",
        (crawl,),
    )
    asked = Counter(origin_of(url) for (url,) in revisited)
    lost = Counter(origin_of(url) for _, url, _, _ in fresh)
    vanished = Counter(origin_of(url) for _, url, kind, _ in fresh if kind != "blocked")
    is_everywhere = _is_most(vanished.total(), asked.total())  # as behind a captive portal
    walls = _walls(connection, [page for page, _, kind, _ in fresh if kind == "stub"])
    believed, held, kept = [], defaultdict[str, int](int), 0
    for page, url, kind, runs in fresh:
        origin = origin_of(url)
        is_early = kind in ("missing", "stub") and runs + 1 < SURE_RUNS
        is_widespread = is_everywhere or _is_most(lost[origin], asked[origin])
        if kind != "blocked" and runs == 0 and is_widespread:
            held[origin] += 1
        elif kind == "blocked" or is_early or page in walls:
            kept += 1
        else:
            believed.append(page)
        sql("UPDATE doubts SET is_fresh = 0, runs = runs + 1 WHERE page = ?", (page,))
    return believed, Settled(dict(held), kept)


def _walls(connection: sqlite3.Connection, stubs: list[int]) -> set[int]:
    """Those of these pages whose stubs have one title: a wall that we do not know by its words."""
    by_title = defaultdict(list)
    for page in stubs:
        found = connection.execute("SELECT record FROM doubts WHERE page = ?", (page,))
        by_title[getattr(decode(found.fetchone()[0]), "title", "")].append(page)
    return {page for pages in by_title.values() if len(pages) >= FEWEST_HELD for page in pages}


def _is_most(part: int, whole: int) -> bool:
    return part >= FEWEST_HELD and 2 * part > whole
