"""Keeps each page's `opt_outs` and `license` in step with its markup, its headers and its site."""

import re
import sqlite3
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from msgspec import msgpack
from msgspec.structs import replace

from t2s_project.errors import T2SError
from t2s_project.page.document import PageError, Stated
from t2s_project.page.rights import USES, SitePolicy, opt_outs
from t2s_project.page.urls import origin_of
from t2s_project.store.reader import Reader
from t2s_project.store.records import unpack_body

_HEADERS, _STATED = msgpack.Decoder(dict[str, str]), msgpack.Decoder(Stated)
_POLICY = msgpack.Decoder(SitePolicy)
_MAY_STATE = re.compile(rb"noai|tdm-reservation|license|\.rights|<\0")  # the last for UTF-16
_BATCH = 200
_NOTE = "(SELECT ?1 || ':' || name FROM crawls WHERE id = ?2)"
_STORED = """
    SELECT url, headers, stated, license, opt_outs,
        first_seen_at < (SELECT value FROM facts WHERE name = 'places_since')
    FROM pages JOIN contents ON page = id WHERE id = ?
"""
_ORIGINS = """
    SELECT substr(url, 1, instr(substr(url, 9), '/') + 7), max(on_topic), max(checked_at) FROM pages
    WHERE revision > ? AND crawl = ? AND gone_at ISNULL AND NOT is_rdf GROUP BY 1
"""
_UPDATE = """
    UPDATE pages SET stated = ?2, license = ?3, opt_outs = ?4, rights_at = ?5,
        updated_at = max(updated_at, ?5 * ?6), restated_at = max(restated_at, ?5 * ?6)
    WHERE id = ?1
"""


class Rights:
    """Those of one crawl's pages, inside one transaction."""

    def __init__(self, connection: sqlite3.Connection, crawl: int) -> None:
        self._sql, self._crawl = connection.execute, crawl
        self._policies: dict[str, SitePolicy] = {}

    def update(self, page: int, stated: Stated | None = None) -> None:
        """By its stored headers, and by what its markup now states or has stated before."""
        url, headers, packed, license, old, is_upgraded = self._sql(_STORED, (page,)).fetchone()
        headers = _HEADERS.decode(headers)
        stated = stated or (_STATED.decode(packed) if packed else self._read(page, url, headers))
        new = opt_outs(url, headers, stated, self.policy(origin_of(url)))
        values = stated and msgpack.encode(stated), stated and stated.license, " ".join(new)
        if values != (packed, license, old):
            # That an earlier release's page proves to refuse nothing is no change of the page.
            changed = set(old.split()).symmetric_difference(new)
            is_news = license != values[1] or (changed & set(USES) if is_upgraded else changed)
            self._sql(_UPDATE, (page, *values, time.time(), bool(packed and is_news)))

    def revalidate(self, page: int, headers: Mapping[str, str]) -> None:
        """A 304's headers replace the stored ones of the same names (RFC 9111, 3.2)."""
        [old] = self._sql("SELECT headers FROM contents WHERE page = ?", (page,)).fetchone()
        if (new := msgpack.encode({**_HEADERS.decode(old), **headers})) != old:
            self._sql("UPDATE contents SET headers = ? WHERE page = ?", (new, page))
            self.update(page)

    def policy(self, origin: str) -> SitePolicy:
        if origin not in self._policies:
            found = self._sql(f"SELECT value FROM facts WHERE name = {_NOTE}", self._key(origin))
            self._policies[origin] = next((_POLICY.decode(row[0]) for row in found), SitePolicy())
        return self._policies[origin]

    def amend_policy(self, origin: str, fields: Mapping[str, Any]) -> None:
        old = self.policy(origin)
        new = self._policies[origin] = replace(old, **fields)
        if new != old:
            values = *self._key(origin), msgpack.encode(new)
            self._sql(f"REPLACE INTO facts VALUES ({_NOTE}, ?3)", values)
        if (old.robots, old.tdmrep) != (new.robots, new.tdmrep):
            own = "SELECT id FROM pages WHERE url > ?1 || '.' AND url < ?1 || '0' AND crawl = ?2"
            for (page,) in self._sql(own, (origin, self._crawl)).fetchall():
                self.update(page)

    def _read(self, page: int, url: str, headers: Mapping[str, str]) -> Stated | None:
        """From the body of an earlier release's page. None if that is damaged."""
        from t2s_project.page.parse import html_page  # most commands parse nothing

        [packed] = self._sql("SELECT body FROM contents WHERE page = ?", (page,)).fetchone()
        with suppress(T2SError, PageError):
            body = unpack_body(packed)
            parsed = html_page(url, body, headers) if _MAY_STATE.search(body.lower()) else None
            return parsed.rights() if parsed else Stated()
        return None

    def _key(self, origin: str) -> tuple[str, int]:
        return f"policy {quote(origin, safe='')}", self._crawl  # a note's name has no colon


def amend_policies(store: Reader, crawl: str, found: Mapping[str, Mapping[str, Any]]) -> None:
    """Give origins' policies these fields, and their pages what follows from them."""
    if not found:
        return
    with store.database.writing() as connection:
        rights = Rights(connection, store.crawl_id(crawl))
        for origin, fields in found.items():
            rights.amend_policy(origin, fields)


def due_origins(store: Reader, crawl: str, since: float, revision: int = 0) -> dict[str, bool]:
    """Among the pages changed after a revision, the origins whose policies are to be read.

    Those are the incomplete ones, and those older than `since` that have had a visit since.
    With each goes whether it has a page on topic.
    """
    own, due = store.crawl_id(crawl), {}
    with store.database.snapshot() as connection:
        rights = Rights(connection, own)
        for origin, is_on_topic, checked_at in connection.execute(_ORIGINS, (revision, own)):
            policy = rights.policy(origin)
            is_incomplete = policy.robots is None or (is_on_topic and policy.tdmrep is None)
            if is_incomplete or policy.read_at < since <= checked_at:
                due[origin] = bool(is_on_topic)
    return due


def read_stored_pages(store: Reader, crawl: str) -> None:
    """Give those that an earlier release has stored what their bodies and headers say."""
    own = store.crawl_id(crawl)
    unread = "SELECT id FROM pages WHERE crawl = ? AND stated ISNULL"
    pages = [page for (page,) in store.database.rows(unread, (own,))]
    for start in range(0, len(pages), _BATCH):
        with store.database.writing() as connection:
            rights = Rights(connection, own)
            for page in pages[start : start + _BATCH]:
                rights.update(page)
