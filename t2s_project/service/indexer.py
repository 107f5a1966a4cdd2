"""Indexing for search: on request, or in a process of low priority beside a server."""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path

from t2s_project.errors import T2SError
from t2s_project.search.indexing import Step, steps
from t2s_project.search.model import RankedHits
from t2s_project.search.semantic import Models
from t2s_project.service.corpus import StoredCorpus
from t2s_project.store.locks import crawl_lock
from t2s_project.store.store import Store
from t2s_project.text.embeddings import load_encoder

_FEW_PAGES = 200  # they are read quickly enough without an index
_REST_SECONDS = 30.0  # between starts, while a crawl keeps adding pages


def index(
    corpus: StoredCorpus,
    model: str | None = None,
    say: Callable[[str], object] = len,
    *,
    may_fetch: bool = True,
) -> Iterator[Step]:
    """One process at a time does them."""
    store, models = corpus.store, Models(model)
    if store.database.is_read_only:
        raise T2SError(f"{store.data} is read-only, so nothing can be added to its index.")
    with crawl_lock(store.data, "", "index", wait=False) as is_free:
        if not is_free:
            say("Another process, such as a server, is indexing this folder. Waiting for it.")
    with crawl_lock(store.data, "", "index"):
        deletions = None
        while deletions != store.deletions:
            if deletions is not None:
                say("A crawl was deleted meanwhile. Going on with the pages that are left.")
            deletions = store.deletions
            for step in steps(store, models, load_encoder if may_fetch else models.at_hand):
                yield step._replace(work=_until_deletion(step.work, store, deletions))
                if deletions != store.deletions:
                    break


def _until_deletion(work: Iterable[int], store: Store, deletions: int) -> Iterator[int]:
    try:
        yield from work
    except T2SError:
        if deletions == store.deletions:
            raise


class Indexer:
    """A server's. Its process ends with the server, even with one that is killed."""

    def __init__(self, data: Path, model: str | None) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, str(data.absolute()), model or ""]
        self._process: subprocess.Popen[bytes] | None = None
        self._version: Hashable = None
        self._rests_until = -math.inf

    def keep_up(self, corpus: StoredCorpus, found: RankedHits) -> None:
        """After a search: start it, unless it is running or has nothing to do."""
        store = corpus.store
        serial = store.index.last_serial()
        if store.database.is_read_only or (serial < _FEW_PAGES and not found.waiting):
            return
        version = serial, store.deletions
        if process := self._process:
            is_done = process.poll() == 0 and version == self._version and not found.waiting
            if is_done or process.returncode is None or time.monotonic() < self._rests_until:
                return
            self.close()
        self._version, self._rests_until = version, time.monotonic() + _REST_SECONDS
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with process:
                process.kill()


def _run_beside_server(data: str, model: str) -> None:
    def end_with_server() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=end_with_server, daemon=True).start()
    os.nice(10)
    try:
        with StoredCorpus.open(Path(data)) as corpus:
            for step in index(corpus, model, may_fetch=False):
                sum(step.work)
    except (T2SError, OSError) as error:
        sys.exit(f"t2s: Indexing has stopped, and a later search starts it again. {error}")


if __name__ == "__main__":
    _run_beside_server(*sys.argv[1:])
