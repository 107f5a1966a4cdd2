"""Corrections follow a page's content: to its copies, and to the URL that it has moved to."""

from collections.abc import Callable, Iterable

from t2s_project.store.model import Correction
from t2s_project.store.store import Store

# Different pages that redirect to one have not moved there. It is the site's way to say "gone".
_LANDINGS = """
    UPDATE pages SET successor = NULL WHERE crawl = ?1 AND successor IN (
        SELECT successor FROM pages WHERE crawl = ?1 AND successor NOTNULL
        GROUP BY successor HAVING count(DISTINCT title) > 1
    )
"""
_ORPHANS = """
    SELECT id FROM corrections JOIN pages USING (crawl, url) JOIN fingerprints ON page = id
    WHERE crawl = ? AND gone_at NOTNULL AND successor ISNULL
"""
_INHERIT = """
    INSERT INTO corrections
    SELECT crawl, ?3, path, on_topic, is_example FROM corrections WHERE crawl = ?1 AND url = ?2
    ON CONFLICT (crawl, url) DO UPDATE SET
        is_example = CASE WHEN path ISNULL THEN excluded.is_example ELSE is_example END,
        path = coalesce(path, excluded.path), on_topic = coalesce(on_topic, excluded.on_topic)
    WHERE (path ISNULL AND excluded.path NOTNULL) OR (on_topic ISNULL AND excluded.on_topic NOTNULL)
"""


def pass_on_corrections(
    store: Store, crawl: str, find_copies: Callable[[list[int]], Iterable[tuple[int, str]]]
) -> None:
    """Give each copy and successor a correction of its own, which outlasts the corrected page.

    `find_copies` gives the URL of a copy for those gone pages that have one.
    """
    if not (corrected := list(store.corrections(crawl))):
        return
    number = store.crawl_id(crawl)
    with store.database.writing() as connection:
        connection.execute(_LANDINGS, (number,))
        orphans = [page for (page,) in connection.execute(_ORPHANS, (number,))]
        moves = [(url, page) for page, url in find_copies(orphans)]
        connection.executemany("UPDATE pages SET successor = ? WHERE id = ?", moves)
        passed: set[Correction] = set()
        for said in corrected:
            if said not in passed and (page := store.find(crawl, said.url)):
                heirs = [heir.url for heir in store.lineage(page)[1:]]
                connection.executemany(_INHERIT, [(number, said.url, url) for url in heirs])
                passed.update(said._replace(url=url) for url in heirs)
