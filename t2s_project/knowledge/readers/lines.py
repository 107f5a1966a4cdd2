"""Seed and query files."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from t2s_project.knowledge.readers import rows as tabular
from t2s_project.knowledge.readers.exports import exported_addresses
from t2s_project.knowledge.readers.rows import TableRow
from t2s_project.knowledge.readers.source import SourceFile, read_source, tidy
from t2s_project.page.urls import canonical_url
from t2s_project.terminal import some

logger = logging.getLogger(__name__)
_URL_COLUMN = re.compile(
    r"(?:(?:seed|start|page|site) )?(?:urls?|uri|links?|href|address|seeds?)"
    r"|web ?sites?|homepage|sites?|hosts?|hostname|domains?"
)
_ID_COLUMN = re.compile(r"(?:(?:query|topic|q) ?)?(?:id|no|num|number)")
_TEXT_COLUMN = re.compile(r"(?:query )?text|query|queries|question|title|topic")
_LOCAL_HOST = re.compile(r"(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::\d+)?(?:[/?].*)?", re.I)
_BARE_HOST = re.compile(r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?(?::\d+)?(?:[/?#].*)?")
_DOCUMENT = re.compile(r"\.(?:html?|pdf|php|aspx?)$", re.I)


def read_seeds(path: Path) -> list[str]:
    """The URLs of a list, a table's URL column or a program's export, each once and in order."""
    source = read_source(path)
    addresses = exported_addresses(source, _is_url_key)
    seeds = _listed_seeds(source) if addresses is None else _exported_seeds(source, addresses)
    if not seeds:
        raise source.error("holds no URLs")
    return list(dict.fromkeys(seeds))


def read_queries(path: Path) -> list[tuple[str, str]]:
    """The (id, text) pairs of `id<TAB>text` lines, or of a table. Bare queries are numbered."""
    source = read_source(path)
    queries: dict[str, str] = {}
    for line, key, text in _query_cells(source):
        if not key or not text:
            raise source.error("expected an id, a tab and the query's text", line)
        if key in queries:
            raise source.error(f"the id {key} is used twice", line)
        queries[key] = tidy(text)
    if not queries:
        raise source.error("holds no queries")
    return list(queries.items())


def _listed_seeds(source: SourceFile) -> list[str]:
    seeds: list[str] = []
    problems = {}
    for index, (line, text) in enumerate(_seed_cells(source)):
        urls = _urls(text)
        is_title = not seeds and index < tabular.HEADER_WITHIN and ":/" not in text
        if not urls and not is_title:
            problems[line] = f"{_shown(text)} is not an http(s) URL or a host name"
        seeds += urls
    source.check(problems)
    return seeds


def _exported_seeds(source: SourceFile, addresses: list[str]) -> list[str]:
    """Bookmarks also hold scripts and a browser's own pages, which are no fault of the user's."""
    is_json = not source.text.lstrip().startswith("<")  # in markup, "a.html" is no host
    texts = (text.strip().replace(" ", "%20") for text in addresses)
    urls = {text: _url(text) if is_json or "//" in text else None for text in texts}
    if (others := [text for text, url in urls.items() if not url]) and any(urls.values()):
        said = source.name, some(len(others), "link"), _shown(others[0])
        logger.warning("%s: left out %s with no http(s) URL, such as %s.", *said)
    return [url for url in urls.values() if url]


def _shown(text: str) -> str:
    return repr(re.sub(r"(?<=://).*@|^[^\s:/]*:(?!//).*@", "***@", text)[:80])


def _seed_cells(source: SourceFile) -> list[tuple[int, str]]:
    lines = [(number, line.strip()) for number, line in source.lines()]
    if not _is_seed_table(source, [line for _, line in lines]):
        return [(number, text) for number, line in lines if (text := line.strip(",;\t "))]
    delimiter = tabular.header_delimiter(source, _names_urls)
    rows = tabular.read_rows(source, delimiter or tabular.likely_delimiter(source))
    at = tabular.find_header(rows, _names_urls)
    header = tabular.names(rows[at]) if at is not None else []
    rows = [row for row in rows[0 if at is None else at + 1 :] if tabular.names(row) != header]
    # A full URL outweighs a host name; among columns that hold either, the header decides.
    weight: Counter[int] = Counter()
    for row in rows:
        weight.update({i: 1 + ("://" in cell) for i, cell in enumerate(row.cells) if _urls(cell)})
    named = [i for i, name in enumerate(header) if _URL_COLUMN.fullmatch(name) and weight[i]]
    column = max(named or sorted(weight), key=weight.__getitem__, default=0)
    return [(row.line, row.get(column)) for row in rows if row.get(column)]


def _is_url_key(key: str) -> bool:
    return _names_urls(tabular.names(TableRow(0, [key])))


def _names_urls(names: list[str]) -> bool:
    return any(map(_URL_COLUMN.fullmatch, names)) and not any(n.startswith("http") for n in names)


def _is_seed_table(source: SourceFile, lines: list[str]) -> bool:
    """Commas are legal in URLs, so one does not make a table."""
    if tabular.header_delimiter(source, _names_urls):
        return True
    delimiter = tabular.likely_delimiter(source)
    split = [line for line in lines if delimiter in line.strip(delimiter)]
    if len(split) <= len(lines) / 2:
        return False
    return source.suffix in (".csv", ".tsv") or not all(
        _url(line) and " " not in line for line in split
    )


def _urls(text: str) -> list[str]:
    """The URLs that a line starts with; a note may follow them."""
    text = re.sub(r"^(?:[-*•]|\d+[.)])\s+", "", tidy(text)).split(" #")[0]
    if link := re.match(r"\[[^\]]*\]\((\S+)\)", text):
        text = link[1]
    words = [word.rstrip(",;").strip("\"'<>“”‘’") for word in text.split()]
    if not words or not (first := _url(words[0])):
        return []
    others = [url for word in words[1:] if "://" in word and (url := _url(word))]
    if len(words) > 1 and not others and _DOCUMENT.search(text) and not _DOCUMENT.search(first):
        return [first + "".join(f"%20{word}" for word in words[1:])]  # a file name with spaces
    return [first, *others]


def _url(word: str) -> str | None:
    if _LOCAL_HOST.fullmatch(word):
        word = f"http://{word}"
    elif _BARE_HOST.fullmatch(word.removeprefix("//")):
        word = f"https://{word.removeprefix('//')}"
    is_url = re.match(r"https?://[^\s/?#,;|]+([/?#]|$)", word, re.I) and "\t" not in word
    return word if is_url and canonical_url(word) else None


def _query_cells(source: SourceFile) -> Iterator[tuple[int, str, str]]:
    lines = [(number, line) for number, line in source.lines() if line.strip(",;\t ")]
    if delimiter := tabular.header_delimiter(source, _query_columns):
        yield from _query_table(source, delimiter)
    elif any("\t" in line.strip() for _, line in lines):
        # No quoting here: a query may well start with a quoted phrase.
        start = next(i for i, (_, line) in enumerate(lines) if "\t" in line.strip())
        for number, line in lines[:start]:
            if re.match(r"\S*\d\s|\t", line):  # no title, but a query that lacks a part
                raise source.error("expected an id, a tab and the query's text", number)
        for number, line in lines[start:]:
            yield number, *_tabbed_query(line)
    elif all(re.match(r'\s*"?[\w.-]*\d"?\s*[,;|]', line) for _, line in lines):
        delimiter = tabular.likely_delimiter(source)
        for row in tabular.read_rows(source, delimiter):
            yield row.line, row.get(0), f"{delimiter} ".join(filter(None, row.cells[1:]))
    else:
        yield from _untabbed_queries(lines)


def _tabbed_query(line: str) -> tuple[str, str]:
    key, text, *rest = [*filter(None, map(str.strip, line.split("\t"))), ""]
    if text.startswith('"') and text.count('"') % 2 and rest:  # a quoted cell with a tab in it
        return _unquoted(key), _unquoted(" ".join([text, *rest]).strip())
    return _unquoted(key), _unquoted(text) if '""' in text or '"' in key else text


def _untabbed_queries(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """If every line starts with a serial number, those are the ids; else the lines are counted."""
    marks = [m for _, line in lines if (m := re.match(r"\s*([A-Za-z]?\d+)[.):]?\s+(.+)", line))]
    is_numbered = len({mark[1] for mark in marks}) == len(lines) > 1
    for index, (number, line) in enumerate(lines):
        key, text = marks[index].groups() if is_numbered else (str(index + 1), line.strip())
        yield number, key, "" if line.rstrip(" ").endswith("\t") and text.isdigit() else text


def _query_table(source: SourceFile, delimiter: str) -> Iterator[tuple[int, str, str]]:
    if delimiter == "\t" and not re.search(r'(?m)^"', source.text) and '""' not in source.text:
        rows = [TableRow(n, [c.strip() for c in line.split("\t")]) for n, line in source.lines()]
    else:
        rows = tabular.read_rows(source, delimiter)
    at = tabular.find_header(rows, _query_columns) or 0
    key, text = _query_columns(tabular.names(rows[at])) or (0, 1)
    for row in rows[at + 1 :]:
        if any(row.cells[len(rows[at].cells) :]):
            raise source.error("more cells than the header has; put the query in quotes", row.line)
        if row.cells != rows[at].cells:
            yield row.line, row.get(key), row.get(text)


def _query_columns(names: list[str]) -> tuple[int, int] | None:
    keys = [i for i, name in enumerate(names) if _ID_COLUMN.fullmatch(name)]
    texts = [i for i, name in enumerate(names) if _TEXT_COLUMN.fullmatch(name)]
    texts.sort(key=lambda i: names[i] in ("title", "topic"))
    return (keys[0], texts[0]) if keys and texts else None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch('".*"', cell) else cell
