"""The reference web and the other outside data, in `shared` beside the checkout."""

import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared"


def refweb() -> ModuleType:
    """The encyclopedia's own server and scorers."""
    return _load("refweb")


def campus() -> ModuleType:
    """The campus web's."""
    refweb()
    return _load("campus")


@cache
def real_web(name: str) -> Any:
    """The pages of `campus`, `university` or `news`."""
    return campus().Campus(SHARED / "refweb" / f"{name}.jsonl.xz")


@cache
def _load(name: str) -> ModuleType:
    path = SHARED / "refweb" / f"{name}.py"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.exists() or spec is None or spec.loader is None:
        sys.exit(f"This benchmark needs the reference web: {path} is absent.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
