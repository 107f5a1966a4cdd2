"""A crawl's topic outside its store, for pipelines of other makers."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace

from t2s_project import __version__
from t2s_project.errors import InputError
from t2s_project.page.document import Document, PageError
from t2s_project.page.language import page_language
from t2s_project.page.limits import MAX_TEXT_LENGTH
from t2s_project.page.parse import parse_page
from t2s_project.page.urls import canonical_url
from t2s_project.paths import local_path
from t2s_project.service.corpus import StoredCorpus
from t2s_project.store.model import CrawlInfo
from t2s_project.store.view import DIGITS, placement_record
from t2s_project.terminal import plain

if TYPE_CHECKING:
    from t2s_project.crawl.analysis import PageAnalyzer

_NOWHERE = "http://text.invalid/text"


class _Saved(Struct):
    release: str  # terms and weights change from one to the next
    crawl: CrawlInfo


class Topic:
    """Judges and files pages one by one. It takes a second at the first. For one thread."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @classmethod
    def of(cls, corpus: StoredCorpus) -> Self:
        info = replace(corpus.store.crawl(corpus.crawl), options={})
        return cls(msgpack.encode(_Saved(__version__, info)))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """From a file that `save` has written. Raises InputError."""
        try:
            release = msgpack.decode(packed := local_path(path).read_bytes(), type=_Saved).release
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except DecodeError:
            raise InputError(f"{path} is no saved topic. `Corpus.topic()` gives one.") from None
        if release != __version__:
            raise InputError(f"{path} is from T2S {release}. Save it again with this release.")
        return cls(packed)

    def save(self, path: str | PathLike[str]) -> None:
        try:
            local_path(path).write_bytes(self._packed)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None

    def judge(
        self, page: str | bytes, url: str, headers: Mapping[str, str] = {}
    ) -> dict[str, Any] | None:
        """The record of HTML, or of a response's body; None if a crawl would not store it."""
        headers = {name.lower(): value for name, value in headers.items()}
        if isinstance(page, str):  # the mark overrules any charset that it declares
            page = page.removeprefix("\ufeff").encode("utf-8-sig", "replace")
            headers.setdefault("content-type", "text/html")
        try:
            document = parse_page(_checked(url), page, headers)
        except PageError:
            return None
        is_storable = not (document.noindex or document.is_listing)
        return self._record(document, page, headers) if is_storable else None

    def judge_text(self, text: str, title: str = "", url: str = "") -> dict[str, Any]:
        """The record of a plain text."""
        text, place = plain(text[:MAX_TEXT_LENGTH]), _checked(url or _NOWHERE)
        language = page_language(text or plain(title), "")
        document = Document(url=place, title=plain(title), text=text, language=language)
        return self._record(document, b"", {}) | ({} if url else {"url": ""})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._packed,)

    @cached_property
    def _analyzer(self) -> "PageAnalyzer":
        from t2s_project.crawl.analysis import PageAnalyzer  # slow, for Scrapy

        return PageAnalyzer.for_crawl(msgpack.decode(self._packed, type=_Saved).crawl)

    def _record(
        self, document: Document, body: bytes, headers: Mapping[str, str]
    ) -> dict[str, Any]:
        page = self._analyzer.analyse(replace(document, links=()), body, headers)
        return {
            **{name: getattr(document, name) for name in ("url", "title", "text", "kind", "date")},
            "language": page.language,
            "relevance": round(page.assessment.relevance, DIGITS),
            "on_topic": page.assessment.on_topic,
            **placement_record(self._analyzer.file(page)),
            "opt_outs": page.opt_outs,
            "license": document.stated.license if document.stated else None,
        }


def _checked(url: str) -> str:
    if (canonical := canonical_url(url)) is None:
        raise InputError(f"{url[:200]!r} is no http or https address.")
    return canonical
