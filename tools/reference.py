"""Writes docs/reference.md from the commands' own help and the list of settings."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from t2s_project.cli.main import COMMANDS, build_parser
from t2s_project.config.settings import OWN

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """# Reference

Every command takes `--data DIR`, the data folder (default `./t2s-data`). This page is written by
`python -m tools.reference`.
"""
SETTINGS = """## Settings

Set one in a Scrapy project's settings, with `-s NAME=VALUE`, or as an environment variable. The
`t2s` command reads the settings module that `SCRAPY_SETTINGS_MODULE` names, if any.

| Setting | Default | Meaning |
|---|---|---|"""
OTHERS = """
[In a Scrapy project](scrapy.md) has Scrapy's own settings, and those that stand for options, such
as `T2S_QUERY`. The environment variable `T2S_CACHE_DIR` moves the cache of compiled knowledge,
`T2S_TOKEN` is the [web page](web.md)'s token, and [engines](engines.md) lists
the variables for keys.
"""


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("%%", "%")


def _row(action: argparse.Action) -> str:
    choices = "|".join(map(str, action.choices or ()))
    value = "" if action.nargs == 0 else str(action.metavar or choices or action.dest.upper())
    value = {"?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(
        str(action.nargs), value
    )
    usage = f"{', '.join(action.option_strings)} {value}".strip()
    return f"| `{_cell(usage)}` | {_cell(action.help or '')} |"


def _lines() -> Iterator[str]:
    yield INTRODUCTION
    (commands,) = build_parser(*COMMANDS)._subparsers._group_actions
    for name, summary in COMMANDS.items():
        yield f"## t2s {name}\n\n{summary[0].upper()}{summary[1:]}.\n"
        yield "| Option | Meaning |\n|---|---|"
        actions = commands.choices[name]._actions
        yield from (_row(action) for action in actions if action.dest not in ("help", "data"))
        yield ""
    yield SETTINGS
    for name, (default, meaning) in OWN.items():
        shown = f"{default:,.15g}" if isinstance(default, int | float) else default or "none"
        yield f"| `{name}` | {shown} | {meaning} |"
    yield OTHERS


def reference() -> str:
    """The page as it should be."""
    return "\n".join(_lines())


if __name__ == "__main__":
    PAGE.write_text(reference())
