"""--model with a name on a hub, of which there is a stand-in on loopback."""

import json

import numpy as np
import pytest

from tests.support.models import model, serving_hub
from tests.support.web import bird_page

TENSOR = np.arange(8, dtype="<f4").tobytes()
TOKENIZER = {
    "version": "1.0",
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "bird": 1}, "unk_token": "?"},
}


@pytest.fixture
def hub(shell):
    def classify(status=0):
        env = {name: value for name, value in hub.env.items() if name.startswith("HF_")}
        return shell.t2s("classify", "page.html", "--model=own/tiny", env=env, status=status)

    (shell.folder / "page.html").write_text(bird_page(0))
    with serving_hub(shell.folder) as hub:
        hub.files, hub.classify = {"tokenizer.json": json.dumps(TOKENIZER).encode()}, classify
        yield hub


@pytest.mark.parametrize(
    ("folder", "weights", "data"),
    [
        ("onnx/", "model_quantized.onnx", ["model_quantized.onnx_data"]),
        ("onnx/", "model.onnx", ["model.onnx_data", "model.onnx_data_1", "Constant_7_attr__value"]),
        ("", "model.onnx", ["model.onnx.data", "tensors/table.bin"]),
    ],
)
def test_the_external_data_of_the_model_that_is_used_is_fetched_once(hub, folder, weights, data):
    hub.files |= {folder + weights: model(data)} | {folder + name: TENSOR for name in data}
    needed = sorted(hub.files)
    unused = {"model.onnx": model(["model.onnx_data"]), "model.onnx_data": TENSOR}
    hub.files = unused | {"onnx/model_fp16.onnx_data": TENSOR} | hub.files
    for _ in range(2):
        assert "page.html" in hub.classify().out
        assert sorted(hub.sent) == needed


def test_missing_data_is_named_and_is_fetched_once_the_model_alone_is_cached(hub):
    hub.files["onnx/model.onnx"] = model(["model.onnx_data"])
    assert "gave no onnx/model.onnx_data" in hub.classify(status=2).err
    hub.files["onnx/model.onnx_data"] = TENSOR
    hub.classify()
    assert hub.sent == ["tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data"]


def test_the_cache_may_keep_each_file_in_a_folder_of_its_own_as_it_does_with_xet(hub, shell):
    hub.files |= {"onnx/model.onnx": model(["./model.onnx_data"]), "onnx/model.onnx_data": TENSOR}
    before = hub.classify().out
    for blob in list(shell.folder.glob("hub/models--own--tiny/blobs/*")):
        (own := shell.folder / "shared" / blob.name).mkdir(parents=True)
        blob.symlink_to(blob.rename(own / blob.name))
    assert hub.classify().out == before


def test_no_data_is_fetched_from_outside_the_models_folder(hub):
    hub.files |= {"onnx/model.onnx": model(["../other"]), "other": TENSOR}
    assert "Cannot load the model" in hub.classify(status=2).err
    assert hub.sent == ["tokenizer.json", "onnx/model.onnx"]
