"""Site maps against the true trees, and their cost: `python -m benchmarks.sitemap`."""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from benchmarks.reference import refweb
from benchmarks.sitemap_parts import part_rates, read_site
from benchmarks.sitemap_sites import SAMPLES, Sample, manual
from t2s_project.sitemap.site import Site

DOC_SITES = ("python3.11/html", "postgresql-doc-15/html", "octave/octave.html")
_ANCHOR = re.compile(r"""<a\b[^>]*?\bhref="([^"]*)"[^>]*>.*?</a>""", re.I | re.S)
_UP_PICTURE = re.compile(r'<a\b[^>]*?\bhref="([^"]+)"[^>]*>\s*<img[^>]*alt="up"[^>]*></a>', re.I)
Route = Callable[[str, int], tuple[int, str, bytes]]


class Result(NamedTuple):
    parents: dict[str, str]  # by path
    cpu: float
    megabytes: float


def map_site(route: Route, start: str, method: str) -> Result:
    """Run the real command against a loopback server."""
    with refweb().serving(route) as served, tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "map.jsonl")
        options = ["--method", method, "--max-pages", "50000", "--delay", "0", "--data", scratch]
        url = f"http://127.0.0.1:{served.port}{start}"
        command = [sys.executable, "-m", "t2s_project", "sitemap", url, "--out", str(out), *options]
        child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        messages = child.stderr.read() if child.stderr else ""
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(messages)
        rows = [json.loads(line) for line in out.read_text("utf-8").splitlines()]
    parents = {_path(row["url"]): _path(row["parent"]) for row in rows if row["parent"]}
    return Result(parents, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _path(url: str) -> str:
    return unquote(urlsplit(url).path)


def rates(found: dict[str, str], truth: dict[str, str]) -> tuple[float, float]:
    """Recall and precision of parent edges, as the reference web defines them."""
    right = sum(found.get(page) == parent for page, parent in truth.items())
    return right / len(truth), right / max(len(truth.keys() & found.keys()), 1)


def true_parents(folder: Path) -> dict[str, str]:
    """By the site's up links; LaTeX2HTML marks them only by a picture."""
    found: dict[str, str] = refweb().Site(folder).parents()
    for file in () if found else folder.glob("*.html"):
        if up := _UP_PICTURE.search(file.read_text("utf-8", "replace")):
            found[f"/{file.name}"] = f"/{urldefrag(up[1]).url}"
    return found


def without_parents(route: Route, truth: dict[str, str]) -> Route:
    """The site with no anchor at all from a page to its parent: no trail's end, no second "Up"."""

    def stripped(path: str, port: int) -> tuple[int, str, bytes]:
        def keep(anchor: re.Match[str]) -> str:
            target = urldefrag(urljoin(path, html.unescape(anchor[1]))).url
            return "" if unquote(target) == truth.get(unquote(path)) else anchor[0]

        status, kind, body = route(path, port)
        return status, kind, _ANCHOR.sub(keep, body.decode()).encode() if "html" in kind else body

    return stripped


def real_sites(folders: list[str]) -> None:
    print("| Site | Edges | t2s | t2s, no link to the parent | smg | CPU s (t2s / smg) | MB |")
    print("|---" * 7 + "|")
    table = []
    for text in folders:
        folder, _, twin = text.partition("=")
        route, truth = refweb().Site(Path(folder)).route, true_parents(Path(twin or folder))
        runs = ((route, "t2s"), (without_parents(route, truth), "t2s"), (route, "smg"))
        ours, _, smg = results = [map_site(r, "/index.html", method) for r, method in runs]
        table.append([rates(result.parents, truth) for result in results])
        cells = " | ".join(f"{recall:.3f} / {precision:.3f}" for recall, precision in table[-1])
        cost = f"{ours.cpu:.0f} / {smg.cpu:.0f} | {ours.megabytes:.0f} / {smg.megabytes:.0f}"
        print(
            f"| {'/'.join(Path(folder).parts[-2:])} | {len(truth)} | {cells} | {cost} |", flush=True
        )
    means = [map(mean, zip(*column, strict=True)) for column in zip(*table, strict=True)]
    print(f"| mean | | {' | '.join(f'{r:.3f} / {p:.3f}' for r, p in means)} | | |")


def partial_crawls(folders: list[str]) -> None:
    print("\n| Partly crawled: right / misplaced | As published | Up links hidden |")
    print("|---" * 3 + "|")
    for text in folders:
        folder, _, twin = text.partition("=")
        truth = true_parents(Path(twin or folder))
        found = (part_rates(site, truth) for site in both_ways(Path(folder)))
        cells = " | ".join(f"{right:.3f} / {wrong:.3f}" for right, wrong in found)
        print(f"| {'/'.join(Path(folder).parts[-2:])} | {cells} |", flush=True)


def both_ways(folder: Path) -> Iterator[Site]:
    """As published, and without its up links."""
    route = refweb().Site(folder).route
    yield read_site(folder, lambda path: (folder / path[1:]).read_bytes())
    yield read_site(folder, lambda path: route(path, 0)[2])


def _route(sample: Sample) -> Route:
    def route(path: str, port: int) -> tuple[int, str, bytes]:
        text = sample.pages.get(path)
        return (404, "text/plain", b"") if text is None else (200, "text/html", text.encode())

    return route


def _recall(sample: Sample, result: Result) -> float:
    return rates(result.parents, {page: up for page, up in sample.parents.items() if up})[0]


def synthetic_sites() -> None:
    print("\n| Synthetic site | Pages | t2s | smg |\n" + "|---" * 4 + "|")
    for make in SAMPLES:
        sample = make()
        ours, smg = (_recall(sample, map_site(_route(sample), "/", m)) for m in ("t2s", "smg"))
        print(f"| {make.__name__} | {len(sample.pages)} | {ours:.2f} | {smg:.2f} |", flush=True)


def growth() -> None:
    print("\n| Synthetic pages | Method | CPU s | MB | Recall |\n" + "|---" * 5 + "|")
    for chapters in (9, 18, 36, 72):
        sample = manual((chapters, 10, 10))
        for method in ("t2s", "smg"):
            result = map_site(_route(sample), "/", method)
            cost = f"{result.cpu:.1f} | {result.megabytes:.0f} | {_recall(sample, result):.2f}"
            print(f"| {len(sample.pages):,} | {method} | {cost} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders",
        nargs="*",
        metavar="FOLDER[=TWIN]",
        help="sites to map instead of the usual three; TWIN is the same site with up links",
    )
    parts = ["real", "partial", "synthetic", "growth"]
    parser.add_argument("--only", choices=parts, help="run one part")
    args = parser.parse_args()
    only = args.only or ("real" if args.folders else None)
    folders = args.folders or [f"/usr/share/doc/{name}" for name in DOC_SITES]
    if only in (None, "real"):
        real_sites(folders)
    if only in (None, "partial"):
        partial_crawls(folders)
    if only in (None, "synthetic"):
        synthetic_sites()
    if only in (None, "growth"):
        growth()


if __name__ == "__main__":
    main()
