"""Reading a PDF or a Word file in a process of its own, with limits on its time and memory.

Native code can be neither interrupted nor held to a limit from inside, and a small archive can
unpack to anything. As a program, this reads the file on standard input and writes JSON.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from t2s_project.page import limits
from t2s_project.page.document import PageError

_READERS = {"PDF": "pdf_text", "Word file": "docx"}  # each has `read`, which raises PageError


def read_confined(kind: str, body: bytes) -> Any:
    """Blocks until the reader ends, without holding the interpreter: call it from a thread."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, kind],
            input=body,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=limits.PDF_WALL_SECONDS,
            # The package may be in an egg that only this process has on its path.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C lets the pages in hand finish
        )
    except subprocess.TimeoutExpired:
        raise PageError(f"the {kind} took more than {limits.PDF_WALL_SECONDS} s to read") from None
    except OSError as error:
        raise PageError(f"the {kind} reader did not start: {error}") from None
    if done.returncode:
        raise PageError(
            f"the {kind} could not be read within {limits.PDF_CPU_SECONDS} s of CPU time "
            f"and {limits.PDF_MEMORY >> 20} MB"
        )
    if isinstance(reading := json.loads(done.stdout), str):
        raise PageError(reading)
    return reading


def _main(kind: str) -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (limits.PDF_CPU_SECONDS,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (limits.PDF_MEMORY,) * 2)
    try:
        result = import_module(f"{__package__}.{_READERS[kind]}").read(sys.stdin.buffer.read())
    except PageError as error:
        result = str(error)
    sys.stdout.buffer.write(json.dumps(result, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    _main(sys.argv[1])
