"""t2s suggest: propose additions to the ontology from a crawl's pages."""

from argparse import Namespace
from collections import Counter

import msgspec

from t2s_project.cli.options import (
    ONE_OF,
    crawl_name,
    option,
)
from t2s_project.cli.output import say, show, show_json
from t2s_project.errors import InputError
from t2s_project.metadata.growth import additions, grown_ontology
from t2s_project.metadata.proposals import KINDS, Suggestion
from t2s_project.metadata.suggest import pick
from t2s_project.service.corpus import StoredCorpus


@crawl_name
@option(
    "--format",
    "a table (the default); JSON lines; Turtle of the suggestions; "
    "or Turtle of the whole ontology with them added",
    ONE_OF,
    choices=("table", "jsonl", "turtle", "ontology"),
    default="table",
)
@option("--json", "as --format jsonl", ONE_OF, dest="format", action="store_const", const="jsonl")
@option("--kind...", "only this kind; may be repeated", choices=KINDS)
@option("--limit N", "of each kind (default: 25; 0 for all)", default=25)
@option("--min-pages N", "least pages of evidence (default: 1)", default=1)
@option("--accept ID", "only the suggestions named", nargs="+", action="extend")
@option("--all", "read the off-topic pages too")
@option("--ontology FILE...", "suggest for this ontology instead of the crawl's; may be repeated")
def run_suggest(args: Namespace) -> None:
    if args.limit < 0:
        raise InputError("--limit must be 0 or more.")
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        knowledge = corpus.knowledge(args.ontology)
        found = corpus.suggestions(knowledge, args.all)
    chosen = pick(found, args.accept) if args.accept else _narrowed(found, args)
    if args.format == "table":
        _table(chosen)
    elif args.format == "jsonl":
        for suggestion in chosen:
            record = msgspec.to_builtins(suggestion)
            show_json({"id": record.pop("id"), **record.pop("claim"), **record})
    else:
        show((additions if args.format == "turtle" else grown_ontology)(knowledge, chosen).rstrip())
    hint = " --all reads the off-topic pages too." if not found and not args.all else ""
    say(f"{len(chosen):,} of {len(found):,} suggestions.{hint}")


def _narrowed(found: list[Suggestion], args: Namespace) -> list[Suggestion]:
    """The best first, whatever their kinds."""
    chosen, counts = [], Counter[str]()
    for suggestion in found:
        kind = suggestion.claim.kind
        if kind in (args.kind or KINDS) and suggestion.pages >= args.min_pages:
            counts[kind] += 1
            chosen += [suggestion] * (not args.limit or counts[kind] <= args.limit)
    return chosen


def _table(suggestions: list[Suggestion]) -> None:
    if not suggestions:
        return
    wordings = [" ".join(suggestion.claim.sentence().split()) for suggestion in suggestions]
    width = min(max(map(len, wordings)), 60)
    show(f"{'id':<10}  {'kind':<8}  {'pages':>5}  {'suggestion':<{width}}  evidence")
    for item, wording in zip(suggestions, wordings, strict=True):
        pages = " ".join(evidence.url for evidence in item.evidence[:2])
        show(f"{item.id}  {item.claim.kind:<8}  {item.pages:>5}  {wording:<{width}}  {pages}")
