"""The pages that a language model has been asked about, and what it has said."""

from t2s_project.store.store import Store

_DESCRIPTION = "description"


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
        return self._write(
            "INSERT OR IGNORE INTO model_answers SELECT ?1, ?2, NULL"
            " WHERE (SELECT count(*) FROM model_answers WHERE crawl = ?1) < ?3",
            url,
            budget,
        )

    def release(self, url: str) -> None:
        """Take back the claim of a question that never reached a model."""
        self._write("DELETE FROM model_answers WHERE crawl = ? AND url = ?", url)

    def set(self, url: str, on_topic: bool | None) -> bool:
        """Keep or withdraw an answer. False if that changes nothing."""
        sql = "UPDATE model_answers SET on_topic = ?3"
        return self._write(
            f"{sql} WHERE crawl = ?1 AND url = ?2 AND on_topic IS NOT ?3", url, on_topic
        )

    def description(self) -> str:
        """Of the topic, in the model's words; empty if it has given none."""
        return self._store.note(self._crawl, _DESCRIPTION).decode()

    def describe(self, text: str) -> None:
        self._store.save_note(self._crawl, _DESCRIPTION, text.encode(errors="replace"))

    def clear(self) -> None:
        self._write("DELETE FROM model_answers WHERE crawl = ?")
        self.describe("")

    def _write(self, sql: str, *values: object) -> bool:
        with self._store.database.writing() as connection:
            return connection.execute(sql, (self._id, *values)).rowcount > 0
