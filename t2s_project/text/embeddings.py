"""Sentence embeddings through onnxruntime, which is imported only when a model is loaded."""

import hashlib
import os
import queue
import re
import sqlite3
import tempfile
import threading
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial, reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from t2s_project.errors import InputError, T2SError
from t2s_project.paths import cache_folder
from t2s_project.text.bert import CONFIG, bert_graph, is_bert
from t2s_project.text.vectors import Vectors

_PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TOKENIZER = "tokenizer.json"
# Quantised weights are preferred: they are a quarter of the size, and faster on a CPU.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",  # it runs on any processor
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    _SAFETENSORS := "model.safetensors",
)
_PATIENCE = 30.0  # seconds for the hub's first answer
# In onnx.proto, an entry of a tensor's `external_data`: the key, and the length of its value.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_TOKENS_PER_BATCH = 2048
_LETTERS_PER_TOKEN = 12  # generous: text past this is cut before the tokenizer pays for it
_READ = 20_000  # characters in which a page's opening is looked for
_KEPT = 1500
_PROSE_LENGTH = 120
_SENTENCE_ENDS = tuple('.!?:"”。！？।]^')

CACHE_FILE = "embeddings.sqlite"


class NotFetched(InputError):
    """The model is neither a folder nor in the hub's cache."""


class HubTimeout(NotFetched):
    """The network swallows requests, so that each try takes all the patience."""


class Encoder:
    """Mean-pools a transformer's last layer, on one thread: a crawl scales by workers."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        is_onnx = weights.suffix == ".onnx"
        parts: list[Any] = [graph := weights.read_bytes() if is_onnx else _converted(weights)]
        # onnxruntime follows no link out of the model's folder, and the hub's cache is all links.
        if is_onnx and (names := _external_data(graph)):
            parts += (data := [np.memmap(weights.parent / name, np.uint8, "r") for name in names])
            options.add_external_initializers_from_files_in_memory(names, data, [*map(len, data)])
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self.dimensions: int = self._run([self._tokens("a", 8)]).shape[2]
        # Folders and hub names can come to hold other weights.
        self.version = f"{reduce(lambda so_far, part: zlib.crc32(part, so_far), parts, 0):08x}"

    def encode(self, texts: Sequence[str], max_tokens: int = 128) -> NDArray[np.float32]:
        """One row of unit length for each text, from its first `max_tokens` tokens."""
        tokens = [self._tokens(text, max_tokens) for text in texts]
        # Texts of one length run together, so that no time goes on padding.
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for length, rows in by_length.items():
            step = max(1, _TOKENS_PER_BATCH // max(length, 1))
            for start in range(0, len(rows), step):
                batch = rows[start : start + step]
                vectors[batch] = self._run([tokens[row] for row in batch]).mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors

    def token_vectors(self, text: str, max_tokens: int = 128) -> NDArray[np.float32]:
        """Before they are pooled. A model that pools them itself gives one row."""
        return np.asarray(self._run([self._tokens(text, max_tokens)])[0])

    def _tokens(self, text: str, limit: int) -> list[int]:
        from tokenizers import Truncation

        text = text[: limit * _LETTERS_PER_TOKEN].encode(errors="replace").decode()
        return list(self._tokenizer.encode(text, padding=None, truncation=Truncation(limit)).ids)

    def _run(self, rows: list[list[int]]) -> NDArray[np.float32]:
        ids = np.array(rows, np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        output = self._session.run(None, {name: offered[name] for name in self._inputs})[0]
        return np.asarray(output if output.ndim == 3 else output[:, None], np.float32)


@lru_cache(maxsize=3)
def load_encoder(name: str) -> Encoder:
    """The model in a folder, or with this name on Hugging Face; it is downloaded only once."""
    files = model_files(name)
    try:
        return Encoder(*files)
    except Exception as error:  # both libraries raise bare exceptions for a damaged file
        problem = f"Cannot load the model {name}: {_first_line(error)}"
        if not Path(name).expanduser().is_dir():  # the cache has REPOSITORY/snapshots/COMMIT/FILE
            problem = f"{problem.rstrip('.')}. Delete {files[0].parents[2]} to fetch it again."
        raise InputError(problem) from error


def model_files(name: str, patience: float = _PATIENCE) -> tuple[Path, Path]:
    """Its tokenizer and its weights. With no patience the hub is not asked. Raises InputError."""
    for switch in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):  # read at their import
        os.environ.setdefault(switch, "1")
    if missing := [package for package in _PACKAGES if find_spec(package) is None]:
        raise InputError(
            f"A sentence model needs {missing[0]}, which is not installed. T2S brings it only "
            "where it has a wheel. To insist, in a clone: pip install '.[neural]'"
        )
    folder = Path(name).expanduser()
    return _in_folder(folder) if folder.is_dir() else _on_hub(name, patience)


def opening(title: str, text: str) -> str:
    r"""What a model should read: the title and the first prose, without fact boxes and captions.

    >>> opening("Rook", "Order: Passeriformes\n" + "The rook is a bird. " * 7)[:25]
    'Rook. The rook is a bird.'
    """
    lines = text[:_READ].split("\n")
    return f"{title}. {' '.join(list(filter(_is_prose, lines)) or lines)}"[:_KEPT]


def _is_prose(line: str) -> bool:
    words = line.split()
    running = sum(word == word.lower() and word[0].isalpha() for word in words) > 0.55 * len(words)
    return len(line) >= _PROSE_LENGTH and line.rstrip().endswith(_SENTENCE_ENDS) and running


def _in_folder(folder: Path) -> tuple[Path, Path]:
    for weights in _WEIGHTS:
        if (folder / weights).is_file() and (folder / _TOKENIZER).is_file():
            return folder / _TOKENIZER, folder / weights
    raise InputError(f"{folder} holds no model: it needs {_TOKENIZER} and model.onnx.")


def _converted(weights: Path) -> bytes:
    """It takes a second or two, so the result is kept."""
    status = weights.stat()
    key = repr((str(weights.resolve()), status.st_size, status.st_mtime_ns)).encode()
    kept = cache_folder() / "models" / f"{hashlib.sha256(key).hexdigest()}.onnx"
    with suppress(OSError):
        return kept.read_bytes()
    graph = bert_graph(weights)
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            (part := Path(scratch, kept.name)).write_bytes(graph)
            part.replace(kept)
    return graph


def _on_hub(name: str, patience: float) -> tuple[Path, Path]:
    download = partial(_download, name, patience)
    tokenizer, weights = download([_TOKENIZER]), download(_WEIGHTS)
    snapshot = weights.parents[weights.parent.name == "onnx"]  # it is named for its commit
    is_onnx = weights.suffix == ".onnx"
    for file in _external_data(weights.read_bytes()) if is_onnx else [CONFIG]:
        download([(weights.parent / file).relative_to(snapshot).as_posix()], snapshot.name)
    return tokenizer, weights


def _external_data(content: bytes) -> list[str]:
    """The files beside an ONNX file that hold its tensors, such as model.onnx_data."""
    found = {content[at.end() : at.end() + at[1][0]] for at in _LOCATION.finditer(content)}
    names = sorted(name.decode(errors="replace") for name in found)
    return [name for name in names if not (name.startswith("/") or ".." in name.split("/"))]


def _download(
    name: str, patience: float, choices: Sequence[str], revision: str | None = None
) -> Path:
    """The first of these files that the model has. The cache is tried before the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in choices:
        with suppress(ValueError, OSError):  # not a name, or a cache that cannot be read
            path = try_to_load_from_cache(name, file, revision=revision)
            # Another program may have cached safetensors that are of no use here.
            if isinstance(path, str) and (file != _SAFETENSORS or is_bert(Path(path))):
                return Path(path)
    kind, reason = NotFetched, "it has not been fetched"
    for file in choices if patience else ():
        try:
            _probe(name, file, revision, patience)
            return Path(hf_hub_download(name, file, revision=revision))
        except Exception as error:  # the hub's own errors, and those of its HTTP client
            kind = HubTimeout if isinstance(error, TimeoutError) else NotFetched
            reason = _first_line(error)
            if getattr(getattr(error, "response", None), "status_code", None) != 404:
                break
    wanted = choices[0] if len(choices) == 1 else "weights"
    raise kind(
        f"The model {name} is not a folder, and Hugging Face gave no {wanted} for it: {reason}"
    )


def _probe(name: str, file: str, revision: str | None, patience: float) -> None:
    """Fail at once, where a download would try again for minutes. No timeout covers a resolver."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    outcome = queue.SimpleQueue[Exception | None]()

    def ask() -> None:
        try:
            get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=2 * patience)
            outcome.put(None)
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=ask, name="t2s-hub", daemon=True).start()
    try:
        if error := outcome.get(timeout=patience):
            raise error
    except queue.Empty:
        raise TimeoutError(f"no answer in {patience:.0f} s") from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


class EmbeddingCache:
    def __init__(self, encoder: Encoder, data: Path) -> None:
        self._encoder, self._file = encoder, data / CACHE_FILE

    def encode(self, texts: Sequence[str]) -> Vectors:
        try:
            with closing(sqlite3.connect(self._file, timeout=60, isolation_level=None)) as cache:
                cache.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                rows = [np.frombuffer(self._vector(cache, text), "<f2") for text in texts]
        except sqlite3.Error as error:
            problem = f"Cannot use the cache {self._file}: {error}. It may be deleted."
            raise T2SError(problem) from None
        return np.array(rows, np.float32).reshape(len(texts), self._encoder.dimensions)

    def _vector(self, cache: sqlite3.Connection, text: str) -> bytes:
        key = hashlib.sha256(
            self._encoder.version.encode() + text.encode(errors="replace")
        ).digest()[:16]
        if row := cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
            return bytes(row[0])
        # One at a time: a quantised model's output shifts a little with the rest of its batch.
        vector: bytes = self._encoder.encode([text])[0].astype("<f2").tobytes()
        cache.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (key, vector))
        return vector
