"""The commands that write what a crawl has stored: export, report and regions."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from t2s_project.cli.options import crawl_name, option
from t2s_project.cli.output import check_output_file, say, show, show_json
from t2s_project.config.options import FORMATS
from t2s_project.errors import InputError
from t2s_project.export.bucket import destination
from t2s_project.page.rights import USES
from t2s_project.service.corpus import StoredCorpus
from t2s_project.terminal import some

_FEED_OPTIONS = (
    "all all_kinds page_language text chunks link_targets min_relevance cluster published_since "
    "one_file"
).split()
_published_since = option(
    "--published-since WHEN",
    "only pages whose own date is no earlier than this date or duration ago",
)


@option(
    "--out DIR", "the folder for the feeds, or s3://BUCKET/PREFIX", required=True, type=destination
)
@option("--format", "the feeds' format (default: jsonl)", choices=FORMATS, default="jsonl")
@crawl_name
@option("--all", "include off-topic and duplicate pages, listings and stubs")
@option("--all-kinds", "include the listings and stubs that are on topic")
@option(
    "--use",
    "leave out the pages that refuse this use, or whose opt-outs are unknown",
    choices=USES,
    action="append",
)
@option(
    "--page-language LIST...",
    "only pages in these languages, such as en,de, translations included; `all` for every one",
)
@option(
    "--since WHEN",
    "only pages that are new, changed or gone since a date (2026-03-01), a duration ago (24h, 7d), "
    "or `last`: in the crawl's latest run, and since the last such export to this folder",
)
@_published_since
@option("--one-file", "write all clusters to one feed, such as all.atom")
@option(
    "--text",
    "the form of the `text` field (default: plain)",
    choices=("plain", "markdown"),
    default="plain",
)
@option("--chunks N", "one record per passage of at most N characters")
@option("--link-targets", "keep the addresses of links and pictures in Markdown passages")
@option(
    "--embeddings MODEL",
    "add each record's vector, by this sentence model or by one for the crawl's language",
    nargs="?",
    const=True,
    default=False,
)
@option("--min-relevance X", "only pages this relevant, 0 to 1", default=0)
@option("--cluster PATH", "only this cluster and those under it")
@option("--json", "print the summary as JSON")
def run_export(args: Namespace) -> None:
    use, *others = set(args.use or [None])
    if others:
        raise InputError("An export is for one use, so give --use once.")
    chosen = {name: getattr(args, name) for name in _FEED_OPTIONS} | {"use": use}
    chosen["embeddings"] = args.embeddings
    with StoredCorpus.open(args.data, args.crawl) as corpus, ExitStack() as stack:
        if sys.stderr.isatty():
            chosen["progress"] = stack.enter_context(_progress_bar())
        done = corpus.export(args.out, args.format, since=args.since, is_kept=True, **chosen)
    if args.json:
        show_json({"crawl": corpus.crawl, "out": str(args.out), **done._asdict()})
    say(f"Wrote {some(done.pages, 'page')} to {some(done.files, 'file')} in {args.out}.")
    if done.gone:
        say(f"Of these, {done.gone:,} only as `gone`, without text.")
    for line in done.left_out_lines():
        say(line)
    for path in done.kept:
        say(f"Kept {args.out / path}: it is out of date, but was edited.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[int], None]]:
    from tqdm import tqdm

    def advance(pages: int) -> None:
        bar.total = pages
        bar.update()

    with tqdm(desc="Exporting", unit=" pages", leave=False) as bar:
        yield advance


@crawl_name
@option(
    "--out FILE",
    "the file to write, or - for standard output (default: NAME-report.html or NAME-digest.html)",
)
@option("--all", "count off-topic and duplicate pages in the clusters")
@option("--since WHEN", "write a digest of what is new since a date, a duration ago or `last`")
@_published_since
def run_report(args: Namespace) -> None:
    check_output_file(args.out)
    if args.published_since and args.since is None:
        raise InputError("--published-since narrows a digest, so it needs --since.")
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        if args.since is None:
            kind, html = "report", corpus.report(args.all)
        else:
            chosen = {"all": args.all, "published_since": args.published_since}
            kind, html = "digest", corpus.digest(args.since, **chosen)
        out = args.out or Path(f"{corpus.crawl}-{kind}.html")
        corpus.protect(out)
    if out == Path("-"):
        sys.stdout.write(html)
    else:
        out.write_text(html, encoding="utf-8")
        say(f"Wrote {out}.")


@option(
    "--crawl NAME...", "a crawl to report; repeat it for the overlap between crawls (default: all)"
)
@option(
    "--threshold X...",
    "count only pages of at least this relevance, 0 to 1; may be repeated (default: 0)",
)
@option(
    "--format",
    "svg is a chart (default: by the name of --out, else text)",
    choices=("text", "csv", "svg"),
)
@option("--out FILE", "write here instead of printing")
@option("--json", "print one JSON line for each rate")
def run_regions(args: Namespace) -> None:
    from t2s_project.reports.regions import as_csv, as_svg, as_text, records

    formats = {"text": as_text, "csv": as_csv, "svg": as_svg}
    thresholds = sorted(set(args.threshold or [0.0]))
    if not all(0 <= threshold <= 1 for threshold in thresholds):
        raise InputError("--threshold must be between 0 and 1")
    if args.json and (args.format or args.out):
        raise InputError("--json goes with neither --format nor --out")
    with StoredCorpus.open(args.data) as corpus:
        crawls = [corpus.of(name) for name in args.crawl or corpus.crawl_names() or [None]]
        report = corpus.regions([each.crawl for each in crawls], thresholds)
        for each in crawls:
            each.protect(args.out)
    if args.json:
        for record in records(report):
            show_json(record)
    elif args.out:
        render = formats.get(args.format or args.out.suffix[1:].lower(), as_text)
        args.out.write_text(render(report), encoding="utf-8")
        say(f"Wrote {args.out}.")
    else:
        show(formats[args.format or "text"](report).rstrip("\n"))
