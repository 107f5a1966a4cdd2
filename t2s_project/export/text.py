"""The text formats: JSON lines, CSV, Markdown and Atom."""

import codecs
import csv
import json
import re
import time
import uuid
from itertools import chain
from typing import Any, BinaryIO

from lxml import etree
from lxml.builder import E

from t2s_project import __version__
from t2s_project.config.times import unix_time
from t2s_project.export.entries import Contents, json_line
from t2s_project.page.tree import NOT_XML, Element
from t2s_project.store.model import Page
from t2s_project.store.view import iso_time

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # all but tabs and line ends
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")

SUMMARY_CHARACTERS = 400


def write_jsonl(file: BinaryIO, contents: Contents) -> None:
    for record in contents.records():
        file.write(f"{json_line(record)}\n".encode())


def write_csv(file: BinaryIO, contents: Contents) -> None:
    # Quoting every text keeps it in one cell even where a spreadsheet splits at semicolons.
    writer = csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_NONNUMERIC)
    rows = map(_row, contents.records())
    first = next(rows, None)
    writer.writerow(first or _row(contents.columns()))
    for row in chain([first] if first else [], rows):
        writer.writerow(map(cell, row.values()))


def _row(record: dict[str, Any]) -> dict[str, Any]:
    scores = {f"scores.{name}": score for name, score in record.pop("scores").items()}
    last = {name: record.pop(name, None) for name in ("extra", "text")}
    return record | scores | last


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
    for page in contents:
        fields = contents.fields(page, contents.text(page, as_markdown=True))
        text = fields.pop("text")
        front = "".join(f"{name}: {json_line(value)}\n" for name, value in fields.items())
        file.write(f"---\n{front}---\n\n{text}\n".encode(errors="replace"))


def write_atom(file: BinaryIO, contents: Contents) -> None:
    """RFC 4287. The pages must come newest first."""
    newest, path, crawl = next(iter(contents), None), contents.selection.cluster, contents.crawl
    if newest and not contents.form.one_file and newest.placement.path[: len(path)] == path:
        path = newest.placement.path  # or else the page has left the chosen cluster
    key = ["t2s", crawl, *path, *[None] * contents.form.one_file]
    head = [
        _element("id", uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(key)).urn),
        _element("title", f"{crawl}: {'/'.join(path)}" if path else crawl),
        _updated(newest, contents.change(newest))
        if newest
        else _element("updated", iso_time(time.time())),
        _element("generator", "T2S", version=__version__),
    ]
    # The root declares the default namespace, so its children need no name of their own for it.
    with etree.xmlfile(file, encoding="utf-8") as xml:
        xml.write_declaration()
        with xml.element("feed", xmlns="http://www.w3.org/2005/Atom"):
            xml.write("\n", *head, pretty_print=True)
            for page in contents:
                xml.write(_entry(contents, page), pretty_print=True)


def _entry(contents: Contents, page: Page) -> Element:
    text, change = contents.text(page), contents.change(page)
    summary = text if len(text) <= SUMMARY_CHARACTERS else f"{text[:SUMMARY_CHARACTERS]}…"
    dated, said = unix_time(page.date or ""), {"change": change, "cause": contents.cause(page)}
    return E.entry(
        _element("id", page.url),
        _element("title", page.title or page.url),
        _element("link", href=page.url),
        _element("published", iso_time(page.first_seen_at if dated is None else dated)),
        _updated(page, change),
        E.author(_element("name", page.host or page.url)),
        _element("category", term="/".join(page.placement.path)),
        _element("summary", "This page is gone." if change == "gone" else summary),
        _element("content", text, type="text"),
        *([_element("rights", page.license)] if page.license else []),
        *(E.category(term=term, scheme="urn:t2s:opt-out") for term in page.opt_outs.split()),
        *(E.category(term=said[name], scheme=f"urn:t2s:{name}") for name in said if change),
    )


def _updated(page: Page, change: str) -> Element:
    when = page.gone_at or (page.updated_at if change == "gone" else page.changed_at)
    return _element("updated", iso_time(when))


def _element(tag: str, text: str = "", **attributes: str) -> Element:
    element = etree.Element(tag, {name: NOT_XML.sub("", v) for name, v in attributes.items()})
    element.text = NOT_XML.sub("", text) or None
    return element
