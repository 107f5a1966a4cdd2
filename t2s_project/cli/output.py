"""Results go to standard output and messages to standard error, as plain text."""

import json
import sys

from t2s_project.terminal import plain


def show(text: str = "") -> None:
    """Print a result."""
    print(plain(text))


def show_json(value: object) -> None:
    """Print one JSON line."""
    print(plain(json.dumps(value, ensure_ascii=False), lambda c: f"\\u{ord(c[0]):04x}"))


def say(text: str = "") -> None:
    """Print a message."""
    print(plain(text), file=sys.stderr, flush=True)
