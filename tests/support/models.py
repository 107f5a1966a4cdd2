"""Tiny sentence models, and a stand-in for the hub on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from t2s_project.text.bert import _message as message

COMMIT = "c0ffee00" * 5
SENSES = ["owl owls zorblet eule", "tax taxes levy steuer", "mice squeakers", "nest nests home"]


def model(locations, shape=(2, 4)):
    """By onnx.proto: a token's vector is its row in the sum of the tables in these files."""

    def table(name):
        place = message((1, "location"), (2, name))
        return message(*((1, size) for size in shape), (2, 1), (8, name), (13, place), (14, 1))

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


def synonym_files():
    """A model that knows the SENSES, each as one dimension."""
    for package in ("onnxruntime", "tokenizers"):
        pytest.importorskip(package)
    places = {word: place for place, words in enumerate(SENSES) for word in words.split()}
    table = np.eye(len(SENSES) + 1, dtype="<f4")[[-1, *places.values()]]
    table[0] *= 0.02
    words = {word: row for row, word in enumerate(["?", *places])}
    tokenizer = {
        "version": "1.0",
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": words, "unk_token": "?"},
    }
    graph = model(["senses"], table.shape)
    return {
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.onnx": graph,
        "senses": table.tobytes(),
    }


@contextmanager
def serving_hub(folder):
    """Every model there has its `files`. A command with its `env` keeps them in the folder."""
    for package in ("onnxruntime", "tokenizers"):
        pytest.importorskip(package)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            server.asked.add(self.path.partition("/resolve/")[0].strip("/"))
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

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.sent, server.asked = {}, [], set()
        server.env = hub_environment(f"127.0.0.1:{server.server_port}", folder)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        yield server
        server.shutdown()


def hub_environment(address, folder):
    caches = {"HF_HOME": "hf", "HF_HUB_CACHE": "hub", "T2S_CACHE_DIR": "cache"}
    own = {"HF_ENDPOINT": f"http://{address}", "HF_HUB_OFFLINE": "0", "T2S_SEARCH_MODEL": ""}
    return own | {name: str(folder / part) for name, part in caches.items()}
