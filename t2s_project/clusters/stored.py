"""How the model of a corpus is stored: in named parts, as MessagePack with raw arrays."""

from contextlib import suppress
from hashlib import blake2b
from typing import Any, TypeVar

from msgspec import DecodeError, Struct, msgpack
from scipy.sparse import csr_array

from t2s_project.scoring.filing.arrays import decode_array, encode_array
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.store.results import Results

T = TypeVar("T")

FORMAT = 1  # raise it when a part's fields or their meaning change, and models are fitted again


class CorpusModel(Struct, frozen=True):
    """The part that describes the others. What the verdicts have learned is in `CrawlInfo`."""

    version: int = 0  # counts the fits of the clusters
    verdicts_basis: bytes = b""
    clusters_basis: bytes = b""
    fitted: int = 0  # pages that the verdicts were fitted among
    applied: int = 0  # and those that have come or changed since
    learned_from: tuple[int, ...] = ()  # the pages that the verdicts have learned from
    instances: tuple[tuple[str, str], ...] = ()  # that the sample's metadata names
    classes: tuple[ClassPath, ...] = ()  # those that a page's point has gaps for
    usual_likeness: float = 0.0  # of a page to its class


def basis(*parts: object) -> bytes:
    """A digest of what a part was fitted under. It is stale under any other."""
    return blake2b(msgpack.encode((FORMAT, *parts)), digest_size=16).digest()


def load(results: Results, kind: type[T]) -> T | None:
    """None if it is missing, or has another shape."""
    with suppress(DecodeError):
        return msgpack.decode(results.part(kind.__name__), type=kind, dec_hook=_decoded)
    return None


def save(results: Results, part: object) -> None:
    results.save_part(type(part).__name__, msgpack.encode(part, enc_hook=_encoded))


def _encoded(value: Any) -> object:
    if isinstance(value, csr_array):
        return value.data, value.indices, value.indptr, value.shape
    return encode_array(value)


def _decoded(kind: type, value: Any) -> Any:
    if kind is not csr_array:
        return decode_array(kind, value)
    *arrays, shape = value
    return csr_array(tuple(decode_array(kind, array) for array in arrays), tuple(shape))
