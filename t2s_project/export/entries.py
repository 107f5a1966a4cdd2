"""What a format's writer is given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import json

from t2s_project.store.model import Page, Response, Selection
from t2s_project.store.store import Store
from t2s_project.store.view import public_record

_ENCODER = json.Encoder(enc_hook=str)
# Legal in JSON, but line ends to some readers, and not allowed in YAML.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


@dataclass(frozen=True)
class Entry:
    """One page of a feed. Its bulky parts are read only when asked for."""

    store: Store
    page: Page
    selection: Selection
    options: dict[str, Any]  # the crawl's

    @property
    def gone(self) -> bool:
        """From the site, or from these feeds."""
        return not self.page.is_wanted if self.selection.wanted else self.page.gone_at is not None

    def record(self, *, text: bool = True) -> dict[str, Any]:
        record = public_record(self.page, self.text() if text else None, self.options)
        if (since := self.selection.since) is not None:
            known = "new" if self.page.first_seen_at >= since else "changed"
            record["change"] = "gone" if self.gone else known
        if extra := self.store.extra(self.page.id):
            record["extra"] = extra
        return record

    def text(self) -> str:
        return "" if self.gone else self.store.text(self.page.id)

    def response(self) -> Response:
        return self.store.response(self.page.id)


@dataclass(frozen=True)
class Contents:
    """The pages of one file, of which there is at least one."""

    store: Store
    pages: list[int]
    selection: Selection
    options: dict[str, Any]

    def __iter__(self) -> Iterator[Entry]:
        for page in map(self.store.page, self.pages):
            yield Entry(self.store, page, self.selection, self.options)


def json_line(value: object) -> str:
    """JSON that is one line to every reader, and valid YAML too."""
    return _AWKWARD.sub(lambda found: f"\\u{ord(found[0]):04x}", _ENCODER.encode(value).decode())
