"""The text formats: JSON lines, CSV and Markdown."""

import codecs
import csv
import re
from typing import Any, BinaryIO

from t2s_project.export.entries import Contents, json_line

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # all but tabs and line ends
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def write_jsonl(file: BinaryIO, contents: Contents) -> None:
    for record in contents.records():
        file.write(f"{json_line(record)}\n".encode())


def write_csv(file: BinaryIO, contents: Contents) -> None:
    # Quoting every text keeps it in one cell even where a spreadsheet splits at semicolons.
    writer = csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_NONNUMERIC)
    for number, row in enumerate(map(_flat, contents.records())):
        if number == 0:
            writer.writerow(row)
        writer.writerow(map(cell, row.values()))


def cell(value: object) -> object:
    """The value as a spreadsheet must see it: text that looks like a formula stays text.

    >>> cell("=SUM(A1)"), cell("2+2"), cell(True), cell(["a"])
    ("'=SUM(A1)", '2+2', 'true', '["a"]')
    """
    if isinstance(value, bool | list | dict):
        return json_line(value)
    if not isinstance(value, str):
        return value
    text = _CONTROLS.sub("", value)
    return f"'{text}" if _FORMULA.match(text) else text


def write_markdown(file: BinaryIO, contents: Contents) -> None:
    for entry in contents:
        fields = entry.record(text=False).items()
        front = "".join(f"{name}: {json_line(value)}\n" for name, value in fields)
        file.write(f"---\n{front}---\n\n{entry.markdown()}\n".encode(errors="replace"))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    scores = {f"scores.{name}": score for name, score in record.pop("scores").items()}
    last = {name: record.pop(name, None) for name in ("extra", "text")}
    return record | scores | last
