"""The commands that file pages under a taxonomy: classify for files or URLs, and recluster."""

import asyncio
import os
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import msgspec

from t2s_project.cli.options import (
    Decorator,
    crawl_name,
    crawl_options,
    option,
    options_from,
    together,
)
from t2s_project.cli.output import say, show, show_json
from t2s_project.clusters.standalone import Filed, StandaloneDocument, file_standalone
from t2s_project.clusters.tree import draw_tree
from t2s_project.config.options import HELP, JUDGE, NETWORK, names_in
from t2s_project.config.spec import Strategy
from t2s_project.engines.protocol import FetchError
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import PageError
from t2s_project.page.media import kind_of, signal_headers
from t2s_project.page.parse import MEDIA_TYPES, parse_page, read_file
from t2s_project.scoring.filing.explanation import Level
from t2s_project.scoring.filing.filer import Filer
from t2s_project.service.corpus import ClassPath, StoredCorpus, public_record
from t2s_project.text.languages import check_language

if TYPE_CHECKING:
    from t2s_project.crawl.fetch.client import Client

_ARCHIVES = (".warc", ".warc.gz")


class Sources:
    """Files, folders and URLs, in order, after `fetch`. What cannot be read is reported."""

    def __init__(self, names: list[str]) -> None:
        self._names = list(dict.fromkeys(names))
        self.urls = list(filter(_is_url, self._names))
        self._fetched: dict[str, Iterator[StandaloneDocument]] = {}
        self.failed = False  # one that was named, not one met in a folder or an archive
        for name in names:
            if not _is_url(name) and not Path(name).exists():
                raise InputError(f"{name} is not a file, a folder or an http(s) URL.")

    def __iter__(self) -> Iterator[StandaloneDocument]:
        for name in self._names:
            path = Path(name)
            pages = self._fetched.get(name) or (_folder(path) if path.is_dir() else _file(path))
            if first := next(pages, None):
                yield first
                yield from pages
                continue
            self.failed = True
            if path.is_dir():
                say(f"t2s: {name} holds no HTML, PDF, DOCX, text, Markdown or WARC file.")
            elif not _is_url(name) and _is_archive(path):
                say(f"t2s: {name} holds no page to read.")

    async def fetch(self, client: "Client") -> None:
        async def download(url: str) -> None:
            try:
                page = await client.page(url)
                found = list(_response(page.url, page.body, page.headers, time.time()))
            except FetchError as error:
                say(f"t2s: skipped {url}: {error}")
                found = []
            self._fetched[url] = iter(found)

        await asyncio.gather(*map(download, self.urls))


def _is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def _is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(_ARCHIVES)


def _folder(root: Path) -> Iterator[StandaloneDocument]:
    for folder, below, names in os.walk(root, onerror=lambda error: say(f"t2s: skipped {error}")):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for name in sorted(names):
            path = Path(folder, name)
            wanted = name.lower().endswith((*MEDIA_TYPES, *_ARCHIVES)) and not name.startswith(".")
            if wanted and path.is_file():
                yield from _file(path)


def _file(path: Path) -> Iterator[StandaloneDocument]:
    if _is_archive(path):
        from t2s_project.crawl.archive.records import read_warc  # slow, for Scrapy

        for page in read_warc(path, lambda message: say(f"t2s: {message}")):
            if kind_of(page.headers.get("content-type", ""), page.body, page.url):
                yield from _response(page.url, page.body, page.headers, page.fetched_at)
        return
    try:
        yield StandaloneDocument(read_file(path), path.stat().st_mtime)
    except PageError as error:
        say(f"t2s: skipped {path}: {error}")


def _response(
    url: str, body: bytes, headers: Mapping[str, str], when: float
) -> Iterator[StandaloneDocument]:
    try:
        yield StandaloneDocument(parse_page(url, body, headers), when, signal_headers(headers))
    except PageError as error:
        say(f"t2s: skipped {url}: {error}")


def _knowledge_options(default: str) -> Decorator:
    """`default` says in words whose taxonomy and ontologies apply when none is given."""
    return together(
        option(
            "--taxonomy FILE",
            f"a subject tree, or none to grow all clusters from the pages (default: {default})",
        ),
        option(
            "--ontology FILE...",
            f"an OWL, RDFS, SKOS or OBO ontology; may be repeated (default: {default}). "
            "Without --taxonomy, its class tree is the taxonomy",
        ),
        option("--fetch-imports", HELP["fetch_imports"].text),
        option(
            "--strategy",
            "t2s: this project's measures; paper: the published formulas; bfs files as t2s does",
            choices=get_args(Strategy),
        ),
        option("--model NAME", HELP["model"].text),
    )


@option(
    "sources FILE|DIR|URL",
    "HTML, PDF, text, Markdown or WARC files, folders of them, or pages on the web",
    nargs="+",
)
@_knowledge_options("the shipped one")
@option(
    "--language CODE",
    "the language of pages whose own is unclear, as an ISO 639-1 code (default: en)",
    default="en",
)
@option("--json", "print page records as JSON lines")
@option("--explain", "show which terms and concepts gave which score")
@crawl_options(NETWORK)
def run_classify(args: Namespace) -> int:
    sources, language = Sources(args.sources), check_language(args.language)
    knowledge = _named_knowledge(args, sources)
    analyzer = Analyzer(knowledge, language=language, paper=args.strategy == "paper")
    filer = Filer(knowledge, analyzer, strategy=args.strategy or "t2s", model=args.model)
    counts = Counter[ClassPath]()
    for filed in file_standalone(sources, filer, explain=args.explain):
        counts[filed.page.placement.path] += 1
        if args.json:
            why = {"explanation": msgspec.to_builtins(filed.explanation)} if args.explain else {}
            show_json(public_record(filed.page, filed.text) | why)
        else:
            show("\n".join(_lines(filed)))
    if len(counts) > 1 and not args.json:
        say(f"\n{draw_tree(counts)}")
    if not counts and not sources.urls:
        return InputError.exit_status
    return int(sources.failed)


def _lines(filed: Filed) -> Iterator[str]:
    page, placement = filed.page, filed.page.placement
    fields = ("/".join(placement.path), f"{placement.scores.t2s:.3g}", page.url, page.title)
    yield "\t".join(" ".join(field.split()) for field in fields)
    if filed.explanation:
        for level in filed.explanation.levels:
            yield from _level(level)
        if placement.concepts:
            yield f"  concepts: {', '.join(f'{c.label} {c.score:.2f}' for c in placement.concepts)}"
        yield from (f"  {note}" for note in filed.explanation.notes)


def _level(level: Level) -> Iterator[str]:
    scores = msgspec.structs.asdict(level.scores)
    yield f"  {level.name}: {', '.join(f'{name} {value:.3g}' for name, value in scores.items())}"
    if terms := [term for term in level.terms if round(term.score, 2)]:
        yield f"    terms: {', '.join(f'{term.name} {term.score:.0%}' for term in terms)}"
    if level.concepts:
        named = ", ".join(f"{concept.label} {concept.score:.2f}" for concept in level.concepts)
        relations = f"{level.relations_inside} inside, {level.relations_outside} leaving"
        yield f"    in its domain: {named} (relations: {relations})"
    if level.meaning:
        yield f"    cosine of the word vectors: {level.meaning:.2f}"
    if level.membership:
        yield f"    is one of them, by its title or first sentence: {level.membership:.2f}"
    if level.rivals:
        yield f"    rivals: {', '.join(f'{r.name} {r.score:.3g}' for r in level.rivals)}"


@crawl_name
@_knowledge_options("the crawl's")
@option("--shipped", "go back to the shipped taxonomy and ontologies")
@option("--reread", "first read each page's text, title and date again from its stored body")
@option("--all", "count off-topic and duplicate pages too")
@option("--json", "print each cluster as a JSON line")
@crawl_options(JUDGE)
def run_recluster(args: Namespace) -> None:
    from t2s_project.crawl.judge import check_judge
    from t2s_project.crawl.naming import ModelNamer

    options = options_from(args, *names_in(JUDGE))
    endpoint = check_judge(options.judge, options.judge_model, options.judge_budget)
    namer = ModelNamer(endpoint, options.judge_budget, say) if endpoint else None
    if args.shipped and (args.taxonomy or args.ontology):
        raise InputError("--shipped cannot go with --taxonomy or --ontology.")
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        knowledge = _new_knowledge(args, corpus)
        changed, unread = corpus.recluster(knowledge, args.strategy, args.model, args.reread, namer)
        if args.reread:
            say(f"Read the pages again: {changed:,} have another text.")
        if unread:
            say(f"{unread:,} cannot be read or are not to be stored now, and keep their text.")
        if args.json:
            for path, pages in corpus.clusters(args.all).items():
                show_json({"cluster": "/".join(path), "cluster_path": path, "pages": pages})
        elif tree := corpus.cluster_tree(args.all, limit=60):
            show(tree)
        counts = corpus.counts()
    say(f"Filed {counts.pages:,} pages again; {counts.wanted:,} are in the feeds.")
    say("`t2s export --out DIR` writes the feeds.")


def _new_knowledge(args: Namespace, corpus: StoredCorpus) -> Knowledge | None:
    if not (args.taxonomy or args.ontology or args.shipped):
        return None
    given = _named_knowledge(args)
    if args.ontology or args.shipped:
        return given
    # A new taxonomy leaves the crawl's ontologies in place. One in SKOS or OWL adds its concepts.
    shipped = {concept.iri for concept in load_knowledge().concepts}
    added = [concept for concept in given.concepts if concept.iri not in shipped]
    concepts = {c.iri: c for c in (*corpus.knowledge().concepts, *added)}
    return Knowledge(given.classes, tuple(concepts[iri] for iri in sorted(concepts)))


def _named_knowledge(args: Namespace, sources: Sources | None = None) -> Knowledge:
    """What those options name. A process has one client, so it fetches the sources' URLs too."""
    urls = sources.urls if sources else []
    if not (urls or args.fetch_imports):
        return load_knowledge(args.taxonomy, args.ontology)
    from t2s_project.crawl.topic import read_knowledge  # slow, for Scrapy
    from t2s_project.service.fetching import standalone_fetch

    async def job(client: "Client") -> Knowledge:
        knowledge = await read_knowledge(options, client)
        if sources:
            await sources.fetch(client)
        return knowledge

    options = options_from(args, "taxonomy", "ontology", "fetch_imports")
    return standalone_fetch(job, options, urls)
