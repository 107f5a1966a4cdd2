"""What a format's writer is given."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec import json

from t2s_project.errors import Advice, InputError, blaming
from t2s_project.export import embeddings
from t2s_project.export.folder import FeedOptions
from t2s_project.export.pieces import stored_pieces
from t2s_project.page.passages import Passage, passages
from t2s_project.page.rights import USES, bars
from t2s_project.scoring.placement import Scores
from t2s_project.store.model import Page, Selection
from t2s_project.store.store import Store
from t2s_project.store.view import DIGITS, public_record, section_url, sha256

SMALLEST_CHUNK = 20
_ENCODER = json.Encoder(enc_hook=str)
# Legal in JSON, but line ends to some readers, and not allowed in YAML.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


@dataclass(frozen=True)
class Contents:
    """The pages of one file. Their bulky parts are read only when asked for."""

    store: Store
    crawl: str
    pages: list[int]
    selection: Selection
    form: FeedOptions
    new_since: float = 0.0  # of changes: a page that was first fetched since then is `new`
    on_page: Callable[[], object] = tuple  # after each page is dealt with

    @cached_property
    def options(self) -> dict[str, Any]:
        return self.store.options(self.crawl)

    def __iter__(self) -> Iterator[Page]:
        for number in self.pages:
            yield self.store.page(number)
            self.on_page()

    def records(self, *, text: bool = True) -> Iterator[dict[str, Any]]:
        """One for each page, or for each passage. A passage always has its text."""
        for page in self:
            yield from self._chunks(page) if self.form.chunks else [self.record(page, text=text)]

    def columns(self) -> dict[str, Any]:
        """The records' fields by Arrow's names for types, with lists and structures as such."""
        changes, chunks = self.selection.since is not None, self.form.chunks
        text, number = "string", "float64"
        return {
            **dict.fromkeys("url title text kind language date canonical".split(), text),
            "fetched_at": "timestamp[ms, tz=UTC]",
            "relevance": number,
            "on_topic": "bool",
            "cluster": text,
            "cluster_path": [text],
            "scores": dict.fromkeys(Scores.__struct_fields__, number),
            "concepts": [{"iri": text, "label": text, "score": number}],
            "found_via": text,
            "depth": "int32",
            "duplicate_of": text,
            "region": text,
            "seed_regions": [text],
            "opt_outs": [text],
            "license": text,
            "sha256": text,
            **({"change": text, "cause": text} if changes else {}),
            **({"id": text, "headings": [text], "section_url": text} if chunks else {}),
            **({"embedding": ["float32"]} if self.form.embeddings else {}),
            "extra": text,
        }

    def change(self, page: Page) -> str:
        """Empty in a full export. A page is `gone` from the site, or from these feeds."""
        selection = self.selection
        if selection.since is None:
            return ""
        if (
            page.is_in(selection)
            and not bars(page.opt_outs.split(), selection.use)
            and round(page.relevance, DIGITS) >= selection.min_relevance
            and page.placement.path[: len(selection.cluster)] == selection.cluster
        ):
            return "new" if page.first_seen_at >= self.new_since else "changed"
        return "gone"

    def cause(self, page: Page) -> str:
        """Of a change: `site`, or `judgement` if T2S only sees the same page in another way."""
        at_site = page.first_seen_at, page.changed_at, page.gone_at or 0, page.restated_at
        return "site" if max(at_site) >= self.new_since else "judgement"

    def record(self, page: Page, *, text: bool) -> dict[str, Any]:
        """`sha256` is that of the text, even where the record goes without it."""
        record = self.fields(page, self.text(page))
        if not text:
            del record["text"]
        if self.form.embeddings:
            is_gone = self.change(page) == "gone"
            record["embedding"] = (
                None if is_gone else embeddings.of_page(self.store, page, self.form)
            )
        return record

    def fields(self, page: Page, text: str | None) -> dict[str, Any]:
        record = public_record(page, text, self.options)
        if change := self.change(page):
            record |= {"change": change, "cause": self.cause(page)}
        if extra := self.store.extra(page.id):
            record["extra"] = extra
        return record

    def text(self, page: Page, *, as_markdown: bool = False) -> str:
        if self.change(page) == "gone":
            return ""
        if as_markdown or self.form.text == "markdown":
            return stored_markdown(self.store, page)
        return self.store.text(page.id)

    def _chunks(self, page: Page) -> Iterator[dict[str, Any]]:
        """An id stays while its passage has the same place under the same headings."""
        fields, seen = self.fields(page, None), Counter[tuple[str, ...]]()
        is_markdown, size = self.form.text == "markdown", self.form.chunks
        is_gone = self.change(page) == "gone"
        pieces = (
            [] if is_gone else stored_pieces(self.store, page, is_markdown, self.form.link_targets)
        )
        found = list(passages(pieces, size, "\n" * (1 + is_markdown)))
        vectors = iter(
            embeddings.of_chunks(self.store, page, self.form, found)
            if self.form.embeddings and found
            else ()
        )
        if "change" in fields and not found:  # also a page that has lost its text
            found, fields["change"] = [Passage("")], "gone"
        for text, headings, anchor in found:
            seen[headings] += 1
            key = json_line([page.url, headings, seen[headings]]).encode()
            yield {
                "id": hashlib.sha256(key).hexdigest()[:20],
                **fields,
                "sha256": sha256(text),
                "headings": list(headings),
                "section_url": section_url(page, anchor),
                "text": text,
                **({"embedding": next(vectors, None)} if self.form.embeddings else {}),
            }


def stored_markdown(store: Store, page: Page) -> str:
    return "\n\n".join(
        piece.text for piece in stored_pieces(store, page, is_markdown=True, link_targets=True)
    )


def check_options(options: FeedOptions) -> None:
    if options.text not in ("plain", "markdown"):
        raise InputError(f"The text must be plain or markdown, not {options.text!r}.")
    if options.link_targets and not (options.chunks and options.text == "markdown"):
        why = (
            "{link_targets} is for passages of Markdown, so it needs {text} markdown and {chunks}."
        )
        raise InputError(
            Advice(why, link_targets="--link-targets", text="--text", chunks="--chunks")
        )
    if not 0 <= (least := options.min_relevance) <= 1:
        raise InputError(f"The least relevance must be from 0 to 1, not {least:g}.")
    with blaming("published_since"):
        options.selection()
    if options.use not in ("", *USES):
        raise InputError(f"{options.use!r} is not a use. Choose from: {', '.join(USES)}.", "use")


def json_line(value: object) -> str:
    """JSON that is one line to every reader, and valid YAML too."""
    return _AWKWARD.sub(lambda found: f"\\u{ord(found[0]):04x}", _ENCODER.encode(value).decode())
