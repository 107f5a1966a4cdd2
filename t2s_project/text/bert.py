"""A BERT in safetensors as an ONNX graph with 8-bit weights, for models published without one."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[Any]

CONFIG = "config.json"
_ONNX_TYPES = {"float32": 1, "uint8": 2, "int64": 7}
_STORED_TYPES = {"F32": "<f4", "F16": "<f2"}
_FUSED = ("DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu")  # onnxruntime's own operators
_ZERO = 128  # unsigned weights, since signed ones can overflow on processors with only AVX2
_ROWS = 8192  # quantised at a time: a multilingual vocabulary's table has 400 MB


def is_bert(weights: Path) -> bool:
    """By the file beside them. Raises OSError and ValueError."""
    settings = json.loads(weights.with_name(CONFIG).read_bytes())
    return (settings.get("model_type"), settings.get("hidden_act")) == ("bert", "gelu")


def bert_graph(weights: Path) -> bytes:
    """From `input_ids` and `position_ids`, without padding, to the last layer."""
    if not is_bert(weights):
        raise ValueError("it has no ONNX file, and its safetensors are not those of a BERT")
    settings, read = json.loads(weights.with_name(CONFIG).read_bytes()), _reader(weights)
    graph = _Graph(read, settings["layer_norm_eps"])
    words, scales = _quantised(read("embeddings.word_embeddings.weight"))
    places = read("embeddings.position_embeddings.weight")
    places = (places + read("embeddings.token_type_embeddings.weight")[0]).astype(np.float32)
    node, heads = graph.node, settings["num_attention_heads"]
    x = node("Sub", node("Cast", node("Gather", words, "input_ids"), to=1), np.float32(_ZERO))
    x = node("Mul", x, node("Gather", scales[:, None], "input_ids"))
    x = graph.normed(x, node("Gather", places, "position_ids"), "embeddings")
    for number in range(settings["num_hidden_layers"]):
        at = f"encoder.layer.{number}"
        views = [graph.dense(x, f"{at}.attention.self.{v}") for v in ("query", "key", "value")]
        seen = node("MultiHeadAttention", *views, num_heads=heads)
        x = graph.normed(
            x, graph.dense(seen, f"{at}.attention.output.dense"), f"{at}.attention.output"
        )
        wide = node("Gelu", graph.dense(x, f"{at}.intermediate.dense"))
        x = graph.normed(x, graph.dense(wide, f"{at}.output.dense"), f"{at}.output")
    return graph.model(x)


class _Graph:
    """The numbers of the fields are those of onnx.proto."""

    def __init__(self, read: Callable[[str], Tensor], epsilon: float) -> None:
        self._read, self._epsilon = read, epsilon
        self._fields: list[tuple[int, bytes]] = []

    def node(self, operator: str, *inputs: Any, **attributes: float) -> str:
        """Inputs are constants, or the names that this returns."""
        fields = [(1, each if isinstance(each, str) else self._constant(each)) for each in inputs]
        fields += [(2, name := f"n{len(self._fields)}"), (4, operator)]
        fields += [(7, "com.microsoft")] * (operator in _FUSED)
        packed = _message(*fields)
        for key, value in attributes.items():
            typed = ((3, value), (20, 2)) if isinstance(value, int) else ((2, value), (20, 1))
            packed += _message((5, _message((1, key), *typed)))
        self._fields.append((1, packed))
        return name

    def dense(self, x: str, name: str) -> str:
        rows, scales = _quantised(self._read(f"{name}.weight"))
        bias = np.float32(self._read(f"{name}.bias"))
        zeros = np.full(len(rows), _ZERO, np.uint8)
        return self.node("DynamicQuantizeMatMul", x, rows.T, scales, zeros, bias)

    def normed(self, x: str, y: str, name: str) -> str:
        scale, bias = (np.float32(self._read(f"{name}.LayerNorm.{p}")) for p in ("weight", "bias"))
        added = self.node("Add", x, y)
        return self.node("LayerNormalization", added, scale, bias, epsilon=self._epsilon)

    def model(self, output: str) -> bytes:
        def value(name: str, kind: str) -> bytes:
            return _message((1, name), (2, _message((1, _message((1, _ONNX_TYPES[kind]))))))

        inputs = [(11, value(name, "int64")) for name in ("input_ids", "position_ids")]
        graph = _message(*self._fields, (2, "bert"), *inputs, (12, value(output, "float32")))
        sets = _message((2, 17)), _message((1, "com.microsoft"), (2, 1))
        return _message((1, 8), (7, graph), *((8, each) for each in sets))

    def _constant(self, tensor: Tensor) -> str:
        name, shape = f"c{len(self._fields)}", [(1, size) for size in tensor.shape]
        kind = _ONNX_TYPES[tensor.dtype.name]
        self._fields.append((5, _message(*shape, (2, kind), (8, name), (9, tensor.tobytes()))))
        return name


def _reader(weights: Path) -> Callable[[str], Tensor]:
    """The file is the length of a JSON header, the header, and the tensors that it lists."""
    content = np.memmap(weights, np.uint8, "r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())

    def read(name: str) -> Tensor:
        entry = header.get(name) or header[f"bert.{name}"]
        first, last = (start + offset for offset in entry["data_offsets"])
        stored = np.frombuffer(content[first:last], _STORED_TYPES[entry["dtype"]])
        return stored.reshape(entry["shape"])

    return read


def _quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """With a scale for each row."""
    levels, scales = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _ROWS):
        block = rows[part := slice(start, start + _ROWS)].astype(np.float32)
        scales[part] = np.abs(block).max(axis=1).clip(min=1e-12) / (_ZERO - 1)
        levels[part] = np.rint(block / scales[part, None]) + _ZERO
    return levels, scales


def _message(*fields: tuple[int, float | str | bytes]) -> bytes:
    """Protocol Buffers, from pairs of a field's number and its value."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), np.array(value, "<f4").tobytes()]
        else:
            value = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(value)), value]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)
