import numpy as np
import pytest

from t2s_project.errors import InputError
from t2s_project.text import embeddings
from t2s_project.text.embeddings import load_encoder, model_files

MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def encoder():
    try:
        return load_encoder(MODEL)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def neural():
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(package)


def test_related_texts_are_nearer_and_rows_keep_their_order(encoder):
    vectors = encoder.encode(["albatross", "income tax law", "a large sea bird", "", "\ud800"])
    assert vectors.shape == (5, 384)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.3
    assert encoder.encode(["a large sea bird"])[0] @ vectors[2] > 0.98
    assert encoder.encode([]).shape == (0, 384)


def test_only_the_first_tokens_count(encoder):
    start = "birds build nests in trees " * 4
    one, other = encoder.encode([start + "tax " * 9999, start + "jazz"], max_tokens=16)
    assert one @ other == pytest.approx(1, abs=1e-4)


def test_a_model_loads_from_a_folder(encoder, tmp_path):
    for name, file in zip(["tokenizer.json", "model.onnx"], model_files(MODEL), strict=True):
        (tmp_path / name).symlink_to(file)
    assert np.allclose(load_encoder(str(tmp_path)).encode(["owl"]), encoder.encode(["owl"]))


def test_an_empty_or_damaged_folder_is_bad_input(neural, tmp_path):
    with pytest.raises(InputError, match="holds no model"):
        load_encoder(str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(InputError, match="Cannot load the model"):
        load_encoder(str(tmp_path))


def test_a_missing_folder_is_bad_input(neural, tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        load_encoder(str(tmp_path / "absent"))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"onnxruntime.*\[neural\]"):
        load_encoder("any/model")
