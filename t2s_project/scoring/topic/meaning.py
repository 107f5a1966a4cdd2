"""--model: pages and anchors compared with the topic by sentence embeddings."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from t2s_project.scoring.embeddings import load_encoder
from t2s_project.scoring.logistic import Floats
from t2s_project.scoring.topic.model import Part, Topic
from t2s_project.scoring.topic.profile import FEW_PAGES, Curve, Verdicts, fit_curve

PAGE_TOKENS = 128
NAME_TOKENS = 24
MAX_NAMES = 20_000  # kept encoded
MAX_NEW_NAMES = 300  # of one page; each costs over a millisecond
SHARE = 0.5
CONTRAST = 0.5  # how much of the off-topic pages' centre is taken from the on-topic pages'
QUERY = 0.3
CLOSE = 0.6  # the cosine of an anchor that surely names the topic
_STEP = 1 / 400  # of a packed embedding's components, which rarely pass 0.3


class Direction(Struct, frozen=True, array_like=True):
    """Where the on-topic pages lie."""

    vector: tuple[float, ...] = ()
    curve: Curve = Curve()
    own: dict[int, float] = {}  # as in Profile


class Meaning:
    def __init__(self, topic: Topic, model: str) -> None:
        self._encoder = load_encoder(model)
        texts = [" ".join(map(_text_of, parts)) for parts in topic.alternatives]
        self._query = _unit(self._encoder.encode(texts, NAME_TOKENS).astype(float).mean(axis=0))
        self._names: dict[str, bytes] = {}

    def embed(self, text: str) -> bytes:
        return _pack(self._encoder.encode([text], PAGE_TOKENS)[0].astype(float))

    def likeness(self, embedding: bytes, direction: Direction) -> float:
        return float(_unpack([embedding])[0] @ (direction.vector or self._query))

    def nearness(self, anchors: Sequence[str], direction: Direction) -> list[float]:
        """0 to 1 for each anchor."""
        if len(self._names) > MAX_NAMES:
            self._names.clear()
        new = [text for text in dict.fromkeys(anchors) if text and text not in self._names]
        if new := new[:MAX_NEW_NAMES]:
            vectors = self._encoder.encode(new, NAME_TOKENS).astype(float)
            self._names.update(zip(new, map(_pack, vectors), strict=True))
        if not anchors:
            return []
        blank = bytes(len(self._query))
        vectors = _unpack([self._names.get(text, blank) for text in anchors])
        cosines = vectors @ _unit(np.array(direction.vector or self._query))
        return list(np.clip(cosines / CLOSE, 0, 1).tolist())

    def learn(self, keys: Sequence[int], pages: Sequence[bytes], verdicts: Verdicts) -> Direction:
        blank = bytes(len(self._query))  # a corrected page comes without its text
        vectors = _unpack([page or blank for page in pages])
        known = np.array([bool(page) for page in pages])
        on, off = verdicts.on * known, verdicts.off * known
        parts = on / (on.sum() + FEW_PAGES) - CONTRAST * off / (off.sum() + FEW_PAGES)
        vector = parts @ vectors + QUERY * self._query
        likeness = (vectors @ vector - parts * (vectors**2).sum(axis=1))[known]
        if not known.any():
            return Direction()
        curve = fit_curve(likeness, Verdicts(*(column[known] for column in verdicts)), SHARE)
        own = dict(zip(np.array(keys)[known].tolist(), likeness.tolist(), strict=True))
        return Direction(tuple(vector.tolist()), curve, own)


def _text_of(part: Part) -> str:
    first = part.sources[0]
    return " ".join(first.cues).replace("_", " ") if first.kind == "examples" else part.text


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


def _pack(vector: Floats) -> bytes:
    return np.rint(np.clip(vector / _STEP, -127, 127)).astype(np.int8).tobytes()


def _unpack(packed: Sequence[bytes]) -> Floats:
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)
    return np.asarray(rows * _STEP)
