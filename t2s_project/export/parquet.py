"""Parquet feeds."""

from datetime import datetime
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from t2s_project.export.entries import Contents, json_line

# A row group is held in memory until it is written.
GROUP_CHARACTERS = 16_000_000
GROUP_ROWS = 10_000


def write_parquet(file: BinaryIO, contents: Contents) -> None:
    schema = pa.schema(_arrow_type(contents.columns()))
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        rows: list[dict[str, Any]] = []
        size = 0
        for record in contents.records():
            if size >= GROUP_CHARACTERS or len(rows) >= GROUP_ROWS:
                writer.write_table(pa.Table.from_pylist(rows, schema))
                rows, size = [], 0
            record["fetched_at"] = datetime.fromisoformat(record["fetched_at"])
            record["extra"] = json_line(record["extra"]) if "extra" in record else None
            rows.append(record)
            size += len(record["text"])
        writer.write_table(pa.Table.from_pylist(rows, schema))


def _arrow_type(kind: Any) -> Any:
    if isinstance(kind, list):
        return pa.list_(_arrow_type(kind[0]))
    if isinstance(kind, dict):
        return pa.struct({name: _arrow_type(each) for name, each in kind.items()})
    return pa.timestamp("ms", "UTC") if kind.startswith("timestamp") else pa.type_for_alias(kind)
