"""The dataset card: what an export holds, for people and for Hugging Face's `load_dataset`."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

from t2s_project import __version__
from t2s_project.export.entries import json_line
from t2s_project.export.folder import Export
from t2s_project.store.model import Page
from t2s_project.store.view import iso_time, sha256
from t2s_project.terminal import plain, some

# Not README.md: Arrow would take that for Parquet, and whoever picks feeds by suffix for a page.
CARD = "_README.markdown"
SETTINGS = ".huggingface.yaml"  # `datasets` reads it as it would the head of a README.md
_MOST_ROWS = 50
_MOST_FIELDS = 200  # more are data, such as counts by word
_SCALARS = {bool: "bool", int: "int64", float: "float64", str: "string"}
_ADVICE = (
    "The pages belong to their publishers. `license` is what a page states, and `opt_outs` the "
    "uses that it or its site refuses; `unknown:` names a source of opt-outs that was not read. "
    "A page that refuses nothing has granted nothing. This is no legal advice."
)


class Census:
    """Of the pages whose text an export holds."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self.tallies: dict[str, Counter[str]] = {
            name: Counter() for name in ("Source", "Language", "Licence", "Opt-out")
        }
        self.fetched: set[str] = set()
        self.dated: set[str] = set()
        for page in pages:
            self.tallies["Source"][page.host] += 1
            self.tallies["Language"][page.language] += 1
            self.tallies["Licence"][page.license or ""] += 1
            self.tallies["Opt-out"].update(page.opt_outs.split() or [""])
            self.fetched.add(iso_time(page.fetched_at)[:10])
            self.dated.update([page.date[:10]] if page.date else ())


def settings(query: str, export: Export, format: str, columns: Mapping[str, Any]) -> str:
    """YAML. It gives the columns' types, since those of the first file may fit no other."""
    paths = [glob.escape(feed.path) for feed in export.files]
    config: dict[str, object] = {
        "config_name": "default",
        # `datasets` keys its cache by these settings alone, and would else load an earlier export.
        "description": f"Export {sha256(json_line(export.files))[:20]}",
        "data_files": [{"split": "train", "path": paths}],
    }
    if format == "csv":
        flat = {name: "string" if type(kind) is list else kind for name, kind in columns.items()}
        scores = {f"scores.{name}": kind for name, kind in columns["scores"].items()}
        del flat["scores"]
        columns = flat | scores | {"fetched_at": "string"}
        config |= {"keep_default_na": False, "na_values": [""]}  # a title may be "NA"
    if format != "parquet":
        config["features"] = _features(columns)
    fields = {"pretty_name": query, "configs": [config]}
    return "".join(f"{name}: {json_line(value)}\n" for name, value in fields.items())


def card(query: str, export: Export, census: Census, head: str) -> str:
    """Markdown, with the `settings` as its front matter."""
    facts = {
        "Holds": f"{some(export.pages, 'page')} in {some(len(export.files), 'file')}",
        "Changes since": export.since,
        "Fetched": _span(census.fetched),
        "Dated by their publishers": _span(census.dated),
        "Exported": f"{export.exported_at}, by T2S {__version__}",
        "Options": _code(json_line(export.options)),
    }
    lines = [f"---\n{head}---\n", f"# Web pages on the topic {_code(query)}\n"]
    lines += [f"- {name}: {fact}" for name, fact in facts.items() if fact]
    lines.append(f"\n{_ADVICE}")
    for name, tally in census.tallies.items():
        lines += [f"\n## {name}s\n", *_rows(tally)]
    return "\n".join(lines) + "\n"


def _rows(tally: Counter[str]) -> Iterator[str]:
    ranked = sorted(tally.items(), key=lambda row: (-row[1], row[0]))
    for value, count in ranked[:_MOST_ROWS]:
        yield f"- {_code(value) if value else 'None stated'}: {some(count, 'page')}"
    if rest := ranked[_MOST_ROWS:]:
        yield f"- {some(len(rest), 'other')}: {some(sum(count for _, count in rest), 'page')}"


def _span(days: set[str]) -> str:
    return " to ".join(sorted({min(days), max(days)})) if days else ""


def _code(text: str) -> str:
    """A code span, in which no sign is markup.

    >>> _code("<b>\\n`x`")
    '`` <b> `x` ``'
    """
    text = plain(" ".join(text.split()))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def json_type(values: Iterable[Any]) -> Any:
    """The type that holds all these values, written as in `columns`; else a string of JSON.

    >>> json_type([{"a": 1}, {"a": 0.5, "b": [True]}]), json_type([{"a": 1}, {"a": "one"}])
    ({'a': 'float64', 'b': ['bool']}, 'string')
    """
    try:
        return reduce(_widened, values, None) or "string"
    except TypeError:
        return "string"


def _widened(kind: Any, value: Any) -> Any:
    """None is the type of which nothing is known."""
    if value is None:
        return kind
    if isinstance(value, dict) and isinstance(kind, dict | None):
        if len(known := kind or {}) > _MOST_FIELDS:
            raise TypeError
        return known | {name: _widened(known.get(name), each) for name, each in value.items()}
    if isinstance(value, list) and isinstance(kind, list | None):
        return [reduce(_widened, value, kind and kind[0])]
    if (own := _SCALARS.get(type(value))) and kind in (None, own):
        return own
    if (kind, own) in (("int64", "float64"), ("float64", "int64")):
        return "float64"
    raise TypeError


def _features(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    def typed(kind: Any) -> dict[str, Any]:
        if isinstance(kind, list):
            return {"list": typed(kind[0])}
        return {"struct": _features(kind)} if isinstance(kind, dict) else {"dtype": kind or "null"}

    return [{"name": name, **typed(kind)} for name, kind in columns.items()]
