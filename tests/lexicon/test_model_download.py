"""--model with a name on a hub, of which there is a stand-in on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.support.web import bird_page

COMMIT = "c0ffee00" * 5
TENSOR = np.arange(8, dtype="<f4").tobytes()
TOKENIZER = {
    "version": "1.0",
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "bird": 1}, "unk_token": "?"},
}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def message(*fields):
    """Protocol Buffers, from pairs of a field's number and its value."""
    parts = []
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        if isinstance(value, int):
            parts += [varint(number << 3), varint(value)]
        else:
            parts += [varint(number << 3 | 2), varint(len(value)), value]
    return b"".join(parts)


def model(locations):
    """By onnx.proto: a token's vector is its row in the sum of the tables in these files."""

    def table(name):
        place = message((1, "location"), (2, name))
        return message((1, 2), (1, 4), (2, 1), (8, name), (13, place), (14, 1))

    def typed(name, kind):
        return message((1, name), (2, message((1, message((1, kind))))))

    graph = message(
        (1, message(*((1, name) for name in locations), (2, "table"), (4, "Sum"))),
        (1, message((1, "table"), (1, "input_ids"), (2, "vectors"), (4, "Gather"))),
        (2, "tiny"),
        *((5, table(name)) for name in locations),
        (11, typed("input_ids", 7)),
        (12, typed("vectors", 1)),
    )
    return message((1, 8), (7, graph), (8, message((2, 13))))


@pytest.fixture
def hub(shell):
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(package)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            body = server.files.get(name, b"")
            self.send_response(200 if body else 404)
            if not body:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha256(name.encode() + body).hexdigest()}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if body and self.command == "GET":
                server.sent.append(name)
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    def classify(status=0):
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        env |= {"HF_HOME": str(shell.folder), "HF_HUB_CACHE": str(shell.folder / "hub")}
        return shell.t2s("classify", "page.html", "--model=own/tiny", env=env, status=status)

    (shell.folder / "page.html").write_text(bird_page(0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"tokenizer.json": json.dumps(TOKENIZER).encode()}
        server.sent, server.classify = [], classify
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        yield server
        server.shutdown()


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
