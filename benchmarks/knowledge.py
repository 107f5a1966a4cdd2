"""How fast taxonomies and ontologies load, and what reading a page's metadata costs."""

import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from benchmarks.reference import SHARED, refweb
from t2s_project.knowledge.annotations import Annotations
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.rdf.extract import extract

DATA = SHARED / "data"
HTML = {"content-type": "text/html; charset=utf-8"}
Pages = list[tuple[str, bytes]]

# Each load has a process of its own, so that importing the readers and rdflib counts.
_LOAD = """
import sys, time
from pathlib import Path
from t2s_project.errors import InputError
from t2s_project.knowledge.load import load_knowledge
role, path = sys.argv[1], Path(sys.argv[2])
given = {"shipped": (), "taxonomies": (path,), "ontologies": (None, [path])}[role]
start = time.process_time()
try:
    found = load_knowledge(*given, warn=len)
except InputError as error:
    print("to convert" if "convert" in str(error) else "no ontology", "", "", sep="|")
else:
    classes = sum(c.kind == "class" for c in found.concepts) if role != "taxonomies" else ""
    print(len(found.classes), classes, f"{time.process_time() - start:.2f}", sep="|")
"""


def loading() -> None:
    print("| File | Classes in the tree | Ontology classes | Cold, s | Cached, s |")
    print("|---|---|---|---|---|")
    files = [("shipped", Path("shipped"))]
    files += [("taxonomies", path) for path in sorted(DATA.glob("taxonomies/*"))]
    files += [("ontologies", path) for path in sorted(DATA.glob("ontologies/*/*.*"))]
    for role, path in files:
        if path.suffix == ".md":
            continue
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", _LOAD, role, str(path)]
            environment = os.environ | {"T2S_CACHE_DIR": cache}
            cold, warm = (
                subprocess.check_output(command, env=environment, text=True).strip().split("|")
                for _ in range(2)
            )
        print(f"| {path.name} | {' | '.join(cold)} | {warm[2]} |")


def annotating() -> None:
    with lzma.open(DATA / "pages" / "wcxb-dev-sample.jsonl.xz", "rt") as lines:
        modern = [(page["url"], page["html"].encode()) for page in map(json.loads, lines)]
    wiki = refweb().Wiki()
    paths = [f"/wiki/{quote(name)}" for name in sorted(wiki.labels)[::10]]
    articles = [(f"http://wiki.example{path}", wiki.route(path, 80)[2]) for path in paths]
    schema = load_knowledge(None, [DATA / "ontologies/schemaorg/schemaorg-current-https.ttl"])
    shipped, full = Annotations(load_knowledge()), Annotations(schema)
    print("\n| Pages | Job | Pages with a result | ms a page |\n|---|---|---|---|")
    for name, pages in (("wiki", articles), ("modern", modern)):
        title = f"{len(pages)} {name}, {sum(len(b) for _, b in pages) // len(pages) // 1000} KB"
        _time(f"{title} | crawl, shipped", pages, lambda u, b: shipped.read(u, b, HTML).labels)
        _time(f"{title} | crawl, schema.org", pages, lambda u, b: full.read(u, b, HTML).labels)
        _time(f"{title} | export", pages, lambda u, b: extract(u, b, HTML).triples)


def _time(title: str, pages: Pages, job: Callable[[str, bytes], object]) -> None:
    start = time.process_time()
    hits = sum(bool(job(url, body)) for url, body in pages)
    print(f"| {title} | {hits} | {(time.process_time() - start) / len(pages) * 1000:.2f} |")


if __name__ == "__main__":
    loading()
    annotating()
