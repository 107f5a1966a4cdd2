"""t2s classify: file local files, WARC files or URLs under a taxonomy."""

import argparse
from collections import Counter
from collections.abc import Iterator

import msgspec

from t2s_project.cli.filing_options import add_filing_arguments, knowledge_from
from t2s_project.cli.options import add_options
from t2s_project.cli.output import say, show, show_json
from t2s_project.cli.sources import Sources
from t2s_project.clusters.standalone import Filed, file_standalone
from t2s_project.clusters.tree import draw_tree
from t2s_project.config.options import NETWORK
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.filing.explanation import Level
from t2s_project.scoring.filing.filer import Filer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import Scores
from t2s_project.store.view import public_record
from t2s_project.text.languages import check_language


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="FILE|DIR|URL",
        help="HTML, PDF, text, Markdown or WARC files, folders of them, or pages on the web",
    )
    add_filing_arguments(parser, "the shipped one")
    parser.add_argument(
        "--language",
        default="en",
        metavar="CODE",
        help="the language of pages whose own is unclear, as an ISO 639-1 code (default: en)",
    )
    parser.add_argument("--json", action="store_true", help="print page records as JSON lines")
    parser.add_argument(
        "--explain", action="store_true", help="show which terms and concepts gave which score"
    )
    add_options(parser, NETWORK)


def run(args: argparse.Namespace) -> int:
    sources, language = Sources(args), check_language(args.language)
    knowledge = knowledge_from(args, sources)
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
    yield f"  {level.name}: {_scores(level.scores)}"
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


def _scores(scores: Scores) -> str:
    return ", ".join(
        f"{name} {value:.3g}" for name, value in msgspec.structs.asdict(scores).items()
    )
