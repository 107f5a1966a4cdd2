"""Answers about pages: a model's, those of earlier subjects, and those that copies inherit."""

from collections.abc import Callable, Iterable

from msgspec import Struct, msgpack

from t2s_project.store.model import Correction
from t2s_project.store.store import Store

# Notes: the earlier topics under which the present answers have counted; and the answers for the
# crawl's earlier subjects, the latest first.
WORDINGS, RESTING = "wordings", "resting answers"
_DESCRIPTION = "description"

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


class ModelAnswers:
    """They are kept apart from a person's corrections, which outrank them."""

    def __init__(self, store: Store, crawl: str) -> None:
        self._store, self._crawl, self._id = store, crawl, store.crawl_id(crawl)

    def asked(self) -> dict[str, bool | None]:
        """By URL. None stands for a question without a usable answer."""
        sql = "SELECT url, on_topic FROM model_answers WHERE crawl = ? ORDER BY url"
        rows = self._store.database.rows(sql, (self._id,))
        return {url: None if said is None else bool(said) for url, said in rows}

    def verdicts(self) -> dict[str, bool]:
        return {url: said for url, said in self.asked().items() if said is not None}

    def claim(self, url: str, budget: int) -> bool:
        """Note a question before it is put. False if it has been, or the budget is spent."""
        is_left = "(SELECT count(*) FROM model_answers WHERE crawl = ?1) < ?3"
        sql = f"INSERT OR IGNORE INTO model_answers SELECT ?1, ?2, NULL WHERE {is_left}"
        return self._write(sql, url, budget)

    def release(self, url: str) -> None:
        """Take back the claim of a question that never reached a model."""
        self._write("DELETE FROM model_answers WHERE crawl = ? AND url = ?", url)

    def set(self, url: str, on_topic: bool | None) -> bool:
        """Keep or withdraw an answer. False if that changes nothing."""
        sql = "UPDATE model_answers SET on_topic = ?3 WHERE crawl = ?1 AND url = ?2"
        return self._write(f"{sql} AND on_topic IS NOT ?3", url, on_topic)

    def description(self) -> str:
        """Of the topic, in the model's words; empty if it has given none."""
        return self._store.note(self._crawl, _DESCRIPTION).decode()

    def describe(self, text: str) -> None:
        self._store.save_note(self._crawl, _DESCRIPTION, text.encode(errors="replace"))

    def _write(self, sql: str, *values: object) -> bool:
        return self._store.database.write(sql, (self._id, *values)) > 0


class AnswerSet(Struct, frozen=True):
    """All that was answered for one subject, by URL."""

    topics: tuple[bytes, ...] = ()  # the subject's wordings, the latest first
    verdicts: dict[str, bool] = {}
    model_answers: dict[str, bool | None] = {}
    description: str = ""

    def __bool__(self) -> bool:
        return bool(self.verdicts or self.model_answers or self.description)


def present_answers(store: Store, crawl: str) -> AnswerSet:
    model = ModelAnswers(store, crawl)
    verdicts = {c.url: c.on_topic for c in store.corrections(crawl) if c.on_topic is not None}
    topics = store.crawl(crawl).topic, *store.noted(crawl, WORDINGS, list[bytes])
    return AnswerSet(topics, verdicts, model.asked(), model.description())


def replace_answers(store: Store, crawl: str, answers: AnswerSet) -> None:
    """Put these in force, and no others. Moved pages stay moved."""
    number = store.crawl_id(crawl)
    with store.database.writing() as connection:
        store.forget_verdicts(crawl)
        connection.executemany(
            "INSERT INTO corrections (crawl, url, on_topic) VALUES (?, ?, ?)"
            " ON CONFLICT (crawl, url) DO UPDATE SET on_topic = excluded.on_topic",
            [(number, *said) for said in answers.verdicts.items()],
        )
        connection.execute("DELETE FROM model_answers WHERE crawl = ?", (number,))
        connection.executemany(
            "INSERT INTO model_answers VALUES (?, ?, ?)",
            [(number, *said) for said in answers.model_answers.items()],
        )
        ModelAnswers(store, crawl).describe(answers.description)
        store.save_note(crawl, WORDINGS, msgpack.encode(answers.topics))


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
        orphans = store.database.column(_ORPHANS, (number,))
        moves = [(url, page) for page, url in find_copies(orphans)]
        connection.executemany("UPDATE pages SET successor = ? WHERE id = ?", moves)
        passed: set[Correction] = set()
        for said in corrected:
            if said not in passed and (page := store.find(crawl, said.url)):
                heirs = [heir.url for heir in store.lineage(page)[1:]]
                connection.executemany(_INHERIT, [(number, said.url, url) for url in heirs])
                passed.update(said._replace(url=url) for url in heirs)
