"""What a language model has said of pages, and the answers that rest while the subject differs."""

from collections.abc import Sequence

from msgspec import Struct, msgpack

from t2s_project.store.store import Store

_DESCRIPTION, _RESTING, _WORDINGS = "description", "resting answers", "wordings"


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

    def _write(self, sql: str, *values: object) -> bool:
        with self._store.database.writing() as connection:
            return connection.execute(sql, (self._id, *values)).rowcount > 0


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
    note = store.note(crawl, _WORDINGS)
    topics = store.crawl(crawl).topic, *(msgpack.decode(note, type=list[bytes]) if note else ())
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
        save_wordings(store, crawl, answers.topics)


def save_wordings(store: Store, crawl: str, topics: Sequence[bytes]) -> None:
    """The earlier topics under which the present answers have counted."""
    store.save_note(crawl, _WORDINGS, msgpack.encode(topics))


def resting_answers(store: Store, crawl: str) -> list[AnswerSet]:
    """Those for the crawl's earlier subjects, the latest first."""
    note = store.note(crawl, _RESTING)
    return msgpack.decode(note, type=list[AnswerSet]) if note else []


def save_resting_answers(store: Store, crawl: str, resting: list[AnswerSet]) -> None:
    store.save_note(crawl, _RESTING, msgpack.encode(resting))
