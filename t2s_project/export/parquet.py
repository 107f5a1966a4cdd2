"""Parquet feeds."""

from datetime import datetime
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from t2s_project.export.entries import Contents, json_line
from t2s_project.scoring.placement import Scores

# A row group is held in memory until it is written.
GROUP_CHARACTERS = 16_000_000
GROUP_ROWS = 10_000


def write_parquet(file: BinaryIO, contents: Contents) -> None:
    schema = _schema(contents)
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


def _schema(contents: Contents) -> Any:
    changes, chunks = contents.selection.since is not None, contents.form.chunks
    text, number = pa.string(), pa.float64()
    return pa.schema(
        {
            **dict.fromkeys(("url", "title", "text", "language", "date", "canonical"), text),
            "fetched_at": pa.timestamp("ms", "UTC"),
            "relevance": number,
            "on_topic": pa.bool_(),
            "cluster": text,
            "cluster_path": pa.list_(text),
            "scores": pa.struct(dict.fromkeys(Scores.__struct_fields__, number)),
            "concepts": pa.list_(pa.struct({"iri": text, "label": text, "score": number})),
            "found_via": text,
            "depth": pa.int32(),
            "duplicate_of": text,
            "region": text,
            "seed_regions": pa.list_(text),
            **({"change": text} if changes else {}),
            **({"id": text, "headings": pa.list_(text), "section_url": text} if chunks else {}),
            "extra": text,
        }
    )
