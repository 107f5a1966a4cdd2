"""A random sample of the passages in six crawls' default feeds, to be read for boilerplate.

    python -m benchmarks.chunks [T2S] [--seed 1] [--text plain] [--keep FOLDER]

It needs Debian's python-sqlalchemy-doc and postfix-doc, installed or unpacked with MANUALS set.
"""

import argparse
import json
import random
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.reference import SHARED, real_web, refweb
from benchmarks.webs import MANUALS

PAGES, SIZE = 150, 1500
# A web or a manual's first page, and the query.
CRAWLS = (
    ("news", "hurricanes"),
    ("news", "restaurants, food and drink"),
    ("university", "dentistry and oral health"),
    ("university", "sustainability and climate change"),
    ("python-sqlalchemy-doc/html/index.html", "databases and SQL queries"),
    ("postfix/html/index.html", "mail servers and e-mail delivery"),
)
_CRAWL = (
    f"crawl {{query}} --seeds {{seeds}} --max-pages {PAGES} --delay 0 --allow-private --keep-going"
    " --data {data}"
)


def crawl(t2s: str, web: str, query: str, folder: Path) -> None:
    if is_manual := "/" in web:
        if not (first := MANUALS / web).exists():
            sys.exit(f"{first} is absent: install its Debian package, or set MANUALS.")
        site = refweb().Site(first.parent)
    else:
        site = real_web(web)
    with refweb().serving(site.route, hosts=getattr(site, "hosts", 1)) as served:
        root = f"http://127.0.0.1:{served.port}/"
        if is_manual:
            seeds, scope = [root + first.name], f"--scope {root}"
        else:
            topics = json.loads((SHARED / "refweb" / f"{web}-topics.json").read_text()).values()
            [numbers] = [topic["seeds"] for topic in topics if topic["query"] == query]
            seeds, scope = [site.url(number, served.port) for number in numbers], ""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "seeds").write_text("\n".join(seeds))
        files = {name: folder / name for name in ("seeds", "data")}
        refweb().run(f"{t2s} {_CRAWL} {scope}", query=query, **files)


def exported(t2s: str, folder: Path, text: str) -> Iterator[dict[str, Any]]:
    command = f"{t2s} export --data {{data}} --out {{out}} --text {text} --chunks {SIZE}"
    refweb().run(command, data=folder / "data", out=folder / text)
    for file in (folder / text).rglob("*.jsonl"):
        yield from map(json.loads, file.read_bytes().splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("t2s", nargs="?", default=shlex.join([sys.executable, "-m", "t2s_project"]))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100, help="each crawl gets an equal share")
    parser.add_argument("--text", choices=["markdown", "plain"], default="markdown")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the crawls there, or reuse them"
    )
    options = parser.parse_args()
    chance, number = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory() as scratch:
        for index, (web, query) in enumerate(CRAWLS):
            folder = Path(options.keep or scratch, str(index))
            if not (folder / "data").exists():
                crawl(options.t2s, web, query, folder)
            chunks = sorted(exported(options.t2s, folder, options.text), key=lambda c: c["url"])
            pages = len({chunk["url"] for chunk in chunks})
            print(f"========== {web}, {query}: {len(chunks):,} passages of {pages} pages\n")
            share = len(range(index, options.count, len(CRAWLS)))
            for chunk in chance.sample(chunks, min(share, len(chunks))):
                number += 1
                print(f"===== {number}. {chunk['url']}\n{chunk['text']}\n", flush=True)


if __name__ == "__main__":
    main()
