"""Files of answers for `t2s correct --from`: JSON lines or a table."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from t2s_project.knowledge.readers import rows as tabular
from t2s_project.knowledge.readers.source import SourceFile

_YES = frozenset("true yes y 1 1.0 on on-topic wahr vrai verdadero ja oui sí si".split())
_NO = frozenset("false no n 0 0.0 off off-topic falsch faux falso nein non".split())
_FIELDS = "url", "on topic", "cluster"


class AnswerLine(NamedTuple):
    line: int
    url: str
    on_topic: bool | None
    cluster: str | None


def read_answers(source: SourceFile) -> list[AnswerLine]:
    """A row that leaves both open is not yet answered, and is passed over. Raises InputError."""
    is_json = any(text.lstrip().startswith(("{", "[")) for _, text in source.lines()[:1])
    entries = [_entry(source, *row) for row in (_objects if is_json else _rows)(source)]
    if not (answered := [e for e in entries if e.on_topic is not None or e.cluster]):
        raise source.error("no answers: each needs a url, and on_topic or cluster")
    return answered


def _objects(source: SourceFile) -> Iterator[tuple[int, dict[str, object]]]:
    for line, text in source.lines():
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise source.error("not JSON lines: each line must be one whole object", line)
        names = tabular.names(tabular.TableRow(line, list(found)))
        yield line, dict(zip(names, found.values(), strict=True))


def _rows(source: SourceFile) -> Iterator[tuple[int, dict[str, object]]]:
    def is_header(names: list[str]) -> bool:
        return "url" in names and not {"on topic", "cluster"}.isdisjoint(names)

    delimiter = tabular.header_delimiter(source, is_header)
    rows = tabular.read_rows(source, delimiter) if delimiter else []
    if (top := tabular.find_header(rows, is_header)) is None:
        raise source.error("no header with the columns url, and on_topic or cluster")
    names = tabular.names(rows[top])
    if twice := [name for name in _FIELDS if names.count(name) > 1]:
        raise source.error(f"two columns are headed {twice[0]}", rows[top].line)
    for row in rows[top + 1 :]:
        if any(row.cells[len(names) :]):
            raise source.error("more cells than the header has; put quotes round the url", row.line)
        if tabular.names(row) != names:
            yield row.line, {name: row.get(column) for column, name in enumerate(names)}


def _entry(source: SourceFile, line: int, fields: dict[str, object]) -> AnswerLine:
    url, said, cluster = ("" if fields.get(n) is None else str(fields[n]).strip() for n in _FIELDS)
    word = said.lower().replace(" ", "-").replace("_", "-")
    if word and word not in _YES | _NO:
        raise source.error(f"on_topic must be true or false, yes or no; not {said[:40]!r}", line)
    if not url and (word or cluster):
        raise source.error("an answer without a url", line)
    return AnswerLine(line, url, word in _YES if word else None, cluster or None)
