"""Declaring a command's options: its own by their usage, and a crawl's from the model of them."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from t2s_project.config.options import (
    HELP,
    NETWORK,
    Options,
    flag,
    names_in,
    plain_type,
    read_options,
)

_TYPES = {"DIR": Path, "FILE": Path, "N": int, "X": float}


def option(parser: argparse._ActionsContainer, usage: str, text: str, **more: Any) -> None:
    """Such as `--all`, `--save --out FILE`, or `--threshold X...` for one that may be repeated.

    DIR and FILE are paths, N is a whole number and X any number. `more` is for argparse.
    """
    *flags, metavar = usage.removesuffix("...").split()
    declared: dict[str, Any] = {"metavar": metavar, "type": _TYPES.get(metavar)}
    if metavar.startswith("-"):
        flags, declared = [*flags, metavar], {} if "choices" in more else {"action": "store_true"}
    if usage.endswith("..."):
        declared["action"] = "append"
    parser.add_argument(*flags, help=text, **declared | more)


def add_options(parser: argparse.ArgumentParser, *groups: str) -> None:
    """Each is None unless it is given, so that a resumed crawl can tell."""
    for title in groups:
        group = parser.add_argument_group(title)
        for name in names_in(title):
            group.add_argument(flag(name), dest=name, **_declaration(name))


def options_from(args: argparse.Namespace, names: Iterable[str] = ()) -> Options:
    """The data folder, the options on politeness and safety, and those that are named."""
    return read_options(
        {name: getattr(args, name, None) for name in ("data", *names_in(NETWORK), *names)}
    )


def add_crawl_name(parser: argparse.ArgumentParser) -> None:
    option(parser, "--crawl NAME", "the crawl, if the folder holds several")


def _declaration(name: str) -> dict[str, Any]:
    kind, (_, metavar, text, _) = plain_type(name), HELP[name]
    if kind in (bool, bool | None):
        return {"action": "store_const", "const": True, "help": text}
    if get_origin(kind) is tuple:
        return {"action": "append", "metavar": metavar, "help": f"{text}; may be repeated"}
    if metavar.startswith("["):
        return {"nargs": "?", "const": "", "metavar": metavar.strip("[]"), "help": text}
    if get_origin(first := (*get_args(kind), None)[0]) is Literal:
        return {"choices": get_args(first), "help": text}
    return {"metavar": metavar, "help": text}
