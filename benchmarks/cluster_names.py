"""Ten crawls' clusters, as a sheet for a reader who has not seen them.

    python -m benchmarks.cluster_names [--t2s EXECUTABLE] [--keep DIR] [--tuned]

Each cluster of the feeds is listed with a few of its own pages, drawn by the hashes of their paths.
The rules were tuned on the crawls of `--tuned`. docs/benchmarks.md names the two exceptions.
"""

import argparse
import json
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from benchmarks import harvest, webs

BUDGET = 300
SHOWN_PAGES, SHOWN_WORDS = 6, 22

HELD_OUT = (
    ("wiki", "plants"),
    ("wiki", "military history and war"),
    ("campus", "database systems"),
    ("campus", "video games"),
    ("university", "scholarships and financial aid"),
    ("university", "nursing education and research"),
    ("news", "movies and film reviews"),
    ("news", "immigration and deportation"),
    ("django", "models, queries and databases"),
    ("gimp", "image filters and effects"),
)
TUNED = (
    ("wiki", "birds"),
    ("wiki", "astronomy"),
    ("wiki", "chemistry"),
    ("wiki", "music"),
    ("wiki", "mammals"),
    ("campus", "machine learning"),
    ("campus", "cryptography and computer security"),
    ("campus", "computational geometry"),
    ("university", "retirement"),
    ("university", "dentistry and oral health"),
    ("university", "study abroad programs"),
    ("news", "travel and vacations"),
    ("news", "restaurants, food and drink"),
    ("news", "hurricanes"),
    ("python", "Python programming"),
    ("postgresql", "SQL queries and indexes"),
    ("postgresql", "replication and backup"),
    ("sqlite", "SQL functions and virtual tables"),
    ("wiki", "religion"),
    ("wiki", "railway transport"),
    ("campus", "software testing and debugging"),
    ("campus", "women in computing"),
    ("university", "mental health and counseling"),
    ("university", "sustainability and climate change"),
    ("news", "high school sports"),
    ("news", "television shows"),
    ("handbook-en", "network services"),
)
INSTRUCTIONS = """\
Each crawl is followed by its clusters: the path, and how many pages lie directly in it. Then come
some of those pages, each with its title and opening words.

For each cluster, say (1) whether you accept the last part of its path as a name that a person might
give to these pages, and (2) how many of the shown pages it fits. The share of pages under a name
that fits is the mean of (2) over the number shown, weighted by the clusters' sizes."""
_OPTIONS = (
    "crawl {query} --seeds {seeds} --max-pages {budget} --delay {delay} --allow-private"
    " --keep-going --data {data} --out {out}"
)


def sheet(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """From a crawl's page records."""
    clusters = defaultdict(list)
    for record in records:
        clusters[record["cluster"]].append(record)
    for name, pages in sorted(clusters.items()):
        yield f"\n## {name} ({len(pages)})"
        pages.sort(key=lambda page: crc32(urlsplit(page["url"]).path.encode()))
        for page in pages[:SHOWN_PAGES]:
            yield f"- {page['title'][:90]} :: {_opening(page['text'])}"


def _opening(text: str) -> str:
    """From the first line that is long enough to be prose."""
    lines = [line.split() for line in text.splitlines()]
    start = next((n for n, words in enumerate(lines) if len(words) >= 10), 0)
    return " ".join([word for words in lines[start:] for word in words][:SHOWN_WORDS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--t2s", metavar="EXECUTABLE", help="by default, this checkout's")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the crawls, or use those")
    parser.add_argument("--tuned", action="store_true")
    options = parser.parse_args()
    t2s = shlex.join([options.t2s] if options.t2s else [sys.executable, "-m", "t2s_project"])
    print(INSTRUCTIONS)
    with TemporaryDirectory() as scratch:
        for web, query in TUNED if options.tuned else HELD_OUT:
            folder = Path(options.keep or scratch, f"{web}-{query.split()[0].strip(',')}")
            if not (folder / "out" / "_manifest.json").exists():
                folder.mkdir(parents=True, exist_ok=True)
                task = replace(webs.any_task(web, query), budget=BUDGET)
                harvest.crawl(task, f"{t2s} {_OPTIONS}", folder)
            feeds = (folder / "out").rglob("*.jsonl")
            lines = (line for feed in feeds for line in feed.read_bytes().splitlines())
            print(f"\n# {query} ({web})", *sheet(map(json.loads, lines)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
