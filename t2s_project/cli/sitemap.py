"""t2s sitemap: infer the hierarchy of a site."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from t2s_project.cli.options import add_options, option, options_from
from t2s_project.cli.output import say
from t2s_project.config.options import NETWORK
from t2s_project.errors import InputError
from t2s_project.fetch.scope import typed_url
from t2s_project.sitemap.formats import (
    dot_lines,
    html_lines,
    records,
    tree_lines,
    write_xml,
    xml_parts,
)
from t2s_project.sitemap.model import METHODS, SiteMap
from t2s_project.terminal import plain, some

FORMATS = ("tree", "jsonl", "xml", "html", "dot")
DEFAULT_PAGES = 1000
_SUFFIXES = {".jsonl": "jsonl", ".xml": "xml", ".html": "html", ".htm": "html"}
_SUFFIXES |= {".dot": "dot", ".gv": "dot"}
_CUT_SHORT = {"interrupted": ("interrupted", 130), "unreachable": ("the site stopped answering", 1)}


def add_sitemap(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url",
        nargs="?",
        metavar="URL",
        help="the root of the map; a folder, such as example.org/docs/, limits the map to itself",
    )
    option(
        parser,
        "--crawl NAME",
        "map this stored crawl and fetch nothing (without URL: the host with the most pages)",
    )
    option(
        parser,
        "--format",
        "xml is the sitemaps.org protocol (default: by the name of --out, else tree)",
        choices=FORMATS,
    )
    option(
        parser,
        "--method",
        "t2s weighs breadcrumbs, lists, reading order and paths (default); "
        "smg is the Site Map Generator thesis's block HITS",
        choices=METHODS,
        default="t2s",
    )
    option(
        parser,
        "--max-pages N",
        f"map at most this many pages (default: {DEFAULT_PAGES}; all of a stored crawl)",
    )
    option(parser, "--out FILE", "write here instead of printing")
    add_options(parser, NETWORK)


def run_sitemap(args: argparse.Namespace) -> int:
    if args.url is None and args.crawl is None:
        raise InputError("Give the URL of a site, or --crawl NAME.")
    if args.max_pages is not None and args.max_pages < 1:
        raise InputError("--max-pages must be 1 or more.")
    if args.out and (args.out.is_dir() or not args.out.parent.is_dir()):
        raise InputError(f"--out: {args.out} is not a file in a folder that exists.")
    url = None if args.url is None else typed_url(args.url, "URL")
    if url is not None and args.crawl is None:
        nodes, status = _fetched(url, args)
    else:
        nodes, status = _stored(url, args), 0
    suffix = args.out.suffix.lower() if args.out else ""
    _write(nodes, args.format or _SUFFIXES.get(suffix, "tree"), args.out)
    return status


def _stored(url: str | None, args: argparse.Namespace) -> SiteMap:
    from t2s_project.service.corpus import Corpus

    # A bare host name means that host, on whatever port the crawl met it.
    site = (
        args.url.lower() if url and not {"/", ":"} & set(args.url) and args.url.isascii() else url
    )
    with Corpus.open(args.data, args.crawl) as corpus:
        corpus.protect(args.out)
        return corpus.site_map(site, args.max_pages, args.method)


def _fetched(url: str, args: argparse.Namespace) -> tuple[SiteMap, int]:
    """The map and the exit status. A crawl that is cut short still gives the map of its pages."""
    from t2s_project.service.mapping import map_site

    most = args.max_pages or DEFAULT_PAGES
    try:
        site = map_site(url, options_from(args), args.method, most, _progress())
    finally:
        if sys.stderr.isatty():
            sys.stderr.write("\r\x1b[K")
    say(f"Mapped {some(len(site.nodes), 'page')} of {site.folder}/.")
    for reason, count in site.failures.most_common(5):
        say(f"Left out {count:,}: {reason}.")
    why, status = _CUT_SHORT.get(site.ending, ("see --max-pages", 0))
    if site.queued:
        say(f"{site.queued:,} more found and not fetched ({why}).")
    return site.nodes, status


def _progress() -> Callable[[int, int], None]:
    """One live line on a terminal; elsewhere a plain line now and then."""
    live, last = sys.stderr.isatty(), time.monotonic()

    def report(pages: int, queued: int) -> None:
        nonlocal last
        if time.monotonic() - last >= (0.25 if live else 10):
            last = time.monotonic()
            line = f"{pages:,} pages, {queued:,} queued"
            print(f"\r\x1b[K{line}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)

    return report


def _write(nodes: SiteMap, form: str, out: Path | None) -> None:
    if out is None:
        sys.stdout.writelines(f"{line}\n" for line in _lines(nodes, form))
    elif form == "xml":
        say(f"Wrote {', '.join(map(str, write_xml(xml_parts(nodes), out, nodes[0].url)))}.")
    else:
        with out.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in _lines(nodes, form))
        say(f"Wrote {out}.")


def _lines(nodes: SiteMap, form: str) -> Iterator[str]:
    if form == "jsonl":
        for record in records(nodes):
            yield plain(json.dumps(record, ensure_ascii=False), lambda c: f"\\u{ord(c[0]):04x}")
    elif form == "xml":
        first, *others = xml_parts(nodes)
        if others:
            raise InputError("This map needs several XML files. Give --out FILE.")
        yield first.rstrip("\n")
    else:
        yield from {"tree": tree_lines, "html": html_lines, "dot": dot_lines}[form](nodes)
