"""t2s sitemap: infer the hierarchy of a site."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from t2s_project.cli.options import crawl_options, option, options_from
from t2s_project.cli.output import check_output_file, json_line, say
from t2s_project.config.options import NETWORK
from t2s_project.crawl.fetch.scope import typed_url
from t2s_project.errors import InputError
from t2s_project.sitemap import formats
from t2s_project.sitemap.model import METHODS, SiteMap
from t2s_project.terminal import some

_MAP_FORMATS = ("tree", "jsonl", "xml", "html", "dot")
DEFAULT_PAGES = 1000
_MAP_SUFFIXES = {".jsonl": "jsonl", ".xml": "xml", ".html": "html", ".htm": "html"}
_MAP_SUFFIXES |= {".dot": "dot", ".gv": "dot"}
_CUT_SHORT = {"interrupted": ("interrupted", 130), "unreachable": ("the site stopped answering", 1)}


@option(
    "url URL",
    "the root of the map; a folder, such as example.org/docs/, limits the map to itself",
    nargs="?",
)
@option(
    "--crawl NAME",
    "map this stored crawl and fetch nothing (without URL: the host with the most pages)",
)
@option(
    "--format",
    "xml is the sitemaps.org protocol (default: by the name of --out, else tree)",
    choices=_MAP_FORMATS,
)
@option(
    "--method",
    "t2s weighs breadcrumbs, lists, reading order and paths (default); "
    "smg is the Site Map Generator thesis's block HITS",
    choices=METHODS,
    default="t2s",
)
@option(
    "--max-pages N",
    f"map at most this many pages (default: {DEFAULT_PAGES}; all of a stored crawl)",
)
@option("--out FILE", "write here instead of printing")
@crawl_options(NETWORK)
def run_sitemap(args: Namespace) -> int:
    if args.url is None and args.crawl is None:
        raise InputError("Give the URL of a site, or --crawl NAME.")
    if args.max_pages is not None and args.max_pages < 1:
        raise InputError("--max-pages must be 1 or more.")
    check_output_file(args.out)
    url = None if args.url is None else typed_url(args.url, "URL")
    if url is not None and args.crawl is None:
        nodes, status = _fetched(url, args)
    else:
        nodes, status = _stored(url, args), 0
    suffix = args.out.suffix.lower() if args.out else ""
    _write(nodes, args.format or _MAP_SUFFIXES.get(suffix, "tree"), args.out)
    return status


def _stored(url: str | None, args: Namespace) -> SiteMap:
    from t2s_project.service.corpus import StoredCorpus

    # A bare host name means that host, on whatever port the crawl met it.
    is_bare = url and not {"/", ":"} & set(args.url) and args.url.isascii()
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        corpus.protect(args.out)
        return corpus.site_map(args.url.lower() if is_bare else url, args.max_pages, args.method)


def _fetched(url: str, args: Namespace) -> tuple[SiteMap, int]:
    """The map and the exit status. A crawl that is cut short still gives the map of its pages."""
    from t2s_project.cli.progress import ProgressLine
    from t2s_project.service.site_crawl import SiteCrawl

    crawl, progress = SiteCrawl(url, args.method, args.max_pages or DEFAULT_PAGES), ProgressLine(10)
    pages, waiting = crawl.site.pages, crawl.waiting
    progress.watch(lambda: f"{len(pages):,} pages, {len(waiting):,} queued" if pages else "")
    try:
        nodes, ending = crawl.run(options_from(args))
    finally:
        progress.end()
    say(f"Mapped {some(len(nodes), 'page')} of {crawl.site.extent.folder}/.")
    for reason, count in Counter(crawl.failures.values()).most_common(5):
        say(f"Left out {count:,}: {reason}.")
    why, status = _CUT_SHORT.get(ending, ("see --max-pages", 0))
    if ending != "empty" and (queued := crawl.waiting - crawl.failures.keys()):
        say(f"{len(queued):,} more found and not fetched ({why}).")
    return nodes, status


def _write(nodes: SiteMap, form: str, out: Path | None) -> None:
    if out is None:
        sys.stdout.writelines(f"{line}\n" for line in _lines(nodes, form))
    elif form == "xml":
        files = formats.write_xml(formats.xml_parts(nodes), out, nodes[0].url)
        say(f"Wrote {', '.join(map(str, files))}.")
    else:
        out.write_text("".join(f"{line}\n" for line in _lines(nodes, form)), "utf-8")
        say(f"Wrote {out}.")


def _lines(nodes: SiteMap, form: str) -> Iterable[str]:
    if form == "jsonl":
        return map(json_line, formats.records(nodes))
    if form == "xml":
        first, *others = formats.xml_parts(nodes)
        if others:
            raise InputError("This map needs several XML files. Give --out FILE.")
        return [first.rstrip("\n")]
    lines = {"tree": formats.tree_lines, "html": formats.html_lines, "dot": formats.dot_lines}
    return lines[form](nodes)
