"""Decorators that declare a command's options: its own by their usage, a crawl's from the model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from t2s_project.config.options import (
    DEFAULT_DATA,
    HELP,
    NETWORK,
    TYPES,
    Options,
    flag,
    names_in,
    read_options,
)

Command = Callable[[Namespace], int | None]  # it gives the exit status, or None for 0
Decorator = Callable[[Command], Command]

ONE_OF = "one of"  # the group of a command's options that exclude each other
_VALUE_TYPES = {"DIR": Path, "FILE": Path, "N": int, "X": float}


def option(usage: str, text: str, group: str = "", **more: Any) -> Decorator:
    """Such as `--all`, `--save --out FILE`, `--threshold X...` (may be repeated) or `urls URL`.

    DIR and FILE are paths, N is a whole number and X any number. `more` is for argparse.
    """
    *flags, metavar = usage.removesuffix("...").split()
    declared: dict[str, Any] = {"metavar": metavar, "type": _VALUE_TYPES.get(metavar)}
    if metavar.startswith("-"):
        flags, declared = [*flags, metavar], {} if "choices" in more else {"action": "store_true"}
    elif not flags:
        flags, declared = [metavar], {}
    if usage.endswith("..."):
        declared |= {"action": "append", "default": []}
    return _declaring(group, flags, declared | more | {"help": text})


def crawl_options(*groups: str) -> Decorator:
    """Those of `t2s crawl`. Each is None unless it is given, so that a resumed crawl can tell."""
    return together(*(_crawl_option(name) for group in groups for name in names_in(group)))


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda f, declare: declare(f), reversed(options), command)


def add_options(parser: ArgumentParser, command: Command) -> None:
    """The command's own, and the data folder."""
    groups: dict[str, Any] = {"": parser}
    for title, flags, declared in vars(command)["options"]:
        if title == ONE_OF and title not in groups:
            groups[title] = parser.add_mutually_exclusive_group()
        elif title not in groups:
            groups[title] = parser.add_argument_group(title)
        groups[title].add_argument(*flags, **declared)
    text = "the data folder (default: ./t2s-data)"
    default = (
        None if parser.get_default("settings") is not None else DEFAULT_DATA
    )  # it may name one
    parser.add_argument("--data", type=Path, default=default, metavar="DIR", help=text)


def options_from(args: Namespace, *names: str) -> Options:
    """The data folder, the options on politeness and safety, and those that are named."""
    return read_options({n: getattr(args, n, None) for n in ("data", *names_in(NETWORK), *names)})


def _declaring(*declaration: object) -> Decorator:
    def declare(command: Command) -> Command:
        vars(command).setdefault("options", []).insert(0, declaration)  # the lowest comes first
        return command

    return declare


def _crawl_option(name: str) -> Decorator:
    kind, (group, metavar, text, _) = TYPES[name], HELP[name]
    declared: dict[str, Any] = {"metavar": metavar}
    if kind in (bool, bool | None):
        declared = {"action": "store_const", "const": True}
    elif get_origin(kind) is tuple:
        declared |= {"action": "append", "help": f"{text}; may be repeated"}
    elif metavar.endswith("]"):
        declared = {"nargs": "?", "const": "", "metavar": metavar.strip("[]")}
    elif get_origin(first := (*get_args(kind), None)[0]) is Literal:
        declared = {"choices": get_args(first)}
    return _declaring(group, [flag(name)], {"dest": name, "help": text} | declared)


crawl_name = option("--crawl NAME", "the crawl, if the folder holds several")
search_model = option(
    "--model NAME",
    "the sentence model for search: a Hugging Face name, a folder, or `none` "
    "(default: T2S_SEARCH_MODEL, else one for the pages' language)",
)
