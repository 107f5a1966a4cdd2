"""Atom feeds (RFC 4287)."""

import json
import uuid
from itertools import chain
from typing import BinaryIO

from lxml import etree

from t2s_project import __version__
from t2s_project.export.entries import Contents, Entry
from t2s_project.page.tree import NOT_XML
from t2s_project.store.view import iso_time

SUMMARY_CHARACTERS = 400


def write_atom(file: BinaryIO, contents: Contents) -> None:
    """The pages must come newest first."""
    entries = iter(contents)
    newest = next(entries)
    # The root declares the default namespace, so its children need no name of their own for it.
    with etree.xmlfile(file, encoding="utf-8") as xml:
        xml.write_declaration()
        with xml.element("feed", xmlns="http://www.w3.org/2005/Atom"):
            xml.write("\n")
            for element in chain(_head(newest), map(_entry, chain([newest], entries))):
                xml.write(element, pretty_print=True)


def _head(entry: Entry) -> list[etree._Element]:
    newest = entry.page
    path, chosen = newest.placement.path, entry.selection.cluster
    path = path if path[: len(chosen)] == chosen else chosen  # the page may have left it
    identity = uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(["t2s", newest.crawl, *path]))
    return [
        _element("id", identity.urn),
        _element("title", f"{newest.crawl}: {'/'.join(path)}"),
        _element("updated", iso_time(_updated(entry))),
        _element("generator", "T2S", version=__version__),
    ]


def _entry(entry: Entry) -> etree._Element:
    page, text = entry.page, entry.text()
    author = _element("author")
    author.append(_element("name", page.host or page.url))
    summary = text if len(text) <= SUMMARY_CHARACTERS else f"{text[:SUMMARY_CHARACTERS]}…"
    element = _element("entry")
    element.extend(
        [
            _element("id", page.url),
            _element("title", page.title or page.url),
            _element("link", href=page.url),
            _element("published", iso_time(page.first_seen_at)),
            _element("updated", iso_time(_updated(entry))),
            author,
            _element("category", term="/".join(page.placement.path)),
            _element("summary", "This page is gone." if entry.gone else summary),
            _element("content", text, type="text"),
        ]
    )
    if change := entry.record(text=False).get("change"):
        element.append(_element("category", term=change, scheme="urn:t2s:change"))
    return element


def _updated(entry: Entry) -> float:
    return entry.page.gone_at or (entry.page.updated_at if entry.gone else entry.page.changed_at)


def _element(tag: str, text: str = "", **attributes: str) -> etree._Element:
    element = etree.Element(tag, {name: NOT_XML.sub("", v) for name, v in attributes.items()})
    element.text = NOT_XML.sub("", text) or None
    return element
