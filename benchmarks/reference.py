"""The reference web and the other outside data, in `shared` beside the checkout."""

import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

SHARED = Path(__file__).resolve().parents[2] / "shared"


@cache
def refweb() -> ModuleType:
    """The reference web's own server and scorers."""
    path = SHARED / "refweb" / "refweb.py"
    spec = importlib.util.spec_from_file_location("refweb", path)
    if not path.exists() or spec is None or spec.loader is None:
        sys.exit(f"This benchmark needs the reference web: {path} is absent.")
    module = sys.modules["refweb"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
