"""Search, `t2s index` and `export --embeddings` with generated sentence vectors. Linux only.

python -m benchmarks.vectors DATA [--no-export]

Every page of the data folder that lacks a vector gets a random one, under the English model's
name. That spoils the folder's ranking until its `index/derived*` files are deleted.
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.million import measured
from t2s_project.search.catalog import Catalog
from t2s_project.search.semantic import ENGLISH
from t2s_project.search.vectors import PageVectors, page_vector
from t2s_project.store.store import Store
from t2s_project.text.embeddings import load_encoder
from t2s_project.text.vectors import unit

BATCH = 5000


def fill(data: Path) -> int:
    """Returns how many pages the folder has."""
    encoder, chance = load_encoder(ENGLISH), np.random.default_rng(1)

    def generated(texts, _):
        return unit(chance.standard_normal((len(texts), encoder.dimensions), np.float32))

    with Store.open(data) as store, patch.object(encoder, "encode", generated):
        (catalog := Catalog(store)).refresh()
        (vectors := PageVectors(store, catalog, encoder)).refresh()
        lacking = np.flatnonzero(catalog["listed"] & ~vectors.held())
        database = store.derived._database()
        database.row("PRAGMA cache_size = -200000")
        for start in range(0, len(lacking), BATCH):
            with database.writing():
                for page in lacking[start : start + BATCH].tolist():
                    page_vector(store, encoder, page)
        return int(catalog["listed"].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-export", action="store_true", help="it writes 4 KB a page")
    args = parser.parse_args()
    data = args.data.resolve()
    print(f"{f'{fill(data):,} pages':26}   CPU, s  Clock, s  T2S, MiB", flush=True)
    with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
        steps = {
            "Index": ["index"],
            "Search": ["search", "owl migration"],
            "A question": ["search", "where do owls build their nests"],
            "Search for a phrase": ["search", '"owl nest"'],
            "Search with an exclusion": ["search", "-owl"],
            "Export": ["export", "--embeddings", "--out", Path(scratch, "feeds")],
        }
        for name, arguments in steps.items():
            if not (name == "Export" and args.no_export):
                cpu, clock, peak, *_ = measured(arguments, data, Path(scratch, "log"))
                print(f"{name:26}{cpu:9.1f}{clock:10.1f}{peak:10.0f}", flush=True)


if __name__ == "__main__":
    main()
