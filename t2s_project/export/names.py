"""Any name of a cluster or a page gives a file name that is safe on any common file system."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from t2s_project.scoring.placement import with_ancestors

MAX_NAME_BYTES = 100
# macOS allows 1,024 in all, which must also hold the output folder and a page's own name.
MAX_PATH_BYTES = 600

_UNSAFE = re.compile(
    r"""
      [\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069/\\:*?"<>|%~]
    | =                                # Arrow reads a=b as a partition
    | ^[._\ -]                         # hidden, skipped by Arrow, or taken for an option
    | [.\ ]\Z                          # Windows drops these
    | \.(?=(?:jsonl|csv|parquet|md|atom|gz|warc)\Z)  # a folder must not take a feed's name
    | ^(?=(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])\ *(?:\.|\Z)).  # Windows' devices
    """,
    re.VERBOSE | re.IGNORECASE,
)


def safe_name(name: str) -> str:
    """The name as one path component, with what is unsafe percent-encoded.

    >>> safe_name("TCP/IP"), safe_name(".."), safe_name("Arts & Crafts"), safe_name("CON")
    ('TCP%2FIP', '%2E%2E', 'Arts & Crafts', '%43ON')
    """
    encoded = _UNSAFE.sub(lambda found: "".join(f"%{b:02X}" for b in found[0].encode()), name)
    if not encoded or len(encoded.encode()) > MAX_NAME_BYTES:
        return _tagged(encoded, name)
    return encoded


def cluster_stems(paths: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], PurePosixPath]:
    """A relative path for each cluster and its ancestors. No two differ only in case."""
    stems: dict[tuple[str, ...], PurePosixPath] = {(): PurePosixPath()}
    taken: set[str] = set()
    for path in sorted(with_ancestors(paths)):
        folder, name = stems[path[:-1]], safe_name(path[-1])
        if len(str(folder).encode()) > MAX_PATH_BYTES:
            folder, name = folder.parent, _tagged(name, repr(path))
        if _folded(folder / name) in taken:
            name = _tagged(name, repr(path))
        stems[path] = folder / name
        taken.add(_folded(stems[path]))
    return stems


def page_name(title: str, url: str) -> str:
    """A name that a person can read, and that no other page has.

    >>> page_name("Albatross: a bird?", "https://example.org/a")
    'albatross-a-bird~b5b10dd0429e'
    """
    return _tagged("-".join(re.findall(r"[^\W_]+", title.lower())) or "page", url)


def _tagged(name: str, identity: str) -> str:
    start = name.encode()[: MAX_NAME_BYTES - 20].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def _folded(path: PurePosixPath) -> str:
    return unicodedata.normalize("NFKD", str(path)).casefold()
