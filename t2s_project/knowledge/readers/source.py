"""A user's file within the size limit, its syntax, and errors that say where in it they are."""

import gzip
import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Literal

from t2s_project.errors import Advice, InputError
from t2s_project.knowledge.rdf.triples import RdfError

MAX_BYTES = 256 * 2**20  # after decompression
MAX_LEVELS = 100  # levels of a taxonomy
MAX_LABEL = 500  # characters
_MOST_PROBLEMS = 50  # that an error spells out

# The content at a URL. The flag says that a local file has named it. Raises InputError.
Download = Callable[[str, bool], bytes]
Warn = Callable[[str], None]

# What copying from a terminal or a chat leaves behind: colour codes, and a fence at either end.
_PASTED = re.compile(r"\x1b\[[\d;]*m|\A```\w*(?=\n)|```(?<=\n```)(?=\s*\Z)")
_DATABASE = re.compile(r"\.sqlite(-wal|-shm)?\Z")

Syntax = Literal["xml", "json-ld", "turtle", "obo", "functional", "manchester", "text"]

_OPENINGS: dict[Syntax, str] = {
    "xml": r"<(\?xml|!|[\w:.-]+\s+[\w:.-]+\s*=|html|RDF>)",
    "json-ld": r'\{\s*["}]|\[\s*[{\]]',
    "turtle": r"@prefix|@base|(?i:prefix\s+[\w.-]*:\s*<|base\s*<)|<[^\s>]*>\s*(<|a\s)|_:\w+\s+<",
    "obo": r"(format-version|data-version|ontology|default-namespace):\s|\[(Term|Typedef)\]",
    "functional": r"(Prefix|Ontology)\s*\(\s*([\w.-]*:\s*=|<|\w+\()",
    "manchester": r"Prefix:\s+[\w.-]*:?\s*<|Ontology:\s+(<|\w+:)",
}
_SUFFIXES: dict[str, Syntax] = {
    ".ttl": "turtle",
    ".nt": "turtle",
    ".n3": "turtle",
    ".jsonld": "json-ld",
    ".obo": "obo",
    ".ofn": "functional",
    ".omn": "manchester",
}
_COMMENTS = r"(?:\s+|[#!].*)*+"
ONTOLOGY_SUFFIXES = {*_SUFFIXES, ".owl", ".rdf", ".rdfs", ".xml", ".owx", ".json"}

View = Literal["content", "head", "listing"]
_HEAD = 65536  # bytes within which a file is expected to state its own IRI


@dataclass(frozen=True)
class SourceFile:
    """The content of a file, under the name that messages give it."""

    name: str
    content: bytes
    folder: Path | None = None  # where to look for its imports; None if it is not a local file

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @cached_property
    def text(self) -> str:
        """The content as text, with Unix line ends."""
        from ftfy import guess_bytes  # not needed when the cache answers

        try:
            text, _ = guess_bytes(self.content)  # UTF-16 by its mark, UTF-8, else Windows-1252
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise self.error("not a text file in a known encoding; save it as UTF-8 text")
        return _PASTED.sub("", re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")))

    def lines(self) -> list[tuple[int, str]]:
        """The numbered lines that are neither blank nor `#` comments."""
        numbered = enumerate(self.text.split("\n"), 1)
        return [(n, line) for n, line in numbered if line.strip()[:1] not in ("", "#")]

    def error(self, problem: str, line: int | None = None) -> InputError:
        """An error in the form `file:line: problem`."""
        return InputError(Advice("{}: {}", f"{self.name}:{line}" if line else self.name, problem))

    def check(self, problems: Mapping[int, str]) -> None:
        """Raise one error for the problems of all these lines, if there are any."""
        lines = list(problems)
        said = [f"{self.name}:{line}: {problems[line]}" for line in lines[:_MOST_PROBLEMS]]
        if rest := lines[_MOST_PROBLEMS:]:
            numbers = ", ".join(map(str, rest[:500])) + " …" * (len(rest) > 500)
            said.append(f"{len(lines):,} lines are bad. The others are {numbers}")
        if said:
            raise InputError(Advice("{}", "\n".join(said)))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Turn a parser's error into one that names this file."""
        try:
            yield
        except RdfError as error:
            raise self.error(error.problem, error.line) from None


def read_source(path: Path) -> SourceFile:
    """Read a file, gzipped or not."""
    # Not by its content: to open and close a database's file drops this process's locks on it.
    if _DATABASE.search(os.path.realpath(path)):
        raise InputError(f"{path}: a database, not a text file")
    try:
        with path.open("rb") as file:
            return unzipped(str(path), file.read(MAX_BYTES + 1), path.parent)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def unzipped(name: str, content: bytes, folder: Path | None = None) -> SourceFile:
    """The source of these bytes, decompressed if they are gzip."""
    if content.startswith(b"\x1f\x8b") and len(content) <= MAX_BYTES:
        try:
            content = gzip.GzipFile(fileobj=BytesIO(content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name}: damaged gzip file ({error})") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_BYTES // 2**20} MB")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name}: a workbook or an archive; save it as CSV, or unpack it")
    return SourceFile(name, content, folder)


def suffix_of(name: str) -> str:
    """The extension, in lower case and without any `.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix


def look_at(view: View, path: Path) -> bytes:
    """A file's content, or its head, or the names of a folder's ontologies between slashes."""
    if view == "content":
        return read_source(path).content
    with suppress(OSError):
        if view == "listing":
            files = (file for file in path.iterdir() if suffix_of(file.name) in ONTOLOGY_SUFFIXES)
            return os.fsencode("/".join(sorted(file.name for file in files if file.is_file())))
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD)
    return b""


def tidy(text: str) -> str:
    r"""A name with composed accents and single plain spaces.

    >>> tidy(" cafe\u0301\xa0 noir\u200b")
    'café noir'
    """
    return " ".join(unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", text)).split())


def syntax_of(source: SourceFile) -> Syntax:
    """The syntax; "text" is a path list, an outline or a table."""
    if re.match(rb"(\xef\xbb\xbf)?\s*" + _OPENINGS["xml"].encode(), source.content):
        return "xml"  # which declares its own encoding
    for syntax, opening in _OPENINGS.items():
        if re.match(f"{_COMMENTS}(?:{opening})", source.text):
            return syntax
    return _SUFFIXES.get(source.suffix, "text")
