"""t2s search ranks the stored pages for a query, and t2s index prepares them for that."""

from argparse import ArgumentTypeError, Namespace

from msgspec.structs import replace

from t2s_project.cli.options import crawl_options, option, options_from, search_model
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import NETWORK
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.lines import read_queries
from t2s_project.search.model import Filters, HitExplanation, RankedHits, SearchHit
from t2s_project.service.corpus import StoredCorpus
from t2s_project.terminal import some

_FILTERS = "crawl", "cluster", "host", "language", "after", "before", "on_topic"
_FRESH = "fresh results"


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("give a whole number, 0 or more")
    return int(text)


@option("query", 'any text; a "quoted phrase" must occur, and a -word must not', nargs="*")
@option("--queries FILE", "run each `id<TAB>text` line of this file")
@option("--limit N", "hits for each query (default: 10)", type=_count, default=10)
@option("--offset N", "skip the first N hits", type=_count, default=0)
@option("--group", "group the hits by cluster")
@option("--explain", "show the parts of each score")
@option("--json", "print one JSON line for each hit")
@search_model
@option("--crawl NAME...", "only this crawl; may be repeated", "filters")
@option(
    "--cluster PATH...",
    "only this cluster (a path, or its end) and those below it; may be repeated",
    "filters",
)
@option("--host HOST...", "only this host and its subdomains; may be repeated", "filters")
@option("--language CODE...", "only pages in this language; may be repeated", "filters")
@option(
    "--after --since WHEN",
    "only pages dated at or after a date (2026-03-01) or a duration ago (7d); "
    "a page that states no date has that of its fetch",
    "filters",
)
@option("--before WHEN", "only pages dated before this", "filters")
@option("--on-topic", "only pages on their crawl's topic", "filters")
@option("--live", "first ask the engines and store the pages not yet held", _FRESH)
@option(
    "--engine NAME[=URL]...",
    "with --live, ask this engine instead of the default ones; may be repeated",
    _FRESH,
)
@option(
    "--seed-count N",
    "with --live, how many engine results to take for each query (default: 10)",
    _FRESH,
    type=_count,
    default=10,
)
@crawl_options(NETWORK)
def run_search(args: Namespace) -> int:
    if bool(args.query) == bool(args.queries):
        raise InputError("Give a query, or a file of them with --queries.")
    if args.engine and not args.live:
        raise InputError("--engine has a meaning only with --live.")
    typed = " ".join(word.strip() for word in args.query)
    queries = read_queries(args.queries) if args.queries else [("", typed)]
    with StoredCorpus.open(args.data) as corpus:
        filters = corpus.filters(**{name: getattr(args, name) for name in _FILTERS})
        answered = not args.live or _fetch_fresh(corpus, [text for _, text in queries], args)
        for fault in corpus.cluster_faults(args.cluster, args.crawl):
            say(fault)
        searcher, waiting = corpus.searcher(args.model), 0
        for name, text in queries:
            results = searcher.search(
                text, filters, limit=args.limit, offset=args.offset, explain=args.explain
            )
            if args.json:
                for rank, hit in _numbered(results, args):
                    record = corpus.hit_record(hit, rank)
                    show_json({"query_id": name} | record if args.queries else record)
            else:
                _show(results, f"{name}: {text}" if args.queries else "", args)
            waiting = results.waiting
            if results.by_meaning:
                say(f"No page has the words {text[:80]!r}. These are near them in meaning.")
            if not results.total:
                say(f"No page matches {text[:80]!r}{' and the filters' * (filters != Filters())}.")
            elif args.limit and not results.hits:
                say(f"--offset is past the last hit, which is number {results.total:,}.")
    if waiting:
        say(
            f"The sentence model has yet to read {some(waiting, 'page')}, where only words count. "
            "Each search gives it a moment, and `t2s index` lets it finish."
        )
    return 0 if answered else 1


@search_model
def run_index(args: Namespace) -> None:
    from tqdm import tqdm

    from t2s_project.service.indexer import index

    with StoredCorpus.open(args.data) as corpus:
        for name, pages, work in index(corpus, args.model, say):
            with tqdm(desc=name, total=pages, unit=" pages", disable=None, leave=False) as bar:
                done = 0
                for count in work:
                    done += count
                    bar.update(count)
            say(f"{name}: {some(done, 'page')} added." if pages else f"{name}: up to date.")


def _fetch_fresh(corpus: StoredCorpus, queries: list[str], args: Namespace) -> bool:
    # Scrapy takes a second to import, which a search of the store alone should not pay.
    from t2s_project.service.live_search import store_fresh

    crawl, language = (next(iter(values), None) for values in (args.crawl, args.language))
    options = replace(options_from(args, "engine"), crawl=crawl, language=language)
    return store_fresh(corpus.of(crawl), queries, options, args.seed_count, say)


def _numbered(results: RankedHits, args: Namespace) -> list[tuple[int, SearchHit]]:
    ranks = {hit.page.id: rank for rank, hit in enumerate(results.hits, args.offset + 1)}
    groups = results.by_cluster().values() if args.group else [results.hits]
    return [(ranks[hit.page.id], hit) for hits in groups for hit in hits]


def _show(results: RankedHits, heading: str, args: Namespace) -> None:
    if heading:
        show(f"# {heading}\n")
    group = None
    for rank, hit in _numbered(results, args):
        page, path = hit.page, hit.page.placement.path
        if args.group and path != group:
            show(f"== {'/'.join(group := path)} ({results.clusters[path]:,})\n")
        copies = f"  (and {len(hit.duplicates)} with the same text)" if hit.duplicates else ""
        place = f"{'/'.join(path)}  score {hit.score:.2f}{'' if page.on_topic else '  off topic'}"
        place += "" if page.kind == "article" else f"  {page.kind}"
        section = " > ".join(hit.passage.headings[1:][-2:])
        lines = [hit.section_url + copies, place, section and f"§ {section}", hit.snippet.text]
        lines += _reasons(hit.explanation) if hit.explanation else []
        show(f"{rank:2}. {page.title or '(no title)'}")
        show("".join(f"    {line}\n" for line in lines if line))
    if results.hits:
        total = f"{results.total:,}{' or more' if results.more else ''}"
        say(f"Hits {args.offset + 1} to {args.offset + len(results.hits)} of {total}.")


def _reasons(why: HitExplanation) -> list[str]:
    details = {
        "words": ", ".join(why.words),
        "kinds": ", ".join(why.kinds),
        "t2s": f"the query is filed under {', '.join(why.query_clusters)}",
        "feedback": ", ".join(why.feedback),
        "cluster": "how the other pages of its cluster score",
        "title": "its title is the query",
        "meaning": "how near its word vector is to the query's and the best pages'",
        "model": "how near its opening is to the query, by the sentence model",
        "length": "a long page answers more questions",
        "identifier": "it has the whole name",
        "agreement": "how the pages nearest to it score, by the sentence model",
        "passage": "how well its best passage answers",
        "neighbours": "how the pages most like it score",
    }
    return [
        f"{part:+.2f} {name:10} {details.get(name, '')}".rstrip()
        for name, part in why.parts.items()
    ]
