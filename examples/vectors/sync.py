"""Keep a LanceDB table of a crawl's passages current, and ask it questions.

pip install lancedb
python sync.py t2s-data vectors                   # after each run of the crawl
python sync.py t2s-data vectors --ask "what do owls eat"
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import lancedb
import pyarrow as pa
import pyarrow.parquet as pq

from t2s_project.api import embed

TABLE = "passages"
COLUMNS = ["id", "url", "title", "section_url", "cluster", "text"]


def export(data: Path, feeds: Path, *options: str) -> None:
    command = [sys.executable, "-m", "t2s_project", "export", "--data", data, "--out", feeds]
    command += ["--format", "parquet", "--chunks", "1000", "--embeddings", *options]
    if status := subprocess.call(command):
        sys.exit(status)


def manifest(feeds: Path) -> dict:
    return json.loads((feeds / "_manifest.json").read_text())["formats"]["parquet"]


def apply(feeds: Path, table: lancedb.table.Table) -> None:
    """Replace the passages of each page in the feeds. To do it twice does no harm."""
    for feed in manifest(feeds)["files"]:
        rows = pq.read_table(feeds / feed["path"])
        quoted = ("'{}'".format(url.replace("'", "''")) for url in rows["url"].unique().to_pylist())
        table.delete(f"url IN ({', '.join(quoted)})")
        rows = rows.filter(rows["embedding"].is_valid())  # a page that is gone has none
        if len(rows):
            table.add(rows.select([*COLUMNS, "embedding"]).cast(table.schema))


def sync(data: Path, feeds: Path, database: lancedb.DBConnection) -> None:
    if TABLE in database.list_tables().tables:
        table, made_by = database.open_table(TABLE), manifest(feeds)["embeddings"]["model"]
        apply(feeds, table)  # the last sync may have been killed after its export
        export(data, feeds, made_by, "--since", "last")
    else:
        export(data, feeds)
        vector = lancedb.vector(manifest(feeds)["embeddings"]["dimensions"])
        schema = pa.schema([*((name, pa.string()) for name in COLUMNS), ("embedding", vector)])
        table = database.create_table(TABLE, schema=schema)
    apply(feeds, table)
    print(f"The table has {table.count_rows()} passages.")


def ask(question: str, feeds: Path, database: lancedb.DBConnection) -> None:
    (vector,) = embed([question], manifest(feeds)["embeddings"]["model"])
    for row in database.open_table(TABLE).search(vector).limit(3).to_list():
        print(json.dumps({name: row[name] for name in ("section_url", "text")}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the crawl's data folder")
    parser.add_argument("folder", type=Path, help="for the table and the latest export")
    parser.add_argument("--ask", metavar="QUESTION", help="print the nearest passages instead")
    args = parser.parse_args()
    feeds, database = args.folder / "feeds", lancedb.connect(args.folder / "lance")
    if args.ask:
        ask(args.ask, feeds, database)
    else:
        sync(args.data, feeds, database)


if __name__ == "__main__":
    main()
