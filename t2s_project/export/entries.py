"""What a format's writer is given."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec import json

from t2s_project.errors import InputError
from t2s_project.page.document import PageError
from t2s_project.page.markdown import from_text, markdown_pieces
from t2s_project.page.parse import html_page
from t2s_project.page.passages import Passage, TextUnit, passages, text_pieces
from t2s_project.store.model import Page, Selection
from t2s_project.store.store import Store
from t2s_project.store.view import DIGITS, public_record

SMALLEST_CHUNK = 20
_ENCODER = json.Encoder(enc_hook=str)
# Legal in JSON, but line ends to some readers, and not allowed in YAML.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Form(NamedTuple):
    """How a page's text is written."""

    is_markdown: bool = False
    chunks: int = 0  # the most characters of a passage; 0 for whole pages

    @classmethod
    def of(cls, text: str, chunks: int | None) -> "Form":
        """Raises InputError."""
        if text not in ("plain", "markdown"):
            raise InputError(f"The text must be plain or markdown, not {text!r}.")
        if chunks is not None and chunks < SMALLEST_CHUNK:
            raise InputError(f"A chunk needs room for at least {SMALLEST_CHUNK} characters.")
        return cls(text == "markdown", chunks or 0)


WHOLE = Form()


@dataclass(frozen=True)
class Contents:
    """The pages of one file, at least one. Their bulky parts are read only when asked for."""

    store: Store
    pages: list[int]
    selection: Selection
    options: dict[str, Any]  # the crawl's
    form: Form = WHOLE
    new_since: float = 0.0  # of changes: a page that was first fetched since then is `new`

    def __iter__(self) -> Iterator[Page]:
        return map(self.store.page, self.pages)

    def records(self, *, text: bool = True) -> Iterator[dict[str, Any]]:
        """One for each page, or for each passage. A passage always has its text."""
        for page in self:
            yield from self._chunks(page) if self.form.chunks else [self.record(page, text=text)]

    def change(self, page: Page) -> str:
        """Empty in a full export. A page is `gone` from the site, or from these feeds."""
        selection = self.selection
        if selection.since is None:
            return ""
        if (
            (page.is_wanted if selection.wanted else page.gone_at is None)
            and round(page.relevance, DIGITS) >= selection.min_relevance
            and page.placement.path[: len(selection.cluster)] == selection.cluster
        ):
            return "new" if page.first_seen_at >= self.new_since else "changed"
        return "gone"

    def record(self, page: Page, *, text: bool) -> dict[str, Any]:
        record = public_record(page, self.text(page) if text else None, self.options)
        if change := self.change(page):
            record["change"] = change
        if extra := self.store.extra(page.id):
            record["extra"] = extra
        return record

    def text(self, page: Page, *, as_markdown: bool = False) -> str:
        if self.change(page) == "gone":
            return ""
        if as_markdown or self.form.is_markdown:
            return stored_markdown(self.store, page)
        return self.store.text(page.id)

    def _chunks(self, page: Page) -> Iterator[dict[str, Any]]:
        """An id stays while its passage has the same place under the same headings."""
        fields, seen = self.record(page, text=False), Counter[tuple[str, ...]]()
        is_markdown, size = self.form
        pieces = [] if self.change(page) == "gone" else _pieces(self.store, page, is_markdown)
        found = list(passages(pieces, size, "\n" * (1 + is_markdown)))
        if "change" in fields and not found:  # also a page that has lost its text
            found, fields["change"] = [Passage("")], "gone"
        for text, headings, anchor in found:
            seen[headings] += 1
            key = json_line([page.url, headings, seen[headings]]).encode()
            yield {
                "id": hashlib.sha256(key).hexdigest()[:20],
                **fields,
                "headings": list(headings),
                "section_url": f"{page.url}#{quote(anchor, safe=':/')}" if anchor else page.url,
                "text": text,
            }


def stored_markdown(store: Store, page: Page) -> str:
    return "\n\n".join(piece.text for piece in _pieces(store, page, is_markdown=True))


def _pieces(store: Store, page: Page, is_markdown: bool) -> list[TextUnit]:
    (headers, body), text = store.response(page.id), store.text(page.id)
    with suppress(PageError):
        if is_markdown:
            return markdown_pieces(page.url, body, headers)
        return list(text_pieces(text, html_page(page.url, body, headers)))
    return from_text(text.split("\n")) if is_markdown else list(text_pieces(text, None))


def check_relevance(least: float) -> None:
    if not 0 <= least <= 1:
        raise InputError(f"The least relevance must be from 0 to 1, not {least:g}.")


def json_line(value: object) -> str:
    """JSON that is one line to every reader, and valid YAML too."""
    return _AWKWARD.sub(lambda found: f"\\u{ord(found[0]):04x}", _ENCODER.encode(value).decode())
