"""A site map in the sitemaps.org protocol, split at its limits."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, urljoin
from xml.sax import saxutils

from t2s_project.sitemap.model import SiteMap

MAX_URLS = 50_000
MAX_BYTES = 52_428_800


def xml_parts(nodes: SiteMap, max_urls: int = MAX_URLS, max_bytes: int = MAX_BYTES) -> list[str]:
    """One or more whole urlset documents. Pages that ask not to be indexed are left out."""
    entries = (_entry("url", node.url) for node in nodes if node.indexable)
    room = max_bytes - len(_document("urlset", ()))
    return [_document("urlset", batch) for batch in _batches(entries, max_urls, room)]


def write_xml(parts: list[str], out: Path, root_url: str) -> list[Path]:
    """Write one part to `out`; or several beside it, with their index in `out`.

    The index expects the parts to be published in the folder of the root page.
    """
    files = {out: parts[0]}
    if len(parts) > 1:
        named = {out.with_stem(f"{out.stem}-{n}"): part for n, part in enumerate(parts, 1)}
        entries = (_entry("sitemap", urljoin(root_url, quote(path.name))) for path in named)
        files = named | {out: _document("sitemapindex", entries)}
    for path, text in files.items():
        path.write_bytes(text.encode())
    return list(files)


def _entry(tag: str, url: str) -> str:
    location = saxutils.escape(url, {"'": "&apos;", '"': "&quot;"})
    return f"<{tag}><loc>{location}</loc></{tag}>\n"


def _document(tag: str, entries: Iterable[str]) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{tag} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{"".join(entries)}</{tag}>\n'
    )


def _batches(entries: Iterable[str], most: int, room: int) -> Iterator[list[str]]:
    """Canonical URLs are ASCII, so a character is a byte."""
    batch: list[str] = []
    size = 0
    for entry in entries:
        if batch and (len(batch) == most or size + len(entry) > room):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += len(entry)
    yield batch
