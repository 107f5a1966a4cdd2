"""Results go to standard output and messages to standard error, as plain text."""

import json
import sys
from pathlib import Path

from t2s_project.errors import InputError
from t2s_project.terminal import plain


def show(text: str = "") -> None:
    """Print a result."""
    print(plain(text))


def show_json(value: object) -> None:
    print(json_line(value))


def json_line(value: object) -> str:
    return plain(json.dumps(value, ensure_ascii=False), lambda c: f"\\u{ord(c[0]):04x}")


def say(text: str = "") -> None:
    """Print a message."""
    print(plain(text), file=sys.stderr, flush=True)


def check_output_file(out: Path | None) -> None:
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"--out: {out} is not a file in a folder that exists.")
