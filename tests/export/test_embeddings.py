import json
import shutil
import time
from functools import partial

import numpy as np
import pytest
from tqdm import tqdm

from t2s_project.api import embed
from t2s_project.cli.main import main
from t2s_project.export.since import note_run_end, note_run_start
from t2s_project.store.records import Visit
from tests.support.processes import ROOT


@pytest.mark.parametrize("options", [[], ["--chunks=200"]])
def test_records_have_vectors_and_the_manifest_names_the_model(
    store, record, out, synonyms, options
):
    store.add("birds", [record("a", text="Owls hoot."), record("b", text="A tax is due.")])
    words = ["export", f"--data={store.data}", f"--out={out}", "--embeddings", synonyms, *options]
    assert main(words) == 0
    rows = [json.loads(line) for line in (out / "Science/Birds.jsonl").read_text().splitlines()]
    vectors = np.array([row["embedding"] for row in sorted(rows, key=lambda row: row["url"])])
    near = vectors @ np.transpose(embed(["zorblet", "levy"], synonyms))
    assert near == pytest.approx(np.eye(2), abs=0.05)
    made = json.loads((out / "_manifest.json").read_text())["formats"]["jsonl"]["embeddings"]
    assert (made["model"], made["dimensions"]) == (synonyms, vectors.shape[1])


def test_vectors_need_rows_and_a_model(store, record, out, synonyms, capsys):
    store.add("birds", [record("a")])
    words = ["export", f"--data={store.data}", f"--out={out}", "--embeddings"]
    assert main([*words, synonyms, "--format=atom"]) == main([*words, "none"]) == 2
    assert "needs jsonl, csv or parquet" in capsys.readouterr().err and not out.exists()


def test_the_example_keeps_lancedb_current(store, record, shell, synonyms):
    lancedb = pytest.importorskip("lancedb")
    env = {"T2S_SEARCH_MODEL": synonyms}
    shutil.copy(ROOT / "examples/vectors/sync.py", shell.folder)

    def example(*options):
        return shell.start(store.data, "db", *options, module="sync", env=env).finish()

    def run(*records):
        note_run_start(store, "birds")
        store.add("birds", records)
        store.settle("birds")
        note_run_end(store, "birds")
        example()
        rows = lancedb.connect(shell.folder / "db/lance").open_table("passages").to_arrow()
        return sorted((row["title"], row["text"]) for row in rows.to_pylist())

    texts = {"a": "Owls hoot.", "it's": "A nest.", "c": "Mice run."}
    assert run(*(record(name, text=text) for name, text in texts.items())) == sorted(texts.items())
    now = time.time()
    assert run(
        record("it's", text="A tax.", fetched_at=now, digest=b"new"),
        Visit(url="https://example.org/c", fetched_at=now, result="gone"),
        record("d", text="More mice.", fetched_at=now),
    ) == [("a", "Owls hoot."), ("d", "More mice."), ("it's", "A tax.")]
    assert example("--ask", "levy").rows[0]["text"] == "A tax."


def test_a_terminal_shows_how_far_an_export_is(store, record, out, synonyms, capsys, monkeypatch):
    store.add("birds", [record("a", text="Owls hoot."), record("b", text="A tax is due.")])
    words = ["export", f"--data={store.data}", f"--out={out}", "--embeddings", synonyms]
    assert main(words) == 0 and "Exporting" not in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("tqdm.tqdm", partial(tqdm, mininterval=0))
    assert main(words) == 0 and "2/2" in capsys.readouterr().err
    for format in ("markdown", "atom"):
        assert main([*words[:3], f"--format={format}"]) == 0
        assert capsys.readouterr().err.rpartition("/2 ")[0].endswith("| 2")
